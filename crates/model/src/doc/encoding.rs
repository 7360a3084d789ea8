//! From bytes to text, and back to the encoding that a file came in.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Reads UTF-8, or UTF-16 that starts with a byte order mark, and drops the mark. Invalid bytes
/// become U+FFFD, and the index of the first line with any is returned too.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, Option<usize>) {
    let (text, _, had_errors) = UTF_8.decode(bytes);
    let invalid_line = had_errors.then(|| {
        let valid = &bytes[..Encoding::utf8_valid_up_to(bytes)];
        memchr::memchr_iter(b'\n', valid).count()
    });
    (text, invalid_line)
}

/// As [`decode`], but invalid bytes are an error, which is the number of their line.
pub fn text_of(bytes: &[u8]) -> Result<Cow<'_, str>, usize> {
    let (text, invalid_line) = decode(bytes);
    invalid_line.map_or(Ok(text), |index| Err(index + 1))
}

/// Writes `text` behind the byte order mark of this encoding, or as plain UTF-8. `encoding_rs` has
/// no encoder for UTF-16, and writes no mark.
pub(super) fn encode(text: &str, bom: Option<&'static Encoding>) -> Vec<u8> {
    let Some(encoding) = bom else {
        return text.into();
    };
    let text = format!("\u{feff}{text}");
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into()
    }
}
