//! The tools' arguments. Unknown ones are ignored, because Gemini CLI adds its own.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::{Call, Promise, Tests};

/// A tool's own arguments, and the one that every tool takes.
#[derive(Deserialize, JsonSchema)]
pub struct InRepo<T> {
    #[serde(flatten)]
    pub arguments: T,
    /// A folder in the repository. Pass your own when you work in a worktree; the default is where the server started.
    repo: Option<String>,
}

impl<T> InRepo<T> {
    pub fn cwd(&self) -> PathBuf {
        self.repo.as_deref().filter(|repo| !repo.is_empty()).unwrap_or(".").into()
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Check {
    /// The branch that they will merge into. Defaults to the repository's default branch.
    pub base: Option<String>,
    /// Refs, or worktree paths to include uncommitted work. Defaults to the unmerged branches in recent use.
    pub branches: Option<Vec<String>>,
    /// Expressions to evaluate before and after the merge. They settle a skip.
    pub calls: Option<Vec<Call>>,
    /// Tests of what a branch meant. They settle a review.
    pub promises: Option<Vec<Promise>>,
    /// A unified diff against the merge, to verify as a repair. It is never applied to the checkout.
    pub patch: Option<String>,
    /// Which of the project's own tests to run. Defaults to `related`.
    pub tests: Option<Tests>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Explain {
    /// A symbol (`total`, `Cart.total`), a file, or the id of any stored finding.
    pub symbol: String,
    /// With neither `base` nor `branches`, those of the latest check are used.
    pub base: Option<String>,
    /// As given to `check`.
    pub branches: Option<Vec<String>>,
}
