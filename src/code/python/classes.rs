//! Turns a class into one symbol for itself and one for each member, and spells out implied constructors.

use std::sync::Arc;

use super::calls::plain_function;
use super::declarations::{Owner, assignment, decorators, definition, is_decorated};
use super::expressions::text_of;
use super::scopes::{Lowering, last_name};
use super::{tokens, types};
use crate::code::cst::Node;
use crate::code::{Expr, Field, Name, Param, Passing, Pattern, Reference, Symbol, SymbolKind, Token, Type, hash_of};

const RECORD_DECORATORS: [&str; 4] = ["dataclass", "define", "frozen", "mutable"];
const RECORD_BASES: [&str; 5] = ["NamedTuple", "BaseModel", "BaseSettings", "SQLModel", "Struct"];
const ENUM_BASES: [&str; 7] = ["Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "TextChoices", "IntegerChoices"];

/// The value of a keyword argument in a call or a list of bases.
fn keyword<'t>(arguments: Option<Node<'t>>, name: &str) -> Option<Node<'t>> {
    arguments?.children().find(|it| it.field_text("name") == name)?.field("value")
}

fn says(arguments: Option<Node>, name: &str, value: &str) -> bool {
    keyword(arguments, name).is_some_and(|it| it.text() == value)
}

/// The assignments in a class's body, each with its name.
fn assignments(body: Node<'_>) -> impl Iterator<Item = (&str, Node<'_>)> {
    body.children().filter_map(assignment).map(|it| (it.field_text("left"), it))
}

/// Whether a method is abstract: by its decorator, or since its class calls it and it only refuses.
fn is_left_open(member: Node, class_body: Node) -> bool {
    let mut code =
        definition(member).field("body").into_iter().flat_map(Node::children).filter(|it| !tokens::is_prose(*it));
    let refuses = code.next().is_some_and(|it| it.text().starts_with("raise NotImplementedError"));
    is_decorated(member, &["abstractmethod"])
        || refuses && class_body.text().contains(&format!("self.{}(", definition(member).field_text("name")))
}

impl<'t> Lowering<'t> {
    pub fn class(&mut self, whole: Node<'t>, owner: Owner) {
        let node = definition(whole);
        let Some(body) = node.field("body") else { return };
        let bases: Vec<_> = node.field("superclasses").into_iter().flat_map(Node::children).collect();
        let extends = |names: &[&str]| bases.iter().any(|&base| names.contains(&last_name(base)));
        let is_shape =
            |base: &Node| self.outline.get(base.text()).is_some_and(|it| matches!(&it.declared, Type::Intersection(_)));
        if extends(&["TypedDict"]) || bases.iter().any(is_shape) {
            return self.typed_dictionary(whole, owner, &bases);
        }
        let own: Vec<_> = decorators(whole).chain(bases.iter().copied()).collect();
        let lowered = Expr::Group(own.iter().map(|&part| self.expr(part)).collect());
        let mut symbol = self.symbol(owner, node.field_text("name"), SymbolKind::Class, lowered, whole);
        let plain = bases.iter().filter_map(|&base| if base.kind() == "subscript" { base.first() } else { Some(base) });
        symbol.bases = plain.filter_map(|base| Reference::of(&self.expr(base))).collect();
        symbol.tokens = own.iter().flat_map(|&part| tokens::of(part)).collect();
        symbol.is_abstract = extends(&["Protocol"]) || body.children().any(|it| is_left_open(it, body));
        symbol.is_record = extends(&RECORD_BASES) || is_decorated(whole, &RECORD_DECORATORS);
        if extends(&["Protocol"]) {
            symbol.declared = self.protocol(body);
        }
        let path = symbol.address.clone();
        if extends(&ENUM_BASES) {
            return self.enumeration(symbol, body);
        }
        self.add(symbol);
        let guards = std::mem::take(&mut self.guards);
        self.block(body, &path);
        self.guards = guards;
        if is_decorated(whole, &RECORD_DECORATORS) || !bases.is_empty() {
            // A model ignores the keywords that it does not know, and takes nothing by position.
            let is_model = !is_decorated(whole, &RECORD_DECORATORS) && !extends(&["NamedTuple", "Struct"]);
            let by_name =
                decorators(whole).any(|it| says(it.first().and_then(|it| it.field("arguments")), "kw_only", "True"));
            let fields = self.fields(body, if is_model || by_name { Passing::Name } else { Passing::Either });
            self.implied_constructor(&path, fields, is_model, whole);
        }
    }

    fn fields(&mut self, body: Node<'t>, mut passing: Passing) -> Vec<(Param, Node<'t>)> {
        let mut fields = Vec::new();
        for (name, node) in assignments(body) {
            let Some(hint) = node.field("type").filter(|&hint| last_name(hint) != "ClassVar") else { continue };
            let value = node.field("right");
            let options =
                value.filter(|&it| matches!(last_name(it), "field" | "Field")).and_then(|it| it.field("arguments"));
            if last_name(hint) == "KW_ONLY" {
                passing = Passing::Name;
            } else if !says(options, "init", "False") {
                let gives_default = |it: Node| match it.field("name") {
                    Some(name) => matches!(name.text(), "default" | "default_factory" | "factory"),
                    None => it.kind() != "ellipsis",
                };
                let param = Param {
                    name: keyword(options, "alias").and_then(text_of).unwrap_or(name.into()),
                    pattern: Pattern::Place(Expr::Member(Box::new(Expr::This), name.into(), node.line())),
                    declared: types::read(hint),
                    optional: options.map_or(value.is_some(), |options| options.children().any(gives_default)),
                    rest: false,
                    passing: if says(options, "kw_only", "True") { Passing::Name } else { passing },
                };
                fields.push((param, node));
            }
        }
        fields
    }

    /// The constructor that a record class gets from its fields. It counts only where some ancestor is a record.
    fn implied_constructor(&mut self, class: Owner, fields: Vec<(Param, Node<'t>)>, takes_any: bool, node: Node<'t>) {
        if fields.is_empty() || self.outline.get(&format!("{}.__init__", class.join("."))).is_some() {
            return;
        }
        let tokens = fields
            .iter()
            .map(|(it, node)| Token { hash: hash_of((&it.name, it.optional)), line: node.line() })
            .collect();
        let mut params: Vec<_> = fields.into_iter().map(|(param, _)| param).collect();
        let others = Param {
            name: "".into(),
            pattern: Pattern::List(Vec::new()),
            rest: true,
            passing: Passing::Name,
            ..params[0].clone()
        };
        params.extend(Some(others).filter(|_| takes_any));
        let hook = self.outline.get(&format!("{}.__post_init__", class.join("."))).map(|hook| {
            let callee = Expr::Member(Box::new(Expr::This), "__post_init__".into(), *hook.lines.start());
            Expr::Call(Box::new(crate::code::Invocation {
                callee,
                args: vec![Expr::Spread(Box::new(Expr::NOTHING))],
                constructs: false,
            }))
        });
        let function = Expr::Function(Arc::new(plain_function(params, hook.unwrap_or(Expr::NOTHING))));
        let symbol = self.symbol(class, "__init__", SymbolKind::Constructor, function, node);
        self.outline.add(Symbol { tokens, is_record: true, doc: String::new(), ..symbol });
    }

    /// Makes a class of `name = namedtuple("name", fields)`.
    pub fn named_tuple(&mut self, name: &str, call: Node<'t>) {
        let Some((index, listed)) =
            self.outline.position(name).zip(call.field("arguments").and_then(|it| it.children().nth(1)))
        else {
            return;
        };
        let names =
            listed.descendants().filter(|it| it.kind() == "string").filter_map(text_of).collect::<Vec<_>>().join(" ");
        let field = |name: &str| Param {
            name: name.into(),
            pattern: Pattern::Place(Expr::Member(Box::new(Expr::This), name.into(), call.line())),
            declared: Type::Unknown,
            optional: keyword(call.field("arguments"), "defaults").is_some(),
            rest: false,
            passing: Passing::Either,
        };
        let fields = names.split([' ', ',']).filter(|name| !name.is_empty()).map(|name| (field(name), call));
        let class = &mut self.outline.symbols[index];
        (class.kind, class.is_record) = (SymbolKind::Class, true);
        self.implied_constructor(&[name.into()], fields.collect(), false, call);
    }

    /// One value that holds every member. Its methods are run on `Class(member)`.
    fn enumeration(&mut self, mut symbol: Symbol, body: Node<'t>) {
        let members: Vec<_> = assignments(body).map(|(name, node)| (Name::from(name), node)).collect();
        symbol.tokens.extend(members.iter().flat_map(|(_, node)| tokens::of(*node)));
        symbol.body = Expr::Record(
            members.iter().map(|(name, node)| (Some(name.clone()), self.expr_in(*node, "right"))).collect(),
        );
        symbol.uses.extend(crate::code::uses_in(&symbol.body));
        self.note_doubles("member", members);
        let path = symbol.address.clone();
        self.add(Symbol { kind: SymbolKind::Value, is_enumeration: true, ..symbol });
        let methods = body.children().filter(|&it| definition(it).kind() == "function_definition");
        methods
            .filter(|&it| !matches!(definition(it).field_text("name"), "__init__" | "__new__"))
            .for_each(|it| self.declare_function(it, &path));
        if self.outline.symbols.last().is_some_and(|last| last.address != path) {
            let declared = Type::Named(path.clone(), Vec::new());
            let pattern = Pattern::List(Vec::new());
            let member = Param {
                name: "member".into(),
                pattern,
                declared,
                optional: false,
                rest: false,
                passing: Passing::Position,
            };
            let function = Expr::Function(Arc::new(plain_function(vec![member], Expr::NOTHING)));
            let symbol = self.symbol(&path, "__init__", SymbolKind::Constructor, function, body);
            self.outline.add(Symbol { tokens: Vec::new(), ..symbol });
        }
    }

    fn typed_dictionary(&mut self, whole: Node<'t>, owner: Owner, bases: &[Node<'t>]) {
        let node = definition(whole);
        let is_partial = says(node.field("superclasses"), "total", "False");
        let mut parts: Vec<_> = bases.iter().map(|&base| self.declared_type(Some(base))).collect();
        let fields = node.field("body").into_iter().flat_map(assignments).map(|(name, entry)| {
            let marker = entry.field("type").map_or("", last_name);
            let optional = marker == "NotRequired" || is_partial && marker != "Required";
            Field { name: name.into(), declared: self.declared_type(entry.field("type")), optional }
        });
        parts.push(Type::Record(fields.collect()));
        let symbol = self.symbol(owner, node.field_text("name"), SymbolKind::Type, Expr::NOTHING, whole);
        self.add(Symbol { declared: Type::Intersection(parts), tokens: tokens::of_type(whole), ..symbol });
    }

    /// The stand-in that a protocol describes.
    fn protocol(&mut self, body: Node<'t>) -> Type {
        let member = |statement: Node| {
            let (name, declared) = match (assignment(statement), definition(statement)) {
                (Some(entry), _) => (entry.field_text("left"), types::read(entry.field("type")?)),
                (None, method) => {
                    let mut result = method.field("return_type").map_or(Type::Unknown, types::read);
                    if method.has("async") {
                        result = Type::Promise(Box::new(result));
                    }
                    let is_value = is_decorated(statement, &["property"]);
                    (
                        method.field("name")?.text(),
                        if is_value { result } else { Type::Function(Vec::new(), Box::new(result)) },
                    )
                }
            };
            Some(Field { name: name.into(), declared, optional: false })
        };
        types::cast(crate::code::OBJECT, Type::Record(body.children().filter_map(member).collect()))
    }
}
