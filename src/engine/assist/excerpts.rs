//! Files and diffs to show a model, within a budget and without likely secrets.

use std::collections::BTreeSet;

use similar::TextDiff;

use crate::code::{Resolved, Root, World, file_name, is_dependency};
use crate::error::Result;
use crate::git::{Entry, EntryKind, FileChange, Repo, Tree};
use crate::models::Question;

const BUDGET: usize = 200 << 10;
const SECRETS: &str = "{.env,.env.*,*.env,.npmrc,.netrc,.pypirc,*.pem,*.key,*.p12,*.pfx,id_rsa,id_ecdsa,id_ed25519}";
const LOCK_FILES: &str = "{*.lock,*-lock.json,*-lock.yaml,go.sum}";
const MOST_NAMED: usize = 8;

/// What one question may quote from a repository.
#[derive(Default)]
pub(super) struct Excerpts {
    spent: usize,
    /// Each path with the reason.
    withheld: Vec<String>,
}

impl Excerpts {
    pub fn file(&mut self, tree: &Tree, path: &str) -> Option<String> {
        // A link may give a secret an innocent name.
        let target = tree.resolve(path)?;
        let text = self.text(&target, tree.read(&target)?)?;
        self.afford(path, text)
    }

    /// Quotes `files`, and then the project's files that they import. Returns the paths of those that fitted.
    pub fn with_imports(
        &mut self,
        mut question: Question,
        world: &World,
        files: &BTreeSet<&str>,
    ) -> (Question, BTreeSet<String>) {
        let imported: BTreeSet<_> = files.iter().flat_map(|file| imports(world, file)).collect();
        let imported = imported.iter().map(String::as_str).filter(|path| !files.contains(path));
        let mut shown = BTreeSet::new();
        for path in files.iter().copied().chain(imported).filter(|path| !is_dependency(path)) {
            if let Some(text) = self.file(&world.files.tree, path) {
                question = question.quoting(path, &text);
                shown.insert(path.to_owned());
            }
        }
        (question, shown)
    }

    /// A unified diff.
    pub fn diff<'a>(&mut self, repo: &Repo, changes: impl IntoIterator<Item = &'a FileChange>) -> Result<String> {
        let mut whole = String::new();
        for change in changes {
            let Some(before) = self.side(repo, &change.before)? else { continue };
            let Some(after) = self.side(repo, &change.after)? else { continue };
            let [old, new] = [&change.before, &change.after].map(|side| side.as_ref().map(|(path, _)| &**path));
            whole.extend(self.afford(change.path(), unified(old, &before, new, &after)));
        }
        Ok(whole)
    }

    /// Says what the model did not see.
    pub fn note(&self) -> Option<String> {
        let named = self.withheld[..self.withheld.len().min(MOST_NAMED)].join(", ");
        match self.withheld.len() {
            0 => None,
            1..=MOST_NAMED => Some(format!("Not sent to a model: {named}.")),
            all => Some(format!("Not sent to a model: {named}, and {} more.", all - MOST_NAMED)),
        }
    }

    fn side(&mut self, repo: &Repo, side: &Option<(String, Entry)>) -> Result<Option<String>> {
        Ok(match side {
            None => Some(String::new()),
            Some((_, entry)) if entry.kind == EntryKind::Submodule => Some(format!("Submodule at {}\n", entry.id)),
            Some((path, entry)) if repo.blob_size(entry.id)? > 5 * BUDGET as u64 => self.withhold(path, "too large"),
            Some((path, entry)) => self.text(path, repo.blob(entry.id)?),
        })
    }

    fn text(&mut self, path: &str, bytes: Vec<u8>) -> Option<String> {
        match String::from_utf8(bytes) {
            _ if is_secret(path) => self.withhold(path, "may hold secrets"),
            _ if fast_glob::glob_match(LOCK_FILES, file_name(path)) => self.withhold(path, "a lock file"),
            Ok(text) if !text.contains('\0') => Some(text),
            _ => self.withhold(path, "not text"),
        }
    }

    fn afford(&mut self, path: &str, text: String) -> Option<String> {
        if self.spent + text.len() > BUDGET {
            return self.withhold(path, &format!("past the limit of {} KB", BUDGET >> 10));
        }
        self.spent += text.len();
        Some(text)
    }

    fn withhold(&mut self, path: &str, reason: &str) -> Option<String> {
        self.withheld.push(format!("{path} ({reason})"));
        None
    }
}

pub(super) fn is_secret(path: &str) -> bool {
    fast_glob::glob_match(SECRETS, file_name(path))
}

fn imports(world: &World, file: &str) -> Vec<String> {
    let Some(outline) = world.outline(file) else { return Vec::new() };
    let resolved = outline.imports.values().filter_map(|import| match &import.target.root {
        Root::Module(specifier) => Some(world.resolve(file, specifier)),
        _ => None,
    });
    resolved.filter_map(|target| if let Resolved::File(path) = target { Some(path) } else { None }).collect()
}

/// One file's diff, as `git apply` takes it. A path is `None` on the side that lacks the file.
pub(super) fn unified(old: Option<&str>, before: &str, new: Option<&str>, after: &str) -> String {
    let name = |prefix, path: Option<&str>| path.map_or("/dev/null".into(), |path| format!("{prefix}/{path}"));
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(before, after);
    format!("--- {}\n+++ {}\n{}", name("a", old), name("b", new), diff.unified_diff())
}
