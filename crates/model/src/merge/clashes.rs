//! What becomes of a piece that both sides changed.

use super::lists::{Resolve, merge_units};
use super::units::{TITLE, Unit, head};
use crate::doc::Doc;
use crate::goal::Status;

/// The value that wins, and the other if both sides changed it.
fn pick<T: PartialEq>(old: Option<T>, lead: T, other: T) -> (T, Option<T>) {
    match old {
        _ if lead == other => (lead, None),
        Some(old) if old == other => (lead, None),
        Some(old) if old == lead => (other, None),
        _ => (lead, Some(other)),
    }
}

pub(super) fn merge_key(_: Option<&Unit>, lead: &Unit, other: &Unit) -> Unit {
    let doc = |unit: &Unit| Doc::parse(&format!("---\n{}\n---", unit.lines.join("\n")));
    let status = |unit| doc(unit).get("status")?.parse::<Status>().ok();
    let key = lead.key.as_str();
    let (winner, loser) = if status(other) > status(lead) {
        (other, lead)
    } else {
        (lead, other)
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
pub(super) fn merge_section(old: Option<&Unit>, lead: &Unit, other: &Unit) -> Unit {
    if head(lead).is_some() {
        return merge_item(old, lead, other);
    }
    let (lines, lost) = pick(old.map(|old| &old.lines), &lead.lines, &other.lines);
    let mut children = children(old, lead, other, merge_item);
    if lead.key == TITLE
        && let Some(title) = lost.and_then(|l| l.first())
    {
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
    let new_id = if a.id.is_none() { b.id.clone() } else { None };
    doc.set_ids(new_id.map(|id| (&a, id)));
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
