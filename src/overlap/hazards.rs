//! Meetings that no run can settle, because the new code behaves alike in every world.

use std::collections::{BTreeMap, BTreeSet};

use super::meetings::is_product_code;
use super::{Clash, Comparison, Graph, Role, Side};
use crate::code::{Access, Expr, Literal, Name, Operator, Pattern, Root, Sym, SymbolKind, Type};

pub fn hazards(comparison: &Comparison, graph: &Graph, author: Side) -> Vec<Clash> {
    let grown = grown_sets(comparison, author.other());
    let written = comparison.changed(author).filter(|symbol| is_product_code(symbol));
    let both = |symbol| {
        [
            unnamed_variant(comparison, graph, author, symbol, &grown),
            rewritten_store(comparison, author, symbol),
            unread_field(comparison, graph, author, symbol),
        ]
    };
    written.flat_map(both).flatten().collect()
}

fn clash(symbol: &Sym, author: Side, cause: &Sym, way: &'static str, problem: String) -> Clash {
    let (file, source) = (symbol.file.to_string(), cause.file.to_string());
    let name = cause.name.clone();
    Clash {
        file,
        line: symbol.line(),
        symbol: Some(symbol.clone()),
        author,
        way,
        name,
        source,
        problem,
        successor: None,
    }
}

/// A set of alternatives that one side added to.
struct Grown {
    by: Sym,
    /// The type, or the field that holds such a value.
    label: Name,
    old: BTreeSet<Name>,
    new: BTreeSet<Name>,
}

fn grown_sets(comparison: &Comparison, side: Side) -> Vec<Grown> {
    let mut grown = Vec::new();
    for by in comparison.changed(side).filter(|symbol| !crate::code::is_test_code(&symbol.file)) {
        let own = alternatives(by);
        let other = Role::Of(side.other());
        let before =
            if own.is_empty() { Vec::new() } else { comparison.world(other).symbols(comparison.path(other, &by.file)) };
        let before: Vec<_> = before.iter().map(alternatives).collect();
        for (label, now) in own {
            let old: BTreeSet<_> = before.iter().filter_map(|sets| sets.get(&label)).flatten().cloned().collect();
            let new: BTreeSet<_> = now.difference(&old).cloned().collect();
            if !new.is_empty() && old.len() >= 2 {
                grown.push(Grown { by: by.clone(), label, old, new });
            }
        }
    }
    grown.sort_by_key(|set| set.by.kind != SymbolKind::Type);
    grown
}

/// The words that a symbol offers as alternatives: in a union, an enumeration, or a field that it fills.
fn alternatives(symbol: &Sym) -> BTreeMap<Name, BTreeSet<Name>> {
    fn of_type(label: &Name, declared: &Type, sets: &mut BTreeMap<Name, BTreeSet<Name>>) {
        match declared {
            Type::Exactly(Literal::Text(word)) => drop(sets.entry(label.clone()).or_default().insert(word.clone())),
            Type::Union(parts) | Type::Intersection(parts) => parts.iter().for_each(|part| of_type(label, part, sets)),
            Type::Record(fields) => fields.iter().for_each(|field| of_type(&field.name, &field.declared, sets)),
            _ => {}
        }
    }
    let mut sets = BTreeMap::new();
    of_type(&symbol.name, &symbol.declared, &mut sets);
    let mut add = |label: &Name, word: Option<Name>| sets.entry(label.clone()).or_default().extend(word);
    let mut top = true;
    symbol.body.walk(&mut |expr| match expr {
        Expr::Record(entries) if symbol.kind == SymbolKind::Value && std::mem::take(&mut top) => {
            entries.iter().for_each(|(key, _)| add(&symbol.name, key.clone()));
        }
        Expr::List(items) if symbol.kind == SymbolKind::Value && std::mem::take(&mut top) => {
            items.iter().for_each(|item| add(&symbol.name, text(item)));
        }
        Expr::Record(entries) => {
            entries.iter().for_each(|(key, value)| key.iter().for_each(|key| add(key, text(value))))
        }
        Expr::Bind(pattern, value) => {
            if let Pattern::Place(Expr::Member(_, field, _)) = &**pattern {
                add(field, text(value));
            }
        }
        Expr::Return(value) => outcomes(value).into_iter().for_each(|word| add(&symbol.name, Some(word))),
        _ => {}
    });
    sets.retain(|_, words| !words.is_empty());
    sets
}

fn text(expr: &Expr) -> Option<Name> {
    match expr {
        Expr::Literal(Literal::Text(word)) => Some(word.clone()),
        _ => None,
    }
}

fn outcomes(expr: &Expr) -> Vec<Name> {
    match expr {
        Expr::Group(parts) => parts.last().map(outcomes).unwrap_or_default(),
        Expr::Choice(arms) => arms.iter().flat_map(outcomes).collect(),
        _ => text(expr).into_iter().collect(),
    }
}

/// The words that a symbol tells apart: by comparing with them, or as the keys of a table.
fn distinguished(symbol: &Sym) -> BTreeSet<Name> {
    let word = |expr: &Expr| match expr {
        Expr::Member(owner, name, _) if matches!(**owner, Expr::Global(..)) => Some(name.clone()),
        _ => text(expr),
    };
    let mut words = BTreeSet::new();
    symbol.body.walk(&mut |expr| match expr {
        Expr::Match(_, cases) => words.extend(cases.iter().filter_map(word)),
        Expr::Binary(Operator::Equal, left, right) => words.extend(word(left).into_iter().chain(word(right))),
        Expr::Record(entries) if symbol.kind == SymbolKind::Value => {
            words.extend(entries.iter().filter_map(|(key, value)| key.clone().or_else(|| word(value))));
        }
        _ => {}
    });
    words
}

fn unnamed_variant(
    comparison: &Comparison,
    graph: &Graph,
    author: Side,
    symbol: &Sym,
    grown: &[Grown],
) -> Option<Clash> {
    if grown.is_empty() || comparison.has_changed(author.other(), symbol) {
        return None;
    }
    let named = distinguished(symbol);
    let earlier = comparison.counterpart(Role::Fork, symbol).map(|old| distinguished(&old)).unwrap_or_default();
    let set = grown.iter().find(|set| {
        let covered = set.old.intersection(&named).count();
        let is_related = || {
            let users = symbol
                .neighbours()
                .filter(|it| it == symbol || symbol.kind == SymbolKind::Value && comparison.has_changed(author, it));
            users.into_iter().any(|user| {
                mentions_label(&user, &set.label)
                    || graph.reach(&user, &[]).steps.iter().any(|step| step.symbol == set.by)
            })
        };
        // Of two alternatives, to name one is to tell both apart.
        (covered >= 2 || set.by.kind == SymbolKind::Type && covered == 1)
            && 2 * covered >= set.old.len()
            && set.old.is_disjoint(&earlier)
            && !set.new.is_subset(&named)
            && is_related()
    })?;
    let missed: Vec<_> = set.new.difference(&named).map(|word| format!("`{word}`")).collect();
    let problem = format!("`{}` can also be {}, which `{}` does not name", set.label, missed.join(" or "), symbol.name);
    Some(clash(symbol, author, &set.by, "new-variant", problem))
}

fn mentions_label(symbol: &Sym, label: &Name) -> bool {
    symbol.uses.iter().any(|used| used.reference.path.contains(label))
}

/// A new method reads an injected service to which the other side now writes in another way.
fn rewritten_store(comparison: &Comparison, author: Side, symbol: &Sym) -> Option<Clash> {
    const READING: [&str; 12] =
        ["get", "find", "list", "read", "load", "fetch", "count", "has", "select", "query", "search", "all"];
    let calls = |symbol: &Sym, reading: bool| -> BTreeSet<Vec<Name>> {
        let on_service = symbol.uses.iter().filter(|used| {
            let (path, is_call) = (&used.reference.path, matches!(used.access, Access::Call(_)));
            let reads = || READING.iter().any(|verb| path[path.len() - 1].starts_with(verb));
            is_call && used.reference.root == Root::This && path.len() >= 2 && reads() == reading
        });
        on_service.map(|used| used.reference.path.clone()).collect()
    };
    let read = calls(symbol, true);
    let class = symbol.parent().filter(|_| !read.is_empty() && comparison.is_new(symbol))?;
    let injected = comparison.merge().constructor(&class)?.function()?.params.clone();
    class.members().filter(|writer| comparison.has_changed(author.other(), writer)).find_map(|writer| {
        let (before, after) = (calls(&comparison.counterpart(Role::Fork, &writer)?, false), calls(&writer, false));
        let is_injected =
            |service: &Name| injected.iter().any(|param| *param.name == *service.trim_start_matches(['#', '_']));
        let dropped =
            before.difference(&after).find(|path| is_injected(&path[0]) && read.iter().any(|it| it[0] == path[0]))?;
        let problem = format!(
            "`{}` reads `{}`, on which `{}` no longer calls `{}`",
            symbol.name,
            dropped[0],
            writer.name,
            dropped[dropped.len() - 1]
        );
        Some(clash(symbol, author, &writer, "changed-store", problem))
    })
}

/// A new method changes a field that another class, on the other side, has stopped reading.
fn unread_field(comparison: &Comparison, graph: &Graph, author: Side, symbol: &Sym) -> Option<Clash> {
    let written = symbol.fields_written();
    if written.is_empty() || symbol.kind != SymbolKind::Method || !comparison.is_new(symbol) {
        return None;
    }
    let strangers = comparison.changed(author.other()).filter(|it| it.is_callable() && it.owner != symbol.owner);
    strangers.filter(|it| is_product_code(it)).find_map(|reader| {
        let before = comparison.counterpart(Role::Fork, reader)?;
        let reads = |field: &&Name| {
            before.uses.iter().any(|it| it.reference.root != Root::This && it.reference.path.contains(field))
        };
        let is_dropped = |field: &&Name| {
            let certain = graph.reach(reader, &[]).steps.into_iter().filter(|step| !step.loose);
            !certain.filter(|step| step.symbol.is_callable()).any(|step| mentions_label(&step.symbol, field))
        };
        let field = written.iter().filter(reads).find(is_dropped)?;
        let problem = format!("`{}` changes `{field}`, which `{}` no longer reads", symbol.name, reader.name);
        Some(clash(symbol, author, reader, "changed-store", problem))
    })
}
