//! Compares the way through a side's own code, on that side and in the merge.

use crate::judge::{Course, MERGE, Trial, of_side};
use crate::overlap::{Comparison, Meeting, Role};
use crate::run::Driver;

/// Fewer inputs than this could take a branch on one side alone by chance.
const FEWEST_TAKERS: usize = 3;
/// Before this many inputs were made, a branch may only be waiting for its turn.
const FEWEST_MADE: usize = 140;

/// Each checkpoint of the target, as its author's world and the merge number it.
#[derive(Default)]
pub struct Checkpoints {
    author: usize,
    pairs: Vec<(u32, u32)>,
}

impl Checkpoints {
    pub fn of(comparison: &Comparison, driver: &dyn Driver, meeting: &Meeting) -> Option<Self> {
        // A table that grows leaves less to the fallback, which is what it is for.
        let has_logic = meeting.foreign_causes().any(|cause| cause.symbol.is_callable());
        let (author, target) = (meeting.author.filter(|_| has_logic)?, &meeting.target);
        let numbers = |role| {
            let symbol = comparison.counterpart(role, target).filter(|it| it.same_code(target))?;
            let unit = driver.unit(comparison.world(role), &symbol.file)?;
            let numbered = (unit.first..).zip(&unit.checkpoints);
            Some(
                numbered
                    .filter(|(_, it)| symbol.lines.contains(it.lines.start()))
                    .map(|(id, _)| id)
                    .collect::<Vec<_>>(),
            )
        };
        let (own, merged) = (numbers(Role::Of(author))?, numbers(Role::Merge)?);
        (own.len() == merged.len())
            .then(|| Self { author: author as usize, pairs: own.into_iter().zip(merged).collect() })
    }

    /// Sets the course of each trial whose result differs.
    pub fn mark(&self, trials: &mut [Trial], made: usize) {
        let own = of_side(self.author);
        let differs = |trial: &Trial| {
            !trial.is_unanimous && trial.is_valid() && trial.outcomes[own].calls != trial.outcomes[MERGE].calls
        };
        if !trials.iter().any(differs) {
            return;
        }
        let passes = |trial: &Trial, world: usize, id: &u32| trial.outcomes[world].hits.contains(id);
        let is_abandoned = |(on_side, merged): &&(u32, u32)| {
            trials.iter().filter(|trial| differs(trial) && passes(trial, own, on_side)).nth(FEWEST_TAKERS - 1).is_some()
                && !trials.iter().any(|trial| passes(trial, MERGE, merged))
        };
        let abandoned: Vec<_> = self.pairs.iter().filter(|_| made >= FEWEST_MADE).filter(is_abandoned).collect();
        for trial in trials.iter_mut().filter(|trial| differs(trial)) {
            let forks = |(on_side, merged): &(u32, u32)| passes(trial, own, on_side) != passes(trial, MERGE, merged);
            trial.course = match () {
                () if abandoned.iter().copied().any(forks) => Course::Abandoned,
                () if self.pairs.iter().any(forks) => Course::Other,
                () => Course::Same,
            };
        }
    }
}
