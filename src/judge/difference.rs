//! How two observations of one call differ.

use serde_json::Value;

use crate::run::Seen;

/// In rising order of how much it says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    /// It failed before, or gave nonsense.
    Mended,
    /// Everything is still there, and more.
    Addition,
    Value,
    Type,
    Nonsense,
    Crash,
}

pub fn has_failed(seen: &Seen) -> bool {
    seen.get("crashed").is_some() || seen.get("unfinished").is_some()
}

/// Whether a library refused what the project's code gave it, and nothing in the project meant that.
pub fn is_accident(seen: &Seen) -> bool {
    seen.get("accident").is_some()
}

/// How often a crash, or an error that nothing caught, occurs anywhere in it.
pub fn failures(seen: &Seen) -> usize {
    let listed = |part: &str| seen[part].as_array().into_iter().flatten();
    let uncaught = listed("effects").filter(|effect| effect["call"] == "crash").count();
    usize::from(has_failed(seen)) + uncaught + listed("then").filter(|later| has_failed(later)).count()
}

/// How often it holds NaN, or text that shows a value that was never meant to be shown.
pub fn nonsense(value: &Value) -> usize {
    const MARKS: [&str; 5] = ["NaN", "undefined", "[object ", "Invalid Date", " at 0x"];
    match value {
        Value::String(text) => MARKS.iter().filter(|mark| text.contains(*mark)).count(),
        Value::Array(items) => items.iter().map(nonsense).sum(),
        Value::Object(fields) if fields.get("$").is_some_and(|kind| kind == "undefined") => 0,
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| !matches!(name.as_str(), "threw" | "crashed"))
            .map(|(_, it)| nonsense(it))
            .sum(),
        _ => 0,
    }
}

/// Whether a value says "no", or "nothing".
pub fn is_refusal(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(answer) => !answer,
        Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.contains_key("threw") || is_nothing(value),
    }
}

pub fn is_nothing(value: &Value) -> bool {
    value.is_null() || value["$"] == "undefined"
}

fn kind(value: &Value) -> &str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
        Value::Array(_) => "list",
        Value::Object(_) => match value["$"].as_str() {
            Some("NaN" | "Infinity" | "-Infinity") => "number",
            Some(builtin @ ("Map" | "Set" | "Date" | "Promise" | "function" | "iterator" | "bigint" | "bytes")) => {
                builtin
            }
            _ => "record",
        },
    }
}

/// `None` when only wording, logging or nothing differs.
pub fn between(own: &Seen, merged: &Seen) -> Option<Difference> {
    if own == merged || has_failed(own) && has_failed(merged) {
        return None;
    }
    if has_failed(own) || nonsense(own) > 0 {
        return (!has_failed(merged) && nonsense(merged) < nonsense(own).max(1)).then_some(Difference::Mended);
    }
    if is_accident(own) && merged.get("returned").is_some() && nonsense(merged) == 0 {
        return Some(Difference::Mended);
    }
    if failures(merged) > failures(own) {
        // An input that its side refused was never handled.
        return Some(if own.get("threw").is_some() { Difference::Addition } else { Difference::Crash });
    }
    if nonsense(merged) > 0 && own.get("threw").is_none() {
        return Some(Difference::Nonsense);
    }
    in_call(own, merged)
}

fn in_call(own: &Seen, merged: &Seen) -> Option<Difference> {
    let end = match (own.get("threw"), merged.get("threw")) {
        _ if has_failed(own) || has_failed(merged) => {
            (has_failed(own) != has_failed(merged)).then_some(Difference::Value)
        }
        (Some(own), Some(merged)) => in_values(&unworded(own), &unworded(merged))
            .filter(|it| *it > Difference::Addition)
            .map(|_| Difference::Addition),
        (None, None) => in_values(&own["returned"], &merged["returned"]),
        _ => Some(Difference::Value),
    };
    let list = |seen: &'_ Seen, part: &str| seen[part].as_array().cloned().unwrap_or_default();
    let later =
        list(own, "then").iter().zip(&list(merged, "then")).filter_map(|(own, merged)| in_call(own, merged)).max();
    let arguments =
        (own["arguments"] != merged["arguments"]).then(|| in_values(&own["arguments"], &merged["arguments"])).flatten();
    [
        end,
        later,
        arguments.map(|it| it.min(Difference::Value)),
        in_effects(&list(own, "effects"), &list(merged, "effects")),
    ]
    .into_iter()
    .flatten()
    .max()
}

/// An error, less its message.
pub fn unworded(error: &Value) -> Value {
    let mut error = error.clone();
    error.as_object_mut().map(|fields| fields.remove("message"));
    error
}

fn in_effects(own: &[Value], merged: &[Value]) -> Option<Difference> {
    let is_new_kind = |effect: &&Value| own.iter().all(|known| known["call"] != effect["call"]);
    let is_log =
        |effect: &&Value| effect["call"].as_str().is_some_and(|call| call.starts_with("console.") || call == "wait");
    let (new, common): (Vec<_>, Vec<_>) = merged.iter().partition(is_new_kind);
    let added = new.iter().any(|effect| !is_log(effect)).then_some(Difference::Addition);
    let changed = match own.len() == common.len() {
        true => {
            let is_complaint = |effect: &Value| {
                matches!(effect["call"].as_str(), Some("console.error" | "console.warn" | "stderr.write"))
            };
            let pairs = own.iter().zip(common).filter(|(own, merged)| !is_complaint(own) || !is_complaint(merged));
            pairs.filter_map(|(own, merged)| in_values(own, merged)).max()
        }
        false if own.iter().all(|effect| common.contains(&effect)) && common.iter().all(is_log) => None,
        false => Some(Difference::Value),
    };
    added.max(changed.map(|it| it.min(Difference::Value)))
}

pub fn in_values(own: &Value, merged: &Value) -> Option<Difference> {
    match (own, merged) {
        _ if own == merged => None,
        _ if is_nothing(own) || is_nothing(merged) => Some(Difference::Value),
        _ if kind(own) != kind(merged) => Some(Difference::Type),
        (Value::Array(own), Value::Array(merged)) if own.len() == merged.len() => {
            let mixed = own.iter().any(|item| kind(item) != kind(&own[0]));
            let found = own.iter().zip(merged).filter_map(|(own, merged)| in_values(own, merged)).max();
            // In a list of mixed kinds, a new order would look like a new type.
            found.map(|it| if mixed { it.min(Difference::Value) } else { it })
        }
        (Value::Object(fields), Value::Object(others)) => {
            let is_error = fields.contains_key("message") && fields.contains_key("$");
            let kept = fields.iter().filter(|(name, _)| !is_error || *name != "message");
            let changed = kept.filter_map(|(name, it)| {
                others.get(name).map_or(Some(Difference::Value), |other| in_values(it, other))
            });
            // A class may gain a field without anyone noticing.
            let is_data = kind(own) != "record" || !fields.contains_key("$");
            let added = others.keys().any(|name| !fields.contains_key(name)) && is_data;
            changed.max().max(added.then_some(Difference::Addition))
        }
        _ => Some(Difference::Value),
    }
}
