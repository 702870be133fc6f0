//! The MCP server's handshakes and schemas.

use serde_json::{Value, json};

use crate::support::clients::Home;
use crate::support::mcp::Client;
use crate::support::program::{BINARY, assert_holds, command, finish, price_demo, run};
use crate::support::repo::TestRepo;

const TOOLS: [&str; 7] = ["ask", "check", "explain", "inbox", "post_decision", "post_knowledge", "report_failure"];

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

#[test]
fn a_check_reports_progress_and_both_of_its_forms_stand_alone() {
    let (repo, elsewhere) = (price_demo(), tempfile::tempdir().unwrap());
    let mut client = Client::start(elsewhere.path());
    assert_holds(&client.refusal("check", json!({})), &["not in a git repository"]);
    let escape = json!({"repo": repo.path(), "calls": [{"file": "../x.js", "code": "1"}]});
    assert_holds(&client.refusal("check", escape), &["not a path among"]);
    let decision =
        json!({"repo": repo.path(), "agent": "agent-a", "topic": "Money", "choice": "Whole cents", "files": ["src/"]});
    client.call("post_decision", decision);

    let call = json!({"name": "check", "arguments": {"repo": repo.path()}, "_meta": {"progressToken": "token"}});
    let result = client.request("tools/call", call);
    let (report, text) = (&result["structuredContent"], result["content"][0]["text"].as_str().unwrap());
    assert!(report.to_string().starts_with(r#"{"verdict":"conflict""#) && text.starts_with("✗ CONFLICT"), "{result}");
    for form in [&report.to_string(), text] {
        assert_holds(form, &["Do not merge", "formatTotal", "$42.00", "$4200.00", "parsePrice", "Whole cents"]);
    }
    let steps: Vec<_> = client.notices.iter().map(|notice| notice["params"]["progress"].as_f64().unwrap()).collect();
    assert!(steps.len() > 1 && steps.is_sorted_by(|one, next| one < next), "{:?}", client.notices);

    let (explanation, text) =
        client.call("explain", json!({"repo": repo.path(), "symbol": report["conflicts"][0]["id"]}));
    for form in [explanation.to_string(), text] {
        assert_holds(&form, &["Math.round(parseFloat(text) * 100)", "Money: Whole cents"]);
    }
}

#[test]
fn a_decisions_promise_runs_in_checks_of_its_worktree_until_superseded() {
    let repo = TestRepo::new("//- limit.mjs\nexport const limit = 10;");
    repo.branch("raise", "//- limit.mjs\nexport const limit = 20;");
    let worktree = repo.worktree("form");
    std::fs::write(worktree.join("form.txt"), "At most 10").unwrap();
    let mut client = Client::start(&worktree);
    let code = "import assert from 'node:assert'; import { limit } from './limit.mjs'; assert.equal(limit, 10);";
    let decision = json!({"topic": "Limit", "choice": "Ten", "promise": {"file": "ten.mjs", "code": code}});
    let id = client.call("post_decision", decision).0["id"].clone();

    let check = json!({"branches": [worktree, "raise"]});
    let report = client.call("check", check.clone()).0;
    assert_eq!([&report["verdict"], &report["promises"][0]["text"]], ["conflict", "Limit: Ten"], "{report:#}");
    client.call("post_decision", json!({"topic": "Limit", "choice": "Any", "supersedes": id}));
    assert_eq!(client.call("check", check).0["verdict"], "clean");
}

#[test]
fn the_inspector_accepts_results_against_their_output_schemas() {
    let repo = price_demo();
    let call = |tool: &[&str]| {
        let arguments = [&["--cli", BINARY, "serve", "--method", "tools/call", "--tool-name"], tool].concat();
        let called = finish(Home::new().command("mcp-inspector", &arguments).current_dir(repo.path())).exits(0);
        called.json()["structuredContent"].take()
    };
    assert_eq!(call(&["check"])["verdict"], "conflict");
    assert_eq!(call(&["ask", "--tool-arg", "question=Cents?"]).get("id"), Some(&Value::Null));
}
