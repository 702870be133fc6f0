pub mod clients;
pub mod mcp;
pub mod program;
pub mod repo;
