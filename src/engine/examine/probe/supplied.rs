//! Judges each of the caller's `calls` by itself, whether or not a meeting took it up.

use super::bench::Bench;
use super::cause::evidence;
use super::confirm::{Confirmation, confirm_cases};
use crate::code::{Sym, language_of};
use crate::engine::examine::findings::{self, End};
use crate::engine::examine::pairing::Pairing;
use crate::engine::examine::round::{Found, Round};
use crate::engine::examine::{Lab, expression};
use crate::error::Result;
use crate::inputs::{Call, Callee, Case};
use crate::judge::{self, Beneath, MERGE, Subject, show};
use crate::overlap::{Graph, Side};
use crate::report::{Kind, Place, Skip};

pub fn judge_calls(lab: &Lab, pairing: &Pairing, round: &mut Round) -> Result<()> {
    for call in &lab.request.calls {
        let (comparison, code) = (&pairing.comparison, expression(&call.code));
        let Some(language) = language_of(&call.file) else { continue };
        let case = Case::of(Call::new(Callee::Code { file: call.file.as_str().into(), code: code.into() }, Vec::new()));
        let mut bench = Bench::new(lab.runners.session(language, lab.control)?, comparison, Subject::Shared, true);
        let trial = bench.trials(&[&case])?.remove(0);
        let works =
            trial.outcomes.each_ref().map(|it| it.calls.first().is_some_and(|seen| seen.get("crashed").is_none()));
        let results = evidence(code.into(), &trial, 0);
        bench.subject = match works {
            [true, true, true, _] => Subject::Shared,
            [_, true, _, _] => Subject::Added(0),
            [_, _, true, _] => Subject::Added(1),
            [.., true] => {
                round.notes.push(format!("`{code}` works only in the merge, where it gives {}.", results.detail.m));
                continue;
            }
            _ => {
                let cause = match &trial.outcomes[MERGE].fault {
                    Some(fault) => fault.to_string(),
                    None => show(&trial.outcomes[MERGE], 0),
                };
                round.skips.push(Skip {
                    file: call.file.clone(),
                    symbol: code.into(),
                    reason: format!("the call works in no world: {cause}"),
                    remedy: "Correct the call. It sees the names that its file declares or imports.".into(),
                    branches: pairing.branches_behind(lab, &[&call.file]),
                });
                continue;
            }
        };
        let Some(ruling) = judge::rule(bench.subject, std::slice::from_ref(&trial), Beneath::default()) else {
            round.notes.push(format!("`{code}` shows no clash; in the merge it gives {}.", results.detail.m));
            continue;
        };
        if !matches!(confirm_cases(&mut bench, vec![&case], true)?, Confirmation::Confirmed(_)) {
            round.notes.push(format!("`{code}` gives another result on each run, so it shows nothing."));
            continue;
        }
        let named: Vec<Sym> =
            comparison.merge().symbols(&call.file).into_iter().filter(|it| code.contains(it.short_name())).collect();
        if let Some(known) =
            round.findings.iter_mut().find(|it| named.iter().any(|symbol| it.is_at(&findings::place(symbol))))
        {
            known.finding.evidence.retain(|other| other.input != results.input);
            known.finding.evidence.insert(0, results);
            continue;
        }
        let author = if bench.subject == Subject::Added(1) { Side::B } else { Side::A };
        let graph = Graph::new(comparison.merge(), std::iter::empty());
        let reached = named.iter().flat_map(|symbol| graph.reach(symbol, &[]).steps).map(|step| step.symbol);
        let cause = reached.into_iter().find(|symbol| comparison.has_changed(author.other(), symbol));
        let written = || End { place: Place { file: call.file.clone(), line: 1, symbol: code.into() }, symbol: None };
        let at = named.iter().max_by_key(|symbol| symbol.short_name().len()).map_or_else(written, End::from);
        let mut finding = findings::between(lab, pairing, author, at, cause.as_ref().map_or_else(written, End::from));
        findings::describe(&mut finding, ruling.severity, ruling.way);
        finding.kind = if finding.symbol == finding.changed_symbol { Kind::Direct } else { Kind::Contract };
        (finding.conflicting_inputs, finding.total_inputs, finding.evidence) = (1, 1, vec![results]);
        round.findings.push(Found { severity: ruling.severity, finding });
    }
    Ok(())
}
