//! What functions over whole collections, and tests of membership, reveal about placeholders.

use super::slots::{Kind, Way};
use super::{Known, Object, Usage};
use crate::code::{Builtin, Literal};

impl Usage<'_> {
    pub(super) fn over_collection(&mut self, builtin: Builtin, subject: &Known, args: &[Known]) -> Known {
        let arg = |index: usize| args.get(index).cloned().unwrap_or_default();
        match builtin {
            Builtin::Lookup => {
                let found = self.index(subject, &arg(0));
                self.allow_missing(&found);
                found.slots().into_iter().for_each(|id| self.slots[id].has_default = true);
                self.liken(&found, &arg(1));
                found.or(arg(1))
            }
            Builtin::Partition => {
                let parts = self.builtin(Builtin::Split, subject, args).slots();
                let mut piece =
                    |at| parts.iter().fold(Known::Text, |all, &id| all.or(self.inner(id, Way::Position(at))));
                let fields = vec![("0".into(), piece(0)), ("1".into(), arg(0)), ("2".into(), piece(1))];
                self.object(Object { fields, is_list: true, ..Object::default() })
            }
            Builtin::Table => {
                self.builtin(if self.is_list(subject) { Builtin::NewMap } else { Builtin::Same }, subject, args)
            }
            Builtin::Substitute => {
                self.builtin(Builtin::Matches, subject, &[arg(1)]);
                self.outside_call(None, &[arg(0)]);
                arg(1)
            }
            Builtin::Extend => {
                let item = self.item(&arg(0), Kind::List);
                self.builtin(Builtin::Append, subject, &[item])
            }
            Builtin::Extreme if !self.is_list(subject) && !matches!(args.first(), None | Some(Known::Closure(..))) => {
                let all = args.iter().cloned().fold(subject.clone(), Known::or);
                self.vote(&all, Kind::Number);
                all
            }
            Builtin::Sum | Builtin::Extreme => {
                let item = self.item(subject, Kind::List);
                match args.first() {
                    Some(key @ Known::Closure(..)) => drop(self.invoke(key, std::slice::from_ref(&item))),
                    _ => self.vote(&item, Kind::Number),
                }
                if builtin == Builtin::Sum { Known::Number } else { item }
            }
            _ => {
                let others = if builtin == Builtin::Zip { args } else { &[] };
                let mut row: Vec<_> =
                    std::iter::once(subject).chain(others).map(|it| self.item(it, Kind::List)).collect();
                if builtin == Builtin::Enumerate {
                    row.insert(0, Known::Number);
                }
                let fields = row.into_iter().enumerate().map(|(at, item)| (at.to_string().into(), item)).collect();
                let row = self.object(Object { fields, is_list: true, ..Object::default() });
                self.list_of(row)
            }
        }
    }

    fn is_list(&self, known: &Known) -> bool {
        known.alternatives().iter().any(|it| matches!(it, Known::Object(id) if self.objects[*id].is_list))
    }

    /// `sought in whole`, where the whole may be a table, a list or text.
    pub(super) fn contains(&mut self, whole: &Known, sought: &Known) {
        if whole.slots().is_empty() {
            let members = if self.is_list(whole) { self.item(whole, Kind::List) } else { self.keys(whole) };
            return self.liken(sought, &members);
        }
        self.vote(whole, Kind::Sequence);
        self.search(whole, sought);
        for id in whole.slots() {
            let names =
                sought.literals().filter_map(|it| if let Literal::Text(name) = it { Some(name.clone()) } else { None });
            self.slots[id].asked_for.extend(names);
        }
    }
}
