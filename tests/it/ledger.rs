//! Decisions and failures, through the MCP server.

use quietclash::ledger::Ledger;
use serde_json::{Value, json};

use crate::support::mcp::Client;
use crate::support::program::assert_holds;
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
