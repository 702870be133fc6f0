//! The opt-in to a model, `repair` and `judge`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::args::{Check, Common, seconds};
use super::{ERROR, SUCCESS, check, environment, terminal};
use crate::engine::{self, Assistant};
use crate::error::{Error, Result};
use crate::models::{Model, Provider, UserSettings};

#[derive(Args)]
pub struct Choice {
    /// Send code to claude, codex, gemini or anthropic, optionally with :MODEL, for its help
    #[arg(long, value_name = "PROVIDER")]
    model: Option<Provider>,
    /// Ask no model, whatever your models.toml says
    #[arg(long, conflicts_with = "model")]
    no_model: bool,
    /// Give up on one question to the model after this long [default: 180]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    model_timeout: Option<Duration>,
}

impl Choice {
    /// The model that a flag or the user's own settings name.
    pub fn model(&self) -> Result<Option<Model>> {
        if self.no_model {
            return Ok(None);
        }
        let settings = UserSettings::load()?;
        let provider = self.model.as_ref().or(settings.model.as_ref());
        Ok(provider.map(|provider| settings.model_for(provider, self.model_timeout)))
    }
}

#[derive(Args)]
#[command(mut_arg("patch", |it| it.hide(true)), mut_arg("fail_on", |it| it.hide(true)))]
pub struct Repair {
    #[command(flatten)]
    check: Check,
    /// The new file for the verified patch
    #[arg(long, value_name = "FILE", default_value = "quietclash-repair.diff")]
    output: PathBuf,
    /// Give up after this many patches
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u8).range(1..=10))]
    attempts: u8,
}

pub fn repair(Repair { check: arguments, output, attempts }: Repair) -> Result<u8> {
    if arguments.patch.is_some() {
        return Err(Error::refused("`repair` writes its own patch", "Verify yours with `quietclash check --patch`."));
    }
    let hint = "Choose one with --model claude, codex, gemini or anthropic. It will be sent your code.";
    let model = &arguments.model.model()?.ok_or_else(|| Error::refused("`repair` needs a model", hint))?;
    let (request, deadline) = (check::request(&arguments)?, environment::deadline(arguments.target.deadline.deadline)?);
    let mending = terminal::with_progress(&terminal::control(deadline)?, |control| {
        Assistant { model, deadline, control }.repair(&request, attempts.into(), &output)
    })?;
    terminal::show(&mending, arguments.target.common.json)?;
    Ok(if mending.is_complete() { SUCCESS } else { check::status(mending.report.verdict, arguments.fail_on) })
}

#[derive(Args)]
pub struct Judge {
    /// Send the decisions to this provider [default: `judge` in your models.toml]
    #[arg(long, value_name = "PROVIDER")]
    model: Option<Provider>,
    /// Ask no model, and print every settled pair as a line of JSON
    #[arg(long, conflicts_with = "model")]
    export: bool,
    #[command(flatten)]
    common: Common,
}

pub fn judge(Judge { model, export, common }: Judge) -> Result<u8> {
    if export {
        let lines =
            engine::settled_pairs(&common.cwd)?.into_iter().map(|pair| format!("{}\n", serde_json::json!(pair)));
        return terminal::print(&lines.collect::<String>()).map(|()| SUCCESS);
    }
    let settings = UserSettings::load()?;
    let hint = "Name one with --model, or set `judge` in ~/.config/quietclash/models.toml.";
    let provider = model.or(settings.judge.clone()).ok_or_else(|| Error::refused("there is no judge", hint))?;
    let model = settings.model_for(&provider, None);
    let control = terminal::control(Duration::ZERO)?;
    let hearing = terminal::with_progress(&control, |control| engine::judge(&common.cwd, &model, control))?;
    terminal::show(&hearing, common.json)?;
    Ok(if hearing.failures.is_empty() { SUCCESS } else { ERROR })
}
