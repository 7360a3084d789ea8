//! Reads one JSON value without waiting for the end of input: some hosts keep the pipe open.

use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead};

use serde_json::Value;

use crate::json::{self, Scanner};

const MAX_BYTES: usize = 16 * 1024 * 1024;

/// The value, and a hash of its bytes.
pub fn read_payload(input: &mut impl BufRead) -> io::Result<(Value, u64)> {
    let mut bytes = Vec::new();
    let mut scanner = Scanner::default();
    loop {
        let chunk = input.fill_buf()?;
        if chunk.is_empty() {
            return Err(io::Error::other(
                "standard input ended without a complete JSON object",
            ));
        }
        let (found, length) = (scanner.end_in(chunk), chunk.len());
        bytes.extend(&chunk[..found.unwrap_or(length)]);
        input.consume(length);
        if found.is_some() {
            break;
        }
        if bytes.len() > MAX_BYTES {
            return Err(io::Error::other(format!(
                "the payload is over the limit of {} MiB",
                MAX_BYTES >> 20
            )));
        }
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let value =
        json::parse(&String::from_utf8_lossy(bytes)).or_else(|_| json::parse(&mended(bytes)))?;
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    Ok((value, hasher.finish() >> 12)) // small enough for any reader of JSON numbers
}

/// A JavaScript host that cuts an output in the middle of an emoji writes half a surrogate pair,
/// which is not JSON. That and invalid UTF-8 become replacement characters.
fn mended(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let unit = |at: &str| u16::from_str_radix(at.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut out = String::with_capacity(text.len());
    let mut rest = &*text;
    while let Some(at) = rest.find('\\') {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let (length, kept) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, true),
            (Some(0xd800..0xe000), _) => (6, false),
            _ => (1 + usize::from(rest[1..].starts_with('\\')), true),
        };
        out.push_str(if kept { &rest[..length] } else { "\u{fffd}" });
        rest = &rest[length..];
    }
    out + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_across_chunks_and_no_further() {
        let input = br#"{"a":{"b":"}\\\"{"}} never read"#;
        let (value, _) = read_payload(&mut io::BufReader::with_capacity(3, &input[..])).unwrap();
        assert_eq!(value["a"]["b"], "}\\\"{");
    }

    #[test]
    fn broken_characters_do_not_cost_the_payload() {
        let input = b"{\"a\":\"cut \\ud83d \xff \\ud83d\\ude80 \\\\ud83d\"}";
        let (value, _) = read_payload(&mut &input[..]).unwrap();
        assert_eq!(value["a"], "cut \u{fffd} \u{fffd} 🚀 \\ud83d");
    }
}
