//! `.quietclash.toml`, read from the base commit so that no branch can choose how it is judged.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::code::decode;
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
        let refuse = |why: String| Error::refused(format!("{FILE_NAME} in the base commit: {why}"), HINT);
        let mut settings: Self = from_toml(&bytes).map_err(refuse)?;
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

/// The error names the line.
pub fn from_toml<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let text = decode(bytes);
    toml::from_str(&text).map_err(|error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        format!("line {}: {}", before.filter(|&byte| byte == b'\n').count() + 1, error.message())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_settings_are_refused_or_stay_in_bounds() {
        let (_folder, repo, _) = crate::fuzz::repository();
        let sample = "# é\n[[command]]\nrun = [\"make\", 'test',]\nfolder = \"a/b\"\ntimeout = 60\nfiles = [\"*.c\"]\n";
        crate::fuzz::for_mutants(&[sample], |text| {
            let commit = repo.with_files(repo.head().unwrap(), &[(FILE_NAME.into(), text.into())]).unwrap();
            for command in Settings::of(&repo.tree(commit).unwrap()).unwrap_or_default().commands {
                assert!(!command.run.is_empty() && !command.folder.split('/').any(|name| name == ".."));
            }
        });
    }
}
