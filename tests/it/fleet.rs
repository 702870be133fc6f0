//! Many branches, a base that moved on, uncommitted work, and the merge plan.

use serde_json::json;

use crate::support::checking::{assert_outline, check_branches};
use crate::support::program::{command, finish};
use crate::support::repo::{TestRepo, write_files};

const RATE: &str = "//- rate.js\nexports.rate = (n) => n * 2;\n//- notes.txt\none";
const RESCALED: &str = "//- rate.js\nexports.rate = (n) => n * 200;";
const QUOTE: &str = "//- quote.js\nexports.quote = (n) => `$${require('./rate').rate(n)}`;";
const BROKEN: &str = "conflict; broken-contract quote <- rate";

#[test]
fn a_branch_is_checked_against_a_base_that_moved_on() {
    let repo = TestRepo::new(RATE);
    repo.branch("a", RESCALED).commit("Quote", QUOTE).branch("late", "//- late.js\nexports.late = 1;");
    for branches in ["a", "a,late"] {
        let report = check_branches(&repo, branches, &[]);
        assert_outline(&report, BROKEN);
        let found = &report["conflicts"][0];
        assert_eq!(
            [&found["producer"], &found["consumer"], &found["branches"]],
            [&json!("a"), &json!("main"), &json!(["a"])]
        );
    }
}

#[test]
fn the_plan_holds_one_branch_for_each_clash() {
    let repo = TestRepo::new(RATE);
    repo.branch("a", RESCALED).branch("b", "//- notes.txt\ntwo").branch("c", QUOTE).branch("d", "//- notes.txt\nthree");
    repo.branch_from("b", "stacked", "//- more.js\nexports.more = 1;");
    let report = check_branches(&repo, "a,b,stacked,c,d", &[]);
    assert_outline(&report, &BROKEN.replace("conflict", "textual"));
    assert_eq!(report["conflicts"][0]["branches"], json!(["a", "c"]));
    assert_eq!(report["plan"]["safe"], json!(["a", "stacked"]));
    let held: Vec<_> = report["plan"]["held"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["branch"], it["verdict"], it["counterparts"]]))
        .collect();
    assert_eq!(held, [json!(["d", "textual", ["stacked"]]), json!(["c", "conflict", ["a"]])]);
}

#[test]
fn a_branch_that_needs_a_held_one_is_held_too() {
    let repo = TestRepo::new(RATE);
    let defines = format!("{QUOTE}\nexports.currency = 'USD';");
    repo.branch("a", RESCALED)
        .branch("b", &defines)
        .branch("c", "//- label.js\nexports.label = require('./quote').currency;");
    assert_eq!(check_branches(&repo, "a,b,c", &[])["plan"]["safe"], json!(["a"]));
}

#[test]
fn a_fault_that_needs_three_branches_names_all_three() {
    let guard = |name: &str, body: &str| format!("//- {name}.js\nexports.{name} = (name) => {body};");
    let all = "//- all.js\nexports.shout = (name) => require('./one').one(require('./two').two(name)).toUpperCase();";
    let repo =
        TestRepo::new(&[guard("one", "name ?? 'guest'"), guard("two", "name ?? 'guest'"), all.into()].join("\n"));
    repo.branch("a", &guard("one", "name"))
        .branch("b", &guard("two", "name"))
        .branch("idle", "//- idle.js\nexports.idle = 1;");
    repo.branch("c", "//- anyone.js\nexports.anyone = () => require('./all').shout(null);");
    let report = check_branches(&repo, "a,b,idle,c", &[]);
    let found = report["conflicts"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["symbol"] == "anyone")
        .unwrap_or_else(|| panic!("{report:#}"));
    assert_eq!(found["branches"], json!(["a", "b", "c"]));
    assert_outline(&check_branches(&repo, "a,c", &[]), "clean");
}

#[test]
fn a_worktree_brings_its_uncommitted_work() {
    let repo = TestRepo::new(RATE);
    repo.branch("a", RESCALED);
    let worktree = repo.worktree("w");
    write_files(&worktree, QUOTE);
    assert_outline(&check_branches(&repo, &format!("a,{}", worktree.display()), &[]), BROKEN);
}

#[test]
fn only_what_a_new_commit_touched_runs_again() {
    let module = |name: &str, body: &str| format!("//- {name}.js\nexports.{name} = (n) => {body};");
    let repo = TestRepo::new(&[module("one", "n * 2"), module("two", "n * 2")].join("\n"));
    repo.branch("a", &[module("one", "n + n"), module("two", "n + n")].join("\n"));
    repo.branch(
        "b",
        &[module("first", "require('./one').one(n)"), module("second", "require('./two').two(n)")].join("\n"),
    );
    let logged = || {
        finish(
            command(repo.path(), &["check", "--json", "--base", "main", "--branches", "a,b"])
                .env("QUIETCLASH_LOG", "trace"),
        )
    };
    assert!(logged().exits(0).stderr.contains("first("));
    repo.git(&["checkout", "-q", "a"]);
    repo.commit("Rescale", &module("two", "n * 200"));
    let again = logged();
    assert_outline(&again.json(), "conflict; broken-contract second <- two");
    assert!(again.stderr.contains("second(") && !again.stderr.contains("first("));
    assert_eq!(again.json()["probes"], check_branches(&repo, "a,b", &["--no-cache"])["probes"]);
}
