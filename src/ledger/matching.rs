//! Decides which search results really bear on a new entry. Search ranks everything; this keeps strangers out.

use std::collections::BTreeSet;

use super::words::{keywords, same_choice, subject_key};
use super::{Event, Record};
use crate::report::{Relation, Statement};

/// A pasted log says what it is about near its start.
const MOST_DETAIL_WORDS: usize = 120;
const MOST_QUERY_WORDS: usize = 40;

/// A shared word scores the product of its weights in the two entries.
const SUBJECT_WEIGHT: f32 = 1.5;
const CHOICE_WEIGHT: f32 = 1.0;
const DETAIL_WEIGHT: f32 = 0.6;
const SHARED_FILE: f32 = 1.0;
/// More than any one word scores, unless it is in both subjects.
const RELATED: f32 = 1.9;
const MATCHING_FAILURE: f32 = 3.0;

/// With the model, shared words add this much to the cosine for each point, up to a limit.
const WORDS_IN_MEANING: f32 = 0.03;
const MOST_WORD_POINTS: f32 = 4.0;
const RELATED_IN_MEANING: f32 = 0.39;

/// An entry's words, by how much they say about it.
pub struct Terms {
    /// Equal for entries with the same topic or approach.
    pub key: String,
    subject: BTreeSet<String>,
    choice: BTreeSet<String>,
    detail: BTreeSet<String>,
}

impl Terms {
    pub fn of(record: &Record) -> Self {
        let (subject, choice, detail) = match &record.statement {
            Statement::Decision { topic, choice, rationale } => (&**topic, &**choice, rationale),
            // An approach is a whole sentence, so each of its words says less than a topic's.
            Statement::Failure { approach, error } => ("", &**approach, error),
            Statement::Knowledge { topic, text } => (&**topic, "", text),
        };
        let stems = |text| keywords(text).take(MOST_DETAIL_WORDS).collect();
        let key = subject_key(if subject.is_empty() { choice } else { subject });
        Self { key, subject: stems(subject), choice: stems(choice), detail: stems(detail) }
    }

    /// The two columns of the full-text index.
    pub fn searchable(&self) -> (String, String) {
        let joined = |stems: Vec<&String>| stems.into_iter().map(String::as_str).collect::<Vec<_>>().join(" ");
        (joined(self.subject.union(&self.choice).collect()), joined(self.detail.iter().collect()))
    }

    /// An FTS5 query for any of the words. They hold no quotes, so quoting them leaves no syntax.
    pub fn search_query(&self) -> Option<String> {
        let quoted: Vec<_> = self.all().take(MOST_QUERY_WORDS).map(|stem| format!("\"{stem}\"")).collect();
        (!quoted.is_empty()).then(|| quoted.join(" OR "))
    }

    fn all(&self) -> impl Iterator<Item = &String> {
        self.subject.iter().chain(&self.choice).chain(&self.detail)
    }

    fn weight(&self, stem: &str) -> f32 {
        let fields = [(&self.subject, SUBJECT_WEIGHT), (&self.choice, CHOICE_WEIGHT), (&self.detail, DETAIL_WEIGHT)];
        fields.iter().find(|(stems, _)| stems.contains(stem)).map_or(0.0, |(_, weight)| *weight)
    }

    fn overlap(&self, other: &Self) -> f32 {
        let distinct: BTreeSet<_> = self.all().collect();
        distinct.into_iter().map(|stem| self.weight(stem) * other.weight(stem)).sum()
    }
}

/// The candidates that bear on `record`, closest first. Each comes with its closeness in meaning, if that is known.
pub fn rank(record: &Record, candidates: Vec<(Option<f32>, Event)>) -> Vec<(Relation, Event)> {
    let terms = Terms::of(record);
    let judge = |(closeness, event): (_, Event)| {
        relate(record, &terms, &event.record, closeness).map(|(relation, score)| (relation, score, event))
    };
    let mut related: Vec<_> = candidates.into_iter().filter_map(judge).collect();
    related.sort_by(|one, other| one.0.cmp(&other.0).then(other.1.total_cmp(&one.1)));
    related.into_iter().map(|(relation, _, event)| (relation, event)).collect()
}

fn relate(record: &Record, terms: &Terms, earlier: &Record, closeness: Option<f32>) -> Option<(Relation, f32)> {
    use Statement::{Decision, Failure};
    // Two reasons for accepting one finding are no disagreement, and say nothing about other work.
    if record.accepts.is_some() || earlier.accepts.is_some() {
        return (record.accepts == earlier.accepts).then_some((Relation::Related, 0.0));
    }
    let theirs = Terms::of(earlier);
    let same_subject = terms.key == theirs.key;
    let shares_file = record.files.iter().any(|file| earlier.files.contains(file));
    let score = terms.overlap(&theirs) + if shares_file { SHARED_FILE } else { 0.0 };
    // An entry that is not embedded yet is put on the same scale by its words alone.
    let meaning = closeness
        .map_or(score / RELATED * RELATED_IN_MEANING, |cosine| cosine + WORDS_IN_MEANING * score.min(MOST_WORD_POINTS));
    let is_close = meaning >= RELATED_IN_MEANING;
    let repeats = |ours: &BTreeSet<String>, earlier: &BTreeSet<String>| !ours.is_empty() && ours == earlier;
    let relation = match (&record.statement, &earlier.statement) {
        (Decision { choice, .. }, Decision { choice: other, .. }) if same_subject && !same_choice(choice, other) => {
            Relation::Contradiction
        }
        (_, Failure { .. })
            if same_subject || is_close && score >= MATCHING_FAILURE || repeats(&terms.choice, &theirs.choice) =>
        {
            Relation::KnownFailure
        }
        (Failure { .. }, Failure { .. }) if repeats(&terms.detail, &theirs.detail) => Relation::KnownFailure,
        _ if same_subject || is_close => Relation::Related,
        _ => return None,
    };
    Some((relation, meaning))
}
