//! Refs, merges, diffs and worlds. The only user of git2, and it never writes to the user's repository.

mod changes;
mod command;
mod defaults;
mod edit;
mod export;
mod merge;
mod patch;
mod repo;
mod select;
mod store;
mod survey;
mod tree;
mod worktree;

use std::fmt;

pub use changes::{CommitNote, FileChange};
pub use command::installed_version;
pub use edit::check_path;
pub use merge::Merged;
pub use repo::Repo;
pub use select::{Selection, Tip};
pub use survey::Location;
pub use tree::{Entry, EntryKind, Tree};

/// The message of the commit that stands for a worktree's uncommitted work.
pub const UNCOMMITTED: &str = "Uncommitted work";

/// The id of a commit, tree or blob.
#[derive(Copy, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Id(git2::Oid);

impl Id {
    pub fn short(&self) -> String {
        self.to_string()[..7].to_owned()
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl serde::Serialize for Id {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Whether a blob stands in for a file that Git LFS keeps elsewhere.
pub fn is_lfs_pointer(blob: &[u8]) -> bool {
    blob.len() < 1024 && blob.starts_with(b"version https://git-lfs.github.com/spec/")
}

/// Every value behind these locks is whole between calls, so a panic elsewhere does not spoil it.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
