//! The search for inputs: examples, a fixed sample, and then rounds guided by coverage.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bench::Bench;
use super::cause::{Suspicion, differs_beneath, suspect};
use super::course::Checkpoints;
use super::goals::Goals;
use super::novelty::{new_numbers, new_words};
use super::recipes::recipe;
use super::sources::Sources;
use crate::code::{Key, Name, SymbolKind, extension, folders_above, hash_of, within};
use crate::engine::examine::{Lab, expression};
use crate::error::Result;
use crate::inputs::{Call, Callee, Case, Examples, Generator, Mode, Recipe, Value};
use crate::judge::{Course, FORK, MERGE, Origin, Severity, Subject, Trial, of_side, signal};
use crate::overlap::{Meeting, Role, Side};
use crate::run::Fault;

const FIRST_SAMPLE: usize = 12;
const ROUND: usize = 32;
/// Rounds after the sample: for a plain call, for rivals, sequences or a change that broke other callers, and while a needed line has not run.
const ROUNDS: [usize; 3] = [1, 7, 20];
/// How many of the latest finds each round also tries at greater lengths.
const REPEATED: usize = 3;
const ROUNDS_AFTER_A_FIND: usize = 3;
const MAX_PATTERNS: usize = 28;

pub struct Search<'s> {
    pub meeting: &'s Meeting,
    pub examples: &'s Examples,
    pub cases: Vec<Case>,
    pub trials: Vec<Trial>,
    pub recipe: Recipe,
    given: Vec<(Case, Origin)>,
    tried: FxHashSet<u32>,
    /// The cases worth varying, and those on which each side's change shows.
    promising: Vec<usize>,
    showing: [Vec<usize>; 2],
    covered: FxHashSet<u32>,
    work: usize,
    /// How many cases were made, repeats included.
    made: usize,
    new_words: [BTreeSet<Name>; 2],
    new_numbers: [Vec<f64>; 2],
    own_checkpoints: Checkpoints,
}

/// Bounds the search in large programs, in checkpoints passed and the size of the cases, which is the same on every machine.
///
/// Where there are many meetings, most run the same changes, so each gets less.
pub fn most_work(meetings: usize) -> usize {
    match meetings {
        0..=6 => 200_000,
        7..=16 => 100_000,
        _ => 40_000,
    }
}

impl<'s> Search<'s> {
    pub fn new(
        lab: &Lab,
        meeting: &'s Meeting,
        examples: &'s Examples,
        sources: &Sources,
        bench: &Bench,
        recorded: &[Vec<Value>],
    ) -> Self {
        let (comparison, target) = (bench.comparison, &meeting.target);
        let (roles, is_new) = match bench.subject {
            Subject::Added(author) => ([Role::Of(Side::BOTH[author]), Role::Merge], true),
            _ => ([Role::Merge, Role::Fork], false),
        };
        let mut recipe = recipe(comparison, roles, target, meeting, examples);
        let [of_a, of_b] = Side::BOTH.map(|side| new_words(comparison, meeting, side));
        recipe.new_words = of_a.union(&of_b).cloned().collect();
        let statements = meeting
            .causes
            .iter()
            .filter(|cause| cause.symbol.kind == SymbolKind::Statement && cause.symbol.file != target.file);
        recipe.preload = statements.map(|cause| cause.symbol.key()).collect();
        let origin =
            |source| if sources.is_authored(meeting, source, is_new) { Origin::Authored } else { Origin::Guided };
        let mut given: Vec<_> = recipe.examples.iter().map(|(case, source)| (case.clone(), origin(source))).collect();
        let mut generator = Generator::new(&recipe, Mode::Sample, 1);
        for args in recorded {
            let mut case = generator.case();
            case.calls[case.target].args = args.clone();
            given.push((case, Origin::Guided));
        }
        for call in lab
            .request
            .calls
            .iter()
            .filter(|call| *call.file == *target.file || call.code.contains(target.short_name()))
        {
            let callee = Callee::Code { file: call.file.as_str().into(), code: expression(&call.code).into() };
            given.push((Case::of(Call::new(callee, Vec::new())), Origin::Guided));
        }
        // A word that both sides bring in is no option of either's.
        Self {
            meeting,
            examples,
            cases: Vec::new(),
            trials: Vec::new(),
            recipe,
            given,
            tried: FxHashSet::default(),
            promising: Vec::new(),
            showing: Default::default(),
            covered: FxHashSet::default(),
            work: 0,
            made: 0,
            new_words: [&of_a - &of_b, &of_b - &of_a],
            new_numbers: Side::BOTH.map(|side| new_numbers(comparison, meeting, side)),
            own_checkpoints: Checkpoints::of(comparison, &*bench.session.driver, meeting).unwrap_or_default(),
        }
    }

    /// Searches until a conflict shows or the budget is spent, and gives the gravest thing found.
    pub fn run(&mut self, bench: &mut Bench, goals: &Goals, most_work: usize) -> Result<Option<Suspicion>> {
        let sample = |search: &Self, seed, count| {
            let mut generator = Generator::new(&search.recipe, Mode::Sample, seed);
            (0..count).map(|_| (generator.case(), Origin::Sample)).collect::<Vec<_>>()
        };
        let first = [std::mem::take(&mut self.given), sample(self, 0, FIRST_SAMPLE)].concat();
        self.try_cases(bench, goals, first)?;
        self.load_entry_if_it_helps(bench, goals)?;
        let signals = self.trials.iter().filter(|trial| signal(bench.subject, trial).is_some()).count();
        let is_plain = 4 * signals >= 3 * self.trials.len();
        let loads = self
            .trials
            .iter()
            .any(|trial| !matches!(trial.outcomes[MERGE].fault, Some(Fault::Load(_) | Fault::Blocked(_))));
        let mut measured = FxHashMap::default();
        if is_plain || !loads || self.recipe.is_constant() {
            let suspicion = suspect(bench, self, goals, &mut measured)?;
            if !is_plain || !loads || suspicion.as_ref().is_some_and(|it| it.ruling.severity == Severity::Conflict) {
                return Ok(suspicion);
            }
        }
        let mut unmet = goals.unmet(&self.trials).len();
        bench.watches_patterns = unmet > 0;
        self.try_cases(bench, goals, sample(self, 2, ROUND))?;
        let is_wide = !matches!(bench.subject, Subject::Added(_))
            || self.cases.iter().any(|case| case.calls.len() > 1)
            || self
                .meeting
                .foreign_causes()
                .take(4)
                .any(|cause| bench.comparison.adapted_users(cause.side, &cause.symbol))
            || differs_beneath(bench, self, &mut measured)?;
        let returns = |trial: &Trial| {
            trial.outcomes[MERGE].calls.get(trial.target).is_some_and(|it| it.get("returned").is_some())
        };
        self.recipe.passes_results_on = !self.trials.iter().any(returns);
        let (mut idle_rounds, mut last_round) = (0, 0);
        for round in 0..ROUNDS[2] {
            self.learn_patterns(bench);
            let known = self.covered.len();
            self.try_cases(bench, goals, self.guided(round as u64))?;
            idle_rounds = if self.covered.len() > known { 0 } else { idle_rounds + 1 };
            let suspicion = suspect(bench, self, goals, &mut measured)?;
            let unmet_now = goals.unmet(&self.trials).len();
            let is_needed = (unmet_now > 0 || suspicion.is_none() && !goals.unmet_wishes(&self.trials).is_empty())
                && (idle_rounds < 10 && self.trials.iter().any(Trial::is_valid) || round < 4);
            // The input that first reaches a line is only the start of what can be tried there.
            last_round = if std::mem::replace(&mut unmet, unmet_now) > unmet_now {
                round + ROUNDS_AFTER_A_FIND
            } else {
                last_round
            };
            let has_strayed = self.trials.iter().any(|trial| trial.course != Course::Same);
            let wanted = ROUNDS
                [usize::from(is_wide || has_strayed || idle_rounds < 2 && (round > 0 || goals.has_more(&self.trials)))];
            let is_done = round + 1 >= wanted && round >= last_round && !is_needed
                || round + 1 == ROUNDS[2]
                || self.work > most_work
                || bench.session.is_spent();
            if is_done || suspicion.as_ref().is_some_and(|it| it.ruling.severity == Severity::Conflict) {
                return Ok(suspicion);
            }
        }
        Ok(None)
    }

    /// A library's modules may work only once its entry point has registered their parts with each other.
    fn load_entry_if_it_helps(&mut self, bench: &mut Bench, goals: &Goals) -> Result<()> {
        let valid = |trials: &[Trial]| trials.iter().filter(|trial| trial.is_valid()).count();
        let (merge, file) = (bench.comparison.merge(), &self.meeting.target.file);
        let mut entries = folders_above(file).map(|folder| within(folder, &format!("index.{}", extension(file))));
        let entry = entries.find(|entry| merge.blob(entry).is_some()).filter(|entry| **entry != **file);
        let Some(entry) = entry.filter(|_| 2 * valid(&self.trials) < self.trials.len()) else { return Ok(()) };
        let preload = [vec![Key { file: entry.into(), name: "".into() }], self.recipe.preload.clone()].concat();
        let again = self.cases.iter().zip(&self.trials);
        let again: Vec<_> =
            again.map(|(case, trial)| (Case { preload: preload.clone(), ..case.clone() }, trial.origin)).collect();
        if valid(&bench.trials(&again.iter().map(|(case, _)| case).collect::<Vec<_>>())?) > valid(&self.trials) {
            (self.recipe.preload, self.cases, self.trials) = (preload, Vec::new(), Vec::new());
            (self.promising, self.showing, self.covered) = Default::default();
            self.try_cases(bench, goals, again)?;
        }
        Ok(())
    }

    fn learn_patterns(&mut self, bench: &mut Bench) {
        bench.watches_patterns = false;
        for pattern in bench.session.patterns.drain(..).map(Name::from) {
            if !self.recipe.patterns.contains(&pattern) && self.recipe.patterns.len() < MAX_PATTERNS {
                self.recipe.patterns.insert(0, pattern);
            }
        }
    }

    fn guided(&self, round: u64) -> Vec<(Case, Origin)> {
        let (mut generator, mut rng) =
            (Generator::new(&self.recipe, Mode::Guided, 100 + round), fastrand::Rng::with_seed(round));
        let mut next = |index: usize| {
            // Later finds lie deeper, so they are picked more often.
            let mut pick = |among: &[usize]| {
                Some(&self.cases[*among.get(rng.usize(0..among.len().max(1)).max(rng.usize(0..among.len().max(1))))?])
            };
            let (one, other) = (pick(&self.showing[index / 4 % 2]), pick(&self.showing[1 - index / 4 % 2]));
            match (index % 4, pick(&self.promising), one.zip(other)) {
                (1, _, Some((one, other))) if one.calls[one.target].callee == other.calls[other.target].callee => {
                    let mut child = one.clone();
                    generator.cross(&mut child, other);
                    child
                }
                (2, Some(parent), _) => generator.vary(one.unwrap_or(parent)),
                (3, Some(parent), _) => generator.vary(parent),
                _ => generator.case(),
            }
        };
        let latest = self.promising.iter().rev().take(REPEATED).map(|&index| &self.cases[index]);
        let longer = latest.flat_map(|case| [2, 32].map(|times| case.repeated(times))).flatten();
        (0..ROUND).map(&mut next).chain(longer).map(|case| (case, Origin::Guided)).collect()
    }

    fn try_cases(&mut self, bench: &mut Bench, goals: &Goals, mut cases: Vec<(Case, Origin)>) -> Result<()> {
        self.made += cases.len();
        cases.retain(|(case, origin)| {
            self.tried.insert(hash_of((serde_json::to_vec(case).unwrap_or_default(), *origin == Origin::Sample)))
        });
        let trials = bench.trials(&cases.iter().map(|(case, _)| case).collect::<Vec<_>>())?;
        let start = self.trials.len();
        for ((case, origin), trial) in cases.into_iter().zip(trials) {
            let is_supplied = matches!(case.calls[0].callee, Callee::Code { .. });
            let own = self.meeting.causes.iter().position(|cause| cause.symbol == self.meeting.target);
            if is_supplied
                && own.is_some_and(|own| !goals.passes(&trial, own))
                && signal(bench.subject, &trial).is_none()
            {
                continue;
            }
            tracing::trace!(
                case = bench.session.driver.print(&case),
                merged = crate::judge::show(&trial.outcomes[MERGE], trial.target)
            );
            let (index, known) = (self.cases.len(), self.covered.len());
            self.work +=
                trial.outcomes.iter().map(|it| it.hits.len() + it.load_hits.len()).sum::<usize>() + case.size();
            // A line that the merge made unreachable still runs on its own side.
            self.covered.extend(trial.outcomes.iter().flat_map(|it| &it.hits));
            if !is_supplied {
                self.promising.extend((self.covered.len() > known).then_some(index));
                (0..2)
                    .filter(|&side| trial.is_valid() && trial.shows(side))
                    .for_each(|side| self.showing[side].push(index));
            }
            self.trials.push(Trial { origin, uses_new: self.uses_new(&case), ..trial });
            self.cases.push(case);
        }
        self.own_checkpoints.mark(&mut self.trials, self.made);
        if !matches!(bench.subject, Subject::Added(_)) {
            let usual = self.usual_checkpoints();
            for trial in &mut self.trials[start..] {
                let result =
                    |world: usize| trial.outcomes[world].calls.get(trial.target).and_then(|it| it["returned"].as_f64());
                let pins = |side: usize| {
                    let spelled = |number: f64| self.new_numbers[side].contains(&number);
                    result(of_side(side))
                        .zip(result(FORK))
                        .is_some_and(|(own, fork)| own != fork && spelled(own) && !spelled((own - fork).abs()))
                };
                trial.is_pinned = pins(0) || pins(1);
                trial.takes_new_branch = Side::BOTH.map(|side| goals.takes_new_branch(trial, side, &usual));
            }
        }
        Ok(())
    }

    /// The checkpoints that most valid inputs pass.
    fn usual_checkpoints(&self) -> FxHashSet<u32> {
        let valid: Vec<_> = self.trials.iter().filter(|trial| trial.is_valid()).take(2 * ROUND).collect();
        let mut counts = FxHashMap::<u32, usize>::default();
        valid
            .iter()
            .flat_map(|trial| &trial.outcomes[MERGE].hits)
            .for_each(|hit| *counts.entry(*hit).or_default() += 1);
        counts.into_iter().filter(|(_, count)| 2 * count > valid.len()).map(|(hit, _)| hit).collect()
    }

    fn uses_new(&self, case: &Case) -> [bool; 2] {
        let params = self.meeting.target.function().into_iter().flat_map(|function| &function.params);
        let passed = params
            .zip(&case.calls[case.target].args)
            .filter(|(_, arg)| !matches!(arg, Value::Undefined | Value::Bool(false) | Value::Keyword(..)));
        let words: Vec<_> = case.words().into_iter().chain(passed.map(|(param, _)| &param.name)).collect();
        self.new_words.each_ref().map(|new| words.iter().any(|word| new.contains(*word)))
    }
}
