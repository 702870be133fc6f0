//! Who clashes with whom, for three or more branches.

use anstyle::Style;

use super::page::{DIM, PLAIN, Page, badge, widest};
use crate::report::{Report, Verdict};

/// Past this, a row no longer fits a terminal, and the plan says the same.
const MOST_COLUMNS: usize = 40;

pub fn draw(page: &mut Page, report: &Report) {
    let branches = &report.branches;
    if !(3..=MOST_COLUMNS).contains(&branches.len()) || report.verdict == Verdict::Clean {
        return;
    }
    let clashes = clashes(report);
    let width = widest(branches.iter().map(String::as_str));
    let numbers: String = (1..=branches.len()).map(|number| format!("{number:>3}")).collect();
    page.heading("Branch by branch").line(5 + width, &[(DIM, &format!("  base{numbers}"))]);
    for (index, row) in branches.iter().enumerate() {
        let mut cells = vec![(DIM, format!("{:>2} ", index + 1)), (PLAIN, format!("{row:width$}   "))];
        for column in [&report.base].into_iter().chain(branches) {
            let (style, mark) = cell(report, &clashes, row, column);
            cells.push((style, format!("{mark:>3}")));
        }
        page.line(2, &cells.iter().map(|(style, text)| (*style, text.as_str())).collect::<Vec<_>>());
    }
    page.prose(2, DIM, "✗ conflict   ≠ textual   ! review   ? did not run   · nothing found   - not compared");
}

/// Each clash with those who take part. A branch that clashes alone does so with the base.
fn clashes(report: &Report) -> Vec<(Verdict, Vec<&String>)> {
    let textual = report
        .textual
        .iter()
        .flat_map(|conflict| conflict.against.iter().map(|other| (Verdict::Textual, vec![&conflict.branch, other])));
    let conflicts = report.conflicts.iter().map(|finding| (Verdict::Conflict, &finding.branches));
    let reviews = report.contract_hints.iter().map(|finding| (Verdict::Review, &finding.branches));
    let skips = report.skipped.iter().map(|skip| (Verdict::Inconclusive, &skip.branches));
    let semantic = conflicts.chain(reviews).chain(skips).map(|(verdict, branches)| match &branches[..] {
        [alone] => (verdict, vec![alone, &report.base]),
        several => (verdict, several.iter().collect()),
    });
    textual.chain(semantic).collect()
}

fn cell(report: &Report, clashes: &[(Verdict, Vec<&String>)], row: &String, column: &String) -> (Style, &'static str) {
    if row == column {
        return (PLAIN, "");
    }
    let shared = clashes.iter().filter(|(_, members)| members.contains(&row) && members.contains(&column));
    let unmerged = report.textual.iter().any(|conflict| [row, column].contains(&&conflict.branch));
    match shared.map(|(verdict, _)| *verdict).min().map(badge) {
        Some((mark, _, style)) => (style.bold(), mark),
        None if unmerged => (DIM, "-"),
        None => (DIM, "·"),
    }
}
