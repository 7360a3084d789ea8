//! Chooses the cosine from which a hit is not weak, by five-fold cross-validation.

use crate::{Outcome, mean};

const FOLDS: usize = 5;

/// Of one hit.
pub struct Signs {
    pub is_right: bool,
    /// Its words convince, whatever its cosine.
    pub has_words: bool,
    /// As a share of the way from the embedder's baseline to 1.
    pub cosine: f32,
}

/// The shares of unrelated questions that get nothing, and of the others that get the right hit first.
fn shares<'o>(judged: impl Iterator<Item = (&'o Outcome, f32)> + Clone) -> [f64; 2] {
    [false, true].map(|answerable| {
        let own = judged.clone().filter(|(it, _)| it.answerable == answerable);
        mean(own.map(|(outcome, bar)| {
            let shown = outcome
                .hits
                .iter()
                .find(|hit| hit.has_words || hit.cosine >= bar);
            shown.map_or(!answerable, |hit| hit.is_right)
        }))
    })
}

/// Each fold is judged by the bar with which the two shares add up to most on the other folds.
pub fn cross_validate(outcomes: &[Outcome]) {
    let bars: Vec<f32> = (0..FOLDS)
        .map(|fold| {
            let others = outcomes
                .iter()
                .enumerate()
                .filter(|(n, _)| n % FOLDS != fold);
            let merit = |bar| {
                shares(others.clone().map(|(_, it)| (it, bar)))
                    .iter()
                    .sum::<f64>()
            };
            let candidates = (20..=50_u8).map(|percent| f32::from(percent) / 100.0);
            candidates
                .max_by(|&a, &b| merit(a).total_cmp(&merit(b)))
                .unwrap_or_default()
        })
        .collect();
    let [quiet, right] = shares(outcomes.iter().zip(bars.iter().copied().cycle()));
    println!("Bars chosen: {bars:?}. Held out: quiet {quiet:.3}, right state first {right:.3}");
}
