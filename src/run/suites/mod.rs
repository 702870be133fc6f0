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

use crate::code::{decode, js, within};
use crate::git::Tree;

/// One run may take half of what is left, so that a suite that hangs leaves time to say so.
pub fn patience(control: &crate::control::Control) -> std::time::Duration {
    control.remaining() / 2
}

fn text_of(tree: &Tree, path: &str) -> Option<String> {
    tree.read(path).map(|bytes| decode(&bytes))
}

/// A folder's package.json; null where there is none.
fn package_of(tree: &Tree, folder: &str) -> serde_json::Value {
    js::parse_manifest(tree.read(&within(folder, "package.json")))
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
