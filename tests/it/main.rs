//! The integration tests, as one binary.

mod support;

mod git_shapes;
mod ledger;
mod mcp;
mod plugin;
mod process;
mod render;
mod setup;
mod suites;
