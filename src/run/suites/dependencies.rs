//! Linking installed packages into a stage, such that a workspace package is always the stage's own.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::package_of;
use crate::code::{self, file_name};
use crate::git::{Tree, check_path};

/// Tools write here, so each stage starts its own.
const CACHES: [&str; 6] = [".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro"];

/// Gives each package of the world at `root` its `node_modules`, and returns the folders that the links lead to.
pub fn link(tree: &Tree, root: &Path, checkouts: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let files = tree.files();
    let manifests = files.iter().map(|(path, _)| path).filter(|path| file_name(path) == "package.json");
    let is_package = |folder: &&str| !folder.contains("node_modules") && check_path(folder).is_ok();
    let packages: Vec<&str> = manifests.map(|path| code::folder(path)).filter(is_package).collect();
    let mut linker = Linker { root, checkouts, readable: Vec::new() };
    for folder in [""].iter().chain(&packages) {
        let mut candidates = checkouts.iter().map(|checkout| checkout.join(folder).join("node_modules"));
        let installed = candidates.find_map(|path| path.canonicalize().ok().filter(|path| has_packages(path)));
        // A branch could commit a `node_modules` that is a link to any folder at all.
        if let Some(installed) = installed.filter(|path| path.ends_with("node_modules")) {
            linker.readable.push(installed.clone());
            linker.mirror(&installed, &root.join(folder).join("node_modules"))?;
        }
    }
    // A workspace package that a branch adds has no link in the checkout yet.
    if !package_of(tree, "")["workspaces"].is_null() || tree.entry("pnpm-workspace.yaml").is_some() {
        for folder in packages {
            let package = package_of(tree, folder);
            if let Some(name) = package["name"].as_str().filter(|name| is_package_name(name)) {
                let link = root.join("node_modules").join(name);
                if make_folder(&root.join("node_modules"))? && link.parent().map_or(Ok(false), make_folder)? {
                    link_unless_present(&root.join(folder), &link)?;
                }
            }
        }
    }
    Ok(linker.readable)
}

struct Linker<'a> {
    root: &'a Path,
    checkouts: &'a [PathBuf],
    readable: Vec<PathBuf>,
}

impl Linker<'_> {
    /// Makes `staged` a real folder, so that tools can write caches there, with a link for each entry of `installed`.
    fn mirror(&mut self, installed: &Path, staged: &Path) -> io::Result<()> {
        if !make_folder(staged)? {
            return Ok(());
        }
        for entry in fs::read_dir(installed)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if CACHES.iter().any(|cache| name == *cache) {
                continue;
            }
            if kind.is_dir() && (name == ".bin" || name.as_encoded_bytes().starts_with(b"@")) {
                self.mirror(&entry.path(), &staged.join(name))?;
            } else if let Some(target) =
                if kind.is_symlink() { self.redirect(&entry.path()) } else { Some(entry.path()) }
            {
                link_unless_present(&target, &staged.join(name))?;
            }
        }
        Ok(())
    }

    /// Where the stage's copy of an installed link leads.
    fn redirect(&mut self, link: &Path) -> Option<PathBuf> {
        let target = link.canonicalize().ok()?;
        // One worktree may lie inside another, so the shortest remainder is the right one.
        let remainders = self.checkouts.iter().filter_map(|checkout| target.strip_prefix(checkout).ok());
        let is_installed = |path: &Path| path.iter().any(|name| name == "node_modules");
        match remainders.min_by_key(|inside| inside.as_os_str().len()) {
            Some(inside) if !is_installed(inside) => Some(self.root.join(inside)),
            Some(_) => Some(target),
            None if self.checkouts.iter().any(|checkout| checkout.starts_with(&target)) => None,
            None => {
                // `npm link`, or a package store: its neighbours there are its own dependencies.
                let store = target.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
                let package = target.join("package.json").exists().then_some(target.as_path());
                let folder = store.or(package)?.to_owned();
                if !self.readable.contains(&folder) {
                    self.readable.push(folder);
                }
                Some(target)
            }
        }
    }
}

/// A worktree where a tool only left a cache has nothing installed.
fn has_packages(folder: &Path) -> bool {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
}

fn is_package_name(name: &str) -> bool {
    check_path(name).is_ok_and(|tidy| tidy == name) && name.matches('/').count() == usize::from(name.starts_with('@'))
}

/// Whether `path` is now a real folder, and not some link or file that the world has in its place.
fn make_folder(path: &Path) -> io::Result<bool> {
    match fs::create_dir(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(fs::symlink_metadata(path)?.is_dir()),
        made => made.map(|()| true),
    }
}

fn link_unless_present(target: &Path, link: &Path) -> io::Result<()> {
    match std::os::unix::fs::symlink(target, link) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        linked => linked,
    }
}
