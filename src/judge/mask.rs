//! Hides what varies between two runs of one world.

use serde_json::{Value, json};

use super::Trial;

/// Masks, in every world of `trial`, each part that differs in some world of `again`.
pub fn mask_unstable(trial: &mut Trial, again: &Trial) {
    let mut unstable = Vec::new();
    for (first, second) in trial.outcomes.iter().zip(&again.outcomes) {
        find(&Value::from(&first.calls[..]), &Value::from(&second.calls[..]), String::new(), &mut unstable);
    }
    for outcome in &mut trial.outcomes {
        let mut calls = Value::from(std::mem::take(&mut outcome.calls));
        for pointer in &unstable {
            calls.pointer_mut(pointer).into_iter().for_each(|part| *part = json!({ "$": "varies" }));
        }
        if let Value::Array(calls) = calls {
            outcome.calls = calls;
        }
    }
}

fn find(first: &Value, second: &Value, pointer: String, unstable: &mut Vec<String>) {
    match (first, second) {
        _ if first == second => {}
        (Value::Array(own), Value::Array(other)) if own.len() == other.len() => {
            for (index, (own, other)) in own.iter().zip(other).enumerate() {
                find(own, other, format!("{pointer}/{index}"), unstable);
            }
        }
        (Value::Object(own), Value::Object(other)) if own.keys().eq(other.keys()) => {
            for (name, own) in own {
                find(own, &other[name], format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), unstable);
            }
        }
        _ => unstable.push(pointer),
    }
}
