//! Three-way merge of records, key by key and item by item, that always has a result.
//!
//! Where both sides changed the same thing, one wins and the other stays beside it as `also`.
//! The sides are put in a fixed order first, so the result cannot depend on which one is "ours".

mod clashes;
mod lists;
mod units;

use self::clashes::{merge_key, merge_section};
use self::lists::merge_units;
use self::units::{Unit, body, front, head, render};
use crate::checkpoint::{self, STAMP_KEYS};
use crate::doc::{Doc, Role, is_marker};
use crate::goal::{Goal, Status};
use crate::{record, text};
use jiff::Timestamp;

/// `None` if one of the three is not ours to rewrite: a newer format, or damaged text.
pub fn merge(base: &Doc, ours: &Doc, theirs: &Doc, now: Timestamp) -> Option<Doc> {
    let is_safe = |doc: &Doc| {
        doc.is_valid_text() && !doc.has_conflict() && record::format_problem(doc).is_none()
    };
    if ![base, ours, theirs].into_iter().all(is_safe) {
        return None;
    }
    // The later save leads, unless a wrong clock has dated it. Between equals any fixed order will do.
    let rank = |doc: &Doc| {
        let saved = doc.get("saved").and_then(text::parse_time);
        (
            saved.is_none_or(|at| at.duration_since(now).as_hours() < 1),
            saved,
            doc.to_bytes(),
        )
    };
    let (lead, other) = if rank(ours) >= rank(theirs) {
        (ours, theirs)
    } else {
        (theirs, ours)
    };
    if other.text() == base.text() || other.text() == lead.text() {
        return Some(lead.clone());
    }
    if lead.text() == base.text() {
        return Some(other.clone());
    }
    let (mut old, a, mut b) = (front(base), front(lead), front(other));
    let (mut old_body, a_body, mut b_body) = (body(base), body(lead), body(other));
    if lead.get("saved").is_some() {
        // The commit, runtime and file hashes describe one moment. Mixing two would describe none.
        let files = checkpoint::FILES.0[0].to_lowercase();
        for (keys, sections) in [(&mut old, &mut old_body), (&mut b, &mut b_body)] {
            keys.retain(|unit| !STAMP_KEYS.contains(&unit.key.as_str()));
            sections.retain(|unit| unit.key != files);
        }
        label_earlier_words(&mut b_body, &old_body, &a_body);
    }
    let mut lines = Vec::new();
    let keys = merge_units(&old, &a, &b, merge_key);
    if !keys.is_empty() {
        lines.push("---".to_owned());
        render(&keys, &mut lines);
        lines.push("---".to_owned());
    }
    render(
        &merge_units(&old_body, &a_body, &b_body, merge_section),
        &mut lines,
    );
    let mut merged = lead.with_lines(lines);
    // One side finished the goal without knowing of the other's new task.
    let goals = [&merged, lead, other].map(|doc| Goal::read("", doc));
    if matches!(goals[0].status, Status::Done | Status::Deployed)
        && goals[0].tasks.iter().any(|task| task.status.is_open())
        && goals[1..].iter().any(|side| side.status.is_open())
        && !goals[1..].iter().any(|side| {
            !side.status.is_open() && side.tasks.iter().any(|task| task.status.is_open())
        })
    {
        merged.set("status", Status::Active.word());
    }
    Some(merged)
}

/// Merges the sides of a file with conflict markers. `None` if the markers do not pair up.
pub fn resolve_markers(doc: &Doc, now: Timestamp) -> Option<Doc> {
    const OURS: usize = 0;
    const BASE: usize = 1;
    const THEIRS: usize = 2;
    let mut sides: [Vec<String>; 3] = Default::default();
    let mut side = None;
    for (index, line) in doc.lines(0..doc.len()).enumerate() {
        let marks = |sign| doc.role(index) == Role::Conflict && is_marker(line, sign);
        side = match side {
            None if marks('<') => Some(OURS),
            Some(OURS) if marks('|') => Some(BASE),
            Some(OURS | BASE) if marks('=') => Some(THEIRS),
            Some(THEIRS) if marks('>') => None,
            _ if ['<', '|', '=', '>'].into_iter().any(marks) => return None,
            Some(only) => {
                sides[only].push(line.to_owned());
                side
            }
            None => {
                sides.iter_mut().for_each(|all| all.push(line.to_owned()));
                side
            }
        };
    }
    let [ours, base, theirs] = sides.map(|lines| doc.with_lines(lines));
    if side.is_none() {
        merge(&base, &ours, &theirs, now)
    } else {
        None
    }
}

/// Where two saves both rewrote a field, the earlier one's words must not read as the later one's.
fn label_earlier_words(earlier: &mut [Unit], base: &[Unit], later: &[Unit]) {
    let same = |units: &[Unit], key: &str| units.iter().find(|unit| unit.key == key).cloned();
    for section in earlier {
        let old = same(base, &section.key).unwrap_or_default();
        let Some(rewritten) = same(later, &section.key).filter(|later| *later != old) else {
            continue;
        };
        let is_new =
            |unit: &&mut Unit| !old.children.contains(unit) && !rewritten.children.contains(unit);
        let paragraph = section
            .children
            .iter_mut()
            .find(is_new)
            .filter(|unit| head(unit).is_none());
        let first_line = paragraph.and_then(|unit| unit.lines.first_mut());
        if let Some(line) = first_line.filter(|line| !line.starts_with(['`', '~', '<'])) {
            line.insert_str(0, "(From an earlier save:) ");
        }
    }
}
