//! Finds the entries that may bear on a new one: by subject, by BM25, and by comparing every stored vector.

use std::collections::HashSet;

use rusqlite::{Row, params};
use serde_json::json;

use super::matching::{self, Terms};
use super::{Event, Ledger, Record};
use crate::error::Result;
use crate::meaning::{DIMENSIONS, Model, similarity};
use crate::report::{Related, Statement};

/// A long rationale is read sentence by sentence, since its point may lie in any one.
const MOST_SENTENCES: usize = 8;
const MOST_SENTENCE_BYTES: usize = 240;
/// Enough to leave some when the asker's own and the superseded are taken out.
const MOST_RANKED: u32 = 500;
const MOST_CANDIDATES: u32 = 40;
const MOST_RELATED: usize = 5;
const CATCH_UP_BATCH: u32 = 50;

/// The whole point first, then the subject alone, then the detail.
fn passages(statement: &Statement) -> Vec<String> {
    let (whole, subject, detail) = match statement {
        Statement::Decision { topic, choice, rationale } => (format!("{topic}: {choice}"), topic, rationale),
        Statement::Failure { approach, error } => (approach.clone(), error, &String::new()),
        Statement::Knowledge { topic, text } => (format!("{topic}: {text}"), topic, text),
    };
    let sentences = detail.split_inclusive('\n').flat_map(|line| line.split(". ")).filter(|it| it.trim().len() > 1);
    let all = [&*whole, subject].into_iter().chain(sentences.take(MOST_SENTENCES));
    all.map(|text| text[..text.floor_char_boundary(MOST_SENTENCE_BYTES)].to_owned()).collect()
}

impl Ledger {
    /// The standing entries of other agents that bear on `record`, closest first. `id` is its own, if it is stored.
    pub fn related(&self, record: &Record, id: Option<&str>) -> Result<Vec<Related>> {
        let (vectors, candidates) = std::thread::scope(|scope| {
            let embedding = scope.spawn(|| Model::installed().map(|model| model.embed(&passages(&record.statement))));
            let candidates = self.sharing_words(record);
            (embedding.join().ok().flatten(), candidates)
        });
        let (vectors, mut candidates) = (vectors.transpose()?, candidates?);
        if let Some(vectors) = &vectors {
            candidates.extend(self.of_others(&self.nearest(vectors)?, record)?);
            id.iter().try_for_each(|id| self.store(id, vectors))?;
        }
        let mut seen = HashSet::new();
        candidates.retain(|event| seen.insert(event.id.clone()));
        let closeness = |event: &Event| vectors.as_ref().map_or(Ok(None), |vectors| self.closeness(vectors, &event.id));
        let candidates = candidates.into_iter().map(|event| Ok((closeness(&event)?, event))).collect::<Result<_>>()?;
        let ranked = matching::rank(record, candidates).into_iter().take(MOST_RELATED);
        Ok(ranked.map(|(relation, event)| Related { relation, entry: event.into() }).collect())
    }

    fn sharing_words(&self, record: &Record) -> Result<Vec<Event>> {
        let terms = Terms::of(record);
        let same_subject = "standing JOIN tags USING (seq) WHERE name = 'subject' AND value = ? AND agent != ?
                            ORDER BY seq DESC LIMIT ?";
        let mut candidates = self.select(same_subject, params![terms.key, record.agent, MOST_CANDIDATES])?;
        if let Some(query) = terms.search_query() {
            let search = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words, 2.0, 1.0) LIMIT ?";
            let ranked = self.rows(search, params![query, MOST_RANKED])?;
            candidates.extend(self.of_others(&Vec::from_iter(ranked.into_iter().map(|(seq,)| seq)), record)?);
        }
        Ok(candidates)
    }

    /// The first of the `ranked` entries that stand, and are not by the author of `record`.
    fn of_others(&self, ranked: &[i64], record: &Record) -> Result<Vec<Event>> {
        let source = "(SELECT key, value FROM json_each(?)) CROSS JOIN standing ON seq = value WHERE agent != ?
                      ORDER BY key LIMIT ?";
        self.select(source, params![json!(ranked).to_string(), record.agent, MOST_CANDIDATES])
    }

    fn store(&self, id: &str, vectors: &[u8]) -> Result<()> {
        let statement = "INSERT OR REPLACE INTO vectors SELECT seq, ? FROM events WHERE id = ?";
        self.read(|connection| connection.execute(statement, params![vectors, id]).map(drop))
    }

    /// Embeds some entries that came from a hook, from another machine, or before the model. False once none are left.
    pub fn catch_up(&self, model: &Model) -> Result<bool> {
        let source = "events WHERE kind IN ('decision', 'failure', 'knowledge') AND seq NOT IN (SELECT seq FROM vectors) ORDER BY seq DESC LIMIT ?";
        let behind = self.select(source, [CATCH_UP_BATCH])?;
        for Event { id, record, .. } in &behind {
            self.store(id, &model.embed(&passages(&record.statement))?)?;
        }
        Ok(!behind.is_empty())
    }

    /// The `seq` of the entries nearest to the whole point of `query`.
    fn nearest(&self, query: &[u8]) -> Result<Vec<i64>> {
        let mut scores = self.read(|connection| {
            let mut statement = connection.prepare_cached("SELECT seq, passages FROM vectors")?;
            let score = |row: &Row| Ok((row.get::<_, i64>(0)?, best(&query[..DIMENSIONS], row.get_ref(1)?.as_blob()?)));
            statement.query_map([], score)?.collect::<rusqlite::Result<Vec<_>>>()
        })?;
        scores.sort_by(|one, other| other.1.total_cmp(&one.1).then(other.0.cmp(&one.0)));
        Ok(scores.into_iter().take(MOST_RANKED as usize).map(|(seq, _)| seq).collect())
    }

    /// `None` until the entry `id` is embedded.
    fn closeness(&self, query: &[u8], id: &str) -> Result<Option<f32>> {
        let stored: Vec<(Vec<u8>,)> =
            self.rows("SELECT passages FROM vectors JOIN events USING (seq) WHERE id = ?", [id])?;
        Ok(stored.first().map(|(stored,)| (best(&query[..DIMENSIONS], stored) + best(query, stored)) / 2.0))
    }
}

/// The cosine of the closest two passages.
fn best(one: &[u8], other: &[u8]) -> f32 {
    let pairs =
        one.chunks_exact(DIMENSIONS).flat_map(|one| other.chunks_exact(DIMENSIONS).map(move |other| (one, other)));
    pairs.map(|(one, other)| similarity(one, other)).fold(0.0, f32::max)
}
