//! The user's own models. They propose; nothing here decides a verdict. See `docs/models.md`.

mod anthropic;
mod ask;
pub mod debate;
mod programs;
mod provider;
mod question;
mod settings;

pub use ask::{Model, together};
pub use provider::Provider;
pub use question::Question;
pub use settings::UserSettings;

/// Set on every program that answers for a model.
const MARKER: &str = "QUIETCLASH_INSIDE_MODEL";

/// Whether a model that quietclash is asking started this process, through a plugin or a hook.
pub fn is_nested() -> bool {
    std::env::var_os(MARKER).is_some()
}
