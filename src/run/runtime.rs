//! Finding the interpreter that the project runs on.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

const NODE_HINT: &str = "Install Node.js 20 or later (https://nodejs.org), and put it on PATH.";

/// What an installation keeps beside `bin`, and what Homebrew spreads over its prefix.
const BESIDE_BIN: [&str; 5] = ["lib", "lib64", "share/nodejs", "share/icu", "ssl/openssl.cnf"];
const IN_HOMEBREW: [&str; 4] = ["Cellar", "opt", "lib", "etc/openssl@3/openssl.cnf"];

/// An interpreter's real binary, and what it needs to read.
#[derive(Clone, Debug)]
pub struct Runtime {
    pub program: PathBuf,
    pub readable: Vec<PathBuf>,
    /// Changes when the binary does.
    pub fingerprint: String,
}

impl Runtime {
    /// The Node that `node` starts in `project`.
    pub fn node(project: Option<&Path>) -> Result<Self> {
        let on_path = find_program("node").ok_or_else(|| Error::refused("Node.js is not on PATH", NODE_HINT))?;
        let program = match on_path.canonicalize() {
            Ok(program) if !is_shim(&program) => program,
            _ => ask_shim(&on_path, project)?,
        };
        Self::at(program)
    }

    /// The runtime whose real binary is `program`.
    pub fn at(program: PathBuf) -> Result<Self> {
        let found = fs::metadata(&program).map_err(Error::io(format!("cannot read {}", program.display())))?;
        let mut readable = vec![program.clone()];
        if let Some(prefix) =
            program.ancestors().nth(2).filter(|prefix| Some(*prefix) != std::env::home_dir().as_deref())
        {
            readable.extend(BESIDE_BIN.map(|part| prefix.join(part)));
        }
        if let Some(homebrew) = program.ancestors().find(|folder| folder.ends_with("Cellar")).and_then(Path::parent) {
            readable.extend(IN_HOMEBREW.map(|part| homebrew.join(part)));
        }
        readable.retain(|path| path.exists());
        Ok(Self { fingerprint: format!("{} {} {}", program.display(), found.len(), found.mtime()), program, readable })
    }
}

/// The first executable of this name on PATH. Relative entries are passed over: they lead into the checkout.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let is_executable =
        |path: &PathBuf| fs::metadata(path).is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0);
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(name))
        .find(is_executable)
}

/// Version managers put a script, a link to themselves or a small program in `shims` in Node's place.
fn is_shim(program: &Path) -> bool {
    let mut start = [0; 2];
    let is_script = File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"#!";
    let is_named_node = program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"node"));
    is_script || !is_named_node || program.parent().is_some_and(|folder| folder.ends_with("shims"))
}

fn ask_shim(shim: &Path, project: Option<&Path>) -> Result<PathBuf> {
    let mut command = Command::new(shim);
    command.args(["-p", "process.execPath"]).env_remove("NODE_OPTIONS").stdin(Stdio::null());
    let output = command.current_dir(project.unwrap_or(Path::new("."))).output();
    let output =
        output.map_err(|error| Error::refused(format!("cannot run {}: {error}", shim.display()), NODE_HINT))?;
    let answer = String::from_utf8_lossy(&output.stdout);
    answer.lines().last().and_then(|path| fs::canonicalize(path).ok()).ok_or_else(|| {
        let said = super::process::last_words(&String::from_utf8_lossy(&output.stderr)).replace('\n', " ");
        Error::refused(format!("{} does not start Node.js: {said}", shim.display()), NODE_HINT)
    })
}
