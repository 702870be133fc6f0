//! Renderings of reports that are awkward to provoke: many branches, hostile text, great size.

use quietclash::report::render::{Digest, Look, Render};
use quietclash::report::*;

use crate::support::program::assert_holds;

fn names(list: &str) -> Vec<String> {
    list.split(' ').map(String::from).collect()
}

fn finding(symbol: &str, value: &str, branches: &str) -> Finding {
    let detail = Detail { base: ABSENT.into(), a: ABSENT.into(), b: "42".into(), m: value.into() };
    Finding {
        id: "0a1b2c3d".into(),
        file: "src/receipt.js".into(),
        line: 3,
        symbol: symbol.into(),
        changed_symbol: "parse".into(),
        changed_file: "src/price.js".into(),
        producer: "cents".into(),
        branches: names(branches),
        parties: ["cents".into(), "receipt".into()],
        explanation: "It changes in the merge.".into(),
        remedy: "Adapt it.".into(),
        evidence: vec![Evidence { input: format!("{symbol}(1)"), detail }],
        intents: vec![Intent { branch: "cents".into(), source: "commit".into(), text: "Use cents".into() }],
        ..Finding::default()
    }
}

#[test]
fn a_fleet_gets_a_plan_and_a_matrix() {
    let held = Held {
        branch: "receipt".into(),
        verdict: Verdict::Conflict,
        reason: "total breaks".into(),
        counterparts: names("cents"),
    };
    let mut report = Report {
        base: "main".into(),
        branches: names("cents receipt docs old"),
        textual: vec![TextualConflict { branch: "old".into(), against: names("main"), files: names("a.js") }],
        conflicts: vec![finding("total", "4200", "cents receipt")],
        contract_hints: vec![finding("label", "\u{1b}[2J\r\u{202e}\u{9b}x", "docs")],
        skipped: vec![Skip { symbol: "load".into(), branches: names("receipt docs"), ..Skip::default() }],
        plan: Some(Plan { safe: names("cents"), held: vec![held] }),
        ..Report::default()
    };
    report.conclude();
    let text = report.to_text(Look::default());
    let matrix = [
        "              base  1  2  3  4",
        "   1 cents       ·     ✗  ·  -",
        "   2 receipt     ·  ✗     ?  -",
        "   3 docs        !  ·  ?     -",
        "   4 old         ≠  -  -  -",
    ];
    let worlds = "    total(1)\n      base     (n/a)\n      cents    (n/a)\n      receipt  42\n      merged   4200\n";
    assert_holds(&text, &[&matrix.join("\n"), worlds, "hold receipt (conflict with cents): total breaks"]);
    assert_holds(&text, &[r"\u{1b}[2J\r\u{202e}\u{9b}x", "cents meant: “Use cents” (commit)"]);
    assert!(!text.contains(|character: char| character.is_control() && character != '\n'));

    let coloured = report.to_text(Look { colour: true, width: None });
    assert_ne!(coloured, text);
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), text);
}

#[test]
fn a_digest_stays_small_and_says_what_it_left_out() {
    let huge = "é\u{1}".repeat(5000);
    let mut report = Report { base: "main".into(), ..Report::default() };
    report.branches = (0..300).map(|number| format!("agents/branch-{number}")).collect();
    report.commits = report.branches.iter().map(|branch| (branch.clone(), "f".repeat(40))).collect();
    report.conflicts = vec![finding("total", &huge, "a b"); 40];
    report.contract_hints = report.conflicts.clone();
    report.skipped = vec![Skip { reason: huge.clone(), ..Skip::default() }; 40];
    report.notes = vec![huge; 40];
    report.conclude();

    let digest = Digest::render(report).unwrap();
    let json = digest.json.to_string();
    assert!(json.len().max(digest.text.len()) <= 12_000, "{} and {} bytes", json.len(), digest.text.len());
    assert!(json.starts_with(r#"{"verdict":"conflict","headline":"300 branches"#), "{json}");
    let shown = digest.json["conflicts"].as_array().unwrap().len();
    assert!(shown > 0);
    assert_eq!(digest.json["omitted"]["conflicts"], 40 - shown);
    assert_holds(
        &digest.text,
        &["40 proven conflicts", "Next: Do not merge", &format!("{} of `conflicts`", 40 - shown)],
    );
}
