//! Promises: what a branch meant, as a test that must pass on that branch and on the merge.

use super::findings::{self, End};
use super::pairing::{Pairing, Set};
use super::round::{Found, Round};
use super::{Lab, intents, testing};
use crate::code::{World, language_of};
use crate::engine::Promise;
use crate::error::Result;
use crate::git::Tip;
use crate::judge::Severity;
use crate::overlap::{Graph, Side};
use crate::report::{ABSENT, Detail, Evidence, Kind, Place, PromiseResult, PromiseStatus, Skip, TestFile};
use crate::run::suites::Status;

enum Outcome {
    Passes,
    Fails(String),
    Errs(String),
    Unknown(String),
}

/// Every promise that a branch of `set`, or the base, makes.
pub fn all(lab: &Lab, set: &Set) -> Result<Vec<(Tip, Promise)>> {
    let mut all = Vec::new();
    for tip in set.branches.iter().chain([&lab.selection.base]) {
        let given =
            lab.request.promises.iter().chain(&lab.context.promises).filter(|promise| promise.branch == tip.name);
        for promise in given.cloned().chain(intents::promises(lab, tip)?) {
            all.extend((!all.iter().any(|(_, known)| *known == promise)).then(|| (tip.clone(), promise)));
        }
    }
    Ok(all)
}

fn with(world: &World, promise: &Promise) -> Result<World> {
    world.with_files(&[(promise.file.clone(), promise.code.clone().into_bytes())])
}

fn run(lab: &Lab, world: &World, promise: &Promise) -> Result<Outcome> {
    if language_of(&promise.file).is_none() {
        return Ok(Outcome::Unknown(format!("{} is in no language that promises can be written in", promise.file)));
    }
    let runs = testing::run(lab, &with(world, promise)?, std::slice::from_ref(&promise.file))?;
    let results = || runs.iter().flat_map(|(_, run)| &run.results);
    let first = |status| results().find(|it| it.status == status).map(|it| it.message.clone());
    Ok(match (first(Status::Failed), first(Status::Errored), runs.iter().find_map(|(_, run)| run.trouble.clone())) {
        (Some(message), ..) => Outcome::Fails(message),
        (_, Some(message), _) => Outcome::Errs(message),
        (.., Some(trouble)) => Outcome::Unknown(trouble),
        _ if first(Status::Passed).is_some() => Outcome::Passes,
        _ => Outcome::Unknown("it ran no test".into()),
    })
}

fn status(lab: &Lab, own: &World, merge: &World, promise: &Promise) -> Result<(PromiseStatus, String)> {
    use PromiseStatus::*;
    let (before, after) = rayon::join(|| run(lab, own, promise), || run(lab, merge, promise));
    let does_not_compile = language_of(&promise.file).and_then(|it| it.syntax_error(&promise.file, &promise.code));
    Ok(match (before?, after?) {
        _ if does_not_compile.is_some() => {
            (Inconclusive, format!("it does not compile: {}", does_not_compile.unwrap_or_default()))
        }
        (Outcome::Fails(message) | Outcome::Errs(message), _) => {
            (Invalid, format!("it fails on its own branch: {message}"))
        }
        (Outcome::Unknown(trouble), _) | (_, Outcome::Unknown(trouble)) => (Inconclusive, trouble),
        (_, Outcome::Passes) => (Kept, "it passes on its branch and on the merge".into()),
        (_, Outcome::Errs(message)) => {
            (Inconclusive, format!("on the merge it fails before any assertion does: {message}"))
        }
        (_, Outcome::Fails(message)) => match run(lab, merge, promise)? {
            Outcome::Fails(_) => (Broken, message),
            _ => (Inconclusive, "it is flaky: it failed on the merge once, and not again".into()),
        },
    })
}

pub fn judge(lab: &Lab, set: &Set, pairings: &[Pairing], round: &mut Round) -> Result<()> {
    let merge = set.result(lab)?;
    for (tip, promise) in all(lab, set)? {
        lab.control.progress("checking the promises");
        let (status, detail) = status(lab, &*lab.world(tip.commit)?, &merge, &promise)?;
        let makes_it =
            |pairing: &Pairing, side| pairing.party(side).members.iter().any(|member| member.name == tip.name);
        let sides = pairings
            .iter()
            .flat_map(|pairing| Side::BOTH.map(|side| (pairing, side)))
            .filter(|(pairing, side)| makes_it(pairing, *side));
        let party = sides
            .min_by_key(|(pairing, side)| pairing.party(*side).members.len())
            .or(pairings.first().map(|it| (it, Side::A)));
        let promised = with(&merge, &promise)?;
        let graph = Graph::new(&promised, std::iter::empty());
        let reached: Vec<_> =
            graph.reach_from(promised.symbols(&promise.file), &[]).steps.into_iter().map(|step| step.symbol).collect();
        match (status, party) {
            (PromiseStatus::Kept, _) => settle(lab, &promised, &promise, round)?,
            (PromiseStatus::Broken, Some((pairing, side))) => {
                let changed = |side| {
                    reached.iter().find(|it| pairing.comparison.has_changed(side, it) && *it.file != *promise.file)
                };
                let unnamed = || End {
                    place: Place { file: promise.file.clone(), line: 1, symbol: promise.text.clone() },
                    symbol: None,
                };
                let mut finding = findings::between(
                    lab,
                    pairing,
                    side,
                    unnamed(),
                    changed(side.other()).map_or_else(unnamed, End::from),
                );
                finding.id = findings::id((&finding.id, &promise.code, changed(side).map(|it| it.fingerprint())));
                finding.changes.retain(|hunk| hunk.file != promise.file);
                finding
                    .changes
                    .extend(changed(side).into_iter().flat_map(|own| findings::hunks(lab, pairing, side, &own.into())));
                let [a, b] = Side::BOTH.map(|it| if it == side { "passes" } else { ABSENT }.to_owned());
                let detail = Detail { base: ABSENT.into(), a, b, m: format!("fails: {detail}") };
                finding.evidence = vec![Evidence { input: promise.file.clone(), detail }];
                finding.explanation = format!(
                    "{} promises \"{}\". That holds on its branch, and fails on the merge.",
                    tip.name, promise.text
                );
                finding.remedy =
                    "Repair the code so that the promise holds on the merge, then verify the repair with `patch`."
                        .into();
                finding.test = Some(TestFile { file: promise.file.clone(), code: promise.code.clone() });
                (finding.kind, finding.dominant_kind, finding.conflicting_inputs, finding.total_inputs) =
                    (Kind::Promise, "broken-promise".into(), 1, 1);
                // The promise settles what the probes left open, and a committed one was run as a test too.
                round.findings.retain(|it| {
                    let is_settled = it.severity == Severity::Review
                        && reached.iter().any(|symbol| it.is_at(&findings::place(symbol)));
                    !is_settled && (it.finding.kind != Kind::Test || it.finding.file != promise.file)
                });
                round.findings.push(Found { severity: Severity::Conflict, finding });
            }
            _ => round.skips.push(Skip {
                file: promise.file.clone(),
                symbol: promise.text.clone(),
                reason: format!("the promise shows nothing: {detail}"),
                remedy: match status {
                    PromiseStatus::Invalid => "Rewrite it so that it passes on its own branch.",
                    _ => "Mend that, or write it as a plain script of assertions, which needs no framework.",
                }
                .into(),
                branches: vec![tip.name.clone()],
            }),
        }
        round.promises.push(PromiseResult {
            branch: promise.branch,
            text: promise.text,
            file: promise.file,
            status,
            detail,
        });
    }
    if round.promises.iter().any(|promise| promise.status == PromiseStatus::Broken) {
        testing::report_sides(lab, pairings, round)?;
    }
    Ok(())
}

/// A kept promise settles the skips whose lines it ran.
fn settle(lab: &Lab, promised: &World, promise: &Promise, round: &mut Round) -> Result<()> {
    if round.unmet.is_empty() {
        return Ok(());
    }
    let watched: std::collections::BTreeSet<_> =
        round.unmet.iter().flat_map(|(_, lines)| lines).flatten().map(|(file, _)| file.clone()).collect();
    let recording = testing::record(lab, promised, std::slice::from_ref(&promise.file), &Vec::from_iter(watched))?;
    for (skip, lines) in &round.unmet {
        if lines.iter().all(|group| group.iter().any(|(file, line)| recording.has_run(file, *line))) {
            round.skips.retain(|other| other != skip);
            round.notes.push(format!(
                "The promise in {} ran the lines of {} that no probe reached.",
                promise.file, skip.symbol
            ));
        }
    }
    Ok(())
}
