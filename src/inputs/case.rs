//! One input: a short program of calls, in no particular language.

use serde::{Deserialize, Serialize};

use crate::code::{Key, Literal, Name};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Case {
    pub calls: Vec<Call>,
    /// The call under test. The ones before it set the scene, and the ones after it look at what it left.
    pub target: usize,
    /// What the surroundings answer: `response`, `status`, `file` and `env`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setting: Vec<(Name, Value)>,
    /// Modules to load first, in the worlds that have these symbols. A key with no name stands for its file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub preload: Vec<Key>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Call {
    pub callee: Callee,
    pub args: Vec<Value>,
    /// What is done with the result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub then: Vec<Action>,
    /// If it gives another instance of the receiver's class, such as a child, the later calls go to that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub adopts: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Callee {
    /// Called if it is a function, and read if not.
    Function(Key),
    Read(Key),
    /// Its result receives the method calls that follow.
    Construct(Key),
    Method(Name),
    /// A member that is read, and not called.
    Field(Name),
    Render(Key),
    /// The module that holds this statement is loaded.
    Load(Key),
    /// An expression in the scope of a module.
    Code {
        file: Name,
        code: Name,
    },
}

/// A call of a value, or of one of its methods.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub method: Option<Name>,
    pub args: Vec<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    BigInt(i64),
    Text(Name),
    /// A value that its type spells out, and that shrinking must leave alone.
    Fixed(Box<Value>),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    Set(Vec<Value>),
    Record(Vec<(Name, Value)>),
    Dictionary(Vec<(Value, Value)>),
    Map(Vec<(Value, Value)>),
    /// Milliseconds since 1970.
    Date(f64),
    Bytes(Name),
    Regex(Name),
    Url(Name),
    Error(Name),
    Promise(Box<Value>),
    /// Text that holds this value as JSON.
    Json(Box<Value>),
    Callback(Callback),
    /// What the call before returned, if that is text. Otherwise this.
    Previous(Box<Value>),
    /// An argument that is passed by name.
    Keyword(Name, Box<Value>),
    /// One of the language's own types, by name, made from a plain value.
    Cast(Name, Box<Value>),
    /// The result of a call, after its actions.
    #[serde(skip_deserializing)]
    Made(Box<Call>),
    /// A member of an enumeration, whose value may differ between worlds.
    #[serde(skip_deserializing)]
    Member(Key, Name),
}

/// A function whose calls are recorded.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Callback {
    /// Given in turn, and an `Error` is thrown. With none, it gives its first argument.
    pub results: Vec<Value>,
    /// What it does with its arguments, by position. With no position, it takes the last that is a function.
    pub drives: Vec<(Option<usize>, Action)>,
    /// It only computes, like a comparator, so how often it is called is no effect.
    pub quiet: bool,
    /// Callbacks of a case that are equal, this included, are one and the same function.
    #[serde(default)]
    pub identity: u32,
}

impl From<&Literal> for Value {
    fn from(literal: &Literal) -> Self {
        match literal {
            Literal::Undefined => Self::Undefined,
            Literal::Null => Self::Null,
            Literal::Bool(value) => Self::Bool(*value),
            Literal::Number(value) => Self::Number(*value),
            Literal::Text(text) => Self::Text(text.clone()),
            Literal::Regex(pattern) => Self::Regex(pattern.clone()),
        }
    }
}

impl Callee {
    pub fn key(&self) -> Option<&Key> {
        match self {
            Self::Function(key) | Self::Read(key) | Self::Construct(key) | Self::Render(key) | Self::Load(key) => {
                Some(key)
            }
            Self::Method(_) | Self::Field(_) | Self::Code { .. } => None,
        }
    }
}

impl Call {
    pub fn new(callee: Callee, args: Vec<Value>) -> Self {
        Self { callee, args, then: Vec::new(), adopts: false }
    }

    pub fn takes_previous(&self) -> bool {
        matches!(self.args.first(), Some(Value::Previous(_)))
    }

    fn values(&self) -> impl Iterator<Item = &Value> {
        self.args.iter().chain(self.then.iter().flat_map(|action| &action.args))
    }

    fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.args.iter_mut().chain(self.then.iter_mut().flat_map(|action| &mut action.args))
    }
}

impl Value {
    pub fn text(text: impl Into<Name>) -> Self {
        Self::Text(text.into())
    }

    pub fn children(&self) -> Vec<&Value> {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => items.iter().collect(),
            Self::Record(fields) => fields.iter().map(|(_, value)| value).collect(),
            Self::Dictionary(entries) | Self::Map(entries) => {
                entries.iter().flat_map(|(key, value)| [key, value]).collect()
            }
            Self::Fixed(inner) | Self::Previous(inner) | Self::Promise(inner) | Self::Json(inner) => vec![inner],
            Self::Keyword(_, inner) | Self::Cast(_, inner) => vec![inner],
            Self::Callback(it) => {
                it.results.iter().chain(it.drives.iter().flat_map(|(_, action)| &action.args)).collect()
            }
            Self::Made(call) => call.values().collect(),
            _ => Vec::new(),
        }
    }

    /// The children that may be changed.
    pub fn children_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => items.iter_mut().collect(),
            Self::Record(fields) => fields.iter_mut().map(|(_, value)| value).collect(),
            Self::Dictionary(entries) | Self::Map(entries) => {
                entries.iter_mut().flat_map(|(key, value)| [key, value]).collect()
            }
            Self::Promise(inner) | Self::Json(inner) | Self::Keyword(_, inner) | Self::Cast(_, inner) => vec![inner],
            Self::Callback(it) => {
                it.results.iter_mut().chain(it.drives.iter_mut().flat_map(|(_, action)| &mut action.args)).collect()
            }
            Self::Made(call) => call.values_mut().collect(),
            _ => Vec::new(),
        }
    }
}

impl Case {
    pub fn of(call: Call) -> Self {
        Self { calls: vec![call], ..Self::default() }
    }

    /// Every value in it, at any depth.
    pub fn values(&self) -> Vec<&Value> {
        let mut all: Vec<_> =
            self.calls.iter().flat_map(Call::values).chain(self.setting.iter().map(|(_, it)| it)).collect();
        let mut next = 0;
        while let Some(value) = all.get(next).copied() {
            all.extend(value.children());
            next += 1;
        }
        all
    }

    /// The changeable value at `position`, counting level by level.
    pub fn value_mut(&mut self, position: usize) -> Option<&mut Value> {
        let top = self.calls.iter_mut().flat_map(Call::values_mut).chain(self.setting.iter_mut().map(|(_, it)| it));
        let mut pending: std::collections::VecDeque<_> = top.collect();
        for _ in 0..position {
            let passed = pending.pop_front()?;
            pending.extend(passed.children_mut());
        }
        pending.pop_front()
    }

    /// The symbols that it needs.
    pub fn keys(&self) -> Vec<&Key> {
        let inside = self.values().into_iter().filter_map(|value| match value {
            Value::Made(call) => call.callee.key(),
            Value::Member(key, _) => Some(key),
            _ => None,
        });
        self.calls.iter().filter_map(|call| call.callee.key()).chain(inside).chain(&self.preload).collect()
    }

    /// The text, field names and method names in it.
    pub fn words(&self) -> Vec<&Name> {
        let mut words = Vec::new();
        for value in self.values() {
            match value {
                Value::Text(word) | Value::Member(_, word) | Value::Keyword(word, _) => words.push(word),
                Value::Record(fields) => words.extend(fields.iter().map(|(name, _)| name)),
                Value::Made(call) => words.extend(call.then.iter().filter_map(|action| action.method.as_ref())),
                _ => {}
            }
        }
        words
    }

    pub fn without_call(&self, index: usize) -> Self {
        let mut rest = self.clone();
        rest.calls.remove(index);
        rest.target -= usize::from(index < self.target);
        rest
    }

    pub fn size(&self) -> usize {
        let weight = |value: &Value| match value {
            Value::Text(text) => 2 + text.len(),
            Value::Number(number) => 2 + number.to_string().len(),
            Value::Made(call) => 4 + 4 * call.then.len(),
            Value::Callback(callback) => 4 + 4 * callback.drives.len(),
            _ => 4,
        };
        self.calls
            .iter()
            .map(|call| 10 + 4 * call.then.len() + usize::from(call.adopts))
            .chain(self.values().into_iter().map(weight))
            .sum()
    }
}
