//! A scripted agent, which runs `quietclash hook` around each tool as Claude Code does.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::program::command;

pub struct Agent {
    pub cwd: PathBuf,
    /// The fields of every payload.
    pub identity: Value,
}

/// What the model would have read.
#[derive(Debug, Default, PartialEq)]
pub struct Heard {
    pub denial: String,
    pub before: String,
    pub after: String,
}

pub fn feed(command: &mut Command, input: &str) -> Child {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child
}

impl Agent {
    pub fn new(cwd: &Path) -> Self {
        Self { cwd: cwd.into(), identity: json!({"session_id": cwd.file_name().unwrap().to_str(), "cwd": cwd}) }
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = event.into();
        fields.as_object_mut().unwrap().extend(self.identity.as_object().unwrap().clone());
        fields.to_string()
    }

    /// `null` when the hook prints nothing.
    pub fn hook(&self, event: &str, fields: Value) -> Value {
        let mut hook = command(&self.cwd, &["hook"]);
        let output =
            feed(hook.env("QUIETCLASH_LOG", "debug"), &self.payload(event, fields)).wait_with_output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !log.contains("cli::hook"), "{event} failed open: {log}");
        if output.stdout.is_empty() { Value::Null } else { serde_json::from_slice(&output.stdout).unwrap() }
    }

    pub fn context(&self, event: &str, fields: Value) -> String {
        text(&self.hook(event, fields)["hookSpecificOutput"]["additionalContext"])
    }

    /// Why it may not stop, if there is a reason.
    pub fn stop(&self, again: bool) -> String {
        let event = if self.identity["agent_id"].is_null() { "Stop" } else { "SubagentStop" };
        text(&self.hook(event, json!({"stop_hook_active": again}))["reason"])
    }

    /// What comes with its next prompt.
    pub fn news(&self) -> String {
        self.context("UserPromptSubmit", json!({"prompt": "a private prompt"}))
    }

    pub fn write(&self, path: &str, content: &str) -> Heard {
        self.save("Write", path, json!({"content": content}), |_| content.into())
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> Heard {
        self.save("Edit", path, json!({"old_string": old, "new_string": new}), |text| {
            assert!(text.contains(old), "no {old:?} in {path}");
            text.replacen(old, new, 1)
        })
    }

    pub fn shell(&self, script: &str) -> Heard {
        self.tool("Bash", json!({"command": script}), || {
            let output = Command::new("sh").args(["-c", script]).current_dir(&self.cwd).output().unwrap();
            let stdout = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            if output.status.success() { Ok(json!({"stdout": stdout})) } else { Err(format!("Exit code 1\n{stdout}")) }
        })
    }

    fn save(&self, tool: &str, path: &str, mut input: Value, change: impl Fn(&str) -> String) -> Heard {
        let file = self.cwd.join(path);
        let original = fs::read_to_string(&file).ok();
        let changed = change(original.as_deref().unwrap_or_default());
        input["file_path"] = json!(file);
        self.tool(tool, input, || {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, changed).unwrap();
            Ok(json!({"originalFile": original}))
        })
    }

    fn tool(&self, name: &str, input: Value, run: impl FnOnce() -> Result<Value, String>) -> Heard {
        let mut call = json!({"tool_name": name, "tool_input": input});
        let reply = &self.hook("PreToolUse", call.clone())["hookSpecificOutput"];
        assert_ne!(reply["permissionDecision"], "allow", "that would skip the user's permission check");
        let (denial, before) = (text(&reply["permissionDecisionReason"]), text(&reply["additionalContext"]));
        if reply["permissionDecision"] == "deny" {
            return Heard { denial, before, after: String::new() };
        }
        let (event, field, value) = match run() {
            Ok(response) => ("PostToolUse", "tool_response", response),
            Err(error) => ("PostToolUseFailure", "error", error.into()),
        };
        call[field] = value;
        Heard { denial, before, after: self.context(event, call) }
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
