//! Finds every place where the skeleton of some code recurs, in linear time.
//!
//! A rolling sum does this without the code itself, which the excerpt may hold only in part. Where
//! the excerpt does show how the code begins, a vectorised search for that is many times faster.

use memchr::memmem::Finder;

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

    /// The spans of `skeleton` with this shape, in order. They may overlap. `opening` is a guess at
    /// how they begin, and affects only the speed.
    pub fn find(self, skeleton: &[u8], opening: &[u8]) -> Vec<Span> {
        self.seek(skeleton, opening)
            .unwrap_or_else(|| self.scan(skeleton))
    }

    /// One hit proves the guess right, and so that no copy was passed over. Gives up without a
    /// hit, or once it has done as much work as a scan.
    fn seek(self, skeleton: &[u8], opening: &[u8]) -> Option<Vec<Span>> {
        let finder = Finder::new(&opening[..opening.len().min(self.size)]);
        let (mut found, mut from, mut budget) = (Vec::new(), 0, skeleton.len());
        while let Some(at) = skeleton.get(from..).and_then(|rest| finder.find(rest)) {
            budget = budget.checked_sub(self.size)?;
            let span = from + at..from + at + self.size;
            from = span.start + 1;
            if skeleton
                .get(span.clone())
                .is_some_and(|code| Self::of(code) == self)
            {
                found.push(span);
            }
        }
        (!found.is_empty()).then_some(found)
    }

    fn scan(self, skeleton: &[u8]) -> Vec<Span> {
        let mut found = Vec::new();
        let Some((first, entering)) = skeleton.split_at_checked(self.size) else {
            return found;
        };
        let mut offer = |start| found.push(start..start + self.size);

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
        fn finds_what_a_plain_search_finds(haystack in "[ab]{0,40}", needle in "[ab]{1,4}", guess in "[ab]{0,5}") {
            let (haystack, needle) = (haystack.as_bytes(), needle.as_bytes());
            let expected: Vec<_> = (0..haystack.len())
                .filter(|&at| haystack[at..].starts_with(needle))
                .map(|at| at..at + needle.len())
                .collect();
            assert_eq!(Shape::of(needle).find(haystack, guess.as_bytes()), expected);
        }
    }
}
