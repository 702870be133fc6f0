//! The small expression tree that every language is lowered to.

use std::sync::Arc;

use super::Type;

pub type Name = Arc<str>;
/// Unique within a file.
pub type LocalId = u32;

#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(Name),
    Regex(Name),
}

/// Keeps data flow and names, and drops control flow: statements are expressions in a `Group`.
#[derive(Debug, Clone)]
pub enum Expr {
    Literal(Literal),
    Local(LocalId),
    /// A name of the module, or a free one, with its line.
    Global(Name, u32),
    /// A module, by its specifier.
    Module(Name, u32),
    This,
    Super,
    Template(Vec<Expr>),
    List(Vec<Expr>),
    /// A spread or computed entry has no name.
    Record(Vec<(Option<Name>, Expr)>),
    Member(Box<Expr>, Name, u32),
    Index(Box<Expr>, Box<Expr>),
    Call(Box<Invocation>),
    Spread(Box<Expr>),
    /// Only in a language where nothing but a promise can be awaited.
    Await(Box<Expr>),
    /// An argument that is passed by name.
    Keyword(Name, Box<Expr>),
    /// A plain value as one of the language's own types, such as a tuple.
    Cast(Name, Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    TypeOf(Box<Expr>),
    /// A value used for its truth.
    Test(Box<Expr>),
    /// The value of any one of these.
    Choice(Vec<Expr>),
    /// A subject, and the values that it is matched against.
    Match(Box<Expr>, Vec<Expr>),
    Bind(Box<Pattern>, Box<Expr>),
    /// Binds the pattern to each item.
    Each(Box<Pattern>, Box<Expr>),
    Return(Box<Expr>),
    Throw(Box<Expr>),
    Function(Arc<Function>),
    /// Evaluated in order, for the value of the last.
    Group(Vec<Expr>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Arithmetic,
    Order,
    Equal,
    /// The left value, or else the right.
    Fallback,
    And,
    /// The left value is a key or item of the right.
    Within,
    /// Like `Within`, where the right value may also be a list or text.
    Contains,
    InstanceOf,
}

#[derive(Debug, Clone)]
pub struct Invocation {
    pub callee: Expr,
    pub args: Vec<Expr>,
    pub constructs: bool,
}

#[derive(Debug, Clone)]
pub enum Pattern {
    Local(LocalId),
    /// A global, member or index that is assigned to.
    Place(Expr),
    /// A rest or computed entry has no name.
    Record(Vec<(Option<Name>, Pattern)>),
    List(Vec<Pattern>),
    Default(Box<Pattern>, Expr),
}

#[derive(Debug, Clone)]
pub struct Function {
    pub params: Vec<Param>,
    pub returns: Type,
    pub generics: Vec<Generic>,
    pub body: Expr,
    /// It reads its arguments by some means other than its parameters.
    pub variadic: bool,
    /// It returns markup, and is run by rendering it.
    pub renders: bool,
}

#[derive(Debug, Clone)]
pub struct Param {
    pub name: Name,
    pub pattern: Pattern,
    pub declared: Type,
    pub optional: bool,
    pub rest: bool,
    pub passing: Passing,
}

/// How a call may give a parameter its value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Passing {
    Position,
    Either,
    Name,
}

#[derive(Debug, Clone)]
pub struct Generic {
    pub name: Name,
    pub bound: Type,
}

impl Expr {
    pub const NOTHING: Expr = Expr::Literal(Literal::Undefined);

    /// Calls `visit` on each direct child, the ones inside patterns and functions included.
    pub fn for_each_child<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        match self {
            Self::Literal(_) | Self::Local(_) | Self::Global(..) | Self::Module(..) | Self::This | Self::Super => {}
            Self::Template(items) | Self::List(items) | Self::Choice(items) | Self::Group(items) => {
                items.iter().for_each(visit);
            }
            Self::Record(entries) => entries.iter().for_each(|(_, value)| visit(value)),
            Self::Member(inner, ..)
            | Self::Spread(inner)
            | Self::Await(inner)
            | Self::Keyword(_, inner)
            | Self::Cast(_, inner)
            | Self::TypeOf(inner)
            | Self::Test(inner)
            | Self::Return(inner)
            | Self::Throw(inner) => visit(inner),
            Self::Index(left, right) | Self::Binary(_, left, right) => {
                visit(left);
                visit(right);
            }
            Self::Call(call) => std::iter::once(&call.callee).chain(&call.args).for_each(visit),
            Self::Match(subject, cases) => std::iter::once(&**subject).chain(cases).for_each(visit),
            Self::Bind(pattern, value) | Self::Each(pattern, value) => {
                pattern.for_each_expr(visit);
                visit(value);
            }
            Self::Function(function) => {
                function.params.iter().for_each(|param| param.pattern.for_each_expr(visit));
                visit(&function.body);
            }
        }
    }

    /// Calls `visit` on this expression and everything below it.
    pub fn walk<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        visit(self);
        self.for_each_child(&mut |child| child.walk(visit));
    }

    pub fn uncast(&self) -> &Expr {
        if let Self::Cast(_, inner) = self { inner } else { self }
    }

    pub fn literals(&self) -> Vec<&Literal> {
        let mut found = Vec::new();
        self.walk(&mut |expr| {
            if let Self::Literal(literal) = expr {
                found.push(literal);
            }
        });
        found
    }
}

impl Pattern {
    fn for_each_expr<'e>(&'e self, visit: &mut dyn FnMut(&'e Expr)) {
        match self {
            Self::Local(_) => {}
            Self::Place(place) => visit(place),
            Self::Record(entries) => entries.iter().for_each(|(_, inner)| inner.for_each_expr(visit)),
            Self::List(items) => items.iter().for_each(|inner| inner.for_each_expr(visit)),
            Self::Default(inner, value) => {
                inner.for_each_expr(visit);
                visit(value);
            }
        }
    }
}

impl Function {
    /// The fewest and the most arguments that a call may pass.
    pub fn arity(&self) -> (usize, usize) {
        let required = self.params.iter().rposition(|param| !param.optional && !param.rest).map_or(0, |last| last + 1);
        if self.variadic {
            (0, usize::MAX)
        } else if self.params.iter().any(|param| param.rest) {
            (required, usize::MAX)
        } else {
            (required, self.params.len())
        }
    }
}
