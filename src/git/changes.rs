//! What changed between two commits, and which commits changed it.

use git2::{Delta, DiffFindOptions, DiffOptions, Oid, Sort};

use super::edit::Edits;
use super::store::Store;
use super::tree::Node;
use super::{Entry, EntryKind, Id, Repo};
use crate::error::Result;

/// A file, link or submodule that was added, removed, edited or renamed.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FileChange {
    pub before: Option<(String, Entry)>,
    pub after: Option<(String, Entry)>,
}

impl FileChange {
    /// The path afterwards, or before for a removal.
    pub fn path(&self) -> &str {
        self.after.as_ref().or(self.before.as_ref()).map_or("", |(path, _)| path)
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct CommitNote {
    pub id: Id,
    pub message: String,
}

impl Repo {
    /// The changes from one commit to another, sorted by path.
    pub fn changes(&self, from: Id, to: Id) -> Result<Vec<FileChange>> {
        let mut changes = self.changes_by_path(from, to)?;
        for (old, new) in self.0.store.renames(&changes)? {
            let find = |path: &str| changes.binary_search_by(|change| change.path().cmp(path));
            if let (Ok(removal), Ok(addition)) = (find(&old), find(&new)) {
                changes[addition].before = changes[removal].before.clone();
                changes.remove(removal);
            }
        }
        Ok(changes)
    }

    fn changes_by_path(&self, from: Id, to: Id) -> Result<Vec<FileChange>> {
        let mut changes = Vec::new();
        let store = &self.0.store;
        store.compare(Some(store.root_of(from)?), Some(store.root_of(to)?), "", &mut changes)?;
        changes.sort_by(|a, b| a.path().cmp(b.path()));
        Ok(changes)
    }

    /// The commits that `to` has and `from` lacks, newest first and without merges; only those that change `path`.
    pub fn history(&self, from: Id, to: Id, path: Option<&str>, limit: usize) -> Result<Vec<CommitNote>> {
        let mut notes = Vec::new();
        for (id, parent) in self.commits_between(from, to)? {
            if notes.len() == limit {
                break;
            }
            if let Some(path) = path {
                let entry = |commit| self.0.store.root_of(commit).map(|root| self.tree_at(root).entry(path));
                if entry(id)? == parent.map(entry).transpose()?.flatten() {
                    continue;
                }
            }
            let message = self.0.store.with_overlay(|overlay| {
                Ok(String::from_utf8_lossy(overlay.find_commit(id.0)?.message_bytes()).trim().to_owned())
            })?;
            notes.push(CommitNote { id, message });
        }
        Ok(notes)
    }

    /// Commits other than merges, each with its parent.
    fn commits_between(&self, from: Id, to: Id) -> Result<Vec<(Id, Option<Id>)>> {
        self.0.store.with_overlay(|overlay| {
            let mut walk = overlay.revwalk()?;
            walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME)?;
            walk.push(to.0)?;
            walk.hide(from.0)?;
            let mut commits = Vec::new();
            for id in walk {
                let commit = overlay.find_commit(id?)?;
                if commit.parent_count() < 2 {
                    commits.push((Id(commit.id()), commit.parent_ids().next().map(Id)));
                }
            }
            Ok(commits)
        })
    }

    /// Whether one commit of `base` makes the same edits as the whole of `branch`.
    pub(super) fn has_squash_of(&self, base: Id, branch: Id) -> Result<bool> {
        let fork = self.fork(base, branch)?;
        let wanted = self.changes_by_path(fork, branch)?;
        let store = &self.0.store;
        for (commit, parent) in self.commits_between(fork, base)? {
            let Some(parent) = parent else { continue };
            let made = self.changes_by_path(parent, commit)?;
            if made.iter().map(FileChange::path).eq(wanted.iter().map(FileChange::path))
                && store.patch_id(&made)? == store.patch_id(&wanted)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Store {
    fn compare(&self, from: Option<Id>, to: Option<Id>, prefix: &str, changes: &mut Vec<FileChange>) -> Result<()> {
        let (from, to) = (self.folder_or_empty(from)?, self.folder_or_empty(to)?);
        for name in from.keys().chain(to.keys().filter(|name| !from.contains_key(*name))) {
            let nodes = [from.get(name).copied(), to.get(name).copied()];
            if nodes[0] == nodes[1] {
                continue;
            }
            let path = [prefix, &String::from_utf8_lossy(name)].concat();
            let [old_folder, new_folder] = nodes.map(|node| node?.folder());
            if old_folder.or(new_folder).is_some() {
                self.compare(old_folder, new_folder, &format!("{path}/"), changes)?;
            }
            let leaf = |node: Option<Node>| Some((path.clone(), node.filter(|node| node.folder().is_none())?.entry()));
            let [before, after] = nodes.map(leaf);
            if before.is_some() || after.is_some() {
                changes.push(FileChange { before, after });
            }
        }
        Ok(())
    }

    fn renames(&self, changes: &[FileChange]) -> Result<Vec<(String, String)>> {
        let (removed, added) = (|c: &FileChange| c.after.is_none(), |c: &FileChange| c.before.is_none());
        if !changes.iter().any(removed) || !changes.iter().any(added) {
            return Ok(Vec::new());
        }
        let candidates: Vec<_> = changes.iter().filter(|change| removed(change) || added(change)).cloned().collect();
        self.with_diff(&candidates, |mut diff| {
            diff.find_similar(Some(DiffFindOptions::new().renames(true).ignore_whitespace(true).rename_limit(1000)))?;
            let path =
                |file: git2::DiffFile| String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned();
            let renamed = diff.deltas().filter(|delta| delta.status() == Delta::Renamed);
            Ok(renamed.map(|delta| (path(delta.old_file()), path(delta.new_file()))).collect())
        })
    }

    fn patch_id(&self, changes: &[FileChange]) -> Result<Oid> {
        self.with_diff(changes, |diff| diff.patchid(None))
    }

    /// libgit2 visits every file of the trees that it compares, so it is given trees of the changed files alone.
    fn with_diff<T>(
        &self,
        changes: &[FileChange],
        work: impl FnOnce(git2::Diff) -> Result<T, git2::Error>,
    ) -> Result<T> {
        let tree_of = |side: fn(&FileChange) -> &Option<(String, Entry)>| {
            let files = changes.iter().flat_map(side).filter(|(_, entry)| entry.kind != EntryKind::Submodule);
            let node = |entry: &Entry| Some(Node { id: entry.id, mode: super::tree::FILE });
            self.edit(None, &files.map(|(path, entry)| (path.clone().into_bytes(), node(entry))).collect::<Edits>())
        };
        let (before, after) = (tree_of(|change| &change.before)?, tree_of(|change| &change.after)?);
        self.with_overlay(|overlay| {
            let (before, after) = (overlay.find_tree(before.0)?, overlay.find_tree(after.0)?);
            work(overlay.diff_tree_to_tree(Some(&before), Some(&after), Some(DiffOptions::new().context_lines(0)))?)
        })
    }
}
