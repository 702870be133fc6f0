//! Imports and exports, in ES modules and CommonJS.

use super::declarations::Place;
use super::expressions::entry_name;
use super::scopes::{Lowering, key_name, string_value, unwrapped};
use crate::code::cst::Node;
use crate::code::{DEFAULT, Doubled, EXPORTS, Expr, Import, Name, Reference, Root};

/// The module and the members in `require('m').a.b` or `await import('m')`.
pub fn required(node: Node) -> Option<(Name, Vec<Name>)> {
    let node = unwrapped(node);
    match node.kind() {
        "await_expression" => required(node.first()?),
        "member_expression" => {
            let (specifier, mut path) = required(node.field("object")?)?;
            path.push(node.field_text("property").into());
            Some((specifier, path))
        }
        "call_expression" if matches!(node.field_text("function"), "require" | "import") => {
            let specifier = node.field("arguments")?.first().filter(|arg| arg.kind() == "string")?;
            Some((string_value(specifier), Vec::new()))
        }
        _ => None,
    }
}

fn in_module(specifier: &Name, path: Vec<Name>) -> Reference {
    Reference { root: Root::Module(specifier.clone()), path }
}

impl<'t> Lowering<'t> {
    fn add_import(&mut self, local: Node<'t>, target: Reference, checked_on_load: bool) {
        let import = Import { target, line: local.line(), checked_on_load };
        self.outline.imports.insert(local.text().into(), import);
    }

    pub fn import_statement(&mut self, node: Node<'t>) {
        let holder = node.part("import_require_clause").unwrap_or(node);
        let Some(specifier) = holder.field("source").map(string_value) else { return };
        let Some(clause) = node.part("import_clause").or(node.part("import_require_clause")) else {
            return self.outline.bare_imports.push((specifier, node.line()));
        };
        for part in clause.children() {
            match (part.kind(), part.first()) {
                ("identifier", _) => self.add_import(part, in_module(&specifier, vec![DEFAULT.into()]), true),
                ("namespace_import", Some(local)) => self.add_import(local, in_module(&specifier, Vec::new()), true),
                ("named_imports", _) => {
                    for (name, local) in part.children().filter_map(renaming) {
                        self.add_import(local, in_module(&specifier, vec![name]), true);
                    }
                }
                _ => {}
            }
        }
    }

    /// Takes `const x = require(...)` as an import, and says whether it was one.
    pub fn import_declarator(&mut self, declarator: Node<'t>) -> bool {
        let Some((target, (specifier, path))) =
            declarator.field("name").zip(declarator.field("value").and_then(required))
        else {
            return false;
        };
        self.import_pattern(target, in_module(&specifier, path));
        true
    }

    fn import_pattern(&mut self, pattern: Node<'t>, source: Reference) {
        if pattern.is_leaf() {
            return self.add_import(pattern, source, false);
        }
        for entry in pattern.children() {
            let local = entry.field("value").or(entry.field("left")).unwrap_or(entry);
            match entry.field("key").or(local.is_leaf().then_some(local)).and_then(key_name) {
                Some(name) => self.import_pattern(local.field("left").unwrap_or(local), source.clone().member(&name)),
                None => self.import_pattern(entry, source.clone()),
            }
        }
    }

    fn add_export(&mut self, name: Name, target: Reference, line: u32) {
        if self.outline.exports.insert(name.clone(), target.clone()).is_some_and(|earlier| earlier != target) {
            self.outline.doubled.push(Doubled { name, what: "export", line });
        }
    }

    pub fn export_statement(&mut self, node: Node<'t>, doc: &str) {
        let source = node.field("source").map(string_value);
        if let Some(declaration) = node.field("declaration") {
            for name in self.declaration(declaration, node, doc) {
                let exported = if node.has("default") { DEFAULT.into() } else { name.clone() };
                self.add_export(exported, Reference::global(&name), node.line());
            }
        } else if let Some(clause) = node.part("export_clause") {
            for (name, exported) in clause.children().filter_map(renaming) {
                let target = source.as_ref().map_or(Reference::global(&name), |from| in_module(from, vec![name]));
                self.add_export(key_name(exported).unwrap_or_default(), target, exported.line());
            }
        } else if let Some(source) = source {
            match node.part("namespace_export").and_then(Node::first).and_then(key_name) {
                Some(name) => self.add_export(name, in_module(&source, Vec::new()), node.line()),
                None => self.outline.star_exports.push(source),
            }
        } else if let Some(value) = node.field("value") {
            self.export_value(DEFAULT.into(), vec![DEFAULT.into()], value, doc);
        } else if let Some(value) = node.first() {
            self.export_module(value, doc);
        }
    }

    /// Exports `value`, which lies at `path` in the module's exports.
    pub fn export_value(&mut self, exported: Name, path: Vec<Name>, value: Node<'t>, doc: &str) {
        let value = unwrapped(value);
        if matches!(value.kind(), "identifier" | "shorthand_property_identifier") || required(value).is_some() {
            let target = Reference::of(&self.expr(value));
            return self.outline.exports.extend(target.map(|target| (exported, target)));
        }
        let own_name = value.field("name").filter(|_| &*exported == DEFAULT).map(|name| name.text().into());
        let mut name: Name = own_name.unwrap_or(exported.clone());
        if self.declared.contains(&name) || self.outline.imports.contains_key(&name) {
            name = format!("exports.{name}").into();
        }
        self.outline.exports.insert(exported, Reference::global(&name));
        let address = std::iter::once(EXPORTS.into()).chain(path).collect();
        self.value(Place { name, address, ..Place::default() }, value, doc);
    }

    /// `module.exports = value`.
    pub fn export_module(&mut self, value: Node<'t>, doc: &str) {
        let mut value = unwrapped(value);
        while let Some(assigned) = value.field("right").filter(|_| value.kind() == "assignment_expression") {
            value = unwrapped(assigned);
        }
        if value.kind() != "object" {
            self.outline.default_is_module = true;
            self.outline.open_exports = true;
            return self.export_value(DEFAULT.into(), Vec::new(), value, doc);
        }
        self.note_doubles("key", value.children().filter_map(|entry| Some((entry_name(entry)?, entry, Some(entry)))));
        for (entry, doc) in super::declarations::documented(value) {
            match (entry_name(entry), entry.first().map(|spread| self.peek_module(spread))) {
                (Some(name), _) => {
                    self.export_value(name.clone(), vec![name], entry.field("value").unwrap_or(entry), doc)
                }
                (None, Some(Some(specifier))) => self.outline.star_exports.push(specifier),
                _ => self.outline.open_exports = true,
            }
        }
    }

    fn peek_module(&self, node: Node<'t>) -> Option<Name> {
        let imported = self.outline.imports.get(node.text()).map(|import| import.target.clone());
        match required(node).map(|(specifier, path)| in_module(&specifier, path)).or(imported)? {
            Reference { root: Root::Module(specifier), path } if path.is_empty() => Some(specifier),
            _ => None,
        }
    }

    /// Whether code other than a plain assignment handles `exports`, and so may add to it.
    pub fn note_open_exports(&mut self, body: &Expr) {
        body.walk(&mut |expr| {
            self.outline.open_exports |=
                matches!(expr, Expr::Global(name, _) if matches!(&**name, "exports" | "module"));
        });
    }
}

/// The two names in `a as b`.
fn renaming(specifier: Node) -> Option<(Name, Node)> {
    let name = specifier.field("name")?;
    Some((key_name(name)?, specifier.field("alias").unwrap_or(name)))
}
