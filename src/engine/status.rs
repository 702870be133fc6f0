//! What a person sees of the agents at work, and how they settle what the agents cannot.

use std::path::Path;

use super::post::required;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::ledger::{Footprint, Ledger, new_id};
use crate::report::{Activity, Agent, Catch, CatchState, Dated, Message, Purpose, Status, Work};

const MOST_LISTED: u32 = 500;
/// The sender of an outcome, and the recipient of a catch that needs one.
pub const PERSON: &str = "person";

pub fn status(cwd: &Path) -> Result<Status> {
    Ledger::to_read(Repo::open(cwd)?.common_dir())?.map_or_else(|| Ok(Status::default()), |ledger| status_of(&ledger))
}

/// For a caller that keeps the ledger open, and asks again when [`Ledger::latest_seq`] moves.
pub fn status_of(ledger: &Ledger) -> Result<Status> {
    let mut agents = ledger.live::<Agent>(MOST_LISTED)?;
    agents.retain(|agent| agent.item.activity != Activity::Ended);
    Ok(Status {
        agents,
        work: work(ledger)?,
        decisions: ledger.entries("decision", MOST_LISTED)?,
        failures: ledger.entries("failure", MOST_LISTED)?,
        knowledge: ledger.entries("knowledge", MOST_LISTED)?,
        catches: ledger.live(MOST_LISTED)?,
        messages: ledger.live(MOST_LISTED)?,
    })
}

pub(super) fn work(ledger: &Ledger) -> Result<Vec<Dated<Work>>> {
    let footprints = ledger.live::<Footprint>(MOST_LISTED)?.into_iter().filter(|it| !it.item.files.is_empty());
    Ok(footprints.map(|Dated { item, at, remote }| Dated { item: item.in_brief(), at, remote }).collect())
}

/// Closes a catch for good, and sends `outcome` to both agents.
pub fn settle(cwd: &Path, id: &str, outcome: &str) -> Result<Catch> {
    let outcome = required("outcome", outcome)?;
    let ledger = Ledger::open(Repo::open(cwd)?.common_dir())?;
    ledger.atomically(|| {
        let catch = Catch { state: CatchState::Settled, outcome: Some(outcome.clone()), ..stored_catch(&ledger, id)? };
        ledger.publish(&catch)?;
        super::assist::keep_outcome(&ledger, &catch.id, &outcome)?;
        ledger.publish(&Message {
            id: new_id(),
            from: PERSON.into(),
            to: catch.parties.iter().map(|party| party.agent.clone()).collect(),
            purpose: Purpose::Outcome,
            text: outcome,
            about: Some(catch.id.clone()),
        })?;
        Ok(catch)
    })
}

pub(super) fn stored_catch(ledger: &Ledger, id: &str) -> Result<Catch> {
    let unknown = || Error::refused(format!("there is no catch {id:?}"), "`quietclash status` and `inbox` list them.");
    Ok(ledger.current::<Catch>(id.trim())?.ok_or_else(unknown)?.item)
}
