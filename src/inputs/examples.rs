//! Calls with literal arguments, found in tests, documents and the code itself.

use rustc_hash::FxHashMap;

use super::{Callback, Value};
use crate::code::{Expr, Language, Literal, LocalId, Name, Outline, Pattern};

const MAX_PER_NAME: usize = 24;
const MAX_TEXTS: usize = 24;
const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub struct Examples {
    by_callee: FxHashMap<Name, Vec<Example>>,
    texts: Vec<Name>,
}

#[derive(PartialEq)]
pub struct Example {
    /// An argument that is not a literal is unknown.
    pub args: Vec<Option<Value>>,
    /// The file that shows it.
    pub source: Name,
}

impl Example {
    /// The value given to a parameter, by its name or its position.
    pub fn argument(&self, index: usize, name: &Name) -> Option<Value> {
        self.args.iter().enumerate().find_map(|(at, arg)| match arg.as_ref()? {
            Value::Keyword(given, value) => (given == name).then(|| (**value).clone()),
            value => (at == index).then(|| value.clone()),
        })
    }
}

impl Examples {
    pub fn of(&self, callee: &str) -> &[Example] {
        self.by_callee.get(callee).map_or(&[], Vec::as_slice)
    }

    /// Text with some structure to it, whatever it was passed to.
    pub fn texts(&self) -> &[Name] {
        &self.texts
    }

    fn add_text(&mut self, text: &str) {
        let has_structure =
            text.contains(|c: char| c.is_ascii_digit() || "(:=<[{,;@".contains(c)) || text.starts_with('-');
        if has_structure
            && (5..200).contains(&text.len())
            && self.texts.len() < MAX_TEXTS
            && self.texts.iter().all(|it| **it != *text)
        {
            self.texts.push(text.into());
        }
    }

    pub fn add_code(&mut self, source: &Name, outline: &Outline) {
        for symbol in &outline.symbols {
            let mut reader = Reader { outline, locals: FxHashMap::default() };
            symbol.body.walk(&mut |expr| match expr {
                Expr::Bind(pattern, value) => {
                    if let Pattern::Local(id) = **pattern {
                        reader.locals.insert(id, value);
                    }
                }
                Expr::Call(call) => {
                    let (Expr::Global(name, _) | Expr::Member(_, name, _)) = &call.callee else { return };
                    let args = call.args.iter().map(|arg| reader.value(arg, 0)).collect();
                    let (example, known) =
                        (Example { args, source: source.clone() }, self.by_callee.entry(name.clone()).or_default());
                    if known.len() < MAX_PER_NAME
                        && example.args.iter().any(Option::is_some)
                        && !known.contains(&example)
                    {
                        known.push(example);
                    }
                }
                _ => {}
            });
        }
    }

    /// Reads the fenced blocks of a document, or the `@example`s of a doc comment.
    pub fn add_prose(&mut self, source: &Name, language: &dyn Language, text: &str) {
        let fenced = text.split("```").skip(1).step_by(2).filter_map(|block| Some(block.split_once('\n')?.1));
        let tagged = text.split("@example").skip(1).filter_map(|rest| rest.split(" @").next()?.split("*/").next());
        let prompted = Some(text).filter(|text| text.contains(">>> "));
        // A comment may show a call of its own function on a line, with no tag.
        let own_call = format!("{}(", source.rsplit('.').next().unwrap_or_default());
        let bare = text.lines().filter_map(|line| line.get(line.find(&own_call)?..=line.rfind(')')?));
        for block in fenced.chain(tagged.filter(|block| !block.contains("```"))).chain(prompted).chain(bare).take(40) {
            let outline = language.snippet(block);
            self.add_code(source, &outline);
            for literal in outline.symbols.iter().flat_map(|symbol| symbol.body.literals()) {
                if let Literal::Text(text) = literal {
                    self.add_text(text);
                }
            }
        }
        quoted_in(text).for_each(|quoted| self.add_text(quoted));
    }
}

/// The first few pieces of text that prose puts in quotes, or else in backticks.
pub fn quoted_in(prose: &str) -> impl Iterator<Item = &str> {
    let lines = prose.lines().map(|line| line.trim().trim_start_matches("\"\"\"").trim_end_matches("\"\"\""));
    let mark = |line: &str| match () {
        () if line.contains('"') => '"',
        () if line.contains(" '") && line.matches('\'').count().is_multiple_of(2) => '\'',
        () => '`',
    };
    let quoted = lines.flat_map(move |line| line.split(mark(line)).skip(1).step_by(2));
    quoted.filter(|text| !text.is_empty()).take(4)
}

struct Reader<'o> {
    outline: &'o Outline,
    locals: FxHashMap<LocalId, &'o Expr>,
}

impl Reader<'_> {
    fn value(&self, expr: &Expr, depth: usize) -> Option<Value> {
        let inner = |expr: &Expr| self.value(expr, depth + 1).filter(|_| depth < MAX_DEPTH);
        if depth > MAX_DEPTH {
            return None;
        }
        Some(match expr {
            Expr::Literal(literal) => literal.into(),
            Expr::Local(id) => inner(self.locals.get(id)?)?,
            Expr::Global(name, _) => inner(&self.outline.get(name).filter(|value| !value.is_callable())?.body)?,
            Expr::List(items) => Value::List(items.iter().map(inner).collect::<Option<_>>()?),
            Expr::Keyword(name, value) => Value::Keyword(name.clone(), Box::new(inner(value)?)),
            Expr::Cast(to, plain) => {
                match (&**to, inner(if let Expr::Group(parts) = &**plain { parts.last()? } else { plain })?) {
                    ("tuple", Value::List(items)) => Value::Tuple(items),
                    ("set", Value::List(items)) => Value::Set(items),
                    ("bytes", Value::Text(text)) => Value::Bytes(text),
                    (_, plain) => Value::Cast(to.clone(), Box::new(plain)),
                }
            }
            Expr::Record(entries) => {
                let mut fields: Vec<(Name, Value)> = Vec::new();
                for (name, value) in entries {
                    let added = match (name, value) {
                        (Some(name), Expr::Function(_)) => vec![(name.clone(), Value::Callback(Callback::default()))],
                        (Some(name), _) => vec![(name.clone(), inner(value)?)],
                        (None, Expr::Spread(spread)) => match inner(spread)? {
                            Value::Record(more) => more,
                            _ => return None,
                        },
                        (None, _) => return None,
                    };
                    fields.retain(|(name, _)| added.iter().all(|(later, _)| later != name));
                    fields.extend(added);
                }
                Value::Record(fields)
            }
            Expr::Call(call) => match (&call.callee, &call.args[..]) {
                (Expr::Global(class, _), [Expr::Literal(Literal::Text(text))]) if &**class == "Date" => {
                    let spellings = [text.to_string(), format!("{text}Z"), format!("{text}T00:00Z")];
                    let instant = spellings.iter().find_map(|text| text.parse::<jiff::Timestamp>().ok());
                    Value::Date(instant?.as_millisecond() as f64)
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}
