//! Reading the end of a transcript: a file of JSON lines that only grows, sometimes to gigabytes.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use crumbtrail_model::observed::{Failure, Runtime, TodoChange};
use memchr::{memchr, memmem, memrchr};
use serde_json::Value;

use crate::{Host, json};

/// The most that one read looks at, which bounds its time and memory however long a line is.
const MAX_READ: u64 = 8 << 20;

/// What a transcript has gained since it was last read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct News {
    /// Where the next read starts.
    pub cursor: u64,
    pub last_words: Option<String>,
    /// Oldest first.
    pub todos: Vec<TodoChange>,
    pub runtime: Runtime,
    /// Set only if no prompt or answer came after it.
    pub failure: Option<Failure>,
    pub compacted: bool,
}

/// What the user or the agent said in one record, without tool calls or the host's own text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Utterance {
    User(String),
    Agent(String),
}

/// Reads the whole lines after byte `cursor`, or from the start again if the file has shrunk.
///
/// When more than 8 MiB are new, the older ones are skipped.
pub fn read_transcript(host: &dyn Host, path: &Path, cursor: u64) -> io::Result<News> {
    let len = file_len(path)?;
    let cursor = if cursor > len { 0 } else { cursor };
    let tail = Tail::read(path, cursor..len, MAX_READ)?;
    Ok(if tail.lines.is_empty() {
        News {
            cursor: tail.end,
            ..News::default()
        }
    } else {
        News {
            cursor: tail.end,
            ..host.news(&tail)
        }
    })
}

/// The last whole lines of a transcript.
///
/// Most questions are about the latest record of some kind, so records come newest first and are
/// parsed only on demand.
#[derive(Debug)]
pub struct Tail<'a> {
    path: &'a Path,
    bytes: Vec<u8>,
    /// The part of `bytes` between the torn lines at either end.
    lines: Range<usize>,
    /// The offset in the file after the last whole line.
    end: u64,
}

impl<'a> Tail<'a> {
    /// Looks in the last few lines first, and reads further back only if that finds nothing.
    pub(crate) fn search<T>(path: &'a Path, find: impl Fn(&Self) -> Option<T>) -> Option<T> {
        let len = file_len(path).ok()?;
        for limit in [16 << 10, 256 << 10, 4 << 20] {
            let found = find(&Self::read(path, 0..len, limit).ok()?);
            if found.is_some() || limit >= len {
                return found;
            }
        }
        None
    }

    /// Reads at most the last `limit` bytes of `span`, which starts where a line does.
    fn read(path: &'a Path, span: Range<u64>, limit: u64) -> io::Result<Self> {
        let start = span.start.max(span.end.saturating_sub(limit));
        let bytes = read_span(path, start..span.end)?;
        let (lines, end) = match (memchr(b'\n', &bytes), memrchr(b'\n', &bytes)) {
            (Some(first), Some(last)) => {
                let torn = if start > span.start { first + 1 } else { 0 };
                (torn..last + 1, start + last as u64 + 1)
            }
            _ => (0..0, span.start),
        };
        Ok(Self {
            path,
            bytes,
            lines,
            end,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.path
    }

    /// The records whose line holds one of `markers`, newest first. Damaged lines are skipped.
    ///
    /// A marker only saves parsing: it may match anywhere in a line, so check the record too.
    pub(crate) fn records<const N: usize>(
        &self,
        markers: [&str; N],
    ) -> impl Iterator<Item = Value> {
        let finders = markers.map(memmem::Finder::new);
        let mut rest = &self.bytes[self.lines.clone()];
        let lines = std::iter::from_fn(move || {
            let (_newline, unread) = rest.split_last()?;
            let line;
            (rest, line) = unread.split_at(memrchr(b'\n', unread).map_or(0, |at| at + 1));
            Some(line)
        });
        lines
            .filter(move |line| finders.iter().any(|finder| finder.find(line).is_some()))
            .filter_map(|line| json::parse(&String::from_utf8_lossy(line)).ok())
    }
}

/// The first `limit` bytes of a transcript.
pub(crate) fn head(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    read_span(path, 0..file_len(path)?.min(limit))
}

/// Also refuses anything but a regular file: opening a pipe would block.
fn file_len(path: &Path) -> io::Result<u64> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "the transcript is not a regular file",
        ));
    }
    Ok(metadata.len())
}

fn read_span(path: &Path, span: Range<u64>) -> io::Result<Vec<u8>> {
    let len = span.end - span.start;
    let mut bytes = Vec::with_capacity(len as usize);
    if len > 0 {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(span.start))?;
        file.take(len).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
