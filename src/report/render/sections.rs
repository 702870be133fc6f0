//! The parts of a report around its findings. Each writes nothing when it has nothing to say.

use super::page::{BAD, DIM, GOOD, PLAIN, Page, STRONG, WARN, badge, branch_list, count, short_commit, widest};
use crate::report::{Entry, PromiseStatus, Related, Relation, Repair, Report, Statement};

pub fn scope(page: &mut Page, report: &Report) {
    page.prose(2, DIM, &compared(report));
}

/// What was compared, in one line.
pub fn compared(report: &Report) -> String {
    let named = |name: &String| match report.commits.get(name) {
        Some(commit) => format!("{name} ({})", short_commit(commit)),
        None => name.clone(),
    };
    if report.branches.is_empty() {
        return String::new();
    }
    let branches = report.branches.iter().map(named).collect::<Vec<_>>().join(" + ");
    let points = count(report.summary.overlap_symbols as usize, "meeting point");
    format!("{branches} into {} · {points} · {} probed", named(&report.base), report.summary.probed)
}

pub fn textual(page: &mut Page, report: &Report) {
    for conflict in &report.textual {
        let title = format!("{} does not merge with {}", conflict.branch, branch_list(&conflict.against));
        page.gap().line(0, &[(BAD.bold(), "≠ "), (STRONG, &title)]);
        for file in &conflict.files {
            page.line(2, &[(PLAIN, file)]);
        }
    }
}

pub fn plan(page: &mut Page, report: &Report) {
    let Some(plan) = &report.plan else { return };
    page.heading("Merge plan").hanging(2, (GOOD, "✓ merge in this order: "), (PLAIN, &plan.safe.join(", ")));
    for held in &plan.held {
        let (mark, word, style) = badge(held.verdict);
        let against = match &held.counterparts[..] {
            [] => String::new(),
            names => format!(" with {}", branch_list(names)),
        };
        let text = format!("{} ({word}{against}): {}", held.branch, held.reason);
        page.hanging(2, (style, &format!("{mark} hold ")), (PLAIN, &text));
    }
}

pub fn repair(page: &mut Page, report: &Report) {
    let Some(repair) = &report.repair else { return };
    let title =
        if repair.verified { (GOOD.bold(), "✓ Repair verified") } else { (BAD.bold(), "✗ Repair not verified") };
    page.gap().line(0, &[title, (DIM, "  in a disposable copy of the merge; nothing was applied")]);
    repair_details(page, repair);
}

pub fn repair_details(page: &mut Page, repair: &Repair) {
    for reason in &repair.reasons {
        page.prose(2, PLAIN, reason);
    }
    let lists = [
        (GOOD, "fixed", &repair.fixed),
        (WARN, "remaining", &repair.remaining),
        (BAD, "introduced", &repair.introduced),
    ];
    for (style, label, items) in lists {
        for item in items {
            let text = format!("{} ({}): {}", item.symbol, item.file, item.explanation);
            page.hanging(2, (style, &format!("{label}  ")), (PLAIN, &text));
        }
    }
}

pub fn promises(page: &mut Page, report: &Report) {
    if !report.promises.is_empty() {
        page.heading("Promises");
    }
    for promise in &report.promises {
        let status = match promise.status {
            PromiseStatus::Kept => (GOOD, "✓ kept  "),
            PromiseStatus::Broken => (BAD, "✗ broken  "),
            PromiseStatus::Invalid => (WARN, "? invalid on its own branch  "),
            PromiseStatus::Inconclusive => (WARN, "? inconclusive  "),
        };
        page.hanging(2, status, (PLAIN, &format!("{}: “{}” ({})", promise.branch, promise.text, promise.file)));
        page.prose(4, DIM, &promise.detail);
    }
}

pub fn suites(page: &mut Page, report: &Report) {
    if !report.suites.is_empty() {
        page.heading("The project's own tests");
    }
    let suite_width = widest(report.suites.iter().map(|run| &*run.suite));
    let world_width = widest(report.suites.iter().map(|run| &*run.world));
    for run in &report.suites {
        let state = if run.green { (GOOD, "✓ green") } else { (BAD, "✗ red  ") };
        let name = format!("  {:suite_width$}  {:world_width$}  ", run.suite, run.world);
        let counts = match (run.passed, run.failed) {
            (0, 0) => String::new(),
            (passed, 0) => format!("{passed} passed"),
            (passed, failed) => format!("{passed} passed, {failed} failed"),
        };
        page.line(2, &[state, (PLAIN, &name), (DIM, &counts)]);
    }
}

pub fn ledger(page: &mut Page, entries: &[Entry]) {
    if !entries.is_empty() {
        page.heading("What agents recorded about these files");
    }
    for entry in entries {
        quote(page, entry);
    }
}

pub fn related(page: &mut Page, related: &[Related]) {
    for Related { relation, entry } in related {
        page.heading(match relation {
            Relation::Contradiction => "Contradiction",
            Relation::KnownFailure => "Known failure",
            Relation::Related => "Related",
        });
        quote(page, entry);
    }
}

/// Another agent's words, quoted and credited so that no reader takes them for ours.
pub fn quote(page: &mut Page, entry: &Entry) {
    let text = match &entry.statement {
        Statement::Decision { topic, choice, rationale } if rationale.is_empty() => {
            format!("decided {topic:?}: {choice:?}")
        }
        Statement::Decision { topic, choice, rationale } => {
            format!("decided {topic:?}: {choice:?}, because {rationale:?}")
        }
        Statement::Failure { approach, error } => format!("tried {approach:?}, and it failed: {error:?}"),
        Statement::Knowledge { topic, text } => format!("noted on {topic:?}: {text:?}"),
    };
    page.prose(2, PLAIN, &format!("{} {text}", entry.agent));
    page.prose(4, DIM, &format!("{} · {} {}", entry.id, entry.at, entry.files.join(" ")));
}

pub fn footnotes(page: &mut Page, report: &Report) {
    notes(page, &report.notes);
    page.hanging(0, (DIM, "Confined by: "), (DIM, &report.confinement.join(", ")));
}

pub fn notes(page: &mut Page, notes: &[String]) {
    page.gap();
    for note in notes {
        page.hanging(0, (DIM, "Note: "), (PLAIN, note));
    }
}
