//! Tells when two sides make the same point, by their wording alone.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::ledger::keywords;
use crate::report::Point;

/// The share of their keywords that two wordings of one point have in common.
const SAME_WORDING: f32 = 0.7;

static CODE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"`([^`\n]+)`|([\w-]+(?:[./][\w-]+)+|\w+_\w+|\w*[a-z][A-Z]\w*)|(\w+)\(").expect("the pattern is valid")
});
static DENIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(no|not|never|without|avoid)\b|n['’]t\b").expect("the pattern is valid"));

/// The paths and identifiers in a piece of prose.
pub fn code_names(text: &str) -> BTreeSet<&str> {
    let found = CODE_NAME.captures_iter(text).filter_map(|captures| captures.iter().skip(1).flatten().next());
    found.map(|name| name.as_str().trim_end_matches("()")).collect()
}

/// Errs toward "different": a repeat costs the reader a line, and a wrong match loses a point.
pub fn are_alike(one: &str, other: &str) -> bool {
    let [ours, theirs] = [one, other].map(|text| keywords(text).collect::<BTreeSet<_>>());
    let [shared, all] = [ours.intersection(&theirs).count(), ours.union(&theirs).count()];
    let differ_in_numbers = ours.symmetric_difference(&theirs).any(|word| word.starts_with(char::is_numeric));
    let differ_in_fact = code_names(one) != code_names(other) || DENIAL.is_match(one) != DENIAL.is_match(other);
    one == other || (all > 0 && shared as f32 >= SAME_WORDING * all as f32 && !differ_in_numbers && !differ_in_fact)
}

pub fn said_by(name: &str, texts: &[String]) -> Vec<Point> {
    texts.iter().map(|text| Point { text: text.trim().into(), by: vec![name.into()] }).collect()
}

/// The lists in order. A point that another side has already made only adds its author's name there.
pub fn pool(lists: impl Iterator<Item = Vec<Point>>) -> Vec<Point> {
    let mut pooled: Vec<Point> = Vec::new();
    for point in lists.flatten() {
        match pooled.iter_mut().find(|known| !known.by.contains(&point.by[0]) && are_alike(&known.text, &point.text)) {
            Some(known) => known.by.extend(point.by),
            None => pooled.push(point),
        }
    }
    pooled
}

#[cfg(test)]
mod tests {
    use super::are_alike;

    #[test]
    fn a_different_name_number_or_denial_makes_a_different_point() {
        let point = "Retry the failed upload request in sendFile up to 3 times, with growing random pauses";
        assert!(are_alike(point, "In sendFile, retry failed upload requests 3 times with growing random pauses."));
        for (from, to) in [("sendFile", "sendMail"), ("3", "30"), ("Retry", "Do not retry")] {
            assert!(!are_alike(point, &point.replace(from, to)), "{to}");
        }
    }
}
