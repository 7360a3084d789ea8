//! What surrounds the anchored code, and how well a place in another text agrees with it.
//!
//! Neighbouring lines alone cannot tell look-alikes apart, since those tend to have look-alike
//! neighbours. So each side also records *landmarks*: lines that occur once in the file, and how
//! far away they are.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use crate::text::{Span, Text, indentation};

/// How much skeleton the two hashes next to the code cover.
const TOUCHING: usize = 8;
const NEAR: usize = 48;
/// Which of the unique lines on a side become landmarks. They thin out so that one edit is
/// unlikely to take them all.
pub(crate) const RANKS: [usize; 5] = [0, 1, 3, 7, 15];
/// Shorter lines are unique only by chance.
const MIN_LANDMARK: usize = 6;
/// A line that has come to occur more often than this marks nothing any more.
const MAX_SIGHTINGS: usize = 4;
/// The hash that stands for the start or end of the file.
const FILE_EDGE: u32 = 0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Before,
    After,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Landmark {
    pub hash: u32,
    pub distance: u32,
}

/// The context on one side of the code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Side {
    pub direction: Direction,
    pub touching: u16,
    pub near: u16,
    /// The nearest first.
    pub landmarks: Vec<Landmark>,
}

impl Direction {
    fn edge_hash(self, text: &Text, edge: usize, width: usize) -> u16 {
        let skeleton = text.skeleton();
        xxh3_64(match self {
            Self::Before => &skeleton[edge.saturating_sub(width)..edge],
            Self::After => &skeleton[edge..skeleton.len().min(edge + width)],
        }) as u16
    }

    /// How far outward from `edge` a position lies; negative if it is on the other side.
    fn distance(self, edge: usize, position: usize) -> i64 {
        match self {
            Self::Before => edge as i64 - position as i64,
            Self::After => position as i64 - edge as i64,
        }
    }

    /// The end of a row that faces the code.
    fn facing(self, row: Span) -> usize {
        match self {
            Self::Before => row.end,
            Self::After => row.start,
        }
    }

    fn file_edge(self, text: &Text) -> usize {
        match self {
            Self::Before => 0,
            Self::After => text.skeleton().len(),
        }
    }
}

impl Side {
    pub fn empty(direction: Direction) -> Self {
        Self {
            direction,
            touching: 0,
            near: 0,
            landmarks: Vec::new(),
        }
    }

    pub fn record(text: &Text, span: &Span, direction: Direction) -> Self {
        let hashes = text.row_hashes();
        let mut counts = HashMap::<u32, usize>::new();
        for &hash in hashes {
            *counts.entry(hash).or_default() += 1;
        }
        let lines = text.lines_of(span);
        let (edge, outward): (_, Vec<_>) = match direction {
            Direction::Before => (span.start, (0..lines.start - 1).rev().collect()),
            Direction::After => (span.end, (lines.end..text.rows()).collect()),
        };
        let unique = outward
            .into_iter()
            .filter(|&row| counts[&hashes[row]] == 1 && text.row_span(row).len() >= MIN_LANDMARK)
            .map(|row| (hashes[row], direction.facing(text.row_span(row))));
        let landmarks = unique
            .enumerate()
            .filter_map(|(rank, mark)| RANKS.contains(&rank).then_some(mark))
            .chain([(FILE_EDGE, direction.file_edge(text))])
            .take(RANKS.len())
            .map(|(hash, at)| Landmark {
                hash,
                distance: direction.distance(edge, at) as u32,
            })
            .collect();
        Self {
            direction,
            touching: direction.edge_hash(text, edge, TOUCHING),
            near: direction.edge_hash(text, edge, NEAR),
            landmarks,
        }
    }

    /// Whether the line next to the code is a landmark.
    pub fn adjoins_landmark(&self) -> bool {
        self.landmarks
            .first()
            .is_some_and(|landmark| landmark.distance == 0)
    }

    pub fn touches(&self, text: &Text, edge: usize) -> bool {
        self.direction.edge_hash(text, edge, TOUCHING) == self.touching
    }

    pub fn is_near(&self, text: &Text, edge: usize) -> bool {
        self.direction.edge_hash(text, edge, NEAR) == self.near
    }

    /// Looks for this side's landmarks in a text.
    pub fn match_in<'a>(&'a self, text: &'a Text<'a>) -> Matches<'a> {
        let sight = |landmark: &Landmark| {
            if landmark.hash == FILE_EDGE {
                return vec![self.direction.file_edge(text)];
            }
            let rows = text.row_hashes().iter().enumerate();
            let seen: Vec<_> = rows
                .filter(|&(_, &hash)| hash == landmark.hash)
                .map(|(row, _)| self.direction.facing(text.row_span(row)))
                .take(MAX_SIGHTINGS + 1)
                .collect();
            if seen.len() > MAX_SIGHTINGS {
                Vec::new()
            } else {
                seen
            }
        };
        Matches {
            side: self,
            text,
            sightings: self.landmarks.iter().map(sight).collect(),
        }
    }
}

/// Where one side's landmarks are in a text.
pub(crate) struct Matches<'a> {
    side: &'a Side,
    text: &'a Text<'a>,
    sightings: Vec<Vec<usize>>,
}

/// How one edge of a candidate lies to the context of that side.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Bearing {
    /// The nearest landmark is exactly as far away as it was.
    pub locked: bool,
    /// The strongest evidence from any one landmark, from 0 to 1.
    pub hold: f32,
    /// That evidence comes from a line, and not just from the start or end of the file.
    pub by_line: bool,
    /// All the evidence together, for ranking.
    pub score: f32,
    /// How far the nearest surviving landmark was from the code, and is from the candidate.
    nearest: Option<(i64, i64)>,
    /// The side's nearest landmark is nowhere in the text.
    pub orphaned: bool,
}

impl Bearing {
    /// Whether the candidate could be a look-alike that was `pitch` further out on this side.
    pub fn admits_twin(&self, pitch: Option<u32>) -> bool {
        let Some(pitch) = pitch.map(i64::from) else {
            return false;
        };
        // A landmark between the two would now be on the wrong side; one beyond would be closer.
        self.nearest
            .is_none_or(|(was, is)| is < 0 || 2 * (was - is) >= pitch)
    }
}

impl Matches<'_> {
    pub fn bearing(&self, edge: usize) -> Bearing {
        let Side {
            direction,
            landmarks,
            ..
        } = self.side;
        let mut bearing = Bearing::default();

        for (rank, (landmark, sightings)) in landmarks.iter().zip(&self.sightings).enumerate() {
            let expected = i64::from(landmark.distance);
            let distances = sightings.iter().map(|&at| direction.distance(edge, at));
            let Some(distance) = distances.min_by_key(|distance| (distance - expected).abs())
            else {
                bearing.orphaned |= rank == 0;
                continue;
            };
            bearing.nearest.get_or_insert((expected, distance));
            bearing.locked |= rank == 0 && distance == expected;
            if distance >= 0 {
                let evidence = closeness(distance - expected) * (1.0 - 0.1 * rank as f32);
                bearing.score += evidence / (1 + rank) as f32;
                // Every file has a start and an end, so they count only for want of lines.
                let is_line = landmark.hash != FILE_EDGE;
                if (is_line || rank == 0) && evidence > bearing.hold {
                    (bearing.hold, bearing.by_line) = (evidence, is_line);
                }
            }
        }
        if self.side.touches(self.text, edge) {
            bearing.score += if self.side.is_near(self.text, edge) {
                0.6
            } else {
                0.2
            };
        }
        bearing
    }

    /// Where the nearest surviving landmark expects the code's edge.
    pub fn expected_edge(&self) -> Option<usize> {
        let mut sighted = self.side.landmarks.iter().zip(&self.sightings);
        let (landmark, at) = sighted.find_map(|(landmark, seen)| match seen[..] {
            [at] => Some((landmark, at)),
            _ => None,
        })?;
        let distance = landmark.distance as usize;
        Some(match self.side.direction {
            Direction::Before => at.saturating_add(distance).min(self.text.skeleton().len()),
            Direction::After => at.saturating_sub(distance),
        })
    }

    /// The expected edge, if what touched the code is still there.
    pub fn pinned_edge(&self) -> Option<usize> {
        self.expected_edge()
            .filter(|&edge| self.side.touches(self.text, edge))
    }
}

/// An exact distance is hardly ever chance; any other halves in worth after a few lines of drift.
fn closeness(drift: i64) -> f32 {
    match drift {
        0 => 1.0,
        _ => 0.8 / (1.0 + drift.abs() as f32 / 120.0),
    }
}

/// A hash of the lines that enclose a span by indentation. While they stay the same, so does the
/// name of the symbol there, and the file need not be parsed to learn it.
pub(crate) fn scope_hash(text: &Text, span: &Span) -> u16 {
    let first = text.row_at(span.start);
    let mut depth = indentation(text.row(first));
    let mut headers = Vec::new();
    for row in (0..first).rev() {
        if depth == 0 {
            break;
        }
        let skeleton = &text.skeleton()[text.row_span(row)];
        // The tail of a wrapped signature names nothing, and comments are indented at will.
        if matches!(
            skeleton,
            [] | [b')' | b'{' | b'#' | b'/' | b'*', ..] | b"where"
        ) {
            continue;
        }
        let width = indentation(text.row(row));
        if width < depth {
            depth = width;
            headers.extend(skeleton.iter().take_while(|&&byte| byte != b'('));
        }
    }
    xxh3_64(&headers) as u16
}
