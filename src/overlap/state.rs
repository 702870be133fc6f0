//! The state that a symbol reads or writes, by itself or through its helpers.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Graph, Reach};
use crate::code::{Access, Binding, Builtin, Key, Name, Root, Sym, SymbolKind, Use, World};

/// State that is reached through more helpers than this belongs to them, not to their caller.
const MAX_DEPTH: usize = 2;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Variable(Key),
    /// Of the topmost class of a family.
    Field(Key, Name),
    /// Files, or the browser's storage.
    Store,
}

/// Each piece of state, and whether it is written.
pub type Touched = BTreeMap<State, bool>;

fn writes(user: &Sym, used: &Use) -> bool {
    match used.access {
        Access::Write | Access::WriteItem => true,
        Access::Call(_) => {
            let method = user.language().zip(used.reference.path.last()).map(|(language, name)| language.method(name));
            method.is_some_and(|builtin| builtin.is_none_or(Builtin::mutates))
        }
        Access::Read | Access::Probe => false,
    }
}

fn state_of(world: &World, user: &Sym, used: &Use) -> Option<(State, bool)> {
    let binding = world.bind_in(user, &used.reference);
    if used.reference.root == Root::This {
        let class =
            user.parent().filter(|_| !matches!(&binding, Binding::Symbol(member, _) if member.is_callable()))?;
        let field = State::Field(world.lineage(&class).last()?.key(), used.reference.path.first()?.clone());
        return Some((field, writes(user, used)));
    }
    // A method may set the field on another instance, as a parent does on its child.
    if let (Root::Other, Access::Write, [name], Some(class)) =
        (&used.reference.root, used.access, &used.reference.path[..], user.parent())
    {
        return Some((State::Field(world.lineage(&class).last()?.key(), name.clone()), true));
    }
    match binding {
        Binding::Symbol(value, _) if value.holds_state() => Some((State::Variable(value.key()), writes(user, used))),
        outside => match user.language()?.function(&outside.outside_name()?)? {
            Builtin::ReadStore => Some((State::Store, false)),
            Builtin::WriteStore => Some((State::Store, true)),
            _ => None,
        },
    }
}

fn own_state(world: &World, symbol: &Sym) -> Touched {
    let mut touched = Touched::new();
    for (state, written) in symbol.uses.iter().filter_map(|used| state_of(world, symbol, used)) {
        *touched.entry(state).or_default() |= written;
    }
    touched
}

impl Graph<'_> {
    /// What `symbol` and the functions just below it touch.
    pub(super) fn nearby_state(&self, symbol: &Sym) -> Arc<Touched> {
        self.state_within(symbol, MAX_DEPTH)
    }

    fn state_within(&self, symbol: &Sym, depth: usize) -> Arc<Touched> {
        self.state.get((symbol.key(), depth), || {
            let Some(below) = depth.checked_sub(1) else { return Arc::new(own_state(self.world, symbol)) };
            let (mut touched, edges) = (Touched::clone(&self.state_within(symbol, 0)), self.edges(symbol));
            let is_helper =
                |it: &Sym| matches!(it.kind, SymbolKind::Function | SymbolKind::Method | SymbolKind::Getter);
            for edge in edges.to.iter().filter(|edge| !edge.loose && is_helper(&edge.target)) {
                for (state, written) in self.state_within(&edge.target, below).iter() {
                    *touched.entry(state.clone()).or_default() |= written;
                }
            }
            Arc::new(touched)
        })
    }
}

/// The variables within `reach` that some call writes, each with the functions that do.
pub fn written_variables(world: &World, reach: &Reach) -> Vec<(Sym, Vec<Sym>)> {
    let values = reach.steps.iter().map(|step| &step.symbol).filter(|symbol| symbol.holds_state());
    let with_writers = |value: &Sym| {
        let names_it =
            |user: &Sym| user.uses.iter().any(|used| used.reference.root == Root::Global(value.address[0].clone()));
        let beside = value.neighbours().filter(names_it);
        let users = beside.chain(reach.steps.iter().take(8).map(|step| step.symbol.clone()));
        let writes =
            |user: &Sym| user.is_callable() && own_state(world, user).get(&State::Variable(value.key())) == Some(&true);
        (value.clone(), users.filter(writes).collect::<Vec<_>>())
    };
    values.map(with_writers).filter(|(_, writers)| !writers.is_empty()).collect()
}
