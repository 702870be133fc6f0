//! Binds a call's arguments to parameters that may be passed by name.

use crate::code::{Name, Param, Passing};

/// Why the call does not bind, as what the callee does. `count` is unknown where an argument is spread.
pub fn mismatch(params: &[Param], count: Option<usize>, keywords: &[Name]) -> Option<String> {
    let has_rest = |passing| params.iter().any(|param| param.rest && param.passing == passing);
    let named = |name: &Name| params.iter().any(|it| it.name == *name && !it.rest && it.passing != Passing::Position);
    if let Some(unknown) = keywords.iter().find(|name| !named(name) && !has_rest(Passing::Name)) {
        return Some(format!("takes no keyword `{unknown}`, which this call passes"));
    }
    let count = count?;
    let positional: Vec<_> = params.iter().filter(|it| !it.rest && it.passing != Passing::Name).collect();
    if count > positional.len() && !has_rest(Passing::Position) {
        return Some(format!("takes {} argument(s) by position, and this call passes {count}", positional.len()));
    }
    let filled = &positional[..count.min(positional.len())];
    if let Some(twice) = filled.iter().find(|it| it.passing == Passing::Either && keywords.contains(&it.name)) {
        return Some(format!("gets `{}` from this call both by position and by name", twice.name));
    }
    let is_given = |name: &Name| keywords.contains(name) || filled.iter().any(|it| it.name == *name);
    let missing = params.iter().find(|it| !it.optional && !it.rest && !is_given(&it.name))?;
    Some(format!("needs `{}`, which this call does not pass", missing.name))
}
