//! Work that a model helps with. It proposes, and only what a check then observes can change a verdict.

mod debate;
mod excerpts;
mod judge;
mod proposals;
mod repair;
mod why;

use std::time::Duration;

pub use self::debate::{Debaters, Motion};
pub(super) use self::judge::keep_outcome;
pub use self::judge::{judge, judge_in_background, settled_pairs};
use self::proposals::Proposals;
use super::{CheckRequest, check};
use crate::control::Control;
use crate::error::{Error, Result};
use crate::models::Model;
use crate::report::{ModelHelp, PromiseStatus, Report};

/// A model, and the checks that test what it proposes.
pub struct Assistant<'a> {
    pub model: &'a Model,
    /// For each check. The model has its own timeout.
    pub deadline: Duration,
    pub control: &'a Control,
}

impl Assistant<'_> {
    /// A check with the model's promises and calls, and its account of each finding. Its failures are only notes.
    pub fn check(&self, request: &CheckRequest) -> Result<Report> {
        let (_, mut report) = self.sharpen(request)?;
        why::explain_findings(self.model, &mut report, self.control);
        self.unless_cancelled(report)
    }

    /// The request with the proposals that held up, and its report.
    fn sharpen(&self, request: &CheckRequest) -> Result<(CheckRequest, Report)> {
        self.model.ensure_ready()?;
        // Proposals are made for the merge as it stands, whatever a patch would make of it.
        let unpatched = CheckRequest { patch: None, ..request.clone() };
        let unaided = self.run(&unpatched)?;
        let Proposals { mut help, mut notes } = match may_run_supplied_code(request) {
            Ok(()) => Proposals::gather(self.model, request, &unaided, self.control)?,
            Err(error) => Proposals::none(self.model, vec![format!("No promises or calls: {}", error.with_hint())]),
        };
        // Any other check that repeats an earlier one is answered from its stored run.
        let report_of = |request: &CheckRequest| {
            let is_unaided = (&request.calls, &request.promises) == (&unpatched.calls, &unpatched.promises);
            if is_unaided && request.patch.is_none() { Ok(unaided.clone()) } else { self.run(request) }
        };
        match report_of(&with(&unpatched, &help)) {
            Err(Error::Refused { cause, .. }) => {
                notes.push(format!("The promises and calls of {} were left out: {cause}.", help.provider));
                (help.promises, help.calls) = Default::default();
            }
            trial => reject_unsound(&mut help, &unaided, &trial?),
        }

        let sharpened = with(request, &help);
        let mut report = report_of(&sharpened)?;
        let is_models = |file: &String| help.promises.iter().any(|promise| promise.test.file == *file);
        let written: Vec<_> = report.promises.iter().filter(|it| is_models(&it.file)).map(|it| it.status).collect();
        // A model's promise may assert next to nothing, so keeping it settles no skip.
        if !written.is_empty() && !written.contains(&PromiseStatus::Broken) {
            let open = report_of(&CheckRequest { calls: sharpened.calls.clone(), ..unpatched.clone() })?;
            report = Report { promises: report.promises, suites: report.suites, repair: report.repair, ..open };
        }
        label(&mut report, &help, &unaided);
        report.notes.extend(notes);
        report.model = Some(help);
        self.unless_cancelled((sharpened, report))
    }

    fn run(&self, request: &CheckRequest) -> Result<Report> {
        check(request, &self.control.renewed(self.deadline))
    }

    fn unless_cancelled<T>(&self, value: T) -> Result<T> {
        if self.control.is_cancelled() { Err(Error::Cancelled) } else { Ok(value) }
    }
}

/// A model's code is supplied code, so there is no point in asking for any that could not run.
fn may_run_supplied_code(request: &CheckRequest) -> Result<()> {
    if request.trust_supplied_code || crate::run::kernel_confines() {
        return Ok(());
    }
    let cause = "code that a model writes cannot run here, since the kernel offers no confinement";
    Err(Error::refused(cause, "Set QUIETCLASH_TRUST_SUPPLIED_CODE=1 to run it all the same."))
}

fn with(request: &CheckRequest, help: &ModelHelp) -> CheckRequest {
    let mut request = request.clone();
    let promises = help.promises.iter().filter(|promise| promise.rejected.is_none());
    request.promises.extend(promises.map(|promise| super::Promise {
        branch: promise.branch.clone(),
        // In the text, the credit follows the promise into stored runs and `explain`.
        text: format!("{} [written by {}]", promise.text, help.provider),
        file: promise.test.file.clone(),
        code: promise.test.code.clone(),
    }));
    let calls = help.calls.iter().filter(|call| call.rejected.is_none());
    request.calls.extend(calls.map(|call| super::Call { file: call.file.clone(), code: call.code.clone() }));
    request
}

/// A proposal that does not work says nothing about the merge, so it must not make the verdict `inconclusive`.
fn reject_unsound(help: &mut ModelHelp, unaided: &Report, trial: &Report) {
    for promise in &mut help.promises {
        let result = trial.promises.iter().find(|it| it.branch == promise.branch && it.file == promise.test.file);
        promise.rejected = match result.map(|result| (result.status, &result.detail)) {
            Some((PromiseStatus::Kept | PromiseStatus::Broken, _)) => None,
            Some((PromiseStatus::Invalid | PromiseStatus::Inconclusive, detail)) => Some(detail.clone()),
            None => Some("it did not run".into()),
        };
    }
    for call in help.calls.iter_mut().filter(|call| call.rejected.is_none()) {
        let mut skips = trial.skipped.iter().filter(|skip| !unaided.skipped.contains(skip));
        call.rejected =
            skips.find(|skip| skip.file == call.file && skip.symbol == call.code).map(|it| it.reason.clone());
    }
}

/// Credits the model with the evidence of each finding that only its code brought out.
fn label(report: &mut Report, help: &ModelHelp, unaided: &Report) {
    for finding in report.conflicts.iter_mut().chain(&mut report.contract_hints) {
        let is_new = !unaided.findings().any(|known| known.id == finding.id);
        let shows_a_call = finding.evidence.iter().any(|it| help.calls.iter().any(|call| call.code == it.input));
        finding.evidence_by = (is_new || shows_a_call).then(|| help.provider.clone());
    }
}
