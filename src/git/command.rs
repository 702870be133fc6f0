//! Running git itself, such that it can neither write to the repository nor fetch.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::Repo;
use crate::error::{Error, Result};

/// The first version with `merge-tree --write-tree`.
const OLDEST_GIT: (u32, u32) = (2, 38);
const INSTALL_HINT: &str = "Install git 2.38 or later (https://git-scm.com/downloads), and put it first on PATH.";

/// Git sets these for its hooks, and they would point a command at another worktree.
const LOCATION_VARIABLES: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

impl Repo {
    /// A git command in `folder` whose new objects go to the scratch directory.
    pub(super) fn git(&self, folder: &Path) -> Command {
        let mut lfs_storage = OsString::from("lfs.storage=");
        lfs_storage.push(self.0.store.scratch.path().join("lfs"));
        let mut command = Command::new("git");
        for name in LOCATION_VARIABLES {
            command.env_remove(name);
        }
        command
            .env("GIT_OBJECT_DIRECTORY", self.0.store.objects())
            .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")])
            // libgit2 knows no replacement refs, and both must see one history.
            .env("GIT_NO_REPLACE_OBJECTS", "1")
            .arg("-C")
            .arg(folder)
            .args(["-c", "core.fsmonitor=false", "-c", "core.safecrlf=false", "-c"])
            .arg(lfs_storage)
            .stdin(Stdio::null());
        command
    }

    /// The output of a command that has to succeed.
    pub(super) fn stdout_of(&self, command: &mut Command, action: &str) -> Result<Vec<u8>> {
        let output = run(command)?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(action, &output)) }
    }

    pub(super) fn failure(&self, action: &str, output: &Output) -> Error {
        if let Err(unfit) = installed_version() {
            return unfit;
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let status = output.status.to_string();
        let cause = stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or(&status);
        if let Some(full) = stderr.lines().find(|line| line.contains("No space left")) {
            return crate::scratch::unwritable(full);
        }
        if self.0.store.promisor.is_some() {
            return self.0.store.unreadable(cause);
        }
        Error::refused(format!("git could not {action}: {cause}"), "Run `git status` and `git fsck` to find the cause.")
    }
}

pub(super) fn run(command: &mut Command) -> Result<Output> {
    command.output().map_err(|error| Error::refused(format!("cannot run git: {error}"), INSTALL_HINT))
}

/// What `git --version` says, unless git is missing or too old.
pub fn installed_version() -> Result<String> {
    let output = run(Command::new("git").arg("--version"))?;
    let text = String::from_utf8_lossy(&output.stdout);
    let mut numbers = text.split([' ', '.']).filter_map(|number| number.parse().ok());
    match numbers.next().zip(numbers.next()) {
        Some((major, minor)) if (major, minor) < OLDEST_GIT => {
            Err(Error::refused(format!("git {major}.{minor} is too old to merge without a checkout"), INSTALL_HINT))
        }
        _ => Ok(text.trim().into()),
    }
}
