//! Any number of branches: which of them merge, which cause each finding, and which are safe together.

use std::collections::BTreeMap;

use super::pairing::Set;
use super::round::{Found, Round};
use super::{Lab, repair};
use crate::error::Result;
use crate::git::{Id, Merged, Tip};
use crate::judge::Severity;
use crate::overlap::unresolved_only_in;
use crate::report::{Held, Plan, Report, TextualConflict, Verdict};

const FEWEST_FOR_A_PLAN: usize = 3;

pub fn report(lab: &Lab) -> Result<Report> {
    let (base, branches) = (&lab.selection.base, &lab.selection.branches);
    let mut report = Report {
        base: base.name.clone(),
        branches: branches.iter().map(|tip| tip.name.clone()).collect(),
        commits: branches.iter().chain([base]).map(|tip| (tip.name.clone(), tip.commit.to_string())).collect(),
        ..Report::default()
    };
    lab.control.progress("merging");
    let set = merge_in_order(lab, &mut report.textual)?;
    let needs_plan = branches.len() >= FEWEST_FOR_A_PLAN;
    if !report.textual.is_empty() && !needs_plan {
        return Ok(report);
    }
    let mut rounds = Rounds { lab, done: BTreeMap::new() };
    let mut round = rounds.narrowed(&set)?;
    if let Some(patch) = &lab.request.patch {
        report.repair = Some(repair::verify(lab, &set, &round, patch)?);
    }
    if needs_plan {
        report.plan = Some(rounds.plan(set, &mut round, &report.textual)?);
    }
    round.fill(&mut report);
    Ok(report)
}

/// Merges each branch in turn, and leaves out the ones that git cannot merge.
fn merge_in_order(lab: &Lab, textual: &mut Vec<TextualConflict>) -> Result<Set> {
    let base = &lab.selection.base;
    let mut set = Set { branches: Vec::new(), merge: base.commit, repair: None };
    for tip in &lab.selection.branches {
        match lab.repo.merge(set.merge, tip.commit)? {
            Merged::Clean(merge) => {
                set.merge = merge;
                set.branches.push(tip.clone());
            }
            Merged::Conflicted(files) => {
                let clashes =
                    |other: &&Tip| matches!(lab.repo.merge(other.commit, tip.commit), Ok(Merged::Conflicted(_)));
                let mut against: Vec<_> =
                    if clashes(&base) { vec![base] } else { set.branches.iter().filter(clashes).collect() };
                if against.is_empty() {
                    against.extend(&set.branches);
                }
                let against = against.into_iter().map(|other| other.name.clone()).collect();
                textual.push(TextualConflict { branch: tip.name.clone(), against, files });
            }
        }
    }
    Ok(set)
}

struct Rounds<'l> {
    lab: &'l Lab<'l>,
    done: BTreeMap<Vec<String>, Round>,
}

impl Rounds<'_> {
    fn of(&mut self, set: &Set) -> Result<&Round> {
        let names: Vec<_> = set.branches.iter().map(|tip| tip.name.clone()).collect();
        if !self.done.contains_key(&names) {
            self.done.insert(names.clone(), Round::run(self.lab, set)?);
        }
        Ok(&self.done[&names])
    }

    /// The round for `set`, with each finding as the smallest set of branches that causes it shows it.
    fn narrowed(&mut self, set: &Set) -> Result<Round> {
        let mut round = self.of(set)?.clone();
        for found in
            round.findings.iter_mut().filter(|found| found.finding.parties.iter().any(|party| party.contains(" + ")))
        {
            *found = self.narrow(set, found.clone())?;
        }
        round.drop_repeats();
        Ok(round)
    }

    fn narrow(&mut self, set: &Set, mut found: Found) -> Result<Found> {
        let suspects: Vec<_> =
            set.branches.iter().filter(|tip| found.finding.branches.contains(&tip.name)).cloned().collect();
        let mut culprits = set.branches.clone();
        if let Some(again) = self.finds_again(&suspects, &found)? {
            (found, culprits) = (again, suspects);
        }
        for tip in culprits.clone() {
            let fewer: Vec<_> = culprits.iter().filter(|other| other.name != tip.name).cloned().collect();
            if let Some(again) = self.finds_again(&fewer, &found)? {
                (found, culprits) = (again, fewer);
            }
        }
        if !self.lab.control.is_over() {
            found.finding.branches = culprits.into_iter().map(|tip| tip.name).collect();
        }
        Ok(found)
    }

    fn finds_again(&mut self, branches: &[Tip], found: &Found) -> Result<Option<Found>> {
        let Some(set) = Set::of(self.lab, branches.to_vec())?.filter(|_| !self.lab.control.is_over()) else {
            return Ok(None);
        };
        Ok(self
            .of(&set)?
            .findings
            .iter()
            .find(|other| other.is_like(found) && other.severity >= found.severity)
            .cloned())
    }

    /// Holds branches back until the rest, checked together, are clean. What only a subset shows is added to `whole`.
    fn plan(&mut self, mut set: Set, whole: &mut Round, textual: &[TextualConflict]) -> Result<Plan> {
        let held_by_git = |it: &TextualConflict| Held {
            branch: it.branch.clone(),
            verdict: Verdict::Textual,
            reason: format!("git cannot merge {}", it.files.join(", ")),
            counterparts: it.against.clone(),
        };
        let (mut held, mut round): (Vec<_>, _) = (textual.iter().map(held_by_git).collect(), whole.clone());
        let everything = set.merge;
        loop {
            let before = held.len();
            hold_back(&set, &round, &mut held);
            if held.len() == before {
                hold_dependants(self.lab, &set, everything, &mut held)?;
            }
            if held.len() == before {
                return Ok(Plan { safe: set.branches.into_iter().map(|tip| tip.name).collect(), held });
            }
            self.lab.control.progress("checking the remaining branches together");
            set.branches.retain(|tip| held.iter().all(|it| it.branch != tip.name));
            let is_late = self.lab.control.is_over() && !set.branches.is_empty();
            let Some(remaining) = Set::of(self.lab, set.branches.clone())?.filter(|_| !is_late) else {
                let (verdict, reason) = match is_late {
                    true => (Verdict::Inconclusive, "time ran out before the rest could be checked together"),
                    false => (Verdict::Textual, "git cannot merge it without the branches that are held"),
                };
                let hold =
                    |tip: Tip| Held { branch: tip.name, verdict, reason: reason.into(), counterparts: Vec::new() };
                return Ok(Plan {
                    safe: Vec::new(),
                    held: held.into_iter().chain(set.branches.into_iter().map(hold)).collect(),
                });
            };
            (round, set) = (self.narrowed(&remaining)?, remaining);
            whole.findings.extend(round.findings.clone());
            whole.skips.extend(round.skips.clone());
            whole.drop_repeats();
        }
    }
}

/// Holds the branches that use something that only a held branch has.
fn hold_dependants(lab: &Lab, set: &Set, everything: Id, held: &mut Vec<Held>) -> Result<()> {
    let (base, merge, whole) = (lab.world(lab.selection.base.commit)?, lab.world(set.merge)?, lab.world(everything)?);
    for tip in set.branches.iter().filter(|_| set.merge != everything) {
        let changes = lab.repo.changes(lab.repo.fork(base.commit, tip.commit)?, tip.commit)?;
        if let Some(problem) =
            changes.iter().find_map(|change| unresolved_only_in(&merge, &[&whole, &base], change.path()))
        {
            let reason = format!("it needs a branch that is held: without that, {problem}");
            held.push(Held { branch: tip.name.clone(), verdict: Verdict::Conflict, reason, counterparts: Vec::new() });
        }
    }
    Ok(())
}

/// Holds one branch for each problem: the one with the most problems, or else the one that has to adapt.
fn hold_back(set: &Set, round: &Round, held: &mut Vec<Held>) {
    struct Problem<'r> {
        verdict: Verdict,
        branches: &'r [String],
        adapts: &'r str,
        reason: String,
    }
    let of_finding = round.findings.iter().map(|it| Problem {
        verdict: if it.severity == Severity::Conflict { Verdict::Conflict } else { Verdict::Review },
        branches: &it.finding.branches,
        adapts: &it.finding.consumer,
        reason: it.finding.explanation.clone(),
    });
    let of_skip = round.skips.iter().map(|it| Problem {
        verdict: Verdict::Inconclusive,
        branches: &it.branches,
        adapts: "",
        reason: format!("{} did not run: {}", it.symbol, it.reason),
    });
    let mut open: Vec<_> = of_finding.chain(of_skip).collect();
    open.sort_by_key(|problem| problem.verdict);
    while let Some(worst) = open.first() {
        let problems_of = |name: &String| open.iter().filter(|problem| problem.branches.contains(name)).count();
        let names = set
            .branches
            .iter()
            .map(|tip| &tip.name)
            .filter(|name| worst.branches.contains(name) || worst.branches.is_empty())
            .filter(|name| held.iter().all(|it| it.branch != **name));
        let Some(branch) = names.max_by_key(|name| (problems_of(name), *name == worst.adapts)).cloned() else { return };
        let mut counterparts: Vec<_> =
            open.iter().filter(|it| it.branches.contains(&branch)).flat_map(|it| it.branches).cloned().collect();
        counterparts.sort();
        counterparts.dedup();
        counterparts.retain(|other| *other != branch);
        held.push(Held { branch: branch.clone(), verdict: worst.verdict, reason: worst.reason.clone(), counterparts });
        open.remove(0);
        open.retain(|problem| !problem.branches.contains(&branch));
    }
}
