//! The last look before an agent stops: the real check of its worktree against each other live one.

use std::path::Path;

use super::{CheckRequest, Tests, check};
use crate::control::Control;
use crate::coordinate::{self, Clash, Colleague, Peer, Refreshed, Session};
use crate::error::Result;
use crate::report::{Catch, CatchState, Finding, Kind, Rule, Verdict};

const WAITS: &str = "The agents stopped, and the conflict still stands.";

/// Why the agent should go on, if a conflict stands that has not held it back before.
pub fn before_stop(session: &Session, may_block: bool, control: &Control) -> Result<Option<String>> {
    let Refreshed { base, ours, mut peers } = session.refresh()?;
    if ours.files.is_empty() {
        return Ok(None);
    }
    peers.sort_by_key(|peer| !peer.footprint.meets(&ours));
    for Colleague { footprint: theirs, root, .. } in &peers {
        if let Some(root) = root.as_deref().filter(|_| !control.is_over()) {
            check_pair(session, &base, [(&ours).into(), theirs.into()], root, control)?;
        }
    }

    let mut reasons = Vec::new();
    for catch in session.open_catches()?.iter().filter(|catch| is_certain(catch)) {
        let Some(other) = catch.parties.iter().find(|party| party.lane != ours.lane) else { continue };
        if may_block && session.interrupt(catch, "blocked")? {
            reasons.extend(coordinate::of_catch(catch, &ours.lane));
        } else if catch.state == CatchState::Open && !session.is_working(&other.lane)? {
            session
                .amend(&catch.id, |catch| (catch.state, catch.outcome) = (CatchState::Waiting, Some(WAITS.into())))?;
        }
    }
    Ok((!reasons.is_empty()).then(|| {
        format!(
            "Before you stop: your work breaks when it is merged with another agent's.\n\n{}\n\nFix it now, then finish. \
             If it is not yours to decide, call `ask` with `catch` to leave it to a person. You are held back only once.",
            reasons.join("\n\n")
        )
    }))
}

/// A changed return type may have been adapted to, which only running the code can tell.
fn is_certain(catch: &Catch) -> bool {
    catch.breaks && catch.rule != Rule::Returns
}

fn check_pair(session: &Session, base: &str, peers: [Peer; 2], theirs: &Path, control: &Control) -> Result<()> {
    // Two worktrees may go by one name, and one may be on the base branch.
    let is_shared = peers[0].agent == peers[1].agent;
    let names = peers.map(|peer| if is_shared { format!("{}#{}", peer.agent, peer.lane) } else { peer.agent.into() });
    let base = Some(if names.iter().any(|name| name == base) { format!("heads/{base}") } else { base.into() });
    let cwd = session.location.root.clone();
    let branches = names.iter().zip([&cwd, theirs]).map(|(name, root)| format!("{name}={}", root.display())).collect();
    let request = CheckRequest { cwd, base, branches, tests: Tests::None, ..CheckRequest::default() };
    // One worktree that cannot be read must not hide a conflict with another.
    let Ok(report) = check(&request, control).inspect_err(|error| tracing::debug!(%error)) else { return Ok(()) };
    let between = report.conflicts.iter().filter(|finding| names.iter().all(|name| finding.branches.contains(name)));
    let clashes: Vec<_> = between
        .map(|finding| proven(finding, if finding.producer == names[0] { [peers[1], peers[0]] } else { peers }))
        .collect();
    for clash in &clashes {
        session.raise(clash)?;
    }
    let has_run = report.verdict != Verdict::Textual
        && !control.is_over()
        && (report.skipped.is_empty() || report.summary.probed > 0);
    for catch in session.open_catches()?.iter().filter(|catch| catch.party(peers[1].lane).is_some()) {
        let is_cleared = match catch.rule {
            Rule::Proven => has_run,
            // A result that differs only in a corner may not have come up.
            Rule::Returns => catch.breaks && report.verdict == Verdict::Clean,
            _ => false,
        };
        if is_cleared && !clashes.iter().any(|clash| clash.catch.id == catch.id) {
            session.resolve(&catch.id)?;
        }
    }
    Ok(())
}

fn proven(finding: &Finding, [consumer, producer]: [Peer; 2]) -> Clash {
    let calls = finding.evidence.iter().take(1).map(|seen| {
        let ([a, b], detail) = (&finding.parties, &seen.detail);
        format!("{}\n  {a}: {}\n  {b}: {}\n  merged: {}\n", seen.input, detail.a, detail.b, detail.m)
    });
    let hunks = finding.changes.iter().filter(|hunk| hunk.branch == finding.producer);
    let evidence: String =
        calls.chain(hunks.map(|hunk| format!("{} in {}:\n{}\n", hunk.branch, hunk.file, hunk.diff))).collect();
    let Finding { id, symbol, file, line, changed_symbol, .. } = finding;
    let more = format!("`explain` with {id:?} shows both changes and a test.");
    let summary = coordinate::redact(&finding.explanation);
    let fix = match finding.kind {
        // Only its remedy knows what a renamed symbol is now called.
        Kind::Link => format!("At {file}:{line}: {}", finding.remedy),
        _ => format!("Adapt `{symbol}` at {file}:{line} to their `{changed_symbol}`."),
    };
    Clash::new(Rule::Proven, [consumer, producer], &finding.changed_file, changed_symbol, summary)
        .breaking(true)
        .risking(1.0, finding.changes.iter().map(|hunk| hunk.diff.len() as u32).sum())
        .showing(&coordinate::redact(&evidence))
        .advising(
            format!("{fix} {} {more}", coordinate::how_to_take(producer.agent)),
            format!("Keep `{changed_symbol}` working as it did for {}'s `{symbol}`, and offer what is new under a new name or option. {more}", consumer.agent),
        )
}
