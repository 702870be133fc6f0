//! What a caller sees of a symbol: its signature, the arguments that it takes, and the kinds of value that it returns.

use std::collections::BTreeSet;

use super::{clip, identifiers};
use crate::code::{
    Expr, Function, Literal, Operator, Passing, Pattern, Reference, Root, Sym, SymbolKind, Type, World, hash_of,
};
use crate::ledger::{Interface, Parameter};
use crate::overlap::is_needed;

pub const PROMISE: &str = "a promise";
pub const PROMISE_OF: &str = "a promise of ";
const MOST_SIGNATURE_LINES: usize = 12;
const MOST_SIGNATURE_BYTES: usize = 240;
const MOST_TOKENS: usize = 64;
const MOST_HOPS: u8 = 6;

/// `lines` are those of the symbol's file.
pub fn interface(world: &World, symbol: &Sym, lines: &[&str]) -> Interface {
    let written = lines.get(symbol.line() as usize - 1..lines.len().min(*symbol.lines.end() as usize)).unwrap_or(&[]);
    let signature = signature(written);
    let function = plain_function(symbol);
    let tokens: BTreeSet<_> = symbol.tokens.iter().map(|token| token.hash).collect();
    let is_async = identifiers(signature.split('(').next().unwrap_or_default()).any(|word| word == "async");
    Interface {
        lines: (symbol.line(), *symbol.lines.end()),
        fingerprint: fingerprint(symbol),
        offered: symbol.owner.is_none() && (function.is_some() || symbol.is_class()) && is_exported(symbol),
        parameters: function.map(|function| parameters(symbol, function)),
        returns: function.map(|function| returns(world, symbol, function, is_async)).unwrap_or_default(),
        declared: function
            .filter(|it| !matches!(it.returns, Type::Unknown))
            .map(|it| hash_of(format!("{:?}", it.returns))),
        tokens: tokens.into_iter().take(MOST_TOKENS).collect(),
        bytes: written.iter().map(|line| line.len() as u32 + 1).sum(),
        signature,
    }
}

/// Unlike the symbol's own, this one covers its declared types.
pub fn fingerprint(symbol: &Sym) -> u32 {
    let types = plain_function(symbol)
        .map(|it| (&it.returns, Vec::from_iter(it.params.iter().map(|it| (&it.name, it.optional, &it.declared)))));
    hash_of((symbol.fingerprint(), format!("{:?}{types:?}", symbol.declared)))
}

pub fn is_exported(symbol: &Sym) -> bool {
    symbol.outline.exports.values().any(|target| matches!(&target.root, Root::Global(name) if *name == symbol.name))
}

/// A wrapper may take and return anything, so a wrapped function does not count.
fn plain_function(symbol: &Sym) -> Option<&Function> {
    match &symbol.body {
        Expr::Function(function) if symbol.kind != SymbolKind::Class => Some(function),
        _ => None,
    }
}

/// The lines up to the one that closes the first brackets, as one.
fn signature(written: &[&str]) -> String {
    let (mut head, mut depth) = (Vec::new(), 0);
    let lines = written.iter().map(|line| line.trim()).skip_while(|line| line.starts_with('@'));
    for line in lines.take(MOST_SIGNATURE_LINES) {
        head.push(line);
        depth += line.matches('(').count() as isize - line.matches(')').count() as isize;
        if depth <= 0 {
            break;
        }
    }
    clip(head.join(" ").trim_end_matches(['{', ':', ' ']), MOST_SIGNATURE_BYTES)
}

fn parameters(symbol: &Sym, function: &Function) -> Vec<Parameter> {
    let is_checked =
        symbol.language().is_some_and(|language| language.checks_arity(&symbol.file) || language.has_keywords());
    let described = function.params.iter().enumerate().map(|(index, param)| Parameter {
        name: param.name.to_string(),
        optional: param.optional || function.variadic || !is_checked && !is_needed(function, index),
        rest: param.rest,
        by_position: param.passing != Passing::Name,
        by_name: param.passing != Passing::Position,
    });
    described.collect()
}

/// `None` as soon as any part is unknown.
type Kinds = Option<Vec<String>>;

fn one(kind: &str) -> Kinds {
    Some(vec![kind.into()])
}

fn union(parts: impl Iterator<Item = Kinds>) -> Kinds {
    Some(parts.collect::<Option<Vec<_>>>()?.concat())
}

fn promised(kinds: Kinds) -> Kinds {
    let wrap = |kind: String| if kind.starts_with(PROMISE) { kind } else { format!("{PROMISE_OF}{kind}") };
    kinds.filter(|kinds| !kinds.is_empty()).map_or(one(PROMISE), |kinds| Some(kinds.into_iter().map(wrap).collect()))
}

fn returns(world: &World, symbol: &Sym, function: &Function, is_async: bool) -> Vec<String> {
    let kinds = match &function.returns {
        Type::Unknown => {
            let mut returned = Vec::new();
            own_returns(&function.body, &mut returned);
            union(returned.into_iter().map(|value| kinds_of_value(function, value, 0)))
        }
        declared => kinds_of_type(world, symbol, declared, 0),
    };
    let kinds = if is_async { promised(kinds) } else { kinds };
    Vec::from_iter(BTreeSet::from_iter(kinds.unwrap_or_default()))
}

fn own_returns<'e>(expr: &'e Expr, found: &mut Vec<&'e Expr>) {
    match expr {
        Expr::Return(value) => found.push(value),
        Expr::Function(_) => {}
        _ => expr.for_each_child(&mut |child| own_returns(child, found)),
    }
}

fn kinds_of_literal(literal: &Literal) -> Kinds {
    match literal {
        Literal::Undefined | Literal::Null => one("nothing"),
        Literal::Bool(_) => one("a boolean"),
        Literal::Number(_) => one("a number"),
        Literal::Text(_) => one("text"),
        Literal::Regex(_) => None,
    }
}

fn kinds_of_value(function: &Function, value: &Expr, hops: u8) -> Kinds {
    let of = |inner: &Expr| (hops < MOST_HOPS).then(|| kinds_of_value(function, inner, hops + 1))?;
    match value {
        Expr::Literal(literal) => kinds_of_literal(literal),
        Expr::Template(_) => one("text"),
        Expr::List(_) => one("a list"),
        Expr::Cast(to, inner) if &**to == "tuple" => of(inner),
        Expr::Record(_) => one("an object"),
        Expr::Binary(Operator::Order | Operator::Equal, ..) => one("a boolean"),
        // Some languages repeat and format with the signs of arithmetic.
        Expr::Binary(Operator::Arithmetic, left, right) => of(left).or_else(|| of(right)).or(one("a number")),
        Expr::Choice(arms) => union(arms.iter().map(of)),
        Expr::Local(id)
            if !function.params.iter().any(|it| matches!(it.pattern, Pattern::Local(own) if own == *id)) =>
        {
            let mut assigned = Vec::new();
            function.body.walk(&mut |expr| match expr {
                Expr::Bind(pattern, value) if matches!(**pattern, Pattern::Local(own) if own == *id) => {
                    assigned.push(value)
                }
                _ => {}
            });
            let [only] = assigned[..] else { return None };
            of(only)
        }
        _ => None,
    }
}

fn kinds_of_type(world: &World, scope: &Sym, declared: &Type, hops: u8) -> Kinds {
    let of = |scope: &Sym, inner: &Type| (hops < MOST_HOPS).then(|| kinds_of_type(world, scope, inner, hops + 1))?;
    match declared {
        Type::Number => one("a number"),
        Type::Text => one("text"),
        Type::Bool => one("a boolean"),
        Type::Date => one("a date"),
        Type::Exactly(literal) => kinds_of_literal(literal),
        Type::List(_) | Type::Tuple(_) => one("a list"),
        Type::Set(_) => one("a set"),
        Type::Record(_) | Type::Dictionary(..) | Type::Map(..) => one("an object"),
        Type::Cast(to, plain) if matches!(&**to, "int" | "float" | "tuple") => of(scope, plain),
        Type::Promise(inner) => promised(of(scope, inner)),
        Type::Union(parts) => union(parts.iter().map(|part| of(scope, part))),
        Type::Written(text) => of(scope, &scope.language()?.parse_type(text)),
        Type::Named(names, _) => {
            let named =
                world.bind(&scope.file, &Reference::dotted(names)?).symbol().filter(|it| it.bases.is_empty())?;
            if named.is_class() { one("an object") } else { of(&named, &named.declared) }
        }
        _ => None,
    }
}
