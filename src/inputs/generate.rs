//! Makes cases from a recipe, from a fixed seed.

use fastrand::Rng;

use super::names::{Meaning, meaning};
use super::recipe::Form;
use super::shape::{Part, Shape, Signature};
use super::{Action, Call, Callee, Case, Recipe, Value};
use crate::code::Name;

/// Past this many values, a case takes the smallest choice everywhere. Past four times as many, it stops.
pub(super) const MAX_VALUES: usize = 160;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mode {
    /// Everyday values. How often a change shows on these says how broad it is.
    Sample,
    /// Also edges, and the literals of the code.
    Guided,
}

pub struct Generator<'r> {
    pub(super) recipe: &'r Recipe,
    pub(super) rng: Rng,
    pub(super) mode: Mode,
    /// The text and numbers of this case, by name: code often needs the same key twice.
    pub(super) used: Vec<(Name, Meaning, Value)>,
    /// Its arguments so far, by parameter.
    passed: Vec<(Name, Value)>,
    pub(super) values: usize,
    pub(super) instances: usize,
    is_sequence: bool,
    /// What stands in for an open type argument.
    pub(super) item: Option<Shape>,
    /// The first case of all is the plainest.
    pub(super) is_first: bool,
}

impl<'r> Generator<'r> {
    pub fn new(recipe: &'r Recipe, mode: Mode, seed: u64) -> Self {
        let is_first = mode == Mode::Sample && seed == 0;
        Self {
            recipe,
            rng: Rng::with_seed(seed),
            mode,
            used: Vec::new(),
            passed: Vec::new(),
            values: 0,
            instances: 0,
            is_sequence: false,
            item: None,
            is_first,
        }
    }

    pub(super) fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(0..100) < percent
    }

    /// A chance that only guided cases take.
    pub(super) fn edge(&mut self, percent: u32) -> bool {
        self.mode == Mode::Guided && self.chance(percent)
    }

    pub(super) fn pick<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        self.rng.choice(items)
    }

    pub fn case(&mut self) -> Case {
        (self.used, self.passed, self.values) = (Vec::new(), Vec::new(), 0);
        let recipe = self.recipe;
        let mut calls: Vec<Call> = self.pick(&recipe.receivers).map(|form| self.call(form)).into_iter().collect();
        let made = calls.len();
        let constructs = matches!(recipe.target.callee, Callee::Construct(_));
        let has_company = !recipe.companions.is_empty() || !calls.is_empty();
        self.is_sequence = has_company;
        if has_company && !constructs && !self.is_first && self.chance(85) {
            if self.chance(30) {
                calls.extend(self.filling());
            }
            for _ in 0..self.rng.usize(1..=3) {
                let is_new = |call: &Call| {
                    call.callee != recipe.target.callee && calls.iter().all(|it| it.callee != call.callee)
                };
                let call = Some(self.companion()).filter(is_new).unwrap_or_else(|| self.companion());
                let times = if self.chance(20) { self.rng.usize(2..=5) } else { 1 };
                calls.extend(std::iter::repeat_n(Call { adopts: made > 0 && self.chance(35), ..call }, times));
            }
        }
        let target = calls.len();
        calls.push(self.call(&recipe.target));
        if let Some(first @ (Value::Text(_) | Value::Bytes(_))) = calls[target].args.first_mut()
            && recipe.passes_results_on
            && target > made
            && self.edge(70)
        {
            *first = Value::Previous(Box::new(first.clone()));
        }
        calls.extend(recipe.outward_fields.iter().map(|name| Call::new(Callee::Field(name.clone()), Vec::new())));
        if has_company {
            // Asking again what was asked before shows what the target changed.
            let mut later: Vec<_> =
                calls[made..target].iter().rev().map(|call| Call { adopts: false, ..call.clone() }).collect();
            later.dedup();
            later.truncate(if self.chance(60) { 2 } else { 0 });
            later.extend((0..self.rng.usize(usize::from(later.is_empty())..=2)).map(|_| self.companion()));
            later.extend(later.last().cloned().filter(|_| self.chance(25)));
            calls.extend(later.into_iter().filter(|call| !matches!(call.callee, Callee::Construct(_))));
        }
        let setting =
            recipe.setting.iter().filter_map(|part| Some((part.name.clone(), self.surrounding(part)?))).collect();
        self.is_first = false;
        Case { calls, target, setting, preload: recipe.preload.clone() }
    }

    /// One writer several times with other arguments, since order and counts show only among several entries.
    fn filling(&mut self) -> Vec<Call> {
        let recipe = self.recipe;
        let writers: Vec<_> = recipe.companions.iter().filter(|it| !it.signature.params.is_empty()).take(3).collect();
        let Some(writer) = self.pick(&writers) else { return Vec::new() };
        self.is_sequence = false;
        let calls = (0..self.rng.usize(2..=4)).map(|_| {
            self.used.clear();
            self.call(writer)
        });
        let calls = calls.collect();
        self.is_sequence = true;
        calls
    }

    fn surrounding(&mut self, part: &Part) -> Option<Value> {
        match (&*part.name, &part.shape) {
            ("status", shape) => {
                let named = if let Shape::Number(named) = shape { &named[..] } else { &[] };
                let statuses: Vec<_> =
                    named.iter().copied().chain([404.0, 500.0]).filter(|it| (200.0..600.0).contains(it)).collect();
                self.edge(30).then(|| Value::Number(*self.pick(&statuses).unwrap_or(&500.0)))
            }
            ("file", _) if !self.recipe.companions.is_empty() && self.chance(75) => None,
            _ => (!self.edge(10)).then(|| self.value(&part.shape, "")),
        }
    }

    /// The companions come best first, and the target may be its own.
    pub(super) fn companion(&mut self) -> Call {
        let recipe = self.recipe;
        let count = recipe.companions.len() + 1;
        let index = self.rng.usize(0..count).min(self.rng.usize(0..count + 2));
        self.call(recipe.companions.get(index).unwrap_or(&recipe.target))
    }

    pub(super) fn call(&mut self, form: &Form) -> Call {
        let mut call = Call::new(form.callee.clone(), self.arguments(&form.signature));
        let follow_ups = &form.signature.follow_ups;
        for _ in 0..if follow_ups.is_empty() { 0 } else { self.rng.usize(2..=1 + 2 * follow_ups.len().min(4)) } {
            let (method, signature) = &follow_ups[self.rng.usize(0..follow_ups.len())];
            // Calls that differ show which of them took effect.
            let used = if method.is_none() { std::mem::take(&mut self.used) } else { Vec::new() };
            call.then.push(Action { method: method.clone(), args: self.arguments(signature) });
            self.used.extend(used);
            if method.is_some() && self.chance(25) {
                call.then.push(Action { method: method.clone(), args: self.arguments(signature) });
            }
        }
        let readers = follow_ups.iter().filter(|(method, signature)| method.is_some() && signature.only_reads);
        call.then.extend(readers.map(|(method, _)| Action { method: method.clone(), args: Vec::new() }));
        call
    }

    pub(super) fn arguments(&mut self, signature: &Signature) -> Vec<Value> {
        let mut args = self.positional(&signature.params);
        if let Some(rest) = signature.rest.as_ref().filter(|_| args.len() == signature.params.len()) {
            args.extend((0..self.rng.usize(1..=3)).map(|_| self.value(&rest.shape, &rest.name)));
        }
        args
    }

    pub(super) fn positional(&mut self, params: &[Part]) -> Vec<Value> {
        let by_name = params.iter().filter(|param| matches!(param.shape, Shape::Keyword(_))).count();
        let percent = if by_name > 4 { 20 } else { 60 };
        let given: Vec<_> = params
            .iter()
            .enumerate()
            .map(|(at, param)| self.argument(param, if at == 0 { 85 } else { percent }))
            .collect();
        let count = given.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        given.into_iter().take(count).map(|value| value.unwrap_or(Value::Undefined)).collect()
    }

    pub(super) fn part(&mut self, part: &Part, percent: u32) -> Option<Value> {
        let left_out = part.rare && self.mode == Mode::Sample
            || part.optional
                && (self.values > MAX_VALUES
                    || matches!(part.shape, Shape::Never)
                    || if part.usual { self.edge(20) } else { !self.chance(percent) });
        (!left_out).then(|| self.value(&part.shape, &part.name))
    }

    /// The calls of a sequence mostly concern the same key or the same listener.
    fn argument(&mut self, param: &Part, percent: u32) -> Option<Value> {
        let is_key = self.is_sequence && self.instances == 0 && meaning(&param.name) != Meaning::Prose;
        let earlier: Vec<_> =
            self.passed.iter().filter(|(name, _)| *name == param.name).map(|(_, it)| it.clone()).collect();
        let earlier = self.pick(&earlier).cloned();
        let fresh = self.part(param, percent)?;
        let is_alike = |it: &Value| {
            matches!((it, &fresh), (Value::Text(_), Value::Text(_)) | (Value::Callback(_), Value::Callback(_)))
        };
        let value = earlier.filter(|it| is_key && is_alike(it) && self.chance(70)).unwrap_or(fresh);
        self.passed.push((param.name.clone(), value.clone()));
        Some(value)
    }
}
