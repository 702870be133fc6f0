//! Everything that generating inputs for one symbol needs, gathered from two worlds.

use std::collections::BTreeMap;

use super::examples::quoted_in;
use super::shape::{Part, Shape, Signature};
use super::usage::{Entry, Known, Shaper, Usage};
use super::{Call, Callee, Case, Examples, Value};
use crate::code::{Access, Expr, Key, Literal, Name, Sym, SymbolKind, World};

const MAX_CLASSES: usize = 8;
const MAX_METHODS: usize = 24;
const MAX_OUTWARD_FIELDS: usize = 3;
const MAX_SUBCLASSES: usize = 3;

/// A world, and how to find a symbol of the merge in it.
#[derive(Clone, Copy)]
pub struct View<'w> {
    pub world: &'w World,
    pub find: &'w dyn Fn(&Sym) -> Option<Sym>,
}

pub struct Recipe {
    pub(super) target: Form,
    /// The ways to make what the target is a method of.
    pub(super) receivers: Vec<Form>,
    pub(super) companions: Vec<Form>,
    /// Public fields that the target may set and that its class never reads, so that no method shows them.
    pub(super) outward_fields: Vec<Name>,
    pub(super) classes: BTreeMap<Key, Blueprint>,
    pub(super) setting: Vec<Part>,
    pub(super) words: Vec<Name>,
    /// Text that people wrote in the examples of any function.
    pub(super) texts: Vec<Name>,
    pub(super) numbers: Vec<f64>,
    /// Patterns in the code, and the ones that it was seen to build.
    pub patterns: Vec<Name>,
    pub preload: Vec<Key>,
    /// The words that the sides introduced.
    pub new_words: Vec<Name>,
    /// The target refuses made-up text, and may want what another call gives, as a parser wants a printer's.
    pub passes_results_on: bool,
    /// A type of its inputs changed so that no one input fits both worlds.
    pub is_retyped: bool,
    /// Whole calls that someone wrote down, each with the file that shows it.
    pub examples: Vec<(Case, Name)>,
}

pub(super) struct Form {
    pub callee: Callee,
    pub signature: Signature,
}

pub(super) struct Blueprint {
    pub constructors: Vec<Form>,
    pub methods: Vec<Method>,
}

pub(super) struct Method {
    pub name: Name,
    pub signature: Signature,
    /// The fields that it changes.
    pub writes: Vec<Name>,
}

impl Recipe {
    /// The first view decides what kind each input is. `reached` is the code below `target`, in the merge.
    pub fn new(
        views: [View; 2],
        merge: &World,
        target: &Sym,
        companions: &[Sym],
        reached: &[Sym],
        examples: &Examples,
    ) -> Self {
        let mut usage = Usage::new(views.map(|view| view.world), examples);
        let is_method =
            |symbol: &Sym| matches!(symbol.kind, SymbolKind::Method | SymbolKind::Getter | SymbolKind::Field);
        let constructs = target.is_class() || target.kind == SymbolKind::Constructor;
        let class = if target.is_class() {
            Some(target.clone())
        } else {
            target.parent().filter(|_| constructs || is_method(target))
        };
        let receivers: Vec<_> = class.iter().flat_map(|class| concrete_classes(merge, class)).collect();
        let called: Vec<_> =
            std::iter::once(target).chain(companions).filter(|it| class.is_some() || !is_method(it)).collect();
        let called = if called.is_empty() { vec![target] } else { called };
        let (made, entries) = study(&mut usage, views, &receivers, &called);

        let likely: Vec<_> = reached
            .iter()
            .filter(|it| it.is_class() || *it != target && !it.methods_offered().is_empty())
            .cloned()
            .collect();
        let shaper = Shaper::new(&usage, &likely);
        let form =
            |(symbol, entry): (&Sym, &Entry)| Form { callee: callee_of(symbol), signature: shaper.signature(entry) };
        let mut forms = called.iter().copied().zip(&entries).map(form);
        let mut receivers: Vec<_> = receivers.iter().zip(&made).map(form).collect();
        let mut own = forms.next().expect("the target is called");
        if constructs {
            own = receivers.remove(0);
            receivers.clear();
        }
        let setting = usage.setting.iter().map(|(name, id)| Part { name: name.clone(), ..shaper.part(*id, 0) });
        let mut recipe = Self {
            target: own,
            receivers,
            companions: forms.collect(),
            outward_fields: class
                .filter(|_| !constructs)
                .map(|it| outward_fields(views, merge, &it, reached))
                .unwrap_or_default(),
            classes: BTreeMap::new(),
            setting: setting.collect(),
            words: Vec::new(),
            numbers: Vec::new(),
            patterns: Vec::new(),
            preload: Vec::new(),
            new_words: Vec::new(),
            passes_results_on: false,
            texts: examples.texts().to_vec(),
            is_retyped: shaper.is_retyped.get(),
            examples: Vec::new(),
        };
        recipe.add_classes(views, merge, &likely, examples);
        recipe.add_literals(reached.iter().chain(companions));
        recipe.add_examples(target, examples);
        recipe
    }

    /// Whether every case would be the same.
    pub fn is_constant(&self) -> bool {
        let signature = &self.target.signature;
        let takes_nothing = signature.params.is_empty() && signature.rest.is_none() && signature.follow_ups.is_empty();
        takes_nothing && self.receivers.is_empty() && self.companions.is_empty() && self.setting.is_empty()
    }

    fn add_classes(&mut self, views: [View; 2], merge: &World, likely: &[Sym], examples: &Examples) {
        let mut wanted = Vec::new();
        for form in std::iter::once(&self.target).chain(&self.receivers).chain(&self.companions) {
            classes_in(&form.signature, &mut wanted);
        }
        let mut next = 0;
        while let Some(key) = wanted.get(next).cloned().filter(|_| self.classes.len() < MAX_CLASSES) {
            next += 1;
            let Some(class) = merge.get(&key).filter(|_| !self.classes.contains_key(&key)) else { continue };
            if !class.is_class() {
                let mut usage = Usage::new(views.map(|view| view.world), examples);
                let (_, entries) = study(&mut usage, views, &[], &[&class]);
                let factory =
                    Form { callee: callee_of(&class), signature: Shaper::new(&usage, &[]).signature(&entries[0]) };
                self.classes.insert(key, Blueprint { constructors: vec![factory], methods: Vec::new() });
                continue;
            }
            let is_public = |it: &Sym| {
                it.kind == SymbolKind::Method
                    && !it.private
                    && !it.short_name().starts_with(['_', '['])
                    && !it.name.ends_with('=')
            };
            let mut methods = merge.all_members(&class);
            methods.retain(|method| is_public(method) && views.iter().all(|view| (view.find)(method).is_some()));
            methods.sort_by_key(|method| method.fields_written().is_empty());
            methods.truncate(MAX_METHODS);
            let (classes, mut usage) =
                (concrete_classes(merge, &class), Usage::new(views.map(|view| view.world), examples));
            let (made, entries) = study(&mut usage, views, &classes, &methods.iter().collect::<Vec<_>>());
            let shaper = Shaper::new(&usage, likely);
            let constructor = |(class, entry)| Form { callee: callee_of(class), signature: shaper.signature(entry) };
            let method = |(method, entry): (&Sym, _)| Method {
                name: method.short_name().into(),
                signature: shaper.signature(entry),
                writes: method.fields_written(),
            };
            let blueprint = Blueprint {
                constructors: classes.iter().zip(&made).map(constructor).collect(),
                methods: methods.iter().zip(&entries).map(method).collect(),
            };
            blueprint.constructors.iter().for_each(|form| classes_in(&form.signature, &mut wanted));
            self.is_retyped |= shaper.is_retyped.get();
            self.classes.insert(key, blueprint);
        }
    }

    fn add_literals<'s>(&mut self, symbols: impl Iterator<Item = &'s Sym>) {
        fn add<T: PartialEq>(known: &mut Vec<T>, new: T, limit: usize) {
            if known.len() < limit && !known.contains(&new) {
                known.push(new);
            }
        }
        let symbols: Vec<_> = symbols.collect();
        // A key that is no name, such as a file's extension, is data.
        for table in
            symbols.iter().filter_map(|it| if let Expr::Record(entries) = &it.body { Some(entries) } else { None })
        {
            let keys =
                table.iter().filter_map(|(key, _)| key.clone().filter(|key| !key.starts_with(char::is_alphabetic)));
            keys.take(12).for_each(|key| add(&mut self.words, key, 24));
        }
        for literal in symbols.iter().flat_map(|symbol| symbol.body.literals()) {
            match literal {
                Literal::Text(word) if (1..=40).contains(&word.len()) => add(&mut self.words, word.clone(), 60),
                Literal::Number(number) if number.abs() < 1e10 => add(&mut self.numbers, *number, 40),
                Literal::Regex(pattern) => add(&mut self.patterns, pattern.clone(), 16),
                _ => {}
            }
        }
    }

    fn add_examples(&mut self, target: &Sym, examples: &Examples) {
        // What the comment on a function of one text puts in quotes is an input that its author had in mind.
        if let [first, others @ ..] = &self.target.signature.params[..]
            && (first.shape.is_text() && others.iter().all(|it| it.optional) && self.receivers.is_empty())
        {
            let call = |text| Case::of(Call::new(self.target.callee.clone(), vec![Value::text(text)]));
            let quoted: Vec<_> = quoted_in(&target.doc).map(|text| (call(text), target.name.clone())).collect();
            self.examples.extend(quoted);
        }
        for example in examples.of(target.short_name()).iter().filter(|_| self.receivers.is_empty()) {
            let args: Option<Vec<Value>> = example.args.iter().cloned().collect();
            let call = args.map(|args| Call::new(self.target.callee.clone(), args));
            self.examples.extend(call.map(|call| (Case::of(call), example.source.clone())));
        }
    }
}

/// Runs the constructors, then `called` on the first instance, in both worlds.
fn study(usage: &mut Usage, views: [View; 2], classes: &[Sym], called: &[&Sym]) -> (Vec<Entry>, Vec<Entry>) {
    let blank = |count| std::iter::repeat_with(Entry::default).take(count).collect::<Vec<_>>();
    let (mut made, mut entries) = (blank(classes.len()), blank(called.len()));
    for (phase, view) in views.iter().enumerate() {
        usage.enter_world(phase);
        let mut this = Known::Unknown;
        for (class, entry) in classes.iter().zip(&mut made).rev() {
            this = (view.find)(class).map_or(this, |class| usage.enter_class(&class, entry));
        }
        // What one call stores, an earlier one in the list may be the first to use.
        for _ in 0..called.len().min(2) {
            for (symbol, entry) in called.iter().zip(&mut entries).rev() {
                (view.find)(symbol).into_iter().for_each(|symbol| usage.enter(&symbol, &this, entry));
            }
        }
    }
    (made, entries)
}

fn outward_fields(views: [View; 2], merge: &World, class: &Sym, reached: &[Sym]) -> Vec<Name> {
    let members = merge.all_members(class);
    let is_read = |field: &Name| {
        let mut uses = members.iter().flat_map(|member| &member.uses);
        uses.any(|it| it.access != Access::Write && it.reference.path.contains(field))
    };
    let is_private = |field: &Name| field.starts_with(['_', '#']) || class.member(field).is_some_and(|it| it.private);
    let mut fields = Vec::new();
    for writer in reached.iter().filter(|it| it.kind == SymbolKind::Method && members.contains(it)) {
        let is_kept = |field: &Name| {
            views.iter().all(|view| (view.find)(writer).is_some_and(|it| it.fields_written().contains(field)))
        };
        fields.extend(writer.fields_written().into_iter().filter(|it| !is_private(it) && !is_read(it) && is_kept(it)));
    }
    fields.sort();
    fields.dedup();
    fields.into_iter().take(MAX_OUTWARD_FIELDS).collect()
}

/// A class, and a few subclasses from its file in case it is abstract.
fn concrete_classes(merge: &World, class: &Sym) -> Vec<Sym> {
    let inherits = |other: &Sym| !other.bases.is_empty() && other != class && merge.lineage(other).contains(class);
    let subclasses: Vec<_> = class.neighbours().filter(inherits).take(MAX_SUBCLASSES).collect();
    let itself = Some(class.clone()).filter(|class| !class.is_abstract || subclasses.is_empty());
    itself.into_iter().chain(subclasses.into_iter().filter(|_| class.is_abstract)).collect()
}

fn callee_of(symbol: &Sym) -> Callee {
    let is_strict = symbol.language().is_some_and(|language| !language.keys_are_members());
    match symbol.kind {
        _ if symbol.is_class() => Callee::Construct(symbol.key()),
        SymbolKind::Getter | SymbolKind::Field if is_strict => Callee::Field(symbol.short_name().into()),
        SymbolKind::Value
            if is_strict
                && matches!(symbol.body, Expr::Literal(_) | Expr::List(_) | Expr::Record(_) | Expr::Cast(..)) =>
        {
            Callee::Read(symbol.key())
        }
        SymbolKind::Method | SymbolKind::Getter | SymbolKind::Field => Callee::Method(symbol.short_name().into()),
        SymbolKind::Statement => Callee::Load(symbol.key()),
        SymbolKind::Data => Callee::Read(symbol.key()),
        _ if symbol.function().is_some_and(|function| function.renders)
            && !symbol.short_name().starts_with(char::is_lowercase) =>
        {
            Callee::Render(symbol.key())
        }
        _ => Callee::Function(symbol.key()),
    }
}

fn classes_in(signature: &Signature, found: &mut Vec<Key>) {
    fn visit(shape: &Shape, found: &mut Vec<Key>) {
        if let Shape::Instance(instance) = shape {
            found.push(instance.class.clone());
        }
        shape.children().into_iter().for_each(|inner| visit(inner, found));
    }
    signature.params.iter().chain(&signature.rest).for_each(|part| visit(&part.shape, found));
    signature.follow_ups.iter().for_each(|(_, next)| classes_in(next, found));
}
