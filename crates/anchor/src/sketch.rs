//! A 32-byte summary of a long text, from which its likeness to another can be estimated.
//!
//! This is one-permutation MinHash over pairs of neighbouring words, keeping a byte per bin.

use crate::tokens::Token;

const BINS: usize = 32;
const EMPTY: u8 = 0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sketch(pub [u8; BINS]);

impl Sketch {
    pub fn of(tokens: &[Token]) -> Self {
        let words = || tokens.iter().filter(|token| token.is_word());
        let mut least = [u64::MAX; BINS];
        for (word, next) in words().zip(words().skip(1)) {
            let hash = word.pair(next);
            let bin = &mut least[(hash % BINS as u64) as usize];
            *bin = hash.min(*bin);
        }
        Self(least.map(|hash| match hash {
            u64::MAX => EMPTY,
            _ => ((hash >> 8) as u8).max(1),
        }))
    }

    /// Estimates the share of word pairs that the two have in common (Dice's coefficient).
    pub fn likeness(&self, other: &Self) -> f32 {
        let bins = || {
            self.0
                .iter()
                .zip(&other.0)
                .filter(|&bin| bin != (&EMPTY, &EMPTY))
        };
        let equal = bins().filter(|(ours, theirs)| ours == theirs).count();
        2.0 * equal as f32 / (bins().count() + equal).max(1) as f32
    }
}
