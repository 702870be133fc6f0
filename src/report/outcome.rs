//! The result of a whole check.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Entry, Finding, Probe, Skip};

pub const SCHEMA_VERSION: &str = "1";

/// The first that applies.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Textual,
    Conflict,
    Review,
    #[default]
    Inconclusive,
    Clean,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub schema_version: String,
    pub verdict: Verdict,
    pub base: String,
    pub branches: Vec<String>,
    /// The commit that the base and each branch stood for.
    pub commits: BTreeMap<String, String>,
    pub summary: Summary,
    pub textual: Vec<TextualConflict>,
    pub conflicts: Vec<Finding>,
    /// The findings to review.
    pub contract_hints: Vec<Finding>,
    pub skipped: Vec<Skip>,
    pub probes: Vec<Probe>,
    pub suites: Vec<SuiteResult>,
    pub promises: Vec<PromiseResult>,
    /// For three or more branches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    /// With `patch`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repair: Option<Repair>,
    /// With `--model`, which no tool offers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub model: Option<super::ModelHelp>,
    /// The decisions and failures that concern the files in the findings.
    pub ledger: Vec<Entry>,
    /// The guards that were in force on the code that ran.
    pub confinement: Vec<String>,
    /// What was chosen or left out, and why.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub clean_merge: bool,
    pub overlap_symbols: u32,
    pub probed: u32,
    pub conflicts: u32,
    pub skipped: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TextualConflict {
    /// The branch that git cannot merge.
    pub branch: String,
    /// What it clashes with: the base, or other branches.
    pub against: Vec<String>,
    pub files: Vec<String>,
}

/// One run of the project's own tests, build or type check.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteResult {
    /// Such as `vitest` or `go test`.
    pub suite: String,
    /// `merge`, or a party.
    pub world: String,
    pub green: bool,
    pub passed: u32,
    pub failed: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PromiseResult {
    pub branch: String,
    pub text: String,
    pub file: String,
    pub status: PromiseStatus,
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PromiseStatus {
    /// Passes on its branch and on the merge.
    Kept,
    /// Passes on its branch, and fails by assertion on the merge.
    Broken,
    /// Fails on its own branch.
    Invalid,
    /// Timed out, did not compile or was flaky.
    Inconclusive,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    /// Merge these, in this order. They were checked together.
    pub safe: Vec<String>,
    pub held: Vec<Held>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Held {
    pub branch: String,
    pub verdict: Verdict,
    pub reason: String,
    /// The branches that it clashes with.
    pub counterparts: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    pub verified: bool,
    /// Why it is not verified.
    pub reasons: Vec<String>,
    pub fixed: Vec<RepairItem>,
    pub remaining: Vec<RepairItem>,
    pub introduced: Vec<RepairItem>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RepairItem {
    pub id: String,
    pub file: String,
    pub symbol: String,
    pub explanation: String,
}

impl Report {
    /// Derives the verdict and the counts from the lists.
    pub fn conclude(&mut self) {
        self.schema_version = SCHEMA_VERSION.into();
        self.summary.clean_merge = self.textual.is_empty();
        self.summary.probed = self.probes.len() as u32;
        self.summary.conflicts = self.conflicts.len() as u32;
        self.summary.skipped = self.skipped.len() as u32;
        self.verdict = if !self.textual.is_empty() {
            Verdict::Textual
        } else if !self.conflicts.is_empty() {
            Verdict::Conflict
        } else if !self.contract_hints.is_empty() {
            Verdict::Review
        } else if !self.skipped.is_empty() {
            Verdict::Inconclusive
        } else {
            Verdict::Clean
        };
    }
}
