//! What each side of a debate says.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::points::{pool, said_by};
use crate::report::Advice;

pub const MOST_ISSUES: usize = 3;
const MOST_POINTS: usize = 40;

/// One side's proposal.
pub trait Position: Serialize + DeserializeOwned + JsonSchema + Send + Sync {
    const TASK: &str;
    /// One for each side.
    const STANCES: [&str; 2];

    fn summary(&self) -> &str;
    fn lists(&self) -> Vec<&[String]>;
    /// Whether it has what every position of its kind needs.
    fn is_whole(&self) -> bool;
    /// One answer from the named sides' own words. The first side leads.
    fn assemble(sides: &[(&str, &Self)]) -> Advice;

    fn points(&self) -> Vec<&str> {
        self.lists().into_iter().flatten().map(String::as_str).collect()
    }

    fn validate(&self) -> Result<(), String> {
        let points = self.points();
        if points.len() > MOST_POINTS {
            return Err(format!("it has over {MOST_POINTS} items"));
        }
        let has_blank = points.into_iter().chain([self.summary()]).any(|text| text.trim().is_empty());
        if has_blank || !self.is_whole() { Err("a part of it is empty".into()) } else { Ok(()) }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// The approach, in one or two sentences.
    summary: String,
    assumptions: Vec<String>,
    /// In order, without numbers. At least one.
    steps: Vec<String>,
    risks: Vec<String>,
}

impl Position for Plan {
    const TASK: &str =
        "Write a plan for the request. Name the files and symbols involved, and say how to test the result.";
    const STANCES: [&str; 2] = [
        "You favour the smallest change that works, and distrust new machinery.",
        "You favour what stays correct under failure and growth, and distrust shortcuts.",
    ];

    fn summary(&self) -> &str {
        &self.summary
    }

    fn lists(&self) -> Vec<&[String]> {
        vec![&self.assumptions, &self.steps, &self.risks]
    }

    fn is_whole(&self) -> bool {
        !self.steps.is_empty()
    }

    fn assemble(sides: &[(&str, &Self)]) -> Advice {
        // Steps of two plans do not interleave into a third, so the other side can only second the leader's.
        let mut steps = pool(sides.iter().map(|(name, plan)| said_by(name, &plan.steps)));
        steps.truncate(sides[0].1.steps.len());
        Advice::Plan {
            assumptions: pool(sides.iter().map(|(name, plan)| said_by(name, &plan.assumptions))),
            steps,
            risks: pool(sides.iter().map(|(name, plan)| said_by(name, &plan.risks))),
        }
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// The overall judgement, in one or two sentences.
    summary: String,
    /// Faults that should block the merge. May be empty.
    must_fix: Vec<String>,
    /// Lesser faults. May be empty.
    should_fix: Vec<String>,
}

impl Position for Review {
    const TASK: &str =
        "Review the quoted change. Each item names its file or symbol, the fault, the fix and a way to test it.";
    const STANCES: [&str; 2] = [
        "You argue that it should merge: raise only what you can show to be broken, and the smallest fix.",
        "You argue that it should not merge yet: look for inputs, failures and callers that it overlooks.",
    ];

    fn summary(&self) -> &str {
        &self.summary
    }

    fn lists(&self) -> Vec<&[String]> {
        vec![&self.must_fix, &self.should_fix]
    }

    fn is_whole(&self) -> bool {
        true
    }

    fn assemble(sides: &[(&str, &Self)]) -> Advice {
        let must = || sides.iter().map(|(name, review)| said_by(name, &review.must_fix));
        // A fault that either side calls a must stays one.
        let mut must_fix = pool(must().chain(sides.iter().map(|(name, review)| said_by(name, &review.should_fix))));
        let should_fix = must_fix.split_off(pool(must()).len());
        Advice::Review { must_fix, should_fix }
    }
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Rebuttal {
    /// At most three real faults in the other proposal, the worst first. Empty if it has none.
    pub issues: Vec<String>,
    /// The one change that would improve it most, or an empty string.
    pub improvement: String,
}
