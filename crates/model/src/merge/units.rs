//! Cuts a record into the pieces that merge as wholes.

use std::collections::HashMap;
use std::ops::Range;

use crate::doc::{Doc, Item, Role};

/// A piece that merges as a whole: a key, a section, an item, a detail or a paragraph.
#[derive(Clone, Debug, Default)]
pub(super) struct Unit {
    /// What makes it the same piece on both sides.
    pub key: String,
    pub blank_lines_before: usize,
    pub lines: Vec<String>,
    pub children: Vec<Unit>,
}

impl PartialEq for Unit {
    fn eq(&self, other: &Self) -> bool {
        self.lines == other.lines && self.children == other.children
    }
}

pub(super) fn render(units: &[Unit], out: &mut Vec<String>) {
    for unit in units {
        out.extend(std::iter::repeat_n(String::new(), unit.blank_lines_before));
        out.extend(unit.lines.iter().cloned());
        render(&unit.children, out);
    }
}

/// Cuts `range` into the `keyed` pieces and, around them, single lines or paragraphs.
fn units(doc: &Doc, range: Range<usize>, keyed: Vec<(Range<usize>, Unit)>) -> Vec<Unit> {
    let mut keyed = keyed.into_iter().peekable();
    let mut seen: HashMap<String, usize> = HashMap::new();
    let mut units = Vec::new();
    let (mut index, mut blanks) = (range.start, 0);
    while index < range.end {
        let (lines, mut unit) = match keyed.next_if(|(lines, _)| lines.start == index) {
            Some(piece) => piece,
            None if doc.line(index).trim().is_empty() && doc.role(index) != Role::Code => {
                (index, blanks) = (index + 1, blanks + 1);
                continue;
            }
            None => {
                let limit = keyed.peek().map_or(range.end, |(lines, _)| lines.start);
                let goes_on = |&next: &usize| match doc.role(next) {
                    Role::Text => !doc.line(next).starts_with([' ', '\t']),
                    role => matches!(role, Role::Code | Role::Comment),
                };
                let end = (index + 1..limit).find(|next| !goes_on(next));
                let lines = index..end.unwrap_or(limit);
                let text: Vec<_> = doc.lines(lines.clone()).map(str::trim).collect();
                piece(doc, text.join("\n"), lines)
            }
        };
        let repeats = seen.entry(unit.key.clone()).or_default();
        if *repeats > 0 {
            unit.key = format!("{}\n#{repeats}", unit.key);
        }
        *repeats += 1;
        unit.blank_lines_before = std::mem::take(&mut blanks);
        units.push(unit);
        index = lines.end;
    }
    units
}

fn piece(doc: &Doc, key: String, lines: Range<usize>) -> (Range<usize>, Unit) {
    let unit = Unit {
        key,
        lines: doc.lines(lines.clone()).map(str::to_owned).collect(),
        ..Unit::default()
    };
    (lines, unit)
}

/// A piece of which the lines before `inner` are its own, and the rest its children.
fn parent(
    doc: &Doc,
    key: String,
    (lines, inner): (Range<usize>, usize),
    keyed: Vec<(Range<usize>, Unit)>,
) -> (Range<usize>, Unit) {
    let (_, mut unit) = piece(doc, key, lines.start..inner);
    unit.children = units(doc, inner..lines.end, keyed);
    (lines, unit)
}

pub(super) fn front(doc: &Doc) -> Vec<Unit> {
    let mut inside = (0..doc.body_start()).filter(|&index| doc.role(index) == Role::Front);
    let Some(first) = inside.next() else {
        return Vec::new();
    };
    let keys = doc.keys().iter();
    let keys = keys.map(|key| piece(doc, key.name.clone(), key.lines.clone()));
    let end = inside.next_back().unwrap_or(first) + 1;
    units(doc, first..end, keys.collect())
}

pub(super) const TITLE: &str = "\ntitle";

pub(super) fn body(doc: &Doc) -> Vec<Unit> {
    let all = doc.body_start()..doc.len();
    let is_heading = |&index: &usize| matches!(doc.role(index), Role::Heading(_));
    let mut starts: Vec<usize> = all.clone().filter(is_heading).collect();
    let mut pieces = items(doc, all.start..starts.first().map_or(all.end, |&at| at));
    starts.push(all.end);
    for (nth, pair) in starts.windows(2).enumerate() {
        let (start, mut end) = (pair[0], pair[1]);
        while doc.role(end - 1) == Role::Blank {
            end -= 1;
        }
        let key = if nth == 0 && doc.role(start) == Role::Heading(1) {
            TITLE.to_owned()
        } else {
            doc.heading_text(start).to_lowercase()
        };
        let underlined = start + 1 < end && doc.role(start + 1) == Role::Underline;
        let inner = start + 1 + usize::from(underlined);
        pieces.push(parent(
            doc,
            key,
            (start..end, inner),
            items(doc, inner..end),
        ));
    }
    units(doc, all, pieces)
}

fn items(doc: &Doc, range: Range<usize>) -> Vec<(Range<usize>, Unit)> {
    let item = |item: Item| {
        let key = match &item.id {
            Some(id) => format!("^{id}"),
            None => format!("- {}", item.title),
        };
        let details = item.details.iter();
        let details = details.map(|d| piece(doc, d.key.clone(), d.lines.clone()));
        let inner = item.lines.start + 1;
        parent(doc, key, (item.lines.clone(), inner), details.collect())
    };
    doc.items_in(range).into_iter().map(item).collect()
}

/// The first line of an item, alone in a document.
pub(super) fn head(unit: &Unit) -> Option<(Doc, Item)> {
    let doc = Doc::parse(unit.lines.first()?);
    let item = doc.items_in(0..doc.len()).pop()?;
    Some((doc, item))
}
