//! Symbols, bindings, signatures and types, in one form for every language.

mod bindings;
mod builtin;
mod checkpoint;
mod cst;
mod files;
pub mod js;
mod objects;
mod outline;
pub mod python;
mod syntax;
mod types;
mod uses;
mod world;

pub use bindings::Binding;
pub use builtin::Builtin;
pub use checkpoint::*;
pub use files::{Files, Found, MOUNT, decode, is_dependency, unmount};
pub use outline::*;
pub use syntax::*;
pub use types::*;
pub use uses::*;
pub use world::{Key, Library, MAX_SOURCE_BYTES, Sym, World};

/// Everything that the stages above may know about a language.
pub trait Language: Send + Sync {
    fn name(&self) -> &'static str;

    fn outline(&self, path: &str, text: &str) -> Outline;

    /// The outline of a fragment from a document, whose lines may be prompts or prose.
    fn snippet(&self, text: &str) -> Outline;

    fn syntax_error(&self, path: &str, text: &str) -> Option<String>;

    /// Whether a call with the wrong number of arguments is an error in `path`.
    fn checks_arity(&self, path: &str) -> bool;

    /// A type written in a comment or a string.
    fn parse_type(&self, text: &str) -> Type;

    /// Every module that `text` may import, found without parsing it.
    fn specifiers(&self, text: &str) -> Vec<String>;

    /// A word that a relative specifier must share with [`Language::import_words`] to lead to a file.
    fn specifier_word<'t>(&self, specifier: &'t str) -> Option<&'t str>;

    fn import_words(&self, path: &str) -> Vec<String>;

    fn resolver(&self, files: Files) -> Box<dyn Resolve>;

    /// What a method of the language's own text, list, map or date does.
    fn method(&self, name: &str) -> Option<Builtin>;

    /// What a function of the language or its standard library does, by its dotted name.
    fn function(&self, name: &str) -> Option<Builtin>;

    /// The specifier of the module that a member of a package may be.
    fn submodule(&self, _package: &str, _name: &str) -> Option<String> {
        None
    }

    /// Whether this is a module for starting other programs, whose runs the tests' recorder can follow.
    fn starts_programs(&self, _specifier: &str) -> bool {
        false
    }

    /// Whether every module has this name without declaring it.
    fn is_predefined(&self, _name: &str) -> bool {
        false
    }

    /// Whether a call can pass an argument by its parameter's name.
    fn has_keywords(&self) -> bool {
        false
    }

    /// Whether `table.key` reads the same as `table["key"]`.
    fn keys_are_members(&self) -> bool {
        true
    }
}

pub trait Resolve: Send + Sync {
    fn resolve(&self, from: &str, specifier: &str) -> Resolved;
}

#[derive(Debug, Clone, PartialEq)]
pub enum Resolved {
    /// A file of the world.
    File(String),
    /// A dependency or a part of the runtime, installed or not.
    External,
    Missing,
}

const LANGUAGES: [&dyn Language; 2] = [&js::JavaScript, &python::Python];

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// A path below a folder. Either may be empty.
pub fn within(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.is_empty() { [folder, path].concat() } else { format!("{folder}/{path}") }
}

/// The folders that hold `path`, nearest first, ending with the root's `""`.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> + Clone {
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""])
}

/// The language that can outline and run `path`.
pub fn language_of(path: &str) -> Option<&'static dyn Language> {
    match extension(path) {
        "py" => Some(&python::Python),
        other => js::EXTENSIONS.contains(&other).then_some(&js::JavaScript),
    }
}

/// Whether `path` is source in a language that only the project's own commands can run.
pub fn is_foreign_source(path: &str) -> bool {
    const EXTENSIONS: &str = "pyx go rs java kt kts scala groovy clj cs fs vb c h cc cpp cxx hpp m mm swift dart rb php \
        pl pm lua r jl ex exs erl hs ml elm zig nim cr sh bash ps1 sql vue svelte astro coffee sol tf proto";
    EXTENSIONS.split_whitespace().any(|known| known.eq_ignore_ascii_case(extension(path)))
}

pub fn is_prose(path: &str) -> bool {
    matches!(extension(path), "md" | "mdx" | "rst")
}

/// Whether `path` is a test, or lies among the tests.
pub fn is_test_code(path: &str) -> bool {
    const FOLDERS: [&str; 8] = [".quietclash", "test", "tests", "__tests__", "__mocks__", "spec", "specs", "e2e"];
    let stem = file_name(path).rsplit_once('.').map_or(path, |(stem, _)| stem);
    folder(path).split('/').any(|part| FOLDERS.contains(&part) || part.ends_with("_test"))
        || matches!(stem, "test" | "tests" | "conftest")
        || stem.starts_with("test_")
        || [".test", ".spec", "_test", "-test", "-tests", ".test-d"].iter().any(|suffix| stem.ends_with(suffix))
}
