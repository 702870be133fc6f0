//! Team rooms: one background process for each repository copies events between its ledger and PostgreSQL.
//!
//! Nothing else connects, so hooks and tools read only local data. `docs/rooms.md` describes the behaviour.

mod address;
mod membership;
mod relay;
mod server;

pub use membership::{Membership, RoomState, keep_relay_running, leave, state};
pub use relay::{introduce, relay};
