//! `hook`. Status 2 would block the agent's tool, so no argument, error or panic may lead to it.

use std::io::{Read, Write, copy, read_to_string, sink, stderr, stdin};

use super::{SUCCESS, environment, terminal};
use crate::error::{Error, Result};

/// Tells Claude Code to start a turn, with standard error as its message.
const WAKE: u8 = 2;
/// A longer one is cut, and so goes unanswered.
const LARGEST_PAYLOAD: u64 = 32 << 20;

pub fn main() -> u8 {
    std::panic::set_hook(Box::new(|panic| tracing::debug!(%panic)));
    let _ = environment::start_logging();
    let outcome = std::panic::catch_unwind(run).unwrap_or(Ok(SUCCESS));
    outcome.inspect_err(|error| tracing::debug!(%error)).unwrap_or(SUCCESS)
}

fn run() -> Result<u8> {
    let input = read_to_string(stdin().take(LARGEST_PAYLOAD));
    // The client would take a closed pipe for a failed hook.
    let _ = copy(&mut stdin(), &mut sink());
    let input = input.map_err(Error::io("cannot read the payload"))?;
    if !environment::wants_hooks() {
        return Ok(SUCCESS);
    }
    if std::env::args_os().any(|argument| argument == "--wake") {
        let news = environment::can_be_woken().then(|| crate::hook::wait_for_news(&input)).transpose()?.flatten();
        return Ok(news.filter(|news| writeln!(stderr(), "{news}").is_ok()).map_or(SUCCESS, |_| WAKE));
    }
    if let Some(reply) = crate::hook::answer(&input)? {
        terminal::print(&format!("{reply}\n"))?;
    }
    Ok(SUCCESS)
}
