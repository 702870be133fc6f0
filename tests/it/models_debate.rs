//! `quietclash debate`.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::model::{Scripted, answers, exchange, replies};
use crate::support::program::{BINARY, assert_holds, command, finish};
use crate::support::repo::{TestRepo, write_files};

const PAIR: &str = "debate = ['anthropic:one', 'anthropic:two']";
const ONE: &str = "\"one\"";
const TWO: &str = "\"two\"";
const REBUT: &str = "Task: Rebut";

fn plan(summary: &str, steps: &[&str], risks: &[&str]) -> Value {
    json!({"summary": summary, "assumptions": ["Uploads are idempotent"], "steps": steps, "risks": risks})
}

fn rebuttal(issues: &[&str]) -> Value {
    json!({"issues": issues, "improvement": if issues.is_empty() { "" } else { "Log each attempt" }})
}

fn texts(points: &Value) -> Vec<&str> {
    points.as_array().unwrap().iter().map(|point| point["text"].as_str().unwrap()).collect()
}

#[test]
fn codex_and_gemini_review_the_current_diff_and_change_nothing() {
    let repo = TestRepo::new("//- src/pay.js\nexport const fee = (cents) => cents / 50;\n");
    write_files(repo.path(), "//- src/pay.js\nexport const fee = (cents) => cents / 0;\n//- .env\nTOKEN=hush\n");
    let before = repo.state();
    let review = |must: &[&str], should: &[&str]| json!({"summary": "Not yet.", "mustFix": must, "shouldFix": should});
    let rules = [
        answers(&[REBUT], &[rebuttal(&[])]),
        answers(
            &["/responses"],
            &[review(&[], &["src/pay.js divides by zero; test the fee", "Name the \u{1b}[2Jrate"])],
        ),
        answers(&[":generateContent"], &[json!({"complexity_reasoning": "Short.", "complexity_score": 1})]),
        answers(&[], &[review(&["Test the fee: src/pay.js divides by zero"], &[])]),
    ];
    let debated = Scripted::new("").run(repo.path(), &rules, &["debate", "review"]);
    assert_eq!(debated.asked("+export const fee = (cents) => cents / 0;").len(), debated.requests.len());
    assert_eq!(debated.asked("hush").len(), 0);
    let must = "Must fix\n  1. Test the fee: src/pay.js divides by zero [gemini, codex]\n";
    let should = "Should fix\n  1. Name the \\u{1b}[2Jrate [codex]\n";
    assert_holds(&debated.run.exits(0).stdout, &["agree after 1 round", must, should, ".env (may hold secrets)"]);
    assert_eq!(repo.state(), before);
}

#[test]
fn the_rubric_ends_a_debate_and_the_answer_is_in_the_sides_own_words() {
    let repo = TestRepo::new("//- src/upload.js\nexport function sendFile() {}\n");
    let scripted = Scripted::new(PAIR);
    let concrete = plan("Wrap it.", &["Loop in sendFile", "Test src/upload.js"], &["Slow failures"]);
    let debate = |second: &Value, against_first: Value| {
        let rules = [
            replies(&[REBUT, TWO], &[against_first]),
            answers(&[REBUT, ONE], &[rebuttal(&["Too much machinery"])]),
            answers(&[ONE], std::slice::from_ref(&concrete)),
            answers(&[TWO], std::slice::from_ref(second)),
        ];
        let debated = scripted.run(repo.path(), &rules, &["debate", "--json", "plan", "Retry in src/upload.js."]);
        assert_eq!(debated.asked("export function sendFile").len(), debated.requests.len());
        (debated.requests.clone(), debated.run.exits(0).json())
    };
    let objects = |issues: &[&str]| json!({"answer": rebuttal(issues)});

    let (requests, won) = debate(&plan("Rethink it.", &["Build a queue"], &["Lost jobs"]), objects(&["No pause"]));
    assert_eq!((&won["ending"], requests.len()), (&json!("clear-winner"), 4));
    assert_eq!(won["summary"], json!({"text": "Wrap it.", "by": ["anthropic:one"]}));
    assert_eq!(
        won["assumptions"],
        json!([{"text": "Uploads are idempotent", "by": ["anthropic:one", "anthropic:two"]}])
    );
    assert_eq!(texts(&won["steps"]), ["Loop in sendFile", "Test src/upload.js"]);
    assert_eq!(texts(&won["risks"]), ["Slow failures", "Lost jobs"]);
    assert_eq!([texts(&won["objections"]), texts(&won["improvements"])], [["No pause"], ["Log each attempt"]]);
    assert_eq!([&won["scores"][0]["total"], &won["scores"][1]["total"]], [75, 40]);

    let rival = plan("Queue it.", &["Enqueue from sendFile", "Verify the queue beside src/upload.js"], &["Lost jobs"]);
    let (requests, tied) = debate(&rival, objects(&["No pause"]));
    assert_eq!((&tied["ending"], &tied["rounds"], requests.len()), (&json!("round-limit"), &json!(2), 8));
    let revision = requests.iter().find(|request| request.contains("Task: Revise") && request.contains(ONE)).unwrap();
    assert_holds(revision, &["Loop in sendFile", "No pause", "smallest change"]);

    let (_, agreed) = debate(&concrete, objects(&["a", "b", "c", "d", "e"]));
    assert_eq!((&agreed["ending"], &agreed["scores"][1]["unrebutted"]), (&json!("consensus"), &json!(0)));

    let (_, cut) = debate(&rival, json!({"status": 401}));
    assert_eq!(cut["ending"], "cut-short");
    assert_holds(&cut["notes"].to_string(), &["anthropic:two failed: HTTP 401"]);
}

#[test]
fn the_prompt_takes_commands_and_survives_mistakes() {
    let repo = TestRepo::new("//- a.js\n1\n");
    let scripted = Scripted::new(PAIR);
    scripted.write("typed", "/nonsense\n/review\n/plan\n\n/plan Add retries\n/help\n/exit\n/plan Never asked\n");
    let rules = [answers(&[REBUT], &[rebuttal(&[])]), answers(&[], &[plan("Wrap it.", &["Loop"], &[])])];
    let typed = File::open(scripted.home.path().join("typed")).unwrap();
    let session = exchange(scripted.command(repo.path(), &rules, BINARY).arg("debate").stdin(typed));
    assert_eq!((session.requests.len(), session.asked("Add retries").len()), (4, 4));
    let run = session.run.exits(0);
    assert_holds(&run.stderr, &["/nonsense is not a command", "no change to review", "needs a prompt"]);
    assert_holds(&run.stdout, &["Wrap it."]);
    assert_eq!(run.stdout.matches("/review [FINDING]").count(), 2);
}

#[test]
fn with_neither_installed_it_names_both() {
    let home = tempfile::tempdir().unwrap();
    for arguments in [&["debate"][..], &["debate", "plan", "Anything"], &["debate", "review"]] {
        let run = finish(command(home.path(), arguments).env("PATH", "").env("HOME", home.path())).exits(2);
        assert_holds(&run.stderr, &["codex is not installed, and gemini is not installed", "npm install"]);
    }
}
