//! Compares the worlds of a selection.

use std::collections::HashSet;
use std::path::Path;

use super::{CheckRequest, Promise};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::git::{Repo, Selection};
use crate::report::{Intent, Report};

pub struct Runners;

impl Runners {
    pub fn warm(_cwd: &Path) -> Runners {
        Runners
    }
}

#[expect(dead_code, reason = "the comparison is not built yet")]
pub struct Context {
    pub accepted: HashSet<String>,
    pub promises: Vec<Promise>,
    pub intents: Vec<Intent>,
    pub runners: Runners,
}

pub struct Examined {
    pub report: Report,
    pub repeatable: bool,
}

pub(crate) fn examine(_: &Repo, _: &Selection, _: &CheckRequest, _: &Context, _: &Control) -> Result<Examined> {
    Err(Error::refused("this build cannot compare branches yet", "Use a later build."))
}

pub(crate) fn environment_fingerprint(_: &Repo) -> String {
    String::new()
}
