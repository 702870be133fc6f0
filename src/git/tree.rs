//! The files of one commit, read on demand.

use std::sync::{Arc, PoisonError};

use git2::{ObjectType, Oid};
use rayon::prelude::*;

use super::store::Store;
use super::{Id, Repo};
use crate::error::Result;

pub(super) const FILE: u32 = 0o100644;
pub(super) const EXECUTABLE: u32 = 0o100755;
pub(super) const FOLDER: u32 = 0o40000;
pub(super) const LINK: u32 = 0o120000;
pub(super) const SUBMODULE: u32 = 0o160000;

const MAX_LINK_HOPS: usize = 40;

#[derive(Copy, Clone, PartialEq, Eq, Hash, Debug)]
pub enum EntryKind {
    File,
    Folder,
    Link,
    Submodule,
}

#[derive(Copy, Clone, PartialEq, Eq, Hash, Debug)]
pub struct Entry {
    pub id: Id,
    pub kind: EntryKind,
}

/// An entry with its exact mode, which merges and exports keep.
#[derive(Copy, Clone, PartialEq, Eq, Debug)]
pub(super) struct Node {
    pub id: Id,
    pub mode: u32,
}

impl Node {
    pub fn kind(self) -> EntryKind {
        match self.mode {
            FOLDER => EntryKind::Folder,
            LINK => EntryKind::Link,
            SUBMODULE => EntryKind::Submodule,
            _ => EntryKind::File,
        }
    }

    pub fn entry(self) -> Entry {
        Entry { id: self.id, kind: self.kind() }
    }

    pub fn folder(self) -> Option<Id> {
        (self.mode == FOLDER).then_some(self.id)
    }
}

/// Names stay bytes, so that one that is not UTF-8 survives a merge.
pub(super) type Folder = std::collections::BTreeMap<Vec<u8>, Node>;

impl Store {
    pub fn folder(&self, id: Id) -> Result<Arc<Folder>> {
        if let Some(folder) = self.folders.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
            return Ok(folder.clone());
        }
        let folder = self.read(id, |bytes| parse_folder(bytes, id.as_bytes().len()))?;
        let folder = Arc::new(folder.ok_or_else(|| self.unreadable(&format!("{id} is not a tree")))?);
        self.folders.write().unwrap_or_else(PoisonError::into_inner).insert(id, folder.clone());
        Ok(folder)
    }

    pub fn folder_or_empty(&self, id: Option<Id>) -> Result<Arc<Folder>> {
        id.map_or_else(|| Ok(Arc::default()), |id| self.folder(id))
    }

    pub fn write_folder(&self, folder: &Folder) -> Result<Id> {
        let mut entries: Vec<_> = folder.iter().collect();
        // Git sorts a folder as if its name ended in a slash.
        entries.sort_by_cached_key(|(name, node)| {
            [name.as_slice(), if node.mode == FOLDER { b"/" } else { b"" }].concat()
        });
        let mut bytes = Vec::new();
        for (name, node) in entries {
            bytes.extend([format!("{:o} ", node.mode).as_bytes(), name, b"\0", node.id.as_bytes()].concat());
        }
        self.write(ObjectType::Tree, &bytes)
    }
}

fn parse_folder(mut bytes: &[u8], id_length: usize) -> Option<Folder> {
    let mut entries = Vec::new();
    while !bytes.is_empty() {
        let (head, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == 0)?);
        let (mode, name) = head.split_at(head.iter().position(|&byte| byte == b' ')?);
        let mode = u32::from_str_radix(str::from_utf8(mode).ok()?, 8).ok()?;
        let (id, rest) = rest[1..].split_at_checked(id_length)?;
        entries.push((name[1..].to_vec(), Node { id: Id(Oid::from_bytes(id).ok()?), mode }));
        bytes = rest;
    }
    Some(entries.into_iter().collect())
}

/// A commit's files. Paths are relative to the root, with forward slashes.
#[derive(Clone)]
pub struct Tree {
    pub(super) repo: Repo,
    root: Id,
}

impl Repo {
    pub fn tree(&self, commit: Id) -> Result<Tree> {
        let store = &self.0.store;
        let tree = self.tree_at(store.root_of(commit)?);
        store.folder(tree.root)?;
        if store.promisor.is_some() {
            // A file that was never fetched must not pass for a file that does not exist.
            tree.files().par_iter().try_for_each(|(_, id)| store.size(*id).map(drop))?;
            store.ensure_intact()?;
        }
        Ok(tree)
    }

    pub(super) fn tree_at(&self, root: Id) -> Tree {
        Tree { repo: self.clone(), root }
    }
}

impl Tree {
    pub fn id(&self) -> Id {
        self.root
    }

    /// What is at `path`, without following links; `""` is the root.
    pub fn entry(&self, path: &str) -> Option<Entry> {
        self.node(path).map(Node::entry)
    }

    pub(super) fn node(&self, path: &str) -> Option<Node> {
        let root = Node { id: self.root, mode: FOLDER };
        path.split('/')
            .filter(|name| !name.is_empty())
            .try_fold(root, |node, name| self.repo.0.store.folder(node.folder()?).ok()?.get(name.as_bytes()).copied())
    }

    pub fn list(&self, folder: &str) -> Vec<(String, Entry)> {
        let folder = self.node(folder).and_then(Node::folder);
        let folder = self.repo.0.store.folder_or_empty(folder).unwrap_or_default();
        folder.iter().map(|(name, node)| (String::from_utf8_lossy(name).into_owned(), node.entry())).collect()
    }

    /// Every regular file, sorted by path.
    pub fn files(&self) -> Vec<(String, Id)> {
        let mut files = Vec::new();
        self.collect_files(self.root, "", &mut files);
        files.sort();
        files
    }

    fn collect_files(&self, folder: Id, prefix: &str, files: &mut Vec<(String, Id)>) {
        for (name, node) in self.repo.0.store.folder(folder).unwrap_or_default().iter() {
            let path = [prefix, &String::from_utf8_lossy(name)].concat();
            match node.kind() {
                EntryKind::File => files.push((path, node.id)),
                EntryKind::Folder => self.collect_files(node.id, &(path + "/"), files),
                EntryKind::Link | EntryKind::Submodule => {}
            }
        }
    }

    /// A file's contents, following links that stay in the tree.
    pub fn read(&self, path: &str) -> Option<Vec<u8>> {
        let file = |path: &str| self.entry(path).filter(|entry| entry.kind == EntryKind::File);
        let entry = file(path).or_else(|| file(&self.resolve(path)?))?;
        self.repo.blob(entry.id).ok()
    }

    /// Where `path` leads once links are followed, whether or not anything is there; `None` if it leaves the tree.
    pub fn resolve(&self, path: &str) -> Option<String> {
        let mut pending: Vec<String> = path.rsplit('/').map(str::to_owned).collect();
        let mut reached: Vec<String> = Vec::new();
        let mut hops = 0;
        while let Some(name) = pending.pop() {
            match name.as_str() {
                "" | "." => {}
                ".." => {
                    // What the tree lacks may be a link by the time the path is used.
                    self.node(&reached.join("/"))?;
                    reached.pop()?;
                }
                _ => {
                    reached.push(name);
                    let Some(link) = self.node(&reached.join("/")).filter(|node| node.mode == LINK) else { continue };
                    let target = String::from_utf8(self.repo.blob(link.id).ok()?).ok()?;
                    hops += 1;
                    if target.starts_with('/') || hops > MAX_LINK_HOPS {
                        return None;
                    }
                    reached.pop();
                    pending.extend(target.rsplit('/').map(str::to_owned));
                }
            }
        }
        Some(reached.join("/"))
    }
}
