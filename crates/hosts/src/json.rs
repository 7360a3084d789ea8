//! Parses what a host sends or has written, within bounds.

use std::io;

use crumbtrail_model::json::{check_values, measure};
use serde_json::Value;

/// The most that `serde_json` reads.
const MAX_DEPTH: usize = 127;

pub(crate) fn parse(text: &str) -> io::Result<Value> {
    check_values(text).map_err(io::Error::other)?;
    let parsed = serde_json::from_str(text).or_else(|_| serde_json::from_str(&mended(text)));
    parsed.map_err(|error| {
        if measure(text.as_bytes()).deepest > MAX_DEPTH {
            io::Error::other(format!("the JSON is over the limit of {MAX_DEPTH} levels"))
        } else {
            error.into()
        }
    })
}

/// A JavaScript host that cuts an output in the middle of an emoji writes half a surrogate pair,
/// which is not JSON. It becomes a replacement character.
fn mended(text: &str) -> String {
    let unit = |at: &str| u16::from_str_radix(at.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut out = String::with_capacity(text.len());
    let mut rest = text;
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
