//! Cases as JavaScript, to be read in a report or pasted into the project.

use std::collections::BTreeSet;

use serde_json::json;

use crate::code::{DEFAULT, EXPORTS, Key, World, extension, file_name};
use crate::inputs::{Action, Call, Callee, Case, Value};
use crate::judge::show_value;
use crate::report::TestFile;
use crate::run::Seen;
use crate::run::suites::{Framework, framework_of};

pub fn case(case: &Case) -> String {
    let setting = case.setting.iter().map(|(name, it)| format!("{name}: {}", value(it))).collect::<Vec<_>>().join(", ");
    let calls = statements(case).join("; ");
    if setting.is_empty() { calls } else { format!("{calls} /* given {setting} */") }
}

fn statements(case: &Case) -> Vec<String> {
    let constructs = |call: &Call| matches!(call.callee, Callee::Construct(_));
    let statement = |call: &Call| match &call.then[..] {
        _ if constructs(call) && case.calls.len() > 1 => format!("let it = {}", head(call)),
        _ if call.adopts => format!("it = {}", head(call)),
        [] => head(call),
        _ => chained(call, false),
    };
    let mut statements: Vec<_> = case.calls.iter().map(statement).collect();
    for (statement, _) in statements.iter_mut().zip(&case.calls[1..]).filter(|(_, next)| next.takes_previous()) {
        *statement = format!("var previous = await ({statement})");
    }
    // A callback that is passed twice must be the same function.
    let callbacks: Vec<_> =
        case.calls.iter().flat_map(|call| &call.args).filter(|it| matches!(it, Value::Callback(_))).collect();
    if let Some(shared) = callbacks.iter().find(|one| callbacks.iter().filter(|other| other == one).count() > 1) {
        for (statement, call) in statements.iter_mut().zip(&case.calls) {
            *statement = statement.replacen(&value(shared), "callback", usize::from(call.args.contains(shared)));
        }
        statements[0] = format!("const callback = {}; {}", value(shared), statements[0]);
    }
    statements
}

fn head(call: &Call) -> String {
    let args = list(&call.args);
    match &call.callee {
        Callee::Function(key) => format!("{}({args})", name(key)),
        Callee::Read(key) => name(key),
        Callee::Construct(key) => format!("new {}({args})", name(key)),
        Callee::Field(name) => format!("it.{name}"),
        Callee::Method(method) => format!("it.{method}({args})"),
        Callee::Render(key) => format!(
            "renderToStaticMarkup(createElement({}, {}))",
            name(key),
            if args.is_empty() { "{}" } else { &args }
        ),
        Callee::Load(key) => format!("await import({})", json!(format!("./{}", file_name(&key.file)))),
        Callee::Code { code, .. } => code.to_string(),
    }
}

/// A default export goes by its file's name.
fn name(key: &Key) -> String {
    let stem = file_name(&key.file).split('.').next().unwrap_or_default().replace(|c: char| !c.is_alphanumeric(), "_");
    match key.name.strip_prefix(DEFAULT).filter(|rest| rest.is_empty() || rest.starts_with('.')) {
        Some(rest) => format!("{stem}{rest}"),
        None => key.name.trim_start_matches("exports.").into(),
    }
}

/// A call with its actions, as one expression: for the object itself, or for what each action gave.
fn chained(call: &Call, for_object: bool) -> String {
    let actions = call.then.iter().map(|it| action("it", it)).collect::<Vec<_>>().join(", ");
    format!(
        "((it) => {})({})",
        if for_object { format!("({actions}, it)") } else { format!("[{actions}]") },
        head(call)
    )
}

fn action(subject: &str, action: &Action) -> String {
    format!(
        "{subject}{}({})",
        action.method.as_ref().map_or(String::new(), |method| format!(".{method}")),
        list(&action.args)
    )
}

fn list(values: &[Value]) -> String {
    values.iter().map(value).collect::<Vec<_>>().join(", ")
}

fn braces(entries: impl Iterator<Item = String>) -> String {
    let entries = entries.collect::<Vec<_>>().join(", ");
    if entries.is_empty() { "{}".into() } else { format!("{{ {entries} }}") }
}

fn value(it: &Value) -> String {
    let field = |name: &str, it: &Value| {
        let is_plain = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        format!("{}: {}", if is_plain { name.into() } else { json!(name).to_string() }, value(it))
    };
    match it {
        Value::Undefined => "undefined".into(),
        Value::Null => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Number(number) => number.to_string(),
        Value::BigInt(number) => format!("{number}n"),
        Value::Text(text) => json!(text).to_string(),
        Value::Previous(_) => "previous".into(),
        Value::Fixed(inner) | Value::Keyword(_, inner) | Value::Cast(_, inner) => value(inner),
        Value::List(items) | Value::Tuple(items) => format!("[{}]", list(items)),
        Value::Set(items) => format!("new Set([{}])", list(items)),
        Value::Record(fields) => braces(fields.iter().map(|(name, it)| field(name, it))),
        Value::Dictionary(entries) => braces(entries.iter().map(|(key, it)| match key {
            Value::Text(name) => field(name, it),
            _ => format!("[{}]: {}", value(key), value(it)),
        })),
        Value::Map(entries) => {
            let pairs: Vec<_> = entries.iter().map(|(key, it)| Value::Tuple(vec![key.clone(), it.clone()])).collect();
            format!("new Map([{}])", list(&pairs))
        }
        Value::Date(instant) => {
            format!("new Date(\"{}\")", jiff::Timestamp::from_millisecond(*instant as i64).unwrap_or_default())
        }
        Value::Bytes(text) => format!("Buffer.from({})", json!(text)),
        Value::Regex(pattern) => format!("/{pattern}/"),
        Value::Url(address) => format!("new URL({})", json!(address)),
        Value::Error(message) => format!("new Error({})", json!(message)),
        Value::Promise(inner) => format!("Promise.resolve({})", value(inner)),
        Value::Json(inner) => format!("JSON.stringify({})", value(inner)),
        Value::Member(key, member) => format!("{}.{member}", name(key)),
        Value::Made(call) if call.then.is_empty() => head(call),
        Value::Made(call) => chained(call, true),
        Value::Callback(callback) => {
            let driven = callback
                .drives
                .iter()
                .filter_map(|(at, it)| Some(format!("{}; ", action(&format!("args[{}]", (*at)?), it))));
            let driven: String = driven.collect();
            let result = |it: &Value| {
                if let Value::Error(_) = it { format!("(() => {{ throw {} }})()", value(it)) } else { value(it) }
            };
            match &callback.results[..] {
                _ if !driven.is_empty() => format!("(...args) => {{ {driven}}}"),
                [] => "(x) => x".into(),
                [only] => format!("() => ({})", result(only)),
                all => {
                    let turns = all.iter().map(|it| format!("() => ({})", result(it))).collect::<Vec<_>>().join(", ");
                    format!("((n) => () => [{turns}][n++ % {}]())(0)", all.len())
                }
            }
        }
    }
}

pub fn test(world: &World, case: &Case, index: usize, expected: &Seen, title: &str) -> Option<TestFile> {
    let home = case.calls.iter().find_map(|call| match &call.callee {
        Callee::Code { file, .. } => Some(file),
        other => other.key().map(|key| &key.file),
    })?;
    let (stem, kind) = (home.rsplit_once('.')?.0, extension(home));
    let file = format!("{stem}.merge.test.{kind}");
    let is_module = world.outline(home)?.is_strict_module || kind.contains("ts");
    let import = |names: &str, from: &str| match is_module {
        true => format!("import {names} from '{from}';\n"),
        false => format!("const {names} = require('{from}');\n"),
    };
    let mut code = import("assert", "node:assert/strict");
    code += &match framework_of(&world.files.tree, &file) {
        Some(Framework::Vitest) => import("{ it as test }", "vitest"),
        Some(Framework::Jest) => String::new(),
        Some(Framework::Mocha) => "const test = it;\n".into(),
        _ => import("{ test }", "node:test"),
    };
    if case.calls.iter().any(|call| matches!(call.callee, Callee::Render(_))) {
        code += &(import("{ createElement }", "react") + &import("{ renderToStaticMarkup }", "react-dom/server"));
    }
    let mut imports = BTreeSet::new();
    for symbol in case.keys().into_iter().filter_map(|key| world.get(key)) {
        let root = symbol.name.trim_start_matches("exports.").split('.').next().unwrap_or_default();
        let (local, exports) = (name(&Key { name: root.into(), ..symbol.key() }), &symbol.outline.exports);
        let is_default = symbol.address == [EXPORTS.into()]
            || exports.get(DEFAULT).and_then(|it| it.last_name()).is_some_and(|it| **it == *root);
        let from = relative(home, &symbol.file);
        let note =
            if is_default || exports.contains_key(root) { String::new() } else { format!("// Export {root} first.\n") };
        imports.insert(note + &import(&if is_default { local } else { format!("{{ {local} }}") }, &from));
    }
    code.extend(imports);
    let mut lines = statements(case);
    lines.truncate(index + 1);
    let last = lines.pop()?;
    let last = last.trim_start_matches("let it = ");
    let check = match (expected.get("returned"), expected.get("then").and_then(|then| then.as_array())) {
        (Some(_), Some(later)) => format!(
            "assert.deepEqual({last}, {})",
            show_value(&later.iter().map(|it| it["returned"].clone()).collect())
        ),
        (Some(returned), None) => format!("assert.deepEqual(await {last}, {})", show_value(returned)),
        (None, _) => format!("await assert.rejects(async () => {last})"),
    };
    let mut body: String = lines.iter().chain([&check]).map(|line| format!("  {line};\n")).collect();
    for (part, what) in
        [("effects", "Stub what it calls, and expect"), ("arguments", "Afterwards, expect the arguments")]
    {
        body.extend(expected.get(part).map(|seen| format!("  // {what}: {}\n", show_value(seen))));
    }
    Some(TestFile { file, code: format!("{code}\ntest({}, async () => {{\n{body}}});\n", json!(title)) })
}

/// The specifier of `to` in a file beside `from`.
fn relative(from: &str, to: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (from.split('/').collect(), to.split('/').collect());
    let shared = from[..from.len() - 1].iter().zip(&to).take_while(|(own, other)| own == other).count();
    let up = "../".repeat(from.len() - 1 - shared);
    format!("{}{}", if up.is_empty() { "./" } else { &up }, to[shared..].join("/"))
}
