//! What `package.json` files say: the workspace's own packages, and the dependencies that a side changed.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::code::{Files, decode, file_name, folder, is_dependency};
use crate::git::Tree;

pub const MANIFEST: &str = "package.json";

/// A `package.json`, with the comments and trailing commas that Bun allows. Null if it is absent or malformed.
pub fn parse(bytes: Option<Vec<u8>>) -> Value {
    bytes
        .and_then(|bytes| jsonc_parser::parse_to_serde_value(&decode(&bytes), &Default::default()).ok())
        .unwrap_or_default()
}

/// The folder of each package, by name.
pub fn workspace_packages(tree: &Tree) -> BTreeMap<String, String> {
    let mut patterns = Vec::new();
    let root = parse(tree.read(MANIFEST));
    let listed = root["workspaces"].as_array().or(root["workspaces"]["packages"].as_array());
    patterns.extend(listed.into_iter().flatten().filter_map(Value::as_str).map(String::from));
    let pnpm = tree.read("pnpm-workspace.yaml").map(|bytes| decode(&bytes)).unwrap_or_default();
    let items = pnpm.lines().filter_map(|line| line.trim().strip_prefix("- "));
    patterns.extend(items.map(|item| item.trim().trim_matches(['"', '\'']).to_owned()));
    // Examples and tests may import the package that they are in by its name.
    let itself = root["name"].as_str().map(|name| (name.to_owned(), String::new()));
    let is_dependency_too = |(name, _): &(String, String)| {
        ["dependencies", "devDependencies"].iter().any(|section| root[section][name].is_string())
    };
    let itself = itself.filter(|it| !is_dependency_too(it));
    if patterns.is_empty() {
        return itself.into_iter().collect();
    }
    let starts: Vec<_> =
        patterns.iter().filter_map(|pattern| pattern.trim_start_matches("./").split('*').next()).collect();
    let mut manifests: Vec<_> = tree.files().into_iter().map(|(path, _)| path).collect();
    manifests.retain(|path| {
        path.ends_with("/package.json") && !is_dependency(path) && starts.iter().any(|start| path.starts_with(start))
    });
    // The shallowest wins a name, since deeper ones are fixtures.
    manifests.sort_by_key(|path| std::cmp::Reverse(path.matches('/').count()));
    let named = |path: &String| Some((parse(tree.read(path))["name"].as_str()?.to_owned(), folder(path).to_owned()));
    itself.into_iter().chain(manifests.iter().filter_map(named)).collect()
}

/// The packages that a manifest asks for, with their version ranges.
fn declared(tree: &Tree, manifest: &str) -> BTreeMap<String, String> {
    let manifest = parse(tree.read(manifest));
    let sections = ["dependencies", "devDependencies", "optionalDependencies"];
    let entries = sections.iter().filter_map(|section| manifest[section].as_object()).flatten();
    entries.filter_map(|(name, range)| Some((name.clone(), range.as_str()?.to_owned()))).collect()
}

/// The packages whose range changed since `fork` and which are not installed as the merge asks, with that range.
pub fn unmet_dependencies<'p>(
    fork: &Tree,
    merge: &Files,
    changed_files: impl Iterator<Item = &'p str>,
) -> BTreeMap<String, String> {
    let mut unmet = BTreeMap::new();
    for manifest in changed_files.filter(|path| file_name(path) == MANIFEST) {
        let (before, own) = (declared(fork, manifest), workspace_packages(&merge.tree));
        for (name, range) in declared(&merge.tree, manifest) {
            if before.get(&name) == Some(&range) || own.contains_key(&name) {
                continue;
            }
            let homes = [&manifest[..manifest.len() - MANIFEST.len()], ""];
            let installed = homes.iter().find_map(|home| merge.read(&format!("{home}node_modules/{name}/{MANIFEST}")));
            let version =
                parse(installed)["version"].as_str().and_then(|text| nodejs_semver::Version::parse(text).ok());
            let fits = |range: &String| {
                nodejs_semver::Range::parse(range).ok().zip(version.as_ref()).is_some_and(|(r, v)| r.satisfies(v))
            };
            if !fits(&range) {
                unmet.insert(name, range);
            }
        }
    }
    unmet
}
