//! New calls that pass arguments by position, to parameters that the other side moved.

use super::Clash;
use crate::code::{Access, Expr, Function, Pattern, Sym, SymbolKind, World};
use crate::overlap::{Comparison, Role, Side};

pub fn moved_parameters(comparison: &Comparison, author: Side) -> Vec<Clash> {
    let (merge, mut clashes) = (comparison.merge(), Vec::new());
    for symbol in comparison.changed(author) {
        for used in &symbol.uses {
            let Access::Call(Some(count)) = used.access else { continue };
            let callee = merge.bind_in(symbol, &used.reference).symbol().and_then(|callee| code_of(merge, callee));
            let Some(callee) = callee.filter(|callee| comparison.has_changed(author.other(), callee)) else { continue };
            let known = comparison.counterpart(Role::Of(author), &callee);
            let (Some(Expr::Function(old)), Expr::Function(new)) = (known.as_ref().map(|it| &it.body), &callee.body)
            else {
                continue;
            };
            let mut pairs = old.params.iter().zip(&new.params).take(count);
            let moved = pairs.find(|(was, is)| {
                !was.name.is_empty() && was.name != is.name && new.params.iter().any(|other| other.name == was.name)
            });
            // A line that the other side edited too may have been adapted.
            let is_own = |side| comparison.changed_lines(side, symbol).contains(&used.line);
            if let Some((was, is)) =
                moved.filter(|_| !sorts_its_arguments(new) && is_own(author) && !is_own(author.other()))
            {
                clashes.push(Clash {
                    file: symbol.file.to_string(),
                    line: used.line,
                    symbol: Some(symbol.clone()),
                    author,
                    way: "wrong-arguments",
                    name: callee.name.clone(),
                    source: callee.file.to_string(),
                    problem: format!("`{}` takes `{}` where this call passes `{}`", callee.name, is.name, was.name),
                    successor: None,
                });
            }
        }
    }
    clashes
}

fn code_of(world: &World, callee: Sym) -> Option<Sym> {
    if callee.kind == SymbolKind::Class { world.constructor(&callee) } else { Some(callee) }
}

/// Whether a function moves one parameter into another, as one that accepts both orders does.
fn sorts_its_arguments(function: &Function) -> bool {
    let is_param = |id: &u32| {
        function.params.iter().any(|param| match &param.pattern {
            Pattern::Default(inner, _) => matches!(**inner, Pattern::Local(own) if own == *id),
            other => matches!(other, Pattern::Local(own) if own == id),
        })
    };
    let mut sorts = function.variadic;
    function.body.walk(&mut |expr| match expr {
        Expr::TypeOf(inner) => sorts |= matches!(&**inner, Expr::Local(id) if is_param(id)),
        Expr::Bind(pattern, value) => match (&**pattern, &**value) {
            (Pattern::Local(to), Expr::Local(from)) => sorts |= is_param(to) && is_param(from),
            (Pattern::List(_), Expr::List(_)) => sorts = true,
            _ => {}
        },
        _ => {}
    });
    sorts
}
