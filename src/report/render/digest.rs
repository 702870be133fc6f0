//! An answer cut down to fit a model's context, as JSON and as text that each stand alone.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{DIM, Look, Page, Reader, Render};

/// About 4,000 tokens of JSON or code.
const MOST_BYTES: usize = 12_000;

/// Ever tighter limits: records in a list, plain values in a list, and bytes in a string.
const STEPS: [Limits; 9] = [
    Limits::new(usize::MAX, usize::MAX, usize::MAX),
    Limits::new(12, 100, 3000),
    Limits::new(8, 100, 1200),
    Limits::new(5, 100, 800),
    Limits::new(3, 100, 500),
    Limits::new(2, 50, 300),
    Limits::new(1, 20, 200),
    Limits::new(1, 4, 80),
    Limits::new(0, 2, 80),
];

#[derive(Clone, Copy)]
struct Limits {
    records: usize,
    values: usize,
    bytes: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Digest<T> {
    /// The outcome, in one sentence.
    headline: String,
    /// What to do now.
    next: String,
    /// How many items each shortened list lost.
    omitted: BTreeMap<String, usize>,
    #[serde(flatten)]
    answer: T,
}

pub struct Rendered {
    pub json: Value,
    pub text: String,
}

impl<T: Render + Serialize + DeserializeOwned> Digest<T> {
    pub fn render(mut answer: T) -> serde_json::Result<Rendered> {
        // These two speak of the whole answer, so they are written before anything is cut.
        let headline = clip(&answer.headline(), 600);
        let next = answer.next_step(Reader::Model);
        answer.abridge();
        let whole = serde_json::to_value(&answer)?;
        let within = |limits: Limits| {
            let mut omitted = BTreeMap::new();
            let answer: T = serde_json::from_value(limits.apply("", &whole, &mut omitted))?;
            Digest { headline: headline.clone(), next: next.clone(), omitted, answer }.both_forms()
        };
        let [steps @ .., tightest] = STEPS;
        for limits in steps {
            let rendered = within(limits)?;
            if rendered.text.len().max(rendered.json.to_string().len()) <= MOST_BYTES {
                return Ok(rendered);
            }
        }
        within(tightest)
    }

    fn both_forms(&self) -> serde_json::Result<Rendered> {
        let mut page = Page::new(Look::default());
        page.headline(self.answer.verdict(), &self.headline).labelled(0, "Next", &self.next).gap();
        self.answer.body(&mut page, Reader::Model);
        if !self.omitted.is_empty() {
            let lists: Vec<_> = self.omitted.iter().map(|(list, lost)| format!("{lost} of `{list}`")).collect();
            let text = format!("Left out for length: {}. `explain` takes any symbol, file or id.", lists.join(", "));
            page.gap().prose(0, DIM, &text);
        }
        let mut json = serde_json::to_value(self)?;
        if let Value::Object(fields) = &mut json
            && let Some(verdict) = fields.shift_remove("verdict")
        {
            fields.shift_insert(0, "verdict".into(), verdict);
        }
        Ok(Rendered { json, text: page.finish().trim_end().into() })
    }
}

impl Limits {
    const fn new(records: usize, values: usize, bytes: usize) -> Self {
        Self { records, values, bytes }
    }

    fn apply(self, name: &str, value: &Value, omitted: &mut BTreeMap<String, usize>) -> Value {
        let mut keep = |length: usize, limit: usize| {
            if length > limit {
                *omitted.entry(name.into()).or_default() += length - limit;
            }
            limit
        };
        match value {
            Value::String(text) => clip(text, self.bytes).into(),
            Value::Array(items) => {
                let limit = if items.first().is_some_and(Value::is_object) { self.records } else { self.values };
                items.iter().take(keep(items.len(), limit)).map(|item| self.apply(name, item, omitted)).collect()
            }
            // The one object whose keys are data.
            Value::Object(tips) if name == "commits" => {
                let kept = tips.iter().take(keep(tips.len(), self.records.saturating_mul(2)));
                kept.map(|(branch, commit)| (clip(branch, self.bytes), commit.clone())).collect()
            }
            Value::Object(fields) => fields.iter().map(|(key, field)| (key, self.apply(key, field, omitted))).collect(),
            other => other.clone(),
        }
    }
}

fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.into() } else { format!("{}… (cut)", &text[..text.floor_char_boundary(bytes)]) }
}
