//! Rules out, from the text alone, the lanes that an edit cannot concern. What slips through is found after the edit.

use std::collections::HashSet;

use super::{Edit, identifiers};
use crate::code::language_of;
use crate::ledger::{FilePrint, Footprint, LineEdit};

pub struct Screen<'a> {
    path: &'a str,
    lines: &'a [LineEdit],
    /// The names on the changed lines, in the headers of the blocks around them, and in the file's imports.
    words: HashSet<&'a str>,
}

impl<'a> Screen<'a> {
    pub fn new(edit: &'a Edit, lines: &'a [LineEdit]) -> Self {
        let mut near = Vec::new();
        if language_of(&edit.path).is_some() {
            let [before, after] = [&edit.before, &edit.after].map(|text| Vec::from_iter(text.lines()));
            for line in lines {
                near.extend(with_headers(&before, line.old).chain(with_headers(&after, line.new)));
            }
            near.extend(
                after.iter().filter(|line| ["import", "require", " as "].iter().any(|word| line.contains(word))),
            );
        }
        Self { path: &edit.path, lines, words: near.into_iter().flat_map(identifiers).collect() }
    }

    /// What to look footprints up by.
    pub fn keys(&self) -> Vec<&str> {
        self.words.iter().copied().chain([self.path]).collect()
    }

    pub fn concerns(&self, peer: &Footprint) -> bool {
        let relied_on =
            peer.files.iter().flat_map(|file| &file.reliances).filter(|reliance| reliance.file == self.path);
        let mut names = peer.symbols().map(|(_, symbol)| &symbol.name).chain(relied_on.map(|reliance| &reliance.name));
        names.any(|name| identifiers(name).any(|word| self.words.contains(word)))
            || peer.file(self.path).is_some_and(|file| self.may_share_lines(file))
    }

    fn may_share_lines(&self, theirs: &FilePrint) -> bool {
        let removed = |edits: &'_ [LineEdit]| -> HashSet<String> {
            edits
                .iter()
                .flat_map(|edit| edit.diff.lines())
                .filter(|line| line.starts_with('-'))
                .map(String::from)
                .collect()
        };
        theirs.before.is_none()
            || theirs.edits.iter().any(|edit| edit.diff.is_empty())
            || !removed(self.lines).is_disjoint(&removed(&theirs.edits))
    }
}

/// The lines of a range, and each line above it that is indented less than all between.
fn with_headers<'t, 'l>(lines: &'l [&'t str], (start, end): (u32, u32)) -> impl Iterator<Item = &'t str> + 'l {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (above, changed) = lines[..end as usize - 1].split_at(start as usize - 1);
    let written = changed.iter().filter(|line| !line.trim().is_empty());
    let mut depth = written.map(|line| indent(line)).next().unwrap_or(0);
    // A line that closes a list of parameters stands at the depth of its header.
    let opens = |line: &&&str| !line.trim().is_empty() && !line.trim_start().starts_with([')', '}', '{']);
    let headers = above.iter().rev().filter(opens).filter(move |line| {
        let is_header = indent(line) < depth;
        depth = depth.min(indent(line));
        is_header
    });
    changed.iter().chain(headers).copied()
}
