//! Knowledge, questions and the inbox.

use std::collections::BTreeSet;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::PERSON;
use super::post::{catch_up, given, post, record, required};
use super::status::{stored_catch, work};
use crate::coordinate::lane_of;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::{Ledger, new_id};
use crate::report::{Activity, Agent, Asked, Catch, CatchState, Inbox, Message, Purpose, Receipt, Statement};

const MOST_MESSAGE_BYTES: usize = 16 << 10;
const MOST_LISTED: usize = 20;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct Knowledge {
    /// What it is about, in a few words.
    pub topic: String,
    /// What you found out.
    pub text: String,
    /// The files or folders that it concerns, from the repository's root.
    pub files: Option<Vec<String>>,
    /// Agents who should hear it now, by the names that `inbox` lists.
    pub to: Option<Vec<String>>,
    /// The id of the question that it answers. Whoever asked hears it.
    pub answers: Option<String>,
    /// Who found it out. Defaults to the worktree's branch.
    pub agent: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct Question {
    pub question: String,
    /// Agents to send it to, by the names that `inbox` lists.
    pub to: Option<Vec<String>>,
    /// Without `to`, it goes to the agents who are changing these files or folders.
    pub files: Option<Vec<String>>,
    /// The id of a catch that the agents cannot settle. It then waits for a person, with this question.
    pub catch: Option<String>,
    /// Who asks. Defaults to the worktree's branch.
    pub agent: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct Reader {
    /// Whose inbox. Defaults to the worktree's branch.
    pub agent: Option<String>,
}

pub fn post_knowledge(cwd: &Path, knowledge: Knowledge) -> Result<Receipt> {
    let repo = Repo::open(cwd)?;
    let (topic, text) = (required("topic", &knowledge.topic)?, required("text", &knowledge.text)?);
    let record = record(&repo, Statement::Knowledge { topic, text: text.clone() }, knowledge.agent, knowledge.files)?;
    let ledger = Ledger::open(repo.common_dir())?;
    let mut to = recipients(&ledger, knowledge.to)?;
    let about = given(knowledge.answers);
    if let Some(id) = &about {
        let unknown =
            || Error::refused(format!("there is no question {id:?}"), "`inbox` lists the questions put to you.");
        to.insert(ledger.current::<Message>(id)?.ok_or_else(unknown)?.item.from);
    }
    let purpose = if about.is_some() { Purpose::Answer } else { Purpose::Note };
    let message = message(&record.agent, to, purpose, text, about)?;
    let receipt = post(&repo, record)?;
    message.iter().try_for_each(|message| ledger.publish(message))?;
    Ok(receipt)
}

pub fn ask(cwd: &Path, question: Question) -> Result<Asked> {
    let repo = Repo::open(cwd)?;
    let text = required("question", &question.question)?;
    let statement = Statement::Knowledge { topic: text.clone(), text: String::new() };
    let mut search = record(&repo, statement, question.agent, question.files)?;
    // What the asker itself recorded may be the answer.
    let from = std::mem::take(&mut search.agent);
    let ledger = Ledger::open(repo.common_dir())?;
    let mut to = recipients(&ledger, question.to)?;
    let waiting = given(question.catch).map(|id| stored_catch(&ledger, &id)).transpose()?;
    if let Some(Catch { id, outcome, .. }) = waiting.as_ref().filter(|catch| catch.state == CatchState::Settled) {
        let outcome = outcome.as_deref().unwrap_or_default();
        return Err(Error::refused(format!("a person has settled catch {id}: {outcome:?}"), "Go by that outcome."));
    }
    if waiting.is_some() {
        to.insert(PERSON.into());
    } else if to.is_empty() {
        let is_named = |file: &String| search.files.iter().any(|named| Path::new(file).starts_with(named));
        let owners = work(&ledger)?.into_iter().map(|work| work.item).filter(|work| work.files.iter().any(is_named));
        to.extend(owners.map(|work| work.agent).filter(|agent| *agent != from));
    }
    let sent_to = to.iter().cloned().collect();
    let message = message(&from, to, Purpose::Question, text.clone(), waiting.as_ref().map(|catch| catch.id.clone()))?;
    if let Some(catch) = waiting {
        ledger.publish(&Catch {
            state: CatchState::Waiting,
            outcome: Some(format!("{from} asks: {text}")),
            ..catch
        })?;
    }
    message.iter().try_for_each(|message| ledger.publish(message))?;
    let related = ledger.related(&search, None)?;
    catch_up(ledger);
    Ok(Asked { id: message.map(|message| message.id), sent_to, related })
}

/// Hooks do not repeat a message that this has shown.
pub fn inbox(cwd: &Path, reader: Reader) -> Result<Inbox> {
    let repo = Repo::open(cwd)?;
    let ledger = Ledger::open(repo.common_dir())?;
    crate::ledger::room::keep_relay_running(repo.common_dir());
    let agent = given(reader.agent).unwrap_or_else(|| super::post::default_agent(&repo));
    let lane = lane_of(&ledger, repo.checkout().unwrap_or(repo.common_dir()))?;
    let mut messages = ledger.live_about::<Message>(&[&agent])?;
    messages.truncate(MOST_LISTED);
    for message in &messages {
        ledger.hear(&agent, &message.item.id)?;
    }
    let (mut catches, mut others) = (ledger.live_about::<Catch>(&[&lane])?, work(&ledger)?);
    catches.retain(|catch| catch.item.is_unsettled());
    others.retain(|work| work.item.lane != lane);
    Ok(Inbox { agent, messages, catches, others })
}

/// Refuses a name that nobody goes by, since a message to it would be lost without a word.
fn recipients(ledger: &Ledger, to: Option<Vec<String>>) -> Result<BTreeSet<String>> {
    let to: BTreeSet<_> = to.into_iter().flatten().filter_map(|name| given(Some(name))).collect();
    if to.is_empty() {
        return Ok(to);
    }
    let present =
        ledger.live::<Agent>(u32::MAX)?.into_iter().map(|it| it.item).filter(|it| it.activity != Activity::Ended);
    let mut known: BTreeSet<_> = present.map(|agent| agent.name).collect();
    known.extend(work(ledger)?.into_iter().map(|work| work.item.agent));
    known.extend(ledger.authors()?);
    match to.iter().find(|name| !known.contains(*name)) {
        Some(name) => Err(Error::refused(
            format!("no agent goes by {name:?}"),
            format!("Known agents: [{}].", Vec::from_iter(known.into_iter().take(MOST_LISTED)).join(", ")),
        )),
        None => Ok(to),
    }
}

/// `None` when there is nobody to send it to.
fn message(
    from: &str,
    to: BTreeSet<String>,
    purpose: Purpose,
    text: String,
    about: Option<String>,
) -> Result<Option<Message>> {
    if !to.is_empty() && text.len() > MOST_MESSAGE_BYTES {
        return Err(Error::refused(format!("a message holds at most {} KB", MOST_MESSAGE_BYTES >> 10), "Shorten it."));
    }
    let message = Message { id: new_id(), from: from.into(), to: Vec::from_iter(to), purpose, text, about };
    Ok(Some(message).filter(|message| !message.to.is_empty()))
}
