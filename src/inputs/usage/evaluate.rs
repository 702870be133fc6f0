//! Evaluates expressions on placeholders, taking every branch.

use std::rc::Rc;
use std::sync::Arc;

use super::slots::{Kind, Way};
use super::{Frame, Known, Object, Usage};
use crate::code::{Binding, Builtin, Expr, Literal, Name, Operator, Pattern, Reference, Root, Sym, SymbolKind};

impl Usage<'_> {
    pub(super) fn eval(&mut self, expr: &Expr, frame: &Rc<Frame>) -> Known {
        if self.fuel == 0 {
            return Known::Unknown;
        }
        self.fuel -= 1;
        match expr {
            Expr::Literal(literal) => Known::Literal(literal.clone()),
            Expr::Local(id) => self.locals.get(&(scope(frame), *id)).cloned().unwrap_or_default(),
            Expr::This | Expr::Super => frame.this.clone(),
            Expr::Global(..) | Expr::Module(..) => self.global(expr, frame).unwrap_or_default(),
            Expr::Member(object, name, _) => self.global(expr, frame).unwrap_or_else(|| {
                let object = self.eval(object, frame);
                self.note_member_use(&object);
                self.member(&object, name)
            }),
            Expr::Index(object, key) => {
                let (object, key) = (self.eval(object, frame), self.eval(key, frame));
                self.index(&object, &key)
            }
            Expr::Template(parts) => {
                for part in parts {
                    let shown = self.eval(part, frame);
                    self.vote(&shown, Kind::Label);
                }
                Known::Text
            }
            Expr::List(items) => self.list(items, frame),
            Expr::Record(entries) => self.record(entries, frame),
            Expr::Call(call) => self.call(call, frame),
            Expr::Spread(inner) | Expr::Throw(inner) | Expr::TypeOf(inner) => self.eval(inner, frame),
            Expr::Keyword(name, inner) => Known::Keyword(name.clone(), Rc::new(self.eval(inner, frame))),
            Expr::Cast(_, inner) => self.eval(inner, frame),
            Expr::Await(inner) => {
                let awaited = self.eval(inner, frame);
                awaited.slots().into_iter().for_each(|id| self.slots[id].is_awaited = true);
                awaited
            }
            Expr::Binary(operator, left, right) => self.binary(*operator, left, right, frame),
            Expr::Test(inner) => {
                let tested = self.eval(inner, frame);
                self.allow_missing(&tested);
                Known::Unknown
            }
            Expr::Choice(arms) => arms.iter().fold(Known::Unknown, |all, arm| all.or(self.eval(arm, frame))),
            Expr::Match(subject, cases) => {
                cases.iter().for_each(|case| drop(self.binary(Operator::Equal, subject, case, frame)));
                Known::Unknown
            }
            Expr::Bind(pattern, value) => {
                let value = self.eval(value, frame);
                self.assign(pattern, value.clone(), frame, false);
                value
            }
            Expr::Each(pattern, items) => {
                let items = self.eval(items, frame);
                let item = self.item(&items, Kind::List);
                self.assign(pattern, item, frame, true);
                Known::Unknown
            }
            Expr::Return(value) => {
                let value = self.eval(value, frame);
                if let Some((_, _, returned)) = self.stack.last_mut() {
                    *returned = std::mem::take(returned).or(value);
                }
                Known::Unknown
            }
            Expr::Function(function) => Known::Closure(function.clone(), frame.clone()),
            Expr::Group(parts) => parts.iter().fold(Known::Unknown, |_, part| self.eval(part, frame)),
        }
    }

    /// The value of a dotted name that starts in the module's scope.
    pub(super) fn global(&mut self, expr: &Expr, frame: &Frame) -> Option<Known> {
        let reference = Reference::of(expr).filter(|it| matches!(it.root, Root::Global(_) | Root::Module(_)))?;
        Some(match self.world().bind(&frame.user.file, &reference) {
            Binding::Symbol(symbol, rest) => {
                let value = self.value_of(&symbol);
                rest.iter().fold(value, |object, name| self.member(&object, name))
            }
            other => {
                let name = other.outside_name()?;
                let meaning = |name: &str| frame.user.language()?.function(name);
                match name.rsplit_once('.').filter(|(owner, _)| meaning(owner) == Some(Builtin::Environment)) {
                    Some(_) if self.is_strict() => return None,
                    None if self.is_strict() && meaning(&name) == Some(Builtin::Environment) => self.surrounding("env"),
                    Some((_, variable)) => {
                        let environment = self.surrounding("env");
                        let value = self.member(&environment, &variable.into());
                        self.vote(&value, Kind::Text);
                        value
                    }
                    None => Known::Outside(name.as_str().into(), meaning(&name)),
                }
            }
        })
    }

    pub(super) fn value_of(&mut self, symbol: &Sym) -> Known {
        if symbol.kind == SymbolKind::Class {
            return Known::Class(symbol.clone());
        }
        if let Some(known) = self.globals.get(&symbol.key()) {
            return known.clone();
        }
        self.globals.insert(symbol.key(), Known::Unknown);
        let this = symbol.parent().map(|owner| self.value_of(&owner)).unwrap_or_default();
        let frame = Rc::new(Frame { user: symbol.clone(), this });
        let value = match symbol.function().filter(|_| symbol.wraps_function()) {
            Some(function) => Known::Closure(function.clone(), frame),
            None => self.eval(&symbol.body, &frame),
        };
        self.globals.insert(symbol.key(), value.clone());
        value
    }

    fn list(&mut self, items: &[Expr], frame: &Rc<Frame>) -> Known {
        let mut object = Object { is_list: true, ..Object::default() };
        for (index, item) in items.iter().enumerate().take(40) {
            let mut value = self.eval(item, frame);
            if matches!(item, Expr::Spread(_)) {
                value = self.item(&value, Kind::List);
            } else if items.len() <= 4 {
                object.fields.push((index.to_string().into(), value.clone()));
            }
            object.items = object.items.or(value);
        }
        self.object(object)
    }

    fn record(&mut self, entries: &[(Option<Name>, Expr)], frame: &Rc<Frame>) -> Known {
        let mut object = Object::default();
        for (name, value) in entries.iter().take(60) {
            let known = self.eval(value, frame);
            match name {
                Some(name) => object.fields.push((name.clone(), known)),
                None if matches!(value, Expr::Spread(_)) => {
                    self.vote(&known, Kind::Record);
                    object.spread = object.spread.or(known);
                }
                None => {}
            }
        }
        self.object(object)
    }

    pub(super) fn member(&mut self, object: &Known, name: &Name) -> Known {
        self.each(object, |this, one| match one {
            Known::Slot(id) if this.is_strict() => this.inner(*id, Way::Field(name.clone())),
            Known::Slot(_) if &**name == "length" => {
                this.vote(one, Kind::Sequence);
                Known::Number
            }
            Known::Slot(_) if matches!(&**name, "constructor" | "prototype" | "__proto__") => Known::Unknown,
            Known::Slot(id) => this.inner(*id, Way::Field(name.clone())),
            Known::Object(id) => this.object_member(*id, name),
            Known::Class(class) => class.member(name).map(|member| this.value_of(&member)).unwrap_or_default(),
            Known::Text if &**name == "length" => Known::Number,
            _ => Known::Unknown,
        })
    }

    fn object_member(&mut self, id: usize, name: &Name) -> Known {
        let object = &self.objects[id];
        let own = object.fields.iter().rfind(|(field, _)| field == name).map(|(_, value)| value.clone());
        if object.is_list && &**name == "length" {
            return Known::Number;
        }
        let lineage = object.class.as_ref().map(|class| self.world().lineage(class)).unwrap_or_default();
        if let Some(member) = lineage.iter().find_map(|class| class.member(name)).filter(|member| member.is_callable())
        {
            let frame = Rc::new(Frame { user: member.clone(), this: Known::Object(id) });
            let closure = self.eval(&member.body, &frame);
            return if member.kind == SymbolKind::Getter { self.invoke(&closure, &[]) } else { closure };
        }
        let spread = std::mem::take(&mut self.objects[id].spread);
        let copied = self.member(&spread, name);
        self.objects[id].spread = spread;
        // A field that is spread over a default may be left out, and is like that default.
        let fallback = own.clone().unwrap_or_default().or(copied.clone());
        if fallback.slots().len() < fallback.alternatives().len() {
            self.allow_missing(&copied);
            self.liken(&copied, &fallback);
        }
        fallback
    }

    pub(super) fn item(&mut self, items: &Known, kind: Kind) -> Known {
        self.vote(items, kind);
        self.each(items, |this, one| match one {
            Known::Slot(id) => this.inner(*id, Way::Item),
            Known::Object(id) => {
                let object = &this.objects[*id];
                let fields = object.fields.iter().filter(|_| object.class.is_none()).map(|(_, value)| value.clone());
                let (own, spread) = (fields.fold(object.items.clone(), Known::or), object.spread.slots());
                spread.into_iter().fold(own, |all, id| all.or(this.inner(id, Way::Item)))
            }
            Known::Text => Known::Text,
            _ => Known::Unknown,
        })
    }

    pub(super) fn keys(&mut self, table: &Known) -> Known {
        self.each(table, |this, one| match one {
            Known::Slot(id) => this.inner(*id, Way::Key),
            Known::Object(id) if this.objects[*id].is_list => Known::Number,
            Known::Object(id) => {
                let names =
                    this.objects[*id].fields.iter().map(|(name, _)| Known::Literal(Literal::Text(name.clone())));
                let own = names.fold(this.objects[*id].keys.clone(), Known::or);
                let spread = this.objects[*id].spread.alternatives().iter().filter(|_| this.is_strict());
                let copied = spread.filter_map(|it| {
                    if let Known::Object(other) = it { Some(this.objects[*other].keys.clone()) } else { None }
                });
                copied.fold(own, Known::or)
            }
            _ => Known::Unknown,
        })
    }

    pub(super) fn index(&mut self, object: &Known, key: &Known) -> Known {
        let mut found = Known::Unknown;
        for literal in key.literals().take(8) {
            found = found.or(match literal {
                Literal::Text(name) => self.member(object, name),
                _ => self.item(object, Kind::Sequence),
            });
        }
        if key.literals().count() == key.alternatives().len() && !key.alternatives().is_empty() {
            return found;
        }
        let keys = self.keys(object);
        self.liken(key, &keys);
        self.vote(key, Kind::Label);
        let by_number =
            key.alternatives().iter().any(|it| matches!(it, Known::Number | Known::Literal(Literal::Number(_))));
        found.or(self.item(object, if by_number { Kind::Sequence } else { Kind::Dictionary }))
    }

    fn binary(&mut self, operator: Operator, left_expr: &Expr, right_expr: &Expr, frame: &Rc<Frame>) -> Known {
        let (left, right) = (self.eval(left_expr, frame), self.eval(right_expr, frame));
        let both = left.clone().or(right.clone());
        let is_text = both.alternatives().iter().any(|it| matches!(it, Known::Text | Known::Literal(Literal::Text(_))));
        match operator {
            Operator::Add if is_text => return Known::Text,
            Operator::Add if both.slots().len() == both.alternatives().len() => {
                self.vote(&both, Kind::Addend);
                return both;
            }
            Operator::Add | Operator::Arithmetic => {
                self.vote(&both, Kind::Number);
                return fold(&left, &right).unwrap_or(Known::Number);
            }
            Operator::Equal if matches!(left_expr, Expr::TypeOf(_)) => self.type_test(&left, &right),
            Operator::Order | Operator::Equal => {
                if operator == Operator::Order && !is_text {
                    self.vote(&both, Kind::Addend);
                }
                self.liken(&left, &right);
                self.liken(&right, &left);
            }
            Operator::Fallback => {
                self.allow_missing(&left);
                self.liken(&left, &right);
                return both;
            }
            Operator::And => {
                self.allow_missing(&left);
                return right;
            }
            Operator::Within => {
                let found = self.index(&right, &left);
                self.allow_missing(&found);
            }
            Operator::Contains => self.contains(&right, &left),
            Operator::InstanceOf => self.class_test(&left, &right),
        }
        Known::Unknown
    }

    fn type_test(&mut self, subject: &Known, name: &Known) {
        let kind = match name {
            Known::Literal(Literal::Text(name)) => match &**name {
                "string" => Kind::Text,
                "number" => Kind::Number,
                "boolean" => Kind::Bool,
                "function" => Kind::Function,
                "object" => Kind::Record,
                _ => return self.allow_missing(subject),
            },
            _ => return,
        };
        self.accept(subject, kind);
    }

    pub(super) fn accept(&mut self, subject: &Known, kind: Kind) {
        subject.slots().into_iter().for_each(|id| self.slots[id].tested_for.push(kind));
    }

    fn class_test(&mut self, subject: &Known, class: &Known) {
        match class {
            Known::Class(class) => subject.slots().into_iter().for_each(|id| self.slots[id].classes.push(class.key())),
            Known::Outside(name, _) if self.is_strict() => {
                let declared = self.language.map(|language| language.parse_type(name)).unwrap_or_default();
                Kind::of(&declared).into_iter().for_each(|kind| self.accept(subject, kind));
            }
            Known::Outside(name, _) => {
                let kinds = [
                    ("Date", Kind::Date),
                    ("RegExp", Kind::Regex),
                    ("Map", Kind::Map),
                    ("Set", Kind::Set),
                    ("Array", Kind::List),
                ];
                kinds.iter().filter(|(known, _)| *known == &**name).for_each(|(_, kind)| self.accept(subject, *kind));
            }
            _ => {}
        }
    }

    /// A parameter starts afresh at each call. Any other variable keeps what it may have held.
    pub(super) fn assign(&mut self, pattern: &Pattern, value: Known, frame: &Rc<Frame>, afresh: bool) {
        match pattern {
            Pattern::Local(id) => {
                let held = self.locals.entry((scope(frame), *id)).or_default();
                *held = if afresh { value } else { value.or(std::mem::take(held)) };
            }
            Pattern::Default(inner, default) => {
                let default = self.eval(default, frame);
                self.allow_missing(&value);
                self.liken(&value, &default);
                self.assign(inner, value.or(default), frame, afresh);
            }
            Pattern::Record(entries) => {
                self.vote(&value, Kind::Record);
                for (name, inner) in entries {
                    let field = name.as_ref().map_or(value.clone(), |name| self.member(&value, name));
                    self.assign(inner, field, frame, afresh);
                }
            }
            Pattern::List(items) => {
                for (index, inner) in items.iter().enumerate() {
                    let item = self.each(&value, |this, one| match one {
                        Known::Slot(id) => this.inner(*id, Way::Position(index)),
                        Known::Object(id) if !this.objects[*id].fields.is_empty() => {
                            this.member(one, &index.to_string().into())
                        }
                        _ => this.item(one, Kind::List),
                    });
                    self.assign(inner, item, frame, afresh);
                }
            }
            Pattern::Place(Expr::Member(object, name, _)) => {
                let object = self.eval(object, frame);
                self.note_member_use(&object);
                self.vote(&object, Kind::Record);
                for known in object.alternatives() {
                    if let Known::Object(id) = known {
                        let fields = &mut self.objects[*id].fields;
                        let held = fields.iter().position(|(field, _)| field == name).map(|at| fields.remove(at).1);
                        fields.push((name.clone(), value.clone().or(held.unwrap_or_default())));
                    }
                }
            }
            Pattern::Place(Expr::Index(object, key)) => {
                let (object, key) = (self.eval(object, frame), self.eval(key, frame));
                self.store(&object, key, value);
            }
            Pattern::Place(_) => {}
        }
    }

    pub(super) fn store(&mut self, container: &Known, key: Known, value: Known) {
        for known in container.alternatives() {
            if let Known::Object(id) = known {
                let object = &mut self.objects[*id];
                object.items = std::mem::take(&mut object.items).or(value.clone());
                object.keys = std::mem::take(&mut object.keys).or(key.clone());
            }
        }
    }
}

fn scope(frame: &Frame) -> usize {
    Arc::as_ptr(&frame.user.outline) as usize
}

/// Constants such as `24 * 60` are mostly products, and a wrong guess only wastes an input.
fn fold(left: &Known, right: &Known) -> Option<Known> {
    match (left, right) {
        (Known::Literal(Literal::Number(left)), Known::Literal(Literal::Number(right))) => {
            Some(Known::Literal(Literal::Number(left * right)))
        }
        _ => None,
    }
}
