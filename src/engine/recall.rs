//! Reads the ledger for a check. Trouble with the ledger never stops one: it becomes a note.

use std::path::Path;

use super::Promise;
use super::examine::{Context, Runners};
use crate::error::{Error, Result};
use crate::git::{Repo, Selection};
use crate::ledger::{Event, Ledger};
use crate::report::{Entry, Finding, Intent, Statement};

const INTENTS_PER_BRANCH: u32 = 5;
const MOST_ENTRIES: u32 = 10;

pub(super) struct Recall {
    ledger: Result<Option<Ledger>>,
}

impl Recall {
    pub fn open(repo: &Repo) -> Self {
        Self { ledger: Ledger::to_read(repo.common_dir()) }
    }

    pub fn context(&mut self, cwd: &Path, selection: &Selection, runners: Runners) -> Context {
        let (mut promises, mut intents) = (Vec::new(), Vec::new());
        for branch in selection.branches.iter().map(|tip| &tip.name) {
            let promised = self.read(|ledger| ledger.promises_of(&aliases(cwd, branch)));
            promises.extend(promised.into_iter().rev().filter_map(|event| promise(branch, event)));
            intents.extend(self.intents(cwd, branch));
        }
        Context { accepted: self.read(Ledger::accepted), promises, intents, runners }
    }

    /// The branch's latest decisions, oldest first.
    pub fn intents(&mut self, cwd: &Path, branch: &str) -> Vec<Intent> {
        let decided = self.read(|ledger| ledger.decisions_of(&aliases(cwd, branch), INTENTS_PER_BRANCH));
        decided.into_iter().rev().filter_map(|event| intent(branch, event)).collect()
    }

    /// The decisions and failures that concern the files in `findings`.
    pub fn concerning<'a>(&mut self, findings: impl Iterator<Item = &'a Finding>) -> Vec<Entry> {
        let files = findings.flat_map(Finding::places).map(|(file, _)| file);
        self.read(|ledger| ledger.concerning(files, MOST_ENTRIES))
    }

    pub fn trouble(&self) -> Option<String> {
        let error: &Error = self.ledger.as_ref().err()?;
        Some(format!("Recorded decisions, promises and acceptances were not applied: {}", error.with_hint()))
    }

    fn read<T: Default>(&mut self, query: impl FnOnce(&Ledger) -> Result<T>) -> T {
        let Ok(Some(ledger)) = &self.ledger else { return T::default() };
        query(ledger).unwrap_or_else(|error| {
            self.ledger = Err(error);
            T::default()
        })
    }
}

/// The names that an agent may have posted under: `name`, its local branch, or the branch of that worktree.
pub(super) fn aliases(cwd: &Path, name: &str) -> Vec<String> {
    let local = ["origin/", "refs/heads/"].into_iter().filter_map(|prefix| name.strip_prefix(prefix));
    let folder = cwd.join(name);
    let is_worktree = name.starts_with(['.', '/']) || folder.join(".git").exists();
    let checked_out = is_worktree.then(|| Repo::open(&folder).ok()?.current_branch()).flatten();
    local.chain([name]).map(String::from).chain(checked_out).collect()
}

pub(super) fn promise(branch: &str, event: Event) -> Option<Promise> {
    let (text, test) = event.record.promise?;
    Some(Promise { branch: branch.into(), text, file: test.file, code: test.code })
}

fn intent(branch: &str, event: Event) -> Option<Intent> {
    let Statement::Decision { topic, choice, .. } = event.record.statement else { return None };
    Some(Intent { branch: branch.into(), source: "decision".into(), text: format!("{topic}: {choice}") })
}
