//! The judge of related decisions.

use std::path::Path;

use quietclash::engine::{self, Decision};
use quietclash::report::CatchState;
use serde_json::{Value, json};

use crate::support::model::{Scripted, answers, exchange, replies};
use crate::support::program::{BINARY, assert_holds, finish, run};
use crate::support::repo::TestRepo;

fn decide(repo: &Path, agent: &str, topic: &str, choice: &str, file: &str) {
    let decision = json!({"agent": agent, "topic": topic, "choice": choice, "files": [file]});
    engine::post_decision(repo, serde_json::from_value::<Decision>(decision).unwrap()).unwrap();
}

fn ruling(relation: &str, sure: bool) -> [Value; 1] {
    [json!({"reason": format!("It looks like {relation}."), "relation": relation, "sure": sure})]
}

fn exported(repo: &Path) -> Vec<Value> {
    run(repo, &["judge", "--export"]).exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn linked_pairs_are_judged_once_and_an_unsure_one_goes_to_a_person() {
    let repo = TestRepo::new("//- a.js\n1\n");
    let (repo, scripted) = (repo.path(), Scripted::new(""));
    let long = format!("Integer cents. {}The last words.", "Rounding drifts. ".repeat(500));
    decide(repo, "ann", "Money representation", &long, "src/price.js");
    decide(repo, "bob", "Money representation", "Decimal dollars", "src/receipt.js");
    decide(repo, "cat", "Sessions", "Signed cookies", "src/login.js");
    decide(repo, "dan", "Throttling", "Five tries a minute", "src/login.js");
    decide(repo, "eve", "Logo colour", "Teal", "logo.svg");
    assert_holds(&scripted.run(repo, &[], &["judge"]).run.exits(2).stderr, &["there is no judge"]);

    let judge = |rules: &[Value]| scripted.run(repo, rules, &["judge", "--model", "anthropic"]);
    assert_holds(&judge(&[replies(&[], &[json!({"status": 401})])]).run.exits(2).stdout, &["left 2", "HTTP 401"]);
    let judged =
        judge(&[answers(&["Money"], &ruling("contradiction", true)), answers(&[], &ruling("ordering", false))]);
    assert_eq!((judged.requests.len(), judged.asked("Teal").len()), (2, 0));
    assert_holds(judged.asked("Money")[0], &["The last words.", "Decimal dollars"]);
    assert_eq!(judge(&[]).requests.len(), 0);

    let status = engine::status(repo).unwrap();
    let [message] = &status.messages[..] else { panic!("{:?}", status.messages) };
    assert_holds(&json!(message).to_string(), &["anthropic, as judge", "[\"bob\",\"ann\"]", "contradiction."]);
    let waiting: Vec<_> = status.catches.iter().filter(|catch| catch.item.state == CatchState::Waiting).collect();
    assert_eq!((waiting.len(), exported(repo).len()), (1, 1));

    let id = &waiting[0].item.id;
    assert_holds(&run(repo, &["status"]).exits(0).stdout, &[id, "anthropic is unsure"]);
    engine::settle(repo, id, "Compatible: they touch different functions.").unwrap();
    let labels = exported(repo).into_iter().map(|pair| json!([pair["a"]["topic"], pair["label"], pair["labelledBy"]]));
    let expected =
        json!([["Money representation", "contradiction", "anthropic"], ["Sessions", "compatible", "person"]]);
    assert_eq!(Value::from_iter(labels), expected);
}

#[test]
fn the_rate_limit_holds_across_runs() {
    let repo = TestRepo::new("//- a.js\n1\n");
    for number in 0..12 {
        decide(repo.path(), &format!("agent-{number}"), "Storage", &format!("Store {number}"), "a.js");
    }
    let scripted = Scripted::new("judge = 'anthropic'");
    let judge = || scripted.run(repo.path(), &[answers(&[], &ruling("compatible", true))], &["judge", "--json"]);
    assert_eq!(judge().requests.len(), 20);
    let again = judge();
    assert_eq!(again.requests.len(), 0);
    assert!(again.run.exits(0).json()["postponed"].as_u64() > Some(0));
}

#[test]
fn a_posted_decision_starts_the_judge_and_a_nested_server_or_hook_is_inert() {
    let repo = TestRepo::new("//- a.js\n1\n");
    decide(repo.path(), "ann", "Money representation", "Integer cents", "a.js");
    let scripted = Scripted::new("judge = 'anthropic'");
    let script = r#"mcp-inspector --cli "$0" serve -e "ANTHROPIC_API_KEY=$ANTHROPIC_API_KEY" \
        -e "ANTHROPIC_BASE_URL=$ANTHROPIC_BASE_URL" --method tools/call --tool-name post_decision \
        --tool-arg agent=bob --tool-arg "topic=Money representation" --tool-arg choice=Dollars &&
        for _ in $(seq 300); do "$0" judge --export | grep duplicate && exit; sleep 0.1; done; exit 1"#;
    let rules = [answers(&[], &ruling("duplicate", true))];
    let posted = exchange(scripted.command(repo.path(), &rules, "sh").args(["-c", script, BINARY]));
    assert_eq!(posted.requests.len(), 1, "{}", posted.run.stderr);
    posted.run.exits(0);

    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    let start = json!({"hook_event_name": "SessionStart", "session_id": "s", "source": "startup", "cwd": repo.path()});
    for (command, input) in [("serve", ping), ("hook", start)] {
        let speaks = |prefix: &str| {
            let script = format!(r#"echo "$1" | {prefix} "$0" {command}"#);
            let output = finish(&mut scripted.home.command("sh", &["-c", &script, BINARY, &input.to_string()]));
            !output.stdout.is_empty()
        };
        assert_eq!([speaks("QUIETCLASH_INSIDE_MODEL=1"), speaks("")], [false, true], "{command}");
    }
}
