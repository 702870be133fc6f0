//! The answer of a debate between two models. All of its prose is theirs.

use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Debate {
    pub summary: Point,
    #[serde(flatten)]
    pub answer: Advice,
    /// What the other side still holds against the leading proposal.
    pub objections: Vec<Point>,
    pub improvements: Vec<Point>,
    pub ending: Ending,
    /// The leader first.
    pub scores: Vec<Score>,
    pub rounds: usize,
    /// What failed, and what was not sent.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Advice {
    Plan { assumptions: Vec<Point>, steps: Vec<Point>, risks: Vec<Point> },
    Review { must_fix: Vec<Point>, should_fix: Vec<Point> },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Point {
    pub text: String,
    /// The provider whose words these are, and then the other if it said the same.
    pub by: Vec<String>,
}

/// Why the debate stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Consensus,
    ClearWinner,
    RoundLimit,
    /// A provider failed after both had proposed.
    CutShort,
    /// Only one provider answered.
    Unopposed,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Score {
    pub provider: String,
    /// Out of 100: the sum of the rest.
    pub total: usize,
    pub grounded: usize,
    pub complete: usize,
    pub checkable: usize,
    pub unrebutted: usize,
}
