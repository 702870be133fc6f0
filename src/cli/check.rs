//! `check`, `explain` and `accept`.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::args::{Check, Common, FailOn, Target};
use super::report::Format;
use super::{SUCCESS, environment, terminal};
use crate::engine::{self, Assistant, CheckRequest, ExplainRequest, Promise};
use crate::error::{Error, Result};
use crate::report::Verdict;

const CONFLICT: u8 = 1;
const UNSETTLED: u8 = 3;
const LARGEST_FILE: u64 = 4 << 20;

pub fn check(arguments: Check, format: Format) -> Result<u8> {
    let (request, model) = (request(&arguments)?, arguments.model.model()?);
    let deadline = environment::deadline(arguments.target.deadline.deadline)?;
    let report = terminal::with_progress(&terminal::control(deadline)?, |control| match &model {
        Some(model) => Assistant { model, deadline, control }.check(&request),
        None => engine::check(&request, control),
    })?;
    if arguments.target.common.json { Format::Json } else { format }.print(&report)?;
    Ok(status(report.verdict, arguments.fail_on))
}

pub fn request(arguments: &Check) -> Result<CheckRequest> {
    let Target { base, branches, common, .. } = &arguments.target;
    Ok(CheckRequest {
        cwd: common.cwd.clone(),
        base: base.clone(),
        branches: names(branches.clone()),
        worktrees: arguments.worktrees,
        calls: arguments.calls.clone(),
        promises: arguments.promises.as_deref().map(promises).transpose()?.unwrap_or_default(),
        patch: arguments.patch.as_deref().map(read).transpose()?,
        tests: arguments.tests,
        no_cache: arguments.no_cache,
        trust_supplied_code: environment::trusts_supplied_code(),
    })
}

pub fn status(verdict: Verdict, fail_on: FailOn) -> u8 {
    match (verdict, fail_on) {
        (Verdict::Clean, _) | (_, FailOn::Never) => SUCCESS,
        (Verdict::Conflict | Verdict::Textual, _) => CONFLICT,
        (Verdict::Review | Verdict::Inconclusive, FailOn::Conflict) => SUCCESS,
        (Verdict::Review | Verdict::Inconclusive, FailOn::Review) => UNSETTLED,
    }
}

pub fn explain(symbol: String, Target { base, branches, common, deadline }: Target) -> Result<()> {
    let request = ExplainRequest { cwd: common.cwd, symbol, base, branches: names(branches) };
    let control = terminal::control(environment::deadline(deadline.deadline)?)?;
    terminal::show(&terminal::with_progress(&control, |control| engine::explain(&request, control))?, common.json)
}

pub fn accept(id: &str, why: &str, agent: Option<String>, common: &Common) -> Result<()> {
    let receipt = engine::accept(&common.cwd, id, why, agent)?;
    if common.json {
        return terminal::print_json(&receipt);
    }
    terminal::print(&format!("Accepted {id} until either symbol changes. The decision's id is {}.\n", receipt.id))
}

/// Forgives `a, b` and a trailing comma.
fn names(branches: Vec<String>) -> Vec<String> {
    branches.iter().map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()).collect()
}

pub fn promises(path: &Path) -> Result<Vec<Promise>> {
    jsonc_parser::parse_to_serde_value(&read(path)?, &Default::default()).map_err(|error| {
        let hint = r#"Write [{"branch": ..., "text": ..., "file": ..., "code": ...}]"#;
        Error::refused(format!("{} is not a list of promises: {error}", path.display()), hint)
    })
}

fn read(path: &Path) -> Result<String> {
    read_up_to(LARGEST_FILE, path)
}

pub fn read_up_to(limit: u64, path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let mut take = |source: &mut dyn Read| source.take(limit + 1).read_to_end(&mut bytes);
    let read = if path == "-" { take(&mut io::stdin()) } else { File::open(path).and_then(|mut file| take(&mut file)) };
    if read.map_err(Error::io(format!("cannot read {}", path.display())))? as u64 > limit {
        return Err(Error::refused(format!("{} is over {} MB", path.display(), limit >> 20), "Pass a smaller file."));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into()),
        _ => Err(Error::refused(format!("{} is not Unicode text", path.display()), "Save it as UTF-8.")),
    }
}
