//! Files as people really save them give the same result as clean ones.

use std::fs;

use serde_json::json;

use crate::support::checking::{assert_outline, check};
use crate::support::program::{assert_holds, run};
use crate::support::repo::TestRepo;

const PROMISE: &str =
    "import assert from 'node:assert'; import { total } from './total.ts'; assert.equal(total('1'), '1.00');";
const INTENT: &str = ".quietclash/intents/b.toml";

#[test]
fn comments_trailing_commas_byte_order_marks_and_crlf_change_nothing() {
    for saved_as in ["plain", "UTF-8", "UTF-16"] {
        let form = |text: &str| -> Vec<u8> {
            let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            match saved_as {
                "plain" => text.into(),
                "UTF-8" => windows.into(),
                _ => windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            }
        };
        let repo = TestRepo::new("");
        let save = |branch: &str, files: &[(&str, &str)]| {
            repo.git(&["switch", "-q", "-C", branch, "main"]);
            for (path, text) in files {
                fs::create_dir_all(repo.path().join(path).parent().unwrap()).unwrap();
                fs::write(repo.path().join(path), form(text)).unwrap();
            }
            repo.commit("Save", "");
        };
        let price = "export function parse(text: string) {\n  return parseFloat(text);\n}\n";
        save(
            "main",
            &[
                ("package.json", "{\n  // for Bun\n  \"imports\": { \"#price\": \"./src/price.ts\", },\n}\n"),
                (
                    "tsconfig.json",
                    "{ /* paths */ \"compilerOptions\": { \"paths\": { \"@/*\": [\"./src/*\",], }, },\n}\n",
                ),
                (".quietclash.toml", "# ours\n[[command]]\nname = \"nothing\"\nrun = [\n  \"true\",\n]\n"),
                ("src/index.ts", "export * from '#price';\n"),
                ("src/price.ts", price),
            ],
        );
        save("a", &[("src/price.ts", &price.replace("(text);", "(text) * 100;"))]);
        save(
            "b",
            &[
                (
                    "total.ts",
                    "import { parse } from '@/index';\nexport const total = (text: string) => parse(text).toFixed(2);\n",
                ),
                (INTENT, "intent = \"Totals\" # why\n[[promises]]\ntext = \"committed\"\nfile = \"kept.mjs\"\n"),
                ("kept.mjs", PROMISE),
            ],
        );
        let promise = json!({"branch": "b", "text": "supplied", "file": "./dollars.mjs", "code": PROMISE});
        fs::write(repo.beside("promises"), form(&format!("[\n// why\n{promise},\n]\n"))).unwrap();
        let patch =
            "--- a/src/price.ts\n+++ b/src/price.ts\n@@ -2 +2 @@\n-  return parseFloat(text) * 100;\n+  return 0;\n";
        fs::write(repo.beside("patch"), form(patch)).unwrap();

        let report = check(&repo, &["--promises", "../promises"]);
        assert_eq!(report["conflicts"][0]["changedSymbol"], "parse", "{report:#}");
        let statuses = Vec::from_iter(report["promises"].as_array().unwrap().iter().map(|it| &it["status"]));
        assert_eq!(statuses, ["broken"; 2], "{report:#}");
        assert_holds(&report["suites"].to_string(), &["nothing"]);
        let repair = &check(&repo, &["--patch", "../patch"])["repair"];
        assert!(repair["verified"] == false && !repair.to_string().contains("changes nothing"), "{repair:#}");
    }
}

#[test]
fn a_mistake_in_a_file_never_passes_for_clean() {
    let repo = TestRepo::new("//- package.json\n{ \"name\": \n//- a.mjs\nexport const a = () => 1;");
    repo.branch("a", "//- a.mjs\nexport const a = () => 2;");
    repo.branch("b", "//- b.mjs\nimport { a } from './a.mjs';\nexport const b = () => a() + 1;");
    assert_outline(&check(&repo, &[]), "conflict; broken-contract b <- a");

    repo.branch("b", &format!("//- {INTENT}\nintent = \"x\"\n[[promise]]\ntext = \"t\"\nfile = \"a.mjs\""));
    assert_holds(&run(repo.path(), &["check"]).exits(2).stderr, &[INTENT, "line 2", "unknown field `promise`"]);
}
