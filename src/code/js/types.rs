//! Lowers TypeScript's types, and JSDoc's.

use std::sync::Arc;

use super::expressions::literal;
use super::scopes::{Lowering, key_name};
use crate::code::cst::Node;
use crate::code::{Access, Expr, Field, Generic, Literal, Name, Reference, Type, Use};

impl<'t> Lowering<'t> {
    pub fn declared_type(&mut self, node: Option<Node<'t>>) -> Type {
        let Some(node) = node else { return Type::Unknown };
        let mut inner = |index| Box::new(self.declared_type(node.children().nth(index)));
        match node.kind() {
            "type_annotation" | "parenthesized_type" | "readonly_type" | "optional_type" | "constraint" => *inner(0),
            "type_predicate_annotation" => Type::Bool,
            "array_type" => Type::List(inner(0)),
            "index_type_query" => Type::Keys(inner(0)),
            "lookup_type" => Type::Lookup(inner(0), inner(1)),
            "union_type" => Type::Union(self.types_in(node)),
            "intersection_type" => Type::Intersection(self.types_in(node)),
            "tuple_type" => Type::Tuple(self.types_in(node)),
            "required_parameter" | "optional_parameter" => self.declared_type(node.field("type")),
            "template_literal_type" => Type::Text,
            "literal_type" => match node.first().map(|value| (literal(value), value.text().parse())) {
                Some((Some(value), _)) => Type::Exactly(value),
                Some((_, Ok(negative))) => Type::Exactly(Literal::Number(negative)),
                _ => Type::Unknown,
            },
            "type_query" => Type::Of(self.type_name(node.first().unwrap_or(node))),
            "function_type" | "call_signature" | "method_signature" => self.signature(node),
            "object_type" | "interface_body" => self.members(node),
            "predefined_type" | "type_identifier" | "nested_type_identifier" => self.named(node, Vec::new()),
            "generic_type" => {
                let args = node.field("type_arguments").map_or_else(Vec::new, |args| self.types_in(args));
                self.named(node.field("name").unwrap_or(node), args)
            }
            _ => Type::Unknown,
        }
    }

    pub fn types_in(&mut self, node: Node<'t>) -> Vec<Type> {
        node.children().map(|child| self.declared_type(Some(child))).collect()
    }

    pub fn generics(&mut self, owner: Node<'t>) -> Vec<Generic> {
        let declared = owner.field("type_parameters").into_iter().flat_map(Node::children);
        let generic = |node: Node<'t>| Generic {
            name: node.field_text("name").into(),
            bound: self.declared_type(node.field("constraint")),
        };
        declared.map(generic).collect()
    }

    fn type_name(&mut self, node: Node<'t>) -> Vec<Name> {
        let names: Vec<Name> = node.text().split('.').map(|name| name.trim().into()).collect();
        let reference = Reference::dotted(&names);
        self.type_uses.extend(reference.map(|reference| Use {
            reference,
            access: Access::Read,
            keywords: Vec::new(),
            line: node.line(),
        }));
        names
    }

    fn named(&mut self, name: Node<'t>, args: Vec<Type>) -> Type {
        let arg = |index: usize| Box::new(args.get(index).cloned().unwrap_or_default());
        match name.text() {
            "number" | "Number" => Type::Number,
            "string" | "String" | "PropertyKey" | "ReactNode" | "React.ReactNode" => Type::Text,
            "boolean" | "Boolean" => Type::Bool,
            "bigint" => Type::BigInt,
            "void" | "undefined" | "never" => Type::Exactly(Literal::Undefined),
            "any" | "unknown" | "symbol" => Type::Unknown,
            "object" | "Object" => Type::Record(Vec::new()),
            "Date" => Type::Date,
            "RegExp" => Type::Regex,
            "Error" => Type::Error,
            "URL" => Type::Url,
            "Uint8Array" | "Buffer" => Type::Bytes,
            "Function" => Type::Function(Vec::new(), Box::default()),
            "Array" | "ReadonlyArray" | "Iterable" | "ArrayLike" | "AsyncIterable" => Type::List(arg(0)),
            "Set" | "ReadonlySet" => Type::Set(arg(0)),
            "Map" | "ReadonlyMap" => Type::Map(arg(0), arg(1)),
            "Record" => Type::Dictionary(arg(0), arg(1)),
            "Promise" | "PromiseLike" => Type::Promise(arg(0)),
            "Readonly" | "Required" | "NonNullable" | "Awaited" | "PropsWithChildren" => *arg(0),
            "Partial" => Type::Partial(arg(0)),
            "Pick" | "Extract" => Type::Subset { of: arg(0), keys: arg(1), keep: true },
            "Omit" | "Exclude" => Type::Subset { of: arg(0), keys: arg(1), keep: false },
            "FC" | "React.FC" | "FunctionComponent" | "React.FunctionComponent" => {
                Type::Function(vec![Field { name: "props".into(), declared: *arg(0), optional: false }], Box::default())
            }
            _ => Type::Named(self.type_name(name), args),
        }
    }

    fn signature(&mut self, node: Node<'t>) -> Type {
        let declared = node.field("parameters").into_iter().flat_map(Node::children);
        let params = declared.filter(|param| param.field_text("pattern") != "this").map(|param| Field {
            name: param.field_text("pattern").into(),
            declared: self.declared_type(param.field("type")),
            optional: param.kind() == "optional_parameter",
        });
        Type::Function(params.collect(), Box::new(self.declared_type(node.field("return_type"))))
    }

    fn members(&mut self, body: Node<'t>) -> Type {
        let mut fields = Vec::new();
        for member in body.children() {
            let declared = match member.kind() {
                "call_signature" => return self.signature(member),
                "index_signature" if fields.is_empty() => {
                    let key = member.field("index_type").or(member.first().and_then(|mapped| mapped.field("type")));
                    let (key, value) = (self.declared_type(key), self.declared_type(member.field("type")));
                    return Type::Dictionary(Box::new(key), Box::new(value));
                }
                "method_signature" => self.signature(member),
                "property_signature" => self.declared_type(member.field("type")),
                _ => continue,
            };
            let name = member.field("name").and_then(key_name);
            fields.extend(name.map(|name| Field { name, declared, optional: member.has("?") }));
        }
        Type::Record(fields)
    }
}

/// Gives a function's unannotated parameters the types in its `@param {type} name` lines.
pub fn apply_doc(body: &mut Expr, doc: &str) {
    let Expr::Function(function) = body else { return };
    for tag in doc.split("@param").skip(1) {
        let line = tag.lines().next().unwrap_or_default().trim();
        let Some((written, rest)) = line.strip_prefix('{').and_then(|line| line.split_once("} ")) else { continue };
        let name = rest.trim_start_matches(['[', ' ']).split([' ', ']', '=']).next().unwrap_or_default();
        let params = &mut Arc::make_mut(function).params;
        if let Some(param) = params.iter_mut().find(|p| *p.name == *name && matches!(p.declared, Type::Unknown)) {
            param.declared = Type::Written(written.into());
            param.optional |= rest.trim_start().starts_with('[');
        }
    }
}
