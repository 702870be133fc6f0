//! Which change lies behind what the trials show, and how broad that change is.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::bench::Bench;
use super::goals::{Goals, Line};
use super::recipes::{is_reshaped, recipe};
use super::search::Search;
use crate::code::{Key, Param, Pattern, Reference, Sym, SymbolKind};
use crate::engine::examine::round::{Found, Met};
use crate::engine::examine::{Lab, findings};
use crate::error::Result;
use crate::inputs::{Case, Generator, Mode};
use crate::judge::{self, Beneath, MERGE, Origin, Ruling, Severity, Signal, Subject, Trial, Way, show};
use crate::overlap::{Cause, Comparison, Role, Side, Tie};
use crate::report::{Detail, Evidence, Kind};

const SAMPLE: usize = 48;
const NEARLY_ALL: f64 = 0.9;
const MAX_MEASURED: usize = 4;

pub struct Suspicion {
    pub ruling: Ruling,
    cause: Cause,
}

/// A confirmed input, and the call of it that shows the finding.
pub struct Shown {
    pub case: Case,
    pub trial: Trial,
    pub signal: Signal,
}

pub fn suspect(
    bench: &mut Bench,
    search: &Search,
    goals: &Goals,
    measured: &mut FxHashMap<Key, Option<f64>>,
) -> Result<Option<Suspicion>> {
    let (comparison, meeting) = (bench.comparison, search.meeting);
    let Some(mut ruling) = judge::rule(bench.subject, &search.trials, Beneath::default()) else { return Ok(None) };
    let is_foreign = |cause: &Cause| match bench.subject {
        Subject::Added(author) | Subject::Changed(author) => cause.side as usize != author,
        Subject::Shared => cause.symbol == meeting.target,
        Subject::Untouched => true,
    };
    let foreign = || meeting.causes.iter().enumerate().filter(|(_, cause)| is_foreign(cause));
    let has_run =
        |(index, _): &(usize, &Cause)| ruling.trials.iter().any(|&trial| goals.passes(&search.trials[trial], *index));
    let mut candidates: Vec<_> = foreign().filter(has_run).map(|(_, cause)| cause).collect();
    if candidates.is_empty() {
        candidates.extend(foreign().map(|(_, cause)| cause));
    }
    candidates.sort_by_key(|cause| (comparison.is_new(&cause.symbol), cause.symbol.kind == SymbolKind::Constructor));
    candidates.truncate(MAX_MEASURED);
    let Some(mut cause) = candidates.first().copied() else { return Ok(None) };

    if bench.subject != Subject::Shared && (ruling.severity == Severity::Review || candidates.len() > 1) {
        let mut beneath = Beneath::default();
        for &candidate in &candidates {
            let breadth = match measured.get(&candidate.symbol.key()) {
                Some(&known) => known,
                None => measure(bench, search, candidate)?,
            };
            measured.insert(candidate.symbol.key(), breadth);
            if breadth > beneath.breadth
                && (beneath.breadth.is_none() || breadth > Some(2.0 * beneath.breadth.unwrap_or(0.0)))
            {
                (beneath.breadth, cause) = (breadth, if breadth > Some(0.0) { candidate } else { cause });
            }
        }
        let rewrote_several =
            candidates.iter().filter(|it| it.tie == Tie::State && !comparison.is_new(&it.symbol)).count() > 1;
        beneath.adapted = rewrote_several
            || has_new_contract(comparison, &cause.symbol)
            || comparison.adapted_users(cause.side, &cause.symbol);
        beneath.is_entry = cause.symbol.kind == SymbolKind::Statement;
        tracing::debug!(?beneath, ?cause.symbol);
        ruling = judge::rule(bench.subject, &search.trials, beneath).unwrap_or(ruling);
    }
    let constructor = meeting.target.parent().and_then(|class| comparison.merge().constructor(&class));
    // An input that is wrong for one of the worlds proves nothing by failing there.
    if search.recipe.is_retyped
        || constructor.iter().chain([&meeting.target]).any(|symbol| is_reshaped(comparison, symbol))
    {
        (ruling.severity, ruling.way) = (Severity::Review, Way::Combines);
    }
    Ok(Some(Suspicion { ruling, cause: cause.clone() }))
}

/// Whether a parameter has another name or default now, which a fix would have no need of.
fn has_new_contract(comparison: &Comparison, symbol: &Sym) -> bool {
    let before = comparison.counterpart(Role::Fork, symbol);
    let Some((old, new)) = before.as_ref().and_then(|it| it.function()).zip(symbol.function()) else { return false };
    let default = |param: &Param| match &param.pattern {
        Pattern::Default(_, value) => {
            Some((Vec::from_iter(value.literals().into_iter().cloned()), Reference::of(value)))
        }
        _ => None,
    };
    let differs = |(was, is): (&Param, &Param)| {
        was.name != is.name || default(was).zip(default(is)).is_some_and(|(was, is)| was != is)
    };
    old.params.iter().zip(&new.params).any(differs)
}

/// Whether a change below the target behaves differently by itself, so that some input may carry that up.
pub fn differs_beneath(bench: &mut Bench, search: &Search, measured: &mut FxHashMap<Key, Option<f64>>) -> Result<bool> {
    for cause in search.meeting.foreign_causes().filter(|cause| cause.tie == Tie::Certain).take(2) {
        if let Entry::Vacant(unknown) = measured.entry(cause.symbol.key()) {
            unknown.insert(measure(bench, search, cause)?);
        }
    }
    Ok(measured.values().any(|breadth| *breadth > Some(0.0)))
}

/// A line among `unreached` at which a changed function behaves differently, with a call of it that shows this.
///
/// A caller that passes only constants has reached all that it can.
pub fn changes_behaviour_at(
    bench: &mut Bench,
    search: &Search,
    unreached: &[(u32, &Line)],
) -> Result<Option<(Line, String)>> {
    let holds = |cause: &&Cause| {
        unreached.iter().any(|(_, (file, line))| **file == *cause.symbol.file && cause.symbol.lines.contains(line))
    };
    let is_open = |cause: &&Cause| cause.chain.windows(2).all(|link| !link[0].0.passes_constants_to(&link[1].0));
    for cause in search.meeting.foreign_causes().filter(holds).filter(is_open).take(2) {
        let before = cause.side.other();
        let recipe =
            recipe(bench.comparison, [Role::Merge, Role::Of(before)], &cause.symbol, search.meeting, search.examples);
        let mut generator = Generator::new(&recipe, Mode::Guided, 5);
        let cases: Vec<_> = (0..2 * SAMPLE).map(|_| generator.case()).collect();
        let subject = Subject::Added(before as usize);
        for (case, trial) in cases.iter().zip(bench.trials_as(subject, &cases.iter().collect::<Vec<_>>())?) {
            let taken = unreached.iter().find(|(id, _)| trial.outcomes[MERGE].hits.contains(id));
            if let Some((_, line)) = taken.filter(|_| trial.changes_an_answer(before as usize)) {
                return Ok(Some(((*line).clone(), bench.session.driver.print(case))));
            }
        }
    }
    Ok(None)
}

/// How broad a change is, on the fixed sample, at the changed function or else the nearest one above it.
fn measure(bench: &mut Bench, search: &Search, cause: &Cause) -> Result<Option<f64>> {
    let (comparison, before) = (bench.comparison, cause.side.other());
    let is_measurable = |symbol: &&Sym| {
        (symbol.is_callable() || symbol.wraps_function())
            && !symbol.name.contains('#')
            && comparison.counterpart(Role::Of(before), symbol).is_some()
    };
    for symbol in cause.chain.iter().rev().map(|(symbol, _)| symbol).filter(is_measurable).take(3) {
        if *symbol == search.meeting.target {
            return Ok(judge::breadth(before as usize, &search.trials));
        }
        let mut recipe = recipe(comparison, [Role::Of(before), Role::Merge], symbol, search.meeting, search.examples);
        recipe.preload = search.recipe.preload.iter().filter(|key| key.name.is_empty()).cloned().collect();
        let mut share_on = |mode, count| -> Result<_> {
            let mut generator = Generator::new(&recipe, mode, 3);
            let cases: Vec<_> = (0..if recipe.is_constant() { 1 } else { count }).map(|_| generator.case()).collect();
            let mut trials = bench.trials_as(Subject::Added(before as usize), &cases.iter().collect::<Vec<_>>())?;
            trials.iter_mut().for_each(|trial| trial.origin = Origin::Sample);
            Ok(judge::breadth(before as usize, &trials))
        };
        if let Some(breadth) = share_on(Mode::Sample, SAMPLE)? {
            return Ok(Some(breadth));
        }
        // It refuses the everyday inputs. Guided ones seek out corners, so only a change in nearly all of them counts.
        if let Some(breadth) = share_on(Mode::Guided, 2 * SAMPLE)?.filter(|share| *share >= NEARLY_ALL) {
            return Ok(Some(breadth));
        }
    }
    Ok(None)
}

pub fn evidence(input: String, trial: &Trial, call: usize) -> Evidence {
    let [base, a, b, m] = trial.outcomes.each_ref().map(|outcome| show(outcome, call));
    Evidence { input, detail: Detail { base, a, b, m } }
}

impl Suspicion {
    pub fn report(&self, lab: &Lab, met: &Met, bench: &Bench, search: &Search, shown: &[Shown]) -> Found {
        let (target, cause, driver) = (&search.meeting.target, &self.cause, &bench.session.driver);
        let mut finding =
            findings::between(lab, met.pairing, cause.side.other(), target.into(), (&cause.symbol).into());
        findings::describe(&mut finding, self.ruling.severity, self.ruling.way);
        finding.kind = if cause.symbol == *target { Kind::Direct } else { Kind::Contract };
        finding.chain = cause.chain.iter().map(|(symbol, _)| findings::place(symbol)).collect();
        if let (Subject::Untouched, Some(other)) =
            (bench.subject, search.meeting.causes.iter().find(|it| it.side != cause.side))
        {
            finding.changes.retain(|hunk| hunk.file == *cause.symbol.file && hunk.branch == finding.producer);
            finding.changes.extend(findings::hunks(lab, met.pairing, other.side, &(&other.symbol).into()));
            finding.branches = met.pairing.branches_behind(lab, &[&cause.symbol.file, &other.symbol.file]);
            finding.id = findings::id((&finding.id, other.symbol.fingerprint()));
            let (own, whose) = (format!("`{}` on {}", finding.symbol, finding.consumer), &finding.consumer);
            finding.explanation = finding.explanation.replacen(
                &own,
                &format!("In `{}`, {whose}'s `{}`", finding.symbol, other.symbol.name),
                1,
            );
        }
        (finding.conflicting_inputs, finding.total_inputs) =
            (self.ruling.trials.len() as u32, search.trials.len() as u32);
        let until = |it: &Shown| Case { calls: it.case.calls[..=it.signal.call].to_vec(), ..it.case.clone() };
        finding.evidence =
            shown.iter().map(|it| evidence(driver.print(&until(it)), &it.trial, it.signal.call)).collect();
        finding.test = shown.first().and_then(|it| {
            let meant_by = if let Way::Lost(side) | Way::Overridden(side) = self.ruling.way {
                Side::BOTH[side]
            } else {
                cause.side.other()
            };
            let expected = it.trial.outcomes[Role::Of(meant_by).index()].calls.get(it.signal.call)?;
            let title = format!("{} does what it did on {}", finding.symbol, met.pairing.party(meant_by).name());
            driver.test(bench.comparison.merge(), &it.case, it.signal.call, expected, &title)
        });
        Found { severity: self.ruling.severity, finding }
    }
}
