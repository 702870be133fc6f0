//! Shrinks what was found, and runs it again from fresh state in a clean process.

use super::bench::Bench;
use super::cause::Shown;
use super::search::Search;
use crate::error::Result;
use crate::inputs::{Case, smaller};
use crate::judge::{Origin, Ruling, mask_unstable, signal};

const MAX_SHOWN: usize = 3;
const MAX_TRIED: usize = 6;
const SHRINK_ROUNDS: usize = 14;
const SHRINK_BATCH: usize = 20;

pub enum Confirmation {
    Confirmed(Vec<Shown>),
    /// It does not show when its case runs alone.
    Vanished,
    /// It shows only in parts that differ from run to run.
    Varies,
}

pub fn confirm(bench: &mut Bench, search: &Search, ruling: &Ruling) -> Result<Confirmation> {
    let mut order = ruling.trials.clone();
    let rank = |index: &usize| {
        let origin = search.trials[*index].origin;
        // The first of the sample is the plainest, and reads better than a shorter oddity.
        let is_plainest = search.trials.iter().position(|trial| trial.origin == Origin::Sample) == Some(*index);
        (origin != Origin::Authored, !is_plainest, origin != Origin::Sample, search.cases[*index].size())
    };
    order.sort_by_cached_key(rank);
    order.truncate(MAX_TRIED);
    let keeps_whole = search.trials[order[0]].origin == Origin::Authored;
    confirm_cases(bench, order.iter().map(|&index| &search.cases[index]).collect(), keeps_whole)
}

pub fn confirm_cases(bench: &mut Bench, cases: Vec<&Case>, keeps_whole: bool) -> Result<Confirmation> {
    let earlier = (std::mem::replace(&mut bench.fresh, true), bench.writers.take());
    let mut shown = showing(bench, &cases)?;
    shown.truncate(MAX_SHOWN);
    if let Some(first) = shown.first_mut().filter(|_| !keeps_whole) {
        shrink(bench, first)?;
    }
    // Only shrinking shows whether a change of receiver or a result passed on matters, and one that does not would mislead.
    let mut is_first = true;
    shown.retain(|it| {
        std::mem::take(&mut is_first) || it.case.calls.iter().all(|call| !call.adopts && !call.takes_previous())
    });
    (bench.fresh, bench.writers) = earlier;
    if shown.is_empty() {
        return Ok(Confirmation::Vanished);
    }
    let mut second = Bench::new(bench.session.in_clean_process()?, bench.comparison, bench.subject, true);
    // Worlds that take random numbers differently get different ones, which proves nothing.
    let draws = |it: &Shown| {
        it.trial
            .outcomes
            .iter()
            .filter(|it| it.fault.is_none() && !it.calls.is_empty())
            .map(|it| it.draws)
            .collect::<Vec<_>>()
    };
    second.seed = u32::from(shown.iter().map(draws).any(|draws| draws.windows(2).any(|pair| pair[0] != pair[1])));
    let again = second.trials(&shown.iter().map(|it| &it.case).collect::<Vec<_>>())?;
    let holds = |(it, again): &(Shown, _)| {
        let mut masked = it.trial.clone();
        mask_unstable(&mut masked, again);
        [&masked, again]
            .into_iter()
            .all(|trial| signal(bench.subject, trial).is_some_and(|found| found.is_like(&it.signal)))
    };
    let mut confirmed: Vec<_> = shown.into_iter().zip(again).filter(holds).map(|(it, _)| it).collect();
    confirmed.dedup_by(|a, b| a.case == b.case);
    bench.session.was_cut_short |= second.session.was_cut_short;
    Ok(if confirmed.is_empty() { Confirmation::Varies } else { Confirmation::Confirmed(confirmed) })
}

fn showing(bench: &mut Bench, cases: &[&Case]) -> Result<Vec<Shown>> {
    let trials = bench.trials(cases)?.into_iter().zip(cases);
    Ok(trials
        .filter_map(|(trial, &case)| Some(Shown { signal: signal(bench.subject, &trial)?, case: case.clone(), trial }))
        .collect())
}

fn shrink(bench: &mut Bench, shown: &mut Shown) -> Result<()> {
    for _ in 0..SHRINK_ROUNDS {
        let candidates = smaller(&shown.case);
        let found = showing(bench, &candidates.iter().take(SHRINK_BATCH).collect::<Vec<_>>())?;
        match found.into_iter().find(|it| it.signal.is_like(&shown.signal)) {
            Some(simpler) => *shown = simpler,
            None => break,
        }
    }
    Ok(())
}
