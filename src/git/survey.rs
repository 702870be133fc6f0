//! What live coordination asks of git: where a folder belongs, where its work forked, and what else is under way.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::defaults::{MAX_CHOSEN, RECENT_DAYS};
use super::repo::{branch_of, discover};
use super::{Id, Repo, Selection, Tip};
use crate::error::Result;

/// A worktree, found without the scratch directory that a [`Repo`] needs.
#[derive(Debug, Clone)]
pub struct Location {
    pub root: PathBuf,
    pub common_dir: PathBuf,
    pub branch: Option<String>,
    /// False after `git config quietclash.hooks false`.
    pub wants_hooks: bool,
}

impl Location {
    /// The worktree that holds `path`, which need not exist yet.
    pub fn of(path: &Path) -> Option<Self> {
        let repository = discover(path.ancestors().find(|folder| folder.is_dir())?).ok()?;
        Some(Self {
            root: repository.workdir()?.canonicalize().ok()?,
            common_dir: repository.commondir().canonicalize().ok()?,
            branch: branch_of(&repository),
            wants_hooks: repository.config().and_then(|config| config.get_bool("quietclash.hooks")).unwrap_or(true),
        })
    }

    /// The branch, or else the folder's name.
    pub fn name(&self) -> String {
        self.branch.clone().unwrap_or_else(|| self.root.file_name().unwrap_or_default().to_string_lossy().into())
    }
}

impl Repo {
    pub fn head(&self) -> Option<Id> {
        self.commit_named("HEAD").ok()
    }

    /// The default branch, or its fetched copy if that is further on: new worktrees often start from there.
    pub fn latest_base(&self) -> Result<Tip> {
        let base = self.default_base(&mut Vec::new())?;
        Ok(match self.commit_named(&format!("refs/remotes/origin/{}", base.name)) {
            Ok(commit) if commit != base.commit && self.contains(commit, base.commit)? => {
                Tip { name: format!("origin/{}", base.name), commit }
            }
            _ => base,
        })
    }

    /// Whether `commit` holds work that `base` has by neither a merge nor a squash.
    pub fn is_unmerged(&self, base: &Tip, commit: Id) -> Result<bool> {
        let mut selection = Selection { base: base.clone(), branches: Vec::new(), notes: Vec::new() };
        self.add_if_unmerged(&mut selection, Tip { name: commit.short(), commit }, None)?;
        Ok(!selection.branches.is_empty())
    }

    /// The local and the fetched branches with a recent commit, newest first.
    pub fn recent_branches(&self) -> Vec<Tip> {
        let cutoff = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64 - RECENT_DAYS * 24 * 60 * 60;
        let tips = ["refs/heads/*", "refs/remotes/*"].into_iter().flat_map(|glob| self.refs(glob));
        let mut dated: Vec<_> =
            tips.filter_map(|tip| Some((self.0.store.commit_time(tip.commit).ok()?, tip))).collect();
        dated.retain(|(time, _)| *time >= cutoff);
        dated.sort_by_key(|(time, _)| -time);
        dated.into_iter().map(|(_, tip)| tip).take(2 * MAX_CHOSEN).collect()
    }
}
