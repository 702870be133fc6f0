//! Every labelled case in `tests/cases` gets the verdict that its label calls for.

use quietclash::control::Control;
use quietclash::report::render::{Look, Render};
use quietclash::suite::{CASES, trial};

use crate::support::program::run;

#[test]
fn each_case_gets_its_verdict() {
    let trials = CASES.iter().map(|(name, text)| trial(name, text, &Control::default()).expect(name));
    let wrong: Vec<_> = trials
        .filter(|trial| !trial.is_right())
        .map(|trial| format!("{} is {:?}:\n{}", trial.name, trial.outcome, trial.report.to_text(Look::default())))
        .collect();
    assert!(!CASES.is_empty() && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn bench_scores_the_cases_that_it_is_asked_for() {
    let score = run(&std::env::temp_dir(), &["bench", "link-renamed", "--json"]).exits(0).json();
    assert_eq!(score["cases"][0]["outcome"], "caught");
    assert_eq!([&score["precision"], &score["recall"]], [1.0; 2]);
}
