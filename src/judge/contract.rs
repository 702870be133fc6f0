//! Judges code that one side added, by comparing that side with the merge.

use super::difference::{Difference, between, has_failed, is_accident, is_nothing, nonsense};
use super::{BROAD, Beneath, Course, MERGE, Origin, Severity, Signal, SignalKind, Trial, Way, of_side};
use crate::run::Seen;

/// The share of everyday inputs from which a change is broad, however seldom it shows above.
const SWEEPING: f64 = 0.7;
/// One input in this many.
const SELDOM: usize = 25;

pub fn signal(author: usize, trial: &Trial) -> Option<Signal> {
    let (own, target) = (of_side(author), trial.target);
    if trial.fails_to_load_merged(&[author]) {
        return Some(Signal { call: target, kind: SignalKind::Differs(Difference::Crash) });
    }
    let (before, after) = (trial.seen(own, target)?, trial.seen(MERGE, target)?);
    if after.get("unfinished").is_some() && trial.outcomes[own].heavy {
        return None;
    }
    // Once the scene is set differently, by a refusal or a crash, the target is no longer asked the same thing.
    let end = |world, call| trial.seen(world, call).map(|seen| seen.get("returned").is_some());
    if (0..target).any(|call| end(own, call) != end(MERGE, call)) {
        return None;
    }
    let at_target = between(before, after).map(|it| Signal { call: target, kind: SignalKind::Differs(it) });
    at_target.or_else(|| later_signal(own, trial).filter(|_| !has_failed(before)))
}

fn later_signal(own: usize, trial: &Trial) -> Option<Signal> {
    let [own_without, merged_without] = trial.without_target.as_ref()?;
    (trial.target + 1..trial.outcomes[own].calls.len()).find_map(|call| {
        let (with, merged) = (trial.seen(own, call)?, trial.seen(MERGE, call)?);
        let (without, merged_without) = (own_without.calls.get(call - 1)?, merged_without.calls.get(call - 1)?);
        let difference = between(with, merged)
            .filter(|it| *it >= Difference::Value && between(without, merged_without).is_none())?;
        let kind = match (with != without, merged != merged_without) {
            (true, false) => SignalKind::EffectLost,
            (false, true) => SignalKind::EffectGained,
            _ => SignalKind::Differs(difference),
        };
        Some(Signal { call, kind })
    })
}

/// The share of the sample on which a side and the merge differ, leaving out what the side could not take.
pub fn breadth(side: usize, trials: &[Trial]) -> Option<f64> {
    // Whether a function changes its arguments at all is a matter of contract, however seldom an input shows it.
    let has = |trial: &Trial, world, part| trial.seen(world, trial.target).is_some_and(|seen| seen.get(part).is_some());
    let answered = trials.iter().filter(|it| has(it, of_side(side), "returned") && has(it, MERGE, "returned"));
    let mutates = |world| answered.clone().any(|trial| has(trial, world, "arguments"));
    if mutates(of_side(side)) != mutates(MERGE) {
        return Some(1.0);
    }
    // A parser that answers nonsense with null or a negative code has refused it, as much as one that throws.
    let is_code = |value: &Seen| matches!(value.as_i64(), Some(-3..0));
    let is_sentinel = |value: &Seen| is_nothing(value) || is_code(value);
    let results = trials.iter().filter_map(|trial| trial.seen(of_side(side), trial.target)?.get("returned"));
    let gives_structures =
        results.clone().all(is_code) || results.filter(|it| !is_sentinel(it)).any(|it| it.is_array() || it.is_object());
    let (mut taken, mut differing) = (0, 0);
    for trial in trials.iter().filter(|trial| trial.origin == Origin::Sample) {
        let Some((own, merged)) = trial.seen(of_side(side), trial.target).zip(trial.seen(MERGE, trial.target)) else {
            continue;
        };
        let is_turned_away = own == merged && gives_structures && is_sentinel(&own["returned"]);
        if !has_failed(own)
            && !is_accident(own)
            && !is_turned_away
            && nonsense(own) == 0
            && (own.get("threw").is_none() || merged.get("threw").is_none())
        {
            taken += 1;
            differing += usize::from(between(own, merged) >= Some(Difference::Value));
        }
    }
    (taken >= trials.len().clamp(1, 6)).then(|| differing as f64 / taken as f64)
}

/// How grave a plain difference is, given the change beneath it.
pub fn by_cause(difference: Difference, trial: &Trial, is_broad: bool) -> Option<(Severity, Way)> {
    // An added field is harmless only as long as the code merely passes it on.
    let is_acted_on = difference == Difference::Addition && trial.course != Course::Same && trial.is_answered();
    let is_meant = is_broad || trial.origin == Origin::Authored || trial.course == Course::Abandoned;
    Some(match if is_acted_on { Difference::Value } else { difference } {
        Difference::Crash => (Severity::Conflict, Way::Crashes),
        Difference::Nonsense => (Severity::Conflict, Way::YieldsNonsense),
        Difference::Type => (Severity::Conflict, Way::ChangesType),
        Difference::Value if is_meant => (Severity::Conflict, Way::BrokenContract),
        Difference::Mended if trial.origin == Origin::Guided => return None,
        _ => (Severity::Review, Way::NarrowChange),
    })
}

pub fn weigh(
    author: usize,
    trials: &[Trial],
    signals: &[(usize, Signal)],
    beneath: Beneath,
) -> Vec<(usize, Severity, Way)> {
    let own = of_side(author);
    let differ = |own: &[_], merged: &[_]| {
        own.iter().zip(merged).any(|(own, merged)| between(own, merged) >= Some(Difference::Value))
    };
    // Whether the other side's change shows through the existing calls, with no help from the target.
    let shows_elsewhere = trials.iter().filter(|trial| !trial.repeats_target).any(|trial| {
        let before = |world: usize| trial.outcomes[world].calls.get(..trial.target).unwrap_or_default();
        let without = trial.without_target.as_ref().is_some_and(|[own, merged]| differ(&own.calls, &merged.calls));
        without || differ(before(own), before(MERGE))
    });
    let has_company = trials.iter().any(|trial| trial.outcomes[own].calls.len() > trial.target + 1);
    // State that changed its layout and nothing else: only code that reads it the old way can tell.
    let is_hidden =
        has_company && !shows_elsewhere && !beneath.is_entry && beneath.breadth == Some(0.0) && signals.len() >= 3;
    // A change to one kind of input among several is a corner after all, if that seldom shows in the new code.
    let is_felt = beneath.breadth >= Some(SWEEPING) || signals.len() * SELDOM > trials.len();
    // New code may also dwell on a corner, so its own share must be higher to overrule a measured one.
    let is_broad = beneath.adapted
        || beneath.breadth >= Some(BROAD) && is_felt
        || breadth(author, trials) >= Some(if beneath.breadth.is_some() { 0.5 } else { BROAD });
    let effect_survives = trials.iter().any(|trial| {
        let later = |outcome: &crate::run::Outcome, from| outcome.calls.get(from..).map(<[_]>::to_vec);
        trial
            .without_target
            .as_ref()
            .is_some_and(|[_, without]| later(&trial.outcomes[MERGE], trial.target + 1) != later(without, trial.target))
    });
    let of_effect =
        if shows_elsewhere && effect_survives && !beneath.adapted { Severity::Review } else { Severity::Conflict };
    let weigh = |&(index, signal): &(usize, Signal)| {
        let trial = &trials[index];
        let (severity, way) = match signal.kind {
            SignalKind::EffectLost => (of_effect, Way::EffectLost),
            SignalKind::EffectGained => (of_effect, Way::EffectGained),
            // The target may only have steered a later call into the other side's own, intended change.
            SignalKind::Differs(it) if signal.call > trial.target && signals.len() < 3 => by_cause(it, trial, false)?,
            SignalKind::Differs(it) => {
                by_cause(it, trial, is_broad || is_hidden && (trial.target > 0 || signal.call > trial.target))?
            }
            SignalKind::Clash(_) => return None,
        };
        Some((index, severity, way))
    };
    signals.iter().filter_map(weigh).collect()
}
