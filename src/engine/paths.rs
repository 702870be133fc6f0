//! Keeps the paths in arguments inside the repository.

use std::path::Path;

use crate::error::Result;
use crate::git::{Repo, check_path};

/// `path` as git spells it, relative to the root. An absolute path must lie in the checkout.
pub(super) fn inside(repo: &Repo, path: &str) -> Result<String> {
    let relative = repo.checkout().and_then(|root| Path::new(path).strip_prefix(root).ok()?.to_str());
    check_path(relative.unwrap_or(path))
}
