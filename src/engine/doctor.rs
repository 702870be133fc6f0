//! Tests what a check relies on, on this machine.

use std::path::Path;
use std::process::Command;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::Ledger;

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
    let mut diagnoses = vec![Diagnosis::of("git", Health::Broken, git())];
    match Repo::open(cwd) {
        Ok(repo) => diagnoses.extend([
            Diagnosis::of("repository", Health::Limited, selection(&repo)),
            Diagnosis::of("ledger", Health::Limited, ledger(&repo)),
        ]),
        Err(error) => diagnoses.push(Diagnosis::of("repository", Health::Limited, Err(error))),
    }
    diagnoses
}

fn git() -> Result<String> {
    let output = Command::new("git").arg("--version").output();
    let output = output.map_err(|error| Error::refused(format!("cannot run git: {error}"), "Install git."))?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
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
