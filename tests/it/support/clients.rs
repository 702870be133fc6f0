//! Runs real clients with a throwaway home, an empty environment and no network but loopback.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::program::{finish, unshare};

pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");

/// The folder of the pinned clients' programs, installed on first use.
static PROGRAMS: LazyLock<PathBuf> =
    LazyLock::new(|| installed("clients", include_str!("../../tools/clients/package.json")).join(".bin"));

/// The `node_modules` of a manifest.
pub fn installed(name: &str, manifest: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::create_dir_all(&folder).unwrap();
    let turn = fs::File::open(&folder).unwrap();
    turn.lock().unwrap();
    if fs::read_to_string(folder.join("installed")).ok().as_deref() != Some(manifest) {
        fs::write(folder.join("package.json"), manifest).unwrap();
        finish(Command::new("npm").args(["install", "--no-audit", "--no-fund"]).current_dir(&folder)).exits(0);
        fs::write(folder.join("installed"), manifest).unwrap();
    }
    folder.join("node_modules")
}

pub struct Home(tempfile::TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let path = format!("{}:{}:/usr/sbin:/sbin", PROGRAMS.display(), std::env::var("PATH").unwrap());
        let mut command = unshare();
        command.args(["--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh", program]).args(arguments);
        command.current_dir(self.path()).env_clear().env("PATH", path);
        command.envs(["HOME", "TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"].map(|name| (name, self.path())));
        command.envs(["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER"].map(|name| (name, "1")));
        command
    }

    /// Claude Code against a model that makes the tool calls in `turns`. `session.mjs` describes the output.
    pub fn session(&self, cwd: &Path, turns: Value, arguments: &[&str]) -> Command {
        let mut command =
            self.command("node", &[&format!("{PROJECT}/tests/tools/clients/session.mjs"), &turns.to_string()]);
        command.args(arguments).current_dir(cwd);
        command
    }
}
