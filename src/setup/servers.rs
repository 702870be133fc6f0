//! Edits a client's JSON list of servers, keeping its other entries, comments and layout.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstRootNode;
use jsonc_parser::json;

use super::NAME;
use crate::error::{Error, Result};

/// Points our entry at `binary`, or removes it for `None`. Returns `path`.
pub fn register(path: PathBuf, binary: Option<&str>) -> Result<PathBuf> {
    let saved = match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        other => other.map_err(Error::io(format!("cannot read {}", path.display())))?,
    };
    let text = saved.trim_start_matches('\u{feff}');
    let edited = edit(text, binary).map_err(|cause| {
        Error::refused(format!("cannot edit {}: {cause}", path.display()), "Correct the file; it was left as it is.")
    })?;
    if edited != text {
        let bom = &saved[..saved.len() - text.len()];
        replace(&path, &format!("{bom}{edited}")).map_err(Error::io(format!("cannot write {}", path.display())))?;
    }
    Ok(path)
}

fn edit(text: &str, binary: Option<&str>) -> Result<String, String> {
    let root = CstRootNode::parse(text, &Default::default()).map_err(|error| error.to_string())?;
    let Some(binary) = binary else {
        if let Some(entry) = root.object_value().and_then(|settings| settings.object_value("mcpServers")?.get(NAME)) {
            entry.remove();
        }
        return Ok(root.to_string());
    };
    let servers = root.object_value_or_create().and_then(|settings| settings.object_value_or_create("mcpServers"));
    let entry = servers.and_then(|servers| servers.object_value_or_create(NAME)).ok_or("it has an unexpected shape")?;
    // Field by field, so that an `env` or a `trust` which the user added stays.
    for (key, value) in [("type", json!("stdio")), ("command", json!(binary)), ("args", json!(["serve"]))] {
        match entry.get(key) {
            Some(field) => field.set_value(value),
            None => drop(entry.append(key, value)),
        }
    }
    Ok(root.to_string())
}

/// All or nothing, and through a symbolic link, as dotfile managers leave them.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Ok(old) = fs::metadata(&path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
