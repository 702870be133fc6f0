//! The user's own `models.toml`. Nothing in a repository can opt in to a model.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use super::{Model, Provider};
use crate::error::{Error, Result};
use crate::settings::from_toml;

const DEFAULT_TIMEOUT_SECONDS: u16 = 180;
const HINT: &str = "It takes model, judge, debate, timeout and [arguments]; for example, model = \"claude\".";

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserSettings {
    /// Helps every `check` and `repair` on the command line.
    pub model: Option<Provider>,
    /// Judges related decisions.
    pub judge: Option<Provider>,
    pub debate: Option<[Provider; 2]>,
    /// In seconds, for one question.
    timeout: Option<std::num::NonZeroU16>,
    /// By the program's name.
    #[serde(default)]
    arguments: BTreeMap<String, Vec<String>>,
}

impl UserSettings {
    pub fn load() -> Result<Self> {
        let Some(file) = file() else { return Ok(Self::default()) };
        match std::fs::read(&file) {
            Ok(bytes) => from_toml(&bytes).map_err(|why| Error::refused(format!("{}: {why}", file.display()), HINT)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Self::default()),
            Err(error) => Err(Error::io(format!("cannot read {}", file.display()))(error)),
        }
    }

    /// `timeout` overrides the one in the file.
    pub fn model_for(&self, provider: &Provider, timeout: Option<Duration>) -> Model {
        let seconds = self.timeout.map_or(DEFAULT_TIMEOUT_SECONDS, Into::into);
        Model {
            provider: provider.clone(),
            timeout: timeout.unwrap_or(Duration::from_secs(seconds.into())),
            arguments: self.arguments.get(provider.service.name()).cloned().unwrap_or_default(),
        }
    }
}

/// A relative folder is passed over, since it would lead into the checkout.
fn file() -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
    let usual = std::env::home_dir().map(|home| home.join(".config"));
    Some(named.into_iter().chain(usual).find(|folder| folder.is_absolute())?.join("quietclash/models.toml"))
}
