//! What one file declares, imports and exports.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHasher};

use super::{Expr, Function, Generic, Literal, Name, Reference, Root, Type, Use, uses_in};

/// Depends on the file's text alone, so it is shared between worlds.
#[derive(Debug, Default)]
pub struct Outline {
    pub symbols: Vec<Symbol>,
    by_name: FxHashMap<Name, usize>,
    /// Made on first use, when the outline is complete.
    by_owner: OnceLock<FxHashMap<Name, Vec<usize>>>,
    /// By local name.
    pub imports: BTreeMap<Name, Import>,
    /// Modules loaded for their effects, with the line.
    pub bare_imports: Vec<(Name, u32)>,
    pub exports: BTreeMap<Name, Reference>,
    /// Modules whose exports are all passed on.
    pub star_exports: Vec<Name>,
    /// The module's own code can use what it passes on.
    pub stars_in_scope: bool,
    /// The module's own value is its `default` export.
    pub default_is_module: bool,
    /// It has a `default` export only if it declares one.
    pub is_strict_module: bool,
    /// It may export names that are not listed.
    pub open_exports: bool,
    pub doubled: Vec<Doubled>,
    /// Places at which the runner is handed the module's private names.
    pub scopes: Vec<Scope>,
    /// Part of the file did not parse, so a name may be declared unseen.
    pub partial: bool,
    /// It is long, and its lines are longer than anyone writes them.
    pub is_minified: bool,
}

#[derive(Debug, Clone)]
pub struct Import {
    pub target: Reference,
    pub line: u32,
    /// Loading the module fails when the name is missing, even if it is never used.
    pub checked_on_load: bool,
}

#[derive(Debug, Clone)]
pub struct Doubled {
    pub name: Name,
    /// `declaration`, `key`, `case`, `member` or `export`.
    pub what: &'static str,
    pub line: u32,
}

#[derive(Debug, Clone)]
pub enum Scope {
    /// These names are visible at this byte offset, or at the end of the file.
    Names(Option<usize>, Vec<Name>),
    /// These bytes are a nameless function, to be known by this name.
    Callback(std::ops::Range<usize>, Name),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    /// Called on an instance of its owner.
    Method,
    Getter,
    Constructor,
    Field,
    Class,
    #[default]
    Value,
    Type,
    /// Code that runs when the module loads.
    Statement,
    /// A whole file that is not code.
    Data,
}

/// One unit of syntax, less comments, layout and type annotations.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Token {
    pub hash: u32,
    /// Zero for a token that only marks structure.
    pub line: u32,
}

#[derive(Debug, Clone)]
pub struct Symbol {
    /// `name`, or `Owner.name`.
    pub name: Name,
    pub kind: SymbolKind,
    pub owner: Option<Name>,
    /// A name in the module's scope and the members that lead from it to this symbol.
    pub address: Vec<Name>,
    /// Other modules cannot call it on its owner.
    pub private: bool,
    pub reassignable: bool,
    /// Its members are the values of a type of the same name.
    pub is_enumeration: bool,
    pub is_abstract: bool,
    /// A class whose fields make its constructor, as they do in its subclasses; or such a constructor.
    pub is_record: bool,
    pub lines: RangeInclusive<u32>,
    pub tokens: Vec<Token>,
    pub body: Expr,
    pub declared: Type,
    pub generics: Vec<Generic>,
    pub bases: Vec<Reference>,
    pub uses: Vec<Use>,
    /// The types that it names.
    pub type_uses: Vec<Use>,
    pub doc: String,
}

/// The first name of an address that starts at the module's exports.
pub const EXPORTS: &str = "<exports>";
pub const DEFAULT: &str = "default";

pub fn hash_of(value: impl Hash) -> u32 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    let hash = hasher.finish();
    (hash ^ (hash >> 32)) as u32
}

/// `./a`, `./a.js` and `./a.ts` are ways to write one import.
fn without_extension(specifier: &str) -> &str {
    [".js", ".ts"].iter().find_map(|end| specifier.strip_suffix(end).filter(|it| it.contains('/'))).unwrap_or(specifier)
}

impl Symbol {
    pub fn new(name: Name, kind: SymbolKind, body: Expr) -> Self {
        Self {
            address: vec![name.clone()],
            name,
            kind,
            owner: None,
            private: false,
            reassignable: false,
            is_enumeration: false,
            is_abstract: false,
            is_record: false,
            lines: 1..=1,
            tokens: Vec::new(),
            uses: uses_in(&body),
            body,
            declared: Type::Unknown,
            generics: Vec::new(),
            bases: Vec::new(),
            type_uses: Vec::new(),
            doc: String::new(),
        }
    }

    /// The name without its owner.
    pub fn short_name(&self) -> &str {
        self.owner.as_ref().and_then(|owner| self.name.get(owner.len() + 1..)).unwrap_or(&self.name)
    }

    /// Its function, seen through wrappers such as `memo(...)` and `curry(...)`.
    pub fn function(&self) -> Option<&Arc<Function>> {
        let mut body = &self.body;
        loop {
            match body {
                Expr::Function(function) => return Some(function),
                Expr::Call(call) if !call.constructs => {
                    body = call.args.iter().find(|arg| matches!(arg, Expr::Function(_) | Expr::Call(_)))?;
                }
                _ => return None,
            }
        }
    }

    /// Whether it is a function handed to a wrapper, and not, say, to a list's `map`.
    pub fn wraps_function(&self) -> bool {
        let Expr::Call(call) = &self.body else { return false };
        let is_plain = |callee: &Expr| Reference::of(callee).is_some_and(|it| it.path.len() <= 1);
        let is_of_list = matches!(&call.callee, Expr::Member(_, name, _) if matches!(&**name, "map" | "filter" | "reduce" | "from" | "find" | "sort"));
        self.function().is_some() && is_plain(&call.callee) && !is_of_list
    }

    /// Whether its name warns callers off. `__getitem__` and its like are called by the language itself.
    pub fn looks_private(&self) -> bool {
        self.short_name().starts_with('_') && !self.short_name().ends_with("__")
    }

    pub fn is_callable(&self) -> bool {
        use SymbolKind::*;
        matches!(self.kind, Function | Method | Getter | Constructor)
    }

    /// Whether it is a value that calls can change.
    pub fn holds_state(&self) -> bool {
        let container = match &self.body {
            Expr::List(_) | Expr::Record(_) => true,
            Expr::Cast(to, _) => &**to == "set",
            Expr::Call(call) => call.constructs || self.function().is_none(),
            _ => false,
        };
        self.kind == SymbolKind::Value && (self.reassignable || container)
    }

    pub fn same_code(&self, other: &Self) -> bool {
        self.tokens.iter().map(|token| token.hash).eq(other.tokens.iter().map(|token| token.hash))
    }

    pub fn fingerprint(&self) -> u32 {
        hash_of(self.tokens.iter().map(|token| token.hash).collect::<Vec<_>>())
    }

    /// The member names and text that it mentions.
    pub fn vocabulary(&self) -> impl Iterator<Item = &Name> {
        let texts = self.body.literals().into_iter().filter_map(|literal| match literal {
            Literal::Text(text) => Some(text),
            _ => None,
        });
        self.uses.iter().flat_map(|used| &used.reference.path).chain(texts)
    }
}

impl Outline {
    /// A file that is not code, as one symbol.
    pub fn data(name: &str, body: Expr, tokens: Vec<Token>, last_line: u32) -> Self {
        let symbol = Symbol::new(name.into(), SymbolKind::Data, body);
        let mut outline = Self { default_is_module: true, open_exports: true, ..Self::default() };
        outline.exports.insert(DEFAULT.into(), Reference::global(&symbol.name));
        outline.add(Symbol { tokens, address: vec![EXPORTS.into()], lines: 1..=last_line, ..symbol });
        outline
    }

    /// A file whose contents cannot be read as code.
    pub fn opaque(path: &str, contents: impl Hash) -> Self {
        let tokens = vec![Token { hash: hash_of(contents), line: 1 }];
        Self { partial: true, ..Self::data(super::file_name(path), Expr::NOTHING, tokens, 1) }
    }

    /// For source, whether it was too large or too deep to read.
    pub fn is_opaque(&self) -> bool {
        self.symbols.iter().any(|symbol| symbol.kind == SymbolKind::Data)
    }

    /// A later symbol takes the name, as it would at run time.
    ///
    /// A method and a static member can both live under one name. Then the method has it, and answers for both.
    pub fn add(&mut self, mut symbol: Symbol) {
        match self.by_name.get(&symbol.name) {
            Some(&index) => {
                let earlier = &mut self.symbols[index];
                let is_method = |it: &Symbol| it.kind == SymbolKind::Method;
                let is_static = |it: &Symbol| matches!(it.kind, SymbolKind::Function | SymbolKind::Value);
                let share_name = is_method(earlier) && is_static(&symbol) || is_static(earlier) && is_method(&symbol);
                if !share_name || is_method(&symbol) {
                    std::mem::swap(earlier, &mut symbol);
                }
                if share_name {
                    earlier.tokens.extend(symbol.tokens);
                    earlier.uses.extend(symbol.uses);
                }
            }
            None => {
                self.by_name.insert(symbol.name.clone(), self.symbols.len());
                self.symbols.push(symbol);
            }
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn get(&self, name: &str) -> Option<&Symbol> {
        self.position(name).map(|index| &self.symbols[index])
    }

    pub(super) fn positions_of_members(&self, owner: &str) -> &[usize] {
        let index = || {
            let mut by_owner: FxHashMap<Name, Vec<usize>> = FxHashMap::default();
            for (position, symbol) in self.symbols.iter().enumerate() {
                symbol.owner.iter().for_each(|owner| by_owner.entry(owner.clone()).or_default().push(position));
            }
            by_owner
        };
        self.by_owner.get_or_init(index).get(owner).map_or(&[], Vec::as_slice)
    }

    /// The smallest symbol around a line.
    pub fn at_line(&self, line: u32) -> Option<&Symbol> {
        let around = self.symbols.iter().filter(|symbol| symbol.lines.contains(&line));
        around.min_by_key(|symbol| symbol.lines.end() - symbol.lines.start())
    }

    /// Makes each import part of the code that uses it, so that pointing it elsewhere changes that code.
    pub fn seal(mut self) -> Self {
        for symbol in &mut self.symbols {
            for used in &symbol.uses {
                if let Root::Global(name) = &used.reference.root
                    && let Some(import) = self.imports.get(name)
                {
                    let hash = match &import.target.root {
                        Root::Module(specifier) => hash_of((without_extension(specifier), &import.target.path)),
                        _ => hash_of(&import.target),
                    };
                    symbol.tokens.push(Token { hash, line: used.line });
                }
            }
        }
        self
    }
}
