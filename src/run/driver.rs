//! The boundary behind which each language runs its code.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::Launch;
use super::suites::{Stage, SuiteRun};
use crate::code::{Checkpoint, CheckpointKind, Key, Sym, World};
use crate::control::Control;
use crate::error::Result;
use crate::inputs::{self, Case};
use crate::report::TestFile;

/// A file as it runs. Its checkpoints are numbered from `first`, apart from every other unit's.
#[derive(Debug, Default)]
pub struct Unit {
    pub first: u32,
    pub checkpoints: Vec<Checkpoint>,
}

impl Unit {
    /// The checkpoint at the start of a function.
    pub fn entry_of(&self, function: &Sym) -> Option<usize> {
        self.checkpoints
            .iter()
            .position(|it| it.kind == CheckpointKind::Entry && function.lines.contains(it.lines.start()))
    }
}

/// What holds for every world of a check.
#[derive(Debug, Default)]
pub struct Terms {
    /// The expressions that the caller supplied, by file.
    pub expressions: BTreeMap<String, Vec<String>>,
    /// Packages that must not be used, each with the reason.
    pub withheld: BTreeMap<String, String>,
}

/// One pass of a checkpoint while tests ran.
#[derive(Debug, serde::Deserialize)]
pub struct Recorded {
    pub file: String,
    pub checkpoint: u32,
    /// At a function's entry, if they were all plain.
    pub args: Option<Vec<inputs::Value>>,
}

/// How closely a run of tests must follow the project's own way.
#[derive(Clone, Copy, PartialEq)]
pub enum Fidelity {
    /// A file may pass without its framework, where that is as strict.
    Quick,
    /// To be compared with a failure in the framework.
    Exact,
}

/// Finds a symbol of the merge in the world at hand.
pub type Find<'f> = &'f dyn Fn(&Key) -> Option<Sym>;

pub trait Driver: Send + Sync {
    /// How to start a runner, which then answers batches of cases.
    fn launch(&self) -> Launch;

    /// Whether a runner can often confirm its own findings, so that a second need not start with it.
    fn can_stay_clean(&self) -> bool {
        false
    }

    /// Answers a runner's question about a world. `sent` is what that runner has been given.
    fn answer(&self, world: &World, question: &Value, sent: &mut FxHashSet<u32>) -> Value;

    fn unit(&self, world: &World, file: &str) -> Option<Arc<Unit>>;

    /// A case as source text.
    fn print(&self, case: &Case) -> String;

    /// A test that passes where call `index` of `case` does what `expected` shows.
    fn test(&self, world: &World, case: &Case, index: usize, expected: &Value, title: &str) -> Option<TestFile>;

    /// Runs test files, each in its own framework or as a plain script. Results come with the framework's name.
    fn run_tests(
        &self,
        world: &World,
        stage: &Stage,
        files: &[String],
        fidelity: Fidelity,
        control: &Control,
    ) -> Result<Vec<(String, SuiteRun)>>;

    /// Runs test files and notes what they do in `watched`.
    fn record_tests(
        &self,
        world: &World,
        files: &[String],
        watched: &[String],
        control: &Control,
    ) -> Result<Vec<Recorded>>;
}
