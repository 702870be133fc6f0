//! Turns the statements of a module into symbols.

use std::mem::take;
use std::sync::Arc;

use super::expressions::text_of;
use super::imports::{imported, is_import};
use super::scopes::{Lowering, bound_names, last_name, target_names, unwrapped};
use super::{tokens, types};
use crate::code::cst::Node;
use crate::code::{Expr, Import, Name, Outline, Reference, Root, Symbol, SymbolKind, Token, uses_in};

/// Decorators that leave a function's parameters as they are.
const TRANSPARENT: [&str; 14] = [
    "staticmethod",
    "classmethod",
    "property",
    "cached_property",
    "setter",
    "deleter",
    "abstractmethod",
    "override",
    "final",
    "cache",
    "lru_cache",
    "contextmanager",
    "asynccontextmanager",
    "atomic",
];

/// The special methods that callers use as they would any other.
const OPERATORS: [&str; 8] =
    ["__call__", "__contains__", "__delitem__", "__getitem__", "__init__", "__iter__", "__len__", "__setitem__"];

/// The names that lead from the module to the class being read. It is empty at the top level.
pub type Owner<'o> = &'o [Name];

pub fn definition(node: Node) -> Node {
    node.field("definition").unwrap_or(node)
}

pub fn decorators(node: Node) -> impl Iterator<Item = Node> {
    node.children().filter(|part| part.kind() == "decorator")
}

pub fn is_decorated(node: Node, names: &[&str]) -> bool {
    decorators(node).any(|decorator| names.contains(&last_name(decorator)))
}

/// The assignment that a statement is.
pub fn assignment(statement: Node) -> Option<Node> {
    statement.first().filter(|it| statement.kind() == "expression_statement" && it.kind() == "assignment")
}

impl<'t> Lowering<'t> {
    pub fn module(mut self, root: Node<'t>, has_errors: bool) -> Outline {
        self.block(root, &[]);
        for name in take(&mut self.rebound) {
            self.variable(name);
        }
        let mut outline = self.outline;
        let declared = outline.symbols.iter().filter(|it| it.owner.is_none() && it.kind != SymbolKind::Statement);
        let names: Vec<_> = declared.map(|it| &it.name).chain(outline.imports.keys()).cloned().collect();
        outline.exports = names.into_iter().map(|name| (name.clone(), Reference::global(&name))).collect();
        outline.open_exports = has_errors || outline.get("__getattr__").is_some();
        (outline.partial, outline.is_strict_module, outline.stars_in_scope) = (has_errors, true, true);
        outline.seal()
    }

    /// The body of the module or of a class.
    pub fn block(&mut self, body: Node<'t>, owner: Owner) {
        let declared = body.children().filter_map(plainly_declared);
        self.note_doubles(if owner.is_empty() { "declaration" } else { "member" }, declared.collect());
        body.children().for_each(|statement| self.declare(statement, owner));
    }

    fn declare(&mut self, node: Node<'t>, owner: Owner) {
        match definition(node).kind() {
            "function_definition" if is_decorated(node, &["overload"]) => {}
            "function_definition" => self.declare_function(node, owner),
            "class_definition" => self.class(node, owner),
            "pass_statement" | "global_statement" => {}
            _ if tokens::is_prose(node) || node.text() == "..." => {}
            _ if is_import(node) => self.import(node),
            "type_alias_statement" => {
                let declared = self.declared_type(node.field("right"));
                let symbol =
                    self.symbol(owner, node.field("left").map_or("", last_name), SymbolKind::Type, Expr::NOTHING, node);
                self.add(Symbol { declared, tokens: tokens::of_type(node), ..symbol });
            }
            "if_statement" if node.field_text("condition").contains("__name__") => {
                let body = self.in_function(Vec::new(), node, |this| this.expr(node));
                self.load_statement(node, body);
            }
            "if_statement" | "try_statement" | "ERROR" => self.conditional(node, owner),
            _ if assignment(node).is_some_and(|it| self.assigned(it, owner)) => {}
            _ => {
                let (mut names, mut statements) = (Vec::new(), Vec::new());
                bound_names(node, &mut names, &mut statements);
                statements.into_iter().filter(|it| is_import(*it)).for_each(|import| self.import(import));
                names.into_iter().filter(|_| owner.is_empty()).for_each(|name| self.variable(name));
                let body = self.expr(node);
                self.load_statement(node, body);
            }
        }
    }

    /// What an `if` or `try` declares is declared, and its conditions become part of that.
    fn conditional(&mut self, node: Node<'t>, owner: Owner) {
        let outer = self.guards.len();
        self.guards.push(node.field("condition").or(node.parts().next()).unwrap_or(node));
        for part in node.children() {
            match part.kind() {
                "block" => self.block(part, owner),
                kind if kind.ends_with("_clause") => self.conditional(part, owner),
                kind if kind.ends_with("_statement") || kind.ends_with("_definition") => self.declare(part, owner),
                _ => {}
            }
        }
        self.guards.truncate(outer);
    }

    fn import(&mut self, node: Node<'t>) {
        if node.has("wildcard_import") {
            self.outline.star_exports.push(node.field_text("module_name").into());
        }
        for import in imported(node) {
            if let (true, Root::Module(loaded)) = (import.loaded != import.target, import.loaded.root) {
                self.outline.bare_imports.push((loaded, import.line));
            }
            // Of `try: import a` and `except: import b as a`, the first is the one that counts.
            if self.guards.is_empty() || !self.outline.imports.contains_key(import.local) {
                let entry =
                    Import { target: import.target, line: import.line, checked_on_load: self.guards.is_empty() };
                self.outline.imports.insert(import.local.into(), entry);
            }
        }
    }

    /// A name of the module that a statement or a function assigns to.
    fn variable(&mut self, name: Node<'t>) {
        if let Some(index) = self.outline.position(name.text()) {
            self.outline.symbols[index].reassignable = true;
        } else if !self.outline.imports.contains_key(name.text()) {
            let symbol = Symbol::new(name.text().into(), SymbolKind::Value, Expr::NOTHING);
            self.outline.add(Symbol { reassignable: true, lines: name.lines(), ..symbol });
        }
    }

    fn load_statement(&mut self, node: Node<'t>, body: Expr) {
        let head = match node.first().filter(|call| call.kind() == "call" && call.field_text("function").len() < 40) {
            Some(call) => {
                let label = call.field("arguments").and_then(Node::first).and_then(text_of).filter(|it| it.len() < 40);
                format!("{}({})", call.field_text("function"), label.map_or(String::new(), |it| format!("{it:?}")))
            }
            None => node
                .text()
                .lines()
                .next()
                .unwrap_or_default()
                .split(" = ")
                .next()
                .unwrap_or_default()
                .chars()
                .take(40)
                .chain(" …".chars())
                .collect(),
        };
        let symbol = self.symbol(&[], &self.unused_name(&head), SymbolKind::Statement, body, node);
        self.add(Symbol { address: Vec::new(), ..symbol });
    }

    fn unused_name(&self, head: &str) -> String {
        let mut names = (1..).map(|count| if count == 1 { head.to_owned() } else { format!("{head} #{count}") });
        names.find(|name| self.outline.get(name).is_none()).unwrap_or_default()
    }

    /// Declares the names that an assignment binds, unless it also assigns to something else.
    fn assigned(&mut self, node: Node<'t>, owner: Owner) -> bool {
        let chain: Vec<_> =
            std::iter::successors(Some(node), |it| it.field("right").filter(|it| it.kind() == "assignment")).collect();
        let targets: Vec<_> = chain.iter().filter_map(|it| it.field("left")).collect();
        if targets.iter().flat_map(|it| it.descendants()).any(|it| matches!(it.kind(), "attribute" | "subscript")) {
            return false;
        }
        let (value, hint) = (chain.last().and_then(|it| it.field("right")).map(unwrapped), node.field("type"));
        let mut names = Vec::new();
        targets.iter().for_each(|&target| target_names(target, &mut names));
        for name in names.into_iter().filter(|name| name.text() != "__all__" && name.text() != "__slots__") {
            let mut body = value.map_or(Expr::NOTHING, |value| self.expr(value));
            if targets.iter().any(|target| !target.is_leaf()) {
                body = Expr::Index(Box::new(body), Box::new(Expr::NOTHING));
            }
            let declared = self.declared_type(hint);
            let is_marked = hint.is_some_and(|hint| last_name(hint) == "TypeAlias");
            let alias = value
                .filter(|_| owner.is_empty())
                .and_then(|it| if is_marked { Some(types::read(it)) } else { types::alias(it) });
            let kind = match (&alias, &body) {
                (Some(_), _) => SymbolKind::Type,
                _ if !owner.is_empty() && hint.is_some_and(|hint| last_name(hint) != "ClassVar") => SymbolKind::Field,
                (_, Expr::Function(_)) if owner.is_empty() => SymbolKind::Function,
                _ => SymbolKind::Value,
            };
            let symbol = self.symbol(owner, name.text(), kind, body, node);
            self.add(Symbol { declared: alias.unwrap_or(declared), ..symbol });
            if let Some(call) =
                value.filter(|it| it.kind() == "call" && last_name(*it) == "namedtuple" && owner.is_empty())
            {
                self.named_tuple(name.text(), call);
            }
        }
        true
    }

    pub fn declare_function(&mut self, whole: Node<'t>, owner: Owner) {
        let (node, marked) = (definition(whole), |names: &[&str]| is_decorated(whole, names));
        let name = node.field_text("name");
        let this = Some(Reference { root: Root::This, path: Vec::new() });
        let (kind, receiver) = match name {
            _ if owner.is_empty() || marked(&["staticmethod"]) => (SymbolKind::Function, None),
            _ if marked(&["classmethod"]) => (SymbolKind::Function, Reference::dotted(owner)),
            "__init__" => (SymbolKind::Constructor, this),
            _ if marked(&["property", "cached_property"]) => (SymbolKind::Getter, this),
            _ => (SymbolKind::Method, this),
        };
        let mut body = self.function(node, receiver);
        if let Expr::Function(function) = &mut body {
            let is_wrapped = decorators(whole).any(|it| !TRANSPARENT.contains(&last_name(it)));
            let function = Arc::make_mut(function);
            function.variadic = (is_wrapped || !self.guards.is_empty()) && !function.params.is_empty();
        }
        let applied = Expr::Group(decorators(whole).map(|decorator| self.expr(decorator)).collect());
        let name = if marked(&["setter", "deleter"]) { format!("{name}=") } else { name.to_owned() };
        let mut symbol = self.symbol(owner, &name, kind, body, whole);
        symbol.uses.extend(uses_in(&applied));
        // A decorator runs on load, but what it changes is the call.
        symbol
            .tokens
            .iter_mut()
            .filter(|token| token.line > 0)
            .for_each(|token| token.line = token.line.max(node.line()));
        self.add(symbol);
        // A decorator may also register the function, which only the readers of that register can show.
        for decorator in decorators(whole).filter(|it| owner.is_empty() && !TRANSPARENT.contains(&last_name(*it))) {
            let body = self.inner(decorator);
            let title = self.unused_name(&format!("@{} {name}", last_name(decorator)));
            let symbol = self.symbol(&[], &title, SymbolKind::Statement, body, decorator);
            self.add(Symbol { address: Vec::new(), ..symbol });
        }
    }

    pub fn symbol(&mut self, owner: Owner, name: &str, kind: SymbolKind, body: Expr, node: Node<'t>) -> Symbol {
        let path: Vec<Name> = owner.iter().cloned().chain([name.into()]).collect();
        let first = definition(node).field("body").and_then(Node::first).filter(|it| tokens::is_prose(*it));
        Symbol {
            owner: (!owner.is_empty()).then(|| owner.join(".").into()),
            private: name.starts_with('_') && !OPERATORS.contains(&name),
            lines: node.lines(),
            tokens: tokens::of(node),
            type_uses: take(&mut self.type_uses),
            doc: first.and_then(Node::first).and_then(text_of).unwrap_or_default().to_string(),
            address: path.clone(),
            ..Symbol::new(path.join(".").into(), kind, body)
        }
    }

    /// A name that is declared again keeps its earlier code too, since either may be what runs.
    pub fn add(&mut self, mut symbol: Symbol) {
        for guard in self.guards.clone() {
            symbol.tokens.extend(tokens::of(guard).into_iter().map(|token| Token { line: 0, ..token }));
            symbol.uses.extend(uses_in(&self.expr(guard)));
        }
        // A fallback for a failed import does not hide the import.
        if !self.guards.is_empty()
            && symbol.kind == SymbolKind::Value
            && self.outline.imports.contains_key(&symbol.name)
        {
            return;
        }
        if let Some(earlier) = self.outline.get(&symbol.name) {
            symbol.tokens.splice(..0, earlier.tokens.iter().copied());
            symbol.uses.extend(earlier.uses.iter().cloned());
            symbol.reassignable = symbol.kind == SymbolKind::Value;
        }
        self.outline.add(symbol);
    }
}

/// The name that a statement declares outright, where a second declaration would silently replace the first.
fn plainly_declared(statement: Node) -> Option<(Name, Node)> {
    let assigned = assignment(statement).filter(|it| it.field("right").is_some()).and_then(|it| it.field("left"));
    let name = definition(statement).field("name").filter(|_| !is_import(statement)).or(assigned)?;
    let reads: Vec<_> = decorators(statement).chain(assignment(statement).and_then(|it| it.field("right"))).collect();
    let builds_on_itself =
        reads.into_iter().flat_map(Node::descendants).any(|it| it.kind() == "identifier" && it.text() == name.text());
    let is_plain = name.kind() == "identifier" && name.text() != "_" && !builds_on_itself;
    (is_plain && !is_decorated(statement, &["overload", "register", "dispatch"]))
        .then(|| (name.text().into(), statement))
}
