//! The parts of an HTML report around its findings. Each is empty when it has nothing to say.

use maud::{Markup, html};

use super::{panel, pill, plain, prose, tone, verdict};
use crate::report::render::matrix::{self, Cell};
use crate::report::render::page::{badge, branch_list, count};
use crate::report::{Entry, PromiseStatus, Report, Statement, Verdict};

/// The merge plan, and the matrix of branches.
pub fn plan(report: &Report) -> Markup {
    let rows = matrix::rows(report);
    html! {
        .plan {
            @if let Some(plan) = &report.plan {
                div {
                    @if !plan.safe.is_empty() {
                        p.row { (pill("good", "✓ merge in this order")) (plain(&plan.safe.join(" → "))) }
                    }
                    @for held in &plan.held {
                        p {
                            (pill(tone(held.verdict), "hold")) " " strong { (plain(&held.branch)) } " "
                            @if !held.counterparts.is_empty() { "against " (plain(&branch_list(&held.counterparts))) }
                            br; span.dim { (prose(&held.reason)) }
                        }
                    }
                }
            }
            @if !rows.is_empty() {
                .scroll tabindex="0" role="region" aria-label="Branch by branch" {
                    table.matrix {
                        tr { td {} th scope="col" { "base" } @for number in 1..=rows.len() { th scope="col" { (number) } } }
                        @for (index, (branch, cells)) in rows.into_iter().enumerate() {
                            tr { th scope="row" { span.dim { (index + 1) } " " (plain(branch)) } @for it in cells { (cell(it)) } }
                        }
                    }
                    p.dim.legend.row { @for key in matrix::LEGEND.split("   ") { span { (key) } } }
                }
            }
        }
    }
}

fn cell(cell: Cell) -> Markup {
    let (class, label) = match cell {
        Cell::Itself => return html! { td {} },
        Cell::Quiet => ("quiet", "nothing found"),
        Cell::NotCompared => ("quiet", "not compared"),
        Cell::Clash(verdict) => (tone(verdict), badge(verdict).1),
    };
    html! { td.(class) aria-label=(label) title=(label) { (cell.mark().1) } }
}

pub fn repair(report: &Report) -> Markup {
    let Some(repair) = &report.repair else { return html! {} };
    let lists = [
        ("good", "fixed", &repair.fixed),
        ("warn", "remaining", &repair.remaining),
        ("bad", "introduced", &repair.introduced),
    ];
    let body = html! {
        p.dim { "It was tried in a disposable copy of the merge. Nothing was applied." }
        @for reason in &repair.reasons { p { (prose(reason)) } }
        @for (tone, label, items) in lists {
            @for item in items {
                p { (pill(tone, label)) " " code { (plain(&item.symbol)) } " " (prose(&item.explanation)) }
            }
        }
    };
    panel(if repair.verified { "✓ Repair verified" } else { "✗ Repair not verified" }, body)
}

pub fn textual(report: &Report) -> Markup {
    html! {
        @for held in &report.textual {
            article.card {
                header.row {
                    (verdict(Verdict::Textual))
                    h2 { (plain(&held.branch)) " does not merge with " (plain(&branch_list(&held.against))) }
                }
                pre { (plain(&held.files.join("\n"))) }
            }
        }
    }
}

pub fn skips(report: &Report) -> Markup {
    html! {
        @for skip in &report.skipped {
            article.card {
                header.row {
                    (pill("warn", "? did not run"))
                    h2 { code { (plain(skip.name())) } }
                    span.dim { (plain(&skip.file)) " · " (plain(&skip.branches.join(", "))) }
                }
                pre { (plain(&skip.reason)) }
                dl { dt { "To settle" } dd { (prose(&skip.remedy)) } }
            }
        }
    }
}

pub fn what_ran(report: &Report) -> Markup {
    let body = html! {
        @for promise in &report.promises {
            p {
                @match promise.status {
                    PromiseStatus::Kept => (pill("good", "promise kept")),
                    PromiseStatus::Broken => (pill("bad", "promise broken")),
                    PromiseStatus::Invalid => (pill("warn", "promise fails on its own branch")),
                    PromiseStatus::Inconclusive => (pill("warn", "promise inconclusive")),
                }
                " " (plain(&promise.branch)) ": “" (plain(&promise.text)) "” " span.dim { (plain(&promise.detail)) }
            }
        }
        @for run in &report.suites {
            p {
                @if run.green { (pill("good", "green")) } @else { (pill("bad", "red")) }
                " " (plain(&run.suite)) " on " (plain(&run.world))
                @if run.passed + run.failed > 0 { span.dim { " · " (run.passed) " passed, " (run.failed) " failed" } }
            }
        }
        @for probe in &report.probes {
            p {
                (pill("quiet", "probed")) " " code { (plain(&probe.symbol)) }
                span.dim {
                    " " (plain(&probe.file)) " · " (count(probe.inputs as usize, "input"))
                    @if !probe.lines_not_run.is_empty() { " · did not reach " (plain(&probe.lines_not_run.join(", "))) }
                }
            }
        }
    };
    panel("What ran", body)
}

/// An agent's words, credited. `when` is its time as the reader should see it.
pub fn entry(entry: &Entry, when: &str) -> Markup {
    html! {
        .entry {
            @match &entry.statement {
                Statement::Decision { topic, choice, rationale } => {
                    p { strong { (plain(topic)) ": " } (plain(choice)) }
                    @if !rationale.is_empty() { p.dim { (plain(rationale)) } }
                }
                Statement::Failure { approach, error } => { p { strong { (plain(approach)) } } pre { (plain(error)) } }
                Statement::Knowledge { topic, text } => p { strong { (plain(topic)) ": " } (plain(text)) },
            }
            p.dim.byline { (plain(&entry.agent)) " · " (when) @for file in &entry.files { " · " (plain(file)) } }
        }
    }
}
