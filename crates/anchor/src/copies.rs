//! Finds every place where the skeleton of some code recurs, in one pass.
//!
//! A rolling sum does this without the code itself, which the excerpt may hold only in part.

use crate::text::Span;

/// Part of the stored format. It multiplies by a shift and an addition.
const BASE: u32 = 257;

/// The length and rolling sum of a skeleton.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Shape {
    pub size: usize,
    pub sum: u32,
}

impl Shape {
    pub fn of(skeleton: &[u8]) -> Self {
        let add = |sum: u32, &byte: &u8| sum.wrapping_mul(BASE).wrapping_add(byte.into());
        Self {
            size: skeleton.len(),
            sum: skeleton.iter().fold(0, add),
        }
    }

    /// The spans of `skeleton` with this shape that `admit` lets pass, in order. They may overlap.
    pub fn find(self, skeleton: &[u8], admit: impl Fn(&Span) -> bool) -> Vec<Span> {
        let mut found = Vec::new();
        let Some((first, entering)) = skeleton.split_at_checked(self.size) else {
            return found;
        };
        let mut offer = |start| found.extend(Some(start..start + self.size).filter(&admit));

        let leaving_weight = first.iter().fold(1u32, |power, _| power.wrapping_mul(BASE));
        let mut sum = Self::of(first).sum;
        for (start, (&leaves, &enters)) in skeleton.iter().zip(entering).enumerate() {
            if sum == self.sum {
                offer(start);
            }
            let change = u32::from(enters).wrapping_sub(leaving_weight.wrapping_mul(leaves.into()));
            sum = sum.wrapping_mul(BASE).wrapping_add(change);
        }
        if sum == self.sum {
            offer(entering.len());
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn finds_what_a_plain_search_finds(haystack in "[ab]{0,40}", needle in "[ab]{1,4}") {
            let (haystack, needle) = (haystack.as_bytes(), needle.as_bytes());
            let expected: Vec<_> = (0..haystack.len())
                .filter(|&at| haystack[at..].starts_with(needle))
                .map(|at| at..at + needle.len())
                .collect();
            assert_eq!(Shape::of(needle).find(haystack, |_| true), expected);
        }
    }
}
