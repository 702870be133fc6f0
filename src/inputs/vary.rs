//! Small changes to a case that reached something new, to reach what lies just beyond.

use super::{Case, Generator, Value};

impl Case {
    /// The same case with each text and list several times over. What a loop does after its first find shows on a
    /// second, and a limit on length on many.
    pub fn repeated(&self, times: usize) -> Option<Case> {
        let mut longer = self.clone();
        for value in longer.calls[..=self.target].iter_mut().flat_map(|call| &mut call.args) {
            match value {
                Value::Text(text) => *text = vec![&**text; times].join(" ").into(),
                Value::List(items) => *items = vec![items.clone(); times].concat(),
                _ => {}
            }
        }
        (longer != *self && longer.size() < 2000).then_some(longer)
    }
}

impl Generator<'_> {
    pub fn vary(&mut self, parent: &Case) -> Case {
        let (mut child, fresh) = (parent.clone(), self.case());
        let same_callee = fresh.calls[fresh.target].callee == child.calls[child.target].callee;
        for _ in 0..self.rng.usize(1..=2) {
            match self.rng.u32(0..100) {
                0..35 if same_callee => self.cross(&mut child, &fresh),
                35..45 if child.calls.len() > 1 && child.target > 0 => {
                    child.calls.insert(child.target, self.companion());
                    child.target += 1;
                }
                45..50 => child.setting = fresh.setting.clone(),
                _ => {
                    let position = self.rng.usize(0..child.values().len().max(1));
                    if let Some(value) = child.value_mut(position) {
                        *value = self.vary_value(value.clone());
                    }
                }
            }
        }
        child
    }

    /// Takes one argument of the target, or one field of it, from another case.
    pub fn cross(&mut self, child: &mut Case, donor: &Case) {
        let (own, theirs) = (&mut child.calls[child.target].args, &donor.calls[donor.target].args);
        let index = self.rng.usize(0..theirs.len().max(1)).min(own.len());
        match (own.get_mut(index), theirs.get(index)) {
            (Some(own), Some(theirs)) => self.graft(own, theirs),
            (None, Some(theirs)) => own.push(theirs.clone()),
            _ => {}
        }
    }

    fn graft(&mut self, own: &mut Value, theirs: &Value) {
        match (&mut *own, theirs) {
            (Value::Record(fields), Value::Record(donated))
                if !fields.iter().any(|(_, it)| matches!(it, Value::Fixed(_)))
                    || fields.iter().map(|it| &it.0).eq(donated.iter().map(|it| &it.0)) =>
            {
                let Some((name, value)) = self.pick(donated) else { return };
                match fields.iter_mut().find(|(known, _)| known == name) {
                    Some((_, field)) => self.graft(field, value),
                    None => fields.push((name.clone(), value.clone())),
                }
            }
            (Value::List(items), Value::List(donated)) if self.chance(70) => items.extend(self.pick(donated).cloned()),
            (Value::Made(made), Value::Made(donated)) if made.callee == donated.callee && self.chance(70) => {
                made.then.extend(self.pick(&donated.then).cloned());
            }
            (Value::Text(text), Value::Text(donated)) if self.chance(25) => *text = format!("{text} {donated}").into(),
            _ => *own = theirs.clone(),
        }
    }

    /// A value of the same kind, near this one.
    pub(super) fn vary_value(&mut self, mut value: Value) -> Value {
        match &mut value {
            Value::Bool(flag) => *flag = !*flag,
            Value::Number(number) => {
                *number = match self.rng.u32(0..6) {
                    0 => *number + 1.0,
                    1 if *number >= 1.0 => *number - 1.0,
                    2 if number.abs() < 1e5 => *number * 2.0,
                    3 => (*number / 2.0).round(),
                    _ => self.number(&[], ""),
                }
            }
            Value::Date(instant) => *instant = self.instant(),
            Value::Text(text) => *text = self.vary_text(text).into(),
            Value::List(items) if !items.is_empty() && self.chance(40) => {
                let index = self.rng.usize(0..items.len());
                let copy = self.vary_value(items[index].clone());
                items.push(copy);
            }
            Value::Callback(_) => {}
            _ => {
                let mut children = value.children_mut();
                if !children.is_empty() {
                    let child = children.swap_remove(self.rng.usize(0..children.len()));
                    *child = self.vary_value(child.clone());
                }
            }
        }
        value
    }

    fn vary_text(&mut self, text: &str) -> String {
        let digits: Vec<_> = text.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).collect();
        if let Some(&at) = self.pick(&digits).filter(|_| !self.edge(40)) {
            return format!("{}{}{}", &text[..at], self.rng.u32(0..10), &text[at + 1..]);
        }
        match self.edge(100).then(|| self.rng.u32(0..10)) {
            None => text.into(),
            Some(0) => text.to_uppercase(),
            Some(1) => format!(" {text} "),
            Some(2) => format!("{text}{}", self.unusual().unwrap_or_default()),
            Some(3) => format!("{}{text}", self.unusual().unwrap_or_default()),
            Some(4 | 5) => self.reword(text),
            Some(6 | 7) if text.len() < 200 => format!("{text}{}{text}", self.pick(&[" ", ",", "\n"]).unwrap_or(&" ")),
            Some(_) => self.unusual().unwrap_or_else(|| self.word().into()),
        }
    }
}
