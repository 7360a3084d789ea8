//! The title, and the text under headings.

use std::ops::Range;

use super::{Doc, Role, scan};
use crate::text;

/// A heading that a record knows. The tool writes the first name and reads them all, in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section(pub &'static [&'static str]);

impl Doc {
    pub(crate) fn heading_text(&self, index: usize) -> &str {
        let line = self.line(index).trim();
        let text = line.trim_start_matches('#').trim_start();
        let unclosed = text.trim_end_matches('#');
        if unclosed.ends_with(' ') {
            unclosed.trim_end()
        } else {
            text
        }
    }

    fn headings(&self) -> impl Iterator<Item = (usize, u8)> {
        let roles = self.roles.iter().enumerate();
        roles.filter_map(|(index, role)| match role {
            Role::Heading(level) => Some((index, *level)),
            _ => None,
        })
    }

    fn title_line(&self) -> Option<usize> {
        let (index, level) = self.headings().next()?;
        (level == 1).then_some(index)
    }

    pub fn title(&self) -> Option<&str> {
        let title = self.heading_text(self.title_line()?);
        (!title.is_empty()).then_some(title)
    }

    pub fn set_title(&mut self, title: &str) {
        let line = format!("# {}", text::one_line(title));
        match self.title_line() {
            Some(at) => self.splice(at..self.after_heading(at), vec![line]),
            None => self.insert_block(self.body_start(), vec![line]),
        }
    }

    fn after_heading(&self, heading: usize) -> usize {
        heading + 1 + usize::from(self.roles.get(heading + 1) == Some(&Role::Underline))
    }

    /// Every place where `section` stands, from its heading to the end of its subsections. Merges
    /// can leave several.
    pub(crate) fn spans(&self, section: Section) -> Vec<Range<usize>> {
        self.spans_named(|name| section.0.iter().any(|known| text::same_words(known, name)))
    }

    pub(crate) fn spans_named(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
        let title = self.title_line();
        let headings: Vec<_> = self.headings().filter(|h| Some(h.0) != title).collect();
        let mut spans: Vec<Range<usize>> = Vec::new();
        for (nth, &(at, level)) in headings.iter().enumerate() {
            let name = self.heading_text(at).trim_matches(['*', ':', ' ']);
            let nested = spans.last().is_some_and(|span| span.contains(&at));
            if !nested && is_wanted(name) {
                let next = headings[nth + 1..].iter().find(|next| next.1 <= level);
                spans.push(at..next.map_or(self.len(), |next| next.0));
            }
        }
        spans
    }

    /// The lines from `start` up to the next heading of any level.
    fn until_heading(&self, start: usize) -> Range<usize> {
        let next = self.headings().find(|&(at, _)| at >= start);
        start..next.map_or(self.len(), |(at, _)| at)
    }

    pub(super) fn own_lines(&self, section: Section) -> Option<Range<usize>> {
        let heading = self.spans(section).first()?.start;
        Some(self.until_heading(self.after_heading(heading)))
    }

    pub(super) fn is_content(&self, index: usize) -> bool {
        !matches!(self.role(index), Role::Comment | Role::Conflict)
    }

    pub(super) fn prose(&self, lines: impl Iterator<Item = usize>) -> String {
        let lines = lines.filter(|&index| self.is_content(index));
        let lines = lines.map(|index| scan::unescape(self.line(index), self.role(index)));
        lines.collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    /// The text directly under a heading; empty if there is none.
    pub fn section(&self, section: Section) -> String {
        self.prose(self.own_lines(section).unwrap_or_default())
    }

    /// Replaces a section's text. An empty text removes the section. A new section takes its place
    /// in the order of `layout`.
    pub fn set_section(&mut self, section: Section, text: &str, layout: &[Section]) {
        if self.section(section) != text {
            self.put_section(section, scan::escape(text), layout);
        }
    }

    pub(crate) fn put_section(&mut self, section: Section, new: Vec<String>, layout: &[Section]) {
        let Some(lines) = self.own_lines(section) else {
            return self.add_section(section, new, layout);
        };
        self.replace_prose(lines, new);
        let span = self.spans(section).into_iter().next().unwrap_or_default();
        let mut rest = self.after_heading(span.start)..span.end;
        if rest.all(|index| self.role(index) == Role::Blank) {
            self.remove_block(span);
        }
    }

    pub(super) fn add_section(&mut self, section: Section, new: Vec<String>, layout: &[Section]) {
        if new.is_empty() {
            return;
        }
        let later = layout.iter().skip_while(|&&known| known != section);
        let starts = later.flat_map(|&later| self.spans(later)).map(|s| s.start);
        let at = starts.min().unwrap_or(self.len());
        let heading = [format!("## {}", section.0[0]), String::new()];
        self.insert_block(at, heading.into_iter().chain(new).collect());
    }

    /// The body's lines that are in none of the `known` sections, in order.
    pub(crate) fn outside(&self, known: &[Section]) -> Vec<usize> {
        let mut is_known = vec![false; self.len()];
        for span in known.iter().flat_map(|&section| self.spans(section)) {
            is_known[span].fill(true);
        }
        let body = self.body_start()..self.len();
        body.filter(|&index| !is_known[index]).collect()
    }

    /// Everything in the body that is not in one of the `known` sections.
    pub fn body(&self, known: &[Section]) -> String {
        self.prose(self.outside(known).into_iter())
    }

    /// Replaces the text before the first of the `known` sections.
    pub fn set_body(&mut self, text: &str, known: &[Section]) {
        if self.body(known) == text {
            return;
        }
        let starts = known.iter().flat_map(|&s| self.spans(s)).map(|s| s.start);
        let end = starts.min().unwrap_or(self.len());
        self.replace_prose(self.body_start()..end, scan::escape(text));
    }

    /// Swaps the text in `range` for `new`, keeping comments and the blank lines around it.
    fn replace_prose(&mut self, range: Range<usize>, mut new: Vec<String>) {
        let is_prose = |&index: &usize| !matches!(self.role(index), Role::Blank | Role::Comment);
        let (Some(first), Some(last)) =
            (range.clone().find(is_prose), range.clone().rfind(is_prose))
        else {
            return self.insert_block(range.end, new);
        };
        let comments = (first..last).filter(|&index| self.role(index) == Role::Comment);
        new.extend(comments.map(|index| self.line(index).to_owned()));
        self.splice(first..last + 1, new);
    }

    /// Inserts lines with a blank line on either side.
    pub(super) fn insert_block(&mut self, at: usize, mut new: Vec<String>) {
        if new.is_empty() {
            return;
        }
        if at > 0 && self.role(at - 1) != Role::Blank {
            new.insert(0, String::new());
        }
        if at < self.len() && self.role(at) != Role::Blank {
            new.push(String::new());
        }
        self.splice(at..at, new);
    }

    /// Removes lines, and the blank line that would be left doubled or at the end.
    pub(super) fn remove_block(&mut self, mut range: Range<usize>) {
        let is_gap = |index| self.roles.get(index).is_none_or(|&r| r == Role::Blank);
        if range.start > 0 && is_gap(range.start - 1) && is_gap(range.end) {
            range.start -= 1;
        }
        self.splice(range, Vec::new());
    }
}
