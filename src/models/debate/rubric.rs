//! Scores a proposal by rule. It measures form, and cannot tell whether the proposal is right.

use std::sync::LazyLock;

use regex::Regex;

use super::points::{are_alike, code_names};
use super::position::{MOST_ISSUES, Position, Rebuttal};
use crate::report::{Ending, Score};

const GROUNDED: usize = 30;
const COMPLETE: usize = 20;
const CHECKABLE: usize = 20;
const PER_ISSUE: usize = 10;
const CLEAR_LEAD: usize = 20;
/// The share of all points that both sides make.
const CONSENSUS: f32 = 0.75;

static VERIFIES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(test|verif|assert|reproduc|measur|benchmark)").expect("the pattern is valid"));

/// `material` is what both sides were shown, and `against` is the other side's rebuttal.
pub fn score(provider: &str, position: &impl Position, against: &Rebuttal, material: &str) -> Score {
    let (points, lists) = (position.points(), position.lists());
    let naming = points.iter().filter(|point| code_names(point).iter().any(|name| material.contains(name))).count();
    let grounded = GROUNDED * naming / points.len().max(1);
    let complete = COMPLETE * lists.iter().filter(|list| !list.is_empty()).count() / lists.len();
    let checkable = if points.iter().any(|point| VERIFIES.is_match(point)) { CHECKABLE } else { 0 };
    let unrebutted = PER_ISSUE * (MOST_ISSUES - against.issues.len());
    let total = grounded + complete + checkable + unrebutted;
    Score { provider: provider.into(), total, grounded, complete, checkable, unrebutted }
}

/// Why no further round is needed, if none is.
pub fn early_ending<P: Position>(positions: [&P; 2], issues: usize, scores: [&Score; 2]) -> Option<Ending> {
    let [ours, theirs] = positions.map(Position::points);
    let echoed = |points: &[&str], others: &[&str]| {
        points.iter().filter(|point| others.iter().any(|other| are_alike(point, other))).count()
    };
    let shared = echoed(&ours, &theirs) + echoed(&theirs, &ours);
    if issues == 0 || shared as f32 >= CONSENSUS * (ours.len() + theirs.len()) as f32 {
        return Some(Ending::Consensus);
    }
    (scores[0].total.abs_diff(scores[1].total) >= CLEAR_LEAD).then_some(Ending::ClearWinner)
}
