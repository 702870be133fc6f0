//! Reads and writes the members, items and keys of placeholders.

use std::rc::Rc;
use std::sync::Arc;

use super::slots::{Kind, Way};
use super::{Frame, Known, Usage};
use crate::code::{Expr, Literal, Name, Pattern, SymbolKind};

impl Usage<'_> {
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

pub(super) fn scope(frame: &Frame) -> usize {
    Arc::as_ptr(&frame.user.outline) as usize
}
