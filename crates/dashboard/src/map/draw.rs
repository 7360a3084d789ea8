//! Writes a laid-out map as SVG. Colours and type are in `map.css`.

use std::fmt::Write as _;

use crumbtrail_model::text;
use crumbtrail_model::{Goal, Ref};
use maud::{Markup, PreEscaped, html};

use super::label::{self, CHIP_HEIGHT, LINE};
use super::layout::{LocatedNote, Map, Point};
use super::{STYLE, Stop, THEME};
use crate::stored;

/// How far before a corner a track begins to bend: at a right angle, and at a ramp.
const CORNER: f64 = 22.0;
const RAMP_CORNER: f64 = 12.0;

pub fn embedded(goal: &Goal, map: &Map, link: &dyn Fn(&Ref) -> String) -> Markup {
    let (width, height) = map.size;
    html! {
        svg #map .map width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            role="group" aria-label={ "Map of " (stored::line(&goal.title)) } {
            (tracks(map))
            @for placed in &map.stops {
                a id={ "stop-" (placed.stop.reference().bare()) }
                    href=(link(placed.stop.reference()))
                    class=(classes(placed)) data-item {
                    (stop(placed, map.is_centred))
                }
            }
        }
    }
}

pub fn standalone(goal: &Goal, map: &Map) -> Markup {
    const HEADING_SIZE: f32 = 21.0;
    const HEADING_LINE: i32 = 27;
    const INSET: i32 = 24;
    let title = stored::line(&goal.title);
    let width = map.size.0.max(440);
    let heading = label::wrap(&title, HEADING_SIZE, width - 2 * INSET);
    let top = INSET + HEADING_LINE * (heading.len() as i32 + 1) - 8;
    let (height, (done, tasks)) = (top + map.size.1, goal.progress());
    html! {
        svg.map xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } role="img" {
            title { (title) }
            style { (PreEscaped(THEME)) (PreEscaped(STYLE)) }
            rect.paper width=(width) height=(height) rx="12" {}
            @for (line, nth) in heading.iter().zip(1..) {
                text.heading x=(INSET) y=(INSET + HEADING_LINE * nth - 8) { (line) }
            }
            text.subheading x=(INSET) y=(top - 4) {
                (goal.status.word()) " · " (done) " of " (text::count(tasks, "task")) " done"
            }
            g transform={ "translate(0 " (top) ")" } {
                (tracks(map))
                @for placed in &map.stops {
                    g class=(classes(placed)) { (stop(placed, map.is_centred)) }
                }
            }
        }
    }
}

fn classes(placed: &LocatedNote) -> String {
    let here = if placed.is_here { " here" } else { "" };
    format!("stop {}{here}", placed.stop.state())
}

fn tracks(map: &Map) -> Markup {
    html! {
        @for track in &map.tracks {
            path class={ "track " (track.kind) } d=(rounded(&track.corners)) {}
            @for (x, y) in &track.arrows {
                path class={ "track arrow " (track.kind) } d={ "M" (x - 9) " " (y - 5) "l9 10 9-10" } {}
            }
        }
    }
}

fn stop(placed: &LocatedNote, is_centred: bool) -> Markup {
    let ((x, y), (left, top), label) = (placed.at, placed.label_at, &placed.label);
    let (anchor, text_x) = if is_centred {
        ("middle", label.width / 2)
    } else {
        ("start", 0)
    };
    let first_line = label.title_top + 15;
    html! {
        title { (stored::line(placed.stop.title())) " (" (placed.stop.words()) ")" }
        g.marker transform={ "translate(" (x) " " (y) ")" } { (marker(placed.stop)) }
        g.caption transform={ "translate(" (left) " " (top) ")" } text-anchor=(anchor) {
            @if let Some((tag, top)) = label.tag {
                text.tag x=(text_x) y=(top + 11) { (tag) }
            }
            @for (line, nth) in label.lines.iter().zip(0..) {
                text.name x=(text_x) y=(first_line + LINE * nth) { (line) }
            }
            @for chip in &label.chips {
                rect.file x=(chip.x) y=(chip.y) width=(chip.width) height=(CHIP_HEIGHT) rx="5" {}
                text.file x=(chip.x + chip.width / 2) y=(chip.y + 13) text-anchor="middle" {
                    (chip.text)
                }
            }
        }
    }
}

/// A stop's marker, to stand beside text that says the same.
pub fn marker_alone(stop: Stop) -> Markup {
    html! {
        svg class={ "map stop " (stop.state()) } viewBox="-15 -15 30 30" aria-hidden="true" { (marker(stop)) }
    }
}

/// State shows in the shape as well as in the colour.
fn marker(stop: Stop) -> Markup {
    html! {
        circle.halo r="20" {}
        @match (stop, stop.state()) {
            (Stop::Detour(_), _) => rect.body x="-8" y="-8" width="16" height="16" rx="4" transform="rotate(45)" {},
            (_, "done") => { circle.body r="11" {} path.sign d="M-4.5 .5l3 3 6-6.5" {} },
            (Stop::Task(_, None), _) => { circle.body r="9" {} path.sign d="M-3-3l6 6m0-6l-6 6" {} },
            (Stop::Task(_, Some(number)), _) => {
                circle.body r="12.5" {}
                text.number.long[number > 99] y=(if number > 99 { 3 } else { 4 }) text-anchor="middle" { (number) }
            },
        }
    }
}

/// A path through `corners`, each rounded as far as its neighbours leave room.
fn rounded(corners: &[Point]) -> String {
    let mut points: Vec<Point> = Vec::new();
    for &next in corners {
        // A point on a straight stretch would only cramp the corner after it.
        if let [.., a, b] = points[..]
            && i64::from(b.0 - a.0) * i64::from(next.1 - b.1)
                == i64::from(b.1 - a.1) * i64::from(next.0 - b.0)
        {
            points.pop();
        }
        points.push(next);
    }
    let (Some(first), Some(last)) = (points.first(), points.last()) else {
        return String::new();
    };
    let mut path = format!("M{} {}", first.0, first.1);
    for three in points.windows(3) {
        let (x, y) = three[1];
        let is_square = three
            .windows(2)
            .all(|ends| ends[0].0 == ends[1].0 || ends[0].1 == ends[1].1);
        let bend = if is_square { CORNER } else { RAMP_CORNER };
        let [before, after] = [three[0], three[2]].map(|other| {
            let (dx, dy) = (f64::from(other.0 - x), f64::from(other.1 - y));
            let share = (bend / dx.hypot(dy)).min(0.5);
            format!(
                "{:.0} {:.0}",
                f64::from(x) + dx * share,
                f64::from(y) + dy * share
            )
        });
        let _ = write!(path, "L{before}Q{x} {y} {after}");
    }
    let _ = write!(path, "L{} {}", last.0, last.1);
    path
}
