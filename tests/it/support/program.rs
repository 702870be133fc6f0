//! Runs the built program as a user would, in a cleared environment.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_quietclash");

pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn command(cwd: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments).current_dir(cwd).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    // Whether this machine has the model installed must not matter.
    command.env("QUIETCLASH_MODEL", "/dev/null");
    command
}

/// `unshare`, with the privileges that it needs.
pub fn unshare() -> Command {
    let mut command = Command::new("unshare");
    // SAFETY: geteuid has no preconditions.
    command.args((unsafe { libc::geteuid() } != 0).then_some("--map-root-user"));
    command
}

pub fn run(cwd: &Path, arguments: &[&str]) -> Finished {
    finish(&mut command(cwd, arguments))
}

pub fn finish(command: &mut Command) -> Finished {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Finished { status: output.status.code().unwrap_or_else(|| panic!("killed by a signal: {stderr}")), stdout, stderr }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}{}", self.stdout, self.stderr))
    }
}

#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// The limit only turns a hang into a failure.
#[track_caller]
pub fn eventually(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A temporary folder that holds the repository of the price demo.
pub fn price_demo() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    quietclash::suite::Demo::PRICE.case().unwrap().build(folder.path()).unwrap();
    folder
}
