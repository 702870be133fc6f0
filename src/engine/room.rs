//! Joining and leaving a team's room.

use std::path::Path;

use serde::Serialize;

use super::Promise;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::Ledger;
use crate::ledger::room::{self, Membership, RoomState};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Joined {
    pub room: String,
    pub encrypted: bool,
    /// The other rooms that the same login can read.
    pub other_rooms: Vec<String>,
}

/// `password` serves when the URL has none.
pub fn join_room(cwd: &Path, url: &str, password: Option<String>, name: &str) -> Result<Joined> {
    let (repo, membership) = (Repo::open(cwd)?, Membership::new(url, password, name)?);
    let other_rooms = room::introduce(repo.common_dir(), &membership);
    room::keep_relay_running(repo.common_dir());
    Ok(Joined { encrypted: membership.is_encrypted(), room: membership.room, other_rooms: other_rooms? })
}

/// Returns the room as it was, if there was one.
pub fn leave_room(cwd: &Path) -> Result<Option<RoomState>> {
    let repo = Repo::open(cwd)?;
    let state = state(repo.common_dir());
    room::leave(repo.common_dir())?;
    state
}

/// Also starts the relay, if it had stopped.
pub fn room_state(cwd: &Path) -> Result<Option<RoomState>> {
    let repo = Repo::open(cwd)?;
    let state = state(repo.common_dir());
    room::keep_relay_running(repo.common_dir());
    state
}

/// The promises of other machines, which run only if the user passes them to a check.
pub fn received_promises(cwd: &Path) -> Result<Vec<Promise>> {
    let Some(ledger) = Ledger::existing(Repo::open(cwd)?.common_dir())? else { return Ok(Vec::new()) };
    let promise = |event: crate::ledger::Event| super::recall::promise(&event.record.branch.clone()?, event);
    Ok(ledger.received_promises()?.into_iter().filter_map(promise).collect())
}

fn state(common_dir: &Path) -> Result<Option<RoomState>> {
    Ledger::existing(common_dir)?.map_or(Ok(None), |ledger| room::state(common_dir, &ledger))
}
