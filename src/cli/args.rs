//! The grammar of the command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::engine::{Call, Tests};
use crate::setup::Client;

const EXIT_STATUSES: &str = "Exit status: 0 clean; 1 conflict or textual; 2 error; 3 review or inconclusive.";
const LONGEST_DEADLINE: f64 = 86_400.0;

/// Finds branches that merge cleanly and still break each other.
#[derive(Parser)]
#[command(name = "quietclash", version, after_help = "Start with `quietclash demo`.")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run the code before and after the merge, and show what breaks
    #[command(after_help = EXIT_STATUSES)]
    Check(super::report::Formatted),
    /// Validate a saved JSON report, and print it in any format
    #[command(after_help = EXIT_STATUSES)]
    Report(super::report::Saved),
    /// Show both changes, the evidence and a test for one symbol or finding
    Explain {
        /// A symbol, a file, or a finding's id
        symbol: String,
        #[command(flatten)]
        target: Target,
    },
    /// Settle a finding whose merged behaviour is wanted, until either symbol changes
    Accept {
        /// The finding's id
        id: String,
        /// Why the merged behaviour is right
        #[arg(long, value_name = "TEXT")]
        why: String,
        /// Who decided [default: the current branch]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        #[command(flatten)]
        common: Common,
    },
    /// Have your model write a patch until one is verified, and save it to a file
    #[command(after_help = "Exit status: 0 if a verified patch leaves no conflict; otherwise that of `check`.")]
    Repair(super::model::Repair),
    /// Have your model say whether related decisions clash, or export the settled pairs
    Judge(super::model::Judge),
    /// Have two of your models debate a plan or a review; with no command, open a prompt
    Debate(super::debate::Arguments),
    /// Show the agents at work, their catches, decisions and failures
    Status {
        #[command(flatten)]
        common: Common,
    },
    /// Decide a clash that the agents could not, and tell both
    Settle {
        /// The catch's id, from `status`
        id: String,
        /// What they should do
        outcome: String,
        #[command(flatten)]
        common: Common,
    },
    /// Answer one hook of an agent's client, from its JSON on standard input
    Hook,
    #[command(flatten)]
    Team(super::team::TeamCommand),
    /// Serve the MCP tools on standard input and output
    Serve {
        #[command(flatten)]
        deadline: Deadline,
    },
    /// Build a small repository with a hidden conflict, and check it
    Demo {
        #[arg(value_enum, default_value = "price")]
        name: DemoName,
        /// Build the repository in this new folder, and leave it there
        #[arg(long, value_name = "DIR")]
        keep: Option<PathBuf>,
        /// Print the last report as JSON
        #[arg(long)]
        json: bool,
    },
    /// Test git, Node, Python, confinement and the ledger on this machine
    Doctor {
        #[command(flatten)]
        common: Common,
    },
    /// Measure precision and recall on the labelled cases that ship in this binary
    Bench {
        /// Only the cases whose name holds this text
        filter: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Install the Claude Code plugin, or register the server with other clients
    Setup {
        #[arg(value_enum, default_value = "claude")]
        clients: Vec<Client>,
        /// Undo it
        #[arg(long)]
        uninstall: bool,
        #[command(flatten)]
        model: ModelChoice,
    },
}

#[derive(Args)]
pub struct ModelChoice {
    /// Copy all-MiniLM-L6-v2 from this folder [default: fetch its 90 MB from Hugging Face]
    #[arg(long, value_name = "DIR", conflicts_with = "uninstall")]
    pub model: Option<PathBuf>,
    /// Leave the model alone; without it, entries are matched by their words
    #[arg(long, conflicts_with_all = ["model", "only_model"])]
    pub no_model: bool,
    /// Leave the clients alone
    #[arg(long)]
    pub only_model: bool,
}

#[derive(Args)]
pub struct Common {
    /// Any folder inside the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    pub cwd: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Target {
    /// The branch that they will merge into [default: the default branch]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Refs or worktree paths [default: the unmerged branches in recent use]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    pub branches: Vec<String>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub deadline: Deadline,
}

#[derive(Args)]
pub struct Deadline {
    /// Answer within this time, with what has run by then [default: $QUIETCLASH_DEADLINE, or 45]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub deadline: Option<Duration>,
}

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    pub target: Target,
    /// Add every worktree, with its uncommitted work
    #[arg(long)]
    pub worktrees: bool,
    /// Evaluate an expression in that file's scope in each world; repeatable
    #[arg(long = "call", value_name = "FILE:CODE", value_parser = call)]
    pub calls: Vec<Call>,
    /// Run promises: a JSON list of {branch, text, file, code}
    #[arg(long, value_name = "FILE.json")]
    pub promises: Option<PathBuf>,
    /// Verify a unified diff against the merge as a repair; - reads standard input
    #[arg(long, value_name = "FILE")]
    pub patch: Option<PathBuf>,
    /// Which of the project's own tests to run
    #[arg(long, value_enum, default_value = "related")]
    pub tests: Tests,
    /// Run everything again
    #[arg(long)]
    pub no_cache: bool,
    /// The mildest verdict that gives a failing exit status
    #[arg(long, value_enum, default_value = "review")]
    pub fail_on: FailOn,
    #[command(flatten)]
    pub model: super::model::Choice,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FailOn {
    /// Anything but clean
    #[value(alias = "inconclusive", alias = "any")]
    Review,
    /// A proven or a textual conflict
    Conflict,
    /// Only an error
    Never,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DemoName {
    /// One branch returns cents, and the other prints dollars
    Price,
    /// Every test passes, a promise breaks, and a repair is verified
    Coupon,
}

impl ValueEnum for Tests {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Related, Self::All, Self::None]
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(clap::builder::PossibleValue::new(match self {
            Self::Related => "related",
            Self::All => "all",
            Self::None => "none",
        }))
    }
}

fn call(text: &str) -> Result<Call, &'static str> {
    match text.split_once(':') {
        Some((file, code)) if !file.is_empty() && !code.trim().is_empty() => {
            Ok(Call { file: file.into(), code: code.into() })
        }
        _ => Err(r#"expected a file, a colon and an expression, such as 'src/receipt.js:formatTotal("42")'"#),
    }
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    match text.trim().trim_end_matches('s').parse() {
        Ok(seconds) if seconds > 0.0 && seconds <= LONGEST_DEADLINE => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("expected a number of seconds above 0 and up to {LONGEST_DEADLINE}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_loses_no_text_and_a_deadline_stays_in_range() {
        crate::fuzz::for_mutants(&["src/a.js:f({ a: 'é' })", "1.5e3s", "NaN"], |text| {
            assert!(call(text).ok().is_none_or(|Call { file, code }| format!("{file}:{code}") == text));
            assert!(seconds(text).ok().is_none_or(|time| time.as_secs_f64() <= LONGEST_DEADLINE));
        });
    }
}
