//! Turns the statements of a module into symbols.

use std::mem::take;

use super::scopes::{Lowering, bound_names, is_declared_function, is_function, key_name, unwrapped};
use crate::code::cst::Node;
use crate::code::{DEFAULT, Expr, Name, Outline, Reference, Scope, SymbolKind, Type};

/// Where a value is put.
#[derive(Clone, Default)]
pub struct Place {
    pub name: Name,
    pub address: Vec<Name>,
    pub owner: Option<Name>,
    /// It belongs to each instance of its owner.
    pub on_instance: bool,
    pub reassignable: bool,
    pub private: bool,
    pub declared: Type,
}

impl Place {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.into(), address: vec![name.into()], ..Self::default() }
    }

    pub fn member(&self, name: &Name, on_instance: bool) -> Self {
        Self {
            name: format!("{}.{name}", self.name).into(),
            address: self.address.iter().chain([name]).cloned().collect(),
            owner: Some(self.name.clone()),
            on_instance,
            ..Self::default()
        }
    }
}

/// The children of `node`, each with the comments before it.
pub fn documented(node: Node<'_>) -> Vec<(Node<'_>, &str)> {
    let (mut found, mut first_comment) = (Vec::new(), None);
    for part in node.parts().filter(|part| part.is_named()) {
        match part.kind() {
            "comment" if part.text().starts_with("/**") || first_comment.is_none() => first_comment = Some(part),
            "comment" => {}
            _ => found.push((part, take(&mut first_comment).map_or("", |first| first.text_until(part)))),
        }
    }
    found
}

impl<'t> Lowering<'t> {
    pub fn module(mut self, root: Node<'t>, has_errors: bool) -> Outline {
        self.outline.partial = has_errors;
        self.outline.is_strict_module = root.has("export_statement");
        self.module_scope(root, None, None);
        self.outline.open_exports |= has_errors;
        self.outline.seal()
    }

    /// The module's top level, or the body of a function that wraps it.
    fn module_scope(&mut self, body: Node<'t>, visible_at: Option<usize>, left_out: Option<Node>) {
        let outer = take(&mut self.declared);
        self.note_doubled_declarations(body);
        for (statement, doc) in
            documented(body).into_iter().filter(|(it, _)| left_out.is_none_or(|out| out.bytes() != it.bytes()))
        {
            self.top_level(statement, doc);
        }
        let names = std::mem::replace(&mut self.declared, outer);
        self.outline.scopes.push(Scope::Names(visible_at, names));
    }

    fn note_doubled_declarations(&mut self, body: Node<'t>) {
        // A script may repeat a `var` or a function; a module may repeat nothing but a `var`.
        let is_script = !body.has("import_statement") && !body.has("export_statement");
        let mut entries = Vec::new();
        for statement in body.children().map(|statement| statement.field("declaration").unwrap_or(statement)) {
            let mut names = Vec::new();
            match statement.kind() {
                "import_statement" => {
                    let locals = statement.descendants().filter(|node| node.kind() == "import_specifier");
                    names.extend(locals.filter_map(|specifier| specifier.field("alias").or(specifier.field("name"))));
                    names.extend(statement.part("import_clause").and_then(|clause| clause.part("identifier")));
                }
                "lexical_declaration" | "variable_declaration" => {
                    statement.children().filter_map(|d| d.field("name")).for_each(|name| bound_names(name, &mut names));
                }
                "class_declaration" | "function_declaration" => names.extend(statement.field("name")),
                _ => {}
            }
            let repeatable = statement.kind() == "variable_declaration" || is_script && is_declared_function(statement);
            entries.extend(names.into_iter().map(|name| (name.text().into(), name, repeatable.then_some(statement))));
        }
        self.note_doubles("declaration", entries.into_iter());
    }

    fn top_level(&mut self, node: Node<'t>, doc: &'t str) {
        match node.kind() {
            "import_statement" => self.import_statement(node),
            "export_statement" => self.export_statement(node, doc),
            "empty_statement" | "hash_bang_line" => {}
            "ERROR" => documented(node).into_iter().for_each(|(inner, doc)| self.top_level(inner, doc)),
            "return_statement" => node.first().into_iter().for_each(|value| self.export_module(value, doc)),
            "expression_statement" => match node.first().map(unwrapped) {
                Some(inner) if inner.kind() == "string" => {}
                Some(inner) if inner.kind() == "internal_module" => drop(self.declaration(inner, node, doc)),
                Some(inner) if self.assignment(inner, doc) || self.wrapper(inner) => {}
                _ => self.load_statement(node),
            },
            "if_statement" => {
                self.load_statement(node);
                self.guarded_exports(node);
            }
            kind if kind.ends_with("_statement") || kind == "statement_block" => self.load_statement(node),
            _ => drop(self.declaration(node, node, doc)),
        }
    }

    /// Declares what `node` declares, and gives the names. `whole` includes any `export` and decorators.
    pub fn declaration(&mut self, node: Node<'t>, whole: Node<'t>, doc: &str) -> Vec<Name> {
        let name = node.field_text("name");
        match node.kind() {
            "lexical_declaration" | "variable_declaration" => {
                let reassignable = node.field_text("kind") == "let";
                return node.children().flat_map(|declarator| self.declarator(declarator, reassignable, doc)).collect();
            }
            "ambient_declaration" => {
                return node.first().map_or_else(Vec::new, |inner| self.declaration(inner, inner, doc));
            }
            "class_declaration" | "abstract_class_declaration" => self.class(Place::named(name), node, whole, doc),
            "enum_declaration" => self.enumeration(Place::named(name), node),
            "internal_module" | "module" => self.namespace(name, node),
            "interface_declaration" | "type_alias_declaration" => {
                self.type_declaration(name, node);
                return vec![name.into()];
            }
            "function_signature" if self.outline.get(name).is_none() => {
                self.finish(Place::named(name), SymbolKind::Type, Expr::NOTHING, node, "");
                return vec![name.into()];
            }
            _ if is_declared_function(node) => self.value(Place::named(name), node, doc),
            _ => return Vec::new(),
        }
        self.declared.push(name.into());
        vec![name.into()]
    }

    fn declarator(&mut self, node: Node<'t>, reassignable: bool, doc: &str) -> Vec<Name> {
        let Some(target) = node.field("name").filter(|_| !self.import_declarator(node)) else { return Vec::new() };
        let mut bound = Vec::new();
        bound_names(target, &mut bound);
        for &name in &bound {
            let declared = self.declared_type(node.field("type"));
            let place = Place { reassignable, declared, ..Place::named(name.text()) };
            match node.field("value") {
                Some(value) if target.is_leaf() => self.declared_value(place, value, doc),
                Some(value) => {
                    let source = self.expr(value);
                    let entry = target.children().find(|entry| entry.bytes().contains(&name.bytes().start));
                    let key = entry.and_then(|entry| entry.field("key")).and_then(key_name);
                    let body = Expr::Member(Box::new(source), key.unwrap_or(name.text().into()), name.line());
                    self.finish(place, SymbolKind::Value, body, value, "").lines = node.lines();
                }
                None => {
                    self.finish(Place { reassignable: true, ..place }, SymbolKind::Value, Expr::NOTHING, node, "");
                }
            }
        }
        let names: Vec<Name> = bound.iter().map(|name| name.text().into()).collect();
        self.declared.extend(names.iter().cloned());
        names
    }

    /// A declaration's value, which may be assigned elsewhere too, as in `var f = exports.f = ...`.
    fn declared_value(&mut self, place: Place, value: Node<'t>, doc: &str) {
        let value = unwrapped(value);
        let Some(assigned) = value.field("right").filter(|_| value.kind() == "assignment_expression") else {
            return self.wrapped_class(&place, value).unwrap_or_else(|| self.value(place, value, doc));
        };
        let target = Reference::global(&place.name);
        match exported_path(&dotted(value.field_text("left"))) {
            Some([]) => {
                (self.outline.default_is_module, self.outline.open_exports) = (true, true);
                self.outline.exports.insert(DEFAULT.into(), target);
            }
            Some([name]) => drop(self.outline.exports.insert(name.clone(), target)),
            _ => {
                let alias = Expr::Global(place.name.clone(), value.line());
                if let Some(member) = self.assigned_place(&dotted(value.field_text("left"))) {
                    self.finish(member, SymbolKind::Value, alias, value.field("left").unwrap_or(value), "");
                }
            }
        }
        self.declared_value(place, assigned, doc);
    }

    /// Takes `exports.f = ...`, `owner.f = ...` and `Owner.prototype.f = ...` as declarations.
    fn assignment(&mut self, node: Node<'t>, doc: &str) -> bool {
        let Some(value) = node.field("right").filter(|_| node.kind() == "assignment_expression") else { return false };
        let names = dotted(node.field_text("left"));
        match exported_path(&names) {
            Some([]) => self.export_module(value, doc),
            Some([name]) => self.export_value(name.clone(), vec![name.clone()], value, doc),
            _ => match self.assigned_place(&names) {
                Some(place) => self.declared_value(place, value, doc),
                None => return false,
            },
        }
        true
    }

    /// Takes `if (typeof module === 'object') module.exports = name` as an export, since it is one under Node.
    fn guarded_exports(&mut self, node: Node<'t>) {
        for assignment in node.descendants().filter(|it| it.kind() == "assignment_expression") {
            let is_name = assignment.field("right").is_some_and(|value| self.outline.get(value.text()).is_some());
            if is_name && exported_path(&dotted(assignment.field_text("left"))).is_some() {
                self.assignment(assignment, "");
            }
        }
    }

    fn assigned_place(&self, names: &[Name]) -> Option<Place> {
        let (last, owner) = names.split_last()?;
        let on_instance = owner.last().is_some_and(|name| &**name == "prototype");
        let owner = self.outline.get(&owner[..owner.len() - usize::from(on_instance)].join("."))?;
        let owner = Place { name: owner.name.clone(), address: owner.address.clone(), ..Place::default() };
        Some(owner.member(last, on_instance))
    }

    /// Reads through `(function () { ... })()` and its UMD forms.
    fn wrapper(&mut self, node: Node<'t>) -> bool {
        let call =
            if node.kind() == "unary_expression" { node.field("argument").map_or(node, unwrapped) } else { node };
        let Some(mut callee) = call.field("function").map(unwrapped) else { return false };
        if matches!(callee.field_text("property"), "call" | "apply") {
            callee = callee.field("object").map_or(callee, unwrapped);
        }
        let arguments = call.field("arguments").into_iter().flat_map(Node::children).map(unwrapped);
        let wrapper = arguments.filter(|&argument| is_function(argument)).last().unwrap_or(callee);
        let body = wrapper.field("body").filter(|body| body.kind() == "statement_block");
        let Some(body) = body.filter(|_| is_function(callee) && !wrapper.has("async")) else { return false };
        self.outline.open_exports = true;
        self.module_scope(body, Some(start_of_code(body)), None);
        true
    }

    /// Reads through `(function () { function Name() {} ... return Name; })()`, a class as older code writes it.
    fn wrapped_class(&mut self, place: &Place, node: Node<'t>) -> Option<()> {
        let callee = node.field("function").map(unwrapped).filter(|&callee| is_function(callee))?;
        let body = callee.field("body").filter(|body| body.kind() == "statement_block")?;
        let last = body.children().last().filter(|last| last.kind() == "return_statement")?;
        let name = last.first().filter(|it| it.kind() == "identifier")?;
        let functions = || body.children().filter(|&it| is_declared_function(it)).map(|it| it.field_text("name"));
        let is_free = |name: &str| self.outline.get(name).is_none();
        let is_class = functions().any(|it| it == name.text()) && body.text().contains(".prototype.");
        if !is_class || !functions().all(is_free) {
            return None;
        }
        self.module_scope(body, Some(start_of_code(body)), Some(last));
        if *place.name != *name.text() {
            self.finish(place.clone(), SymbolKind::Value, Expr::Global(name.text().into(), name.line()), name, "");
        }
        Some(())
    }

    /// A statement that runs on load. The callbacks of a call such as `app.get('/path', ...)` become functions.
    fn load_statement(&mut self, node: Node<'t>) {
        let call = node.first().filter(|call| call.kind() == "call_expression");
        let arguments: Vec<_> =
            call.and_then(|call| call.field("arguments")).into_iter().flat_map(Node::children).collect();
        let label = arguments.first().filter(|first| first.kind() == "string").and_then(|&first| key_name(first));
        let head: String = match call.map(|call| call.field_text("function")).filter(|callee| callee.len() < 40) {
            Some(callee) => format!("{callee}({})", label.as_ref().map_or(String::new(), |label| format!("{label:?}"))),
            None => node.descendants().filter(|part| part.is_leaf()).take(3).map(Node::text).collect(),
        };
        let mut names = (1..).map(|count| if count == 1 { head.clone() } else { format!("{head} #{count}") });
        let name = names.find(|name| self.outline.get(name).is_none()).unwrap_or_default();
        let body = self.hoisting(Vec::new(), node, |this| this.expr(node));
        self.note_open_exports(&body);
        if let (Some(&handler), Some(_)) = (arguments.last().filter(|&&last| is_function(last)), label) {
            self.outline.scopes.push(Scope::Callback(handler.bytes(), name.as_str().into()));
            let place = Place::named(&name);
            self.finish(place, SymbolKind::Function, body, node, "");
        } else {
            self.finish(Place { address: Vec::new(), ..Place::named(&name) }, SymbolKind::Statement, body, node, "");
        }
    }
}

/// The offset after a function body's directives, such as `'use strict'`.
fn start_of_code(body: Node) -> usize {
    let first = body.children().find(|statement| statement.first().is_none_or(|inner| inner.kind() != "string"));
    first.map_or(body.bytes().end - 1, |statement| statement.bytes().start)
}

/// The names in `a.b.c`, or none for anything else.
pub(super) fn dotted(text: &str) -> Vec<Name> {
    let plain = text.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
    text.split('.').filter(|_| plain).map(Name::from).collect()
}

fn exported_path(names: &[Name]) -> Option<&[Name]> {
    match names {
        [first, second, rest @ ..] if &**first == "module" && &**second == "exports" => Some(rest),
        [first, rest @ ..] if &**first == "exports" => Some(rest),
        _ => None,
    }
}
