//! The MCP server's handshakes and schemas.

use serde_json::{Value, json};

use crate::support::clients::Home;
use crate::support::mcp::Client;
use crate::support::program::{BINARY, command, finish, run};
use crate::support::repo::TestRepo;

const TOOLS: [&str; 4] = ["check", "explain", "post_decision", "report_failure"];

fn names(list: &Value) -> Vec<&str> {
    list["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap()).collect()
}

#[test]
fn both_handshakes_reach_the_tools() {
    let repo = TestRepo::new("");
    let list = Client::start(repo.path()).request("tools/list", json!({}));
    assert_eq!(names(&list), TOOLS);
    for tool in list["tools"].as_array().unwrap() {
        assert_eq!(tool["inputSchema"]["properties"]["repo"]["type"], "string", "{tool}");
    }

    let mut client = Client::spawn(&mut command(repo.path(), &["serve"]));
    let identity = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "tests", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let discovered = client.request("server/discover", json!({"_meta": identity}));
    assert!(
        discovered["instructions"].as_str().unwrap().contains("Only the verdict `clean` means safe"),
        "{discovered}"
    );
    let call = json!({"_meta": identity, "name": "report_failure", "arguments": {"approach": "a", "error": "e"}});
    assert_eq!(client.request("tools/call", call)["structuredContent"]["related"], json!([]));

    assert_eq!(run(repo.path(), &["serve"]).exits(0).stderr, "", "a client may leave before the handshake");
}

#[test]
fn the_inspector_finds_no_fault_in_the_schemas() {
    let home = Home::new();
    for era in ["legacy", "modern"] {
        let arguments = ["--cli", BINARY, "serve", "--method", "tools/list", "--strict", "--protocol-era", era];
        let inspected = finish(&mut home.command("mcp-inspector", &arguments)).exits(0);
        assert_eq!(names(&inspected.json()), TOOLS);
        assert!(!inspected.stderr.to_lowercase().contains("warning"), "{}", inspected.stderr);
    }
}
