//! What a valid input looks like.

use super::Value;
use crate::code::{Key, Name};

#[derive(Debug, Clone, Default)]
pub enum Shape {
    /// Nothing is known of it.
    #[default]
    Any,
    /// No value fits, as at the end of a recursive type.
    Never,
    Number(Vec<f64>),
    Text(Box<TextHints>),
    Bool,
    BigInt,
    Date,
    Bytes,
    Regex,
    Error,
    Url,
    Exactly(Value),
    Either(Vec<Shape>),
    /// An alternative that the fixed sample leaves out.
    Rare(Box<Shape>),
    /// A shape, and values that were seen to fit it.
    Like(Box<Shape>, Vec<Value>),
    List(Box<Shape>),
    Set(Box<Shape>),
    Tuple(Vec<Shape>),
    Map(Box<Shape>, Box<Shape>),
    Dictionary(Box<Shape>, Box<Shape>),
    Record(Vec<Part>),
    Promise(Box<Shape>),
    Json(Box<Shape>),
    /// One of the language's own types, by name, made from a plain value.
    Cast(Name, Box<Shape>),
    /// A parameter that is passed by name.
    Keyword(Box<Shape>),
    /// Its parameters are known if it was declared.
    Function(Option<Vec<Part>>, Box<Shape>),
    Instance(Box<Instance>),
}

#[derive(Debug, Clone)]
pub struct Instance {
    pub class: Key,
    /// The members that are read from it.
    pub wanted: Vec<Name>,
    /// Its first type argument, which stands in for whatever its own signatures leave open.
    pub item: Option<Shape>,
}

#[derive(Debug, Clone, Default)]
pub struct TextHints {
    /// Whole values that the code compares it with, or looks up.
    pub words: Vec<Name>,
    /// The same, known only to the second world.
    pub rare_words: Vec<Name>,
    /// Text that the code looks for inside it.
    pub fragments: Vec<Name>,
    pub patterns: Vec<Name>,
    pub format: Format,
}

#[derive(Debug, Clone, Default)]
pub enum Format {
    #[default]
    Free,
    Number(Vec<f64>),
    Date,
    Url,
    /// Parts between a separator.
    Joined(Name, Vec<Shape>),
}

/// A field or a parameter.
#[derive(Debug, Clone)]
pub struct Part {
    pub name: Name,
    pub shape: Shape,
    pub optional: bool,
    /// The fixed sample leaves it out.
    pub rare: bool,
    /// The code copes without it, but its signature asks for it.
    pub usual: bool,
}

/// What a function takes, and what can be done with its result.
#[derive(Debug, Clone, Default)]
pub struct Signature {
    pub params: Vec<Part>,
    pub rest: Option<Part>,
    pub follow_ups: Vec<(Option<Name>, Signature)>,
    /// It takes nothing, and does nothing but return.
    pub only_reads: bool,
}

impl Part {
    pub fn new(name: Name, shape: Shape, optional: bool) -> Self {
        Self { name, shape, optional, rare: false, usual: false }
    }
}

impl Shape {
    pub fn text() -> Self {
        Self::Text(Box::default())
    }

    pub fn is_text(&self) -> bool {
        match self {
            Self::Like(inner, _) => inner.is_text(),
            _ => matches!(self, Self::Text(_)),
        }
    }

    pub fn either(shapes: impl IntoIterator<Item = Shape>) -> Self {
        let mut flat = Vec::new();
        for shape in shapes {
            match shape {
                Self::Either(inner) => flat.extend(inner),
                Self::Never => {}
                other => flat.push(other),
            }
        }
        match flat.len() {
            0 => Self::Never,
            1 => flat.remove(0),
            _ => Self::Either(flat),
        }
    }

    pub fn alternatives(&self) -> &[Shape] {
        match self {
            Self::Either(shapes) => shapes,
            single => std::slice::from_ref(single),
        }
    }

    /// The shapes directly inside it.
    pub fn children(&self) -> Vec<&Shape> {
        match self {
            Self::Either(all) | Self::Tuple(all) => all.iter().collect(),
            Self::Rare(inner)
            | Self::Like(inner, _)
            | Self::Cast(_, inner)
            | Self::Keyword(inner)
            | Self::List(inner)
            | Self::Set(inner)
            | Self::Promise(inner)
            | Self::Json(inner) => vec![inner],
            Self::Map(key, value) | Self::Dictionary(key, value) => vec![key, value],
            Self::Record(parts) => parts.iter().map(|part| &part.shape).collect(),
            Self::Function(params, result) => {
                params.iter().flatten().map(|part| &part.shape).chain([&**result]).collect()
            }
            Self::Instance(instance) => instance.item.iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn size(&self) -> usize {
        1 + self.children().into_iter().map(Self::size).sum::<usize>()
    }

    /// Adds the fields and alternatives that the same type has in another world.
    pub fn widen(self, other: Shape) -> Shape {
        let both = |own: Box<Shape>, other: Box<Shape>| Box::new(own.widen(*other));
        match (self, other) {
            (Self::Record(mut parts), Self::Record(others)) => {
                for other in others {
                    match parts.iter_mut().find(|part| part.name == other.name) {
                        Some(part) => part.shape = std::mem::take(&mut part.shape).widen(other.shape),
                        None => parts.push(Part { rare: other.optional, ..other }),
                    }
                }
                Self::Record(parts)
            }
            (Self::List(own), Self::List(other)) => Self::List(both(own, other)),
            (Self::Cast(to, own), Self::Cast(_, other)) => Self::Cast(to, both(own, other)),
            (Self::Promise(own), Self::Promise(other)) => Self::Promise(both(own, other)),
            (Self::Dictionary(key, own), Self::Dictionary(_, other)) => Self::Dictionary(key, both(own, other)),
            (Self::Map(key, own), Self::Map(_, other)) => Self::Map(key, both(own, other)),
            (Self::Function(params, own), Self::Function(_, other)) => Self::Function(params, both(own, other)),
            (Self::Either(own), Self::Either(others)) => {
                let (mut widened, mut others) = (Vec::new(), others);
                for shape in own {
                    let twin = others.iter().position(|other| shape.is_twin(other));
                    widened.push(match twin {
                        Some(twin) => shape.widen(others.remove(twin)),
                        None => shape,
                    });
                }
                Self::Either(widened.into_iter().chain(others.into_iter().map(|it| Self::Rare(Box::new(it)))).collect())
            }
            (own, _) => own,
        }
    }

    /// Whether some part of it is of another kind in `other`, so that no one value fits both.
    pub fn contradicts(&self, other: &Shape) -> bool {
        let is_firm = |shape: &&Shape| {
            !matches!(shape, Self::Any | Self::Never | Self::Exactly(_) | Self::Like(..) | Self::Rare(_))
        };
        let firm = |shape| Self::alternatives(shape).iter().filter(is_firm).collect::<Vec<_>>();
        let agree = |own: &Shape, other: &Shape| match (own, other) {
            (Self::Record(own), Self::Record(others)) => own
                .iter()
                .all(|part| others.iter().all(|it| it.name != part.name || !part.shape.contradicts(&it.shape))),
            (Self::List(own), Self::List(other)) => !own.contradicts(other),
            _ => std::mem::discriminant(own) == std::mem::discriminant(other),
        };
        let (own, others) = (firm(self), firm(other));
        !own.is_empty() && !others.is_empty() && !own.iter().any(|own| others.iter().any(|other| agree(own, other)))
    }

    /// Whether two alternatives of a union are the same one, going by their kind and tags.
    fn is_twin(&self, other: &Shape) -> bool {
        match (self, other) {
            (Self::Exactly(own), Self::Exactly(other)) => own == other,
            (Self::Record(own), Self::Record(others)) => own.iter().all(|part| {
                let twin = others.iter().find(|other| other.name == part.name);
                !matches!(part.shape, Self::Exactly(_)) || twin.is_some_and(|twin| part.shape.is_twin(&twin.shape))
            }),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}
