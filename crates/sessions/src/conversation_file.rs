//! A conversation on disk: JSON lines that only grow. Every append ends with the transcript's
//! cursor, so messages and cursor cannot part, and the file's end tells where to go on.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use crumbtrail_core::{Error, Result, disk, files};
use crumbtrail_model::conversation::{Item, Kind, Line};
use jiff::Timestamp;

use crate::trail_file::{TrailFile, encode, lines};

/// Enough for a cursor with the longest path.
const TAIL_BYTES: u64 = 8 * 1024;
const PLAN_TAIL_BYTES: u64 = 64 * 1024;

pub struct ConversationFile<'t> {
    trail: &'t TrailFile,
    pub path: PathBuf,
}

/// How far a transcript has been read, and when.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cursor {
    /// Empty where only hooks report.
    pub path: String,
    pub offset: u64,
    pub at: Timestamp,
}

impl Cursor {
    pub fn in_line(line: &Line) -> Option<Self> {
        let Item::Cursor { path, offset } = &line.item else {
            return None;
        };
        Some(Self {
            path: path.clone(),
            offset: *offset,
            at: line.at,
        })
    }

    pub fn into_line(self) -> Line {
        let Self { path, offset, at } = self;
        Line::new(at, Item::Cursor { path, offset })
    }
}

impl TrailFile {
    pub fn conversation(&self) -> ConversationFile<'_> {
        ConversationFile {
            trail: self,
            path: self.beside(files::CONVERSATIONS),
        }
    }
}

impl ConversationFile<'_> {
    pub fn lines(&self) -> Vec<Line> {
        self.parsed(&fs::read(&self.path).unwrap_or_default())
    }

    /// The lines in its last `bytes`, and whether those are all.
    pub fn last_lines(&self, bytes: u64) -> (Vec<Line>, bool) {
        let tail = disk::tail(&self.path, bytes).unwrap_or_default();
        (self.parsed(&tail), (tail.len() as u64) < bytes)
    }

    fn parsed(&self, bytes: &[u8]) -> Vec<Line> {
        let in_past = |line: Line| Line {
            at: self.trail.clock.in_past(line.at),
            ..line
        };
        lines(bytes).filter_map(Line::parse).map(in_past).collect()
    }

    /// `None` before the first append.
    pub fn cursor(&self) -> Option<Cursor> {
        let last_in = |bytes: Vec<u8>| {
            lines(&bytes)
                .rev()
                .find_map(|it| Cursor::in_line(&Line::parse(it)?))
        };
        // Only an append that was cut short leaves it further back.
        last_in(disk::tail(&self.path, TAIL_BYTES).ok()?)
            .or_else(|| last_in(fs::read(&self.path).ok()?))
    }

    /// The plan in the turn before the latest request, if it has one.
    pub fn open_plan(&self) -> Option<String> {
        let tail = disk::tail(&self.path, PLAN_TAIL_BYTES).ok()?;
        let messages = lines(&tail)
            .rev()
            .filter_map(|line| match Line::parse(line)?.item {
                Item::Message(message) => Some(message),
                _ => None,
            });
        let before = messages.skip_while(|it| it.kind == Kind::Request);
        before
            .take_while(|it| it.kind != Kind::Request)
            .find(|it| it.kind == Kind::Plan)
            .map(|it| it.text)
    }

    /// Appends what was read between two cursors. Returns `false`, and writes nothing, if another
    /// process has read on meanwhile.
    pub fn advance(&self, from: Option<&Cursor>, lines: &[Line], to: &Cursor) -> Result<bool> {
        let advance = || {
            let _lock = self.trail.lock()?;
            let is_ours = self.cursor().as_ref() == from;
            if is_ours {
                self.write(lines, to.clone())?;
            }
            Ok(is_ours)
        };
        advance().map_err(Error::io("append to", &self.path))
    }

    /// Appends lines that do not come from the transcript.
    pub fn append(&self, lines: &[Line]) -> Result {
        let append = || {
            let _lock = self.trail.lock()?;
            self.write(lines, self.cursor().unwrap_or_default())
        };
        append().map_err(Error::io("append to", &self.path))
    }

    fn write(&self, lines: &[Line], cursor: Cursor) -> io::Result<()> {
        let is_torn = disk::tail(&self.path, TAIL_BYTES)
            .is_ok_and(|tail| tail.last().is_some_and(|&byte| byte != b'\n'));
        let mut bytes = Vec::from(if is_torn { "\n" } else { "" });
        for line in lines.iter().chain([&cursor.into_line()]) {
            encode(line, &mut bytes)?;
        }
        disk::append_private(&self.path)?.write_all(&bytes)
    }
}
