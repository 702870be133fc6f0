//! Which files are tests, which framework runs them, and how the project starts it.

use serde_json::Value;

use super::{package_of, pattern, text_of};
use crate::code::{file_name, folders_above, within};
use crate::git::Tree;

const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"];
const TEST_FOLDERS: [&str; 5] = ["test", "tests", "__tests__", "spec", "specs"];
const NEVER_TESTS: [&str; 7] =
    ["node_modules", "fixtures", "fixture", "__fixtures__", "testdata", "__mocks__", "__snapshots__"];
#[rustfmt::skip]
const HELPER_WORDS: [&str; 19] = [
    "helper", "helpers", "util", "utils", "support", "common", "shared", "setup", "teardown", "mock", "mocks", "stubs",
    "fixture", "fixtures", "factory", "factories", "config", "data", "bootstrap",
];
/// Runners that quietclash cannot start.
const OTHER_RUNNERS: [&str; 7] = ["@playwright/test", "ava", "tap", "tape", "uvu", "bun:test", "qunit"];

#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Framework {
    NodeTest,
    Vitest,
    Jest,
    Mocha,
}

const FRAMEWORKS: [Framework; 4] = [Framework::Vitest, Framework::Jest, Framework::Mocha, Framework::NodeTest];

impl Framework {
    pub fn name(self) -> &'static str {
        match self {
            Self::NodeTest => "node:test",
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Mocha => "mocha",
        }
    }

    fn is_started_by(self, word: &str) -> bool {
        let program = file_name(word).trim_start_matches('_').trim_end_matches(".js").trim_end_matches(".mjs");
        if self == Self::NodeTest { word == "--test" } else { program == self.name() }
    }

    fn is_configured_in(self, tree: &Tree, folder: &str, package: &Value) -> bool {
        let prefixes: &[&str] = match self {
            Self::NodeTest => &[],
            Self::Vitest => &["vitest.config.", "vitest.workspace."],
            Self::Jest => &["jest.config."],
            Self::Mocha => &[".mocharc"],
        };
        !package[self.name()].is_null()
            || tree.list(folder).iter().any(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    }

    /// The words of the command that starts the framework in the first script that does, trying `test` first.
    pub(super) fn command_in(self, package: &Value) -> Option<Vec<String>> {
        let mut scripts: Vec<_> = package["scripts"].as_object()?.iter().collect();
        scripts.sort_by_key(|(name, _)| (*name != "test", !name.contains("unit"), !name.starts_with("test")));
        scripts.into_iter().find_map(|(_, script)| {
            let words = shlex::split(script.as_str()?)?;
            let mut commands = words.split(|word| matches!(word.as_str(), "&&" | "||" | ";" | "|"));
            commands.find(|words| self.position_in(words).is_some()).map(<[String]>::to_vec)
        })
    }

    pub(super) fn position_in(self, words: &[String]) -> Option<usize> {
        words.iter().position(|word| self.is_started_by(word))
    }

    /// The folder to run in for `file`: the nearest that sets the framework up, or else the nearest package.
    pub(super) fn folder_for<'a>(self, tree: &Tree, file: &'a str) -> &'a str {
        let lists_projects = |folder: &&str| {
            let settings =
                tree.list(folder).into_iter().map(|(name, _)| name).filter(|name| name.starts_with("vitest."));
            let text = |name: &str| text_of(tree, &within(folder, name)).unwrap_or_default();
            settings.into_iter().any(|name| {
                name.starts_with("vitest.workspace.") || pattern!(r"\b(?:projects|workspace) *:").is_match(&text(&name))
            })
        };
        // A workspace's projects take their paths from its root.
        if let Some(root) = folders_above(file).filter(|_| self == Self::Vitest).filter(lists_projects).last() {
            return root;
        }
        let packages = folders_above(file).map(|folder| (folder, package_of(tree, folder)));
        let sets_up = |(folder, package): &(&str, Value)| {
            self.is_configured_in(tree, folder, package) || self.command_in(package).is_some()
        };
        let nearest_package = || packages.clone().find(|(_, package)| !package.is_null());
        packages.clone().find(sets_up).or_else(nearest_package).map_or("", |(folder, _)| folder)
    }
}

pub(super) fn depends_on(package: &Value, name: &str) -> bool {
    ["devDependencies", "dependencies"].iter().any(|kind| !package[kind][name].is_null())
}

fn imports_in(source: &str) -> impl Iterator<Item = &str> {
    let imports = pattern!(r#"(?:from|require *\(|import *\(?) *['"]([^'"\n]+)['"]"#).captures_iter(source);
    imports.map(|import| import.extract::<1>().1[0])
}

pub fn imports_other_runner(source: &str) -> bool {
    imports_in(source).any(|import| OTHER_RUNNERS.contains(&import))
}

/// The framework of a JavaScript or TypeScript test. `None` for a plain script, or a runner that is not supported.
pub fn framework_of(tree: &Tree, test_file: &str) -> Option<Framework> {
    test_file.rsplit_once('.').filter(|(_, extension)| SCRIPT_EXTENSIONS.contains(extension))?;
    let source = text_of(tree, test_file).unwrap_or_default();
    for import in imports_in(&source) {
        match import {
            "@jest/globals" => return Some(Framework::Jest),
            other if OTHER_RUNNERS.contains(&other) => return None,
            name if let Some(named) = FRAMEWORKS.into_iter().find(|known| known.name() == name) => return Some(named),
            _ => {}
        }
    }
    folders_above(test_file).find_map(|folder| {
        let package = package_of(tree, folder);
        let test_script = shlex::split(package["scripts"]["test"].as_str().unwrap_or("")).unwrap_or_default();
        let signs: [&dyn Fn(&Framework) -> bool; 4] = [
            &|framework| framework.position_in(&test_script).is_some(),
            &|framework| framework.is_configured_in(tree, folder, &package),
            &|framework| framework.command_in(&package).is_some(),
            &|framework| depends_on(&package, framework.name()),
        ];
        signs.into_iter().find_map(|sign| FRAMEWORKS.into_iter().find(sign))
    })
}

/// Whether a path names a JavaScript, TypeScript, Python, Go or Rust test, and not a helper or a fixture.
pub fn is_test_file(path: &str) -> bool {
    let Some((stem, extension)) = file_name(path).rsplit_once('.') else { return false };
    let folders: Vec<&str> = path.split('/').rev().skip(1).collect();
    if folders.iter().any(|folder| NEVER_TESTS.contains(folder)) {
        return false;
    }
    match extension {
        "go" => stem.ends_with("_test"),
        "py" => stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests",
        "rs" => stem == "tests" || (folders.contains(&"tests") && stem != "mod"),
        _ if !SCRIPT_EXTENSIONS.contains(&extension) || stem.ends_with(".d") => false,
        _ if [".test", ".spec", "_test", "-test", "_spec", "-spec"].iter().any(|end| stem.ends_with(end)) => true,
        _ => {
            let test_folder =
                folders.iter().position(|folder| TEST_FOLDERS.contains(folder) || folder.ends_with("_test"));
            let is_helper = |name: &&str| {
                let name = name.to_lowercase();
                name.starts_with(['_', '.'])
                    || name.split(['-', '_', '.']).any(|word| HELPER_WORDS.contains(&word.trim_start_matches("test")))
                    || name.starts_with("setup")
                    || matches!(&*name, "run" | "runner" | "run-tests")
            };
            let has_helper_name = folders[..test_folder.unwrap_or(0)].iter().chain([&stem]).any(is_helper);
            (test_folder.is_some() || stem == "test" || stem.starts_with("test-")) && !has_helper_name
        }
    }
}
