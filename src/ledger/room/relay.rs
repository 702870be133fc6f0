//! Copies events both ways until the room is left.
//!
//! Each arrives exactly once: the server ignores an id that it has, and the ledger stores what it receives in the same
//! transaction as how far it has read.

use std::convert::Infallible;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::Membership;
use super::membership::{MARKS, joined, place_of, take_turn};
use super::server::Server;
use crate::error::{Error, Result};
use crate::ledger::Ledger;

/// SQLite cannot announce another process's write, so the relay looks this often.
const GLANCE: Duration = Duration::from_millis(50);
/// Asking anyway finds a connection that died in silence.
const HEARTBEAT: Duration = Duration::from_secs(15);
const PRUNING: Duration = Duration::from_secs(3600);
const LONGEST_RETRY: Duration = Duration::from_secs(5);
const BATCH: u32 = 100;

/// How far each direction has come.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Cursor {
    /// In the ledger.
    pub sent: i64,
    /// In the room, with the id of the event there.
    read: (i64, String),
}

impl Cursor {
    pub fn load(ledger: &Ledger) -> Result<Self> {
        Ok(ledger.marked(MARKS, "cursor")?.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
    }

    fn save(&self, ledger: &Ledger) -> Result<()> {
        ledger.mark(MARKS, "cursor", &json!(self).to_string()).map(drop)
    }
}

/// Joins, and exchanges what each side has so far. Returns the other rooms that the login can read.
pub fn introduce(common_dir: &Path, membership: &Membership) -> Result<Vec<String>> {
    let ledger = Ledger::open(common_dir)?;
    block_on(async {
        let server = enter(common_dir, &ledger, membership).await?;
        membership.save(common_dir)?;
        let _turn = take_turn(common_dir);
        // `leave` forgot the room's footprints, so everything is read again.
        let mut cursor = Cursor::default();
        send(&server, &ledger, &mut cursor).await?;
        receive(&server, &ledger, &mut cursor).await?;
        ledger.mark(MARKS, "trouble", "")?;
        server.other_rooms().await
    })
}

/// Returns once the room is left or the repository is gone, or if another relay is running.
pub fn relay(common_dir: &Path) -> Result<()> {
    // Whoever asks whether a relay is running holds the lock for an instant.
    let Some(_turn) = (0..5).find_map(|_| take_turn(common_dir).or_else(|| (std::thread::sleep(GLANCE), None).1))
    else {
        return Ok(());
    };
    let (membership, ledger) = (Membership::load(common_dir)?, Ledger::open(common_dir)?);
    let persist = async {
        let mut pause = GLANCE;
        loop {
            let start = Instant::now();
            let Err(error) = exchange(common_dir, &ledger, &membership).await;
            tracing::info!(%error);
            // The ledger itself may be the trouble.
            let _ = ledger.mark(MARKS, "trouble", &error.with_hint());
            pause = if start.elapsed() > LONGEST_RETRY { GLANCE } else { (pause * 2).min(LONGEST_RETRY) };
            sleep(pause).await;
        }
    };
    let left = async {
        while joined(common_dir).is_some() {
            sleep(GLANCE).await;
        }
        Ok(())
    };
    block_on(async {
        tokio::select! { biased; left = left => left, never = persist => never }
    })
}

async fn exchange(common_dir: &Path, ledger: &Ledger, membership: &Membership) -> Result<Infallible> {
    let server = enter(common_dir, ledger, membership).await?;
    let mut cursor = Cursor::load(ledger)?;
    let (mut has_news, mut asked, mut pruned) = (true, Instant::now(), None::<Instant>);
    loop {
        send(&server, ledger, &mut cursor).await?;
        if has_news || asked.elapsed() > HEARTBEAT {
            // A room that lost what we last read was restored or replaced, and may have lost what we sent.
            if !server.holds(cursor.read.0, &cursor.read.1).await? {
                cursor = Cursor::default();
            }
            receive(&server, ledger, &mut cursor).await?;
            ledger.mark(MARKS, "trouble", "")?;
            asked = Instant::now();
        }
        if pruned.is_none_or(|pruned| pruned.elapsed() > PRUNING) {
            server.prune().await?;
            pruned = Some(Instant::now());
        }
        has_news = timeout(GLANCE, server.bell.notified()).await.is_ok();
    }
}

async fn enter(common_dir: &Path, ledger: &Ledger, membership: &Membership) -> Result<Server> {
    Server::enter(membership, ledger.origin()? + &place_of(common_dir)?).await
}

async fn send(server: &Server, ledger: &Ledger, cursor: &mut Cursor) -> Result<()> {
    while let events @ [.., last] = &ledger.outgoing(cursor.sent, BATCH)?[..] {
        server.push(events).await?;
        cursor.sent = last.seq;
        cursor.save(ledger)?;
        if events.len() < BATCH as usize {
            break;
        }
    }
    Ok(())
}

async fn receive(server: &Server, ledger: &Ledger, cursor: &mut Cursor) -> Result<()> {
    while let events @ [.., last] = &server.pull(cursor.read.0, BATCH).await?[..] {
        cursor.read = (last.seq, last.id.clone());
        ledger.atomically(|| {
            events.iter().try_for_each(|event| ledger.receive(event).map(drop))?;
            cursor.save(ledger)
        })?;
        if events.len() < BATCH as usize {
            break;
        }
    }
    Ok(())
}

fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Error::io("cannot start the network"))?.block_on(work)
}
