//! What a symbol depends on, directly and at any depth.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::state::Touched;
use crate::code::{Access, Binding, Expr, Key, Literal, Name, Root, Sym, SymbolKind, Use, World, file_name};
use crate::memo::Memo;

pub struct Graph<'w> {
    pub world: &'w World,
    /// Files that code may read by name, and not by import.
    data_files: Vec<Sym>,
    edges: Memo<Key, Arc<Edges>>,
    /// By symbol, and by how many helpers deep.
    pub(super) state: Memo<(Key, usize), Arc<Touched>>,
}

#[derive(Default)]
pub struct Edges {
    pub to: Vec<Edge>,
    /// Members read from values of unknown class, each with its line.
    pub members: Vec<(Name, u32)>,
}

pub struct Edge {
    pub target: Sym,
    pub line: u32,
    /// Running the source may never touch the target.
    pub loose: bool,
}

/// Everything that one symbol reaches, nearest first, and what is certain before what is loose.
pub struct Reach {
    pub steps: Vec<Step>,
}

pub struct Step {
    pub symbol: Sym,
    from: usize,
    /// Where the step before uses it.
    line: u32,
    pub loose: bool,
}

impl Reach {
    /// The symbols from the start to step `index`, each with the line on which it uses the next.
    pub fn chain(&self, mut index: usize) -> Vec<(Sym, u32)> {
        let mut chain = vec![(self.steps[index].symbol.clone(), self.steps[index].symbol.line())];
        while index > 0 {
            let step = &self.steps[index];
            index = step.from;
            chain.push((self.steps[index].symbol.clone(), step.line));
        }
        chain.reverse();
        chain
    }
}

impl<'w> Graph<'w> {
    pub fn new<'s>(world: &'w World, changed: impl Iterator<Item = &'s Sym>) -> Self {
        let data_files = changed.filter(|symbol| symbol.kind == SymbolKind::Data).cloned().collect();
        Self { world, data_files, edges: Memo::default(), state: Memo::default() }
    }

    pub fn edges(&self, symbol: &Sym) -> Arc<Edges> {
        self.edges.get(symbol.key(), || Arc::new(self.find_edges(symbol)))
    }

    fn find_edges(&self, symbol: &Sym) -> Edges {
        let mut edges = Edges::default();
        for used in &symbol.uses {
            self.follow(symbol, used, &mut edges);
        }
        let mut add = |target, loose| edges.to.push(Edge { target, line: symbol.line(), loose });
        for used in &symbol.type_uses {
            self.world.bind(&symbol.file, &used.reference).symbol().into_iter().for_each(|target| add(target, true));
        }
        let is_part = |member: &Sym| matches!(member.kind, SymbolKind::Constructor | SymbolKind::Field);
        if symbol.is_class() {
            symbol.members().filter(is_part).for_each(|part| add(part, false));
        }
        if matches!(symbol.kind, SymbolKind::Method | SymbolKind::Getter) || is_part(symbol) {
            symbol.parent().into_iter().for_each(|class| add(class, false));
        }
        setup_statements(symbol).into_iter().for_each(|statement| add(statement, false));
        if !self.data_files.is_empty() {
            for literal in symbol.body.literals() {
                let named = |data: &&Sym| matches!(literal, Literal::Text(text) if *file_name(text) == *data.name);
                self.data_files.iter().filter(named).for_each(|data| add(data.clone(), true));
            }
        }
        edges
    }

    fn follow(&self, user: &Sym, used: &Use, edges: &mut Edges) {
        let (line, reference) = (used.line, &used.reference);
        // A constructor that binds its methods to the instance does not run them.
        let rebinds = used.access == Access::Write || reference.path.last().is_some_and(|name| &**name == "bind");
        if rebinds && user.kind == SymbolKind::Constructor && reference.root == Root::This {
            return;
        }
        let mut add = |target, loose| edges.to.push(Edge { target, line, loose });
        let unresolved = match self.world.bind_in(user, reference) {
            Binding::Symbol(target, rest) => {
                if rest.is_empty() && target.kind == SymbolKind::Value {
                    target.members().for_each(|member| add(member, true));
                }
                // A table that only lists a function does not run it, and `table.entry` needs that entry alone.
                let is_listed = !user.is_callable()
                    && used.access == Access::Read
                    && (target.is_callable() || target.is_class() || target.wraps_function());
                let entry = rest.first().and_then(|name| self.world.entry(&target, name));
                entry.iter().for_each(|entry| add(entry.clone(), false));
                add(target, is_listed && matches!(user.body, Expr::Record(_) | Expr::List(_)) || entry.is_some());
                // A subclass may override what `this` finds.
                if reference.root == Root::This { reference.path.clone() } else { rest }
            }
            Binding::Module(file) => {
                self.world.exports(&file).into_iter().for_each(|(_, export)| add(export, true));
                Vec::new()
            }
            Binding::Unknown => {
                self.world.likely_exports(user, reference).into_iter().for_each(|export| add(export, false));
                reference.path.clone()
            }
            _ => Vec::new(),
        };
        edges.members.extend(unresolved.into_iter().map(|name| (name, line)));
    }

    /// A member of unknown class leads to that member of every class that was reached, and of `likely_classes`.
    pub fn reach(&self, start: &Sym, likely_classes: &[Sym]) -> Reach {
        self.reach_from(vec![start.clone()], likely_classes)
    }

    /// Like [`Graph::reach`], from several symbols at once.
    pub fn reach_from(&self, starts: Vec<Sym>, likely_classes: &[Sym]) -> Reach {
        let (mut certain, mut loose): (VecDeque<_>, _) =
            (starts.into_iter().map(|it| (it, 0, 0)).collect(), VecDeque::new());
        let Some((start, ..)) = certain.pop_front() else { return Reach { steps: Vec::new() } };
        let mut seen = FxHashSet::from_iter([start.key()]);
        let mut steps = vec![Step { symbol: start, from: 0, line: 0, loose: false }];
        let mut wanted: FxHashMap<Name, (usize, u32)> = FxHashMap::default();
        let mut offered: FxHashMap<Name, Vec<Sym>> = FxHashMap::default();
        let is_builtin = |member: &Sym| member.language().is_some_and(|it| it.method(member.short_name()).is_some());
        for member in likely_classes.iter().flat_map(Sym::members).filter(|member| !is_builtin(member)) {
            offered.entry(member.short_name().into()).or_default().push(member);
        }
        loop {
            let index = steps.len() - 1;
            let (symbol, edges) = (&steps[index].symbol, self.edges(&steps[index].symbol));
            for edge in &edges.to {
                let queue = if edge.loose || steps[index].loose { &mut loose } else { &mut certain };
                queue.push_back((edge.target.clone(), index, edge.line));
            }
            for (name, line) in &edges.members {
                wanted.entry(name.clone()).or_insert((index, *line));
                loose.extend(offered.remove(name).into_iter().flatten().map(|member| (member, index, *line)));
            }
            if symbol.is_class() || symbol.kind == SymbolKind::Value {
                for member in symbol.members().filter(|member| member.is_callable()) {
                    match wanted.get(member.short_name()) {
                        Some(&(from, line)) => loose.push_back((member, from, line)),
                        None => offered.entry(member.short_name().into()).or_default().push(member),
                    }
                }
            }
            let certain = std::iter::from_fn(|| certain.pop_front()).map(|next| (next, false));
            let mut pending = certain.chain(std::iter::from_fn(|| loose.pop_front()).map(|next| (next, true)));
            let Some(((symbol, from, line), loose)) = pending.find(|((symbol, ..), _)| seen.insert(symbol.key()))
            else {
                return Reach { steps };
            };
            steps.push(Step { symbol, from, line, loose });
        }
    }
}

/// The statements of its file that, on load, act on `symbol` or on an import that it uses.
fn setup_statements(symbol: &Sym) -> Vec<Sym> {
    let is_subject = |name: &Name| {
        let uses_it = || symbol.uses.iter().any(|used| used.reference.root == Root::Global(name.clone()));
        *name == symbol.name || symbol.outline.imports.contains_key(name) && uses_it()
    };
    let acts = |used: &Use| match (&used.reference.root, used.access) {
        (Root::Global(name), Access::Write | Access::WriteItem) => is_subject(name),
        (Root::Global(name), Access::Call(_)) => !used.reference.path.is_empty() && is_subject(name),
        (Root::Global(name), Access::Read) => *name == symbol.name && (symbol.holds_state() || symbol.is_class()),
        _ => false,
    };
    if symbol.kind == SymbolKind::Statement || crate::code::is_test_code(&symbol.file) {
        return Vec::new();
    }
    let statements =
        symbol.outline.symbols.iter().filter(|it| it.kind == SymbolKind::Statement && it.uses.iter().any(acts));
    statements.filter_map(|statement| symbol.neighbour(&statement.name)).collect()
}
