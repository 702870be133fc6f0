//! Private temporary folders that do not outlive the next run, however this one ends.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Once;

use crate::error::{Error, Result};

const PREFIX: &str = "quietclash-scratch-";

/// A temporary folder, removed on drop.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    /// The kernel frees this lock when its owner dies, which is how a later run knows an abandoned folder.
    _lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::within(&std::env::temp_dir()).map_err(unwritable)
    }

    fn within(parent: &Path) -> std::io::Result<Self> {
        static SWEEP: Once = Once::new();
        let parent = parent.canonicalize()?;
        SWEEP.call_once(|| remove_abandoned(&parent));
        loop {
            let private = Permissions::from_mode(0o700);
            let path = tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(&parent)?.keep();
            let locked = File::open(&path).and_then(|folder| folder.lock().map(|()| folder));
            // Another run may have swept the folder away before it was locked.
            if path.exists() {
                return Ok(Self { path, _lock: locked? });
            }
        }
    }

    /// The folder's canonical path.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

/// The error for any failed write to a scratch folder.
pub fn unwritable(why: impl std::fmt::Display) -> Error {
    let cause = format!("cannot write temporary files in {}: {why}", std::env::temp_dir().display());
    Error::refused(cause, "Free some space there, or set TMPDIR to another folder.")
}

fn remove_abandoned(parent: &Path) {
    // SAFETY: geteuid has no preconditions.
    let user = unsafe { libc::geteuid() };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().is_ok_and(|found| found.is_dir() && found.uid() == user)
            && let Ok(folder) = File::open(entry.path())
            && folder.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() {
        make_removable(folder);
        if let Err(error) = fs::remove_dir_all(folder) {
            tracing::debug!(folder = %folder.display(), %error, "left for the next run to remove");
        }
    }
}

/// Tests and build tools leave read-only folders behind.
fn make_removable(folder: &Path) {
    let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            make_removable(&entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_removes_only_abandoned_scratch_folders() {
        let parent = tempfile::tempdir().unwrap();
        let live = Scratch::within(parent.path()).unwrap();
        let [abandoned, foreign, link] =
            [&format!("{PREFIX}dead"), "quietclash-notes", &format!("{PREFIX}link")].map(|n| parent.path().join(n));
        fs::create_dir_all(abandoned.join("locked/deep")).unwrap();
        fs::set_permissions(abandoned.join("locked"), Permissions::from_mode(0o500)).unwrap();
        fs::create_dir(&foreign).unwrap();
        std::os::unix::fs::symlink(&foreign, &link).unwrap();

        remove_abandoned(parent.path());
        assert_eq!([live.path(), &abandoned, &foreign, &link].map(Path::exists), [true, false, true, true]);

        let path = live.path().to_owned();
        drop(live);
        assert!(!path.exists());
    }
}
