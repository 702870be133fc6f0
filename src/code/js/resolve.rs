//! Finds the file that a specifier means, as the project's own tools would, but inside one world.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery};

use super::dependencies::{self, MANIFEST, workspace_packages};
use super::{EXTENSIONS, Settings};
use crate::code::{Files, Found, MOUNT, Resolve, Resolved, decode, file_name, is_dependency, unmount};

const BUILD_FOLDERS: [&str; 4] = ["dist", "build", "lib", "out"];
/// A package that has the second may build the first from it.
const SOURCE_FOLDERS: [&str; 2] = ["src", "source"];

#[derive(Debug, PartialEq)]
pub enum Located {
    /// A path in the world, or among its dependencies.
    File(String),
    Builtin(String),
    Missing,
}

pub struct Resolver {
    /// Tried in order: a package may offer only `import`, and a tsconfig may be unusable.
    attempts: [ResolverGeneric<Mounted>; 3],
}

/// The world as the resolver sees it: workspace packages are linked in, and unbuilt output leads to its source.
#[derive(Clone, Default)]
struct Mounted {
    files: Option<Files>,
    workspaces: Arc<OnceLock<BTreeMap<String, String>>>,
}

impl Resolver {
    pub fn new(files: Files) -> Self {
        let dotted =
            |extensions: &[&str]| extensions.iter().map(|extension| format!(".{extension}")).collect::<Vec<_>>();
        let alias = |written: &str, sources: &[&str]| (format!(".{written}"), dotted(&[&[written], sources].concat()));
        let options = |condition: &str, tsconfig| ResolveOptions {
            tsconfig,
            condition_names: vec!["node".into(), condition.into()],
            extensions: dotted(&["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts", "json", "node", "d.ts"]),
            extension_alias: vec![
                alias("js", &["ts", "tsx", "jsx"]),
                alias("jsx", &["tsx"]),
                alias("mjs", &["mts"]),
                alias("cjs", &["cts"]),
            ],
            main_fields: vec!["main".into(), "module".into()],
            builtin_modules: true,
            node_path: false,
            ..ResolveOptions::default()
        };
        let mounted = Mounted { files: Some(files), ..Mounted::default() };
        let first = ResolverGeneric::new_with_file_system(mounted, options("require", Some(TsconfigDiscovery::Auto)));
        let second = first.clone_with_options(options("import", Some(TsconfigDiscovery::Auto)));
        let third = first.clone_with_options(options("import", None));
        Self { attempts: [first, second, third] }
    }

    pub fn locate(&self, from: &str, specifier: &str) -> Located {
        let from = Path::new(MOUNT).join(from);
        for resolver in &self.attempts {
            match resolver.resolve_file(&from, specifier.trim_start_matches("file://")) {
                Ok(found) => return unmount(found.path()).map_or(Located::Missing, Located::File),
                Err(ResolveError::Builtin { resolved, .. }) => {
                    return Located::Builtin(resolved.trim_start_matches("node:").into());
                }
                Err(_) => {}
            }
        }
        Located::Missing
    }

    /// What the tsconfig that governs `path` says about compiling it.
    pub fn settings(&self, path: &str) -> Settings {
        let Ok(Some(config)) = self.attempts[0].find_tsconfig(Path::new(MOUNT).join(path)) else {
            return Settings::default();
        };
        let options = &config.compiler_options;
        let year = |target: &str| target.get(2..).and_then(|year| year.parse::<u32>().ok());
        let old_target = options.target.as_deref().is_none_or(|target| year(target).is_some_and(|year| year < 2022));
        Settings {
            legacy_decorators: options.experimental_decorators == Some(true),
            assigns_fields: !options.use_define_for_class_fields.unwrap_or(!old_target),
            jsx_factory: options.jsx_factory.clone(),
            jsx_fragment: options.jsx_fragment_factory.clone(),
            jsx_source: options.jsx_import_source.clone(),
        }
    }
}

impl Resolve for Resolver {
    fn resolve(&self, from: &str, specifier: &str) -> Resolved {
        match self.locate(from, specifier) {
            Located::File(path) if !is_dependency(&path) => Resolved::File(path),
            Located::Missing => Resolved::Missing,
            _ => Resolved::External,
        }
    }
}

impl Mounted {
    fn find(&self, path: &str) -> Option<Found> {
        let files = self.files.as_ref()?;
        if let Some(package) = path.strip_prefix("node_modules") {
            let workspaces = self.workspaces.get_or_init(|| workspace_packages(&files.tree));
            let package = package.trim_start_matches('/');
            if let Some(folder) = workspaces.get(package) {
                return Some(Found::Link(folder.clone()));
            }
            if workspaces.keys().any(|name| package.is_empty() || name.split('/').next() == Some(package)) {
                return Some(Found::Folder);
            }
        }
        files.find(path).or_else(|| source_of_output(files, path))
    }

    fn follow(&self, path: &Path) -> io::Result<(String, Found)> {
        unmount(path)
            .and_then(|path| Files::follow(&path, |part| self.find(part)))
            .ok_or(io::ErrorKind::NotFound.into())
    }
}

/// Leads `pkg/dist/x.js`, which git does not hold, to `pkg/src/x.ts`.
fn source_of_output(files: &Files, path: &str) -> Option<Found> {
    let parts: Vec<_> = path.split('/').collect();
    let last_of = |folders: &[&str]| parts.iter().rposition(|part| folders.contains(part));
    let at = last_of(&BUILD_FOLDERS).or(last_of(&SOURCE_FOLDERS[..1])).filter(|_| !is_dependency(path))?;
    let in_package = |rest: &[&str]| [&parts[..at], rest].concat().join("/");
    if files.find(&in_package(&[parts[at]])).is_some() || files.find(&in_package(&["package.json"])).is_none() {
        return None;
    }
    let inside = parts[at + 1..].iter().copied().skip_while(|part| matches!(*part, "cjs" | "esm" | "commonjs" | "src"));
    let home = SOURCE_FOLDERS.into_iter().find(|home| files.find(&in_package(&[home])).is_some())?;
    let source = in_package(&std::iter::once(home).chain(inside).collect::<Vec<_>>());
    if files.find(&source) == Some(Found::Folder) {
        return Some(Found::Folder);
    }
    let (stem, _) = source.rsplit_once('.').filter(|(_, extension)| EXTENSIONS.contains(extension))?;
    let mut candidates = EXTENSIONS.iter().map(|extension| format!("{stem}.{extension}"));
    candidates.find(|candidate| files.find(candidate).is_some()).map(Found::Link)
}

fn metadata(found: &Found) -> FileMetadata {
    FileMetadata::new(*found == Found::File, *found == Found::Folder, matches!(found, Found::Link(_)))
}

impl FileSystem for Mounted {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (path, _) = self.follow(path)?;
        let bytes = self.files.as_ref().and_then(|files| files.read(&path)).ok_or(io::ErrorKind::NotFound)?;
        if file_name(&path) != MANIFEST || is_dependency(&path) {
            return Ok(bytes);
        }
        // A manifest that the resolver rejects would hide every import beneath it.
        let manifest = dependencies::parse(Some(bytes));
        Ok(if manifest.is_object() { manifest.to_string().into() } else { "{}".into() })
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        self.read(path).map(|bytes| decode(&bytes))
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.follow(path).map(|(_, found)| metadata(&found))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let (real, found) = self.follow(path)?;
        Ok(metadata(&if Path::new(MOUNT).join(&real) == path { found } else { Found::Link(real) }))
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Ok(self.canonicalize(path)?)
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        self.follow(path).map(|(real, _)| Path::new(MOUNT).join(real))
    }
}
