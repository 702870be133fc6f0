//! Turns a case into a real git repository.

use std::fmt::Write as _;
use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::Case;
use super::case::Files;
use crate::error::{Error, Result};

impl Case {
    /// Leaves `dir` on `main`, with one branch for each side. Refuses a folder that holds anything.
    pub fn build(&self, dir: &Path) -> Result<()> {
        if dir.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(Error::refused(format!("{} is not empty", dir.display()), "Name a new or empty folder."));
        }
        std::fs::create_dir_all(dir).map_err(Error::io(format!("cannot create {}", dir.display())))?;
        let history = self.history().map_err(Error::io("cannot write a temporary file"))?;
        git(dir, &["init", "--quiet", "--initial-branch=main"], Stdio::null())?;
        git(dir, &["fast-import", "--quiet", "--date-format=now"], history.into())?;
        git(dir, &["reset", "--quiet", "--hard"], Stdio::null())
    }

    /// Every commit, in the language of `git fast-import`.
    fn history(&self) -> std::io::Result<std::fs::File> {
        let mut script = commit("main", "mark :1\n", self.header("base").unwrap_or("Start"), "", &self.base);
        for (side, files) in &self.sides {
            script += &commit(side, "", self.header(side).unwrap_or(side), "from :1\n", files);
        }
        let mut file = tempfile::tempfile()?;
        file.write_all(script.as_bytes())?;
        file.rewind()?;
        Ok(file)
    }
}

fn commit(branch: &str, mark: &str, message: &str, parent: &str, files: &Files) -> String {
    let data = |text: &str| format!("data {}\n{text}\n", text.len());
    let committer = "committer quietclash <quietclash@example.invalid> now";
    let mut script = format!("commit refs/heads/{branch}\n{mark}{committer}\n{}{parent}deleteall\n", data(message));
    for (path, text) in files {
        let _ = write!(script, "M 644 inline {path}\n{}", data(text));
    }
    script
}

fn git(dir: &Path, arguments: &[&str], input: Stdio) -> Result<()> {
    // Inside a git hook, an inherited GIT_DIR would aim these commands at the user's repository.
    let mut command = Command::new("git");
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("GIT_CONFIG_NOSYSTEM", "1");
    let output = command.args(arguments).current_dir(dir).stdin(input).output();
    let output = output.map_err(|error| Error::refused(format!("cannot run git: {error}"), "Install git."))?;
    if output.status.success() {
        return Ok(());
    }
    let cause = format!("git {} failed: {}", arguments[0], String::from_utf8_lossy(&output.stderr).trim());
    Err(Error::refused(cause, "Run `quietclash doctor`."))
}
