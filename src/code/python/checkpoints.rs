//! What it means that a line ran. The runner reports lines, so the source needs no marks.

use super::GRAMMAR;
use super::declarations::definition;
use super::tokens::is_prose;
use crate::code::cst::Node;
use crate::code::{Checkpoint, CheckpointKind as Kind};

/// One for running a line, and one for entering the function that starts on it.
const PER_LINE: usize = 2;

/// Known without parsing, since most files that load are never asked about.
pub fn checkpoint_count(text: &str) -> usize {
    PER_LINE * (text.matches(['\n', '\r']).count() + 2)
}

/// The lines inside a statement stand for nothing, and only guide the search.
pub fn checkpoints(text: &str) -> Vec<Checkpoint> {
    let line_of = |index| (index / PER_LINE) as u32;
    let inner = |index| Checkpoint { lines: line_of(index)..=line_of(index), kind: Kind::Branch };
    let mut all: Vec<_> = (0..checkpoint_count(text)).map(inner).collect();
    let Some(cst) = GRAMMAR.parse(text) else { return all };
    let mut set = |index: usize, node: Node, kind| {
        if let Some(unused) = all.get_mut(index).filter(|it| it.kind == Kind::Branch) {
            *unused = Checkpoint { lines: node.lines(), kind };
        }
    };
    let holders = cst.root().descendants().filter(|node| matches!(node.kind(), "module" | "block" | "if_statement"));
    for holder in holders {
        let is_statement = |node: &Node| holder.kind() != "if_statement" || node.kind() == "elif_clause";
        for statement in holder.children().filter(is_statement).filter(|&it| runs(it)) {
            let kind = if statement.kind() == "raise_statement" { Kind::Throw } else { Kind::Statement };
            set(PER_LINE * reported_line(statement) as usize, statement, kind);
            if definition(statement).kind() == "function_definition" {
                set(PER_LINE * statement.line() as usize + 1, statement, Kind::Entry);
            }
        }
    }
    // A comprehension may never get to its item, which shows if that has lines of its own.
    for whole in cst
        .root()
        .descendants()
        .filter(|it| it.kind().ends_with("comprehension") || it.kind() == "generator_expression")
    {
        let is_apart = |item: &Node| {
            item.line() > whole.line() && whole.part("for_in_clause").is_some_and(|it| it.line() > *item.lines().end())
        };
        whole
            .field("body")
            .filter(is_apart)
            .into_iter()
            .for_each(|item| set(PER_LINE * item.line() as usize, item, Kind::Statement));
    }
    all
}

fn runs(statement: Node) -> bool {
    let only_declares = statement.first().is_some_and(|it| it.kind() == "assignment" && it.field("right").is_none());
    let is_scope = matches!(statement.kind(), "global_statement" | "nonlocal_statement");
    !is_prose(statement) && !is_scope && !only_declares
}

/// A condition in brackets may have no code on its statement's first line.
fn reported_line(statement: Node) -> u32 {
    let is_test = matches!(statement.kind(), "if_statement" | "elif_clause" | "while_statement" | "assert_statement");
    let leaves = statement.first().filter(|_| is_test).into_iter().flat_map(Node::descendants);
    leaves
        .filter(|it| it.is_leaf() && it.is_named() && it.kind() != "comment")
        .map(Node::line)
        .next()
        .unwrap_or(statement.line())
}
