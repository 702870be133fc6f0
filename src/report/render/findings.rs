//! Findings, skips and probes as text.

use std::collections::BTreeMap;

use super::page::{CODE, DIM, PLAIN, Page, STRONG, WARN, badge, branch_list, count, short_commit, widest};
use crate::report::{ABSENT, Evidence, Finding, Hunk, Place, Probe, Skip, Verdict};

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The smallest failing input, and the remedy.
    Summary,
    Full,
}

pub fn list(page: &mut Page, conflicts: &[Finding], reviews: &[Finding], depth: Depth) {
    for (findings, verdict) in [(conflicts, Verdict::Conflict), (reviews, Verdict::Review)] {
        for finding in findings {
            describe(page, finding, verdict, depth);
        }
    }
}

fn describe(page: &mut Page, finding: &Finding, verdict: Verdict, depth: Depth) {
    let (mark, word, style) = badge(verdict);
    let location = location(&finding.file, finding.line);
    let tail = format!("  {location} · {word} {}", finding.id);
    page.gap().line(0, &[(style.bold(), mark), (PLAIN, " "), (STRONG, &finding.symbol), (DIM, &tail)]);
    page.prose(2, PLAIN, &finding.explanation);

    let shown = if depth == Depth::Full { usize::MAX } else { 1 };
    for evidence in finding.evidence.iter().take(shown) {
        worlds(page, evidence, &finding.parties, style);
    }
    page.gap();
    for (label, text) in facts(finding, verdict, depth) {
        page.labelled(2, &label, &text);
    }

    if depth == Depth::Full {
        finding.changes.iter().for_each(|hunk| change(page, hunk));
        if let Some(test) = &finding.test {
            page.gap().line(2, &[(STRONG, "A test that fails on the merge"), (DIM, "  "), (DIM, &test.file)]).gap();
            for line in test.code.lines() {
                page.line(4, &[(PLAIN, line)]);
            }
        }
    }
}

/// What every rendering says under a finding's evidence, each with its label.
pub fn facts(finding: &Finding, verdict: Verdict, depth: Depth) -> Vec<(String, String)> {
    let mut facts = Vec::new();
    let mut add = |label: &str, text: String| facts.extend((!text.is_empty()).then(|| (label.into(), text)));
    if !finding.changed_symbol.is_empty() && finding.changed_symbol != finding.symbol {
        let Finding { changed_symbol, changed_file, producer, .. } = finding;
        add("Cause", format!("{changed_symbol} in {changed_file}, changed by {producer}"));
    }
    if finding.chain.len() > 2 || (depth == Depth::Full && finding.chain.len() > 1) {
        add("Path", places(&finding.chain, " → "));
    }
    add("Also affects", places(&finding.also_affects, ", "));
    if finding.total_inputs > 1 {
        add("Inputs", format!("{} of {} show it", finding.conflicting_inputs, finding.total_inputs));
    }
    if depth == Depth::Full || verdict == Verdict::Review {
        for intent in &finding.intents {
            add(&format!("{} meant", intent.branch), format!("“{}” ({})", intent.text, intent.source));
        }
    }
    super::help::credits(finding, &mut add);
    add(if verdict == Verdict::Review { "To settle" } else { "To repair" }, finding.remedy.clone());
    facts
}

/// Each world's name and value. The merge is last.
pub fn by_world<'a>(evidence: &'a Evidence, [a, b]: &'a [String; 2]) -> [(&'a str, &'a str); 4] {
    let detail = &evidence.detail;
    [("base", &detail.base), (a, &detail.a), (b, &detail.b), ("merged", &detail.m)]
}

/// One input, and what it gave in each of the four worlds.
fn worlds(page: &mut Page, evidence: &Evidence, parties: &[String; 2], merged: anstyle::Style) {
    let rows = by_world(evidence, parties);
    let width = widest(rows.iter().map(|row| row.0)).min(24);
    page.gap();
    for line in evidence.input.lines() {
        page.line(4, &[(CODE, line)]);
    }
    for ((world, value), style) in rows.into_iter().zip([PLAIN, PLAIN, PLAIN, merged]) {
        let style = if value == ABSENT { DIM } else { style };
        page.hanging(6, (DIM, &format!("{world:width$}  ")), (style, value));
    }
}

fn change(page: &mut Page, hunk: &Hunk) {
    let tail = format!("  {} · {}", location(&hunk.file, hunk.line), short_commit(&hunk.commit));
    page.gap().line(2, &[(STRONG, &format!("What {} changed", hunk.branch)), (DIM, &tail)]).gap();
    page.diff(4, &hunk.diff);
}

const MOST_SKIPS_OF_A_KIND: usize = 8;

pub fn skips(page: &mut Page, skips: &[Skip]) {
    let mut shown: BTreeMap<&str, usize> = BTreeMap::new();
    for skip in skips {
        // The words before a call are the same for every skip of a kind.
        let alike = shown.entry(skip.remedy.split(':').next().unwrap_or_default()).or_default();
        *alike += 1;
        if *alike > MOST_SKIPS_OF_A_KIND {
            continue;
        }
        let meeting =
            if skip.branches.is_empty() { String::new() } else { format!(" · {}", branch_list(&skip.branches)) };
        let tail = format!("  {} · did not run{meeting}", skip.file);
        page.gap().line(0, &[(WARN.bold(), "? "), (STRONG, skip.name()), (DIM, &tail)]);
        page.prose(2, PLAIN, &skip.reason).labelled(2, "To settle", &skip.remedy);
    }
    let left_out: usize = shown.values().map(|alike| alike.saturating_sub(MOST_SKIPS_OF_A_KIND)).sum();
    if left_out > 0 {
        page.gap().prose(0, WARN, &format!("? And {left_out} more like these, which the JSON report lists."));
    }
}

pub fn probes(page: &mut Page, probes: &[Probe]) {
    for probe in probes {
        let tail = format!("  {} · ran on {}", probe.file, count(probe.inputs as usize, "input"));
        page.gap().line(0, &[(DIM, "· "), (STRONG, &probe.symbol), (DIM, &tail)]);
        page.labelled(2, "Changed lines that ran", &probe.lines_run.join(", "));
        page.labelled(2, "Changed lines that did not run", &probe.lines_not_run.join(", "));
    }
}

fn places(places: &[Place], separator: &str) -> String {
    let named = places.iter().map(|place| format!("{} ({})", place.symbol, location(&place.file, place.line)));
    named.collect::<Vec<_>>().join(separator)
}

pub fn location(file: &str, line: u32) -> String {
    if line == 0 { file.into() } else { format!("{file}:{line}") }
}
