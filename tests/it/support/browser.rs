//! Headless Chromium, and the board for it to open.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::clients::{PROJECT, installed};
use super::program::command;

/// Node, with the packages of `tests/tools/browser`.
pub fn node() -> Command {
    let mut node = Command::new("node");
    node.env("NODE_PATH", installed("browser", include_str!("../../tools/browser/package.json")));
    node
}

fn talking(command: &mut Command) -> (Child, Lines<BufReader<ChildStdout>>) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    (child, lines)
}

pub struct Browser(Child, Lines<BufReader<ChildStdout>>);

impl Browser {
    pub fn open(url: &str) -> Self {
        let (child, lines) = talking(node().arg(format!("{PROJECT}/tests/tools/browser/drive.cjs")));
        let mut browser = Self(child, lines);
        browser.run(&format!("await page.goto({url:?})"));
        browser
    }

    /// Runs the body of a function that sees Playwright's `page`. Any error or outside request fails the test.
    #[track_caller]
    pub fn run(&mut self, code: &str) -> Value {
        writeln!(self.0.stdin.as_mut().unwrap(), "{}", json!(code)).unwrap();
        let answer: Value = serde_json::from_str(&self.1.next().expect("Chromium starts").unwrap()).unwrap();
        assert_eq!(answer["faults"], json!([]), "{code}");
        answer["value"].clone()
    }

    /// Waits for a match, and returns the text of each.
    #[track_caller]
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let wait = "await found.first().waitFor({ state: 'attached' }); return found.allTextContents()";
        serde_json::from_value(self.run(&format!("const found = page.locator({selector:?}); {wait}"))).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.0.wait();
    }
}

pub struct Board {
    server: Child,
    pub url: String,
}

impl Board {
    pub fn start(repo: &Path) -> Self {
        let (server, mut lines) = talking(&mut command(repo, &["ui", "--no-open"]));
        Self { server, url: lines.next().unwrap().unwrap() }
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
