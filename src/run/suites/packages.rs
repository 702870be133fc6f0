//! The Go modules and cargo workspaces of a tree, and which of their packages some test reaches.

use std::collections::{BTreeMap, BTreeSet};

use super::text_of;
use crate::code::{self, folders_above, within};
use crate::git::Tree;

pub fn nearest_with<'a>(tree: &Tree, file: &'a str, manifest: &str) -> Option<&'a str> {
    folders_above(file).find(|folder| tree.entry(&within(folder, manifest)).is_some())
}

fn cargo_manifest(tree: &Tree, folder: &str) -> Option<toml::Table> {
    text_of(tree, &within(folder, "Cargo.toml"))?.parse().ok()
}

pub fn cargo_workspace<'a>(tree: &Tree, file: &'a str) -> Option<&'a str> {
    let includes_file = |folder: &&str| {
        let Some(workspace) = cargo_manifest(tree, folder).and_then(|mut manifest| manifest.remove("workspace")) else {
            return false;
        };
        let mut excluded = workspace
            .get("exclude")
            .and_then(toml::Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(toml::Value::as_str);
        !excluded.any(|path| std::path::Path::new(file).starts_with(within(folder, path)))
    };
    folders_above(file).find(includes_file).or_else(|| nearest_with(tree, file, "Cargo.toml"))
}

pub fn go_module_path(tree: &Tree, folder: &str) -> Option<String> {
    let manifest = text_of(tree, &within(folder, "go.mod"))?;
    let path = manifest.lines().find_map(|line| line.trim().strip_prefix("module"))?.split_whitespace().next()?;
    Some(path.trim_matches('"').to_owned())
}

/// A package or crate: whether it has tests, and the folders of those that it uses.
#[derive(Default)]
struct Unit {
    has_tests: bool,
    uses: Vec<String>,
}

/// The units with tests, and all that those use.
fn under_test(mut units: BTreeMap<String, Unit>) -> BTreeSet<String> {
    let mut pending: Vec<String> =
        units.iter().filter(|(_, unit)| unit.has_tests).map(|(folder, _)| folder.clone()).collect();
    let mut reached = BTreeSet::new();
    while let Some(folder) = pending.pop() {
        pending.extend(units.remove(&folder).unwrap_or_default().uses);
        reached.insert(folder);
    }
    reached
}

pub fn go_packages_under_test(tree: &Tree, module: &str) -> BTreeSet<String> {
    let import = format!("\"{}", go_module_path(tree, module).unwrap_or_default());
    let mut packages: BTreeMap<String, Unit> = BTreeMap::new();
    for (file, _) in tree
        .files()
        .iter()
        .filter(|(file, _)| file.ends_with(".go") && nearest_with(tree, file, "go.mod") == Some(module))
    {
        let (source, package) =
            (text_of(tree, file).unwrap_or_default(), packages.entry(code::folder(file).into()).or_default());
        package.has_tests |= file.ends_with("_test.go");
        let imported = source.split(&import).skip(1).filter_map(|rest| rest.split('"').next());
        package.uses.extend(imported.map(|rest| format!("{module}{rest}").trim_start_matches('/').to_owned()));
    }
    under_test(packages)
}

pub fn crates_under_test(tree: &Tree, workspace: &str) -> BTreeSet<String> {
    let mut crates: BTreeMap<String, Unit> = BTreeMap::new();
    for (file, _) in tree.files().iter().filter(|(file, _)| file.ends_with(".rs") && file.starts_with(workspace)) {
        let Some(folder) = nearest_with(tree, file, "Cargo.toml") else { continue };
        let unit = crates.entry(folder.into()).or_default();
        let has_tests = |source: String| {
            ["#[test]", "::test]", "::test(", "#[rstest", "/// ```", "//! ```"].iter().any(|sign| source.contains(sign))
        };
        unit.has_tests = unit.has_tests || text_of(tree, file).is_some_and(has_tests);
    }
    let name_in = |folder: &str| Some(cargo_manifest(tree, folder)?.get("package")?.get("name")?.as_str()?.to_owned());
    let folders: BTreeMap<String, String> =
        crates.keys().filter_map(|folder| Some((name_in(folder)?, folder.clone()))).collect();
    for (folder, unit) in &mut crates {
        let manifest = cargo_manifest(tree, folder).unwrap_or_default();
        let tables = manifest
            .iter()
            .filter(|(kind, _)| kind.ends_with("dependencies"))
            .filter_map(|(_, table)| table.as_table());
        unit.uses = tables.flat_map(toml::Table::keys).filter_map(|name| folders.get(name).cloned()).collect();
    }
    under_test(crates)
}
