//! Reads the text of a `.case` file. `docs/cli.md` gives the format.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use crate::engine::CheckRequest;
use crate::error::{Error, Result};
use crate::git::check_path;

pub(super) type Files = BTreeMap<String, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    /// The merge breaks what one side meant.
    Conflict,
    /// One side behaves differently after the merge, and its author would want that.
    Benign,
    Clean,
}

/// A small repository: a base, and one commit for each side.
#[derive(Debug, Clone)]
pub struct Case {
    header: BTreeMap<String, String>,
    pub(super) base: Files,
    /// `main` is the base branch, moving on after the fork.
    pub(super) sides: Vec<(String, Files)>,
}

struct Section<'a> {
    title: Vec<&'a str>,
    body: String,
}

impl Case {
    pub fn parse(text: &str) -> Result<Self> {
        let mut header = BTreeMap::new();
        let mut sections: Vec<Section> = Vec::new();
        for line in text.trim_start_matches('\u{feff}').lines() {
            let title = line.strip_prefix("-- ").and_then(|line| line.strip_suffix(" --"));
            match (title, sections.last_mut()) {
                (Some(title), _) => sections.push(Section { title: title.split(' ').collect(), body: String::new() }),
                (None, Some(section)) => section.body.extend([line, "\n"]),
                (None, None) => {
                    header.extend(line.split_once(':').map(|(key, value)| (key.into(), value.trim().into())))
                }
            }
        }
        let base = tree(&sections, "base", Files::from([(".gitignore".into(), "node_modules\n".into())]))?;
        let mut sides: Vec<(String, Files)> = Vec::new();
        for owner in sections.iter().map(|section| section.title[0]) {
            if owner != "base" && sides.iter().all(|(name, _)| name != owner) {
                sides.push((owner.into(), tree(&sections, owner, base.clone())?));
            }
        }
        Ok(Self { header, base, sides })
    }

    pub fn header(&self, key: &str) -> Option<&str> {
        self.header.get(key).map(String::as_str)
    }

    pub fn label(&self) -> Result<Label> {
        match self.header("label") {
            Some("conflict") => Ok(Label::Conflict),
            Some("benign") => Ok(Label::Benign),
            Some("clean") => Ok(Label::Clean),
            _ => Err(Error::refused("the case has no valid label", "Use conflict, benign or clean.")),
        }
    }

    /// A conflict must name one of these.
    pub fn expected(&self) -> Vec<&str> {
        self.header("expect").unwrap_or_default().split(',').map(str::trim).filter(|word| !word.is_empty()).collect()
    }

    /// Every side but `main`, in order of appearance.
    pub fn branches(&self) -> Vec<String> {
        self.sides.iter().map(|(name, _)| name.clone()).filter(|name| name != "main").collect()
    }

    /// A check of all its branches, once it is built in `dir`.
    pub fn request(&self, dir: &Path) -> CheckRequest {
        CheckRequest { cwd: dir.into(), base: Some("main".into()), branches: self.branches(), ..Default::default() }
    }
}

fn tree(sections: &[Section], owner: &str, mut files: Files) -> Result<Files> {
    for section in sections.iter().filter(|section| section.title[0] == owner) {
        section.apply(&mut files).map_err(|cause| {
            Error::refused(format!("section `{}` {cause}", section.title.join(" ")), "Correct the case's text.")
        })?;
    }
    Ok(files)
}

impl Section<'_> {
    fn apply(&self, files: &mut Files) -> Result<(), &'static str> {
        if self.title.iter().skip(2).any(|path| check_path(path).is_err()) {
            return Err("names a path outside the repository");
        }
        let mut take = |path: &str| files.remove(path).ok_or("names a file that does not exist");
        let (path, text) = match self.title[1..] {
            ["write", path] => (path, self.body.clone()),
            ["append", path] => (path, take(path)? + &self.body),
            ["edit", path] => (path, edit(take(path)?, &self.body)?),
            ["move", from, to] => (to, take(from)?),
            ["delete", path] => return take(path).map(drop),
            _ => return Err("is not a write, edit, append, delete or move"),
        };
        files.insert(path.into(), text);
        Ok(())
    }
}

fn edit(mut text: String, body: &str) -> Result<String, &'static str> {
    for block in body.strip_prefix("@@ find\n").ok_or("does not start with `@@ find`")?.split("@@ find\n") {
        let (old, new) = block.split_once("\n@@ replace\n").ok_or("has a `@@ find` with no `@@ replace`")?;
        if text.matches(old).count() != 1 {
            return Err("looks for text that does not occur exactly once");
        }
        text = text.replace(old, new.strip_suffix('\n').unwrap_or(new));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_case_never_names_a_file_outside_its_repository() {
        let sample = "label: clean\n-- base write a/b --\none\n-- x edit a/b --\n@@ find\none\n@@ replace\ntwo\n\
                      -- y move a/b c --\n-- y append c --\nmore\n-- main delete a/b --\n";
        assert_eq!(Case::parse(sample).unwrap().sides, Case::parse(&sample.replace('\n', "\r\n")).unwrap().sides);
        crate::fuzz::for_mutants(&[sample], |text| {
            let sides = Case::parse(text).map(|case| case.sides).unwrap_or_default();
            let mut paths = sides.iter().flat_map(|(_, files)| files.keys());
            assert!(paths.all(|path| check_path(path).is_ok()));
        });
    }
}
