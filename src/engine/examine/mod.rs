//! From a selection of branches to a report: links, probes, tests and promises, for any number of branches.

mod cache;
mod commands;
mod findings;
mod fleet;
mod intents;
mod lab;
mod pairing;
mod probe;
mod promises;
mod repair;
mod round;
mod testing;

use std::collections::HashSet;

pub(crate) use cache::environment_fingerprint;
use lab::Lab;

use super::{CheckRequest, Promise};
use crate::code::language_of;
use crate::control::Control;
use crate::error::{Error, Result};
use crate::git::{Repo, Selection};
use crate::report::{Intent, Report};
pub use crate::run::Runners;
use crate::run::kernel_confines;

/// Syntax trees are lowered recursively, as deep as the parser allows.
const STACK_BYTES: usize = 64 << 20;

/// What the ledger adds to a request.
pub struct Context {
    pub accepted: HashSet<String>,
    pub promises: Vec<Promise>,
    pub intents: Vec<Intent>,
    pub runners: Runners,
}

pub struct Examined {
    pub report: Report,
    /// Wall time cut nothing short, so the same question would get the same answer.
    pub repeatable: bool,
}

impl Drop for Context {
    fn drop(&mut self) {
        self.runners.stop();
    }
}

pub(crate) fn examine(
    repo: &Repo,
    selection: &Selection,
    request: &CheckRequest,
    context: &Context,
    control: &Control,
) -> Result<Examined> {
    admit(request, context)?;
    context.runners.amend_terms(|terms| {
        for call in &request.calls {
            terms.expressions.entry(call.file.clone()).or_default().push(expression(&call.code).into());
        }
    });
    let lab = Lab::new(repo, selection, request, context, control);
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| Error::io("could not start threads")(std::io::Error::other(error)))?;
    let mut report = pool.install(|| fleet::report(&lab))?;
    repo.ensure_intact()?;
    report.confinement = context.runners.guards();
    report.conclude();
    Ok(Examined { report, repeatable: lab.is_repeatable() })
}

fn expression(code: &str) -> &str {
    code.trim().trim_end_matches(';')
}

/// Refuses what is unsafe here, or malformed, before anything runs.
fn admit(request: &CheckRequest, context: &Context) -> Result<()> {
    let supplies_code =
        !request.calls.is_empty() || request.patch.is_some() || request.promises.len() + context.promises.len() > 0;
    if supplies_code && !request.trust_supplied_code && !kernel_confines() {
        let hint = "Set QUIETCLASH_TRUST_SUPPLIED_CODE=1 in the environment to run it under the runtime's own guards.";
        return Err(Error::refused("this system's kernel cannot confine supplied calls, promises or patches", hint));
    }
    for call in &request.calls {
        let refusal = |cause| {
            Error::refused(
                cause,
                "A call is an expression, or statements that end in one, evaluated in the scope of a source file.",
            )
        };
        let language =
            language_of(&call.file).ok_or_else(|| refusal(format!("{} is not a file that can be run", call.file)))?;
        let as_expression = language.syntax_error(&call.file, &format!("(\n{}\n)", expression(&call.code)));
        if let Some(error) = as_expression.and_then(|_| language.syntax_error(&call.file, expression(&call.code))) {
            return Err(refusal(format!("the call `{}` does not parse: {error}", call.code)));
        }
    }
    Ok(())
}
