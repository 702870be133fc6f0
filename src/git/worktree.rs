//! A worktree's staged, unstaged and untracked work as a scratch commit. Its index is only read.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use git2::{ObjectType, Repository};

use super::edit::Edits;
use super::repo::branch_of;
use super::tree::{EXECUTABLE, FILE, LINK, Node, SUBMODULE};
use super::{Id, Repo};
use crate::error::{Error, Result};

const MAX_UNTRACKED_BYTES: u64 = 16 << 20;
const PATHS_PER_COMMAND: usize = 500;
/// Installed or generated, even where nobody has ignored them yet.
const NEVER_WORK: [&[u8]; 3] = [b"node_modules", b"__pycache__", b".venv"];

pub(super) struct Snapshot {
    pub root: PathBuf,
    pub branch: Option<String>,
    pub head: Id,
    /// `head` itself when nothing is uncommitted.
    pub commit: Id,
    /// When an uncommitted file was last saved, in seconds since 1970.
    pub last_saved: Option<i64>,
    pub notes: Vec<String>,
}

impl Repo {
    /// The commit that holds everything in the worktree at `root`, committed or not.
    pub fn snapshot_commit(&self, root: &Path) -> Result<Id> {
        Ok(self.snapshot(root)?.commit)
    }

    pub(super) fn snapshot(&self, root: &Path) -> Result<Snapshot> {
        let unusable = |error: git2::Error| {
            let cause = format!("the worktree {} has no commit to start from: {}", root.display(), error.message());
            Error::refused(cause, "Make a first commit there, or run `git worktree repair`.")
        };
        let worktree = Repository::open(root).map_err(unusable)?;
        let head = Id(worktree.refname_to_id("HEAD").map_err(unusable)?);
        let (branch, root) = (branch_of(&worktree), root.to_owned());
        let mut snapshot = Snapshot { root, branch, head, commit: head, last_saved: None, notes: Vec::new() };
        let edits = self.uncommitted(&mut snapshot)?;
        let store = &self.0.store;
        let committed = store.root_of(head)?;
        let tree = if edits.is_empty() { committed } else { store.edit(Some(committed), &edits)? };
        if tree != committed {
            let merging = worktree.revparse_single("MERGE_HEAD").ok().map(|commit| Id(commit.id()));
            let parents: Vec<Id> = [head].into_iter().chain(merging).collect();
            snapshot.commit = store.commit(tree, &parents, super::UNCOMMITTED)?;
        }
        Ok(snapshot)
    }

    fn uncommitted(&self, snapshot: &mut Snapshot) -> Result<Edits> {
        let root = &snapshot.root;
        let options = ["--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
        let status = self.stdout_of(self.git(root).arg("status").args(options), "list uncommitted work")?;
        let (store, mut edits, mut unhashed) = (&self.0.store, Edits::new(), Vec::new());
        for record in status.split(|&byte| byte == 0) {
            let field_count = if record.starts_with(b"1") { 9 } else { 2 };
            let fields: Vec<&[u8]> = record.splitn(field_count, |&byte| byte == b' ').collect();
            let path = fields[fields.len() - 1];
            let file = root.join(OsStr::from_bytes(path));
            let on_disk = fs::symlink_metadata(&file).ok();
            let mode = match (&fields[..], &on_disk) {
                ([b"u", ..], _) => {
                    let cause = format!("the worktree {} has unresolved conflicts", root.display());
                    return Err(Error::refused(
                        cause,
                        "Resolve them and `git add` the files, or name its branch instead.",
                    ));
                }
                ([b"1", state, _, _, staged_mode, _, _, staged_id, _], _) if state.ends_with(b".") => {
                    let node = Node { id: store.parse_id(staged_id)?, mode: parse_mode(staged_mode) };
                    edits.insert(path.to_vec(), (node.mode != 0).then_some(node));
                    None
                }
                ([b"1", _, _, _, _, mode, ..], _) => Some(parse_mode(mode)),
                ([b"?", _], Some(found)) if !found.is_dir() && !is_installed(path) => {
                    if found.len() > MAX_UNTRACKED_BYTES {
                        snapshot.notes.push(format!("Left out {}: it is untracked and over 16 MiB.", file.display()));
                        continue;
                    }
                    Some(if found.is_symlink() {
                        LINK
                    } else if found.mode() & 0o100 != 0 {
                        EXECUTABLE
                    } else {
                        FILE
                    })
                }
                _ => continue,
            };
            snapshot.last_saved = snapshot.last_saved.max(on_disk.map(|found| found.mtime()));
            let Some(mode) = mode else { continue };
            let id = match mode {
                0 => None,
                SUBMODULE => Repository::open(&file).and_then(|nested| nested.refname_to_id("HEAD")).ok().map(Id),
                LINK if let Ok(target) = fs::read_link(&file) => {
                    Some(store.write(ObjectType::Blob, target.as_os_str().as_bytes())?)
                }
                _ => {
                    unhashed.push((path, mode));
                    continue;
                }
            };
            edits.insert(path.to_vec(), id.map(|id| Node { id, mode }));
        }
        // Git applies the line-ending and LFS filters that a commit would.
        for files in unhashed.chunks(PATHS_PER_COMMAND) {
            let paths = files.iter().map(|(path, _)| OsStr::from_bytes(path));
            let ids =
                self.stdout_of(self.git(root).args(["hash-object", "-w", "--"]).args(paths), "read uncommitted work")?;
            for (&(path, mode), id) in files.iter().zip(ids.split(|&byte| byte == b'\n')) {
                edits.insert(path.to_vec(), Some(Node { id: store.parse_id(id)?, mode }));
            }
        }
        Ok(edits)
    }
}

fn parse_mode(octal: &[u8]) -> u32 {
    octal.iter().fold(0, |mode, digit| mode * 8 + u32::from(digit & 7))
}

fn is_installed(path: &[u8]) -> bool {
    path.split(|&byte| byte == b'/').any(|name| NEVER_WORK.contains(&name))
}
