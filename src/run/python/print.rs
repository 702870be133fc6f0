//! Cases and observations as Python, to be read in a report or pasted into the project.

use std::collections::BTreeSet;

use serde_json::json;

use crate::code::python::Resolver;
use crate::code::{OBJECT, World, file_name, folder};
use crate::inputs::{Action, Call, Callee, Case, Value};
use crate::report::TestFile;
use crate::run::Seen;

/// What printed values may name, and where it comes from.
const IMPORTS: [(&str, &str); 14] = [
    ("AsyncMock(", "from unittest.mock import AsyncMock"),
    ("BytesIO(", "from io import BytesIO"),
    ("Decimal(", "from decimal import Decimal"),
    ("Fraction(", "from fractions import Fraction"),
    ("Mock(", "from unittest.mock import Mock"),
    ("Path(", "from pathlib import Path, PurePosixPath"),
    ("SimpleNamespace(", "from types import SimpleNamespace"),
    ("StringIO(", "from io import StringIO"),
    ("UUID(", "from uuid import UUID"),
    ("asyncio.", "import asyncio"),
    ("datetime.", "import datetime"),
    ("deque(", "from collections import deque"),
    ("json.", "import json"),
    ("re.compile(", "import re"),
];

pub fn case(case: &Case) -> String {
    let setting = join(case.setting.iter().map(|(name, it)| format!("{name}: {}", value(it))));
    let calls = statements(case).join("; ");
    if setting.is_empty() { calls } else { format!("{calls}  # given {setting}") }
}

fn statements(case: &Case) -> Vec<String> {
    let statement = |call: &Call| match call.callee {
        Callee::Construct(_) if case.calls.len() > 1 => format!("it = {}", head(call)),
        _ if call.then.is_empty() => head(call),
        _ => format!("(lambda it: [{}])({})", actions(call), head(call)),
    };
    let is_kept = |index: usize| case.calls.get(index + 1).is_some_and(Call::takes_previous);
    let kept = |(index, call)| format!("{}{}", if is_kept(index) { "previous = " } else { "" }, statement(call));
    case.calls.iter().enumerate().map(kept).collect()
}

fn head(call: &Call) -> String {
    let args = list(&call.args);
    match &call.callee {
        Callee::Function(key) | Callee::Construct(key) | Callee::Render(key) => format!("{}({args})", key.name),
        Callee::Read(key) => key.name.to_string(),
        Callee::Method(method) => format!("it.{method}({args})"),
        Callee::Field(name) => format!("it.{name}"),
        Callee::Load(key) => format!("import {}", file_name(&key.file).trim_end_matches(".py")),
        Callee::Code { code, .. } => code.to_string(),
    }
}

fn actions(call: &Call) -> String {
    let action = |it: &Action| {
        format!("it{}({})", it.method.as_ref().map_or(String::new(), |name| format!(".{name}")), list(&it.args))
    };
    join(call.then.iter().map(action))
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

/// What is passed by name comes last.
fn list(values: &[Value]) -> String {
    let given = values.iter().filter(|it| **it != Value::Undefined);
    let (named, plain): (Vec<_>, Vec<_>) = given.partition(|it| matches!(it, Value::Keyword(..)));
    join(plain.into_iter().chain(named).map(value))
}

fn value(it: &Value) -> String {
    match it {
        Value::Undefined | Value::Null => "None".into(),
        Value::Bool(flag) => seen(&json!(flag)),
        Value::Number(number) => number.to_string(),
        Value::BigInt(number) => number.to_string(),
        Value::Text(text) | Value::Url(text) => json!(text).to_string(),
        Value::Previous(_) => "previous".into(),
        Value::Fixed(inner) => value(inner),
        Value::Keyword(name, inner) => format!("{name}={}", value(inner)),
        Value::Cast(to, plain) => cast(to, plain),
        Value::List(items) => format!("[{}]", list(items)),
        Value::Tuple(items) => format!("({}{})", list(items), if items.len() == 1 { "," } else { "" }),
        Value::Set(items) if items.is_empty() => "set()".into(),
        Value::Set(items) => format!("{{{}}}", list(items)),
        Value::Record(fields) => {
            format!("{{{}}}", join(fields.iter().map(|(name, it)| format!("{}: {}", json!(name), value(it)))))
        }
        Value::Dictionary(entries) | Value::Map(entries) => {
            format!("{{{}}}", join(entries.iter().map(|(key, it)| format!("{}: {}", value(key), value(it)))))
        }
        Value::Date(instant) => moment(*instant, "datetime.datetime(%Y, %-m, %-d, %-H, %-M)"),
        Value::Bytes(text) => format!("{}.encode()", json!(text)),
        Value::Regex(pattern) => format!("re.compile({})", json!(pattern)),
        Value::Error(message) => format!("Exception({})", json!(message)),
        Value::Promise(inner) => format!("AsyncMock(return_value={})()", value(inner)),
        Value::Json(inner) => format!("json.dumps({})", value(inner)),
        Value::Member(key, member) => format!("{}.{member}", key.name),
        Value::Made(call) if call.then.is_empty() => head(call),
        Value::Made(call) => format!("(lambda it: [{}, it][-1])({})", actions(call), head(call)),
        Value::Callback(callback) => match &callback.results[..] {
            [] => "lambda *args, **_: args[0] if args else None".into(),
            [only @ Value::Error(_)] => format!("Mock(side_effect={})", value(only)),
            [only] => format!("Mock(return_value={})", value(only)),
            all => format!("Mock(side_effect=[{}] * 99)", list(all)),
        },
    }
}

fn moment(instant: f64, format: &str) -> String {
    jiff::Timestamp::from_millisecond(instant as i64).unwrap_or_default().strftime(format).to_string()
}

fn cast(to: &str, plain: &Value) -> String {
    let class = to.rsplit('.').next().unwrap_or(to);
    match (class, plain) {
        ("int", Value::Number(number)) => (*number as i64).to_string(),
        ("float", Value::Number(number)) => format!("{number:?}"),
        ("tuple", Value::List(items) | Value::Tuple(items)) => value(&Value::Tuple(items.clone())),
        ("Decimal" | "Fraction", Value::Number(number)) => format!("{class}(\"{number}\")"),
        ("UUID", Value::Number(number)) => format!("UUID(\"{:032}\")", number.abs() as u64),
        ("date", Value::Date(instant)) => moment(*instant, "datetime.date(%Y, %-m, %-d)"),
        ("time", Value::Date(instant)) => moment(*instant, "datetime.time(%-H, %-M)"),
        ("timedelta", _) => format!("datetime.timedelta(minutes={})", value(plain)),
        ("aiter", _) => format!("aiter(AsyncMock(**{{\"__aiter__.return_value\": {}}}))", value(plain)),
        (OBJECT, Value::Record(fields)) => {
            format!("SimpleNamespace({})", join(fields.iter().map(|(name, it)| format!("{name}={}", value(it)))))
        }
        _ => format!("{class}({})", value(plain)),
    }
}

/// An observation.
pub fn seen(it: &Seen) -> String {
    let fields = match it {
        Seen::Null => return "None".into(),
        Seen::Bool(flag) => return if *flag { "True" } else { "False" }.into(),
        Seen::Array(items) => return format!("[{}]", join(items.iter().map(seen))),
        Seen::Object(fields) => fields,
        plain => return plain.to_string(),
    };
    let named = fields.iter().filter(|(name, _)| *name != "$");
    match (it["$"].as_str(), fields.get("text").or(fields.get("items")).filter(|_| fields.len() == 2)) {
        (None, _) => format!("{{{}}}", join(named.map(|(name, it)| format!("{}: {}", json!(name), seen(it))))),
        (Some("Set"), Some(items)) => format!("set({})", seen(items)),
        (Some("iterator"), Some(items)) => format!("iter({})", seen(items)),
        (Some(kind), Some(only)) => format!("{kind}({})", seen(only)),
        (Some(kind), _) if fields.len() == 1 => kind.into(),
        (Some(kind), _) => format!("{kind}({})", join(named.map(|(name, it)| format!("{name}={}", seen(it))))),
    }
}

/// Assertions that `subject` is what was observed. Tuples were observed as lists, and keys as text.
fn assertions(subject: &str, expected: &Seen, lines: &mut Vec<String>) {
    match expected {
        Seen::Number(number) if number.is_f64() => lines.push(format!("assert math.isclose({subject}, {number})")),
        Seen::Array(items) if items.iter().all(|it| it.is_string() || it.is_i64()) => {
            lines.push(format!("assert list({subject}) == {}", seen(expected)));
        }
        Seen::Array(items) => {
            lines.push(format!("assert len({subject}) == {}", items.len()));
            items.iter().enumerate().for_each(|(at, it)| assertions(&format!("{subject}[{at}]"), it, lines));
        }
        Seen::Object(fields) => match (expected["$"].as_str(), fields.get("text").filter(|_| fields.len() == 2)) {
            (None, _) if fields.keys().all(|key| key.starts_with(char::is_alphabetic)) => {
                lines.push(format!("assert len({subject}) == {}", fields.len()));
                fields.iter().for_each(|(key, it)| assertions(&format!("{subject}[{}]", json!(key)), it, lines));
            }
            (None, _) => assertions(&format!("list({subject}.values())"), &fields.values().cloned().collect(), lines),
            (Some("argument"), _) => {}
            (Some("Set"), _) => assertions(&format!("sorted({subject}, key=repr)"), &expected["items"], lines),
            (Some("bytes"), Some(text)) => assertions(&format!("{subject}.decode(\"latin1\")"), text, lines),
            (Some("datetime"), Some(text)) => assertions(&format!("{subject}.isoformat()"), text, lines),
            (_, Some(text)) => {
                lines.push(format!("assert str(getattr({subject}, \"text\", {subject})) == str({})", seen(text)))
            }
            _ => {
                let members = fields.iter().filter(|(name, _)| *name != "$");
                members.for_each(|(name, it)| assertions(&format!("{subject}.{name}"), it, lines));
            }
        },
        plain => lines.push(format!(
            "assert {subject} {} {}",
            if plain.is_null() || plain.is_boolean() { "is" } else { "==" },
            seen(plain)
        )),
    }
}

pub fn test(
    world: &World,
    names: &Resolver,
    case: &Case,
    index: usize,
    expected: &Seen,
    title: &str,
) -> Option<TestFile> {
    let mut imports = BTreeSet::new();
    let mut home = None;
    for call in &case.calls {
        if let Callee::Code { file, .. } = &call.callee {
            imports.insert(format!("from {} import *", names.name_of(file).0));
            home = Some(file.clone());
        }
    }
    for symbol in case.keys().into_iter().filter_map(|key| world.get(key)) {
        let module = names.name_of(&symbol.file).0;
        imports.insert(
            symbol.address.first().map_or(format!("import {module}"), |name| format!("from {module} import {name}")),
        );
        home.get_or_insert(symbol.file);
    }
    let home = home?;
    let mut lines = statements(case);
    lines.truncate(index + 1);
    let is_async = world.files.text(&home)?.contains("async def");
    let settled = |code: &str| if is_async { format!("settled({code})") } else { code.to_owned() };
    let last = settled(lines.pop()?.trim_start_matches("it = "));
    lines.iter_mut().filter(|line| !line.starts_with("it = ")).for_each(|line| *line = settled(line));
    match (expected.get("returned"), expected["then"].as_array()) {
        (None, _) => lines.extend(["with unittest.TestCase().assertRaises(Exception):".into(), format!("    {last}")]),
        (Some(returned), None) if returned["$"] == "iterator" => {
            lines.push(format!("result = list(itertools.islice({last}, {}))", returned["items"].as_array()?.len() + 1));
            assertions("result", &returned["items"], &mut lines);
        }
        (Some(returned), None) if returned["$"] == "context" => {
            lines.extend([format!("with {last} as result:"), "    pass".into()]);
            assertions("result", &returned["entered"], &mut lines);
        }
        (Some(returned), later) => {
            lines.push(format!("result = {last}"));
            let later = later.map(|all| all.iter().map(|it| it["returned"].clone()).collect::<Seen>());
            assertions("result", later.as_ref().unwrap_or(returned), &mut lines);
        }
    }
    for (part, what) in
        [("effects", "Stub what it calls, and expect"), ("arguments", "Afterwards, expect the arguments")]
    {
        lines.extend(expected.get(part).map(|it| format!("# {what}: {}", seen(it))));
    }
    let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
    let helper = "\n\ndef settled(value):\n    return asyncio.run(value) if asyncio.iscoroutine(value) else value\n";
    let code = format!("{}\n\ndef test_merge():\n    {}\n{body}", if is_async { helper } else { "" }, json!(title));
    let modules = ["itertools", "math", "unittest"].into_iter().filter(|name| code.contains(&format!("{name}.")));
    let library = IMPORTS.iter().filter(|(mark, _)| code.contains(mark)).map(|(_, import)| import.to_string());
    let header: String =
        modules.map(|name| format!("import {name}")).chain(library).chain(imports).map(|line| line + "\n").collect();
    let stem = file_name(if home.ends_with("/__init__.py") { folder(&home) } else { &home }).trim_end_matches(".py");
    let project = names.project_of(&home);
    let file = format!("{project}{}tests/test_{stem}_merge.py", if project.is_empty() { "" } else { "/" });
    Some(TestFile { file, code: header + &code })
}
