//! Follows a name through imports, barrels, aliases and inheritance to what it stands for.

use std::sync::Arc;

use super::{DEFAULT, Name, Reference, Resolved, Root, Sym, SymbolKind, World, language_of};

const MAX_HOPS: usize = 24;

#[derive(Debug, Clone)]
pub enum Binding {
    /// With the members that remain to be read from it.
    Symbol(Sym, Vec<Name>),
    /// A whole module of the world.
    Module(Name),
    /// Something outside the world, by its dotted name.
    External(String),
    /// A name that the file does not declare, with its members.
    Free(Name, Vec<Name>),
    MissingModule(Name, Vec<Name>),
    MissingExport {
        file: Name,
        name: Name,
    },
    Unknown,
}

impl Binding {
    pub fn symbol(self) -> Option<Sym> {
        match self {
            Self::Symbol(symbol, rest) if rest.is_empty() => Some(symbol),
            _ => None,
        }
    }

    /// The dotted name of what lies outside the world, whether or not it is installed.
    pub fn outside_name(&self) -> Option<String> {
        match self {
            Self::External(name) => Some(name.clone()),
            Self::Free(first, rest) | Self::MissingModule(first, rest) => Some(dotted(first, rest)),
            _ => None,
        }
    }
}

fn dotted(first: &str, rest: &[Name]) -> String {
    std::iter::once(first).chain(rest.iter().map(|name| &**name)).collect::<Vec<_>>().join(".")
}

fn descend(mut symbol: Sym, mut path: &[Name]) -> Binding {
    while let [name, rest @ ..] = path {
        match symbol.member(name) {
            Some(member) => symbol = member,
            None if &**name == "prototype" => {}
            None => break,
        }
        path = rest;
    }
    Binding::Symbol(symbol, path.to_vec())
}

impl World {
    /// What `reference` stands for in the scope of `file`.
    pub fn bind(&self, file: &str, reference: &Reference) -> Binding {
        self.bind_path(file, &reference.root, &reference.path, &mut Vec::new())
    }

    /// Like [`World::bind`], where `this` and `super` mean those of `user`.
    pub fn bind_in(&self, user: &Sym, reference: &Reference) -> Binding {
        let (Root::This | Root::Super) = reference.root else { return self.bind(&user.file, reference) };
        let Some(owner) = user.parent() else { return Binding::Unknown };
        let lineage = self.lineage(&owner);
        let mut classes = lineage.iter().skip(usize::from(reference.root == Root::Super));
        let found = match reference.path.split_first() {
            Some((name, rest)) => classes.find_map(|class| class.member(name)).map(|member| descend(member, rest)),
            None => classes.next().map(|class| Binding::Symbol(class.clone(), Vec::new())),
        };
        found.unwrap_or(Binding::Unknown)
    }

    pub fn bind_export(&self, file: &str, name: &Name) -> Binding {
        self.bind_member(file, std::slice::from_ref(name), &mut Vec::new())
    }

    fn bind_path(&self, file: &str, root: &Root, path: &[Name], trail: &mut Vec<(String, Name)>) -> Binding {
        match root {
            Root::Module(specifier) => {
                let own = match self.resolve(file, specifier) {
                    Resolved::File(target) => self.bind_member(&target, path, trail),
                    Resolved::External => Binding::External(dotted(specifier, path)),
                    Resolved::Missing => Binding::MissingModule(specifier.clone(), path.to_vec()),
                };
                let is_absent =
                    matches!(own, Binding::MissingExport { .. } | Binding::MissingModule(..) | Binding::Unknown);
                let below =
                    path.first().filter(|_| is_absent).and_then(|name| language_of(file)?.submodule(specifier, name));
                match below.map(|below| self.bind_path(file, &Root::Module(below.into()), &path[1..], trail)) {
                    None | Some(Binding::MissingModule(..)) => own,
                    Some(found) => found,
                }
            }
            Root::Global(name) => {
                if let Some(symbol) = self.symbol(file, name) {
                    return descend(symbol, path);
                }
                let Some(outline) = self.outline(file) else { return Binding::Unknown };
                if let Some(import) = outline.imports.get(name) {
                    return self.bind_path(file, &import.target.root, &[&import.target.path, path].concat(), trail);
                }
                match (&**name, path) {
                    ("exports", [_, ..]) => self.bind_member(file, path, trail),
                    ("module", [first, rest @ ..]) if &**first == "exports" => self.bind_member(file, rest, trail),
                    _ if outline.stars_in_scope && language_of(file).is_some_and(|it| !it.is_predefined(name)) => {
                        let whole = [std::slice::from_ref(name), path].concat();
                        match self.bind_member(file, &whole, trail) {
                            Binding::MissingExport { .. } => Binding::Free(name.clone(), path.to_vec()),
                            found => found,
                        }
                    }
                    _ => Binding::Free(name.clone(), path.to_vec()),
                }
            }
            _ => Binding::Unknown,
        }
    }

    fn bind_member(&self, file: &str, path: &[Name], trail: &mut Vec<(String, Name)>) -> Binding {
        let Some(outline) = self.outline(file) else { return Binding::Unknown };
        let step = (file.to_owned(), path.first().cloned().unwrap_or_default());
        if trail.len() > MAX_HOPS || trail.contains(&step) {
            return Binding::MissingExport { file: file.into(), name: step.1 };
        }
        trail.push(step);
        let follow = |target: &Reference, rest: &[Name], trail: &mut Vec<_>| {
            self.bind_path(file, &target.root, &[&target.path, rest].concat(), trail)
        };
        let whole = outline.exports.get(DEFAULT).filter(|_| outline.default_is_module);
        let binding = match (path.split_first(), whole) {
            (Some((name, rest)), _) if outline.exports.contains_key(name) => {
                follow(&outline.exports[name], rest, trail)
            }
            (_, Some(whole)) => follow(whole, path, trail),
            (None, None) => Binding::Module(file.into()),
            (Some((name, rest)), None) if &**name == DEFAULT && !outline.is_strict_module => {
                self.bind_member(file, rest, trail)
            }
            (Some((name, _)), None) => {
                let mut found = Binding::MissingExport { file: file.into(), name: name.clone() };
                for specifier in &outline.star_exports {
                    match self.bind_path(file, &Root::Module(specifier.clone()), path, trail) {
                        Binding::MissingExport { .. } => {}
                        own @ (Binding::Symbol(..) | Binding::Module(_)) => {
                            found = own;
                            break;
                        }
                        _ => found = Binding::Unknown,
                    }
                }
                match found {
                    Binding::MissingExport { .. } if outline.open_exports => Binding::Unknown,
                    found => found,
                }
            }
        };
        trail.pop();
        binding
    }

    /// Every symbol that a module exports.
    pub fn exports(&self, file: &str) -> Vec<(Name, Sym)> {
        let (mut found, mut files, mut next) = (Vec::new(), vec![file.to_owned()], 0);
        while let Some(outline) = files.get(next).and_then(|file| self.outline(file)) {
            let file = files[next].clone();
            for name in outline.exports.keys() {
                if let Binding::Symbol(symbol, _) = self.bind_export(&file, name) {
                    found.push((name.clone(), symbol));
                }
            }
            for specifier in &outline.star_exports {
                if let Resolved::File(passed_on) = self.resolve(&file, specifier)
                    && !files.contains(&passed_on)
                {
                    files.push(passed_on);
                }
            }
            next += 1;
        }
        found
    }

    /// For a name from a module whose exports cannot be read, the symbols there that go by that name.
    pub fn likely_exports(&self, user: &Sym, reference: &Reference) -> Vec<Sym> {
        let Root::Global(local) = &reference.root else { return Vec::new() };
        let Some(import) = user.outline.imports.get(local).map(|it| &it.target) else { return Vec::new() };
        let Root::Module(specifier) = &import.root else { return Vec::new() };
        let Resolved::File(file) = self.resolve(&user.file, specifier) else { return Vec::new() };
        let name = import.path.iter().chain(&reference.path).find(|name| &***name != DEFAULT).unwrap_or(local);
        let is_meant =
            |it: &Sym| it.short_name() == &**name && matches!(it.kind, SymbolKind::Function | SymbolKind::Class);
        self.symbols(&file).into_iter().filter(is_meant).collect()
    }

    /// What `symbol` stands for, when it is only another name.
    pub fn unalias(&self, mut symbol: Sym) -> Sym {
        for _ in 0..MAX_HOPS {
            match Reference::of(&symbol.body).and_then(|target| self.bind(&symbol.file, &target).symbol()) {
                Some(target) => symbol = target,
                None => break,
            }
        }
        symbol
    }

    /// The symbol that a table names under `key`, as in `{ key: symbol }`.
    pub fn entry(&self, table: &Sym, key: &Name) -> Option<Sym> {
        let super::Expr::Record(entries) = &table.body else { return None };
        let (_, value) = entries.iter().find(|(name, _)| name.as_ref() == Some(key))?;
        self.bind(&table.file, &Reference::of(value)?).symbol().filter(|_| !table.reassignable)
    }

    /// A class, then its ancestors within the world.
    pub fn lineage(&self, class: &Sym) -> Vec<Sym> {
        if class.bases.is_empty() {
            return vec![class.clone()];
        }
        // A caller may hold another world's version of the class.
        let is_ours = self.outline(&class.file).is_some_and(|it| Arc::ptr_eq(&it, &class.outline));
        if is_ours { self.lineages.get(class.key(), || self.find_lineage(class)) } else { self.find_lineage(class) }
    }

    fn find_lineage(&self, class: &Sym) -> Vec<Sym> {
        let (mut classes, mut next) = (vec![class.clone()], 0);
        while let Some(class) = classes.get(next).cloned() {
            for base in class.bases.iter().filter_map(|base| self.bind(&class.file, base).symbol()) {
                let base = self.unalias(base);
                if !classes.contains(&base) {
                    classes.push(base);
                }
            }
            next += 1;
        }
        classes
    }

    /// The members of a class, inherited ones included.
    pub fn all_members(&self, class: &Sym) -> Vec<Sym> {
        let mut members: Vec<Sym> = Vec::new();
        for class in self.lineage(class) {
            let inherited = members.len();
            for member in class.members() {
                if !members[..inherited].iter().any(|nearer| nearer.short_name() == member.short_name()) {
                    members.push(member);
                }
            }
        }
        members
    }

    pub fn constructor(&self, class: &Sym) -> Option<Sym> {
        self.constructors(class).pop()
    }

    /// The one constructor of a class, or for a record each that adds fields, the most distant first.
    pub fn constructors(&self, class: &Sym) -> Vec<Sym> {
        let own = |class: &Sym| match class.kind {
            SymbolKind::Function => Some(class.clone()),
            _ => class.members().find(|member| member.kind == SymbolKind::Constructor),
        };
        let lineage = self.lineage(class);
        let is_record = lineage.iter().any(|class| class.is_record);
        let mut all = lineage.iter().filter_map(own).filter(|it| is_record || !it.is_record);
        let Some(nearest) = all.next() else { return Vec::new() };
        let mut found: Vec<_> = all.take_while(|it| nearest.is_record && it.is_record).collect();
        found.reverse();
        found.push(nearest);
        found
    }
}

impl Sym {
    /// A class, a function with a prototype, or an enumeration with methods.
    pub fn is_class(&self) -> bool {
        self.kind == SymbolKind::Class
            || self.kind == SymbolKind::Function && self.members().any(|member| member.kind == SymbolKind::Method)
            || self.is_enumeration && self.members().any(|member| member.kind == SymbolKind::Constructor)
    }
}
