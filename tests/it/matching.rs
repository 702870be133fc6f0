//! Matching by meaning, with the real model, which the first run downloads.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::mcp::Client;
use crate::support::program::{assert_holds, command, finish};
use crate::support::repo::TestRepo;

#[test]
fn the_model_finds_an_entry_that_shares_no_word_and_claims_no_contradiction() {
    let repo = TestRepo::new("");
    let [fetched, copied] = [Path::new(env!("CARGO_TARGET_TMPDIR")).join("model"), repo.beside("model")];
    let set_up = |folder: &Path, options: &[&str]| {
        let network = std::env::vars().filter(|(name, _)| {
            name.starts_with("HF_") || name.starts_with("SSL_CERT_") || name.to_lowercase().ends_with("_proxy")
        });
        finish(
            command(repo.path(), &["setup", "--only-model"])
                .args(options)
                .envs(network)
                .env("QUIETCLASH_MODEL", folder),
        )
    };
    set_up(&fetched, &[]).exits(0);
    std::fs::write(repo.path().join("vocab.txt"), "other").unwrap();
    assert_holds(&set_up(&copied, &["--model", "."]).exits(2).stderr, &["vocab.txt is not the one of"]);

    let mut client = Client::spawn(command(repo.path(), &["serve"]).env("QUIETCLASH_MODEL", &copied)).initialized();
    let mut related = |tool: &str, arguments: Value| {
        let related = client.call(tool, arguments).0["related"].as_array().unwrap().clone();
        Vec::from_iter(related.iter().map(|entry| format!("{} {}", entry["relation"], entry["topic"]).replace('"', "")))
    };
    related("post_decision", json!({"topic": "Timestamps", "choice": "Stored in UTC", "agent": "one"}));
    let question = json!({"question": "Which time zone do saved dates have?"});
    assert_eq!(related("ask", question.clone()), [""; 0], "words alone do not find it");

    set_up(&copied, &["--model", fetched.to_str().unwrap()]).exits(0);
    related(
        "post_decision",
        json!({"topic": "Pictures", "choice": "Shrink photos to thumbnails on upload", "agent": "one"}),
    );
    assert_eq!(related("post_decision", json!({"topic": "Image resizing", "choice": "Never"})), ["related Pictures"]);
    assert_eq!(related("post_decision", json!({"topic": "Licence", "choice": "MIT"})), [""; 0]);
    // The entry from before the model is embedded in the background.
    assert!((0..1000).any(|_| related("ask", question.clone()) == ["related Timestamps"]));
}
