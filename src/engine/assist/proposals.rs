//! Asks a model for promises from each branch's intent, and for calls that reach what was skipped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::excerpts::Excerpts;
use crate::code::{Library, World, is_test_code, language_of};
use crate::control::Control;
use crate::engine::CheckRequest;
use crate::engine::recall::Recall;
use crate::error::Result;
use crate::git::{Id, Merged, Repo, Selection, Tip, check_path};
use crate::models::{Model, Question, together};
use crate::overlap::{Comparison, Side};
use crate::report::{ModelCall, ModelHelp, ModelPromise, Report, Skip, TestFile};

const MOST_BRANCHES: usize = 12;
const MOST_SKIPPED_FILES: usize = 8;
const MOST_COMMITS: usize = 20;
const PROMISES_PER_BRANCH: usize = 4;
const CALLS_PER_FILE: usize = 8;
const LARGEST_CODE: usize = 16 << 10;

const PROMISE: &str = "Write promises for one branch: at most four small tests of the behaviour that its author \
    meant to add or keep. Each must pass on that branch. It will then run on a merge with other people's work, where \
    a failure is reported as a conflict, so assert only what the intent requires, and nothing that another change \
    could rightly alter. Prefer what the branch's own tests miss, such as how the change combines with the code \
    around it. Each is a plain script of assertions in the project's language, which needs no network and sets any \
    environment variable that it relies on. None is a good answer for a branch that changes no behaviour.";
const CALL: &str = "Write calls for symbols that a check could not run: at most eight expressions, each evaluated in \
    the scope of the quoted file, so that its private names and imports are visible. Each calls one of the symbols \
    with realistic arguments, reaches its changed lines and yields the result. Use fakes for services. None is a good \
    answer if no input can get past the reason given.";

#[derive(Deserialize, JsonSchema)]
struct Promises {
    promises: Vec<Promise>,
}

#[derive(Deserialize, JsonSchema)]
struct Promise {
    /// The intent, in one sentence.
    text: String,
    /// A new file's path from the repository's root, such as promises/limit.mjs. Its imports resolve from there.
    file: String,
    code: String,
}

#[derive(Deserialize, JsonSchema)]
struct Calls {
    calls: Vec<String>,
}

pub struct Proposals {
    pub help: ModelHelp,
    pub notes: Vec<String>,
}

impl Proposals {
    pub fn none(model: &Model, notes: Vec<String>) -> Self {
        Self { help: ModelHelp { provider: model.name(), ..ModelHelp::default() }, notes }
    }

    pub fn gather(model: &Model, request: &CheckRequest, report: &Report, control: &Control) -> Result<Self> {
        let repo = Repo::open(&request.cwd)?;
        let mut selection = repo.select(request.base.as_deref(), &request.branches, request.worktrees)?;
        selection.branches.retain(|tip| report.textual.iter().all(|conflict| conflict.branch != tip.name));
        let library = Library::new(repo.clone());
        let merge = library.world(merged(&repo, &selection)?)?;
        let mut proposals = Self::none(model, Vec::new());

        let mut questions = Vec::new();
        let mut recall = Recall::open(&repo);
        for tip in proposals.first(&selection.branches, MOST_BRANCHES, "branches") {
            let decisions = recall.intents(&request.cwd, &tip.name).into_iter().map(|intent| intent.text);
            let question = proposals.about_branch(&library, selection.base.commit, tip, decisions.collect())?;
            questions.extend(question.map(|question| (&tip.name, question)));
        }
        control.progress(&format!("{} is writing promises", model.name()));
        let answers = together(&questions, |(_, question)| model.ask(question, control, |it| new_files(it, &merge)));
        for ((branch, _), answer) in questions.iter().zip(answers) {
            let promises = proposals.or_note(answer.map(|it| it.promises), &format!("No promises for {branch}"));
            proposals.help.promises.extend(promises.into_iter().map(|Promise { text, file, code }| {
                let test = TestFile { file: check_path(&file).unwrap_or(file), code };
                ModelPromise { branch: branch.to_string(), text, test, rejected: None }
            }));
        }

        let mut by_file: BTreeMap<&str, Vec<&Skip>> = BTreeMap::new();
        for skip in report.skipped.iter().filter(|skip| !skip.symbol.is_empty() && !is_test_code(&skip.file)) {
            by_file.entry(&skip.file).or_default().push(skip);
        }
        by_file.retain(|file, _| language_of(file).is_some() && merge.blob(file).is_some());
        let files = Vec::from_iter(by_file);
        let mut questions = Vec::new();
        for (file, skips) in proposals.first(&files, MOST_SKIPPED_FILES, "skipped files") {
            questions.push((*file, proposals.about_skips(&merge, selection.base.commit, file, skips)?));
        }
        control.progress(&format!("{} is writing calls", model.name()));
        let validate = |it: &Calls| within_limits(it.calls.iter(), CALLS_PER_FILE);
        let answers = together(&questions, |(_, question)| model.ask(question, control, validate));
        for ((file, _), answer) in questions.iter().zip(answers) {
            let calls = proposals.or_note(answer.map(|it| it.calls), &format!("No calls for {file}"));
            proposals.help.calls.extend(calls.iter().map(|code| call(file, code)));
        }
        Ok(proposals)
    }

    /// `None` for a branch that changes no code that a promise could run.
    fn about_branch(
        &mut self,
        library: &Arc<Library>,
        base: Id,
        tip: &Tip,
        decisions: Vec<String>,
    ) -> Result<Option<Question>> {
        let repo = &library.repo;
        let [fork, side] = [repo.fork(base, tip.commit)?, tip.commit].map(|commit| library.world(commit).map(Arc::new));
        let (fork, side) = (fork?, side?);
        let comparison = Comparison::new([fork.clone(), side.clone(), fork.clone(), side.clone()])?;
        let changed: Vec<_> = comparison.changed(Side::A).filter(|symbol| !is_test_code(&symbol.file)).collect();
        let files: BTreeSet<&str> = changed.iter().map(|symbol| &*symbol.file).collect();
        if !files.iter().any(|file| language_of(file).is_some()) {
            return Ok(None);
        }
        let commits = repo.history(fork.commit, tip.commit, None, MOST_COMMITS)?.into_iter().map(|note| note.message);
        let symbols: Vec<_> = changed.iter().map(|symbol| format!("{} in {}", symbol.name, symbol.file)).collect();
        let mut changes = repo.changes(fork.commit, tip.commit)?;
        // Source comes first in the budget.
        changes.sort_by_key(|change| !files.contains(change.path()));
        let mut excerpts = Excerpts::default();
        let question = Question::new(PROMISE)
            .quoting(
                &format!("The intent of {}", tip.name),
                &Vec::from_iter(commits.rev().chain(decisions)).join("\n\n"),
            )
            .quoting("Changed symbols", &symbols.join("\n"))
            .quoting("The diff", &excerpts.diff(repo, &changes)?);
        let question = excerpts.with_imports(question, &side, &files).0;
        self.notes.extend(excerpts.note());
        Ok(Some(question))
    }

    fn about_skips(&mut self, merge: &World, base: Id, file: &str, skips: &[&Skip]) -> Result<Question> {
        let reasons: Vec<_> = skips.iter().map(|skip| format!("{}: {}", skip.symbol, skip.reason)).collect();
        let question = Question::new(CALL).quoting(&format!("What did not run in {file}"), &reasons.join("\n"));
        let mut excerpts = Excerpts::default();
        let (question, shown) = excerpts.with_imports(question, merge, &BTreeSet::from([file]));
        let changes = merge.repo().changes(base, merge.commit)?;
        let diff = excerpts.diff(merge.repo(), changes.iter().filter(|change| shown.contains(change.path())))?;
        self.notes.extend(excerpts.note());
        Ok(question.quoting("What the branches changed", &diff))
    }

    fn first<'a, T>(&mut self, items: &'a [T], most: usize, what: &str) -> &'a [T] {
        if items.len() > most {
            self.notes.push(format!(
                "{} was asked about the first {most} of {} {what}.",
                self.help.provider,
                items.len()
            ));
        }
        &items[..items.len().min(most)]
    }

    fn or_note<T>(&mut self, answer: Result<Vec<T>>, loss: &str) -> Vec<T> {
        answer.map_err(|error| self.notes.push(format!("{loss}: {}", error.with_hint()))).unwrap_or_default()
    }
}

/// The base with every branch that git can merge into it, in order.
pub fn merged(repo: &Repo, selection: &Selection) -> Result<Id> {
    selection.branches.iter().try_fold(selection.base.commit, |so_far, tip| {
        Ok(match repo.merge(so_far, tip.commit)? {
            Merged::Clean(merge) => merge,
            Merged::Conflicted(_) => so_far,
        })
    })
}

/// One call that does not parse would make the check refuse them all.
fn call(file: &str, code: &str) -> ModelCall {
    let code = code.trim().trim_end_matches(';').trim_end();
    let error = language_of(file).and_then(|language| language.syntax_error(file, &format!("(\n{code}\n)")));
    ModelCall { file: file.into(), code: code.into(), rejected: error.map(|it| format!("it does not parse: {it}")) }
}

/// A promise that replaced a file would change the code that it claims to test.
fn new_files(answer: &Promises, merge: &World) -> Result<(), String> {
    within_limits(answer.promises.iter().map(|promise| &promise.code), PROMISES_PER_BRANCH)?;
    let mut taken = BTreeSet::new();
    for promise in &answer.promises {
        let file = check_path(&promise.file).map_err(|error| error.to_string())?;
        if merge.files.tree.entry(&file).is_some() || language_of(&file).is_none() || !taken.insert(file.clone()) {
            return Err(format!("{file} is not a new source file of its own"));
        }
        merge.repo().with_files(merge.commit, &[(file, Vec::new())]).map_err(|error| error.to_string())?;
    }
    Ok(())
}

fn within_limits<'a>(mut codes: impl ExactSizeIterator<Item = &'a String>, most: usize) -> Result<(), String> {
    if codes.len() > most || codes.any(|code| code.trim().is_empty() || code.len() > LARGEST_CODE) {
        return Err(format!("it must have at most {most} items, each with code of up to {} KB", LARGEST_CODE >> 10));
    }
    Ok(())
}
