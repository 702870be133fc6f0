//! Turns the evidence about a slot into a shape. A declared type wins, and use fills in what it leaves open.

use std::cell::Cell;

use super::kinds::{blank, fields, fits, ranked_kinds};
use super::slots::{Kind, Slot, SlotId, Way};
use super::{Entry, Usage};
use crate::code::{Literal, Name, OBJECT, Sym, Type};
use crate::inputs::Value;
use crate::inputs::declared::shape_of;
use crate::inputs::names::{Meaning, meaning};
use crate::inputs::shape::{Format, Instance, Part, Shape, Signature, TextHints};

const MAX_UNROLLED: usize = 2;
const MAX_STEPS: usize = 600;

pub struct Shaper<'u> {
    usage: &'u Usage<'u>,
    /// Classes that an untyped parameter may be an instance of, and factories that may have made it.
    classes: &'u [Sym],
    /// Unions within unions multiply, so one signature gets only so many steps.
    steps: Cell<usize>,
    /// A declared record has a field of another kind in the second world.
    pub is_retyped: Cell<bool>,
}

impl<'u> Shaper<'u> {
    pub fn new(usage: &'u Usage<'u>, classes: &'u [Sym]) -> Self {
        Self { usage, classes, steps: Cell::new(0), is_retyped: Cell::new(false) }
    }

    pub fn signature(&self, entry: &Entry) -> Signature {
        self.steps.set(0);
        let params = entry.params.iter().map(|&id| self.part(id, 0)).collect();
        let rest = entry.rest.map(|rest| match self.slot(rest).at(&Way::Item) {
            Some(item) => self.part(item, 0),
            None => Part::new("".into(), Shape::Any, false),
        });
        let inferred =
            || entry.follow_ups.iter().map(|(method, entry)| (method.clone(), self.signature(entry))).collect();
        Signature {
            params,
            rest,
            only_reads: entry.only_reads,
            follow_ups: self.declared_follow_ups(entry).unwrap_or_else(inferred),
        }
    }

    fn declared_follow_ups(&self, entry: &Entry) -> Option<Vec<(Option<Name>, Signature)>> {
        let (symbol, phase) = entry.declared_by.as_ref()?;
        let Shape::Function(Some(params), _) = shape_of(self.usage.worlds[*phase], symbol, &symbol.function()?.returns)
        else {
            return None;
        };
        Some(vec![(None, Signature { params, ..Signature::default() })])
    }

    pub fn part(&self, id: SlotId, unrolled: usize) -> Part {
        let slot = self.slot(id);
        let mut shape = self.shape(id, unrolled);
        let is_required =
            slot.listed && slot.declared[0].as_ref().is_some_and(|(it, _)| !matches!(it, Type::Written(_)));
        let optional = if self.usage.is_strict() || is_required { slot.has_default } else { slot.optional };
        if slot.takes_null && !optional && slot.declared[0].is_none() && self.usage.is_strict() {
            shape = Shape::either([shape, Shape::Rare(Box::new(Shape::Exactly(Value::Null)))]);
        }
        if slot.is_keyword {
            // A stand-in for a function that the code supplies by default would mostly stop it from working.
            if optional && !slot.takes_null && matches!(shape, Shape::Function(..)) && slot.declared[0].is_none() {
                shape = Shape::Never;
            }
            if !matches!(shape, Shape::Never) {
                shape = Shape::Keyword(Box::new(shape));
            }
        }
        Part {
            name: slot.name.clone(),
            optional,
            rare: slot.phase > 0 && optional,
            usual: slot.listed && meaning(&slot.name) != Meaning::Options,
            shape,
        }
    }

    fn slot(&self, id: SlotId) -> &Slot {
        &self.usage.slots[id]
    }

    fn shape(&self, id: SlotId, unrolled: usize) -> Shape {
        let slot = self.slot(id);
        if let Some(outer) = slot.same_as {
            return if unrolled < MAX_UNROLLED { self.shape(outer, unrolled + 1) } else { Shape::Never };
        }
        let declared =
            slot.declared.iter().zip(self.usage.worlds).filter_map(|(declared, world)| {
                declared.as_ref().map(|(declared, user)| shape_of(world, user, declared))
            });
        // What only the second world declares must not overrule how the first one uses the value.
        let usable = slot.declared[0].is_some() || slot.kinds.iter().all(|(_, phase)| *phase > 0);
        let widen = |own: Shape, other| {
            let is_one_type =
                matches!((&own, &other), (Shape::Record(_), Shape::Record(_)) | (Shape::List(_), Shape::List(_)));
            self.is_retyped.update(|known| known || is_one_type && own.contradicts(&other));
            own.widen(other)
        };
        self.refine(declared.reduce(widen).filter(|_| usable).unwrap_or_default(), Some(id), unrolled)
    }

    fn below(&self, shape: Shape, slot: &Slot, way: Way, unrolled: usize) -> Box<Shape> {
        Box::new(match (shape, slot.at(&way)) {
            (Shape::Any, Some(inner)) => self.shape(inner, unrolled),
            (shape, inner) => self.refine(shape, inner, unrolled),
        })
    }

    fn refine(&self, shape: Shape, id: Option<SlotId>, unrolled: usize) -> Shape {
        self.steps.update(|steps| steps + 1);
        let Some(slot) = id.filter(|_| self.steps.get() < MAX_STEPS).map(|id| self.slot(id)) else { return shape };
        if let Some(factory) = self.factory_for(slot).filter(|_| matches!(shape, Shape::Any | Shape::Record(_))) {
            return Shape::Instance(Box::new(Instance { class: factory.key(), wanted: Vec::new(), item: None }));
        }
        let below = |shape: Box<Shape>, way| self.below(*shape, slot, way, unrolled);
        let refined = match shape {
            Shape::Any if slot.is_awaited => return Shape::Promise(Box::new(self.infer(slot, id, unrolled))),
            Shape::Any => return self.infer(slot, id, unrolled),
            Shape::Cast(to, plain) => match self.refine(*plain, id, unrolled) {
                same @ Shape::Cast(..) => same,
                plain => Shape::Cast(to, Box::new(plain)),
            },
            Shape::Either(all) => return Shape::either(all.into_iter().map(|shape| self.refine(shape, id, unrolled))),
            Shape::Rare(shape) => return Shape::Rare(Box::new(self.refine(*shape, id, unrolled))),
            Shape::Promise(value) if matches!(*value, Shape::Any) => {
                Shape::Promise(Box::new(self.infer(slot, id, unrolled)))
            }
            Shape::Promise(value) => Shape::Promise(Box::new(self.refine(*value, id, unrolled))),
            Shape::Number(_) => Shape::Number(numbers(slot)),
            Shape::Text(_) => self.text(slot, unrolled),
            Shape::List(item) => Shape::List(below(item, Way::Item)),
            Shape::Set(item) => Shape::Set(below(item, Way::Item)),
            Shape::Tuple(items) => Shape::Tuple(
                items.into_iter().enumerate().map(|(at, it)| *below(Box::new(it), Way::Position(at))).collect(),
            ),
            Shape::Map(key, value) => Shape::Map(below(key, Way::Key), below(value, Way::Item)),
            Shape::Dictionary(key, value) if fields(slot).next().is_none() => {
                Shape::Dictionary(below(key, Way::Key), below(value, Way::Item))
            }
            Shape::Dictionary(_, value) => {
                let named = fields(slot).map(|(name, id)| {
                    Part::new(
                        name.clone(),
                        (*value).clone(),
                        self.slot(id).has_default || slot.asked_for.contains(name),
                    )
                });
                self.record(named.collect(), slot, unrolled)
            }
            Shape::Record(parts) => self.record(parts, slot, unrolled),
            Shape::Function(params, result) => Shape::Function(params, below(result, Way::Result)),
            Shape::Instance(instance) => Shape::Instance(Box::new(Instance {
                wanted: fields(slot).map(|(name, _)| name.clone()).collect(),
                ..*instance
            })),
            other => other,
        };
        let examples: Vec<_> = slot.examples.iter().filter(|example| fits(&refined, example)).cloned().collect();
        if examples.is_empty() { refined } else { Shape::Like(Box::new(refined), examples) }
    }

    /// The function whose result has every method that is called on the slot.
    fn factory_for(&self, slot: &Slot) -> Option<&Sym> {
        let own = fields(slot).filter(|(_, id)| self.slot(*id).at(&Way::Result).is_some()).map(|(name, _)| name);
        let called: Vec<_> = own.chain(&slot.methods).collect();
        let offers = |it: &&Sym| {
            !it.is_class() && Some(it.methods_offered()).is_some_and(|all| called.iter().all(|name| all.contains(name)))
        };
        self.classes
            .iter()
            .filter(|_| {
                !called.is_empty() && !slot.kinds.iter().any(|(kind, _)| matches!(kind, Kind::Text | Kind::List))
            })
            .find(offers)
    }

    fn record(&self, mut parts: Vec<Part>, slot: &Slot, unrolled: usize) -> Shape {
        let is_declared = !parts.is_empty();
        for part in &mut parts {
            part.shape = *self.below(std::mem::take(&mut part.shape), slot, Way::Field(part.name.clone()), unrolled);
        }
        for (name, id) in fields(slot) {
            if parts.iter().all(|part| part.name != *name) {
                let part = self.part(id, unrolled);
                // It may belong to another alternative of the declared type.
                parts.push(Part {
                    name: name.clone(),
                    optional: part.optional || is_declared || slot.asked_for.contains(name),
                    rare: part.rare || is_declared,
                    ..part
                });
            }
        }
        if self.usage.is_strict() && !slot.has_members {
            return Shape::Record(parts);
        }
        for method in slot
            .methods
            .iter()
            .filter(|method| !is_declared && !matches!(&***method, "toString" | "hasOwnProperty" | "valueOf" | "then"))
        {
            if parts.iter().all(|part| part.name != *method) {
                let result = self.below(Shape::Any, slot, Way::Item, unrolled);
                parts.push(Part::new(method.clone(), Shape::Function(None, result), false));
            }
        }
        if slot.has_members { Shape::Cast(OBJECT.into(), Box::new(Shape::Record(parts))) } else { Shape::Record(parts) }
    }

    fn text(&self, slot: &Slot, unrolled: usize) -> Shape {
        if let Some(json) = slot.at(&Way::Json) {
            let broken = Shape::Rare(Box::new(Shape::text()));
            return Shape::Either(vec![Shape::Json(Box::new(self.shape(json, unrolled))), broken]);
        }
        let mut hints = TextHints::default();
        for (literal, phase) in &slot.literals {
            if let Literal::Text(word) = literal {
                if *phase == 0 { &mut hints.words } else { &mut hints.rare_words }.push(word.clone());
            }
        }
        for fragment in &slot.fragments {
            match fragment {
                Literal::Text(text) => hints.fragments.push(text.clone()),
                Literal::Regex(pattern) => hints.patterns.push(pattern.clone()),
                _ => {}
            }
        }
        let split = slot
            .inner
            .iter()
            .find_map(|(way, id)| if let Way::Split(separator) = way { Some((separator, *id)) } else { None });
        let has = |kind| slot.kinds.iter().any(|(known, _)| *known == kind);
        hints.format = match (split, slot.at(&Way::Parsed)) {
            (Some((separator, list)), _) => {
                let pieces =
                    self.slot(list).inner.iter().filter(|(way, _)| matches!(way, Way::Position(_) | Way::Item));
                Format::Joined(separator.clone(), pieces.map(|(_, id)| self.text(self.slot(*id), unrolled)).collect())
            }
            (_, Some(parsed)) => Format::Number(numbers(self.slot(parsed))),
            _ if has(Kind::DateText) => Format::Date,
            _ if has(Kind::UrlText) => Format::Url,
            _ => Format::Free,
        };
        Shape::Text(Box::new(hints))
    }

    fn infer(&self, slot: &Slot, id: Option<SlotId>, unrolled: usize) -> Shape {
        let kinds = ranked_kinds(slot);
        let mut shapes: Vec<Shape> = kinds.iter().map(|&kind| self.refine(blank(kind, slot), id, unrolled)).collect();
        let methods: Vec<_> = fields(slot).filter(|(_, id)| self.slot(*id).at(&Way::Result).is_some()).collect();
        let offers = |class: &&Sym| !methods.is_empty() && methods.iter().all(|(name, _)| class.member(name).is_some());
        let likely = self.classes.iter().filter(offers).map(Sym::key);
        if let Some(class) = slot.classes.first().cloned().or(likely.into_iter().next()) {
            let instance = self.refine(
                Shape::Instance(Box::new(Instance { class, wanted: Vec::new(), item: None })),
                id,
                unrolled,
            );
            if let Some(record) = kinds.iter().position(|kind| *kind == Kind::Record) {
                shapes.remove(record);
            }
            // Code that takes text or an instance is mostly given text.
            let is_usual = !methods.is_empty() && kinds.first() != Some(&Kind::Text);
            shapes.insert(if is_usual { 0 } else { shapes.len() }, instance);
        }
        let mut shapes = shapes.into_iter();
        let first = shapes.next().unwrap_or_else(|| match &slot.examples[..] {
            [] => Shape::Any,
            examples if examples.iter().all(|it| matches!(it, Value::Text(_))) => {
                Shape::Like(Box::new(Shape::text()), examples.to_vec())
            }
            examples => Shape::Like(Box::new(Shape::Never), examples.to_vec()),
        });
        Shape::either(std::iter::once(first).chain(shapes.map(|shape| Shape::Rare(Box::new(shape)))))
    }
}

fn numbers(slot: &Slot) -> Vec<f64> {
    slot.literals
        .iter()
        .filter_map(|(literal, _)| if let Literal::Number(number) = literal { Some(*number) } else { None })
        .collect()
}
