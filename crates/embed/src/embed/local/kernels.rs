//! The arithmetic of a transformer, with a token in each SIMD lane.
//!
//! A matrix library wants both operands packed, and packing the weights takes longer than embedding
//! a query. With tokens in the lanes, a weight is only ever *broadcast*, which works from wherever
//! it lies in the mapped file, and each kernel writes its result in the order that the next one
//! reads. So nothing is packed or transposed, and no sum runs across lanes: a token's result is the
//! same, to the bit, whatever is beside it.
//!
//! Whatever takes an [`Isa`] must be inlined into [`SimdOp::eval`], closures too, as only there is
//! it compiled for the processor's own instructions. Hence the indices: builds without link-time
//! optimisation leave `zip` as a call, which forces the sums out of their registers.

#![allow(clippy::needless_range_loop)]

use std::ops::Range;

use rten_simd::ops::{FloatOps, NumOps};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Exp, Gelu};

/// The tokens of a panel: one AVX-512 register, two of AVX2, or four of NEON.
pub const LANES: usize = 16;
/// The features of one attention head.
const HEAD: usize = 32;
/// The rows of weights in one tile. With four registers for each that makes 24 sums, where there
/// are 32 registers, and with two it makes 12 of AVX2's 16.
const ROWS: usize = 6;
/// Enough independent sums to hide the latency of a multiply-add.
const SUMS: usize = 8;
const EPSILON: f32 = 1e-12;
/// A score this far below the best counts for nothing. Lower ones would give denormal floats, which
/// some processors take a hundred times longer over.
const LOWEST_SCORE: f32 = -60.0;

/// One feature of [`LANES`] tokens, in one cache line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Lanes(pub [f32; LANES]);

/// All `N` features of [`LANES`] tokens.
pub type Panel<const N: usize> = [Lanes; N];

pub fn zeros<const N: usize>(panels: usize) -> Vec<Panel<N>> {
    vec![[Lanes::default(); N]; panels]
}

/// The panels that hold these tokens.
pub fn panels_of(tokens: &Range<usize>) -> Range<usize> {
    tokens.start / LANES..tokens.end.div_ceil(LANES)
}

/// `out += weight · x + bias`
pub struct Dense<'a, const IN: usize, const OUT: usize> {
    pub weight: &'a [[f32; IN]],
    pub bias: &'a [f32],
    pub x: &'a [Panel<IN>],
    pub out: &'a mut [Panel<OUT>],
}

impl<const IN: usize, const OUT: usize> SimdOp for Dense<'_, IN, OUT> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(mut self, isa: I) {
        const { assert!(OUT.is_multiple_of(ROWS) && IN.is_multiple_of(2)) };
        for row in (0..OUT).step_by(ROWS) {
            let mut panel = 0;
            while panel < self.x.len() {
                panel += match (LANES / isa.f32().len(), self.x.len() - panel) {
                    (1, 1) => self.tile::<I, 1>(isa, row, panel),
                    (1, 2) | (2, _) => self.tile::<I, 2>(isa, row, panel),
                    (1, 3) => self.tile::<I, 3>(isa, row, panel),
                    _ => self.tile::<I, 4>(isa, row, panel),
                };
            }
        }
    }
}

impl<const IN: usize, const OUT: usize> Dense<'_, IN, OUT> {
    /// Works out [`ROWS`] features for `WIDTH` registers of tokens. Returns how many panels that
    /// is.
    #[inline(always)]
    fn tile<I: Isa, const WIDTH: usize>(&mut self, isa: I, row: usize, panel: usize) -> usize {
        let ops = isa.f32();
        let panels = WIDTH * ops.len() / LANES;
        let place = |register: usize| (register * ops.len() / LANES, register * ops.len() % LANES);
        let (weight, bias) = (&self.weight[row..][..ROWS], &self.bias[row..][..ROWS]);
        let (x, out) = (&self.x[panel..][..panels], &mut self.out[panel..][..panels]);
        let next_weights = weight.as_flattened().as_ptr_range().end;

        let mut sums = [[ops.splat(0.0); WIDTH]; ROWS];
        for pair in 0..IN / 2 {
            // A row is too short for the processor to see it coming.
            ops.prefetch(next_weights.wrapping_add(2 * pair * ROWS));
            for input in [2 * pair, 2 * pair + 1] {
                let mut tokens = [ops.splat(0.0); WIDTH];
                for register in 0..WIDTH {
                    let (panel, lane) = place(register);
                    tokens[register] = ops.load(&x[panel][input].0[lane..]);
                }
                for n in 0..ROWS {
                    let weight = ops.splat(weight[n][input]);
                    for register in 0..WIDTH {
                        let sum = &mut sums[n][register];
                        *sum = ops.mul_add(weight, tokens[register], *sum);
                    }
                }
            }
        }
        for n in 0..ROWS {
            for register in 0..WIDTH {
                let (panel, lane) = place(register);
                let out = &mut out[panel][row + n].0[lane..];
                let sum = ops.add(sums[n][register], ops.splat(bias[n]));
                ops.store(ops.add(ops.load(out), sum), out);
            }
        }
        panels
    }
}

/// GELU, in place.
pub struct Activate<'a>(pub &'a mut [Lanes]);

impl SimdOp for Activate<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        for feature in self.0 {
            for x in feature.0.chunks_exact_mut(ops.len()) {
                ops.store(Gelu {}.eval(isa, ops.load(x)), x);
            }
        }
    }
}

/// Layer norm, in place.
pub struct Normalize<'a> {
    pub weight: &'a [f32],
    pub bias: &'a [f32],
    pub x: &'a mut [Lanes],
}

impl SimdOp for Normalize<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let features = ops.splat(self.x.len() as f32);
        for lane in (0..LANES / ops.len()).map(|register| register * ops.len()) {
            let (mut sum, mut squares) = (ops.splat(0.0), ops.splat(0.0));
            for x in &*self.x {
                sum = ops.add(sum, ops.load(&x.0[lane..]));
            }
            let mean = ops.div(sum, features);
            for x in &*self.x {
                let deviation = ops.sub(ops.load(&x.0[lane..]), mean);
                squares = ops.mul_add(deviation, deviation, squares);
            }
            let mut variances = [0.0; LANES];
            ops.store(ops.div(squares, features), &mut variances);
            let scale = ops.load(&variances.map(|variance| (variance + EPSILON).sqrt().recip()));
            for ((x, &weight), &bias) in self.x.iter_mut().zip(self.weight).zip(self.bias) {
                let x = &mut x.0[lane..];
                let normal = ops.mul(ops.sub(ops.load(x), mean), scale);
                ops.store(ops.mul_add(normal, ops.splat(weight), ops.splat(bias)), x);
            }
        }
    }
}

/// Multi-head attention to one text, for those of its tokens that are in one panel.
pub struct Attend<'a, const N: usize> {
    /// The text's tokens, counted from the start of `keys` and `values`.
    pub text: Range<usize>,
    pub keys: &'a [Panel<N>],
    pub values: &'a [Panel<N>],
    /// The panel's place among those.
    pub panel: usize,
    /// Its queries, which the text's tokens exchange for their contexts. The other lanes stay.
    pub x: &'a mut Panel<N>,
}

impl<const N: usize> SimdOp for Attend<'_, N> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let ops = isa.f32();
        let panels = panels_of(&self.text);
        let (keys, values) = (&self.keys[panels.clone()], &self.values[panels.clone()]);
        let before = panels.start * LANES;
        let text = self.text.start - before..self.text.end - before;
        let mut scores = vec![ops.splat(0.0); keys.len() * LANES];

        for lane in (0..LANES / ops.len()).map(|register| register * ops.len()) {
            let first = self.panel * LANES + lane;
            let lanes_before = |token: usize| token.saturating_sub(first).min(ops.len());
            let (from, to) = (lanes_before(self.text.start), lanes_before(self.text.end));
            if from == to {
                continue;
            }
            let (from, to) = (ops.first_n_mask(from), ops.first_n_mask(to));
            for (head, x) in self.x.as_chunks_mut::<HEAD>().0.iter_mut().enumerate() {
                for group in text.start / SUMS..text.end.div_ceil(SUMS) {
                    let (panel, key) = (group * SUMS / LANES, group * SUMS % LANES);
                    let mut sums = [ops.splat(0.0); SUMS];
                    let keys = &keys[panel][head * HEAD..][..HEAD];
                    for feature in 0..HEAD {
                        let query = ops.load(&x[feature].0[lane..]);
                        for n in 0..SUMS {
                            let key = ops.splat(keys[feature].0[key + n]);
                            sums[n] = ops.mul_add(key, query, sums[n]);
                        }
                    }
                    scores[group * SUMS..][..SUMS].copy_from_slice(&sums);
                }
                let total = exponentiate(isa, &mut scores[text.clone()]);
                for (group, x) in x.as_chunks_mut::<SUMS>().0.iter_mut().enumerate() {
                    let mut sums = [ops.splat(0.0); SUMS];
                    for token in text.clone() {
                        let values = &values[token / LANES][head * HEAD + group * SUMS..][..SUMS];
                        for n in 0..SUMS {
                            let value = ops.splat(values[n].0[token % LANES]);
                            sums[n] = ops.mul_add(value, scores[token], sums[n]);
                        }
                    }
                    for n in 0..SUMS {
                        let x = &mut x[n].0[lane..];
                        let (query, context) = (ops.load(x), ops.div(sums[n], total));
                        ops.store(ops.select(query, ops.select(context, query, to), from), x);
                    }
                }
            }
        }
    }
}

/// The softmax of scaled scores, but for its division. Returns the divisor.
#[inline(always)]
fn exponentiate<I: Isa>(isa: I, scores: &mut [I::F32]) -> I::F32 {
    let ops = isa.f32();
    let (mut best, mut total) = (ops.splat(f32::MIN), ops.splat(0.0));
    for &score in &*scores {
        best = ops.max(best, score);
    }
    let scale = ops.splat((HEAD as f32).sqrt().recip());
    for score in scores {
        let below = ops.mul(ops.sub(*score, best), scale);
        *score = Exp::apply(isa, ops.max(below, ops.splat(LOWEST_SCORE)));
        total = ops.add(total, *score);
    }
    total
}

/// The tests of the whole model reach only the best instructions that a machine has. These hold
/// each width of register against the textbook.
#[cfg(test)]
mod tests {
    use rten_simd::isa::GenericIsa;

    use super::*;

    const N: usize = 2 * HEAD;
    const PANELS: usize = 7;

    macro_rules! on_each_isa {
        ($check:ident) => {
            $check(GenericIsa::new());
            #[cfg(target_arch = "x86_64")]
            {
                rten_simd::isa::Avx2Isa::new().map($check);
                rten_simd::isa::Avx512Isa::new().map($check);
            }
            #[cfg(target_arch = "aarch64")]
            rten_simd::isa::ArmNeonIsa::new().map($check);
        };
    }

    fn noise(seed: usize) -> f32 {
        ((seed * seed % 1009) as f32).sin()
    }

    fn panels<const N: usize>(seed: usize) -> Vec<Panel<N>> {
        let mut panels = zeros(PANELS);
        let values = panels.iter_mut().flatten().flat_map(|lanes| &mut lanes.0);
        values.zip(seed..).for_each(|(x, seed)| *x = noise(seed));
        panels
    }

    fn token<const N: usize>(x: &[Panel<N>], token: usize) -> [f32; N] {
        x[token / LANES].map(|feature| feature.0[token % LANES])
    }

    fn dot(a: &[f32], b: &[f32]) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    #[track_caller]
    fn assert_close(ours: f32, expected: f32) {
        assert!((ours - expected).abs() < 1e-4, "{ours} is not {expected}");
    }

    #[test]
    fn a_dense_layer_is_right_for_any_number_of_panels() {
        fn check(isa: impl Isa) {
            const OUT: usize = 2 * ROWS;
            let weight: Vec<f32> = (0..OUT * N).map(noise).collect();
            let (weight, _) = weight.as_chunks::<N>();
            let bias = &std::array::from_fn::<_, OUT, _>(noise);
            let (x, before) = (panels::<N>(1), panels::<OUT>(2));
            for count in 0..=PANELS {
                let (x, out) = (&x[..count], &mut before[..count].to_vec());
                Dense {
                    weight,
                    bias,
                    x,
                    out,
                }
                .eval(isa);
                for (n, row) in (0..count * LANES).flat_map(|n| (0..OUT).map(move |r| (n, r))) {
                    let added = dot(&weight[row], &token(x, n)) + bias[row];
                    assert_close(token(out, n)[row], token(&before, n)[row] + added);
                }
            }
        }
        on_each_isa!(check);
    }

    #[test]
    fn each_token_is_normalised_by_itself() {
        fn check(isa: impl Isa) {
            let (before, mut after) = (panels::<N>(1), panels::<N>(1));
            let (weight, bias, x) = (&[2.0; N], &[0.5; N], &mut after[0]);
            Normalize { weight, bias, x }.eval(isa);
            for n in 0..LANES {
                let mean = token(&before, n).iter().sum::<f32>() / N as f32;
                let centred = token(&before, n).map(|x| x - mean);
                let deviation = (dot(&centred, &centred) / N as f32).sqrt();
                for (ours, x) in token(&after, n).into_iter().zip(centred) {
                    assert_close(ours, x / deviation * 2.0 + 0.5);
                }
            }
        }
        on_each_isa!(check);
    }

    #[test]
    fn attention_keeps_to_its_text_wherever_that_lies() {
        fn check(isa: impl Isa) {
            let (queries, keys, values) = (panels::<N>(1), &panels::<N>(2), &panels::<N>(3));
            for text in [0..16, 3..5, 15..17, 21..90, 105..112] {
                let mut after = queries.clone();
                for (panel, x) in after.iter_mut().enumerate() {
                    let text = text.clone();
                    Attend {
                        text,
                        keys,
                        values,
                        panel,
                        x,
                    }
                    .eval(isa);
                }
                for n in 0..PANELS * LANES {
                    let (query, ours) = (token(&queries, n), token(&after, n));
                    if !text.contains(&n) {
                        assert_eq!(ours, query);
                        continue;
                    }
                    for (feature, ours) in ours.into_iter().enumerate() {
                        let head = feature / HEAD * HEAD;
                        let score = |key| dot(&query[head..][..HEAD], &token(keys, key)[head..]);
                        let share = |key| (score(key) / (HEAD as f32).sqrt()).exp();
                        let mixed = text.clone().map(|n| share(n) * token(values, n)[feature]);
                        let total: f32 = text.clone().map(share).sum();
                        assert_close(ours, mixed.sum::<f32>() / total);
                    }
                }
            }
        }
        on_each_isa!(check);
    }
}
