//! Installs quietclash into a client, from the binary alone.

mod model;
mod plugin;
mod servers;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub use self::model::{install_model, remove_model};
use crate::error::{Error, Result};

const NAME: &str = "quietclash";
const PLUGIN: &str = "quietclash@quietclash";

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Client {
    Claude,
    Codex,
    Gemini,
    Cursor,
}

/// Returns what was done, in a sentence. Running it again updates the installation.
pub fn install(client: Client) -> Result<String> {
    let binary = std::env::current_exe().map_err(Error::io("cannot find this program's path"))?;
    let binary = text(&binary)?;
    Ok(match client {
        Client::Claude => {
            run("claude", &["--version"])?;
            let root = plugin::write(binary)?;
            run("claude", &["plugin", "marketplace", "add", text(&root)?])?;
            run("claude", &["plugin", "install", PLUGIN])?;
            format!(
                "Installed the Claude Code plugin from {}. Restart Claude Code, and type /quietclash.",
                root.display()
            )
        }
        Client::Codex => {
            // Adding it again would drop what the user has put in its table.
            let known = run("codex", &["mcp", "get", NAME, "--json"]).unwrap_or_default();
            if serde_json::from_str::<Value>(&known).unwrap_or_default()["transport"]["command"] != binary {
                run("codex", &["mcp", "add", NAME, "--", binary, "serve"])?;
            }
            "Registered the server with Codex.".into()
        }
        Client::Gemini => {
            let file = servers::register(gemini_file()?, Some(binary))?;
            format!(
                "Registered the server with Gemini CLI, in {}. Headless runs also need \"trust\": true on that entry.",
                file.display()
            )
        }
        Client::Cursor => {
            format!(
                "Registered the server with Cursor, in {}.",
                servers::register(cursor_file()?, Some(binary))?.display()
            )
        }
    })
}

/// Removing what is not installed is no error.
pub fn uninstall(client: Client) -> Result<String> {
    Ok(match client {
        Client::Claude => {
            if run("claude", &["plugin", "list", "--json"])?.contains(&format!("\"{PLUGIN}\"")) {
                run("claude", &["plugin", "uninstall", PLUGIN])?;
            }
            if run("claude", &["plugin", "marketplace", "list", "--json"])?.contains(&format!("\"{NAME}\"")) {
                run("claude", &["plugin", "marketplace", "remove", NAME])?;
            }
            plugin::remove()?;
            "The Claude Code plugin is removed.".into()
        }
        Client::Codex => {
            run("codex", &["mcp", "remove", NAME])?;
            "The server is removed from Codex.".into()
        }
        Client::Gemini => format!("The server is removed from {}.", servers::register(gemini_file()?, None)?.display()),
        Client::Cursor => format!("The server is removed from {}.", servers::register(cursor_file()?, None)?.display()),
    })
}

fn cursor_file() -> Result<PathBuf> {
    Ok(home()?.join(".cursor/mcp.json"))
}

/// `gemini mcp add` would drop the entry's `trust`.
fn gemini_file() -> Result<PathBuf> {
    let moved = std::env::var_os("GEMINI_CLI_HOME").filter(|folder| !folder.is_empty());
    Ok(moved.map_or_else(home, |folder| Ok(folder.into()))?.join(".gemini/settings.json"))
}

fn run(program: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().map_err(|error| {
        let hint =
            format!("Put `{program}` on PATH, or name another client: quietclash setup claude|codex|gemini|cursor.");
        Error::refused(format!("cannot run {program}: {error}"), hint)
    })?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if !output.status.success() {
        let cause = format!("`{program} {}` failed: {} {}", arguments.join(" "), stderr.trim(), stdout.trim());
        return Err(Error::refused(cause.trim_end(), format!("Update {program}, or run that command by hand.")));
    }
    Ok(stdout.into())
}

pub fn data_folder() -> Result<PathBuf> {
    let data = match std::env::var_os("XDG_DATA_HOME").map(PathBuf::from) {
        Some(folder) if folder.is_absolute() => folder,
        _ => home()?.join(".local/share"),
    };
    Ok(data.join(NAME))
}

fn home() -> Result<PathBuf> {
    std::env::home_dir().ok_or_else(|| Error::refused("there is no home folder", "Set HOME."))
}

fn text(path: &Path) -> Result<&str> {
    path.to_str()
        .ok_or_else(|| Error::refused(format!("{} is not UTF-8", path.display()), "Move it to a plainer path."))
}
