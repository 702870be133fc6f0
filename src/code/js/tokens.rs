//! The tokens that decide whether code changed: a reformat or a new annotation leaves them alone.

use std::ops::Range;

use crate::code::cst::Node;
use crate::code::{Token, hash_of};

const CLOSE: Token = Token { hash: 0, line: 0 };

/// The tokens of `node`, less those of the nodes that span `holes`.
pub fn of(node: Node, holes: &[Range<usize>]) -> Vec<Token> {
    let mut tokens = Vec::new();
    collect(node, holes, &mut tokens);
    tokens
}

/// The tokens of a type's declaration, where annotations are what counts.
pub fn of_type(node: Node) -> Vec<Token> {
    let leaves = node.descendants().filter(|leaf| leaf.is_leaf() && !is_layout(leaf.kind()));
    leaves.map(|leaf| Token { hash: hash_of(leaf.text()), line: leaf.line() }).collect()
}

pub fn same(left: Node, right: Node) -> bool {
    of(left, &[]).iter().map(|token| token.hash).eq(of(right, &[]).iter().map(|token| token.hash))
}

fn is_layout(kind: &str) -> bool {
    matches!(kind, "comment" | ";" | "," | "(" | ")" | "\"" | "'" | "{" | "}")
}

fn collect(node: Node, holes: &[Range<usize>], tokens: &mut Vec<Token>) {
    let kind = node.kind();
    let is_type = kind.ends_with("_annotation")
        || kind.starts_with("type_") && kind != "type_assertion"
        || kind == "implements_clause";
    if is_layout(kind) || is_type || holes.contains(&node.bytes()) {
        return;
    }
    let mut push = |hash| tokens.push(Token { hash, line: node.line() });
    match kind {
        "as_expression" | "satisfies_expression" | "non_null_expression" => {
            node.first().into_iter().for_each(|inner| collect(inner, holes, tokens));
        }
        "type_assertion" => node.children().for_each(|part| collect(part, holes, tokens)),
        "parenthesized_expression" | "formal_parameters" | "required_parameter" | "optional_parameter" => {
            node.parts().filter(|part| part.kind() != "?").for_each(|part| collect(part, holes, tokens));
        }
        "statement_block" if node.children().count() == 1 => {
            node.children().for_each(|only| collect(only, holes, tokens));
        }
        "jsx_text" => node.text().split_whitespace().for_each(|word| push(hash_of(word))),
        "string_fragment" => push(hash_of(node.text().replace("\r\n", "\n"))),
        _ if node.is_leaf() => push(hash_of(node.text())),
        _ => {
            tokens.push(Token { hash: hash_of(kind), line: 0 });
            node.parts().for_each(|part| collect(part, holes, tokens));
            tokens.push(CLOSE);
        }
    }
}
