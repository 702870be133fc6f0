//! Declared types, before their names are resolved.

use super::{Literal, Name};

/// The cast that turns a record's keys into members, where the two differ.
pub const OBJECT: &str = "object";

#[derive(Debug, Clone, Default)]
pub enum Type {
    #[default]
    Unknown,
    Number,
    BigInt,
    Text,
    Bool,
    Date,
    Bytes,
    Regex,
    Error,
    Url,
    Exactly(Literal),
    List(Box<Type>),
    Set(Box<Type>),
    Tuple(Vec<Type>),
    Map(Box<Type>, Box<Type>),
    /// A plain object used as a map.
    Dictionary(Box<Type>, Box<Type>),
    Record(Vec<Field>),
    Promise(Box<Type>),
    Function(Vec<Field>, Box<Type>),
    Union(Vec<Type>),
    Intersection(Vec<Type>),
    /// A dotted name, with its arguments.
    Named(Vec<Name>, Vec<Type>),
    /// The type of a value, by its dotted name.
    Of(Vec<Name>),
    Keys(Box<Type>),
    Lookup(Box<Type>, Box<Type>),
    Partial(Box<Type>),
    /// A record with only these fields, or with all but these.
    Subset {
        of: Box<Type>,
        keys: Box<Type>,
        keep: bool,
    },
    /// One of the language's own types, by name, and the plain value that it is made from.
    Cast(Name, Box<Type>),
    /// Text for `Language::parse_type`.
    Written(Name),
}

#[derive(Debug, Clone)]
pub struct Field {
    pub name: Name,
    pub declared: Type,
    pub optional: bool,
}
