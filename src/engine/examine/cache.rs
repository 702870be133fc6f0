//! Results kept by content, so that only what a commit touched is run again.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::git::Repo;
use crate::run::Runtime;
use crate::run::python::Interpreter;

/// An entry's file is named by the first digits of its key, which bounds their number with no pruning.
const SLOT_DIGITS: usize = 3;
const MAX_ENTRY_BYTES: usize = 16 << 10;
/// Package managers rewrite one of these whenever they install.
const INSTALL_MARKS: [&str; 6] = [
    "node_modules",
    "node_modules/.package-lock.json",
    "node_modules/.modules.yaml",
    "node_modules/.yarn-integrity",
    "node_modules/.yarn-state.yml",
    "node_modules/.pnpm/lock.yaml",
];

pub struct Cache<'r> {
    repo: &'r Repo,
    reads_disk: bool,
    environment: OnceLock<String>,
    this_check: Mutex<HashMap<String, Vec<u8>>>,
}

/// Changes with this program, the runtimes and the installed dependencies.
pub(crate) fn environment_fingerprint(repo: &Repo) -> String {
    let stamp = |path: &Path| fs::metadata(path).ok().map(|file| (file.len(), file.modified().ok()));
    let checkouts = repo.checkouts();
    let marks = checkouts.iter().flat_map(|checkout| INSTALL_MARKS.map(|mark| checkout.join(mark)));
    let stamps: Vec<_> = marks.chain(std::env::current_exe()).filter_map(|path| stamp(&path)).collect();
    let python = Interpreter::fingerprint(&checkouts);
    format!("{:?} {python:?} {stamps:?}", Runtime::node(repo.checkout()).map(|node| node.fingerprint).ok())
}

impl<'r> Cache<'r> {
    pub fn new(repo: &'r Repo, reads_disk: bool) -> Self {
        Self { repo, reads_disk, environment: OnceLock::new(), this_check: Mutex::default() }
    }

    pub fn key(&self, content: &impl std::fmt::Debug) -> String {
        let environment = self.environment.get_or_init(|| environment_fingerprint(self.repo));
        blake3::hash(format!("{environment} {content:?}").as_bytes()).to_hex().to_string()
    }

    /// A damaged entry is a miss.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let held = self.this_check.lock().unwrap_or_else(PoisonError::into_inner).get(key).cloned();
        let entry = held.or_else(|| fs::read(self.reads_disk.then(|| self.slot(key))?).ok())?;
        serde_json::from_slice::<(String, T)>(&entry).ok().filter(|(own, _)| own == key).map(|(_, value)| value)
    }

    pub fn put(&self, key: &str, value: &impl Serialize) {
        let Ok(entry) = serde_json::to_vec(&(key, value)) else { return };
        let slot = self.slot(key);
        if entry.len() <= MAX_ENTRY_BYTES {
            // Two checks may write at once; a torn entry does not parse. A check works without the cache.
            let _ = fs::write(&slot, &entry)
                .or_else(|_| slot.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&slot, &entry)));
        }
        self.this_check.lock().unwrap_or_else(PoisonError::into_inner).insert(key.into(), entry);
    }

    fn slot(&self, key: &str) -> PathBuf {
        crate::ledger::folder(self.repo.common_dir()).join("probes").join(&key[..SLOT_DIGITS])
    }
}
