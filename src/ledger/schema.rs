//! Opens the database, and brings its schema up to date.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, ErrorCode, ffi};

use crate::error::{DISK_FULL, Error, Result};

/// A database's `user_version` counts those applied to it. Add to the end; never edit one.
const MIGRATIONS: &[&str] = &["
    -- `seq` orders this copy of the log; `id` names an event on every machine.
    CREATE TABLE events (
        seq        INTEGER PRIMARY KEY AUTOINCREMENT,
        id         TEXT NOT NULL UNIQUE,
        kind       TEXT NOT NULL,
        at         TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
        agent      TEXT NOT NULL,
        supersedes TEXT,
        -- A later event of the same kind and slot takes this one's place.
        slot       TEXT,
        remote     INTEGER NOT NULL DEFAULT false,
        body       TEXT NOT NULL
    ) STRICT;
    CREATE INDEX events_slots ON events (kind, slot);
    CREATE INDEX events_superseded ON events (supersedes) WHERE supersedes IS NOT NULL;
    CREATE VIEW standing AS
        SELECT * FROM events WHERE NOT EXISTS (SELECT 1 FROM events later WHERE later.supersedes = events.id);

    -- These indexes are derived from `events`.
    CREATE TABLE tags (
        name  TEXT NOT NULL,
        value TEXT NOT NULL,
        seq   INTEGER NOT NULL,
        PRIMARY KEY (name, value, seq)
    ) STRICT, WITHOUT ROWID;
    CREATE VIRTUAL TABLE words USING fts5 (subject, detail, content = '', contentless_delete = 1);
    CREATE TABLE vectors (seq INTEGER PRIMARY KEY, passages BLOB NOT NULL) STRICT;
    CREATE INDEX tags_of_event ON tags (seq);
    CREATE TRIGGER forget AFTER DELETE ON events BEGIN
        DELETE FROM tags WHERE seq = old.seq;
    END;

    -- What stays on this machine.
    CREATE TABLE origin AS SELECT lower(hex(randomblob(8))) AS id;
    CREATE TABLE marks (
        owner TEXT NOT NULL,
        name  TEXT NOT NULL,
        value TEXT NOT NULL,
        at    TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
        PRIMARY KEY (owner, name)
    ) STRICT, WITHOUT ROWID;
"];

pub const SALVAGE: &str = "Move the file aside, with any -wal file beside it, to start a new ledger. \
    `sqlite3 FILE .recover` can salvage its entries.";

const PATIENCE: Duration = Duration::from_secs(30);

pub fn connect(folder: &Path, file: &Path) -> Result<Connection> {
    // SQLite does not wait for another process that is switching a new database to WAL, so openers take turns.
    let turn = File::open(folder).and_then(|folder| folder.lock().map(|()| folder));
    let _turn = turn.map_err(Error::io(format!("cannot lock {}", folder.display())))?;
    let failed = |error| failure(file, error);

    let mut connection = Connection::open(file).map_err(failed)?;
    connection.busy_timeout(PATIENCE).map_err(failed)?;
    // A plain fsync on macOS leaves the data in the drive's cache.
    connection.pragma_update(None, "fullfsync", true).map_err(failed)?;
    let pending = pending_migrations(&connection, file)?;
    if !pending.is_empty() {
        migrate(&mut connection, pending).map_err(failed)?;
    }
    Ok(connection)
}

/// Reads `file` without the side files that SQLite would have to make. `None` if that could miss an event.
pub fn connect_frozen(file: &Path) -> Option<Connection> {
    if file.with_extension("sqlite-wal").metadata().is_ok_and(|log| log.len() > 0) {
        return None;
    }
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let connection = Connection::open(format!("file:{path}?immutable=1")).ok()?;
    pending_migrations(&connection, file).ok()?.is_empty().then_some(connection)
}

fn pending_migrations(connection: &Connection, file: &Path) -> Result<&'static [&'static str]> {
    let version = connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
    let version = version.map_err(|error| failure(file, error))?;
    MIGRATIONS.get(version as usize..).ok_or_else(|| {
        let known = MIGRATIONS.len();
        let cause = format!("{} is from a newer quietclash (schema {version}; this one knows {known})", file.display());
        Error::refused(cause, "Update quietclash; the ledger was left as it is.")
    })
}

fn migrate(connection: &mut Connection, pending: &[&str]) -> rusqlite::Result<()> {
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
    pending.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    transaction.commit()
}

pub fn failure(file: &Path, error: rusqlite::Error) -> Error {
    let hint = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => SALVAGE,
        Some(ErrorCode::DiskFull) => DISK_FULL,
        // On a full disk, the log's index is the first file that cannot grow.
        _ if error.sqlite_extended_error_code() == Some(ffi::SQLITE_IOERR_SHMSIZE) => DISK_FULL,
        Some(ErrorCode::DatabaseBusy) => "Another process is holding it; try again.",
        _ => "Check that its folder can be written, and has room.",
    };
    Error::refused(format!("cannot use the ledger {}: {error}", file.display()), hint)
}
