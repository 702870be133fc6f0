//! Makes one value of a shape.

use super::generate::MAX_VALUES;
use super::names::{Meaning, meaning, singular};
use super::recipe::Method;
use super::shape::{Instance, Part, Shape};
use super::{Action, Callback, Generator, Mode, Value};
use crate::code::Name;

const MAX_INSTANCE_DEPTH: usize = 3;
const DAY: f64 = 86_400_000.0;
/// The runners' clocks start here too: 2024-03-15, noon.
pub(super) const NOW: f64 = 1_710_504_000_000.0;

impl Generator<'_> {
    fn count(&mut self, item: &Shape) -> usize {
        match self.rng.u32(0..100) {
            _ if matches!(item, Shape::Never) || self.values > MAX_VALUES => 0,
            _ if self.is_first => 2,
            0..7 => 0,
            7..22 => 1,
            22..45 => 2,
            45..72 => 3,
            72..94 => self.rng.usize(4..=6),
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
