use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;

fn trial(calls: [Value; 4], origin: Origin) -> Trial {
    Trial {
        outcomes: calls.map(|seen| Outcome { calls: vec![seen], ..Outcome::default() }),
        origin,
        ..Trial::default()
    }
}

fn of_returns(values: [Value; 4]) -> Option<(Severity, Way)> {
    let trials = [trial(values.map(|value| json!({ "returned": value })), Origin::Sample)];
    rule(Subject::Shared, &trials, Beneath::default()).map(|ruling| (ruling.severity, ruling.way))
}

#[test]
fn a_merge_that_keeps_each_change_is_no_finding() {
    assert_eq!(of_returns([json!({}), json!({ "a": 1 }), json!({ "b": 2 }), json!({ "a": 1, "b": 2 })]), None);
    assert_eq!(of_returns([json!([1]), json!([0, 1]), json!([1, 2]), json!([0, 1, 2])]), None);
    assert_eq!(of_returns([json!("x"), json!("x (new)"), json!("x (hot)"), json!("x (new, hot)")]), None);
}

#[test]
fn a_merge_that_does_not_is_one() {
    use Severity::*;
    assert_eq!(of_returns([json!(1), json!(2), json!(1), json!(1)]), Some((Conflict, Way::Lost(0))));
    assert_eq!(of_returns([json!(1), json!(1), json!(1), json!(2)]), Some((Conflict, Way::Emerges)));
    assert_eq!(of_returns([json!(5), json!(10), json!(15), json!(30)]).map(|(_, way)| way), Some(Way::Combines));
    assert_eq!(of_returns([json!(5), json!(10), json!(15), json!(77)]), Some((Conflict, Way::MatchesNeither)));
    assert_eq!(
        of_returns([json!("a b"), json!("a%20b"), json!("a%20b"), json!("a%2520b")]),
        Some((Conflict, Way::Doubled))
    );
    assert_eq!(
        of_returns([json!("one two"), json!("one"), json!("one two!"), json!("one!")]),
        Some((Review, Way::Touching))
    );
}

/// Few distinct values, so that the worlds often agree.
fn seen() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..4).prop_map(Value::from),
        "[ab ]{0,3}".prop_map(Value::from)
    ];
    let value = leaf.prop_recursive(2, 6, 3, |inner| {
        let record = prop::collection::btree_map("[xy]", inner.clone(), 0..3).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), record]
    });
    prop_oneof![
        8 => value.prop_map(|value| json!({ "returned": value })),
        1 => "[ab]".prop_map(|message| json!({ "threw": { "$": "Error", "message": message } })),
        1 => Just(json!({ "crashed": { "$": "TypeError" } })),
    ]
}

/// Four worlds that draw on three observations.
fn worlds() -> impl Strategy<Value = [Value; 4]> {
    (prop::array::uniform3(seen()), prop::array::uniform4(0..3usize))
        .prop_map(|(seen, picks)| picks.map(|pick| seen[pick].clone()))
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn swapping_the_sides_keeps_the_verdict(all in prop::collection::vec(prop_oneof![worlds(), prop::array::uniform4(seen())], 1..4), adapted: bool) {
        let straight: Vec<_> = all.iter().map(|worlds| trial(worlds.clone(), Origin::Sample)).collect();
        let swapped: Vec<_> = all.into_iter().map(|[fork, a, b, merged]| trial([fork, b, a, merged], Origin::Sample)).collect();
        let mirrored = [(Subject::Shared, Subject::Shared), (Subject::Untouched, Subject::Untouched), (Subject::Added(0), Subject::Added(1)), (Subject::Changed(0), Subject::Changed(1))];
        for (subject, mirror) in mirrored {
            let severity = |subject, trials| rule(subject, trials, Beneath { adapted, ..Beneath::default() }).map(|ruling| ruling.severity);
            prop_assert_eq!(severity(subject, &straight), severity(mirror, &swapped));
        }
    }

    #[test]
    fn a_side_that_changes_nothing_yields_no_finding(pairs in prop::collection::vec((seen(), seen()), 1..6)) {
        let trials: Vec<_> = pairs.into_iter().map(|(fork, a)| trial([fork.clone(), a.clone(), fork, a], Origin::Authored)).collect();
        for subject in [Subject::Shared, Subject::Untouched, Subject::Changed(0), Subject::Changed(1), Subject::Added(0)] {
            prop_assert_eq!(rule(subject, &trials, Beneath { breadth: Some(1.0), adapted: true, is_entry: false }), None);
        }
    }
}
