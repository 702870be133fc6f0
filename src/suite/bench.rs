//! Scores the engine on labelled cases.

use serde::Serialize;

use super::{Case, Label};
use crate::control::Control;
use crate::engine;
use crate::error::Result;
use crate::report::{Finding, Report, Verdict};
use crate::scratch::Scratch;

/// The name and text of each file in `tests/cases`.
pub const CASES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A conflict, reported in the right place.
    Caught,
    /// A conflict, reported somewhere else or left open.
    Missed,
    FalseClean,
    FalseAlarm,
    /// No conflict, and a verdict that the label allows.
    Passed,
    /// No conflict, and no answer either.
    Undecided,
}

#[derive(Debug, Serialize)]
pub struct Trial {
    pub name: String,
    pub label: Label,
    pub verdict: Verdict,
    pub outcome: Outcome,
    #[serde(skip)]
    pub report: Report,
}

/// A share is `None` when there is no case to take it of.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Score {
    /// Of the cases reported as a conflict, those that are one, in that place.
    pub precision: Option<f64>,
    /// Of the conflicts, those caught.
    pub recall: Option<f64>,
    pub false_cleans: usize,
    pub false_alarms: usize,
    pub cases: Vec<Trial>,
}

/// Builds one case in a temporary folder, and checks it.
pub fn trial(name: &str, text: &str, control: &Control) -> Result<Trial> {
    let case = Case::parse(text)?;
    let folder = Scratch::new()?;
    case.build(folder.path())?;
    let report = engine::check(&case.request(folder.path()), control)?;
    let label = case.label()?;
    Ok(Trial { name: name.into(), label, verdict: report.verdict, outcome: outcome(label, &case, &report), report })
}

fn outcome(label: Label, case: &Case, report: &Report) -> Outcome {
    let expected = case.expected();
    let in_place = |finding: &Finding| {
        let names = [&finding.symbol, &finding.changed_symbol, &finding.file];
        expected.is_empty() || expected.iter().any(|word| names.iter().any(|name| name.contains(word)))
    };
    match (label, report.verdict) {
        (Label::Conflict, Verdict::Clean) => Outcome::FalseClean,
        (Label::Conflict, _) if report.conflicts.iter().any(in_place) => Outcome::Caught,
        (Label::Conflict, _) => Outcome::Missed,
        (_, Verdict::Conflict | Verdict::Textual) => Outcome::FalseAlarm,
        (_, Verdict::Clean) | (Label::Benign, Verdict::Review) => Outcome::Passed,
        _ => Outcome::Undecided,
    }
}

impl Trial {
    pub fn is_right(&self) -> bool {
        matches!(self.outcome, Outcome::Caught | Outcome::Passed)
    }
}

impl Score {
    pub fn of(cases: Vec<Trial>) -> Self {
        let tally = |outcome| cases.iter().filter(|trial| trial.outcome == outcome).count();
        let caught_of = |total: usize| (total > 0).then(|| tally(Outcome::Caught) as f64 / total as f64);
        Self {
            precision: caught_of(cases.iter().filter(|trial| trial.verdict <= Verdict::Conflict).count()),
            recall: caught_of(cases.iter().filter(|trial| trial.label == Label::Conflict).count()),
            false_cleans: tally(Outcome::FalseClean),
            false_alarms: tally(Outcome::FalseAlarm),
            cases,
        }
    }
}
