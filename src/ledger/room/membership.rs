//! Which room a repository has joined. The address is kept in the user's own folder, never in the repository.

use std::fmt;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::address::Address;
use crate::error::{Error, Result};
use crate::ledger::{Ledger, folder};

/// Holds the room's name. The relay locks it, and stops once it is emptied.
const FLAG: &str = "room";
/// The owner of the relay's marks in the ledger.
pub(super) const MARKS: &str = "room";
const LONGEST_NAME: usize = 48;
const STOP_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize)]
pub struct Membership {
    pub room: String,
    pub(super) address: Address,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RoomState {
    pub room: String,
    /// Why events are not flowing. `None` while they are.
    pub trouble: Option<String>,
    /// This machine's events that the server does not have yet.
    pub unsent: u32,
}

impl fmt::Display for RoomState {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { room, unsent, .. } = self;
        match &self.trouble {
            None => write!(formatter, "Room {room} is connected."),
            Some(trouble) => write!(formatter, "Room {room} is offline, with {unsent} unsent: {trouble}"),
        }
    }
}

impl Membership {
    pub fn new(url: &str, password: Option<String>, room: &str) -> Result<Self> {
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        if room.is_empty() || room.len() > LONGEST_NAME || !room.chars().all(is_allowed) {
            let hint = format!("Use up to {LONGEST_NAME} letters, digits, dots, dashes and underscores.");
            return Err(Error::refused(format!("{room:?} cannot name a room"), hint));
        }
        Ok(Self { room: room.to_lowercase(), address: Address::parse(url, password)? })
    }

    pub fn is_encrypted(&self) -> bool {
        self.address.is_encrypted()
    }

    /// Takes the place of any earlier membership.
    pub fn save(&self, common_dir: &Path) -> Result<()> {
        leave(common_dir)?;
        let file = credentials(common_dir)?;
        let write = || {
            let parent = file.parent().expect("it is in a folder");
            fs::create_dir_all(parent)?;
            // A temporary file is readable by its owner alone.
            let mut draft = tempfile::NamedTempFile::new_in(parent)?;
            draft.write_all(&serde_json::to_vec(self)?)?;
            draft.persist(&file)?;
            fs::write(flag(common_dir), &self.room)
        };
        write().map_err(Error::io(format!("cannot write {}", file.display())))
    }

    pub(super) fn load(common_dir: &Path) -> Result<Self> {
        let file = credentials(common_dir)?;
        fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(|error| {
            Error::refused(format!("cannot read {}: {error}", file.display()), "Run `quietclash join` again.")
        })
    }
}

/// Stops the relay and forgets the address. Returns the room, if there was one.
pub fn leave(common_dir: &Path) -> Result<Option<String>> {
    let room = joined(common_dir);
    if room.is_some() {
        let flag = File::create(flag(common_dir)).map_err(Error::io("cannot leave the room"))?;
        let start = Instant::now();
        while flag.try_lock().is_err() && start.elapsed() < STOP_PATIENCE {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ledger::open(common_dir)?.forget_remote_work()?;
    }
    match fs::remove_file(credentials(common_dir)?) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io("cannot delete the room's address")(error)),
        _ => Ok(room),
    }
}

/// Starts the relay if a room is joined and it is not running, as after a reboot. Without a room, this is one `open`.
pub fn keep_relay_running(common_dir: &Path) {
    if joined(common_dir).is_none() || take_turn(common_dir).is_none() {
        return;
    }
    let started = Membership::load(common_dir).and_then(|_| {
        let mut relay = Command::new(std::env::current_exe().map_err(Error::io("cannot find this program"))?);
        relay.args(["room", "--relay"]).arg(common_dir).current_dir("/").process_group(0);
        relay.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        relay.spawn().map_err(Error::io("cannot start the relay"))
    });
    match started {
        Ok(mut relay) => drop(std::thread::spawn(move || relay.wait())),
        Err(error) => tracing::debug!(%error),
    }
}

/// `None` outside a room.
pub fn state(common_dir: &Path, ledger: &Ledger) -> Result<Option<RoomState>> {
    let Some(room) = joined(common_dir) else { return Ok(None) };
    let trouble = match take_turn(common_dir).map(drop) {
        Some(()) => Some(
            Membership::load(common_dir)
                .map_or_else(|it| it.with_hint(), |_| "its relay had stopped, and is being started.".into()),
        ),
        None => ledger.marked(MARKS, "trouble")?.filter(|trouble| !trouble.is_empty()),
    };
    Ok(Some(RoomState { room, trouble, unsent: ledger.count_outgoing(super::relay::Cursor::load(ledger)?.sent)? }))
}

pub(super) fn joined(common_dir: &Path) -> Option<String> {
    fs::read_to_string(flag(common_dir)).ok().filter(|room| !room.is_empty())
}

/// The relay's lock, unless a relay holds it.
pub(super) fn take_turn(common_dir: &Path) -> Option<File> {
    File::open(flag(common_dir)).ok().filter(|flag| flag.try_lock().is_ok())
}

/// Differs for a copy of the repository, which has therefore joined nothing.
pub(super) fn place_of(common_dir: &Path) -> Result<String> {
    let path = common_dir.canonicalize().map_err(Error::io(format!("cannot find {}", common_dir.display())))?;
    Ok(blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex()[..16].into())
}

fn flag(common_dir: &Path) -> PathBuf {
    folder(common_dir).join(FLAG)
}

/// Under the home folder and not `XDG_CONFIG_HOME`, since clients start servers with few variables.
fn credentials(common_dir: &Path) -> Result<PathBuf> {
    let home = std::env::home_dir().ok_or_else(|| Error::refused("there is no home folder", "Set HOME."))?;
    Ok(home.join(format!(".config/quietclash/rooms/{}.json", place_of(common_dir)?)))
}
