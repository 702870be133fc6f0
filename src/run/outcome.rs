//! What a case did in one world. What the checked code did is a value here, never an error.

use serde::Deserialize;

/// What one call did, as a tree. A record's `$` field names its kind, unless it is plain.
///
/// At the top it has one of `returned`, `threw` (on purpose), `crashed` and `unfinished`, and may have `arguments`
/// (the ones that changed), `effects`, `then` (the same again, for each call on the result), and `accident`
/// (a library threw, and not the project).
pub type Seen = serde_json::Value;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Outcome {
    pub fault: Option<Fault>,
    pub calls: Vec<Seen>,
    /// The checkpoints that the calls passed, and those passed while loading.
    pub hits: Vec<u32>,
    pub load_hits: Vec<u32>,
    /// How many random numbers it took.
    pub draws: u32,
    /// It used enough of its steps that a small slowdown could use them all.
    pub heavy: bool,
    pub notation: Notation,
}

/// How its values are written in a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Notation {
    #[default]
    JavaScript,
    Python,
}

/// Why a case says nothing about its calls.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    /// The world lacks a symbol that the case needs.
    Absent,
    Load(String),
    /// Its arguments could not be built.
    Setup(String),
    /// It needs something that is not installed, or not allowed.
    Blocked(String),
    /// The runner died, or ran out of wall time.
    Lost(String),
}

impl Outcome {
    pub fn failed(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Absent => formatter.write_str("its file or symbol does not exist"),
            Self::Load(error) => write!(formatter, "its module does not load: {error}"),
            Self::Setup(reason) | Self::Blocked(reason) | Self::Lost(reason) => formatter.write_str(reason),
        }
    }
}
