//! What a rule found between two lanes, and whether it is worth an interruption.

use super::{clip, short_hash};
use crate::ledger::{FilePrint, Footprint, short_name};
use crate::report::{Catch, CatchState, Party, Rule};

/// What it costs an agent to read a denial and write its edit again.
const INTERRUPTION_TOKENS: f32 = 2500.0;
const BYTES_PER_TOKEN: u32 = 4;
const MOST_EVIDENCE_BYTES: usize = 1500;

/// One side of a clash.
#[derive(Debug, Clone, Copy)]
pub struct Peer<'a> {
    pub lane: &'a str,
    pub agent: &'a str,
}

impl<'a> From<&'a Footprint> for Peer<'a> {
    fn from(footprint: &'a Footprint) -> Self {
        Self { lane: &footprint.lane, agent: &footprint.agent }
    }
}

#[derive(Debug, Clone)]
pub struct Clash {
    pub catch: Catch,
    /// How likely it is that the work must be redone.
    pub confidence: f32,
    /// For each party, the first and last line of its part, in the file that it edited.
    pub lines: [(u32, u32); 2],
}

/// Two lanes have one catch for one symbol, whichever rule or lane finds it.
pub fn catch_id(mut lanes: [&str; 2], file: &str, symbol: &str) -> String {
    lanes.sort();
    short_hash(&[lanes[0], lanes[1], file, short_name(symbol)])
}

impl Clash {
    pub fn new(rule: Rule, peers: [Peer; 2], file: &str, symbol: &str, summary: String) -> Self {
        let party = |peer: Peer| Party {
            lane: peer.lane.into(),
            agent: peer.agent.into(),
            advice: String::new(),
            interruptions: 0,
        };
        let catch = Catch {
            id: catch_id(peers.map(|peer| peer.lane), file, symbol),
            rule,
            state: CatchState::Open,
            breaks: false,
            file: file.into(),
            symbol: symbol.into(),
            summary,
            parties: peers.map(party),
            evidence: String::new(),
            work_tokens: 0,
            outcome: None,
        };
        Self { catch, confidence: 0.0, lines: [(0, u32::MAX); 2] }
    }

    pub fn advising(mut self, first: impl Into<String>, second: impl Into<String>) -> Self {
        (self.catch.parties[0].advice, self.catch.parties[1].advice) = (first.into(), second.into());
        self
    }

    pub fn breaking(mut self, breaks: bool) -> Self {
        self.catch.breaks = breaks;
        self
    }

    pub fn risking(mut self, confidence: f32, bytes: u32) -> Self {
        (self.confidence, self.catch.work_tokens) = (confidence, bytes / BYTES_PER_TOKEN);
        self
    }

    pub fn at(self, lines: [(u32, u32); 2]) -> Self {
        Self { lines, ..self }
    }

    pub fn showing(mut self, evidence: &str) -> Self {
        self.catch.evidence = clip(evidence.trim_end(), MOST_EVIDENCE_BYTES);
        self
    }

    pub fn deserves_denial(&self) -> bool {
        self.catch.breaks || self.confidence * self.catch.work_tokens as f32 > INTERRUPTION_TOKENS
    }
}

/// Whether an edit's range, which excludes its end, meets these lines. An insertion counts as the line after it.
pub fn meets((start, end): (u32, u32), (first, last): (u32, u32)) -> bool {
    start <= last && end.max(start + 1) > first
}

/// The edits that meet the given lines of the file before and after, as a diff.
pub fn hunks(file: &FilePrint, before: Option<(u32, u32)>, after: Option<(u32, u32)>) -> String {
    let is_within =
        |range: (u32, u32), lines: Option<_>| range.0 < range.1 && lines.is_some_and(|lines| meets(range, lines));
    let edits = file.edits.iter().filter(|edit| is_within(edit.old, before) || is_within(edit.new, after));
    edits
        .filter(|edit| !edit.diff.is_empty())
        .map(|edit| format!("@@ {}:{}\n{}", file.path, edit.old.0, edit.diff))
        .collect()
}

/// Keeps the strongest clash of each catch, strongest first.
pub fn strongest(mut clashes: Vec<Clash>) -> Vec<Clash> {
    clashes.sort_by_key(|clash| std::cmp::Reverse((clash.deserves_denial(), clash.catch.rule)));
    let mut seen = std::collections::HashSet::new();
    clashes.retain(|clash| seen.insert(clash.catch.id.clone()));
    clashes
}
