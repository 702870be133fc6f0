//! What a branch says that it means: its commit messages, its intent files and its decisions.

use serde::Deserialize;

use super::Lab;
use crate::engine::Promise;
use crate::error::{Error, Result};
use crate::git::{Id, Tip, UNCOMMITTED};
use crate::report::Intent;
use crate::settings::from_toml;

const FOLDER: &str = ".quietclash/intents";
const MAX_COMMITS: usize = 4;

/// A mistyped key must not drop a promise without a word.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IntentFile {
    #[serde(default)]
    intent: String,
    #[serde(default)]
    promises: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    text: String,
    file: String,
}

/// The intent files that a branch added or changed, and that the base does not have as they are.
fn files(lab: &Lab, tip: &Tip) -> Result<Vec<IntentFile>> {
    let (own, base) = (lab.world(tip.commit)?, lab.world(lab.selection.base.commit)?);
    let mut found = Vec::new();
    for (name, entry) in own.files.tree.list(FOLDER).into_iter().filter(|(name, _)| name.ends_with(".toml")) {
        let path = format!("{FOLDER}/{name}");
        let fork = lab.world(lab.repo.fork(tip.commit, base.commit)?)?;
        if fork.blob(&path) != Some(entry.id) {
            let parsed = from_toml(&own.files.read(&path).unwrap_or_default());
            let hint = "It holds `intent = \"...\"`, and any number of [[promises]] with `text` and `file`.";
            found.push(
                parsed.map_err(|why| Error::refused(format!("{path} on {} is not valid: {why}", tip.name), hint))?,
            );
        }
    }
    Ok(found)
}

pub fn promises(lab: &Lab, tip: &Tip) -> Result<Vec<Promise>> {
    let world = lab.world(tip.commit)?;
    let promise = |listed: Listed| {
        let file = crate::git::check_path(&listed.file)?;
        let missing = || {
            Error::refused(
                format!("an intent file on {} names {file}, which that branch lacks", tip.name),
                "Commit the test file too.",
            )
        };
        let code = world.blob(&file).and_then(|_| world.files.text(&file)).ok_or_else(missing)?;
        Ok(Promise { branch: tip.name.clone(), text: listed.text, file, code })
    };
    files(lab, tip)?.into_iter().flat_map(|file| file.promises).map(promise).collect()
}

/// What `tip` said since `fork`, preferring the commits that touch `file`.
pub fn stated(lab: &Lab, fork: Id, tip: &Tip, file: &str) -> Vec<Intent> {
    let said = |source: &str, text: String| Intent { branch: tip.name.clone(), source: source.into(), text };
    let history = |path| lab.repo.history(fork, tip.commit, path, MAX_COMMITS).unwrap_or_default();
    let commits = Some(history(Some(file))).filter(|commits| !commits.is_empty()).unwrap_or_else(|| history(None));
    let written = files(lab, tip).unwrap_or_default().into_iter().filter(|file| !file.intent.is_empty());
    let decided = lab.context.intents.iter().filter(|intent| intent.branch == tip.name).cloned();
    let commits = commits
        .into_iter()
        .filter(|commit| commit.message.trim() != UNCOMMITTED)
        .map(|commit| said("commit", commit.message.trim().into()));
    written.map(|file| said("intent file", file.intent)).chain(decided).chain(commits).collect()
}
