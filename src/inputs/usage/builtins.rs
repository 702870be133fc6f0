//! What the language's own functions and methods reveal about the placeholders that they are given.

use super::slots::{Kind, Way};
use super::{Known, Object, Usage};
use crate::code::{Builtin, Literal, Name};

/// Text that a split cuts at. Of a pattern, that is its first mark, or else a space.
fn separator_of(argument: &Known) -> Option<Name> {
    match argument {
        Known::Literal(Literal::Text(separator)) => Some(separator.clone()),
        Known::Literal(Literal::Regex(pattern)) => {
            let marks = [(",", ","), (";", ";"), ("\\n", "\n"), ("\\s", " "), (" ", " ")];
            marks.iter().find(|(written, _)| pattern.contains(written)).map(|(_, mark)| (*mark).into())
        }
        _ => None,
    }
}

impl Usage<'_> {
    /// A call of something that is not the project's. It works on its first argument, as a method does on its receiver.
    pub(super) fn outside_call(&mut self, builtin: Option<Builtin>, args: &[Known]) -> Known {
        let args = &args.iter().map(Known::unnamed).collect::<Vec<_>>();
        let Some(builtin) = builtin else {
            // Callbacks may be called later, and use the input then.
            for arg in args {
                let handlers = match arg {
                    Known::Object(id) => self.objects[*id].fields.iter().map(|(_, value)| value.clone()).collect(),
                    _ => vec![arg.clone()],
                };
                handlers.iter().filter(|it| matches!(it, Known::Closure(..))).for_each(|it| drop(self.invoke(it, &[])));
            }
            return Known::Unknown;
        };
        let (first, rest) = args.split_first().unwrap_or((&Known::Unknown, &[]));
        match builtin {
            Builtin::Number => args.iter().for_each(|arg| self.vote(arg, Kind::Number)),
            Builtin::Keys | Builtin::Values | Builtin::Entries => self.vote(first, Kind::Dictionary),
            _ => {}
        }
        self.builtin(builtin, first, rest)
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, subject: &Known, args: &[Known]) -> Known {
        let args = &args.iter().map(Known::unnamed).collect::<Vec<_>>();
        let first = args.first().cloned().unwrap_or_default();
        match builtin {
            Builtin::Tidy | Builtin::Text | Builtin::Search => {
                self.vote(subject, Kind::Text);
                if builtin == Builtin::Search {
                    self.search(subject, &first);
                    self.vote(&first, Kind::Text);
                    args.iter()
                        .skip(1)
                        .for_each(|replacer| drop(self.outside_call(None, std::slice::from_ref(replacer))));
                }
                if builtin == Builtin::Text { Known::Unknown } else { subject.clone() }
            }
            Builtin::Split => {
                self.vote(subject, Kind::Text);
                self.search(subject, &first);
                let Some(separator) = separator_of(&first) else { return self.list_of(Known::Text) };
                self.each(subject, |this, one| match one {
                    Known::Slot(id) if !separator.is_empty() => this.inner(*id, Way::Split(separator.clone())),
                    _ => this.list_of(Known::Text),
                })
            }
            Builtin::Matches => {
                self.vote(subject, Kind::Regex);
                self.vote(&first, Kind::Text);
                self.search(&first, subject);
                Known::Unknown
            }
            Builtin::Length => {
                self.vote(subject, Kind::Sequence);
                Known::Number
            }
            Builtin::Slice => {
                self.vote(subject, Kind::Sequence);
                args.iter().for_each(|arg| self.vote(arg, Kind::Addend));
                subject.clone()
            }
            Builtin::Includes => {
                self.vote(subject, Kind::Sequence);
                self.search(subject, &first);
                if subject.slots().is_empty() {
                    let items = self.item(subject, Kind::Sequence);
                    self.liken(&first, &items);
                }
                Known::Unknown
            }
            Builtin::Map | Builtin::Keep | Builtin::Pick | Builtin::Visit | Builtin::Reorder | Builtin::Take => {
                self.over_items(builtin, subject, &first)
            }
            Builtin::Fold => {
                let item = self.item(subject, Kind::List);
                let start = args.get(1).cloned().unwrap_or(item.clone());
                self.invoke(&first, &[start.clone(), item, Known::Number]).or(start)
            }
            Builtin::Sum
            | Builtin::Partition
            | Builtin::Table
            | Builtin::Extreme
            | Builtin::Enumerate
            | Builtin::Zip
            | Builtin::Substitute
            | Builtin::Extend
            | Builtin::Lookup => self.over_collection(builtin, subject, args),
            Builtin::Join => {
                self.item(subject, Kind::List);
                Known::Text
            }
            Builtin::Append => {
                self.vote(subject, Kind::List);
                args.iter().for_each(|arg| self.store(subject, Known::Unknown, arg.clone()));
                Known::Unknown
            }
            Builtin::Get | Builtin::Remove => {
                let keys = self.keys(subject);
                let items = self.item(subject, Kind::Map);
                let is_set = subject
                    .alternatives()
                    .iter()
                    .any(|it| matches!(it, Known::Object(id) if self.objects[*id].is_list));
                self.liken(&first, if is_set { &items } else { &keys });
                self.liken(&keys, &first);
                self.vote(&first, Kind::Label);
                items
            }
            Builtin::Put => {
                self.vote(subject, Kind::Map);
                self.vote(&first, Kind::Label);
                self.store(subject, first, args.get(1).cloned().unwrap_or_default());
                subject.clone()
            }
            Builtin::Keys | Builtin::Values | Builtin::Entries => {
                let (key, value) = (self.keys(subject), self.item(subject, Kind::Map));
                let item = match builtin {
                    Builtin::Keys => key,
                    Builtin::Values => value,
                    _ => self.object(Object {
                        fields: vec![("0".into(), key), ("1".into(), value)],
                        is_list: true,
                        ..Object::default()
                    }),
                };
                self.list_of(item)
            }
            Builtin::Number => {
                self.vote(subject, Kind::Number);
                Known::Number
            }
            Builtin::ParseNumber => self.parsed(subject, Kind::NumberText, Way::Parsed).or(Known::Number),
            Builtin::ParseJson => self.parsed(subject, Kind::Text, Way::Json),
            Builtin::ParseDate | Builtin::ParseUrl | Builtin::Date => {
                let kinds = [
                    (Builtin::ParseDate, Kind::DateText),
                    (Builtin::ParseUrl, Kind::UrlText),
                    (Builtin::Date, Kind::Date),
                ];
                let whole = args.is_empty() || builtin == Builtin::Date;
                kinds
                    .iter()
                    .filter(|(known, _)| *known == builtin && whole)
                    .for_each(|(_, kind)| self.vote(subject, *kind));
                Known::Unknown
            }
            Builtin::Same => args
                .iter()
                .filter(|it| matches!(it, Known::Slot(_) | Known::Object(_)))
                .cloned()
                .fold(subject.clone(), Known::or),
            Builtin::Collect => {
                let item = self.item(subject, Kind::List);
                let mapped = self.invoke(&first, &[item.clone(), Known::Number]);
                self.list_of(if args.is_empty() { item } else { mapped })
            }
            Builtin::NewMap => {
                let pair = self.item(subject, Kind::List);
                let (keys, items) = (self.member(&pair, &"0".into()), self.member(&pair, &"1".into()));
                self.object(Object { keys, items, ..Object::default() })
            }
            Builtin::IsList => {
                self.accept(subject, Kind::List);
                Known::Unknown
            }
            Builtin::Then => {
                self.vote(subject, Kind::Promise);
                self.invoke(&first, std::slice::from_ref(subject))
            }
            Builtin::Forward => self.invoke(subject, args.get(1..).unwrap_or_default()),
            Builtin::Defer => {
                self.vote(&first, Kind::Number);
                self.invoke(subject, &[])
            }
            Builtin::Request => self.response(subject),
            Builtin::ReadStore | Builtin::WriteStore => {
                self.vote(subject, Kind::Text);
                if builtin == Builtin::ReadStore { self.surrounding("file") } else { Known::Unknown }
            }
            Builtin::Environment => self.surrounding("env"),
        }
    }

    fn over_items(&mut self, builtin: Builtin, list: &Known, callback: &Known) -> Known {
        let item = self.item(list, Kind::List);
        let second = if builtin == Builtin::Reorder { item.clone() } else { Known::Number };
        let takes_callback = !callback.slots().iter().any(|_| matches!(builtin, Builtin::Reorder | Builtin::Pick));
        let mapped = if takes_callback { self.invoke(callback, &[item.clone(), second]) } else { Known::Unknown };
        match builtin {
            Builtin::Map => self.list_of(mapped),
            Builtin::Keep | Builtin::Reorder => list.clone(),
            Builtin::Pick | Builtin::Take => item,
            _ => Known::Unknown,
        }
    }

    fn parsed(&mut self, text: &Known, kind: Kind, way: Way) -> Known {
        self.vote(text, kind);
        text.slots().into_iter().fold(Known::Unknown, |all, id| all.or(self.inner(id, way.clone())))
    }

    /// A response is a stand-in whose `json()` gives the `response` of the case's setting.
    fn response(&mut self, address: &Known) -> Known {
        self.vote(address, Kind::UrlText);
        let (body, status) = (self.surrounding("response"), self.surrounding("status"));
        self.vote(&status, Kind::Number);
        let reader = self.slot("");
        self.slots[reader].inner.extend(body.slots().into_iter().map(|body| (Way::Result, body)));
        let fields = vec![("json".into(), Known::Slot(reader)), ("status".into(), status)];
        self.object(Object { fields, ..Object::default() })
    }
}
