//! Scripted pairs of agents, replayed through `quietclash hook`. `tests/pairs/README.md` gives the format.

use rayon::prelude::*;
use serde_json::Value;

use crate::support::agent::Agent;
use crate::support::program::run;
use crate::support::repo::TestRepo;

const CONTROL: &str = "control";

/// When the agent who wrote second first heard of the planted clash, or whether a control was interrupted.
fn replay(project: &str, pair: &str) -> &'static str {
    let (title, steps) = pair.split_once('\n').unwrap();
    let [rule, symbol] = [0, 1].map(|index| title.split([' ', ':']).nth(index).unwrap());
    let repo = TestRepo::new(project);
    let [one, two] = ["one", "two"].map(|name| Agent::new(&repo.worktree(name)));
    let mut heard = Vec::new();
    for step in steps.lines().filter(|line| !line.is_empty()) {
        let step = step.replace("\\n", "\n");
        let [name, tool, rest] = step.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{step}") };
        let agent = if name == "one" { &one } else { &two };
        let told = match (tool, &rest.split(" ¦ ").collect::<Vec<_>>()[..]) {
            ("edits", [path, old, new]) => agent.edit(path, old, new),
            ("writes", [path, content]) => agent.write(path, content),
            ("runs", [script]) => agent.shell(script),
            _ => panic!("{step}"),
        };
        heard.extend([("denied", told.denial), ("hinted", told.before), ("told after the edit", told.after)]);
    }
    heard.push(("blocked at the stop", two.stop(false)));
    let first = one.news() + &one.stop(false);

    if rule == CONTROL {
        let interrupts =
            |(how, text): &(&str, String)| matches!(*how, "denied" | "blocked at the stop") && !text.is_empty();
        return match heard.iter().find(|(_, text)| !text.is_empty()) {
            _ if heard.iter().any(interrupts) || first.contains("Before you stop") => "INTERRUPTED",
            Some(_) => "control, hinted",
            None => "control, silent",
        };
    }
    let status = run(repo.path(), &["status", "--json"]).json();
    let is_planted =
        |catch: &&Value| [rule, "proven"].contains(&catch["rule"].as_str().unwrap()) && catch["symbol"] == symbol;
    let Some(id) = status["catches"].as_array().unwrap().iter().find(is_planted).and_then(|catch| catch["id"].as_str())
    else {
        return "MISSED";
    };
    heard.iter().find(|(_, text)| text.contains(id) && first.contains(id)).map_or("MISSED", |(how, _)| how)
}

fn replay_all(fixture: &str) {
    let mut parts = fixture.split("\n== ");
    let (project, pairs) = (parts.next().unwrap(), Vec::from_iter(parts));
    let outcomes: Vec<_> = pairs.par_iter().map(|pair| (replay(project, pair), pair.lines().next().unwrap())).collect();
    outcomes.iter().for_each(|(outcome, title)| println!("{outcome:20} {title}"));
    let controls = outcomes.iter().filter(|(_, title)| title.starts_with(CONTROL)).count();
    assert_eq!((outcomes.len() - controls, controls), (24, 12));
    assert!(outcomes.iter().all(|(outcome, _)| !matches!(*outcome, "MISSED" | "INTERRUPTED")));
}

#[test]
fn typescript_clashes_are_caught_and_near_misses_are_not_interrupted() {
    replay_all(include_str!("../pairs/typescript.txt"));
}

#[test]
fn python_clashes_are_caught_and_near_misses_are_not_interrupted() {
    replay_all(include_str!("../pairs/python.txt"));
}
