//! The two sentences that matter most: what the outcome is, and what to do next.

use super::Reader::{self, Model, Person};
use super::page::{branch_list, count};
use crate::report::{Explanation, Receipt, Relation, Report, Verdict};

pub fn report_headline(report: &Report) -> String {
    let who = match &report.branches[..] {
        [] => return format!("There is no branch to merge into {}.", report.base),
        [only] => format!("{only} and {}", report.base),
        several => branch_list(several),
    };
    let lists = [
        (report.conflicts.len(), "proven conflict", ""),
        (report.contract_hints.len(), "finding", " to review"),
        (report.skipped.len(), "place", " that did not run"),
    ];
    let open = lists.iter().filter(|list| list.0 > 0).map(|(number, noun, rest)| count(*number, noun) + rest);
    let open = open.collect::<Vec<_>>().join(", ");
    match report.verdict {
        Verdict::Textual => {
            let held = match &report.textual[..] {
                [only] => format!("{} with {}", only.branch, branch_list(&only.against)),
                all => branch_list(&all.iter().map(|it| it.branch.clone()).collect::<Vec<_>>()),
            };
            let rest = if open.is_empty() { open } else { format!(" Among the rest: {open}.") };
            format!("Git cannot merge {held}.{rest}")
        }
        Verdict::Conflict => format!("{who} merge cleanly, and the result is broken: {open}."),
        Verdict::Review | Verdict::Inconclusive => format!("{who} are not yet shown to be safe together: {open}."),
        Verdict::Clean if report.summary.overlap_symbols == 0 && report.probes.is_empty() => {
            format!("{who} merge cleanly, and no place was found where their changes meet.")
        }
        Verdict::Clean => format!("{who} merge cleanly, and no conflict is open where their changes meet."),
    }
}

pub fn after_report(report: &Report, reader: Reader) -> String {
    if let Some(repair) = &report.repair {
        let step = match (repair.verified, repair.remaining.is_empty() && report.skipped.is_empty()) {
            (true, true) => "The patch is verified, and was not applied. Merge, apply it, and commit both together.",
            (true, false) => "The patch is verified, and was not applied. Settle what remains before merging.",
            (false, _) => "The patch is not verified. Do not apply it: revise it, and check it again.",
        };
        return step.into();
    }
    let mut steps = Vec::new();
    if report.plan.as_ref().is_some_and(|plan| !plan.safe.is_empty() && !plan.held.is_empty()) {
        steps.push("The plan's safe branches can be merged now, in its order. For the held ones:".into());
    }
    steps.extend(after_verdict(report.verdict, reader).map(String::from));
    if let Some(finding) = report.findings().next() {
        steps.push(match reader {
            Person => format!("`quietclash explain {}` shows both changes.", finding.id),
            Model => format!("`explain` with symbol \"{}\" gives both changes and all the evidence.", finding.id),
        });
    }
    match &report.branches[..] {
        [] => "Name the branches to check.".into(),
        _ if steps.is_empty() => "Go ahead and merge. Check again if a branch moves first.".into(),
        _ => steps.join(" "),
    }
}

/// `None` when there is nothing to settle.
pub fn after_verdict(verdict: Verdict, reader: Reader) -> Option<&'static str> {
    Some(match (verdict, reader) {
        (Verdict::Clean, _) => return None,
        (Verdict::Textual, _) => "Resolve the listed files by merging or rebasing, then check again.",
        (Verdict::Conflict, Person) => "Fix a branch and check again, or verify a repair with `--patch FILE`.",
        (Verdict::Conflict, Model) => {
            "Do not merge as it is. Write a unified diff against the merge, and verify it with `check` and `patch`."
        }
        (Verdict::Review, Person) => {
            "Settle each finding: state the right behaviour with `--promises FILE`, or, if the change is wanted, \
             run `quietclash accept ID --why TEXT`."
        }
        (Verdict::Review, Model) => {
            "Do not call this safe. Settle each finding: pass `check` a test of what the branch meant in \
             `promises`, or, if the merged behaviour is wanted, call `post_decision` with `accepts`."
        }
        (Verdict::Inconclusive, Person) => {
            "Follow each remedy and check again. `--call FILE:CODE` supplies an input that reaches the code."
        }
        (Verdict::Inconclusive, Model) => {
            "Do not call this safe. Follow each remedy: usually, read the code and `check` again with `calls` \
             that reach it."
        }
    })
}

pub fn explanation_headline(explanation: &Explanation) -> String {
    let outcome = match explanation.verdict {
        Verdict::Textual | Verdict::Conflict => "is part of a proven conflict",
        Verdict::Review => "needs a review",
        Verdict::Inconclusive => "did not run",
        Verdict::Clean => "ran, and no conflict is open on it",
    };
    let Explanation { symbol, base, branches, .. } = explanation;
    format!("{symbol} {outcome} in the merge of {} into {base}.", branch_list(branches))
}

pub fn receipt_headline(receipt: &Receipt) -> String {
    let outcome = match receipt.related.first().map(|related| related.relation) {
        Some(Relation::Contradiction) => "Another agent chose differently on this topic.",
        Some(Relation::KnownFailure) => "Another agent reported a matching failure.",
        Some(Relation::Related) => "Other agents recorded entries that may bear on it.",
        None => "No entry of another agent matches it.",
    };
    format!("Recorded as {}. {outcome}", receipt.id)
}

pub fn after_receipt(receipt: &Receipt) -> &'static str {
    match receipt.related.first().map(|related| related.relation) {
        Some(Relation::Contradiction) => {
            "If the two choices really differ, adopt theirs or agree on one, and post it with `supersedes`."
        }
        Some(Relation::KnownFailure) => "Read that failure before spending more on this approach.",
        Some(Relation::Related) => "Read them, and judge whether they change your plan.",
        None => "Carry on.",
    }
}
