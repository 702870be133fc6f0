//! One commit, read as code on demand.

use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::{Files, LANGUAGES, Language, Name, Outline, Resolve, Resolved, Symbol};
use super::{decode, file_name, folder, js, language_of};
use crate::error::Result;
use crate::git::{EntryKind, Id, Repo};
use crate::memo::Memo;

/// Larger files are compared as a whole, and not parsed.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

/// What the worlds of one check share: a file is parsed once, however many worlds hold it.
pub struct Library {
    pub repo: Repo,
    checkouts: Arc<[PathBuf]>,
    outlines: Memo<(Id, String), Option<Arc<Outline>>>,
}

pub struct World {
    pub commit: Id,
    pub files: Files,
    library: Arc<Library>,
    resolvers: [OnceLock<Box<dyn Resolve>>; LANGUAGES.len()],
    outlines: Memo<String, Option<Arc<Outline>>>,
    resolved: Memo<(usize, String, String), Resolved>,
    pub(super) lineages: Memo<Key, Vec<Sym>>,
}

/// Names a symbol in any world.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub file: Name,
    pub name: Name,
}

/// A symbol as one world has it.
#[derive(Clone)]
pub struct Sym {
    pub file: Name,
    pub outline: Arc<Outline>,
    index: usize,
}

impl Library {
    pub fn new(repo: Repo) -> Arc<Self> {
        Self::within(repo.clone(), repo.checkouts())
    }

    /// Looks for installed dependencies in these checkouts only.
    pub fn within(repo: Repo, checkouts: Vec<PathBuf>) -> Arc<Self> {
        Arc::new(Self { checkouts: checkouts.into(), repo, outlines: Memo::default() })
    }

    pub fn world(self: &Arc<Self>, commit: Id) -> Result<World> {
        Ok(World {
            commit,
            files: Files::new(self.repo.tree(commit)?, self.checkouts.clone()),
            library: self.clone(),
            resolvers: Default::default(),
            outlines: Memo::default(),
            resolved: Memo::default(),
            lineages: Memo::default(),
        })
    }

    fn outline(&self, path: &str, blob: Id) -> Option<Arc<Outline>> {
        self.outlines.get((blob, file_name(path).to_owned()), || {
            let parses = language_of(path).is_some() || path.ends_with(".json");
            if !parses || self.repo.blob_size(blob).ok()? > MAX_SOURCE_BYTES as u64 {
                return Some(Arc::new(Outline::opaque(path, blob)));
            }
            let text = decode(&self.repo.blob(blob).ok()?);
            Some(Arc::new(match language_of(path) {
                Some(language) => language.outline(path, &text),
                None => js::json_outline(path, &text).unwrap_or_else(|| Outline::opaque(path, blob)),
            }))
        })
    }
}

impl World {
    pub fn repo(&self) -> &Repo {
        &self.library.repo
    }

    /// A disposable world that has these files too.
    pub fn with_files(&self, files: &[(String, Vec<u8>)]) -> Result<World> {
        self.library.world(self.repo().with_files(self.commit, files)?)
    }

    pub fn blob(&self, path: &str) -> Option<Id> {
        self.files.tree.entry(path).filter(|entry| entry.kind == EntryKind::File).map(|entry| entry.id)
    }

    pub fn outline(&self, path: &str) -> Option<Arc<Outline>> {
        self.outlines.get(path.to_owned(), || self.library.outline(path, self.blob(path)?))
    }

    pub fn symbols(&self, path: &str) -> Vec<Sym> {
        let Some(outline) = self.outline(path) else { return Vec::new() };
        let file: Name = path.into();
        (0..outline.symbols.len()).map(|index| Sym { file: file.clone(), outline: outline.clone(), index }).collect()
    }

    pub fn symbol(&self, file: &str, name: &str) -> Option<Sym> {
        let outline = self.outline(file)?;
        Some(Sym { file: file.into(), index: outline.position(name)?, outline })
    }

    pub fn get(&self, key: &Key) -> Option<Sym> {
        self.symbol(&key.file, &key.name)
    }

    pub fn resolve(&self, from: &str, specifier: &str) -> Resolved {
        let Some(language) = language_of(from) else { return Resolved::Missing };
        let slot = LANGUAGES.iter().position(|known| known.name() == language.name()).unwrap_or_default();
        let resolver = self.resolvers[slot].get_or_init(|| language.resolver(self.files.clone()));
        self.resolved.get((slot, folder(from).to_owned(), specifier.to_owned()), || resolver.resolve(from, specifier))
    }
}

impl Sym {
    pub fn key(&self) -> Key {
        Key { file: self.file.clone(), name: self.name.clone() }
    }

    pub fn line(&self) -> u32 {
        *self.lines.start()
    }

    pub fn language(&self) -> Option<&'static dyn Language> {
        language_of(&self.file)
    }

    /// Another symbol of the same file.
    pub fn neighbour(&self, name: &str) -> Option<Sym> {
        Some(Sym { index: self.outline.position(name)?, ..self.clone() })
    }

    pub fn neighbours(&self) -> impl Iterator<Item = Sym> + '_ {
        (0..self.outline.symbols.len()).map(|index| Sym { index, ..self.clone() })
    }

    pub fn parent(&self) -> Option<Sym> {
        self.neighbour(self.owner.as_ref()?)
    }

    pub fn member(&self, name: &str) -> Option<Sym> {
        self.neighbour(&format!("{}.{name}", self.name))
    }

    pub fn members(&self) -> impl Iterator<Item = Sym> + '_ {
        self.outline.positions_of_members(&self.name).iter().map(|&index| Sym { index, ..self.clone() })
    }
}

impl Deref for Sym {
    type Target = Symbol;

    fn deref(&self) -> &Symbol {
        &self.outline.symbols[self.index]
    }
}

impl PartialEq for Sym {
    fn eq(&self, other: &Self) -> bool {
        self.file == other.file && self.name == other.name
    }
}

impl fmt::Debug for Sym {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.name)
    }
}

impl serde::Serialize for Key {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}:{}", self.file, self.name))
    }
}
