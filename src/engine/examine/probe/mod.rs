//! Runs one meeting: searches for inputs that reach both changes, judges what they show, and confirms it.

mod bench;
mod cause;
mod confirm;
mod course;
mod goals;
mod novelty;
mod recipes;
mod search;
mod sources;
mod supplied;

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use supplied::judge_calls;

use super::round::{Found, Met};
use super::testing::{Runs, Testing};
use super::{Lab, findings};
use crate::code::SymbolKind;
use crate::error::Result;
use crate::inputs::Value;
use crate::judge::{Subject, show};
use crate::overlap::{Comparison, Meeting, Role, Side};
use crate::report::{Probe, Skip};
use crate::run::Fault;
use bench::Bench;
use confirm::Confirmation;
use goals::Goals;
pub use goals::Line;
use search::Search;

pub struct Probed<'m> {
    pub met: &'m Met<'m>,
    pub meeting: &'m Meeting,
    pub found: Option<Found>,
    pub skip: Option<Skip>,
    pub probe: Option<Probe>,
    /// The lines of its goals that ran.
    ran: BTreeSet<Line>,
    /// For a skip that more inputs could settle: the groups of lines of which one each must run.
    pub unmet: Vec<Vec<Line>>,
}

/// A meeting that ran and showed nothing, with the versions of each file that it loaded.
#[derive(Serialize, Deserialize)]
struct Quiet {
    probe: Probe,
    ran: BTreeSet<Line>,
    touched: BTreeSet<String>,
    versions: String,
}

fn subject_of(comparison: &Comparison, meeting: &Meeting) -> Option<Subject> {
    let target = &meeting.target;
    // A new override takes calls that the class answered before.
    let inherits = |role| {
        let class = target.parent().filter(|_| target.kind == SymbolKind::Method);
        let members =
            class.and_then(|it| Some(comparison.world(role).all_members(&comparison.counterpart(role, &it)?)));
        members.is_some_and(|all| all.iter().any(|it| it.short_name() == target.short_name()))
    };
    let has = |role| comparison.counterpart(role, target).is_some() || inherits(role);
    match (has(Role::Fork), Side::BOTH.map(|side| has(Role::Of(side))), meeting.author) {
        (_, [true, false], _) => Some(Subject::Added(0)),
        (_, [false, true], _) => Some(Subject::Added(1)),
        (false, [true, true], author) => Some(Subject::Added(author.unwrap_or(Side::A) as usize)),
        (_, [false, false], _) => None,
        _ if meeting.is_direct() => Some(Subject::Shared),
        (_, _, Some(author)) => Some(Subject::Changed(author as usize)),
        (_, _, None) => Some(Subject::Untouched),
    }
}

/// `recorded` holds arguments that the target was given while tests ran.
pub fn probe<'m>(lab: &Lab, met: &'m Met<'m>, meeting: &'m Meeting, recorded: &[Vec<Value>]) -> Result<Probed<'m>> {
    let comparison = &met.pairing.comparison;
    let mut probed =
        Probed { met, meeting, found: None, skip: None, probe: None, ran: BTreeSet::new(), unmet: Vec::new() };
    let (Some(language), Some(subject)) = (meeting.target.language(), subject_of(comparison, meeting)) else {
        return Ok(probed);
    };
    let versions = |files: &BTreeSet<String>| {
        let blobs = |role| files.iter().map(move |file| comparison.world(role).blob(comparison.path(role, file)));
        lab.cache.key(&(files, bench::roles(subject).into_iter().flat_map(blobs).collect::<Vec<_>>()))
    };
    let sources = sources::Sources::of(comparison, meeting);
    let causes: Vec<_> =
        meeting.causes.iter().map(|it| (it.symbol.key(), Some(it.side) == meeting.author, it.tie)).collect();
    let most_work = search::most_work(met.meetings.len());
    let key = lab.cache.key(&(
        meeting.target.key(),
        causes,
        most_work,
        versions(&sources.files),
        &lab.request.calls,
        recorded,
    ));
    if let Some(quiet) = lab.cache.get::<Quiet>(&key).filter(|quiet| quiet.versions == versions(&quiet.touched)) {
        return Ok(Probed { probe: Some(quiet.probe), ran: quiet.ran, ..probed });
    }

    if lab.control.is_over() {
        lab.note_unrepeatable();
        let skip =
            probed.skip_for(lab, "the check ran out of time".into(), "Check again: what did run is cached.".into());
        return Ok(Probed { skip: Some(skip), ..probed });
    }
    let mut bench = Bench::new(lab.runners.session(language, lab.control)?, comparison, subject, meeting.stateful);
    bench.writers = Some(&meeting.writers);
    let goals = Goals::of(met, meeting, &*bench.session.driver);
    let examples = sources.examples(comparison, meeting);
    let search = loop {
        let mut search = Search::new(lab, meeting, &examples, &sources, &bench, recorded);
        let Some(suspicion) = search.run(&mut bench, &goals, most_work)? else { break search };
        match confirm::confirm(&mut bench, &search, &suspicion.ruling)? {
            Confirmation::Confirmed(shown) => probed.found = Some(suspicion.report(lab, met, &bench, &search, &shown)),
            // An earlier case left something behind that no reading of the code foresaw.
            Confirmation::Vanished if bench.writers.take().is_some() => {
                bench.fresh = true;
                continue;
            }
            Confirmation::Vanished | Confirmation::Varies => {
                let reason =
                    "its result varies from run to run, and that hides the only difference between the worlds".into();
                probed.skip =
                    Some(probed.skip_for(lab, reason, "Pass `check` a promise about what does not vary.".into()));
            }
        }
        break search;
    };

    let valid = search.trials.iter().filter(|trial| trial.is_valid()).count();
    probed.ran = goals.lines_run(&search.trials);
    if valid > 0 || probed.found.is_some() {
        let (lines_run, lines_not_run) = goals.changed_lines(&probed.ran);
        let place = findings::place(&meeting.target);
        probed.probe = Some(Probe {
            file: place.file,
            symbol: place.symbol,
            inputs: search.trials.len() as u32,
            lines_run,
            lines_not_run,
        });
    }
    if probed.found.is_none() && probed.skip.is_none() {
        probed.unmet = goals.unmet(&search.trials);
        if probed.unmet.is_empty() {
            let wishes = goals.unmet_wishes(&search.trials);
            let unseen = cause::changes_behaviour_at(&mut bench, &search, &wishes)?;
            probed.skip = unseen.map(|((file, line), shown)| {
                let reason = format!(
                    "none of {} inputs took the new branch at {file}:{line}, which changes `{shown}`",
                    search.trials.len()
                );
                probed.skip_for(lab, reason, adapt_call(&search, &bench))
            });
        }
    }
    if probed.found.is_none() && probed.skip.is_none() {
        probed.skip =
            why_skipped(&search, &bench, &probed.unmet).map(|(reason, remedy)| probed.skip_for(lab, reason, remedy));
    }
    if bench.session.was_cut_short {
        lab.note_unrepeatable();
    } else if let (None, None, Some(probe)) = (&probed.found, &probed.skip, probed.probe.clone()) {
        let touched = std::mem::take(&mut bench.session.touched);
        lab.cache.put(&key, &Quiet { probe, ran: probed.ran.clone(), versions: versions(&touched), touched });
    }
    Ok(probed)
}

fn first_call(search: &Search, bench: &Bench) -> String {
    search.cases.first().map(|case| bench.session.driver.print(case)).unwrap_or_default()
}

fn adapt_call(search: &Search, bench: &Bench) -> String {
    let call = serde_json::json!([{ "file": search.meeting.target.file, "code": first_call(search, bench) }]);
    format!("Pass `check` a call that reaches it, such as this one with other arguments: calls: {call}")
}

/// The real reason that a meeting did not run, and the remedy.
fn why_skipped(search: &Search, bench: &Bench, unmet: &[Vec<Line>]) -> Option<(String, String)> {
    let (first, fill_in) = (first_call(search, bench), adapt_call(search, bench));
    let faults = || {
        search.trials.iter().flat_map(|trial| trial.outcomes.iter().rev()).filter_map(|outcome| outcome.fault.as_ref())
    };
    if let Some(Fault::Lost(reason)) = faults().find(|fault| matches!(fault, Fault::Lost(_))) {
        return Some((
            reason.clone(),
            "Check again with a longer deadline, or pass `check` a promise that covers it.".into(),
        ));
    }
    let has_run = search.trials.iter().any(|trial| trial.is_valid());
    if has_run && unmet.is_empty() {
        return None;
    }
    Some(match faults().find(|fault| matches!(fault, Fault::Blocked(_)) || !has_run && **fault != Fault::Absent) {
        Some(Fault::Blocked(reason)) if reason.contains("not installed") => {
            (reason.clone(), "Install the project's dependencies in the checkout, and check again.".into())
        }
        Some(Fault::Blocked(reason)) => {
            (reason.clone(), "Pass `check` a promise that covers it: a test may do more than a probe.".into())
        }
        Some(Fault::Load(error)) => (
            format!("its module does not load: {error}"),
            "Mend that, or pass `check` a promise that sets up what the module needs.".into(),
        ),
        Some(Fault::Setup(error)) => (format!("no valid input was found: {error}"), fill_in),
        _ if has_run => {
            let lines: Vec<_> = unmet
                .iter()
                .filter_map(|group| group.first())
                .take(6)
                .map(|(file, line)| format!("{file}:{line}"))
                .collect();
            (format!("none of {} inputs reached {}", search.trials.len(), lines.join(", ")), fill_in)
        }
        _ => {
            let shown = search
                .trials
                .first()
                .map(|trial| show(&trial.outcomes[Role::Merge.index()], trial.target))
                .unwrap_or_default();
            (format!("no valid input was found: {first} {shown}"), fill_in)
        }
    })
}

impl Probed<'_> {
    fn skip_for(&self, lab: &Lab, reason: String, remedy: String) -> Skip {
        let files: Vec<_> = self.meeting.causes.iter().map(|cause| &*cause.symbol.file).collect();
        let place = findings::place(&self.meeting.target);
        Skip {
            file: place.file,
            symbol: place.symbol,
            reason,
            remedy,
            branches: self.met.pairing.branches_behind(lab, &files),
        }
    }

    fn is_met_by(&self, ran: &BTreeSet<Line>) -> bool {
        !self.unmet.is_empty() && self.unmet.iter().all(|group| group.iter().any(|line| ran.contains(line)))
    }
}

/// Lifts the skips whose lines ran after all: below another meeting, on arguments from the tests, or in passing tests.
pub fn settle_skips(lab: &Lab, probed: &mut [Probed], testing: &Testing, tested: &Runs) -> Result<()> {
    for index in 0..probed.len() {
        let (own, target) = (&probed[index], &probed[index].meeting.target);
        let passes_through = |other: &&Probed| {
            other.ran.iter().any(|(file, line)| **file == *target.file && target.lines.contains(line))
        };
        if own.skip.is_some() && probed.iter().filter(passes_through).any(|other| own.is_met_by(&other.ran)) {
            probed[index].skip = None;
        }
    }
    let mut open: Vec<_> = probed.iter_mut().filter(|it| it.skip.is_some() && !it.unmet.is_empty()).collect();
    if open.is_empty() {
        return Ok(());
    }
    let watched = open.iter().flat_map(|it| {
        it.unmet.iter().flatten().map(|(file, _)| file.clone()).chain([it.meeting.target.file.to_string()])
    });
    let targets: Vec<_> = open.iter().map(|it| it.meeting.target.clone()).collect();
    let recording = testing.record(tested, &targets, watched.collect())?;
    open.par_iter_mut().try_for_each(|it| {
        let arguments = recording.arguments(&it.meeting.target);
        if !arguments.is_empty() {
            **it = probe(lab, it.met, it.meeting, &arguments)?;
        }
        let ran = it.unmet.iter().flatten().filter(|(file, line)| recording.has_run(file, *line)).cloned().collect();
        if it.is_met_by(&ran) && recording.has_entered(&it.meeting.target) {
            let skip = it.skip.take().unwrap_or_default();
            let probe = it.probe.get_or_insert(Probe { file: skip.file, symbol: skip.symbol, ..Probe::default() });
            let by_tests: Vec<_> = ran.iter().map(|(file, line)| format!("{file}:{line}")).collect();
            probe.lines_not_run.retain(|line| !by_tests.contains(line));
            probe.lines_run.extend(by_tests);
        }
        Ok(())
    })
}
