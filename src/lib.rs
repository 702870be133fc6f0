//! Finds branches that merge cleanly and still break each other. `docs/architecture.md` maps the code.

pub mod cli;
pub mod code;
pub mod control;
pub mod coordinate;
pub mod engine;
pub mod error;
#[cfg(test)]
mod fuzz;
pub mod git;
pub mod hook;
pub mod inputs;
pub mod judge;
pub mod ledger;
pub mod mcp;
pub mod meaning;
mod memo;
pub mod models;
pub mod overlap;
pub mod report;
pub mod run;
pub mod scratch;
pub mod settings;
pub mod setup;
pub mod suite;
mod tls;
pub mod web;
