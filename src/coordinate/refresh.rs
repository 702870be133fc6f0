//! Brings a lane's footprint and catches up to date with what is on disk, whatever put it there.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use super::clash::strongest;
use super::footprint::{file_print, find_successors, is_watched, unmerged_commits};
use super::merges::Merger;
use super::presence::MOST_AGENTS;
use super::redact::redact_code;
use super::{Session, lane_of, rules, short_hash};
use crate::code::{Library, language_of};
use crate::error::{Error, Result};
use crate::git::{Id, Location, Repo, Tip};
use crate::ledger::{self, Footprint};
use crate::report::Rule;

/// Source files come first in a larger change.
const MOST_FILES: usize = 300;

pub struct Refreshed {
    pub base: String,
    pub ours: Footprint,
    pub peers: Vec<Colleague>,
}

/// Another lane with unmerged work.
pub struct Colleague {
    pub footprint: Footprint,
    /// Its worktree, if that is on this machine.
    pub root: Option<PathBuf>,
    /// Its files just now, if they bear on ours.
    pub(super) commit: Option<Id>,
}

impl Session {
    /// Does little when nothing has changed, as after most commands.
    pub fn refresh_if_stale(&self) -> Result<()> {
        let _turn = self.take_turn("refresh", File::lock)?;
        let repo = Repo::open(&self.location.root)?;
        let commit = repo.snapshot_commit(&self.location.root)?;
        let surroundings = format!("{commit} {:?} {:?}", repo.recent_branches(), repo.checkouts());
        let state = || {
            let catches = Vec::from_iter(self.open_catches()?.into_iter().map(|catch| catch.id)).concat();
            Ok::<_, Error>(short_hash(&[&surroundings, &catches]))
        };
        let is_traced = self.ledger.current::<Footprint>(&self.agent.lane)?.is_some();
        if !is_traced || self.ledger.marked(&self.agent.lane, "refreshed")? != Some(state()?) {
            self.compare(repo, commit)?;
            self.ledger.mark(&self.agent.lane, "refreshed", &state()?)?;
        }
        Ok(())
    }

    pub fn refresh(&self) -> Result<Refreshed> {
        let _turn = self.take_turn("refresh", File::lock)?;
        let repo = Repo::open(&self.location.root)?;
        let commit = repo.snapshot_commit(&self.location.root)?;
        self.compare(repo, commit)
    }

    fn compare(&self, repo: Repo, commit: Id) -> Result<Refreshed> {
        let (base, library) = (repo.latest_base()?, Library::new(repo.clone()));
        let worktrees = repo.checkouts().into_iter().map(|root| Ok((lane_of(&self.ledger, &root)?, root)));
        let worktrees: Vec<_> = worktrees.collect::<Result<_>>()?;

        let ours = self.retrace(&library, &base, &self.location, commit)?;
        let peers = self.peers(&library, &base, &ours, &worktrees)?;
        let mut clashes: Vec<_> = peers.iter().flat_map(|peer| rules::clashes(&ours, &peer.footprint)).collect();
        if !ours.files.is_empty() {
            let merger = Merger { library: &library, base: &base, ours: &ours, commit };
            clashes.extend(merger.against_all(&peers, &worktrees, &clashes));
        }
        let clashes = strongest(clashes);
        for clash in &clashes {
            self.raise(clash)?;
        }
        for catch in self.open_catches()? {
            let is_live = |lane: &String| *lane == ours.lane || peers.iter().any(|peer| peer.footprint.lane == *lane);
            let stands = match catch.rule {
                // Only another check can clear it.
                Rule::Proven => !ours.files.is_empty() && catch.parties.iter().all(|party| is_live(&party.lane)),
                _ => clashes.iter().any(|clash| clash.catch.id == catch.id && (clash.catch.breaks || !catch.breaks)),
            };
            if !stands {
                self.resolve(&catch.id)?;
            }
        }
        Ok(Refreshed { base: base.name, ours, peers })
    }

    /// Holds a lock on this lane's `job` until the file is dropped.
    pub fn take_turn(&self, job: &str, lock: impl FnOnce(&File) -> std::io::Result<()>) -> Result<File> {
        let folder = ledger::folder(&self.location.common_dir).join("locks");
        let path = folder.join(short_hash(&[&self.agent.lane, job]));
        let locked = std::fs::create_dir_all(&folder)
            .and_then(|()| File::create(&path))
            .and_then(|file| lock(&file).map(|()| file));
        locked.map_err(Error::io(format!("cannot lock {}", path.display())))
    }

    /// The other lanes' footprints, less those that were merged or removed since.
    fn peers(
        &self,
        library: &Arc<Library>,
        base: &Tip,
        ours: &Footprint,
        worktrees: &[(String, PathBuf)],
    ) -> Result<Vec<Colleague>> {
        let mut peers = Vec::new();
        for stored in self.ledger.live::<Footprint>(MOST_AGENTS)? {
            let mut peer = stored.item;
            if peer.lane == self.agent.lane || peer.files.is_empty() {
                continue;
            }
            let root = worktrees.iter().find(|(lane, _)| *lane == peer.lane).map(|(_, root)| root.clone());
            let traced_from = self.ledger.marked(&peer.lane, "traced")?.unwrap_or_default();
            let mut commit = None;
            match &root {
                None if !stored.remote => {
                    peer.files.clear();
                    self.ledger.atomically(|| {
                        self.ledger.mark(&peer.lane, "traced", "")?;
                        self.ledger.publish(&peer)
                    })?;
                }
                // A person may have changed it since its last hook. In the middle of a merge it keeps its footprint.
                Some(root) if peer.meets(ours) || !traced_from.starts_with(&base.commit.to_string()) => {
                    if let (Some(location), Ok(now)) = (Location::of(root), library.repo.snapshot_commit(root)) {
                        peer = self.retrace(library, base, &location, now).unwrap_or(peer);
                        commit = peer.meets(ours).then_some(now);
                    }
                }
                _ => {}
            }
            peers.extend((!peer.files.is_empty()).then_some(Colleague { footprint: peer, root, commit }));
        }
        Ok(peers)
    }

    /// The footprint of a worktree whose files are those of `commit`, published if it is news.
    fn retrace(&self, library: &Arc<Library>, base: &Tip, location: &Location, commit: Id) -> Result<Footprint> {
        let lane = lane_of(&self.ledger, &location.root)?;
        let known = self.ledger.current::<Footprint>(&lane)?.map(|known| known.item);
        let state = format!("{} {commit} {}", base.commit, location.name());
        if self.ledger.marked(&lane, "traced")?.as_ref() == Some(&state)
            && let Some(known) = known
        {
            return Ok(known);
        }
        let mut footprint =
            Footprint { lane, agent: location.name(), branch: location.branch.clone(), ..Footprint::default() };
        if library.repo.is_unmerged(base, commit)? {
            trace(&mut footprint, library, library.repo.fork(base.commit, commit)?, commit)?;
        }
        self.ledger.atomically(|| {
            self.ledger.mark(&footprint.lane, "traced", &state)?;
            if known.as_ref() == Some(&footprint) { Ok(()) } else { self.ledger.publish(&footprint) }
        })?;
        Ok(footprint)
    }
}

fn trace(footprint: &mut Footprint, library: &Arc<Library>, fork: Id, commit: Id) -> Result<()> {
    let changes = library.repo.changes(fork, commit)?;
    let paths = changes.iter().flat_map(|change| [&change.before, &change.after]).flatten().map(|(path, _)| &**path);
    let paths: BTreeSet<_> =
        paths.filter(|path| is_watched(path)).map(|path| (language_of(path).is_none(), path)).collect();
    let (before, now) = (library.world(fork)?, library.world(commit)?);
    footprint.commits = unmerged_commits(&library.repo, fork, commit)?;
    footprint.files = paths.iter().take(MOST_FILES).map(|(_, path)| file_print(&before, &now, path, None)).collect();
    find_successors(&mut footprint.files);
    for file in &mut footprint.files {
        let versions = file.symbols.iter_mut().flat_map(|symbol| symbol.before.iter_mut().chain(&mut symbol.after));
        for text in
            versions.map(|version| &mut version.signature).chain(file.edits.iter_mut().map(|edit| &mut edit.diff))
        {
            *text = redact_code(text);
        }
    }
    Ok(())
}
