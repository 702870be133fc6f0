//! Learns the shape of a parameter from what the code does with it, by running the code on placeholders.

mod access;
mod builtins;
mod calls;
mod collections;
mod evaluate;
mod kinds;
mod shapes;
mod slots;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Examples;
use crate::code::{Builtin, Function, Key, Language, Literal, LocalId, Name, Sym, SymbolKind, World};
pub use shapes::Shaper;
use slots::{Slot, SlotId};

/// Bounds the work for one entry point, so that its cost does not grow with the project.
const FUEL: usize = 6000;
const MAX_ALTERNATIVES: usize = 8;

/// What is known of a value without running anything.
#[derive(Clone, Default)]
pub enum Known {
    #[default]
    Unknown,
    /// A part of the input.
    Slot(SlotId),
    Literal(Literal),
    Text,
    Number,
    Closure(Arc<Function>, Rc<Frame>),
    Class(Sym),
    Object(usize),
    /// Something outside the project, by its dotted name.
    Outside(Name, Option<Builtin>),
    Many(Rc<[Known]>),
    /// An argument that is passed by name.
    Keyword(Name, Rc<Known>),
}

/// Where code stands, and what `this` is there.
pub struct Frame {
    user: Sym,
    this: Known,
}

/// A record, list, map or instance that the code built.
#[derive(Default)]
struct Object {
    fields: Vec<(Name, Known)>,
    items: Known,
    keys: Known,
    class: Option<Sym>,
    is_list: bool,
    /// Records that were spread into it.
    spread: Known,
}

pub struct Usage<'w> {
    /// The first world decides what kind a value is. The second only adds to that.
    worlds: [&'w World; 2],
    phase: usize,
    examples: &'w Examples,
    slots: Vec<Slot>,
    objects: Vec<Object>,
    locals: FxHashMap<(usize, LocalId), Known>,
    globals: FxHashMap<Key, Known>,
    /// The functions being run, each with its arguments and what it has returned.
    stack: Vec<(Arc<Function>, Vec<Known>, Known)>,
    fuel: usize,
    language: Option<&'static dyn Language>,
    /// What the surroundings answer, by the names that `Case::setting` uses.
    pub setting: Vec<(Name, SlotId)>,
}

/// The slots of one function's parameters, and of the calls that can follow on its result.
#[derive(Default)]
pub struct Entry {
    params: Vec<SlotId>,
    rest: Option<SlotId>,
    only_reads: bool,
    follow_ups: Vec<(Option<Name>, Entry)>,
    /// The symbol whose declared result says how to go on, and its world.
    declared_by: Option<(Sym, usize)>,
}

impl Frame {
    fn is_unbound(&self) -> bool {
        matches!(self.this, Known::Class(_)) && matches!(self.user.kind, SymbolKind::Method | SymbolKind::Constructor)
    }
}

impl Known {
    fn alternatives(&self) -> &[Known] {
        match self {
            Self::Many(all) => all,
            Self::Unknown => &[],
            single => std::slice::from_ref(single),
        }
    }

    fn is_same(&self, other: &Known) -> bool {
        match (self, other) {
            (Self::Slot(own), Self::Slot(other)) | (Self::Object(own), Self::Object(other)) => own == other,
            (Self::Literal(own), Self::Literal(other)) => own == other,
            (Self::Closure(own, _), Self::Closure(other, _)) => Arc::ptr_eq(own, other),
            (Self::Text, Self::Text) | (Self::Number, Self::Number) => true,
            _ => false,
        }
    }

    fn or(self, other: Known) -> Known {
        match (&self, &other) {
            (Self::Unknown, _) => return other,
            (_, Self::Unknown) => return self,
            (Self::Many(own), Self::Many(same)) if Rc::ptr_eq(own, same) => return self,
            _ => {}
        }
        let mut all = self.alternatives().to_vec();
        for known in other.alternatives() {
            let limit = if matches!(known, Self::Literal(_)) { 3 * MAX_ALTERNATIVES } else { MAX_ALTERNATIVES };
            let alike = all.iter().filter(|it| matches!(it, Self::Literal(_)) == matches!(known, Self::Literal(_)));
            if alike.count() < limit && !all.iter().any(|it| it.is_same(known)) {
                all.push(known.clone());
            }
        }
        if all.len() > 1 { Self::Many(all.into()) } else { all.pop().unwrap_or_default() }
    }

    fn unnamed(&self) -> Known {
        if let Self::Keyword(_, value) = self { (**value).clone() } else { self.clone() }
    }

    fn slots(&self) -> Vec<SlotId> {
        self.alternatives().iter().filter_map(|it| if let Self::Slot(id) = it { Some(*id) } else { None }).collect()
    }

    fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.alternatives().iter().filter_map(|it| if let Self::Literal(literal) = it { Some(literal) } else { None })
    }
}

impl<'w> Usage<'w> {
    pub fn new(worlds: [&'w World; 2], examples: &'w Examples) -> Self {
        Self {
            worlds,
            phase: 0,
            examples,
            slots: Vec::new(),
            objects: Vec::new(),
            locals: FxHashMap::default(),
            globals: FxHashMap::default(),
            stack: Vec::new(),
            fuel: 0,
            language: None,
            setting: Vec::new(),
        }
    }

    pub fn enter_world(&mut self, phase: usize) {
        self.phase = phase;
        self.globals.clear();
    }

    /// Whether keys are not members, and reading one that is absent is an error.
    fn is_strict(&self) -> bool {
        self.language.is_some_and(|language| !language.keys_are_members())
    }

    fn world(&self) -> &'w World {
        self.worlds[self.phase]
    }

    fn object(&mut self, object: Object) -> Known {
        self.objects.push(object);
        Known::Object(self.objects.len() - 1)
    }

    fn list_of(&mut self, items: Known) -> Known {
        self.object(Object { items, is_list: true, ..Object::default() })
    }

    /// Applies `step` to each alternative of `known`, and joins what it gives.
    fn each(&mut self, known: &Known, mut step: impl FnMut(&mut Self, &Known) -> Known) -> Known {
        known.alternatives().iter().fold(Known::Unknown, |all, one| all.or(step(self, one)))
    }
}
