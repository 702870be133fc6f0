//! Report types and their renderings.

mod finding;
mod outcome;

pub use finding::*;
pub use outcome::*;
