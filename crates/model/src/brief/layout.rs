//! Shares a byte budget among the parts of a brief.

use crate::text;

/// Kept back for the line that counts what was left out.
const OMISSIONS: usize = 260;
/// An entry cut shorter than this says nothing.
pub(super) const SHORTEST: usize = 48;

/// A label and its entries, on one line or on a line each.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub label: String,
    pub entries: Vec<String>,
    /// How many more there are, which no brief has room for.
    pub beyond: usize,
    /// What stands between entries on one line. With `None` each gets a line and the label.
    pub joint: Option<&'static str>,
    /// What entries are called where omitted ones are counted.
    pub noun: &'static str,
    /// The bytes it may take before later parts have had their turn.
    pub share: usize,
    /// The bytes it may take at most.
    pub limit: usize,
    /// Its entries are left out rather than cut: half a rule can say the opposite of the whole.
    pub whole: bool,
}

impl Part {
    /// Its lines within `room` bytes, and how many entries are in them.
    fn render(&self, room: usize) -> (String, usize) {
        let mut out = String::new();
        let mut shown = 0;
        let gap = self.joint.map_or(self.label.len() + 1, str::len);
        let all_fit = self.label.len()
            + self
                .entries
                .iter()
                .map(|entry| entry.len() + gap)
                .sum::<usize>()
            <= room;
        for entry in &self.entries {
            let before = match (self.joint, shown) {
                (_, 0) => self.label.clone(),
                (Some(joint), _) => joint.to_owned(),
                (None, _) => format!("\n{}", self.label),
            };
            let free = room.saturating_sub(out.len() + before.len() + 1);
            // One long entry must not crowd out all that follow it.
            let is_last = shown + 1 == self.entries.len();
            if free == 0 || (self.whole && entry.len() > free) {
                continue;
            }
            let fair = if is_last || all_fit || self.whole {
                free
            } else {
                free.min((room / 2).max(160))
            };
            if entry.len() > fair && fair < SHORTEST {
                break;
            }
            out += &before;
            out += &clip_quoted(entry, fair);
            shown += 1;
        }
        if shown > 0 {
            out.push('\n');
        }
        (out, shown)
    }
}

/// A quotation that is cut still ends with its quotation mark.
fn clip_quoted(entry: &str, max: usize) -> String {
    if entry.len() > max && entry.starts_with('"') && entry.ends_with('"') {
        text::clip(entry, max - 1) + "\""
    } else {
        text::clip(entry, max)
    }
}

/// The bytes that `parts` take when each gets just its share, with the line that counts the rest.
pub(super) fn size(parts: &[Part]) -> usize {
    let (mut size, mut is_whole) = (0, true);
    for part in parts {
        let (lines, shown) = part.render(part.share.min(part.limit));
        size += lines.len();
        is_whole &= shown == part.entries.len() + part.beyond;
    }
    if is_whole { size } else { size + OMISSIONS }
}

/// Each part gets its share, in order, while room lasts; what remains goes round again.
pub(super) fn fit(parts: &[Part], room: usize, way_to_more: &str) -> String {
    let whole = share_out(parts, room);
    let is_whole =
        |(part, (_, shown)): (&Part, &(String, usize))| *shown == part.entries.len() + part.beyond;
    if parts.iter().zip(&whole).all(is_whole) {
        return whole.into_iter().map(|(lines, _)| lines).collect();
    }
    let rendered = share_out(parts, room.saturating_sub(OMISSIONS));
    let mut omitted: Vec<(&str, usize)> = Vec::new();
    for (part, (_, shown)) in parts.iter().zip(&rendered) {
        let left_out = part.entries.len() + part.beyond - shown;
        match omitted.iter_mut().find(|(noun, _)| *noun == part.noun) {
            Some((_, count)) => *count += left_out,
            None if left_out > 0 => omitted.push((part.noun, left_out)),
            None => {}
        }
    }
    let counts: Vec<_> = omitted
        .iter()
        .map(|&(noun, n)| text::count(n, noun))
        .collect();
    let way = text::clip(way_to_more, OMISSIONS / 2);
    let counts = format!("Not shown: {}", counts.join(", "));
    let counts = text::clip(&counts, OMISSIONS - way.len() - 3);
    let lines: String = rendered.into_iter().map(|(lines, _)| lines).collect();
    format!("{lines}{counts}; {way}\n")
}

fn share_out(parts: &[Part], mut free: usize) -> Vec<(String, usize)> {
    let mut rendered = vec![(String::new(), 0); parts.len()];
    for first_round in [true, false] {
        for (part, slot) in parts.iter().zip(&mut rendered) {
            let cap = if first_round { part.share } else { part.limit };
            free += slot.0.len();
            let again = part.render(free.min(cap).min(part.limit));
            if again.1 >= slot.1 {
                *slot = again;
            }
            free -= slot.0.len();
        }
    }
    rendered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_label_of_an_empty_entry_needs_room_too() {
        let part = Part {
            label: "Direction: ".into(),
            entries: vec![String::new()],
            beyond: 0,
            joint: None,
            noun: "line",
            share: 100,
            limit: 100,
            whole: false,
        };
        assert_eq!(share_out(&[part], 5), [(String::new(), 0)]);
    }
}
