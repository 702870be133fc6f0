//! Judges an edit before it is made. This runs in the agent's way: it starts no process, and parses only when it must.

use super::clash::{meets, strongest};
use super::footprint::{file_print, find_successors, is_watched, line_edits, unmerged_commits};
use super::screen::Screen;
use super::{Clash, Session, news, rules};
use crate::code::{Library, MAX_SOURCE_BYTES};
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::{Footprint, LineEdit, short_name};
use crate::report::Rule;

/// One file, as it is and as the agent wants it.
pub struct Edit {
    /// From the worktree's root.
    pub path: String,
    pub before: String,
    pub after: String,
}

#[derive(Default)]
pub struct Ruling {
    pub denial: Option<String>,
    pub hints: Vec<String>,
}

impl Edit {
    pub(super) fn lines(&self) -> Vec<LineEdit> {
        line_edits(&Vec::from_iter(self.before.lines()), &Vec::from_iter(self.after.lines()), true)
    }
}

impl Session {
    pub fn before_edit(&self, edit: &Edit) -> Result<Ruling> {
        let mut ruling = Ruling::default();
        if !is_watched(&edit.path) || edit.after.len().max(edit.before.len()) > MAX_SOURCE_BYTES {
            return Ok(ruling);
        }
        let lines = edit.lines();
        ruling.hints.extend(self.failed_before(&edit.path, &lines)?);
        let mut denied = Vec::new();
        for clash in self.clashes_of(edit, &lines)? {
            let Some(catch) = self.raise(&clash)? else { continue };
            // The stored catch may have the other lane first, or older line numbers.
            let told = news::of_catch(&clash.catch, &self.agent.lane);
            if clash.deserves_denial() && self.interrupt(&catch, "denied")? {
                denied.extend(told);
            } else if self.is_news(&catch)? {
                ruling.hints.extend(told);
            }
        }
        ruling.denial = (!denied.is_empty()).then(|| news::denial(&denied));
        Ok(ruling)
    }

    fn clashes_of(&self, edit: &Edit, lines: &[LineEdit]) -> Result<Vec<Clash>> {
        let screen = Screen::new(edit, lines);
        let mut peers: Vec<_> =
            self.ledger.live_about::<Footprint>(&screen.keys())?.into_iter().map(|it| it.item).collect();
        peers.retain(|peer| peer.lane != self.agent.lane && screen.concerns(peer));
        if peers.is_empty() || lines.is_empty() {
            return Ok(Vec::new());
        }
        let ours = self.foresee(edit, &peers)?;
        let is_made_now = |clash: &Clash| {
            let mut places = clash.catch.parties.iter().zip(clash.lines).filter(|(party, _)| party.lane == ours.lane);
            places.any(|(_, place)| lines.iter().any(|edit| meets(edit.new, place)))
        };
        let mut clashes: Vec<_> =
            peers.iter().flat_map(|theirs| rules::clashes(&ours, theirs)).filter(is_made_now).collect();
        // A name that is already gone from the file is not this edit's doing.
        let takes_away = |name: &str| {
            lines.iter().flat_map(|it| it.diff.lines()).any(|line| line.starts_with('-') && line.contains(name))
        };
        clashes.retain(|Clash { catch, .. }| {
            catch.rule != Rule::Removed || catch.parties[0].lane == ours.lane || takes_away(short_name(&catch.symbol))
        });
        Ok(strongest(clashes))
    }

    /// The footprint that the edited file would have.
    fn foresee(&self, edit: &Edit, peers: &[Footprint]) -> Result<Footprint> {
        let Self { agent, location, .. } = self;
        let mut ours = Footprint { lane: agent.lane.clone(), agent: location.name(), ..Footprint::default() };
        let repo = Repo::open(&location.root)?;
        let Some(head) = repo.head() else { return Ok(ours) };
        let fork = repo.fork(repo.latest_base()?.commit, head)?;
        ours.commits = unmerged_commits(&repo, fork, head)?;

        // Of this lane's uncommitted work, only the files that another lane changed too can alter a ruling.
        let mut files = vec![(edit.path.clone(), edit.after.clone().into_bytes())];
        let own = self.ledger.current::<Footprint>(&agent.lane)?.into_iter().flat_map(|own| own.item.files);
        let shared =
            own.filter(|file| file.path != edit.path && peers.iter().any(|peer| peer.file(&file.path).is_some()));
        files.extend(
            shared.filter_map(|file| Some((file.path.clone(), std::fs::read(location.root.join(file.path)).ok()?))),
        );
        let edited = repo.with_files(head, &files)?;

        let names = peers.iter().flat_map(Footprint::symbols).flat_map(|(_, symbol)| symbol.name.split('.')).collect();
        let library = Library::within(repo, vec![location.root.clone()]);
        ours.files.push(file_print(&library.world(fork)?, &library.world(edited)?, &edit.path, Some(&names)));
        find_successors(&mut ours.files);
        Ok(ours)
    }
}
