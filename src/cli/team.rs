//! `ui`, `join`, `leave` and `room`.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use clap::Subcommand;

use super::args::Common;
use super::{environment, terminal};
use crate::engine::{self, Joined};
use crate::error::Result;
use crate::ledger::room::RoomState;
use crate::report::render::{count, neutralise};
use crate::web;

const NO_ROOM: &str = "This repository is in no room.";

#[derive(Subcommand)]
pub enum TeamCommand {
    /// Serve a live board of the agents, their catches and the latest checks
    Ui {
        /// The port on 127.0.0.1 [default: any free one]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
        /// Do not open a browser
        #[arg(long)]
        no_open: bool,
        /// Any folder inside the repository
        #[arg(long, value_name = "DIR", default_value = ".")]
        cwd: PathBuf,
    },
    /// Share footprints, decisions, failures, catches and messages with other machines
    Join {
        /// postgres://USER@HOST/DATABASE; the password may be in $PGPASSWORD
        url: String,
        /// The room, which the first to join creates
        #[arg(long, value_name = "NAME")]
        room: String,
        #[command(flatten)]
        common: Common,
    },
    /// Stop sharing, and forget the room's address
    Leave {
        #[command(flatten)]
        common: Common,
    },
    /// Show whether the room is connected
    Room {
        /// Print the promises that other machines sent, to read and then pass to `check --promises`
        #[arg(long)]
        promises: bool,
        /// Be the relay of this git directory
        #[arg(long, hide = true)]
        relay: Option<PathBuf>,
        #[command(flatten)]
        common: Common,
    },
}

pub fn run(command: TeamCommand) -> Result<()> {
    match command {
        TeamCommand::Ui { port, no_open, cwd } => {
            let board = web::Server::bind(&cwd, port.unwrap_or(0))?;
            terminal::print(&format!("{}\nThe board is live. Press Ctrl-C to stop it.\n", board.url()))?;
            if !no_open {
                open(board.url());
            }
            board.serve()
        }
        TeamCommand::Join { url, room, common } => {
            let joined = engine::join_room(&common.cwd, &url, environment::database_password(), &room)?;
            say(&common, &joined, welcome(&joined))
        }
        TeamCommand::Leave { common } => {
            let left = engine::leave_room(&common.cwd)?;
            let farewell = |RoomState { room, unsent, .. }: &RoomState| match unsent {
                0 => format!("Left {room}. Nothing more leaves this machine."),
                _ => {
                    format!("Left {room}, with {} unsent. Joining again sends them.", count(*unsent as usize, "event"))
                }
            };
            say(&common, &left, left.as_ref().map_or(NO_ROOM.into(), farewell))
        }
        TeamCommand::Room { relay: Some(common_dir), .. } => crate::ledger::room::relay(&common_dir),
        TeamCommand::Room { promises: true, common, .. } => {
            terminal::print_json(&engine::received_promises(&common.cwd)?)
        }
        TeamCommand::Room { common, .. } => {
            let state = engine::room_state(&common.cwd)?;
            say(&common, &state, state.as_ref().map_or(NO_ROOM.into(), RoomState::to_string))
        }
    }
}

fn welcome(Joined { room, encrypted, other_rooms }: &Joined) -> String {
    let how = if *encrypted { "over TLS" } else { "without TLS" };
    let mut text = format!(
        "Joined {room}, {how}. Footprints, decisions, failures, catches and messages are shared until `quietclash leave`."
    );
    if !other_rooms.is_empty() {
        text += &format!(" This login can also read {}: give each room its own.", other_rooms.join(", "));
    }
    text
}

fn say(common: &Common, value: &impl serde::Serialize, text: String) -> Result<()> {
    if common.json { terminal::print_json(value) } else { terminal::print(&(neutralise(&text) + "\n")) }
}

/// The URL is already printed, so a machine without a browser needs no error.
fn open(url: String) {
    let mut opener = Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
    std::thread::spawn(move || {
        opener.arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status()
    });
}
