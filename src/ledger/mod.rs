//! What a repository remembers, shared by all its worktrees: an event log, and the latest runs.

mod events;
mod footprint;
mod live;
mod matching;
pub mod room;
mod rulings;
mod runs;
mod schema;
mod search;
mod sharing;
mod words;

use std::path::{Path, PathBuf};

pub use events::{Event, Ledger, Record};
pub use footprint::*;
pub use live::Live;
pub use runs::{RunKey, Runs};
pub use sharing::Shared;
pub use words::keywords;

pub fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

pub fn folder(common_dir: &Path) -> PathBuf {
    common_dir.join("quietclash")
}
