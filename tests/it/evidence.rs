//! The project's tests and commands, promises and repairs, through whole checks.

use serde_json::{Value, json};

use crate::support::checking::{assert_outline, check, outline, two_sides};
use crate::support::program::assert_holds;
use crate::support::repo::TestRepo;

/// Only a test can tell that these meet: the name of the data file is built at run time.
fn greeting(test_body: &str) -> TestRepo {
    let base = "
        //- greeting.txt
        Hello
        //- greet.ts
        import { readFileSync } from 'node:fs';
        export const greet = (): string => readFileSync(['greeting', 'txt'].join('.'), 'utf8').trim();
    ";
    let head = "import assert from 'node:assert';\nimport { test } from 'node:test';\nimport { greet } from './greet';";
    two_sides(
        base,
        "//- greeting.txt\nHi",
        &format!("//- greet.test.ts\n{head}\ntest('greets', async () => {{ {test_body} }});"),
    )
}

#[test]
fn a_test_counts_when_it_passes_on_its_side_and_fails_on_the_merge() {
    let repo = greeting("assert.equal(greet(), 'Hello');");
    assert_outline(&check(&repo, &[]), "conflict; test-fails greets <- greeting.txt");
    assert_outline(&check(&repo, &["--tests", "none"]), "clean");
    assert_outline(&check(&greeting("assert.equal(greet(), 'Goodbye');"), &[]), "clean");
}

#[test]
fn a_suite_that_hangs_on_a_port_is_named() {
    let repo =
        greeting("(await import('node:net')).createServer().listen(0, '127.0.0.1'); await new Promise(() => {});");
    let report = check(&repo, &["--deadline", "6"]);
    assert_outline(&report, "inconclusive; skip greet.test.ts");
    assert_holds(report["skipped"][0]["reason"].as_str().unwrap(), &["did not finish in time"]);
}

#[test]
fn arguments_from_the_tests_reach_what_generated_ones_cannot() {
    let base = "//- rate.js\nexports.rate = (n) => n * 2;";
    let b = "
        //- use.js
        const { rate } = require('./rate');
        const sum = (text) => [...text].reduce((all, c) => (all * 31 + c.charCodeAt(0)) % 99991, 7);
        exports.use = (token) => {
          if (sum(token) !== sum(['op', 'en'].join('') + '!')) return 'denied';
          return rate(3);
        };
        //- use.test.js
        require('node:test')('opens', () => require('node:assert').ok(require('./use').use('nepo'.split('').reverse().join('') + '!')));
    ";
    let report = check(&two_sides(base, "//- rate.js\nexports.rate = (n) => `${n * 2}`;", b), &[]);
    assert_outline(&report, "conflict; type-change use <- rate");
    assert_eq!(report["conflicts"][0]["evidence"][0]["input"], "use(\"open!\")");
}

#[test]
fn go_and_rust_are_checked_through_their_commands() {
    let go = two_sides(
        "//- go.mod\nmodule shop\n\ngo 1.19\n//- rate.go\npackage shop\n\nfunc Rate() int { return 2 }",
        "//- rate.go\npackage shop\n\nfunc Rate() int { return 200 }",
        "//- rate_test.go\npackage shop\n\nimport \"testing\"\n\nfunc TestRate(t *testing.T) {\n\tif Rate() != 2 {\n\t\tt.Fatal(Rate())\n\t}\n}",
    );
    assert_outline(&check(&go, &["--deadline", "600"]), "conflict; test-fails TestRate <- rate.go");
    assert_outline(&check(&go, &["--tests", "none"]), "inconclusive; skip rate.go; skip rate_test.go");
    let rust = two_sides(
        "//- Cargo.toml\n[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n//- src/lib.rs\npub fn rate() -> u32 { 2 }",
        "//- src/lib.rs\npub fn rate() -> u32 { 200 }",
        "//- tests/rate.rs\n#[test]\nfn is_two() { assert_eq!(shop::rate(), 2); }",
    );
    let arguments = ["check", "--json", "--base", "main", "--branches", "a,b", "--deadline", "600"];
    let mut command = crate::support::program::command(rust.path(), &arguments);
    command.envs(
        std::env::vars_os().filter(|(name, _)| ["HOME", "CARGO_HOME", "RUSTUP_HOME"].iter().any(|known| name == known)),
    );
    assert_holds(&outline(&crate::support::program::finish(&mut command).json()), &["conflict; test-fails", "is_two"]);
}

const ORDINAL: &str = "//- ordinal.js\nexports.ordinal = (n) => n + (n % 10 === 1 ? 'st' : 'th');";
const ELEVENTH: &str = "//- ordinal.js\nexports.ordinal = (n) => n + (n % 10 === 1 && n !== 11 ? 'st' : 'th');";
const PLACE: &str = "//- place.js\nexports.place = (n) => `You came ${require('./ordinal').ordinal(n)}`;";

fn promised(repo: &TestRepo, code: &str) -> Value {
    let (file, code) = (
        repo.beside("promises.json"),
        format!("const assert = require('assert'), {{ place }} = require('./place');\n{code}"),
    );
    std::fs::write(
        &file,
        json!([{ "branch": "b", "text": "Places read well", "file": "promise.js", "code": code }]).to_string(),
    )
    .unwrap();
    check(repo, &["--promises", file.to_str().unwrap()])
}

#[test]
fn a_promise_is_broken_only_by_an_assertion_that_held_on_its_branch() {
    let repo = two_sides(ORDINAL, ELEVENTH, PLACE);
    let report = check(&repo, &[]);
    assert_outline(&report, "review; narrow-change place <- ordinal");
    assert_eq!(report["contractHints"][0]["intents"].as_array().unwrap().len(), 2);
    for (code, status, verdict) in [
        ("assert.equal(place(11), 'You came 11st');", "broken", "conflict"),
        ("assert.equal(place(1), 'You came 1st');", "kept", "review"),
        ("assert.equal(place(1), 'never');", "invalid", "review"),
        ("place(11).match(/st/).length;", "inconclusive", "review"),
        ("assert(", "inconclusive", "review"),
    ] {
        let report = promised(&repo, code);
        assert_eq!([&report["promises"][0]["status"], &report["verdict"]], [status, verdict], "{code}");
    }
}

#[test]
fn an_intent_file_makes_promises() {
    let b = format!(
        "{PLACE}\n//- .quietclash/intents/place.toml\nintent = \"Show the place\"\n[[promises]]\ntext = \"As before\"\nfile = \".quietclash/place.js\"
//- .quietclash/place.js\nrequire('assert').equal(require('../place').place(11), 'You came 11st');"
    );
    assert_outline(&check(&two_sides(ORDINAL, ELEVENTH, &b), &[]), "conflict; broken-promise As before <- ordinal");
}

#[test]
fn a_repair_is_verified_only_when_it_mends_the_code_and_keeps_both_changes() {
    let (dollars, cents) = ("exports.price = (n) => n * 2;", "exports.price = (n) => n * 200;");
    let total = "exports.total = (n) => `$${require('./price').price(n)}`;";
    let test = "require('node:test')('totals', () => require('assert').equal(require('./total').total(1), '$2'));";
    let repo = two_sides(
        &format!("//- price.js\n{dollars}"),
        &format!("//- price.js\n{cents}"),
        &format!("//- total.js\n{total}\n//- total.test.js\n{test}"),
    );
    let repair = |file: &str, old: &str, new: &str| {
        let patch = repo.beside("repair.patch");
        std::fs::write(&patch, format!("--- a/{file}\n+++ b/{file}\n@@ -1 +1 @@\n-{old}\n+{new}\n")).unwrap();
        check(&repo, &["--patch", patch.to_str().unwrap()])["repair"].clone()
    };
    let mended = repair("total.js", total, &total.replace("price(n)", "price(n) / 100"));
    assert_eq!([&mended["verified"], &mended["fixed"][0]["symbol"]], [&json!(true), &json!("total")], "{mended:#}");
    for (refused, reason) in [
        (repair("price.js", cents, dollars), "introduces"),
        (repair("total.js", total, &total.replace("price(n)", "price(n) / 10")), "fixes nothing"),
        (repair("total.test.js", test, ""), "judge it"),
        (repair("../outside.js", "", "x"), "outside.js"),
    ] {
        assert_eq!(refused["verified"], false);
        assert_holds(&refused["reasons"].to_string(), &[reason]);
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}
