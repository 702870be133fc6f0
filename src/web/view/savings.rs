//! An estimate of the tokens that coordination saved. Nothing here is measured from a model's bill.

use crate::report::{CatchState, Status};

/// The share of a clash's work that is taken to have been lost without the catch.
const PREVENTED_PERCENT: i64 = 60;
const INTERRUPTION_TOKENS: i64 = 2500;
const BYTES_PER_TOKEN: usize = 4;

pub struct Savings {
    work: i64,
    cost: i64,
}

impl Savings {
    /// Only a catch that was closed has prevented anything, but every catch has cost something.
    pub fn of(Status { catches, messages, .. }: &Status) -> Self {
        let (mut work, mut interruptions) = (0, 0);
        let mut bytes: usize = messages.iter().map(|it| it.item.text.len() * it.item.to.len()).sum();
        for catch in catches.iter().map(|catch| &catch.item) {
            if matches!(catch.state, CatchState::Resolved | CatchState::Settled) {
                work += i64::from(catch.work_tokens);
            }
            for party in &catch.parties {
                interruptions += i64::from(party.interruptions);
                // What a denial says is part of its interruption.
                if party.interruptions == 0 && !party.advice.is_empty() {
                    bytes += catch.summary.len() + party.advice.len();
                }
            }
        }
        Self { work, cost: interruptions * INTERRUPTION_TOKENS + (bytes / BYTES_PER_TOKEN) as i64 }
    }

    /// Negative when coordinating cost more.
    pub fn net(&self) -> String {
        let net = self.work * PREVENTED_PERCENT / 100 - self.cost;
        let figure = match net.abs() {
            0..1000 => net.to_string(),
            1000..1_000_000 => format!("{:.1}k", net as f64 / 1e3),
            _ => format!("{:.1}M", net as f64 / 1e6),
        };
        figure.replace('-', "−")
    }

    pub fn working(&self) -> String {
        format!("{PREVENTED_PERCENT}% of {} tokens of work prevented, less {} spent coordinating", self.work, self.cost)
    }
}
