//! Loading, links, inputs and confinement, through whole checks.

use std::net::TcpListener;

use serde_json::json;

use crate::support::checking::{assert_outline, check, outline, two_sides};
use crate::support::program::{assert_holds, command, finish};
use crate::support::repo::write_files;

const RATE: &str = "//- rate.js\nexports.rate = (n) => n * 2;";
const RESCALED: &str = "//- rate.js\nexports.rate = (n) => n * 200;";
const REWRITTEN: &str = "//- rate.js\nexports.rate = (n) => n + n;";

fn caller(body: &str) -> String {
    format!("//- use.js\nconst {{ rate }} = require('./rate');\nexports.use = async (n) => {{\n{body}\n}};")
}

#[test]
fn code_loads_as_its_project_has_it() {
    let base = r#"
        //- package.json
        { "workspaces": ["packages/*"] }
        //- tsconfig.base.json
        { "compilerOptions": { "baseUrl": ".", /* shared */ "paths": { "@/*": ["app/*"], }, "experimentalDecorators": true } }
        //- tsconfig.json
        { "extends": "./tsconfig.base.json" }
        //- packages/units/package.json
        { "name": "@shop/units", "main": "dist/index.js" }
        //- packages/units/src/index.ts
        export * from './weight.js';
        //- packages/units/src/weight.ts
        export enum Size { Small = 1, Large = 3 }
        export namespace Weight { export function of(size: Size): number { return size * 2; } }
        //- app/style.module.css
        .box {}
        //- app/labels.json
        { "unit": "kg" }
        //- app/legacy.cjs
        module.exports = (text) => `[${text}]`;
    "#;
    let a = "
        //- packages/units/src/weight.ts
        export enum Size { Small = 1, Large = 3 }
        export namespace Weight { export function of(size: Size): number { return size * 2000; } }
    ";
    let b = "
        //- app/label.ts
        import { Size, Weight } from '@shop/units';
        import labels from '@/labels.json';
        import wrap from './legacy.cjs';
        import style from './style.module.css';
        const prefix = await Promise.resolve(style.box);
        const noted = (_target: object, _name: string) => {};
        export class Label {
          @noted
          text(size: Size): string { return wrap(`${prefix} ${Weight.of(size)} ${labels.unit}`); }
        }
    ";
    let repo = two_sides(base, a, b);
    // A stale build and a workspace link, both of which lead back to the checkout.
    write_files(repo.path(), "//- packages/units/dist/index.js\nexports.Weight = { of: () => 0 }; exports.Size = {};");
    std::fs::create_dir_all(repo.path().join("node_modules/@shop")).unwrap();
    std::os::unix::fs::symlink("../../packages/units", repo.path().join("node_modules/@shop/units")).unwrap();
    let report = check(&repo, &[]);
    assert_outline(&report, "conflict; broken-contract Label.text <- Weight.of");
    assert_holds(report["conflicts"][0]["evidence"][0]["detail"]["m"].as_str().unwrap(), &["[box ", "000 kg]"]);
}

#[test]
fn links_break_without_anything_running() {
    let base = "
        //- lib.ts
        import 'not-installed';
        export const LIMITS = { low: 1, high: 9 };
        export function greet(name: string) { return name; }
        export function old() { return 1; }
        //- gone.ts
        export const gone = 1;
    ";
    let a = "
        //- lib.ts
        import 'not-installed';
        export const LIMITS = { low: 1, top: 9 };
        export function greet(name: string, title: string) { return title + name; }
        export function fresh() { return 1; }
        //- gone.ts deleted
    ";
    let b = "
        //- user.ts
        import { LIMITS, greet, old } from './lib';
        import { gone } from './gone';
        export const one = () => { try { return 0; } catch { return old(); } };
        export const two = () => greet('x');
        export const three = () => LIMITS.high;
        export const four = () => gone;
    ";
    let report = check(&two_sides(base, a, b), &[]);
    let found = "missing-export one <- old; wrong-arguments two <- greet; missing-member three <- high; missing-module four <- gone";
    assert_outline(&report, &format!("conflict; {found}"));
    assert_holds(report["conflicts"][0]["remedy"].as_str().unwrap(), &["`fresh`"]);
}

#[test]
fn a_reformat_with_a_bom_and_crlf_is_no_change() {
    let reformatted = "//- rate.js\n\u{feff}// Doubles.\r\nexports.rate = n =>\r\n  (n * 2)\r\n";
    let report = check(&two_sides(RATE, reformatted, &caller("return rate(n);")), &[]);
    assert_eq!((outline(&report).as_str(), &report["summary"]["overlapSymbols"]), ("clean", &json!(0)));
}

#[test]
fn untouched_code_joins_two_changes() {
    let base = "
        //- clean.js
        exports.clean = (text) => text.trim();
        //- wrap.js
        exports.wrap = (text) => `<p>${text}</p>`;
        //- page.js
        exports.page = (text) => require('./wrap').wrap(require('./clean').clean(text));
    ";
    let a = "//- clean.js\nexports.clean = (text) => text.trim().replaceAll('&', '&amp;');";
    let b = "//- wrap.js\nexports.wrap = (text) => `<p>${text.replaceAll('&', '&amp;')}</p>`;";
    assert_outline(&check(&two_sides(base, a, b), &[]), "conflict; double-fix page <- wrap");
}

#[test]
fn lines_that_no_input_reaches_are_a_skip_until_a_call_reaches_them() {
    let guarded = caller("if (n * 7919 % 1000003 !== 123456) return 0;\nreturn rate(n);");
    let key = (0..1_000_003u64).find(|n| n * 7919 % 1_000_003 == 123_456).unwrap();
    let call = format!("use.js:exports.use({key})");
    let harmless = two_sides(RATE, REWRITTEN, &guarded);
    let report = check(&harmless, &[]);
    assert_outline(&report, "inconclusive; skip use");
    assert_holds(&report["skipped"][0].to_string(), &["use.js:4", "calls:"]);
    assert_outline(&check(&harmless, &["--call", &call]), "clean");
    let report = check(&two_sides(RATE, "//- rate.js\nexports.rate = (n) => [n];", &guarded), &["--call", &call]);
    assert_outline(&report, "conflict; type-change use <- rate");
}

#[test]
fn a_missing_package_is_a_skip_only_where_it_is_used() {
    let using = |code| format!("{}\nconst chalk = require('chalk');", caller(code));
    assert_outline(&check(&two_sides(RATE, REWRITTEN, &using("return rate(n);")), &[]), "clean");
    let report = check(&two_sides(RATE, REWRITTEN, &using("return chalk.red(rate(n));")), &[]);
    assert_outline(&report, "inconclusive; skip use");
    assert_holds(&report["skipped"][0].to_string(), &["`chalk` is not installed"]);
}

#[test]
fn a_changed_dependency_is_withheld() {
    let base = format!(
        "{RATE}\n//- .gitignore\nnode_modules\n//- package.json\n{{ \"dependencies\": {{ \"pad\": \"^1.0.0\" }} }}"
    );
    let upgraded = format!("{REWRITTEN}\n//- package.json\n{{ \"dependencies\": {{ \"pad\": \"^2.0.0\" }} }}");
    let repo = two_sides(&base, &upgraded, &caller("return require('pad')(rate(n));"));
    let install = |version| {
        write_files(
            repo.path(),
            &format!(
                "//- node_modules/pad/package.json\n{{ \"version\": \"{version}\" }}\n//- node_modules/pad/index.js\nmodule.exports = String;\n//- node_modules/.package-lock.json\n{{}}"
            ),
        )
    };
    install("1.4.0");
    let report = check(&repo, &[]);
    assert_outline(&report, "inconclusive; skip use");
    assert_holds(&report["notes"].to_string(), &["npm install", "pad@^2.0.0"]);
    install("2.1.0");
    assert_outline(&check(&repo, &[]), "clean");
}

#[test]
fn time_and_chance_are_pinned_so_that_reports_repeat() {
    let repo = two_sides(
        RATE,
        RESCALED,
        &caller(
            "await new Promise((wake) => setTimeout(wake, 1e7));\nreturn [rate(n), Math.random(), new Date(), crypto.randomUUID()];",
        ),
    );
    let first = check(&repo, &["--no-cache"]);
    assert_outline(&first, "conflict; broken-contract use <- rate");
    assert_eq!([&check(&repo, &["--no-cache"]), &check(&repo, &["--no-cache"])], [&first; 2]);
}

/// Each attempt goes through the ordinary module, and gives what it got along with the changed function's result.
#[test]
fn probed_code_cannot_touch_its_surroundings() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (outside, port) = (tempfile::tempdir().unwrap(), listener.local_addr().unwrap().port());
    let [written, started, secret] = ["written", "started", "secret"].map(|name| outside.path().join(name));
    std::fs::write(&secret, "file-secret").unwrap();
    let attempts = format!(
        "const attempt = async (act) => {{ try {{ return await act(); }} catch (error) {{ return error.code; }} }};
        return [rate(n),
          await attempt(() => require('fs').writeFileSync({written:?}, 'x')),
          await attempt(() => require('child_process').execFileSync('touch', [{started:?}])),
          await attempt(() => fetch('http://127.0.0.1:{port}/')),
          await attempt(() => Object.values(process.env)),
          await attempt(() => require('fs').readFileSync({secret:?}).toString())];"
    );
    let repo = two_sides(RATE, RESCALED, &caller(&attempts));
    let before = repo.state();
    let arguments = ["check", "--json", "--base", "main", "--branches", "a,b"];
    let finished = finish(command(repo.path(), &arguments).env("TOKEN", "environment-secret")).exits(1);
    assert!(!finished.stdout.contains("file-secret") && !finished.stdout.contains("environment-secret"));
    assert_holds(&finished.json()["confinement"].to_string(), &["landlock", "seccomp"]);
    let socket = caller(&format!("require('net').connect({port}, '127.0.0.1');\nreturn rate(n);"));
    assert_outline(&check(&two_sides(RATE, RESCALED, &socket), &[]), "inconclusive; skip use");
    assert!(!written.exists() && !started.exists() && listener.accept().is_err());
    let mut after = repo.state();
    after.retain(|path, _| !path.to_string_lossy().contains(".git/quietclash"));
    assert_eq!(after, before);
}

#[test]
fn code_that_never_gets_to_the_change_is_never_clean() {
    for (body, reason) in [
        ("for (;;) { try { while (true); } catch {} }", "step bound"),
        ("const all = []; for (;;) all.push(Buffer.alloc(1 << 28, 1));", ""),
        ("for (;;) console.log('x'.repeat(1e4));", "step bound"),
        ("process.exit(0);", "reached"),
        ("await new Promise(() => {});", "never settles"),
    ] {
        let report =
            check(&two_sides(RATE, RESCALED, &caller(&format!("{body}\nreturn rate(n);"))), &["--deadline", "20"]);
        assert_outline(&report, "inconclusive; skip use");
        assert_holds(report["skipped"][0]["reason"].as_str().unwrap(), &[reason]);
    }
}

#[test]
fn a_loop_that_only_the_merge_has_is_a_conflict() {
    let repo = two_sides(
        RATE,
        "//- rate.js\nexports.rate = (n) => 0 * n;",
        &caller("let sum = 0;\nwhile (sum < 9) sum += rate(1);\nreturn sum;"),
    );
    assert_outline(&check(&repo, &[]), "conflict; crash use <- rate");
}
