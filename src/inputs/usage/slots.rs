//! The evidence about one part of the input.

use super::{Known, Usage};
use crate::code::{Key, Literal, Name, Sym, Type};
use crate::inputs::Value;
use crate::inputs::names::singular;

pub type SlotId = usize;

const MAX_DEPTH: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Text,
    Number,
    Bool,
    List,
    Set,
    Map,
    Dictionary,
    Record,
    Function,
    Date,
    Regex,
    Promise,
    /// Text or a list.
    Sequence,
    /// Added to something, and so a number or text.
    Addend,
    /// Looked up in a table, or put into text.
    Label,
    NumberText,
    DateText,
    UrlText,
}

/// A way from a slot to one inside it.
#[derive(Debug, Clone, PartialEq)]
pub enum Way {
    Field(Name),
    Item,
    Position(usize),
    Key,
    /// What calling it returns.
    Result,
    Json,
    /// The number that it spells.
    Parsed,
    /// The list of its parts between a separator.
    Split(Name),
}

#[derive(Default)]
pub struct Slot {
    pub name: Name,
    /// The world in which it was first used.
    pub phase: usize,
    depth: usize,
    /// Each with the world that gave the evidence.
    pub kinds: Vec<(Kind, usize)>,
    pub literals: Vec<(Literal, usize)>,
    pub fragments: Vec<Literal>,
    pub inner: Vec<(Way, SlotId)>,
    pub optional: bool,
    /// A parameter with no default.
    pub listed: bool,
    /// The kinds that the code asks about, and so accepts.
    pub tested_for: Vec<Kind>,
    /// The keys that the code asks about, and so does not need.
    pub asked_for: Vec<Name>,
    /// Its fields are read as members, in a language where those are not keys.
    pub has_members: bool,
    /// The code has a default for it. Where reading what is absent is an error, nothing else may be left out.
    pub has_default: bool,
    pub takes_null: bool,
    pub is_awaited: bool,
    /// It is a parameter that calls pass by name.
    pub is_keyword: bool,
    pub classes: Vec<Key>,
    /// The built-in methods called on it, which a stand-in for a service would need too.
    pub methods: Vec<Name>,
    pub declared: [Option<(Type, Sym)>; 2],
    pub examples: Vec<Value>,
    /// It is passed where this slot was, in a recursive call.
    pub same_as: Option<SlotId>,
}

impl Kind {
    pub fn of(declared: &Type) -> Option<Self> {
        Some(match declared {
            Type::Text => Self::Text,
            Type::Number => Self::Number,
            Type::Bool => Self::Bool,
            Type::Date => Self::Date,
            Type::List(_) => Self::List,
            Type::Set(_) => Self::Set,
            Type::Dictionary(..) => Self::Dictionary,
            Type::Cast(_, plain) => return Self::of(plain),
            _ => return None,
        })
    }
}

impl Slot {
    pub fn at(&self, way: &Way) -> Option<SlotId> {
        self.inner.iter().find(|(known, _)| known == way).map(|(_, id)| *id)
    }
}

impl Usage<'_> {
    pub(super) fn slot(&mut self, name: &str) -> SlotId {
        self.slots.push(Slot { name: name.into(), phase: self.phase, ..Slot::default() });
        self.slots.len() - 1
    }

    pub(super) fn inner(&mut self, outer: SlotId, way: Way) -> Known {
        if let Some(known) = self.slots[outer].at(&way) {
            return Known::Slot(known);
        }
        let (name, depth) = (self.slots[outer].name.clone(), self.slots[outer].depth + 1);
        if depth > MAX_DEPTH {
            return Known::Unknown;
        }
        let id = self.slot(match &way {
            Way::Field(field) => field,
            Way::Item => singular(&name),
            Way::Parsed => &name,
            _ => "",
        });
        self.slots[id].depth = depth;
        self.slots[outer].inner.push((way, id));
        Known::Slot(id)
    }

    pub(super) fn vote(&mut self, known: &Known, kind: Kind) {
        known.slots().into_iter().for_each(|id| self.slots[id].kinds.push((kind, self.phase)));
    }

    pub(super) fn note_member_use(&mut self, known: &Known) {
        let is_strict = self.is_strict();
        known.slots().into_iter().for_each(|id| self.slots[id].has_members |= is_strict);
    }

    pub(super) fn allow_missing(&mut self, known: &Known) {
        known.slots().into_iter().for_each(|id| self.slots[id].optional = true);
    }

    /// Notes that `known` is compared with `other`, or stands in for it.
    pub(super) fn liken(&mut self, known: &Known, other: &Known) {
        for id in known.slots() {
            for alternative in other.alternatives() {
                let (slot, phase) = (&mut self.slots[id], self.phase);
                let kind = match alternative {
                    Known::Literal(Literal::Null | Literal::Undefined) => {
                        (slot.optional, slot.takes_null) = (true, true);
                        continue;
                    }
                    Known::Literal(Literal::Bool(_)) => Kind::Bool,
                    Known::Literal(Literal::Regex(_)) => Kind::Regex,
                    Known::Literal(Literal::Text(_)) | Known::Text => Kind::Text,
                    Known::Literal(Literal::Number(_)) | Known::Number => Kind::Number,
                    Known::Closure(..) => Kind::Function,
                    Known::Object(object) if self.objects[*object].is_list => Kind::List,
                    Known::Object(_) => Kind::Record,
                    _ => continue,
                };
                slot.kinds.push((kind, phase));
                if let Known::Literal(literal) = alternative
                    && slot.literals.iter().all(|(known, _)| known != literal)
                {
                    slot.literals.push((literal.clone(), phase));
                }
            }
        }
    }

    /// Notes that the code looks for `sought` inside `known`.
    pub(super) fn search(&mut self, known: &Known, sought: &Known) {
        for id in known.slots() {
            let fragments = &mut self.slots[id].fragments;
            let new: Vec<_> = sought.literals().filter(|literal| !fragments.contains(literal)).cloned().collect();
            fragments.extend(new);
        }
    }

    /// The slot for something that the surroundings answer.
    pub(super) fn surrounding(&mut self, name: &str) -> Known {
        let known = self.setting.iter().find(|(known, _)| **known == *name).map(|(_, id)| *id);
        Known::Slot(known.unwrap_or_else(|| {
            let id = self.slot("");
            self.setting.push((name.into(), id));
            id
        }))
    }
}
