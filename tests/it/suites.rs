//! Projects' own tests and builds, run by the real tools.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use quietclash::control::Control;
use quietclash::git::{Repo, Tree};
use quietclash::run::suites::*;

use crate::support::repo::{TestRepo, write_files};

const PATIENCE: Duration = Duration::from_secs(300);

/// The `node_modules` of tests/tools/suites, installed under `target` on first use.
pub fn installed_frameworks() -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools/suites");
    let version = blake3::hash(&fs::read(source.join("package-lock.json")).unwrap()).to_hex();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("frameworks-{}", &version[..12]));
    fs::create_dir_all(&folder).unwrap();
    let turn = File::open(&folder).unwrap();
    turn.lock().unwrap();
    if !folder.join("installed").exists() {
        for name in ["package.json", "package-lock.json"] {
            fs::copy(source.join(name), folder.join(name)).unwrap();
        }
        let npm =
            Command::new("npm").args(["ci", "--ignore-scripts", "--no-audit"]).current_dir(&folder).output().unwrap();
        assert!(npm.status.success(), "{}", String::from_utf8_lossy(&npm.stderr));
        fs::write(folder.join("installed"), "").unwrap();
    }
    folder.join("node_modules")
}

struct Project {
    fixture: TestRepo,
    repo: Repo,
}

impl Project {
    fn new(files: &str) -> Self {
        let fixture = TestRepo::new(&format!("//- .gitignore\nnode_modules\n{files}"));
        Self { repo: Repo::open(fixture.path()).unwrap(), fixture }
    }

    fn with_frameworks(files: &str) -> Self {
        let project = Self::new(files);
        symlink(installed_frameworks(), project.fixture.path().join("node_modules")).unwrap();
        project
    }

    fn tree(&self, name: &str) -> Tree {
        self.repo.tree(self.repo.select(Some(name), &[name.into()], false).unwrap().base.commit).unwrap()
    }

    fn stage(&self, name: &str) -> Stage {
        Stage::new(&self.repo, &self.tree(name)).unwrap()
    }

    /// Runs every test file of `main`, all of which must be `framework`'s.
    fn run_tests(&self, framework: Framework, timeout: Duration) -> SuiteRun {
        let tree = self.tree("main");
        let files: Vec<String> =
            tree.files().into_iter().map(|(path, _)| path).filter(|path| is_test_file(path)).collect();
        files.iter().for_each(|file| assert_eq!(framework_of(&tree, file), Some(framework), "{file}"));
        let preload = self.fixture.beside("pre load.cjs");
        fs::write(&preload, "process.env.PRELOADED = 'yes'").unwrap();
        run_tests(&self.stage("main"), framework, &files, Some(&preload), timeout, &Control::new(PATIENCE)).unwrap()
    }

    fn commands(&self, changed: &[&str]) -> Vec<ProjectCommand> {
        let tree = self.tree("main");
        commands_for(&tree, &tree, &changed.iter().map(|path| path.to_string()).collect::<Vec<_>>()).unwrap()
    }
}

fn run(stage: &Stage, command: &ProjectCommand) -> SuiteRun {
    run_command(stage, command, &Control::new(PATIENCE)).unwrap()
}

#[track_caller]
fn assert_results(run: &SuiteRun, expected: &[&str], trouble: Option<&str>) {
    let lines: Vec<String> = run.results.iter().map(|r| format!("{:?} {}: {}", r.status, r.file, r.name)).collect();
    assert_eq!(lines, expected, "{run:#?}");
    let said = run.trouble.as_deref();
    assert!(said.is_some() == trouble.is_some() && said.unwrap_or("").contains(trouble.unwrap_or("")), "{run:#?}");
    assert!(!format!("{run:?}").contains("quietclash-scratch") && !format!("{run:?}").contains("\\u{1b}"), "{run:#?}");
}

#[test]
fn each_framework_reports_each_test_with_the_packages_own_setup() {
    let setups = [
        (
            Framework::Vitest,
            "vitest",
            "vitest.config.ts",
            "import { defineConfig } from 'vitest/config'; export default defineConfig({ test: { globals: true, testTimeout: 2000, setupFiles: './prepare.js' } })",
        ),
        (
            Framework::Jest,
            "jest --config unit.json",
            "unit.json",
            r#"{"setupFiles": ["./prepare.js"], "testTimeout": 2000}"#,
        ),
        (Framework::Mocha, "mocha -r ./prepare.js", ".mocharc.yml", "bail: true"),
    ];
    for (framework, script, config, settings) in setups {
        let project = Project::with_frameworks(&format!(
            r#"
            //- package.json
            {{}}
            //- my app/package.json
            {{"scripts": {{"test": "eslint . && KIND=unit {script}"}}}}
            //- my app/{config}
            {settings}
            //- my app/prepare.js
            globalThis.prepared = 'yes';
            //- my app/test/broken.test.js
            require('./absent');
            //- my app/test/sum.test.js
            const assert = require('assert');
            const same = (a, b) => (globalThis.expect ? expect(a).toBe(b) : assert.strictEqual(a, b));
            it('is prepared', () => same([prepared, process.env.PRELOADED, process.env.KIND].join(), 'yes,yes,unit'));
            it('fails', () => same(1, 2));
            it('fails', () => assert.ok(false));
            it('throws', () => null.field);
            it.skip('waits', () => {{}});
            it('never ends', () => new Promise(() => {{}}));
            it('leaves a server', () => new Promise((done) => require('http').createServer().listen(8080, done)));
            it('reads the checkout', () => require('fs').readFileSync('{}'));
            "#,
            concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml")
        ));
        let run = project.run_tests(framework, PATIENCE);
        let has_loopback = run.guards.contains(&"network namespace".into());
        let expected = [
            "Errored my app/test/broken.test.js: ",
            "Failed my app/test/sum.test.js: fails",
            "Failed my app/test/sum.test.js: fails #2",
            "Passed my app/test/sum.test.js: is prepared",
            &format!("{} my app/test/sum.test.js: leaves a server", if has_loopback { "Passed" } else { "Skipped" }),
            "Skipped my app/test/sum.test.js: never ends",
            "Skipped my app/test/sum.test.js: reads the checkout",
            "Errored my app/test/sum.test.js: throws",
            "Skipped my app/test/sum.test.js: waits",
        ];
        assert_results(&run, &expected, Some("never ends timed out"));
        assert!(run.results[0].message.contains("Cannot find module './absent'"), "{run:#?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_suite_that_hangs_or_is_not_installed_names_the_cause() {
    let marker = format!("daemon-{}", fastrand::u64(..));
    let files = format!(
        r#"
        //- package.json
        {{"devDependencies": {{"mocha": "*"}}}}
        //- test/hang.js
        require('child_process').spawn(process.execPath, ['-e', 'setInterval(() => "{marker}", 1000)'], {{ detached: true }});
        it('spins', () => {{ for (;;); }});
        "#
    );
    let hung = Project::with_frameworks(&files).run_tests(Framework::Mocha, Duration::from_secs(2));
    assert_results(&hung, &[], Some("mocha did not finish in time"));
    crate::process::wait_until_none_has(&marker);
    assert_results(&Project::new(&files).run_tests(Framework::Mocha, PATIENCE), &[], Some("mocha is not installed"));
}

#[test]
fn workspace_links_lead_into_the_stage_and_dependencies_stay_unchanged() {
    let project = Project::new(
        r#"
        //- package.json
        {"workspaces": ["packages/*"]}
        //- packages/lib/package.json
        {"name": "@shop/lib"}
        //- packages/lib/index.js
        module.exports = 'checkout';
        //- packages/app/package.json
        {"name": "app"}
        //- .quietclash.toml
        [[command]]
        run = ["node", "check.js"]
        folder = "packages/app"
        //- packages/app/check.js
        const fs = require('fs'), { equal, throws } = require('assert');
        equal(['@shop/lib', 'aliased', 'added', 'stored'].map(require).join(), 'branch,branch,added,stored');
        fs.mkdirSync('node_modules/.cache');
        throws(() => fs.writeFileSync(require.resolve('stored'), ''));
        throws(() => fs.readFileSync(require.resolve('stored').replace(/node_modules.*/, 'package.json')));
        "#,
    );
    let added =
        "//- packages/new/package.json\n{\"name\": \"added\"}\n//- packages/new/index.js\nmodule.exports = 'added';";
    project.fixture.branch("work", &format!("//- packages/lib/index.js\nmodule.exports = 'branch';\n{added}"));
    let root = project.fixture.path();
    write_files(root, "//- node_modules/.pnpm/stored@1/node_modules/stored/index.js\nmodule.exports = 'stored';");
    let links = [
        ("node_modules/@shop/lib", "../../packages/lib"),
        ("packages/app/node_modules/aliased", "../../lib"),
        ("packages/app/node_modules/stored", "../../../node_modules/.pnpm/stored@1/node_modules/stored"),
    ];
    for (link, target) in links {
        fs::create_dir_all(root.join(link).parent().unwrap()).unwrap();
        symlink(target, root.join(link)).unwrap();
    }
    // Nothing is installed in this worktree, so the main one's packages are used.
    let repo = Repo::open(&project.fixture.worktree("agent")).unwrap();
    let before = project.fixture.state();
    let stage = Stage::new(&repo, &project.tree("work")).unwrap();
    let passed = run(&stage, &project.commands(&["packages/app/check.js"])[0]);
    assert_results(&passed, &["Passed : node check.js"], None);
    assert!(stage.write("packages/app/node_modules/stored/index.js", "").is_err());
    stage.write("packages/lib/index.js", "module.exports = 'edited';").unwrap();
    assert_results(&run(&stage, &project.commands(&["packages/app/check.js"])[0]), &["Failed : node check.js"], None);
    assert_eq!(project.fixture.state(), before);
}

#[test]
fn type_errors_have_one_name_wherever_they_move() {
    let project = Project::with_frameworks(
        r#"
        //- package.json
        {"devDependencies": {"typescript": "*"}}
        //- tsconfig.json
        {"files": [], "references": [{"path": "./tsconfig.app.json"}]}
        //- tsconfig.app.json
        {"compilerOptions": {"noEmit": true, "types": [], "lib": ["es5"]}, "include": ["src"]}
        //- src/a.ts
        export const n: number = '1';
        "#,
    );
    let moved = "//- src/a.ts\n\nexport const n: number = '1';\nexport const m: number = '2';";
    let plain = "//- tsconfig.json\n{\"extends\": \"./tsconfig.app.json\"}";
    project.fixture.branch("work", &format!("{moved}\n{plain}"));
    let error = "Errored src/a.ts: TS2322: Type 'string' is not assignable to type 'number'.";
    for (name, expected) in [("main", &[error][..]), ("work", &[error, &format!("{error} #2")])] {
        let [check] = &type_check_commands(&project.tree(name))[..] else { panic!("one command") };
        assert_results(&run(&project.stage(name), check), expected, None);
    }
}

#[test]
fn go_reports_tests_and_compiler_errors() {
    let project = Project::new(
        r#"
        //- api/go.mod
        module example.com/shop
        go 1.18
        //- api/price/price.go
        package price
        func Of() int { return 42 }
        //- api/untested/untested.go
        package untested
        //- api/total_test.go
        package shop
        import ("testing"; "example.com/shop/price")
        func TestTotal(t *testing.T) { if price.Of() != 42 { t.Fatal("got", price.Of()) } }
        func TestLater(t *testing.T) { t.Skip() }
        "#,
    );
    let price = |body| format!("//- api/price/price.go\npackage price\nfunc Of() int {{ {body} }}");
    project.fixture.branch("cents", &price("return 4200")).branch("panics", &price("panic(1)"));
    project.fixture.branch("renamed", &price("return gone")).branch("bare", "//- api/total_test.go deleted");
    project.fixture.branch("needy", "//- api/go.mod\nmodule example.com/shop\ngo 1.18\n//- api/more.go\npackage shop\nimport _ \"example.com/absent\"");
    let [build, test] = &project.commands(&["api/price/price.go", "api/untested/untested.go", "README.md"])[..] else {
        panic!("two commands")
    };
    assert_eq!((build.vouches_for.len(), &test.vouches_for[..]), (0, &["api/price/price.go".to_owned()][..]));

    let (later, total) = ("Skipped api/total_test.go: TestLater", "api/total_test.go: TestTotal");
    assert_results(&run(&project.stage("main"), build), &["Passed : go build in api"], None);
    assert_results(&run(&project.stage("main"), test), &[later, &format!("Passed {total}")], None);
    let cents = run(&project.stage("cents"), test);
    assert_results(&cents, &[later, &format!("Failed {total}")], None);
    assert!(cents.ran_tests() && cents.results[1].message.ends_with("got 4200"));
    assert_results(&run(&project.stage("panics"), test), &[&format!("Errored {total}")], None);
    for command in [build, test] {
        assert_results(
            &run(&project.stage("renamed"), command),
            &["Errored api/price/price.go: undefined: gone"],
            None,
        );
    }
    assert_results(&run(&project.stage("bare"), test), &[], None);
    assert!(run(&project.stage("needy"), build).results[0].name.contains("example.com/absent"));
}

#[test]
fn cargo_reports_tests_and_compiler_errors_of_the_right_world() {
    let price =
        |body| format!("//- price/src/lib.rs\n/// ```\n/// price::of();\n/// ```\npub fn of() -> u32 {{ {body} }}");
    // The dependency is one of this crate's own, so that it is among the downloads.
    let project = Project::new(&format!(
        r#"{}
        //- Cargo.toml
        workspace = {{ members = ["price", "untested"] }}
        package = {{ name = "shop", edition = "2021" }}
        dependencies = {{ price = {{ path = "price" }}, rustc-hash = "2" }}
        //- price/Cargo.toml
        package = {{ name = "price", edition = "2021" }}
        //- untested/Cargo.toml
        package = {{ name = "untested", edition = "2021" }}
        //- untested/src/lib.rs
        //- src/lib.rs
        #[test] fn total() {{ assert_eq!(price::of(), 42) }}
        //- tests/outside.rs
        #[test] fn total() {{ 42u32.checked_sub(price::of()).unwrap(); }}
        #[test] #[ignore] fn later() {{}}
        "#,
        price("42")
    ));
    project.fixture.branch("cents", &price("4200")).branch("renamed", &price("gone"));
    project.fixture.branch(
        "needy",
        "//- untested/Cargo.toml\npackage = { name = \"untested\" }\ndependencies = { rustc-hash = \"999\" }",
    );
    let [check, test] = &project.commands(&["price/src/lib.rs", "untested/src/lib.rs"])[..] else {
        panic!("two commands")
    };
    assert_eq!(test.vouches_for, ["price/src/lib.rs"]);

    // Every world is on disk before the first build, so its files are older than that build.
    let [main, cents, renamed, needy] = ["main", "cents", "renamed", "needy"].map(|name| project.stage(name));
    for (stage, [inside, outside]) in [(&main, ["Passed"; 2]), (&cents, ["Failed", "Errored"]), (&main, ["Passed"; 2])]
    {
        let expected = [
            "Passed price/src/lib.rs: price/src/lib.rs - of",
            &format!("{inside} src/lib.rs: total"),
            "Skipped tests/outside.rs: later",
            &format!("{outside} tests/outside.rs: total"),
        ];
        assert_results(&run(stage, test), &expected, None);
    }
    assert_results(&run(&renamed, check), &["Errored price/src/lib.rs: cannot find value `gone` in this scope"], None);
    assert_results(&run(&needy, test), &[], Some("cargo fetch"));
}

#[test]
fn settings_choose_commands_and_nothing_else() {
    let settings = "\u{feff}# Comment\r\n[[command]]\r\nname = 'slow'\r\nrun = ['sleep', '600']\r\ntimeout = 1\r\nfiles = ['**/*.{c,go}']\r\n\
        [[command]]\r\nrun = ['no-such-tool', '$(x)']\r\nfolder = './docs/'";
    let project = Project::new(&format!("//- go.mod\nmodule m\n//- docs/a.md\na\n//- .quietclash.toml\n{settings}"));
    assert_eq!(project.commands(&["README.md"]), []);
    let [slow, absent] = &project.commands(&["src/a.c", "a.go", "docs/a.md"])[..] else { panic!("two commands") };
    assert_eq!(slow.vouches_for, ["src/a.c", "a.go"]);
    assert_results(&run(&project.stage("main"), slow), &[], Some("slow did not finish in time"));
    assert_results(&run(&project.stage("main"), absent), &[], Some("no-such-tool is not installed"));

    let refused = [
        ("run = ['true']\nnetwork = true", "line 3: unknown field `network`"),
        ("run = 'make test'", "line 2: invalid type"),
        ("run = []", "names no program"),
        ("run = ['true']\nfolder = '../up'", "not a path"),
    ];
    for (command, expected) in refused {
        project.fixture.branch("bad", &format!("//- .quietclash.toml\n[[command]]\n{command}"));
        let error = commands_for(&project.tree("bad"), &project.tree("main"), &[]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert!(commands_for(&project.tree("main"), &project.tree("bad"), &[]).is_ok());
    }
}

#[test]
fn tests_are_told_from_helpers_and_matched_to_frameworks() {
    let tests =
        "a.test.ts src/utils.spec.jsx test.js test/parse.js __tests__/deep/a.tsx a_test.go test_a.py tests/a.rs";
    let others = "src/latest.js test/helpers.js test/test-utils.ts test/support/a.js test/_a.js test/fixtures/a.test.js \
        test/setupTests.js test/a.d.ts test/a.json tests/conftest.py node_modules/a/test.js";
    tests.split(' ').for_each(|path| assert!(is_test_file(path), "{path}"));
    others.split(' ').for_each(|path| assert!(!is_test_file(path), "{path}"));

    let project = Project::new(
        r#"
        //- package.json
        {"scripts": {"test": "c8 mocha"}, "devDependencies": {"jest": "*"}}
        //- imports.test.js
        import test from "node:test";
        //- browser.spec.ts
        import { test } from '@playwright/test';
        //- inherits/package.json
        {}
        //- own/vitest.config.mts
        "#,
    );
    let tree = project.tree("main");
    let found = ["imports.test.js", "browser.spec.ts", "inherits/a.test.js", "own/a.test.js", "a_test.go"]
        .map(|file| framework_of(&tree, file));
    assert_eq!(found, [Some(Framework::NodeTest), None, Some(Framework::Mocha), Some(Framework::Vitest), None]);
}

#[test]
fn a_package_is_built_first_where_its_test_script_says_so() {
    let project = Project::with_frameworks(
        r#"
        //- package.json
        { "scripts": { "build": "echo 'module.exports = 7' > built.js", "pretest": "npm run build", "test": "mocha" } }
        //- test/built.js
        const built = require('../built');
        it('is seven', () => require('node:assert').equal(built, 7));
        "#,
    );
    let run = project.run_tests(Framework::Mocha, PATIENCE);
    assert!(run.passes_all_of("test/built.js"), "{run:?}");
}
