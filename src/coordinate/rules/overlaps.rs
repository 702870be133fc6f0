//! Both lanes write the same lines, the same function, or the same new thing.

use std::collections::BTreeSet;

use crate::code::is_test_code;
use crate::coordinate::clash::{Clash, Peer, hunks, meets};
use crate::coordinate::footprint::likeness;
use crate::ledger::{FilePrint, Footprint, Interface, LineEdit, SymbolChange};
use crate::report::Rule;

const WHOLE_FILE: (u32, u32) = (0, u32::MAX);
const BYTES_PER_LINE: u32 = 40;
/// The share of tokens, and their number, from which code under another name is a copy.
const COPY: f32 = 0.8;
const FEWEST_TOKENS: usize = 18;
/// One plain word, such as `handler`, names unrelated things unless this much of the code is alike.
const NAMESAKE: f32 = 0.5;

pub fn between(ours: &Footprint, theirs: &Footprint) -> Vec<Clash> {
    let peers = [ours.into(), theirs.into()];
    let mut found = Vec::new();
    for own in &ours.files {
        if let Some(other) = theirs.file(&own.path).filter(|other| other.after != own.after) {
            found.extend(in_one_file(peers, own, other));
        }
        for (other, theirs) in added(theirs).filter(|(other, _)| other.path != own.path) {
            let twins = added(ours).filter(|(file, _)| file.path == own.path);
            found.extend(twins.filter_map(|(_, symbol)| twin(peers, symbol, other, theirs)));
        }
    }
    found
}

/// What is only moved or renamed is no new work.
fn added(footprint: &Footprint) -> impl Iterator<Item = (&FilePrint, &SymbolChange)> {
    let successors: BTreeSet<_> =
        footprint.symbols().filter_map(|(_, it)| it.successor.as_ref()).map(|(file, name)| (file, name)).collect();
    let is_new = move |(file, it): &(&FilePrint, &SymbolChange)| {
        it.before.is_none() && !successors.contains(&(&file.path, &it.name))
    };
    footprint.symbols().filter(is_new).filter(|(file, _)| !is_test_code(&file.path))
}

fn in_one_file(peers: [Peer; 2], own: &FilePrint, other: &FilePrint) -> Vec<Clash> {
    let ([us, them], path) = (peers.map(|peer| peer.agent), &own.path);
    let mut found = Vec::new();
    for symbol in &own.symbols {
        let Some(theirs) = other.symbols.iter().find(|theirs| theirs.name == symbol.name) else { continue };
        let print = |it: &SymbolChange| it.after.as_ref().map(|new| new.fingerprint);
        let lines = |it: &Option<Interface>| it.as_ref().map(|version| version.lines);
        let (name, Some(version)) = (&symbol.name, symbol.after.as_ref().or(symbol.before.as_ref())) else { continue };
        let clash = match (&symbol.before, &theirs.before, &theirs.after) {
            _ if print(symbol) == print(theirs) => continue,
            (None, None, Some(new)) => {
                let summary = format!("{us} and {them} both add `{name}` to {path}, and the merge can hold only one.");
                duplicate(peers, path, name, new, summary).breaking(!is_test_code(path)).risking(0.9, version.bytes)
            }
            (Some(_), Some(_), _) if version.parameters.is_some() => {
                let summary = format!("{them} {}, and {us} changes it too.", theirs.describe(path));
                let [ours, theirs] = [them, us].map(|agent| {
                    format!("Keep your change to `{name}` small and compatible with {agent}'s, or agree who owns it with `ask`.")
                });
                Clash::new(Rule::SameFunction, peers, path, name, summary)
                    .advising(ours, theirs)
                    .risking(0.5, version.bytes)
            }
            _ => continue,
        };
        let place = [lines(&symbol.after), lines(&theirs.after)].map(|lines| lines.unwrap_or(WHOLE_FILE));
        found.push(clash.showing(&hunks(other, lines(&theirs.before), lines(&theirs.after))).at(place));
    }
    if found.is_empty() && own.before.is_none() && other.before.is_none() {
        let advice = |agent| {
            format!("Git cannot merge two new files of one name. Choose another, or start from {agent}'s file.")
        };
        let clash = Clash::new(Rule::Duplicate, peers, path, "", format!("{us} and {them} both create {path}."));
        let clash = clash.advising(advice(them), format!("Keep yours; {us} was asked to choose another name."));
        found
            .push(clash.showing(&hunks(other, None, Some(WHOLE_FILE))).risking(0.9, own.edits.iter().map(bytes).sum()));
    }
    // Line numbers compare only where both lanes started from the same text.
    if own.before.is_some() && own.before == other.before {
        for (edit, theirs) in own.edits.iter().flat_map(|edit| other.edits.iter().map(move |theirs| (edit, theirs))) {
            if !rewrite_the_same_lines(edit, theirs) {
                continue;
            }
            let [ours_at, theirs_at] = [edit, theirs].map(|edit| (edit.new.0, edit.new.0.max(edit.new.1 - 1)));
            let clash = match found
                .iter_mut()
                .find(|clash| clash.catch.rule == Rule::SameFunction && meets(edit.new, clash.lines[0]))
            {
                Some(in_function) => in_function,
                None => {
                    let summary =
                        format!("{us} and {them} both rewrite {path} at line {}.", edit.old.0.max(theirs.old.0));
                    let [ours, other_advice] = [them, us].map(|agent| {
                        format!(
                            "Git will report a conflict. Leave these lines to {agent}, or make the very same change."
                        )
                    });
                    let clash = Clash::new(Rule::SameLines, peers, path, "", summary).advising(ours, other_advice);
                    found.push_mut(clash.showing(&theirs.diff).risking(0.9, bytes(edit)).at([ours_at, theirs_at]))
                }
            };
            if clash.catch.rule == Rule::SameFunction {
                (clash.catch.rule, clash.confidence) = (Rule::SameLines, 0.9);
                clash.catch.summary += " Some lines are the same, so git will report a conflict.";
            }
        }
    }
    found
}

/// Two insertions at one place only need both to be kept.
pub fn rewrite_the_same_lines(one: &LineEdit, other: &LineEdit) -> bool {
    one.old.0 < other.old.1 && other.old.0 < one.old.1 && (one.old, one.hash) != (other.old, other.hash)
}

fn bytes(edit: &LineEdit) -> u32 {
    (edit.new.1 - edit.new.0) * BYTES_PER_LINE
}

/// A new symbol that does the job of one that the other lane adds to another file.
fn twin(peers: [Peer; 2], ours: &SymbolChange, file: &FilePrint, theirs: &SymbolChange) -> Option<Clash> {
    let (own, other) = (ours.after.as_ref().filter(|it| it.offered)?, theirs.after.as_ref().filter(|it| it.offered)?);
    let (alike, words) = (likeness(own, other), words(&ours.name));
    let is_namesake = words == self::words(&theirs.name) && (words.len() > 1 || alike >= NAMESAKE);
    if !is_namesake && (alike < COPY || own.tokens.len() < FEWEST_TOKENS) {
        return None;
    }
    let [us, them] = peers.map(|peer| peer.agent);
    let summary =
        format!("{them} {}, and {us}'s new `{}` seems to do the same job.", theirs.describe(&file.path), ours.name);
    let mut clash = duplicate(peers, &file.path, &theirs.name, other, summary);
    // Either lane must come to the same id, so it cannot depend on whose file or name this is.
    clash.catch.id = crate::coordinate::catch_id(peers.map(|peer| peer.lane), "", (&ours.name).min(&theirs.name));
    Some(
        clash
            .showing(&hunks(file, None, Some(other.lines)))
            .risking(alike.max(0.5), own.bytes)
            .at([own.lines, other.lines]),
    )
}

fn duplicate(peers: [Peer; 2], path: &str, name: &str, theirs: &Interface, summary: String) -> Clash {
    let [us, them] = peers.map(|peer| peer.agent);
    let take = super::how_to_take(them);
    Clash::new(Rule::Duplicate, peers, path, name, summary).advising(
        format!(
            "Use their `{}` from {path}. {take} If yours does another job, give it another name.",
            theirs.signature
        ),
        format!("Keep `{name}` in {path} with its present signature; {us} was asked to use it."),
    )
}

/// The words of a name, whatever its case and their order.
fn words(name: &str) -> BTreeSet<String> {
    let mut spaced = String::new();
    for (letter, previous) in name.chars().zip(" ".chars().chain(name.chars())) {
        spaced.extend((letter.is_uppercase() && previous.is_lowercase()).then_some('_'));
        spaced.extend(letter.to_lowercase());
    }
    spaced.split('_').filter(|word| !word.is_empty()).map(String::from).collect()
}
