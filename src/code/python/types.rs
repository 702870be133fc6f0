//! Reads type hints.

use super::expressions::{literal, text_of};
use super::scopes::{Lowering, last_name, unwrapped};
use super::{GRAMMAR, builtins};
use crate::code::cst::Node;
use crate::code::{Field, Literal, Name, Type, uses_in};

impl<'t> Lowering<'t> {
    /// Also notes the names that the hint uses.
    pub fn declared_type(&mut self, hint: Option<Node<'t>>) -> Type {
        let Some(hint) = hint else { return Type::Unknown };
        let uses = uses_in(&self.expr(hint));
        self.type_uses.extend(uses);
        read(hint)
    }
}

pub fn parse(text: &str) -> Type {
    let cst = GRAMMAR.parse(text.trim()).filter(|cst| !cst.has_errors);
    cst.and_then(|cst| cst.root().first()?.first().map(read)).unwrap_or_default()
}

pub fn cast(to: &str, plain: Type) -> Type {
    Type::Cast(to.into(), Box::new(plain))
}

/// The arguments between a hint's brackets.
pub fn arguments(hint: Node) -> Vec<Node> {
    let hint = unwrapped(hint);
    match hint.kind() {
        "subscript" => hint.children().skip(1).map(unwrapped).collect(),
        _ => hint.part("type_parameter").into_iter().flat_map(Node::children).map(unwrapped).collect(),
    }
}

pub fn read(hint: Node) -> Type {
    let hint = unwrapped(hint);
    match hint.kind() {
        "none" => Type::Exactly(Literal::Null),
        "string" => text_of(hint).map_or(Type::Unknown, Type::Written),
        "union_type" | "binary_operator" => Type::Union(hint.children().map(read).collect()),
        "identifier" | "attribute" => named(hint, &[]),
        "generic_type" | "subscript" => hint.first().map_or(Type::Unknown, |name| named(name, &arguments(hint))),
        _ => Type::Unknown,
    }
}

fn named(name: Node, args: &[Node]) -> Type {
    let arg = |index: usize| Box::new(args.get(index).copied().map_or(Type::Unknown, read));
    let all = || args.iter().copied().map(read).collect::<Vec<_>>();
    match last_name(name) {
        "int" | "PositiveInt" | "NonNegativeInt" => cast("int", Type::Number),
        "float" | "PositiveFloat" => cast("float", Type::Number),
        "str" | "AnyStr" | "LiteralString" | "EmailStr" => Type::Text,
        "bool" => Type::Bool,
        "bytes" | "bytearray" => Type::Bytes,
        "Any" | "object" => Type::Unknown,
        "datetime" => Type::Date,
        "date" => cast("datetime.date", Type::Date),
        "time" => cast("datetime.time", Type::Date),
        "timedelta" => cast("datetime.timedelta", Type::Number),
        "Pattern" => Type::Regex,
        "Exception" | "BaseException" => Type::Error,
        "TextIO" | "IO" | "StringIO" => cast("io.StringIO", Type::Text),
        "BinaryIO" | "BytesIO" => cast("io.BytesIO", Type::Bytes),
        "list" | "List" | "Sequence" | "MutableSequence" | "Iterable" | "Collection" => Type::List(arg(0)),
        "Iterator" | "Generator" => cast("iter", Type::List(arg(0))),
        "AsyncIterator" | "AsyncIterable" | "AsyncGenerator" => cast("aiter", Type::List(arg(0))),
        "deque" | "Deque" => cast("collections.deque", Type::List(arg(0))),
        "set" | "Set" | "AbstractSet" | "MutableSet" => Type::Set(arg(0)),
        "frozenset" | "FrozenSet" => cast("frozenset", Type::Set(arg(0))),
        "tuple" | "Tuple" if args.last().is_none_or(|last| last.kind() == "ellipsis") => {
            cast("tuple", Type::List(arg(0)))
        }
        "tuple" | "Tuple" => Type::Tuple(all()),
        "dict" | "Dict" | "Mapping" | "MutableMapping" | "OrderedDict" | "defaultdict" | "DefaultDict" => {
            Type::Dictionary(if args.is_empty() { Box::new(Type::Text) } else { arg(0) }, arg(1))
        }
        "Optional" => Type::Union(vec![*arg(0), Type::Exactly(Literal::Null)]),
        "Union" => Type::Union(all()),
        "Literal" => Type::Union(args.iter().map(|&it| literal(it).map_or_else(|| read(it), Type::Exactly)).collect()),
        "Annotated" | "Final" | "ClassVar" | "Required" | "NotRequired" | "ReadOnly" | "InitVar" => *arg(0),
        "Awaitable" => Type::Promise(arg(0)),
        "Coroutine" => Type::Promise(arg(2)),
        "Callable" => {
            let param = |hint| Field { name: "".into(), declared: read(hint), optional: false };
            Type::Function(args.first().into_iter().flat_map(|list| list.children()).map(param).collect(), arg(1))
        }
        other => match builtins::cast(other) {
            Some(to) => cast(to, if to.starts_with("pathlib") { Type::Text } else { Type::Number }),
            None => Type::Named(name.text().split('.').map(Name::from).collect(), all()),
        },
    }
}

/// The type that a module-level value stands for, if it can only be one.
pub fn alias(value: Node) -> Option<Type> {
    const GENERIC: [&str; 16] = [
        "Literal",
        "Union",
        "Optional",
        "Callable",
        "Annotated",
        "list",
        "dict",
        "tuple",
        "set",
        "List",
        "Dict",
        "Tuple",
        "Set",
        "Sequence",
        "Mapping",
        "Iterable",
    ];
    let args: Vec<_> = value.field("arguments").into_iter().flat_map(Node::children).collect();
    match (value.kind(), last_name(value)) {
        ("subscript", name) if GENERIC.contains(&name) => Some(read(value)),
        ("call", "NewType") => args.get(1).copied().map(read),
        ("call", "TypeVar") => Some(args.get(1).map_or(Type::Unknown, |it| read(it.field("value").unwrap_or(*it)))),
        ("identifier", "int" | "float" | "str" | "bytes") => Some(read(value)),
        ("binary_operator", _) if value.field_text("operator") == "|" => {
            let is_class =
                |it: Node| last_name(it).starts_with(char::is_uppercase) && last_name(it).contains(char::is_lowercase);
            value.children().all(|it| is_class(it) || alias(it).is_some()).then(|| read(value))
        }
        _ => None,
    }
}
