//! MiniLM's forward pass, on rten's matrix and vector kernels.
//!
//! A general runtime spends most of a cold start parsing the graph, then copying and packing the
//! weights. Here there is nothing to prepare. Activations have a row per feature and a *column per
//! token*, so a layer computes `W · x`: the weights are the left operand, which the kernels read
//! straight from the mapped file, and only the few tokens get packed.
//!
//! Several texts run side by side as adjacent columns, so there is no padding and no mask, and a
//! text's vector does not depend on its neighbours.

use std::io;
use std::ops::Range;

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::prelude::*;
use rten_tensor::{Matrix, NdTensor};
use rten_vecmath::{Gelu, Softmax};

use super::weights::{Tensor, Weights};

pub const VOCABULARY: usize = 30_522;
const POSITIONS: usize = 512;
const SEGMENTS: usize = 2;
const LAYERS: usize = 6;
const HIDDEN: usize = 384;
const INTERMEDIATE: usize = 1536;
const HEAD: usize = 32;
const EPSILON: f32 = 1e-12;

/// `[features, tokens]`
type Activations = NdTensor<f32, 2>;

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

        let mut x = self.normalize(&self.norm, self.look_up(texts, tokens));
        for layer in &self.layers {
            let [query, key, value] =
                [&layer.query, &layer.key, &layer.value].map(|dense| self.dense(dense, &x));
            let context = attend(&query, &key, &value, &spans);
            x = self.add_dense(&layer.attention_out, &context, x);
            x = self.normalize(&layer.attention_norm, x);

            let mut wide = self.dense(&layer.expand, &x);
            Gelu {}.map_mut(floats(&mut wide));
            x = self.add_dense(&layer.contract, &wide, x);
            x = self.normalize(&layer.out_norm, x);
        }

        let x = floats(&mut x);
        let mean = |span: &Range<usize>| {
            x.chunks_exact(tokens)
                .map(|row| row[span.clone()].iter().sum::<f32>() / span.len() as f32)
                .collect()
        };
        spans.iter().map(mean).collect()
    }

    fn look_up(&self, texts: &[Vec<u32>], tokens: usize) -> Activations {
        let row = |table: &Tensor, n: usize| &self.weights[table][n * HIDDEN..][..HIDDEN];
        let segment = row(&self.segments, 0);
        let mut x = vec![0.0; HIDDEN * tokens];
        let ids = texts.iter().flat_map(|ids| ids.iter().enumerate());
        for (column, (position, &id)) in ids.enumerate() {
            let (word, position) = (
                row(&self.words, id as usize),
                row(&self.positions, position),
            );
            for feature in 0..HIDDEN {
                x[feature * tokens + column] = word[feature] + segment[feature] + position[feature];
            }
        }
        Activations::from_data([HIDDEN, tokens], x)
    }

    /// `W · x + b`
    fn dense(&self, dense: &Affine, x: &Activations) -> Activations {
        let outputs = self.weights[&dense.bias].len();
        self.add_dense(dense, x, Activations::zeros([outputs, x.size(1)]))
    }

    /// `W · x + b + residual`
    fn add_dense(&self, dense: &Affine, x: &Activations, mut residual: Activations) -> Activations {
        let weight = Matrix::from_data([residual.size(0), x.size(0)], &self.weights[&dense.weight]);
        let options = GemmOptions {
            beta: 1.0,
            bias: Some(BiasVector::Column(&self.weights[&dense.bias])),
            ..GemmOptions::default()
        };
        multiply(floats(&mut residual), weight, x.view(), options);
        residual
    }

    /// Layer norm. Every loop runs along a row, where the compiler can vectorise it.
    fn normalize(&self, norm: &Affine, mut x: Activations) -> Activations {
        let tokens = x.size(1);
        let data = floats(&mut x);
        let mut means = vec![0.0; tokens];
        for row in data.chunks_exact(tokens) {
            for (mean, value) in means.iter_mut().zip(row) {
                *mean += value * (1.0 / HIDDEN as f32);
            }
        }
        let mut squares = vec![0.0; tokens];
        for row in data.chunks_exact_mut(tokens) {
            for ((value, mean), square) in row.iter_mut().zip(&means).zip(&mut squares) {
                *value -= mean;
                *square += *value * *value;
            }
        }
        let scales: Vec<f32> = squares
            .iter()
            .map(|square| (square / HIDDEN as f32 + EPSILON).sqrt().recip())
            .collect();
        let affine = self.weights[&norm.weight]
            .iter()
            .zip(&self.weights[&norm.bias]);
        for (row, (weight, bias)) in data.chunks_exact_mut(tokens).zip(affine) {
            for (value, scale) in row.iter_mut().zip(&scales) {
                *value = *value * scale * weight + bias;
            }
        }
        x
    }
}

/// Multi-head attention, within each text's span of columns.
fn attend(
    query: &Activations,
    key: &Activations,
    value: &Activations,
    spans: &[Range<usize>],
) -> Activations {
    let tokens = query.size(1);
    let mut context = vec![0.0; HIDDEN * tokens];
    for span in spans {
        let n = span.len();
        let (mut scores, mut mixed) = (vec![0.0; n * n], vec![0.0; HEAD * n]);
        for (head, context) in context.chunks_exact_mut(HEAD * tokens).enumerate() {
            let block = (head * HEAD..(head + 1) * HEAD, span.clone());
            let [query, key, value] = [query, key, value].map(|x| x.slice(block.clone()));

            let scaled = GemmOptions {
                alpha: (HEAD as f32).sqrt().recip(),
                ..GemmOptions::default()
            };
            multiply(&mut scores, query.transposed(), key, scaled);
            for row in scores.chunks_exact_mut(n) {
                Softmax::new_mut(row).dispatch();
            }
            let shares = Matrix::from_data([n, n], scores.as_slice());
            multiply(
                &mut mixed,
                value,
                shares.transposed(),
                GemmOptions::default(),
            );
            for (row, mixed) in context.chunks_exact_mut(tokens).zip(mixed.chunks_exact(n)) {
                row[span.clone()].copy_from_slice(mixed);
            }
        }
    }
    Activations::from_data([HIDDEN, tokens], context)
}

fn multiply(out: &mut [f32], a: Matrix, b: Matrix, options: GemmOptions<f32, f32, f32>) {
    GemmExecutor::new()
        .gemm(
            out,
            GemmInputA::Unpacked(a),
            GemmInputB::Unpacked(b),
            options,
        )
        .expect("the shapes follow from this file's constants");
}

fn floats(x: &mut Activations) -> &mut [f32] {
    x.data_mut().expect("activations are contiguous")
}
