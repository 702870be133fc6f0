//! Load, bad disks, damaged files, crashes and vanished clients: each gets a clear message, and loses nothing.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use quietclash::ledger::Ledger;
use serde_json::{Value, json};

use crate::support::agent::{Agent, feed};
use crate::support::checking::two_sides;
use crate::support::mcp::Client;
use crate::support::program::{BINARY, assert_holds, command, finish, price_demo, run, unshare};
use crate::support::repo::TestRepo;

const FILL: &str = r#"cat /dev/zero >"$0/filler" 2>&-"#;
const FREEZE: &str = r#"mount -o remount,ro,bind "$0""#;

/// Runs the program where `folder` is a copy on a small disk of its own, after `harm`.
fn on_harmed_disk(cwd: &Path, folder: &Path, harm: &str, arguments: &[&str]) -> Command {
    let script =
        format!(r#"(cd "$0" && mount -t tmpfs -o size=2m none "$0" && cp -R . "$0") || exit; {harm}; exec "$@""#);
    let mut wrapped = unshare();
    wrapped.args(["--mount", "sh", "-c", &script]).arg(folder).arg(BINARY).args(arguments).current_dir(cwd).env_clear();
    wrapped.envs(command(cwd, &[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapped
}

fn decision(choice: &str) -> Value {
    let promise = json!({"file": "p.mjs", "code": "import './src/receipt.mjs';"});
    json!({"topic": "Money", "choice": choice, "agent": "agent-b", "promise": promise})
}

#[test]
fn thirty_two_servers_create_one_ledger_and_lose_nothing_when_killed() {
    let repo = TestRepo::new("");
    let clients: Vec<_> = (0..32).map(|_| Client::start(repo.path())).collect();
    let post_then_die = |(number, mut client): (usize, Client)| {
        move || {
            let decision = json!({"topic": "Queue", "choice": number.to_string(), "agent": format!("agent {number}")});
            let ids =
                [(); 4].map(|()| client.call("post_decision", decision.clone()).0["id"].as_str().unwrap().to_owned());
            client.send("tools/call", json!({"name": "post_decision", "arguments": decision}));
            client.server.kill().unwrap();
            ids
        }
    };
    let threads: Vec<_> = clients.into_iter().enumerate().map(post_then_die).map(std::thread::spawn).collect();
    let ids: HashSet<_> = threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();

    let ledger = Ledger::open(&repo.path().join(".git")).unwrap();
    assert_eq!(ids.len(), 128);
    assert!(ids.iter().all(|id| ledger.contains(id).unwrap()));
    assert!(ledger.verify().unwrap() >= 128);
}

#[test]
fn on_a_full_or_read_only_disk_a_check_still_reads_the_ledger_and_a_post_is_refused() {
    let repo = price_demo();
    let git_dir = repo.path().join(".git");
    Client::start(repo.path()).call("post_decision", decision("Dollars"));
    for (harm, hint) in [(FILL, "Free some disk space"), (FREEZE, "can be written")] {
        let harmed = |arguments| on_harmed_disk(repo.path(), &git_dir, harm, arguments);
        let report = finish(&mut harmed(&["check", "--json"])).exits(1).json();
        assert_eq!(report["promises"][0]["text"], "Money: Dollars", "{report:#}");
        assert_holds(&report["notes"].to_string(), &["could not be stored"]);
        assert_holds(&finish(&mut harmed(&["status"])).exits(0).stdout, &["Dollars"]);

        let mut client = Client::spawn(&mut harmed(&["serve"])).initialized();
        assert_holds(&client.refusal("post_decision", decision("Cents")), &["cannot use the ledger", hint]);
        if harm == FILL {
            fs::remove_file(format!("/proc/{}/root{}/filler", client.server.id(), git_dir.display())).unwrap();
            let related = &client.call("post_decision", json!({"topic": "Money", "choice": "Euros"})).0["related"];
            assert!(related[0]["choice"] == "Dollars" && related[1].is_null(), "{related}");
        }
    }

    let temporary = tempfile::tempdir().unwrap();
    let mut check = on_harmed_disk(repo.path(), temporary.path(), FILL, &["check"]);
    assert_holds(&finish(check.env("TMPDIR", temporary.path())).exits(2).stderr, &["No space left", "set TMPDIR"]);
}

#[test]
fn a_test_that_fills_the_disk_is_a_skip_that_is_not_remembered() {
    let repo = two_sides(
        "//- size.mjs\nexport const megabytes = 0;",
        "//- size.mjs\nexport const megabytes = 5;",
        "//- size.test.mjs
        import test from 'node:test'; import fs from 'node:fs'; import { megabytes } from './size.mjs';
        test('writes', () => fs.writeFileSync('out', Buffer.alloc(megabytes << 20)));",
    );
    let temporary = tempfile::tempdir().unwrap();
    let mut check = on_harmed_disk(repo.path(), temporary.path(), "true", &["check"]);
    assert_holds(&finish(check.env("TMPDIR", temporary.path())).exits(3).stdout, &["writes ran out of disk space"]);
    run(repo.path(), &["check"]).exits(0);
}

#[test]
fn a_newer_or_damaged_ledger_is_named_everywhere_and_left_alone() {
    let repo = price_demo();
    let file = repo.path().join(".git/quietclash/ledger.sqlite");
    let mut client = Client::start(repo.path());
    client.call("post_decision", decision("Dollars"));
    let whole = fs::read(&file).unwrap();
    let scribbled = [&whole[..4096], &vec![b'x'; whole.len() - 4096]].concat();
    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 99).unwrap();

    for (bytes, cause) in [
        (fs::read(&file).unwrap(), "from a newer quietclash"),
        (vec![b'x'; 9000], "Move the file aside"),
        (whole[..whole.len() / 2].to_vec(), "Move the file aside"),
        (scribbled, "Move the file aside"),
    ] {
        fs::write(&file, &bytes).unwrap();
        assert_holds(&client.refusal("post_decision", decision("Cents")), &[cause]);
        assert_holds(&run(repo.path(), &["doctor"]).stdout, &[cause]);
        assert_holds(&run(repo.path(), &["status"]).exits(2).stderr, &[cause]);
        assert_holds(&run(repo.path(), &["check"]).exits(1).stdout, &["$4200.00", "were not applied", cause]);
        assert_holds(&Agent::new(repo.path()).hook("SessionStart", json!({}))["systemMessage"].to_string(), &[cause]);
        assert_eq!(fs::read(&file).unwrap(), bytes);
    }
}

#[test]
fn a_damaged_cache_is_made_again() {
    let repo = two_sides(
        "//- a.mjs\nexport const a = (n) => n + n;",
        "//- a.mjs\nexport const a = (n) => [n + n][0];",
        "//- b.mjs\nimport { a } from './a.mjs';\nexport const b = (n) => a(n) + 1;",
    );
    let check = || run(repo.path(), &["check", "--json"]).exits(0).stdout;
    let first = check();
    for damage in [|bytes: &[u8]| bytes[..bytes.len() / 2].to_vec(), |bytes: &[u8]| vec![0; bytes.len()]] {
        for folder in ["runs", "probes"] {
            for file in fs::read_dir(repo.path().join(".git/quietclash").join(folder)).unwrap().flatten() {
                fs::write(file.path(), damage(&fs::read(file.path()).unwrap())).unwrap();
            }
        }
        assert_eq!(check(), first);
    }
}

#[test]
fn a_crashed_runner_is_a_skip_that_is_not_remembered() {
    let (repo, programs) = (price_demo(), tempfile::tempdir().unwrap());
    let shim = programs.path().join("node");
    fs::write(&shim, "#!/bin/sh\necho /bin/false").unwrap();
    fs::set_permissions(&shim, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", programs.path().display(), std::env::var("PATH").unwrap());
    for _ in 0..2 {
        let check = finish(command(repo.path(), &["check"]).env("PATH", &path).env("QUIETCLASH_LOG", "debug")).exits(3);
        assert_holds(&check.stdout, &["formatTotal", "the runner exited with status 1"]);
        assert!(!check.stderr.contains("answered from the stored run"));
    }
}

#[test]
fn a_client_that_vanishes_leaves_a_whole_ledger_and_no_server() {
    let repo = TestRepo::new("");
    let mut client = Client::spawn(command(repo.path(), &["serve"]).env("QUIETCLASH_LOG", "off")).initialized();
    let id = client.call("post_decision", json!({"topic": "t", "choice": "c"})).0["id"].take();
    for number in 0..20 {
        client.send(
            "tools/call",
            json!({"name": "post_decision", "arguments": {"topic": "t", "choice": number.to_string()}}),
        );
    }
    assert!(client.vanish().success());
    let ledger = Ledger::open(&repo.path().join(".git")).unwrap();
    assert!(ledger.contains(id.as_str().unwrap()).unwrap() && ledger.verify().is_ok());

    let mut hook =
        feed(&mut command(repo.path(), &["hook"]), &Agent::new(repo.path()).payload("SessionStart", json!({})));
    drop(hook.stdout.take());
    assert!(hook.wait().unwrap().success());
}
