//! Source that probes cannot run: the project's own build and test commands, and a skip for what those leave out.

use std::collections::BTreeSet;

use super::Lab;
use super::pairing::Pairing;
use super::round::Round;
use super::testing::{self, Runs};
use crate::code::{MAX_SOURCE_BYTES, World, extension, file_name, is_foreign_source, language_of};
use crate::engine::Tests;
use crate::error::Result;
use crate::git::EntryKind;
use crate::overlap::{Comparison, Role, Side};
use crate::report::Skip;
use crate::run::suites::{ProjectCommand, Purpose, Stage, commands_for, run_command, type_check_commands};

/// These import scripts, and are imported by them.
const COMPONENTS: [&str; 4] = ["vue", "svelte", "astro", "coffee"];

fn is_source(file: &str) -> bool {
    is_foreign_source(file) || language_of(file).is_some()
}

fn run(lab: &Lab, world: &World, commands: &[ProjectCommand]) -> Result<Runs> {
    let stage = Stage::new(lab.repo, &world.files.tree)?;
    let runs = commands
        .iter()
        .map(|it| Ok((it.name.clone(), run_command(&stage, it, lab.control)?)))
        .collect::<Result<Runs>>()?;
    testing::note(lab, &runs);
    Ok(runs)
}

pub fn judge(lab: &Lab, merge: &World, pairings: &[Pairing], round: &mut Round) -> Result<()> {
    let both_have_source = |it: &&Pairing| Side::BOTH.into_iter().all(|side| it.comparison.files(side).any(is_source));
    let changed = pairings
        .iter()
        .filter(both_have_source)
        .flat_map(|it| Side::BOTH.into_iter().flat_map(|side| it.comparison.files(side)));
    let changed = Vec::from_iter(changed.map(String::from).collect::<BTreeSet<_>>());
    let mut commands = Vec::new();
    if lab.request.tests != Tests::None && !changed.is_empty() {
        commands = commands_for(&lab.world(lab.selection.base.commit)?.files.tree, &merge.files.tree, &changed)?;
    }
    if lab.request.tests == Tests::All && !pairings.is_empty() {
        commands.extend(type_check_commands(&merge.files.tree));
    }
    let (mut vouched, mut trouble) = (BTreeSet::new(), None);
    if !commands.is_empty() {
        lab.control.progress("running the project's commands");
        let merged = run(lab, merge, &commands)?;
        round.suites.extend(testing::summary("merge", &merged));
        for (command, (_, outcome)) in commands.iter().zip(&merged) {
            let has_run = if command.purpose == Purpose::Tests {
                outcome.ran_tests()
            } else {
                outcome.results.iter().all(|it| !it.is_failure())
            };
            vouched.extend(command.vouches_for.iter().filter(|_| has_run && outcome.trouble.is_none()));
            let Some(cause) = &outcome.trouble else { continue };
            trouble = Some(format!("`{}` did not finish: {cause}", command.name));
            if lab.request.tests == Tests::All || command.purpose == Purpose::Configured {
                let (reason, remedy) = (format!("it did not finish: {cause}"), "Mend that, and check again.".into());
                round.skips.push(Skip { symbol: command.name.clone(), reason, remedy, ..Skip::default() });
            }
        }
        let failing =
            commands.iter().zip(&merged).filter(|(_, (_, outcome))| outcome.results.iter().any(|it| it.is_failure()));
        let (failing, runs): (Vec<_>, Vec<_>) =
            failing.map(|(command, (_, outcome))| (command.clone(), outcome)).unzip();
        let failures: Vec<_> = runs.iter().flat_map(|outcome| &outcome.results).filter(|it| it.is_failure()).collect();
        let known = round.findings.len();
        for pairing in pairings {
            let is_touched = |side| {
                failures
                    .iter()
                    .any(|it| pairing.comparison.touches(side, &it.file) && pairing.answers_for(side, &it.file))
            };
            let is_last = std::ptr::eq(pairing, &pairings[pairings.len() - 1]);
            if round.findings.len() == known && (is_last || Side::BOTH.into_iter().any(is_touched)) {
                testing::compare(lab, pairing, &failures, &|world| run(lab, world, &failing), round)?;
            }
        }
        if round.findings.len() > known {
            return Ok(());
        }
    }
    for pairing in pairings {
        round.skips.extend(unrun(lab, pairing, &vouched, trouble.as_deref(), &mut round.notes));
    }
    Ok(())
}

/// Why a changed file cannot be probed, if it is source and cannot.
fn obstacle(comparison: &Comparison, file: &str) -> Option<String> {
    let merge = comparison.merge();
    if merge.files.tree.entry(file).is_some_and(|entry| entry.kind == EntryKind::Submodule) {
        return Some("it is a submodule, which a check never downloads".into());
    }
    if language_of(file).is_some() {
        let is_opaque = merge.outline(file)?.is_opaque();
        return is_opaque.then(|| format!("it is over {} MB, or nests too deeply", MAX_SOURCE_BYTES >> 20));
    }
    let differs = comparison.world(Role::Fork).blob(file) != merge.blob(file);
    (is_foreign_source(file) && differs).then(|| format!("probes do not run .{} files", extension(file)))
}

fn unrun(
    lab: &Lab,
    pairing: &Pairing,
    vouched: &BTreeSet<&String>,
    trouble: Option<&str>,
    notes: &mut Vec<String>,
) -> Vec<Skip> {
    let comparison = &pairing.comparison;
    let unrun = Side::BOTH.map(|side| {
        let files = comparison.files(side).filter(|file| !vouched.contains(&file.to_string()));
        files.filter_map(|file| Some((file, obstacle(comparison, file)?))).collect::<Vec<_>>()
    });
    let mut skips = Vec::new();
    for side in Side::BOTH {
        let theirs: Vec<_> = comparison.files(side.other()).filter(|file| is_source(file)).collect();
        for (file, obstacle) in unrun[side as usize].iter().filter(|(file, _)| pairing.answers_for(side, file)) {
            let mixes_with_scripts = !is_foreign_source(file) || COMPONENTS.contains(&extension(file));
            let may_meet = !unrun[side.other() as usize].is_empty()
                || theirs.iter().any(|other| mixes_with_scripts || extension(other) == extension(file));
            if !may_meet {
                notes.extend((!theirs.is_empty()).then(|| {
                    format!("The .{} changes were not run; the other side changed no such source.", extension(file))
                }));
                continue;
            }
            skips.push(Skip {
                file: file.to_string(),
                symbol: file_name(file).into(),
                reason: format!("{obstacle}, and {}", trouble.unwrap_or("no test command ran it")),
                remedy: "Give the project a test command in .quietclash.toml on the base branch, or run its tests on the merge.".into(),
                branches: pairing.branches_behind(lab, &[&[*file], &theirs[..]].concat()),
            });
        }
    }
    skips
}
