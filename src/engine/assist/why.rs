//! A model's plain-language account of each finding.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::excerpts::is_secret;
use crate::control::Control;
use crate::models::{Model, Question, together};
use crate::report::{Finding, Report, Why};

const MOST_FINDINGS: usize = 12;
const LONGEST_ANSWER: usize = 1200;
const LARGEST_PART: usize = 8 << 10;
const TASK: &str = "Explain the quoted finding to a developer who wrote neither branch, in two or three plain \
    sentences: what each branch assumed, and why the two together give this result. In the evidence, a and b are the \
    two parties and m is their merge. The evidence was observed: do not dispute it, or add facts of your own.";

#[derive(Deserialize, JsonSchema)]
struct Answer {
    why: String,
}

pub fn explain_findings(model: &Model, report: &mut Report, control: &Control) {
    let findings: Vec<_> = report.findings().take(MOST_FINDINGS).collect();
    control.progress(&format!("{} is explaining the findings", model.name()));
    let validate = |answer: &Answer| match answer.why.trim().len() {
        1..=LONGEST_ANSWER => Ok(()),
        _ => Err(format!("it must have from 1 to {LONGEST_ANSWER} characters")),
    };
    let answers = together(&findings, |it| model.ask(&quote(Question::new(TASK), it), control, validate));
    if report.findings().count() > MOST_FINDINGS {
        report.notes.push(format!("{} was asked about the first {MOST_FINDINGS} findings.", model.name()));
    }
    for (finding, answer) in report.conflicts.iter_mut().chain(&mut report.contract_hints).zip(answers) {
        match answer {
            Ok(answer) => finding.why = Some(Why { written_by: model.name(), text: answer.why.trim().into() }),
            Err(error) => report.notes.push(format!("No account of {}: {}", finding.symbol, error.with_hint())),
        }
    }
}

/// Adds a finding with its evidence, both intents and both changes.
pub fn quote(question: Question, finding: &Finding) -> Question {
    let Finding { symbol, file, explanation, parties, intents, .. } = finding;
    let evidence = &finding.evidence[..finding.evidence.len().min(3)];
    let facts = json!({"finding": explanation, "parties": parties, "intents": intents, "evidence": evidence});
    let changes = finding.changes.iter().filter(|hunk| !is_secret(&hunk.file)).take(4);
    let changes = changes.map(|hunk| (format!("What {} changed in {}", hunk.branch, hunk.file), hunk.diff.clone()));
    let test =
        finding.test.iter().map(|test| (format!("A test that fails on the merge, {}", test.file), test.code.clone()));
    let parts =
        [(format!("The finding on {symbol} in {file}"), format!("{facts:#}"))].into_iter().chain(changes).chain(test);
    parts.fold(question, |question, (title, text)| {
        question.quoting(&title, &text[..text.floor_char_boundary(LARGEST_PART)])
    })
}
