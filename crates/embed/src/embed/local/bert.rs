//! MiniLM's forward pass.
//!
//! A general runtime spends most of a cold start parsing the graph, then copying and packing the
//! weights. From start to first vector, on one thread, `rten` 0.28 took 128 ms, `candle` 0.11 took
//! 143 ms and `tract` 0.23 took 332 ms, and a whole cold search may take 60 ms. Here there is
//! nothing to prepare: the [kernels](super::kernels) read the mapped file.
//!
//! Texts run end to end as one row of tokens, so none is padded. That row is cut into strips
//! without regard to where texts end, and threads share the strips. They wait for each other in
//! each layer, since attention needs the keys and values of a whole text.

use std::io;
use std::ops::Range;

use rayon::prelude::*;
use rten_simd::SimdOp;

use super::kernels::{Activate, Attend, Dense, LANES, Normalize, Panel, panels_of, zeros};
use super::weights::{Tensor, Weights};

pub const VOCABULARY: usize = 30_522;
const POSITIONS: usize = 512;
const SEGMENTS: usize = 2;
const LAYERS: usize = 6;
const HIDDEN: usize = 384;
const INTERMEDIATE: usize = 1536;
/// The panels that one thread takes through a layer at a time. They stay in its own cache, and are
/// enough work to hide the fetching of the weights.
const STRIP: usize = 4;

pub struct Bert {
    weights: Weights,
    words: Tensor,
    positions: Tensor,
    segments: Tensor,
    norm: Affine,
    layers: Vec<Layer>,
}

struct Layer {
    query: Affine,
    key: Affine,
    value: Affine,
    attention_out: Affine,
    attention_norm: Affine,
    expand: Affine,
    contract: Affine,
    out_norm: Affine,
}

/// The parameters of a dense layer or of a layer norm.
struct Affine {
    weight: Tensor,
    bias: Tensor,
}

impl Bert {
    pub fn new(weights: Weights) -> io::Result<Self> {
        let affine = |name: &str, outputs: usize, inputs: usize| {
            io::Result::Ok(Affine {
                weight: weights.tensor(&format!("{name}.weight"), outputs * inputs)?,
                bias: weights.tensor(&format!("{name}.bias"), outputs)?,
            })
        };
        let layer = |n: usize| {
            let part = |name, outputs, inputs| {
                affine(&format!("encoder.layer.{n}.{name}"), outputs, inputs)
            };
            io::Result::Ok(Layer {
                query: part("attention.self.query", HIDDEN, HIDDEN)?,
                key: part("attention.self.key", HIDDEN, HIDDEN)?,
                value: part("attention.self.value", HIDDEN, HIDDEN)?,
                attention_out: part("attention.output.dense", HIDDEN, HIDDEN)?,
                attention_norm: part("attention.output.LayerNorm", HIDDEN, 1)?,
                expand: part("intermediate.dense", INTERMEDIATE, HIDDEN)?,
                contract: part("output.dense", HIDDEN, INTERMEDIATE)?,
                out_norm: part("output.LayerNorm", HIDDEN, 1)?,
            })
        };
        let table = |name: &str, rows: usize| {
            weights.tensor(
                &format!("embeddings.{name}_embeddings.weight"),
                rows * HIDDEN,
            )
        };
        Ok(Self {
            words: table("word", VOCABULARY)?,
            positions: table("position", POSITIONS)?,
            segments: table("token_type", SEGMENTS)?,
            norm: affine("embeddings.LayerNorm", HIDDEN, 1)?,
            layers: (0..LAYERS).map(layer).collect::<io::Result<_>>()?,
            weights,
        })
    }

    /// The mean of each text's token vectors.
    pub fn embed(&self, texts: &[Vec<u32>]) -> Vec<Vec<f32>> {
        let mut tokens = 0;
        let spans: Vec<Range<usize>> = texts
            .iter()
            .map(|ids| {
                tokens += ids.len();
                tokens - ids.len()..tokens
            })
            .collect();

        // As one block, which an allocator keeps for the next pass where it would give three back.
        let panels = tokens.div_ceil(LANES);
        let mut memory = zeros(3 * panels);
        let (x, rest) = memory.split_at_mut(panels);
        let (keys, values) = rest.split_at_mut(panels);
        self.look_up(texts, x);
        for layer in &self.layers {
            for (dense, out) in [(&layer.key, &mut *keys), (&layer.value, &mut *values)] {
                each_strip(out, |first, out| {
                    out.as_flattened_mut().fill(Default::default());
                    self.add_dense(dense, &x[first..][..out.len()], out);
                });
            }
            each_strip(x, |first, x| {
                let mut context = self.dense(&layer.query, x);
                for (panel, x) in (first..).zip(&mut context) {
                    attend(&spans, keys, values, panel, x);
                }
                self.add_dense(&layer.attention_out, &context, x);
                self.normalize(&layer.attention_norm, x);

                let mut wide = self.dense::<HIDDEN, INTERMEDIATE>(&layer.expand, x);
                Activate(wide.as_flattened_mut()).dispatch();
                self.add_dense(&layer.contract, &wide, x);
                self.normalize(&layer.out_norm, x);
            });
        }
        spans.into_iter().map(|span| mean(x, span)).collect()
    }

    fn look_up(&self, texts: &[Vec<u32>], x: &mut [Panel<HIDDEN>]) {
        let row = |table: &Tensor, n: usize| &self.weights[table][n * HIDDEN..][..HIDDEN];
        let segment = row(&self.segments, 0);
        let ids = texts.iter().flat_map(|ids| ids.iter().enumerate());
        for (token, (position, &id)) in ids.enumerate() {
            let word = row(&self.words, id as usize);
            let position = row(&self.positions, position);
            for (n, feature) in x[token / LANES].iter_mut().enumerate() {
                feature.0[token % LANES] = word[n] + segment[n] + position[n];
            }
        }
        self.normalize(&self.norm, x);
    }

    fn dense<const IN: usize, const OUT: usize>(
        &self,
        dense: &Affine,
        x: &[Panel<IN>],
    ) -> Vec<Panel<OUT>> {
        let mut out = zeros(x.len());
        self.add_dense(dense, x, &mut out);
        out
    }

    fn add_dense<const IN: usize, const OUT: usize>(
        &self,
        dense: &Affine,
        x: &[Panel<IN>],
        out: &mut [Panel<OUT>],
    ) {
        let (weight, _) = self.weights[&dense.weight].as_chunks();
        let bias = &self.weights[&dense.bias];
        Dense {
            weight,
            bias,
            x,
            out,
        }
        .dispatch();
    }

    fn normalize(&self, norm: &Affine, panels: &mut [Panel<HIDDEN>]) {
        let (weight, bias) = (&self.weights[&norm.weight], &self.weights[&norm.bias]);
        for x in panels {
            Normalize { weight, bias, x }.dispatch();
        }
    }
}

/// Runs `work` on each strip, with the place of its first panel. Up to 64 tokens start no thread.
fn each_strip(panels: &mut [Panel<HIDDEN>], work: impl Fn(usize, &mut [Panel<HIDDEN>]) + Sync) {
    if panels.len() <= STRIP {
        return work(0, panels);
    }
    let strips = panels.par_chunks_mut(STRIP).with_max_len(1).enumerate();
    strips.for_each(|(nth, strip)| work(nth * STRIP, strip));
}

/// Turns the queries of one panel into contexts, each token attending to its own text.
fn attend(
    texts: &[Range<usize>],
    keys: &[Panel<HIDDEN>],
    values: &[Panel<HIDDEN>],
    panel: usize,
    x: &mut Panel<HIDDEN>,
) {
    for text in texts.iter().filter(|text| panels_of(text).contains(&panel)) {
        let text = text.clone();
        Attend {
            text,
            keys,
            values,
            panel,
            x,
        }
        .dispatch();
    }
}

fn mean(x: &[Panel<HIDDEN>], tokens: Range<usize>) -> Vec<f32> {
    let sum = |feature: usize| -> f32 {
        let of_token = |token: usize| x[token / LANES][feature].0[token % LANES];
        tokens.clone().map(of_token).sum()
    };
    (0..HIDDEN).map(|n| sum(n) / tokens.len() as f32).collect()
}
