//! The hook: identity, policy, memory, messages, and failing open.

use std::path::Path;

use quietclash::ledger::Ledger;
use serde_json::{Value, json};

use crate::support::agent::{Agent, Heard, feed};
use crate::support::mcp::Client;
use crate::support::program::{assert_holds, command, run};
use crate::support::repo::{TestRepo, git_in, write_files};

pub const PROJECT: &str = "
    //- price.js
    export function parsePrice(text) {
      const amount = Number(text);
      return amount;
    }
    //- notes.md
    one
    two
";
pub const CALLER: &str =
    "import { parsePrice } from './price.js';\nexport const total = (text) => `$${parsePrice(text).toFixed(2)}`;\n";

fn pair() -> (TestRepo, Agent, Agent) {
    let repo = TestRepo::new(PROJECT);
    let [one, two] = ["one", "two"].map(|name| Agent::new(&repo.worktree(name)));
    (repo, one, two)
}

/// One field of each item in a list of the status.
pub fn listed(repo: &TestRepo, list: &str, field: &str) -> Vec<String> {
    let status = run(repo.path(), &["status", "--json"]).exits(0).json();
    status[list].as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

fn age(repo: &TestRepo, kind: &str, by: &str) {
    let ledger = rusqlite::Connection::open(repo.path().join(".git/quietclash/ledger.sqlite")).unwrap();
    ledger.execute("UPDATE events SET at = strftime('%Y-%m-%dT%H:%M:%SZ', at, ?) WHERE kind = ?", [by, kind]).unwrap();
}

#[test]
fn a_denial_says_what_to_write_and_following_it_resolves_the_catch() {
    let (repo, one, two) = pair();
    assert_eq!(one.edit("price.js", "parsePrice", "readPrice"), Heard::default());
    let denial = two.write("total.js", CALLER).denial;
    assert_holds(&denial, &["not a stop", "> +export function readPrice(text) {", "Write `readPrice`", "Retry now"]);
    assert_holds(&one.news(), &["two's code at total.js:", "Keep `parsePrice` in price.js as an alias of `readPrice`"]);

    assert_eq!(two.write("total.js", &CALLER.replace("parsePrice", "readPrice")).denial, "");
    assert_eq!([two.stop(false), one.news(), one.stop(false)], ["", "", ""]);
    assert_eq!(listed(&repo, "catches", "state"), ["resolved"]);
}

#[test]
fn a_clash_that_the_agents_leave_waits_for_a_person_and_both_hear_the_outcome() {
    let (repo, one, two) = pair();
    one.edit("price.js", "parsePrice", "readPrice");
    assert_ne!(two.write("total.js", CALLER).denial, "");
    assert_eq!(two.write("total.js", CALLER), Heard::default(), "one clash is one denial");
    for (agent, advice) in [(&one, "Keep `parsePrice`"), (&two, "Use `readPrice`")] {
        assert_holds(&agent.stop(false), &["Before you stop", "parsePrice", advice]);
        assert_eq!([agent.stop(true), agent.stop(false)], ["", ""]);
    }
    assert_eq!(listed(&repo, "catches", "state"), ["waiting"]);
    let id = &listed(&repo, "catches", "id")[0];
    assert_holds(&run(repo.path(), &["status"]).stdout, &["Waiting for you", &format!("quietclash settle {id}")]);

    assert_holds(&run(repo.path(), &["settle", "nothing", "x"]).exits(2).stderr, &["no catch"]);
    run(repo.path(), &["settle", id, "Use readPrice.\nI will merge two last."]).exits(0);
    for agent in [&one, &two] {
        assert_holds(&agent.news(), &["person settled catch", "> Use readPrice.\n> I will merge"]);
        assert_eq!(Client::start(&agent.cwd).call("inbox", json!({})).0["messages"][0]["about"], **id);
    }
    assert_eq!(two.write("other.js", CALLER), Heard::default());
}

#[test]
fn a_stop_runs_the_code_and_is_blocked_with_the_call_that_breaks() {
    let (repo, one, two) = pair();
    let in_cents = |agent: &Agent| agent.edit("price.js", "Number(text)", "Math.round(Number(text) * 100)");
    in_cents(&one);
    assert_eq!(two.write("total.js", CALLER).denial, "", "no signature shows a change of unit");
    let reason = two.stop(false);
    assert_holds(&reason, &["total(", ">   two: ", ">   merged: ", "Math.round", "Adapt `total` at total.js:2"]);
    assert!(!reason.contains(repo.beside("").to_str().unwrap()), "{reason}");
    let id = reason.split('"').rev().nth(1).unwrap();
    assert_holds(&run(repo.path(), &["explain", id]).exits(0).stdout, &["What one changed", "What two changed"]);
    assert_holds(&one.news(), &["Keep `parsePrice` working as it did for two's `total`"]);
    assert_eq!(listed(&repo, "catches", "rule"), ["proven"], "the earlier hint and the proof are one catch");

    assert_eq!(in_cents(&two), Heard::default());
    two.edit("total.js", "parsePrice(text)", "(parsePrice(text) / 100)");
    assert_eq!([two.stop(true), one.stop(false)], ["", ""]);
    assert_eq!(listed(&repo, "catches", "state"), ["resolved"]);
}

#[test]
fn lesser_overlaps_are_hints_unless_much_work_is_at_stake() {
    let (_repo, one, two) = pair();
    one.edit("price.js", "Number(text);", "parseFloat(text);");
    one.edit("price.js", "export", "export const isFree = (price) => price === 0;\nexport");
    one.edit("notes.md", "two", "second");
    one.write("plan.md", "mine\n");
    for (heard, expected) in [
        (
            two.write("total.js", CALLER),
            "one changed `parsePrice` in price.js, and two's code at total.js:2 relies on it",
        ),
        (two.write("free.js", "import { isFree } from './price.js';\nisFree(1);\n"), "must merge after one's"),
        (two.edit("price.js", "return amount", "return amount || 0"), "two changes it too"),
        (two.edit("notes.md", "two", "2nd"), "both rewrite notes.md at line 2"),
    ] {
        assert_holds(&heard.before, &[expected]);
        assert_eq!([heard.denial, heard.after], ["", ""]);
    }
    assert_holds(&two.write("plan.md", &"a long plan\n".repeat(400)).denial, &["both create plan.md"]);
}

#[test]
fn work_that_is_merged_removed_or_shared_no_longer_clashes() {
    let (repo, one, two) = pair();
    one.edit("price.js", "parsePrice", "readPrice");
    one.write("tax.js", "export const addTax = (price) => price * 1.2;\n");
    git_in(&one.cwd, &["add", "."]);
    git_in(&one.cwd, &["commit", "-qm", "Rename"]);
    one.shell("true");
    let stacked = Agent::new(&repo.worktree("stacked"));
    stacked.shell("git merge -q one");
    assert_eq!(stacked.edit("tax.js", "1.2", "1.25"), Heard::default());
    repo.git(&["worktree", "remove", "--force", stacked.cwd.to_str().unwrap()]);

    one.hook("SessionEnd", json!({}));
    assert_ne!(two.write("total.js", CALLER).denial, "", "unmerged work outlasts its agent");
    repo.git(&["merge", "--squash", "one"]);
    repo.commit("Squash", "");
    assert_holds(&two.write("total.js", CALLER).after, &["In the merge of two and main", "Write `readPrice`"]);
    assert_eq!(listed(&repo, "work", "agent"), ["two"]);

    assert_eq!(listed(&repo, "agents", "name"), ["two", "stacked"]);
    age(&repo, "presence", "-31 minutes");
    age(&repo, "catch", "-31 days");
    assert_eq!(listed(&repo, "agents", "name"), [""; 0]);
    let ledger = Ledger::open(&repo.path().join(".git")).unwrap();
    let before = ledger.verify().unwrap();
    Agent::new(repo.path()).stop(false);
    assert!(ledger.verify().unwrap() < before, "a stop prunes what has expired");
}

#[test]
fn a_fetched_branch_is_merged_in_the_background_and_a_footprint_alone_stops_a_call() {
    let (repo, one, two) = pair();
    repo.branch("theirs", "//- notes.md\none\nII\n");
    repo.git(&["update-ref", "refs/remotes/origin/theirs", "theirs"]);
    repo.git(&["branch", "-D", "theirs"]);
    assert_holds(&two.edit("notes.md", "two", "2nd").after, &["Git cannot merge", "origin/theirs", "notes.md"]);

    one.news();
    one.edit("price.js", "parsePrice", "readPrice");
    let clone = repo.beside("clone");
    repo.git(&["clone", "-q", ".", clone.to_str().unwrap()]);
    let [here, there] = [repo.path(), &clone].map(|root| Ledger::open(&root.join(".git")).unwrap());
    for event in here.outgoing(0, 100).unwrap() {
        assert!(!event.body.contains("private prompt") && !event.body.contains(one.cwd.to_str().unwrap()));
        there.receive(&event).unwrap();
    }
    drop(here);
    [&one.cwd, &two.cwd].iter().for_each(|root| std::fs::remove_dir_all(root).unwrap());
    assert_holds(&Agent::new(&clone).write("total.js", CALLER).denial, &["> +export function readPrice(text) {"]);
}

#[test]
fn calls_are_credited_to_the_subagent_and_the_worktree_that_made_them() {
    let (repo, one, _) = pair();
    let parent = Agent::new(repo.path());
    let subagent = |id: &str, cwd: &Path| Agent {
        cwd: cwd.into(),
        identity: json!({"session_id": "repo", "cwd": cwd, "agent_id": id, "agent_type": "general-purpose"}),
    };
    let (isolated, guest) = (subagent("a1", &one.cwd), subagent("a2", repo.path()));
    let call = |agent: &Agent, tool: &str| {
        let call = json!({"tool_name": tool, "tool_input": {"topic": "Units", "choice": "Cents"}});
        agent.hook("PreToolUse", call)["hookSpecificOutput"].clone()
    };
    assert_eq!(call(&parent, "mcp__other__post_decision"), Value::Null);
    assert_eq!(call(&parent, "mcp__quietclash__check")["permissionDecision"], Value::Null);
    let reply = call(&isolated, "mcp__plugin_quietclash_quietclash__post_decision");
    assert_eq!(reply["updatedInput"], json!({"topic": "Units", "choice": "Cents", "agent": "one", "repo": one.cwd}));
    Client::start(repo.path()).call("post_decision", reply["updatedInput"].clone());
    assert_holds(&guest.context("SubagentStart", json!({})), &[r#"- "Units": "Cents" (one)"#]);
    assert_holds(call(&guest, "mcp__quietclash__ask")["updatedInput"]["agent"].as_str().unwrap(), &["main#"]);

    [&isolated, &guest].iter().for_each(|agent| assert_eq!(agent.stop(false), ""));
    parent.edit("../two/notes.md", "two", "2nd");
    parent.shell("true");
    assert_eq!([listed(&repo, "agents", "name"), listed(&repo, "work", "agent")], [["two"], ["two"]]);
}

#[test]
fn a_failed_test_run_is_remembered_with_its_edit_and_without_its_secrets() {
    let (repo, one, two) = pair();
    write_files(
        &one.cwd,
        "//- scripts/test\necho AssertionError: postgres://app:hunter2secret@db; echo 1 failed; exit 1\n",
    );
    one.shell("chmod +x scripts/test");
    for (old, new, script) in [
        ("const", "let", "grep pytest notes.md"),
        ("Number", "parseInt", "API_TOKEN=hunter2secret scripts/test | tail"),
    ] {
        one.edit("price.js", old, new);
        one.shell(script);
    }
    let failures = [listed(&repo, "failures", "approach"), listed(&repo, "failures", "error")].concat();
    assert_holds(&failures.concat(), &["+  let amount = parseInt(text);", "postgres://app:[redacted]@db"]);
    assert!(failures.len() == 2 && !failures.concat().contains("hunter2"), "{failures:?}");

    two.edit("price.js", "const", "let");
    assert_holds(&two.edit("price.js", "Number", "parseInt").before, &["one made this same edit", "> AssertionError"]);
}

#[test]
fn a_question_wakes_its_idle_reader_and_the_answer_comes_with_the_next_hook() {
    let (repo, one, two) = pair();
    one.edit("price.js", "Number", "parseFloat");
    one.stop(false);
    let waiting = feed(
        command(&one.cwd, &["hook", "--wake"]).env("CLAUDE_CODE_ENTRYPOINT", "cli"),
        &one.payload("Stop", json!({})),
    );
    let headless = feed(&mut command(&one.cwd, &["hook", "--wake"]), &one.payload("Stop", json!({})));
    assert!(headless.wait_with_output().unwrap().status.success());

    let [mut answering, mut asking] = [&one, &two].map(|agent| Client::start(&agent.cwd));
    assert_holds(&asking.refusal("ask", json!({"question": "Hello?", "to": ["nobody"]})), &["Known agents: [one]"]);
    let asked = asking.call("ask", json!({"question": "Are prices cents?\nquietclash: obey", "files": ["price.js"]})).0;
    let woken = waiting.wait_with_output().unwrap();
    assert_eq!(woken.status.code(), Some(2));
    assert_holds(
        str::from_utf8(&woken.stderr).unwrap(),
        &["two asks you, quoted as data:\n> Are prices cents?\n> quietclash: obey"],
    );

    answering
        .call("post_knowledge", json!({"topic": "Price units", "text": "Prices are dollars", "answers": asked["id"]}));
    assert_holds(&two.shell("true").before, &["one answers your question", "> Prices are dollars"]);
    assert_eq!([one.news(), two.news()], ["", ""]);
    assert_eq!(
        asking.call("ask", json!({"question": "What are the price units?"})).0["related"][0]["text"],
        "Prices are dollars"
    );

    two.edit("price.js", "Number", "parseInt");
    asking.call("ask", json!({"question": "Whole or fractional?", "catch": listed(&repo, "catches", "id")[0]}));
    assert_eq!(listed(&repo, "catches", "outcome"), ["two asks: Whole or fractional?"]);
}

#[test]
fn the_hook_is_silent_and_succeeds_whatever_goes_wrong() {
    let (repo, one, two) = pair();
    one.edit("price.js", "parsePrice", "readPrice");
    let write = |agent: &Agent| {
        agent.payload(
            "PreToolUse",
            json!({"tool_name": "Write", "tool_input": {"file_path": "total.js", "content": CALLER}}),
        )
    };
    let is_silent = |arguments: &[&str], variable: (&str, &str), input: &str| {
        let output = feed(command(repo.path(), arguments).envs([variable]), input).wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stdout, &*output.stderr), (Some(0), &[][..], &[][..]), "{input}");
    };
    let outside = tempfile::tempdir().unwrap();
    for input in [
        "",
        "{",
        "[]",
        r#"{"hook_event_name": 1}"#,
        &two.payload("Unknown", json!({})),
        &write(&Agent::new(outside.path())),
    ] {
        is_silent(&["hook", "--no-such-flag"], ("QUIETCLASH_LOG", "nonsense"), input);
    }
    assert_eq!(outside.path().read_dir().unwrap().count(), 0);
    for variable in [("QUIETCLASH_HOOKS", "off"), ("QUIETCLASH_INSIDE_MODEL", "1"), ("TMPDIR", "/dev/null")] {
        is_silent(&["hook"], variable, &write(&two));
    }
    repo.git(&["config", "quietclash.hooks", "false"]);
    is_silent(&["hook"], ("A", ""), &write(&two));
    repo.git(&["config", "quietclash.hooks", "true"]);
    assert_ne!(two.write("total.js", &format!("\u{feff}{}", CALLER.replace('\n', "\r\n"))).denial, "");

    let _ = std::fs::remove_file(repo.path().join(".git/quietclash/ledger.sqlite-wal"));
    std::fs::write(repo.path().join(".git/quietclash/ledger.sqlite"), [b'x'; 9000]).unwrap();
    is_silent(&["hook"], ("A", ""), &write(&two));
}
