//! The recipe for the inputs of a function at a meeting.

use crate::code::Sym;
use crate::inputs::{Examples, Recipe, View};
use crate::overlap::{Comparison, Meeting, Role};

/// The recipe for `target`, whose inputs are of the kind that the first of `roles` takes.
pub fn recipe(
    comparison: &Comparison,
    roles: [Role; 2],
    target: &Sym,
    meeting: &Meeting,
    examples: &Examples,
) -> Recipe {
    let finds = roles.map(|role| move |symbol: &Sym| comparison.counterpart(role, symbol));
    let views = [0, 1].map(|index| View { world: comparison.world(roles[index]), find: &finds[index] });
    let is_usable =
        |it: &&Sym| *it != target && !is_reshaped(comparison, it) && finds.iter().all(|find| find(it).is_some());
    let companions: Vec<_> = meeting.companions.iter().filter(is_usable).cloned().collect();
    let changed = meeting.causes.iter().map(|cause| cause.symbol.clone());
    let mut reached: Vec<_> =
        changed.chain(meeting.reach.steps.iter().take(60).map(|step| step.symbol.clone())).collect();
    reached.extend(meeting.causes.iter().filter_map(|cause| cause.symbol.parent()));
    Recipe::new(views, comparison.merge(), target, &companions, &reached, examples)
}

/// Whether a function's parameters moved or changed form, so that no one call suits every world.
pub fn is_reshaped(comparison: &Comparison, symbol: &Sym) -> bool {
    let before = comparison.counterpart(Role::Fork, symbol);
    let Some((old, new)) = before.as_ref().and_then(|it| it.function()).zip(symbol.function()) else { return false };
    old.params.iter().zip(&new.params).any(|(was, is)| {
        was.name != is.name
            && (was.name.is_empty() || is.name.is_empty() || new.params.iter().any(|other| other.name == was.name))
    })
}
