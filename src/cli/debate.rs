//! `debate`, and its prompt.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use clap::{Args, Subcommand};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::args::{Common, seconds};
use super::{signals, terminal};
use crate::control::Control;
use crate::engine::{Debaters, Motion};
use crate::error::{Error, Result};
use crate::models::{Provider, UserSettings};

const HELP: &str = "\
/plan PROMPT       Debate a plan. Text with no command does the same.
/review [FINDING]  Debate the current diff, or a finding by its id or symbol.
/help              Show this.
/exit              Leave. So does Ctrl-D; Ctrl-C stops one debate.
";

#[derive(Args)]
#[command(mut_args(|argument| argument.global(true)))]
pub struct Arguments {
    #[command(subcommand)]
    topic: Option<Topic>,
    /// Two of claude, codex, gemini and anthropic, each optionally with :MODEL [default: codex,gemini]
    #[arg(long, value_name = "A,B", value_parser = pair)]
    models: Option<[Provider; 2]>,
    /// Stop after this many rounds, agreed or not
    #[arg(long, value_name = "N", default_value = "2", value_parser = clap::value_parser!(u8).range(1..=5))]
    rounds: u8,
    /// Give up on one question to a model after this long [default: 180]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    model_timeout: Option<Duration>,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Topic {
    /// Get assumptions, steps and risks
    Plan {
        /// What to plan. The files that it names by path are sent too
        #[arg(required = true)]
        prompt: Vec<String>,
    },
    /// Get what must and what should be fixed
    Review {
        /// A finding's id or symbol [default: the uncommitted changes, or else this branch]
        finding: Option<String>,
        /// Review all that this worktree changed since it forked from REF
        #[arg(long, value_name = "REF", conflicts_with = "finding")]
        base: Option<String>,
    },
}

pub fn run(arguments: Arguments) -> Result<()> {
    let Arguments { topic, models, rounds, model_timeout, common: Common { cwd, json } } = arguments;
    let settings = UserSettings::load()?;
    let providers = models.or(settings.debate.clone()).unwrap_or(Provider::DEBATERS);
    let models = providers.map(|provider| settings.model_for(&provider, model_timeout));
    let debaters = Debaters { cwd, models, most_rounds: rounds.into() };
    let debate = |motion: Motion, control: &Control| {
        terminal::show(&terminal::with_progress(control, |control| debaters.debate(&motion, control))?, json)
    };
    let motion = match topic {
        Some(Topic::Plan { prompt }) => Motion::Plan(prompt.join(" ")),
        Some(Topic::Review { finding: Some(finding), .. }) => Motion::ReviewFinding(finding),
        Some(Topic::Review { base, .. }) => Motion::ReviewDiff { base },
        None => return debaters.ensure_ready().and_then(|()| converse(debate)),
    };
    debate(motion, &terminal::control(Duration::ZERO)?)
}

fn converse(debate: impl Fn(Motion, &Control) -> Result<()>) -> Result<()> {
    let unreadable = |error| Error::io("cannot read the prompt")(std::io::Error::other(error));
    let mut editor = DefaultEditor::new().map_err(unreadable)?;
    let running: Arc<Mutex<Control>> = Arc::default();
    let interrupted = running.clone();
    signals::on_interrupt(move || interrupted.lock().unwrap_or_else(PoisonError::into_inner).cancel())?;
    terminal::print(HELP)?;
    loop {
        let line = match editor.readline("debate> ") {
            Ok(line) => line,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(error) => return Err(unreadable(error)),
        };
        let line = line.trim();
        let _ = editor.add_history_entry(line);
        let control = Control::default();
        *running.lock().unwrap_or_else(PoisonError::into_inner) = control.clone();
        let (command, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let outcome = match (command, rest.trim()) {
            ("", _) => Ok(()),
            ("/exit" | "/quit", _) | ("exit" | "quit", "") => return Ok(()),
            ("/help", _) | ("help", "") => terminal::print(HELP),
            ("/plan", prompt) => debate(Motion::Plan(prompt.into()), &control),
            ("/review", "") => debate(Motion::ReviewDiff { base: None }, &control),
            ("/review", finding) => debate(Motion::ReviewFinding(finding.into()), &control),
            _ if command.starts_with('/') => Err(Error::refused(format!("{command} is not a command"), "Try /help.")),
            _ => debate(Motion::Plan(line.into()), &control),
        };
        match outcome {
            Err(Error::Cancelled) => terminal::print("Stopped.\n")?,
            Err(error) => terminal::complain(&error),
            Ok(()) => {}
        }
    }
}

fn pair(text: &str) -> Result<[Provider; 2], String> {
    let providers = text.split(',').map(str::parse).collect::<Result<Vec<_>, _>>()?;
    providers.try_into().map_err(|_| "expected two providers, such as codex,gemini".into())
}
