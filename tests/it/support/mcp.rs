//! A bare MCP client, which sees exactly what is on the wire.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};

use serde_json::{Value, json};

use super::program;

pub struct Client {
    pub server: Child,
    /// Every notification so far.
    pub notices: Vec<Value>,
    output: Option<Lines<BufReader<ChildStdout>>>,
    last_id: u64,
}

impl Client {
    /// Starts a server in `cwd`, and shakes hands with `initialize`.
    pub fn start(cwd: &Path) -> Self {
        Self::spawn(&mut program::command(cwd, &["serve"])).initialized()
    }

    pub fn spawn(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = server.stdout.take().map(|output| BufReader::new(output).lines());
        Self { server, notices: Vec::new(), output, last_id: 0 }
    }

    pub fn initialized(mut self) -> Self {
        let client = json!({"name": "tests", "version": "1"});
        self.request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}));
        self.notify("notifications/initialized", json!({}));
        self
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Sends a request without waiting, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        loop {
            let line = self.output.as_mut().and_then(Iterator::next).expect("a reply");
            let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            if message["id"] == id {
                return message.get("result").unwrap_or_else(|| panic!("{message}")).clone();
            }
            self.notices.push(message);
        }
    }

    /// The structured result and the text of a call that must succeed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> (Value, String) {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_ne!(result["isError"], true, "{result}");
        (result["structuredContent"].clone(), result["content"][0]["text"].as_str().unwrap().into())
    }

    /// The message of a call that must fail.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(result["isError"], true, "{result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }

    /// Closes both pipes, as the death of a client does, and waits for the server.
    pub fn vanish(mut self) -> ExitStatus {
        self.output = None;
        self.server.wait().unwrap()
    }

    fn write(&mut self, message: Value) {
        self.server.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes the server's input, which ends it.
        let _ = self.server.wait();
    }
}
