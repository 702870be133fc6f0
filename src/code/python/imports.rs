//! Reads `import` statements.

use std::sync::LazyLock;

use regex::Regex;

use crate::code::cst::Node;
use crate::code::{Name, Reference, Root};

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?m-u)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]*(\([\x00-\x28\x2a-\x7f]*|[\w \t,.*]+)";
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct Imported<'t> {
    pub local: &'t str,
    pub target: Reference,
    /// What the statement loads: `import a.b` binds `a`, and loads `a.b`.
    pub loaded: Reference,
    pub line: u32,
}

pub fn is_import(node: Node) -> bool {
    matches!(node.kind(), "import_statement" | "import_from_statement" | "future_import_statement")
}

pub fn imported(statement: Node<'_>) -> Vec<Imported<'_>> {
    let module = |specifier: &str| Reference { root: Root::Module(specifier.into()), path: Vec::new() };
    let names = statement.children().filter(|it| it.role() == "name" && statement.kind() != "future_import_statement");
    names
        .map(|entry| {
            let (name, alias) = (entry.field("name").unwrap_or(entry).text(), entry.field("alias").map(Node::text));
            let top = name.split('.').next().unwrap_or(name);
            let from = statement.field("module_name").map(|from| module(from.text()).member(&Name::from(name)));
            let loaded = from.clone().unwrap_or_else(|| module(name));
            let target = if from.is_some() || alias.is_some() { loaded.clone() } else { module(top) };
            Imported { local: alias.unwrap_or(top), target, loaded, line: entry.line() }
        })
        .collect()
}

pub fn join(package: &str, name: &str) -> String {
    if package.is_empty() || package.ends_with('.') { format!("{package}{name}") } else { format!("{package}.{name}") }
}

/// Each module that `text` may import. A name that is imported from a package may be a module too.
pub fn scan(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for statement in IMPORT.captures_iter(text) {
        let package = statement.get(1).map_or("", |it| it.as_str());
        let lines = statement[2].trim_start_matches('(').lines().filter_map(|line| line.split('#').next());
        let names = lines.flat_map(|line| line.split(',')).filter_map(|entry| entry.split_whitespace().next());
        found.extend(names.filter(|name| *name != "*").map(|name| join(package, name)));
        found.extend(statement.get(1).map(|it| it.as_str().to_owned()));
    }
    found
}
