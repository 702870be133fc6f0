//! Runs cases in the worlds that their subject is judged by.

use crate::code::Key;
use crate::error::Result;
use crate::inputs::Case;
use crate::judge::{Subject, Trial};
use crate::overlap::{Comparison, Role, Side};
use crate::run::{Batch, Outcome, Session};

pub struct Bench<'b> {
    pub session: Session<'b>,
    pub comparison: &'b Comparison,
    pub subject: Subject,
    /// Modules are loaded again for each case.
    pub fresh: bool,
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
        Self { session, comparison, subject, fresh, seed: 0, watches_patterns: false }
    }

    pub fn outcomes(&mut self, role: Role, cases: &[&Case]) -> Result<Vec<Outcome>> {
        let comparison = self.comparison;
        let find = |key: &Key| comparison.counterpart(role, &comparison.merge().get(key)?);
        let watches_patterns = self.watches_patterns && role == Role::Merge;
        let batch =
            Batch { world: comparison.world(role), find: &find, fresh: self.fresh, seed: self.seed, watches_patterns };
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
        if let Subject::Added(author) = subject {
            let puzzling: Vec<_> =
                trials.iter_mut().zip(cases).filter(|(trial, _)| trial.differs_later(author)).collect();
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
