//! Decisions and failures, through the MCP server.

use std::collections::HashSet;

use quietclash::ledger::Ledger;
use serde_json::{Value, json};

use crate::support::mcp::Client;
use crate::support::program::{assert_holds, run};
use crate::support::repo::TestRepo;

fn relations(receipt: &Value) -> Vec<(&str, &Value)> {
    receipt["related"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| (entry["relation"].as_str().unwrap(), &entry["id"]))
        .collect()
}

#[test]
fn agents_in_different_worktrees_hear_of_each_others_entries() {
    let repo = TestRepo::new("");
    let [mut ours, mut theirs] = ["ours", "theirs"].map(|name| Client::start(&repo.worktree(name)));
    let cents =
        theirs.call("post_decision", json!({"topic": "Money units", "choice": "Integer cents"})).0["id"].clone();
    let failure =
        json!({"approach": "Hash passwords with bcrypt in the edge runtime", "error": "native module not found"});
    let bcrypt = theirs.call("report_failure", failure.clone()).0["id"].clone();
    let own = theirs.call("post_decision", json!({"topic": "Money units", "choice": "Whole cents, as integers"})).0;
    assert_eq!(relations(&own), []);

    let (dollars, text) = ours.call("post_decision", json!({"topic": "money unit", "choice": "Float dollars"}));
    assert_eq!(relations(&dollars), [("contradiction", &own["id"]), ("contradiction", &cents)]);
    assert_holds(&text, &["chose differently", r#"theirs decided "Money units": "Integer cents""#, "supersedes"]);

    let agreed = json!({"topic": "Money units", "choice": "Use integer cents", "supersedes": dollars["id"]});
    let agreed = ours.call("post_decision", agreed).0;
    assert!(relations(&agreed).iter().all(|(relation, _)| *relation == "related"), "{agreed}");
    let later = theirs.call("post_decision", json!({"topic": "Money units", "choice": "cents"})).0;
    assert_eq!(relations(&later), [("related", &agreed["id"])], "a superseded entry no longer counts");

    for (tool, arguments, expected) in [
        ("report_failure", failure, vec![("known_failure", &bcrypt)]),
        ("post_decision", json!({"topic": "Password hashing", "choice": "bcrypt"}), vec![("known_failure", &bcrypt)]),
        ("post_decision", json!({"topic": "Footer colour", "choice": "Grey, as it is not in the way"}), vec![]),
        (
            "post_decision",
            json!({"topic": "\"x\" NEAR(a b) OR *", "choice": "subject: ^-'; DROP TABLE events"}),
            vec![],
        ),
        ("post_decision", json!({"topic": "???", "choice": "日本語", "wait_for_previous": true}), vec![]),
    ] {
        assert_eq!(relations(&ours.call(tool, arguments.clone()).0), expected, "{arguments}");
    }
}

#[test]
fn a_bad_entry_is_refused_and_not_recorded() {
    let repo = TestRepo::new("");
    let mut client = Client::start(repo.path());
    for (field, value, cause) in [
        ("topic", json!("  "), "`topic` is empty"),
        ("choice", json!(null), "expected a string"),
        ("files", json!(["../elsewhere"]), "not a path among"),
        ("promise", json!({"file": "/etc/x.js", "code": "1"}), "not a path among"),
        ("supersedes", json!("nothing"), "no entry"),
        ("accepts", json!("nothing"), "no stored check has a finding"),
        ("rationale", json!("x".repeat(300_000)), "at most 256 KB"),
        ("repo", json!(repo.beside("absent")), "cannot open"),
    ] {
        let mut decision = json!({"topic": "t", "choice": "c"});
        decision[field] = value;
        assert_holds(&client.refusal("post_decision", decision), &[cause]);
    }
    assert_eq!(Ledger::open(&repo.path().join(".git")).unwrap().verify().unwrap(), 0);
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
fn a_newer_or_damaged_ledger_is_refused_and_left_alone() {
    let repo = TestRepo::new("");
    let file = repo.path().join(".git/quietclash/ledger.sqlite");
    let mut client = Client::start(repo.path());
    let decision = json!({"topic": "t", "choice": "c"});
    client.call("post_decision", decision.clone());

    rusqlite::Connection::open(&file).unwrap().pragma_update(None, "user_version", 99).unwrap();
    let newer = std::fs::read(&file).unwrap();
    for (bytes, cause) in [(newer, "from a newer quietclash"), (vec![b'x'; 9000], "Move the file aside")] {
        std::fs::write(&file, &bytes).unwrap();
        assert_holds(&client.refusal("post_decision", decision.clone()), &[cause]);
        assert_holds(&run(repo.path(), &["doctor"]).stdout, &[cause]);
        assert_eq!(std::fs::read(&file).unwrap(), bytes);
    }
}
