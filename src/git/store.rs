//! Objects: read from the user's repository or a scratch one, and written only to the scratch one.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use git2::{ObjectFormat, ObjectType, Odb, Oid, Repository};
use rustc_hash::FxHashMap;

use super::tree::Folder;
use super::{Id, lock};
use crate::error::{Error, Result};
use crate::scratch::{Scratch, unwritable};

pub(super) struct Store {
    /// A bare repository in `scratch` that borrows the user's objects.
    overlay: Mutex<Repository>,
    /// libgit2 reads one object at a time from each database, so every thread borrows its own.
    readers: Mutex<Vec<Odb<'static>>>,
    pub folders: RwLock<FxHashMap<Id, Arc<Folder>>>,
    format: ObjectFormat,
    pub shallow: bool,
    /// The remote that holds what a partial clone left out.
    pub promisor: Option<String>,
    first_failure: OnceLock<String>,
    pub scratch: Scratch,
}

impl Store {
    pub fn over(user: &Repository, common_dir: &Path) -> Result<Self> {
        let scratch = Scratch::new()?;
        let (format, shallow) = (user.object_format(), common_dir.join("shallow").exists());
        lay_out(scratch.path(), common_dir, format, shallow).map_err(unwritable)?;
        // Unlike `open_bare`, this reads the list of shallow commits.
        let overlay = Repository::open(scratch.path()).map_err(|error| unwritable(error.message()))?;
        Ok(Self {
            overlay: Mutex::new(overlay),
            readers: Mutex::default(),
            folders: RwLock::default(),
            format,
            shallow,
            promisor: promisor(user),
            first_failure: OnceLock::new(),
            scratch,
        })
    }

    pub fn objects(&self) -> PathBuf {
        self.scratch.path().join("objects")
    }

    /// Runs history and diff operations, which see both the user's objects and the scratch ones.
    pub fn with_overlay<T>(&self, work: impl FnOnce(&Repository) -> Result<T, git2::Error>) -> Result<T> {
        work(&lock(&self.overlay)).map_err(|error| self.unreadable(error.message()))
    }

    fn with_reader<T>(&self, work: impl FnOnce(&Odb) -> Result<T, git2::Error>) -> Result<T> {
        let idle = lock(&self.readers).pop();
        let open = || {
            let reader = Odb::new_ext(self.format)?;
            reader.add_disk_alternate(&self.objects().to_string_lossy()).map(|()| reader)
        };
        let outcome = idle.map_or_else(open, Ok).and_then(|reader| {
            let outcome = work(&reader);
            lock(&self.readers).push(reader);
            outcome
        });
        outcome.map_err(|error| {
            self.first_failure.get_or_init(|| error.message().to_owned());
            self.unreadable(error.message())
        })
    }

    pub fn read<T>(&self, id: Id, take: impl FnOnce(&[u8]) -> T) -> Result<T> {
        self.with_reader(|reader| Ok(take(reader.read(id.0)?.data())))
    }

    pub fn size(&self, id: Id) -> Result<u64> {
        self.with_reader(|reader| Ok(reader.read_header(id.0)?.0 as u64))
    }

    pub fn write(&self, kind: ObjectType, bytes: &[u8]) -> Result<Id> {
        let written = lock(&self.overlay).odb().and_then(|objects| {
            // Writing an object that exists would touch the user's copy of it.
            let id = Oid::hash_object_ext(kind, bytes, self.format)?;
            if objects.exists_ext(id, git2::OdbLookupFlags::NO_REFRESH) { Ok(id) } else { objects.write(kind, bytes) }
        });
        written.map(Id).map_err(|error| unwritable(error.message()))
    }

    /// Writes a commit whose id depends on its arguments alone.
    pub fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        let mut text = format!("tree {tree}\n");
        // History walks go by date, so a commit must be newer than its parents.
        let mut time = 0;
        for &parent in parents {
            time = time.max(self.commit_time(parent)? + 1);
            text += &format!("parent {parent}\n");
        }
        let signature = format!("quietclash <quietclash@localhost> {time} +0000");
        text += &format!("author {signature}\ncommitter {signature}\n\n{message}\n");
        self.write(ObjectType::Commit, text.as_bytes())
    }

    pub fn commit_time(&self, commit: Id) -> Result<i64> {
        self.with_overlay(|overlay| Ok(overlay.find_commit(commit.0)?.time().seconds()))
    }

    pub fn root_of(&self, commit: Id) -> Result<Id> {
        self.with_overlay(|overlay| Ok(Id(overlay.find_commit(commit.0)?.tree_id())))
    }

    pub fn parse_id(&self, hex: &[u8]) -> Result<Id> {
        let id = Oid::from_str_ext(&String::from_utf8_lossy(hex), self.format);
        id.map(Id).map_err(|error| self.unreadable(error.message()))
    }

    pub fn ensure_intact(&self) -> Result<()> {
        self.first_failure.get().map_or(Ok(()), |failure| Err(self.unreadable(failure)))
    }

    pub fn unreadable(&self, detail: &str) -> Error {
        match &self.promisor {
            Some(remote) => Error::refused(
                "this partial clone lacks objects that the check needs",
                format!("Run `git fetch --refetch --no-filter {remote}`."),
            ),
            None => {
                Error::refused(format!("cannot read the repository: {detail}"), "Run `git fsck` to find the damage.")
            }
        }
    }
}

fn lay_out(overlay: &Path, common_dir: &Path, format: ObjectFormat, shallow: bool) -> std::io::Result<()> {
    fs::create_dir_all(overlay.join("objects/info"))?;
    fs::create_dir(overlay.join("refs"))?;
    fs::write(overlay.join("HEAD"), "ref: refs/heads/none\n")?;
    fs::write(overlay.join("objects/info/alternates"), common_dir.join("objects").as_os_str().as_bytes())?;
    // Unless it is bare, libgit2 takes the temporary folder for its checkout, and refuses one that root owns.
    let core = "[core]\nbare = true\nrepositoryformatversion = 1\n";
    fs::write(overlay.join("config"), format!("{core}[extensions]\nobjectformat = {}\n", format.str()))?;
    if shallow {
        fs::copy(common_dir.join("shallow"), overlay.join("shallow"))?;
    }
    Ok(())
}

fn promisor(user: &Repository) -> Option<String> {
    let config = user.config().ok()?;
    let remotes = user.remotes().ok()?;
    let promises = |remote: &&str| config.get_bool(&format!("remote.{remote}.promisor")).unwrap_or(false);
    let remote = remotes.iter().flatten().find(promises);
    remote.map(str::to_owned).or_else(|| config.get_string("extensions.partialclone").ok())
}
