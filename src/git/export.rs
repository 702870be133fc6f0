//! Writing a tree's files to disk.

use std::ffi::OsStr;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rayon::prelude::*;

use super::edit::is_plain_name;
use super::tree::Node;
use super::{EntryKind, Id, Tree};
use crate::error::{Error, Result};

impl Tree {
    /// Writes every file into an empty folder. Submodules stay empty, and links that leave the tree are left out.
    pub fn export(&self, into: &Path) -> Result<()> {
        fs::create_dir_all(into).map_err(Error::io(format!("could not make {}", into.display())))?;
        self.export_folder(self.id(), "", into)
    }

    fn export_folder(&self, id: Id, prefix: &str, into: &Path) -> Result<()> {
        self.repo.0.store.folder(id)?.par_iter().filter(|(name, _)| is_plain_name(name)).try_for_each(|(name, node)| {
            let path = [prefix, &String::from_utf8_lossy(name)].concat();
            self.export_node(*node, &path, &into.join(OsStr::from_bytes(name)))
        })
    }

    /// Nothing is written over or through what exists: where case is ignored, two names can be one file.
    fn export_node(&self, node: Node, path: &str, to: &Path) -> Result<()> {
        let store = &self.repo.0.store;
        let written = match node.kind() {
            EntryKind::Folder | EntryKind::Submodule => fs::create_dir(to),
            EntryKind::File => store.read(node.id, |bytes| {
                OpenOptions::new().write(true).create_new(true).mode(node.mode & 0o777).open(to)?.write_all(bytes)
            })?,
            EntryKind::Link if self.resolve(path).is_none() => Ok(()),
            EntryKind::Link => {
                store.read(node.id, |target| std::os::unix::fs::symlink(OsStr::from_bytes(target), to))?
            }
        };
        written.map_err(Error::io(format!("could not write {path}")))?;
        node.folder().map_or(Ok(()), |folder| self.export_folder(folder, &format!("{path}/"), to))
    }
}
