//! What a changed symbol relies on, by the same bindings that a check follows.

use std::collections::HashSet;

use super::identifiers;
use super::interface::fingerprint;
use crate::code::{Access, Binding, Expr, Name, Outline, Reference, Resolved, Root, Sym, SymbolKind, Use, World};
use crate::ledger::Reliance;

/// Follows the uses in one file.
pub struct Tracer<'a> {
    pub world: &'a World,
    pub path: &'a str,
    pub outline: &'a Outline,
    pub lines: &'a [&'a str],
    /// Following a name parses its module, so a hook follows only those that another lane changed.
    pub only: Option<&'a HashSet<&'a str>>,
}

impl Tracer<'_> {
    /// `earlier` is the symbol at the fork, and `is_written` tells the lines that this lane changed.
    pub fn of_symbol(&self, user: &Sym, earlier: Option<&Sym>, is_written: impl Fn(u32) -> bool) -> Vec<Reliance> {
        let times = |symbol: &Sym, used: &Use| {
            uses(symbol)
                .filter(|other| {
                    other.reference == used.reference && other.access == used.access && other.keywords == used.keywords
                })
                .count()
        };
        let followed = uses(user).filter(|used| used.access != Access::Probe && self.is_wanted(&used.reference));
        let relied_on = followed.filter_map(|used| {
            let binding = self.world.bind_in(user, &used.reference);
            let arguments = if let Access::Call(count) = used.access { count } else { None };
            // A method that is called on its class takes the instance first.
            let is_unbound = matches!((&binding, &used.reference.root), (Binding::Symbol(callee, _), Root::Global(_))
                if matches!(callee.kind, SymbolKind::Method | SymbolKind::Constructor));
            let target =
                self.inferred(user, used, &binding).or_else(|| self.target(&used.reference, binding, used.access))?;
            let line = self.lines.get((used.line as usize).wrapping_sub(1)).unwrap_or(&"");
            Some(Reliance {
                line: used.line,
                within: (user.line(), *user.lines.end()),
                fresh: is_written(used.line) && earlier.is_none_or(|earlier| times(user, used) > times(earlier, used)),
                arguments: arguments.filter(|_| !is_unbound),
                keywords: used.keywords.iter().map(|name| name.to_string()).collect(),
                uses_result: matches!(used.access, Access::Call(_)) && !is_discarded(user, used),
                awaited: identifiers(line).any(|word| word == "await"),
                ..target
            })
        });
        relied_on.collect()
    }

    /// The imports that `earlier` lacks. One that nothing uses yet can still fail to load.
    pub fn of_imports(&self, earlier: Option<&Outline>) -> Vec<Reliance> {
        let added = self.outline.imports.iter().filter(|(local, import)| {
            earlier.and_then(|outline| outline.imports.get(*local)).is_none_or(|old| old.target != import.target)
        });
        let relied_on = added.filter(|(_, import)| self.is_wanted(&import.target)).filter_map(|(_, import)| {
            let target = self.target(&import.target, self.world.bind(self.path, &import.target), Access::Read)?;
            Some(Reliance { line: import.line, within: (import.line, import.line), fresh: true, ..target })
        });
        relied_on.collect()
    }

    /// The import that `reference` starts from, or else itself.
    fn source<'r>(&'r self, reference: &'r Reference) -> &'r Reference {
        let Root::Global(local) = &reference.root else { return reference };
        self.outline.imports.get(local).map_or(reference, |import| &import.target)
    }

    fn is_wanted(&self, reference: &Reference) -> bool {
        let root = if let Root::Global(name) = &reference.root { Some(name) } else { None };
        let mut names = root.into_iter().chain(&reference.path).chain(&self.source(reference).path);
        self.only.is_none_or(|only| names.any(|name| only.contains(&**name)))
    }

    fn target(&self, reference: &Reference, binding: Binding, access: Access) -> Option<Reliance> {
        let absent =
            |file: &str, name: &str| Some(Reliance { file: file.into(), name: name.into(), ..Reliance::default() });
        match binding {
            Binding::Symbol(symbol, rest) => {
                let constructs =
                    symbol.kind == SymbolKind::Class && rest.is_empty() && matches!(access, Access::Call(_));
                let symbol = constructs.then(|| self.world.constructor(&symbol)).flatten().unwrap_or(symbol);
                let indirect = match &self.source(reference).root {
                    Root::Module(specifier) => {
                        self.world.resolve(self.path, specifier) != Resolved::File(symbol.file.to_string())
                    }
                    _ => false,
                };
                // In `f.call(x)` the arguments are not those of `f`.
                Some(Reliance { indirect, guessed: !rest.is_empty() && symbol.is_callable(), ..present(&symbol) })
            }
            Binding::MissingExport { file, name } => absent(&file, &name),
            Binding::MissingModule(_, path) => absent("", path.first()?),
            Binding::Free(name, _) if matches!(access, Access::Call(_)) => absent(self.path, &name),
            _ => None,
        }
    }

    /// A member read from a local value or a field, when one class that the code names has it.
    fn inferred(&self, user: &Sym, used: &Use, binding: &Binding) -> Option<Reliance> {
        let (name, holder): (&Name, _) = match (binding, &used.reference.root) {
            (Binding::Symbol(holder, rest), _) if !holder.is_class() => (rest.first()?, Some(holder)),
            (Binding::Unknown, Root::Other) => (used.reference.path.last()?, None),
            _ => return None,
        };
        let named = [user].into_iter().chain(holder).flat_map(|it| uses(it).map(move |used| (it, used)));
        let named = named.filter(|(_, used)| self.is_wanted(&used.reference));
        let classes =
            named.filter_map(|(it, used)| self.world.bind_in(it, &used.reference).symbol()).filter(Sym::is_class);
        let mut members =
            classes.flat_map(|class| self.world.all_members(&class)).filter(|it| it.short_name() == &**name);
        let member = members.next()?;
        // A plain word such as `get` may be any value's member.
        let is_distinct = name.contains(|letter: char| letter == '_' || letter.is_uppercase());
        members.all(|other| other == member).then(|| Reliance { guessed: !is_distinct, ..present(&member) })
    }
}

fn uses(symbol: &Sym) -> impl Iterator<Item = &Use> {
    symbol.uses.iter().chain(&symbol.type_uses)
}

fn present(symbol: &Sym) -> Reliance {
    let (file, name) = (symbol.file.to_string(), symbol.name.to_string());
    Reliance { file, name, fingerprint: Some(fingerprint(symbol)), ..Reliance::default() }
}

/// Whether the call stands alone as a statement.
fn is_discarded(user: &Sym, used: &Use) -> bool {
    let is_it = |statement: &Expr| match if let Expr::Await(inner) = statement { inner } else { statement } {
        Expr::Call(call) => match &call.callee {
            Expr::Global(name, line) | Expr::Member(_, name, line) => {
                *line == used.line && Some(name) == used.reference.last_name()
            }
            _ => false,
        },
        _ => false,
    };
    let mut discarded = is_it(&user.body);
    user.body.walk(&mut |expr| discarded |= matches!(expr, Expr::Group(statements) if statements.iter().any(is_it)));
    discarded
}
