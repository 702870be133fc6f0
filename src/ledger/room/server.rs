//! One room on PostgreSQL. A room is a schema, so the server's own privileges keep other logins out.

use std::future::poll_fn;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio_postgres::error::SqlState;
use tokio_postgres::{AsyncMessage, Client};

use super::Membership;
use crate::error::{Error, Result};
use crate::ledger::Shared;
use crate::ledger::live::LIFETIMES;

const PREFIX: &str = "quietclash_";
/// A server that is silent for this long counts as gone.
const PATIENCE: Duration = Duration::from_secs(30);

/// `head` is locked until a writer commits, so events become visible in the order of `seq`. With a sequence, a reader
/// could pass a number whose row was not yet committed, and never see it.
const TABLES: &str = "
    CREATE TABLE head AS SELECT 0::bigint AS seq;
    CREATE TABLE events (
        seq    bigint PRIMARY KEY,
        id     text NOT NULL UNIQUE,
        sender text NOT NULL,
        kind   text NOT NULL,
        at     text NOT NULL,
        body   text NOT NULL
    )";

/// One statement, so that no lock outlives a client that drops off. Anyone may listen, so the notice is empty.
const PUSH: &str = "
    WITH claimed AS (UPDATE head SET seq = seq + cardinality($3::text[]) RETURNING seq),
    added AS (
        INSERT INTO events SELECT seq - cardinality($3) + place, id, $2, kind, at, body
        FROM claimed, unnest($3, $4::text[], $5::text[], $6::text[]) WITH ORDINALITY AS new (id, kind, at, body, place)
        ON CONFLICT (id) DO NOTHING
    )
    SELECT pg_notify($1, '')";

pub struct Server {
    client: Client,
    schema: String,
    sender: String,
    /// Rings when the room has news, and when the connection ends.
    pub bell: Arc<Notify>,
    connection: JoinHandle<()>,
}

impl Server {
    /// Connects, creates the room if it is new, and listens. `sender` names this ledger.
    pub async fn enter(membership: &Membership, sender: String) -> Result<Self> {
        let (config, tls) = (membership.address.config()?, membership.address.tls()?);
        let (client, mut connection) = answered(config.connect(tls)).await?;
        let bell = Arc::new(Notify::new());
        let ringer = bell.clone();
        let connection = tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
                if matches!(message, AsyncMessage::Notification(_)) {
                    ringer.notify_one();
                }
            }
            ringer.notify_one();
        });
        let server = Self { client, schema: format!("{PREFIX}{}", membership.room), sender, bell, connection };
        answered(server.prepare()).await?;
        Ok(server)
    }

    async fn prepare(&self) -> Result<(), tokio_postgres::Error> {
        // A room's name holds no quotes.
        let Self { client, schema, .. } = self;
        client.batch_execute(&format!(r#"SET search_path = "{schema}"; SET synchronous_commit = on"#)).await?;
        if client.query_opt("SELECT FROM pg_namespace WHERE nspname = $1", &[schema]).await?.is_none() {
            match client.batch_execute(&format!(r#"CREATE SCHEMA "{schema}"; {TABLES}"#)).await {
                // Another member was first.
                Err(error)
                    if matches!(error.code(), Some(&SqlState::DUPLICATE_SCHEMA | &SqlState::UNIQUE_VIOLATION)) => {}
                created => created?,
            }
        }
        client.batch_execute(&format!(r#"SELECT FROM "{schema}".head; LISTEN "{schema}""#)).await
    }

    /// The other rooms that this login can read.
    pub async fn other_rooms(&self) -> Result<Vec<String>> {
        let query = "SELECT substr(nspname, length($1) + 1) FROM pg_namespace
                     WHERE starts_with(nspname, $1) AND nspname != $2 AND has_schema_privilege(oid, 'USAGE') ORDER BY 1";
        Ok(answered(self.client.query(query, &[&PREFIX, &self.schema])).await?.iter().map(|row| row.get(0)).collect())
    }

    /// An event that the room already has is passed over, so sending again is safe.
    pub async fn push(&self, events: &[Shared]) -> Result<()> {
        let column = |field: fn(&Shared) -> &str| Vec::from_iter(events.iter().map(field));
        let (ids, kinds) = (column(|event| &event.id), column(|event| &event.kind));
        let (times, bodies) = (column(|event| &event.at), column(|event| &event.body));
        answered(self.client.execute(PUSH, &[&self.schema, &self.sender, &ids, &kinds, &times, &bodies]))
            .await
            .map(drop)
    }

    /// The events after `seq`, oldest first. Our own come with an empty body.
    pub async fn pull(&self, seq: i64, limit: u32) -> Result<Vec<Shared>> {
        let query = "SELECT seq, id, kind, at, CASE WHEN sender = $1 THEN '' ELSE body END FROM events
                     WHERE seq > $2 ORDER BY seq LIMIT $3";
        let rows = answered(self.client.query(query, &[&self.sender, &seq, &i64::from(limit)])).await?;
        let event = |row: &tokio_postgres::Row| Shared {
            seq: row.get(0),
            id: row.get(1),
            kind: row.get(2),
            at: row.get(3),
            body: row.get(4),
        };
        Ok(rows.iter().map(event).collect())
    }

    pub async fn holds(&self, seq: i64, id: &str) -> Result<bool> {
        let query = "SELECT FROM events WHERE seq = $1 AND id = $2";
        Ok(answered(self.client.query_opt(query, &[&seq, &id])).await?.is_some())
    }

    /// Deletes what has expired for every reader.
    pub async fn prune(&self) -> Result<()> {
        let statement = r#"DELETE FROM events WHERE kind = $1 AND at COLLATE "C" <
                           to_char(now() AT TIME ZONE 'UTC' - make_interval(mins => $2), 'YYYY-MM-DD"T"HH24:MI')"#;
        for (kind, minutes) in LIFETIMES {
            answered(self.client.execute(statement, &[&kind, &minutes.cast_signed()])).await?;
        }
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.connection.abort();
    }
}

async fn answered<T>(request: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T> {
    let unreachable = "Check the URL, and that the server is running and reachable.";
    let answer = tokio::time::timeout(PATIENCE, request).await;
    answer.map_err(|_| Error::refused("the room's server does not answer", unreachable))?.map_err(|error| {
        let hint = match error.code() {
            Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {
                "Use the login of that room. A login needs CREATE on the database to start a new one."
            }
            Some(&SqlState::INVALID_PASSWORD) => "Give the password in PGPASSWORD or in the URL.",
            _ if error.to_string().contains("TLS") => {
                "The server needs a certificate for its host name. Name a private authority with `?sslrootcert=FILE`."
            }
            _ => unreachable,
        };
        Error::refused(format!("cannot use the room: {}", cause(&error)), hint)
    })
}

/// The driver's own message names only the stage that failed.
pub fn cause(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => refusal.message().into(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    }
}
