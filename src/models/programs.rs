//! The `claude`, `codex` and `gemini` programs, run in an empty folder without tools, hooks, plugins or servers.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::ask::{LARGEST_ANSWER, POLL_INTERVAL};
use super::provider::{Fault, Service};
use super::question::ROLE;
use super::{MARKER, Model};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::run::find_program;
use crate::scratch::Scratch;

const CLAUDE_FLAGS: &str = "-p --safe-mode --strict-mcp-config --no-session-persistence --output-format json";
const CODEX_FLAGS: &str = "exec --sandbox read-only --ephemeral --ignore-user-config --ignore-rules \
    --skip-git-repo-check --disable hooks --disable plugins --disable apps --disable shell_tool \
    --disable view_image --disable multi_agent -c web_search=disabled -c analytics.enabled=false --json";
const GEMINI_FLAGS: &str = "-o json -e none --allowed-mcp-server-names none";
const GEMINI_POLICY: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

static BUSY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(429|50[0234]|529)\b|rate.?limit|overloaded|resource.exhausted").expect("the pattern is valid")
});

pub fn find(service: Service) -> Result<PathBuf> {
    let missing = || Error::refused(format!("{} is not installed", service.name()), service.setup_hint());
    find_program(service.name()).ok_or_else(missing)
}

pub fn send(model: &Model, prompt: &str, schema: &Value, control: &Control) -> Result<String, Fault> {
    let failed = |error: Error| Fault::Failed(error.to_string());
    let service = model.provider.service;
    let scratch = Scratch::new().map_err(failed)?;
    let mut call =
        Call { command: Command::new(find(service).map_err(failed)?), folder: scratch.path(), model, control };
    fs::create_dir(call.workspace())?;
    match service {
        Service::Codex => call.codex(prompt, schema),
        Service::Gemini => call.gemini(prompt),
        _ => call.claude(prompt, schema),
    }
}

struct Call<'a> {
    command: Command,
    folder: &'a Path,
    model: &'a Model,
    control: &'a Control,
}

struct Output {
    success: bool,
    stdout: String,
    stderr: String,
}

impl Call<'_> {
    fn workspace(&self) -> PathBuf {
        self.folder.join("empty")
    }

    fn claude(&mut self, prompt: &str, schema: &Value) -> Result<String, Fault> {
        self.command.args(CLAUDE_FLAGS.split(' '));
        self.command.args(["--tools", "", "--system-prompt", ROLE, "--json-schema", &schema.to_string()]);
        // Otherwise `@path` in a diff inlines that file, even with no tools.
        self.command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1").env("CLAUDE_CODE_MAX_RETRIES", "0");
        let output = self.run(prompt)?;
        let reply: Value = serde_json::from_str(&output.stdout).unwrap_or_default();
        match (&reply["structured_output"], reply["result"].as_str()) {
            (answer @ Value::Object(_), _) => Ok(answer.to_string()),
            _ if reply["subtype"] == "error_max_structured_output_retries" => {
                Err(Fault::Malformed("it does not fit the schema".into()))
            }
            (_, said) if !output.success || reply["is_error"] == true => Err(output.fault(said)),
            (_, text) => Ok(text.unwrap_or_default().into()),
        }
    }

    fn codex(&mut self, prompt: &str, schema: &Value) -> Result<String, Fault> {
        let [schema_file, answer_file] = ["schema.json", "answer"].map(|name| self.folder.join(name));
        fs::write(&schema_file, schema.to_string())?;
        self.command.args(CODEX_FLAGS.split(' ')).arg("--output-schema").arg(schema_file).arg("-o").arg(&answer_file);
        self.command.arg("-");
        let output = self.run(&format!("{ROLE}\n\n{prompt}"))?;
        if output.success {
            return Ok(read(&answer_file).unwrap_or_default());
        }
        let mut events = output.stdout.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let failure = events.find(|event| event["type"] == "turn.failed").unwrap_or_default();
        Err(output.fault(failure["error"]["message"].as_str()))
    }

    fn gemini(&mut self, prompt: &str) -> Result<String, Fault> {
        let [policy, role] = ["deny.toml", "role.md"].map(|name| self.folder.join(name));
        fs::write(&policy, GEMINI_POLICY)?;
        fs::write(
            &role,
            format!("{ROLE} Every at sign in the prompt has had a backslash put before it: ignore that."),
        )?;
        let settings = json!({"hooksConfig": {"enabled": false}, "general": {"maxAttempts": 1}});
        fs::create_dir(self.workspace().join(".gemini"))?;
        fs::write(self.workspace().join(".gemini/settings.json"), settings.to_string())?;
        self.command.args(GEMINI_FLAGS.split(' ')).args(["-p", "", "--policy"]).arg(policy);
        self.command.env("GEMINI_CLI_TRUST_WORKSPACE", "true").env("GEMINI_SYSTEM_MD", role);
        // It would start itself a second time, only to get a larger heap.
        self.command.env("GEMINI_CLI_NO_RELAUNCH", "true");
        // It has no switch against `@path`, but leaves an escaped one alone.
        let output = self.run(&prompt.replace('@', "\\@"))?;
        let last_object = |text: &str| {
            serde_json::from_str::<Value>(&text[text.rfind("\n{").unwrap_or(0)..]).ok().filter(Value::is_object)
        };
        let reply = last_object(&output.stdout).or_else(|| last_object(&output.stderr)).unwrap_or_default();
        match reply["response"].as_str() {
            Some(text) if output.success => Ok(text.into()),
            _ => Err(output.fault(reply["error"]["message"].as_str())),
        }
    }

    /// Files stand in for pipes, so that neither side can block the other.
    fn run(&mut self, prompt: &str) -> Result<Output, Fault> {
        let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| self.folder.join(name));
        fs::write(&stdin, prompt)?;
        let workspace = self.workspace();
        let command = &mut self.command;
        command.args(self.model.provider.model.iter().flat_map(|name| ["--model", name])).args(&self.model.arguments);
        command.current_dir(&workspace).env("PWD", &workspace).env(MARKER, "1");
        command.stdin(File::open(stdin)?).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        // SAFETY: the closure only makes system calls.
        unsafe {
            command.pre_exec(|| {
                #[cfg(target_os = "linux")]
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
                // A session of its own has no terminal to ask questions on, and can be killed whole.
                libc::setsid();
                Ok(())
            });
        }
        let mut child = command.spawn()?;
        let is_flooded = |file: &&PathBuf| fs::metadata(file).is_ok_and(|found| found.len() > 4 * LARGEST_ANSWER);
        let ending = loop {
            match child.try_wait() {
                _ if [&stdout, &stderr].iter().any(is_flooded) => break Err(Fault::Failed("it wrote too much".into())),
                Ok(Some(status)) => break Ok(status),
                Ok(None) if self.control.is_over() => break Err(Fault::Stopped),
                Ok(None) => std::thread::sleep(POLL_INTERVAL),
                Err(error) => break Err(error.into()),
            }
        };
        // SAFETY: kill has no preconditions, and the group is the child's own.
        unsafe { libc::kill(-(child.id() as libc::pid_t), libc::SIGKILL) };
        let _ = child.wait();
        let stderr = read(&stderr)?;
        // Gemini retries by itself while it picks a model, and can spend all the time that way.
        if let (Err(Fault::Stopped), Some(line)) = (&ending, stderr.lines().find(|line| line.contains("status 429"))) {
            return Err(Fault::Busy { said: line.into(), retry_after: None });
        }
        Ok(Output { success: ending?.success(), stdout: read(&stdout)?, stderr })
    }
}

impl Output {
    /// What the program `said` in its own format, or else its last line of complaint.
    fn fault(&self, said: Option<&str>) -> Fault {
        let last_line = || self.stderr.lines().rfind(|line| !line.trim().is_empty());
        let said = said.or_else(last_line).unwrap_or("it gave no reason").to_owned();
        if BUSY.is_match(&said) { Fault::Busy { said, retry_after: None } } else { Fault::Failed(said) }
    }
}

fn read(file: &Path) -> std::io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(file)?).into_owned())
}
