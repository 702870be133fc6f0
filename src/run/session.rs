//! Runs batches of cases for one symbol, and survives a runner that dies on some of them.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::runners::{Runner, Runners};
use super::{Driver, Fault, Find, Outcome, Process, Stop};
use crate::code::{Key, Language, World};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::inputs::{Callee, Case};

/// Steps bound a case. These only catch what has no checkpoints, such as a dependency or a pattern.
const BATCH_PATIENCE: Duration = Duration::from_secs(4);
const CASE_PATIENCE: Duration = Duration::from_millis(1500);
/// After this many runners die on one symbol, the rest of its cases are not tried.
const MAX_LOSSES: u32 = 4;
/// Starts each of the runner's own lines.
const MARK: u8 = 1;

/// The runs for one symbol. They share a runner, and modules that no earlier session has touched.
pub struct Session<'r> {
    runners: &'r Runners,
    pub driver: Arc<dyn Driver>,
    language: &'static dyn Language,
    control: &'r Control,
    runner: Option<Runner>,
    id: u32,
    wants_unused: bool,
    losses: u32,
    last_loss: Option<String>,
    /// Patterns that were seen to reject text.
    pub patterns: Vec<String>,
    /// The files that were loaded or read.
    pub touched: BTreeSet<String>,
    /// Wall time or a crash cut something short, so the same run may go otherwise.
    pub was_cut_short: bool,
}

#[derive(Clone, Copy)]
pub struct Batch<'b> {
    pub world: &'b World,
    pub find: Find<'b>,
    /// Modules are loaded again for each case.
    pub fresh: bool,
    /// In a large program, only after a case that passed one of these checkpoints.
    pub writers: Option<&'b [u32]>,
    pub seed: u32,
    pub watches_patterns: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    Done {
        outcomes: Vec<Outcome>,
        patterns: Vec<String>,
        loaded: Vec<String>,
        #[serde(default)]
        pristine: bool,
    },
    Refused(String),
}

impl Runners {
    pub fn session<'r>(&'r self, language: &'static dyn Language, control: &'r Control) -> Result<Session<'r>> {
        Ok(Session {
            runners: self,
            driver: self.driver(language)?,
            language,
            control,
            runner: None,
            id: self.next_session(),
            wants_unused: false,
            losses: 0,
            last_loss: None,
            patterns: Vec::new(),
            touched: BTreeSet::new(),
            was_cut_short: false,
        })
    }
}

impl<'r> Session<'r> {
    /// A session in a process that holds nothing of any earlier case.
    pub fn in_clean_process(&mut self) -> Result<Session<'r>> {
        let mut session = self.runners.session(self.language, self.control)?;
        session.wants_unused = true;
        session.runner = self.runner.take_if(|runner| !runner.is_used);
        Ok(session)
    }

    /// One outcome for each case.
    pub fn run(&mut self, batch: Batch, cases: &[&Case]) -> Result<Vec<Outcome>> {
        let mut symbols = serde_json::Map::new();
        let files: Vec<_> = cases.iter().map(|case| files_of(batch, case, &mut symbols)).collect();
        let runnable: Vec<_> =
            cases.iter().zip(&files).filter_map(|(case, files)| Some((*case, files.as_ref()?))).collect();
        let mut outcomes = match self.attempt(batch, &symbols, &runnable, BATCH_PATIENCE)? {
            Ok(outcomes) => outcomes,
            Err(reason) if runnable.len() == 1 => vec![Outcome::failed(Fault::Lost(reason))],
            Err(_) => {
                let mut alone = |case| {
                    let outcomes = self.attempt(batch, &symbols, std::slice::from_ref(case), CASE_PATIENCE)?;
                    Ok(outcomes.map_or_else(|reason| Outcome::failed(Fault::Lost(reason)), |mut one| one.remove(0)))
                };
                runnable.iter().map(&mut alone).collect::<Result<_>>()?
            }
        }
        .into_iter();
        Ok(files
            .iter()
            .map(|files| files.as_ref().and_then(|_| outcomes.next()).unwrap_or(Outcome::failed(Fault::Absent)))
            .collect())
    }

    /// Whether more cases would only be lost too.
    pub fn is_spent(&self) -> bool {
        self.losses >= MAX_LOSSES || self.control.is_over()
    }

    fn attempt(
        &mut self,
        batch: Batch,
        symbols: &serde_json::Map<String, Value>,
        cases: &[(&Case, &Vec<String>)],
        patience: Duration,
    ) -> Result<Result<Vec<Outcome>, String>> {
        if cases.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        if self.is_spent() {
            self.was_cut_short |= self.control.is_over();
            return Ok(Err(self.last_loss.clone().unwrap_or_else(|| "the check ran out of time".into())));
        }
        let mut runner = self.runner.take().map_or_else(|| self.runners.take(self.language, self.wants_unused), Ok)?;
        #[derive(serde::Serialize)]
        struct Request<'a> {
            #[serde(flatten)]
            head: Value,
            cases: Vec<&'a Case>,
            files: Vec<&'a Vec<String>>,
        }
        let head = json!({
            "world": batch.world.files.tree.id().to_string(), "session": self.id, "fresh": batch.fresh, "seed": batch.seed,
            "patterns": batch.watches_patterns, "symbols": symbols, "writers": batch.writers,
        });
        let request = Request {
            head,
            cases: cases.iter().map(|it| it.0).collect(),
            files: cases.iter().map(|it| it.1).collect(),
        };
        let started = std::time::Instant::now();
        let answer = |question: &Value| {
            self.touched.extend(question["path"].as_str().and_then(|path| crate::code::unmount(path.as_ref())));
            self.driver.answer(batch.world, question, &mut runner.sent)
        };
        let reply = send(&mut runner.process, &request)
            .and_then(|()| converse(&mut runner.process, patience, self.control, answer));
        tracing::trace!(cases = cases.len(), batch.fresh, took = ?started.elapsed(), "batch");
        match reply.map(|line| serde_json::from_slice(&line)) {
            Ok(Ok(Reply::Done { outcomes, patterns, loaded, pristine })) if outcomes.len() == cases.len() => {
                self.runner = Some(Runner { is_used: !pristine, ..runner });
                self.patterns.extend(patterns);
                self.touched.extend(loaded);
                Ok(Ok(outcomes))
            }
            Ok(Ok(Reply::Refused(cause))) => {
                Err(Error::refused(cause, "Put Node 20 or later, or Python 3.10 or later, first on PATH."))
            }
            Err(Stop::Cancelled) => Err(Error::Cancelled),
            failure => {
                self.losses += 1;
                // The machine may have killed it, so a crash is no more of an answer than a timeout is.
                self.was_cut_short |= matches!(failure, Err(Stop::TimedOut | Stop::Exited(_)));
                Ok(Err(self
                    .last_loss
                    .insert(failure.map_or_else(
                        |stop| format!("the runner {stop}"),
                        |_| "the runner's answer could not be read".into(),
                    ))
                    .clone()))
            }
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.runner.take().into_iter().for_each(|runner| self.runners.give_back(runner));
    }
}

/// The files that a case loads, or `None` if the world lacks a symbol that it needs.
fn files_of(batch: Batch, case: &Case, symbols: &mut serde_json::Map<String, Value>) -> Option<Vec<String>> {
    let module_of = |key: &Key| match &*key.name {
        "" => batch.world.blob(&key.file).map(|_| key.file.to_string()),
        _ => Some((batch.find)(key)?.file.to_string()),
    };
    let mut files: Vec<String> = case.preload.iter().filter_map(module_of).collect();
    for key in case.keys().into_iter().filter(|key| !case.preload.contains(key)) {
        let entry = symbols.entry(format!("{}:{}", key.file, key.name)).or_insert_with(|| {
            (batch.find)(key).map_or(Value::Null, |symbol| json!({ "file": symbol.file, "address": symbol.address }))
        });
        files.push(entry["file"].as_str()?.into());
    }
    for call in &case.calls {
        if let Callee::Code { file, .. } = &call.callee {
            files.push(batch.world.blob(file).map(|_| file.to_string())?);
        }
    }
    files.dedup();
    Some(files)
}

fn send(process: &mut Process, message: &impl serde::Serialize) -> Result<(), Stop> {
    let mut line = serde_json::to_vec(message).unwrap_or_default();
    line.push(b'\n');
    process.send(&line)
}

/// Answers the runner's questions until it says something else, and returns that.
pub(super) fn converse(
    process: &mut Process,
    patience: Duration,
    control: &Control,
    mut answer: impl FnMut(&Value) -> Value,
) -> Result<Vec<u8>, Stop> {
    let mut left = patience;
    loop {
        let asked = std::time::Instant::now();
        let line = process.read_line(left, control)?;
        left = left.checked_sub(asked.elapsed()).ok_or(Stop::TimedOut)?;
        let Some(start) = line.iter().position(|&byte| byte == MARK) else { continue };
        let message = &line[start + 1..];
        if !message.starts_with(b"{\"ask\"") {
            return Ok(message.to_vec());
        }
        let question = serde_json::from_slice::<Value>(message).unwrap_or_default();
        // Loading a large program takes as long as it takes, one module at a time.
        left = if question["ask"] == "module" { patience } else { left };
        send(process, &answer(&question))?;
    }
}
