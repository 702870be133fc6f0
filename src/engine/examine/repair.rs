//! Verifies a repair in a disposable world. Nothing is ever applied to a checkout.

use super::pairing::Set;
use super::round::{Found, Round};
use super::{Lab, promises};
use crate::code::{file_name, is_test_code};
use crate::error::{Error, Result};
use crate::judge::Severity;
use crate::report::{Kind, PromiseStatus, Repair, RepairItem};
use crate::run::suites::is_test_file;

/// A patch to one of these could switch off the tests that judge it.
fn configures_tests(path: &str) -> bool {
    const PREFIXES: [&str; 8] =
        ["jest.", "vitest.", "vite.config", ".mocharc", "conftest.", "pytest.ini", "tox.ini", ".quietclash"];
    PREFIXES.iter().any(|prefix| file_name(path).starts_with(prefix)) || path.starts_with(".quietclash/")
}

fn item(found: &Found) -> RepairItem {
    let it = &found.finding;
    RepairItem {
        id: it.id.clone(),
        file: it.file.clone(),
        symbol: it.symbol.clone(),
        explanation: it.explanation.clone(),
    }
}

pub fn verify(lab: &Lab, set: &Set, before: &Round, patch: &str) -> Result<Repair> {
    lab.control.progress("verifying the repair");
    let refused = |reason| Repair {
        reasons: vec![reason],
        remaining: before.findings.iter().map(item).collect(),
        ..Repair::default()
    };
    let repaired = match lab.repo.apply(set.merge, patch) {
        Ok(repaired) => repaired,
        Err(Error::Refused { cause, hint }) => return Ok(refused(format!("{cause}. {hint}"))),
        Err(other) => return Err(other),
    };
    let (promised, changes) = (promises::all(lab, set)?, lab.repo.changes(set.merge, repaired)?);
    let mut existing = changes.iter().filter_map(|change| change.before.as_ref()).map(|(path, _)| path.as_str());
    let judges = |path: &&str| {
        is_test_code(path) || is_test_file(path) || promised.iter().any(|(_, promise)| promise.file == *path)
    };
    if let Some(path) =
        existing.find(judges).or(changes.iter().map(|change| change.path()).find(|path| configures_tests(path)))
    {
        return Ok(refused(format!("it edits {path}, which is among the tests and promises that judge it")));
    }

    let after = Round::run(lab, &Set { repair: Some(repaired), ..set.clone() })?;
    let is_kept = |text: &String| after.promises.iter().any(|it| it.text == *text && it.status == PromiseStatus::Kept);
    let mends_promise = before.promises.iter().any(|it| it.status == PromiseStatus::Broken && is_kept(&it.text));
    let mut repair = Repair::default();
    for found in &before.findings {
        // Code that honours both intents matches neither side either, so there a promise that now holds decides.
        let is_settled = |it: &Found| mends_promise && it.finding.dominant_kind == "clash-both-broken";
        let stays =
            after.findings.iter().any(|it| it.is_like(found) && it.severity >= found.severity && !is_settled(it));
        let is_unrun = after.skips.iter().any(|skip| skip.file == found.finding.file && !before.skips.contains(skip));
        if stays || is_unrun { &mut repair.remaining } else { &mut repair.fixed }.push(item(found));
    }
    // What a broken promise hid, or a conflict became, is not new.
    let is_known = |it: &Found| {
        let was_there = |old: &Found| {
            old.is_like(it)
                || old.finding.kind == Kind::Promise
                || old.finding.also_affects.iter().any(|place| it.is_at(place))
        };
        before.findings.iter().any(|old| {
            old.is_like(it) && old.severity >= it.severity || it.severity == Severity::Review && was_there(old)
        })
    };
    repair.introduced = after.findings.iter().filter(|it| !is_known(it)).map(item).collect();
    let failing = |round: &Round| round.suites.iter().filter(|it| it.world == "merge").map(|it| it.failed).sum::<u32>();
    let tests_fail =
        after.findings.iter().any(|it| it.finding.evidence.iter().any(|shown| shown.detail.m.starts_with("fails: ")));
    let was_judged = |text: &String| {
        before
            .promises
            .iter()
            .any(|it| it.text == *text && matches!(it.status, PromiseStatus::Kept | PromiseStatus::Broken))
    };
    let unkept = after.promises.iter().any(|it| it.status != PromiseStatus::Kept && was_judged(&it.text));
    let unrun = after.skips.iter().find(|skip| before.skips.iter().all(|old| old.symbol != skip.symbol));
    let objections = [
        (repair.fixed.is_empty(), "it fixes nothing".to_owned()),
        (unkept, "a promise does not hold with it".into()),
        (tests_fail && !unkept || failing(&after) > failing(before), "tests fail with it".into()),
        (!repair.introduced.is_empty(), "it introduces a new finding".into()),
        (
            unrun.is_some(),
            unrun.map(|skip| format!("with it, {} did not run: {}", skip.symbol, skip.reason)).unwrap_or_default(),
        ),
    ];
    repair.reasons = objections.into_iter().filter(|(applies, _)| *applies).map(|(_, reason)| reason).collect();
    repair.verified = repair.reasons.is_empty();
    Ok(repair)
}
