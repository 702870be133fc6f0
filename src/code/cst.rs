//! A tree-sitter tree copied into a flat list, which is cheaper to walk more than once.

use std::ops::{Range, RangeInclusive};

/// Deeper trees would overflow the stack of the code that lowers them.
const MAX_DEPTH: usize = 1000;

pub struct Grammar {
    language: tree_sitter::Language,
    kinds: Vec<String>,
    fields: Vec<String>,
}

pub struct Cst<'t> {
    grammar: &'t Grammar,
    text: &'t str,
    nodes: Vec<Stored>,
    pub has_errors: bool,
}

struct Stored {
    kind: u16,
    field: u16,
    named: bool,
    bytes: Range<u32>,
    lines: (u32, u32),
    /// The index after its last descendant.
    end: u32,
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    cst: &'t Cst<'t>,
    index: u32,
}

impl Grammar {
    pub fn new(language: tree_sitter::Language) -> Self {
        let owned = |name: Option<&str>| name.unwrap_or_default().to_owned();
        Self {
            kinds: (0..language.node_kind_count() as u16).map(|id| owned(language.node_kind_for_id(id))).collect(),
            fields: (0..=language.field_count() as u16).map(|id| owned(language.field_name_for_id(id))).collect(),
            language,
        }
    }

    /// `None` when the text nests too deeply.
    pub fn parse<'t>(&'t self, text: &'t str) -> Option<Cst<'t>> {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&self.language).ok()?;
        let tree = parser.parse(text, None)?;
        let (mut cursor, mut nodes, mut open) = (tree.walk(), Vec::with_capacity(text.len() / 3), Vec::new());
        loop {
            let node = cursor.node();
            open.push(nodes.len());
            if open.len() > MAX_DEPTH {
                return None;
            }
            nodes.push(Stored {
                kind: node.kind_id(),
                field: cursor.field_id().map_or(0, u16::from),
                named: node.is_named(),
                bytes: node.start_byte() as u32..node.end_byte() as u32,
                lines: (node.start_position().row as u32 + 1, node.end_position().row as u32 + 1),
                end: 0,
            });
            if cursor.goto_first_child() {
                continue;
            }
            loop {
                nodes[open.pop()?].end = nodes.len() as u32;
                if cursor.goto_next_sibling() {
                    break;
                }
                if !cursor.goto_parent() {
                    return Some(Cst { grammar: self, text, nodes, has_errors: tree.root_node().has_error() });
                }
            }
        }
    }
}

impl Cst<'_> {
    pub fn root(&self) -> Node<'_> {
        Node { cst: self, index: 0 }
    }
}

impl<'t> Node<'t> {
    fn stored(self) -> &'t Stored {
        &self.cst.nodes[self.index as usize]
    }

    pub fn kind(self) -> &'t str {
        self.cst.grammar.kinds.get(self.stored().kind as usize).map_or("ERROR", String::as_str)
    }

    pub fn is_named(self) -> bool {
        self.stored().named
    }

    pub fn is_leaf(self) -> bool {
        self.stored().end == self.index + 1
    }

    pub fn bytes(self) -> Range<usize> {
        self.stored().bytes.start as usize..self.stored().bytes.end as usize
    }

    pub fn text(self) -> &'t str {
        self.cst.text.get(self.bytes()).unwrap_or_default()
    }

    /// The text from its start to the start of a later node.
    pub fn text_until(self, later: Node) -> &'t str {
        self.cst.text.get(self.bytes().start..later.bytes().start).unwrap_or_default()
    }

    pub fn line(self) -> u32 {
        self.stored().lines.0
    }

    pub fn lines(self) -> RangeInclusive<u32> {
        self.line()..=self.stored().lines.1
    }

    /// The name of the field of its parent that it fills.
    pub fn role(self) -> &'t str {
        &self.cst.grammar.fields[self.stored().field as usize]
    }

    /// Every child, punctuation and comments included.
    pub fn parts(self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        let (cst, end) = (self.cst, self.stored().end);
        let within = move |index: u32| (index < end).then_some(Node { cst, index });
        std::iter::successors(within(self.index + 1), move |node| within(node.stored().end))
    }

    pub fn children(self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        self.parts().filter(|node| node.is_named() && node.kind() != "comment")
    }

    pub fn descendants(self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        let cst = self.cst;
        (self.index..self.stored().end).map(move |index| Node { cst, index })
    }

    pub fn first(self) -> Option<Node<'t>> {
        self.children().next()
    }

    pub fn field(self, role: &str) -> Option<Node<'t>> {
        self.parts().find(|node| node.role() == role)
    }

    pub fn field_text(self, role: &str) -> &'t str {
        self.field(role).map_or("", Node::text)
    }

    pub fn part(self, kind: &str) -> Option<Node<'t>> {
        self.parts().find(|node| node.kind() == kind)
    }

    pub fn has(self, kind: &str) -> bool {
        self.part(kind).is_some()
    }
}
