//! Meetings that repeat another in a second file, as a committed build for another runtime does.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Comparison, Meeting, Role};
use crate::code::{Name, Sym};

/// The meetings that are no copies, and for each file with copies the file that has the originals.
pub fn without_copies(comparison: &Comparison, meetings: Vec<Meeting>) -> (Vec<Meeting>, BTreeMap<Name, Name>) {
    let mut by_code: FxHashMap<_, Vec<&Meeting>> = FxHashMap::default();
    for meeting in &meetings {
        by_code.entry((meeting.target.fingerprint(), meeting.reach.steps.len())).or_default().push(meeting);
    }
    let (mut copied, mut files) = (Vec::new(), BTreeMap::new());
    for mut alike in by_code.into_values().filter(|alike| alike.len() > 1) {
        alike.sort_by_key(|it| (it.target.file.matches('/').count(), it.target.key()));
        for copy in alike[1..].iter().filter(|other| is_copy(comparison, alike[0], other)) {
            copied.push(copy.target.key());
            files.insert(copy.target.file.clone(), alike[0].target.file.clone());
        }
    }
    (meetings.into_iter().filter(|meeting| !copied.contains(&meeting.target.key())).collect(), files)
}

/// Whether all that the two reach is the same, in every world.
fn is_copy(comparison: &Comparison, original: &Meeting, other: &Meeting) -> bool {
    let versions = |symbol: &Sym| Role::ALL.map(|role| comparison.counterpart(role, symbol).map(|it| it.fingerprint()));
    let code = |meeting: &Meeting| {
        let reached = meeting.reach.steps.iter().map(|step| (step.symbol.name.clone(), step.symbol.fingerprint()));
        let changed = meeting.causes.iter().map(|cause| (cause.side, cause.tie, versions(&cause.symbol)));
        (reached.collect::<Vec<_>>(), changed.collect::<Vec<_>>())
    };
    original.target.file != other.target.file && code(original) == code(other)
}
