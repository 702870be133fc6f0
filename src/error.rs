//! The error that reaches a user: one cause, and what to do about it.

use std::io::ErrorKind;

/// A cause may quote an argument of any length.
const LONGEST_CAUSE: usize = 2000;
pub const DISK_FULL: &str = "Free some disk space, and try again.";

/// Why a command could not give an answer. What the checked code did is a value, never an `Error`.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something that the user can mend.
    #[error("{cause}")]
    Refused { cause: String, hint: String },
    #[error("the check was cancelled")]
    Cancelled,
    #[error("{action}: {source}")]
    Io { action: String, source: std::io::Error },
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn refused(cause: impl Into<String>, hint: impl Into<String>) -> Self {
        let mut cause: String = cause.into();
        if cause.len() > LONGEST_CAUSE {
            let [start, end] = [LONGEST_CAUSE / 2, cause.len() - LONGEST_CAUSE / 2];
            cause.replace_range(cause.floor_char_boundary(start)..cause.floor_char_boundary(end), " … ");
        }
        Self::Refused { cause, hint: hint.into() }
    }

    /// For `map_err`: names the action that an I/O error interrupted.
    pub fn io(action: impl Into<String>) -> impl FnOnce(std::io::Error) -> Self {
        let action = action.into();
        |source| Self::Io { action, source }
    }

    pub fn hint(&self) -> Option<&str> {
        match self {
            Self::Refused { hint, .. } => Some(hint),
            Self::Io { source, .. } if matches!(source.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                Some(DISK_FULL)
            }
            _ => None,
        }
    }

    /// The cause and the hint, as one message.
    pub fn with_hint(&self) -> String {
        match self.hint() {
            Some(hint) => format!("{}. Hint: {hint}", self.to_string().trim_end_matches('.')),
            None => self.to_string(),
        }
    }
}
