//! Checks a repository through the command line, and reads its report.

use serde_json::Value;

use super::program::run;
use super::repo::TestRepo;

/// A repository with the branches `a` and `b`.
pub fn two_sides(base: &str, a: &str, b: &str) -> TestRepo {
    let repo = TestRepo::new(base);
    repo.branch("a", a).branch("b", b);
    repo
}

pub fn check_branches(repo: &TestRepo, branches: &str, options: &[&str]) -> Value {
    run(repo.path(), &[&["check", "--json", "--base", "main", "--branches", branches], options].concat()).json()
}

pub fn check(repo: &TestRepo, options: &[&str]) -> Value {
    check_branches(repo, "a,b", options)
}

/// The verdict, then each finding as `way symbol <- cause`, then each skip.
pub fn outline(report: &Value) -> String {
    let list = |name: &str| report[name].as_array().unwrap().iter();
    let text = |it: &Value, name: &str| it[name].as_str().unwrap().to_owned();
    let findings = list("conflicts").chain(list("contractHints"));
    let findings = findings
        .map(|it| format!("{} {} <- {}", text(it, "dominantKind"), text(it, "symbol"), text(it, "changedSymbol")));
    let skips = list("skipped").map(|it| format!("skip {}", text(it, "symbol")));
    [text(report, "verdict")].into_iter().chain(findings).chain(skips).collect::<Vec<_>>().join("; ")
}

#[track_caller]
pub fn assert_outline(report: &Value, expected: &str) {
    assert_eq!(outline(report), expected, "{report:#}");
}
