//! Inputs that reach a change: their shapes, and how to generate, vary and shrink them.

mod case;
mod declared;
mod examples;
mod generate;
mod names;
mod recipe;
mod shape;
mod shrink;
mod text;
mod usage;
mod values;
mod vary;

pub use case::{Action, Call, Callback, Callee, Case, Value};
pub use examples::Examples;
pub use generate::{Generator, Mode};
pub use recipe::{Recipe, View};
pub use shrink::smaller;
