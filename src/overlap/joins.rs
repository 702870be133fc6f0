//! Code that neither side touched, and that reaches a change of each.

use std::collections::{BTreeMap, VecDeque};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::meetings::is_product_code;
use super::{Comparison, Graph, Importers, Side};
use crate::code::{Key, Sym, SymbolKind, is_test_code};

/// Two changes to common helpers come together in hundreds of functions, all in the same way.
const MAX_PER_PAIR: usize = 4;

/// The lowest functions at which a change of each side comes together.
pub fn untouched_joiners<'c>(
    comparison: &'c Comparison,
    graph: &Graph,
    importers: &dyn Fn() -> &'c Importers<'c>,
) -> Vec<Sym> {
    // Untouched code cannot use what is new, unless it inherits it.
    let edited = Side::BOTH.map(|side| {
        let is_used = |it: &&Sym| it.kind == SymbolKind::Statement || it.owner.is_some() || !comparison.is_new(it);
        let is_code =
            |it: &&Sym| it.kind != SymbolKind::Data || it.file.ends_with(".json") && !it.name.starts_with("package");
        comparison.changed(side).filter(|it| is_product_code(it)).filter(is_used).filter(is_code).collect::<Vec<_>>()
    });
    if edited.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let [above_a, above_b] = edited.each_ref().map(|symbols| importers().above(symbols.iter().map(|it| &*it.file)));
    let shared: Vec<_> = above_a.keys().filter(|file| above_b.contains_key(*file) && !is_test_code(file)).collect();
    let candidates: Vec<Sym> = shared.par_iter().flat_map_iter(|file| graph.world.symbols(file)).collect();

    let mut callers: FxHashMap<Key, Vec<Key>> = FxHashMap::default();
    let mut seen: FxHashSet<Key> = candidates.iter().map(Sym::key).collect();
    let mut pending = candidates.clone();
    while let Some(symbol) = pending.pop() {
        for edge in graph.edges(&symbol).to.iter().filter(|edge| !edge.loose) {
            callers.entry(edge.target.key()).or_default().push(symbol.key());
            let leads_on = above_a.contains_key(&*edge.target.file) || above_b.contains_key(&*edge.target.file);
            if leads_on && seen.insert(edge.target.key()) {
                pending.push(edge.target.clone());
            }
        }
    }
    let [from_a, from_b] =
        edited.map(|symbols| symbols.iter().map(|it| distances(it.key(), &callers)).collect::<Vec<_>>());
    let is_untouched = |it: &Sym| Side::BOTH.into_iter().all(|side| !comparison.has_changed(side, it));
    let mut joiners = BTreeMap::new();
    for (a, b) in from_a.iter().flat_map(|a| from_b.iter().map(move |b| (a, b))) {
        let joined = |key: &Key| a.get(key).copied().zip(b.get(key).copied());
        let mut found: Vec<_> = a.keys().filter_map(|key| Some((joined(key)?, key))).collect();
        found.sort_by_key(|&((to_a, to_b), key)| (to_a + to_b, key));
        let mut taken = 0;
        for ((to_a, to_b), symbol) in
            found.into_iter().filter_map(|(distance, key)| Some((distance, graph.world.get(key)?)))
        {
            let is_lower =
                |below: &Sym| below.is_callable() && joined(&below.key()).is_some_and(|(a, b)| a < to_a && b < to_b);
            let is_above_another = || graph.edges(&symbol).to.iter().any(|edge| !edge.loose && is_lower(&edge.target));
            // Every method reaches its constructor, which says nothing about the method.
            let only_constructs = || {
                let edges = graph.edges(&symbol);
                let mut own = edges.to.iter().filter(|edge| Some(&edge.target.name) != symbol.owner.as_ref());
                !own.any(|edge| a.contains_key(&edge.target.key()) || b.contains_key(&edge.target.key()))
            };
            if taken < MAX_PER_PAIR
                && symbol.is_callable()
                && is_product_code(&symbol)
                && is_untouched(&symbol)
                && !is_above_another()
                && !only_constructs()
            {
                joiners.insert(symbol.key(), symbol);
                taken += 1;
            }
        }
    }
    joiners.into_values().collect()
}

/// How far each user of `start` is from it.
fn distances(start: Key, callers: &FxHashMap<Key, Vec<Key>>) -> FxHashMap<Key, usize> {
    let mut found = FxHashMap::from_iter([(start.clone(), 0)]);
    let mut pending = VecDeque::from([(start, 0)]);
    while let Some((key, distance)) = pending.pop_front() {
        for caller in callers.get(&key).into_iter().flatten() {
            if !found.contains_key(caller) {
                found.insert(caller.clone(), distance + 1);
                pending.push_back((caller.clone(), distance + 1));
            }
        }
    }
    found
}
