//! The four worlds of one comparison, and the symbols that each side changed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use similar::{Algorithm, DiffOp, capture_diff_slices_by_key};

use crate::code::{Binding, Key, Name, Outline, Root, Sym, SymbolKind, World, is_dependency, is_test_code};
use crate::error::Result;
use crate::git::{Entry, EntryKind};
use crate::memo::Memo;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    A,
    B,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Fork,
    Of(Side),
    Merge,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::A, Side::B];

    pub fn other(self) -> Side {
        Side::BOTH[1 - self as usize]
    }
}

impl Role {
    pub const ALL: [Role; 4] = [Role::Fork, Role::Of(Side::A), Role::Of(Side::B), Role::Merge];

    pub fn index(self) -> usize {
        match self {
            Role::Fork => 0,
            Role::Of(side) => 1 + side as usize,
            Role::Merge => 3,
        }
    }
}

/// Paths and keys are the merge's, except where a role says otherwise.
pub struct Comparison {
    worlds: [Arc<World>; 4],
    sides: [Changes; 2],
    changed_lines: Memo<(Side, Key, u32), BTreeSet<u32>>,
}

#[derive(Default)]
struct Changes {
    files: BTreeSet<String>,
    /// From the fork's path to the side's.
    renamed: BTreeMap<String, String>,
    /// The fork's symbols that are gone from their file.
    removed: Vec<Sym>,
    symbols: BTreeMap<Key, Sym>,
}

impl Comparison {
    /// The worlds are in the order of [`Role::ALL`].
    pub fn new(worlds: [Arc<World>; 4]) -> Result<Self> {
        let mut comparison = Self { worlds, sides: Default::default(), changed_lines: Memo::default() };
        let path =
            |end: Option<(String, Entry)>| end.filter(|(_, it)| it.kind != EntryKind::Folder).map(|(path, _)| path);
        for side in Side::BOTH {
            let (fork, tip) = (comparison.world(Role::Fork), comparison.world(Role::Of(side)));
            for change in fork.repo().changes(fork.commit, tip.commit)? {
                let (before, after) = (path(change.before), path(change.after));
                let changes = &mut comparison.sides[side as usize];
                changes.renamed.extend(before.clone().zip(after.clone()).filter(|(before, after)| before != after));
                changes.files.extend(after.or(before).filter(|path| !is_dependency(path)));
            }
        }
        for side in Side::BOTH {
            let renamed = &comparison.sides[side.other() as usize].renamed;
            let files = comparison.files(side).map(|path| renamed.get(path).map_or(path, String::as_str).to_owned());
            comparison.sides[side as usize].files = files.collect();
        }
        let files: BTreeSet<_> = Side::BOTH.into_iter().flat_map(|side| comparison.files(side)).collect();
        let versions: Vec<_> = Role::ALL.iter().flat_map(|&role| files.iter().map(move |&file| (role, file))).collect();
        versions.par_iter().for_each(|&(role, file)| drop(comparison.world(role).outline(comparison.path(role, file))));
        for side in Side::BOTH {
            comparison.sides[side as usize].removed = comparison.find_removed(side);
        }
        for side in Side::BOTH {
            comparison.sides[side as usize].symbols = comparison.find_changed(side);
        }
        Ok(comparison)
    }

    /// The same comparison with a repair in place of the merge. What the repair edits is judged as if both sides had.
    pub fn repaired(mut self, repaired: Arc<World>) -> Result<Self> {
        let merge = std::mem::replace(&mut self.worlds[Role::Merge.index()], repaired.clone());
        self.changed_lines = Memo::default();
        let files = merge.repo().changes(merge.commit, repaired.commit)?;
        let symbols = files.iter().flat_map(|file| repaired.symbols(file.path()));
        let edited: Vec<_> = symbols.filter(|it| merge.get(&it.key()).is_none_or(|old| !old.same_code(it))).collect();
        for side in &mut self.sides {
            side.files.extend(files.iter().map(|file| file.path().to_owned()));
            let kept = side.symbols.keys().filter_map(|key| repaired.get(key));
            side.symbols = kept.chain(edited.clone()).map(|symbol| (symbol.key(), symbol)).collect();
        }
        Ok(self)
    }

    pub fn world(&self, role: Role) -> &Arc<World> {
        &self.worlds[role.index()]
    }

    pub fn merge(&self) -> &Arc<World> {
        self.world(Role::Merge)
    }

    /// The files that a side added, changed or deleted.
    pub fn files(&self, side: Side) -> impl Iterator<Item = &str> {
        self.sides[side as usize].files.iter().map(String::as_str)
    }

    pub fn touches(&self, side: Side, file: &str) -> bool {
        self.sides[side as usize].files.contains(file)
    }

    /// What the merge has from `side` that the other side lacks.
    pub fn changed(&self, side: Side) -> impl Iterator<Item = &Sym> {
        self.sides[side as usize].symbols.values()
    }

    pub fn has_changed(&self, side: Side, symbol: &Sym) -> bool {
        self.sides[side as usize].symbols.contains_key(&symbol.key())
    }

    pub fn removed(&self, side: Side) -> &[Sym] {
        &self.sides[side as usize].removed
    }

    /// The name that a file of the merge has in another world.
    pub fn path<'p>(&'p self, role: Role, merged: &'p str) -> &'p str {
        let undone = Side::BOTH.into_iter().filter(|&side| role != Role::Merge && role != Role::Of(side));
        let mut renames = undone.flat_map(|side| &self.sides[side as usize].renamed);
        renames.find(|(_, after)| *after == merged).map_or(merged, |(before, _)| before)
    }

    /// The same symbol in another world, wherever it lies there.
    pub fn counterpart(&self, role: Role, symbol: &Sym) -> Option<Sym> {
        let world = self.world(role);
        world.symbol(self.path(role, &symbol.file), &symbol.name).or_else(|| {
            let movers = Side::BOTH.into_iter().filter(|&side| self.touches(side, &symbol.file));
            let mut gone = movers.flat_map(|side| self.removed(side));
            world.get(&gone.find(|old| old.name == symbol.name && old.kind == symbol.kind)?.key())
        })
    }

    pub fn is_new(&self, symbol: &Sym) -> bool {
        self.counterpart(Role::Fork, symbol).is_none()
    }

    /// The lines of `symbol` in the merge that come from `side`. A deletion counts as the line beside it.
    pub fn changed_lines(&self, side: Side, symbol: &Sym) -> BTreeSet<u32> {
        let compute = || self.lines_beyond(Role::Of(side.other()), symbol, symbol);
        self.changed_lines.get((side, symbol.key(), symbol.line()), compute)
    }

    /// Like [`Comparison::changed_lines`], in the side's own world.
    pub fn own_changed_lines(&self, side: Side, symbol: &Sym) -> BTreeSet<u32> {
        let own = self.counterpart(Role::Of(side), symbol);
        own.map(|own| self.lines_beyond(Role::Fork, symbol, &own)).unwrap_or_default()
    }

    fn lines_beyond(&self, role: Role, symbol: &Sym, version: &Sym) -> BTreeSet<u32> {
        let earlier = self.counterpart(role, symbol);
        let (old, new) = (earlier.as_ref().map_or(&[][..], |earlier| &earlier.tokens), &version.tokens);
        let (mut written, mut beside) = (BTreeSet::new(), BTreeSet::new());
        for op in capture_diff_slices_by_key(Algorithm::Myers, old, new, |token| token.hash) {
            let range = op.new_range();
            let lines: Vec<_> = new[range.clone()].iter().map(|token| token.line).filter(|&line| line > 0).collect();
            match op {
                DiffOp::Equal { .. } => {}
                _ if !lines.is_empty() => written.extend(lines),
                _ => {
                    // What follows the end of a block may run without it.
                    let ends_block = new.get(range.end).is_some_and(|next| next.hash == 0);
                    let after = if ends_block { &[] } else { &new[range.end..] };
                    let mut near = after.iter().chain(new[..range.start].iter().rev());
                    let only_structure = old[op.old_range()].iter().all(|token| token.line == 0);
                    let into = if only_structure { &mut beside } else { &mut written };
                    into.extend(near.find(|token| token.line > 0).map(|token| token.line));
                }
            }
        }
        if written.is_empty() { beside } else { written }
    }

    /// Whether `side` had to rewrite code or tests that already used `symbol`.
    pub fn adapted_users(&self, side: Side, symbol: &Sym) -> bool {
        let (fork, Some(old)) = (self.world(Role::Fork), self.counterpart(Role::Fork, symbol)) else { return false };
        let users = self.changed(side).filter(|user| *user != symbol);
        users
            .filter_map(|user| Some((self.counterpart(Role::Fork, user)?, self.counterpart(Role::Of(side), user)?)))
            .any(|(before, after)| {
                let ops =
                    capture_diff_slices_by_key(Algorithm::Myers, &before.tokens, &after.tokens, |token| token.hash);
                let lost = ops.iter().filter(|op| !matches!(op, DiffOp::Equal { .. }));
                let lost: Vec<_> = lost.flat_map(|op| &before.tokens[op.old_range()]).map(|token| token.line).collect();
                let mut uses = before.uses.iter().filter(|used| match fork.bind_in(&before, &used.reference) {
                    Binding::Symbol(target, _) => target == old,
                    _ => used
                        .reference
                        .path
                        .last()
                        .is_some_and(|name| old.owner.is_some() && **name == *old.short_name()),
                });
                // A test that only gained assertions was extended, not adapted.
                let in_test = is_test_code(&before.file);
                uses.any(|used| !in_test || lost.iter().any(|&line| line > 0 && line.abs_diff(used.line) <= 2))
            })
    }

    fn find_removed(&self, side: Side) -> Vec<Sym> {
        let (fork, tip) = (self.world(Role::Fork), self.world(Role::Of(side)));
        let gone = self.files(side).flat_map(|file| {
            let kept = tip.outline(self.path(Role::Of(side), file));
            let mut symbols = fork.symbols(self.path(Role::Fork, file));
            symbols.retain(|symbol| kept.as_ref().is_none_or(|kept| kept.get(&symbol.name).is_none()));
            symbols
        });
        gone.collect()
    }

    fn find_changed(&self, side: Side) -> BTreeMap<Key, Sym> {
        let (merge, mut changed) = (self.merge(), Vec::new());
        for file in self.files(side) {
            for symbol in merge.symbols(file) {
                let differs = |from: Role, to: Role| {
                    let version = |role| self.world(role).symbol(self.path(role, file), &symbol.name);
                    version(to).is_some_and(|to| version(from).is_none_or(|from| !from.same_code(&to)))
                };
                if differs(Role::Fork, Role::Of(side)) && differs(Role::Of(side.other()), Role::Merge) {
                    changed.push(symbol);
                }
            }
            changed.extend(self.redirected_exports(side, file));
        }
        // What is gone leaves its mark on what it belonged to, or acted on.
        for gone in self.removed(side).iter().filter(|gone| !is_test_code(&gone.file)) {
            let acted_on = gone.uses.iter().filter(|_| gone.kind == SymbolKind::Statement);
            let acted_on = acted_on.filter_map(|used| match &used.reference.root {
                Root::Global(name) => merge.symbol(&gone.file, name).filter(|value| value.holds_state()),
                _ => None,
            });
            let owner = gone.owner.as_ref().and_then(|owner| merge.symbol(&gone.file, owner));
            let inherits =
                |class: &Sym| merge.all_members(class).into_iter().find(|it| it.short_name() == gone.short_name());
            changed.extend(acted_on.chain(owner.and_then(|class| inherits(&class))));
        }
        changed.into_iter().map(|symbol| (symbol.key(), symbol)).collect()
    }

    /// The symbols that an existing export of `file` now stands for instead.
    fn redirected_exports(&self, side: Side, file: &str) -> Vec<Sym> {
        let version = |role| self.world(role).outline(self.path(role, file));
        let (Some(before), Some(after)) = (version(Role::Fork), version(Role::Of(side))) else { return Vec::new() };
        let source = |outline: &Outline, name: &Name| {
            let target = outline.exports.get(name)?;
            let Root::Global(local) = &target.root else { return Some(target.clone()) };
            Some(outline.imports.get(local).map_or(target, |import| &import.target).clone())
        };
        let redirected = after
            .exports
            .keys()
            .filter(|name| source(&before, name).is_some_and(|old| Some(old) != source(&after, name)));
        redirected.filter_map(|name| self.merge().bind_export(file, name).symbol()).collect()
    }
}
