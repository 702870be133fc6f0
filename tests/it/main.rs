//! The integration tests, as one binary.

mod support;

mod action;
mod board;
mod cases;
mod cli;
mod evidence;
mod faults;
mod fleet;
mod formats;
mod git_shapes;
mod hook;
mod ledger;
mod limits;
mod live_claude;
mod live_pairs;
mod live_status;
mod matching;
mod mcp;
mod models_check;
mod models_debate;
mod models_judge;
mod models_providers;
mod plugin;
mod probes;
mod process;
mod python;
mod python_links;
mod reliance;
mod render;
mod rooms;
mod saved_forms;
mod setup;
mod stand_in;
mod stopping;
mod suites;
