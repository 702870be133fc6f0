//! Members that one side removed, and that the other reads from a value of unknown class, or overrides.

use std::collections::BTreeMap;

use super::{Clash, successor};
use crate::code::{Access, Expr, Name, Outline, Pattern, Root, Sym, SymbolKind, Type, World, is_test_code};
use crate::overlap::{Comparison, Graph, Role, Side};

pub fn lost_members(comparison: &Comparison, author: Side) -> Vec<Clash> {
    let (merge, own) = (comparison.merge(), comparison.world(Role::Of(author)));
    let gone = gone_members(comparison, author.other());
    let (graph, mut clashes) = (Graph::new(own, std::iter::empty()), mismatched_overrides(comparison, author));
    for symbol in comparison.changed(author).filter(|_| !gone.is_empty()) {
        let Some(written) = comparison.counterpart(Role::Of(author), symbol) else { continue };
        let mut add = |way, line, name: &Name, owner: &Sym, problem| {
            let (file, source) = (symbol.file.to_string(), owner.file.to_string());
            let successor = successor(comparison, author.other(), &source, name);
            clashes.push(Clash {
                file,
                line,
                symbol: Some(symbol.clone()),
                author,
                way,
                name: name.clone(),
                source,
                problem,
                successor,
            });
        };
        if let Some((name, owner)) = gone.get_key_value(symbol.short_name())
            && overrides(own, &written)
            && !overrides(merge, symbol)
            && !merge.symbols(&symbol.file).iter().any(|user| user != symbol && mentions(user, name))
        {
            add("lost-override", symbol.line(), name, owner, format!("`{}` no longer calls `{name}`", owner.name));
        }
        let lines = comparison.changed_lines(author, symbol);
        for used in symbol.uses.iter().filter(|used| lines.contains(&used.line) && used.access != Access::Probe) {
            let Some((name, owner)) = used.reference.path.iter().find_map(|name| gone.get_key_value(name)) else {
                continue;
            };
            let is_elsewhere = |it: &Sym| merge.outline(&it.file).is_some_and(|outline| defines(&outline, name));
            let reach = graph.reach(&written, &[]);
            let reached = || reach.steps.iter().map(|step| &step.symbol);
            let has_owner = reached().any(|it| it == owner);
            // A plain word such as `name` may be any value's member, unless a parameter is declared as the owner.
            let is_distinct = name.contains(|c: char| c == '_' || c.is_uppercase());
            let is_owned = has_owner && (is_distinct || reads_from_declared(own, &written, owner, name));
            if (is_owned || name.starts_with('_')) && !reached().any(is_elsewhere) {
                add("missing-member", used.line, name, owner, format!("`{}` has no member `{name}`", owner.name));
            }
        }
    }
    clashes
}

/// New members that override one which the other side turned from a method into a property, or back.
fn mismatched_overrides(comparison: &Comparison, author: Side) -> Vec<Clash> {
    let overridden = |world: &World, member: &Sym| {
        world.lineage(&member.parent()?).iter().skip(1).find_map(|class| class.member(member.short_name()))
    };
    let clash = |symbol: &Sym| {
        let now = overridden(comparison.merge(), symbol).filter(|it| it.kind != symbol.kind && it.is_callable())?;
        overridden(comparison.world(Role::Of(author)), &comparison.counterpart(Role::Of(author), symbol)?)
            .filter(|was| was.kind == symbol.kind)?;
        let kind = if now.kind == SymbolKind::Getter { "property" } else { "method" };
        Some(Clash {
            file: symbol.file.to_string(),
            line: symbol.line(),
            symbol: Some(symbol.clone()),
            author,
            way: "lost-override",
            name: now.name.clone(),
            source: now.file.to_string(),
            problem: format!("`{}` is a {kind}, and `{}` is not", now.name, symbol.name),
            successor: None,
        })
    };
    let is_member = |it: &&Sym| matches!(it.kind, SymbolKind::Method | SymbolKind::Getter);
    comparison.changed(author).filter(is_member).filter_map(clash).collect()
}

/// The members of classes and types that `side` removed, and no longer mentions in that file, with their owners.
fn gone_members(comparison: &Comparison, side: Side) -> BTreeMap<Name, Sym> {
    let mut gone = BTreeMap::new();
    for file in comparison.files(side).filter(|file| !is_test_code(file)) {
        let remaining = comparison.merge().outline(file);
        let kept = comparison.world(Role::Of(side)).symbols(comparison.path(Role::Of(side), file));
        for symbol in comparison.world(Role::Fork).symbols(comparison.path(Role::Fork, file)) {
            let owner = symbol.parent().unwrap_or(symbol.clone());
            for name in defined_by(&symbol) {
                let is_gone = remaining.as_ref().is_some_and(|it| !it.partial && !defines(it, &name));
                if is_gone && !kept.iter().any(|user| mentions(user, &name)) {
                    gone.insert(name, owner.clone());
                }
            }
        }
    }
    gone
}

fn defined_by(symbol: &crate::code::Symbol) -> Vec<Name> {
    let assigned = symbol.uses.iter().filter(|used| used.access == Access::Write && used.reference.root == Root::This);
    let mut names: Vec<Name> = assigned.filter_map(|used| used.reference.path.first().cloned()).collect();
    names.extend(symbol.owner.as_ref().map(|_| symbol.short_name().into()));
    let parts = if let Type::Intersection(parts) = &symbol.declared {
        &parts[..]
    } else {
        std::slice::from_ref(&symbol.declared)
    };
    for part in parts.iter().filter(|_| symbol.kind == SymbolKind::Type) {
        if let Type::Record(fields) = part {
            names.extend(fields.iter().map(|field| field.name.clone()));
        }
    }
    names
}

fn defines(outline: &Outline, name: &Name) -> bool {
    outline.symbols.iter().any(|symbol| defined_by(symbol).contains(name))
}

fn mentions(symbol: &Sym, name: &Name) -> bool {
    symbol.vocabulary().any(|word| word == name)
}

fn overrides(world: &World, method: &Sym) -> bool {
    let ancestors = method.parent().map(|class| world.lineage(&class)).unwrap_or_default();
    method.kind == SymbolKind::Method
        && ancestors.iter().skip(1).any(|class| class.member(method.short_name()).is_some())
}

/// Whether `user` declares a parameter as `owner`, or a list of it, and reads `name` from a local value.
fn reads_from_declared(world: &World, user: &Sym, owner: &Sym, name: &Name) -> bool {
    let declares =
        user.type_uses.iter().any(|used| world.bind(&user.file, &used.reference).symbol().as_ref() == Some(owner));
    let is_key = |entries: &[(Option<Name>, Pattern)]| entries.iter().any(|(key, _)| key.as_ref() == Some(name));
    let mut reads = false;
    user.body.walk(&mut |expr| match expr {
        Expr::Member(object, member, _) => reads |= member == name && matches!(**object, Expr::Local(_)),
        Expr::Bind(pattern, _) => reads |= matches!(&**pattern, Pattern::Record(entries) if is_key(entries)),
        Expr::Function(function) => {
            reads |= function
                .params
                .iter()
                .any(|param| matches!(&param.pattern, Pattern::Record(entries) if is_key(entries)));
        }
        _ => {}
    });
    declares && reads
}
