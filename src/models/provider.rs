//! Who can be asked, and the ways in which one attempt fails.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Claude,
    Codex,
    Gemini,
    Anthropic,
}

impl Service {
    const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Anthropic];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Anthropic => "anthropic",
        }
    }

    /// How to make it available.
    pub fn setup_hint(self) -> &'static str {
        match self {
            Self::Claude => "Run `npm install -g @anthropic-ai/claude-code`, and sign in.",
            Self::Codex => "Run `npm install -g @openai/codex`, and sign in.",
            Self::Gemini => "Run `npm install -g @google/gemini-cli`, and sign in.",
            Self::Anthropic => "Set ANTHROPIC_API_KEY.",
        }
    }
}

/// Written `codex`, or `codex:MODEL` for a model other than its default.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Provider {
    pub(super) service: Service,
    pub(super) model: Option<String>,
}

impl Provider {
    pub const DEBATERS: [Self; 2] =
        [Self { service: Service::Codex, model: None }, Self { service: Service::Gemini, model: None }];
}

impl FromStr for Provider {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (name, model) = text.split_once(':').map_or((text, None), |(name, model)| (name, Some(model)));
        let service = Service::ALL.into_iter().find(|service| service.name().eq_ignore_ascii_case(name));
        let service = service.ok_or("expected claude, codex, gemini or anthropic, optionally followed by :MODEL")?;
        if model.is_some_and(|model| !model.starts_with(char::is_alphanumeric) || model.contains(char::is_whitespace)) {
            return Err("expected a model's name after the colon".into());
        }
        Ok(Self { service, model: model.map(String::from) })
    }
}

impl TryFrom<String> for Provider {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.service.name())?;
        self.model.iter().try_for_each(|model| write!(formatter, ":{model}"))
    }
}

/// Why one attempt gave no answer.
#[derive(Debug)]
pub enum Fault {
    /// Worth asking again at once, saying what was wrong.
    Malformed(String),
    /// A rate limit or an overload: worth asking again after a pause.
    Busy {
        said: String,
        retry_after: Option<Duration>,
    },
    Failed(String),
    /// The time ran out, or the user cancelled.
    Stopped,
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}
