//! Three-way merge of records, key by key and item by item, that always has a result.
//!
//! Where both sides changed the same thing, one wins and the other stays beside it as `also`.
//! The sides are put in a fixed order first, so the result cannot depend on which one is "ours".

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::checkpoint::{self, STAMP_KEYS};
use crate::doc::{Doc, Item, Role, is_marker};
use crate::goal::{Goal, Status};
use crate::{record, text};

/// `None` if one of the three is not ours to rewrite: a newer format, or damaged text.
pub fn merge(base: &Doc, ours: &Doc, theirs: &Doc) -> Option<Doc> {
    let is_safe = |doc: &Doc| {
        doc.is_valid_text() && !doc.has_conflict() && record::format_problem(doc).is_none()
    };
    if ![base, ours, theirs].into_iter().all(is_safe) {
        return None;
    }
    // The later save leads; between equals any fixed order will do.
    let rank = |doc: &Doc| (doc.get("saved").and_then(text::parse_time), doc.to_bytes());
    let (lead, other) = match rank(ours) >= rank(theirs) {
        true => (ours, theirs),
        false => (theirs, ours),
    };
    if other.text() == base.text() || other.text() == lead.text() {
        return Some(lead.clone());
    }
    if lead.text() == base.text() {
        return Some(other.clone());
    }
    let (old, a, mut b) = (front(base), front(lead), front(other));
    let (old_body, a_body, mut b_body) = (body(base), body(lead), body(other));
    if lead.get("saved").is_some() {
        // The commit, runtime and file hashes describe one moment. Mixing two would describe none.
        keep_from(&mut b, &old, |unit| STAMP_KEYS.contains(&unit.key.as_str()));
        let files = checkpoint::FILES.0[0].to_lowercase();
        keep_from(&mut b_body, &old_body, |unit| unit.key == files);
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
pub fn resolve_markers(doc: &Doc) -> Option<Doc> {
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
    merge(&base, &ours, &theirs).filter(|_| side.is_none())
}

/// A piece that merges as a whole: a key, a section, an item, a detail or a paragraph.
#[derive(Clone, Debug, Default)]
struct Unit {
    /// What makes it the same piece on both sides.
    key: String,
    blank_lines_before: usize,
    lines: Vec<String>,
    children: Vec<Unit>,
}

impl PartialEq for Unit {
    fn eq(&self, other: &Self) -> bool {
        self.lines == other.lines && self.children == other.children
    }
}

fn render(units: &[Unit], out: &mut Vec<String>) {
    for unit in units {
        out.extend(std::iter::repeat_n(String::new(), unit.blank_lines_before));
        out.extend(unit.lines.iter().cloned());
        render(&unit.children, out);
    }
}

/// Undoes what `side` did to the units that `chosen` picks.
fn keep_from(side: &mut Vec<Unit>, base: &[Unit], chosen: impl Fn(&Unit) -> bool) {
    side.retain_mut(|unit| match base.iter().find(|old| old.key == unit.key) {
        _ if !chosen(unit) => true,
        Some(old) => {
            unit.clone_from(old);
            true
        }
        None => false,
    });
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

fn front(doc: &Doc) -> Vec<Unit> {
    let mut inside = (0..doc.body_start()).filter(|&index| doc.role(index) == Role::Front);
    let Some(first) = inside.next() else {
        return Vec::new();
    };
    let keys = doc.keys().iter();
    let keys = keys.map(|key| piece(doc, key.name.clone(), key.lines.clone()));
    let end = inside.next_back().unwrap_or(first) + 1;
    units(doc, first..end, keys.collect())
}

const TITLE: &str = "\ntitle";

fn body(doc: &Doc) -> Vec<Unit> {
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
        let key = match nth == 0 && doc.role(start) == Role::Heading(1) {
            true => TITLE.to_owned(),
            false => doc.heading_text(start).to_lowercase(),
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
fn head(unit: &Unit) -> Option<(Doc, Item)> {
    let doc = Doc::parse(unit.lines.first()?);
    let item = doc.items_in(0..doc.len()).pop()?;
    Some((doc, item))
}

/// A hand-typed item gets its id at the next write, perhaps on one side only. It is still the same.
fn align_ids(lists: &mut [Vec<Unit>; 3]) {
    let mut ids = HashMap::new();
    for unit in lists.iter().flatten().filter(|u| u.key.starts_with('^')) {
        if let Some((_, item)) = head(unit) {
            let without_id = format!("- {}", item.title);
            ids.entry(without_id).or_insert_with(|| unit.key.clone());
        }
    }
    for list in lists {
        let taken: HashSet<String> = list.iter().map(|unit| unit.key.clone()).collect();
        for unit in list {
            if let Some(id) = ids.get(&unit.key).filter(|&id| !taken.contains(id)) {
                unit.key.clone_from(id);
            }
        }
    }
}

type Resolve = fn(Option<&Unit>, &Unit, &Unit) -> Unit;

fn merge_units(base: &[Unit], lead: &[Unit], other: &[Unit], resolve: Resolve) -> Vec<Unit> {
    let mut lists = [base, lead, other].map(<[Unit]>::to_vec);
    align_ids(&mut lists);
    let [old, a, b] = lists.each_ref().map(|list| {
        let by_key = list.iter().map(|unit| (unit.key.as_str(), unit));
        by_key.collect::<HashMap<_, _>>()
    });
    let merged = order(&lists).into_iter().filter_map(|key| {
        let old = old.get(key).copied();
        match (a.get(key).copied(), b.get(key).copied()) {
            (Some(a), Some(b)) if a == b || old == Some(b) => Some(a.clone()),
            (Some(a), Some(b)) if old == Some(a) => Some(b.clone()),
            (Some(a), Some(b)) => Some(resolve(old, a, b)),
            // Removed on one side: it stays only if the other side changed it.
            (a, b) => a.or(b).filter(|&kept| old != Some(kept)).cloned(),
        }
    });
    merged.collect()
}

/// The order of a side that reordered, else the lead's, with the other's additions in their places.
fn order(lists: &[Vec<Unit>; 3]) -> Vec<&str> {
    let [base, lead, other] = lists.each_ref().map(|list| {
        let keys = list.iter().map(|unit| unit.key.as_str());
        keys.collect::<Vec<_>>()
    });
    let rank: HashMap<&str, usize> = base.iter().copied().zip(0..).collect();
    let reordered = |keys: &[&str]| !keys.iter().filter_map(|key| rank.get(key)).is_sorted();
    let (mut order, rest) = match reordered(&other) && !reordered(&lead) {
        true => (other, lead),
        false => (lead, other),
    };
    let in_rest: HashSet<&str> = rest.iter().copied().collect();
    let mut at = 0;
    for key in rest {
        at = match order.iter().position(|&placed| placed == key) {
            Some(found) => found + 1,
            None => {
                at += (order[at..].iter().take_while(|k| !in_rest.contains(*k))).count();
                order.insert(at, key);
                at + 1
            }
        };
    }
    order
}

/// The value that wins, and the other if both sides changed it.
fn pick<T: PartialEq>(old: Option<T>, lead: T, other: T) -> (T, Option<T>) {
    match old {
        _ if lead == other => (lead, None),
        Some(old) if old == other => (lead, None),
        Some(old) if old == lead => (other, None),
        _ => (lead, Some(other)),
    }
}

fn merge_key(_: Option<&Unit>, lead: &Unit, other: &Unit) -> Unit {
    let doc = |unit: &Unit| Doc::parse(&format!("---\n{}\n---", unit.lines.join("\n")));
    let status = |unit| doc(unit).get("status")?.parse::<Status>().ok();
    let key = lead.key.as_str();
    let (winner, loser) = match status(other) > status(lead) {
        true => (other, lead),
        false => (lead, other),
    };
    let mut merged = winner.clone();
    if matches!(key, "after" | "supersedes") {
        let mut union = doc(winner);
        let mut values = union.list(key);
        let added = doc(loser).list(key).into_iter();
        let added: Vec<_> = added.filter(|value| !values.contains(value)).collect();
        values.extend(added);
        union.set_list(key, &values);
        merged.lines = union.lines(1..union.len() - 1).map(str::to_owned).collect();
    } else if !matches!(key, "branch" | "order") {
        let comments = loser.lines.iter().map(|line| format!("# also {line}"));
        merged.lines.extend(comments);
    }
    merged
}

fn children(old: Option<&Unit>, lead: &Unit, other: &Unit, resolve: Resolve) -> Vec<Unit> {
    let old = old.map_or(&[][..], |old| &old.children);
    merge_units(old, &lead.children, &other.children, resolve)
}

/// Also called for what stands before the first heading.
fn merge_section(old: Option<&Unit>, lead: &Unit, other: &Unit) -> Unit {
    if head(lead).is_some() {
        return merge_item(old, lead, other);
    }
    let (lines, lost) = pick(old.map(|old| &old.lines), &lead.lines, &other.lines);
    let mut children = children(old, lead, other, merge_item);
    if let Some(title) = lost.and_then(|l| l.first()).filter(|_| lead.key == TITLE) {
        let also = Unit {
            blank_lines_before: 1,
            lines: vec![format!(
                "Also titled: {}",
                title.trim_start_matches(['#', ' '])
            )],
            ..Unit::default()
        };
        children.insert(0, also);
    }
    Unit {
        lines: lines.clone(),
        children,
        ..lead.clone()
    }
}

fn merge_item(old: Option<&Unit>, lead: &Unit, other: &Unit) -> Unit {
    let mut merged = Unit {
        children: children(old, lead, other, merge_detail),
        ..lead.clone()
    };
    let (Some((mut doc, a)), Some((_, b))) = (head(lead), head(other)) else {
        return merged; // a paragraph that differs only in its blanks
    };
    let old = old.and_then(head).map(|(_, item)| item);
    let (mark, lost_mark) = pick(old.as_ref().map(|old| old.mark), a.mark, b.mark);
    if let Some(mark) = mark.max(lost_mark.flatten()) {
        doc.set_mark(&a, mark);
    }
    let (title, lost_title) = pick(old.as_ref().map(|old| &old.title), &a.title, &b.title);
    doc.set_item_title(&a, title);
    doc.set_ids(b.id.clone().filter(|_| a.id.is_none()).map(|id| (&a, id)));
    doc.push_detail(&a, "also titled", lost_title.map_or("", String::as_str));
    merged.lines = doc.lines(0..doc.len()).map(str::to_owned).collect();
    merged
}

fn merge_detail(_: Option<&Unit>, lead: &Unit, other: &Unit) -> Unit {
    let mut merged = lead.clone();
    let mut kept = other.lines.clone();
    // Lists may repeat their key and are read as one; any other detail needs a name of its own.
    if !matches!(lead.key.as_str(), "files" | "commits" | "after")
        && let Some(first) = kept.first_mut()
    {
        let name = first.find(char::is_alphabetic).unwrap_or_default();
        first.insert_str(name, "also ");
    }
    merged.lines.extend(kept);
    merged
}
