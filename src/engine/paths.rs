//! Keeps the paths in arguments inside the repository.

use std::path::Path;

use crate::error::Result;
use crate::git::{Repo, check_path};

/// `path` as git spells it, relative to the root. An absolute path must lie in the checkout.
pub(super) fn inside(repo: &Repo, path: &str) -> Result<String> {
    // The root may be spelled through a link, as every temporary folder is on macOS.
    let is_root =
        |folder: &&Path| folder.is_absolute() && folder.canonicalize().is_ok_and(|it| Some(&*it) == repo.checkout());
    let relative =
        Path::new(path).ancestors().find(is_root).and_then(|root| Path::new(path).strip_prefix(root).ok()?.to_str());
    check_path(relative.unwrap_or(path))
}
