//! A three-way merge of observations: does the merge's value keep what each side did to the fork's?

use std::mem::discriminant;

use serde_json::Value;

use super::difference::{Difference, in_values, is_nothing, is_refusal};
use super::sequences;

/// In rising order of how much it says. A side is 0 or 1, and comes last so that it never decides which is graver.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clash {
    /// Both changed it, and this side's change gave way to the other's.
    Overridden {
        by_refusal: bool,
        loser: usize,
    },
    /// Only this side changed it, and the merge has something else again.
    Altered {
        difference: Difference,
        side: usize,
    },
    /// Both changes apply, one after the other.
    Blended,
    /// One side's insertion touches the other's deletion.
    Touching,
    /// Only this side changed it, and the merge is back at the fork.
    Lost {
        to_refusal: bool,
        side: usize,
    },
    /// Neither changed it.
    Emerged {
        from_refusal: bool,
    },
    /// Both changed it, and the merge has neither value. It may be their sum or product.
    Mismatch {
        composes: bool,
    },
    /// The fork refused it, and each side gives it another meaning.
    Contested {
        loser: usize,
    },
    /// Both made the same change, and the merge has more than that.
    Doubled,
    Crash,
    Nonsense,
}

/// The fork's value, each side's, and the merge's. An absent value is null.
pub type Four<'v> = [&'v Value; 4];

pub fn clash(values @ [fork, a, b, merged]: Four) -> Option<Clash> {
    if a == fork && merged == b || b == fork && merged == a || a == b && merged == a {
        return None;
    }
    if values.iter().all(|value| value.is_object() && value["$"] == merged["$"])
        && merged.as_object().is_some_and(|it| it.len() > 1 || !it.contains_key("$"))
    {
        return by_field(values);
    }
    if let [Some(fork), Some(a), Some(b), Some(merged)] = values.map(Value::as_array) {
        let lists = [fork, a, b, merged];
        if a != fork && b != fork && a != b {
            return sequences::in_lists(lists.map(Vec::as_slice));
        }
        if lists.iter().all(|list| list.len() == fork.len()) {
            return (0..fork.len()).filter_map(|index| clash(lists.map(|list| &list[index]))).max();
        }
    }
    match (a == fork, b == fork) {
        (true, true) => {
            in_values(fork, merged).map(|_| Clash::Emerged { from_refusal: fork.is_boolean() || is_nothing(fork) })
        }
        (false, true) => one_sided(0, fork, a, merged),
        (true, false) => one_sided(1, fork, b, merged),
        (false, false) if a == b => in_values(a, merged).map(|_| Clash::Doubled),
        (false, false) => both_changed(values),
    }
}

fn by_field(values: Four) -> Option<Clash> {
    let names: std::collections::BTreeSet<_> =
        values.iter().filter_map(|value| value.as_object()).flat_map(|it| it.keys()).collect();
    let sizes = |name: &&String| values.map(|value| value[name.as_str()].as_array().map(|list| list.len() as u64));
    let lengths: Vec<_> = names.iter().map(sizes).collect();
    // A count of a list beside it says nothing that the list does not.
    let is_count = |name: &&&String| {
        lengths.contains(&values.map(|value| value[name.as_str()].as_u64())) && values[3][name.as_str()].is_u64()
    };
    names
        .iter()
        .filter(|name| !is_count(name))
        .filter_map(|name| clash(values.map(|value| &value[name.as_str()])))
        .max()
}

fn one_sided(side: usize, fork: &Value, own: &Value, merged: &Value) -> Option<Clash> {
    if merged == fork {
        // A field that went missing is no refusal.
        return Some(Clash::Lost { side, to_refusal: is_refusal(fork) && !fork.is_null() });
    }
    in_values(own, merged).filter(|it| *it > Difference::Addition).map(|difference| Clash::Altered { side, difference })
}

fn both_changed(values @ [fork, a, b, merged]: Four) -> Option<Clash> {
    if let [Some(fork), Some(a), Some(b), Some(merged)] = values.map(Value::as_str)
        && let Some(found) = sequences::in_texts([fork, a, b, merged])
    {
        return found;
    }
    if let Some(loser) = [merged == b, merged == a].iter().position(|&has_other| has_other) {
        return Some(Clash::Overridden { loser, by_refusal: is_refusal(merged) });
    }
    // One side may have wrapped the value that the other changed, or both may have added the same field.
    if fork.is_null() && a.is_object() && b.is_object() && merged.is_object() {
        return by_field([&Value::Object(Default::default()), a, b, merged]);
    }
    let is_retyped = |own| discriminant(own) != discriminant(fork) && discriminant(own) == discriminant(merged);
    if is_retyped(a) != is_retyped(b) {
        return Some(Clash::Altered { side: usize::from(is_retyped(b)), difference: Difference::Value });
    }
    let composes = match values.map(Value::as_f64) {
        [Some(fork), Some(a), Some(b), Some(merged)] => {
            let is_near = |expected: f64| (expected - merged).abs() <= 0.011 + merged.abs() * 0.005;
            is_near(a + b - fork) || fork != 0.0 && is_near(a * b / fork)
        }
        _ => false,
    };
    Some(Clash::Mismatch { composes })
}
