//! How two decisions of different agents bear on each other.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Entry;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Bearing {
    Contradiction,
    Duplicate,
    Ordering,
    Compatible,
}

/// A pair with the whole of both entries, so that it outlasts them as a training example.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    /// Also the id of its catch, if it went to a person.
    pub id: String,
    pub a: Entry,
    pub b: Entry,
    /// `None` while it waits, or when a person's outcome names none.
    pub label: Option<Bearing>,
    /// `person`, or the provider. `None` while it waits for a person.
    pub labelled_by: Option<String>,
    pub reason: String,
}

/// One run of the judge.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Hearing {
    pub rulings: Vec<Ruling>,
    /// The pairs that the rate limit or a failure left for a later run.
    pub postponed: usize,
    pub failures: Vec<String>,
}

impl Bearing {
    pub fn word(self) -> &'static str {
        match self {
            Self::Contradiction => "contradiction",
            Self::Duplicate => "duplicate",
            Self::Ordering => "ordering",
            Self::Compatible => "compatible",
        }
    }

    /// The one that `text` starts with.
    pub fn leading(text: &str) -> Option<Self> {
        let first = text.split(|character: char| !character.is_alphabetic()).next()?;
        let all = [Self::Contradiction, Self::Duplicate, Self::Ordering, Self::Compatible];
        all.into_iter().find(|bearing| bearing.word().eq_ignore_ascii_case(first))
    }
}
