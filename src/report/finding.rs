//! One clash between two parties, or one piece of code that did not run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// Stays the same until the code of either symbol changes.
    pub id: String,
    pub file: String,
    pub line: u32,
    /// Where the clash shows.
    pub symbol: String,
    pub kind: Kind,
    /// The way in which it shows, such as `broken-contract`, `lost-A` or `missing-export`.
    pub dominant_kind: String,
    /// The change that causes it.
    pub changed_symbol: String,
    pub changed_file: String,
    /// The branch that changed `changedSymbol`.
    pub producer: String,
    /// The branch that wrote or changed `symbol`.
    pub consumer: String,
    /// The smallest set of branches that causes it, in the order given.
    pub branches: Vec<String>,
    /// What `a` and `b` stand for in the evidence: a branch, or several joined with ` + `.
    pub parties: [String; 2],
    pub conflicting_inputs: u32,
    pub total_inputs: u32,
    pub explanation: String,
    /// How to repair a conflict or settle a review.
    pub remedy: String,
    /// Smallest first.
    pub evidence: Vec<Evidence>,
    /// The calls that lead from `symbol` to `changedSymbol`, both included.
    pub chain: Vec<Place>,
    /// What each party changed.
    pub changes: Vec<Hunk>,
    /// Other symbols that the same cause breaks.
    pub also_affects: Vec<Place>,
    /// What each party said that it meant.
    pub intents: Vec<Intent>,
    /// A test to paste into the project, which fails on the merge.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<TestFile>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub why: Option<super::Why>,
    /// The model whose promise or call brought it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub evidence_by: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A name, import or call no longer resolves, or a declaration is doubled.
    Link,
    /// Both parties changed the symbol.
    #[default]
    Direct,
    /// The symbol relies on something that the other party changed.
    Contract,
    Promise,
    Test,
}

/// One input, with what it gave in each world.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub input: String,
    pub detail: Detail,
}

/// A world in which the input does not apply holds [`ABSENT`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Detail {
    pub base: String,
    pub a: String,
    pub b: String,
    pub m: String,
}

pub const ABSENT: &str = "(n/a)";

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub symbol: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hunk {
    pub branch: String,
    pub commit: String,
    pub file: String,
    pub line: u32,
    /// Unified diff, from the `@@` line on.
    pub diff: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Intent {
    pub branch: String,
    /// `commit`, `intent file` or `decision`.
    pub source: String,
    pub text: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TestFile {
    pub file: String,
    pub code: String,
}

/// Code where the branches meet that did not run.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Skip {
    pub file: String,
    pub symbol: String,
    /// The real error.
    pub reason: String,
    pub remedy: String,
    /// The branches that meet there.
    pub branches: Vec<String>,
}

/// Code where the branches meet that ran.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    pub file: String,
    pub symbol: String,
    pub inputs: u32,
    /// The changed lines that ran in the merge, as `file:line`.
    pub lines_run: Vec<String>,
    pub lines_not_run: Vec<String>,
}

impl Skip {
    /// Its symbol, or else its file.
    pub fn name(&self) -> &str {
        if self.symbol.is_empty() { &self.file } else { &self.symbol }
    }
}
