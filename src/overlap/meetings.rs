//! The symbols at which the two sides' changes meet, and so must be run.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::state::{State, Touched, written_variables};
use super::{Comparison, Graph, Importers, Reach, Role, Side, joins};
use crate::code::{Key, Name, Sym, SymbolKind, is_test_code};

const MAX_COMPANIONS: usize = 10;
const MAX_ENTRIES: usize = 3;

pub struct Meeting {
    /// What is called or read.
    pub target: Sym,
    /// The one side whose code this is, unless both changed it or neither did.
    pub author: Option<Side>,
    pub causes: Vec<Cause>,
    /// Functions on the same state, to call before and after the target.
    pub companions: Vec<Sym>,
    /// A call can leave something behind for the next.
    pub stateful: bool,
    /// The functions that are known to write a module's variables.
    pub writers: Vec<Sym>,
    pub reach: Reach,
}

/// A changed symbol that bears on the target.
#[derive(Clone)]
pub struct Cause {
    pub symbol: Sym,
    pub side: Side,
    pub tie: Tie,
    /// From the target to the symbol, each with the line on which it uses the next.
    pub chain: Vec<(Sym, u32)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    /// The target is that symbol, or uses it.
    Certain,
    /// They share state.
    State,
    /// The target may use it, by a member's name or a type.
    Loose,
}

impl Meeting {
    /// Whether both sides changed the target itself.
    pub fn is_direct(&self) -> bool {
        self.causes.iter().filter(|cause| cause.symbol == self.target).count() == 2
    }

    /// The changes that the target's author did not make.
    pub fn foreign_causes(&self) -> impl Iterator<Item = &Cause> {
        self.causes.iter().filter(|cause| Some(cause.side) != self.author)
    }
}

pub(super) fn is_product_code(symbol: &Sym) -> bool {
    // What a benchmark returns is of no interest to anyone. Its links are still checked.
    let is_benchmark = symbol.file.split(['/', '.']).any(|part| matches!(part, "bench" | "benchmark" | "benchmarks"));
    let is_bundle = symbol.file.contains(".min.") || symbol.file.contains(".d.") || symbol.outline.is_minified;
    symbol.kind != SymbolKind::Type && !is_test_code(&symbol.file) && !is_bundle && !is_benchmark
}

pub(super) fn can_be_called(symbol: &Sym) -> bool {
    !symbol.short_name().starts_with('#') && !symbol.name.ends_with('=')
}

struct Finder<'c> {
    comparison: &'c Comparison,
    graph: &'c Graph<'c>,
    /// The classes in which each side changed something.
    classes: [Vec<Sym>; 2],
    /// The factories that each side changed, with the methods of what they make.
    factories: [Vec<(Sym, Vec<Name>)>; 2],
    /// The state that each side's changed functions touch.
    state: [Vec<(Sym, Arc<Touched>)>; 2],
}

/// The meetings at each changed symbol that is wanted, and in untouched code, for as long as there is time.
pub fn meetings<'c>(
    comparison: &'c Comparison,
    graph: &'c Graph<'c>,
    is_wanted: &dyn Fn(Side, &Sym) -> bool,
    importers: &dyn Fn() -> &'c Importers<'c>,
    has_time: &(dyn Fn() -> bool + Sync),
) -> Vec<Meeting> {
    let changed = |side| comparison.changed(side).filter(|symbol| is_product_code(symbol));
    if Side::BOTH.into_iter().any(|side| comparison.changed(side).next().is_none()) {
        return Vec::new();
    }
    let classes = Side::BOTH.map(|side| {
        let mut classes: Vec<_> = changed(side).filter_map(Sym::parent).filter(Sym::is_class).collect();
        classes.dedup();
        classes
    });
    let state = Side::BOTH.map(|side| {
        let acting: Vec<_> = changed(side).filter(|it| it.is_callable() || it.kind == SymbolKind::Statement).collect();
        acting.par_iter().map(|&symbol| (symbol.clone(), graph.nearby_state(symbol))).collect()
    });
    let factories = Side::BOTH.map(|side| {
        let offering = changed(side).map(|it| (it.clone(), it.methods_offered()));
        offering.filter(|(it, offered)| !offered.is_empty() && !comparison.is_new(it)).collect()
    });
    let finder = Finder { comparison, graph, classes, factories, state };
    let wanted = |side| changed(side).filter(move |symbol| symbol.kind != SymbolKind::Data && is_wanted(side, symbol));
    let starts: BTreeMap<Key, &Sym> = Side::BOTH.into_iter().flat_map(wanted).map(|it| (it.key(), it)).collect();
    let mut found: Vec<Meeting> = Vec::new();
    // The side that changed less is the likelier to be new code on top of the other.
    let smaller = Side::BOTH.into_iter().min_by_key(|&side| changed(side).count()).unwrap_or(Side::A);
    let (first, later): (Vec<&Sym>, Vec<&Sym>) =
        starts.into_values().partition(|it| comparison.has_changed(smaller, it));
    for starts in [first, later] {
        found.par_extend(starts.par_iter().filter(|_| has_time()).flat_map_iter(|symbol| finder.around(symbol)));
    }
    let joiners = if has_time() { joins::untouched_joiners(comparison, graph, importers) } else { Vec::new() };
    for joiner in joiners.into_iter().take_while(|_| has_time()) {
        found.extend(finder.around(&joiner));
    }
    found.sort_by_key(|meeting| (meeting.target.key(), std::cmp::Reverse(meeting.causes.len())));
    found.dedup_by_key(|meeting| meeting.target.key());
    found
}

impl Finder<'_> {
    /// The meeting at `symbol`, moved to its callers when nothing outside can call it.
    fn around(&self, symbol: &Sym) -> Vec<Meeting> {
        let Some(meeting) = self.at(symbol) else { return Vec::new() };
        if symbol.kind == SymbolKind::Statement {
            let readers: Vec<_> =
                meeting.companions.iter().filter_map(|reader| self.behind(reader, &meeting)).collect();
            return readers.into_iter().take(MAX_ENTRIES).chain([meeting]).collect();
        }
        if can_be_called(symbol) || symbol.kind == SymbolKind::Field {
            return vec![meeting];
        }
        let reaches = |caller: &Sym| self.graph.reach(caller, &[]).steps.iter().any(|step| step.symbol == *symbol);
        let callers = symbol.neighbours().filter(|it| it.is_callable() && can_be_called(it) && reaches(it));
        let moved: Vec<_> = callers.filter_map(|caller| self.at(&caller)).take(MAX_ENTRIES).collect();
        if moved.is_empty() { vec![meeting] } else { moved }
    }

    /// A meeting at `reader`, which sees what the statement of `meeting` registered.
    fn behind(&self, reader: &Sym, meeting: &Meeting) -> Option<Meeting> {
        let tied = |cause: &Cause| {
            let chain = std::iter::once((reader.clone(), reader.line())).chain(cause.chain.clone()).collect();
            Cause { chain, tie: Tie::Loose, ..cause.clone() }
        };
        let causes = meeting.causes.iter().map(tied).collect();
        let reach = self.graph.reach(reader, &[]);
        let fresh = Meeting {
            target: reader.clone(),
            author: None,
            causes,
            companions: Vec::new(),
            stateful: true,
            writers: Vec::new(),
            reach,
        };
        (!self.comparison.is_new(reader)).then_some(fresh)
    }

    fn at(&self, target: &Sym) -> Option<Meeting> {
        let comparison = self.comparison;
        let author = match Side::BOTH.map(|side| comparison.has_changed(side, target)) {
            [true, false] => Some(Side::A),
            [false, true] => Some(Side::B),
            _ => None,
        };
        let likely = author.map(|side| nearest_of_each_name(&self.classes[side.other() as usize], target));
        let reach = self.graph.reach(target, &likely.unwrap_or_default());
        let mut causes = Vec::new();
        for (index, step) in reach.steps.iter().enumerate().filter(|(_, step)| step.symbol.kind != SymbolKind::Type) {
            for side in Side::BOTH.into_iter().filter(|&side| comparison.has_changed(side, &step.symbol)) {
                let tie = if step.loose { Tie::Loose } else { Tie::Certain };
                causes.push(Cause { symbol: step.symbol.clone(), side, tie, chain: reach.chain(index) });
            }
        }
        if let Some(author) = author {
            self.add_factories(target, author.other(), &mut causes);
        }
        // Reading a value calls nothing that it merely holds.
        causes.retain(|cause| {
            cause.tie == Tie::Certain || target.is_callable() || target.is_class() || target.wraps_function()
        });
        let mut touched = Touched::clone(&self.graph.nearby_state(target));
        // Deeper down, state is bookkeeping that both sides share, unless a side changed the code that keeps it.
        let kept =
            causes.iter().filter(|cause| cause.tie == Tie::Certain).map(|cause| self.graph.nearby_state(&cause.symbol));
        let near: Vec<_> = kept.flat_map(|state| Touched::clone(&state)).chain(touched.clone()).collect();
        let is_beside =
            |value: &Sym| value.file == target.file || causes.iter().any(|cause| cause.symbol.file == value.file);
        let (mut variables, writers): (Vec<_>, Vec<_>) =
            written_variables(self.graph.world, &reach).into_iter().unzip();
        variables.retain(|value| {
            near.iter().any(|(state, written)| *state == State::Variable(value.key()) && (*written || is_beside(value)))
        });
        variables.extend(causes.iter().map(|cause| cause.symbol.clone()).filter(|value| value.holds_state()));
        if let Some(author) = author {
            self.add_state_causes(target, author.other(), &touched, &mut causes);
        }
        if !Side::BOTH.into_iter().all(|side| causes.iter().any(|cause| cause.side == side)) {
            return None;
        }
        causes.sort_by_key(|cause| cause.tie);
        touched.retain(|state, written| !matches!(state, State::Variable(_)) || *written);
        touched.extend(variables.iter().map(|value| (State::Variable(value.key()), true)));
        let is_plain_value = target.kind == SymbolKind::Value && target.function().is_none();
        let companions = if is_plain_value { Vec::new() } else { self.companions(target, author, &touched, &causes) };
        let stateful = !variables.is_empty() || causes.iter().any(|cause| cause.tie == Tie::State);
        Some(Meeting { target: target.clone(), author, causes, companions, stateful, writers: writers.concat(), reach })
    }

    /// A parameter may be what a changed factory makes, going by the methods that are called on it.
    fn add_factories(&self, target: &Sym, side: Side, causes: &mut Vec<Cause>) {
        let factories = &self.factories[side as usize];
        let is_telling = |name: &Name| target.language().is_some_and(|it| it.method(name).is_none());
        for called in if factories.is_empty() { Vec::new() } else { target.methods_called() } {
            let fits = |(factory, offered): &&(Sym, Vec<Name>)| {
                called.iter().all(|name| offered.contains(name))
                    && (called.iter().any(is_telling) || !called.is_empty() && factory.file == target.file)
                    && causes.iter().all(|cause| cause.symbol != *factory)
            };
            if let Some((factory, _)) = factories.iter().find(fits) {
                let chain = vec![(target.clone(), target.line()), (factory.clone(), factory.line())];
                causes.push(Cause { symbol: factory.clone(), side, tie: Tie::Certain, chain });
            }
        }
    }

    fn add_state_causes(&self, target: &Sym, side: Side, touched: &Touched, causes: &mut Vec<Cause>) {
        for (symbol, theirs) in &self.state[side as usize] {
            let is_shared = |(state, written): (&State, &bool)| {
                // A field may be written through an alias, which cannot be seen here.
                theirs.get(state).is_some_and(|theirs| *written || *theirs || matches!(state, State::Field(..)))
            };
            let known = causes.iter().position(|cause| cause.symbol == *symbol && cause.side == side);
            if touched.iter().any(is_shared) && known.is_none_or(|known| causes[known].tie == Tie::Loose) {
                let chain = vec![(target.clone(), target.line()), (symbol.clone(), symbol.line())];
                causes.retain(|cause| cause.symbol != *symbol || cause.side != side);
                causes.push(Cause { symbol: symbol.clone(), side, tie: Tie::State, chain });
            }
        }
    }

    /// The functions that share the most with the target, among those that its author's world has.
    fn companions(&self, target: &Sym, author: Option<Side>, touched: &Touched, causes: &[Cause]) -> Vec<Sym> {
        let world = self.graph.world;
        let class = Some(target.clone()).filter(Sym::is_class).or(target.parent().filter(Sym::is_class));
        let mut candidates = class
            .filter(|_| target.kind != SymbolKind::Function || target.is_class())
            .map_or_else(Vec::new, |it| world.all_members(&it));
        let members = candidates.len();
        for state in touched.keys() {
            if let State::Variable(key) = state {
                candidates.extend(world.symbols(&key.file).into_iter().filter(|it| it.kind == SymbolKind::Function));
            }
        }
        for cause in causes.iter().filter(|cause| cause.tie == Tie::State && cause.symbol.kind == SymbolKind::Function)
        {
            candidates.extend([cause.symbol.clone()].into_iter().chain(cause.symbol.neighbours()));
        }
        let home = author.filter(|_| self.comparison.is_new(target)).map_or(Role::Fork, Role::Of);
        let mut usable: Vec<(Sym, Touched)> = Vec::new();
        for (index, candidate) in candidates.into_iter().enumerate() {
            let is_public = !candidate.private && !candidate.looks_private() && can_be_called(&candidate);
            let is_call = candidate.is_callable() && candidate.kind != SymbolKind::Constructor && !candidate.is_class();
            let is_listed = candidate == *target || usable.iter().any(|(listed, _)| *listed == candidate);
            if is_public && is_call && !is_listed && is_reachable_from_outside(&candidate) {
                let mut shared = Touched::clone(&self.graph.nearby_state(&candidate));
                shared.retain(|state, _| touched.contains_key(state));
                if (!shared.is_empty() || index < members) && self.comparison.counterpart(home, &candidate).is_some() {
                    usable.push((candidate, shared));
                }
            }
        }
        // State that few functions share says more about each of them, and writing it says most.
        let sharers = |state: &State, writing: bool| {
            usable.iter().filter(|(_, theirs)| theirs.get(state).is_some_and(|written| *written || !writing)).count()
        };
        let score = |(candidate, shared): &(Sym, Touched)| {
            let is_cause = causes.iter().any(|cause| cause.symbol == *candidate && cause.tie != Tie::Loose);
            let weights = shared
                .iter()
                .map(|(state, &written)| if written { 3000 } else { 1000 } / (1 + sharers(state, written)));
            weights.max().unwrap_or(0) + 20 * shared.len().min(5) + 600 * usize::from(is_cause)
        };
        let mut ranked: Vec<_> = usable.iter().map(|it| (std::cmp::Reverse(score(it)), &it.0)).collect();
        ranked.sort_by_key(|(score, _)| *score);
        ranked.into_iter().take(MAX_COMPANIONS).map(|(_, companion)| companion.clone()).collect()
    }
}

/// A module's private functions would put its state where no caller can.
fn is_reachable_from_outside(symbol: &Sym) -> bool {
    let outline = &symbol.outline;
    symbol.owner.is_some()
        || outline.exports.is_empty()
        || outline.exports.values().any(|target| target.last_name() == Some(&symbol.name))
        || outline
            .get(crate::code::DEFAULT)
            .is_some_and(|all| all.uses.iter().any(|it| it.reference.last_name() == Some(&symbol.name)))
}

/// Of classes that share a name, as in two packages, code means the one in whose part of the tree it lies.
fn nearest_of_each_name(classes: &[Sym], target: &Sym) -> Vec<Sym> {
    let nearness = |class: &Sym| class.file.split('/').zip(target.file.split('/')).take_while(|(a, b)| a == b).count();
    let has_nearer = |class: &&Sym| classes.iter().any(|it| it.name == class.name && nearness(it) > nearness(class));
    classes.iter().filter(|class| !has_nearer(class)).cloned().collect()
}
