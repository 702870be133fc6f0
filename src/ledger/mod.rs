//! What a repository remembers, shared by all its worktrees: an event log, and the latest runs.

mod events;
mod matching;
mod runs;
mod schema;
mod words;

use std::path::{Path, PathBuf};

pub use events::{Event, Ledger, Record};
pub use runs::{RunKey, Runs};

fn folder(common_dir: &Path) -> PathBuf {
    common_dir.join("quietclash")
}
