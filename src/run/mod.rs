//! Running the checked code: confinement, processes, runtimes and test suites.

mod child;
mod confine;
mod driver;
pub mod node;
mod outcome;
mod process;
pub mod python;
mod runners;
mod runtime;
mod session;
pub mod suites;

pub use confine::{Launch, Profile, kernel_confines};
pub use driver::{Driver, Fidelity, Find, Recorded, Terms, Unit};
pub use outcome::{Fault, Notation, Outcome, Seen};
pub use process::{Finished, Process, Stop, run_to_end};
pub use runners::{Runners, languages_in_sight};
pub use runtime::{Runtime, find_program};
pub use session::{Batch, Session};
