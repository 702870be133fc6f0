//! Names, imports and calls that hold on each side and not in the merge. Nothing is run.

mod arguments;
mod faults;
mod members;
mod needs;
mod order;

use std::collections::BTreeSet;

use rayon::prelude::*;

pub use needs::unresolved_only_in;

use super::{Comparison, Role, Side};
use crate::code::{Name, Root, Sym, language_of};
pub use arguments::mismatch;
pub use faults::is_needed;
use faults::{Fault, faults_in};

/// A finding that comes from reading the code.
#[derive(Debug, Clone)]
pub struct Clash {
    pub file: String,
    pub line: u32,
    /// The symbol around that line.
    pub symbol: Option<Sym>,
    /// The side that wrote that line.
    pub author: Side,
    pub way: &'static str,
    /// What the other side changed, and where.
    pub name: Name,
    pub source: String,
    /// The state of things in the merge, as a clause.
    pub problem: String,
    /// What the other side has in its place, if that can be told.
    pub successor: Option<Name>,
}

pub fn broken_links(comparison: &Comparison) -> Vec<Clash> {
    broken_links_in(comparison, &|_, _| true)
}

/// The broken links in those of each side's files that are wanted.
pub fn broken_links_in(comparison: &Comparison, is_wanted: &dyn Fn(Side, &str) -> bool) -> Vec<Clash> {
    let wanted = |side| comparison.files(side).filter(move |file| is_wanted(side, file));
    let files: BTreeSet<_> = Side::BOTH.into_iter().flat_map(wanted).collect();
    let mut clashes: Vec<Clash> = files.par_iter().flat_map_iter(|file| clashes_in(comparison, file)).collect();
    for side in Side::BOTH {
        let unexplained =
            |clash: &Clash| is_wanted(side, &clash.file) && !clashes.iter().any(|known| known.name == clash.name);
        let more: Vec<_> = members::lost_members(comparison, side)
            .into_iter()
            .chain(order::moved_parameters(comparison, side))
            .filter(unexplained)
            .collect();
        clashes.extend(more);
    }
    clashes
}

fn clashes_in(comparison: &Comparison, file: &str) -> Vec<Clash> {
    let faults = |role| faults_in(comparison.world(role), comparison.path(role, file));
    let mut merged = faults(Role::Merge);
    if Side::BOTH.into_iter().all(|side| comparison.touches(side, file)) {
        let error = |role| {
            let path = comparison.path(role, file);
            language_of(path)?.syntax_error(path, &comparison.world(role).files.text(path)?)
        };
        let parses_on_each_side = || Side::BOTH.into_iter().all(|side| error(Role::Of(side)).is_none());
        merged.extend(error(Role::Merge).filter(|_| parses_on_each_side()).map(|error| Fault::syntax(file, error)));
    }
    for side in Side::BOTH {
        if !merged.is_empty() {
            let known = faults(Role::Of(side));
            let count = |among: &[Fault], fault: &Fault| among.iter().filter(|other| other.is_like(fault)).count();
            let all = merged.clone();
            merged.retain(|fault| match count(&known, fault) {
                0 => true,
                times => fault.way == "duplicate" && count(&all, fault) > times,
            });
        }
    }
    merged.into_iter().map(|fault| attribute(comparison, file, fault)).collect()
}

fn attribute(comparison: &Comparison, file: &str, fault: Fault) -> Clash {
    let merge = comparison.merge();
    let symbol = merge.outline(file).and_then(|outline| merge.symbol(file, &outline.at_line(fault.line)?.name));
    let text = |role| comparison.world(role).files.text(comparison.path(role, file)).unwrap_or_default();
    let merged = text(Role::Merge);
    let line = merged.lines().nth(fault.line.saturating_sub(1) as usize).unwrap_or_default();
    let copies = |side| text(Role::Of(side)).lines().filter(|own| *own == line).count();
    let author =
        if copies(Side::A) > copies(Side::B) || !comparison.touches(Side::B, file) { Side::A } else { Side::B };
    let source = fault.source.unwrap_or_else(|| file.into());
    let successor = successor(comparison, author.other(), &source, &fault.name);
    Clash {
        file: file.into(),
        line: fault.line,
        symbol,
        author,
        way: fault.way,
        name: fault.name,
        source,
        problem: fault.problem,
        successor,
    }
}

/// The symbol that `side` added to `file` with the most tokens in common with the one that it removed.
fn successor(comparison: &Comparison, side: Side, file: &str, name: &str) -> Option<Name> {
    let gone = comparison.removed(side).iter().find(|gone| gone.short_name() == name)?;
    let hashes = |symbol: &Sym| symbol.tokens.iter().map(|token| token.hash).collect::<BTreeSet<_>>();
    let old = hashes(gone);
    let likeness = |new: &Sym| 100 * old.intersection(&hashes(new)).count() / old.union(&hashes(new)).count().max(1);
    let added = comparison
        .changed(side)
        .filter(|new| new.kind == gone.kind && (new.name == gone.name || comparison.is_new(new)));
    let best = added.max_by_key(|new| (likeness(new), &*new.file == file)).filter(|new| likeness(new) >= 50)?;
    Some(if *best.file == *gone.file { best.name.clone() } else { format!("{} in {}", best.name, best.file).into() })
}

fn is_on_instance(root: &Root) -> bool {
    matches!(root, Root::This | Root::Super)
}
