//! Turns prose into the word stems that are indexed and compared.

use std::collections::BTreeSet;

use rust_stemmers::{Algorithm, Stemmer};

/// Words that carry no meaning in a topic or a choice.
const FILLER: &str = "a an the of to for in as at by is are be it its we our use using used with and or do does should";

/// Words too common to suggest that two texts are about the same thing.
const COMMON: &str = "about after all also any been before but can could each every from had has have how i if into \
    just may more most must no not now on one only other out over per s so some t than that their them then there \
    these they this those too under until up us via was were what when where which while who why will without would \
    you add get keep make need new same set";

const NEGATIONS: &str = "no not never without avoid instead rather over t";

fn listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Lower-case words, in order. `+` and `#` count as letters, to tell C from C++.
fn words(text: &str) -> impl Iterator<Item = String> {
    let pieces = text.split(|character: char| !character.is_alphanumeric() && !"+#".contains(character));
    pieces.filter(|piece| piece.contains(char::is_alphanumeric)).map(str::to_lowercase)
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The stems that say what `text` is about.
pub fn keywords(text: &str) -> impl Iterator<Item = String> {
    words(text).filter(|word| !listed(FILLER, word) && !listed(COMMON, word)).map(|word| stem(&word))
}

/// The same for two wordings of one subject, whatever their case, order and inflection.
pub fn subject_key(text: &str) -> String {
    let stems: BTreeSet<_> = words(text).filter(|word| !listed(FILLER, word)).map(|word| stem(&word)).collect();
    if stems.is_empty() { text.trim().to_lowercase() } else { Vec::from_iter(stems).join(" ") }
}

/// Whether one choice only repeats or adds detail to the other.
pub fn same_choice(one: &str, other: &str) -> bool {
    let (ours, theirs) = (claims(one), claims(other));
    if ours.is_empty() || theirs.is_empty() {
        return one.trim().to_lowercase() == other.trim().to_lowercase();
    }
    ours.is_subset(&theirs) || theirs.is_subset(&ours)
}

/// Each stem, and whether its clause affirms it: "pnpm, not npm" affirms one and denies the other.
fn claims(choice: &str) -> BTreeSet<(String, bool)> {
    let mut claims = BTreeSet::new();
    for clause in choice.split([',', ';']) {
        let mut affirmed = true;
        for word in words(clause).filter(|word| !listed(FILLER, word)) {
            if listed(NEGATIONS, &word) {
                affirmed = false;
            } else {
                claims.insert((stem(&word), affirmed));
            }
        }
    }
    claims
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_agree_only_when_one_contains_the_other() {
        for (one, other) in [("pnpm", "Use PNPM, not npm"), ("Integer cents", "cents as integers"), ("no", "No")] {
            assert!(same_choice(one, other), "{one} / {other}");
        }
        let different = [("2 hours", "24 hours"), ("JWT", "Don't use JWT"), ("C", "C++"), ("yes", "no"), ("on", "off")];
        for (one, other) in different.into_iter().chain([("tabs over spaces", "spaces over tabs"), ("A", "B")]) {
            assert!(!same_choice(one, other), "{one} / {other}");
        }
    }
}
