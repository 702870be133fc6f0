//! Turns any module into the body of a function that Node 20 can run.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::Statement;
use oxc::ast_visit::Visit;
use oxc::codegen::Codegen;
use oxc::parser::{ParseOptions, Parser, ParserReturn};
use oxc::semantic::SemanticBuilder;
use oxc::span::{GetSpan, SourceType};
use oxc::transformer::{HelperLoaderMode, JsxRuntime, TransformOptions, Transformer};
use oxc::transformer_plugins::ModuleRunnerTransform;
use serde_json::json;

use super::JavaScript;
use super::instrument::Marker;
use crate::code::{Checkpoint, Language, Outline, Scope, extension};

const MAX_BRACKETS: i32 = 1000;

/// The part of a tsconfig that changes what code does.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    pub legacy_decorators: bool,
    /// A field without a value is left out, and not set to `undefined`.
    pub assigns_fields: bool,
    pub jsx_factory: Option<String>,
    pub jsx_fragment: Option<String>,
    pub jsx_source: Option<String>,
}

#[derive(Debug, Default)]
pub struct Compiled {
    pub code: String,
    /// It was an ES module.
    pub strict: bool,
    pub checkpoints: Vec<Checkpoint>,
}

pub(super) fn parse<'a>(allocator: &'a Allocator, path: &str, text: &'a str) -> Result<ParserReturn<'a>, String> {
    // oxc has no limit of its own, and would overflow the stack. Brackets in strings count here, so the outline decides.
    let mut depths = text.bytes().scan(0, |depth, byte| {
        *depth = 0.max(*depth + i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte)));
        Some(*depth)
    });
    if depths.any(|depth| depth > MAX_BRACKETS) && JavaScript.outline(path, text).is_opaque() {
        return Err("it nests too deeply".into());
    }
    let source_type = match extension(path) {
        "ts" | "mts" | "cts" => SourceType::ts(),
        "tsx" => SourceType::tsx(),
        _ => SourceType::jsx(),
    };
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let attempt = |source_type| Parser::new(allocator, text, source_type).with_options(options).parse();
    let parsed = attempt(source_type.with_unambiguous(true));
    let Some(error) = parsed.diagnostics.first().map(ToString::to_string) else { return Ok(parsed) };
    Some(attempt(source_type.with_module(true))).filter(|module| module.diagnostics.is_empty()).ok_or(error)
}

pub fn syntax_error(path: &str, text: &str) -> Option<String> {
    parse(&Allocator::default(), path, text).err()
}

/// With an outline, the code reports its checkpoints and hands over its private names and each of `expressions`.
pub fn compile(
    path: &str,
    text: &str,
    outline: Option<&Outline>,
    expressions: &[&str],
    settings: &Settings,
) -> Result<Compiled, String> {
    let text = if text.starts_with("#!") { &text.replacen("#!", "//", 1) } else { text };
    let allocator = Allocator::default();
    let (marked, checkpoints) = match outline {
        Some(outline) => mark(path, &parse(&allocator, path, text)?, text, outline, expressions),
        None => (text.to_owned(), Vec::new()),
    };
    let parsed = parse(&allocator, path, &marked)?;
    let (mut program, strict) = (parsed.program, parsed.module_record.has_module_syntax);
    if outline.is_none() && !strict && !extension(path).contains("ts") && !marked.contains("import(") {
        return Ok(Compiled { code: text.to_owned(), strict, checkpoints });
    }
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let transformer = Transformer::new(&allocator, Path::new(path), &transform_options(settings));
    transformer.build_with_scoping(scoping, &mut program);
    let scoping = SemanticBuilder::new().build(&program).semantic.into_scoping();
    ModuleRunnerTransform::new().transform(&allocator, &mut program, scoping);
    program.comments.clear();
    // The runner loads modules synchronously, so that `require` and `import` can share them.
    let code = Codegen::new().build(&program).code.replace("await __vite_ssr_import__(", "__vite_ssr_import__(");
    Ok(Compiled { code, strict, checkpoints })
}

fn mark(
    path: &str,
    parsed: &ParserReturn,
    text: &str,
    outline: &Outline,
    expressions: &[&str],
) -> (String, Vec<Checkpoint>) {
    let call = |index, _: Option<&str>| format!("$$hit({index})");
    let mut marker = Marker::new(text, true, &call);
    let mut tail = String::new();
    for scope in &outline.scopes {
        match scope {
            Scope::Names(at, names) => {
                let cases: String = names.iter().map(|name| format!("case {}:return {name};", json!(**name))).collect();
                let handover = format!(";$$scope($$name=>{{switch($$name){{{cases}}}}});");
                match at {
                    Some(at) => marker.insertions.push((*at, handover)),
                    None => tail += &handover,
                }
            }
            Scope::Callback(bytes, name) => marker.insertions.push((bytes.start, format!("$$keep({},", json!(**name)))),
        }
    }
    marker.visit_program(&parsed.program);
    for scope in &outline.scopes {
        if let Scope::Callback(bytes, _) = scope {
            marker.insertions.push((bytes.end, ")".into()));
        }
    }
    tail.extend(
        expressions
            .iter()
            .map(|code| format!("$$keep({},async()=>{{\n{}\n}});", json!(code), returning_last(path, code))),
    );
    (format!("{}\n{tail}", marker.apply(text)), marker.checkpoints)
}

/// The body of a function that gives an expression's value, or that of the last of several statements.
fn returning_last(path: &str, code: &str) -> String {
    let allocator = Allocator::default();
    let statements = parse(&allocator, path, code).map(|parsed| parsed.program.body);
    match statements.as_ref().map(|all| &all[..]) {
        Ok([_, .., Statement::ExpressionStatement(last)]) => {
            let (before, span) = (&code[..last.span.start as usize], last.expression.span());
            format!("{before}return ({});", span.source_text(code))
        }
        _ if syntax_error(path, &format!("(\n{code}\n)")).is_some() => code.into(),
        _ => format!("return (\n{code}\n);"),
    }
}

fn transform_options(settings: &Settings) -> TransformOptions {
    let mut options = TransformOptions::default();
    options.helper_loader.mode = HelperLoaderMode::External;
    // Node runs neither kind of decorator. The runner's helper calls a standard one in the standard way.
    options.decorator.legacy = true;
    options.typescript.remove_class_fields_without_initializer = settings.assigns_fields;
    options.jsx.jsx_plugin = true;
    options.jsx.import_source = settings.jsx_source.clone();
    if let Some(factory) = &settings.jsx_factory {
        options.jsx.runtime = JsxRuntime::Classic;
        options.jsx.import_source = None;
        options.jsx.pragma = Some(factory.clone());
        options.jsx.pragma_frag = settings.jsx_fragment.clone();
        options.typescript.jsx_pragma = factory.clone().into();
    }
    options
}
