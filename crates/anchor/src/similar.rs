//! Finds code that resembles an excerpt.
//!
//! One linear pass picks a few promising windows; only those are aligned token by token.

use std::collections::HashMap;
use std::ops::Range;

use crate::excerpt;
use crate::sketch::Sketch;
use crate::text::{Span, Text};
use crate::tokens::{self, Token};

/// Bounds the cost of an alignment, whatever a hand-edited excerpt holds.
const MAX_PATTERN: usize = 700;
const WINDOWS: usize = 4;
/// A matched token earns this many times what a skipped one costs, so that an alignment bridges
/// inserted lines.
const REWARD: i32 = 4;

/// The anchored code, as far as it is known.
pub(crate) struct Pattern {
    head: Vec<Token>,
    /// Empty unless the middle of the code was left out.
    tail: Vec<Token>,
    size: usize,
    sketch: Option<Sketch>,
}

#[derive(Debug, Clone)]
pub(crate) struct Resemblance {
    pub span: Span,
    /// From 0 to 1.
    pub likeness: f32,
    /// How much skeleton of the pattern found no match, at its start and at its end.
    pub unmatched: (usize, usize),
}

impl Pattern {
    pub fn new(excerpt: &str, size: usize, sketch: Option<Sketch>) -> Self {
        let split = |part: &str| {
            let mut tokens = tokens::split(part.as_bytes());
            tokens.truncate(MAX_PATTERN);
            tokens
        };
        let (head, tail) = excerpt::parts(excerpt);
        Self {
            head: split(head),
            tail: tail.map(split).unwrap_or_default(),
            size,
            sketch,
        }
    }

    /// The best resemblances anywhere outside `excluded`.
    pub fn search(&self, text: &Text, excluded: &Span) -> Vec<Resemblance> {
        let tokens = text.tokens();
        let excluded = indices(text, excluded);
        let mut worth = self.rare_pairs(tokens);
        worth[excluded.clone()].fill(0);

        let width = self.head.len();
        let mut found = Vec::new();
        for _ in 0..WINDOWS {
            let Some(peak) = densest(&worth, width) else {
                break;
            };
            let slack = width / 2 + 8;
            let mut window = peak.start.saturating_sub(slack)..tokens.len().min(peak.end + slack);
            if window.start < excluded.end && excluded.start < window.end {
                if peak.start + width / 2 < excluded.start {
                    window.end = excluded.start;
                } else {
                    window.start = excluded.end.min(window.end);
                }
            }
            let resemblance = self.align_from(text, window);
            match resemblance.as_ref().map(|found| indices(text, &found.span)) {
                Some(taken) if taken.start < peak.end && peak.start < taken.end => {
                    worth[taken].fill(0)
                }
                _ => worth[peak].fill(0),
            }
            found.extend(resemblance);
        }
        found
    }

    /// The best resemblance that begins within `span`, towards its start.
    pub fn search_within(&self, text: &Text, span: &Span) -> Option<Resemblance> {
        let Range { start, end } = indices(text, span);
        self.align_from(text, start..end.min(start + 3 * self.head.len() + 400))
    }

    /// What each position is worth: a pair of tokens that the pattern has too, the rarer the more.
    fn rare_pairs(&self, tokens: &[Token]) -> Vec<u32> {
        let key = |pair: &[Token]| (pair[0].hash, pair[1].hash);
        let mut counts: HashMap<_, u32> = self.head.windows(2).map(|pair| (key(pair), 0)).collect();
        for pair in tokens.windows(2) {
            counts.entry(key(pair)).and_modify(|count| *count += 1);
        }
        let worth = |pair| counts.get(&key(pair)).map_or(0, |count| 64 + 1024 / count);
        let mut worth: Vec<_> = tokens.windows(2).map(worth).collect();
        worth.resize(tokens.len(), 0);
        worth
    }

    fn align_from(&self, text: &Text, window: Range<usize>) -> Option<Resemblance> {
        let mut found = align(&self.head, text, window)?;
        let Some(sketch) = self.sketch else {
            return Some(found);
        };
        let expected = found
            .span
            .start
            .saturating_add(self.size)
            .saturating_sub(found.unmatched.0);
        let expected = expected.clamp(found.span.end, text.skeleton().len());
        let around = indices(text, &(found.span.end..expected));
        let reach = 4 * self.tail.len() + 400;
        let window = around.end.saturating_sub(reach).max(around.start)
            ..text.tokens().len().min(around.end + reach);
        (found.span.end, found.unmatched.1) = match align(&self.tail, text, window) {
            Some(tail) if tail.likeness >= 0.5 => (tail.span.end, tail.unmatched.1),
            _ => (expected, 0),
        };
        let whole = Sketch::of(&text.tokens()[indices(text, &found.span)]);
        found.likeness = f32::midpoint(found.likeness, sketch.likeness(&whole));
        Some(found)
    }
}

/// The indices of the tokens that begin in a span.
pub(crate) fn indices(text: &Text, span: &Span) -> Range<usize> {
    let index = |position| {
        text.tokens()
            .partition_point(|token| token.position < position)
    };
    index(span.start)..index(span.end.max(span.start))
}

/// The run of at most `width` positions that is worth most, if any is worth anything.
fn densest(worth: &[u32], width: usize) -> Option<Range<usize>> {
    let (mut sum, mut most, mut best) = (0, 0, None);
    for (at, &entering) in worth.iter().enumerate() {
        sum += entering;
        sum -= at.checked_sub(width).map_or(0, |leaving| worth[leaving]);
        if sum > most {
            (most, best) = (sum, Some((at + 1).saturating_sub(width)..at + 1));
        }
    }
    best
}

/// The best alignment that ends at one pair of tokens.
#[derive(Clone, Copy, Default)]
struct Cell {
    score: i32,
    matched: i32,
    pattern_start: u32,
    window_start: u32,
}

/// Smith and Waterman's local alignment, in one row of memory.
fn align(pattern: &[Token], text: &Text, window: Range<usize>) -> Option<Resemblance> {
    let tokens = &text.tokens()[window.clone()];
    let mut row = vec![Cell::default(); tokens.len()];
    let (mut best, mut last) = (Cell::default(), (0, 0));
    for (i, wanted) in pattern.iter().enumerate() {
        let (mut diagonal, mut left) = (Cell::default(), Cell::default());
        for (j, (token, above)) in tokens.iter().zip(&mut row).enumerate() {
            let (down, across) = (above.score - wanted.weight, left.score - token.weight);
            let mut cell = if down >= across {
                Cell {
                    score: down.max(0),
                    ..*above
                }
            } else {
                Cell {
                    score: across.max(0),
                    ..left
                }
            };
            let extended = diagonal.score + REWARD * token.weight;
            if token.hash == wanted.hash && extended >= cell.score {
                cell = match diagonal.score {
                    0 => Cell {
                        pattern_start: i as u32,
                        window_start: j as u32,
                        ..Cell::default()
                    },
                    _ => diagonal,
                };
                cell.score = extended;
                cell.matched += token.weight;
                if cell.score > best.score {
                    (best, last) = (cell, (i, j));
                }
            }
            diagonal = std::mem::replace(above, cell);
            left = cell;
        }
    }
    if best.score == 0 {
        return None;
    }

    let weigh = |tokens: &[Token]| tokens.iter().map(|token| token.weight).sum::<i32>() as f32;
    let covered = &tokens[best.window_start as usize..=last.1];
    let inserted = weigh(covered) - best.matched as f32;
    let next = text.tokens().get(window.start + last.1 + 1);
    Some(Resemblance {
        span: covered[0].position..next.map_or(text.skeleton().len(), |token| token.position),
        likeness: best.matched as f32 / (weigh(pattern) + inserted / 4.0),
        unmatched: (
            pattern[best.pattern_start as usize].position,
            pattern[pattern.len() - 1].position - pattern[last.0].position,
        ),
    })
}
