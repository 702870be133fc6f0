//! Tests what a check relies on, on this machine.

use std::path::Path;
use std::process::Command;

use serde::Serialize;

use crate::code::{Language, js, python};
use crate::error::{Error, Result};
use crate::git::{Repo, installed_version};
use crate::ledger::Ledger;
use crate::run::python::Interpreter;
use crate::run::{Runtime, kernel_confines, languages_in_sight};

const OLDEST_NODE: u32 = 20;
const OLDEST_PYTHON: u32 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Good,
    /// Checks work, with less.
    Limited,
    Broken,
}

#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub subject: &'static str,
    pub health: Health,
    pub finding: String,
    pub hint: String,
}

impl Diagnosis {
    /// Good, unless `outcome` is an error.
    pub fn of(subject: &'static str, on_error: Health, outcome: Result<String>) -> Self {
        match outcome {
            Ok(finding) => Self { subject, health: Health::Good, finding, hint: String::new() },
            Err(error) => Self {
                subject,
                health: on_error,
                finding: error.to_string(),
                hint: error.hint().unwrap_or_default().into(),
            },
        }
    }
}

pub fn doctor(cwd: &Path) -> Vec<Diagnosis> {
    let checkouts = Repo::open(cwd).map(|repo| repo.checkouts()).unwrap_or_default();
    let in_use = languages_in_sight(checkouts.first().map_or(cwd, |checkout| checkout));
    let if_missing = |language| if in_use.contains_key(language) { Health::Broken } else { Health::Limited };
    let mut diagnoses = vec![
        Diagnosis::of("git", Health::Broken, installed_version()),
        Diagnosis::of("Node", if_missing(js::JavaScript.name()), node(cwd)),
        Diagnosis::of("Python", if_missing(python::Python.name()), python(&checkouts)),
        Diagnosis::of("confinement", Health::Limited, confinement()),
    ];
    match Repo::open(cwd) {
        Ok(repo) => diagnoses.extend([
            Diagnosis::of("repository", Health::Limited, selection(&repo)),
            Diagnosis::of("ledger", Health::Limited, ledger(&repo)),
        ]),
        Err(error) => diagnoses.push(Diagnosis::of("repository", Health::Limited, Err(error))),
    }
    diagnoses
}

fn version(program: &Path) -> Result<String> {
    let output = Command::new(program).arg("--version").output().map_err(|error| {
        Error::refused(format!("cannot run {}: {error}", program.display()), "Install it, and put it on PATH.")
    })?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

fn node(cwd: &Path) -> Result<String> {
    let program = Runtime::node(Some(cwd))?.program;
    let version = version(&program)?;
    let finding = format!("{version} at {}", program.display());
    match version.trim_start_matches('v').split('.').next().and_then(|major| major.parse().ok()) {
        Some(OLDEST_NODE..) => Ok(finding),
        _ => Err(Error::refused(finding, format!("Install Node.js {OLDEST_NODE} or later."))),
    }
}

fn python(checkouts: &[std::path::PathBuf]) -> Result<String> {
    let Interpreter { runtime, sites, uses_system } = Interpreter::find(checkouts)?;
    let version = version(&runtime.program)?;
    let packages = sites.first().filter(|_| !uses_system).map_or("its own".into(), |site| site.display().to_string());
    let finding = format!("{version} at {}; packages: {packages}", runtime.program.display());
    match version.strip_prefix("Python 3.").and_then(|rest| rest.split('.').next()?.parse().ok()) {
        Some(OLDEST_PYTHON..) => Ok(finding),
        _ => Err(Error::refused(finding, format!("Install Python 3.{OLDEST_PYTHON} or later."))),
    }
}

fn confinement() -> Result<String> {
    if kernel_confines() {
        return Ok("the kernel restricts files and the network".into());
    }
    let hint = "Probes run under the runtime's own guards. Calls, promises and patches need \
                QUIETCLASH_TRUST_SUPPLIED_CODE=1.";
    Err(Error::refused("the kernel cannot restrict files and the network here", hint))
}

fn selection(repo: &Repo) -> Result<String> {
    let selection = repo.select(None, &[], false)?;
    Ok(format!("base {}; branches to check by default: {}", selection.base.name, selection.branches.len()))
}

fn ledger(repo: &Repo) -> Result<String> {
    Ok(match Ledger::existing(repo.common_dir())? {
        Some(ledger) => format!("intact; entries: {}", ledger.verify()?),
        None => "nothing recorded yet".into(),
    })
}
