//! Turns a class into one symbol for itself and one for each member.

use std::sync::Arc;

use super::declarations::{Place, documented};
use super::scopes::{Lowering, is_function, key_name, unwrapped};
use super::{tokens, types};
use crate::code::cst::Node;
use crate::code::{Expr, Name, Pattern, Reference, SymbolKind, uses_in};

impl<'t> Lowering<'t> {
    pub fn class(&mut self, place: Place, node: Node<'t>, whole: Node<'t>, doc: &str) {
        let Some(body) = node.field("body") else { return };
        let base = node.part("class_heritage").and_then(|h| h.part("extends_clause")).and_then(|e| e.field("value"));
        let decorators = whole.children().chain(node.children()).filter(|part| part.kind() == "decorator");
        let blocks = body.children().filter(|member| member.kind() == "class_static_block");
        let own: Vec<_> = base.into_iter().chain(decorators).chain(blocks).collect();
        let lowered: Vec<_> = own.iter().map(|&part| self.expr(part)).collect();
        let bases = lowered.first().filter(|_| base.is_some()).and_then(Reference::of).into_iter().collect();
        let generics = self.generics(node);
        let symbol = self.finish(place.clone(), SymbolKind::Class, Expr::Group(lowered), node, doc);
        symbol.tokens = own.iter().flat_map(|&part| tokens::of(part, &[])).collect();
        (symbol.bases, symbol.generics, symbol.is_abstract) = (bases, generics, node.has("abstract"));

        let is_member = |member: &Node| matches!(member.kind(), "method_definition" | "public_field_definition");
        let members = body.children().filter(is_member);
        self.note_doubles("member", members.map(|member| (member_name(member, body), member, Some(member))));
        let (mut decorators, mut pending_doc) = (Vec::new(), "");
        for (member, doc) in documented(body) {
            pending_doc = if doc.is_empty() { pending_doc } else { doc };
            if member.kind() == "decorator" {
                decorators.push(member);
            } else if is_member(&member) {
                let mut member_place = place.member(&member_name(member, body), !member.has("static"));
                member_place.address.pop();
                member_place.address.extend(member.field("name").and_then(key_name));
                self.member(member_place, member, &std::mem::take(&mut decorators), std::mem::take(&mut pending_doc));
            }
        }
    }

    fn member(&mut self, mut place: Place, node: Node<'t>, decorators: &[Node<'t>], doc: &str) {
        let access = node.part("accessibility_modifier").map_or("", Node::text);
        place.private = matches!(access, "private" | "protected") || node.field_text("name").starts_with('#');
        place.declared = self.declared_type(node.field("type"));
        let code = if node.kind() == "method_definition" { Some(node) } else { node.field("value").map(unwrapped) };
        let mut body = code.map_or(Expr::NOTHING, |code| self.expr(code));
        types::apply_doc(&mut body, doc);
        let kind = match code.is_some_and(|code| code.kind() == "method_definition" || is_function(code)) {
            true if node.field_text("name") == "constructor" => SymbolKind::Constructor,
            true if !place.on_instance => SymbolKind::Function,
            true if node.has("get") => SymbolKind::Getter,
            true => SymbolKind::Method,
            false if place.on_instance => SymbolKind::Field,
            false => SymbolKind::Value,
        };
        if kind == SymbolKind::Constructor {
            self.parameter_properties(&place, node, &mut body);
        }
        let applied = Expr::Group(decorators.iter().map(|&decorator| self.expr(decorator)).collect());
        let symbol = self.finish(place, kind, body, node, doc);
        symbol.uses.extend(uses_in(&applied));
        // A decorator runs on load, but what it changes is the call.
        let line = node.line();
        let marks = decorators.iter().flat_map(|&decorator| tokens::of(decorator, &[]));
        symbol.tokens.extend(marks.map(|token| crate::code::Token { line, ..token }));
    }

    /// Spells out the fields and assignments that `constructor(private x)` stands for.
    fn parameter_properties(&mut self, constructor: &Place, node: Node<'t>, body: &mut Expr) {
        let Expr::Function(function) = body else { return };
        let function = Arc::make_mut(function);
        let declared = node.field("parameters").into_iter().flat_map(Node::children);
        let type_uses = std::mem::take(&mut self.type_uses);
        let mut statements = Vec::new();
        for (param, node) in function.params.iter().zip(declared) {
            let target = if let Pattern::Default(inner, _) = &param.pattern { inner } else { &param.pattern };
            let Pattern::Local(id) = target else { continue };
            if !node.has("accessibility_modifier") && !node.has("readonly") {
                continue;
            }
            let field = Expr::Member(Box::new(Expr::This), param.name.clone(), node.line());
            statements.push(Expr::Bind(Box::new(Pattern::Place(field)), Box::new(Expr::Local(*id))));
            let owner = Place { name: constructor.owner.clone().unwrap_or_default(), ..Place::default() };
            let private = node.part("accessibility_modifier").is_some_and(|access| access.text() != "public");
            let place = Place { private, declared: param.declared.clone(), ..owner.member(&param.name, true) };
            self.finish(place, SymbolKind::Field, Expr::NOTHING, node, "");
        }
        statements.push(std::mem::replace(&mut function.body, Expr::NOTHING));
        function.body = Expr::Group(statements);
        self.type_uses = type_uses;
    }
}

/// A setter, and a static member that shares an instance member's name, are told apart by a suffix.
fn member_name(member: Node, body: Node) -> Name {
    let text = member.field_text("name");
    let name = member.field("name").and_then(key_name).unwrap_or(text.into());
    if member.has("set") {
        format!("{name}=").into()
    } else if member.has("static")
        && body.children().any(|other| !other.has("static") && other.field_text("name") == text)
    {
        format!("{name} (static)").into()
    } else {
        name
    }
}
