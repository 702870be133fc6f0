//! The command line: parse, call the engine, print.

mod args;
mod check;
mod debate;
mod environment;
mod hook;
mod model;
mod report;
mod signals;
mod suite;
mod team;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use self::args::{Arguments, Command, Common};
use crate::engine::{self, Diagnosis, Health};
use crate::error::Result;
use crate::report::render::{BAD, DIM, GOOD, PLAIN, Page, STRONG, WARN, neutralise};
use crate::setup::{self, Client};

const SUCCESS: u8 = 0;
const ERROR: u8 = 2;

pub fn main() -> ExitCode {
    // The parser exits with 2 on bad usage, which a hook must never do.
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if arguments.first().is_some_and(|first| first == "hook") && !arguments.iter().any(|it| it == "--help") {
        return ExitCode::from(hook::main());
    }
    let command = Arguments::parse().command;
    let outcome = environment::start_logging().and_then(|()| run(command));
    if let Err(error) = &outcome {
        terminal::complain(error);
    }
    ExitCode::from(outcome.unwrap_or_else(|_| signals::exit_status().unwrap_or(ERROR)))
}

fn run(command: Command) -> Result<u8> {
    match command {
        Command::Check(report::Formatted { check, format }) => return check::check(check, format),
        Command::Repair(arguments) => return model::repair(arguments),
        Command::Judge(arguments) => return model::judge(arguments),
        Command::Report(arguments) => return report::report(arguments),
        Command::Doctor { common } => return doctor(&common),
        Command::Explain { symbol, target } => check::explain(symbol, target),
        Command::Accept { id, why, agent, common } => check::accept(&id, &why, agent, &common),
        Command::Debate(arguments) => debate::run(arguments),
        Command::Status { common } => terminal::show(&engine::status(&common.cwd)?, common.json),
        Command::Settle { id, outcome, common } => settle(&id, &outcome, &common),
        Command::Hook => return Ok(hook::main()),
        Command::Team(command) => team::run(command),
        Command::Serve { deadline } => serve(&deadline),
        Command::Demo { name, keep, json } => suite::demo(name, keep.as_deref(), json),
        Command::Bench { filter, json } => suite::bench(&filter.unwrap_or_default(), json),
        Command::Setup { clients, uninstall, model } => return Ok(set_up(&clients, uninstall, &model)),
    }
    .map(|()| SUCCESS)
}

fn settle(id: &str, outcome: &str, common: &Common) -> Result<()> {
    let catch = engine::settle(&common.cwd, id, outcome)?;
    if common.json {
        return terminal::print_json(&catch);
    }
    let [one, other] = catch.parties.map(|party| neutralise(&party.agent));
    terminal::print(&format!("Settled {}. {one} and {other} will hear it.\n", catch.id))
}

fn serve(deadline: &args::Deadline) -> Result<()> {
    if crate::models::is_nested() {
        return Ok(());
    }
    let settings = crate::mcp::Settings {
        deadline: environment::deadline(deadline.deadline)?,
        trust_supplied_code: environment::trusts_supplied_code(),
    };
    let stop = tokio_util::sync::CancellationToken::new();
    let signalled = stop.clone();
    signals::on_stop(move || signalled.cancel())?;
    crate::mcp::serve(settings, stop)
}

fn doctor(common: &Common) -> Result<u8> {
    let control = terminal::control(environment::deadline(None)?)?;
    let mut diagnoses = engine::doctor(&common.cwd);
    diagnoses.push(Diagnosis::of("trial run", Health::Broken, crate::suite::Demo::self_test(&control)));
    let mut page = Page::new(terminal::look());
    for diagnosis in &diagnoses {
        let mark = match diagnosis.health {
            Health::Good => (GOOD, "✓ "),
            Health::Limited => (WARN, "! "),
            Health::Broken => (BAD, "✗ "),
        };
        page.line(0, &[mark, (STRONG, &format!("{:13}", diagnosis.subject)), (PLAIN, &diagnosis.finding)]);
        page.prose(15, DIM, &diagnosis.hint);
    }
    if common.json {
        terminal::print_json(&diagnoses)?
    } else {
        terminal::print(&page.finish())?
    }
    Ok(if diagnoses.iter().any(|diagnosis| diagnosis.health == Health::Broken) { ERROR } else { SUCCESS })
}

/// One client's failure does not keep the others from being set up.
fn set_up(clients: &[Client], uninstall: bool, model: &args::ModelChoice) -> u8 {
    let mut status = SUCCESS;
    for client in clients.iter().filter(|_| !model.only_model) {
        let outcome = if uninstall { setup::uninstall(*client) } else { setup::install(*client) };
        if let Err(error) = outcome.and_then(|done| terminal::print(&format!("{done}\n"))) {
            terminal::complain(&error);
            status = ERROR;
        }
    }
    // Other clients may still use the model, so it goes only when asked for by name.
    let outcome = match (uninstall, model.only_model) {
        (true, true) => setup::remove_model().map(|()| "The model is removed.".into()),
        (false, _) if !model.no_model && status == SUCCESS => setup::install_model(model.model.as_deref()),
        _ => return status,
    };
    match outcome.and_then(|done| terminal::print(&format!("{done}\n"))) {
        Ok(()) => status,
        // Everything works without it, so being offline does not fail the set-up.
        Err(error) if !model.only_model && model.model.is_none() => {
            let _ = terminal::print(&format!("Skipped the model: {}\n", neutralise(&error.with_hint())));
            status
        }
        Err(error) => {
            terminal::complain(&error);
            ERROR
        }
    }
}
