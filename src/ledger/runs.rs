//! The latest runs, one file each. They can be made again, so they are neither synced nor kept in the log.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

const MOST_RUNS: usize = 64;
const MOST_BYTES: u64 = 32 << 20;

/// Names a run by two hashes.
pub struct RunKey {
    /// What was compared.
    pub scope: String,
    /// What was asked about it.
    pub question: String,
}

pub struct Runs {
    folder: PathBuf,
}

impl Runs {
    pub fn of(common_dir: &Path) -> Self {
        Self { folder: super::folder(common_dir).join("runs") }
    }

    /// A damaged file is a miss.
    pub fn get<T: DeserializeOwned>(&self, key: &RunKey) -> Option<T> {
        read(&self.path(key))
    }

    /// The runs whose scope starts with `scope`, latest first.
    pub fn latest<T: DeserializeOwned>(&self, scope: &str) -> impl Iterator<Item = T> {
        let named =
            move |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(scope));
        self.files().into_iter().map(|(path, _)| path).filter(named).filter_map(|path| read(&path))
    }

    /// The runs whose text holds `word`, latest first. Only those are parsed.
    pub fn mentioning<T: DeserializeOwned>(&self, word: &str) -> impl Iterator<Item = T> {
        let texts = self.files().into_iter().filter_map(|(path, _)| fs::read_to_string(path).ok());
        texts.filter(move |text| text.contains(word)).filter_map(|text| serde_json::from_str(&text).ok())
    }

    /// Cheaper than `put`: ext4 flushes a file that replaces another.
    pub fn make_latest(&self, key: &RunKey) -> io::Result<()> {
        fs::File::open(self.path(key))?.set_modified(SystemTime::now())
    }

    /// Each run's name and time, latest first.
    pub fn listed(&self) -> Vec<(String, SystemTime)> {
        let listing = |(path, _): (PathBuf, u64)| {
            let name = path.file_name()?.to_str()?.strip_suffix(".json")?;
            Some((name.to_owned(), path.metadata().ok()?.modified().ok()?))
        };
        self.files().into_iter().filter_map(listing).collect()
    }

    /// `name` may come from anyone: it cannot leave the folder.
    pub fn named<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        (!name.contains('/')).then(|| read(&self.folder.join(format!("{name}.json")))).flatten()
    }

    pub fn put(&self, key: &RunKey, run: &impl Serialize) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&serde_json::to_vec(run)?)?;
        // The kernel's own timestamps are too coarse to order two quick runs.
        draft.as_file().set_modified(SystemTime::now())?;
        draft.persist(self.path(key))?;

        let mut total = 0;
        for (index, (path, size)) in self.files().into_iter().enumerate() {
            total += size;
            if index >= MOST_RUNS || (index > 0 && total > MOST_BYTES) {
                // Another process may be pruning too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn path(&self, key: &RunKey) -> PathBuf {
        self.folder.join(format!("{}-{}.json", key.scope, key.question))
    }

    /// Each file with its size, latest first.
    fn files(&self) -> Vec<(PathBuf, u64)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect();
        files.sort_by_key(|(_, metadata)| std::cmp::Reverse(metadata.modified().ok()));
        files.into_iter().map(|(path, metadata)| (path, metadata.len())).collect()
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_runs_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let runs = Runs::of(folder.path());
        let key = |number: usize| RunKey { scope: "s".into(), question: number.to_string() };
        for number in 0..MOST_RUNS + 5 {
            runs.put(&key(number), &number).unwrap();
        }
        assert_eq!(runs.get(&key(5)), Some(5));
        assert_eq!(runs.latest::<usize>("s").count(), MOST_RUNS);
        assert_eq!(runs.get::<usize>(&key(1)), None);

        runs.put(&key(1), &"x".repeat(MOST_BYTES as usize)).unwrap();
        assert_eq!(runs.files().len(), 1);
    }
}
