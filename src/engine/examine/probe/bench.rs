//! Runs cases in the worlds that their subject is judged by.

use crate::code::{Key, Sym};
use crate::error::Result;
use crate::inputs::Case;
use crate::judge::{MERGE, Subject, Trial};
use crate::overlap::{Comparison, Role, Side};
use crate::run::{Batch, Outcome, Session};

pub struct Bench<'b> {
    pub session: Session<'b>,
    pub comparison: &'b Comparison,
    pub subject: Subject,
    /// Modules are loaded again for each case.
    pub fresh: bool,
    /// A large program is loaded again only after a case that ran one of these. With `None`, after every case.
    pub writers: Option<&'b [Sym]>,
    pub seed: u32,
    pub watches_patterns: bool,
}

/// The merge first.
pub fn roles(subject: Subject) -> Vec<Role> {
    match subject {
        Subject::Added(author) => vec![Role::Merge, Role::Of(Side::BOTH[author])],
        _ => Role::ALL.into_iter().rev().collect(),
    }
}

impl<'b> Bench<'b> {
    pub fn new(session: Session<'b>, comparison: &'b Comparison, subject: Subject, fresh: bool) -> Self {
        Self { session, comparison, subject, fresh, writers: None, seed: 0, watches_patterns: false }
    }

    pub fn outcomes(&mut self, role: Role, cases: &[&Case]) -> Result<Vec<Outcome>> {
        let comparison = self.comparison;
        let find = |key: &Key| comparison.counterpart(role, &comparison.merge().get(key)?);
        let watches_patterns = self.watches_patterns && role == Role::Merge;
        let (world, driver) = (comparison.world(role), &self.session.driver);
        let entry = |writer: &Sym| {
            let writer = comparison.counterpart(role, writer)?;
            let unit = driver.unit(world, &writer.file)?;
            Some(unit.first + unit.entry_of(&writer)? as u32)
        };
        let writers = self.writers.filter(|_| self.fresh).map(|all| all.iter().filter_map(entry).collect::<Vec<_>>());
        let batch = Batch {
            world,
            find: &find,
            fresh: self.fresh,
            writers: writers.as_deref(),
            seed: self.seed,
            watches_patterns,
        };
        self.session.run(batch, cases)
    }

    pub fn trials(&mut self, cases: &[&Case]) -> Result<Vec<Trial>> {
        self.trials_as(self.subject, cases)
    }

    pub fn trials_as(&mut self, subject: Subject, cases: &[&Case]) -> Result<Vec<Trial>> {
        let repeats =
            |case: &Case| case.calls.iter().filter(|call| call.callee == case.calls[case.target].callee).count() > 1;
        let blank = |case: &&Case| Trial { target: case.target, repeats_target: repeats(case), ..Trial::default() };
        let mut trials: Vec<_> = cases.iter().map(blank).collect();
        for role in roles(subject) {
            for (trial, outcome) in trials.iter_mut().zip(self.outcomes(role, cases)?) {
                trial.outcomes[role.index()] = outcome;
            }
        }
        let others = &roles(subject)[1..];
        for trial in &mut trials {
            let merged = &trial.outcomes[MERGE];
            let agrees = |role: &Role| trial.outcomes[role.index()].calls == merged.calls;
            trial.is_unanimous = merged.fault.is_none() && others.iter().all(agrees);
        }
        if let Subject::Added(author) = subject {
            let puzzling: Vec<_> = trials
                .iter_mut()
                .zip(cases)
                .filter(|(trial, _)| !trial.is_unanimous && trial.differs_later(author))
                .collect();
            let shorter: Vec<_> = puzzling.iter().map(|(_, case)| case.without_call(case.target)).collect();
            let shorter: Vec<_> = shorter.iter().collect();
            let own = self.outcomes(Role::Of(Side::BOTH[author]), &shorter)?;
            for ((trial, _), pair) in
                puzzling.into_iter().zip(own.into_iter().zip(self.outcomes(Role::Merge, &shorter)?))
            {
                trial.without_target = Some(pair.into());
            }
        }
        Ok(trials)
    }
}
