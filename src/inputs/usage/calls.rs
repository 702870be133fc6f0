//! Calls on placeholders: the entry points, and the project's own functions below them.

use std::rc::Rc;
use std::sync::Arc;

use super::slots::{Kind, Way};
use super::{Entry, FUEL, Frame, Known, Object, Usage};
use crate::code::{Builtin, Expr, Function, Invocation, Name, Passing, Reference, Sym, SymbolKind, Type};
use crate::inputs::names::{Meaning, meaning};

const MAX_CALL_DEPTH: usize = 8;
const MAX_FOLLOW_UPS: usize = 8;

impl Usage<'_> {
    /// Runs a constructor on the slots of `entry`, and gives the instance.
    pub fn enter_class(&mut self, class: &Sym, entry: &mut Entry) -> Known {
        (self.fuel, self.language) = (FUEL, class.language());
        let this = self.instance(class);
        for constructor in self.world().constructors(class) {
            self.enter(&constructor, &this, entry);
        }
        entry.follow_ups.clear();
        this
    }

    /// Runs a function, or a method of `this`, on the slots of `entry`.
    pub fn enter(&mut self, symbol: &Sym, this: &Known, entry: &mut Entry) {
        (self.fuel, self.language) = (FUEL, symbol.language());
        let frame = Rc::new(Frame { user: symbol.clone(), this: this.clone() });
        let callee = match symbol.function().filter(|_| symbol.is_callable()) {
            Some(function) => Known::Closure(function.clone(), frame),
            None => self.value_of(symbol),
        };
        self.enter_closure(&callee, entry, 0);
        if let Type::Named(..) | Type::Function(..) = &symbol.declared {
            self.declare_by_variable(symbol, entry);
        }
        entry.declared_by.get_or_insert((symbol.clone(), self.phase));
    }

    /// In `const f: Handler = (event) => ...`, the variable's type declares the parameters.
    fn declare_by_variable(&mut self, symbol: &Sym, entry: &Entry) {
        let mut declared = symbol.declared.clone();
        if let Type::Named(names, _) = &declared {
            let alias = Reference::dotted(names).and_then(|it| self.world().bind(&symbol.file, &it).symbol());
            declared =
                alias.filter(|alias| alias.file == symbol.file).map(|alias| alias.declared.clone()).unwrap_or_default();
        }
        if let Type::Function(params, _) = declared {
            for (&id, param) in entry.params.iter().zip(params) {
                self.slots[id].declared[self.phase] = Some((param.declared, symbol.clone()));
            }
        }
    }

    fn enter_closure(&mut self, callee: &Known, entry: &mut Entry, depth: usize) {
        let Some(closure @ Known::Closure(function, _)) =
            callee.alternatives().iter().find(|it| matches!(it, Known::Closure(..)))
        else {
            return;
        };
        let mut args = Vec::new();
        for (index, param) in function.params.iter().enumerate() {
            if param.passing != Passing::Position {
                args.extend((!param.rest).then(|| self.named_argument(function, index, entry)));
                continue;
            }
            let id = match (param.rest, entry.rest) {
                (true, Some(rest)) => rest,
                (true, None) => *entry.rest.insert(self.slot(&param.name)),
                (false, _) => entry.params.get(index).copied().unwrap_or_else(|| {
                    entry.params.push(self.slot(&param.name));
                    self.slots.len() - 1
                }),
            };
            self.slots[id].optional |= param.optional;
            self.slots[id].has_default |= param.optional;
            self.slots[id].listed |= !param.optional && self.phase == 0;
            args.push(if param.rest { self.item(&Known::Slot(id), Kind::List) } else { Known::Slot(id) });
        }
        if function.variadic && function.params.is_empty() && entry.rest.is_none() {
            entry.rest = Some(self.slot(""));
        }
        let statements =
            if let Expr::Group(all) = &function.body { &all[..] } else { std::slice::from_ref(&function.body) };
        entry.only_reads = args.is_empty() && matches!(statements, [Expr::Return(_)]);
        let result = self.invoke(closure, &args);
        if depth < 2 {
            for (method, callee) in self.callables(&result) {
                let at = entry.follow_ups.iter().position(|(known, _)| *known == method).unwrap_or_else(|| {
                    entry.follow_ups.push((method, Entry::default()));
                    entry.follow_ups.len() - 1
                });
                self.fuel = self.fuel.max(FUEL / 4);
                self.enter_closure(&callee, &mut entry.follow_ups[at].1, depth + 2);
            }
        }
    }

    /// A parameter that has a name for callers keeps its slot by that name, or else by its place if it was renamed.
    fn named_argument(&mut self, function: &Function, index: usize, entry: &mut Entry) -> Known {
        let param = &function.params[index];
        let is_gone = |id: &usize| function.params.iter().all(|it| it.name != self.slots[*id].name);
        let renamed = entry
            .params
            .get(index)
            .filter(|id| self.slots[**id].phase < self.phase && !self.slots[**id].is_keyword)
            .copied();
        let known =
            entry.params.iter().copied().find(|&id| self.slots[id].name == param.name).or(renamed.filter(is_gone));
        let id = known.unwrap_or_else(|| {
            let (id, is_late) =
                (self.slot(&param.name), entry.params.iter().any(|&id| self.slots[id].phase < self.phase));
            let slot = &mut self.slots[id];
            (slot.optional, slot.has_default) = (param.optional, param.optional);
            slot.is_keyword = param.optional || is_late;
            entry.params.push(id);
            id
        });
        self.slots[id].is_keyword |= param.passing == Passing::Name;
        Known::Keyword(param.name.clone(), Rc::new(Known::Slot(id)))
    }

    /// The functions that a result hands out: itself, or the methods of a record.
    fn callables(&self, result: &Known) -> Vec<(Option<Name>, Known)> {
        let offered = result.alternatives().iter().flat_map(|known| match known {
            Known::Closure(..) => vec![(None, known.clone())],
            Known::Object(id) if self.objects[*id].class.is_none() && !self.objects[*id].is_list => {
                let fields = self.objects[*id].fields.iter().filter(|(_, value)| matches!(value, Known::Closure(..)));
                fields.map(|(name, value)| (Some(name.clone()), value.clone())).collect()
            }
            _ => Vec::new(),
        });
        offered.take(MAX_FOLLOW_UPS).collect()
    }

    fn instance(&mut self, class: &Sym) -> Known {
        let this = self.object(Object { class: Some(class.clone()), ..Object::default() });
        for field in self.world().all_members(class).into_iter().filter(|member| member.kind == SymbolKind::Field) {
            let value = self.eval(&field.body, &Rc::new(Frame { user: field.clone(), this: this.clone() }));
            if let Known::Object(id) = this {
                self.objects[id].fields.push((field.short_name().into(), value));
            }
        }
        this
    }

    fn construct(&mut self, class: &Sym, this: Option<Known>, args: &[Known]) -> Known {
        let this = this.unwrap_or_else(|| self.instance(class));
        for constructor in self.world().constructors(class) {
            let closure =
                self.eval(&constructor.body, &Rc::new(Frame { user: constructor.clone(), this: this.clone() }));
            self.invoke(&closure, args);
        }
        this
    }

    pub(super) fn call(&mut self, call: &Invocation, frame: &Rc<Frame>) -> Known {
        let mut args = Vec::new();
        for arg in &call.args {
            let value = self.eval(arg, frame);
            // Markup spreads one record, its attributes.
            let is_list = matches!(arg, Expr::Spread(inner) if !matches!(**inner, Expr::Record(_)));
            if is_list || !matches!(arg, Expr::Spread(_)) || !self.is_strict() {
                args.push(if is_list { self.item(&value, Kind::List) } else { value });
            }
        }
        let language = frame.user.language();
        let callee = match (&call.callee, self.global(&call.callee, frame)) {
            (Expr::Super, _) => {
                let base = frame.user.parent().and_then(|class| self.world().lineage(&class).get(1).cloned());
                return base.map(|base| self.construct(&base, Some(frame.this.clone()), &args)).unwrap_or_default();
            }
            (Expr::Member(object, ..), _) if matches!(**object, Expr::Super) => {
                let inherited =
                    Reference::of(&call.callee).and_then(|it| self.world().bind_in(&frame.user, &it).symbol());
                let run =
                    |user: Sym| self.eval(&user.body, &Rc::new(Frame { user: user.clone(), this: frame.this.clone() }));
                inherited.map(run).unwrap_or_default()
            }
            (Expr::Member(object, name, _), None | Some(Known::Unknown)) => {
                let object = self.eval(object, frame);
                let builtin = language.and_then(|language| language.method(name));
                return self.each(&object, |this, receiver| this.method_call(receiver, name, builtin, &args));
            }
            (_, Some(callee)) => callee,
            (callee, None) => self.eval(callee, frame),
        };
        match &callee {
            Known::Closure(_, at) if call.constructs => self.construct(&at.user, None, &args),
            Known::Unknown | Known::Literal(_) => self.outside_call(None, &args),
            _ => self.invoke(&callee, &args),
        }
    }

    fn method_call(&mut self, receiver: &Known, name: &Name, builtin: Option<Builtin>, args: &[Known]) -> Known {
        let own = if builtin.is_some() && matches!(receiver, Known::Slot(_)) {
            Known::Unknown
        } else {
            self.note_member_use(receiver);
            self.member(receiver, name)
        };
        match builtin {
            Some(builtin) if !own.alternatives().iter().any(|it| matches!(it, Known::Closure(..))) => {
                receiver.slots().into_iter().for_each(|id| self.slots[id].methods.push(name.clone()));
                self.builtin(builtin, receiver, args)
            }
            _ if own.alternatives().is_empty() => self.outside_call(None, args),
            _ => self.invoke(&own, args),
        }
    }

    pub(super) fn invoke(&mut self, callee: &Known, args: &[Known]) -> Known {
        self.each(callee, |this, one| match one {
            // A method that is called on its class takes the instance first.
            Known::Closure(function, frame) if this.is_strict() && frame.is_unbound() && !args.is_empty() => {
                this.run(function, &Rc::new(Frame { user: frame.user.clone(), this: args[0].clone() }), &args[1..])
            }
            Known::Closure(function, frame) => this.run(function, frame, args),
            Known::Class(class) => this.construct(class, None, args),
            Known::Slot(id) => {
                this.vote(one, Kind::Function);
                this.outside_call(None, args);
                this.inner(*id, Way::Result)
            }
            Known::Outside(_, builtin) => this.outside_call(*builtin, args),
            _ => Known::Unknown,
        })
    }

    fn run(&mut self, function: &Arc<Function>, frame: &Rc<Frame>, args: &[Known]) -> Known {
        if let Some((_, outer, _)) = self.stack.iter().find(|(running, ..)| Arc::ptr_eq(running, function)) {
            let pairs: Vec<_> = args.iter().zip(outer).map(|(inner, outer)| (inner.slots(), outer.slots())).collect();
            for (inner, outer) in
                pairs.into_iter().filter_map(|(inner, outer)| Some((*inner.first()?, *outer.first()?)))
            {
                self.slots[inner].same_as = self.slots[inner].same_as.or((inner > outer).then_some(outer));
            }
            return Known::Unknown;
        }
        if self.stack.len() >= MAX_CALL_DEPTH || self.fuel == 0 {
            return Known::Unknown;
        }
        let user = &frame.user;
        let is_named = user.function().is_some_and(|own| Arc::ptr_eq(own, function));
        let called_as = if user.kind == SymbolKind::Constructor {
            user.owner.as_deref().unwrap_or_default()
        } else {
            user.short_name()
        };
        let examples = if is_named { self.examples.of(called_as) } else { &[] };
        let mut positional = args.iter().filter(|arg| !matches!(arg, Known::Keyword(..))).peekable();
        for (index, param) in function.params.iter().enumerate() {
            let named = args.iter().find(|arg| matches!(arg, Known::Keyword(name, _) if *name == param.name));
            let mut value = match (named, param.passing, param.rest) {
                (Some(named), ..) => named.unnamed(),
                (_, Passing::Name, _) => Known::Unknown,
                (.., true) => positional.peek().copied().cloned().unwrap_or_default(),
                _ => positional.next().cloned().unwrap_or_default(),
            };
            // A value that may also be something else need not fit this parameter.
            if let Known::Slot(id) = value {
                let declared = match (&param.declared, param.rest) {
                    (Type::List(item), true) => item,
                    (Type::Written(_), true) | (_, false) => &param.declared,
                    _ => &Type::Unknown,
                };
                let slot = &mut self.slots[id];
                if !matches!(declared, Type::Unknown) {
                    slot.declared[self.phase].get_or_insert((declared.clone(), user.clone()));
                }
                let says_more = meaning(&slot.name) == Meaning::Unknown && meaning(&param.name) != Meaning::Unknown;
                if (slot.name.is_empty() || says_more) && !param.rest {
                    slot.name = param.name.clone();
                }
                let shown = examples.iter().filter_map(|example| example.argument(index, &param.name));
                slot.examples.extend(shown.take(24usize.saturating_sub(slot.examples.len())));
            }
            if param.rest && param.passing == Passing::Position {
                value = positional.by_ref().cloned().fold(Known::Unknown, Known::or);
                value = self.list_of(value);
            }
            self.assign(&param.pattern, value, frame, true);
        }
        self.stack.push((function.clone(), args.iter().map(Known::unnamed).collect(), Known::Unknown));
        self.eval(&function.body, frame);
        self.stack.pop().map(|(_, _, returned)| returned).unwrap_or_default()
    }
}
