//! What to check when the user names nothing.

use std::time::SystemTime;

use super::repo::branch_of;
use super::worktree::Snapshot;
use super::{Merged, Repo, Selection, Tip, lock};
use crate::error::{Error, Result};

const USUAL_BASES: [&str; 4] = ["main", "master", "trunk", "develop"];
pub(super) const RECENT_DAYS: i64 = 14;
pub(super) const MAX_CHOSEN: usize = 24;
const MAX_NAMES_IN_NOTE: usize = 8;

impl Repo {
    pub(super) fn default_base(&self, notes: &mut Vec<String>) -> Result<Tip> {
        let user = lock(&self.0.user);
        let remote_default = user
            .find_reference("refs/remotes/origin/HEAD")
            .ok()
            .and_then(|head| Some(head.symbolic_target().ok()??.strip_prefix("refs/remotes/origin/")?.to_owned()));
        let configured = user.config().and_then(|config| config.get_string("init.defaultBranch")).ok();
        let checked_out = branch_of(&user);
        drop(user);
        let names =
            remote_default.into_iter().chain(USUAL_BASES.map(String::from)).chain(configured).chain(checked_out);
        let mut candidates = names.flat_map(|name| [("heads", name.clone()), ("remotes", format!("origin/{name}"))]);
        let base = candidates
            .find_map(|(kind, name)| {
                Some(Tip { commit: self.commit_named(&format!("refs/{kind}/{name}")).ok()?, name })
            })
            .ok_or_else(|| {
                Error::refused(
                    "this repository has no default branch",
                    "Make a first commit, or name the base with --base.",
                )
            })?;
        notes.push(format!("Took {} as the base.", base.name));
        Ok(base)
    }

    /// Adds the local branches and worktrees in recent use or, when there are none, such remote branches.
    pub(super) fn add_recent(&self, selection: &mut Selection) -> Result<()> {
        let local = self.refs("refs/heads/*");
        let mut candidates: Vec<(Tip, Option<Snapshot>)> = local.iter().map(|tip| (tip.clone(), None)).collect();
        for snapshot in self.snapshots(&mut selection.notes) {
            let tip = Tip { name: snapshot.name(&selection.base), commit: snapshot.commit };
            candidates.retain(|(branch, _)| branch.name != tip.name);
            candidates.push((tip, Some(snapshot)));
        }
        self.add_recent_of(candidates, selection)?;
        if selection.branches.is_empty() {
            let is_local = |tip: &Tip| local.iter().any(|known| tip.name.ends_with(&format!("/{}", known.name)));
            let remote = self.refs("refs/remotes/*").into_iter().filter(|tip| !is_local(tip));
            self.add_recent_of(remote.map(|tip| (tip, None)).collect(), selection)?;
        }
        selection.branches.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(())
    }

    fn add_recent_of(&self, candidates: Vec<(Tip, Option<Snapshot>)>, selection: &mut Selection) -> Result<()> {
        let store = &self.0.store;
        // Age counts from the newest commit, so that a holiday does not make everything stale.
        let mut newest = store.commit_time(selection.base.commit)?;
        let mut dated = Vec::new();
        for (tip, snapshot) in candidates.into_iter().filter(|(tip, _)| tip.commit != selection.base.commit) {
            let committed = store.commit_time(tip.commit)?;
            newest = newest.max(committed);
            let saved = snapshot.as_ref().and_then(|snapshot| snapshot.last_saved);
            dated.push((saved.unwrap_or(committed).max(committed), tip, snapshot));
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        let cutoff = newest.min(now) - RECENT_DAYS * 24 * 60 * 60;
        dated.sort_by_key(|(used, ..)| -used);
        let (mut stale, mut surplus) = (Vec::new(), Vec::new());
        for (used, tip, snapshot) in dated {
            if used < cutoff {
                stale.push(tip.name);
            } else if selection.branches.len() == MAX_CHOSEN {
                surplus.push(tip.name);
            } else {
                self.add_if_unmerged(selection, tip, snapshot)?;
            }
        }
        selection.notes.extend(left_out(stale, &format!("stale for over {RECENT_DAYS} days")));
        selection.notes.extend(left_out(surplus, &format!("only the {MAX_CHOSEN} most recent are chosen")));
        Ok(())
    }

    pub(super) fn add_if_unmerged(
        &self,
        selection: &mut Selection,
        tip: Tip,
        snapshot: Option<Snapshot>,
    ) -> Result<()> {
        let (store, base) = (&self.0.store, &selection.base);
        let reason = if !self.are_related(base.commit, tip.commit)? {
            if store.shallow {
                return Err(self.unrelated(&base.name, &tip.name));
            }
            Some("it shares no history with")
        } else {
            match self.merge(base.commit, tip.commit)? {
                Merged::Clean(merged) if merged == base.commit => Some("it is merged into"),
                Merged::Clean(merged) if store.root_of(merged)? != store.root_of(base.commit)? => None,
                Merged::Conflicted(_) if !self.has_squash_of(base.commit, tip.commit)? => None,
                _ => Some("its changes are already in"),
            }
        };
        if let Some(reason) = reason {
            selection.notes.push(format!("Left out {}: {reason} {}.", tip.name, base.name));
            return Ok(());
        }
        if let Some(snapshot) = snapshot {
            snapshot.use_as(&tip.name, &mut selection.notes);
        }
        selection.branches.push(tip);
        Ok(())
    }
}

fn left_out(mut names: Vec<String>, reason: &str) -> Option<String> {
    let more = names.len().saturating_sub(MAX_NAMES_IN_NOTE);
    names.truncate(MAX_NAMES_IN_NOTE);
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    (!names.is_empty()).then(|| format!("Left out {}{more}: {reason}.", names.join(", ")))
}
