//! The Anthropic Messages API.

use std::sync::mpsc;
use std::time::Duration;

use serde_json::{Value, json};

use super::Model;
use super::ask::{LARGEST_ANSWER, POLL_INTERVAL};
use super::provider::{Fault, Service};
use super::question::ROLE;
use crate::control::Control;
use crate::error::{Error, Result};

const DEFAULT_ADDRESS: &str = "https://api.anthropic.com";
const DEFAULT_MODEL: &str = "claude-sonnet-5-5";
const MOST_TOKENS: u32 = 16_000;

pub fn key() -> Result<String> {
    variable("ANTHROPIC_API_KEY").ok_or_else(|| Error::refused("anthropic has no key", Service::Anthropic.setup_hint()))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn send(model: &Model, prompt: &str, schema: &Value, control: &Control) -> Result<String, Fault> {
    let key = key().map_err(|error| Fault::Failed(error.to_string()))?;
    let body = json!({
        "model": model.provider.model.as_deref().unwrap_or(DEFAULT_MODEL),
        "max_tokens": MOST_TOKENS,
        "system": ROLE,
        "messages": [{"role": "user", "content": prompt}],
        "output_config": {"format": {"type": "json_schema", "schema": schema}},
    });
    // A blocking request cannot be cancelled, so it is left behind on its own thread, until its timeout.
    let (sender, outcome) = mpsc::channel();
    let timeout = control.remaining();
    std::thread::spawn(move || sender.send(post(&key, &body, timeout)));
    while !control.is_over() {
        if let Ok(outcome) = outcome.recv_timeout(POLL_INTERVAL) {
            return outcome;
        }
    }
    Err(Fault::Stopped)
}

fn post(key: &str, body: &Value, timeout: Duration) -> Result<String, Fault> {
    // A redirect would carry the key and the code to another host.
    let config = ureq::Agent::config_builder().max_redirects(0).http_status_as_error(false);
    let agent = config.timeout_global(Some(timeout)).tls_config(crate::tls::config()).build().new_agent();
    let address = variable("ANTHROPIC_BASE_URL").unwrap_or(DEFAULT_ADDRESS.into());
    let request = agent.post(format!("{}/v1/messages", address.trim_end_matches('/')));
    let request = request.header("x-api-key", key).header("anthropic-version", "2023-06-01");
    let mut response = request.content_type("application/json").send(body.to_string())?;

    let bytes = response.body_mut().with_config().limit(LARGEST_ANSWER).read_to_vec()?;
    let message: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let status = response.status();
    if !status.is_success() {
        let reason = message["error"]["message"].as_str().or(status.canonical_reason()).unwrap_or_default();
        let said = format!("HTTP {} {}", status.as_u16(), reason.replace(key, "[key]"));
        let seconds = response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
        return Err(match status.as_u16() {
            408 | 429 | 500.. => Fault::Busy { said, retry_after: seconds.map(Duration::from_secs) },
            _ => Fault::Failed(said),
        });
    }
    match message["stop_reason"].as_str() {
        Some("refusal") => Err(Fault::Failed("the model declined to answer".into())),
        Some("max_tokens") => Err(Fault::Malformed("it was too long, and was cut off".into())),
        _ => Ok(message["content"].as_array().into_iter().flatten().filter_map(|part| part["text"].as_str()).collect()),
    }
}

impl From<ureq::Error> for Fault {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::Stopped,
            error => Self::Failed(error.to_string()),
        }
    }
}
