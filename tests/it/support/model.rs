//! Runs quietclash with every provider pointed at a scripted model. `model.mjs` describes the rules.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::clients::{Home, PROJECT};
use super::program::{BINARY, Finished, finish};

/// Each run has a network of its own, so the port is always free.
const PORT: &str = "8437";

pub struct Scripted {
    pub home: Home,
}

pub struct Exchange {
    pub run: Finished,
    /// The path, key and body of each request, as JSON text.
    pub requests: Vec<String>,
}

impl Scripted {
    /// `settings` are the first lines of the user's `models.toml`.
    pub fn new(settings: &str) -> Self {
        let scripted = Self { home: Home::new() };
        let provider = format!(
            r#"{{name="m",base_url="http://127.0.0.1:{PORT}/v1",env_key="CODEX_API_KEY",wire_api="responses"}}"#
        );
        let codex = format!("codex = ['-c', 'model_provider=m', '-c', 'model_providers.m={provider}']");
        scripted.write(".config/quietclash/models.toml", &format!("{settings}\n[arguments]\n{codex}\n"));
        scripted.gemini_settings(json!({}));
        scripted
    }

    pub fn gemini_settings(&self, mut settings: Value) {
        settings["security"] = json!({"auth": {"selectedType": "gemini-api-key"}});
        settings["privacy"] = json!({"usageStatisticsEnabled": false});
        self.write(".gemini/settings.json", &settings.to_string());
    }

    /// Writes a file in the home folder.
    pub fn write(&self, path: &str, text: &str) {
        let file = self.home.path().join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn run(&self, cwd: &Path, rules: &[Value], arguments: &[&str]) -> Exchange {
        exchange(self.command(cwd, rules, BINARY).args(arguments))
    }

    pub fn command(&self, cwd: &Path, rules: &[Value], program: &str) -> Command {
        let script = format!("{PROJECT}/tests/tools/clients/model.mjs");
        let mut command = self.home.command("node", &[&script, &json!(rules).to_string(), program]);
        command.current_dir(cwd).env("MODEL_PORT", PORT);
        command
    }
}

pub fn exchange(command: &mut Command) -> Exchange {
    let output = finish(command).exits(0).json();
    assert_eq!(output["abandoned"], 0, "a provider outlived quietclash");
    let [stdout, stderr] = ["stdout", "stderr"].map(|stream| output[stream].as_str().unwrap().to_owned());
    let run = Finished { status: output["status"].as_i64().unwrap() as i32, stdout, stderr };
    Exchange { run, requests: output["requests"].as_array().unwrap().iter().map(Value::to_string).collect() }
}

impl Exchange {
    /// The requests that hold `text`.
    pub fn asked(&self, text: &str) -> Vec<&str> {
        self.requests.iter().map(String::as_str).filter(|request| request.contains(text)).collect()
    }
}

/// Gives `answers` in turn to the requests that hold all of `when`.
pub fn answers(when: &[&str], answers: &[Value]) -> Value {
    replies(when, &answers.iter().map(|answer| json!({"answer": answer})).collect::<Vec<_>>())
}

pub fn replies(when: &[&str], replies: &[Value]) -> Value {
    json!({"when": when, "replies": replies})
}
