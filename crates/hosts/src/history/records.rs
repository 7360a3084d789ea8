//! The records of a transcript from its start: JSON lines, perhaps compressed, or one JSON document.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use memchr::memmem::Finder;
use serde_json::Value;

use crate::json;

/// A longer line holds a picture or a copy of the prompt, and is skipped.
const MAX_LINE: u64 = 16 << 20;
const MAX_DOCUMENT: u64 = 256 << 20;

type Records = Box<dyn Iterator<Item = io::Result<Value>>>;

/// Those whose line holds one of `markers`, and that lie within the first `bytes` of lines.
pub fn read(path: &Path, markers: &'static [&'static str], bytes: u64) -> io::Result<Records> {
    let mut file = BufReader::with_capacity(64 << 10, File::open(path)?);
    Ok(match path.extension().and_then(|end| end.to_str()) {
        Some("json") => {
            // Only Gemini CLI has written these. Any other large file must not be parsed to find out.
            let is_large = file.get_ref().metadata()?.len() > 1 << 20;
            if is_large && memchr::memmem::find(file.fill_buf()?, b"\"projectHash\"").is_none() {
                return Err(io::Error::other("not a transcript"));
            }
            let mut document: Value = serde_json::from_reader(file.take(MAX_DOCUMENT))?;
            let messages = document.get_mut("messages").and_then(Value::as_array_mut);
            let messages = messages.map(std::mem::take).unwrap_or_default();
            Box::new([document].into_iter().chain(messages).map(Ok))
        }
        Some("zst") => {
            let plain = ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?;
            lines(BufReader::new(plain).take(bytes), markers)
        }
        _ => lines(file.take(bytes), markers),
    })
}

fn lines(mut input: impl BufRead + 'static, markers: &'static [&'static str]) -> Records {
    let (finders, mut line): (Vec<_>, _) = (markers.iter().map(Finder::new).collect(), Vec::new());
    let mut next = move || loop {
        line.clear();
        match input.by_ref().take(MAX_LINE).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(None),
            MAX_LINE if line.last() != Some(&b'\n') => _ = input.skip_until(b'\n')?,
            _ if finders.iter().any(|finder| finder.find(&line).is_some()) => {
                let text = String::from_utf8_lossy(&line);
                if let Ok(record) = json::parse(text.trim_start_matches('\u{feff}')) {
                    return Ok(Some(record));
                }
            }
            _ => {}
        }
    };
    Box::new(std::iter::from_fn(move || next().transpose()))
}
