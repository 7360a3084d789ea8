//! Gives stops, labels and tracks their places, in pixels.
//!
//! Each stop has a cell of its own along the line, and its label stays within that cell. Tracks run
//! in lanes beside the line and change lane only at a cell's edge, so nothing can overlap.

use std::ops::RangeInclusive;

use crumbtrail_model::doc::Mark;

use super::label::Label;
use super::route::{Branch, Route, Stop};
use super::{Direction, Options};

const MARGIN: i32 = 24;
/// From the middle of a stop to its label.
const CLEARANCE: i32 = 24;
/// From the line to the first lane. A ramp is as long as this, so it climbs at 45°.
const LANE: i32 = 40;

const COLUMNS: usize = 6;
const CELL: i32 = 164;
const GUTTER: i32 = 8;
const ROW_GAP: i32 = 36;
/// Between tracks that turn into the next row side by side.
const TURN: i32 = 24;

const DOWN_LABEL: i32 = 380;
const DOWN_GAP: i32 = 24;

pub type Point = (i32, i32);

#[derive(Debug)]
pub struct Map<'g> {
    pub size: Point,
    pub stops: Vec<LocatedNote<'g>>,
    /// In the order to paint them.
    pub tracks: Vec<Track>,
    pub is_centred: bool,
}

#[derive(Debug)]
pub struct LocatedNote<'g> {
    pub stop: Stop<'g>,
    pub at: Point,
    pub label: Label,
    /// Its top left corner.
    pub label_at: Point,
    pub is_here: bool,
}

#[derive(Debug)]
pub struct Track {
    /// The classes that colour it.
    pub kind: String,
    pub corners: Vec<Point>,
    /// Where it turns into the next row: every other one reads from right to left.
    pub arrows: Vec<Point>,
}

/// A stop's stretch of the line.
#[derive(Clone, Copy, Debug)]
struct Cell {
    /// On the line, level with the stop.
    at: Point,
    /// Where the line enters and leaves it.
    ends: [Point; 2],
    /// The way that the line runs here.
    heading: Point,
    /// The way that branches leave.
    side: Point,
    /// The distance between lanes after the first.
    lane_gap: i32,
}

impl Cell {
    fn in_lane(&self, (x, y): Point, lane: usize) -> Point {
        let out = lane_offset(lane, self.lane_gap);
        (x + self.side.0 * out, y + self.side.1 * out)
    }

    fn along(&self, (x, y): Point, by: i32) -> Point {
        (x + self.heading.0 * by, y + self.heading.1 * by)
    }
}

fn lane_offset(lane: usize, gap: i32) -> i32 {
    lane.checked_sub(1)
        .map_or(0, |beyond| LANE + gap * beyond as i32)
}

impl<'g> Map<'g> {
    pub fn of(
        route: &Route<'g>,
        Options {
            direction, columns, ..
        }: Options,
    ) -> Self {
        let mut map = Self {
            size: (2 * MARGIN, 2 * MARGIN),
            stops: Vec::new(),
            tracks: Vec::new(),
            is_centred: direction == Direction::Across,
        };
        let cells = match direction {
            Direction::Across => {
                map.place_across(route, columns.unwrap_or(COLUMNS).clamp(2, COLUMNS))
            }
            Direction::Down => map.place_down(route),
        };
        if let Some(here) = route.here() {
            map.stops[here].is_here = true;
        }
        let branches = route.branches.iter().map(|branch| track_of(branch, &cells));
        map.tracks = branches.chain(line(route, &cells)).collect();
        // A faded track passes under those in use.
        map.tracks.sort_by_key(|track| track.kind != "old");
        map
    }

    fn push(&mut self, stop: Stop<'g>, at: Point, label: Label, label_at: Point) {
        let is_here = false;
        self.stops.push(LocatedNote {
            stop,
            at,
            label,
            label_at,
            is_here,
        });
    }

    /// Tasks have their labels below the line, and detours above their branch.
    fn place_across(&mut self, route: &Route<'g>, most: usize) -> Vec<Cell> {
        let count = route.stops.len();
        // Rows of equal length look planned; a last row of one stop does not.
        let columns = count.div_ceil(count.div_ceil(most).max(1)).max(1);
        let turns = TURN * (1 + route.width_at(0..=count) as i32);
        let left = MARGIN + if count > 2 * columns { turns } else { 0 };
        let (mut cells, mut top) = (Vec::new(), MARGIN);
        for (row, stops) in route.stops.chunks(columns).enumerate() {
            let first = row * columns;
            let label = |&stop| Label::of(stop, CELL - 2 * GUTTER, true);
            let labels: Vec<_> = stops.iter().map(label).collect();
            let tallest = |on_branch: bool| {
                let labels = labels.iter().zip(first..);
                let labels = labels.filter(|&(_, index)| (route.lane(index) > 0) == on_branch);
                labels.map(|(label, _)| CLEARANCE + label.height).max()
            };
            let (above, below) = (tallest(true).unwrap_or(0), tallest(false).unwrap_or(0));
            let lane_gap = above + CLEARANCE;
            let lanes = route.width_at(first..=first + stops.len() - 1);
            let y = top + (lane_offset(lanes, lane_gap) + above).max(CLEARANCE);
            let heading = if row % 2 == 0 { 1 } else { -1 };
            for (nth, (&stop, label)) in stops.iter().zip(labels).enumerate() {
                let column = if heading > 0 { nth } else { columns - 1 - nth };
                let x = left + CELL * column as i32 + CELL / 2;
                let cell = Cell {
                    at: (x, y),
                    ends: [-1, 1].map(|end| (x + end * heading * CELL / 2, y)),
                    heading: (heading, 0),
                    side: (0, -1),
                    lane_gap,
                };
                let at = cell.in_lane(cell.at, route.lane(first + nth));
                let label_top = if at.1 < y {
                    at.1 - CLEARANCE + 4 - label.height
                } else {
                    y + CLEARANCE
                };
                let label_at = (x - label.width / 2, label_top);
                self.push(stop, at, label, label_at);
                cells.push(cell);
            }
            top = y + below.max(CLEARANCE) + ROW_GAP;
        }
        let right = MARGIN + if count > columns { turns } else { 0 };
        self.size = (left + CELL * columns as i32 + right, top - ROW_GAP + MARGIN);
        cells
    }

    /// Every label is to the right of all tracks at its height, as in a graph of commits.
    fn place_down(&mut self, route: &Route<'g>) -> Vec<Cell> {
        let (mut cells, mut top) = (Vec::new(), MARGIN);
        for (index, &stop) in route.stops.iter().enumerate() {
            let (lane, lanes) = (route.lane(index), route.width_at(index..=index));
            let label = Label::of(stop, DOWN_LABEL, false);
            let y = top + if lane > 0 { LANE + 14 } else { DOWN_GAP };
            // A stop is level with the first line of its title.
            let label_top = y - 10 - label.title_top;
            let ends_branch = route.branches.iter().any(|b| *b.stops.end() == index);
            let least = y + if ends_branch { LANE + 14 } else { DOWN_GAP };
            let bottom = least.max(label_top + label.height + DOWN_GAP / 2);
            let cell = Cell {
                at: (MARGIN, y),
                ends: [(MARGIN, top), (MARGIN, bottom)],
                heading: (0, 1),
                side: (1, 0),
                lane_gap: LANE,
            };
            let left = cell.in_lane(cell.at, lanes).0 + CLEARANCE + 4;
            self.size.0 = self.size.0.max(left + DOWN_LABEL + GUTTER);
            self.push(stop, cell.in_lane(cell.at, lane), label, (left, label_top));
            cells.push(cell);
            top = bottom;
        }
        self.size.1 = top + MARGIN;
        cells
    }
}

/// The corners of a lane between the cells of `stops`: two wherever it turns into the next row.
fn turns(cells: &[Cell], stops: RangeInclusive<usize>, lane: usize) -> Vec<Point> {
    let turning = cells[stops]
        .windows(2)
        .filter(|pair| pair[0].heading != pair[1].heading);
    let corners = turning.flat_map(|pair| {
        let edge = pair[0].along(pair[0].ends[1], TURN * (1 + lane as i32));
        [
            pair[0].in_lane(edge, lane),
            pair[1].in_lane((edge.0, pair[1].at.1), lane),
        ]
    });
    corners.collect()
}

fn track_of(branch: &Branch, cells: &[Cell]) -> Track {
    let (first, last) = (&cells[*branch.stops.start()], &cells[*branch.stops.end()]);
    // Across, a ramp to an outer lane is upright: a slope would cut through the labels inside.
    let ramp = if branch.lane == 1 || first.side.0 > 0 {
        LANE
    } else {
        0
    };
    let leave = first.ends[0];
    let mut corners = vec![
        first.along(leave, -GUTTER),
        leave,
        first.in_lane(first.along(leave, ramp), branch.lane),
    ];
    match branch.detour.ending {
        None => corners.push(first.in_lane(first.at, branch.lane)),
        Some(_) => {
            let back = last.ends[1];
            corners.extend(turns(cells, branch.stops.clone(), branch.lane));
            corners.push(last.in_lane(last.along(back, -ramp), branch.lane));
            corners.extend([back, last.along(back, GUTTER)]);
        }
    }
    let kind = format!("branch {}", Stop::Detour(branch.detour).state());
    Track {
        kind,
        corners,
        arrows: Vec::new(),
    }
}

/// The line itself, in stretches: travelled, still ahead, or old and passed by.
fn line(route: &Route, cells: &[Cell]) -> Vec<Track> {
    // The line is cut at each cell's entry, middle and exit, which are numbered in that order.
    let reach = |(index, stop): (usize, &Stop)| match stop {
        Stop::Task(task, _) => {
            matches!(task.status, Mark::Done | Mark::InProgress).then_some(3 * index + 1)
        }
        Stop::Detour(detour) => Some(3 * index + detour.ending.map_or(0, |_| 2)),
    };
    let reached = route
        .stops
        .iter()
        .enumerate()
        .filter_map(reach)
        .max()
        .unwrap_or(0);
    let passed_by = |cut: usize| {
        let mut bypasses = route
            .branches
            .iter()
            .filter(|b| b.stops.start() < b.stops.end());
        bypasses.any(|b| (3 * b.stops.start()..3 * b.stops.end() + 2).contains(&cut))
    };
    let point = |cut: usize| {
        let cell = &cells[cut / 3];
        [cell.ends[0], cell.at, cell.ends[1]][cut % 3]
    };
    let Some(last) = cells.len().checked_sub(1) else {
        return Vec::new();
    };
    // It begins and ends at a task, unless a branch needs more of it.
    let start = usize::from(route.width_at(0..=0) == 0);
    let end = 3 * last + 1 + usize::from(route.width_at(last..=last) > 0);
    let mut tracks: Vec<Track> = Vec::new();
    for cut in start..end {
        let kind = match (passed_by(cut), cut < reached) {
            (true, _) => "old",
            (false, true) => "travelled",
            (false, false) => "ahead",
        };
        let mut track = tracks
            .pop_if(|last| last.kind == kind)
            .unwrap_or_else(|| Track {
                kind: kind.to_owned(),
                corners: vec![point(cut)],
                arrows: Vec::new(),
            });
        if let [from, to] = turns(cells, cut / 3..=(cut + 1) / 3, 0)[..] {
            track.corners.extend([from, to]);
            track.arrows.push((from.0, from.1.midpoint(to.1)));
        }
        track.corners.push(point(cut + 1));
        tracks.push(track);
    }
    tracks.reverse();
    tracks
}
