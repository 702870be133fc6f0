//! What each side changed, where the changes meet, and which links the merge breaks.

mod changes;
mod copies;
mod graph;
mod hazards;
mod importers;
mod joins;
mod links;
mod meetings;
mod state;
mod unfollowed;

pub use changes::{Comparison, Role, Side};
pub use copies::without_copies;
pub use graph::{Graph, Reach};
pub use hazards::hazards;
pub use importers::Importers;
pub use links::{Clash, broken_links, broken_links_in, is_needed, mismatch, unresolved_only_in};
pub use meetings::{Cause, Meeting, Tie, meetings};
pub use unfollowed::{Unfollowed, unfollowed_imports};
