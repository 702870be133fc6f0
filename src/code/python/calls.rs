//! Lowers calls and functions.

use std::sync::Arc;

use super::builtins;
use super::expressions::cast;
use super::scopes::{Lowering, last_name, target_names};
use crate::code::cst::Node;
use crate::code::{Expr, Function, Invocation, Literal, Operator, Param, Passing, Pattern, Reference, Type};

impl<'t> Lowering<'t> {
    /// Calls of the language's own functions are put in the order that [`crate::code::Builtin`] expects.
    pub fn call(&mut self, node: Node<'t>) -> Expr {
        let Some((function, arguments)) = node.field("function").zip(node.field("arguments")) else {
            return Expr::NOTHING;
        };
        let keywords = arguments.children().filter(|it| it.kind() == "keyword_argument");
        self.note_doubles("argument", keywords.map(|it| (it.field_text("name").into(), it)).collect());
        let mut callee = self.expr(function);
        let mut args =
            if arguments.kind() == "argument_list" { self.all(arguments) } else { vec![self.expr(arguments)] };
        let is_free = matches!(callee, Expr::Global(..));
        if let (Some("re"), Some(first)) = (function.field("object").map(Node::text), args.first_mut())
            && let Expr::Literal(Literal::Text(pattern)) = first
        {
            let is_anchored = function.text().ends_with("match") && !pattern.starts_with('^');
            *first = Expr::Literal(Literal::Regex(if is_anchored {
                format!("^(?:{pattern})").into()
            } else {
                pattern.clone()
            }));
        }
        match (function.text(), &mut callee, &mut args[..]) {
            ("super", ..) if is_free => return Expr::Super,
            ("isinstance", _, [subject, classes]) if is_free => {
                let tests = alternatives(classes).into_iter();
                let test = |class: &Expr| {
                    Expr::Binary(Operator::InstanceOf, Box::new(subject.clone()), Box::new(class.clone()))
                };
                return Expr::Group(tests.map(test).collect());
            }
            ("re.compile", _, [_, ..]) => {
                return Expr::Group(std::iter::once(callee).chain(args.into_iter().rev()).collect());
            }
            ("map" | "filter" | "reduce" | "functools.reduce", _, [_, _, ..]) => args.swap(0, 1),
            ("os.getenv", Expr::Member(_, name, line), _) => {
                let line = *line;
                *name = "environ".into();
                callee = Expr::Member(Box::new(callee), "get".into(), line);
            }
            (_, Expr::Member(owner, name, _), _) if matches!(**owner, Expr::Super) && &**name == "__init__" => {
                callee = Expr::Super;
            }
            (_, Expr::Member(separator, name, _), [items])
                if &**name == "join" && function.field("object").is_some_and(is_separator) =>
            {
                std::mem::swap(&mut **separator, items);
            }
            (_, Expr::Member(owner, name, _), []) if matches!(&**name, "split" | "splitlines") => {
                let text = |text: &str| Expr::Literal(Literal::Text(text.into()));
                if let Expr::Literal(Literal::Text(words)) = &**owner {
                    return Expr::List(words.split_whitespace().map(text).collect());
                }
                args.push(text(if &**name == "split" { " " } else { "\n" }));
            }
            (_, _, [Expr::Literal(_)]) => {
                if let Some(to) = builtins::cast(last_name(function)) {
                    return cast(to, Expr::Group(vec![callee, args.remove(0)]));
                }
            }
            _ => {}
        }
        // These take a function without wrapping it.
        let constructs = is_free && (builtins::is_predefined(function.text()) || function.text() == "defaultdict");
        Expr::Call(Box::new(Invocation { callee, args, constructs }))
    }

    /// A function or lambda. `receiver` is what its first parameter stands for, if it is a method.
    pub fn function(&mut self, node: Node<'t>, receiver: Option<Reference>) -> Expr {
        let mut declared: Vec<_> = node.field("parameters").into_iter().flat_map(Node::children).collect();
        let Some(body) = node.field("body") else { return Expr::NOTHING };
        let mut names = Vec::new();
        declared.iter().for_each(|&param| target_names(target_of(param), &mut names));
        self.note_doubles("argument", names.iter().map(|&name| (name.text().into(), name)).collect());
        let first = declared.first().map(|&first| target_of(first)).filter(|it| it.kind() == "identifier");
        let receiver = first.zip(receiver);
        declared.drain(..usize::from(receiver.is_some()));
        let defaults: Vec<_> =
            declared.iter().map(|param| param.field("value").map(|value| self.expr(value))).collect();
        let types: Vec<_> = declared.iter().map(|param| self.declared_type(param.field("type"))).collect();
        let returns = self.declared_type(node.field("return_type"));
        self.in_function(names, body, |this| {
            receiver.into_iter().for_each(|(name, target)| this.alias(name.text(), target));
            let (mut params, mut passing) = (Vec::<Param>::new(), Passing::Either);
            for ((&param, default), declared) in declared.iter().zip(defaults).zip(types) {
                match param.kind() {
                    "positional_separator" => params.iter_mut().for_each(|it| it.passing = Passing::Position),
                    "keyword_separator" => passing = Passing::Name,
                    _ => params.push(this.param(target_of(param), default, declared, &mut passing)),
                }
            }
            let lowered = this.expr(body);
            let body = if node.kind() == "lambda" { Expr::Return(Box::new(lowered)) } else { lowered };
            Expr::Function(Arc::new(Function { returns, ..plain_function(params, body) }))
        })
    }

    fn param(&mut self, target: Node<'t>, default: Option<Expr>, declared: Type, next: &mut Passing) -> Param {
        let (passing, declared) = match target.kind() {
            "list_splat_pattern" => {
                *next = Passing::Name;
                (Passing::Position, Type::List(Box::new(declared)))
            }
            "dictionary_splat_pattern" => (Passing::Name, Type::Unknown),
            _ => (*next, declared),
        };
        let pattern = self.pattern(target);
        Param {
            name: target.text().trim_start_matches('*').into(),
            optional: default.is_some(),
            pattern: default.into_iter().fold(pattern, |inner, value| Pattern::Default(Box::new(inner), value)),
            declared,
            rest: target.kind().ends_with("splat_pattern"),
            passing,
        }
    }
}

pub fn plain_function(params: Vec<Param>, body: Expr) -> Function {
    Function { params, returns: Type::Unknown, generics: Vec::new(), body, variadic: false, renders: false }
}

fn target_of(param: Node) -> Node {
    if param.kind().ends_with("_parameter") { param.first().unwrap_or(param) } else { param }
}

/// Tells `", ".join(items)` from `thread.join(timeout)`.
fn is_separator(receiver: Node) -> bool {
    receiver.kind() == "string" || ["sep", "delim"].iter().any(|word| receiver.text().to_lowercase().contains(word))
}

/// The classes in `(A, B)` or `A | B`.
fn alternatives(classes: &Expr) -> Vec<&Expr> {
    match classes.uncast() {
        Expr::List(all) | Expr::Choice(all) => all.iter().flat_map(alternatives).collect(),
        single => vec![single],
    }
}
