//! From observations to findings. Pure: nothing here reads, writes or runs anything.

mod contract;
mod difference;
mod mask;
mod merge;
mod rival;
mod sequences;
mod show;
#[cfg(test)]
mod tests;

pub use contract::breadth;
pub use mask::mask_unstable;
pub use show::{show, show_value};

use crate::run::{Fault, Outcome, Seen};
use difference::Difference;
use merge::Clash;

/// A change shows on at least this share of everyday inputs when it is broad.
pub const BROAD: f64 = 0.3;

pub const FORK: usize = 0;
pub const MERGE: usize = 3;

/// Where a side's outcome stands among a trial's four.
pub fn of_side(side: usize) -> usize {
    1 + side
}

/// One input, in the fork, each side and the merge.
#[derive(Debug, Clone, Default)]
pub struct Trial {
    pub outcomes: [Outcome; 4],
    /// The call under test.
    pub target: usize,
    pub origin: Origin,
    /// The target is among the other calls too.
    pub repeats_target: bool,
    /// Whether the input uses an option, field or word that each side introduced.
    pub uses_new: [bool; 2],
    /// Whether it ran a branch that each side added.
    pub takes_new_branch: [bool; 2],
    /// Whether a side's result is a number that its change spells out, as a cap's or a waiver's is.
    pub is_pinned: bool,
    pub course: Course,
    /// Every world that ran it saw the same, which most inputs do. It spares comparing them again.
    pub is_unanimous: bool,
    /// The same calls less the target, on the author's side and in the merge.
    pub without_target: Option<[Outcome; 2]>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Origin {
    /// Written by one of the sides, or supplied by the caller.
    Authored,
    /// From the fixed sample.
    Sample,
    #[default]
    Guided,
}

/// The way that the merge takes through a side's own code, against the way that the side took.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Course {
    #[default]
    Same,
    Other,
    /// The side took a branch that no input takes in the merge.
    Abandoned,
}

/// What kind of code is being judged.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Subject {
    /// This side added it, so only that side and the merge have it.
    Added(usize),
    /// Both sides changed it.
    Shared,
    /// This side changed it, and the other changed what it uses.
    Changed(usize),
    /// Neither side touched it.
    Untouched,
}

/// What is known of the other side's change, below the code being judged.
#[derive(Debug, Clone, Copy, Default)]
pub struct Beneath {
    /// The share of everyday inputs on which it shows at the changed symbol.
    pub breadth: Option<f64>,
    /// Its author had to adapt existing callers or tests.
    pub adapted: bool,
    /// It is a statement that fills a table as its module loads.
    pub is_entry: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Review,
    Conflict,
}

/// What one input shows, and at which of its calls.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Signal {
    pub call: usize,
    kind: SignalKind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum SignalKind {
    Differs(Difference),
    /// The target affects a later call on its side and not in the merge.
    EffectLost,
    EffectGained,
    Clash(Clash),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Ruling {
    pub severity: Severity,
    pub way: Way,
    /// The trials that show it.
    pub trials: Vec<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Crashes,
    YieldsNonsense,
    ChangesType,
    /// The side whose change is gone.
    Lost(usize),
    Doubled,
    EffectLost,
    EffectGained,
    BrokenContract,
    MatchesNeither,
    Emerges,
    /// The side whose change gives way to the other's on some inputs.
    Overridden(usize),
    Touching,
    Combines,
    NarrowChange,
}

impl Signal {
    pub fn is_like(&self, other: &Signal) -> bool {
        self.kind == other.kind
    }
}

impl Trial {
    /// What a call did in a world, unless the case did not run there.
    fn seen(&self, world: usize, call: usize) -> Option<&Seen> {
        self.outcomes[world].calls.get(call)
    }

    /// Whether the target took the input, in the merge and on a side to compare that with.
    pub fn is_valid(&self) -> bool {
        let ran = |world| self.seen(world, self.target).is_some_and(|seen| !difference::has_failed(seen));
        ran(MERGE) && (ran(of_side(0)) || ran(of_side(1)))
    }

    /// Whether the target returned in every world that ran it.
    fn is_answered(&self) -> bool {
        (0..4).filter_map(|world| self.seen(world, self.target)).all(|seen| seen.get("returned").is_some())
    }

    /// Whether a side answered, and the merge gives another value.
    pub fn changes_an_answer(&self, side: usize) -> bool {
        let pair = self.seen(of_side(side), self.target).zip(self.seen(MERGE, self.target));
        pair.is_some_and(|(own, merged)| {
            self.is_answered() && difference::between(own, merged) >= Some(Difference::Value)
        })
    }

    /// Whether a side's own change shows on this input.
    pub fn shows(&self, side: usize) -> bool {
        let (fork, own) = (&self.outcomes[FORK].calls, &self.outcomes[of_side(side)].calls);
        !self.is_unanimous && !fork.is_empty() && !own.is_empty() && fork.get(self.target..) != own.get(self.target..)
    }

    /// Whether a call after the target differs, and so should be run without the target too.
    pub fn differs_later(&self, author: usize) -> bool {
        let later = |world: usize| self.outcomes[world].calls.get(self.target + 1..);
        later(of_side(author)).zip(later(MERGE)).is_some_and(|(own, merged)| own != merged)
    }

    fn fails_to_load_merged(&self, sides: &[usize]) -> bool {
        let loads = |side: &usize| self.outcomes[of_side(*side)].fault.is_none();
        matches!(self.outcomes[MERGE].fault, Some(Fault::Load(_))) && sides.iter().all(loads)
    }
}

pub fn signal(subject: Subject, trial: &Trial) -> Option<Signal> {
    match subject {
        _ if trial.is_unanimous => None,
        Subject::Added(author) => contract::signal(author, trial),
        _ => rival::signal(trial),
    }
}

/// The gravest thing that the trials show.
pub fn rule(subject: Subject, trials: &[Trial], beneath: Beneath) -> Option<Ruling> {
    let signals: Vec<_> =
        trials.iter().enumerate().filter_map(|(index, it)| Some((index, signal(subject, it)?))).collect();
    let weighed: Vec<_> = match subject {
        Subject::Added(author) => contract::weigh(author, trials, &signals, beneath),
        _ => rival::weigh(subject, trials, &signals, beneath),
    };
    let (severity, way) = weighed
        .iter()
        .map(|&(_, severity, way)| (severity, way))
        .min_by_key(|&(severity, way)| (std::cmp::Reverse(severity), way))?;
    let trials =
        weighed.iter().filter(|(_, it, how)| (*it, *how) == (severity, way)).map(|(index, ..)| *index).collect();
    Some(Ruling { severity, way, trials })
}
