//! Asks a model for a patch until a check verifies one. The patch goes to a file, and is never applied.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::excerpts::{Excerpts, unified};
use super::{Assistant, may_run_supplied_code, proposals, why};
use crate::code::{Library, World, is_test_code};
use crate::engine::CheckRequest;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::models::Question;
use crate::report::{Attempt, Finding, Kind, Mending, Report};

const MOST_FINDINGS: usize = 8;
const TASK: &str = "Repair the merge of these branches, so that every quoted finding goes away and each branch still \
    does what its author meant. Undo neither branch, special-case no input, and change as little as you can. The \
    quoted files are the merge's. Only those may be edited, and never a test. Your edits will be run against the \
    evidence, the promises and the project's tests.";

#[derive(Deserialize, JsonSchema)]
struct Proposal {
    /// What was wrong, and how the edits mend it, in one or two sentences.
    reasoning: String,
    edits: Vec<Edit>,
}

/// Models miscount the lines of a diff, so they name text to replace instead.
#[derive(Deserialize, JsonSchema)]
struct Edit {
    /// The path of a quoted file.
    file: String,
    /// Text that occurs in it exactly once.
    find: String,
    replace: String,
}

impl Assistant<'_> {
    /// Makes up to `most_attempts` patches, and writes the best verified one to the new file `output`.
    pub fn repair(&self, request: &CheckRequest, most_attempts: usize, output: &Path) -> Result<Mending> {
        may_run_supplied_code(request)?;
        ensure_free(output)?;
        let (request, report) = self.sharpen(request)?;
        let mut mending = Mending { report, attempts: Vec::new(), file: None };
        if mending.report.conflicts.is_empty() || !mending.report.textual.is_empty() {
            return Ok(mending);
        }
        let repo = Repo::open(&request.cwd)?;
        let selection = repo.select(request.base.as_deref(), &request.branches, request.worktrees)?;
        let merge = Library::new(repo.clone()).world(proposals::merged(&repo, &selection)?)?;
        let changed = repo.changes(selection.base.commit, merge.commit)?;
        let (mut question, editable) = brief(&mut mending.report, &merge, changed.iter().map(|change| change.path()));

        for number in 1..=most_attempts {
            self.control.progress(&format!("{} is writing patch {number}", self.model.name()));
            let patch_of = |proposal: &Proposal| patch(&proposal.edits, &merge, &editable);
            let proposal = match self.model.ask(&question, self.control, |proposal| patch_of(proposal).map(drop)) {
                Err(error @ Error::Refused { .. }) if number > 1 => {
                    mending.report.notes.push(format!("No patch {number}: {}", error.with_hint()));
                    break;
                }
                answer => answer?,
            };
            let patch = patch_of(&proposal).unwrap_or_default();
            let patched = self.run(&CheckRequest { patch: Some(patch.clone()), ..request.clone() })?;
            let outcome = patched.repair.unwrap_or_default();
            question = question.quoting(&format!("Patch {number}, which the quoted files do not include"), &patch);
            question = question.quoting(&format!("Why patch {number} fell short"), &format!("{:#}", json!(outcome)));
            let (written_by, reasoning) = (self.model.name(), proposal.reasoning);
            mending.attempts.push(Attempt { written_by, reasoning, patch, outcome });
            if mending.is_complete() {
                break;
            }
        }
        if let Some(best) = mending.best() {
            save(output, &best.patch)?;
            mending.file = Some(output.display().to_string());
        }
        Ok(mending)
    }
}

/// The question, and the files that an answer may edit.
fn brief<'a>(
    report: &mut Report,
    merge: &World,
    changed: impl Iterator<Item = &'a str>,
) -> (Question, BTreeSet<String>) {
    let findings = &report.conflicts[..report.conflicts.len().min(MOST_FINDINGS)];
    let question = findings.iter().fold(Question::new(TASK), why::quote);
    let mut files: BTreeSet<&str> = findings.iter().flat_map(Finding::places).map(|(file, _)| file).collect();
    // A failing test shows that something broke, but not where.
    if findings.iter().any(|finding| matches!(finding.kind, Kind::Test | Kind::Promise)) {
        changed.for_each(|path| _ = files.insert(path));
    }
    let mut excerpts = Excerpts::default();
    let (question, mut shown) = excerpts.with_imports(question, merge, &files);
    shown.retain(|path| !is_test_code(path) && !path.starts_with(".quietclash"));
    report.notes.extend(excerpts.note());
    (question, shown)
}

fn patch(edits: &[Edit], merge: &World, editable: &BTreeSet<String>) -> Result<String, String> {
    let mut versions: BTreeMap<&str, (String, String)> = BTreeMap::new();
    for Edit { file, find, replace } in edits {
        if !editable.contains(file) {
            return Err(format!("{file} is not one of the files that may be edited: {editable:?}"));
        }
        let (_, text) = versions.entry(file).or_insert_with(|| {
            let original = String::from_utf8_lossy(&merge.files.tree.read(file).unwrap_or_default()).into_owned();
            (original.clone(), original)
        });
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let [find, replace] = [find, replace].map(|part| part.replace("\r\n", "\n").replace('\n', newline));
        match text.matches(&find).count() {
            1 => *text = text.replace(&find, &replace),
            times => return Err(format!("{find:?} occurs {times} times in {file}, and must occur once")),
        }
    }
    let changed = versions.iter().filter(|(_, (before, after))| before != after);
    let patch: String = changed.map(|(file, (before, after))| unified(Some(file), before, Some(file), after)).collect();
    merge.repo().apply(merge.commit, &patch).map(|_| patch).map_err(|error| error.to_string())
}

/// Refuses before any model is paid for a patch that could not be saved.
fn ensure_free(output: &Path) -> Result<()> {
    let hint = "Name a new file in an existing folder with --output.";
    match output.parent().filter(|folder| *folder != "" && !folder.is_dir()) {
        Some(folder) => Err(Error::refused(format!("{} is not a folder", folder.display()), hint)),
        None if output.symlink_metadata().is_ok() => {
            Err(Error::refused(format!("{} already exists", output.display()), hint))
        }
        None => Ok(()),
    }
}

fn save(output: &Path, patch: &str) -> Result<()> {
    let written = std::fs::File::create_new(output).and_then(|mut file| file.write_all(patch.as_bytes()));
    written.map_err(Error::io(format!("cannot write {}", output.display())))
}
