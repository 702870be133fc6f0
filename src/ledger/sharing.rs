//! The events that may be copied to another ledger. No event holds a prompt.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::live::{Live, replace};
use super::{Event, Footprint, Ledger, events};
use crate::error::Result;
use crate::report::{Catch, CatchState, Message};

/// What may leave this machine. A kind that is not listed stays.
const OUTGOING: &str = "NOT remote AND kind IN ('footprint', 'decision', 'failure', 'catch', 'message')";

/// An event as it travels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shared {
    /// Its place in the ledger that it came from.
    pub seq: i64,
    pub id: String,
    pub kind: String,
    pub at: String,
    /// JSON.
    pub body: String,
}

impl Ledger {
    /// Names this copy of the ledger.
    pub fn origin(&self) -> Result<String> {
        self.read(|connection| connection.query_row("SELECT id FROM origin", [], |row| row.get(0)))
    }

    /// Grows with every new event.
    pub fn latest_seq(&self) -> Result<i64> {
        self.read(|connection| connection.query_row("SELECT coalesce(max(seq), 0) FROM events", [], |row| row.get(0)))
    }

    /// This machine's events after `seq`, oldest first.
    pub fn outgoing(&self, seq: i64, limit: u32) -> Result<Vec<Shared>> {
        let source = format!("events NOT INDEXED WHERE seq > ? AND {OUTGOING} ORDER BY seq LIMIT ?");
        let rows =
            self.rows(&format!("SELECT seq, id, kind, at, body FROM {source}"), rusqlite::params![seq, limit])?;
        Ok(rows.into_iter().map(|(seq, id, kind, at, body)| Shared { seq, id, kind, at, body }).collect())
    }

    pub fn count_outgoing(&self, seq: i64) -> Result<u32> {
        let query = format!("SELECT count(*) FROM events NOT INDEXED WHERE seq > ? AND {OUTGOING}");
        self.read(|connection| connection.query_row(&query, [seq], |row| row.get(0)))
    }

    /// Other machines' standing decisions that carry a promise, oldest first.
    pub fn received_promises(&self) -> Result<Vec<Event>> {
        self.select("standing WHERE remote AND kind = 'decision' AND body ->> 'promise' NOTNULL ORDER BY seq", [])
    }

    /// Drops other machines' footprints, which nothing would bring up to date.
    pub fn forget_remote_work(&self) -> Result<()> {
        self.write(|connection| {
            connection.execute("DELETE FROM events WHERE remote AND kind = ?", [Footprint::KIND]).map(drop)
        })
    }

    /// Stores another machine's event, and says whether it was news. A promise in it is never run.
    pub fn receive(&self, event: &Shared) -> Result<bool> {
        self.write(|connection| match &*event.kind {
            _ if connection.prepare("SELECT 1 FROM events WHERE id = ?")?.exists([&event.id])? => Ok(false),
            Footprint::KIND => receive_live::<Footprint>(connection, event, |_| false),
            Message::KIND => receive_live::<Message>(connection, event, |_| false),
            Catch::KIND => receive_live::<Catch>(connection, event, |catch| catch.state == CatchState::Settled),
            _ => match serde_json::from_str(&event.body) {
                Ok(record) => events::insert(connection, &event.id, &record, Some(&event.at)).map(|()| true),
                Err(_) => Ok(false),
            },
        })
    }
}

/// The later event keeps a slot, except that a final one beats any other.
fn receive_live<T: Live>(connection: &Connection, event: &Shared, is_final: fn(&T) -> bool) -> rusqlite::Result<bool> {
    let Ok(item) = serde_json::from_str::<T>(&event.body) else { return Ok(false) };
    let mut held = connection.prepare("SELECT at, body FROM events WHERE kind = ? AND slot = ?")?;
    for row in held.query_map([T::KIND, item.slot()], |row| <(String, String)>::try_from(row))? {
        let (at, body) = row?;
        if (serde_json::from_str(&body).is_ok_and(|held| is_final(&held)), &at) > (is_final(&item), &event.at) {
            return Ok(false);
        }
    }
    replace(connection, &item, Some((&event.id, &event.at))).map(|()| true)
}
