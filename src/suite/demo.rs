//! The two demonstrations. They need no model, key or network.

use super::Case;
use crate::control::Control;
use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy)]
pub struct Demo {
    text: &'static str,
    /// The promises to check, as `--promises` reads them.
    pub promises: Option<&'static str>,
    /// A patch against the merge, to verify once the conflict has been shown.
    pub repair: Option<&'static str>,
}

impl Demo {
    pub const PRICE: Self = Self { text: include_str!("demos/price.case"), promises: None, repair: None };
    pub const COUPON: Self = Self {
        text: include_str!("demos/coupon.case"),
        promises: Some(include_str!("demos/coupon.json")),
        repair: Some(include_str!("demos/coupon.diff")),
    };

    pub fn case(&self) -> Result<Case> {
        Case::parse(self.text)
    }

    /// Shows that a whole check works on this machine.
    pub fn self_test(control: &Control) -> Result<String> {
        let trial = super::trial("price", Self::PRICE.text, control)?;
        if trial.is_right() {
            return Ok(format!("found the demo's conflict, confined by {}", trial.report.confinement.join(", ")));
        }
        let reason = trial.report.skipped.first().map_or("no reason given", |skip| &skip.reason);
        Err(Error::refused(
            format!("missed the demo's conflict: {reason}"),
            "Run `QUIETCLASH_LOG=debug quietclash demo`.",
        ))
    }
}
