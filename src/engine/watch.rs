//! What the board shows, for a caller that asks again and again.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::check::Run;
use super::status_of;
use crate::error::Result;
use crate::git::Repo;
use crate::ledger::room::{self, RoomState};
use crate::ledger::{Ledger, Runs};
use crate::report::{Report, Status};

pub struct Watch {
    common_dir: PathBuf,
    ledger: Option<Ledger>,
    seq: i64,
    listed: Vec<(String, SystemTime)>,
    pub scene: Scene,
}

#[derive(Default)]
pub struct Scene {
    /// With every catch, however many there are.
    pub status: Status,
    pub room: Option<RoomState>,
    /// The valid ones, latest first.
    pub runs: Vec<StoredRun>,
}

pub struct StoredRun {
    pub name: String,
    pub at: SystemTime,
    pub report: Report,
}

impl Watch {
    pub fn open(cwd: &Path) -> Result<Self> {
        let common_dir = Repo::open(cwd)?.common_dir().to_owned();
        Ok(Self { common_dir, ledger: None, seq: 0, listed: Vec::new(), scene: Scene::default() })
    }

    /// The folder that holds the repository.
    pub fn name(&self) -> String {
        let folder = self.common_dir.iter().rfind(|part| *part != ".git");
        folder.unwrap_or_default().to_string_lossy().into()
    }

    /// Reads what is new, and says whether anything was. Entries expire without an event, which `anew` allows for.
    pub fn advance(&mut self, anew: bool) -> Result<bool> {
        let mut has_changed = anew;
        if anew || self.ledger.is_none() {
            self.ledger = Ledger::existing(&self.common_dir)?;
            room::keep_relay_running(&self.common_dir);
        }
        if let Some(ledger) = &self.ledger {
            let (seq, room) = (ledger.latest_seq()?, room::state(&self.common_dir, ledger)?);
            if anew || seq != self.seq || room != self.scene.room {
                self.scene.status = Status { catches: ledger.live(u32::MAX)?, ..status_of(ledger)? };
                (self.seq, self.scene.room, has_changed) = (seq, room, true);
            }
        }
        let runs = Runs::of(&self.common_dir);
        let listed = runs.listed();
        if listed != self.listed {
            let load = |(name, at): &(String, SystemTime)| {
                Some(StoredRun { name: name.clone(), at: *at, report: runs.named::<Run>(name)?.report })
            };
            self.scene.runs = listed.iter().filter_map(load).collect();
            (self.listed, has_changed) = (listed, true);
        }
        Ok(has_changed)
    }
}

/// `None` if no valid run has this name.
pub fn stored_report(cwd: &Path, name: &str) -> Result<Option<Report>> {
    Ok(Runs::of(Repo::open(cwd)?.common_dir()).named::<Run>(name).map(|run| run.report))
}
