//! Running the checked code: confinement, processes, runtimes and test suites.

mod child;
mod confine;
mod process;
mod runtime;
pub mod suites;

pub use confine::{Launch, Profile, kernel_confines};
pub use process::{Finished, Process, Stop, run_to_end};
pub use runtime::{Runtime, find_program};
