//! A report as HTML, for a file of its own and for the board. `maud` escapes every value.

mod finding;
mod sections;

use maud::{DOCTYPE, Markup, PreEscaped, html};

pub use self::finding::diff;
pub use self::sections::{entry, plan};
use super::page::{badge, neutralise, spans};
use super::{Reader, Render};
use crate::report::{Report, Verdict};

pub const STYLE: &str = include_str!("report.css");

/// One file that runs no script and loads nothing.
pub fn document(checked: &Report) -> String {
    let head = html! {
        meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
        style { (PreEscaped(STYLE)) }
    };
    shell(&checked.headline(), head, html! { main.narrow { (report(checked)) } })
}

pub fn shell(title: &str, head: Markup, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · quietclash" }
                link rel="icon" href="data:,";
                (head)
            }
            body { (body) }
        }
    };
    page.into_string() + "\n"
}

pub fn report(report: &Report) -> Markup {
    html! {
        header.verdict {
            (verdict(report.verdict))
            h1 { (plain(&report.headline())) }
            p.dim { (plain(&super::sections::compared(report))) }
        }
        (sections::repair(report))
        @if report.plan.is_some() { (panel("Merge plan", plan(report))) }
        (sections::textual(report))
        @for (verdict, found) in report.judged() { (finding::finding(found, verdict, report.repair.as_ref())) }
        (sections::skips(report))
        (panel("Next", html! { p { (prose(&report.next_step(Reader::Person))) } }))
        (sections::what_ran(report))
        (panel("What agents recorded about these files", html! { @for it in &report.ledger { (entry(it, &it.at)) } }))
        footer.dim {
            @for note in &report.notes { p { (prose(note)) } }
            @if !report.confinement.is_empty() { p { "Confined by " (report.confinement.join(", ")) } }
        }
    }
}

/// Nothing, if `body` is empty.
fn panel(title: &str, body: Markup) -> Markup {
    html! { @if !body.0.is_empty() { section.card { h2 { (title) } (body) } } }
}

pub fn verdict(verdict: Verdict) -> Markup {
    let (mark, word, _) = badge(verdict);
    pill(tone(verdict), &format!("{mark} {word}"))
}

pub fn pill(tone: &str, text: &str) -> Markup {
    html! { span.pill.(tone) { (text) } }
}

fn tone(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Textual | Verdict::Conflict => "bad",
        Verdict::Review | Verdict::Inconclusive => "warn",
        Verdict::Clean => "good",
    }
}

/// A sentence, with what it has in backticks set as code.
pub fn prose(text: &str) -> Markup {
    html! { @for (is_code, part) in spans(text) { @if is_code { code { (plain(part)) } } @else { (plain(part)) } } }
}

/// Keeps line breaks, and spells out the characters that would hide or reorder text.
pub fn plain(text: &str) -> String {
    Vec::from_iter(text.replace("\r\n", "\n").split('\n').map(neutralise)).join("\n")
}
