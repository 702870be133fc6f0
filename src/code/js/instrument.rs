//! Puts checkpoints into source, so that the runner can tell which lines ran and stop a loop.

use std::ops::RangeInclusive;

use oxc::allocator::{Allocator, Vec as ArenaVec};
use oxc::ast::ast::*;
use oxc::ast_visit::{Visit, walk};
use oxc::span::{GetSpan, Span};
use oxc::syntax::scope::ScopeFlags;

use super::compile::parse;
use crate::code::{Checkpoint, CheckpointKind as Kind, extension};

/// The errors that the engine throws too: only where code makes one is it meant.
const ENGINE_ERRORS: [&str; 5] = ["TypeError", "RangeError", "ReferenceError", "SyntaxError", "URIError"];

pub struct Marker<'s> {
    line_starts: Vec<u32>,
    /// The text of a call of checkpoint `n`, which is handed these arguments if it is a function's entry.
    call: &'s dyn Fn(usize, Option<&str>) -> String,
    marks_errors: bool,
    pub insertions: Vec<(usize, String)>,
    pub checkpoints: Vec<Checkpoint>,
}

impl<'s> Marker<'s> {
    pub fn new(text: &str, marks_errors: bool, call: &'s dyn Fn(usize, Option<&str>) -> String) -> Self {
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect();
        Self { line_starts, call, marks_errors, insertions: Vec::new(), checkpoints: Vec::new() }
    }

    pub fn apply(&mut self, text: &str) -> String {
        self.insertions.sort_by_key(|(at, _)| *at);
        let (mut marked, mut copied) = (String::with_capacity(text.len() * 3 / 2), 0);
        for (at, inserted) in &self.insertions {
            marked.extend([&text[copied..*at], inserted]);
            copied = *at;
        }
        marked + &text[copied..]
    }

    fn lines(&self, span: Span) -> RangeInclusive<u32> {
        let line = |at: u32| self.line_starts.partition_point(|&start| start <= at) as u32;
        line(span.start)..=line(span.end)
    }

    fn checkpoint(&mut self, span: Span, kind: Kind, arguments: Option<&str>) -> String {
        self.checkpoints.push(Checkpoint { lines: self.lines(span), kind });
        (self.call)(self.checkpoints.len() - 1, arguments)
    }

    fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.insertions.push((at as usize, text.into()));
    }

    fn statement<'a>(&mut self, statement: &Statement<'a>) {
        let runs = matches!(statement, Statement::VariableDeclaration(declaration) if !declaration.declare)
            || !statement.is_declaration() && !statement.is_module_declaration();
        if runs {
            let kind = if matches!(statement, Statement::ThrowStatement(_)) { Kind::Throw } else { Kind::Statement };
            let call = self.checkpoint(statement.span(), kind, None);
            self.insert(statement.span().start, format!(";{call};"));
        }
        self.visit_statement(statement);
    }

    /// The body of a branch or loop, which may lack braces, or be empty.
    fn body<'a>(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::BlockStatement(block) if !block.body.is_empty() => self.visit_statement(statement),
            _ => {
                self.insert(statement.span().start, "{");
                self.statement(statement);
                self.insert(statement.span().end, "}");
            }
        }
    }

    fn expression<'a>(&mut self, expression: &Expression<'a>, call: String) {
        self.insert(expression.span().start, format!("({call},"));
        self.visit_expression(expression);
        self.insert(expression.span().end, ")");
    }

    fn branch<'a>(&mut self, expression: &Expression<'a>, kind: Kind) {
        let call = self.checkpoint(expression.span(), kind, None);
        self.expression(expression, call);
    }

    fn enter(&mut self, function: Span, body: &FunctionBody, arguments: &str) {
        let call = self.checkpoint(function, Kind::Entry, Some(arguments));
        let start = body.statements.first().map_or(body.span.end - 1, |first| first.span().start);
        self.insert(start, format!(";{call};"));
    }
}

impl<'a> Visit<'a> for Marker<'_> {
    fn visit_statements(&mut self, statements: &ArenaVec<'a, Statement<'a>>) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::IfStatement(it) => {
                self.visit_expression(&it.test);
                self.body(&it.consequent);
                it.alternate.iter().for_each(|alternate| self.body(alternate));
            }
            Statement::ForStatement(it) => {
                it.init.iter().for_each(|init| self.visit_for_statement_init(init));
                it.test.iter().chain(&it.update).for_each(|part| self.visit_expression(part));
                self.body(&it.body);
            }
            Statement::ForInStatement(it) => {
                self.visit_expression(&it.right);
                self.body(&it.body);
            }
            Statement::ForOfStatement(it) => {
                self.visit_expression(&it.right);
                self.body(&it.body);
            }
            Statement::WhileStatement(it) => {
                self.visit_expression(&it.test);
                self.body(&it.body);
            }
            Statement::DoWhileStatement(it) => {
                self.body(&it.body);
                self.visit_expression(&it.test);
            }
            _ => walk::walk_statement(self, statement),
        }
    }

    fn visit_ts_global_declaration(&mut self, _: &TSGlobalDeclaration<'a>) {}

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        if let Some(body) = &function.body {
            self.enter(function.span, body, "arguments");
        }
        walk::walk_function(self, function, flags);
    }

    fn visit_arrow_function_expression(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        self.visit_formal_parameters(&arrow.params);
        let names = arrow.params.items.iter().map(|param| param.pattern.get_identifier_name());
        let names: Option<Vec<_>> = names.map(|name| name.map(|name| name.to_string())).collect();
        let arguments = names.map_or("null".into(), |names| format!("[{}]", names.join(",")));
        if let ArrowFunctionBody::FunctionBody(body) = &arrow.body {
            self.enter(arrow.span, body, &arguments);
            self.visit_function_body(body);
        } else if let Some(expression) = arrow.body.as_expression() {
            let call = self.checkpoint(arrow.span, Kind::Entry, Some(&arguments));
            self.expression(expression, call);
        }
    }

    fn visit_conditional_expression(&mut self, it: &ConditionalExpression<'a>) {
        self.visit_expression(&it.test);
        self.branch(&it.consequent, Kind::Arm);
        self.branch(&it.alternate, Kind::Arm);
    }

    fn visit_logical_expression(&mut self, it: &LogicalExpression<'a>) {
        self.visit_expression(&it.left);
        self.branch(&it.right, Kind::Branch);
    }

    fn visit_expression(&mut self, expression: &Expression<'a>) {
        let callee = match expression {
            Expression::NewExpression(it) => Some(&it.callee),
            Expression::CallExpression(it) => Some(&it.callee),
            _ => None,
        };
        let meant = self.marks_errors
            && matches!(callee, Some(Expression::Identifier(name)) if ENGINE_ERRORS.contains(&name.name.as_str()));
        if meant {
            self.insert(expression.span().start, " $$meant(");
        }
        walk::walk_expression(self, expression);
        if meant {
            self.insert(expression.span().end, ")");
        }
    }
}

/// The source with the checkpoints that `compile` gives it, as calls that any test framework can run.
///
/// Lines keep their numbers. The hook is `process.quietclash(file, checkpoint, arguments)`.
pub fn mark_for_tests(path: &str, text: &str) -> Option<String> {
    let allocator = Allocator::default();
    let program = parse(&allocator, path, text).ok()?.program;
    let host = if extension(path).contains("ts") { "(process as any)" } else { "process" };
    let file = serde_json::Value::from(path);
    let call =
        |index, arguments: Option<&str>| format!("{host}.quietclash({file},{index},{})", arguments.unwrap_or("null"));
    let mut marker = Marker::new(text, false, &call);
    marker.visit_program(&program);
    Some(marker.apply(text))
}
