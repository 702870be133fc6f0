//! Splits a set of branches into comparisons of two parties each.

use std::sync::Arc;

use rayon::prelude::*;

use super::Lab;
use crate::code::{Sym, World};
use crate::error::Result;
use crate::git::{Id, Merged, Tip};
use crate::overlap::{Comparison, Role, Side};

/// Branches that merge without a textual conflict, with what they merge to.
#[derive(Clone)]
pub struct Set {
    pub branches: Vec<Tip>,
    pub merge: Id,
    /// A repair to judge in place of the merge.
    pub repair: Option<Id>,
}

/// One branch, or the base merged with all the others.
pub struct Party {
    /// The base is among them only if it has moved.
    pub members: Vec<Tip>,
    pub commit: Id,
}

pub struct Pairing {
    pub comparison: Comparison,
    pub parties: [Party; 2],
    /// With several comparisons, the side that is a single branch. The rest's code has comparisons of its own.
    focus: Option<Side>,
    base: Arc<World>,
}

impl Party {
    pub fn name(&self) -> String {
        self.members.iter().map(|tip| tip.name.as_str()).collect::<Vec<_>>().join(" + ")
    }
}

impl Set {
    /// `None` when git cannot merge them.
    pub fn of(lab: &Lab, branches: Vec<Tip>) -> Result<Option<Self>> {
        let merged =
            merge_all(lab, std::iter::once(lab.selection.base.commit).chain(branches.iter().map(|tip| tip.commit)))?;
        Ok(merged.map(|merge| Self { branches, merge, repair: None }))
    }

    /// The world that is judged.
    pub fn result(&self, lab: &Lab) -> Result<Arc<World>> {
        lab.world(self.repair.unwrap_or(self.merge))
    }

    /// Each branch against the rest. A branch that git cannot set apart from the others comes back as an error.
    pub fn pairings(&self, lab: &Lab) -> Result<Vec<Result<Pairing, Tip>>> {
        let (base, count) = (&lab.selection.base, self.branches.len());
        let is_current = |tip: &Tip| lab.repo.contains(tip.commit, base.commit);
        let has_moved = self.branches.iter().map(is_current).collect::<Result<Vec<_>>>()?.contains(&false);
        let alone = |tip: &Tip| Party { members: vec![tip.clone()], commit: tip.commit };
        match (&self.branches[..], has_moved) {
            ([] | [_], false) => return Ok(Vec::new()),
            ([only], true) => return Ok(vec![Ok(self.pair(lab, [alone(base), alone(only)], None)?)]),
            ([a, b], false) => return Ok(vec![Ok(self.pair(lab, [alone(a), alone(b)], None)?)]),
            _ => {}
        }
        // The branches before each one and those after it are merged once, so N branches take about 3N merges.
        let commits: Vec<_> = self.branches.iter().map(|tip| tip.commit).collect();
        let running = |commits: &mut dyn Iterator<Item = &Id>| -> Result<Vec<Option<Id>>> {
            let mut merges = vec![Some(base.commit)];
            for &commit in commits.take(count - 1) {
                merges.push(
                    merges[merges.len() - 1].map(|so_far| merge_all(lab, [so_far, commit])).transpose()?.flatten(),
                );
            }
            Ok(merges)
        };
        let (before, after) = (running(&mut commits.iter())?, running(&mut commits.iter().rev())?);
        let against_rest = |(index, tip): (usize, &Tip)| {
            let others: Vec<_> = self.branches.iter().filter(|other| other.name != tip.name).cloned().collect();
            let halves = before[index].zip(after[count - 1 - index]);
            let commit = match halves.map(|(before, after)| merge_all(lab, [before, after])).transpose()?.flatten() {
                Some(commit) => Some(commit),
                None => Set::of(lab, others.clone())?.map(|set| set.merge),
            };
            let Some(commit) = commit else { return Ok(Err(tip.clone())) };
            let rest = Party { members: has_moved.then(|| base.clone()).into_iter().chain(others).collect(), commit };
            let (parties, focus) =
                if index == 0 { ([alone(tip), rest], Side::A) } else { ([rest, alone(tip)], Side::B) };
            self.pair(lab, parties, Some(focus)).map(Ok)
        };
        self.branches.par_iter().enumerate().map(against_rest).collect()
    }

    fn pair(&self, lab: &Lab, parties: [Party; 2], focus: Option<Side>) -> Result<Pairing> {
        let [a, b] = parties.each_ref().map(|party| party.commit);
        let mut comparison =
            Comparison::new([lab.world(lab.repo.fork(a, b)?)?, lab.world(a)?, lab.world(b)?, lab.world(self.merge)?])?;
        if let Some(repair) = self.repair {
            comparison = comparison.repaired(lab.world(repair)?)?;
        }
        Ok(Pairing { comparison, parties, focus, base: lab.world(lab.selection.base.commit)? })
    }
}

fn merge_all(lab: &Lab, commits: impl IntoIterator<Item = Id>) -> Result<Option<Id>> {
    let mut commits = commits.into_iter();
    let Some(mut merged) = commits.next() else { return Ok(None) };
    for commit in commits {
        match lab.repo.merge(merged, commit)? {
            Merged::Clean(clean) => merged = clean,
            Merged::Conflicted(_) => return Ok(None),
        }
    }
    Ok(Some(merged))
}

impl Pairing {
    pub fn party(&self, side: Side) -> &Party {
        &self.parties[side as usize]
    }

    /// Whether this comparison answers for what `side` did in `file`.
    pub fn answers_for(&self, side: Side, file: &str) -> bool {
        self.focus.is_none_or(|focus| focus == side)
            || self.base.blob(file) != self.comparison.world(Role::Fork).blob(file)
    }

    pub fn wants(&self, side: Side, symbol: &Sym) -> bool {
        self.answers_for(side, &symbol.file)
    }

    /// The members of a side that changed any of `files`, or else all of them.
    pub fn authors(&self, lab: &Lab, side: Side, files: &[&str]) -> Vec<&Tip> {
        let members = &self.party(side).members;
        let has_changed = |tip: &&Tip| {
            let since = if tip.commit == self.base.commit {
                Ok(self.comparison.world(Role::Fork).commit)
            } else {
                lab.repo.fork(tip.commit, self.base.commit)
            };
            let worlds = since.and_then(|since| Ok((lab.world(since)?, lab.world(tip.commit)?)));
            worlds.is_ok_and(|(before, after)| files.iter().any(|file| before.blob(file) != after.blob(file)))
        };
        let authors: Vec<_> = members.iter().filter(|tip| members.len() > 1 && has_changed(tip)).collect();
        if authors.is_empty() { members.iter().collect() } else { authors }
    }

    /// The branches whose code this comparison is about.
    pub fn own_branches(&self, lab: &Lab) -> Vec<String> {
        let sides = Side::BOTH.into_iter().filter(|&side| self.focus.is_none_or(|focus| focus == side));
        let names = sides.flat_map(|side| &self.party(side).members).map(|tip| tip.name.clone());
        names.filter(|name| *name != lab.selection.base.name).collect()
    }

    /// The branches that changed any of `files`, in the order given.
    pub fn branches_behind(&self, lab: &Lab, files: &[&str]) -> Vec<String> {
        let authors: Vec<_> = Side::BOTH.into_iter().flat_map(|side| self.authors(lab, side, files)).collect();
        let names = lab.selection.branches.iter().map(|tip| tip.name.clone());
        names.filter(|name| authors.iter().any(|tip| tip.name == *name)).collect()
    }
}
