//! Installs the embedding model, from Hugging Face or from a folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::meaning::{self, Model, VOCABULARY, WEIGHTS};

const HUB: &str = "https://huggingface.co";
const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// Each file, with its BLAKE3 hash. Stored vectors are only comparable if every machine has the same weights.
const FILES: [(&str, &str); 2] = [
    (VOCABULARY, "29a772c92cf4b7bc8f4c52d801f03d36ad8528ef964f856dadc4c4e7cb14e451"),
    (WEIGHTS, "8087e9bf97c265f8435ed268733ecf3791825ad24850fd5d84d89e32ee3a589a"),
];
const LARGEST_FILE: u64 = 128 << 20;
const HINT: &str = "Until then entries are matched by their words. Try `quietclash setup --only-model` again, or \
                    add `--model DIR` for a copy of sentence-transformers/all-MiniLM-L6-v2.";

/// Returns what was done, in a sentence. Without `source`, a model that is already there is kept.
pub fn install_model(source: Option<&Path>) -> Result<String> {
    let folder = meaning::folder()?;
    if source.is_some() || Model::load(&folder).is_err() {
        let unwritable = || Error::io(format!("cannot write to {}", folder.display()));
        let draft = fs::create_dir_all(&folder).and_then(|()| tempfile::tempdir_in(&folder)).map_err(unwritable())?;
        for (name, hash) in FILES {
            let copy = draft.path().join(name);
            let copied =
                open(source, name).and_then(|from| io::copy(&mut from.take(LARGEST_FILE), &mut File::create(&copy)?));
            let found = copied.and_then(|_| Ok(blake3::Hasher::new().update_reader(File::open(&copy)?)?.finalize()));
            let found =
                found.map_err(|error| Error::refused(format!("cannot get the model's {name}: {error}"), HINT))?;
            if found.to_hex().as_str() != hash {
                return Err(Error::refused(format!("that {name} is not the one of {MODEL}"), HINT));
            }
        }
        FILES
            .iter()
            .try_for_each(|(name, _)| fs::rename(draft.path().join(name), folder.join(name)))
            .map_err(unwritable())?;
    }
    Ok(format!("The model for matching by meaning is in {}.", folder.display()))
}

/// A folder that `QUIETCLASH_MODEL` names is the user's, and stays.
pub fn remove_model() -> Result<()> {
    let folder = super::data_folder()?.join(meaning::NAME);
    match fs::remove_dir_all(&folder) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(Error::io(format!("cannot remove {}", folder.display()))(error))
        }
        _ => Ok(()),
    }
}

fn open(source: Option<&Path>, name: &str) -> io::Result<Box<dyn Read>> {
    if let Some(folder) = source {
        return Ok(Box::new(File::open(folder.join(name))?));
    }
    let config =
        ureq::Agent::config_builder().tls_config(crate::tls::config()).timeout_connect(Some(Duration::from_secs(15)));
    let agent = config.timeout_global(Some(Duration::from_secs(30 * 60))).build().new_agent();
    let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty()).unwrap_or(HUB.into());
    let response = agent.get(format!("{}/{MODEL}/resolve/main/{name}", hub.trim_end_matches('/'))).call();
    Ok(Box::new(response.map_err(ureq::Error::into_io)?.into_body().into_reader()))
}
