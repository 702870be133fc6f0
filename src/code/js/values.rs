//! Lowers what a declaration holds: functions, objects, enumerations, namespaces and types.

use std::mem::take;

use super::declarations::{Place, documented};
use super::expressions::entry_name;
use super::scopes::{Lowering, is_declared_function, is_function, key_name, unwrapped};
use super::{tokens, types};
use crate::code::cst::Node;
use crate::code::{Expr, Literal, Symbol, SymbolKind, Type};

impl<'t> Lowering<'t> {
    /// Declares a function, class, object or other value at `place`.
    pub fn value(&mut self, place: Place, node: Node<'t>, doc: &str) {
        let node = unwrapped(node);
        match node.kind() {
            "class" => self.class(place, node, node, doc),
            "object" => self.object_value(place, node),
            _ => {
                let mut body = if is_declared_function(node) { self.function(node) } else { self.expr(node) };
                types::apply_doc(&mut body, doc);
                let kind = match (&body, place.on_instance) {
                    (Expr::Function(_), true) if node.has("get") => SymbolKind::Getter,
                    (Expr::Function(_), true) => SymbolKind::Method,
                    (Expr::Function(_), false) => SymbolKind::Function,
                    (_, true) => SymbolKind::Field,
                    (_, false) => SymbolKind::Value,
                };
                self.finish(place, kind, body, node, doc);
            }
        }
    }

    fn object_value(&mut self, place: Place, node: Node<'t>) {
        let (mut members, mut holes) = (Vec::new(), Vec::new());
        let prototype_of = place.owner.clone().filter(|_| place.name.ends_with(".prototype"));
        let address = place.address[..place.address.len() - usize::from(prototype_of.is_some())].to_vec();
        let owner = Place { name: prototype_of.clone().unwrap_or(place.name.clone()), address, ..Place::default() };
        for (entry, doc) in documented(node).into_iter().filter(|_| !place.on_instance) {
            let value = unwrapped(entry.field("value").unwrap_or(entry));
            let is_method = value.kind() == "method_definition" && !value.has("set");
            let Some(name) = entry_name(entry).filter(|_| is_function(value) || is_method) else { continue };
            self.value(owner.member(&name, prototype_of.is_some()), value, doc);
            let reference =
                Expr::Member(Box::new(Expr::Global(owner.name.clone(), entry.line())), name.clone(), entry.line());
            members.push((name, reference));
            holes.push(entry.bytes());
        }
        let kind = if place.on_instance { SymbolKind::Field } else { SymbolKind::Value };
        let body = self.object(node, &members);
        self.finish(place, kind, body, node, "").tokens = tokens::of(node, &holes);
    }

    pub(super) fn enumeration(&mut self, place: Place, node: Node<'t>) {
        let members: Vec<_> = node.field("body").into_iter().flat_map(Node::children).collect();
        let name = |member: Node| key_name(member.field("name").unwrap_or(member)).unwrap_or_default();
        self.note_doubles("member", members.iter().map(|&member| (name(member), member, None)));
        let entries = members.iter().enumerate().map(|(index, &member)| {
            let position = Expr::Literal(Literal::Number(index as f64));
            (Some(name(member)), member.field("value").map_or(position, |value| self.expr(value)))
        });
        let body = Expr::Record(entries.collect());
        self.finish(place, SymbolKind::Value, body, node, "").is_enumeration = true;
    }

    pub(super) fn namespace(&mut self, name: &str, node: Node<'t>) {
        let place = Place::named(name);
        let statements: Vec<_> = node.field("body").into_iter().flat_map(documented).collect();
        let inner = |statement: Node<'t>| statement.field("declaration").unwrap_or(statement);
        let is_member = |statement: Node<'t>| statement.has("export") && is_declared_function(inner(statement));
        let mut holes = Vec::new();
        for &(statement, doc) in statements.iter().filter(|(statement, _)| is_member(*statement)) {
            self.value(place.member(&inner(statement).field_text("name").into(), false), inner(statement), doc);
            holes.push(statement.bytes());
        }
        if self.outline.get(name).is_none_or(|merged| merged.kind == SymbolKind::Type) {
            let rest = statements.iter().filter(|(statement, _)| !is_member(*statement));
            let body = Expr::Group(rest.map(|&(statement, _)| self.expr(statement)).collect());
            self.finish(place, SymbolKind::Value, body, node, "").tokens = tokens::of(node, &holes);
        }
    }

    pub(super) fn type_declaration(&mut self, name: &str, node: Node<'t>) {
        let mut parts = node.part("extends_type_clause").map_or_else(Vec::new, |bases| self.types_in(bases));
        parts.push(self.declared_type(node.field("body").or(node.field("value"))));
        let declared = if parts.len() == 1 { parts.remove(0) } else { Type::Intersection(parts) };
        let generics = self.generics(node);
        // A value may share the name, and must not be displaced.
        if self.outline.get(name).is_none_or(|other| other.kind == SymbolKind::Type) {
            let symbol =
                self.finish(Place { declared, ..Place::named(name) }, SymbolKind::Type, Expr::NOTHING, node, "");
            (symbol.generics, symbol.tokens) = (generics, tokens::of_type(node));
        }
    }

    pub fn finish(&mut self, place: Place, kind: SymbolKind, body: Expr, node: Node<'t>, doc: &str) -> &mut Symbol {
        let name = place.name.clone();
        self.outline.add(Symbol {
            owner: place.owner,
            address: place.address,
            private: place.private,
            reassignable: place.reassignable,
            declared: place.declared,
            lines: node.lines(),
            tokens: tokens::of(node, &[]),
            type_uses: take(&mut self.type_uses),
            doc: doc.to_owned(),
            ..Symbol::new(place.name, kind, body)
        });
        let index = self.outline.position(&name).expect("the symbol was just added");
        &mut self.outline.symbols[index]
    }
}
