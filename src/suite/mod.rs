//! Example repositories that ship in the binary: the demos, and the labelled cases behind `bench`.

mod bench;
mod build;
mod case;
mod demo;

pub use bench::{CASES, Outcome, Score, Trial, trial};
pub use case::{Case, Label};
pub use demo::Demo;
