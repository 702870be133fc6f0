//! `report`, and the formats that it shares with `check`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::args::{Check, FailOn};
use super::{SUCCESS, check, terminal};
use crate::error::Result;
use crate::report::{Report, render};

const LARGEST_REPORT: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
    Sarif,
}

impl Format {
    pub fn print(self, report: &Report) -> Result<()> {
        match self {
            Self::Text | Self::Json => terminal::show(report, self == Self::Json),
            Self::Markdown => terminal::print(&render::markdown(report)),
            Self::Html => terminal::print(&render::html::document(report)),
            Self::Sarif => terminal::print_json(&render::sarif(report)),
        }
    }
}

#[derive(Args)]
pub struct Formatted {
    #[command(flatten)]
    pub check: Check,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text", conflicts_with = "json")]
    pub format: Format,
}

#[derive(Args)]
pub struct Saved {
    /// What `check --json` printed; - reads standard input
    #[arg(required_unless_present = "schema")]
    file: Option<PathBuf>,
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Leave out what this branch has no part in
    #[arg(long, value_name = "BRANCH")]
    only: Option<String>,
    /// The mildest verdict that gives a failing exit status
    #[arg(long, value_enum, default_value = "review")]
    fail_on: FailOn,
    /// Print the JSON Schema of a report
    #[arg(long, exclusive = true)]
    schema: bool,
}

pub fn report(Saved { file, format, only, fail_on, .. }: Saved) -> Result<u8> {
    let Some(file) = file else { return terminal::print_json(&Report::schema()).map(|()| SUCCESS) };
    let mut report = Report::parse(&check::read_up_to(LARGEST_REPORT, &file)?, &file.display().to_string())?;
    only.iter().try_for_each(|branch| report.narrow_to(branch))?;
    format.print(&report)?;
    Ok(check::status(report.verdict, fail_on))
}
