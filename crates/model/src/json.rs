//! Measures JSON before it is parsed. A value of two bytes takes a hundred or more in memory, so a
//! limit on bytes is not enough.

const MAX_VALUES: usize = 150_000;
/// A longer text may have one more value for each of these.
const BYTES_PER_VALUE: usize = 10;

/// Refuses JSON that would take more than about 15 times its size, plus 25 MB, once it is parsed.
pub fn check_values(text: &str) -> Result<(), String> {
    let limit = MAX_VALUES + text.len() / BYTES_PER_VALUE;
    if 3 * text.len() > limit && measure(text.as_bytes()).values > limit {
        return Err(format!(
            "the JSON is over the limit of {limit} values for its size"
        ));
    }
    Ok(())
}

pub fn measure(json: &[u8]) -> Scanner {
    let (mut scanner, mut rest) = (Scanner::default(), json);
    while let Some(end) = scanner.end_in(rest) {
        rest = &rest[end..];
    }
    scanner
}

/// Follows the structure of JSON in one pass, however the input is cut into chunks.
#[derive(Default)]
pub struct Scanner {
    depth: usize,
    pub deepest: usize,
    /// A key counts as one, and a list or an object as three.
    pub values: usize,
    in_string: bool,
    escaped: bool,
}

impl Scanner {
    /// The offset after the bracket that closes the first object or list, if that is in `chunk`.
    pub fn end_in(&mut self, chunk: &[u8]) -> Option<usize> {
        let closes = chunk.iter().position(|&byte| {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = true,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b',' | b':' => self.values += 1,
                b'{' | b'[' => {
                    (self.depth, self.values) = (self.depth + 1, self.values + 3);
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
