//! Serves a world's modules and files to the runner.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use base64::Engine;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::code::js::{self, Located, Resolver, Settings};
use crate::code::{Files, Found, Root, World, extension, is_dependency, unmount};
use crate::git::{Id, is_lfs_pointer};
use crate::memo::Memo;
use crate::run::{Terms, Unit};

const MAX_FILE_BYTES: usize = 32 << 20;

/// A path, its content, its settings, and whether it has checkpoints.
type Version = (String, Option<Id>, Settings, bool);

pub struct Modules {
    terms: Arc<RwLock<Terms>>,
    resolvers: Memo<Id, Arc<Resolver>>,
    built: Memo<Version, Result<Arc<Built>, String>>,
    numbers: AtomicU32,
}

struct Built {
    unit: Arc<Unit>,
    code: String,
    strict: bool,
}

impl Modules {
    pub fn new(terms: Arc<RwLock<Terms>>) -> Self {
        Self { terms, resolvers: Memo::default(), built: Memo::default(), numbers: AtomicU32::new(0) }
    }

    fn resolver(&self, world: &World) -> Arc<Resolver> {
        self.resolvers.get(world.files.tree.id(), || Arc::new(Resolver::new(world.files.clone())))
    }

    pub fn unit(&self, world: &World, path: &str) -> Option<Arc<Unit>> {
        self.build(world, path, &self.resolver(world).settings(path), true).ok().map(|built| built.unit.clone())
    }

    /// Why a file cannot load, where that shows without starting a runner.
    pub fn missing_import(&self, world: &World, file: &str) -> Option<String> {
        let outline = world.outline(file)?;
        let named = outline.imports.values().filter_map(|import| match &import.target.root {
            Root::Module(specifier) if import.checked_on_load || !extension(file).contains("ts") => Some(specifier),
            _ => None,
        });
        let mut packages =
            named.chain(outline.bare_imports.iter().map(|(it, _)| it)).filter(|it| !it.starts_with(['.', '/']));
        packages.find(|it| self.resolver(world).locate(file, it) == Located::Missing).map(|it| not_installed(it))
    }

    pub fn answer(&self, world: &World, question: &Value, probing: bool, sent: &mut FxHashSet<u32>) -> Value {
        let text = |name: &str| question[name].as_str().unwrap_or_default();
        match text("ask") {
            "module" => self.module(world, text("from"), text("specifier"), probing, sent),
            _ => file(&world.files, text("path")),
        }
    }

    fn module(&self, world: &World, from: &str, specifier: &str, probing: bool, sent: &mut FxHashSet<u32>) -> Value {
        let package =
            specifier.split('/').take(1 + usize::from(specifier.starts_with('@'))).collect::<Vec<_>>().join("/");
        let withheld = self.terms.read().unwrap_or_else(PoisonError::into_inner).withheld.get(&package).cloned();
        if let Some(reason) = withheld.filter(|_| !is_dependency(from)) {
            return json!({ "missing": reason });
        }
        let resolver = self.resolver(world);
        let path = match resolver.locate(from, specifier) {
            Located::Builtin(name) => return json!({ "builtin": name }),
            Located::File(path) => path,
            Located::Missing if specifier.starts_with(['.', '/']) => {
                return json!({ "error": format!("Cannot find module '{specifier}' from {from}") });
            }
            Located::Missing => return json!({ "missing": not_installed(&package) }),
        };
        let kind = match extension(&path) {
            "node" | "wasm" => return json!({ "missing": format!("probes cannot load the native module {path}") }),
            "vue" | "svelte" | "astro" | "coffee" => {
                return json!({ "missing": format!("{path} needs a compiler of its own") });
            }
            "json" => "json",
            other if other.is_empty() || js::EXTENSIONS.contains(&other) => "code",
            _ => return json!({ "path": path, "kind": "asset" }),
        };
        let dependency = is_dependency(&path);
        let settings = if dependency { Settings::default() } else { resolver.settings(&path) };
        let built = match self.build(world, &path, &settings, probing && !dependency) {
            Ok(built) => built,
            Err(error) => return json!({ "error": format!("{path}: {error}") }),
        };
        let outline = world.outline(&path).filter(|_| probing);
        let hidden: Vec<_> =
            outline.iter().flat_map(|it| &it.symbols).filter(|it| it.private).map(|it| it.short_name()).collect();
        json!({
            "path": path, "kind": kind, "unit": built.unit.first, "first": built.unit.first,
            "checkpoints": built.unit.checkpoints.len(), "strict": built.strict, "dependency": dependency,
            "legacyDecorators": settings.legacy_decorators, "hidden": hidden, "jsxSource": settings.jsx_source,
            "code": sent.insert(built.unit.first).then_some(&built.code),
        })
    }

    fn build(&self, world: &World, path: &str, settings: &Settings, marked: bool) -> Result<Arc<Built>, String> {
        self.built.get((path.to_owned(), world.blob(path), settings.clone(), marked), || {
            let text = world
                .files
                .text(path)
                .filter(|text| text.len() <= MAX_FILE_BYTES)
                .ok_or("it is unreadable, or too large")?;
            let compiled = if extension(path) == "json" {
                js::Compiled { code: text, ..js::Compiled::default() }
            } else {
                let expressions =
                    self.terms.read().unwrap_or_else(PoisonError::into_inner).expressions.get(path).cloned();
                let expressions: Vec<_> = expressions.iter().flatten().map(String::as_str).collect();
                js::compile(
                    path,
                    &text,
                    marked.then(|| world.outline(path)).flatten().as_deref(),
                    &expressions,
                    settings,
                )?
            };
            let first = self.numbers.fetch_add(compiled.checkpoints.len() as u32 + 1, Ordering::Relaxed);
            let unit = Arc::new(Unit { first, checkpoints: compiled.checkpoints });
            Ok(Arc::new(Built { unit, code: compiled.code, strict: compiled.strict }))
        })
    }
}

fn not_installed(package: &str) -> String {
    format!("the package `{package}` is not installed")
}

/// What is at a path that the code reads. Nothing outside the world and its dependencies exists.
fn file(files: &Files, mounted: &str) -> Value {
    match unmount(mounted.as_ref()).and_then(|path| Files::follow(&path, |part| files.find(part))) {
        Some((path, Found::Folder)) => json!({ "names": files.list(&path) }),
        Some((path, _)) => match files.read(&path) {
            Some(bytes) if is_lfs_pointer(&bytes) => {
                json!({ "blocked": format!("{path} is in Git LFS, which a check never downloads") })
            }
            Some(bytes) if bytes.len() <= MAX_FILE_BYTES => {
                json!({ "base64": base64::engine::general_purpose::STANDARD.encode(bytes) })
            }
            _ => json!({ "blocked": format!("{path} is unreadable, or too large") }),
        },
        None => json!({}),
    }
}
