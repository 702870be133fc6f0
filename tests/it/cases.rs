//! The labelled cases in `tests/cases`.

use crate::support::program::run;

#[test]
fn bench_scores_the_cases_that_it_is_asked_for() {
    let score = run(&std::env::temp_dir(), &["bench", "link-renamed", "--json"]).exits(0).json();
    assert_eq!(score["cases"][0]["outcome"], "caught");
    assert_eq!([&score["precision"], &score["recall"]], [1.0; 2]);
}
