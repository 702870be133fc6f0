//! The model's six BERT layers, on candle. Texts go through end to end, so no time is spent on padding.

use std::path::Path;

use candle_core::safetensors::MmapedSafetensors;
use candle_core::{DType, Device, Error, Module, Result, Tensor};
use candle_nn::{LayerNorm, Linear, VarBuilder, layer_norm, linear, ops};
use rayon::prelude::*;

use super::DIMENSIONS;

const LAYERS: usize = 6;
const HEADS: usize = 12;
const HEAD_SIZE: usize = DIMENSIONS / HEADS;
const INNER: usize = 4 * DIMENSIONS;
const POSITIONS: usize = 512;
const EPSILON: f64 = 1e-12;

pub struct Encoder {
    /// Half of the file is the table of pieces, of which a text needs a few rows.
    file: MmapedSafetensors,
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

struct Layer {
    query_key_value: [Linear; 3],
    attended: (Linear, LayerNorm),
    inner: Linear,
    output: (Linear, LayerNorm),
}

impl Encoder {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: `setup` replaces the file by renaming, and never writes into it.
        let (file, weights) = unsafe {
            (MmapedSafetensors::new(path)?, VarBuilder::from_mmaped_safetensors(&[path], DType::F32, &Device::Cpu)?)
        };
        let first_segment = weights.get((2, DIMENSIONS), "embeddings.token_type_embeddings.weight")?.get(0)?;
        let positions = weights.get((POSITIONS, DIMENSIONS), "embeddings.position_embeddings.weight")?;
        Ok(Self {
            file,
            positions: positions.broadcast_add(&first_segment)?,
            norm: layer_norm(DIMENSIONS, EPSILON, weights.pp("embeddings.LayerNorm"))?,
            layers: (0..LAYERS)
                .into_par_iter()
                .map(|index| Layer::load(weights.pp("encoder.layer").pp(index)))
                .collect::<Result<_>>()?,
        })
    }

    /// The mean of each text's pieces, as a unit vector.
    pub fn encode(&self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        let table = self.file.get("embeddings.word_embeddings.weight")?;
        let rows = texts.iter().flatten().map(|&id| table.data().chunks_exact(4 * DIMENSIONS).nth(id as usize));
        let rows = rows.collect::<Option<Vec<_>>>().ok_or_else(|| Error::msg("a piece is not in the model"))?;
        let pieces = Tensor::from_raw_buffer(&rows.concat(), DType::F32, &[rows.len(), DIMENSIONS], &Device::Cpu)?;

        let lengths: Vec<_> = texts.iter().map(Vec::len).collect();
        let positions = each_text(&lengths, |_, length| self.positions.narrow(0, 0, length))?;
        let mut states = self.norm.forward(&(pieces + positions)?)?;
        for layer in &self.layers {
            states = layer.forward(&states, &lengths)?;
        }
        let sums = each_text(&lengths, |start, length| states.narrow(0, start, length)?.sum_keepdim(0))?;
        sums.broadcast_div(&sums.sqr()?.sum_keepdim(1)?.sqrt()?)?.to_vec2()
    }
}

/// Joins what `work` makes of each text's first row and length.
fn each_text(lengths: &[usize], work: impl Fn(usize, usize) -> Result<Tensor>) -> Result<Tensor> {
    let parts = lengths.iter().enumerate().map(|(index, &length)| work(lengths[..index].iter().sum(), length));
    Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0)
}

impl Layer {
    fn load(weights: VarBuilder) -> Result<Self> {
        let projection = |name| linear(DIMENSIONS, DIMENSIONS, weights.pp("attention.self").pp(name));
        let closing = |width, weights: VarBuilder| -> Result<_> {
            Ok((
                linear(width, DIMENSIONS, weights.pp("dense"))?,
                layer_norm(DIMENSIONS, EPSILON, weights.pp("LayerNorm"))?,
            ))
        };
        Ok(Self {
            query_key_value: [projection("query")?, projection("key")?, projection("value")?],
            attended: closing(DIMENSIONS, weights.pp("attention.output"))?,
            inner: linear(DIMENSIONS, INNER, weights.pp("intermediate.dense"))?,
            output: closing(INNER, weights.pp("output"))?,
        })
    }

    fn forward(&self, states: &Tensor, lengths: &[usize]) -> Result<Tensor> {
        let [query, key, value] = self.query_key_value.each_ref().map(|projection| projection.forward(states));
        let (query, key, value) = (query?, key?, value?);
        let attended = each_text(lengths, |start, length| {
            let heads = |all: &Tensor| {
                all.narrow(0, start, length)?.reshape((length, HEADS, HEAD_SIZE))?.transpose(0, 1)?.contiguous()
            };
            let scores = (heads(&query)?.matmul(&heads(&key)?.t()?)? / (HEAD_SIZE as f64).sqrt())?;
            ops::softmax_last_dim(&scores)?.matmul(&heads(&value)?)?.transpose(0, 1)?.reshape((length, DIMENSIONS))
        })?;
        let close = |(dense, norm): &(Linear, LayerNorm), new: &Tensor, old: &Tensor| {
            norm.forward(&(dense.forward(new)? + old)?)
        };
        let states = close(&self.attended, &attended, states)?;
        close(&self.output, &self.inner.forward(&states)?.gelu_erf()?, &states)
    }
}
