//! Observations as short text.

use serde_json::Value;

use crate::report::ABSENT;
use crate::run::{Fault, Notation, Outcome, Seen};

const MAX_LENGTH: usize = 1200;

/// What one call of a case did in one world.
pub fn show(outcome: &Outcome, call: usize) -> String {
    let text = match (&outcome.fault, outcome.calls.get(call)) {
        (Some(Fault::Load(error)), _) => format!("does not load: {error}"),
        (_, Some(seen)) => match outcome.notation {
            Notation::JavaScript => show_call(seen, show_value),
            Notation::Python => show_call(seen, crate::run::python::seen),
        },
        _ => ABSENT.into(),
    };
    match text.char_indices().nth(MAX_LENGTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn show_call(seen: &Seen, show_value: fn(&Value) -> String) -> String {
    let list = |part: &str, show: &dyn Fn(&Value) -> String| {
        Some(seen.get(part)?.as_array()?.iter().map(show).collect::<Vec<_>>().join(", "))
    };
    let mut text = match (seen.get("threw").or(seen.get("crashed")), seen["unfinished"].as_str()) {
        (Some(error), _) => match (error["name"].as_str(), error["message"].as_str()) {
            (Some(name), Some(message)) => format!("throws {name}: {message}"),
            _ => format!("throws {}", show_value(error)),
        },
        (_, Some(reason)) => reason.into(),
        _ => list("then", &|later| show_call(later, show_value))
            .map_or_else(|| show_value(&seen["returned"]), |later| format!("[{later}]")),
    };
    let effect = |effect: &Value| {
        let args = show_value(&effect["args"]);
        format!("{}({})", effect["call"].as_str().unwrap_or_default(), args.get(1..args.len() - 1).unwrap_or_default())
    };
    text.extend(list("effects", &effect).map(|effects| format!(", after {effects}")));
    for (index, value) in seen["arguments"].as_object().into_iter().flatten() {
        text += &format!(
            ", leaving argument {} as {}",
            index.parse().map_or(0, |index: usize| index + 1),
            show_value(value)
        );
    }
    text
}

pub fn show_value(value: &Value) -> String {
    let Value::Object(fields) = value else {
        let items = value.as_array().map(|items| items.iter().map(show_value).collect::<Vec<_>>().join(", "));
        return items.map_or_else(|| value.to_string(), |items| format!("[{items}]"));
    };
    let entry = |(name, it): (&String, &Value)| {
        let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        format!("{}: {}", if is_plain { name.clone() } else { Value::from(name.as_str()).to_string() }, show_value(it))
    };
    let entries = fields.iter().filter(|(name, _)| *name != "$").map(entry).collect::<Vec<_>>().join(", ");
    let braces = if entries.is_empty() { "{}".into() } else { format!("{{ {entries} }}") };
    match (value["$"].as_str(), fields.get("text").or(fields.get("items"))) {
        (None, _) => braces,
        (Some("Map"), _) => format!("new Map(Object.entries({braces}))"),
        (Some(kind), _) if fields.len() == 1 => kind.into(),
        (Some(kind), Some(only)) if fields.len() == 2 => format!("new {kind}({})", show_value(only)),
        (Some(kind), _) => format!("{kind} {braces}"),
    }
}
