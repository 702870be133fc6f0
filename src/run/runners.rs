//! A pool of confined runners, each of which hosts any number of worlds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::thread::JoinHandle;

use rustc_hash::FxHashSet;

use super::node::Node;
use super::python::Python;
use super::{Driver, Process, Terms};
use crate::code::{Language, language_of};
use crate::error::Result;
use crate::git::Repo;

#[derive(Clone)]
pub struct Runners(Arc<Pool>);

#[derive(Default)]
struct Pool {
    project: PathBuf,
    terms: Arc<RwLock<Terms>>,
    drivers: Mutex<BTreeMap<&'static str, Arc<dyn Driver>>>,
    idle: Mutex<Vec<Runner>>,
    warming: Mutex<Option<JoinHandle<()>>>,
    guards: Mutex<BTreeSet<String>>,
    sessions: AtomicU32,
}

pub(super) struct Runner {
    pub(super) language: &'static str,
    pub(super) process: Process,
    pub(super) sent: FxHashSet<u32>,
    /// Something that an earlier case did may still be there.
    pub(super) is_used: bool,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Runners {
    /// Starts the runtimes of the languages in sight in the background.
    pub fn warm(project: &Path) -> Self {
        let runners = Self(Arc::new(Pool { project: project.to_owned(), ..Pool::default() }));
        let pool = runners.clone();
        let warming = std::thread::spawn(move || {
            let copies = |language| pool.driver(language).map_or(0, |driver| 1 + usize::from(!driver.can_stay_clean()));
            let wanted =
                languages_in_sight(&pool.0.project).into_values().flat_map(|it| std::iter::repeat_n(it, copies(it)));
            let started = wanted.filter_map(|language| pool.start(language).ok()).collect::<Vec<_>>();
            lock(&pool.0.idle).extend(started);
        });
        *lock(&runners.0.warming) = Some(warming);
        runners
    }

    pub fn amend_terms(&self, amend: impl FnOnce(&mut Terms)) {
        amend(&mut self.0.terms.write().unwrap_or_else(PoisonError::into_inner));
    }

    /// The packages that must not be used, each with the reason.
    pub fn withheld(&self) -> BTreeMap<String, String> {
        self.0.terms.read().unwrap_or_else(PoisonError::into_inner).withheld.clone()
    }

    pub fn driver(&self, language: &'static dyn Language) -> Result<Arc<dyn Driver>> {
        let mut drivers = lock(&self.0.drivers);
        if let Some(driver) = drivers.get(language.name()) {
            return Ok(driver.clone());
        }
        let driver: Arc<dyn Driver> = match language.name() {
            "python" => Arc::new(Python::new(&Repo::open(&self.0.project)?.checkouts())?),
            _ => Arc::new(Node::new(&self.0.project, self.0.terms.clone())?),
        };
        Ok(drivers.entry(language.name()).or_insert(driver).clone())
    }

    /// The guards that were in force on the runners that ran code.
    pub fn guards(&self) -> Vec<String> {
        lock(&self.0.guards).iter().cloned().collect()
    }

    pub fn note_guards(&self, guards: impl IntoIterator<Item = String>) {
        lock(&self.0.guards).extend(guards);
    }

    /// Ends every runner, and removes their files.
    pub fn stop(&self) {
        self.await_warming();
        lock(&self.0.idle).clear();
        lock(&self.0.drivers).clear();
    }

    pub(super) fn next_session(&self) -> u32 {
        self.0.sessions.fetch_add(1, Ordering::Relaxed)
    }

    pub(super) fn give_back(&self, runner: Runner) {
        lock(&self.0.idle).push(runner);
    }

    fn await_warming(&self) {
        let mut warming = lock(&self.0.warming);
        drop(warming.take().map(JoinHandle::join));
    }

    fn start(&self, language: &'static dyn Language) -> Result<Runner> {
        let process = Process::spawn(&self.driver(language)?.launch())?;
        Ok(Runner { language: language.name(), process, sent: FxHashSet::default(), is_used: false })
    }

    pub(super) fn take(&self, language: &'static dyn Language, unused: bool) -> Result<Runner> {
        self.await_warming();
        let mut idle = lock(&self.0.idle);
        let fits = |runner: &&Runner| runner.language == language.name() && !(unused && runner.is_used);
        let best = idle.iter().enumerate().filter(|(_, runner)| fits(runner)).max_by_key(|(_, runner)| runner.is_used);
        let found = best.map(|(index, _)| index).map(|index| idle.remove(index));
        drop(idle);
        let runner = found.map_or_else(|| self.start(language), Ok)?;
        self.note_guards(runner.process.guards().into_iter().chain(["recorded effects".into()]));
        Ok(Runner { is_used: true, ..runner })
    }
}

/// A guess from the first files of a checkout. A runner that was not foreseen starts when it is needed.
pub fn languages_in_sight(project: &Path) -> BTreeMap<&'static str, &'static dyn Language> {
    const MAX_FOLDERS: usize = 24;
    let (mut found, mut folders) = (BTreeMap::new(), vec![project.to_owned()]);
    for next in 0..MAX_FOLDERS {
        let Some(entries) = folders.get(next).map(std::fs::read_dir) else { break };
        for entry in entries.into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let stands_for = if name == "package.json" { "index.js" } else { &name };
            found.extend(language_of(stands_for).map(|language| (language.name(), language)));
            if entry.file_type().is_ok_and(|it| it.is_dir())
                && !name.starts_with('.')
                && !crate::code::is_dependency(&name)
            {
                folders.push(entry.path());
            }
        }
    }
    found
}
