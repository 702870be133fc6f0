//! What a model wrote, always under its name.

use super::page::{BAD, CODE, DIM, GOOD, PLAIN, Page, STRONG, WARN, count};
use super::{Reader, Render, sections};
use crate::report::{Bearing, Finding, Hearing, Mending, Report, Ruling, Verdict};

pub fn credits(finding: &Finding, mut add: impl FnMut(&str, String)) {
    if let Some(why) = &finding.why {
        add(&format!("Why, according to {}", why.written_by), why.text.clone());
    }
    if let Some(provider) = &finding.evidence_by {
        add("Shown by", format!("code that {provider} wrote and this check ran"));
    }
}

/// The promises that held up are listed with the others.
pub fn proposals(page: &mut Page, report: &Report) {
    let Some(help) = &report.model else { return };
    let rejected: Vec<_> = help.promises.iter().filter_map(|it| Some((it, it.rejected.as_ref()?))).collect();
    if !rejected.is_empty() || !help.calls.is_empty() {
        page.heading(&format!("Written by {}", help.provider));
    }
    for (promise, reason) in rejected {
        page.hanging(2, (WARN, "rejected promise  "), (PLAIN, &format!("{}: “{}”", promise.branch, promise.text)));
        page.prose(4, DIM, reason);
    }
    for call in &help.calls {
        let lead = if call.rejected.is_some() { (WARN, "rejected call  ") } else { (DIM, "call  ") };
        page.hanging(2, lead, (CODE, &format!("{}: {}", call.file, call.code)));
        page.prose(4, DIM, call.rejected.as_deref().unwrap_or_default());
    }
}

impl Render for Mending {
    fn verdict(&self) -> Option<Verdict> {
        Some(self.report.verdict)
    }

    fn headline(&self) -> String {
        let outcome = match (&self.file, self.attempts.len()) {
            (Some(file), _) if self.is_complete() => format!("A verified repair is in {file}."),
            (Some(file), _) => format!("The patch in {file} is verified, but repairs only some of it."),
            (None, 0) if self.report.verdict == Verdict::Textual => "No repair was tried.".into(),
            (None, 0) => "There is no proven conflict to repair.".into(),
            (None, attempts) => format!("No repair was verified in {}.", count(attempts, "attempt")),
        };
        format!("{} {outcome}", self.report.headline())
    }

    fn next_step(&self, reader: Reader) -> String {
        match &self.file {
            Some(file) => {
                format!("Nothing was applied. Read the patch, merge, run `git apply {file}`, and commit both.")
            }
            None => self.report.next_step(reader),
        }
    }

    fn body(&self, page: &mut Page, reader: Reader) {
        self.report.body(page, reader);
        for (index, attempt) in self.attempts.iter().enumerate() {
            let state = if attempt.outcome.verified { (GOOD.bold(), "✓ ") } else { (BAD.bold(), "✗ ") };
            let title =
                format!("Patch {} {}", index + 1, if attempt.outcome.verified { "verified" } else { "rejected" });
            page.gap().line(0, &[state, (STRONG, &title), (DIM, "  written by "), (DIM, &attempt.written_by)]);
            page.prose(2, DIM, &attempt.reasoning).gap().diff(4, &attempt.patch).gap();
            sections::repair_details(page, &attempt.outcome);
        }
    }
}

impl Render for Hearing {
    fn verdict(&self) -> Option<Verdict> {
        None
    }

    fn headline(&self) -> String {
        let later = if self.postponed > 0 { format!(", and left {} for later", self.postponed) } else { String::new() };
        format!("Judged {} of decisions{later}.", count(self.rulings.len(), "new pair"))
    }

    fn next_step(&self, _: Reader) -> String {
        "`quietclash status` lists what waits for you, and `quietclash judge --export` prints the settled pairs.".into()
    }

    fn body(&self, page: &mut Page, _: Reader) {
        for Ruling { id, a, b, label, labelled_by, reason } in &self.rulings {
            let credit =
                labelled_by.as_ref().map_or("waits for a person".into(), |name| format!("according to {name}"));
            let tail = format!("  {} and {} · {credit} · {id}", a.agent, b.agent);
            page.gap().line(0, &[(STRONG, label.map_or("unsure", Bearing::word)), (DIM, &tail)]);
            page.prose(2, PLAIN, reason);
        }
        sections::notes(page, &self.failures);
    }
}
