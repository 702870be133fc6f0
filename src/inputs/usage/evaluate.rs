//! Evaluates expressions on placeholders, taking every branch.

use std::rc::Rc;

use super::access::scope;
use super::slots::Kind;
use super::{Frame, Known, Object, Usage};
use crate::code::{Binding, Builtin, Expr, Literal, Name, Operator, Reference, Root, Sym, SymbolKind};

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
