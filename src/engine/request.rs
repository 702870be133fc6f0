//! What a caller asks of a check.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize)]
pub struct CheckRequest {
    /// Any folder inside the repository.
    pub cwd: PathBuf,
    pub base: Option<String>,
    /// Refs or worktree paths. Empty selects the unmerged branches in recent use.
    pub branches: Vec<String>,
    /// Adds every worktree, with its uncommitted work.
    pub worktrees: bool,
    pub calls: Vec<Call>,
    pub promises: Vec<Promise>,
    /// A unified diff against the merge, to verify as a repair.
    pub patch: Option<String>,
    pub tests: Tests,
    /// Runs everything again, whatever the cache holds.
    pub no_cache: bool,
    /// Lets `calls`, `promises` and `patch` run where the kernel confines nothing. No tool argument may set it.
    pub trust_supplied_code: bool,
}

/// An expression to evaluate in each world. Statements may come before it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    /// The module whose scope the expression sees, relative to the repository's root.
    pub file: String,
    /// For example `formatTotal("42")`.
    pub code: String,
}

/// What a branch meant, as a test that must pass on that branch and on the merge.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Promise {
    /// The branch that makes the promise.
    pub branch: String,
    /// The intent, in one sentence.
    pub text: String,
    /// Where the test file goes, relative to the repository's root; its imports resolve from there.
    pub file: String,
    /// The test file: a plain script of assertions, or a test in the project's framework.
    pub code: String,
}

/// Which of the project's own tests to run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tests {
    #[default]
    Related,
    All,
    None,
}
