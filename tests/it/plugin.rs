//! The plugin, in the real Claude Code.

use serde_json::Value;

use crate::support::clients::{Home, PROJECT};
use crate::support::program::finish;

#[test]
fn the_manifests_pass_strict_validation() {
    let home = Home::new();
    for target in [PROJECT, &format!("{PROJECT}/.claude-plugin/plugin.json")] {
        finish(&mut home.command("claude", &["plugin", "validate", "--strict", target])).exits(0);
    }
    let manifest: Value = serde_json::from_str(include_str!("../../.claude-plugin/plugin.json")).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}
