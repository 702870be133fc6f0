//! Everything in one file of one world that does not resolve. Most of it is harmless, and cancels out.

use super::{arguments, is_on_instance};
use crate::code::{Access, Binding, Expr, Function, Literal, Name, Operator, Pattern, Reference, Resolved, Root};
use crate::code::{Sym, SymbolKind, Use, World, language_of};

#[derive(Clone)]
pub struct Fault {
    pub way: &'static str,
    pub name: Name,
    pub line: u32,
    /// The file that should have had the name.
    pub source: Option<String>,
    pub problem: String,
}

impl Fault {
    fn new(way: &'static str, name: &Name, source: Option<&str>, problem: String) -> Self {
        Self { way, name: name.clone(), line: 1, source: source.map(String::from), problem }
    }

    pub fn syntax(file: &str, error: String) -> Self {
        Self::new("syntax-error", &file.into(), None, format!("{file} does not parse: {error}"))
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.way, &self.name) == (other.way, &other.name)
            && (self.way != "wrong-arguments" || self.problem == other.problem)
    }
}

pub fn faults_in(world: &World, file: &str) -> Vec<Fault> {
    let Some(outline) = world.outline(file) else { return Vec::new() };
    let mut faults = Vec::new();
    for doubled in &outline.doubled {
        let problem = format!("the {} `{}` stands twice", doubled.what, doubled.name);
        faults.push(Fault { line: doubled.line, ..Fault::new("duplicate", &doubled.name, None, problem) });
    }
    for symbol in world.symbols(file) {
        for used in symbol.uses.iter().chain(&symbol.type_uses).filter(|used| used.access != Access::Probe) {
            let fault =
                fault_of_use(world, &symbol, used).filter(|fault| !outline.partial || fault.way != "undefined-name");
            faults.extend(fault.map(|fault| Fault { line: used.line, ..fault }));
        }
    }
    let imports = outline.imports.values().map(|import| (import.target.clone(), import.line, import.checked_on_load));
    let whole = |specifier: &Name| Reference { root: Root::Module(specifier.clone()), path: Vec::new() };
    let loaded = outline.bare_imports.iter().map(|(specifier, line)| (whole(specifier), *line, true));
    let passed_on = outline.star_exports.iter().map(whole).chain(outline.exports.values().cloned());
    for (reference, line, checked) in imports.chain(loaded).chain(passed_on.map(|reference| (reference, 1, true))) {
        let fault = fault_of_binding(world, file, &reference, world.bind(file, &reference));
        let is_news =
            |fault: &Fault| (checked || fault.way == "missing-module") && !faults.iter().any(|it| it.is_like(fault));
        faults.extend(fault.filter(is_news).map(|fault| Fault { line, ..fault }));
    }
    faults
}

fn fault_of_binding(world: &World, file: &str, reference: &Reference, binding: Binding) -> Option<Fault> {
    match binding {
        Binding::Free(name, _) if language_of(file)?.is_predefined(&name) => None,
        Binding::Free(name, _) => Some(Fault::new("undefined-name", &name, None, format!("`{name}` is not defined"))),
        Binding::MissingExport { file, name } => {
            Some(Fault::new("missing-export", &name, Some(&file), format!("{file} does not export `{name}`")))
        }
        Binding::MissingModule(specifier, path) => {
            // A barrel that lost its own source is at fault itself, not its importers.
            let outline = world.outline(file)?;
            let root = match &reference.root {
                Root::Global(local) => &outline.imports.get(local)?.target.root,
                root => root,
            };
            let own = matches!(root, Root::Module(own) if world.resolve(file, own) == Resolved::Missing);
            let name = path.first().filter(|name| &***name != crate::code::DEFAULT).unwrap_or(&specifier);
            own.then(|| Fault::new("missing-module", name, None, format!("`{specifier}` leads to no module")))
        }
        _ => None,
    }
}

fn fault_of_use(world: &World, user: &Sym, used: &Use) -> Option<Fault> {
    let reference = &used.reference;
    let missing = |owner: &Sym, name: &Name| {
        Fault::new("missing-member", name, Some(&owner.file), format!("`{}` has no member `{name}`", owner.name))
    };
    match (world.bind_in(user, reference), used.access) {
        (Binding::Symbol(callee, rest), Access::Call(count))
            if rest.is_empty() && callee.language().is_some_and(|it| it.has_keywords()) =>
        {
            unbound_call(world, &callee, used, count)
        }
        (Binding::Symbol(callee, rest), Access::Call(Some(count))) if rest.is_empty() => {
            wrong_count(world, user, &callee, count)
        }
        (_, Access::Write) if !reference.path.is_empty() => None,
        (Binding::Symbol(owner, rest), _) => absent_member(world, &owner, &rest).map(|name| missing(&owner, name)),
        (Binding::Unknown, _) if is_on_instance(&reference.root) => {
            let (class, name) = (user.parent()?, reference.path.first()?);
            let assigns = |it: &Use| it.access == Access::Write && it.reference.path.last() == Some(name);
            let family = world.lineage(&class);
            // Code that never names the class is assigning to something else.
            let is_near = |it: &&crate::code::Symbol| {
                let names = |class: &Sym| it.uses.iter().any(|used| used.reference.last_name() == Some(&class.name));
                it.owner.is_some()
                    || family.iter().any(names)
                    || class.language().is_none_or(|it| it.keys_are_members())
            };
            let assigned = family
                .iter()
                .flat_map(|class| &class.outline.symbols)
                .any(|it| it.uses.iter().any(assigns) && is_near(&it));
            (!assigned && absent_member(world, &class, std::slice::from_ref(name)).is_some())
                .then(|| missing(&class, name))
        }
        (binding, _) => fault_of_binding(world, &user.file, reference, binding),
    }
}

/// The first of `path` that `owner`, being a class or a plain table, does not have.
fn absent_member<'p>(world: &World, owner: &Sym, path: &'p [Name]) -> Option<&'p Name> {
    if owner.is_class() && (!owner.is_enumeration || path.first().is_some_and(|it| owner.member(it).is_some())) {
        let has = |class: &Sym| class.member(&path[0]).or_else(|| class.member(&format!("{}=", path[0]))).is_some();
        return path.first().filter(|_| !world.lineage(owner).iter().any(has));
    }
    let mut body = Some(&owner.body)
        .filter(|_| owner.is_enumeration || owner.language().is_none_or(|it| it.keys_are_members()))?;
    for name in path {
        if let Expr::Call(call) = body
            && matches!(&call.callee, Expr::Member(_, method, _) if &**method == "freeze")
        {
            body = call.args.first()?;
        }
        let Expr::Record(entries) = body else { return None };
        match entries.iter().find(|(key, _)| key.as_ref() == Some(name)) {
            Some((_, value)) => body = value,
            None => return (!owner.reassignable && entries.iter().all(|(key, _)| key.is_some())).then_some(name),
        }
    }
    None
}

fn unbound_call(world: &World, callee: &Sym, used: &Use, mut count: Option<usize>) -> Option<Fault> {
    let code = if callee.kind == SymbolKind::Class { world.constructors(callee) } else { vec![callee.clone()] };
    let mut params: Vec<crate::code::Param> = Vec::new();
    for part in &code {
        let Expr::Function(function) = &part.body else { return None };
        for param in Some(function).filter(|it| !it.variadic && part.kind != SymbolKind::Getter)?.params.iter().cloned()
        {
            match params.iter_mut().find(|inherited| inherited.name == param.name) {
                Some(inherited) => *inherited = param,
                None => params.push(param),
            }
        }
    }
    // A method that is called on its class takes the instance first.
    if matches!(callee.kind, SymbolKind::Method | SymbolKind::Constructor) && !is_on_instance(&used.reference.root) {
        count = count.and_then(|count| count.checked_sub(1));
    }
    let problem = arguments::mismatch(&params, count, &used.keywords).filter(|_| !code.is_empty())?;
    Some(Fault::new("wrong-arguments", &callee.name, Some(&callee.file), format!("`{}` {problem}", callee.name)))
}

fn wrong_count(world: &World, caller: &Sym, callee: &Sym, count: usize) -> Option<Fault> {
    let code = if callee.kind == SymbolKind::Class { world.constructor(callee)? } else { callee.clone() };
    let Expr::Function(function) = &code.body else { return None };
    let checked =
        [caller, &code].iter().all(|it| it.language().is_some_and(|language| language.checks_arity(&it.file)));
    let (fewest, most) = function.arity();
    let lacks = count < fewest && (checked || (count..fewest).any(|index| is_needed(function, index)));
    let wanted = if lacks { format!("needs {fewest}") } else { format!("takes {most}") };
    let problem = format!("`{}` {wanted} argument(s), and this call passes {count}", callee.name);
    let wrong = code.kind != SymbolKind::Getter && (lacks || checked && count > most);
    wrong.then(|| Fault::new("wrong-arguments", &callee.name, Some(&callee.file), problem))
}

/// Whether an untyped function works on a parameter without ever asking if it is there.
pub fn is_needed(function: &Function, index: usize) -> bool {
    let id = match &function.params[index].pattern {
        Pattern::Local(id) => *id,
        other => return matches!(other, Pattern::Record(_) | Pattern::List(_)),
    };
    let is_it = |expr: &Expr| matches!(expr, Expr::Local(local) if *local == id);
    let is_nothing = |expr: &Expr| matches!(expr, Expr::Literal(Literal::Undefined | Literal::Null));
    let (mut worked_on, mut asked) = (false, false);
    function.body.walk(&mut |expr| match expr {
        Expr::Member(object, ..) => worked_on |= is_it(object),
        Expr::Call(call) => worked_on |= is_it(&call.callee),
        Expr::Template(parts) => worked_on |= parts.iter().any(is_it),
        Expr::Binary(Operator::Add | Operator::Arithmetic, left, right) => worked_on |= is_it(left) || is_it(right),
        Expr::Binary(Operator::Equal, left, right) => asked |= is_it(left) && is_nothing(right),
        Expr::Binary(Operator::Fallback | Operator::And, left, right) => asked |= is_it(left) || is_it(right),
        // What is used in one branch only may not be needed by a call that takes the other.
        Expr::Choice(arms) => arms.iter().for_each(|arm| arm.walk(&mut |inner| asked |= is_it(inner))),
        Expr::Test(inner) | Expr::TypeOf(inner) => inner.walk(&mut |inner| asked |= is_it(inner)),
        Expr::Bind(pattern, _) => asked |= matches!(**pattern, Pattern::Local(local) if local == id),
        _ => {}
    });
    worked_on && !asked
}
