//! However a check is stopped, no process or folder outlives it.

use std::fs;
use std::path::Path;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::mcp::Client;
use crate::support::program::{command, eventually};
use crate::support::repo::TestRepo;

/// A repository whose check waits on a test that never ends, and a temporary folder for that check alone.
fn hanging() -> (TestRepo, tempfile::TempDir) {
    let repo = TestRepo::new("//- package.json\n{\"type\": \"module\", \"scripts\": {\"test\": \"node --test\"}}");
    repo.branch("a", "//- a.js\nexport const a = 1;");
    repo.branch(
        "b",
        "//- hangs.test.js
        import { test } from 'node:test';
        test('hangs', () => new Promise(() => { process.title = 'hanging'; setInterval(() => {}, 1000); }));",
    );
    (repo, tempfile::tempdir().unwrap())
}

/// The command lines of the processes that work inside `folder`.
fn working_in(folder: &Path) -> Vec<String> {
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let inside =
        processes.filter(|process| fs::read_link(process.join("cwd")).is_ok_and(|cwd| cwd.starts_with(folder)));
    inside.filter_map(|process| fs::read_to_string(process.join("cmdline")).ok()).collect()
}

fn wait_for_the_hang(folder: &Path) {
    eventually(|| working_in(folder).iter().any(|line| line.starts_with("hanging")));
}

fn is_clear(folder: &Path) -> bool {
    working_in(folder).is_empty() && fs::read_dir(folder).unwrap().count() == 0
}

/// A process that was killed may take a moment to go, but no folder may be left.
#[track_caller]
fn assert_cleared(folder: &Path) {
    let left = Vec::from_iter(fs::read_dir(folder).unwrap().flatten());
    assert!(left.is_empty(), "{left:?}");
    eventually(|| is_clear(folder));
}

fn signal(child: &Child, signal: i32) {
    // SAFETY: the child has not been waited for, so its id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

#[test]
fn a_signal_stops_the_command_line() {
    let (repo, temporary) = hanging();
    for number in [libc::SIGINT, libc::SIGTERM] {
        let mut check = command(repo.path(), &["check", "--deadline", "600"]);
        let check = check.env("TMPDIR", temporary.path()).stderr(Stdio::piped()).spawn().unwrap();
        wait_for_the_hang(temporary.path());
        signal(&check, number);
        let output = check.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(128 + number));
        assert_eq!(output.stderr, b"error: the check was cancelled\n");
        assert_cleared(temporary.path());
    }
}

#[test]
fn the_server_cancels_on_request_on_a_signal_and_at_the_end_of_its_input() {
    let (repo, temporary) = hanging();
    for ending in [Some(libc::SIGINT), Some(libc::SIGTERM), None] {
        let mut serve = command(repo.path(), &["serve", "--deadline", "600"]);
        let mut client = Client::spawn(serve.env("TMPDIR", temporary.path())).initialized();
        let id = client.send("tools/call", json!({"name": "check", "arguments": {}}));
        wait_for_the_hang(temporary.path());
        client.notify("notifications/cancelled", json!({"requestId": id}));
        eventually(|| is_clear(temporary.path()));

        client.send("tools/call", json!({"name": "check", "arguments": {}}));
        wait_for_the_hang(temporary.path());
        match ending {
            Some(number) => signal(&client.server, number),
            None => drop(client.server.stdin.take()),
        }
        eventually(|| client.server.try_wait().unwrap().is_some());
        assert!(client.server.wait().unwrap().success());
        assert_cleared(temporary.path());
    }
}
