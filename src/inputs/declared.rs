//! Resolves a declared type, across files, to a shape.

use super::Value;
use super::shape::{Instance, Part, Shape};
use crate::code::{Binding, Expr, Field, Generic, Key, Literal, Name, Reference, Sym, SymbolKind, Type, World};
use crate::code::{file_name, folder, language_of};

/// Wide recursive types would otherwise never end.
const MAX_NODES: usize = 800;
const MAX_UNROLLED: usize = 2;

type Bound = Vec<(Name, Shape)>;

struct Resolver<'w> {
    world: &'w World,
    open: Vec<Key>,
    nodes: usize,
}

/// The shape of a type that is written in `user`.
pub fn shape_of(world: &World, user: &Sym, declared: &Type) -> Shape {
    let mut resolver = Resolver { world, open: Vec::new(), nodes: 0 };
    let owner = user.parent();
    let of_function = user.function().into_iter().flat_map(|function| &function.generics);
    let generics: Vec<_> = owner.iter().flat_map(|owner| &owner.generics).chain(of_function).cloned().collect();
    let bound = resolver.bind(&user.file, &generics, Vec::new());
    resolver.shape(&user.file, declared, &bound)
}

impl Resolver<'_> {
    fn bind(&mut self, file: &str, generics: &[Generic], args: Vec<Shape>) -> Bound {
        let (mut bound, mut args) = (Bound::new(), args.into_iter());
        for generic in generics {
            let shape = args.next().unwrap_or_else(|| self.shape(file, &generic.bound, &bound));
            bound.push((generic.name.clone(), shape));
        }
        bound
    }

    fn parts(&mut self, file: &str, fields: &[Field], bound: &Bound) -> Vec<Part> {
        fields.iter().map(|it| Part::new(it.name.clone(), self.shape(file, &it.declared, bound), it.optional)).collect()
    }

    fn shape(&mut self, file: &str, declared: &Type, bound: &Bound) -> Shape {
        self.nodes += 1;
        let mut inner = |declared: &Type| self.shape(file, declared, bound);
        match declared {
            Type::Unknown => Shape::Any,
            Type::Number => Shape::Number(Vec::new()),
            Type::BigInt => Shape::BigInt,
            Type::Text => Shape::text(),
            Type::Bool => Shape::Bool,
            Type::Date => Shape::Date,
            Type::Bytes => Shape::Bytes,
            Type::Regex => Shape::Regex,
            Type::Error => Shape::Error,
            Type::Url => Shape::Url,
            Type::Exactly(literal) => Shape::Exactly(literal.into()),
            Type::List(item) => Shape::List(Box::new(inner(item))),
            Type::Set(item) => Shape::Set(Box::new(inner(item))),
            Type::Promise(value) => Shape::Promise(Box::new(inner(value))),
            Type::Cast(to, plain) => Shape::Cast(to.clone(), Box::new(inner(plain))),
            Type::Tuple(items) => Shape::Tuple(items.iter().map(inner).collect()),
            Type::Map(key, value) => Shape::Map(Box::new(inner(key)), Box::new(inner(value))),
            Type::Dictionary(key, value) => dictionary(inner(key), inner(value)),
            Type::Union(alternatives) => Shape::either(alternatives.iter().map(inner)),
            Type::Intersection(all) => {
                let bounded = |so_far: Shape, next: Shape| {
                    if so_far.size() * next.alternatives().len() > MAX_NODES { so_far } else { intersect(so_far, next) }
                };
                all.iter().map(inner).reduce(bounded).unwrap_or_default()
            }
            Type::Keys(of) => match inner(of) {
                Shape::Record(parts) => {
                    Shape::either(parts.into_iter().map(|part| Shape::Exactly(Value::Text(part.name))))
                }
                _ => Shape::text(),
            },
            Type::Lookup(of, key) => lookup(inner(of), &inner(key)),
            Type::Partial(of) => match inner(of) {
                Shape::Record(parts) => {
                    Shape::Record(parts.into_iter().map(|part| Part { optional: true, ..part }).collect())
                }
                other => other,
            },
            Type::Subset { of, keys, keep } => subset(inner(of), &inner(keys), *keep),
            Type::Written(text) => {
                inner(&language_of(file).map(|language| language.parse_type(text)).unwrap_or_default())
            }
            Type::Record(fields) => Shape::Record(self.parts(file, fields, bound)),
            Type::Function(params, returns) => {
                Shape::Function(Some(self.parts(file, params, bound)), Box::new(self.shape(file, returns, bound)))
            }
            Type::Of(names) => self.find(file, names).map_or(Shape::Any, |value| of_value(&value.body)),
            Type::Named(names, args) => match bound.iter().rfind(|(name, _)| names[..] == [name.clone()]) {
                Some(_) if self.nodes > MAX_NODES => Shape::Any,
                Some((_, shape)) => {
                    self.nodes += shape.size();
                    shape.clone()
                }
                None => {
                    let args = args.iter().map(|arg| self.shape(file, arg, bound)).collect();
                    self.named(file, names, args)
                }
            },
        }
    }

    fn named(&mut self, file: &str, names: &[Name], args: Vec<Shape>) -> Shape {
        if let Some(Binding::Symbol(owner, rest)) = Reference::dotted(names).map(|it| self.world.bind(file, &it))
            && let [member] = &rest[..]
        {
            return if owner.is_enumeration {
                Shape::Exactly(Value::Member(owner.key(), member.clone()))
            } else {
                Shape::Any
            };
        }
        let Some(symbol) = self.find(file, names) else { return Shape::Any };
        let is_described =
            symbol.kind == SymbolKind::Type || symbol.is_abstract && matches!(symbol.declared, Type::Cast(..));
        if symbol.is_class() && !symbol.is_enumeration && !is_described {
            return Shape::Instance(Box::new(Instance {
                class: symbol.key(),
                wanted: Vec::new(),
                item: args.into_iter().next(),
            }));
        }
        if let (true, Expr::Record(members)) = (symbol.is_enumeration, &symbol.body) {
            let names = members.iter().filter_map(|(name, _)| name.clone());
            return Shape::either(names.map(|name| Shape::Exactly(Value::Member(symbol.key(), name))));
        }
        let unrolled = self.open.iter().filter(|open| **open == symbol.key()).count();
        if unrolled > MAX_UNROLLED || self.nodes > MAX_NODES {
            return if unrolled > 0 { Shape::Never } else { Shape::Any };
        }
        self.open.push(symbol.key());
        let bound = self.bind(&symbol.file, &symbol.generics, args);
        let shape = if is_described { self.shape(&symbol.file, &symbol.declared, &bound) } else { Shape::Any };
        self.open.pop();
        shape
    }

    /// A doc comment may name a class that its file never imports, and that has a file of its own nearby.
    fn find(&self, file: &str, names: &[Name]) -> Option<Sym> {
        match self.world.bind(file, &Reference::dotted(names)?) {
            Binding::Free(name, _) => self.world.files.tree.list(folder(file)).into_iter().find_map(|(sibling, _)| {
                let path = format!("{}{sibling}", &file[..file.len() - file_name(file).len()]);
                sibling.split('.').next()?.eq_ignore_ascii_case(&name).then(|| self.world.symbol(&path, &name))?
            }),
            bound => bound.symbol(),
        }
    }
}

/// The type of a value, read as narrowly as `as const` would, so that every input fits.
fn of_value(value: &Expr) -> Shape {
    match value {
        Expr::Literal(Literal::Bool(_)) => Shape::Bool,
        Expr::Literal(literal) => Shape::Exactly(literal.into()),
        Expr::List(items) => Shape::List(Box::new(Shape::either(items.iter().map(of_value)))),
        Expr::Record(entries) => {
            let named =
                entries.iter().filter_map(|(name, value)| Some(Part::new(name.clone()?, of_value(value), false)));
            Shape::Record(named.collect())
        }
        Expr::Function(_) => Shape::Function(None, Box::default()),
        _ => Shape::Any,
    }
}

fn is_named_by(keys: &Shape, name: &Name) -> bool {
    keys.alternatives().iter().any(|key| matches!(key, Shape::Exactly(Value::Text(text)) if text == name))
}

fn dictionary(key: Shape, value: Shape) -> Shape {
    let named = |key: &Shape| match key {
        Shape::Exactly(Value::Text(name)) => Some(Part::new(name.clone(), value.clone(), false)),
        _ => None,
    };
    let parts: Option<Vec<_>> = key.alternatives().iter().map(named).collect();
    parts.map_or_else(|| Shape::Dictionary(Box::new(key), Box::new(value.clone())), Shape::Record)
}

fn intersect(left: Shape, right: Shape) -> Shape {
    match (left, right) {
        (Shape::Record(mut parts), Shape::Record(more)) => {
            parts.retain(|part| more.iter().all(|later| later.name != part.name));
            Shape::Record([parts, more].concat())
        }
        (Shape::Either(alternatives), other) | (other, Shape::Either(alternatives)) => {
            Shape::either(alternatives.into_iter().take(12).map(|alternative| intersect(alternative, other.clone())))
        }
        (Shape::Any, other) | (other, Shape::Any) | (Shape::Record(_), other) | (other, _) => other,
    }
}

fn lookup(of: Shape, key: &Shape) -> Shape {
    match of {
        Shape::Record(parts) => {
            Shape::either(parts.into_iter().filter(|it| is_named_by(key, &it.name)).map(|it| it.shape))
        }
        Shape::List(item) | Shape::Dictionary(_, item) => *item,
        Shape::Either(alternatives) => Shape::either(alternatives.into_iter().map(|it| lookup(it, key))),
        _ => Shape::Any,
    }
}

fn subset(of: Shape, keys: &Shape, keep: bool) -> Shape {
    match of {
        Shape::Record(parts) => {
            Shape::Record(parts.into_iter().filter(|it| is_named_by(keys, &it.name) == keep).collect())
        }
        Shape::Either(alternatives) => {
            Shape::either(alternatives.into_iter().filter(|alternative| match alternative {
                Shape::Exactly(Value::Text(text)) => is_named_by(keys, text) == keep,
                _ => true,
            }))
        }
        other => other,
    }
}
