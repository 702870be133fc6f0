//! A worktree's diff from its fork, in terms of symbols. The live rules need nothing else of another lane.

use serde::{Deserialize, Serialize};

use crate::report::Work;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Footprint {
    pub lane: String,
    pub agent: String,
    pub branch: Option<String>,
    /// Its latest unmerged commits. Two lanes that share one are stacked.
    pub commits: Vec<String>,
    pub files: Vec<FilePrint>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FilePrint {
    pub path: String,
    /// A hash of the text at the fork, if the file was there.
    pub before: Option<u32>,
    /// A hash of the text now, unless the file is deleted.
    pub after: Option<u32>,
    pub edits: Vec<LineEdit>,
    pub symbols: Vec<SymbolChange>,
    pub reliances: Vec<Reliance>,
}

/// Lines that replace others. Each range counts from 1, and excludes its end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LineEdit {
    pub old: (u32, u32),
    pub new: (u32, u32),
    /// Equal for two edits that make the same change.
    pub hash: u32,
    /// Its `-` and `+` lines, shortened. Empty unless the file is source code.
    pub diff: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SymbolChange {
    /// `name`, or `Owner.name`; for a rename, the old one.
    pub name: String,
    /// `None` for a new symbol.
    pub before: Option<Interface>,
    /// `None` when the file no longer offers the name.
    pub after: Option<Interface>,
    /// Where a removed symbol went, as a file and a name.
    pub successor: Option<(String, String)>,
}

/// What a caller sees of one version of a symbol.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    /// The declaration as written, up to its body.
    pub signature: String,
    /// The first and the last.
    pub lines: (u32, u32),
    pub fingerprint: u32,
    /// A function or a class that other files can use.
    pub offered: bool,
    /// `None` unless it is a function.
    pub parameters: Option<Vec<Parameter>>,
    /// The kinds of value that it returns, such as `number` or `promise`. Empty if unknown.
    pub returns: Vec<String>,
    /// A hash of the declared return type.
    pub declared: Option<u32>,
    /// Hashes of its distinct tokens, sorted, to tell a copy or a rename.
    pub tokens: Vec<u32>,
    pub bytes: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// A call works without it.
    pub optional: bool,
    pub rest: bool,
    pub by_position: bool,
    pub by_name: bool,
}

/// A use, in changed code, of a symbol that another lane could change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reliance {
    /// The file that defines the symbol. Empty when the import leads nowhere in this lane.
    pub file: String,
    pub name: String,
    /// The symbol as this lane has it. `None` if it has none.
    pub fingerprint: Option<u32>,
    /// It is reached through another module, which could keep the name alive.
    pub indirect: bool,
    /// It is a member of a value whose class is inferred.
    pub guessed: bool,
    pub line: u32,
    /// The lines of the symbol that uses it.
    pub within: (u32, u32),
    /// This lane wrote the use; it was not there at the fork.
    pub fresh: bool,
    /// How many arguments a call passes by position, and which by name.
    pub arguments: Option<usize>,
    pub keywords: Vec<String>,
    pub uses_result: bool,
    pub awaited: bool,
}

/// The last part of `Owner.name`.
pub fn short_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

impl SymbolChange {
    /// What happened to it, as a clause.
    pub fn describe(&self, file: &str) -> String {
        let name = &self.name;
        match (&self.before, &self.after, &self.successor) {
            (None, ..) => format!("added `{name}` to {file}"),
            (_, None, Some((home, new))) if home == file => format!("renamed `{name}` to `{new}` in {file}"),
            (_, None, Some((home, new))) => format!("replaced `{name}` in {file} with `{new}` in {home}"),
            (_, None, None) => format!("removed `{name}` from {file}"),
            (Some(old), Some(new), _) if old.parameters != new.parameters || old.declared != new.declared => {
                format!("changed the signature of `{name}` in {file}")
            }
            _ => format!("changed `{name}` in {file}"),
        }
    }
}

impl Footprint {
    /// Each changed symbol, with its file.
    pub fn symbols(&self) -> impl Iterator<Item = (&FilePrint, &SymbolChange)> {
        self.files.iter().flat_map(|file| file.symbols.iter().map(move |symbol| (file, symbol)))
    }

    pub fn file(&self, path: &str) -> Option<&FilePrint> {
        self.files.iter().find(|file| file.path == path)
    }

    pub fn in_brief(&self) -> Work {
        Work {
            lane: self.lane.clone(),
            agent: self.agent.clone(),
            files: self.files.iter().map(|file| file.path.clone()).collect(),
            changes: self.symbols().map(|(file, symbol)| symbol.describe(&file.path)).collect(),
        }
    }
}
