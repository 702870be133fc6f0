//! One finding: the four worlds side by side, both hunks, and what a repair did to it.

use maud::{Markup, html};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{pill, plain, prose, tone};
use crate::report::render::findings::{Depth, by_world, facts, location};
use crate::report::render::page::{count, short_commit};
use crate::report::{ABSENT, Evidence, Finding, Repair, Verdict};

/// A diff's cost grows with the square of this. Later tokens are shown unmarked.
const MOST_TOKENS: usize = 2000;

pub fn finding(finding: &Finding, verdict: Verdict, repair: Option<&Repair>) -> Markup {
    let worlds = |evidence| worlds(evidence, &finding.parties, verdict);
    html! {
        article.card.finding {
            header.row {
                (super::verdict(verdict))
                h2 { code { (plain(&finding.symbol)) } }
                span.dim { (plain(&location(&finding.file, finding.line))) " · " (finding.id) }
                @match repair {
                    None => (pill("quiet", "no repair tried")),
                    Some(repair) if !repair.fixed.iter().any(|item| item.id == finding.id) => (pill("warn", "not repaired")),
                    Some(repair) if repair.verified => (pill("good", "repair verified")),
                    Some(_) => (pill("warn", "repair not verified")),
                }
            }
            p { (prose(&finding.explanation)) }
            @if let [first, rest @ ..] = &finding.evidence[..] {
                (worlds(first))
                @if !rest.is_empty() {
                    details { summary { (count(rest.len(), "more input")) } @for other in rest { (worlds(other)) } }
                }
            }
            .hunks {
                @for hunk in &finding.changes {
                    figure {
                        figcaption {
                            strong { (plain(&hunk.branch)) } " "
                            span.dim { (plain(&location(&hunk.file, hunk.line))) " · " (short_commit(&hunk.commit)) }
                        }
                        (diff(&hunk.diff))
                    }
                }
            }
            dl { @for (label, text) in facts(finding, verdict, Depth::Full) { dt { (plain(&label)) } dd { (prose(&text)) } } }
            @if let Some(test) = &finding.test {
                details { summary { "A test that fails on the merge: " (plain(&test.file)) } pre { (plain(&test.code)) } }
            }
        }
    }
}

/// Each world is marked where it differs from the merge, and the merge where it differs from a side.
fn worlds(evidence: &Evidence, parties: &[String; 2], verdict: Verdict) -> Markup {
    let [base, a, b, merged] = by_world(evidence, parties);
    let world = |(name, value): (&str, &str), others: &[&str], tone: &str| {
        html! {
            .world.(tone) {
                span.dim { (plain(name)) }
                @if value == ABSENT { pre.dim { (value) } } @else { pre { (marked(value, others)) } }
            }
        }
    };
    html! {
        figure {
            figcaption { pre.input { (plain(&evidence.input)) } }
            .worlds {
                @for side in [base, a, b] { (world(side, &[merged.1], "side")) }
                (world(merged, &[a.1, b.1], tone(verdict)))
            }
        }
    }
}

fn marked(value: &str, others: &[&str]) -> Markup {
    let ours = tokens(value);
    let mut differs = vec![false; ours.len()];
    for other in others.iter().filter(|other| **other != ABSENT) {
        let theirs = tokens(other);
        let [ours, theirs] = [&ours, &theirs].map(|tokens| &tokens[..tokens.len().min(MOST_TOKENS)]);
        for change in capture_diff_slices(Algorithm::Myers, ours, theirs).iter().filter(|it| it.tag() != DiffTag::Equal)
        {
            differs[change.old_range()].fill(true);
        }
    }
    let flagged = Vec::from_iter(differs.into_iter().zip(ours));
    html! {
        @for run in flagged.chunk_by(|one, next| one.0 == next.0) {
            @let text = plain(&String::from_iter(run.iter().map(|(_, token)| *token)));
            @if run[0].0 { mark { (text) } } @else { (text) }
        }
    }
}

/// Words and numbers, and each other character alone.
fn tokens(text: &str) -> Vec<&str> {
    let pieces = text.split_inclusive(|character: char| !character.is_alphanumeric());
    let split = pieces.flat_map(|piece| {
        <[&str; 2]>::from(piece.split_at(piece.trim_end_matches(|it: char| !it.is_alphanumeric()).len()))
    });
    split.filter(|token| !token.is_empty()).collect()
}

pub fn diff(diff: &str) -> Markup {
    let kind = |line: &str| match line.chars().next() {
        Some('+') => Some("added"),
        Some('-') => Some("removed"),
        Some('@') => Some("dim"),
        _ => None,
    };
    html! { pre.diff { @for line in diff.lines() { span class=[kind(line)] { (plain(line)) "\n" } } } }
}
