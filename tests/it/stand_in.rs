//! Tests that run without their framework, through whole checks.

use crate::support::checking::{assert_outline, check, two_sides};
use crate::support::program::assert_holds;
use crate::support::repo::TestRepo;

/// Side `a` changes the greeting, and side `b` adds a test of it.
fn greeting(framework: &str, test: &str) -> TestRepo {
    let base = format!(
        "//- package.json\n{{ \"scripts\": {{ \"test\": \"{framework}\" }} }}\n//- greet.ts\nexport const greet = (): string => 'Hello';"
    );
    let b = format!("//- greet.test.ts\nimport assert from 'node:assert';\nimport {{ greet }} from './greet';\n{test}");
    two_sides(&base, "//- greet.ts\nexport const greet = (): string => 'Hi';", &b)
}

#[test]
fn hooks_callbacks_and_tables_run_as_in_the_framework() {
    let test = "
        describe('greet', () => {
          const order = [];
          before(() => order.push('all'));
          beforeEach((done) => setTimeout(() => { order.push('each'); done(); }, 1));
          it.each([1, 2])('counts', (n) => assert.equal(order.length, n + 1));
          it.skip('never', () => assert.fail());
          it('greets', (done) => setTimeout(() => { assert.equal(greet(), 'Hello'); done(); }, 1));
        });
    ";
    let report = check(&greeting("mocha", test), &[]);
    assert_outline(&report, "conflict; test-fails greet greets <- greet");
    assert_eq!([&report["suites"][0]["passed"], &report["suites"][0]["failed"]], [2, 1]);
}

#[test]
fn each_matcher_can_pass_and_can_fail() {
    let pairs = [
        ("expect({ a: [1], b: undefined })", "toEqual({ a: [expect.any(Number)] })", "toEqual({ a: [1, 2] })"),
        ("expect({ a: 1, b: 2 })", "toMatchObject({ a: 1 })", "toEqual({ a: 1 })"),
        ("expect(new Map([[1, 2]]))", "toEqual(new Map([[1, 2]]))", "toEqual(new Map())"),
        ("expect({ a: { b: 1 } })", "toHaveProperty('a.b', 1)", "toHaveProperty('a.c')"),
        ("expect(() => JSON.parse('{'))", "toThrow(SyntaxError)", "toThrow('other words')"),
        ("expect(0.1 + 0.2)", "toBeCloseTo(0.3)", "toBe(0.3)"),
        ("expect(['a'])", "toContain('a')", "not.toHaveLength(1)"),
        ("expect(called)", "toHaveBeenCalledWith(1)", "toHaveBeenCalledTimes(2)"),
        ("expect(Promise.reject(new Error('no')))", "rejects.toThrow('no')", "rejects.toThrow('yes')"),
        ("expect(Promise.resolve(1))", "resolves.not.toBe(2)", "rejects.toBe(1)"),
    ];
    let test = |(subject, holds, fails): &(&str, &str, &str)| {
        format!(
            "it('holds', async () => {{ await {subject}.{holds}; await assert.rejects(async () => {subject}.{fails}); }});\n"
        )
    };
    let tests: String = pairs.iter().map(test).collect();
    let report = check(&greeting("jest", &format!("const called = jest.fn(greet);\ncalled(1);\n{tests}")), &[]);
    assert_outline(&report, "clean");
    assert_eq!(report["suites"][0]["passed"], pairs.len());
}

#[test]
fn what_only_the_framework_has_is_a_skip() {
    for test in ["expect(greet()).toMatchSnapshot()", "document.title = greet()", "require('absent')(greet())"] {
        let report = check(&greeting("vitest", &format!("it('greets', () => {{ {test}; }});")), &[]);
        assert_outline(&report, "inconclusive; skip greet.test.ts");
        assert_holds(report["skipped"][0]["reason"].as_str().unwrap(), &["vitest is not installed"]);
    }
}

#[test]
fn a_failure_in_mocha_is_compared_with_mocha_on_the_sides() {
    let base = r#"
        //- .gitignore
        node_modules
        //- package.json
        { "scripts": { "test": "mocha --require ./setup.js" } }
        //- setup.js
        global.isSetUp = true;
        //- greet.js
        exports.greet = () => 'Hello';
    "#;
    let b = "
        //- test/greet.js
        const assert = require('node:assert');
        const { greet } = require('../greet');
        describe('greet', () => {
          it('greets', () => assert.equal(greet(), 'Hello'));
          it('fails only in Mocha', () => assert.ok(!global.isSetUp));
        });
    ";
    let repo = two_sides(base, "//- greet.js\nexports.greet = () => 'Hi';", b);
    std::os::unix::fs::symlink(crate::suites::installed_frameworks(), repo.path().join("node_modules")).unwrap();
    let report = check(&repo, &[]);
    assert_outline(&report, "conflict; test-fails greet greets <- greet");
    assert_eq!(report["conflicts"][0]["conflictingInputs"], 1);
}
