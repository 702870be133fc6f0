//! The event log. An event is never changed: a later one supersedes it, or takes its slot.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, Params, Row, Transaction, TransactionBehavior, params};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::matching::Terms;
use super::schema;
use crate::error::{Error, Result};
use crate::report::{Entry, Statement, TestFile};

const FILE: &str = "ledger.sqlite";

/// What an agent says.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub agent: String,
    /// The branch that it speaks for.
    pub branch: Option<String>,
    #[serde(flatten)]
    pub statement: Statement,
    pub files: Vec<String>,
    pub supersedes: Option<String>,
    /// The id of a finding.
    pub accepts: Option<String>,
    /// A promise's sentence and test.
    pub promise: Option<(String, TestFile)>,
    /// For a failed test run, a hash of the edit before it.
    pub edit: Option<String>,
}

impl Record {
    pub fn new(agent: String, branch: Option<String>, statement: Statement, files: Vec<String>) -> Self {
        Self { agent, branch, statement, files, supersedes: None, accepts: None, promise: None, edit: None }
    }
}

/// A record in the log.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub id: String,
    pub at: String,
    pub record: Record,
}

pub struct Ledger {
    connection: Connection,
    file: PathBuf,
}

impl Ledger {
    /// Opens the ledger, creating it if need be.
    pub fn open(common_dir: &Path) -> Result<Self> {
        let folder = super::folder(common_dir);
        std::fs::create_dir_all(&folder).map_err(Error::io(format!("cannot create {}", folder.display())))?;
        let file = folder.join(FILE);
        Ok(Self { connection: schema::connect(&folder, &file)?, file })
    }

    /// `None` until something has been posted, so that a reader never pays for creating it.
    pub fn existing(common_dir: &Path) -> Result<Option<Self>> {
        super::folder(common_dir).join(FILE).exists().then(|| Self::open(common_dir)).transpose()
    }

    /// For a brief read, which works on a full or read-only disk too.
    pub fn to_read(common_dir: &Path) -> Result<Option<Self>> {
        let file = super::folder(common_dir).join(FILE);
        Self::existing(common_dir).or_else(|error| match schema::connect_frozen(&file) {
            Some(connection) => Ok(Some(Self { connection, file })),
            // The disk filled up as it was being created.
            None if file.metadata().is_ok_and(|found| found.len() == 0) => Ok(None),
            None => Err(error),
        })
    }

    /// Returns the new event's id, once it is on disk.
    pub fn append(&self, record: &Record) -> Result<String> {
        let id = super::new_id();
        self.write(|connection| insert(connection, &id, record, None))?;
        Ok(id)
    }

    /// Runs `work` with no other writer, and keeps all of its writes or none.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.connection.is_autocommit() {
            return work();
        }
        let transaction =
            self.read(|_| Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate))?;
        let outcome = work()?;
        self.read(|_| transaction.commit())?;
        Ok(outcome)
    }

    /// The latest standing entries of one kind, newest first.
    pub fn entries(&self, kind: &str, limit: u32) -> Result<Vec<Entry>> {
        let events = self.select("standing WHERE kind = ? ORDER BY seq DESC LIMIT ?", params![kind, limit])?;
        Ok(events.into_iter().map(Entry::from).collect())
    }

    /// Reads the whole file, and returns the number of events.
    pub fn verify(&self) -> Result<u32> {
        let query = "SELECT (SELECT quick_check FROM pragma_quick_check), count(*) FROM events";
        let outcome = self.connection.query_row(query, [], |row| <(String, u32)>::try_from(row));
        match outcome.map_err(|error| schema::failure(&self.file, error))? {
            (state, count) if state == "ok" => Ok(count),
            (damage, _) => {
                Err(Error::refused(format!("{} is damaged: {damage}", self.file.display()), schema::SALVAGE))
            }
        }
    }

    pub fn contains(&self, id: &str) -> Result<bool> {
        Ok(!self.select("events WHERE id = ?", [id])?.is_empty())
    }

    /// The ids of the findings that a standing decision accepts.
    pub fn accepted(&self) -> Result<HashSet<String>> {
        let events = self.select("standing JOIN tags USING (seq) WHERE name = 'accepts'", [])?;
        Ok(events.into_iter().filter_map(|event| event.record.accepts).collect())
    }

    /// The latest standing decisions that speak for a branch of these `names`, newest first.
    pub fn decisions_of(&self, names: &[String], limit: u32) -> Result<Vec<Event>> {
        self.tagged("branch", names, limit)
    }

    /// The standing decisions that carry a promise of a branch of these `names`, newest first.
    pub fn promises_of(&self, names: &[String]) -> Result<Vec<Event>> {
        self.tagged("promise", names, u32::MAX)
    }

    /// The latest standing entries that name one of `files` or a folder above it, newest first.
    pub fn concerning<'a>(&self, files: impl Iterator<Item = &'a str>, limit: u32) -> Result<Vec<Entry>> {
        let paths: Vec<_> = files.flat_map(|file| Path::new(file).ancestors()).filter_map(Path::to_str).collect();
        Ok(self.tagged("file", &paths, limit)?.into_iter().map(Entry::from).collect())
    }

    /// The latest failed test run that followed this edit.
    pub fn failure_after(&self, edit: &str) -> Result<Option<Entry>> {
        Ok(self.tagged("edit", &[edit], 1)?.pop().map(Entry::from))
    }

    /// Everyone who has posted an entry or sent a message.
    pub fn authors(&self) -> Result<Vec<String>> {
        let query = "SELECT DISTINCT agent FROM events WHERE slot IS NULL OR kind = 'message'";
        Ok(self.rows(query, [])?.into_iter().map(|(agent,)| agent).collect())
    }

    fn tagged(&self, name: &str, values: &[impl Serialize], limit: u32) -> Result<Vec<Event>> {
        let source =
            "standing WHERE seq IN (SELECT seq FROM tags WHERE name = ? AND value IN (SELECT value FROM json_each(?)))
                      ORDER BY seq DESC LIMIT ?";
        self.select(source, params![name, json!(values).to_string(), limit])
    }

    pub(super) fn select(&self, source: &str, parameters: impl Params) -> Result<Vec<Event>> {
        let rows = self.rows(&format!("SELECT id, at, body FROM {source}"), parameters)?;
        // Kinds of event that this version does not know are passed over.
        let known = |(id, at, body): (_, _, String)| Some(Event { id, at, record: serde_json::from_str(&body).ok()? });
        Ok(rows.into_iter().filter_map(known).collect())
    }

    pub(super) fn rows<T>(&self, query: &str, parameters: impl Params) -> Result<Vec<T>>
    where
        T: for<'r> TryFrom<&'r Row<'r>, Error = rusqlite::Error>,
    {
        self.read(|connection| connection.prepare_cached(query)?.query_map(parameters, |row| row.try_into())?.collect())
    }

    pub(super) fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|error| schema::failure(&self.file, error))
    }

    pub(super) fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.atomically(|| self.read(work))
    }
}

/// `sent` is the time of an event from another machine.
pub(super) fn insert(connection: &Connection, id: &str, record: &Record, sent: Option<&str>) -> rusqlite::Result<()> {
    let terms = Terms::of(record);
    let mut tags: Vec<_> = record.files.iter().map(|file| ("file", file)).collect();
    tags.push(("subject", &terms.key));
    tags.extend(record.accepts.iter().map(|finding| ("accepts", finding)));
    tags.extend(record.edit.iter().map(|edit| ("edit", edit)));
    if let (Some(branch), Statement::Decision { .. }) = (&record.branch, &record.statement) {
        tags.extend(record.accepts.is_none().then_some(("branch", branch)));
        tags.extend((record.promise.is_some() && sent.is_none()).then_some(("promise", branch)));
    }

    connection.execute(
        "INSERT INTO events (id, kind, agent, supersedes, body, at, remote)
         VALUES (?1, ?4 ->> 'kind', ?2, ?3, ?4, coalesce(?5, strftime('%Y-%m-%dT%H:%M:%SZ')), ?5 NOTNULL)",
        params![id, record.agent, record.supersedes, json!(record).to_string(), sent],
    )?;
    let seq = connection.last_insert_rowid();
    for (name, value) in tags {
        connection.execute("INSERT OR IGNORE INTO tags VALUES (?, ?, ?)", params![name, value, seq])?;
    }
    let (subject, detail) = terms.searchable();
    connection
        .execute("INSERT INTO words (rowid, subject, detail) VALUES (?, ?, ?)", params![seq, subject, detail])
        .map(drop)
}

impl From<Event> for Entry {
    fn from(Event { id, at, record }: Event) -> Self {
        Self { id, at, agent: record.agent, statement: record.statement, files: record.files }
    }
}
