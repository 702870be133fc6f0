//! Answers `explain` from a stored run, and checks first when there is none.

use std::path::PathBuf;

use super::CheckRequest;
use super::check::{Refs, Run, check, scope};
use super::recall::Recall;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::Runs;
use crate::report::{Explanation, Report};

const MOST_QUERY_BYTES: usize = 1000;

#[derive(Debug, Clone, Default)]
pub struct ExplainRequest {
    pub cwd: PathBuf,
    /// A symbol, a file, or the id of any stored finding.
    pub symbol: String,
    /// With neither `base` nor `branches`, those of the latest check.
    pub base: Option<String>,
    pub branches: Vec<String>,
}

pub fn explain(request: &ExplainRequest, control: &Control) -> Result<Explanation> {
    let query = request.symbol.trim().trim_end_matches("()");
    if query.is_empty() || query.len() > MOST_QUERY_BYTES {
        return Err(Error::refused("that is not the name of a symbol", "Give a symbol, a file or a finding's id."));
    }
    let repo = Repo::open(&request.cwd)?;
    let runs = Runs::of(repo.common_dir());
    let mut explanation = match by_id(&runs, query) {
        Some((run, mut explanation)) => {
            if has_moved(&run) {
                explanation
                    .notes
                    .push("A branch has changed since this finding. Check again to see if it stands.".into());
            }
            explanation
        }
        None => by_name(&runs, &refs(&runs, request), query, control)?,
    };
    let mut recall = Recall::open(&repo);
    explanation.ledger = recall.concerning(explanation.conflicts.iter().chain(&explanation.contract_hints));
    explanation.notes.extend(recall.trouble());
    Ok(explanation)
}

/// The latest run that holds the finding `id`, and what it says about it.
pub(super) fn by_id(runs: &Runs, id: &str) -> Option<(Run, Explanation)> {
    let field = format!("\"id\":{}", serde_json::Value::from(id));
    let run = runs.mentioning::<Run>(&field).find(|run| run.report.findings().any(|finding| finding.id == id))?;
    let explanation = run.report.explain(id)?;
    Some((run, explanation))
}

fn has_moved(Run { refs, report, .. }: &Run) -> bool {
    let selected =
        Repo::open(&refs.cwd).and_then(|repo| repo.select(refs.base.as_deref(), &refs.branches, refs.worktrees));
    let Ok(selection) = selected else { return true };
    let mut tips = [&selection.base].into_iter().chain(&selection.branches);
    tips.any(|tip| report.commits.get(&tip.name).is_some_and(|commit| *commit != tip.commit.to_string()))
}

fn refs(runs: &Runs, ExplainRequest { cwd, base, branches, .. }: &ExplainRequest) -> Refs {
    let latest = if base.is_none() && branches.is_empty() { runs.latest::<Run>("").next() } else { None };
    match latest {
        Some(run) if run.refs.cwd.exists() => run.refs,
        _ => Refs { cwd: cwd.clone(), base: base.clone(), branches: branches.clone(), worktrees: false },
    }
}

fn by_name(runs: &Runs, refs: &Refs, query: &str, control: &Control) -> Result<Explanation> {
    let Refs { cwd, base, branches, worktrees } = refs.clone();
    let repo = Repo::open(&cwd)?;
    let selection = repo.select(base.as_deref(), &branches, worktrees)?;
    let report = match runs.latest::<Run>(&scope(&repo, &selection)).next() {
        Some(run) => run.report,
        None => check(&CheckRequest { cwd, base, branches, worktrees, ..CheckRequest::default() }, control)?,
    };
    report.explain(query).ok_or_else(|| unknown(&report, query))
}

fn unknown(report: &Report, query: &str) -> Error {
    let symbols = report.symbols();
    let likeness = |symbol: &str| {
        let spellings = [symbol, symbol.rsplit('.').next().unwrap_or(symbol)];
        let scores = spellings.map(|name| strsim::jaro_winkler(&name.to_lowercase(), &query.to_lowercase()));
        scores[0].max(scores[1])
    };
    let hint = match symbols.iter().max_by(|one, other| likeness(one).total_cmp(&likeness(other))) {
        Some(nearest) if likeness(nearest) >= 0.8 => format!("Did you mean {nearest}?"),
        Some(_) => format!("Try one of {}.", symbols[..symbols.len().min(8)].join(", ")),
        None => "That check found no place where the branches meet.".into(),
    };
    let branches = report.branches.join(", ");
    Error::refused(format!("the check of [{branches}] against {} says nothing about {query:?}", report.base), hint)
}
