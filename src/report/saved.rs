//! A report that comes back from a file: its schema, its validation, and one branch's part of it.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Deserializer, de};

use super::{Report, SCHEMA_VERSION};
use crate::error::{Error, Result};

impl Report {
    pub fn schema() -> Schema {
        let mut schema = SchemaSettings::draft2020_12().into_generator().into_root_schema_for::<Self>();
        schema.ensure_object()["properties"]["schemaVersion"]["const"] = SCHEMA_VERSION.into();
        schema
    }

    /// `source` names the text in an error.
    pub fn parse(text: &str, source: &str) -> Result<Self> {
        let mut json = serde_json::Deserializer::from_str(text);
        Self::deserialize_valid(&mut json).and_then(|report| json.end().map(|()| report)).map_err(|error| {
            Error::refused(
                format!("{source} is not a valid report: {error}"),
                "Make one with `quietclash check --json`.",
            )
        })
    }

    /// Accepts only a report of this schema whose verdict and counts follow from its lists.
    pub fn deserialize_valid<'de, D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let mut report = Self::deserialize(source)?;
        let (version, verdict, summary) = (report.schema_version.clone(), report.verdict, report.summary.clone());
        report.conclude();
        if version != SCHEMA_VERSION {
            return Err(de::Error::custom(format!("its schemaVersion is {version:?}, not {SCHEMA_VERSION:?}")));
        }
        if (verdict, &summary) != (report.verdict, &report.summary) {
            return Err(de::Error::custom("its verdict and summary do not follow from its findings"));
        }
        Ok(report)
    }

    /// Drops what only other branches take part in, so that they cannot fail this one's gate.
    pub fn narrow_to(&mut self, branch: &String) -> Result<()> {
        if !self.branches.contains(branch) {
            let hint = format!("It covers [{}].", self.branches.join(", "));
            return Err(Error::refused(format!("the report does not cover {branch:?}"), hint));
        }
        let open = |report: &Self| report.findings().count() + report.skipped.len();
        let (before, takes_part) = (open(self), |branches: &[String]| branches.is_empty() || branches.contains(branch));
        self.conflicts.retain(|finding| takes_part(&finding.branches));
        self.contract_hints.retain(|finding| takes_part(&finding.branches));
        self.skipped.retain(|skip| takes_part(&skip.branches));
        if open(self) < before {
            self.notes.push(format!(
                "Findings and skips left out, as {branch} has no part in them: {}.",
                before - open(self)
            ));
        }
        for held in self.textual.extract_if(.., |held| held.branch != *branch && !held.against.contains(branch)) {
            let against = held.against.join(", ");
            self.notes.push(format!(
                "{branch} was not compared with {}, which git cannot merge with {against}.",
                held.branch
            ));
            self.branches.retain(|name| *name != held.branch);
        }
        self.plan = None;
        self.conclude();
        Ok(())
    }
}
