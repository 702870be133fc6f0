//! The state of lowering one file, and Python's rules for which names are local.

use rustc_hash::FxHashMap;

use super::imports::{imported, is_import};
use super::tokens;
use crate::code::cst::Node;
use crate::code::{Doubled, Expr, LocalId, Name, Outline, Pattern, Reference, Root, Use};

#[derive(Default)]
pub struct Lowering<'t> {
    pub outline: Outline,
    /// The types named since the last symbol was finished.
    pub type_uses: Vec<Use>,
    /// The conditions under which the module declares what is being read.
    pub guards: Vec<Node<'t>>,
    /// The names that a function declares `global`.
    pub rebound: Vec<Node<'t>>,
    scopes: Vec<FxHashMap<&'t str, Meaning>>,
    next_local: LocalId,
}

#[derive(Clone)]
pub enum Meaning {
    Local(LocalId),
    /// `self`, `cls`, or what a function imports for itself.
    Alias(Reference),
}

/// The identifiers that an assignment's target binds.
pub fn target_names<'t>(target: Node<'t>, names: &mut Vec<Node<'t>>) {
    match target.kind() {
        "identifier" => names.push(target),
        "attribute" | "subscript" => {}
        _ => target.children().for_each(|inner| target_names(inner, names)),
    }
}

/// The names that the code in `node` binds in its own scope, and its `import`, `global` and `nonlocal` statements.
pub fn bound_names<'t>(node: Node<'t>, names: &mut Vec<Node<'t>>, statements: &mut Vec<Node<'t>>) {
    match node.kind() {
        "function_definition" | "class_definition" => return names.extend(node.field("name")),
        "lambda" => return,
        "global_statement" | "nonlocal_statement" => return statements.push(node),
        _ if is_import(node) => return statements.push(node),
        "assignment" | "augmented_assignment" | "for_statement" => {
            node.field("left").into_iter().for_each(|target| target_names(target, names));
        }
        "named_expression" => names.extend(node.field("name")),
        "as_pattern" | "splat_pattern" => node.children().last().into_iter().for_each(|it| target_names(it, names)),
        "except_clause" => names.extend(node.field("alias")),
        "case_pattern" | "keyword_pattern" | "union_pattern" => {
            let captures = node.children().filter(|it| it.kind() == "dotted_name" && it.children().count() == 1);
            names.extend(captures.filter_map(Node::first));
        }
        _ => {}
    }
    node.children().for_each(|child| bound_names(child, names, statements));
}

/// The expression inside any parentheses.
pub fn unwrapped(mut node: Node) -> Node {
    while let Some(inner) = node.first().filter(|_| matches!(node.kind(), "parenthesized_expression" | "type")) {
        node = inner;
    }
    node
}

/// The last name in `a.b.name`, `name(...)` or `name[...]`.
pub fn last_name(node: Node<'_>) -> &str {
    match node.kind() {
        "attribute" => node.field_text("attribute"),
        "call" | "subscript" | "decorator" | "generic_type" | "type" => node.first().map_or("", last_name),
        _ => node.text(),
    }
}

pub fn spelled(reference: &Reference, line: u32) -> Expr {
    let root = match &reference.root {
        Root::Global(name) => Expr::Global(name.clone(), line),
        Root::Module(specifier) => Expr::Module(specifier.clone(), line),
        _ => Expr::This,
    };
    reference.path.iter().fold(root, |owner, name| Expr::Member(Box::new(owner), name.clone(), line))
}

impl<'t> Lowering<'t> {
    pub fn scoped<T>(&mut self, names: &[Node<'t>], lower: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.next_local;
        self.next_local += names.len() as LocalId;
        self.scopes.push(names.iter().map(|name| name.text()).zip((first..).map(Meaning::Local)).collect());
        let lowered = lower(self);
        self.scopes.pop();
        lowered
    }

    /// Opens the scope of a function with these parameters.
    pub fn in_function<T>(
        &mut self,
        mut names: Vec<Node<'t>>,
        body: Node<'t>,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut statements = Vec::new();
        bound_names(body, &mut names, &mut statements);
        for outer in statements.iter().filter(|it| !is_import(**it)) {
            names.retain(|name| outer.children().all(|it| it.text() != name.text()));
            self.rebound.extend(outer.children().filter(|_| outer.kind() == "global_statement"));
        }
        self.scoped(&names, |this| {
            for import in statements.into_iter().flat_map(imported) {
                this.alias(import.local, import.target);
            }
            lower(this)
        })
    }

    pub fn alias(&mut self, name: &'t str, target: Reference) {
        self.scopes.last_mut().into_iter().for_each(|scope| drop(scope.insert(name, Meaning::Alias(target.clone()))));
    }

    pub fn identifier(&self, node: Node<'t>) -> Expr {
        match self.scopes.iter().rev().find_map(|scope| scope.get(node.text())) {
            Some(Meaning::Local(id)) => Expr::Local(*id),
            Some(Meaning::Alias(target)) => spelled(target, node.line()),
            None => Expr::Global(node.text().into(), node.line()),
        }
    }

    pub fn pattern(&mut self, node: Node<'t>) -> Pattern {
        match node.kind() {
            "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" | "expression_list" => {
                Pattern::List(node.children().map(|item| self.pattern(item)).collect())
            }
            "list_splat_pattern" | "dictionary_splat_pattern" | "as_pattern_target" if !node.is_leaf() => {
                node.first().map_or(Pattern::List(Vec::new()), |inner| self.pattern(inner))
            }
            _ => match self.expr(node) {
                Expr::Local(id) => Pattern::Local(id),
                place => Pattern::Place(place),
            },
        }
    }

    pub fn bind(&mut self, target: Option<Node<'t>>, value: Expr) -> Expr {
        match target {
            Some(target) => Expr::Bind(Box::new(self.pattern(target)), Box::new(value)),
            None => value,
        }
    }

    /// Records each name that comes twice, unless both come with the same code and so do no harm.
    pub fn note_doubles(&mut self, what: &'static str, entries: Vec<(Name, Node<'t>)>) {
        let mut seen = FxHashMap::default();
        for (name, code) in entries {
            let is_harmless = |earlier| what != "argument" && tokens::fingerprint(earlier) == tokens::fingerprint(code);
            if seen.insert(name.clone(), code).is_some_and(|earlier| !is_harmless(earlier)) {
                self.outline.doubled.push(Doubled { name, what, line: code.line() });
            }
        }
    }
}
