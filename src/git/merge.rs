//! Ancestry, and merges that give the tree that `git merge` would.

use std::collections::BTreeSet;

use git2::ErrorCode;

use super::store::Store;
use super::tree::{FOLDER, Folder, Node};
use super::{Id, Repo, command, lock};
use crate::error::{Error, Result};

const MESSAGE: &str = "Merge for this check";

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Merged {
    /// The merge commit, or the side that already contains the other.
    Clean(Id),
    /// The files in which git reports a conflict.
    Conflicted(Vec<String>),
}

impl Repo {
    /// Whether `ancestor` is `descendant` or in its history.
    pub fn contains(&self, descendant: Id, ancestor: Id) -> Result<bool> {
        Ok(self.merge_bases(descendant, ancestor)? == [ancestor])
    }

    /// Merges `b` into `a`.
    pub fn merge(&self, a: Id, b: Id) -> Result<Merged> {
        if let Some(known) = lock(&self.0.merges).get(&(a, b)) {
            return Ok(known.clone());
        }
        let store = &self.0.store;
        let merged = match self.related_bases(a, b)?[..] {
            [base] if base == b => Merged::Clean(a),
            [base] if base == a => Merged::Clean(b),
            [base] => match store.merge_disjoint([store.root_of(base)?, store.root_of(a)?, store.root_of(b)?])? {
                Some(root) => Merged::Clean(store.commit(store.write_folder(&root)?, &[a, b], MESSAGE)?),
                None => self.merge_with_git(a, b)?,
            },
            _ => self.merge_with_git(a, b)?,
        };
        lock(&self.0.merges).insert((a, b), merged.clone());
        Ok(merged)
    }

    /// The merge base. Where there are several, a merge of those that merge cleanly.
    pub fn fork(&self, a: Id, b: Id) -> Result<Id> {
        let bases = self.related_bases(a, b)?;
        let mut fork = bases[0];
        for &base in &bases[1..] {
            if self.are_related(fork, base)?
                && let Merged::Clean(merged) = self.merge(fork, base)?
            {
                fork = merged;
            }
        }
        Ok(fork)
    }

    pub(super) fn are_related(&self, a: Id, b: Id) -> Result<bool> {
        Ok(!self.merge_bases(a, b)?.is_empty())
    }

    pub(super) fn unrelated(&self, a: &str, b: &str) -> Error {
        if self.0.store.shallow {
            let cause = format!("this shallow clone lacks the commit where {a} and {b} forked");
            return Error::refused(
                cause,
                "Run `git fetch --unshallow`. In GitHub Actions, check out with `fetch-depth: 0`.",
            );
        }
        let hint =
            "Choose branches with a common ancestor, or join these with `git merge --allow-unrelated-histories`.";
        Error::refused(format!("{a} and {b} have unrelated histories"), hint)
    }

    fn related_bases(&self, a: Id, b: Id) -> Result<Vec<Id>> {
        let bases = self.merge_bases(a, b)?;
        if bases.is_empty() { Err(self.unrelated(&a.short(), &b.short())) } else { Ok(bases) }
    }

    fn merge_bases(&self, a: Id, b: Id) -> Result<Vec<Id>> {
        let pair = (a.min(b), a.max(b));
        if let Some(known) = lock(&self.0.merge_bases).get(&pair) {
            return Ok(known.clone());
        }
        let bases = self.0.store.with_overlay(|overlay| match overlay.merge_bases(pair.0.0, pair.1.0) {
            Ok(bases) => Ok(bases.iter().copied().map(Id).collect()),
            Err(error) if error.code() == ErrorCode::NotFound && error.class() == git2::ErrorClass::Merge => Ok(vec![]),
            Err(error) => Err(error),
        })?;
        lock(&self.0.merge_bases).insert(pair, bases.clone());
        Ok(bases)
    }

    fn merge_with_git(&self, a: Id, b: Id) -> Result<Merged> {
        let mut git = self.git(self.checkout().unwrap_or(&self.0.git_dir));
        if self.checkout().is_none() {
            git.arg("--git-dir=.");
        }
        git.args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", &a.to_string(), &b.to_string()]);
        // `git merge` would run with `a` checked out, and take merge drivers from its .gitattributes.
        let mut output = command::run(git.env("GIT_ATTR_SOURCE", a.to_string()))?;
        if output.status.code().is_none() {
            // Some versions crash when merge-tree is given an attribute source.
            output = command::run(git.env_remove("GIT_ATTR_SOURCE"))?;
        }
        let mut fields = output.stdout.split(|&byte| byte == 0).filter(|field| !field.is_empty());
        let store = &self.0.store;
        match (output.status.code(), fields.next()) {
            (Some(0), Some(tree)) => Ok(Merged::Clean(store.commit(store.parse_id(tree)?, &[a, b], MESSAGE)?)),
            (Some(1), Some(_)) => {
                // A file that clashes with a folder is listed under a name that ends in its commit.
                let tidy =
                    |path| String::from_utf8_lossy(path).replace(&format!("~{a}"), "").replace(&format!("~{b}"), "");
                Ok(Merged::Conflicted(fields.map(tidy).collect()))
            }
            _ => Err(self.failure("merge without a checkout", &output)),
        }
    }
}

impl Store {
    /// Merges without a process when no path changed on both sides, so that no driver or rename has a say.
    fn merge_disjoint(&self, [base, a, b]: [Id; 3]) -> Result<Option<Folder>> {
        let folders = [self.folder(base)?, self.folder(a)?, self.folder(b)?];
        let names: BTreeSet<&Vec<u8>> = folders.iter().flat_map(|folder| folder.keys()).collect();
        let mut merged = Folder::new();
        for name in names {
            let node = match folders.each_ref().map(|folder| folder.get(name).copied()) {
                [base, a, b] if a == base => b,
                [base, a, b] if b == base => a,
                [Some(base), Some(a), Some(b)] if [base.mode, a.mode, b.mode] == [FOLDER; 3] => {
                    match self.merge_disjoint([base.id, a.id, b.id])? {
                        None => return Ok(None),
                        Some(folder) if folder.is_empty() => None,
                        Some(folder) => Some(Node { id: self.write_folder(&folder)?, mode: FOLDER }),
                    }
                }
                _ => return Ok(None),
            };
            merged.extend(node.map(|node| (name.clone(), node)));
        }
        Ok(Some(merged))
    }
}
