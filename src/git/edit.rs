//! Scratch commits that change a few files of another commit.

use std::collections::BTreeMap;

use git2::ObjectType;

use super::store::Store;
use super::tree::{FILE, FOLDER, Node};
use super::{EntryKind, Id, Repo, Tree};
use crate::error::{Error, Result};

/// What each path is to hold; `None` removes it.
pub(super) type Edits = BTreeMap<Vec<u8>, Option<Node>>;

const LONGEST_PATH: usize = 4096;
const PATH_HINT: &str = "Name a regular file by its path from the repository's root, such as src/price.js.";

impl Repo {
    /// A child of `commit` in which these files are added or replaced.
    pub fn with_files(&self, commit: Id, files: &[(String, Vec<u8>)]) -> Result<Id> {
        let (store, tree) = (&self.0.store, self.tree(commit)?);
        let mut edits = Edits::new();
        for (path, bytes) in files {
            let path = check_path(path)?;
            let mode = tree.editable(&path)?.map_or(FILE, |node| node.mode);
            edits.insert(path.into_bytes(), Some(Node { id: store.write(ObjectType::Blob, bytes)?, mode }));
        }
        store.commit(store.edit(Some(tree.id()), &edits)?, &[commit], "Files added for this check")
    }
}

impl Tree {
    /// The regular file at `path`, if any. Refuses anything else, and a path through anything but folders.
    pub(super) fn editable(&self, path: &str) -> Result<Option<Node>> {
        let parents = path.match_indices('/').map(|(end, _)| (&path[..end], EntryKind::Folder));
        for (part, expected) in parents.chain([(path, EntryKind::File)]) {
            let found = match self.entry(part).map(|entry| entry.kind).filter(|kind| *kind != expected) {
                None => continue,
                Some(EntryKind::File) => "file",
                Some(EntryKind::Folder) => "folder",
                Some(EntryKind::Link) => "symbolic link",
                Some(EntryKind::Submodule) => "submodule",
            };
            return Err(Error::refused(format!("cannot write {path:?}: {part:?} is a {found}"), PATH_HINT));
        }
        Ok(self.node(path))
    }
}

impl Store {
    /// The tree that `edits` make of `root`.
    pub fn edit(&self, root: Option<Id>, edits: &Edits) -> Result<Id> {
        let mut folder = (*self.folder_or_empty(root)?).clone();
        let mut nested: BTreeMap<&[u8], Edits> = BTreeMap::new();
        for (path, node) in edits {
            match (path.iter().position(|&byte| byte == b'/'), node) {
                (Some(slash), _) => {
                    nested.entry(&path[..slash]).or_default().extend([(path[slash + 1..].into(), *node)])
                }
                (None, Some(node)) => folder.extend([(path.clone(), *node)]),
                (None, None) => drop(folder.remove(path)),
            }
        }
        for (name, edits) in nested {
            let before = folder.get(name).and_then(|node| node.folder());
            let id = self.edit(before, &edits)?;
            if !self.folder(id)?.is_empty() {
                folder.insert(name.to_vec(), Node { id, mode: FOLDER });
            } else if before.is_some() {
                folder.remove(name);
            }
        }
        self.write_folder(&folder)
    }
}

/// Tidies a relative path, and refuses one that leaves the world or enters `.git`.
pub fn check_path(path: &str) -> Result<String> {
    if path.len() > LONGEST_PATH {
        return Err(Error::refused(format!("a path takes at most {LONGEST_PATH} bytes"), PATH_HINT));
    }
    let names: Vec<&str> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    if path.starts_with('/') || names.is_empty() || !names.iter().all(|name| is_plain_name(name.as_bytes())) {
        return Err(Error::refused(format!("{path:?} is not a path among the repository's files"), PATH_HINT));
    }
    Ok(names.join("/"))
}

pub(super) fn is_plain_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..")
        && !name.eq_ignore_ascii_case(b".git")
        && !name.contains(&b'/')
        && !name.contains(&0)
}
