//! Records decisions and failures, and finds what other agents said about the same thing.

use std::path::Path;
use std::sync::Mutex;

use schemars::JsonSchema;
use serde::Deserialize;

use super::explain::by_id;
use super::paths;
use crate::coordinate::redact;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, Record, Runs};
use crate::meaning::Model;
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
    let (approach, error) = (redact(&approach), redact(&error));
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

pub(super) fn record(
    repo: &Repo,
    statement: Statement,
    agent: Option<String>,
    files: Option<Vec<String>>,
) -> Result<Record> {
    let files = files.iter().flatten().map(|file| paths::inside(repo, file)).collect::<Result<_>>()?;
    let agent = given(agent);
    // An agent named after a branch speaks for it, from whichever worktree it posts.
    let is_ref = |name: &String| repo.select(Some(name), std::slice::from_ref(name), false).is_ok();
    let branch = agent.clone().filter(is_ref).or_else(|| repo.current_branch());
    let agent = agent.unwrap_or_else(|| default_agent(repo));
    Ok(Record::new(agent, branch, statement, files))
}

/// The branch, or else the folder's name.
pub(super) fn default_agent(repo: &Repo) -> String {
    let folder = repo.checkout().unwrap_or(repo.common_dir()).file_name().unwrap_or_default();
    repo.current_branch().unwrap_or_else(|| folder.to_string_lossy().into())
}

pub(super) fn post(repo: &Repo, mut record: Record) -> Result<Receipt> {
    if serde_json::json!(record).to_string().len() > MOST_BYTES {
        let cause = format!("an entry holds at most {} KB", MOST_BYTES >> 10);
        return Err(Error::refused(cause, "Keep the part that another agent needs."));
    }
    record.files.sort();
    record.files.dedup();
    let ledger = Ledger::open(repo.common_dir())?;
    // Not every client has hooks to do this.
    crate::ledger::room::keep_relay_running(repo.common_dir());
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
    let related = ledger.related(&record, Some(&id))?;
    catch_up(ledger);
    Ok(Receipt { id, related })
}

/// Embeds, on a thread that nobody waits for, the entries that lack their vectors.
pub(super) fn catch_up(ledger: Ledger) {
    static RUNNING: Mutex<()> = Mutex::new(());
    let Some(model) = Model::installed() else { return };
    std::thread::spawn(move || {
        if let Ok(_only_one) = RUNNING.try_lock() {
            while ledger.catch_up(&model).unwrap_or(false) {}
        }
    });
}

fn stored_finding(repo: &Repo, id: &str) -> Result<Finding> {
    let found = by_id(&Runs::of(repo.common_dir()), id);
    let finding = found.and_then(|(run, _)| run.report.findings().find(|finding| finding.id == id).cloned());
    finding.ok_or_else(|| {
        Error::refused(format!("no stored check has a finding {id:?}"), "Run a check, and use an id from it.")
    })
}

/// Models often send an empty string for an argument that they mean to leave out.
pub(super) fn given(text: Option<String>) -> Option<String> {
    text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub(super) fn required(name: &str, text: &str) -> Result<String> {
    given(Some(text.into())).ok_or_else(|| Error::refused(format!("`{name}` is empty"), "Fill it in."))
}
