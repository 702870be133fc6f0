//! Events of which only the latest matters: presence, footprints, catches and messages.

use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Params, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Footprint, Ledger, short_name};
use crate::error::Result;
use crate::report::{Agent, Catch, Dated, Message};

/// An event that takes the place of the last one of its kind with the same slot.
pub trait Live: Serialize + DeserializeOwned {
    const KIND: &'static str;
    /// After this long without a new event, it no longer counts.
    const MINUTES: u32;

    fn slot(&self) -> &str;
    fn agent(&self) -> &str;

    /// What [`Ledger::live_about`] finds it by.
    fn keys(&self) -> Vec<&str> {
        Vec::new()
    }
}

const DAY: u32 = 24 * 60;
const HURRIED_PATIENCE: Duration = Duration::from_secs(2);

impl Live for Agent {
    const KIND: &'static str = "presence";
    const MINUTES: u32 = 30;

    fn slot(&self) -> &str {
        &self.id
    }

    fn agent(&self) -> &str {
        &self.name
    }
}

impl Live for Footprint {
    const KIND: &'static str = "footprint";
    const MINUTES: u32 = DAY;

    fn slot(&self) -> &str {
        &self.lane
    }

    fn agent(&self) -> &str {
        &self.agent
    }

    /// The paths that it changes or relies on, and the names by which a file would come to its changes.
    fn keys(&self) -> Vec<&str> {
        let relied_on = self.files.iter().flat_map(|file| &file.reliances).map(|reliance| &*reliance.file);
        let mut keys: Vec<_> = self.files.iter().map(|file| &*file.path).chain(relied_on).collect();
        keys.extend(self.symbols().map(|(_, symbol)| short_name(&symbol.name)));
        keys.extend(self.symbols().filter_map(|(_, symbol)| Some(symbol.name.split_once('.')?.0)));
        keys
    }
}

impl Live for Catch {
    const KIND: &'static str = "catch";
    const MINUTES: u32 = 30 * DAY;

    fn slot(&self) -> &str {
        &self.id
    }

    fn agent(&self) -> &str {
        &self.parties[0].agent
    }

    fn keys(&self) -> Vec<&str> {
        self.parties.iter().map(|party| &*party.lane).collect()
    }
}

impl Live for Message {
    const KIND: &'static str = "message";
    const MINUTES: u32 = 7 * DAY;

    fn slot(&self) -> &str {
        &self.id
    }

    fn agent(&self) -> &str {
        &self.from
    }

    fn keys(&self) -> Vec<&str> {
        self.to.iter().map(String::as_str).collect()
    }
}

/// Decisions and knowledge last until they are superseded.
const FAILURE_MINUTES: u32 = 90 * DAY;
/// Each kind that expires, with its minutes.
pub(super) const LIFETIMES: [(&str, u32); 5] = [
    (Agent::KIND, Agent::MINUTES),
    (Footprint::KIND, Footprint::MINUTES),
    (Catch::KIND, Catch::MINUTES),
    (Message::KIND, Message::MINUTES),
    ("failure", FAILURE_MINUTES),
];

fn ago(minutes: u32) -> String {
    format!("strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-{minutes} minutes')")
}

impl Ledger {
    pub fn publish<T: Live>(&self, item: &T) -> Result<()> {
        self.write(|connection| replace(connection, item, None))
    }

    pub fn current<T: Live>(&self, slot: &str) -> Result<Option<Dated<T>>> {
        Ok(self.dated("slot = ?", [slot])?.pop())
    }

    /// Whether this slot had an event in the last minute.
    pub fn is_fresh<T: Live>(&self, slot: &str) -> Result<bool> {
        let query = format!("SELECT 1 FROM events WHERE kind = ? AND slot = ? AND at > {}", ago(1));
        self.read(|connection| connection.prepare(&query)?.exists([T::KIND, slot]))
    }

    /// The latest `limit` that have not expired, newest first.
    pub fn live<T: Live>(&self, limit: u32) -> Result<Vec<Dated<T>>> {
        self.dated("true ORDER BY seq DESC LIMIT ?", [limit])
    }

    /// Those with any of these keys, newest first.
    pub fn live_about<T: Live>(&self, keys: &[&str]) -> Result<Vec<Dated<T>>> {
        let tagged = "seq IN (SELECT seq FROM tags WHERE name = ? AND value IN (SELECT value FROM json_each(?)))
                      ORDER BY seq DESC";
        self.dated(tagged, [T::KIND, &json!(keys).to_string()])
    }

    fn dated<T: Live>(&self, condition: &str, parameters: impl Params) -> Result<Vec<Dated<T>>> {
        let (kind, since) = (T::KIND, ago(T::MINUTES));
        let query =
            format!("SELECT at, remote, body FROM events WHERE kind = '{kind}' AND at > {since} AND {condition}");
        let rows: Vec<(String, bool, String)> = self.rows(&query, parameters)?;
        let known =
            |(at, remote, body): (_, _, String)| Some(Dated { item: serde_json::from_str(&body).ok()?, at, remote });
        Ok(rows.into_iter().filter_map(known).collect())
    }

    /// Notes something that only this machine needs to know, and says whether that changed anything.
    pub fn mark(&self, owner: &str, name: &str, value: &str) -> Result<bool> {
        if self.marked(owner, name)?.as_deref() == Some(value) {
            return Ok(false);
        }
        let statement = "INSERT INTO marks (owner, name, value) VALUES (?, ?, ?) ON CONFLICT DO
                         UPDATE SET value = excluded.value, at = excluded.at WHERE value != excluded.value";
        self.read(|connection| Ok(connection.execute(statement, [owner, name, value])? > 0))
    }

    pub fn marked(&self, owner: &str, name: &str) -> Result<Option<String>> {
        let query = "SELECT value FROM marks WHERE owner = ? AND name = ?";
        self.read(|connection| connection.prepare_cached(query)?.query_row([owner, name], |row| row.get(0)).optional())
    }

    /// Notes that `agent` was shown a message, and says whether that was the first time.
    pub fn hear(&self, agent: &str, message: &str) -> Result<bool> {
        self.mark(agent, &format!("heard {message}"), "")
    }

    /// Trades the wait for the disk against the last events before a power cut, and waits little for other writers.
    pub fn hurry(&self) -> Result<()> {
        self.read(|connection| {
            connection.busy_timeout(HURRIED_PATIENCE)?;
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0")
        })
    }

    /// Does the housekeeping that [`Ledger::hurry`] puts off.
    pub fn checkpoint(&self) -> Result<()> {
        self.read(|connection| connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map(drop))?;
        self.read(|connection| connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(())))
    }

    /// Deletes what has expired.
    pub fn prune(&self) -> Result<()> {
        self.write(|connection| {
            for (kind, minutes) in LIFETIMES {
                connection.execute(&format!("DELETE FROM events WHERE kind = ? AND at <= {}", ago(minutes)), [kind])?;
            }
            for index in ["words", "vectors"] {
                connection.execute(&format!("DELETE FROM {index} WHERE rowid NOT IN (SELECT seq FROM events)"), [])?;
            }
            connection.execute(&format!("DELETE FROM marks WHERE at <= {}", ago(Catch::MINUTES)), []).map(drop)
        })
    }
}

/// `origin` is the id and the time of an event from another machine.
pub(super) fn replace<T: Live>(
    connection: &Connection,
    item: &T,
    origin: Option<(&str, &str)>,
) -> rusqlite::Result<()> {
    let id = origin.map_or_else(super::new_id, |(id, _)| id.into());
    connection.execute("DELETE FROM events WHERE kind = ? AND slot = ?", [T::KIND, item.slot()])?;
    connection.execute(
        &format!("INSERT INTO events (id, kind, slot, agent, body, at, remote) VALUES (?, ?, ?, ?, ?, coalesce(?6, {}), ?6 NOTNULL)", ago(0)),
        params![id, T::KIND, item.slot(), item.agent(), json!(item).to_string(), origin.map(|(_, at)| at)],
    )?;
    let tag = "INSERT OR IGNORE INTO tags SELECT ?, value, ? FROM json_each(?)";
    connection.execute(tag, params![T::KIND, connection.last_insert_rowid(), json!(item.keys()).to_string()]).map(drop)
}
