//! Which test files bear on a merge.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::code::{Key, Sym, World, is_dependency, is_prose, language_of};
use crate::control::Control;
use crate::engine::Tests;
use crate::engine::examine::round::Met;
use crate::overlap::{Importers, Side};
use crate::run::suites::{is_test_file, nearest_with};

/// More than this is an end-to-end suite, which `tests: all` is for.
const MAX_BLACK_BOX_TESTS: usize = 24;

#[derive(Default)]
pub struct Chosen {
    /// The comparisons that it bears on.
    pub comparisons: Vec<usize>,
    /// The meetings that it may run.
    pub reaches: BTreeSet<Key>,
    /// What one side wrote in it uses what the other changed, so it is a meeting itself.
    pub is_needed: bool,
}

fn is_runnable_test(world: &World, file: &str) -> bool {
    is_test_file(file) && language_of(file).is_some() && !is_dependency(file) && world.blob(file).is_some()
}

pub fn choose<'w>(
    tests: Tests,
    merge: &World,
    met: &[Met],
    importers: &dyn Fn() -> &'w Importers<'w>,
    control: &Control,
) -> BTreeMap<String, Chosen> {
    let mut chosen: BTreeMap<String, Chosen> = BTreeMap::new();
    if tests == Tests::None {
        return chosen;
    }
    let needs_list = tests == Tests::All || met.iter().any(|met| !met.meetings.is_empty());
    let mut all: Vec<_> =
        if needs_list { merge.files.tree.files().into_iter().map(|(path, _)| path).collect() } else { Vec::new() };
    all.retain(|file| is_runnable_test(merge, file));
    for (index, met) in met.iter().enumerate() {
        let comparison = &met.pairing.comparison;
        let mut add = |file: &str, reaches: Vec<Key>, is_needed| {
            let entry = chosen.entry(file.into()).or_default();
            entry.comparisons.extend((!entry.comparisons.contains(&index)).then_some(index));
            entry.reaches.extend(reaches);
            entry.is_needed |= is_needed;
        };
        for side in Side::BOTH {
            let files = comparison
                .files(side)
                .filter(|file| is_runnable_test(merge, file) && met.pairing.answers_for(side, file));
            files
                .filter(|_| !comparison.files(side.other()).all(is_prose))
                .for_each(|file| add(file, Vec::new(), control.is_over() || meets_other_side(met, side, file)));
        }
        if tests == Tests::All {
            all.iter().for_each(|file| add(file, Vec::new(), true));
        }
        if all.is_empty() || met.meetings.is_empty() || control.is_over() {
            continue;
        }
        let above = importers().above(met.meetings.iter().map(|meeting| &*meeting.target.file));
        let targets: Vec<Sym> = met.meetings.iter().map(|meeting| meeting.target.clone()).collect();
        let classes: Vec<_> = targets.iter().filter_map(Sym::parent).collect();
        let reached = |file: &&String| {
            if control.is_over() {
                return targets.iter().map(Sym::key).collect();
            }
            let reach = met.graph.reach_from(merge.symbols(file), &classes);
            targets
                .iter()
                .filter(|target| reach.steps.iter().any(|step| step.symbol == **target))
                .map(Sym::key)
                .collect::<Vec<_>>()
        };
        for file in black_box_tests(merge, &all, &targets) {
            add(file, targets.iter().map(Sym::key).collect(), false);
        }
        let near: Vec<_> = all.iter().filter(|file| above.contains_key(file.as_str())).collect();
        for (file, reaches) in near.iter().zip(near.par_iter().map(reached).collect::<Vec<_>>()) {
            if !reaches.is_empty() {
                add(file, reaches, false);
            }
        }
    }
    chosen
}

/// Tests that start a program may reach anything in their package, with no import to show it.
fn black_box_tests<'t>(merge: &World, tests: &'t [String], targets: &[Sym]) -> Vec<&'t String> {
    let package = |file: &str| nearest_with(&merge.files.tree, file, "package.json").map(String::from);
    let packages: BTreeSet<_> = targets.iter().map(|target| package(&target.file)).collect();
    let starts_programs = |file: &&String| {
        language_of(file).zip(merge.files.text(file)).is_some_and(|(language, text)| {
            language.specifiers(&text).iter().any(|specifier| language.starts_programs(specifier))
        })
    };
    let found: Vec<_> =
        tests.par_iter().filter(|file| packages.contains(&package(file))).filter(starts_programs).collect();
    if found.len() <= MAX_BLACK_BOX_TESTS { found } else { Vec::new() }
}

/// Whether the lines that `side` wrote in a test file use something that the other side changed.
fn meets_other_side(met: &Met, side: Side, file: &str) -> bool {
    let comparison = &met.pairing.comparison;
    let mut used = Vec::new();
    for symbol in comparison.changed(side).filter(|symbol| &*symbol.file == file) {
        let (lines, edges) = (comparison.changed_lines(side, symbol), met.graph.edges(symbol));
        used.extend(
            edges.to.iter().filter(|edge| lines.contains(&edge.line) && !edge.loose).map(|edge| edge.target.clone()),
        );
    }
    met.graph
        .reach_from(used, &[])
        .steps
        .iter()
        .any(|step| !step.loose && comparison.has_changed(side.other(), &step.symbol))
}
