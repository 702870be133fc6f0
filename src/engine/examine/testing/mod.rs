//! The project's own tests as evidence: the merge runs first, and the sides only when something fails.

mod recording;
mod selection;
mod verdicts;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use recording::record;
pub use verdicts::{compare, summary};

use super::Lab;
use super::pairing::Pairing;
use super::round::{Met, Round};
use crate::code::{Sym, World, language_of};
use crate::error::Result;
use crate::overlap::Importers;
use crate::report::Skip;
use crate::run::Fidelity;
use crate::run::suites::{Stage, Status, SuiteRun, TestResult};
use selection::Chosen;

/// What each framework reported.
pub type Runs = Vec<(String, SuiteRun)>;

pub struct Testing<'t> {
    lab: &'t Lab<'t>,
    merge: &'t Arc<World>,
    met: &'t [Met<'t>],
    chosen: BTreeMap<String, Chosen>,
}

/// Runs those of `files` that a world has.
pub fn run(lab: &Lab, world: &World, files: &[String]) -> Result<Runs> {
    run_with(lab, world, files, Fidelity::Exact)
}

fn run_with(lab: &Lab, world: &World, files: &[String], fidelity: Fidelity) -> Result<Runs> {
    let mut by_language: BTreeMap<_, (_, Vec<String>)> = BTreeMap::new();
    for file in files.iter().filter(|file| world.blob(file).is_some()) {
        if let Some(language) = language_of(file) {
            by_language.entry(language.name()).or_insert((language, Vec::new())).1.push(file.clone());
        }
    }
    let mut runs = Runs::new();
    for (language, files) in by_language.into_values() {
        let stage = Stage::new(lab.repo, &world.files.tree)?;
        runs.extend(lab.runners.driver(language)?.run_tests(world, &stage, &files, fidelity, lab.control)?);
    }
    let withheld = lab.runners.withheld();
    runs.iter_mut().for_each(|(_, run)| excuse_missing_packages(run, &withheld));
    note(lab, &runs);
    Ok(runs)
}

/// A test that fails for want of a package that one side added says nothing about the merge.
fn excuse_missing_packages(run: &mut SuiteRun, withheld: &BTreeMap<String, String>) {
    for result in run.results.iter_mut().filter(|it| it.is_failure()) {
        let is_named = |package: &String| {
            result.message.split(['\'', '"']).any(|quoted| std::path::Path::new(quoted).starts_with(package))
        };
        if let Some((_, reason)) = withheld.iter().find(|(package, _)| is_named(package)) {
            (result.status, result.message) = (Status::Skipped, reason.clone());
            run.trouble.get_or_insert(reason.clone());
        }
    }
}

pub fn note(lab: &Lab, runs: &Runs) {
    for (_, run) in runs {
        lab.runners.note_guards(run.guards.iter().cloned());
        if run.was_cut_short() {
            lab.note_unrepeatable();
        }
    }
}

/// Says whether the suites are green on each side too, which is what makes a broken promise news.
pub fn report_sides(lab: &Lab, pairings: &[Pairing], round: &mut Round) -> Result<()> {
    const MOST_FILES: usize = 8;
    let ([pairing], ..=MOST_FILES) = (pairings, round.tests.len()) else { return Ok(()) };
    for party in &pairing.parties {
        if !round.tests.is_empty() && round.suites.iter().all(|suite| suite.world != party.name()) {
            round.suites.extend(summary(&party.name(), &run(lab, &*lab.world(party.commit)?, &round.tests)?));
        }
    }
    Ok(())
}

fn results_in<'r>(runs: &'r Runs, file: &'r str) -> impl Iterator<Item = &'r TestResult> + Clone {
    runs.iter().flat_map(|(_, run)| &run.results).filter(move |it| it.file == file)
}

/// Why some of a file's tests have no verdict.
fn why_unsettled(runs: &Runs, file: &str) -> Option<String> {
    let own = || results_in(runs, file);
    let has_verdict = own().any(|it| it.status == Status::Passed || it.is_failure() && !it.name.is_empty());
    let stopped = own().find(|it| it.status == Status::Skipped && !it.message.is_empty());
    let run = runs.iter().map(|(_, run)| run).find(|run| run.results.iter().any(|it| it.file == file));
    if let Some(cause) = run.and_then(|run| run.stood_in_because.as_ref()) {
        // The stand-in may be what makes it fail.
        let failure = stopped.or(own().find(|it| it.is_failure()));
        if let Some(failure) = failure {
            return Some(format!("{cause}. Without it: {}", failure.message));
        }
    }
    if let Some(stopped) = stopped {
        return Some(format!("{} {}", stopped.name, stopped.message).trim().into());
    }
    let mut troubles = runs.iter().filter_map(|(_, run)| run.trouble.as_ref());
    let trouble = troubles.clone().find(|it| it.contains(file)).or(troubles.next().filter(|_| !has_verdict));
    trouble.or(own().find(|it| it.is_failure() && !has_verdict).map(|it| &it.message)).cloned()
}

impl<'t> Testing<'t> {
    pub fn plan(
        lab: &'t Lab,
        merge: &'t Arc<World>,
        met: &'t [Met<'t>],
        importers: &dyn Fn() -> &'t Importers<'t>,
    ) -> Self {
        Self { lab, merge, met, chosen: selection::choose(lab.request.tests, merge, met, importers, lab.control) }
    }

    pub fn has_work(&self) -> bool {
        !self.chosen.is_empty()
    }

    pub fn run_merged(&self) -> Result<Runs> {
        self.lab.control.progress("running the tests");
        run_with(self.lab, self.merge, &self.chosen.keys().cloned().collect::<Vec<_>>(), Fidelity::Quick)
    }

    pub fn judge(&self, merged: Runs, round: &mut Round) -> Result<()> {
        let lab = self.lab;
        round.suites.extend(summary("merge", &merged));
        round.tests = self.chosen.keys().cloned().collect();
        let results = || merged.iter().flat_map(|(_, run)| &run.results);
        for (index, met) in self.met.iter().enumerate() {
            let is_ours =
                |file: &String| self.chosen.get(file).is_some_and(|chosen| chosen.comparisons.contains(&index));
            let failures: Vec<_> = results().filter(|it| it.is_failure() && is_ours(&it.file)).collect();
            let mut files: Vec<_> = failures.iter().map(|it| it.file.clone()).collect();
            files.dedup();
            compare(lab, met.pairing, &failures, &|world| run(lab, world, &files), round)?;
        }
        self.note_unsettled(&merged, round);
        Ok(())
    }

    /// A test without a verdict is a skip where the sides meet in it, and a note elsewhere.
    fn note_unsettled(&self, merged: &Runs, round: &mut Round) {
        let has_suite = merged.iter().any(|(_, run)| !run.results.is_empty());
        let left_out: BTreeSet<_> = merged.iter().flat_map(|(_, run)| &run.left_out).filter(|_| has_suite).collect();
        let mut unneeded = Vec::new();
        for (file, chosen) in self.chosen.iter().filter(|(file, _)| !round.failed_tests.contains(file)) {
            if left_out.contains(file) {
                unneeded.push(format!("{file}: it is no part of the project's own suite"));
                continue;
            }
            let Some(cause) = why_unsettled(merged, file) else { continue };
            let cause = cause.lines().take(4).collect::<Vec<_>>().join(" ");
            if !chosen.is_needed && !cause.contains("in time") && !cause.contains("timed out") {
                unneeded.push(format!("{file}: {cause}"));
                continue;
            }
            round.skips.push(Skip {
                file: file.clone(),
                symbol: crate::code::file_name(file).into(),
                reason: format!("these tests did not run: {cause}"),
                remedy: "Mend that and check again, or run them on the merge yourself and pass `tests: none`.".into(),
                branches: self.met[chosen.comparisons[0]].pairing.branches_behind(self.lab, &[file]),
            });
        }
        if let Some(first) = unneeded.first() {
            let count = unneeded.len();
            round.notes.push(format!(
                "Test files that did not run, and that the verdict does not rest on: {count}. The first is {first}"
            ));
        }
    }

    /// Runs again the tests that passed and may reach `targets`, noting what they do in `watched`.
    pub fn record(&self, merged: &Runs, targets: &[Sym], watched: BTreeSet<String>) -> Result<recording::Recording> {
        let reaches = |chosen: &Chosen| targets.iter().any(|target| chosen.reaches.contains(&target.key()));
        let passes = |file| results_in(merged, file).any(|it| it.status == Status::Passed);
        let useful = self.chosen.iter().filter(|(file, chosen)| reaches(chosen) && passes(file));
        let files: Vec<_> = useful.map(|(file, _)| file.clone()).collect();
        recording::record(self.lab, self.merge, &files, &Vec::from_iter(watched))
    }
}
