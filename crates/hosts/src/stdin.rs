//! Reads one JSON value without waiting for the end of input: some hosts keep the pipe open.

use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead};

use serde_json::Value;

use crumbtrail_model::json::Scanner;

use crate::json;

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
    let (text, _) = crumbtrail_model::doc::decode(&bytes);
    let value = json::parse(&text)?;
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    Ok((value, hasher.finish() >> 12)) // small enough for any reader of JSON numbers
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
