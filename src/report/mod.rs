//! Report types and their renderings.

mod entry;
mod explanation;
mod finding;
mod live;
mod outcome;
pub mod render;

pub use entry::*;
pub use explanation::*;
pub use finding::*;
pub use live::*;
pub use outcome::*;
