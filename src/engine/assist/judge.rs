//! Has a model say how related decisions bear on each other, and leaves to a person what it is unsure of.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::control::Control;
use crate::engine::PERSON;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::{self, Ledger, new_id};
use crate::models::{Model, Question, UserSettings};
use crate::report::{Bearing, Catch, CatchState, Entry, Hearing, Message, Party, Purpose, Rule, Ruling, Statement};

const MOST_DECISIONS: u32 = 50;
const PAIRS_PER_DECISION: usize = 3;
const QUESTIONS_PER_HOUR: usize = 20;
const LONGEST_REASON: usize = 600;
const TASK: &str = "Two agents work on one repository in parallel, and each recorded a decision. Say how the two bear \
    on each other. contradiction: both cannot hold in the merged code. duplicate: both build the same thing. \
    ordering: both can hold, but one must land first. compatible: neither agent needs to act. Sharing a subject is no \
    contradiction. If the text does not settle it, set sure to false, and a person will decide.";

#[derive(Deserialize, JsonSchema)]
struct Answer {
    /// One or two sentences. For an ordering, say whose work must land first.
    reason: String,
    relation: Bearing,
    sure: bool,
}

/// Starts `quietclash judge` without waiting for it, if the user's settings name a judge.
pub fn judge_in_background(cwd: &Path) {
    if let Err(error) = start(cwd) {
        tracing::warn!("the decision was not judged: {}", error.with_hint());
    }
}

fn start(cwd: &Path) -> Result<()> {
    if UserSettings::load()?.judge.is_none() {
        return Ok(());
    }
    let spawn = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("judge").current_dir(cwd).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    };
    let mut child = spawn().map_err(Error::io("cannot start the judge"))?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Rules on the pairs that have no ruling yet, as far as the rate limit allows.
pub fn judge(cwd: &Path, model: &Model, control: &Control) -> Result<Hearing> {
    model.ensure_ready()?;
    let (repo, mut hearing) = (Repo::open(cwd)?, Hearing::default());
    let Some(ledger) = Ledger::existing(repo.common_dir())? else { return Ok(hearing) };
    let turn = take_turn(&ledger::folder(repo.common_dir())).map_err(Error::io("cannot lock the judge's files"))?;
    let Some(_turn) = turn else { return Ok(hearing) };
    for pair in pending(&ledger)? {
        if !spend_question(&ledger)? {
            hearing.postponed += 1;
            continue;
        }
        control.progress(&format!("{} is judging {} and {}", model.name(), pair.a.agent, pair.b.agent));
        let question = [&pair.a, &pair.b].into_iter().fold(Question::new(TASK), |question, entry| {
            question.quoting(&format!("The decision of {}", entry.agent), &format!("{:#}", json!(entry)))
        });
        let validate = |answer: &Answer| match answer.reason.trim().len() {
            1..=LONGEST_REASON => Ok(()),
            _ => Err(format!("the reason must have from 1 to {LONGEST_REASON} characters")),
        };
        match model.ask(&question, control, validate) {
            Ok(answer) => hearing.rulings.push(record(&ledger, pair, &answer, &model.name())?),
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            Err(error) => {
                hearing.postponed += 1;
                hearing.failures.push(error.with_hint());
            }
        }
    }
    hearing.failures.dedup();
    Ok(hearing)
}

/// Every settled pair, oldest first.
pub fn settled_pairs(cwd: &Path) -> Result<Vec<Ruling>> {
    let Some(ledger) = Ledger::existing(Repo::open(cwd)?.common_dir())? else { return Ok(Vec::new()) };
    let rulings = ledger.live::<Ruling>(u32::MAX)?.into_iter().rev().map(|dated| dated.item);
    Ok(rulings.filter(|ruling| ruling.labelled_by.is_some()).collect())
}

/// Keeps a person's outcome with the pair, if the catch `id` is over one.
pub(in crate::engine) fn keep_outcome(ledger: &Ledger, id: &str, outcome: &str) -> Result<()> {
    let Some(pair) = ledger.current::<Ruling>(id)? else { return Ok(()) };
    let (label, labelled_by) = (Bearing::leading(outcome), Some(PERSON.into()));
    ledger.publish(&Ruling { label, labelled_by, reason: outcome.into(), ..pair.item })
}

/// One run works and one waits. A third is not needed, since the waiting one will see all that it would.
fn take_turn(folder: &Path) -> std::io::Result<Option<File>> {
    let (waiting, working) = (File::create(folder.join("judge.waiting"))?, File::create(folder.join("judge.working"))?);
    if waiting.try_lock().is_err() {
        return Ok(None);
    }
    working.lock().map(|()| Some(working))
}

/// Decisions of different agents that are close in wording, or name the same file or a folder above it.
fn pending(ledger: &Ledger) -> Result<Vec<Ruling>> {
    let mut pairs: Vec<Ruling> = Vec::new();
    for event in ledger.fresh_decisions(MOST_DECISIONS)? {
        let worded = ledger.related(&event.record, None)?.into_iter().map(|related| related.entry);
        let linked = ledger.concerning(event.record.files.iter().map(String::as_str), MOST_DECISIONS)?;
        let entry = Entry::from(event);
        let mut others: Vec<Entry> = Vec::new();
        for other in worded.chain(linked) {
            if other.agent != entry.agent && topic(&other).is_some() && !others.contains(&other) {
                others.push(other);
            }
        }
        for other in others.into_iter().take(PAIRS_PER_DECISION) {
            let ids = [(&other.id).min(&entry.id), (&other.id).max(&entry.id)];
            let id = blake3::hash(json!(ids).to_string().as_bytes()).to_hex()[..12].to_owned();
            if pairs.iter().all(|pair| pair.id != id) && ledger.current::<Ruling>(&id)?.is_none() {
                pairs.push(Ruling {
                    id,
                    a: other,
                    b: entry.clone(),
                    label: None,
                    labelled_by: None,
                    reason: "".into(),
                });
            }
        }
    }
    Ok(pairs)
}

fn topic(entry: &Entry) -> Option<&str> {
    if let Statement::Decision { topic, .. } = &entry.statement { Some(topic) } else { None }
}

/// Counts a question against the last hour's allowance, unless that is spent.
fn spend_question(ledger: &Ledger) -> Result<bool> {
    let now = jiff::Timestamp::now().as_second();
    let mut times: Vec<i64> =
        serde_json::from_str(&ledger.marked("judge", "asked")?.unwrap_or_default()).unwrap_or_default();
    times.retain(|time| (now - time).abs() < 3600);
    times.push(now);
    Ok(times.len() <= QUESTIONS_PER_HOUR && ledger.mark("judge", "asked", &json!(times).to_string())?)
}

fn record(ledger: &Ledger, pair: Ruling, answer: &Answer, judge: &str) -> Result<Ruling> {
    let (label, labelled_by) = answer.sure.then(|| (answer.relation, judge.to_owned())).unzip();
    let ruling = Ruling { label, labelled_by, reason: answer.reason.trim().into(), ..pair };
    let entries = [&ruling.b, &ruling.a];
    let both = entries.map(|it| format!("{:?} ({}, {})", topic(it).unwrap_or_default(), it.agent, it.id)).join(" and ");
    let opinion = format!("{}. {}", answer.relation.word(), ruling.reason);
    ledger.atomically(|| {
        ledger.publish(&ruling)?;
        match ruling.label {
            Some(Bearing::Compatible) => Ok(()),
            Some(_) => ledger.publish(&Message {
                id: new_id(),
                from: format!("{judge}, as judge"),
                to: entries.map(|entry| entry.agent.clone()).into(),
                purpose: Purpose::Note,
                text: format!("The decisions {both}: {opinion}"),
                about: None,
            }),
            None => ledger.publish(&referral(&ruling, &both, &format!("{judge} is unsure, and leans to: {opinion}"))),
        }
    })?;
    Ok(ruling)
}

/// Its parties are the decisions and not their lanes, so no change to the code can close it.
fn referral(ruling: &Ruling, both: &str, doubt: &str) -> Catch {
    let party = |entry: &Entry| Party {
        lane: format!("decision:{}", entry.id),
        agent: entry.agent.clone(),
        advice: String::new(),
        interruptions: 0,
    };
    Catch {
        id: ruling.id.clone(),
        rule: Rule::Decisions,
        state: CatchState::Waiting,
        breaks: false,
        file: ruling.a.files.iter().find(|file| ruling.b.files.contains(file)).cloned().unwrap_or_default(),
        symbol: String::new(),
        summary: format!("The decisions {both} may clash."),
        parties: [party(&ruling.b), party(&ruling.a)],
        evidence: format!("{}\n{}", json!(ruling.b.statement), json!(ruling.a.statement)),
        work_tokens: 0,
        outcome: Some(format!("{doubt} Start your outcome with contradiction, duplicate, ordering or compatible.")),
    }
}
