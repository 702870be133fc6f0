//! A report in each format, read by that format's real readers, and loaded again.

use std::fs;

use serde_json::{Value, json};

use crate::support::browser::{Browser, node};
use crate::support::clients::PROJECT;
use crate::support::program::{assert_holds, finish, run};
use crate::support::repo::TestRepo;

const MARKUP: &str = "<img src=x>|``` [a](http://a.example) </details> **b**";

/// `cents` breaks `receipt`, whose file and result hold markup. `docs` has no part in it.
pub fn shop() -> TestRepo {
    let repo = TestRepo::new("//- price.js\nexport const parse = (text) => Number(text);");
    let receipt = format!(
        "//- my receipt#1.js\nimport {{ parse }} from './price.js';\n\
         /** @example total('42') */\nexport const total = (text) => parse(text) + ' {MARKUP}';"
    );
    repo.branch("cents", "//- price.js\nexport const parse = (text) => Number(text) * 100;");
    repo.branch("receipt", &receipt).branch("docs", "//- notes.md\nhello");
    repo
}

#[test]
fn every_format_holds_the_finding_and_keeps_its_text_as_text() {
    let repo = shop();
    let save = |format: &str| {
        let file = repo.beside(&format!("report.{format}"));
        fs::write(&file, run(repo.path(), &["check", "--format", format]).exits(1).stdout).unwrap();
        file.to_str().unwrap().to_owned()
    };
    let [report, markdown, html, sarif] = ["json", "markdown", "html", "sarif"].map(save);
    let script = |code: &str, file: &str| finish(node().args(["-p", code, file]).current_dir(PROJECT)).exits(0).stdout;

    let published = include_str!("../../docs/report.schema.json");
    let stale = "run `cargo run -- report --schema > docs/report.schema.json`";
    assert!(run(repo.path(), &["report", "--schema"]).exits(0).stdout == published, "{stale}");
    let validate = "const fits = new (require('ajv/dist/2020'))({ validateFormats: false }).compile(require('./docs/report.schema.json'));
        const report = require(process.argv[1]); [fits(report), fits({ ...report, verdict: 'fine' })].join()";
    assert_eq!(script(validate, &report), "true,false\n");

    let convert = "const m = require('markdown-it'); (m.default ?? m)({ html: true, linkify: true }).render(fs.readFileSync(process.argv[1], 'utf8'))";
    let converted = repo.beside("converted.html");
    fs::write(&converted, script(convert, &markdown)).unwrap();
    let mut browser = Browser::open(&format!("file://{html}"));
    let shown = browser.texts(".finding > figure .world pre");
    assert_holds(&shown[3], &[MARKUP]);
    let foreign = "return page.locator('img, script, a, link[rel=stylesheet]').count()";
    assert_eq!([browser.run(foreign), browser.run("return audit()")], [json!(0), json!([])]);
    browser.run(&format!("await page.goto('file://{}')", converted.display()));
    assert_eq!((browser.texts("td + td"), browser.run(foreign)), (shown, json!(0)));

    let sarif: Value = serde_json::from_str(&fs::read_to_string(sarif).unwrap()).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    let place = &result["locations"][0]["physicalLocation"];
    let seen = json!([result["ruleId"], result["level"], place["artifactLocation"]["uri"], place["region"]]);
    assert_eq!(seen, json!(["contract", "error", "my%20receipt%231.js", {"startLine": 3}]));
    assert_holds(result["message"]["text"].as_str().unwrap(), &["merged: ", r"\[a\]"]);

    let again = |arguments: &[&str]| run(repo.path(), &[&["report", &report], arguments].concat());
    assert_eq!(again(&["--format", "html"]).exits(1).stdout, fs::read_to_string(html).unwrap());
    assert_holds(&again(&["--only", "docs"]).exits(0).stdout, &["docs has no part in them: 1"]);
    again(&["--only", "cents"]).exits(1);
    assert_holds(&again(&["--only", "dogs"]).exits(2).stderr, &["does not cover"]);
    let text = fs::read_to_string(&report).unwrap();
    for (damaged, complaint) in [
        (text.replacen(r#""verdict": "conflict""#, r#""verdict": "clean""#, 1), "do not follow from its findings"),
        (text.replace(r#""schemaVersion": "1""#, r#""schemaVersion": "2""#), "its schemaVersion"),
        (text.replace("\"skipped\": []", "\"skipped\": 3"), "expected a sequence"),
    ] {
        fs::write(&report, damaged).unwrap();
        assert_holds(&again(&[]).exits(2).stderr, &[complaint]);
    }

    // A stored run that says `clean` over a conflict is not believed.
    for stored in fs::read_dir(repo.path().join(".git/quietclash/runs")).unwrap().flatten() {
        let text = fs::read_to_string(stored.path()).unwrap();
        fs::write(stored.path(), text.replacen(r#""verdict":"conflict""#, r#""verdict":"clean""#, 1)).unwrap();
    }
    run(repo.path(), &["check"]).exits(1);
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_left_out() {
    use quietclash::report::{Report, Skip, render};
    let skip = Skip { file: "a.js".into(), reason: "é".repeat(9000), ..Skip::default() };
    let text = render::markdown(&Report { skipped: vec![skip; 100], ..Report::default() });
    assert!(text.len() < 65_536);
    assert_holds(&text, &[&format!("{} more items did not fit", 100 - text.matches("###").count()), "**Next:**"]);
}
