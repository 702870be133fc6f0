//! The one entry point of every front end.

mod request;

pub use request::{Call, CheckRequest, Promise, Tests};
