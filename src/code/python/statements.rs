//! Lowers the statements of a function.

use super::imports::{imported, is_import};
use super::scopes::{Lowering, bound_names, spelled};
use super::tokens::is_prose;
use crate::code::cst::Node;
use crate::code::{Expr, Operator};

impl<'t> Lowering<'t> {
    pub fn statement(&mut self, node: Node<'t>) -> Expr {
        match node.kind() {
            _ if is_prose(node) => Expr::NOTHING,
            _ if is_import(node) => {
                let asked =
                    |import: super::imports::Imported| Expr::Test(Box::new(spelled(&import.loaded, import.line)));
                Expr::Group(imported(node).into_iter().map(asked).collect())
            }
            "assignment" => {
                let value = self.expr_in(node, "right");
                self.declared_type(node.field("type"));
                self.bind(node.field("left"), value)
            }
            "augmented_assignment" => {
                let value = self.binary(node, node.field_text("operator").trim_end_matches('='));
                self.bind(node.field("left"), value)
            }
            "as_pattern" => {
                let value = self.inner(node);
                self.bind(node.children().nth(1), value)
            }
            "delete_statement" => self.bind(node.first(), Expr::NOTHING),
            "if_statement" | "elif_clause" | "while_statement" | "assert_statement" => {
                let mut arms = self.all(node).into_iter();
                let test = Expr::Test(Box::new(arms.next().unwrap_or(Expr::NOTHING)));
                Expr::Group(vec![test, Expr::Choice(arms.collect())])
            }
            "for_statement" => {
                let Some(target) = node.field("left") else { return Expr::NOTHING };
                let each = Expr::Each(Box::new(self.pattern(target)), Box::new(self.expr_in(node, "right")));
                Expr::Group(vec![each, self.expr_in(node, "body"), self.expr_in(node, "alternative")])
            }
            "match_statement" => self.matching(node),
            "return_statement" => Expr::Return(Box::new(self.inner(node))),
            "raise_statement" => Expr::Throw(Box::new(Expr::Group(self.all(node)))),
            "function_definition" => {
                let function = self.function(node, None);
                self.bind(node.field("name"), function)
            }
            "class_definition" => {
                let (mut names, bases) = (Vec::new(), self.expr_in(node, "superclasses"));
                node.field("body").into_iter().for_each(|body| bound_names(body, &mut names, &mut Vec::new()));
                self.scoped(&names, |this| Expr::Group(vec![bases, this.expr_in(node, "body")]))
            }
            "global_statement" | "nonlocal_statement" | "type_alias_statement" => Expr::NOTHING,
            "dotted_name" => {
                let first = self.inner(node);
                node.children()
                    .skip(1)
                    .fold(first, |owner, name| Expr::Member(Box::new(owner), name.text().into(), name.line()))
            }
            "keyword_pattern" => Expr::Group(node.children().skip(1).map(|inner| self.expr(inner)).collect()),
            _ => Expr::Group(self.all(node)),
        }
    }

    fn matching(&mut self, node: Node<'t>) -> Expr {
        let subject = self.expr_in(node, "subject");
        let (mut values, mut steps) = (Vec::new(), Vec::new());
        for clause in node.field("body").into_iter().flat_map(Node::children) {
            for part in clause.children() {
                let Some(pattern) = part.first().filter(|_| part.kind() == "case_pattern") else {
                    steps.push(self.expr(part));
                    continue;
                };
                let options: Vec<_> =
                    if pattern.kind() == "union_pattern" { pattern.children().collect() } else { vec![pattern] };
                for option in options {
                    if option.kind() == "class_pattern" {
                        let class = Box::new(self.inner(option));
                        steps.push(Expr::Binary(Operator::InstanceOf, Box::new(subject.clone()), class));
                    }
                    values.push(self.expr(option));
                }
            }
        }
        Expr::Group(vec![Expr::Match(Box::new(subject), values), Expr::Choice(steps)])
    }
}
