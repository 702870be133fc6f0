//! What a world's code may see of the file system: its git tree, and the dependencies that are installed.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::git::{EntryKind, Tree};

/// Every world appears at this path, so that no observation depends on the machine.
pub const MOUNT: &str = "/project";
const DEPENDENCIES: &str = "node_modules";
const MAX_LINKS: usize = 16;

/// Nothing but dependencies is ever read from a checkout, so a world cannot run the wrong tree.
#[derive(Clone)]
pub struct Files {
    pub tree: Tree,
    checkouts: Arc<[PathBuf]>,
}

#[derive(Debug, PartialEq)]
pub enum Found {
    File,
    Folder,
    /// To another path of the world.
    Link(String),
}

/// The path within the world that `mounted` names, if it stays inside.
pub fn unmount(mounted: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for part in mounted.strip_prefix(MOUNT).ok()?.components() {
        match part {
            Component::Normal(name) => parts.push(name.to_str()?),
            Component::ParentDir => drop(parts.pop()?),
            _ => {}
        }
    }
    Some(parts.join("/"))
}

pub fn is_dependency(path: &str) -> bool {
    path.split('/').any(|part| part == DEPENDENCIES)
}

impl Files {
    pub fn new(tree: Tree, checkouts: Arc<[PathBuf]>) -> Self {
        Self { tree, checkouts }
    }

    /// What is at `path`, whose parents are no links.
    pub fn find(&self, path: &str) -> Option<Found> {
        match self.tree.entry(path).map(|entry| entry.kind) {
            Some(EntryKind::File) => Some(Found::File),
            Some(EntryKind::Folder) => Some(Found::Folder),
            Some(EntryKind::Submodule) => None,
            Some(EntryKind::Link) => {
                let target = String::from_utf8(self.tree.read(path)?).ok()?;
                unmount(&Path::new(MOUNT).join(super::folder(path)).join(target)).map(Found::Link)
            }
            None => self.find_installed(path),
        }
    }

    fn find_installed(&self, path: &str) -> Option<Found> {
        let installed = self.installed(path)?;
        let mut metadata = fs::symlink_metadata(&installed).ok()?;
        if metadata.is_symlink() {
            let target = installed.canonicalize().ok()?;
            let within = self.checkouts.iter().filter_map(|checkout| target.strip_prefix(checkout).ok()?.to_str());
            match within.min_by_key(|relative| relative.len()) {
                Some(relative) if relative != path => return Some(Found::Link(relative.into())),
                _ => metadata = target.metadata().ok()?,
            }
        }
        Some(if metadata.is_dir() { Found::Folder } else { Found::File })
    }

    /// Where a dependency's file really is.
    pub fn installed(&self, path: &str) -> Option<PathBuf> {
        let home = &path[..path.find(DEPENDENCIES).filter(|_| is_dependency(path))? + DEPENDENCIES.len()];
        self.checkouts.iter().find(|checkout| checkout.join(home).is_dir()).map(|checkout| checkout.join(path))
    }

    /// `path` with every link followed, by a `find` that may add links of its own.
    pub fn follow(path: &str, find: impl Fn(&str) -> Option<Found>) -> Option<(String, Found)> {
        let mut pending: Vec<String> = path.split('/').rev().map(String::from).collect();
        let (mut reached, mut found, mut links) = (String::new(), Found::Folder, 0);
        while let Some(part) = pending.pop() {
            let next = if reached.is_empty() { part } else { format!("{reached}/{part}") };
            match find(&next)? {
                Found::Link(_) if links == MAX_LINKS => return None,
                Found::Link(target) => {
                    pending.extend(target.split('/').rev().map(String::from));
                    (reached, links) = (String::new(), links + 1);
                }
                other => (reached, found) = (next, other),
            }
        }
        Some((reached, found))
    }

    /// Reads a path that has no links left in it.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.tree.read(path).or_else(|| fs::read(self.installed(path)?).ok())
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.read(path).map(|bytes| decode(&bytes))
    }

    pub fn list(&self, path: &str) -> Vec<String> {
        let mut names: Vec<_> = self.tree.list(path).into_iter().map(|(name, _)| name).collect();
        let installed = self.installed(path).and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
        names.extend(installed.filter_map(|entry| entry.ok()?.file_name().into_string().ok()));
        names.sort();
        names
    }
}

/// UTF-8, unless a byte order mark says otherwise.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
