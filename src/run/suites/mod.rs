//! Running a project's own tests and build commands in an exported world. See `docs/test-suites.md`.

mod commands;
mod dependencies;
mod detect;
mod frameworks;
mod output;
mod packages;
mod results;
mod stage;
mod toolchains;

pub use commands::{ProjectCommand, Purpose, commands_for, run_command, type_check_commands};
pub use detect::{Framework, framework_of, imports_other_runner, is_test_file};
pub use frameworks::{preload_option, run_tests};
pub use packages::nearest_with;
pub use results::{Status, SuiteRun, TestResult};
pub use stage::Stage;

use crate::git::Tree;

/// One run may take half of what is left, so that a suite that hangs leaves time to say so.
pub fn patience(control: &crate::control::Control) -> std::time::Duration {
    control.remaining() / 2
}

/// The folders that hold `path`, nearest first, ending with the root's `""`.
fn folders_above(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""])
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

fn text_of(tree: &Tree, path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&tree.read(path)?).trim_start_matches('\u{feff}').to_owned())
}

/// A folder's package.json; null where there is none.
fn package_of(tree: &Tree, folder: &str) -> serde_json::Value {
    text_of(tree, &join(folder, "package.json")).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or("")
}

/// A regular expression that is compiled on first use.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a valid pattern"));
        &*PATTERN
    }};
}
use pattern;
