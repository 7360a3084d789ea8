//! List items: `- [x] Title ^id`, with `- key: value` details indented below.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Doc, Role, Section, scan};
use crate::text;

/// A checkbox, ordered by how far along it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Pending,
    InProgress,
    Dropped,
    Done,
}

impl Mark {
    pub fn checkbox(self) -> &'static str {
        match self {
            Self::Pending => "[ ]",
            Self::InProgress => "[/]",
            Self::Dropped => "[-]",
            Self::Done => "[x]",
        }
    }

    pub fn is_open(self) -> bool {
        self <= Self::InProgress
    }
}

/// A top-level item. It holds line numbers, so any edit of its document outdates it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub lines: Range<usize>,
    pub mark: Option<Mark>,
    pub id: Option<String>,
    /// The first line and those that it wraps onto.
    pub title: String,
    pub(crate) details: Vec<Detail>,
    title_lines: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Detail {
    pub key: String,
    pub value: String,
    pub lines: Range<usize>,
}

impl Item {
    pub fn detail(&self, key: &str) -> Option<&str> {
        let detail = self.details.iter().find(|detail| detail.key == key)?;
        Some(&detail.value)
    }

    /// The comma-separated values of every detail called `key`.
    pub fn detail_list(&self, key: &str) -> Vec<String> {
        let details = self.details.iter().filter(|detail| detail.key == key);
        details.flat_map(|d| split_list(&d.value)).collect()
    }
}

/// Splits at commas, except between backticks.
pub(super) fn split_list(text: &str) -> Vec<String> {
    let mut in_code = false;
    let parts = text.split(|c| {
        in_code ^= c == '`';
        c == ',' && !in_code
    });
    let parts = parts.map(|part| part.trim().trim_matches('`').to_owned());
    parts.filter(|part| !part.is_empty()).collect()
}

/// The pieces of an item's first line. Put together they are that line.
struct Head<'a> {
    /// Indentation, bullet and the space after it.
    bullet: &'a str,
    mark: Option<Mark>,
    checkbox: &'a str,
    text: &'a str,
    /// ` ^id`, and any blanks after it.
    tail: &'a str,
}

impl<'a> Head<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let start = line.trim_start();
        let number = start.trim_start_matches(|c: char| c.is_ascii_digit());
        let after_sign = if number.len() < start.len() {
            number.strip_prefix(['.', ')'])?
        } else {
            start.strip_prefix(['-', '*', '+', '•'])?
        };
        let content = after_sign.strip_prefix([' ', '\t'])?.trim_start();
        let (mark, after_box) = checkbox(content).map_or((None, content), |(m, r)| (Some(m), r));
        let trimmed = after_box.trim_end();
        // An id starts with a letter, unlike the version in "Bump react to ^18".
        let is_id = |id: &str| {
            id.starts_with(|c: char| c.is_ascii_alphabetic())
                && (id.chars()).all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
        };
        let untitled = trimmed.strip_prefix('^').map(|id| ("", id));
        let text = match trimmed.rsplit_once(" ^").or(untitled) {
            Some((text, id)) if mark.is_some() && is_id(id) => text,
            _ => trimmed,
        };
        Some(Self {
            bullet: &line[..line.len() - content.len()],
            mark,
            checkbox: &content[..content.len() - after_box.len()],
            text,
            tail: &after_box[text.len()..],
        })
    }

    fn id(&self) -> Option<&'a str> {
        self.tail.trim().strip_prefix('^')
    }

    fn line(&self) -> String {
        let is_glued = !self.text.is_empty() && self.tail.starts_with('^');
        let gap = if is_glued { " " } else { "" };
        [self.bullet, self.checkbox, self.text, gap, self.tail].concat()
    }
}

/// The checkbox that `content` starts with, and the rest.
pub fn checkbox(content: &str) -> Option<(Mark, &str)> {
    let (inside, rest) = content.strip_prefix('[')?.split_once(']')?;
    let mark = match inside.trim() {
        "" | "?" | "!" => Mark::Pending,
        "/" | "~" | ">" => Mark::InProgress,
        "x" | "X" | "✓" | "✔" => Mark::Done,
        "-" => Mark::Dropped,
        _ => return None,
    };
    (!rest.starts_with('(')).then(|| (mark, rest.trim_start())) // `[x](…)` is a link
}

fn indent(line: &str) -> usize {
    let blanks = scan::split_indent(line).0.chars();
    blanks.map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

impl Doc {
    pub fn items(&self, section: Section) -> Vec<Item> {
        let spans = self.spans(section).into_iter();
        spans.flat_map(|span| self.items_in(span)).collect()
    }

    pub(crate) fn items_in(&self, range: Range<usize>) -> Vec<Item> {
        let mut items = Vec::new();
        let mut index = range.start;
        while index < range.end {
            match self.head(index) {
                Some(head) => {
                    let item = self.item(&head, index..self.item_end(index, range.end));
                    index = item.lines.end;
                    items.push(item);
                }
                None => index += 1,
            }
        }
        items
    }

    fn head(&self, index: usize) -> Option<Head<'_>> {
        if self.role(index) == Role::Text {
            Head::parse(self.line(index))
        } else {
            None
        }
    }

    /// An item owns the lines indented below it, across blank lines and through their fences.
    fn item_end(&self, start: usize, limit: usize) -> usize {
        let inner = indent(self.line(start)) + 2;
        let mut end = start + 1;
        for index in start + 1..limit {
            let in_own_fence = end == index && self.role(index - 1) == Role::Code;
            match self.role(index) {
                Role::Blank => {}
                Role::Code if in_own_fence => end = index + 1,
                Role::Text | Role::Code | Role::Comment if indent(self.line(index)) >= inner => {
                    end = index + 1;
                }
                _ => break,
            }
        }
        end
    }

    /// The first line's text and what it wraps onto, with the number of lines.
    fn wrapped(&self, first: &str, rest: Range<usize>) -> (String, usize) {
        let wraps = |&index: &usize| self.role(index) == Role::Text && self.head(index).is_none();
        let more = rest.take_while(wraps).map(|index| self.line(index).trim());
        let parts: Vec<&str> = [first.trim()].into_iter().chain(more).collect();
        (parts.join(" "), parts.len())
    }

    fn item(&self, head: &Head, lines: Range<usize>) -> Item {
        let below = lines.start + 1..lines.end;
        let (title, title_lines) = self.wrapped(head.text, below.clone());
        let mut details = Vec::new();
        let mut index = below.start;
        while index < below.end {
            let Some(child) = self.head(index) else {
                index += 1;
                continue;
            };
            if let Some((key, value)) = child.text.split_once(':')
                && child.mark.is_none()
                && key.chars().all(|c| c.is_ascii_alphabetic() || c == ' ')
            {
                let (value, length) = self.wrapped(value, index + 1..below.end);
                details.push(Detail {
                    key: key.trim().to_lowercase(),
                    value,
                    lines: index..index + length,
                });
            }
            index = self.item_end(index, below.end);
        }
        Item {
            lines,
            mark: head.mark,
            id: head.id().map(str::to_owned),
            title,
            details,
            title_lines,
        }
    }

    /// All of an item's text, without its bullet.
    pub fn item_text(&self, item: &Item) -> String {
        let first = self.line(item.lines.start);
        let first = &first[Head::parse(first).map_or(0, |head| head.bullet.len())..];
        let below = (item.lines.start + 1..item.lines.end).filter(|&i| self.is_content(i));
        let below = below.map(|index| {
            let line = self.line(index);
            scan::unescape(line.strip_prefix("  ").unwrap_or(line), self.role(index))
        });
        let lines: Vec<_> = [first.to_owned()].into_iter().chain(below).collect();
        lines.join("\n").trim().to_owned()
    }

    /// Each item of a section, after any prose that someone wrote instead of one.
    pub fn entries(&self, section: Section) -> Vec<String> {
        let items = self.items(section);
        let items = items.iter().map(|item| self.item_text(item));
        let entries = [self.unlisted(section)].into_iter().chain(items);
        entries.filter(|entry| !entry.is_empty()).collect()
    }

    fn unlisted(&self, section: Section) -> String {
        let lines = self.own_lines(section).unwrap_or_default();
        let items = self.items_in(lines.clone());
        let starts = [lines.start]
            .into_iter()
            .chain(items.iter().map(|item| item.lines.end));
        let ends = items.iter().map(|item| item.lines.start).chain([lines.end]);
        self.prose(starts.zip(ends).flat_map(|(start, end)| start..end))
    }

    /// Appends a plain item, which may have many lines.
    pub fn push_entry(&mut self, section: Section, text: &str, layout: &[Section]) {
        let siblings = self.items(section);
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        let mut lines = vec![format!("{}{first}", self.next_bullet(&siblings))];
        let margin = self.margin(&siblings);
        lines.extend(scan::escape(rest).iter().map(|l| {
            if l.is_empty() {
                String::new()
            } else {
                format!("{margin}  {l}")
            }
        }));
        match siblings.last() {
            Some(last) => self.splice(last.lines.end..last.lines.end, lines),
            None => self.start_list(section, lines, layout),
        }
    }

    /// Makes `entries` the section's list, leaving those alone that are there already.
    pub fn set_entries(&mut self, section: Section, entries: &[String], layout: &[Section]) {
        for item in self.items(section).iter().rev() {
            if !entries.contains(&self.item_text(item)) {
                self.remove_item(item);
            }
        }
        let prose = self.unlisted(section);
        if !entries.contains(&prose) && (!prose.is_empty() || self.items(section).is_empty()) {
            self.put_section(section, Vec::new(), layout);
        }
        let present = self.entries(section);
        for entry in entries.iter().filter(|entry| !present.contains(entry)) {
            self.push_entry(section, entry, layout);
        }
    }

    /// Appends a checkbox item after `siblings`, or starts `section` with it. A blank line keeps it
    /// apart from its neighbour, so that plain git can merge ticks on both.
    pub fn push_checkbox(
        &mut self,
        siblings: &[Item],
        (section, layout): (Section, &[Section]),
        (title, id): (&str, &str),
    ) {
        let (bullet, title) = (self.next_bullet(siblings), text::one_line(title));
        let line = format!("{bullet}{} {title} ^{id}", Mark::Pending.checkbox());
        match siblings.last() {
            Some(last) => self.splice(last.lines.end..last.lines.end, vec![String::new(), line]),
            None => self.start_list(section, vec![line], layout),
        }
    }

    fn start_list(&mut self, section: Section, lines: Vec<String>, layout: &[Section]) {
        match self.spans(section).first() {
            Some(span) => self.insert_block(span.end, lines),
            None => self.add_section(section, lines, layout),
        }
    }

    fn margin(&self, siblings: &[Item]) -> String {
        let last = siblings.last().map_or("", |i| self.line(i.lines.start));
        scan::split_indent(last).0.to_owned()
    }

    /// The bullet that continues a list in its own style.
    fn next_bullet(&self, siblings: &[Item]) -> String {
        let last = siblings.last().and_then(|item| self.head(item.lines.start));
        let sign = last.map_or("-", |head| head.bullet.trim());
        let after_number = sign.trim_start_matches(|c: char| c.is_ascii_digit());
        let margin = self.margin(siblings);
        match sign[..sign.len() - after_number.len()].parse::<u32>() {
            Ok(number) => format!("{margin}{}{after_number} ", number.saturating_add(1)),
            Err(_) => format!("{margin}{sign} "),
        }
    }

    pub fn remove_item(&mut self, item: &Item) {
        self.remove_block(item.lines.clone());
    }

    /// Puts `items` in this order, in the places that they have between them.
    pub fn reorder_items(&mut self, items: &[Item]) {
        let lines_of = |item: &Item| self.lines(item.lines.clone()).map(str::to_owned).collect();
        let texts: Vec<Vec<String>> = items.iter().map(lines_of).collect();
        let mut places: Vec<_> = items.iter().map(|item| item.lines.clone()).collect();
        places.sort_by_key(|place| place.start);
        for (place, text) in places.into_iter().zip(texts).rev() {
            self.splice(place, text);
        }
    }

    pub fn set_mark(&mut self, item: &Item, mark: Mark) {
        let Some(head) = self.head(item.lines.start).filter(|h| h.mark != Some(mark)) else {
            return;
        };
        let checkbox = &format!("{} ", mark.checkbox());
        let line = Head { checkbox, ..head }.line();
        self.set_lines([(item.lines.start, line)]);
    }

    pub fn set_item_title(&mut self, item: &Item, title: &str) {
        if let Some(head) = self.head(item.lines.start) {
            let text = &text::one_line(title);
            let line = Head { text, ..head }.line();
            let start = item.lines.start;
            self.splice(start..start + item.title_lines, vec![line]);
        }
    }

    /// Gives each of `items` the id that goes with it.
    pub fn set_ids<'a>(&mut self, items: impl IntoIterator<Item = (&'a Item, String)>) {
        let lines = items.into_iter().filter_map(|(item, id)| {
            let head = self.head(item.lines.start)?;
            let tail = &format!(" ^{id}");
            Some((item.lines.start, Head { tail, ..head }.line()))
        });
        let lines: Vec<_> = lines.collect();
        self.set_lines(lines);
    }

    /// Sets a detail. An empty value removes it.
    pub fn set_detail(&mut self, item: &Item, key: &str, value: &str) {
        let value = text::one_line(value);
        let mut old = item.details.iter().filter(|detail| detail.key == key);
        let Some(first) = old.next() else {
            return self.push_detail(item, key, &value);
        };
        for repeated in old.rev() {
            self.splice(repeated.lines.clone(), Vec::new());
        }
        if first.value != value {
            let name = self.line(first.lines.start).split(':').next();
            let line = format!("{}: {value}", name.unwrap_or_default());
            let new = (!value.is_empty()).then_some(line);
            self.splice(first.lines.clone(), new.into_iter().collect());
        }
    }

    /// Adds a detail, whether or not there is one with that key.
    pub(crate) fn push_detail(&mut self, item: &Item, key: &str, value: &str) {
        if value.is_empty() {
            return;
        }
        let mut children = (item.lines.start + 1..item.lines.end).filter_map(|i| self.head(i));
        let bullet = match (children.next(), self.head(item.lines.start)) {
            (Some(child), _) if !child.bullet.contains(['.', ')']) => child.bullet.to_owned(),
            (_, Some(head)) => {
                let (margin, bullet) = scan::split_indent(head.bullet);
                let sign = bullet.chars().next().filter(|c| !c.is_ascii_digit());
                let width = bullet.chars().count();
                format!("{margin}{:width$}{} ", "", sign.unwrap_or('-'))
            }
            (_, None) => return,
        };
        let end = item.lines.end;
        self.splice(end..end, vec![format!("{bullet}{key}: {value}")]);
    }
}
