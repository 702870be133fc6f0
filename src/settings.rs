//! `.quietclash.toml`, read from the base commit so that no branch can choose how it is judged.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::git::{Tree, check_path};

pub const FILE_NAME: &str = ".quietclash.toml";
const HINT: &str =
    "Correct it on the base branch. Each [[command]] takes run, and optionally name, folder, timeout and files.";
const MAX_TIMEOUT_SECONDS: u64 = 24 * 60 * 60;

/// A project's settings. None of them concerns confinement.
#[derive(Default, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(default, rename = "command")]
    pub commands: Vec<CommandSetting>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommandSetting {
    pub name: Option<String>,
    /// The program and its arguments.
    pub run: Vec<String>,
    #[serde(default)]
    pub folder: String,
    /// In seconds.
    pub timeout: Option<u64>,
    /// Globs, from the repository's root, of the files that the command exercises. Without any, all in `folder`.
    #[serde(default)]
    pub files: Vec<String>,
}

impl Settings {
    pub fn of(base: &Tree) -> Result<Self> {
        let Some(bytes) = base.read(FILE_NAME) else { return Ok(Self::default()) };
        let text = String::from_utf8_lossy(&bytes);
        let refuse = |why: String| Error::refused(format!("{FILE_NAME} in the base commit: {why}"), HINT);
        let mut settings: Self = toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(0, |span| text[..span.start].matches('\n').count()) + 1;
            refuse(format!("line {line}: {}", error.message()))
        })?;
        for command in &mut settings.commands {
            if command.run.is_empty() {
                return Err(refuse("`run` names no program".into()));
            }
            if command.timeout.is_some_and(|seconds| !(1..=MAX_TIMEOUT_SECONDS).contains(&seconds)) {
                return Err(refuse(format!("`timeout` must be from 1 to {MAX_TIMEOUT_SECONDS} seconds")));
            }
            command.folder = match command.folder.as_str() {
                "" | "." | "./" => String::new(),
                folder => check_path(folder).map_err(|error| refuse(error.to_string()))?,
            };
        }
        Ok(settings)
    }
}
