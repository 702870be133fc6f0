//! Who clashes with whom, for three or more branches.

use anstyle::Style;

use super::page::{DIM, PLAIN, Page, badge, widest};
use crate::report::{Report, Verdict};

/// Past this, a row no longer fits a terminal, and the plan says the same.
const MOST_COLUMNS: usize = 40;

pub const LEGEND: &str = "✗ conflict   ≠ textual   ! review   ? did not run   · nothing found   - not compared";

#[derive(Clone, Copy)]
pub enum Cell {
    Itself,
    Quiet,
    NotCompared,
    Clash(Verdict),
}

impl Cell {
    pub fn mark(self) -> (Style, &'static str) {
        match self {
            Self::Itself => (PLAIN, ""),
            Self::Quiet => (DIM, "·"),
            Self::NotCompared => (DIM, "-"),
            Self::Clash(verdict) => (badge(verdict).2.bold(), badge(verdict).0),
        }
    }
}

/// Each branch against the base, then against each branch. Empty for too few branches, or too many.
pub fn rows(report: &Report) -> Vec<(&String, Vec<Cell>)> {
    if !(3..=MOST_COLUMNS).contains(&report.branches.len()) {
        return Vec::new();
    }
    let clashes = clashes(report);
    let columns = || [&report.base].into_iter().chain(&report.branches);
    let cells = |row| columns().map(|column| cell(report, &clashes, row, column)).collect();
    report.branches.iter().map(|row| (row, cells(row))).collect()
}

pub fn draw(page: &mut Page, report: &Report) {
    let rows = rows(report);
    if rows.is_empty() || report.verdict == Verdict::Clean {
        return;
    }
    let width = widest(report.branches.iter().map(String::as_str));
    let numbers: String = (1..=rows.len()).map(|number| format!("{number:>3}")).collect();
    page.heading("Branch by branch").line(5 + width, &[(DIM, &format!("  base{numbers}"))]);
    for (index, (branch, row)) in rows.into_iter().enumerate() {
        let mut cells = vec![(DIM, format!("{:>2} ", index + 1)), (PLAIN, format!("{branch:width$}   "))];
        cells.extend(row.into_iter().map(Cell::mark).map(|(style, mark)| (style, format!("{mark:>3}"))));
        page.line(2, &cells.iter().map(|(style, text)| (*style, text.as_str())).collect::<Vec<_>>());
    }
    page.prose(2, DIM, LEGEND);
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

fn cell(report: &Report, clashes: &[(Verdict, Vec<&String>)], row: &String, column: &String) -> Cell {
    if row == column {
        return Cell::Itself;
    }
    let shared = clashes.iter().filter(|(_, members)| members.contains(&row) && members.contains(&column));
    let unmerged = report.textual.iter().any(|conflict| [row, column].contains(&&conflict.branch));
    match shared.map(|(verdict, _)| *verdict).min() {
        Some(verdict) => Cell::Clash(verdict),
        None if unmerged => Cell::NotCompared,
        None => Cell::Quiet,
    }
}
