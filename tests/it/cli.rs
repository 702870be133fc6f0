//! The command line, from arguments to exit status.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::program::{BINARY, Finished, assert_holds, command, finish, price_demo, run};
use crate::support::repo::TestRepo;

const CHECK: [&str; 5] = ["check", "--base", "main", "--branches", "agent-a,agent-b"];

fn check(cwd: &Path, options: &[&str]) -> Finished {
    finish(command(cwd, &CHECK).args(options).env("QUIETCLASH_LOG", "debug"))
}

fn was_reused(check: &Finished) -> bool {
    check.stderr.contains("answered from the stored run")
}

/// The price demo's conflict, in a repository that a test can add to.
fn prices() -> TestRepo {
    let (repo, demo) = (TestRepo::new(""), price_demo());
    repo.git(&["fetch", "-q", "--update-head-ok", demo.path().to_str().unwrap(), "+refs/heads/*:refs/heads/*"]);
    repo.git(&["reset", "-q", "--hard"]);
    repo
}

#[test]
fn the_demo_shows_the_call_that_breaks_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let demo = finish(command(folder.path(), &["demo"]).env("TMPDIR", folder.path())).exits(0);
    assert_holds(&demo.stdout, &["✗ CONFLICT", r#"formatTotal("42")"#, "$42.00", "$4200.00", "Cause: parsePrice"]);
    assert!(!demo.stdout.contains('\u{1b}'));
    assert_eq!((demo.stderr.as_str(), fs::read_dir(folder.path()).unwrap().count()), ("", 0));

    run(folder.path(), &["demo", "--keep", "kept"]).exits(0);
    assert_eq!(run(folder.path(), &["check", "--cwd", "kept", "--json"]).exits(1).json()["verdict"], "conflict");
    assert_holds(&run(folder.path(), &["demo", "--keep", "kept"]).exits(2).stderr, &["kept is not empty"]);
    assert_holds(&run(folder.path(), &["doctor"]).exits(0).stdout, &["✓ Node", "✓ trial run", "! repository"]);
}

#[test]
fn the_demos_run_for_an_ordinary_user() {
    // A copy, since another user may not reach root's home folder.
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o755)).unwrap();
    finish(Command::new("cp").arg(BINARY).arg(folder.path())).exits(0);
    for (name, outcome) in [("price", "$4200.00"), ("coupon", "✓ Repair verified")] {
        let mut demo = Command::new(folder.path().join("quietclash"));
        demo.args(["demo", name]).current_dir("/").env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        if folder.path().metadata().unwrap().uid() == 0 {
            demo.uid(65534).gid(65534);
        }
        assert_holds(&finish(&mut demo).exits(0).stdout, &[outcome]);
    }
}

#[test]
fn the_coupon_demo_breaks_a_promise_under_green_tests_and_verifies_a_repair() {
    let folder = tempfile::tempdir().unwrap();
    let text = run(folder.path(), &["demo", "coupon", "--keep", "."]).exits(0).stdout;
    assert_holds(&text, &["A coupon comes off before tax", "8400", "8500", "✓ green", "✓ Repair verified"]);
    let report =
        run(folder.path(), &["check", "--promises", "promises.json", "--patch", "repair.diff", "--json"]).json();
    assert_eq!(report["repair"]["verified"], true, "{report:#}");
    assert_eq!(report["conflicts"][0]["kind"], "promise", "{report:#}");
    assert!(report["suites"].as_array().unwrap().iter().all(|suite| suite["green"] == true), "{report:#}");
}

#[test]
fn the_exit_status_follows_the_verdict_and_fail_on() {
    let repo = prices();
    repo.branch("notes", "//- notes.md\nHello");
    repo.branch("rival", "//- src/price.mjs\nexport const parsePrice = Number;");
    repo.branch("unloadable", "//- src/tip.mjs\nthrow new Error('not configured');\nimport { parsePrice } from './price.mjs';\nexport const tip = (text) => parsePrice(text) / 10;");
    for (other, verdict, statuses) in [
        ("notes", "clean", [0, 0, 0]),
        ("agent-b", "conflict", [1, 1, 0]),
        ("rival", "textual", [1, 1, 0]),
        ("unloadable", "inconclusive", [3, 0, 0]),
    ] {
        for (level, status) in ["review", "conflict", "never"].into_iter().zip(statuses) {
            let arguments = ["check", "--branches", &format!("agent-a, {other}"), "--json", "--fail-on", level];
            assert_eq!(run(repo.path(), &arguments).exits(status).json()["verdict"], verdict);
        }
    }

    let mut unread = command(repo.path(), &CHECK).stdout(Stdio::piped()).spawn().unwrap();
    drop(unread.stdout.take());
    assert_eq!(unread.wait().unwrap().code(), Some(1), "a closed output changes nothing");
}

#[test]
fn a_mistake_gets_one_line_with_a_hint() {
    let repo = prices();
    fs::write(repo.beside("promises.json"), r#"[{"branch": "agent-b"}]"#).unwrap();
    for (arguments, parts) in [
        (&["check", "--branches", "agnet-a"][..], ["agnet-a", "Did you mean agent-a?"]),
        (&["check", "--cwd", ".."], ["not in a git repository", "--cwd"]),
        (&["check", "--call", "../x.js:f()"], ["../x.js", "from the repository's root"]),
        (&["check", "--promises", "../promises.json"], ["missing field `text`", "Write [{"]),
        (&["explain", "formatTotl"], ["says nothing about", "Did you mean formatTotal?"]),
        (&["accept", "1234", "--why", "wanted"], ["no stored check", "Run a check"]),
        (&["bench", "no such case"], ["no case's name", "quietclash bench"]),
    ] {
        let failed = run(repo.path(), arguments).exits(2);
        assert_eq!((failed.stdout.as_str(), failed.stderr.lines().count()), ("", 1), "{}", failed.stderr);
        assert_holds(&failed.stderr, &parts);
    }
    let failed = finish(command(repo.path(), &CHECK).env("QUIETCLASH_DEADLINE", "soon")).exits(2);
    assert_holds(&failed.stderr, &["QUIETCLASH_DEADLINE", "number of seconds"]);
}

#[test]
fn a_run_is_reused_only_while_nothing_changed() {
    let repo = prices();
    let first = check(repo.path(), &["--json"]).exits(1);
    let second = check(repo.path(), &["--json"]).exits(1);
    assert_eq!([&first, &second].map(was_reused), [false, true]);
    assert_eq!(first.stdout, second.stdout);
    for options in [&["--no-cache"][..], &["--tests", "none"], &["--call", "src/receipt.mjs:formatTotal('7')"]] {
        assert!(!was_reused(&check(repo.path(), options).exits(1)), "{options:?}");
    }

    repo.branch_from("agent-b", "agent-b", "//- notes.md\nHello");
    assert!(!was_reused(&check(repo.path(), &["--deadline", "0.000001"]).exits(3)));
    assert!(!was_reused(&check(repo.path(), &[]).exits(1)), "a run that was cut short is not an answer");
}

#[test]
fn a_finding_is_explained_and_accepted_until_its_code_changes() {
    let repo = prices();
    let explained = run(repo.path(), &["explain", "parsePrice", "--branches", "agent-a,agent-b"]).exits(0).stdout;
    assert_holds(
        &explained,
        &["What agent-a changed", "+  return Math.round(", "What agent-b changed", "A test that fails"],
    );

    let report = check(repo.path(), &["--json"]);
    assert!(was_reused(&report), "explain stores the check that it had to make");
    let id = report.json()["conflicts"][0]["id"].as_str().unwrap().to_owned();
    let by_id = run(repo.path(), &["explain", &id, "--json"]).exits(0).json();
    assert_eq!((&by_id["conflicts"], &by_id["notes"]), (&report.json()["conflicts"], &json!([])));

    run(repo.path(), &["accept", &id, "--why", "Receipts are in cents now"]).exits(0);
    assert_holds(&check(repo.path(), &[]).exits(0).stdout, &[&id]);

    repo.branch_from(
        "agent-a",
        "agent-a",
        "//- src/price.mjs\nexport function parsePrice(text) {\n  return parseFloat(text) * 1000;\n}",
    );
    assert_holds(&run(repo.path(), &["explain", &id]).exits(0).stdout, &["$4200.00", "has changed since"]);
    assert_holds(&run(repo.path(), &["explain", "formatTotal"]).exits(0).stdout, &["$42000.00"]);
    assert_holds(&check(repo.path(), &[]).exits(1).stdout, &["Receipts are in cents now"]);
}
