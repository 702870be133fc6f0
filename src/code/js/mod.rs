//! JavaScript and TypeScript.

mod builtins;
mod classes;
mod compile;
mod declarations;
mod dependencies;
mod expressions;
mod instrument;
mod modules;
mod resolve;
mod scopes;
mod tokens;
mod types;
mod values;

use std::sync::LazyLock;

pub use compile::{Compiled, Settings, compile, syntax_error};
pub use dependencies::parse as parse_manifest;
pub use dependencies::unmet_dependencies;
pub use instrument::mark_for_tests;
use regex::Regex;
pub use resolve::{Located, Resolver};

use super::cst::Grammar;
use super::{Builtin, Expr, Files, Language, Outline, Resolve, Type, extension, file_name, folder};
use scopes::Lowering;

pub const EXTENSIONS: [&str; 8] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];

static TYPESCRIPT: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()));
static TSX: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TSX.into()));
static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:from|import|require)[ \t\r\n(]*["'][^"'\n]+["']"#).expect("the pattern is valid")
});

pub struct JavaScript;

impl Language for JavaScript {
    fn name(&self) -> &'static str {
        "javascript"
    }

    fn outline(&self, path: &str, text: &str) -> Outline {
        let grammar = if matches!(extension(path), "ts" | "mts" | "cts") { &TYPESCRIPT } else { &TSX };
        match grammar.parse(text) {
            Some(cst) => {
                let mut outline = Lowering::default().module(cst.root(), cst.has_errors);
                let lines = *cst.root().lines().end() as usize;
                // One long text or table says nothing, so the statements are counted and not the characters.
                let statements = || cst.root().descendants().filter(|it| it.kind().ends_with("_statement")).count();
                outline.is_minified = text.len() > 200 * lines && statements() > (4 * lines).max(100);
                outline
            }
            None => Outline::opaque(path, text.as_bytes()),
        }
    }

    fn snippet(&self, text: &str) -> Outline {
        let lines = text.lines().map(|line| line.trim_start_matches([' ', '\t', '*', '>']));
        self.outline("snippet.tsx", &lines.collect::<Vec<_>>().join("\n"))
    }

    fn syntax_error(&self, path: &str, text: &str) -> Option<String> {
        syntax_error(path, text)
    }

    fn checks_arity(&self, path: &str) -> bool {
        extension(path).contains("ts")
    }

    fn parse_type(&self, text: &str) -> Type {
        let source = format!("type T = {}", text.replace(".<", "<").trim_matches(['?', '!', '=', '.']));
        let outline = self.outline("type.ts", &source);
        outline.get("T").filter(|_| !outline.partial).map_or(Type::Unknown, |alias| alias.declared.clone())
    }

    fn specifiers(&self, text: &str) -> Vec<String> {
        SPECIFIER
            .find_iter(text)
            .filter_map(|found| found.as_str().split(['"', '\'']).nth(1))
            .map(String::from)
            .collect()
    }

    fn specifier_word<'t>(&self, specifier: &'t str) -> Option<&'t str> {
        let word = file_name(specifier).split('.').next().unwrap_or_default();
        (specifier.starts_with('.') && !word.is_empty()).then_some(word)
    }

    fn import_words(&self, path: &str) -> Vec<String> {
        [path, folder(path)].map(|part| file_name(part).split('.').next().unwrap_or_default().to_owned()).into()
    }

    fn resolver(&self, files: Files) -> Box<dyn Resolve> {
        Box::new(Resolver::new(files))
    }

    fn starts_programs(&self, specifier: &str) -> bool {
        matches!(specifier.trim_start_matches("node:"), "child_process" | "execa")
    }

    fn method(&self, name: &str) -> Option<Builtin> {
        builtins::method(name)
    }

    fn function(&self, name: &str) -> Option<Builtin> {
        builtins::function(name)
    }
}

/// JSON is a JavaScript expression, which gives it the same tokens and doubled keys as code.
pub fn json_outline(path: &str, text: &str) -> Option<Outline> {
    let source = format!("({text}\n)");
    let cst = TYPESCRIPT.parse(&source)?;
    let mut lowering = Lowering::default();
    let body = cst.root().first().and_then(|statement| statement.first()).map_or(Expr::NOTHING, |e| lowering.expr(e));
    let mut outline = Outline::data(file_name(path), body, tokens::of(cst.root(), &[]), *cst.root().lines().end());
    outline.doubled = lowering.outline.doubled;
    Some(outline)
}
