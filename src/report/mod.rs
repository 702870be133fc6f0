//! Report types and their renderings.

mod debate;
mod entry;
mod explanation;
mod finding;
mod help;
mod live;
mod outcome;
pub mod render;
mod ruling;
mod saved;

pub use debate::*;
pub use entry::*;
pub use explanation::*;
pub use finding::*;
pub use help::*;
pub use live::*;
pub use outcome::*;
pub use ruling::*;
