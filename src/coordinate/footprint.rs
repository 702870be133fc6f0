//! Reads the difference between two worlds as a footprint.

use std::collections::HashSet;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use super::clip;
use super::interface::{fingerprint, interface, is_exported};
use super::reliances::Tracer;
use crate::code::{Binding, MAX_SOURCE_BYTES, Sym, SymbolKind, World};
use crate::code::{file_name, hash_of, is_dependency, is_foreign_source, language_of};
use crate::error::Result;
use crate::git::{Id, Repo};
use crate::ledger::{FilePrint, Interface, LineEdit, SymbolChange, short_name};

const MOST_DIFF_BYTES: usize = 2000;
const MOST_EDITS: usize = 200;
const MOST_COMMITS: usize = 200;
const DIFF_PATIENCE: Duration = Duration::from_millis(200);
/// The share of tokens that a renamed symbol keeps.
const RENAMED: f32 = 0.5;

/// Whether edits to `path` can clash. Lock files and installed packages are made again after a merge.
pub fn is_watched(path: &str) -> bool {
    const GENERATED: [&str; 7] =
        [".lock", ".lockb", "-lock.json", "-lock.yaml", "-shrinkwrap.json", ".lockfile", "go.sum"];
    !is_dependency(path) && !GENERATED.iter().any(|ending| file_name(path).ends_with(ending))
}

pub fn unmerged_commits(repo: &Repo, fork: Id, head: Id) -> Result<Vec<String>> {
    Ok(repo.history(fork, head, None, MOST_COMMITS)?.iter().map(|commit| commit.id.to_string()[..12].into()).collect())
}

/// `only` limits the names whose uses are followed.
pub fn file_print(fork: &World, now: &World, path: &str, only: Option<&HashSet<&str>>) -> FilePrint {
    let texts = [fork, now].map(|world| text_of(world, path));
    let [old, new] = texts.each_ref().map(|text| Vec::from_iter(text.as_deref().unwrap_or_default().lines()));
    let is_source = language_of(path).is_some() || is_foreign_source(path);
    let mut print = FilePrint {
        path: path.into(),
        before: texts[0].as_ref().map(|_| hash_of(&old)),
        after: texts[1].as_ref().map(|_| hash_of(&new)),
        edits: line_edits(&old, &new, is_source),
        ..FilePrint::default()
    };
    if language_of(path).is_some() {
        read_symbols(&mut print, (fork, &old), (now, &new), only);
    }
    print.edits.truncate(MOST_EDITS);
    print
}

/// A file too large to compare stands for itself by its id.
fn text_of(world: &World, path: &str) -> Option<String> {
    let blob = world.blob(path)?;
    Some(world.files.text(path).filter(|text| text.len() <= MAX_SOURCE_BYTES).unwrap_or_else(|| blob.to_string()))
}

/// Other files are as likely to hold secrets as to help, so only `is_source` keeps the text.
pub fn line_edits(old: &[&str], new: &[&str], is_source: bool) -> Vec<LineEdit> {
    let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_slices(old, new);
    let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    let edits = changed.map(|op| {
        let signed = |sign, lines: &[&str]| String::from_iter(lines.iter().map(|line| format!("{sign}{line}\n")));
        let text = signed('-', &old[op.old_range()]) + &signed('+', &new[op.new_range()]);
        let [old, new] = [op.old_range(), op.new_range()].map(|range| (range.start as u32 + 1, range.end as u32 + 1));
        LineEdit {
            old,
            new,
            hash: hash_of(&text),
            diff: if is_source { clip(&text, MOST_DIFF_BYTES) } else { String::new() },
        }
    });
    edits.collect()
}

fn read_symbols(
    print: &mut FilePrint,
    (fork, old): (&World, &[&str]),
    (now, new): (&World, &[&str]),
    only: Option<&HashSet<&str>>,
) {
    let FilePrint { path, edits, symbols, reliances, .. } = print;
    let (earlier, outline) = std::thread::scope(|scope| {
        let earlier = scope.spawn(|| fork.outline(path));
        let outline = now.outline(path);
        (earlier.join().ok().flatten(), outline)
    });
    let is_written = |line: u32| edits.iter().any(|edit| (edit.new.0..edit.new.1).contains(&line));
    let is_declaration = |symbol: &Sym| !matches!(symbol.kind, SymbolKind::Statement | SymbolKind::Data);
    let change = |name: &str, before, after| SymbolChange { name: name.into(), before, after, successor: None };

    if let Some(outline) = &outline {
        let tracer = Tracer { world: now, path, outline, lines: new, only };
        for symbol in now.symbols(path) {
            let was = fork.symbol(path, &symbol.name);
            if was.as_ref().is_some_and(|was| fingerprint(was) == fingerprint(&symbol)) {
                continue;
            }
            reliances.extend(tracer.of_symbol(&symbol, was.as_ref(), is_written));
            if is_declaration(&symbol) {
                let before = was.map(|was| interface(fork, &was, old));
                symbols.push(change(&symbol.name, before, Some(interface(now, &symbol, new))));
            }
        }
        reliances.extend(tracer.of_imports(earlier.as_deref()));
    }
    // Halfway through an edit a file may not parse, which removes nothing.
    if outline.as_ref().is_none_or(|outline| !outline.partial) {
        for gone in fork.symbols(path).iter().filter(|symbol| is_declaration(symbol) && is_gone(now, symbol)) {
            symbols.push(change(&gone.name, Some(interface(fork, gone, old)), None));
        }
    }
}

/// An alias, an import or a re-export under the old name keeps it alive.
fn is_gone(now: &World, old: &Sym) -> bool {
    let Some(outline) = now.outline(&old.file) else { return true };
    if let Some(owner) = old.parent() {
        let inherits =
            |class: Sym| now.all_members(&class).iter().any(|member| member.short_name() == old.short_name());
        return outline.get(&old.name).is_none()
            && now.symbol(&old.file, &owner.name).map_or_else(|| is_gone(now, &owner), |class| !inherits(class));
    }
    if outline.get(&old.name).is_some() {
        return false;
    }
    let leads_to_it = |target: &crate::code::Reference| target.last_name() == Some(&old.name);
    let mut names = old.outline.exports.iter().filter(|(_, target)| leads_to_it(target)).map(|(name, _)| name);
    let is_offered =
        |name| outline.exports.contains_key(name) || matches!(now.bind_export(&old.file, name), Binding::Symbol(..));
    if is_exported(old) { !names.any(is_offered) } else { !outline.imports.contains_key(&old.name) }
}

/// The share of their distinct tokens that two symbols have in common.
pub fn likeness(one: &Interface, other: &Interface) -> f32 {
    let shared = one.tokens.iter().filter(|token| other.tokens.binary_search(token).is_ok()).count();
    shared as f32 / (one.tokens.len() + other.tokens.len() - shared).max(1) as f32
}

/// Pairs each removed symbol with the new one that is most like it.
pub fn find_successors(files: &mut [FilePrint]) {
    let added = files.iter().flat_map(|file| file.symbols.iter().map(move |symbol| (file, symbol)));
    let added: Vec<_> = added
        .filter(|(_, symbol)| symbol.before.is_none())
        .filter_map(|(file, symbol)| Some((file.path.clone(), symbol.name.clone(), symbol.after.clone()?)))
        .collect();
    for FilePrint { path, symbols, .. } in files {
        for symbol in symbols.iter_mut().filter(|symbol| symbol.after.is_none()) {
            let Some(old) = &symbol.before else { continue };
            let scored = added.iter().filter(|(.., new)| new.parameters.is_some() == old.parameters.is_some()).map(
                |(file, name, new)| {
                    let keeps_name = short_name(name) == short_name(&symbol.name);
                    (likeness(old, new) + f32::from(keeps_name) * RENAMED + f32::from(file == path) * 0.01, file, name)
                },
            );
            let best = scored.filter(|(score, ..)| *score >= RENAMED).max_by(|one, other| one.0.total_cmp(&other.0));
            symbol.successor = best.map(|(_, file, name)| (file.clone(), name.clone()));
        }
    }
}
