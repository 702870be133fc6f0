//! The names that a piece of code refers to, and how.

use super::{Expr, Name, Pattern};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Root {
    Global(Name),
    Module(Name),
    This,
    Super,
    /// A value that cannot be followed without running the code.
    Other,
}

/// A root and the members read from it, as in `a.b.c`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Reference {
    pub root: Root,
    pub path: Vec<Name>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// An item of it is assigned.
    WriteItem,
    /// With the number of arguments by position, unless one is spread.
    Call(Option<usize>),
    /// Only asked whether it exists.
    Probe,
}

#[derive(Debug, Clone)]
pub struct Use {
    pub reference: Reference,
    pub access: Access,
    /// The arguments that a call passes by name.
    pub keywords: Vec<Name>,
    pub line: u32,
}

impl Reference {
    pub fn global(name: &Name) -> Self {
        Self { root: Root::Global(name.clone()), path: Vec::new() }
    }

    pub fn dotted(names: &[Name]) -> Option<Self> {
        let (first, rest) = names.split_first()?;
        Some(Self { root: Root::Global(first.clone()), path: rest.to_vec() })
    }

    /// The reference that `expr` is, if it is nothing more.
    pub fn of(expr: &Expr) -> Option<Self> {
        let root = match expr {
            Expr::Global(name, _) => Root::Global(name.clone()),
            Expr::Module(specifier, _) => Root::Module(specifier.clone()),
            Expr::This => Root::This,
            Expr::Super => Root::Super,
            Expr::Member(object, name, _) => return Some(Self::of(object)?.member(name)),
            _ => return None,
        };
        Some(Self { root, path: Vec::new() })
    }

    pub fn member(mut self, name: &Name) -> Self {
        self.path.push(name.clone());
        self
    }

    pub fn last_name(&self) -> Option<&Name> {
        match (&self.root, self.path.last()) {
            (_, Some(name)) | (Root::Global(name), None) => Some(name),
            _ => None,
        }
    }
}

pub fn uses_in(expr: &Expr) -> Vec<Use> {
    let mut collector = Collector { uses: Vec::new(), line: 0 };
    collector.expr(expr, Access::Read);
    collector.uses
}

struct Collector {
    uses: Vec<Use>,
    line: u32,
}

impl Collector {
    fn expr(&mut self, expr: &Expr, access: Access) {
        match expr {
            Expr::Global(..) | Expr::Module(..) | Expr::Member(..) | Expr::Super => {
                let reference = self.chain(expr);
                self.uses.push(Use { reference, access, keywords: Vec::new(), line: self.line });
            }
            Expr::Call(call) => {
                let spread = call.args.iter().any(|arg| matches!(arg, Expr::Spread(_)));
                let named = |arg: &Expr| if let Expr::Keyword(name, _) = arg { Some(name.clone()) } else { None };
                let keywords: Vec<_> = call.args.iter().filter_map(named).collect();
                self.expr(&call.callee, Access::Call((!spread).then_some(call.args.len() - keywords.len())));
                if let Some(used) = self.uses.last_mut().filter(|_| Reference::of(&call.callee).is_some()) {
                    used.keywords = keywords;
                }
                call.args.iter().for_each(|arg| self.expr(arg, Access::Read));
            }
            Expr::Index(object, key) => {
                let writes = matches!(access, Access::Write | Access::WriteItem);
                self.expr(object, if writes { Access::WriteItem } else { Access::Read });
                self.expr(key, Access::Read);
            }
            Expr::TypeOf(inner) => self.expr(inner, Access::Probe),
            Expr::Bind(pattern, value) => {
                self.expr(value, Access::Read);
                self.pattern(pattern, Reference::of(value));
            }
            Expr::Each(pattern, items) => {
                self.expr(items, Access::Read);
                self.pattern(pattern, None);
            }
            Expr::Function(function) => {
                function.params.iter().for_each(|param| self.pattern(&param.pattern, None));
                self.expr(&function.body, Access::Read);
            }
            _ => expr.for_each_child(&mut |child| self.expr(child, Access::Read)),
        }
    }

    fn chain(&mut self, expr: &Expr) -> Reference {
        if let Expr::Member(object, name, line) = expr {
            let reference = self.chain(object).member(name);
            self.line = *line;
            return reference;
        }
        if let Expr::Global(_, line) | Expr::Module(_, line) = expr {
            self.line = *line;
        }
        Reference::of(expr).unwrap_or_else(|| {
            self.expr(expr, Access::Read);
            Reference { root: Root::Other, path: Vec::new() }
        })
    }

    fn pattern(&mut self, pattern: &Pattern, source: Option<Reference>) {
        match pattern {
            Pattern::Local(_) => {}
            Pattern::Place(place) => self.expr(place, Access::Write),
            Pattern::List(items) => items.iter().for_each(|item| self.pattern(item, None)),
            Pattern::Default(inner, value) => {
                self.pattern(inner, source);
                self.expr(value, Access::Read);
            }
            Pattern::Record(entries) => {
                let source = source.unwrap_or(Reference { root: Root::Other, path: Vec::new() });
                for (name, inner) in entries {
                    let member = name.as_ref().map(|name| source.clone().member(name));
                    if let Some(reference) = member.clone() {
                        self.uses.push(Use { reference, access: Access::Read, keywords: Vec::new(), line: self.line });
                    }
                    self.pattern(inner, member);
                }
            }
        }
    }
}
