//! Makes cases from a recipe, from a fixed seed.

use fastrand::Rng;

use super::names::{Meaning, meaning, singular};
use super::recipe::{Form, Method};
use super::shape::{Instance, Part, Shape, Signature};
use super::{Action, Call, Callback, Callee, Case, Recipe, Value};
use crate::code::Name;

const MAX_INSTANCE_DEPTH: usize = 3;
/// Past this many values, a case takes the smallest choice everywhere. Past four times as many, it stops.
const MAX_VALUES: usize = 160;
const DAY: f64 = 86_400_000.0;
/// The runners' clocks start here too: 2024-03-15, noon.
pub(super) const NOW: f64 = 1_710_504_000_000.0;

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
    used: Vec<(Name, Meaning, Value)>,
    /// Its arguments so far, by parameter.
    passed: Vec<(Name, Value)>,
    values: usize,
    instances: usize,
    is_sequence: bool,
    /// What stands in for an open type argument.
    item: Option<Shape>,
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

    fn positional(&mut self, params: &[Part]) -> Vec<Value> {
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

    fn part(&mut self, part: &Part, percent: u32) -> Option<Value> {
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

    fn count(&mut self, item: &Shape) -> usize {
        match self.rng.u32(0..100) {
            _ if matches!(item, Shape::Never) || self.values > MAX_VALUES => 0,
            _ if self.is_first => 2,
            0..7 => 0,
            7..22 => 1,
            22..55 => 2,
            55..80 => 3,
            80..94 => self.rng.usize(4..=6),
            _ => {
                let limit = self.pick(&self.recipe.numbers).filter(|it| (4.0..=120.0).contains(*it));
                limit
                    .filter(|_| self.mode == Mode::Guided)
                    .map_or_else(|| self.rng.usize(6..=12), |limit| *limit as usize + 1)
            }
        }
    }

    fn items(&mut self, item: &Shape, name: &str) -> Vec<Value> {
        let mut items: Vec<_> = (0..self.count(item)).map(|_| self.value(item, singular(name))).collect();
        if self.edge(12) {
            items.extend(self.pick(&items).cloned());
        }
        items
    }

    fn entries(&mut self, key: &Shape, value: &Shape, name: &str) -> Vec<(Value, Value)> {
        let mut entries: Vec<(Value, Value)> = Vec::new();
        for _ in 0..self.count(value).min(4) {
            let key = self.value(key, "key");
            if entries.iter().all(|(known, _)| *known != key) {
                entries.push((key, self.value(value, singular(name))));
            }
        }
        entries
    }

    pub(super) fn value(&mut self, shape: &Shape, name: &str) -> Value {
        self.values += 1;
        match shape {
            _ if self.values > 4 * MAX_VALUES => Value::Undefined,
            Shape::Any => self.anything(name),
            Shape::Never => Value::Null,
            Shape::Number(named) => self.remembered(name, false, |this| Value::Number(this.number(named, name))),
            Shape::Text(hints) => self.remembered(name, true, |this| Value::text(this.text(hints, name))),
            Shape::Bool => Value::Bool(self.rng.bool()),
            Shape::BigInt => Value::BigInt(self.number(&[], name) as i64),
            Shape::Date => Value::Date(self.instant()),
            Shape::Bytes => Value::Bytes(self.word().into()),
            Shape::Regex => Value::Regex(self.pick(&["a", "^[a-z]+$", "\\d+"]).copied().unwrap_or_default().into()),
            Shape::Error => Value::Error("failed".into()),
            Shape::Url => Value::Url(self.by_meaning(Meaning::Url).into()),
            Shape::Exactly(value) => Value::Fixed(Box::new(value.clone())),
            Shape::Either(all) => {
                let is_rare = |shape: &Shape| matches!(shape, Shape::Rare(_));
                let is_empty = |shape: &Shape| matches!(shape, Shape::Exactly(Value::Null | Value::Undefined));
                // Making an instance may fail, which is a waste where nothing is read from it.
                let is_idle = |shape: &Shape| matches!(shape, Shape::Instance(it) if it.wanted.is_empty());
                if let Some(nothing) =
                    all.iter().find(|it| is_empty(it)).filter(|_| all.iter().any(is_idle) && self.chance(75))
                {
                    return self.value(nothing, name);
                }
                let (rare, empty) = (self.edge(50), self.chance(40));
                let usable: Vec<_> =
                    all.iter().filter(|it| (rare || !is_rare(it)) && (empty || !is_empty(it))).collect();
                let chosen = self.pick(&usable).copied().unwrap_or(&all[0]);
                self.value(chosen, name)
            }
            Shape::Rare(inner) => self.value(inner, name),
            Shape::Like(inner, examples) => {
                let shown =
                    self.pick(examples).filter(|_| matches!(**inner, Shape::Never) || self.is_first || self.chance(45));
                match shown.cloned() {
                    Some(example) if self.chance(40) && !self.is_first => self.vary_value(example),
                    Some(example) => example,
                    None => self.value(inner, name),
                }
            }
            Shape::List(item) => Value::List(self.items(item, name)),
            Shape::Set(item) => Value::Set(self.items(item, name)),
            Shape::Tuple(items) => Value::Tuple(items.iter().map(|item| self.value(item, "")).collect()),
            Shape::Map(key, value) => Value::Map(self.entries(key, value, name)),
            Shape::Dictionary(key, value) => Value::Dictionary(self.entries(key, value, name)),
            Shape::Record(parts) => {
                let percent = if parts.iter().filter(|part| part.optional).count() > 4 { 30 } else { 50 };
                Value::Record(
                    parts.iter().filter_map(|part| Some((part.name.clone(), self.part(part, percent)?))).collect(),
                )
            }
            Shape::Promise(value) => Value::Promise(Box::new(self.value(value, name))),
            Shape::Cast(to, plain) => Value::Cast(to.clone(), Box::new(self.value(plain, name))),
            Shape::Keyword(inner) => Value::Keyword(name.into(), Box::new(self.value(inner, name))),
            Shape::Json(value) => Value::Json(Box::new(self.value(value, ""))),
            Shape::Function(params, result) => Value::Callback(self.callback(params.as_deref(), result)),
            Shape::Instance(instance) => self.instance(instance),
        }
    }

    fn remembered(&mut self, name: &str, is_text: bool, fresh: impl FnOnce(&mut Self) -> Value) -> Value {
        let meant = meaning(name);
        let is_key = matches!(meant, Meaning::Label | Meaning::Path | Meaning::Email | Meaning::Unknown);
        let by_name = self.chance(if !is_text || !is_key { 12 } else { 45 });
        let any = !by_name && self.chance(if is_text && is_key { 30 } else { 6 });
        let fits = |(known, its_meaning, value): &&(Name, Meaning, Value)| {
            let related = if by_name { **known == *name } else { any && *its_meaning == meant };
            related && matches!(value, Value::Text(_)) == is_text
        };
        let earlier: Vec<_> =
            self.used.iter().filter(|it| (by_name || any) && fits(it)).map(|(.., value)| value.clone()).collect();
        let value = self.pick(&earlier).filter(|_| !self.is_first).cloned().unwrap_or_else(|| fresh(self));
        self.used.push((name.into(), meant, value.clone()));
        value
    }

    fn anything(&mut self, name: &str) -> Value {
        if let Some(item) = self.item.take() {
            let value = self.value(&item, name);
            self.item = Some(item);
            return value;
        }
        let shape = match meaning(name) {
            Meaning::Flag => Shape::Bool,
            Meaning::Callback => Shape::Function(None, Box::default()),
            Meaning::Options => Shape::Record(Vec::new()),
            Meaning::Many => {
                Shape::List(Box::new(if self.rng.bool() { Shape::text() } else { Shape::Number(Vec::new()) }))
            }
            numeric if numeric.is_number() => Shape::Number(Vec::new()),
            Meaning::Unknown => match self.rng.u32(0..100) {
                0..35 => Shape::Number(Vec::new()),
                35..45 => Shape::Dictionary(Box::default(), Box::new(Shape::Number(Vec::new()))),
                45..50 if self.mode == Mode::Guided => Shape::List(Box::new(Shape::Number(Vec::new()))),
                _ => Shape::text(),
            },
            _ => Shape::text(),
        };
        self.value(&shape, name)
    }

    pub(super) fn instant(&mut self) -> f64 {
        let days = if self.rng.bool() { self.rng.i32(-10..10) } else { self.rng.i32(-400..200) };
        NOW + f64::from(days) * DAY + f64::from(self.rng.i32(-24..24)) * DAY / 48.0
    }

    pub(super) fn number(&mut self, named: &[f64], name: &str) -> f64 {
        let pool = if !named.is_empty() && self.rng.bool() { named } else { &self.recipe.numbers };
        if let Some(&literal) = self.pick(pool).filter(|_| self.edge(40)) {
            return literal * *self.pick(&[1.0, 1.0, 1.0, 2.0]).unwrap_or(&1.0) + f64::from(self.rng.i32(-1..=1));
        }
        if self.edge(8) {
            return *self.pick(&[0.0, 0.0, -1.0, 0.5, 1000.0, 12345.0]).unwrap_or(&0.0);
        }
        if meaning(name) == Meaning::Instant {
            return self.instant();
        }
        let mut whole = |range| f64::from(self.rng.u32(range));
        match (meaning(name), whole(0..100) as u32) {
            (Meaning::Fraction, 0..70) => whole(1..100) / 100.0,
            (Meaning::Percent, _) => whole(1..21) * 5.0,
            (Meaning::Year, _) => whole(1996..2031),
            (Meaning::Money, 0..50) => whole(100..20_000) / 100.0,
            (Meaning::Count, 0..80) => whole(1..6),
            (Meaning::Count, _) => whole(6..60),
            _ if self.is_first => 42.0,
            (_, 0..36) => whole(1..11),
            (_, 36..66) => whole(11..100),
            (_, 66..80) => whole(100..1000),
            (_, 80..88) => whole(10..100) * 100.0,
            _ => whole(100..10_000) / 100.0,
        }
    }

    fn callback(&mut self, params: Option<&[Part]>, result: &Shape) -> Callback {
        let quiet = matches!(result, Shape::Bool | Shape::Number(_) | Shape::Text(_)) && params.is_some();
        let mut callback = Callback { quiet, identity: self.values as u32, ..Callback::default() };
        if !matches!(result, Shape::Any) || self.chance(55) {
            callback.results = (0..self.rng.usize(1..=3)).map(|_| self.value(result, "")).collect();
        }
        callback.results.dedup();
        if self.edge(12) && self.instances == 0 && !quiet {
            callback.results.insert(0, Value::Error("failed".into()));
            callback.results.truncate(self.rng.usize(1..=2));
        }
        let Some(params) = params else {
            let failure = if self.edge(20) { Value::Error("failed".into()) } else { Value::Null };
            callback.drives.push((None, Action { method: None, args: vec![failure, self.anything("")] }));
            return callback;
        };
        for (position, param) in params.iter().enumerate() {
            match &param.shape {
                Shape::Function(Some(inner), _) => {
                    callback.drives.push((Some(position), Action { method: None, args: self.positional(inner) }))
                }
                Shape::Instance(instance) if self.instances < MAX_INSTANCE_DEPTH => {
                    let methods: Vec<_> = self
                        .recipe
                        .classes
                        .get(&instance.class)
                        .iter()
                        .flat_map(|it| it.methods.iter().take(6))
                        .collect();
                    callback.drives.extend(self.script(&methods).into_iter().map(|action| (Some(position), action)));
                }
                _ => {}
            }
        }
        callback
    }

    /// The calls that a callback makes on an object: often one method several times, and then another.
    fn script(&mut self, methods: &[&Method]) -> Vec<Action> {
        let takes_value: Vec<_> = methods.iter().copied().filter(|it| it.signature.params.len() == 1).collect();
        let repeated = self.pick(&takes_value).copied().into_iter().cycle().take(self.rng.usize(0..=4));
        let chosen: Vec<_> = repeated.chain(self.pick(methods).copied()).collect();
        chosen.into_iter().map(|method| self.action(method)).collect()
    }

    fn action(&mut self, method: &Method) -> Action {
        self.instances += 1;
        let args = self.arguments(&method.signature);
        self.instances -= 1;
        Action { method: Some(method.name.clone()), args }
    }

    fn instance(&mut self, instance: &Instance) -> Value {
        let blueprint = self.recipe.classes.get(&instance.class).filter(|_| self.instances < MAX_INSTANCE_DEPTH);
        let Some((blueprint, form)) = blueprint.and_then(|it| Some((it, self.pick(&it.constructors)?))) else {
            return Value::Undefined;
        };
        let item = instance.item.clone().filter(|item| !matches!(item, Shape::Any)).or(self.item.clone());
        let outer = std::mem::replace(&mut self.item, item);
        self.instances += 1;
        let mut call = self.call(form);
        self.instances -= 1;
        let writers: Vec<_> = blueprint.methods.iter().filter(|method| !method.writes.is_empty()).collect();
        let relevant: Vec<_> = writers
            .iter()
            .copied()
            .filter(|it| it.writes.iter().any(|field| instance.wanted.contains(field)))
            .collect();
        for _ in 0..if self.values > MAX_VALUES { 0 } else { self.rng.usize(0..=3) } {
            let among = if relevant.is_empty() || self.chance(20) { &writers } else { &relevant };
            call.then.extend(self.pick(among).map(|method| self.action(method)));
        }
        self.item = outer;
        Value::Made(Box::new(call))
    }
}
