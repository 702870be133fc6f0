//! From the names that a user gave to the commits to compare.

use std::path::PathBuf;

use git2::ErrorCode;
use rayon::prelude::*;

use super::repo::branch_of;
use super::worktree::Snapshot;
use super::{Id, Repo, lock};
use crate::error::{Error, Result};

const SHORTEST_HASH: usize = 4;
const MOST_BRANCHES: usize = 64;
const LONGEST_NAME: usize = 4096;

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Tip {
    pub name: String,
    pub commit: Id,
}

/// What to check. `branches` is empty when nothing is left to merge, and `notes` then say why.
#[derive(Clone, Debug)]
pub struct Selection {
    pub base: Tip,
    pub branches: Vec<Tip>,
    pub notes: Vec<String>,
}

impl Repo {
    /// Resolves refs and worktree paths, choosing those that are not given. `worktrees` adds every worktree.
    pub fn select(&self, base: Option<&str>, branches: &[String], worktrees: bool) -> Result<Selection> {
        within_limit(branches.len())?;
        let mut notes = Vec::new();
        let base = match base {
            Some(name) => self.tip(name, &mut notes)?,
            None => self.default_base(&mut notes)?,
        };
        let branches = branches.iter().map(|name| self.tip(name, &mut notes)).collect::<Result<Vec<_>>>()?;
        for branch in &branches {
            if branches.iter().chain([&base]).any(|other| other.name == branch.name && other.commit != branch.commit) {
                return Err(Error::refused(format!("{:?} names two commits", branch.name), "Choose another name."));
            }
            if !self.are_related(base.commit, branch.commit)? {
                return Err(self.unrelated(&base.name, &branch.name));
            }
        }
        let chosen_for_user = worktrees || branches.is_empty();
        let mut selection = Selection { base, branches, notes };
        if worktrees {
            self.add_worktrees(&mut selection)?;
        } else if chosen_for_user {
            self.add_recent(&mut selection)?;
        } else {
            self.mind_uncommitted(&mut selection);
        }
        within_limit(selection.branches.len())?;
        self.drop_contained(&mut selection)?;
        if chosen_for_user {
            let names: Vec<&str> = selection.branches.iter().map(|tip| tip.name.as_str()).collect();
            selection.notes.push(match names[..] {
                [] => format!("Found no unmerged work to check against {}.", selection.base.name),
                _ => format!("Chose {}.", names.join(", ")),
            });
        }
        Ok(selection)
    }

    fn tip(&self, name: &str, notes: &mut Vec<String>) -> Result<Tip> {
        if name.len() > LONGEST_NAME {
            let cause = format!("a branch's name takes at most {LONGEST_NAME} bytes");
            return Err(Error::refused(cause, "Give a ref or a worktree's path."));
        }
        let error = match self.commit_named(name) {
            Ok(commit) => {
                if self.commit_named(&format!("refs/heads/{name}")).is_ok_and(|branch| branch != commit)
                    && self.commit_named(&format!("refs/tags/{name}")).is_ok()
                {
                    notes.push(format!("Took the tag {name}, as git does. The branch is heads/{name}."));
                }
                return Ok(Tip { name: name.to_owned(), commit });
            }
            Err(error) => error,
        };
        // A path may be given a name, as `NAME=PATH`.
        let named = name.match_indices('=').map(|(at, _)| (&name[..at], &name[at + 1..])).filter(|it| !it.0.is_empty());
        let mut readings = [(name, name)].into_iter().chain(named);
        let found = readings.find_map(|(name, path)| Some((name, self.worktree_at(path)?)));
        let (name, root) = found.ok_or_else(|| self.unknown_ref(name, &error))?;
        Ok(Tip { name: name.to_owned(), commit: self.snapshot(&root)?.use_as(name, notes) })
    }

    pub(super) fn commit_named(&self, name: &str) -> Result<Id, git2::Error> {
        Ok(Id(lock(&self.0.user).revparse_single(name)?.peel_to_commit()?.id()))
    }

    /// A bare word must name a worktree's root, lest a mistyped branch match some folder inside one.
    fn worktree_at(&self, name: &str) -> Option<PathBuf> {
        let path = self.0.cwd.join(name).canonicalize().ok().filter(|path| !name.is_empty() && path.is_dir())?;
        let root = path.ancestors().find(|folder| folder.join(".git").exists())?;
        let is_meant = root == path || name.starts_with(['.', '/']);
        self.checkouts().into_iter().find(|checkout| is_meant && checkout == root)
    }

    fn unknown_ref(&self, name: &str, error: &git2::Error) -> Error {
        if error.code() == ErrorCode::Ambiguous && name.len() >= SHORTEST_HASH {
            return Error::refused(format!("{name:?} matches more than one object"), "Give more of the hash.");
        }
        let names = self.refs("refs/*").into_iter().map(|tip| tip.name);
        let likeness = |known: &str| match known.strip_suffix(name) {
            Some(remote) if remote.ends_with('/') => 1.0,
            _ => strsim::normalized_damerau_levenshtein(&known.to_lowercase(), &name.to_lowercase()),
        };
        let nearest = names.map(|known| (likeness(&known), known)).min_by(|a, b| b.0.total_cmp(&a.0));
        let hint = match nearest.filter(|(likeness, _)| *likeness >= 0.5) {
            Some((_, known)) => format!("Did you mean {known}?"),
            None if self.0.store.shallow => {
                "This clone is shallow: run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`."
                    .into()
            }
            None => "List the branches with `git branch --all`, or fetch it with `git fetch`.".into(),
        };
        Error::refused(format!("{name:?} is not a branch, tag, commit or worktree of this repository"), hint)
    }

    /// The refs that match `glob` and lead to a commit, by short name.
    pub(super) fn refs(&self, glob: &str) -> Vec<Tip> {
        let user = lock(&self.0.user);
        let direct =
            user.references_glob(glob).into_iter().flatten().flatten().filter(|found| found.target().is_some());
        let tip = |found: git2::Reference| {
            Some(Tip { name: found.shorthand().ok()?.to_owned(), commit: Id(found.peel_to_commit().ok()?.id()) })
        };
        let mut tips: Vec<Tip> = direct.filter_map(tip).collect();
        tips.sort_by(|a, b| a.name.cmp(&b.name));
        tips
    }

    fn add_worktrees(&self, selection: &mut Selection) -> Result<()> {
        for snapshot in self.snapshots(&mut selection.notes) {
            let name = snapshot.name(&selection.base);
            if let Some(named) = selection.branches.iter_mut().find(|tip| tip.name == name) {
                named.commit = snapshot.use_as(&name, &mut selection.notes);
            } else if snapshot.commit != selection.base.commit {
                self.add_if_unmerged(selection, Tip { name, commit: snapshot.commit }, Some(snapshot))?;
            }
        }
        Ok(())
    }

    /// A named branch whose work is all uncommitted can only mean that work. Otherwise it means its commits.
    fn mind_uncommitted(&self, selection: &mut Selection) {
        let is_named = |root: &&PathBuf| {
            let branch = git2::Repository::open(root).ok().and_then(|worktree| branch_of(&worktree));
            selection.branches.iter().any(|tip| Some(&tip.name) == branch.as_ref())
        };
        let snapshots: Vec<_> =
            self.checkouts().iter().filter(is_named).filter_map(|root| self.snapshot(root).ok()).collect();
        for snapshot in snapshots.into_iter().filter(|it| it.commit != it.head) {
            let is_its = |tip: &&mut Tip| Some(&tip.name) == snapshot.branch.as_ref() && tip.commit == snapshot.head;
            let Some(tip) = selection.branches.iter_mut().find(is_its) else { continue };
            if self.contains(selection.base.commit, tip.commit).unwrap_or(false) {
                tip.commit = snapshot.use_as(&tip.name, &mut selection.notes);
            } else {
                let (name, root) = (&tip.name, snapshot.root.display());
                selection.notes.push(format!(
                    "Left out the uncommitted work on {name}. To include it, name {root} as the branch."
                ));
            }
        }
    }

    /// Every worktree that can be read, with a note on each that cannot.
    pub(super) fn snapshots(&self, notes: &mut Vec<String>) -> Vec<Snapshot> {
        let mut roots = self.checkouts();
        roots.sort();
        let taken: Vec<_> = roots.par_iter().map(|root| self.snapshot(root)).collect();
        let note = |error| notes.push(format!("Left out uncommitted work: {error}."));
        let (readable, failed): (Vec<_>, Vec<_>) = taken.into_iter().partition(Result::is_ok);
        failed.into_iter().filter_map(Result::err).for_each(note);
        readable.into_iter().flatten().collect()
    }

    fn drop_contained(&self, selection: &mut Selection) -> Result<()> {
        let all = std::mem::take(&mut selection.branches);
        'branches: for (index, branch) in all.iter().enumerate() {
            // Of two names for one commit, the first stays.
            let later = all[index + 1..].iter().filter(|other| other.commit != branch.commit);
            for other in [&selection.base].into_iter().chain(&selection.branches).chain(later) {
                if self.contains(other.commit, branch.commit)? {
                    selection.notes.push(format!("Left out {}: {} already contains it.", branch.name, other.name));
                    continue 'branches;
                }
            }
            selection.branches.push(branch.clone());
        }
        Ok(())
    }
}

fn within_limit(branches: usize) -> Result<()> {
    if branches > MOST_BRANCHES {
        let cause = format!("a check takes at most {MOST_BRANCHES} branches, and this one has {branches}");
        return Err(Error::refused(cause, "Name the ones to check with --branches."));
    }
    Ok(())
}

impl Snapshot {
    pub(super) fn name(&self, base: &Tip) -> String {
        self.branch.clone().filter(|branch| *branch != base.name).unwrap_or_else(|| self.root.display().to_string())
    }

    pub(super) fn use_as(self, name: &str, notes: &mut Vec<String>) -> Id {
        if self.commit != self.head {
            notes.push(format!("{name} includes the uncommitted work in {}.", self.root.display()));
        }
        notes.extend(self.notes);
        self.commit
    }
}
