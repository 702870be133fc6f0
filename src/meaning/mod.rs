//! Sentence embeddings from all-MiniLM-L6-v2, computed in this process. Nothing here downloads.

mod encoder;
mod pieces;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use self::encoder::Encoder;
use self::pieces::Vocabulary;
use crate::error::{Error, Result};

pub const NAME: &str = "all-MiniLM-L6-v2";
pub const WEIGHTS: &str = "model.safetensors";
pub const VOCABULARY: &str = "vocab.txt";
pub const DIMENSIONS: usize = 384;
/// A part of a unit vector is seldom over a third, so this fills a byte's range.
const SCALE: f32 = 400.0;

pub struct Model {
    vocabulary: Vocabulary,
    encoder: Encoder,
}

/// `$QUIETCLASH_MODEL`, or where `quietclash setup` puts it.
pub fn folder() -> Result<PathBuf> {
    match std::env::var_os("QUIETCLASH_MODEL").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(folder.into()),
        None => Ok(crate::setup::data_folder()?.join(NAME)),
    }
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let unusable = |error: &dyn std::fmt::Display| {
            let hint =
                format!("Run `quietclash setup --only-model`, or give a folder with its {WEIGHTS} and {VOCABULARY}.");
            Error::refused(format!("{} does not hold {NAME}: {error}", folder.display()), hint)
        };
        let words = std::fs::read_to_string(folder.join(VOCABULARY)).map_err(|error| unusable(&error))?;
        let (vocabulary, encoder) = rayon::join(|| Vocabulary::new(&words), || Encoder::load(&folder.join(WEIGHTS)));
        let vocabulary = vocabulary.ok_or_else(|| unusable(&"the vocabulary is another model's"))?;
        Ok(Self { vocabulary, encoder: encoder.map_err(|error| unusable(&error))? })
    }

    /// Loaded on first use. A server that started before the model was installed finds it later.
    pub fn installed() -> Option<Arc<Self>> {
        static LOADED: Mutex<Option<Arc<Model>>> = Mutex::new(None);
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        if loaded.is_none() {
            *loaded = folder()
                .and_then(|folder| Self::load(&folder))
                .inspect_err(|error| tracing::debug!(%error))
                .ok()
                .map(Arc::new);
        }
        loaded.clone()
    }

    /// One vector of [`DIMENSIONS`] signed bytes for each text, end to end.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<u8>> {
        let pieces: Vec<_> = texts.iter().map(|text| self.vocabulary.encode(text)).collect();
        let vectors = self.encoder.encode(&pieces);
        let vectors =
            vectors.map_err(|error| Error::io("cannot run the embedding model")(std::io::Error::other(error)))?;
        Ok(vectors.iter().flatten().map(|part| (part * SCALE).round() as i8 as u8).collect())
    }
}

/// The cosine of two vectors.
pub fn similarity(one: &[u8], other: &[u8]) -> f32 {
    let products = one.iter().zip(other).map(|(one, other)| i32::from(*one as i8) * i32::from(*other as i8));
    products.fold(0, i32::wrapping_add) as f32 / (SCALE * SCALE)
}
