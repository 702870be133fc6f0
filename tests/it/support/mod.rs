pub mod agent;
pub mod checking;
pub mod clients;
pub mod mcp;
pub mod model;
pub mod program;
pub mod repo;
