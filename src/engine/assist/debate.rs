//! Gathers what a debate is about, and holds it. It writes nothing.

use std::path::{Path, PathBuf};

use super::excerpts::Excerpts;
use crate::control::{Control, DEFAULT_DEADLINE};
use crate::engine::{ExplainRequest, explain};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::models::Model;
use crate::models::debate::{Material, Plan, Review, hold, neither};
use crate::report::Debate;
use crate::report::render::{Look, Render};

const MOST_PROMPT_BYTES: usize = 100 << 10;
const MOST_LISTED_FILES: usize = 500;

#[derive(Debug, Clone)]
pub enum Motion {
    Plan(String),
    /// The uncommitted work, or else the branch. With a base, all that differs from the fork with it.
    ReviewDiff {
        base: Option<String>,
    },
    /// A finding's id, or a symbol.
    ReviewFinding(String),
}

#[derive(Debug, Clone)]
pub struct Debaters {
    pub cwd: PathBuf,
    pub models: [Model; 2],
    pub most_rounds: usize,
}

impl Debaters {
    /// One of the two is enough.
    pub fn ensure_ready(&self) -> Result<()> {
        match self.models.each_ref().map(Model::ensure_ready) {
            [Err(one), Err(other)] => Err(neither(&[one, other])),
            _ => Ok(()),
        }
    }

    pub fn debate(&self, motion: &Motion, control: &Control) -> Result<Debate> {
        self.ensure_ready()?;
        let mut excerpts = Excerpts::default();
        let material = match motion {
            Motion::Plan(prompt) => request(&self.cwd, prompt, &mut excerpts)?,
            Motion::ReviewDiff { base } => current_diff(&self.cwd, base.as_deref(), &mut excerpts)?,
            Motion::ReviewFinding(symbol) => finding(&self.cwd, symbol, control)?,
        };
        let mut debate = match motion {
            Motion::Plan(_) => hold::<Plan>(&self.models, &material, self.most_rounds, control)?,
            _ => hold::<Review>(&self.models, &material, self.most_rounds, control)?,
        };
        if !matches!(motion, Motion::Plan(_)) {
            debate.notes.push(format!("Reviewed: {}.", material[0].0));
        }
        debate.notes.extend(excerpts.note());
        Ok(debate)
    }
}

/// The prompt and, inside a repository, the names of its files and the text of those that the prompt names.
fn request(cwd: &Path, prompt: &str, excerpts: &mut Excerpts) -> Result<Material> {
    if prompt.trim().is_empty() || prompt.len() > MOST_PROMPT_BYTES {
        let cause = format!("a plan needs a prompt, of at most {} KB", MOST_PROMPT_BYTES >> 10);
        return Err(Error::refused(
            cause,
            "Say what to plan, as in `quietclash debate plan \"Add retries to uploads\"`.",
        ));
    }
    let mut material = vec![("The request to plan for".into(), prompt.into())];
    let tree = Repo::open(cwd).ok().and_then(|repo| repo.tree(repo.snapshot_commit(repo.checkout()?).ok()?).ok());
    let Some(tree) = tree else { return Ok(material) };
    let mut paths: Vec<_> = tree.files().into_iter().map(|(path, _)| path).collect();
    let words = prompt.split(|character: char| character.is_whitespace() || "`'\"(),:;?!@".contains(character));
    let words: Vec<_> = words.map(|word| word.trim_end_matches('.').trim_start_matches("./")).collect();
    for path in paths.iter().filter(|path| words.contains(&path.as_str())) {
        material.extend(excerpts.file(&tree, path).map(|text| (path.clone(), text)));
    }
    let title = format!("The repository's {} files, or those nearest its root", paths.len());
    paths.sort_by_key(|path| path.matches('/').count());
    paths.truncate(MOST_LISTED_FILES);
    material.push((title, paths.join("\n")));
    Ok(material)
}

fn current_diff(cwd: &Path, base: Option<&str>, excerpts: &mut Excerpts) -> Result<Material> {
    let repo = Repo::open(cwd)?;
    let no_checkout = || Error::refused("a bare repository has no current diff", "Run this in a worktree.");
    let work = repo.snapshot_commit(repo.checkout().ok_or_else(no_checkout)?)?;
    let tip = |base| repo.select(base, &["HEAD".into()], false).map(|selection| selection.base);
    let head = tip(Some("HEAD"))?.commit;
    let (title, from) = match base {
        None if work != head => ("the uncommitted changes".into(), head),
        _ => tip(base)
            .and_then(|base| Ok((format!("the changes since {}", base.name), repo.fork(base.commit, head)?)))?,
    };
    let diff = excerpts.diff(&repo, &repo.changes(from, work)?)?;
    if diff.is_empty() {
        let hint = excerpts.note().unwrap_or("Change something, or name a finding, or a base with --base.".into());
        return Err(Error::refused("there is no change to review", hint));
    }
    Ok(vec![(title, diff)])
}

fn finding(cwd: &Path, symbol: &str, control: &Control) -> Result<Material> {
    let request = ExplainRequest { cwd: cwd.into(), symbol: symbol.into(), ..ExplainRequest::default() };
    let explanation = explain(&request, &control.renewed(DEFAULT_DEADLINE))?;
    Ok(vec![(format!("what the check found on {}", explanation.symbol), explanation.to_text(Look::default()))])
}
