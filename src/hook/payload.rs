//! What a client sends to a hook, in Claude Code's shape. Unknown fields are ignored.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::code::decode;
use crate::coordinate::{Caller, Edit};

const EDITORS: [&str; 3] = ["Edit", "MultiEdit", "Write"];
/// Our tools' names start with one of these, as a plugin and as a server added by hand.
const OUR_PREFIXES: [&str; 2] = ["mcp__plugin_quietclash_quietclash__", "mcp__quietclash__"];

#[derive(Deserialize)]
pub struct Payload {
    pub hook_event_name: String,
    session_id: String,
    pub cwd: PathBuf,
    agent_id: Option<String>,
    pub agent_type: Option<String>,
    #[serde(default)]
    pub tool_name: String,
    #[serde(default)]
    pub tool_input: Value,
    #[serde(default)]
    pub tool_response: Value,
    pub error: Option<String>,
    #[serde(default)]
    pub is_interrupt: bool,
    #[serde(default)]
    pub stop_hook_active: bool,
}

impl Payload {
    pub fn caller<'a>(&'a self, editing: Option<&'a Path>) -> Caller<'a> {
        let id = self.agent_id.as_ref().map_or(self.session_id.clone(), |agent| format!("{}/{agent}", self.session_id));
        let subagent = self.agent_id.as_ref().map(|_| self.agent_type.as_deref().unwrap_or_default());
        Caller { id, subagent, cwd: &self.cwd, editing }
    }

    pub fn our_tool(&self) -> Option<&str> {
        OUR_PREFIXES.iter().find_map(|prefix| self.tool_name.strip_prefix(prefix))
    }

    /// The file that the tool writes, with links followed as far as it exists.
    pub fn edited_file(&self) -> Option<PathBuf> {
        let path =
            self.cwd.join(self.tool_input["file_path"].as_str().filter(|_| EDITORS.contains(&&*self.tool_name))?);
        path.ancestors().find_map(|known| {
            let rest = path.strip_prefix(known).ok()?;
            Some(known.canonicalize().ok()?.components().chain(rest.components()).collect())
        })
    }

    /// What the tool makes of a file that holds `before`. `None` if it would fail.
    pub fn edit(&self, path: &Path, before: &[u8]) -> Option<Edit> {
        let unix = |text: &str| text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let before = unix(&decode(before));
        let replace = |text: String, step: &Value| {
            let (old, new) = (unix(step["old_string"].as_str()?), unix(step["new_string"].as_str()?));
            let times = if step["replace_all"] == true && !old.is_empty() { usize::MAX } else { 1 };
            text.contains(&old).then(|| text.replacen(&old, &new, times))
        };
        let after = match (self.tool_input["content"].as_str(), self.tool_input["edits"].as_array()) {
            (Some(content), _) => unix(content),
            (_, Some(steps)) => steps.iter().try_fold(before.clone(), replace)?,
            _ => replace(before.clone(), &self.tool_input)?,
        };
        Some(Edit { path: path.to_str()?.into(), before, after })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_payload_gives_an_edit_with_plain_line_ends_or_none() {
        let start = r#"{"hook_event_name": "PreToolUse", "session_id": "s", "cwd": "/absent", "tool_name": "Edit", "tool_input": "#;
        let inputs = [
            r#"{"file_path": "a/b.js", "old_string": "é\r\n", "new_string": "two", "replace_all": true}}"#,
            r#"{"file_path": "/b.js", "edits": [{"old_string": "", "new_string": "\ufeffx"}]}}"#,
        ];
        crate::fuzz::for_mutants(&inputs, |input| {
            let Ok(payload) = serde_json::from_str::<Payload>(&format!("{start}{input}")) else { return };
            let edit = payload.edited_file().and_then(|file| payload.edit(&file, "\u{feff}é\r\né\r\n".as_bytes()));
            assert!(edit.is_none_or(|edit| edit.before == "é\né\n" && !edit.after.contains("\r\n")));
        });
    }
}
