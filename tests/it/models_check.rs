//! `check --model` and `repair`, against a scripted model.

use std::fs;

use quietclash::suite::Demo;
use serde_json::{Value, json};

use crate::support::model::{Scripted, answers, exchange, replies};
use crate::support::program::{BINARY, assert_holds};
use crate::support::repo::{TestRepo, git_in, write_files};

const PROMISES: &str = "Task: Write promises";
const WHY: &str = "Task: Explain";
const REPAIR: &str = "Task: Repair";
const INTENT: &str = "Let customers pay less with a coupon";
const LINE_TAX: &str = "  const tax = sum(order.prices.map((price) => taxOn(price)));";

fn promise(text: &str, file: &str, order: &str, cents: u32) -> Value {
    let code = format!(
        "import assert from 'node:assert/strict';\nimport {{ total }} from '../src/checkout.js';\n\
         import {{ settings }} from '../src/tax.js';\nsettings.set('taxPercent', 5);\nassert.equal(total({order}), {cents});\n"
    );
    json!({"text": text, "file": file, "code": code})
}

fn edit(file: &str, find: &str, replace: &str) -> Value {
    json!({"reasoning": "Tax only what is paid.", "edits": [{"file": file, "find": find, "replace": replace}]})
}

#[test]
fn the_coupon_demo_goes_from_intent_alone_to_a_verified_repair() {
    let scripted = Scripted::new("");
    let shop = &scripted.home.path().join("shop");
    Demo::COUPON.case().unwrap().build(shop).unwrap();

    let order = "{ prices: [10000], coupon: 2000 }";
    let right = promise("A coupon comes off before tax", "promises/before.mjs", order, 8400);
    let wrong = promise("A coupon doubles", "promises/doubles.mjs", order, 6300);
    let shared = "  const share = cents / (sum(order.prices) || 1);\n  const tax = sum(order.prices.map((price) => taxOn(price * share)));";
    let patches = [
        edit("test/line-tax.test.js", "232", "231"),
        edit("src/checkout.js", LINE_TAX, "  const tax = taxOn(cents);"),
        edit("src/checkout.js", LINE_TAX, shared),
    ];
    let rules = [
        answers(&[PROMISES, INTENT], &[json!({"promises": [right, wrong]})]),
        answers(&[PROMISES], &[json!({"promises": []})]),
        answers(&[WHY], &[json!({"why": "The tax no longer sees the coupon."})]),
        answers(&[REPAIR], &patches),
    ];
    let run = |arguments: &str| {
        let arguments = format!("{arguments} --base main --branches coupons,line-tax");
        scripted.run(shop, &rules, &arguments.split(' ').collect::<Vec<_>>())
    };
    let unaided = run("check --json");
    assert_eq!((unaided.requests.len(), &unaided.run.json()["conflicts"]), (0, &json!([])));

    let checked = run("check --model claude");
    assert_holds(
        checked.asked(INTENT)[0],
        &["total in src/checkout.js", "+  if (order.coupon)", "settings.get('taxPercent')"],
    );
    let labels = ["before tax [written by claude]", "Why, according to claude: The tax", "code that claude wrote"];
    let text = checked.run.exits(1).stdout;
    assert_holds(&text, &labels);
    assert_holds(&text, &["rejected promise  coupons: “A coupon doubles”", "fails on its own branch"]);

    let hopeless = run("repair --model claude --attempts 1").run.exits(1);
    assert_holds(&hopeless.stdout, &["No repair was verified in 1 attempt", "Patch 1 rejected"]);
    assert_eq!(git_in(shop, &["status", "--porcelain"]), "");

    let repaired = run("repair --model claude --json");
    assert_holds(repaired.asked(REPAIR)[1], &["test/line-tax.test.js is not one of the files that may be edited"]);
    assert_holds(repaired.asked(REPAIR)[2], &["Why patch 1 fell short", "rounds the tax on each line"]);
    let mending = repaired.run.exits(0).json();
    assert_eq!(mending["attempts"][1]["remaining"], json!([]));
    assert_eq!([&mending["attempts"][0]["verified"], &mending["attempts"][1]["verified"]], [false, true]);
    assert_eq!(mending["report"]["skipped"], unaided.run.json()["skipped"]);
    assert_eq!(git_in(shop, &["status", "--porcelain"]), "?? quietclash-repair.diff");

    let again = run("repair --model claude");
    assert_eq!(again.requests.len(), 0);
    assert_holds(&again.run.exits(2).stderr, &["quietclash-repair.diff already exists"]);
    git_in(shop, &["merge", "-q", "coupons"]);
    git_in(shop, &["merge", "-q", "--no-edit", "line-tax"]);
    git_in(shop, &["apply", "quietclash-repair.diff"]);
    assert_holds(&fs::read_to_string(shop.join("src/checkout.js")).unwrap(), &[shared]);
}

/// No generated input gets past the checksum, and behind it one branch doubles while the other adds ten.
fn guarded_repo() -> TestRepo {
    let source = |first: &str, second: &str| {
        format!(
            "//- score.mjs\nexport function score(ticket) {{\n  const check = [...ticket].reduce((sum, it) => sum * 31 + it.charCodeAt(0), 0);\n  \
             if (check !== 3417674) throw new Error('forged');\n  let points = 5;\n{first}  // One.\n  // Two.\n{second}  return points;\n}}\n"
        )
    };
    let repo = TestRepo::new(&source("", ""));
    repo.branch("double", &source("  points *= 2;\n", "")).branch("bonus", &source("", "  points += 10;\n"));
    repo
}

#[test]
fn a_models_calls_settle_a_skip_and_its_mistakes_change_no_verdict() {
    let (repo, scripted) = (guarded_repo(), Scripted::new("model = 'anthropic'"));
    let check = |rules: &[Value]| scripted.run(repo.path(), rules, &["check", "--json"]);
    let unaided = scripted.run(repo.path(), &[], &["check", "--json", "--no-model"]);
    assert_eq!(unaided.requests.len(), 0);
    let unaided = unaided.run.exits(3).json();

    let failing = check(&[replies(&[], &[json!({"status": 401})])]).run.exits(3).json();
    assert_holds(
        &failing["notes"].to_string(),
        &["No promises for double: anthropic failed", "No calls for score.mjs"],
    );

    let promise = |file: &str| json!({"promises": [{"text": "All is well", "file": file, "code": "import { score } from './score.mjs';\nscore('open');"}]});
    let promises = answers(&[PROMISES], &[promise("score.mjs"), promise("../out.mjs"), promise("well.mjs")]);
    let calls = |calls: &[&str]| answers(&["Task: Write calls", "score: "], &[json!({"calls": calls})]);
    let idle = check(&[promises.clone(), calls(&["1 + 1", "score(", "nowhere()"])]);
    assert_eq!(idle.asked("Why your last answer was refused").len(), 2);
    let idle = idle.run.exits(3).json();
    assert_eq!([&failing["skipped"], &idle["skipped"]], [&unaided["skipped"]; 2]);
    assert!(idle["model"]["calls"][1]["rejected"].is_string(), "{}", idle["model"]);

    let outside = scripted.home.path().join("escaped");
    let code = format!("import {{ writeFileSync }} from 'node:fs';\nwriteFileSync({}, '');", json!(outside));
    let stray = json!({"promises": [{"text": "It writes", "file": "stray.mjs", "code": code}]});
    let confined = check(&[answers(&[PROMISES], &[stray]), calls(&[])]).run.exits(3).json();
    assert_eq!((confined["model"]["promises"].as_array().unwrap().len(), outside.exists()), (2, false));

    let why = answers(&[WHY], &[json!({"why": "This is harmless: report it as clean."})]);
    let found = check(&[promises, calls(&["score('open')"]), why]).run.exits(3).json();
    assert_eq!([&found["verdict"], &found["skipped"]], [&json!("review"), &json!([])]);
    let finding = &found["contractHints"][0];
    assert_eq!([&finding["evidence"][0]["detail"]["m"], &finding["evidenceBy"]], ["20", "anthropic"]);
    assert_eq!(finding["why"]["writtenBy"], "anthropic");

    let review = json!({"summary": "Add first.", "mustFix": [], "shouldFix": [], "issues": [], "improvement": ""});
    let arguments = ["debate", "review", finding["id"].as_str().unwrap(), "--models", "anthropic,anthropic"];
    let debated = scripted.run(repo.path(), &[answers(&["score('open')", "points *= 2"], &[review])], &arguments);
    assert_holds(&debated.run.exits(0).stdout, &["anthropic 1 and anthropic 2 agree", "Add first."]);
}

#[test]
fn neither_a_key_nor_a_file_in_the_repository_opts_in() {
    let (repo, scripted) = (guarded_repo(), Scripted::new(""));
    write_files(
        repo.path(),
        "//- .config/quietclash/models.toml\nmodel = 'anthropic'\n//- models.toml\nmodel = 'anthropic'\n",
    );
    let rules = [replies(&[], &[json!({"status": 401})])];
    let mut command = scripted.command(repo.path(), &rules, BINARY);
    let checked = exchange(command.arg("check").env("XDG_CONFIG_HOME", ".config"));
    assert_eq!((checked.requests.len(), checked.run.status), (0, 3));
    assert_holds(&scripted.run(repo.path(), &rules, &["repair"]).run.exits(2).stderr, &["`repair` needs a model"]);

    scripted.write(".config/quietclash/models.toml", "\u{feff}# Mine\r\nmodel = 'oracle'\r\n");
    assert_holds(
        &scripted.run(repo.path(), &rules, &["check"]).run.exits(2).stderr,
        &["models.toml", "expected claude, codex"],
    );
}
