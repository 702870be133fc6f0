//! The pairs of decisions that a judge or a person has ruled on.

use super::{Event, Ledger, Live};
use crate::error::Result;
use crate::report::Ruling;

impl Live for Ruling {
    const KIND: &'static str = "ruling";
    /// Labels are kept for good.
    const MINUTES: u32 = 100 * 365 * 24 * 60;

    fn slot(&self) -> &str {
        &self.id
    }

    fn agent(&self) -> &str {
        &self.b.agent
    }
}

impl Ledger {
    /// The standing decisions made on this machine in the last day, newest first.
    pub fn fresh_decisions(&self, limit: u32) -> Result<Vec<Event>> {
        let source = "standing WHERE kind = 'decision' AND NOT remote AND body ->> 'accepts' ISNULL
                      AND at > strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-1 day') ORDER BY seq DESC LIMIT ?";
        self.select(source, [limit])
    }
}
