//! Weighs the evidence for what kind of value a slot is.

use super::slots::{Kind, Slot, SlotId, Way};
use crate::code::Name;
use crate::inputs::Value;
use crate::inputs::names::{Meaning, meaning};
use crate::inputs::shape::Shape;

pub(super) fn fields(slot: &Slot) -> impl Iterator<Item = (&Name, SlotId)> {
    slot.inner.iter().filter_map(|(way, id)| if let Way::Field(name) = way { Some((name, *id)) } else { None })
}

/// The likeliest kind, then the others that the code asks about.
pub(super) fn ranked_kinds(slot: &Slot) -> Vec<Kind> {
    let earliest = slot.kinds.iter().map(|(_, phase)| *phase).min();
    let votes = |kind| slot.kinds.iter().filter(|&&(known, phase)| known == kind && Some(phase) == earliest).count();
    let named = meaning(&slot.name);
    let is_numeric = named.is_number();
    let has_item_fields = slot.at(&Way::Item).is_some();
    let own_fields = fields(slot).filter(|(name, _)| &***name != "size").count();
    let has_positions = slot.at(&Way::Position(0)).is_some();
    let text = votes(Kind::Text) + votes(Kind::UrlText) + votes(Kind::NumberText) + votes(Kind::DateText);
    let is_tested_text = slot.tested_for.contains(&Kind::Text);
    let scores = [
        (Kind::Function, 30 * votes(Kind::Function)),
        (Kind::Date, 30 * votes(Kind::Date)),
        (Kind::Text, 10 * text + if is_tested_text && text > 0 { 60 } else { 0 }),
        (Kind::Number, 10 * votes(Kind::Number) + 15 * usize::from(is_numeric && votes(Kind::NumberText) > 0)),
        (Kind::Record, 12 * own_fields + 4 * votes(Kind::Record)),
        (Kind::List, 9 * votes(Kind::List) + 10 * usize::from(has_positions)),
        (Kind::Dictionary, 7 * votes(Kind::Dictionary).min(1) + votes(Kind::Dictionary).min(4)),
        (Kind::Map, 5 * votes(Kind::Map).min(1)),
        (Kind::Bool, 6 * votes(Kind::Bool)),
        (Kind::Regex, 5 * votes(Kind::Regex)),
        (
            if named == Meaning::Many || has_item_fields && named == Meaning::Unknown {
                Kind::List
            } else {
                Kind::Text
            },
            3 * votes(Kind::Sequence).min(1),
        ),
        (
            Kind::Number,
            2 * usize::from(
                votes(Kind::Addend) > 0 && (is_numeric || matches!(named, Meaning::Unknown | Meaning::Many)),
            ),
        ),
        (
            if is_numeric { Kind::Number } else { Kind::Text },
            usize::from(votes(Kind::Label) > 0 && named != Meaning::Many),
        ),
        (Kind::Promise, votes(Kind::Promise).min(1)),
    ];
    let best =
        scores.iter().rev().filter(|(_, score)| *score > 0).max_by_key(|(_, score)| *score).map(|(kind, _)| *kind);
    let flag = (slot.optional && matches!(named, Meaning::Flag | Meaning::Unknown) && slot.examples.is_empty())
        .then_some(Kind::Bool);
    // Nothing says whether it is text or a list, so it may be either.
    let is_open = best == Some(Kind::Text) && text == 0 && votes(Kind::Sequence) > 0 && named == Meaning::Unknown;
    let mut kinds = Vec::new();
    for kind in best
        .into_iter()
        .chain(is_open.then_some(Kind::List))
        .chain(slot.tested_for.iter().copied())
        .chain(flag.filter(|_| best.is_none()))
    {
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    kinds
}

pub(super) fn blank(kind: Kind, slot: &Slot) -> Shape {
    let any = Box::<Shape>::default;
    let positions = (0..).take_while(|&at| slot.at(&Way::Position(at)).is_some()).count();
    match kind {
        Kind::Number | Kind::Addend => Shape::Number(Vec::new()),
        Kind::Bool => Shape::Bool,
        Kind::List if positions > 0 && slot.at(&Way::Item).is_none() => Shape::Tuple(vec![Shape::Any; positions]),
        Kind::List => Shape::List(any()),
        Kind::Set => Shape::Set(any()),
        Kind::Map if slot.at(&Way::Item).is_some() && slot.methods.iter().all(|it| matches!(&**it, "has" | "add")) => {
            Shape::Set(Box::new(Shape::text()))
        }
        Kind::Map => Shape::Map(Box::new(Shape::text()), any()),
        Kind::Dictionary => Shape::Dictionary(Box::new(Shape::text()), any()),
        Kind::Record => Shape::Record(Vec::new()),
        Kind::Function => Shape::Function(None, any()),
        Kind::Date => Shape::Date,
        Kind::Regex => Shape::Regex,
        Kind::Promise => Shape::Promise(Box::new(Shape::text())),
        Kind::Text | Kind::Label | Kind::Sequence | Kind::NumberText | Kind::DateText | Kind::UrlText => Shape::text(),
    }
}

/// Whether an example, which was found by name alone, can be a value of this shape.
pub(super) fn fits(shape: &Shape, example: &Value) -> bool {
    match (shape, example) {
        (Shape::Cast(to, _), Value::Cast(same, _)) => to == same,
        (Shape::Tuple(_) | Shape::List(_), Value::Tuple(_)) | (Shape::Set(_), Value::Set(_)) => true,
        (Shape::Record(parts), Value::Record(fields)) => {
            parts.iter().all(|part| part.optional || fields.iter().any(|(name, _)| *name == part.name))
        }
        _ => matches!(
            (shape, example),
            (Shape::Text(_), Value::Text(_))
                | (Shape::Number(_), Value::Number(_))
                | (Shape::Date, Value::Date(_))
                | (Shape::List(_) | Shape::Tuple(_), Value::List(_))
                | (Shape::Dictionary(..), Value::Record(_))
        ),
    }
}
