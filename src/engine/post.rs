//! Records decisions and failures, and finds what other agents said about the same thing.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::explain::by_id;
use super::paths;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, Record, Runs};
use crate::report::{Finding, Receipt, Statement, TestFile};

const MOST_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct Decision {
    /// What was decided, in a few words, such as "Money representation".
    pub topic: String,
    /// The option chosen, such as "Integer cents".
    pub choice: String,
    /// Why.
    pub rationale: Option<String>,
    /// The files or folders that it concerns, from the repository's root.
    pub files: Option<Vec<String>>,
    /// Who decided. Defaults to the worktree's branch.
    pub agent: Option<String>,
    /// The id of an entry that this one replaces.
    pub supersedes: Option<String>,
    /// The id of a finding whose merged behaviour is wanted. It is settled until either symbol changes.
    pub accepts: Option<String>,
    /// A test of this decision, which every later check of the branch runs.
    pub promise: Option<DecisionPromise>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct DecisionPromise {
    /// Where the test file goes, from the repository's root; its imports resolve from there.
    pub file: String,
    /// The test file: a plain script of assertions, or a test in the project's framework.
    pub code: String,
    /// The intent, in one sentence. Defaults to the topic and the choice.
    pub text: Option<String>,
    /// The branch that makes the promise. Defaults to the agent's.
    pub branch: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct Failure {
    /// What was tried, in one sentence.
    pub approach: String,
    /// How it failed: the error, or the part of it that matters.
    pub error: String,
    /// The files or folders that it concerns, from the repository's root.
    pub files: Option<Vec<String>>,
    /// Who tried it. Defaults to the worktree's branch.
    pub agent: Option<String>,
}

pub fn post_decision(cwd: &Path, decision: Decision) -> Result<Receipt> {
    let repo = Repo::open(cwd)?;
    let (topic, choice) = (required("topic", &decision.topic)?, required("choice", &decision.choice)?);
    let summary = format!("{topic}: {choice}");
    let statement = Statement::Decision { topic, choice, rationale: given(decision.rationale).unwrap_or_default() };
    let mut record = record(&repo, statement, decision.agent, decision.files)?;
    record.supersedes = given(decision.supersedes);
    if let Some(id) = given(decision.accepts) {
        let finding = stored_finding(&repo, &id)?;
        record.files.extend([finding.file, finding.changed_file].into_iter().filter(|file| !file.is_empty()));
        record.accepts = Some(id);
    }
    if let Some(promise) = decision.promise {
        record.branch = given(promise.branch).or(record.branch);
        if record.branch.is_none() {
            return Err(Error::refused("the promise belongs to no branch", "Name one in `promise.branch`."));
        }
        let test =
            TestFile { file: paths::inside(&repo, &promise.file)?, code: required("promise.code", &promise.code)? };
        record.promise = Some((given(promise.text).unwrap_or(summary), test));
    }
    post(&repo, record)
}

pub fn report_failure(cwd: &Path, failure: Failure) -> Result<Receipt> {
    let repo = Repo::open(cwd)?;
    let (approach, error) = (required("approach", &failure.approach)?, required("error", &failure.error)?);
    post(&repo, record(&repo, Statement::Failure { approach, error }, failure.agent, failure.files)?)
}

/// A decision that does nothing but accept the finding `id`.
pub fn accept(cwd: &Path, id: &str, why: &str, agent: Option<String>) -> Result<Receipt> {
    let finding = stored_finding(&Repo::open(cwd)?, id)?;
    let decision = Decision {
        topic: format!("{} after the merge", finding.symbol),
        choice: "Accept the merged behaviour".into(),
        rationale: Some(required("--why", why)?),
        accepts: Some(finding.id),
        agent,
        ..Decision::default()
    };
    post_decision(cwd, decision)
}

fn record(repo: &Repo, statement: Statement, agent: Option<String>, files: Option<Vec<String>>) -> Result<Record> {
    let files = files.iter().flatten().map(|file| paths::inside(repo, file)).collect::<Result<_>>()?;
    let agent = given(agent);
    // An agent named after a branch speaks for it, from whichever worktree it posts.
    let is_ref = |name: &String| repo.select(Some(name), std::slice::from_ref(name), false).is_ok();
    let branch = agent.clone().filter(is_ref).or_else(|| repo.current_branch());
    let folder =
        || repo.checkout().unwrap_or(repo.common_dir()).file_name().unwrap_or_default().to_string_lossy().into();
    let agent = agent.or_else(|| branch.clone()).unwrap_or_else(folder);
    Ok(Record { agent, branch, statement, files, supersedes: None, accepts: None, promise: None, edit: None })
}

fn post(repo: &Repo, mut record: Record) -> Result<Receipt> {
    if serde_json::json!(record).to_string().len() > MOST_BYTES {
        let cause = format!("an entry holds at most {} KB", MOST_BYTES >> 10);
        return Err(Error::refused(cause, "Keep the part that another agent needs."));
    }
    record.files.sort();
    record.files.dedup();
    let ledger = Ledger::open(repo.common_dir())?;
    if let Some(id) = &record.supersedes
        && !ledger.contains(id)?
    {
        return Err(Error::refused(
            format!("there is no entry {id:?} to supersede"),
            "Use the whole `id` of an entry.",
        ));
    }
    // Appending first means that, of two agents who disagree at the same moment, at least one is told.
    let id = ledger.append(&record)?;
    Ok(Receipt { id, related: ledger.related(&record)? })
}

fn stored_finding(repo: &Repo, id: &str) -> Result<Finding> {
    let found = by_id(&Runs::of(repo.common_dir()), id);
    let finding = found.and_then(|(run, _)| run.report.findings().find(|finding| finding.id == id).cloned());
    finding.ok_or_else(|| {
        Error::refused(format!("no stored check has a finding {id:?}"), "Run a check, and use an id from it.")
    })
}

/// Models often send an empty string for an argument that they mean to leave out.
fn given(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub(super) fn required(name: &str, text: &str) -> Result<String> {
    given(Some(text.into())).ok_or_else(|| Error::refused(format!("`{name}` is empty"), "Fill it in."))
}
