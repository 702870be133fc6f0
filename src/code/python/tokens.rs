//! The tokens that decide whether code changed: a reformat, a docstring or an annotation leaves them alone.

use crate::code::cst::Node;
use crate::code::{Token, hash_of};

const CLOSE: Token = Token { hash: 0, line: 0 };

pub fn of(node: Node) -> Vec<Token> {
    let mut tokens = Vec::new();
    collect(node, &mut tokens);
    tokens
}

/// The tokens of a type's declaration, where annotations are what counts.
pub fn of_type(node: Node) -> Vec<Token> {
    let leaves = node.descendants().filter(|leaf| leaf.is_leaf() && !is_layout(leaf.kind()));
    leaves.map(|leaf| Token { hash: hash_of(leaf.text()), line: leaf.line() }).collect()
}

pub fn fingerprint(node: Node) -> u32 {
    hash_of(of(node).iter().map(|token| token.hash).collect::<Vec<_>>())
}

/// Whether a statement is only text, as a docstring is.
pub fn is_prose(node: Node) -> bool {
    node.kind() == "expression_statement" && node.children().all(|it| it.kind() == "string" && !it.has("interpolation"))
}

fn is_layout(kind: &str) -> bool {
    matches!(kind, "comment" | "line_continuation" | ";" | "," | "(" | ")" | "->" | "string_end")
}

fn collect(node: Node, tokens: &mut Vec<Token>) {
    let kind = node.kind();
    if is_layout(kind) || matches!(kind, "type" | "type_parameter") || is_prose(node) {
        return;
    }
    let mut push = |hash| tokens.push(Token { hash, line: node.line() });
    match kind {
        "string_start" => push(hash_of(node.text().to_lowercase().replace(['"', '\'', 'u'], ""))),
        "string_content" => push(hash_of(node.text().replace("\r\n", "\n"))),
        // The grammar has no nodes for its text.
        "format_specifier" => push(hash_of(node.text())),
        "parenthesized_expression" | "typed_parameter" => node.children().for_each(|part| collect(part, tokens)),
        _ if node.is_leaf() => push(hash_of(node.text())),
        _ => {
            let plain = match kind {
                "expression_list" => "tuple",
                "pattern_list" => "tuple_pattern",
                "typed_default_parameter" => "default_parameter",
                other => other,
            };
            tokens.push(Token { hash: hash_of(plain), line: 0 });
            // A colon means nothing that the tree does not say, except in a slice.
            node.parts().filter(|part| part.kind() != ":" || kind == "slice").for_each(|part| collect(part, tokens));
            tokens.push(CLOSE);
        }
    }
}
