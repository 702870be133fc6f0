//! A report as SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::findings::{Depth, by_world, facts};
use super::page::branch_list;
use crate::report::{Finding, Report, Verdict};

const OUTSIDE_A_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const RULES: [(&str, &str); 7] = [
    ("link", "A name, import or call no longer resolves in the merge"),
    ("direct", "Two changes to one symbol do not survive the merge"),
    ("contract", "Code relies on behaviour that another branch changed"),
    ("promise", "A branch's promise fails on the merge"),
    ("test", "A test passes on its branch, and fails on the merge"),
    ("textual", "Git cannot merge the file"),
    ("skipped", "Code where the branches meet did not run"),
];

pub fn sarif(report: &Report) -> Value {
    let textual = report.textual.iter().flat_map(|held| {
        let text = format!("{} does not merge with {}.", held.branch, branch_list(&held.against));
        held.files.iter().map(move |file| result("textual".into(), "error", &text, file, 1))
    });
    let skips = report.skipped.iter().map(|skip| {
        let text = format!("{} did not run: {}\n{}", skip.name(), skip.reason, skip.remedy);
        result("skipped".into(), "note", &text, &skip.file, 1)
    });
    // Code scanning refuses a whole upload over one result without a place.
    let (results, placeless): (Vec<_>, Vec<_>) =
        report.judged().map(finding).chain(textual).chain(skips).partition(|result| result["locations"] != json!([]));
    let notices = placeless.iter().map(|result| json!({"level": result["level"], "message": result["message"]}));
    let rules = RULES.map(|(id, text)| json!({"id": id, "shortDescription": {"text": text}}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "quietclash", "semanticVersion": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": Vec::from_iter(notices)}],
            "results": results,
            "properties": {"verdict": report.verdict, "base": report.base, "commits": report.commits},
        }],
    })
}

fn finding((verdict, finding): (Verdict, &Finding)) -> Value {
    let mut lines = vec![finding.explanation.clone()];
    if let Some(evidence) = finding.evidence.first() {
        lines.push(evidence.input.clone());
        lines.extend(by_world(evidence, &finding.parties).map(|(world, value)| format!("  {world}: {value}")));
    }
    lines.extend(facts(finding, verdict, Depth::Summary).iter().map(|(label, text)| format!("{label}: {text}")));
    let level = if verdict == Verdict::Conflict { "error" } else { "warning" };
    let mut result = result(json!(finding.kind), level, &lines.join("\n"), &finding.file, finding.line);
    result["partialFingerprints"] = json!({"quietclash/v1": finding.id});
    let changes = finding.changes.iter().enumerate().map(|(id, hunk)| {
        let message = message(&format!("What {} changed", hunk.branch));
        json!({"id": id, "physicalLocation": place(&hunk.file, hunk.line), "message": message})
    });
    result["relatedLocations"] = changes.collect();
    result
}

fn result(rule: Value, level: &str, text: &str, file: &str, line: u32) -> Value {
    let location = (!file.is_empty()).then(|| json!({"physicalLocation": place(file, line)}));
    json!({"ruleId": rule, "level": level, "message": message(text), "locations": location.as_slice()})
}

/// Brackets would make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let escapes = [("\\", r"\\"), ("[", r"\["), ("]", r"\]"), ("{", "{{"), ("}", "}}")];
    json!({"text": escapes.iter().fold(text.to_owned(), |text, (sign, escaped)| text.replace(sign, escaped))})
}

fn place(file: &str, line: u32) -> Value {
    let uri = utf8_percent_encode(file, OUTSIDE_A_PATH).to_string();
    json!({"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": {"startLine": line.max(1)}})
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_is_neither_a_link_nor_a_placeholder() {
        assert_eq!(super::message(r"[a](1) \ {0}")["text"], r"\[a\](1) \\ {{0}}");
    }
}
