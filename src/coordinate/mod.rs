//! Live coordination: footprints, the rules that compare them, and when an agent is interrupted.
//!
//! `docs/coordination.md` describes the behaviour.

mod catches;
mod clash;
mod edit;
mod footprint;
mod interface;
mod memory;
mod merges;
mod news;
mod presence;
mod redact;
mod refresh;
mod reliances;
mod rules;
mod screen;

pub use clash::{Clash, Peer, catch_id};
pub use edit::{Edit, Ruling};
pub use news::of_catch;
pub use presence::{Caller, Session, lane_of};
pub use redact::redact;
pub use refresh::{Colleague, Refreshed};
pub use rules::how_to_take;

use crate::report::render::clip;

/// The identifiers in `text`, in any language.
fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter)).filter(|word| !word.is_empty())
}

fn short_hash(parts: &[&str]) -> String {
    blake3::hash(parts.join("\0").as_bytes()).to_hex()[..10].into()
}
