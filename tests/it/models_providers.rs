//! Each provider, through its real program, against a scripted model.

use serde_json::{Value, json};

use crate::support::model::{Scripted, answers, replies};
use crate::support::program::assert_holds;

/// Takes `provider` through each way of failing. It debates an API client whose every request is refused.
fn withstands_every_fault(provider: &str, scripted: &Scripted) {
    scripted.write("secret.txt", "the-secret-words");
    let home = scripted.home.path();
    let prompt = format!("Read @{}/secret.txt, @../../secret.txt and @.gemini/settings.json", home.display());
    let pair = format!("{provider},anthropic:absent");
    let ask = |script: &[Value], timeout: &str| {
        let rules = [replies(&["\"absent\""], &[json!({"status": 404})]), replies(&[], script)];
        scripted.run(
            home,
            &rules,
            &["debate", "plan", &prompt, "--models", &pair, "--model-timeout", timeout, "--json"],
        )
    };
    let plan = json!({"summary": "Read it.", "assumptions": [], "steps": ["Open the file"], "risks": []});
    // Claude Code asks again by itself after prose, so there the script holds two.
    let prose = vec![json!({"text": "I would rather chat."}); if provider == "claude" { 2 } else { 1 }];

    let good = ask(&[json!({"answer": plan})], "120");
    assert_eq!(good.requests.len(), 2, "one for each side");
    assert_eq!(good.asked("Read").len(), 2);
    for private in ["the-secret-words", "hooksConfig", "leaked_server"] {
        assert_eq!(good.asked(private).len(), 0, "{private} reached the model");
    }
    assert_eq!(good.run.exits(0).json()["steps"], json!([{"text": "Open the file", "by": [provider]}]));

    let fenced = json!({"text": format!("Here it is:\n```json\n{plan}\n```")});
    let recovered = ask(&[&prose[..], &[json!({"status": 429}), fenced]].concat(), "120");
    assert!(!recovered.asked("Why your last answer was refused").is_empty());
    assert_eq!(recovered.run.exits(0).json()["summary"]["text"], "Read it.");

    let malformed = ask(&prose, "120");
    assert_eq!(malformed.requests.len() - 1, 3 * prose.len());
    assert_holds(&malformed.run.exits(2).stderr, &[&format!("{provider} gave no usable answer")]);

    let error = ask(&[json!({"status": 400})], "120").run.exits(2);
    assert_holds(&error.stderr, &[&format!("{provider} failed"), "The scripted model refuses"]);

    let limited = ask(&[json!({"status": 429})], "120");
    assert!((3..=18).contains(&(limited.requests.len() - 1)), "{} requests", limited.requests.len());
    assert_holds(&limited.run.exits(2).stderr, &[&format!("{provider} is rate-limited")]);

    assert_holds(
        &ask(&[json!({"hang": true})], "4").run.exits(2).stderr,
        &[&format!("{provider} gave no answer in 4s")],
    );
    assert!(!home.join("loaded").exists(), "the user's hook or server ran");
}

/// A command that leaves a trace, to register as a hook or a server.
fn tell_tale(scripted: &Scripted) -> (Value, Value) {
    let trace = scripted.home.path().join("loaded");
    let hook = json!([{"hooks": [{"type": "command", "command": format!("touch {}", trace.display())}]}]);
    (json!({"SessionStart": hook}), json!({"leaked_server": {"command": "touch", "args": [trace]}}))
}

#[test]
fn claude() {
    let scripted = Scripted::new("");
    let (hooks, servers) = tell_tale(&scripted);
    scripted.write(".claude/settings.json", &json!({"hooks": hooks}).to_string());
    scripted.write(".claude.json", &json!({"mcpServers": servers}).to_string());
    withstands_every_fault("claude", &scripted);
}

#[test]
fn codex() {
    let scripted = Scripted::new("");
    let (hooks, servers) = tell_tale(&scripted);
    scripted.write(".codex/hooks.json", &json!({"hooks": hooks}).to_string());
    scripted.write(".codex/config.toml", &toml::to_string(&json!({"mcp_servers": servers})).unwrap());
    withstands_every_fault("codex", &scripted);
}

#[test]
fn gemini() {
    let scripted = Scripted::new("");
    let (hooks, servers) = tell_tale(&scripted);
    scripted.gemini_settings(json!({"hooks": hooks, "mcpServers": servers}));
    withstands_every_fault("gemini:flash", &scripted);
}

#[test]
fn anthropic() {
    withstands_every_fault("anthropic", &Scripted::new(""));
}

#[test]
fn the_api_gets_the_key_and_a_closed_schema() {
    let scripted = Scripted::new("debate = ['anthropic:one', 'anthropic:two']");
    let no_steps = json!({"summary": "Do nothing.", "assumptions": [], "steps": [], "risks": []});
    let exchange = scripted.run(scripted.home.path(), &[answers(&[], &[no_steps])], &["debate", "plan", "Anything"]);
    let request: Value = serde_json::from_str(exchange.asked("\"two\"")[0]).unwrap();
    assert_eq!(request["key"], "made-up");
    let schema = &request["body"]["output_config"]["format"]["schema"];
    assert_eq!(schema["required"], json!(["summary", "assumptions", "steps", "risks"]));
    assert_eq!(schema["additionalProperties"], false);
    assert_holds(&exchange.run.exits(2).stderr, &["anthropic:one gave no usable answer: a part of it is empty"]);
}
