//! The state of lowering one file, and JavaScript's rules for which names are local.

use rustc_hash::FxHashMap;

use super::tokens;
use crate::code::cst::Node;
use crate::code::{Doubled, Expr, LocalId, Name, Outline, Pattern, Use};

#[derive(Default)]
pub struct Lowering<'t> {
    pub outline: Outline,
    /// The types named since the last symbol was finished.
    pub type_uses: Vec<Use>,
    /// The names that the module's current scope declares.
    pub declared: Vec<Name>,
    /// Names that stand for `this`, as after `const self = this`.
    pub this_aliases: Vec<LocalId>,
    scopes: Vec<FxHashMap<&'t str, LocalId>>,
    next_local: LocalId,
}

pub fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

pub fn is_declared_function(node: Node) -> bool {
    matches!(node.kind(), "function_declaration" | "generator_function_declaration")
}

/// The expression inside any parentheses, casts and assertions.
pub fn unwrapped(mut node: Node) -> Node {
    const WRAPPERS: [&str; 4] =
        ["parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"];
    while let Some(inner) = node.first().filter(|_| WRAPPERS.contains(&node.kind())) {
        node = inner;
    }
    node
}

/// The identifiers that a binding pattern declares.
pub fn bound_names<'t>(pattern: Node<'t>, names: &mut Vec<Node<'t>>) {
    match pattern.kind() {
        "identifier" | "shorthand_property_identifier_pattern" => names.push(pattern),
        "pair_pattern" => pattern.field("value").into_iter().for_each(|inner| bound_names(inner, names)),
        "assignment_pattern" | "object_assignment_pattern" => {
            pattern.field("left").into_iter().for_each(|inner| bound_names(inner, names));
        }
        _ => pattern.children().for_each(|inner| bound_names(inner, names)),
    }
}

fn declarator_names<'t>(declaration: Node<'t>, names: &mut Vec<Node<'t>>) {
    // A `require` is treated as an import of the whole file, wherever it stands.
    let own = declaration.children().filter(|d| d.field("value").and_then(super::modules::required).is_none());
    own.filter_map(|declarator| declarator.field("name")).for_each(|pattern| bound_names(pattern, names));
}

fn hoisted_names<'t>(node: Node<'t>, names: &mut Vec<Node<'t>>) {
    for child in node.children() {
        match child.kind() {
            "variable_declaration" => declarator_names(child, names),
            "for_in_statement" if child.field_text("kind") == "var" => {
                child.field("left").into_iter().for_each(|pattern| bound_names(pattern, names));
                hoisted_names(child, names);
            }
            "expression_statement" | "return_statement" => {}
            kind if kind.contains("statement") || kind.ends_with("_clause") || kind.starts_with("switch_") => {
                hoisted_names(child, names);
            }
            _ => {}
        }
    }
}

impl<'t> Lowering<'t> {
    pub fn scoped<T>(&mut self, names: &[Node<'t>], lower: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.next_local;
        self.next_local += names.len() as LocalId;
        self.scopes.push(names.iter().map(|name| name.text()).zip(first..).collect());
        let lowered = lower(self);
        self.scopes.pop();
        lowered
    }

    /// Opens the scope of a function or of a statement of the module, with the `var`s below `body`.
    pub fn hoisting<T>(&mut self, mut names: Vec<Node<'t>>, body: Node<'t>, lower: impl FnOnce(&mut Self) -> T) -> T {
        hoisted_names(body, &mut names);
        self.scoped(&names, lower)
    }

    /// The names that these statements declare for their block.
    pub fn block_names(&mut self, statements: &[Node<'t>]) -> Vec<Node<'t>> {
        let mut names = Vec::new();
        for &statement in statements {
            match statement.kind() {
                "lexical_declaration" => declarator_names(statement, &mut names),
                "class_declaration" | "enum_declaration" => names.extend(statement.field("name")),
                _ if is_declared_function(statement) => names.extend(statement.field("name")),
                _ => {}
            }
        }
        self.note_doubles("declaration", names.iter().map(|&name| (name.text().into(), name, None)));
        names
    }

    /// Records each name that comes twice, unless both come with the same code and so do no harm.
    pub fn note_doubles(
        &mut self,
        what: &'static str,
        entries: impl Iterator<Item = (Name, Node<'t>, Option<Node<'t>>)>,
    ) {
        let mut seen = FxHashMap::default();
        for (name, at, code) in entries {
            if let Some(earlier) = seen.insert(name.clone(), code)
                && !earlier.zip(code).is_some_and(|(earlier, code)| tokens::same(earlier, code))
            {
                self.outline.doubled.push(Doubled { name, what, line: at.line() });
            }
        }
    }

    pub fn local(&self, name: &str) -> Option<LocalId> {
        self.scopes.iter().rev().find_map(|scope| scope.get(name)).copied()
    }

    pub fn identifier(&self, node: Node<'t>) -> Expr {
        match self.local(node.text()) {
            Some(id) if self.this_aliases.contains(&id) => Expr::This,
            Some(id) => Expr::Local(id),
            None => Expr::Global(node.text().into(), node.line()),
        }
    }

    pub fn pattern(&mut self, node: Node<'t>) -> Pattern {
        match node.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => match self.local(node.text()) {
                Some(id) => Pattern::Local(id),
                None => Pattern::Place(self.identifier(node)),
            },
            "array_pattern" => Pattern::List(node.children().map(|item| self.pattern(item)).collect()),
            "object_pattern" => Pattern::Record(node.children().map(|entry| self.entry_pattern(entry)).collect()),
            "assignment_pattern" | "object_assignment_pattern" => {
                Pattern::Default(Box::new(self.pattern_in(node, "left")), self.expr_in(node, "right"))
            }
            "rest_pattern" => node.first().map_or(Pattern::List(Vec::new()), |inner| self.pattern(inner)),
            _ => Pattern::Place(self.expr(node)),
        }
    }

    pub fn pattern_in(&mut self, node: Node<'t>, role: &str) -> Pattern {
        node.field(role).map_or(Pattern::List(Vec::new()), |inner| self.pattern(inner))
    }

    fn entry_pattern(&mut self, entry: Node<'t>) -> (Option<Name>, Pattern) {
        match entry.kind() {
            "pair_pattern" => (entry.field("key").and_then(key_name), self.pattern_in(entry, "value")),
            "rest_pattern" => (None, self.pattern(entry)),
            _ => (Some(entry.field("left").unwrap_or(entry).text().into()), self.pattern(entry)),
        }
    }
}

/// The name of a property, unless it is computed.
pub fn key_name(key: Node) -> Option<Name> {
    match key.kind() {
        "computed_property_name" => None,
        "string" => Some(string_value(key)),
        _ => Some(key.text().into()),
    }
}

pub fn string_value(node: Node) -> Name {
    node.children().map(fragment_value).collect::<String>().into()
}

pub fn fragment_value(fragment: Node) -> String {
    let text = fragment.text();
    if fragment.kind() != "escape_sequence" {
        return text.to_owned();
    }
    serde_json::from_str(&format!("\"{text}\"")).unwrap_or_else(|_| text[1..].to_owned())
}
