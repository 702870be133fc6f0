//! The cases that are one step simpler than a given one.

use super::{Action, Callee, Case, Value};

/// Text and numbers this short read well as they are.
const SHORT: usize = 5;
const MAX_POSITIONS: usize = 60;

/// Smallest first.
pub fn smaller(case: &Case) -> Vec<Case> {
    let mut found = Vec::new();
    for (index, call) in case.calls.iter().enumerate() {
        if index != case.target && !matches!(call.callee, Callee::Construct(_)) {
            found.push(case.without_call(index));
        }
        if call.adopts {
            found.push(case.clone());
            found.last_mut().into_iter().for_each(|copy| copy.calls[index].adopts = false);
        }
        for then in shorter(&call.then).into_iter().filter(|then: &Vec<Action>| !then.is_empty()) {
            found.push(case.clone());
            found.last_mut().into_iter().for_each(|copy| copy.calls[index].then = then.clone());
        }
    }
    found.extend(shorter(&case.setting).into_iter().map(|setting| Case { setting, ..case.clone() }));
    let mut reader = case.clone();
    for position in 0..MAX_POSITIONS {
        let Some(value) = reader.value_mut(position) else { break };
        for simple in simpler(value) {
            let mut copy = case.clone();
            copy.value_mut(position).into_iter().for_each(|value| *value = simple.clone());
            found.push(copy);
        }
    }
    found.sort_by_cached_key(Case::size);
    found.dedup();
    found
}

fn shorter<T: Clone>(items: &[T]) -> Vec<Vec<T>> {
    let halves = [&items[..items.len() / 2], &items[items.len() / 2..]].into_iter().filter(|_| items.len() > 3);
    let without = (0..items.len().min(6)).map(|index| [&items[..index], &items[index + 1..]].concat());
    halves.map(<[T]>::to_vec).chain(without).collect()
}

fn simpler(value: &Value) -> Vec<Value> {
    // An empty list is an edge of its own, and would make a broad fault look narrow.
    let some = |items: &[Value]| shorter(items).into_iter().filter(|items| !items.is_empty()).collect::<Vec<_>>();
    match value {
        Value::List(items) => some(items).into_iter().map(Value::List).collect(),
        Value::Set(items) => some(items).into_iter().map(Value::Set).collect(),
        Value::Map(entries) => shorter(entries).into_iter().map(Value::Map).collect(),
        Value::Dictionary(entries) => shorter(entries).into_iter().map(Value::Dictionary).collect(),
        Value::Number(number) if number.fract() != 0.0 && *number > 1.0 => vec![Value::Number(number.round())],
        Value::Text(text) if text.chars().count() > SHORT => {
            let words: Vec<_> = text.split(' ').collect();
            let fewer = shorter(&words).into_iter().filter(|words| !words.is_empty());
            fewer.map(|words| Value::text(words.join(" "))).collect()
        }
        Value::Previous(plain) => vec![(**plain).clone()],
        Value::Keyword(..) => vec![Value::Undefined],
        Value::Made(call) => shorter(&call.then)
            .into_iter()
            .map(|then| Value::Made(Box::new(super::Call { then, ..(**call).clone() })))
            .collect(),
        Value::Callback(callback) => {
            let calmer = shorter(&callback.drives).into_iter();
            calmer.map(|drives| Value::Callback(super::Callback { drives, ..callback.clone() })).collect()
        }
        _ => Vec::new(),
    }
}
