//! Parses what a host sends or has written, within bounds.

use std::io;

use serde_json::Value;

/// A value of two bytes takes a hundred or more once parsed, so a bound on bytes is not enough.
const MAX_VALUES: usize = 1_000_000;
/// The most that `serde_json` reads.
const MAX_DEPTH: usize = 127;

pub(crate) fn parse(text: &str) -> io::Result<Value> {
    let over = |limit| io::Error::other(format!("the JSON is over the limit of {limit}"));
    if text.len() > MAX_VALUES && measure(text).values > MAX_VALUES {
        return Err(over(format!("{MAX_VALUES} values")));
    }
    let parsed = serde_json::from_str(text).or_else(|_| serde_json::from_str(&mended(text)));
    parsed.map_err(|error| {
        if measure(text).deepest > MAX_DEPTH {
            over(format!("{MAX_DEPTH} levels"))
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

fn measure(text: &str) -> Scanner {
    let mut scanner = Scanner::default();
    scanner.end_in(text.as_bytes());
    scanner
}

/// Follows the structure of JSON in one pass, however the input is cut into chunks.
#[derive(Default)]
pub(crate) struct Scanner {
    depth: usize,
    deepest: usize,
    values: usize,
    in_string: bool,
    escaped: bool,
}

impl Scanner {
    /// The offset after the bracket that closes the first object or list, if that is in `chunk`.
    pub(crate) fn end_in(&mut self, chunk: &[u8]) -> Option<usize> {
        let closes = chunk.iter().position(|&byte| {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b',' => self.values += 1,
                b'{' | b'[' => {
                    (self.depth, self.values) = (self.depth + 1, self.values + 1);
                    self.deepest = self.deepest.max(self.depth);
                }
                b'}' | b']' => {
                    self.depth = self.depth.saturating_sub(1);
                    return self.depth == 0;
                }
                _ => {}
            }
            false
        });
        closes.map(|at| at + 1)
    }
}
