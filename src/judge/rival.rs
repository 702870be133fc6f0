//! Judges code that the fork has, by merging what the sides observe and comparing that with the merge.

use serde_json::{Value, json};

use super::contract::by_cause;
use super::difference::{Difference, failures, has_failed, is_refusal, nonsense, unworded};
use super::merge::{Clash, Four, clash};
use super::{BROAD, Beneath, FORK, MERGE, Origin, Severity, Signal, SignalKind, Subject, Trial, Way, of_side};

pub fn signal(trial: &Trial) -> Option<Signal> {
    if trial.fails_to_load_merged(&[0, 1]) {
        return Some(Signal { call: trial.target, kind: SignalKind::Clash(Clash::Crash) });
    }
    let at =
        |call| Some([trial.seen(FORK, call)?, trial.seen(1, call)?, trial.seen(2, call)?, trial.seen(MERGE, call)?]);
    let is_heavy = trial.outcomes[..MERGE].iter().any(|outcome| outcome.heavy);
    for call in 0..trial.outcomes[MERGE].calls.len() {
        let seen = at(call)?;
        let found =
            in_call(seen).filter(|_| call >= trial.target && !(is_heavy && seen[MERGE].get("unfinished").is_some()));
        if let Some(clash) = found {
            return Some(Signal { call, kind: SignalKind::Clash(clash) });
        }
        // After a call that went through in some worlds only, the later ones are not asked the same thing.
        if seen.iter().any(|it| it.get("returned").is_some() != seen[MERGE].get("returned").is_some()) {
            return None;
        }
    }
    None
}

fn in_call(seen @ [fork, a, b, merged]: Four) -> Option<Clash> {
    if a == fork && merged == b || b == fork && merged == a || has_failed(a) || has_failed(b) {
        return None;
    }
    let returns = |seen: &Value| seen.get("returned").is_some();
    if failures(merged) > failures(a).max(failures(b)) {
        return (returns(a) || returns(b)).then_some(Clash::Crash);
    }
    if nonsense(a) + nonsense(b) > 0 || has_failed(fork) || nonsense(fork) > 0 {
        return None;
    }
    if nonsense(merged) > 0 {
        return Some(Clash::Nonsense);
    }
    if seen.iter().all(|seen| returns(seen)) {
        let empty = [json!([]), json!({})];
        let part = |name: &str, absent| seen.map(|seen| seen.get(name).unwrap_or(absent));
        let later = (0..merged["then"].as_array().map_or(0, Vec::len))
            .find_map(|index| in_call(seen.map(|it| &it["then"][index])));
        // Null is a value like any other here, and not the lack of one.
        let nothing = json!({ "$": "undefined" });
        let returned = seen.map(|seen| Some(&seen["returned"]).filter(|it| !it.is_null()).unwrap_or(&nothing));
        return [clash(returned), clash(part("effects", &empty[0])), clash(part("arguments", &empty[1])), later]
            .into_iter()
            .flatten()
            .max();
    }
    by_refusals(seen)
}

/// Some world throws on purpose.
fn by_refusals([fork, a, b, merged]: Four) -> Option<Clash> {
    let [fork_threw, a_threw, b_threw, merged_threw] = [fork, a, b, merged].map(|seen| seen.get("threw").is_some());
    let sides = [a, b];
    match (fork_threw, [a_threw, b_threw], merged_threw) {
        (false, [false, false], true) => Some(Clash::Emerged { from_refusal: false }),
        (true, [true, true], false) => Some(Clash::Emerged { from_refusal: true }),
        (true, [false, false], true) => Some(Clash::Doubled),
        (true, [false, false], false) if a != b => {
            [merged == b, merged == a].iter().position(|&it| it).map(|loser| Clash::Contested { loser })
        }
        (true, [false, false], false) => (merged != a).then_some(Clash::Doubled),
        (_, [true, true], _) => None,
        (true, threw, true) => {
            let side = threw.iter().position(|threw| !threw)?;
            (unworded(merged) == unworded(fork)).then_some(Clash::Lost { side, to_refusal: true })
        }
        (true, threw, false) => {
            let side = threw.iter().position(|threw| !threw)?;
            let difference = super::difference::between(sides[side], merged).filter(|it| *it > Difference::Addition)?;
            Some(Clash::Altered { side, difference })
        }
        (false, threw, false) => Some(Clash::Lost { side: threw.iter().position(|threw| *threw)?, to_refusal: false }),
        (false, threw, true) => {
            let loser = threw.iter().position(|threw| !threw)?;
            (sides[loser] != fork).then_some(Clash::Overridden { loser, by_refusal: true })
        }
    }
}

/// How many inputs show a side's change, and on how many of them the merge is not just the other side.
fn survival(side: usize, trials: &[Trial]) -> (usize, usize) {
    let calls = |trial: &'_ Trial, world: usize| trial.outcomes[world].calls.get(trial.target..).map(<[_]>::to_vec);
    let is_usable = |trial: &&Trial| {
        trial.is_valid()
            && [FORK, 1, 2].iter().all(|&it| trial.seen(it, trial.target).is_some_and(|it| !has_failed(it)))
    };
    let shown: Vec<_> =
        trials.iter().filter(|it| it.shows(side) && calls(it, 1) != calls(it, 2)).filter(is_usable).collect();
    (shown.len(), shown.iter().filter(|trial| calls(trial, MERGE) != calls(trial, of_side(1 - side))).count())
}

/// Whether the merge's answer to an input that `side` refuses is one that the fork gave to many others.
fn is_old_shortcut(trial: &Trial, side: usize, trials: &[Trial]) -> bool {
    let Some((own, merged)) = trial.seen(of_side(side), trial.target).zip(trial.seen(MERGE, trial.target)) else {
        return false;
    };
    let is_old =
        |other: &&Trial| [FORK, of_side(side)].iter().all(|&world| other.seen(world, other.target) == Some(merged));
    let is_telling = merged.get("returned").is_some_and(|it| !is_refusal(it) && !it.is_boolean() && !it.is_number());
    own.get("threw").is_some() && is_telling && trials.iter().filter(is_old).count() >= 2
}

/// Whether each side only ever adds a fixed amount, as with two surcharges.
fn adds_constants(trials: &[Trial]) -> bool {
    fn deltas(fork: &Value, own: &Value, found: &mut Vec<i64>) {
        match (fork, own) {
            (Value::Object(fields), _) => fields.iter().for_each(|(name, it)| deltas(it, &own[name], found)),
            _ => found.extend(
                fork.as_f64()
                    .zip(own.as_f64())
                    .map(|(fork, own)| ((own - fork) * 1000.0).round() as i64)
                    .filter(|it| *it != 0),
            ),
        }
    }
    (0..2).all(|side| {
        let mut found = Vec::new();
        for trial in trials {
            let pair = trial.seen(FORK, trial.target).zip(trial.seen(of_side(side), trial.target));
            pair.into_iter().for_each(|(fork, own)| deltas(fork, own, &mut found));
        }
        found.sort_unstable();
        found.dedup();
        found.len() <= 3
    })
}

pub fn weigh(
    subject: Subject,
    trials: &[Trial],
    signals: &[(usize, Signal)],
    beneath: Beneath,
) -> Vec<(usize, Severity, Way)> {
    use Severity::{Conflict, Review};
    if signals.is_empty() {
        return Vec::new();
    }
    let survivals = [0, 1].map(|side| survival(side, trials));
    let is_gone = |side: usize| survivals[side].1 == 0;
    let is_mostly_gone = |side: usize| 2 * survivals[side].1 <= survivals[side].0;
    let both_show = survivals.iter().all(|(shown, _)| *shown > 0);
    let is_broad = beneath.adapted || beneath.breadth >= Some(BROAD);
    let adds_constants = adds_constants(trials);
    let weigh = |&(index, signal): &(usize, Signal)| {
        let (trial, SignalKind::Clash(clash)) = (&trials[index], signal.kind) else { return None };
        let is_authored = trial.origin == Origin::Authored;
        let fork_refused = trial.seen(FORK, signal.call).is_some_and(is_refusal);
        let is_opted_in = |side: usize| trial.uses_new[side] || fork_refused && trial.takes_new_branch[side];
        let uses_both = is_opted_in(0) && is_opted_in(1);
        let (severity, way) = match clash {
            Clash::Crash => (Conflict, Way::Crashes),
            Clash::Nonsense => (Conflict, Way::YieldsNonsense),
            Clash::Lost { side, .. } | Clash::Overridden { loser: side, .. }
                if is_gone(side) && survivals[side].0 > 1 =>
            {
                (Conflict, Way::Lost(side))
            }
            Clash::Contested { loser } => (Conflict, Way::Lost(loser)),
            Clash::Touching => (Review, Way::Touching),
            // A shortcut that goes round the other side's check is a loss, whatever it takes to reach it.
            Clash::Lost { side, to_refusal: false } if !trial.shows(1 - side) && subject == Subject::Shared => {
                (Conflict, Way::Lost(side))
            }
            _ if uses_both => return None,
            Clash::Doubled => {
                (if adds_constants && trial.uses_new.contains(&true) { Review } else { Conflict }, Way::Doubled)
            }
            // The other side only gave a new name to a case that has always gone round this check.
            Clash::Lost { side, .. } if trial.uses_new[1 - side] && is_old_shortcut(trial, side, trials) => {
                return None;
            }
            Clash::Lost { side, to_refusal } if is_authored || is_mostly_gone(side) && !to_refusal => {
                (Conflict, Way::Lost(side))
            }
            Clash::Lost { side, to_refusal: true } if !is_mostly_gone(side) => return None,
            Clash::Lost { side, .. } => (Review, Way::Lost(side)),
            Clash::Overridden { by_refusal: true, .. } => return None,
            Clash::Overridden { loser, .. } => (if is_authored { Conflict } else { Review }, Way::Overridden(loser)),
            // Each side lets more through, and this input needs both.
            Clash::Emerged { from_refusal: true } if both_show => return None,
            Clash::Emerged { .. } => {
                (if both_show && trial.origin == Origin::Guided { Review } else { Conflict }, Way::Emerges)
            }
            // One side lets the input through, and it uses the other's new option.
            Clash::Altered { side, difference }
                if fork_refused && trial.uses_new[1 - side] && difference <= Difference::Value =>
            {
                return None;
            }
            Clash::Altered { side, difference } => {
                by_cause(difference, trial, subject == Subject::Changed(side) && is_broad)?
            }
            Clash::Blended => (Review, Way::Combines),
            Clash::Mismatch { composes } => {
                let is_natural = composes && (adds_constants && !trial.is_pinned || trial.uses_new.contains(&true));
                match subject {
                    Subject::Untouched if composes => return None,
                    Subject::Shared if !is_natural => (Conflict, Way::MatchesNeither),
                    Subject::Changed(_) if is_broad && !is_natural => (Conflict, Way::MatchesNeither),
                    _ => (Review, Way::Combines),
                }
            }
        };
        Some((index, severity, way))
    };
    signals.iter().filter_map(weigh).collect()
}
