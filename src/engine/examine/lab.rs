//! What every stage of one check shares.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::Context;
use super::cache::Cache;
use crate::code::{Library, World};
use crate::control::Control;
use crate::engine::CheckRequest;
use crate::error::{Error, Result};
use crate::git::{Id, Repo, Selection};
use crate::run::Runners;

pub struct Lab<'a> {
    pub repo: &'a Repo,
    pub selection: &'a Selection,
    pub request: &'a CheckRequest,
    pub context: &'a Context,
    pub runners: &'a Runners,
    pub control: &'a Control,
    pub cache: Cache<'a>,
    library: Arc<Library>,
    worlds: Mutex<BTreeMap<Id, Arc<World>>>,
    was_cut_short: AtomicBool,
}

impl<'a> Lab<'a> {
    pub fn new(
        repo: &'a Repo,
        selection: &'a Selection,
        request: &'a CheckRequest,
        context: &'a Context,
        control: &'a Control,
    ) -> Self {
        Self {
            repo,
            selection,
            request,
            context,
            runners: &context.runners,
            control,
            cache: Cache::new(repo, !request.no_cache),
            library: Library::new(repo.clone()),
            worlds: Mutex::default(),
            was_cut_short: AtomicBool::new(false),
        }
    }

    pub fn world(&self, commit: Id) -> Result<Arc<World>> {
        let world = Arc::new(self.library.world(commit)?);
        Ok(self.worlds.lock().unwrap_or_else(PoisonError::into_inner).entry(commit).or_insert(world).clone())
    }

    /// Notes that wall time or chance decided something, so that the report is not reused.
    pub fn note_unrepeatable(&self) {
        self.was_cut_short.store(true, Ordering::Relaxed);
    }

    pub fn is_repeatable(&self) -> bool {
        !self.was_cut_short.load(Ordering::Relaxed)
    }

    pub fn ensure_wanted(&self) -> Result<()> {
        if self.control.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
