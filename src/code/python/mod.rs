//! Python.

mod builtins;
mod calls;
mod checkpoints;
mod classes;
mod declarations;
mod expressions;
mod imports;
mod resolve;
mod scopes;
mod statements;
mod tokens;
mod types;

use std::sync::LazyLock;

pub use checkpoints::{checkpoint_count, checkpoints};
pub use resolve::Resolver;

use super::cst::Grammar;
use super::{Builtin, Files, Language, Outline, Resolve, Type, file_name, folder};
use scopes::Lowering;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE.into()));

pub struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn outline(&self, path: &str, text: &str) -> Outline {
        match GRAMMAR.parse(text) {
            Some(cst) => Lowering::default().module(cst.root(), cst.has_errors),
            None => Outline::opaque(path, text.as_bytes()),
        }
    }

    fn snippet(&self, text: &str) -> Outline {
        let prompted =
            text.lines().map(str::trim_start).filter_map(|it| it.strip_prefix(">>> ").or(it.strip_prefix("... ")));
        let code = if text.contains(">>> ") { prompted.collect::<Vec<_>>().join("\n") } else { textwrap::dedent(text) };
        self.outline("snippet.py", &code)
    }

    fn syntax_error(&self, _: &str, text: &str) -> Option<String> {
        let cst = GRAMMAR.parse(text).filter(|cst| cst.has_errors)?;
        let is_fault = |node: &super::cst::Node| node.kind() == "ERROR" || node.is_leaf() && node.bytes().is_empty();
        Some(format!("invalid syntax on line {}", cst.root().descendants().find(is_fault)?.line()))
    }

    fn checks_arity(&self, _: &str) -> bool {
        true
    }

    fn parse_type(&self, text: &str) -> Type {
        types::parse(text)
    }

    fn specifiers(&self, text: &str) -> Vec<String> {
        imports::scan(text)
    }

    fn specifier_word<'t>(&self, specifier: &'t str) -> Option<&'t str> {
        specifier.rsplit('.').next().filter(|word| !word.is_empty())
    }

    fn import_words(&self, path: &str) -> Vec<String> {
        let stem = file_name(path).trim_end_matches(".py");
        vec![if stem == "__init__" { file_name(folder(path)) } else { stem }.to_owned()]
    }

    fn resolver(&self, files: Files) -> Box<dyn Resolve> {
        Box::new(Resolver::new(files.tree))
    }

    fn method(&self, name: &str) -> Option<Builtin> {
        builtins::method(name)
    }

    fn function(&self, name: &str) -> Option<Builtin> {
        builtins::function(name)
    }

    fn submodule(&self, package: &str, name: &str) -> Option<String> {
        Some(imports::join(package, name))
    }

    fn is_predefined(&self, name: &str) -> bool {
        builtins::is_predefined(name)
    }

    fn has_keywords(&self) -> bool {
        true
    }

    fn keys_are_members(&self) -> bool {
        false
    }
}
