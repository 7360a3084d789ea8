//! Markdown that survives editing.
//!
//! A [`Doc`] is the lines of a file plus what each line is. Parsing never fails, rendering an
//! untouched document gives back the same bytes, and an edit splices only its own lines. A
//! CommonMark parser would not do: it cannot write back, and it reads a conflict marker as a
//! heading.

mod encoding;
mod front;
mod items;
mod scan;
mod sections;

use std::ops::Range;

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

pub use encoding::{decode, text_of};
pub(crate) use front::Key;
pub use items::{Item, Mark, checkbox};
pub(crate) use scan::{Role, is_marker};
pub use sections::Section;

/// What follows so many lines is kept as one, and not read. A line of a few bytes takes hundreds.
const MAX_LINES: usize = 20_000;
/// The same for what follows so many commas, since each may start an item of a list.
const MAX_COMMAS: usize = 100_000;

/// Why a text would not be read to its end, if that is so.
pub fn over_limit(text: &[u8]) -> Option<String> {
    let count = |byte| memchr::memchr_iter(byte, text).count();
    (count(b'\n') > MAX_LINES || count(b',') > MAX_COMMAS).then(limit)
}

fn limit() -> String {
    format!("over the limit of {MAX_LINES} lines or {MAX_COMMAS} commas")
}

/// Something wrong with a file that did not stop the rest from being read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
    /// An edit could destroy something, so the tool leaves the file alone.
    pub blocks_writes: bool,
}

/// The message of a [`Problem`] that is the markers of a conflict.
pub const CONFLICT: &str = "unresolved merge conflict";

impl Problem {
    pub fn at(index: usize, message: impl Into<String>) -> Self {
        Self {
            line: index + 1,
            message: message.into(),
            blocks_writes: false,
        }
    }

    pub fn blocking(self) -> Self {
        Self {
            blocks_writes: true,
            ..self
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Line {
    text: String,
    end: &'static str,
}

#[derive(Clone, Debug, Default)]
pub struct Doc {
    /// The encoding that the file's byte order mark names, if it has one.
    bom: Option<&'static Encoding>,
    /// The first line with bytes that could not be decoded. Such a file must not be written back.
    invalid_line: Option<usize>,
    /// Its last line is all that is past the limits.
    has_unread_end: bool,
    lines: Vec<Line>,
    roles: Vec<Role>,
    keys: Vec<Key>,
    problems: Vec<Problem>,
}

impl Doc {
    pub fn parse(text: &str) -> Self {
        Self::from_bytes(text.as_bytes())
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        let (text, invalid_line) = decode(bytes);
        let (lines, has_unread_end) = split_lines(&text);
        let mut doc = Self {
            bom: Encoding::for_bom(bytes).map(|(encoding, _)| encoding),
            invalid_line,
            lines,
            has_unread_end,
            ..Self::default()
        };
        doc.rescan();
        doc
    }

    /// The file's bytes, in the encoding that it came in.
    pub fn to_bytes(&self) -> Vec<u8> {
        encoding::encode(&self.text(), self.bom)
    }

    /// The bytes with every secret masked, for a copy that is kept elsewhere.
    pub fn masked_bytes(&self) -> Vec<u8> {
        encoding::encode(&crate::mask::mask(&self.text()), self.bom)
    }

    /// The text, without a byte order mark.
    pub fn text(&self) -> String {
        let parts = self.lines.iter().flat_map(|l| [l.text.as_str(), l.end]);
        parts.collect()
    }

    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    pub fn is_valid_text(&self) -> bool {
        self.invalid_line.is_none()
    }

    pub fn has_conflict(&self) -> bool {
        self.roles.contains(&Role::Conflict)
    }

    /// Other lines in this document's encoding and line ends.
    pub(crate) fn with_lines(&self, lines: impl IntoIterator<Item = String>) -> Self {
        let end = self.line_end();
        let mut doc = Self {
            bom: self.bom,
            invalid_line: self.invalid_line,
            lines: lines.into_iter().map(|text| Line { text, end }).collect(),
            ..Self::default()
        };
        doc.rescan();
        doc
    }

    pub(crate) fn len(&self) -> usize {
        self.lines.len()
    }

    pub(crate) fn line(&self, index: usize) -> &str {
        &self.lines[index].text
    }

    pub(crate) fn lines(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        self.lines[range].iter().map(|line| line.text.as_str())
    }

    pub(crate) fn role(&self, index: usize) -> Role {
        self.roles[index]
    }

    /// Rewrites lines in place, keeping their ends.
    pub(crate) fn set_lines(&mut self, changes: impl IntoIterator<Item = (usize, String)>) {
        for (index, text) in changes {
            self.lines[index].text = text;
        }
        self.rescan();
    }

    /// Replaces `range` by `new`. Lines at either end that stay the same keep their own line ends.
    pub(crate) fn splice(&mut self, mut range: Range<usize>, mut new: Vec<String>) {
        let old = self.lines(range.clone());
        let same = old.zip(&new).take_while(|(old, new)| old == new).count();
        range.start += same;
        new.drain(..same);
        while !range.is_empty() && new.last().is_some_and(|l| l == self.line(range.end - 1)) {
            range.end -= 1;
            new.pop();
        }
        let before = (0..range.start).filter(|&index| self.is_unclosed(index));
        let unclosed: Vec<_> = before.collect();
        let end = self.line_end();
        let new = new.into_iter().map(|text| Line { text, end });
        self.lines.splice(range, new);
        let last = self.lines.len().saturating_sub(1);
        for line in self.lines[..last].iter_mut().filter(|l| l.end.is_empty()) {
            line.end = end;
        }
        self.rescan();
        // If the new lines close what someone left open, everything between would be hidden.
        if unclosed.iter().any(|&index| !self.is_unclosed(index)) {
            let escaped = |&index: &usize| (index, scan::escape_line(self.line(index)));
            self.set_lines(unclosed.iter().map(escaped).collect::<Vec<_>>());
        }
    }

    /// Whether a line would open a comment or a fence, if anything closed that.
    fn is_unclosed(&self, index: usize) -> bool {
        self.role(index) == Role::Text && scan::opens(self.line(index))
    }

    fn line_end(&self) -> &'static str {
        let has = |end| self.lines.iter().any(|line| line.end == end);
        // Beside the other kind, a lone CR or LF could pair up with it and swallow a blank line.
        if has("\r") && has("\n") {
            return "\r\n";
        }
        let first = self.lines.first().map(|line| line.end);
        first.filter(|end| !end.is_empty()).unwrap_or("\n")
    }

    fn rescan(&mut self) {
        let mut lines: Vec<&str> = self.lines(0..self.len()).collect();
        let mut problems = Vec::new();
        if let Some(line) = self.invalid_line {
            problems.push(Problem::at(line, "not valid UTF-8").blocking());
        }
        if self.has_unread_end
            && let Some(last) = lines.last_mut()
        {
            *last = "";
            problems.push(
                Problem::at(self.len() - 1, limit() + ", so the rest is not read").blocking(),
            );
        }
        let roles = scan::roles(&lines, &mut problems);
        let keys = front::keys(&lines, &roles, &mut problems);
        (self.roles, self.keys, self.problems) = (roles, keys, problems);
    }
}

fn split_lines(mut text: &str) -> (Vec<Line>, bool) {
    let (mut lines, mut commas) = (Vec::new(), 0);
    while !text.is_empty() {
        let at = memchr::memchr2(b'\n', b'\r', text.as_bytes());
        let (line, rest) = text.split_at(at.unwrap_or(text.len()));
        commas += memchr::memchr_iter(b',', line.as_bytes()).count();
        if lines.len() == MAX_LINES || commas > MAX_COMMAS {
            lines.push(Line {
                text: text.to_owned(),
                end: "",
            });
            return (lines, true);
        }
        let mut ends = ["\r\n", "\n", "\r"].into_iter();
        let end = ends.find(|end| rest.starts_with(end)).unwrap_or("");
        lines.push(Line {
            text: line.to_owned(),
            end,
        });
        text = &rest[end.len()..];
    }
    (lines, false)
}
