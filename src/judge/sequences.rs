//! Lists and text that both sides changed, merged by their insertions and deletions.

use std::collections::BTreeMap;
use std::hash::Hash;

use serde_json::Value;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::merge::{Clash, clash};

pub fn in_lists(lists @ [fork, a, b, merged]: [&[Value]; 4]) -> Option<Clash> {
    let items = lists.map(|list| list.iter().map(Value::to_string).collect::<Vec<_>>());
    let items = items.each_ref().map(Vec::as_slice);
    if merged != a && merged != b && keeps_both(items) {
        return touches(items, |_| 1).then_some(Clash::Touching);
    }
    if lists.iter().all(|list| list.len() == fork.len()) {
        return (0..fork.len()).filter_map(|index| clash(lists.map(|list| &list[index]))).max();
    }
    if keeps_both(items) {
        return None;
    }
    // One side edited the items, and the other chose which of them there are.
    for (editor, chooser) in [(1, 2), (2, 1)] {
        let (edited, chosen) = (lists[editor], lists[chooser]);
        if edited.len() == fork.len() && chosen.len() == merged.len() && !merged.is_empty() {
            let ops = capture_diff_slices(Algorithm::Myers, items[0], items[chooser]);
            let aligned = ops.iter().filter(|op| op.old_range().len() == op.new_range().len());
            let pairs: Vec<_> = aligned.flat_map(|op| op.old_range().zip(op.new_range())).collect();
            let at = |&(old, new): &(usize, usize)| {
                let mut four = [&fork[old], &edited[old], &chosen[new], &merged[new]];
                four.swap(1, editor);
                clash(four)
            };
            if !pairs.is_empty() && merged != a && merged != b {
                return pairs.iter().filter_map(at).max();
            }
        }
    }
    Some(match [merged == b, merged == a].iter().position(|&has_other| has_other) {
        Some(loser) => Clash::Overridden { loser, by_refusal: merged.len() < [a, b][loser].len() },
        None => Clash::Blended,
    })
}

/// `None` when the edits cannot be told apart, and the texts must be compared as wholes.
pub fn in_texts(texts: [&str; 4]) -> Option<Option<Clash>> {
    let exact = texts.map(words);
    let lowered = texts.map(str::to_lowercase);
    let lowered = lowered.each_ref().map(|text| words(text));
    let [exact, lowered] = [&exact, &lowered].map(|four| four.each_ref().map(Vec::as_slice));
    let is_new = texts[3] != texts[1] && texts[3] != texts[2];
    let weight = |word: &&str| word.chars().filter(|c| c.is_alphanumeric()).count();
    (keeps_both(exact) || is_new && keeps_both(lowered) || is_new && (keeps_letters(texts) || keeps_words(exact)))
        .then(|| (is_new && touches(exact, weight)).then_some(Clash::Touching))
}

/// For two notes in one list, which need a separator that neither needs alone.
fn keeps_words(texts: [&[&str]; 4]) -> bool {
    let words =
        texts.map(|text| text.iter().filter(|word| word.starts_with(char::is_alphanumeric)).collect::<Vec<_>>());
    words[1] != words[0] && words[2] != words[0] && keeps_both(words.each_ref().map(Vec::as_slice))
}

/// For edits within one word, such as a prefix and a suffix. Digits are left to the rules for numbers.
fn keeps_letters(texts: [&str; 4]) -> bool {
    let letters = texts.map(|text| text.chars().collect::<Vec<_>>());
    let only_grew = |side: usize| {
        capture_diff_slices(Algorithm::Myers, &letters[0], &letters[side])
            .iter()
            .all(|op| op.old_range().len() <= op.new_range().len())
    };
    texts[0].len() < 400
        && texts[0].chars().any(char::is_alphabetic)
        && (only_grew(1) || only_grew(2))
        && keeps_both(letters.each_ref().map(Vec::as_slice))
}

/// Runs of letters and digits, and every other character by itself.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let run = rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len());
        let (word, after) = rest.split_at(run.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}

/// Whether the merge has what each side inserted and lacks what each deleted, in any order.
fn keeps_both<T: Ord>(sequences: [&[T]; 4]) -> bool {
    let mut counts: BTreeMap<&T, [i64; 4]> = BTreeMap::new();
    for (world, sequence) in sequences.iter().enumerate() {
        sequence.iter().for_each(|item| counts.entry(item).or_default()[world] += 1);
    }
    counts.values().all(|&[fork, a, b, merged]| {
        // What both inserted, or both deleted, may be one and the same thing.
        let (apart, shared) = (a + b - fork, if a > fork { a.max(b) } else { a.min(b) });
        let agree = (a - fork).signum() == (b - fork).signum();
        merged == apart.max(0) || agree && (apart.min(shared)..=apart.max(shared)).contains(&merged)
    })
}

/// Whether one side inserts right where the other cuts something out.
fn touches<T: Ord + Hash>(sequences: [&[T]; 4], weight: impl Fn(&T) -> usize) -> bool {
    let edits = [1, 2].map(|side| capture_diff_slices(Algorithm::Myers, sequences[0], sequences[side]));
    let total = |items: &[T]| items.iter().map(&weight).sum::<usize>();
    [(0, 1), (1, 0)].into_iter().any(|(inserter, cutter)| {
        let is_cut =
            |op: &&DiffOp| total(&sequences[0][op.old_range()]) > 2 * total(&sequences[1 + cutter][op.new_range()]);
        let mut insertions = edits[inserter].iter().filter(|op| matches!(op, DiffOp::Insert { .. }));
        insertions.any(|insertion| {
            let at = insertion.old_range().start;
            edits[cutter].iter().filter(is_cut).any(|cut| (cut.old_range().start..=cut.old_range().end).contains(&at))
        })
    })
}
