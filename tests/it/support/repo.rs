//! Builds a real repository from text. A line `//- path` starts a file, and `//- path deleted` removes one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A repository on `main`, in a temporary folder that has room beside it for worktrees and clones.
pub struct TestRepo {
    _folder: tempfile::TempDir,
    root: PathBuf,
}

impl TestRepo {
    /// Commits `files` to `main`.
    pub fn new(files: &str) -> Self {
        Self::init(&[], files)
    }

    /// The same, with options for `git init`.
    pub fn init(options: &[&str], files: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("repo");
        fs::create_dir(&root).unwrap();
        let repo = Self { _folder: folder, root };
        repo.git(&[&["init", "-q", "-b", "main"], options].concat());
        repo.commit("Start", files);
        repo
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    /// A path next to the repository.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.root.with_file_name(name)
    }

    /// Commits `files` to a new branch off `main`, and returns to `main`.
    pub fn branch(&self, name: &str, files: &str) -> &Self {
        self.branch_from("main", name, files)
    }

    pub fn branch_from(&self, start: &str, name: &str, files: &str) -> &Self {
        self.git(&["switch", "-q", "-C", name, start]);
        self.commit(&format!("Work on {name}"), files);
        self.git(&["switch", "-q", "main"]);
        self
    }

    /// Commits `files`, and whatever else has changed, to the current branch.
    pub fn commit(&self, message: &str, files: &str) -> &Self {
        write_files(&self.root, files);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self
    }

    /// Adds a worktree beside the repository, on a new branch of the same name.
    pub fn worktree(&self, name: &str) -> PathBuf {
        let path = self.beside(name);
        self.git(&["worktree", "add", "-q", "-b", name, path.to_str().unwrap(), "main"]);
        path
    }

    pub fn git(&self, args: &[&str]) -> String {
        git_in(&self.root, args)
    }

    /// Every file in and beside the repository, `.git` included, with a hash of its contents.
    pub fn state(&self) -> BTreeMap<PathBuf, String> {
        let (mut state, mut folders) = (BTreeMap::new(), vec![self.root.parent().unwrap().to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                if entry.file_type().unwrap().is_dir() {
                    folders.push(entry.path());
                }
                state.insert(entry.path(), blake3::hash(&fs::read(entry.path()).unwrap_or_default()).to_string());
            }
        }
        state
    }
}

/// A git command that no user's configuration reaches.
pub fn git_command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("GIT_CONFIG_NOSYSTEM", "1");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "maintenance.auto=false"]);
    command
}

/// Runs git, which must succeed, and returns its trimmed output.
pub fn git_in(folder: &Path, args: &[&str]) -> String {
    let output = git_command(folder).args(args).output().unwrap();
    assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

/// Writes the files of a fixture, each without the indentation of its `//-` line.
pub fn write_files(root: &Path, files: &str) {
    let mut parsed: Vec<(&str, &str, String)> = Vec::new();
    for line in files.trim_end_matches(' ').split_terminator('\n') {
        match (line.split_once("//- ").filter(|(indent, _)| indent.trim().is_empty()), parsed.last_mut()) {
            (Some((indent, path)), _) => parsed.push((indent, path, String::new())),
            (None, Some((indent, _, text))) => text.extend([line.strip_prefix(*indent).unwrap_or(line), "\n"]),
            (None, None) => assert!(line.trim().is_empty(), "text before the first `//- path` line"),
        }
    }
    for (_, path, text) in parsed {
        if let Some(path) = path.strip_suffix(" deleted") {
            fs::remove_file(root.join(path)).unwrap();
        } else {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
    }
}
