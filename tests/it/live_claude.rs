//! A pair of agents in the real Claude Code, with the plugin's own hooks and a scripted model.

use serde_json::{Value, json};

use crate::hook::{CALLER, PROJECT, listed};
use crate::support::clients::{self, Home};
use crate::support::program::{BINARY, assert_holds, finish};
use crate::support::repo::TestRepo;

#[test]
fn a_stale_call_is_denied_and_the_retry_goes_through() {
    let (home, repo) = (Home::new(), TestRepo::new(PROJECT));
    let [one, two] = ["one", "two"].map(|name| repo.worktree(name));
    let read_by_model = |cwd, turns: Value| {
        let arguments = ["-p", "go", "--plugin-dir", clients::PROJECT, "--allowedTools", "Write,Bash"];
        let session = finish(home.session(cwd, turns, &arguments).env("QUIETCLASH_BIN", BINARY)).exits(0).json();
        session["requests"].as_array().unwrap().last().unwrap()["messages"].to_string()
    };
    let decision = json!({"topic": "Name of the price parser", "choice": "readPrice"});
    read_by_model(
        &one,
        json!([
            {"name": "Bash", "input": {"command": "sed s/parsePrice/readPrice/ price.js > new && mv new price.js"}},
            {"name": "mcp__plugin_quietclash_quietclash__post_decision", "input": decision},
        ]),
    );

    let fixed = CALLER.replace("parsePrice", "readPrice");
    let write =
        |content: &str| json!({"name": "Write", "input": {"file_path": two.join("total.js"), "content": content}});
    let read = read_by_model(&two, json!([write(CALLER), write(&fixed)]));
    assert_holds(&read, &["You are two", "Name of the price parser", "This is not a stop", "Write `readPrice`"]);
    assert_eq!(std::fs::read_to_string(two.join("total.js")).unwrap(), fixed);
    assert_eq!([listed(&repo, "catches", "state"), listed(&repo, "decisions", "agent")], [["resolved"], ["one"]]);
    assert_eq!(listed(&repo, "agents", "name"), [""; 0]);
    assert_holds(&read_by_model(&one, json!([])), &["two's code at total.js", "no longer clashes"]);
}
