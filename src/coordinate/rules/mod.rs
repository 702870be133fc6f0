//! The live rules: a pure function of two footprints.

mod contracts;
mod overlaps;

use super::Clash;
use crate::ledger::Footprint;

/// How a lane comes to have another's change, so that its own code runs before the merge.
pub fn how_to_take(agent: &str) -> String {
    format!("To run it here, take their change first: merge {agent}'s branch, or copy their hunk exactly.")
}

/// Every clash between two lanes. Where both did the same thing, `ours` is the one to adapt.
pub fn clashes(ours: &Footprint, theirs: &Footprint) -> Vec<Clash> {
    // Stacked lanes each count the shared commits as their own work, which only a real merge can tell apart.
    let stacked = ours.commits.iter().any(|commit| theirs.commits.contains(commit));
    let mut found = contracts::broken(ours, theirs, stacked);
    found.extend(contracts::broken(theirs, ours, stacked));
    if !stacked {
        found.extend(overlaps::between(ours, theirs));
    }
    found
}

pub use overlaps::rewrite_the_same_lines;
