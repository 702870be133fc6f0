//! Python through whole checks: inputs, observations, the environment, and tests as evidence.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::checking::{assert_outline, check, outline, two_sides};
use crate::support::program::{assert_holds, run};
use crate::support::repo::{TestRepo, write_files};

const DOUBLE: &str = "//- src/shop/__init__.py\n//- src/shop/rate.py\ndef rate(n):\n    return n * 2";
const HUNDREDFOLD: &str = "//- src/shop/rate.py\ndef rate(n):\n    return n * 100";
const CAUGHT: &str = "conflict; broken-contract use <- rate";

fn succeed(command: &mut Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// A virtual environment with pytest and pydantic, installed once.
static INSTALLED: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("python-packages");
    if !folder.join("installed").exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder));
        succeed(Command::new(folder.join("bin/pip")).args(["install", "--quiet", "pytest==9.2.0", "pydantic==2.9.2"]));
        fs::write(folder.join("installed"), "").unwrap();
    }
    folder
});

fn with_packages(repo: TestRepo) -> TestRepo {
    std::os::unix::fs::symlink(&*INSTALLED, repo.path().join(".venv")).unwrap();
    repo
}

/// Makes an empty virtual environment, and gives its `site-packages`.
fn bare_environment(repo: &TestRepo) -> PathBuf {
    succeed(Command::new("python3").args(["-m", "venv", "--without-pip", ".venv"]).current_dir(repo.path()));
    fs::read_dir(repo.path().join(".venv/lib")).unwrap().next().unwrap().unwrap().path().join("site-packages")
}

/// One side changes `rate`, and the other adds this code beside it.
fn using_rate(code: &str) -> TestRepo {
    two_sides(DOUBLE, HUNDREDFOLD, &format!("//- src/shop/use.py\nfrom .rate import rate\n{code}"))
}

fn merged(report: &Value) -> &str {
    report["conflicts"][0]["evidence"][0]["detail"]["m"].as_str().unwrap()
}

#[test]
fn inputs_come_from_declared_types_examples_and_use() {
    for code in [
        "import dataclasses\n@dataclasses.dataclass\nclass P:\n    qx: int\ndef use(p: list[P]): return rate(p[0].qx)",
        "import typing as t\nclass P(t.NamedTuple):\n    qx: int\ndef use(p: 'P | None'): return rate(p._asdict()['qx'])",
        "from typing import TypedDict\nclass P(TypedDict):\n    qx: int\ndef use(p: P): return rate(p['q' + 'x'])",
        "import enum\nclass P(enum.Enum):\n    A = 1\n    B = 2\ndef use(*, p: P): return rate(p.value)",
        "from pydantic import BaseModel\nclass P(BaseModel):\n    qx: int\ndef use(p: P): return rate(p.model_dump()['qx'])",
        "from decimal import Decimal\ndef use(p: Decimal): return rate(p.quantize(Decimal(1)))",
        "def use(order): return [rate(line['qx'] - line.get('off', 0)) for line in order['lines']]",
        "def use(store, key): return rate(store.fetch(key).qx - 1)",
        "def use(p):\n    '''\n    >>> use('nepo')\n    '''\n    return rate(1) if p[::-1] == 'op' + 'en' else 0",
    ] {
        let repo = with_packages(using_rate(code));
        let report = check(&repo, &[]);
        assert_eq!(outline(&report), CAUGHT, "{code}\n{report:#}");
        // The test that the report offers passes on its author's branch.
        let test = &report["conflicts"][0]["test"];
        let file = repo.beside("promises.json");
        let promise = json!([{ "branch": "b", "text": "As before", "file": test["file"], "code": test["code"] }]);
        fs::write(&file, promise.to_string()).unwrap();
        let promised = check(&repo, &["--promises", file.to_str().unwrap()]);
        assert_eq!(promised["promises"][0]["status"], "broken", "{test:#}\n{:#}", promised["promises"]);
    }
}

#[test]
fn results_are_run_to_their_end_and_effects_are_recorded() {
    for (code, seen) in [
        ("def use():\n    while True: yield rate(1)", "iter([100, 100"),
        (
            "import asyncio\nasync def use():\n    await asyncio.sleep(3600)\n    return rate(1)",
            "100, after wait(3600000)",
        ),
        ("async def use():\n    yield rate(1)", "iter([100])"),
        ("import contextlib\n@contextlib.contextmanager\ndef use():\n    yield rate(1)", "entered=100"),
        (
            "import pathlib\ndef use(): pathlib.Path('out.txt').write_text(str(rate(1)))",
            r#"file.write("/project/out.txt", "100")"#,
        ),
        ("import subprocess\ndef use(): subprocess.run(['echo', str(rate(1))])", r#"subprocess(["echo", "100"])"#),
        (
            "from urllib.request import urlopen\ndef use(): urlopen(f'http://127.0.0.1/{rate(1)}')",
            "http://127.0.0.1/100",
        ),
        ("def use(): print(rate(1))", r#"console.out("100")"#),
    ] {
        let repo = using_rate(code);
        let (before, report) = (repo.state(), check(&repo, &[]));
        assert_eq!(outline(&report), CAUGHT, "{code}\n{report:#}");
        assert_holds(merged(&report), &[seen]);
        assert_eq!(repo.state().keys().find(|it| it.ends_with("out.txt") && !before.contains_key(*it)), None);
    }
}

#[test]
fn time_chance_and_hashes_are_the_same_in_every_run() {
    let code = "import datetime, random, secrets, time, uuid\ndef use():\n    return [rate(1), datetime.datetime.now(), \
        time.time(), random.random(), secrets.token_hex(4), uuid.uuid4(), hash('text')]";
    let [first, second] = [(); 2].map(|()| check(&using_rate(code), &[]));
    assert_holds(merged(&first), &["[100, datetime(\"2024-03-15T12:00:00\"), 1710504000, 0.", "UUID("]);
    assert_eq!(merged(&first), merged(&second));
}

#[test]
fn what_cannot_run_is_a_skip_with_its_reason() {
    for (code, reason) in [
        (
            "import absent_package\ndef use(n): return absent_package.go(rate(n))",
            "absent_package, which is not installed",
        ),
        ("import sqlite3\ndef use(n): return sqlite3.connect('x.db'), rate(n)", "sqlite3.connect"),
        ("raise SystemExit('no settings')\ndef use(n): return rate(n)", "no settings"),
    ] {
        let report = check(&using_rate(code), &[]);
        assert_outline(&report, "inconclusive; skip use");
        assert_holds(report["skipped"][0]["reason"].as_str().unwrap(), &[reason]);
    }
    assert_outline(&check(&using_rate("import absent_package\ndef use(n): return rate(n)"), &[]), CAUGHT);
}

#[test]
fn an_editable_or_stale_install_never_stands_in_for_a_world() {
    let test = "//- tests/test_use.py\nimport plugin\ndef test_rate(): assert plugin.go(1) == 2";
    let added = format!(
        "//- src/shop/use.py\nimport plugin, shop.rate\ndef use(n: int): return shop.rate.rate(0) + plugin.go(n)\n{test}"
    );
    let repo = two_sides(DOUBLE, HUNDREDFOLD, &added);
    let (site, source) = (bare_environment(&repo), repo.path().join("src"));
    let editable = format!("{0}\nimport sys; sys.path.insert(0, {0:?})", source.display());
    write_files(
        &site,
        &format!(
            "//- shop.pth\n{editable}\n//- plugin.py\nfrom shop.rate import rate as go\n{}",
            DOUBLE.replace("src/", "")
        ),
    );
    let report = check(&repo, &[]);
    assert_outline(&report, &format!("{CAUGHT}; test-fails test_rate <- rate.py"));
}

#[test]
fn pytest_and_unittest_are_evidence() {
    let import = "//- tests/test_rate.py\nimport unittest\nfrom shop.rate import rate";
    let fixture =
        format!("{import}\nimport pytest\n@pytest.mark.parametrize('n', [1])\ndef test_two(n): assert rate(n) == 2");
    let report = check(&with_packages(two_sides(DOUBLE, HUNDREDFOLD, &fixture)), &[]);
    assert_outline(&report, "conflict; test-fails test_two[1] <- rate");

    let class =
        format!("{import}\nclass Rates(unittest.TestCase):\n    def test_two(self): self.assertEqual(rate(1), 2)");
    for (test, expected) in
        [(class, "conflict; test-fails Rates::test_two <- rate"), (fixture, "inconclusive; skip test_rate.py")]
    {
        let repo = two_sides(DOUBLE, HUNDREDFOLD, &test);
        bare_environment(&repo);
        assert_outline(&check(&repo, &[]), expected);
    }
}

#[test]
fn a_failure_reads_the_same_on_every_run() {
    let test = "//- tests/test_rate.py\nfrom shop.rate import rate\ndef test_two(): assert rate(1) == 2, object()";
    let report = check(&with_packages(two_sides(DOUBLE, HUNDREDFOLD, test)), &[]);
    let failure = report["conflicts"][0]["evidence"][0]["detail"]["m"].as_str().unwrap();
    assert!(failure.contains("<object object>"), "{failure}");
}

#[test]
fn arguments_from_the_tests_and_from_the_caller_reach_what_generated_ones_cannot() {
    let code = "import zlib\ndef use(token):\n    if zlib.crc32(token.encode()) != zlib.crc32(b'nepo'[::-1]):\n        return 0\n    return rate(3)";
    let repo = using_rate(code);
    assert_outline(&check(&repo, &[]), "inconclusive; skip use");
    assert_outline(&check(&repo, &["--call", "src/shop/use.py:use('open')"]), CAUGHT);

    let test = "//- tests/test_use.py\nfrom shop.use import use\ndef test_opens(): assert use('nepo'[::-1])";
    let report = check(&using_rate(&format!("{code}\n{test}")), &[]);
    assert_eq!(report["conflicts"][0]["evidence"][0]["input"], "use(\"open\")", "{report:#}");
}

#[test]
fn a_repair_is_verified() {
    let repo = using_rate("def use(n: int): return rate(n)");
    let patch = repo.beside("repair.diff");
    for (divisor, is_verified) in [(50, true), (10, false)] {
        let hunk = format!(
            "@@ -1,2 +1,2 @@\n from .rate import rate\n-def use(n: int): return rate(n)\n+def use(n: int): return rate(n) // {divisor}\n"
        );
        fs::write(&patch, format!("--- a/src/shop/use.py\n+++ b/src/shop/use.py\n{hunk}")).unwrap();
        assert_eq!(check(&repo, &["--patch", patch.to_str().unwrap()])["repair"]["verified"], is_verified);
    }
}

#[test]
fn one_check_covers_both_languages() {
    let repo = two_sides(
        &format!("{DOUBLE}\n//- web/fee.js\nexports.fee = (n) => n * 2;"),
        &format!("{HUNDREDFOLD}\n//- web/fee.js\nexports.fee = (n) => n * 100;"),
        "//- src/shop/use.py\nfrom .rate import rate\ndef use(n): return rate(n)\n\
         //- web/show.js\nexports.show = (n) => require('./fee').fee(n);",
    );
    assert_outline(&check(&repo, &[]), &format!("{CAUGHT}; broken-contract show <- fee"));
    assert_holds(&run(repo.path(), &["doctor"]).stdout, &["Python 3."]);
}
