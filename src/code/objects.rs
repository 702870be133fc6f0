//! What a symbol does with objects: the fields that it changes, and the methods that it hands out or calls.

use super::{Access, Expr, Name, Pattern, Root, Sym, SymbolKind, Use};

impl Sym {
    /// The fields of its own instance that a method changes.
    pub fn fields_written(&self) -> Vec<Name> {
        let changes = |used: &&Use| match (used.access, &used.reference.path[..]) {
            (Access::Write | Access::WriteItem, _) => true,
            (Access::Call(_), [_, .., method]) => {
                self.language().and_then(|it| it.method(method)).is_some_and(|it| it.mutates())
            }
            _ => false,
        };
        let own = self.uses.iter().filter(|used| used.reference.root == Root::This);
        own.filter(changes).filter_map(|used| used.reference.path.first().cloned()).collect()
    }

    /// The methods of the record that a factory function returns.
    pub fn methods_offered(&self) -> Vec<Name> {
        let Some(function) = self.function().filter(|_| self.kind == SymbolKind::Function) else { return Vec::new() };
        let statements =
            if let Expr::Group(all) = &function.body { &all[..] } else { std::slice::from_ref(&function.body) };
        let Some(Expr::Record(entries)) = statements.iter().find_map(|it| match it {
            Expr::Return(value) => Some(bound_in(statements, value)),
            _ => None,
        }) else {
            return Vec::new();
        };
        let is_method = |value| matches!(bound_in(statements, value), Expr::Function(_));
        entries.iter().filter(|(_, value)| is_method(value)).filter_map(|(name, _)| name.clone()).collect()
    }

    /// Whether it calls `callee` with a literal among the arguments, which may rule out some of its branches.
    pub fn passes_constants_to(&self, callee: &Sym) -> bool {
        let mut found = false;
        self.body.walk(&mut |expr| {
            if let Expr::Call(call) = expr
                && let Expr::Global(name, _) | Expr::Member(_, name, _) = &call.callee
            {
                found |= **name == *callee.short_name() && call.args.iter().any(|arg| !arg.literals().is_empty());
            }
        });
        found
    }

    /// For each parameter, the methods that are called on it.
    pub fn methods_called(&self) -> Vec<Vec<Name>> {
        let Some(function) = self.function() else { return Vec::new() };
        let mut called = vec![Vec::new(); function.params.len()];
        function.body.walk(&mut |expr| {
            if let Expr::Call(call) = expr
                && let Expr::Member(object, name, _) = &call.callee
                && let Expr::Local(id) = **object
                && let Some(at) =
                    function.params.iter().position(|it| matches!(it.pattern, Pattern::Local(own) if own == id))
            {
                called[at].push(name.clone());
            }
        });
        called
    }
}

/// The value that one of `statements` gives a local variable, or else `expr` itself.
fn bound_in<'e>(statements: &'e [Expr], expr: &'e Expr) -> &'e Expr {
    let Expr::Local(id) = expr else { return expr };
    let value = statements.iter().find_map(|statement| match statement {
        Expr::Bind(pattern, value) if matches!(**pattern, Pattern::Local(own) if own == *id) => Some(&**value),
        Expr::Group(parts) => Some(bound_in(parts, expr)).filter(|it| !std::ptr::eq(*it, expr)),
        _ => None,
    });
    value.unwrap_or(expr)
}
