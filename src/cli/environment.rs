//! The environment variables that quietclash reads.

use std::time::Duration;

use tracing::level_filters::LevelFilter;

use crate::control::DEFAULT_DEADLINE;
use crate::error::{Error, Result};

pub fn trusts_supplied_code() -> bool {
    variable("QUIETCLASH_TRUST_SUPPLIED_CODE").is_some_and(|value| value == "1")
}

/// A model that quietclash itself runs is no agent of the repository.
pub fn wants_hooks() -> bool {
    let is_off = variable("QUIETCLASH_HOOKS").is_some_and(|value| matches!(&*value, "off" | "0" | "false"));
    !is_off && !crate::models::is_nested()
}

/// A headless Claude Code would not exit while a hook waits to wake it.
pub fn can_be_woken() -> bool {
    let is_interactive = || variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry == "cli");
    variable("QUIETCLASH_WAKE").map_or_else(is_interactive, |value| value == "1")
}

pub fn deadline(flag: Option<Duration>) -> Result<Duration> {
    match (flag, variable("QUIETCLASH_DEADLINE")) {
        (None, Some(text)) => {
            super::args::seconds(&text).map_err(|hint| Error::refused(format!("QUIETCLASH_DEADLINE is {text:?}"), hint))
        }
        _ => Ok(flag.unwrap_or(DEFAULT_DEADLINE)),
    }
}

pub fn database_password() -> Option<String> {
    variable("PGPASSWORD")
}

pub fn start_logging() -> Result<()> {
    let level = variable("QUIETCLASH_LOG").map_or(Ok(LevelFilter::WARN), |text| {
        let hint = "Use off, error, warn, info, debug or trace.";
        text.parse().map_err(|_| Error::refused(format!("QUIETCLASH_LOG is {text:?}"), hint))
    })?;
    let format = tracing_subscriber::fmt().with_timer(tracing_subscriber::fmt::time::uptime());
    format.with_max_level(level).with_writer(std::io::stderr).log_internal_errors(false).init();
    Ok(())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
