//! What lies past each limit in `docs/limits.md`, under a cap on memory and processor time.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::agent::{Agent, feed};
use crate::support::checking::two_sides;
use crate::support::mcp::Client;
use crate::support::program::{assert_holds, command, finish, price_demo};

fn capped(cwd: &Path, arguments: &[&str]) -> Command {
    let mut command = command(cwd, arguments);
    // Each thread's stack counts as memory.
    command.env("RAYON_NUM_THREADS", "2");
    // SAFETY: the closure only makes system calls.
    unsafe {
        command.pre_exec(|| {
            for (resource, most) in [(libc::RLIMIT_DATA, 1 << 30), (libc::RLIMIT_CPU, 20)] {
                libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most });
            }
            Ok(())
        })
    };
    command
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

#[test]
fn an_argument_past_its_limit_gets_a_short_refusal_and_the_server_lives_on() {
    let repo = price_demo();
    let mut client = Client::spawn(&mut capped(repo.path(), &["serve"])).initialized();
    let call = |code: String| json!({"file": "src/receipt.mjs", "code": code});
    for (arguments, cause) in [
        (json!({"branches": vec!["agent-a"; 65]}), "at most 64 branches"),
        (json!({"base": "x".repeat(1 << 20)}), "at most 4096 bytes"),
        (json!({"calls": [{"file": "x/".repeat(1 << 20), "code": "1"}]}), "at most 4096 bytes"),
        (json!({"calls": vec![call("1".into()); 201]}), "at most 200 calls"),
        (json!({"calls": [call(nested(100_000))]}), "nests too deeply"),
        (json!({"calls": [call("!".repeat(100_000) + "x")]}), "nests too deeply"),
        (json!({"calls": [call("a b ".repeat(1000))]}), "does not parse"),
        (json!({"patch": "x".repeat(5 << 20)}), "4 MB of supplied code"),
    ] {
        let refusal = client.refusal("check", arguments);
        assert!(refusal.contains(cause) && refusal.contains("Hint:") && refusal.len() < 2500, "{cause}: {refusal}");
    }
    let creation = |path: String| format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+x\n");
    for (patch, cause) in [
        ((0..1001).map(|number| creation(number.to_string())).collect(), "at most 1000 files"),
        (creation("x/".repeat(200_000)), "at most 4096 bytes"),
        (creation("src".into()) + &"\n".repeat(1 << 20), "is a folder"),
    ] {
        assert_holds(&client.call("check", json!({"patch": patch})).0["repair"]["reasons"].to_string(), &[cause]);
    }

    assert_holds(&finish(&mut capped(repo.path(), &["check", "--patch", "/dev/zero"])).exits(2).stderr, &["over 4 MB"]);
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": "a.js", "content": "x".repeat(33 << 20)}});
    let payload = Agent::new(repo.path()).payload("PreToolUse", write);
    let output = feed(&mut capped(repo.path(), &["hook"]), &payload).wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout), (Some(0), Vec::new()));
}

#[test]
fn a_file_or_a_value_past_its_limit_is_a_skip() {
    let caller = |value: &str| {
        format!("//- b.mjs\nimport './c.mjs';\nimport {{ a }} from './a.mjs';\nexport const b = () => [a(), {value}];")
    };
    for (imported, value, reason) in [
        (format!("export default {};", nested(100_000)), "0", "nests too deeply"),
        (format!("// {}", "x".repeat(33 << 20)), "0", "too large"),
        (String::new(), "{ ['k'.repeat(2e7)]: 1 }", "too much output"),
    ] {
        let base = format!("//- a.mjs\nexport const a = () => 1;\n//- c.mjs\n{imported}");
        let repo = two_sides(&base, "//- a.mjs\nexport const a = () => 2;", &caller(value));
        assert_holds(&finish(&mut capped(repo.path(), &["check"])).exits(3).stdout, &[reason]);
    }

    let repo = two_sides("", &format!("//- a.js\n// {}", "x".repeat(5 << 20)), "//- b.js\nexports.b = 1;");
    assert_holds(&finish(&mut capped(repo.path(), &["check"])).exits(3).stdout, &["over 4 MB"]);
    fs::write(repo.path().join(".quietclash.toml"), format!("a = {}", nested(100_000))).unwrap();
    repo.commit("Settings", "");
    assert_holds(&finish(&mut capped(repo.path(), &["check"])).exits(2).stderr, &[".quietclash.toml", "line 1"]);
}
