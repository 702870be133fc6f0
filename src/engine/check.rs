//! A check from request to report: select, recall, examine or reuse, and store.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::examine::{Context, Runners, environment_fingerprint, examine};
use super::recall::{Recall, aliases};
use super::{Call, CheckRequest, paths};
use crate::code::language_of;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::git::{Repo, Selection};
use crate::ledger::{RunKey, Runs};
use crate::report::Report;

const MOST_SUPPLIED: usize = 200;
const MOST_SUPPLIED_BYTES: usize = 4 << 20;

/// A report, with the refs that would select the same branches again.
#[derive(Serialize, Deserialize)]
pub(super) struct Run {
    pub refs: Refs,
    pub repeatable: bool,
    #[serde(deserialize_with = "Report::deserialize_valid")]
    pub report: Report,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Refs {
    /// Relative worktree paths and `HEAD` depend on it.
    #[serde(serialize_with = "lossy")]
    pub cwd: PathBuf,
    pub base: Option<String>,
    pub branches: Vec<String>,
    pub worktrees: bool,
}

fn lossy<S: serde::Serializer>(path: &std::path::Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

pub fn check(request: &CheckRequest, control: &Control) -> Result<Report> {
    let runners = Runners::warm(&request.cwd);
    let repo = Repo::open(&request.cwd)?;
    let request = &validated(&repo, request)?;
    control.progress("choosing the branches");
    let selection = repo.select(request.base.as_deref(), &request.branches, request.worktrees)?;

    let request = &with_promises_placed(request, &selection)?;
    let mut recall = Recall::open(&repo);
    let context = recall.context(&request.cwd, &selection, runners);
    let runs = Runs::of(repo.common_dir());
    let key = RunKey { scope: scope(&repo, &selection), question: question(request, &context) };
    let stored = if request.no_cache { None } else { runs.get::<Run>(&key).filter(|run| run.repeatable) };
    let refs = Refs {
        cwd: std::path::absolute(&request.cwd).unwrap_or_else(|_| request.cwd.clone()),
        base: request.base.clone(),
        branches: request.branches.clone(),
        worktrees: request.worktrees,
    };
    let is_unchanged = stored.as_ref().is_some_and(|run| run.refs == refs);
    let run = match stored {
        Some(run) => {
            tracing::debug!("answered from the stored run");
            Run { refs, ..run }
        }
        None => {
            let examined = examine(&repo, &selection, request, &context, control)?;
            Run { refs, repeatable: examined.repeatable, report: examined.report }
        }
    };
    if control.is_cancelled() {
        return Err(Error::Cancelled);
    }
    let storing = if is_unchanged { runs.make_latest(&key) } else { runs.put(&key, &run) };

    let mut report = run.report;
    report.ledger = recall.concerning(report.findings());
    report.notes.retain(|note| !selection.notes.contains(note));
    report.notes.splice(0..0, selection.notes);
    report.notes.extend(recall.trouble());
    if let Err(error) = storing {
        let (folder, why) = (repo.common_dir().display(), error.kind());
        report
            .notes
            .push(format!("This run could not be stored under {folder} ({why}), so `explain` has to repeat it."));
    }
    Ok(report)
}

/// The request with its paths relative to the repository's root, unless it is past a limit.
fn validated(repo: &Repo, request: &CheckRequest) -> Result<CheckRequest> {
    let code = request.calls.iter().map(|call| &call.code).chain(request.promises.iter().map(|promise| &promise.code));
    let bytes: usize = code.chain(&request.patch).map(String::len).sum();
    if request.calls.len() + request.promises.len() > MOST_SUPPLIED || bytes > MOST_SUPPLIED_BYTES {
        let megabytes = MOST_SUPPLIED_BYTES >> 20;
        let cause =
            format!("a check takes at most {MOST_SUPPLIED} calls and promises, and {megabytes} MB of supplied code");
        return Err(Error::refused(cause, "Split them over several checks."));
    }
    // The parser that reads them next would overflow its stack.
    let is_too_deep =
        |call: &&Call| language_of(&call.file).is_some_and(|it| it.outline(&call.file, &call.code).is_opaque());
    if let Some(Call { file, .. }) = request.calls.iter().find(is_too_deep) {
        return Err(Error::refused(format!("a call in {file} nests too deeply"), "Build its value with code."));
    }
    let mut request = request.clone();
    let files = request.calls.iter_mut().map(|call| &mut call.file);
    for file in files.chain(request.promises.iter_mut().map(|promise| &mut promise.file)) {
        *file = paths::inside(repo, file)?;
    }
    Ok(request)
}

/// The request with each promise's branch named as the selection has it, which for a worktree is by its path.
fn with_promises_placed(request: &CheckRequest, selection: &Selection) -> Result<CheckRequest> {
    let names: Vec<_> = selection.branches.iter().chain([&selection.base]).map(|tip| tip.name.as_str()).collect();
    let mut placed = request.clone();
    for promise in placed.promises.iter_mut().filter(|promise| !names.contains(&&*promise.branch)) {
        let Some(name) = names.iter().find(|name| aliases(&request.cwd, name).contains(&promise.branch)) else {
            let cause = format!("a promise names the branch `{}`, which is not in this check", promise.branch);
            return Err(Error::refused(cause, format!("Use one of: {}.", names.join(", "))));
        };
        promise.branch = (*name).into();
    }
    Ok(placed)
}

/// Changes with the commits, their names, the environment and this program.
pub(super) fn scope(repo: &Repo, selection: &Selection) -> String {
    static BINARY: LazyLock<String> = LazyLock::new(|| {
        let file = std::env::current_exe().and_then(std::fs::metadata);
        let stamp = file.and_then(|file| Ok((file.len(), file.modified()?))).unwrap_or((0, SystemTime::now()));
        format!("{stamp:?}")
    });
    let tips = [&selection.base].into_iter().chain(&selection.branches);
    let tips: Vec<_> = tips.map(|tip| (&tip.name, tip.commit.to_string())).collect();
    hash(json!([*BINARY, environment_fingerprint(repo), tips]))
}

fn question(request: &CheckRequest, context: &Context) -> String {
    // No `..`, so that a new field cannot be left out of the key unnoticed. The ignored ones are in the scope.
    let CheckRequest {
        calls,
        promises,
        patch,
        tests,
        trust_supplied_code,
        cwd: _,
        base: _,
        branches: _,
        worktrees: _,
        no_cache: _,
    } = request;
    let mut accepted = Vec::from_iter(&context.accepted);
    accepted.sort();
    hash(json!([calls, promises, patch, tests, trust_supplied_code, accepted, context.promises, context.intents]))
}

fn hash(value: Value) -> String {
    blake3::hash(value.to_string().as_bytes()).to_hex()[..24].into()
}
