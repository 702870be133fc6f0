//! What a model added to a check.

use serde::{Deserialize, Serialize};

use super::{Report, TestFile};

/// All of this was written by `provider`. Its code counts only through what happened when it ran.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelHelp {
    pub provider: String,
    pub promises: Vec<ModelPromise>,
    pub calls: Vec<ModelCall>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelPromise {
    pub branch: String,
    pub text: String,
    #[serde(flatten)]
    pub test: TestFile,
    /// Why it was left out of the check.
    pub rejected: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelCall {
    pub file: String,
    pub code: String,
    /// Why it was left out of the check.
    pub rejected: Option<String>,
}

/// A model's account of a finding. Nothing has checked it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Why {
    pub written_by: String,
    pub text: String,
}

/// What came of asking a model for a repair.
#[derive(Debug, Clone, Serialize)]
pub struct Mending {
    /// The check before any patch.
    pub report: Report,
    pub attempts: Vec<Attempt>,
    /// Where the verified patch was written.
    pub file: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    pub written_by: String,
    /// The model's own account of its patch.
    pub reasoning: String,
    pub patch: String,
    #[serde(flatten)]
    pub outcome: super::Repair,
}

impl Mending {
    /// The verified attempt that leaves the fewest conflicts.
    pub fn best(&self) -> Option<&Attempt> {
        self.attempts.iter().filter(|it| it.outcome.verified).min_by_key(|it| self.conflicts_left_by(it))
    }

    pub fn conflicts_left_by(&self, attempt: &Attempt) -> usize {
        self.report.conflicts.iter().filter(|it| attempt.outcome.remaining.iter().any(|item| item.id == it.id)).count()
    }

    /// Whether a verified patch leaves no conflict.
    pub fn is_complete(&self) -> bool {
        self.best().is_some_and(|best| self.conflicts_left_by(best) == 0)
    }
}
