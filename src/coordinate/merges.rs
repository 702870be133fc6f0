//! Merges a lane with other worktrees and branches in a scratch copy, for git's conflicts and for broken links.

use std::path::PathBuf;
use std::sync::Arc;

use super::footprint::{is_watched, line_edits};
use super::refresh::Colleague;
use super::rules::{how_to_take, rewrite_the_same_lines};
use super::{Clash, Peer};
use crate::code::Library;
use crate::error::Result;
use crate::git::{Id, Location, Merged, Tip};
use crate::ledger::Footprint;
use crate::overlap::{Comparison, Side, broken_links};
use crate::report::Rule;

pub struct Merger<'a> {
    pub library: &'a Arc<Library>,
    pub base: &'a Tip,
    pub ours: &'a Footprint,
    /// The lane's files, committed or not.
    pub commit: Id,
}

impl Footprint {
    /// Whether one lane changes a file that the other changes or relies on.
    pub fn meets(&self, other: &Self) -> bool {
        let reaches = |one: &Self, other: &Self| {
            let relied_on = one.files.iter().flat_map(|file| &file.reliances).map(|reliance| &reliance.file);
            one.files.iter().map(|file| &file.path).chain(relied_on).any(|path| other.file(path).is_some())
        };
        reaches(self, other) || reaches(other, self)
    }
}

impl Merger<'_> {
    /// `known` are the clashes that the footprints already show. What cannot be merged at all is passed over.
    pub fn against_all(&self, peers: &[Colleague], worktrees: &[(String, PathBuf)], known: &[Clash]) -> Vec<Clash> {
        let mut found = Vec::new();
        for (theirs, commit) in peers.iter().filter_map(|peer| Some((&peer.footprint, peer.commit?))) {
            found.extend(self.against(theirs.into(), commit, true).unwrap_or_default());
        }
        for tip in self.unattended(peers, worktrees) {
            let peer = Peer { lane: &format!("ref:{}", tip.name), agent: &tip.name };
            found.extend(self.against(peer, tip.commit, tip == *self.base).unwrap_or_default());
        }
        let is_explained = |clash: &Clash| {
            let is_same_pair =
                |other: &Clash| clash.catch.parties.iter().all(|it| other.catch.party(&it.lane).is_some());
            known.iter().any(|other| {
                is_same_pair(other) && other.catch.file == clash.catch.file && other.catch.rule >= Rule::SameFunction
            })
        };
        found.retain(|clash| clash.catch.rule != Rule::Textual || !is_explained(clash));
        found
    }

    /// The base, and the unmerged branches and worktrees that no footprint stands for.
    fn unattended(&self, peers: &[Colleague], worktrees: &[(String, PathBuf)]) -> Vec<Tip> {
        let repo = &self.library.repo;
        let attended = peers.iter().map(|peer| &peer.footprint).chain([self.ours]);
        let lanes: Vec<_> = attended.clone().map(|it| &it.lane).collect();
        let unwatched: Vec<_> = worktrees
            .iter()
            .filter(|(lane, _)| !lanes.contains(&lane))
            .filter_map(|(_, root)| Location::of(root))
            .collect();
        let mut names: Vec<_> = attended.filter_map(|it| it.branch.clone()).collect();
        let mut tips = vec![self.base.clone()];
        for mut tip in repo.recent_branches() {
            let is_copy =
                |name: &String| tip.name == *name || tip.name.split_once('/').is_some_and(|(_, rest)| rest == name);
            if names.iter().any(is_copy) {
                continue;
            }
            names.push(tip.name.clone());
            let worktree =
                unwatched.iter().find(|it| it.branch.as_ref() == Some(&tip.name) && tip.name != self.base.name);
            tip.commit = worktree.and_then(|it| repo.snapshot_commit(&it.root).ok()).unwrap_or(tip.commit);
            tips.extend(repo.is_unmerged(self.base, tip.commit).unwrap_or(false).then_some(tip));
        }
        tips
    }

    fn against(&self, peer: Peer, theirs: Id, follow_links: bool) -> Result<Vec<Clash>> {
        let repo = &self.library.repo;
        let fork = repo.fork(self.commit, theirs)?;
        if fork == theirs || fork == self.commit {
            return Ok(Vec::new());
        }
        let world = |commit| self.library.world(commit).map(Arc::new);
        let worlds = [world(fork)?, world(self.commit)?, world(theirs)?];
        let peers = [self.ours.into(), peer];
        let merged = match repo.merge(self.commit, theirs)? {
            Merged::Clean(merged) if follow_links => merged,
            Merged::Clean(_) => return Ok(Vec::new()),
            Merged::Conflicted(files) => {
                let ours = files.iter().filter(|file| is_watched(file) && self.ours.file(file).is_some());
                return Ok(ours
                    .filter_map(|file| textual(peers, file, worlds.each_ref().map(|it| it.files.text(file))))
                    .collect());
            }
        };
        let [fork, ours, theirs] = worlds;
        let comparison = Comparison::new([fork, ours, theirs, world(merged)?])?;
        let links = broken_links(&comparison).into_iter().map(|link| {
            let [consumer, producer] = if link.author == Side::A { peers } else { [peers[1], peers[0]] };
            let rule = match link.way {
                "duplicate" | "syntax-error" => Rule::Duplicate,
                "wrong-arguments" => Rule::Signature,
                _ => Rule::Removed,
            };
            let (name, place) = (&link.name, format!("{}:{}", link.file, link.line));
            let summary =
                format!("In the merge of {} and {}, {} at {place}.", consumer.agent, producer.agent, link.problem);
            let fix = link.successor.map_or(format!("Adapt {place} to their `{name}`."), |new| {
                format!("Write `{new}` in place of `{name}`.")
            });
            Clash::new(rule, [consumer, producer], &link.source, name, summary).breaking(true).advising(
                format!("{fix} {}", how_to_take(producer.agent)),
                format!(
                    "Keep `{name}` in {} working as it did until {}'s work is merged.",
                    link.source, consumer.agent
                ),
            )
        });
        Ok(links.collect())
    }
}

/// `None` where each side only inserts lines, since keeping both is all that it takes.
fn textual(peers: [Peer; 2], file: &str, texts: [Option<String>; 3]) -> Option<Clash> {
    let [fork, ours, theirs] = texts.each_ref().map(|text| Vec::from_iter(text.as_deref().unwrap_or_default().lines()));
    let (own, other) = (line_edits(&fork, &ours, false), line_edits(&fork, &theirs, false));
    let mut pairs = own.iter().flat_map(|one| other.iter().map(move |other| (one, other)));
    let collides = pairs.any(|(one, other)| {
        let adjoins = one.old.0 <= other.old.1 && other.old.0 <= one.old.1 && one.hash != other.hash;
        rewrite_the_same_lines(one, other) || adjoins && [one, other].iter().all(|edit| edit.old.0 < edit.old.1)
    });
    let [us, them] = peers.map(|peer| peer.agent);
    let advice = |agent| format!("Merge or rebase on {agent} while the conflict is small, or leave those lines to it.");
    let clash = Clash::new(
        Rule::Textual,
        peers,
        file,
        "",
        format!("Git cannot merge the changes that {us} and {them} made to {file}."),
    );
    (collides || texts.iter().any(Option::is_none)).then(|| clash.advising(advice(them), advice(us)))
}
