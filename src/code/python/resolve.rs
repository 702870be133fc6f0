//! Finds the file behind a module's name, and the name of a file, from the git tree alone.

use std::sync::{Arc, OnceLock};

use super::builtins::is_standard_module;
use crate::code::{Resolve, Resolved, folder, within};
use crate::git::{EntryKind, Tree};
use crate::memo::Memo;

const MANIFESTS: [&str; 4] = ["pyproject.toml", "setup.py", "setup.cfg", "manage.py"];
const SOURCE_FOLDERS: [&str; 3] = ["src", "lib", "python"];
/// How deep a repository keeps its projects, as in `packages/group/name`.
const MAX_PROJECT_DEPTH: usize = 3;

pub struct Resolver {
    tree: Tree,
    projects: OnceLock<Vec<String>>,
    roots: Memo<String, Arc<[String]>>,
}

/// A folder, then each one above it.
fn upwards(start: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(start), |path| (!path.is_empty()).then(|| folder(path)))
}

impl Resolver {
    pub fn new(tree: Tree) -> Self {
        Self { tree, projects: OnceLock::new(), roots: Memo::default() }
    }

    fn is(&self, kind: EntryKind, path: &str) -> bool {
        self.tree.entry(path).is_some_and(|entry| entry.kind == kind)
    }

    fn is_package(&self, folder: &str) -> bool {
        !folder.is_empty() && self.is(EntryKind::File, &within(folder, "__init__.py"))
    }

    fn is_project(&self, folder: &str) -> bool {
        folder.is_empty() || MANIFESTS.iter().any(|name| self.is(EntryKind::File, &within(folder, name)))
    }

    /// The nearest folder above `file` that holds a manifest, or else the top.
    pub fn project_of<'f>(&self, file: &'f str) -> &'f str {
        upwards(folder(file)).find(|path| self.is_project(path) && !self.is_package(path)).unwrap_or_default()
    }

    /// The file of the package or module at `path`.
    pub fn module_at(&self, path: &str) -> Option<String> {
        [within(path, "__init__.py"), format!("{path}.py")].into_iter().find(|file| self.is(EntryKind::File, file))
    }

    /// The folders that hold a manifest, which an editable install would put on the path.
    fn projects(&self) -> &[String] {
        self.projects.get_or_init(|| {
            let (mut found, mut level) = (Vec::new(), vec![String::new()]);
            for _ in 0..MAX_PROJECT_DEPTH {
                let entries =
                    level.iter().flat_map(|parent| self.tree.list(parent).into_iter().map(move |it| (parent, it.0)));
                let below =
                    entries.filter(|(_, name)| !name.starts_with('.')).map(|(parent, name)| within(parent, &name));
                let is_open = |path: &String| {
                    self.is(EntryKind::Folder, path)
                        && !self.is_package(path)
                        && !crate::code::is_test_code(&within(path, "_"))
                };
                level = below.filter(is_open).collect();
                found.extend(level.iter().filter(|path| self.is_project(path)).cloned());
            }
            found
        })
    }

    /// Where the code in `from` looks for a top-level module, nearest first.
    pub fn roots(&self, from: &str) -> Arc<[String]> {
        self.roots.get(folder(from).to_owned(), || {
            let above = upwards(folder(from)).filter(|path| !self.is_package(path));
            let mut roots = Vec::new();
            for base in above.chain(self.projects().iter().map(String::as_str)) {
                let sources = SOURCE_FOLDERS.iter().map(|name| within(base, name));
                for root in std::iter::once(base.to_owned()).chain(sources.filter(|it| self.is(EntryKind::Folder, it)))
                {
                    if !roots.contains(&root) {
                        roots.push(root);
                    }
                }
            }
            roots.into()
        })
    }

    /// The places at which the top-level module `name` may lie: one for a module, and any number for a namespace.
    pub fn places(&self, from: &str, name: &str) -> Vec<String> {
        let mut places: Vec<_> = self.roots(from).iter().map(|root| within(root, name)).collect();
        if let Some(place) = places.iter().find(|place| self.module_at(place).is_some()) {
            return vec![place.clone()];
        }
        places.retain(|place| self.is(EntryKind::Folder, place));
        places
    }

    /// The dotted name by which `file` is imported, and the folder that this name starts in.
    pub fn name_of(&self, file: &str) -> (String, String) {
        let above: Vec<_> = upwards(folder(file)).collect();
        let is_source = |path: &str| SOURCE_FOLDERS.contains(&crate::code::file_name(path)) && !self.is_package(path);
        let is_plain = |path: &str| crate::code::file_name(path).chars().all(|c| c.is_alphanumeric() || c == '_');
        let home = above
            .iter()
            .position(|path| self.is_project(path) && !self.is_package(path) || is_source(path) || !is_plain(path));
        let home = home.unwrap_or(above.len() - 1);
        let outermost = above[..home].iter().rposition(|path| self.is_package(path));
        let root = above[outermost.map_or(home, |package| package + 1)];
        let relative = file[root.len()..].trim_start_matches('/').trim_end_matches(".py").trim_end_matches("/__init__");
        (relative.replace('/', "."), root.to_owned())
    }
}

impl Resolve for Resolver {
    fn resolve(&self, from: &str, specifier: &str) -> Resolved {
        let name = specifier.trim_start_matches('.');
        let path = name.replace('.', "/");
        let found = match specifier.len() - name.len() {
            0 => {
                let (top, rest) = path.split_once('/').unwrap_or((&path, ""));
                if is_standard_module(top) {
                    return Resolved::External;
                }
                self.places(from, top).iter().find_map(|place| self.module_at(&within(place, rest)))
            }
            dots => upwards(folder(from)).nth(dots - 1).and_then(|base| self.module_at(&within(base, &path))),
        };
        found.map_or(Resolved::Missing, Resolved::File)
    }
}
