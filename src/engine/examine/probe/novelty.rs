//! What a side's changes mention, and the fork's code did not.

use std::collections::BTreeSet;

use crate::code::{Literal, Name, Sym};
use crate::overlap::{Comparison, Meeting, Role, Side};

fn versions(comparison: &Comparison, meeting: &Meeting, side: Side, role: Role) -> Vec<Sym> {
    let own = meeting.causes.iter().filter(|cause| cause.side == side);
    own.filter_map(|cause| comparison.counterpart(role, &cause.symbol)).collect()
}

/// Words, members and parameters.
pub fn new_words(comparison: &Comparison, meeting: &Meeting, side: Side) -> BTreeSet<Name> {
    let words = |role| {
        let versions = versions(comparison, meeting, side, role);
        let params = versions.iter().filter_map(|it| it.function()).flat_map(|it| &it.params).map(|it| &it.name);
        let words = versions.iter().flat_map(|it| it.vocabulary()).chain(params);
        words.filter(|word| !word.is_empty()).cloned().collect::<BTreeSet<_>>()
    };
    &words(Role::Of(side)) - &words(Role::Fork)
}

/// A number counts if it stands more often than it did.
pub fn new_numbers(comparison: &Comparison, meeting: &Meeting, side: Side) -> Vec<f64> {
    let [mut own, fork] = [Role::Of(side), Role::Fork].map(|role| {
        let versions = versions(comparison, meeting, side, role);
        let literals = versions.iter().flat_map(|it| it.body.literals());
        literals
            .filter_map(|it| if let Literal::Number(number) = it { Some(*number) } else { None })
            .collect::<Vec<_>>()
    });
    for number in fork {
        if let Some(at) = own.iter().position(|it| *it == number) {
            own.swap_remove(at);
        }
    }
    own
}
