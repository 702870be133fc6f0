//! The state that a symbol reads or writes, by itself or through its helpers.

use std::collections::BTreeMap;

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
    match binding {
        Binding::Symbol(value, _) if value.holds_state() => Some((State::Variable(value.key()), writes(user, used))),
        outside => match user.language()?.function(&outside.outside_name()?)? {
            Builtin::ReadStore => Some((State::Store, false)),
            Builtin::WriteStore => Some((State::Store, true)),
            _ => None,
        },
    }
}

pub fn own_state(world: &World, symbol: &Sym) -> Touched {
    let mut touched = Touched::new();
    for (state, written) in symbol.uses.iter().filter_map(|used| state_of(world, symbol, used)) {
        *touched.entry(state).or_default() |= written;
    }
    touched
}

/// What `symbol` and the functions just below it touch.
pub fn nearby_state(graph: &Graph, symbol: &Sym) -> Touched {
    let (mut touched, mut level) = (Touched::new(), vec![symbol.clone()]);
    for _ in 0..=MAX_DEPTH {
        let mut below = Vec::new();
        for symbol in &level {
            own_state(graph.world, symbol)
                .into_iter()
                .for_each(|(state, written)| *touched.entry(state).or_default() |= written);
            for edge in &graph.edges(symbol).to {
                let is_helper =
                    matches!(edge.target.kind, SymbolKind::Function | SymbolKind::Method | SymbolKind::Getter);
                if is_helper && !edge.loose && !below.contains(&edge.target) {
                    below.push(edge.target.clone());
                }
            }
        }
        level = below;
    }
    touched
}

/// The variables within `reach` that some call writes.
pub fn written_variables(world: &World, reach: &Reach) -> Vec<Sym> {
    let values = reach.steps.iter().map(|step| &step.symbol).filter(|symbol| symbol.holds_state());
    let is_written = |value: &&Sym| {
        let names_it =
            |user: &Sym| user.uses.iter().any(|used| used.reference.root == Root::Global(value.address[0].clone()));
        let beside = value.neighbours().filter(names_it);
        let mut users = beside.chain(reach.steps.iter().take(8).map(|step| step.symbol.clone()));
        users
            .any(|user| user.is_callable() && own_state(world, &user).get(&State::Variable(value.key())) == Some(&true))
    };
    values.filter(is_written).cloned().collect()
}
