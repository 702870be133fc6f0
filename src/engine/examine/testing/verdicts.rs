//! Decides which failures on the merge are the merge's fault.

use std::collections::BTreeMap;

use super::Runs;
use crate::code::{Sym, World};
use crate::engine::examine::Lab;
use crate::engine::examine::findings::{self, End};
use crate::engine::examine::pairing::Pairing;
use crate::engine::examine::round::{Found, Round};
use crate::error::Result;
use crate::judge::Severity;
use crate::overlap::{Graph, Role, Side};
use crate::report::{ABSENT, Detail, Evidence, Finding, Kind, Place, Skip, SuiteResult};
use crate::run::suites::{Status, TestResult};

const MAX_EVIDENCE: usize = 5;

pub fn summary(world: &str, runs: &Runs) -> Vec<SuiteResult> {
    let of = |(suite, run): &(String, crate::run::suites::SuiteRun)| {
        let passed = run.results.iter().filter(|it| it.status == Status::Passed).count() as u32;
        let failed = run.results.iter().filter(|it| it.is_failure()).count() as u32;
        SuiteResult {
            suite: suite.clone(),
            world: world.into(),
            green: failed == 0 && run.trouble.is_none(),
            passed,
            failed,
        }
    };
    runs.iter().filter(|(_, run)| !run.results.is_empty() || run.trouble.is_none()).map(of).collect()
}

/// What a world says of a test that failed in the merge.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Passes,
    Fails,
    Absent,
    Unknown,
}

fn standing(runs: &Runs, failure: &TestResult) -> Standing {
    let all = || runs.iter().flat_map(|(_, run)| &run.results);
    let in_file = || all().filter(|it| it.file == failure.file);
    match in_file().find(|it| it.name == failure.name) {
        Some(same) if same.status == Status::Passed => Standing::Passes,
        Some(same) if same.is_failure() => Standing::Fails,
        Some(same) if same.message.is_empty() => Standing::Absent,
        Some(_) => Standing::Unknown,
        None if runs.iter().any(|(_, run)| run.trouble.is_some()) && in_file().next().is_none() => Standing::Unknown,
        // A world that cannot load the file, or compile, has not shown that it would pass.
        None if !failure.is_diagnostic && in_file().any(|it| it.is_failure() && it.name.is_empty()) => Standing::Fails,
        None if failure.is_diagnostic || failure.name.is_empty() && in_file().any(|it| it.status == Status::Passed) => {
            Standing::Passes
        }
        None => Standing::Absent,
    }
}

fn title(result: &TestResult) -> String {
    [result.file.as_str(), &result.name].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

/// Runs each side, and the merge again, with `run`. A failure counts if it passes on a side, fails on none, and repeats.
pub fn compare(
    lab: &Lab,
    pairing: &Pairing,
    failures: &[&TestResult],
    run: &(dyn Fn(&World) -> Result<Runs> + Sync),
    round: &mut Round,
) -> Result<()> {
    if failures.is_empty() {
        return Ok(());
    }
    lab.control.progress("running the failed tests on each side");
    let comparison = &pairing.comparison;
    let of = |side| run(comparison.world(Role::Of(side)));
    let (a, b) = rayon::join(|| of(Side::A), || of(Side::B));
    let sides = [a?, b?];
    Side::BOTH
        .into_iter()
        .for_each(|side| round.suites.extend(summary(&pairing.party(side).name(), &sides[side as usize])));

    let standings = |failure: &TestResult| sides.each_ref().map(|runs| standing(runs, failure));
    let suspects: Vec<_> = failures
        .iter()
        .filter(|it| !standings(it).contains(&Standing::Fails) && standings(it) != [Standing::Absent; 2])
        .collect();
    let again = if suspects.is_empty() { Runs::new() } else { run(comparison.merge())? };
    let mut by_file: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    let mut unsettled: BTreeMap<&str, _> = BTreeMap::new();
    for &&failure in &suspects {
        let on_sides = standings(failure);
        let reason = match standing(&again, failure) {
            _ if on_sides.contains(&Standing::Unknown) => "it fails on the merge, and could not be run on each side",
            Standing::Fails => {
                by_file.entry(&failure.file).or_default().push((failure, on_sides));
                continue;
            }
            _ => "it is flaky: it failed on the merge once, and not again",
        };
        lab.note_unrepeatable();
        unsettled.entry(&failure.file).or_insert((failure, reason));
    }
    // What fails under a stand-in is a skip already, whose remedy is the real framework.
    let stood_in = |file: &str| {
        sides
            .iter()
            .chain([&again])
            .flatten()
            .any(|(_, run)| run.stood_in_because.is_some() && run.results.iter().any(|it| it.file == file))
    };
    for (file, (failure, reason)) in unsettled.into_iter().filter(|(file, _)| !stood_in(file)) {
        round.skips.push(Skip {
            file: file.into(),
            symbol: title(failure),
            reason: reason.into(),
            remedy: "Make it reliable, or check again with a longer deadline.".into(),
            branches: pairing.branches_behind(lab, &[file]),
        });
    }
    let inherited: Vec<_> = failures.iter().filter(|it| standings(it).contains(&Standing::Fails)).collect();
    if let Some(first) = inherited.first() {
        let (count, cause) = (inherited.len(), first.message.lines().next().unwrap_or_default());
        round.notes.push(format!(
            "Tests that fail on a branch as well, so not because of the merge: {count}. The first is {}: {cause}",
            title(first)
        ));
    }
    by_file.into_iter().for_each(|(file, failures)| report(lab, pairing, file, &failures, round));
    Ok(())
}

fn report(lab: &Lab, pairing: &Pairing, file: &str, failures: &[(&TestResult, [Standing; 2])], round: &mut Round) {
    let comparison = &pairing.comparison;
    let evidence = |(failure, sides): &(&TestResult, [Standing; 2])| {
        let [a, b] = sides.map(|side| if side == Standing::Passes { "passes" } else { ABSENT }.to_owned());
        Evidence {
            input: title(failure),
            detail: Detail { base: ABSENT.into(), a, b, m: format!("fails: {}", failure.message) },
        }
    };
    let evidence: Vec<_> = failures.iter().take(MAX_EVIDENCE).map(evidence).collect();
    let graph = Graph::new(comparison.merge(), std::iter::empty());
    let reach = graph.reach_from(comparison.merge().symbols(file), &[]);
    let reached: Vec<&Sym> = reach.steps.iter().map(|step| &step.symbol).collect();
    let explains = |it: &&mut Found| {
        let is_named = || it.finding.kind == Kind::Link && failures[0].0.message.contains(&it.finding.changed_symbol);
        it.finding.kind != Kind::Test && (reached.iter().any(|symbol| it.is_at(&findings::place(symbol))) || is_named())
    };
    if let Some(known) = round.findings.iter_mut().find(explains) {
        if known.severity == Severity::Review {
            (known.severity, known.finding.kind) = (Severity::Conflict, Kind::Test);
            known.finding.explanation += &format!(" A test in {file} passes before the merge and fails after it.");
            known.finding.remedy = format!(
                "Adapt `{}` so that the test passes, then verify the repair with `patch`.",
                known.finding.symbol
            );
        }
        let room = (2 * MAX_EVIDENCE).saturating_sub(known.finding.evidence.len());
        round.failed_tests.push(file.into());
        return known.finding.evidence.extend(evidence.into_iter().take(room));
    }
    let (first, sides) = failures[0];
    let is_author = |side: &Side| {
        sides[*side as usize] == Standing::Passes
            && (comparison.touches(*side, file) || !comparison.touches(side.other(), file))
    };
    let author =
        Side::BOTH.into_iter().find(|side| is_author(side) && sides[side.other() as usize] != Standing::Passes);
    let author = author.or(Side::BOTH.into_iter().find(is_author)).unwrap_or(Side::A);
    let unnamed = |file: &str, symbol: &str| End {
        place: Place { file: file.into(), line: 1, symbol: symbol.into() },
        symbol: None,
    };
    let changed =
        reached.iter().copied().find(|symbol| comparison.has_changed(author.other(), symbol) && &*symbol.file != file);
    let likeness = |other: &&str| {
        (
            crate::code::extension(other) == crate::code::extension(file),
            crate::code::folder(other) == crate::code::folder(file),
        )
    };
    let nearest = comparison.files(author.other()).max_by_key(likeness).unwrap_or(file);
    let cause = changed.map_or_else(|| unnamed(nearest, crate::code::file_name(nearest)), End::from);
    let name = if first.name.is_empty() { crate::code::file_name(file) } else { &first.name };
    let mut finding = findings::between(lab, pairing, author, unnamed(file, name), cause);
    finding.explanation = format!(
        "`{}` passes on {} and fails on the merge with {}, on a second run too.",
        title(first),
        finding.consumer,
        finding.producer
    );
    finding.remedy = "Repair the code so that it passes on the merge, then verify the repair with `patch`.".into();
    (finding.kind, finding.dominant_kind) =
        (Kind::Test, if first.is_diagnostic { "build-fails" } else { "test-fails" }.into());
    (finding.conflicting_inputs, finding.total_inputs, finding.evidence) =
        (failures.len() as u32, failures.len() as u32, evidence);
    round.failed_tests.push(file.into());
    let cause = |it: &Finding| (it.kind, it.changed_file.clone(), it.changed_symbol.clone());
    let found = Found { severity: Severity::Conflict, finding };
    match round.findings.iter_mut().find(|known| cause(&known.finding) == cause(&found.finding)) {
        Some(known) if !known.is_like(&found) => known.finding.also_affects.push(found.place()),
        _ => round.findings.push(found),
    }
}
