//! Looking something up at either end of a transcript, for a hook whose payload lacks it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use memchr::{memchr, memmem, memrchr};
use serde_json::Value;

use crate::json;

/// The last whole lines of a transcript.
///
/// Most questions are about the latest record of some kind, so records come newest first and are
/// parsed only on demand.
pub(crate) struct Tail {
    bytes: Vec<u8>,
    /// The part of `bytes` between the torn lines at either end.
    lines: Range<usize>,
}

impl Tail {
    /// Looks in the last few lines first, and reads further back only if that finds nothing.
    pub(crate) fn search<T>(path: &Path, find: impl Fn(&Self) -> Option<T>) -> Option<T> {
        let len = file_len(path).ok()?;
        for limit in [16 << 10, 256 << 10, 4 << 20] {
            let found = find(&Self::read(path, len.saturating_sub(limit)..len).ok()?);
            if found.is_some() || limit >= len {
                return found;
            }
        }
        None
    }

    fn read(path: &Path, span: Range<u64>) -> io::Result<Self> {
        let bytes = read_span(path, span.clone())?;
        let lines = match (memchr(b'\n', &bytes), memrchr(b'\n', &bytes)) {
            (Some(_), Some(last)) if span.start == 0 => 0..last + 1,
            (Some(first), Some(last)) => first + 1..last + 1,
            _ => 0..0,
        };
        Ok(Self { bytes, lines })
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
pub(super) fn file_len(path: &Path) -> io::Result<u64> {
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
