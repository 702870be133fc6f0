//! Applying a unified diff to a commit, in memory.

mod parse;

use git2::ObjectType;

use self::parse::{FilePatch, Hunk, Line};
use super::edit::{Edits, check_path};
use super::tree::{EXECUTABLE, FILE, Node};
use super::{Id, Repo, Tree};
use crate::error::{Error, Result};

const HINT: &str = "Pass a unified diff against the merged files, with a few unchanged lines around each edit.";
const BOM: &[u8] = "\u{feff}".as_bytes();

impl Repo {
    /// A child of `commit` with `patch` applied.
    pub fn apply(&self, commit: Id, patch: &str) -> Result<Id> {
        let files = parse::parse(patch)?;
        let original = self.tree(commit)?;
        let mut tree = original.clone();
        for file in &files {
            let edits = self.edits_for(&tree, file)?;
            tree = self.tree_at(self.0.store.edit(Some(tree.id()), &edits)?);
        }
        if tree.id() == original.id() {
            return Err(Error::refused("the patch changes nothing", HINT));
        }
        self.0.store.commit(tree.id(), &[commit], "The repair under test")
    }

    fn edits_for(&self, tree: &Tree, file: &FilePatch) -> Result<Edits> {
        let (old, new) = locate(tree, file)?;
        let name = old.as_ref().or(new.as_ref()).map_or("", String::as_str);
        let refuse = |why: &str| Error::refused(format!("the patch does not apply to {name:?}: {why}"), HINT);
        let source = old.as_deref().map(|path| tree.editable(path)).transpose()?.flatten();
        // `diff -N` marks a new file by its line numbers alone.
        let creates = old.is_none() || (!file.hunks.is_empty() && file.hunks.iter().all(|hunk| hunk.start == Some(0)));
        if source.is_none() && !creates {
            return Err(refuse("there is no such file"));
        }
        let before = source.map(|node| self.blob(node.id)).transpose()?.unwrap_or_default();
        let after = apply_hunks(&before, &file.hunks).map_err(|why| refuse(&why))?;
        let mut edits = Edits::new();
        if let Some(old) = old.as_ref().filter(|_| !file.is_copy) {
            edits.insert(old.clone().into_bytes(), None);
        }
        let Some(path) = &new else {
            let is_emptied = after.is_empty() || after == BOM || file.hunks.is_empty();
            return if is_emptied { Ok(edits) } else { Err(refuse("it has lines that the patch does not remove")) };
        };
        if tree.editable(path)?.is_some() && old != new {
            return Err(refuse(&format!("{path:?} already exists")));
        }
        if file.mode.is_some_and(|mode| mode != FILE && mode != EXECUTABLE) {
            return Err(refuse("a patch may not make a symbolic link or a submodule"));
        }
        let mode = file.mode.or(source.map(|node| node.mode)).unwrap_or(FILE);
        edits.insert(path.clone().into_bytes(), Some(Node { id: self.0.store.write(ObjectType::Blob, &after)?, mode }));
        Ok(edits)
    }
}

/// The old and new paths in the tree, without whatever prefixes the diff tool added.
fn locate(tree: &Tree, file: &FilePatch) -> Result<(Option<String>, Option<String>)> {
    let checked = |path: &Option<String>| path.as_deref().map(check_path).transpose();
    let written = [checked(&file.old)?, checked(&file.new)?];
    let stripped = written.clone().map(|path| Some(path?.split_once('/')?.1.to_owned()));
    let exists = |paths: &[Option<String>; 2]| paths.iter().flatten().any(|path| tree.entry(path).is_some());
    let has_git_prefixes =
        written.iter().zip(["a/", "b/"]).all(|(path, prefix)| path.iter().all(|p| p.starts_with(prefix)));
    let can_strip = written.iter().flatten().count() == stripped.iter().flatten().count();
    let differ_by_prefix = written[0] != written[1] && stripped[0] == stripped[1] && !file.is_rename && !file.is_copy;
    let strip = can_strip
        && (has_git_prefixes || (!exists(&written) && written[0].is_some() && (differ_by_prefix || exists(&stripped))));
    Ok(match if strip { stripped } else { written } {
        // `diff price.js.orig price.js` edits one file.
        [Some(old), Some(new)] if !file.is_rename && !file.is_copy => {
            let path = if tree.entry(&new).is_none() && tree.entry(&old).is_some() { old } else { new };
            (Some(path.clone()), Some(path))
        }
        [old, new] => (old, new),
    })
}

/// Keeps the file's byte order mark and line endings, whichever the patch has.
fn apply_hunks(before: &[u8], hunks: &[Hunk]) -> Result<Vec<u8>, String> {
    let text = before.strip_prefix(BOM).unwrap_or(before);
    let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let newline: &[u8] = if lines.first().is_some_and(|line| line.ends_with(b"\r\n")) { b"\r\n" } else { b"\n" };
    let mut placed = hunks.iter().map(|hunk| Ok((place(hunk, &lines)?, hunk))).collect::<Result<Vec<_>, String>>()?;
    placed.sort_by_key(|(start, _)| *start);

    let mut pieces: Vec<&[u8]> = Vec::new();
    let (mut next, mut ends_in_newline) = (0, text.is_empty() || text.ends_with(b"\n"));
    for (start, hunk) in placed {
        if start < next {
            return Err(format!("the hunk {:?} overlaps another", hunk.header));
        }
        pieces.extend(&lines[next..start]);
        next = start;
        for line in &hunk.lines {
            match line {
                Line::Added(text) => pieces.push(text.as_bytes()),
                Line::Kept(_) => pieces.push(lines[next]),
                Line::Removed(_) => {}
            }
            next += usize::from(!matches!(line, Line::Added(_)));
        }
        if next == lines.len() && (hunk.old_lacks_newline || hunk.new_lacks_newline) {
            ends_in_newline = !hunk.new_lacks_newline;
        }
    }
    pieces.extend(&lines[next..]);

    let mut after = before[..before.len() - text.len()].to_vec();
    for (index, piece) in pieces.iter().enumerate() {
        after.extend(*piece);
        if !piece.ends_with(b"\n") && (ends_in_newline || index + 1 < pieces.len()) {
            after.extend(newline);
        }
    }
    Ok(after)
}

/// The index of the hunk's first old line: the match nearest to where its header says.
fn place(hunk: &Hunk, lines: &[&[u8]]) -> Result<usize, String> {
    let old = hunk.lines.iter().filter_map(|line| match line {
        Line::Kept(text) | Line::Removed(text) => Some(text.as_bytes().trim_ascii_end()),
        Line::Added(_) => None,
    });
    let old: Vec<&[u8]> = old.collect();
    if old.is_empty() {
        return Ok(hunk.start.unwrap_or(lines.len()).min(lines.len()));
    }
    let fits = |window: &[&[u8]]| window.iter().map(|line| line.trim_ascii_end()).eq(old.iter().copied());
    let mut matches: Vec<usize> =
        lines.windows(old.len()).enumerate().filter(|(_, w)| fits(w)).map(|(i, _)| i).collect();
    matches.sort_by_key(|index| (index + 1).abs_diff(hunk.start.unwrap_or(0)));
    match matches[..] {
        [] => Err(format!("the lines of the hunk {:?} are not in it", hunk.header)),
        [_, _, ..] if hunk.start.is_none() => Err("a hunk without line numbers fits in several places".into()),
        [nearest, ..] => Ok(nearest),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fuzz::{for_all, for_mutants, repository};

    #[test]
    fn any_diff_of_two_texts_turns_one_into_the_other() {
        let text = || "((|a|b|c|-- a|\\+\\+ b|@@|é)\n){0,12}(z)?";
        for_all(
            (text(), text(), 1..4usize).prop_filter("no change", |(old, new, _)| old != new),
            |(old, new, context)| {
                let diff = similar::TextDiff::from_lines(&old, &new);
                let patch = diff.unified_diff().context_radius(context).header("a/f", "b/f").to_string();
                let files = parse::parse(&patch).unwrap();
                assert_eq!(apply_hunks(old.as_bytes(), &files[0].hunks).as_deref(), Ok(new.as_bytes()), "{patch}");
            },
        );
    }

    #[test]
    fn a_damaged_patch_is_applied_or_refused() {
        let (_folder, repo, _) = repository();
        let commit = repo.with_files(repo.head().unwrap(), &[("f".into(), "one\r\n\ntwo".into())]).unwrap();
        let samples = [
            "--- a/f\n+++ b/f\n@@ -1,3 +1,3 @@\n one\n\n-two\n\\ No newline\n+2\n-- \n2.47\n",
            "diff --git a/f \"b/\\303\\251 x\"\nnew mode 100755\nrename from f\nrename to g\n",
            "diff --git a/n b/n\nnew file mode 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+x\n",
        ];
        for_mutants(&samples, |patch| match repo.apply(commit, patch) {
            Ok(patched) => {
                assert!(repo.tree(patched).unwrap().files().iter().all(|(path, _)| check_path(path).is_ok()))
            }
            Err(error) => assert!(matches!(error, Error::Refused { .. }), "{error}"),
        });
    }
}
