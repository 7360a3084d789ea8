//! The records of a transcript: JSON lines, perhaps compressed, or one JSON document.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde_json::Value;

use super::tail::file_len;
use crate::json;

/// A longer line holds pictures or a copy of the prompt, and is skipped. This bounds memory.
const MAX_LINE: u64 = 12 << 20;
const MAX_DOCUMENT: u64 = 256 << 20;

pub(crate) struct Records {
    path: PathBuf,
    source: Source,
    /// How many bytes of lines have been read, from the file's start.
    position: u64,
    /// The length of a file that cannot be read from its middle.
    whole: Option<u64>,
    is_finished: bool,
}

enum Source {
    Lines(Box<dyn BufRead>),
    Parsed(std::vec::IntoIter<Value>),
}

impl Records {
    pub(crate) fn open(path: &Path, offset: u64) -> io::Result<Self> {
        let len = file_len(path)?;
        let mut file = BufReader::with_capacity(64 << 10, File::open(path)?);
        let (source, position, whole) = match path.extension().and_then(|end| end.to_str()) {
            Some("json" | "zst") if offset == len => {
                (Source::Parsed(Vec::new().into_iter()), 0, Some(len))
            }
            Some("json") => (
                Source::Parsed(document(file, len)?.into_iter()),
                0,
                Some(len),
            ),
            Some("zst") => {
                let plain =
                    ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?;
                (Source::Lines(Box::new(BufReader::new(plain))), 0, Some(len))
            }
            _ => {
                let start = file.seek(SeekFrom::Start(if offset > len { 0 } else { offset }))?;
                (Source::Lines(Box::new(file)), start, None)
            }
        };
        Ok(Self {
            path: path.to_owned(),
            source,
            position,
            whole,
            is_finished: false,
        })
    }

    pub(crate) fn offset(&self) -> Option<u64> {
        match self.whole {
            Some(len) => self.is_finished.then_some(len),
            None => Some(self.position),
        }
    }

    pub(crate) fn bytes_read(&self) -> u64 {
        self.position
    }

    fn next_record(&mut self) -> io::Result<Option<Value>> {
        loop {
            let input = match &mut self.source {
                Source::Parsed(records) => return Ok(records.next()),
                Source::Lines(input) => input,
            };
            let mut line = Vec::new();
            let len = input.take(MAX_LINE).read_until(b'\n', &mut line)? as u64;
            let is_ended = line.ends_with(b"\n");
            if len == MAX_LINE && !is_ended {
                // Its rest is then a broken line. An empty record lets the caller look at its
                // clock, however long this goes on.
                log::warn!("{self}: skipped a line: it is over {} MiB", MAX_LINE >> 20);
                self.position += len;
                return Ok(Some(Value::Null));
            }
            let record = json::parse(line.to_str_lossy().trim_start_matches('\u{feff}'));
            match record {
                Ok(record) if is_ended || record.is_object() => {
                    self.position += len;
                    return Ok(Some(record));
                }
                // The host is still writing this line.
                _ if !is_ended => return Ok(None),
                Err(error) if !line.trim_ascii().is_empty() => {
                    log::warn!("{self}: skipped a line: {error}");
                }
                _ => {}
            }
            self.position += len;
        }
    }
}

impl Iterator for Records {
    type Item = io::Result<Value>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.next_record().transpose();
        self.is_finished = next.is_none();
        next
    }
}

impl fmt::Display for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, byte {}", self.path.display(), self.position)
    }
}

/// A chat as earlier releases of Gemini CLI wrote it: the header, then its messages.
fn document(mut file: BufReader<File>, len: u64) -> io::Result<Vec<Value>> {
    // Any other large file must not be parsed to find out that it is none.
    if len > 1 << 20 && memchr::memmem::find(file.fill_buf()?, b"\"projectHash\"").is_none() {
        return Err(io::Error::other("not a transcript"));
    }
    let mut header: Value = serde_json::from_reader(file.take(MAX_DOCUMENT))?;
    let messages = header.get_mut("messages").and_then(Value::as_array_mut);
    let messages = messages.map(std::mem::take).unwrap_or_default();
    Ok([header].into_iter().chain(messages).collect())
}
