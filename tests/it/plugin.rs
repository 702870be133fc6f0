//! The plugin, in the real Claude Code.

use serde_json::{Value, json};

use crate::support::clients::{Home, PROJECT};
use crate::support::program::{BINARY, assert_holds, finish, price_demo};

#[test]
fn the_manifests_pass_strict_validation() {
    let home = Home::new();
    for target in [PROJECT, &format!("{PROJECT}/.claude-plugin/plugin.json")] {
        finish(&mut home.command("claude", &["plugin", "validate", "--strict", target])).exits(0);
    }
    let manifest: Value = serde_json::from_str(include_str!("../../.claude-plugin/plugin.json")).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_slash_command_brings_the_conflict_to_the_model() {
    let (home, repo) = (Home::new(), price_demo());
    let turns = json!([
        {"name": "mcp__plugin_quietclash_quietclash__check", "input": {"base": "main", "branches": ["agent-a", "agent-b"]}},
        {"name": "mcp__plugin_quietclash_quietclash__explain", "input": {"symbol": "formatTotal"}},
    ]);
    let arguments = ["-p", "/quietclash main agent-a agent-b", "--plugin-dir", PROJECT];
    let session = finish(home.session(repo.path(), turns, &arguments).env("QUIETCLASH_BIN", BINARY)).exits(0).json();

    let [prompt, checked, explained] = &session["requests"].as_array().unwrap()[..] else { panic!("{session}") };
    assert_holds(&prompt["messages"].to_string(), &["Arguments: main agent-a agent-b", "is it safe to merge?"]);
    assert_holds(&prompt["tools"].to_string(), &["quietclash__check", "quietclash__post_decision"]);
    assert_holds(&checked["messages"].to_string(), &["$42.00", "$4200.00", "parsePrice", "Do not merge"]);
    assert_holds(&explained["messages"].to_string(), &["Math.round(parseFloat(text) * 100)"]);
}
