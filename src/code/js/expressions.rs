//! Lowers statements, expressions and functions.

use std::sync::Arc;

use super::modules::required;
use super::scopes::{
    Lowering, bound_names, fragment_value, is_declared_function, is_function, key_name, string_value, unwrapped,
};
use crate::code::cst::Node;
use crate::code::{Expr, Function, Invocation, Literal, Name, Operator, Param, Passing, Pattern};

impl<'t> Lowering<'t> {
    pub fn expr_in(&mut self, node: Node<'t>, role: &str) -> Expr {
        node.field(role).map_or(Expr::NOTHING, |inner| self.expr(inner))
    }

    fn boxed(&mut self, node: Node<'t>, role: &str) -> Box<Expr> {
        Box::new(self.expr_in(node, role))
    }

    fn inner(&mut self, node: Node<'t>) -> Expr {
        node.first().map_or(Expr::NOTHING, |inner| self.expr(inner))
    }

    fn all(&mut self, node: Node<'t>) -> Vec<Expr> {
        node.children().map(|child| self.expr(child)).collect()
    }

    pub fn expr(&mut self, node: Node<'t>) -> Expr {
        let node = unwrapped(node);
        if let Some(literal) = literal(node) {
            return Expr::Literal(literal);
        }
        match node.kind() {
            "identifier" | "shorthand_property_identifier" => self.identifier(node),
            "this" => Expr::This,
            "super" => Expr::Super,
            "template_string" => Expr::Template(self.all(node)),
            "array" => Expr::List(self.all(node)),
            "object" => self.object(node, &[]),
            "member_expression" => {
                let line = node.field("property").unwrap_or(node).line();
                let member = Expr::Member(self.boxed(node, "object"), node.field_text("property").into(), line);
                self.guarded(node, "object", member)
            }
            "subscript_expression" => match (self.boxed(node, "object"), self.expr_in(node, "index")) {
                (object, Expr::Literal(Literal::Text(name))) => Expr::Member(object, name, node.line()),
                (object, index) => Expr::Index(object, Box::new(index)),
            },
            "call_expression" | "new_expression" => self.call(node),
            "spread_element" => Expr::Spread(Box::new(self.inner(node))),
            "await_expression" | "template_substitution" | "jsx_expression" | "expression_statement" => {
                self.inner(node)
            }
            "binary_expression" => self.binary(node, node.field_text("operator")),
            "unary_expression" | "update_expression" => self.unary(node),
            "assignment_expression" => self.bind(node, "left", "right"),
            "augmented_assignment_expression" => {
                let value = self.binary(node, node.field_text("operator").trim_end_matches('='));
                Expr::Bind(Box::new(self.pattern_in(node, "left")), Box::new(value))
            }
            "ternary_expression" | "if_statement" => {
                let test = Expr::Test(self.boxed(node, "condition"));
                let arms = vec![self.expr_in(node, "consequence"), self.expr_in(node, "alternative")];
                Expr::Group(vec![test, Expr::Choice(arms)])
            }
            "jsx_element" | "jsx_self_closing_element" => self.element(node),
            "method_definition" => self.function(node),
            _ if is_function(node) => self.function(node),
            _ => self.statement(node),
        }
    }

    fn statement(&mut self, node: Node<'t>) -> Expr {
        match node.kind() {
            "statement_block" | "for_statement" => {
                let names = self.block_names(&node.children().collect::<Vec<_>>());
                self.scoped(&names, |this| {
                    let (functions, rest): (Vec<_>, _) = node.children().partition(|&s| is_declared_function(s));
                    Expr::Group(functions.into_iter().chain(rest).map(|statement| this.expr(statement)).collect())
                })
            }
            "variable_declarator" if self.import_declarator(node) => Expr::NOTHING,
            "variable_declarator" => {
                self.declared_type(node.field("type"));
                let bound = self.bind(node, "name", "value");
                if let Expr::Bind(pattern, value) = &bound
                    && let (Pattern::Local(id), Expr::This) = (&**pattern, &**value)
                    && matches!(node.field_text("name"), "self" | "that" | "_this" | "me")
                {
                    self.this_aliases.push(*id);
                }
                bound
            }
            "for_in_statement" | "catch_clause" => {
                let mut names = Vec::new();
                let declared = node.field("parameter").or(node.field("kind").and(node.field("left")));
                declared.into_iter().for_each(|pattern| bound_names(pattern, &mut names));
                let mut items = self.expr_in(node, "right");
                if node.field_text("operator") == "in" {
                    let keys = Expr::Member(Box::new(Expr::Global("Object".into(), 0)), "keys".into(), node.line());
                    items = Expr::Call(Box::new(Invocation { callee: keys, args: vec![items], constructs: false }));
                }
                self.scoped(&names, |this| {
                    let each = Expr::Each(Box::new(this.pattern_in(node, "left")), Box::new(items));
                    Expr::Group(vec![each, this.expr_in(node, "body")])
                })
            }
            "switch_statement" => self.switch(node),
            "return_statement" => Expr::Return(Box::new(self.inner(node))),
            "throw_statement" => Expr::Throw(Box::new(self.inner(node))),
            _ if is_declared_function(node) => {
                Expr::Bind(Box::new(self.pattern_in(node, "name")), Box::new(self.function(node)))
            }
            "class" | "class_declaration" => {
                let name: Vec<_> = node.field("name").into_iter().collect();
                self.scoped(&name, |this| Expr::Group(this.all(node)))
            }
            "interface_declaration" | "method_signature" | "function_signature" | "index_signature" => Expr::NOTHING,
            kind if kind.starts_with("type_") => Expr::NOTHING,
            _ => Expr::Group(self.all(node)),
        }
    }

    fn bind(&mut self, node: Node<'t>, target: &str, value: &str) -> Expr {
        Expr::Bind(Box::new(self.pattern_in(node, target)), self.boxed(node, value))
    }

    fn switch(&mut self, node: Node<'t>) -> Expr {
        let arms: Vec<_> = node.field("body").into_iter().flat_map(Node::children).collect();
        let labels: Vec<_> = arms.iter().filter_map(|&arm| Some((arm.field("value")?, arm))).collect();
        let name = |label| key_name(label).unwrap_or_default();
        self.note_doubles("case", labels.iter().map(|&(label, arm)| (name(label), label, Some(arm))));
        let statements: Vec<_> = arms.iter().flat_map(|arm| arm.children()).filter(|s| s.role() == "body").collect();
        let names = self.block_names(&statements);
        self.scoped(&names, |this| {
            let cases = labels.iter().map(|&(label, _)| this.expr(label)).collect();
            let matched = Expr::Match(this.boxed(node, "value"), cases);
            Expr::Group(std::iter::once(matched).chain(statements.iter().map(|&s| this.expr(s))).collect())
        })
    }

    fn unary(&mut self, node: Node<'t>) -> Expr {
        let argument = self.boxed(node, "argument");
        let arithmetic = |of| Expr::Binary(Operator::Arithmetic, of, Box::new(Expr::NOTHING));
        match (node.field_text("operator"), *argument) {
            ("-", Expr::Literal(Literal::Number(number))) => Expr::Literal(Literal::Number(-number)),
            ("!", inner) => Expr::Test(Box::new(inner)),
            ("typeof", inner) => Expr::TypeOf(Box::new(inner)),
            ("void", inner) => Expr::Group(vec![inner, Expr::NOTHING]),
            ("delete", inner) => Expr::Bind(Box::new(Pattern::Place(inner)), Box::new(Expr::NOTHING)),
            ("++" | "--", inner) => {
                Expr::Bind(Box::new(self.pattern_in(node, "argument")), Box::new(arithmetic(Box::new(inner))))
            }
            (_, inner) => arithmetic(Box::new(inner)),
        }
    }

    fn binary(&mut self, node: Node<'t>, operator: &str) -> Expr {
        let operator = match operator {
            "+" => Operator::Add,
            "<" | "<=" | ">" | ">=" => Operator::Order,
            "==" | "===" | "!=" | "!==" => Operator::Equal,
            "||" | "??" => Operator::Fallback,
            "&&" => Operator::And,
            "in" => Operator::Within,
            "instanceof" => Operator::InstanceOf,
            _ => Operator::Arithmetic,
        };
        Expr::Binary(operator, self.boxed(node, "left"), self.boxed(node, "right"))
    }

    fn call(&mut self, node: Node<'t>) -> Expr {
        if let Some((specifier, path)) = required(node)
            && path.is_empty()
        {
            return Expr::Module(specifier, node.line());
        }
        let constructs = node.kind() == "new_expression";
        let callee = self.expr_in(node, if constructs { "constructor" } else { "function" });
        let args = node.field("arguments").map_or_else(Vec::new, |args| self.all(args));
        self.guarded(node, "function", Expr::Call(Box::new(Invocation { callee, args, constructs })))
    }

    /// `x?.y` asks whether the local `x` is there before it uses it.
    fn guarded(&mut self, node: Node<'t>, role: &str, used: Expr) -> Expr {
        match self.local(node.field_text(role)).filter(|_| node.has("optional_chain") || node.has("?.")) {
            Some(id) => Expr::Group(vec![Expr::Test(Box::new(Expr::Local(id))), used]),
            None => used,
        }
    }

    /// An object, where each of `members` is already a symbol and is only referred to.
    pub fn object(&mut self, node: Node<'t>, members: &[(Name, Expr)]) -> Expr {
        let keyed = node.children().filter(|entry| !entry.has("get") && !entry.has("set"));
        self.note_doubles("key", keyed.filter_map(|entry| Some((entry_name(entry)?, entry, Some(entry)))));
        let mut entries = Vec::new();
        for entry in node.children() {
            let name = entry_name(entry);
            if let Some(key) = entry.part("computed_property_name") {
                entries.push((None, self.inner(key)));
            }
            let value = match members.iter().find(|(member, _)| Some(member) == name.as_ref()) {
                Some((_, reference)) => reference.clone(),
                None => self.expr(entry.field("value").unwrap_or(entry)),
            };
            entries.push((name, value));
        }
        Expr::Record(entries)
    }

    /// An element is a call of its component with its attributes.
    fn element(&mut self, node: Node<'t>) -> Expr {
        let tag = node.field("open_tag").unwrap_or(node);
        let mut props = Vec::new();
        for attribute in tag.children().filter(|part| part.role() == "attribute") {
            let mut parts = attribute.children();
            props.push(match (attribute.kind(), parts.next(), parts.next()) {
                ("jsx_attribute", Some(name), value) => {
                    (Some(name.text().into()), value.map_or(Expr::Literal(Literal::Bool(true)), |v| self.expr(v)))
                }
                _ => (None, self.expr(attribute)),
            });
        }
        let children = node.children().filter(|child| child.role().is_empty()).map(|child| self.expr(child));
        props.push((Some("children".into()), Expr::Template(children.collect())));
        let is_component =
            |name: &Node| name.kind() == "member_expression" || name.text().starts_with(char::is_uppercase);
        let callee = tag.field("name").filter(is_component).map_or(Expr::NOTHING, |name| self.expr(name));
        Expr::Call(Box::new(Invocation {
            callee,
            args: vec![Expr::Spread(Box::new(Expr::Record(props)))],
            constructs: false,
        }))
    }

    pub fn function(&mut self, node: Node<'t>) -> Expr {
        let declared = node.field("parameters").into_iter().flat_map(Node::children).chain(node.field("parameter"));
        let declared: Vec<_> = declared.filter(|param| param.field_text("pattern") != "this").collect();
        let mut names: Vec<_> = node.field("name").filter(|_| is_function(node)).into_iter().collect();
        declared.iter().for_each(|&param| bound_names(param.field("pattern").unwrap_or(param), &mut names));
        let Some(body) = node.field("body") else { return Expr::NOTHING };
        self.hoisting(names, body, |this| {
            let params = declared.iter().map(|&param| this.param(param)).collect();
            let lowered = this.expr(body);
            Expr::Function(Arc::new(Function {
                params,
                returns: this.declared_type(node.field("return_type")),
                generics: this.generics(node),
                body: if body.kind() == "statement_block" { lowered } else { Expr::Return(Box::new(lowered)) },
                variadic: body.descendants().any(|inner| inner.is_leaf() && inner.text() == "arguments"),
                renders: body.descendants().any(|inner| inner.kind().starts_with("jsx_")),
            }))
        })
    }

    fn param(&mut self, node: Node<'t>) -> Param {
        let target = node.field("pattern").unwrap_or(node);
        let mut pattern = self.pattern(target);
        if let Some(default) = node.field("value") {
            pattern = Pattern::Default(Box::new(pattern), self.expr(default));
        }
        let name = target.text().trim_start_matches('.');
        Param {
            name: if name.starts_with(['{', '[']) { "".into() } else { name.into() },
            declared: self.declared_type(node.field("type")),
            optional: node.kind() == "optional_parameter" || matches!(pattern, Pattern::Default(..)),
            rest: target.kind() == "rest_pattern",
            passing: Passing::Position,
            pattern,
        }
    }
}

pub fn entry_name(entry: Node) -> Option<Name> {
    match entry.kind() {
        "shorthand_property_identifier" => Some(entry.text().into()),
        _ => entry.field("key").or(entry.field("name")).and_then(key_name),
    }
}

pub fn literal(node: Node) -> Option<Literal> {
    Some(match node.kind() {
        "string" => Literal::Text(string_value(node)),
        "template_string" if !node.has("template_substitution") => Literal::Text(string_value(node)),
        "string_fragment" | "escape_sequence" => Literal::Text(fragment_value(node).into()),
        "number" => {
            let digits = node.text().replace('_', "");
            let hex = digits.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
            Literal::Number(hex.map(|number| number as f64).or_else(|| digits.parse().ok())?)
        }
        "regex" => Literal::Regex(node.field_text("pattern").into()),
        "true" | "false" => Literal::Bool(node.kind() == "true"),
        "null" => Literal::Null,
        "undefined" => Literal::Undefined,
        _ => return None,
    })
}
