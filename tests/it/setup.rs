//! `quietclash setup`, against the real clients.

use std::fs;

use serde_json::{Value, json};

use crate::support::clients::Home;
use crate::support::program::{BINARY, assert_holds, command, finish};

#[test]
fn the_plugin_installs_from_the_binary_and_leaves_other_settings_alone() {
    let home = Home::new();
    let file = home.path().join(".claude/settings.json");
    fs::create_dir(home.path().join(".claude")).unwrap();
    fs::write(&file, r#"{"env": {"KEPT": "yes"}}"#).unwrap();
    let settings = || serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap();

    for _ in 0..2 {
        finish(&mut home.command(BINARY, &["setup"])).exits(0);
    }
    let session = finish(&mut home.session(home.path(), json!([]), &["-p", "hello"])).exits(0).json();
    assert_eq!(session["init"]["mcp_servers"][0]["status"], "connected", "{}", session["init"]);
    assert_holds(&session["init"].to_string(), &["quietclash:quietclash", "quietclash:merge-safety"]);
    assert_eq!(settings()["env"]["KEPT"], "yes");

    for _ in 0..2 {
        finish(&mut home.command(BINARY, &["setup", "--uninstall"])).exits(0);
    }
    assert_eq!(settings()["env"]["KEPT"], "yes");
    assert!(!settings().to_string().contains("quietclash"), "{}", settings());
    assert!(!home.path().join(".local/share/quietclash/claude-plugin").exists());
}

#[test]
fn codex_and_gemini_find_the_server_and_keep_their_approvals_through_a_second_setup() {
    let home = Home::new();
    let setup = || finish(&mut home.command(BINARY, &["setup", "codex", "gemini", "--no-model"])).exits(0);
    setup();
    let approvals = [
        (".codex/config.toml", "args", "default_tools_approval_mode = \"approve\"\n"),
        (".gemini/settings.json", "\"args", "\"trust\": true, "),
    ];
    let read = |file| fs::read_to_string(home.path().join(file)).unwrap();
    for (file, before, approval) in approvals {
        fs::write(home.path().join(file), read(file).replace(before, &format!("{approval}{before}"))).unwrap();
    }
    setup();
    for (file, _, approval) in approvals {
        assert_holds(&read(file), &[approval, BINARY]);
    }
    let listed = finish(home.command("gemini", &["mcp", "list"]).env("GEMINI_CLI_TRUST_WORKSPACE", "true")).exits(0);
    assert_holds(&(listed.stdout + &listed.stderr), &["serve (stdio) - Connected"]);
}

#[test]
fn cursors_file_keeps_its_comments_and_a_broken_one_is_not_touched() {
    let home = Home::new();
    let file = home.path().join(".cursor/mcp.json");
    let setup =
        |arguments| finish(command(home.path(), &["setup"]).args(arguments).env("HOME", home.path()).env("PATH", ""));

    let both = setup(vec!["codex", "cursor"]).exits(2);
    assert_holds(&both.stderr, &["cannot run codex"]);
    let created: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(created["mcpServers"]["quietclash"], json!({"type": "stdio", "command": BINARY, "args": ["serve"]}));

    let saved =
        "\u{feff}{\r\n  // mine\r\n  \"mcpServers\": {\r\n    \"other\": { \"command\": \"x\" }\r\n  }\r\n}\r\n";
    fs::write(&file, saved).unwrap();
    setup(vec!["cursor"]).exits(0);
    assert_holds(&fs::read_to_string(&file).unwrap(), &["// mine\r\n", "\"other\"", BINARY]);
    setup(vec!["cursor", "--uninstall"]).exits(0);
    assert_eq!(fs::read_to_string(&file).unwrap(), saved);

    for broken in ["{\"mcpServers\": {", "{\"mcpServers\": []}"] {
        fs::write(&file, broken).unwrap();
        assert_holds(&setup(vec!["cursor"]).exits(2).stderr, &["cannot edit", "left as it is"]);
        assert_eq!(fs::read_to_string(&file).unwrap(), broken);
    }
}
