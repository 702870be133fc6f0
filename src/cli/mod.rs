//! The command line: parse, call the engine, print.

mod args;
mod check;
mod debate;
mod environment;
mod model;
mod signals;
mod suite;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use self::args::{Arguments, Command, Common};
use crate::engine::{self, Diagnosis, Health};
use crate::error::Result;
use crate::report::render::{BAD, DIM, GOOD, PLAIN, Page, STRONG, WARN};
use crate::setup::{self, Client};

const SUCCESS: u8 = 0;
const ERROR: u8 = 2;

pub fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let outcome = environment::start_logging().and_then(|()| run(command));
    if let Err(error) = &outcome {
        terminal::complain(error);
    }
    ExitCode::from(outcome.unwrap_or_else(|_| signals::exit_status().unwrap_or(ERROR)))
}

fn run(command: Command) -> Result<u8> {
    match command {
        Command::Check(arguments) => return check::check(arguments),
        Command::Repair(arguments) => return model::repair(arguments),
        Command::Judge(arguments) => return model::judge(arguments),
        Command::Doctor { common } => return doctor(&common),
        Command::Explain { symbol, target } => check::explain(symbol, target),
        Command::Accept { id, why, agent, common } => check::accept(&id, &why, agent, &common),
        Command::Debate(arguments) => debate::run(arguments),
        Command::Serve { deadline } => serve(&deadline),
        Command::Demo { name, keep, json } => suite::demo(name, keep.as_deref(), json),
        Command::Bench { filter, json } => suite::bench(&filter.unwrap_or_default(), json),
        Command::Setup { clients, uninstall } => return Ok(set_up(&clients, uninstall)),
    }
    .map(|()| SUCCESS)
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
fn set_up(clients: &[Client], uninstall: bool) -> u8 {
    let mut status = SUCCESS;
    for client in clients {
        let outcome = if uninstall { setup::uninstall(*client) } else { setup::install(*client) };
        if let Err(error) = outcome.and_then(|done| terminal::print(&format!("{done}\n"))) {
            terminal::complain(&error);
            status = ERROR;
        }
    }
    status
}
