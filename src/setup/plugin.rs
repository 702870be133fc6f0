//! The plugin's files, carried in the binary and written to the user's data folder.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::error::{Error, Result};

macro_rules! files {
    ($($path:literal),* $(,)?) => {
        [$(($path, include_str!(concat!("../../", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = &files![
    ".claude-plugin/marketplace.json",
    ".claude-plugin/plugin.json",
    "commands/quietclash.md",
    "plugin/hooks.json",
    "plugin/launch",
    "plugin/mcp.json",
    "skills/merge-safety/SKILL.md",
];

/// Writes the plugin with a launcher that starts `binary`, and returns its root.
pub fn write(binary: &str) -> Result<PathBuf> {
    remove()?;
    let root = root()?;
    for (name, text) in FILES.iter().chain([&("plugin/binary-path", binary)]) {
        let path = root.join(name);
        let mode = if text.starts_with("#!") { 0o755 } else { 0o644 };
        fs::create_dir_all(path.parent().unwrap_or(&root))
            .and_then(|()| fs::write(&path, text))
            .and_then(|()| fs::set_permissions(&path, fs::Permissions::from_mode(mode)))
            .map_err(Error::io(format!("cannot write {}", path.display())))?;
    }
    Ok(root)
}

pub fn remove() -> Result<()> {
    let root = root()?;
    match fs::remove_dir_all(&root) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(Error::io(format!("cannot remove {}", root.display()))(error))
        }
        _ => Ok(()),
    }
}

fn root() -> Result<PathBuf> {
    Ok(super::data_folder()?.join("claude-plugin"))
}
