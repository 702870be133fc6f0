//! The one way to ask a model: within a deadline, a bounded number of times, for an answer of a known shape.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::provider::{Fault, Provider, Service};
use super::question::{Question, schema};
use super::{anthropic, programs};
use crate::control::Control;
use crate::error::{Error, Result};

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MOST_AT_ONCE: usize = 4;
const QUOTED_BYTES: usize = 400;
pub(super) const LARGEST_ANSWER: u64 = 1 << 20;
/// How soon an answer, or a cancellation, is noticed.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A provider that the user opted in to.
#[derive(Debug, Clone)]
pub struct Model {
    pub(super) provider: Provider,
    /// For one question, with all its attempts.
    pub(super) timeout: Duration,
    /// The user's own additions to the program's command line.
    pub(super) arguments: Vec<String>,
}

impl Model {
    pub fn name(&self) -> String {
        self.provider.to_string()
    }

    /// Fails, without sending anything, if the program or the key is missing.
    pub fn ensure_ready(&self) -> Result<()> {
        if super::is_nested() {
            return Err(Error::refused("a model that quietclash is asking cannot ask another", "Run it from a shell."));
        }
        match self.provider.service {
            Service::Anthropic => anthropic::key().map(drop),
            service => programs::find(service).map(drop),
        }
    }

    /// Asks until the answer is a `T` that `validate` accepts. The model is told what was wrong with its last one.
    pub fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        question: &Question,
        control: &Control,
        validate: impl Fn(&T) -> Result<(), String>,
    ) -> Result<T> {
        self.ensure_ready()?;
        let (control, schema) = (control.renewed(self.timeout), schema::<T>());
        let mut prompt = question.prompt(&schema);
        let mut attempt = 0;
        loop {
            attempt += 1;
            let answer = self.send(&prompt, &schema, &control).and_then(|text| {
                parse(&text).and_then(|answer| validate(&answer).map(|()| answer)).map_err(Fault::Malformed)
            });
            let fault = match answer {
                Ok(answer) => return Ok(answer),
                Err(fault) if attempt == ATTEMPTS => return Err(self.explain(fault, &control)),
                Err(fault) => fault,
            };
            match &fault {
                Fault::Malformed(why) => {
                    prompt = question.clone().quoting("Why your last answer was refused", why).prompt(&schema);
                }
                Fault::Busy { retry_after, .. } => {
                    let pause = retry_after.unwrap_or(FIRST_PAUSE * attempt);
                    if pause >= control.remaining() {
                        return Err(self.explain(fault, &control));
                    }
                    control.renewed(pause).wait_out();
                }
                Fault::Failed(_) | Fault::Stopped => return Err(self.explain(fault, &control)),
            }
        }
    }

    fn send(&self, prompt: &str, schema: &Value, control: &Control) -> Result<String, Fault> {
        if control.is_over() {
            return Err(Fault::Stopped);
        }
        let started = Instant::now();
        let answer = match self.provider.service {
            Service::Anthropic => anthropic::send(self, prompt, schema, control),
            _ => programs::send(self, prompt, schema, control),
        };
        tracing::debug!(provider = self.name(), sent = prompt.len(), took = ?started.elapsed(), ?answer);
        answer
    }

    fn explain(&self, fault: Fault, control: &Control) -> Error {
        let brief = |said: &str| {
            let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
            said[..said.floor_char_boundary(QUOTED_BYTES)].to_owned()
        };
        let (what, hint) = match fault {
            _ if control.is_cancelled() => return Error::Cancelled,
            Fault::Stopped => {
                (format!("gave no answer in {:?}", self.timeout), "Try again, or allow longer with --model-timeout.")
            }
            Fault::Malformed(why) => {
                (format!("gave no usable answer: {}", brief(&why)), "Try again, or another model.")
            }
            Fault::Busy { said, .. } => {
                (format!("is rate-limited or overloaded: {}", brief(&said)), "Try again later.")
            }
            Fault::Failed(said) => {
                (format!("failed: {}", brief(&said)), "Check its sign-in or key, and the model's name.")
            }
        };
        Error::refused(format!("{} {what}", self.provider), hint)
    }
}

/// Models often wrap their JSON in a code fence or a sentence.
fn parse<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    // A sentence may hold braces too, but hardly a brace and then a key.
    let is_object = |rest: &&str| rest[1..].trim_start().starts_with('"');
    let object = text.match_indices('{').map(|(at, _)| &text[at..]).find(is_object).ok_or("it is not a JSON object")?;
    T::deserialize(&mut serde_json::Deserializer::from_str(object))
        .map_err(|error| format!("it does not fit the schema: {error}"))
}

/// Does `work` on each item, a few at a time, and keeps their order.
pub fn together<I: Sync, T: Send>(items: &[I], work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    // A pool of its own, since these threads wait and the shared pool has only one for each core.
    match rayon::ThreadPoolBuilder::new().num_threads(items.len().clamp(1, MOST_AT_ONCE)).build() {
        Ok(pool) => pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()),
        Err(_) => items.iter().map(work).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_found_in_any_prose() {
        let answer = serde_json::json!({"why": "a } and a ```", "n": [1]});
        crate::fuzz::for_mutants(&["Use `${total}`, or {a: 1}:\n```json\n", "\n```\nThat is all."], |prose| {
            let prose = &prose.replace('"', "'");
            let found = parse::<Answer>(&format!("{prose}{answer}{prose}"));
            assert_eq!(found.map(|found| found.why), Ok("a } and a ```".into()));
            assert!(parse::<Answer>(prose).is_err());
        });
    }

    #[derive(serde::Deserialize)]
    struct Answer {
        why: String,
    }
}
