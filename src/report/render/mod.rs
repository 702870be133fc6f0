//! Reports as text for a terminal, as bounded digests for a model, and as Markdown, HTML and SARIF.

mod advice;
mod debate;
mod digest;
mod findings;
mod help;
pub mod html;
mod live;
mod markdown;
mod matrix;
mod page;
mod sarif;
mod sections;

pub use digest::{Digest, Rendered};
pub use markdown::markdown;
pub use page::{BAD, DIM, GOOD, Look, PLAIN, Page, STRONG, WARN, count, neutralise};
pub use sarif::sarif;

use super::{Explanation, Receipt, Report, Verdict};

/// `text`, cut to about `bytes`.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}

/// Who reads it, which decides how the next step is worded.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Person,
    Model,
}

/// An answer that leads with its outcome and can name the next step.
pub trait Render {
    fn verdict(&self) -> Option<Verdict>;
    fn headline(&self) -> String;
    fn next_step(&self, reader: Reader) -> String;
    fn body(&self, page: &mut Page, reader: Reader);

    /// Drops what a model can ask for separately.
    fn abridge(&mut self) {}

    /// The whole answer, for a person.
    fn to_text(&self, look: Look) -> String {
        let mut page = Page::new(look);
        page.headline(self.verdict(), &self.headline());
        self.body(&mut page, Reader::Person);
        page.gap().labelled(0, "Next", &self.next_step(Reader::Person));
        page.finish()
    }
}

/// Only what became of the patch, for a reader who has just seen the rest.
pub fn repair_text(report: &Report, look: Look) -> String {
    let mut page = Page::new(look);
    sections::repair(&mut page, report);
    page.finish()
}

impl Render for Report {
    fn verdict(&self) -> Option<Verdict> {
        Some(self.verdict)
    }

    fn headline(&self) -> String {
        advice::report_headline(self)
    }

    fn next_step(&self, reader: Reader) -> String {
        advice::after_report(self, reader)
    }

    fn body(&self, page: &mut Page, reader: Reader) {
        sections::scope(page, self);
        sections::repair(page, self);
        sections::plan(page, self);
        if reader == Reader::Person {
            matrix::draw(page, self);
        }
        sections::textual(page, self);
        findings::list(page, &self.conflicts, &self.contract_hints, findings::Depth::Summary);
        findings::skips(page, &self.skipped);
        sections::promises(page, self);
        help::proposals(page, self);
        sections::suites(page, self);
        sections::ledger(page, &self.ledger);
        sections::footnotes(page, self);
    }

    fn abridge(&mut self) {
        for finding in self.conflicts.iter_mut().chain(&mut self.contract_hints) {
            finding.changes.clear();
            finding.evidence.truncate(1);
            finding.test = None;
        }
        for probe in &mut self.probes {
            probe.lines_run.truncate(3);
        }
    }
}

impl Render for Explanation {
    fn verdict(&self) -> Option<Verdict> {
        Some(self.verdict)
    }

    fn headline(&self) -> String {
        advice::explanation_headline(self)
    }

    fn next_step(&self, reader: Reader) -> String {
        advice::after_verdict(self.verdict, reader)
            .unwrap_or("Nothing to do for this symbol. Only a check gives the verdict on the whole merge.")
            .into()
    }

    fn body(&self, page: &mut Page, _: Reader) {
        findings::list(page, &self.conflicts, &self.contract_hints, findings::Depth::Full);
        findings::skips(page, &self.skipped);
        findings::probes(page, &self.probes);
        sections::ledger(page, &self.ledger);
        sections::notes(page, &self.notes);
    }
}

impl Render for Receipt {
    fn verdict(&self) -> Option<Verdict> {
        None
    }

    fn headline(&self) -> String {
        advice::receipt_headline(self)
    }

    fn next_step(&self, _: Reader) -> String {
        advice::after_receipt(self).into()
    }

    fn body(&self, page: &mut Page, _: Reader) {
        sections::related(page, &self.related);
    }
}
