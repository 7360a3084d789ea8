//! The encodings that editors save Markdown in.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Encoding {
    #[default]
    Utf8,
    Utf8WithMark,
    Utf16 {
        big_endian: bool,
    },
    /// Read with replacement characters, starting at this line index. Must not be written back.
    Invalid {
        line: usize,
    },
}

/// The text of a file that need not be Markdown, without a byte order mark. The error is the number
/// of the first line that is neither UTF-8 nor UTF-16 behind such a mark.
pub fn text_of(bytes: &[u8]) -> Result<Cow<'_, str>, usize> {
    match decode(bytes) {
        (_, Encoding::Invalid { line }) => Err(line + 1),
        (text, _) => Ok(text),
    }
}

pub(super) fn decode(bytes: &[u8]) -> (Cow<'_, str>, Encoding) {
    let (bytes, encoding) = match bytes {
        [0xef, 0xbb, 0xbf, rest @ ..] => (rest, Encoding::Utf8WithMark),
        [0xff, 0xfe, rest @ ..] => return decode_utf16(rest, false),
        [0xfe, 0xff, rest @ ..] => return decode_utf16(rest, true),
        _ => (bytes, Encoding::Utf8),
    };
    match std::str::from_utf8(bytes) {
        Ok(text) => (text.into(), encoding),
        Err(error) => {
            let line = memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count();
            (String::from_utf8_lossy(bytes), Encoding::Invalid { line })
        }
    }
}

fn decode_utf16(bytes: &[u8], big_endian: bool) -> (Cow<'static, str>, Encoding) {
    let (pairs, odd) = bytes.as_chunks();
    let unit = match big_endian {
        true => u16::from_be_bytes,
        false => u16::from_le_bytes,
    };
    let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
    match String::from_utf16(&units) {
        Ok(text) if odd.is_empty() => (text.into(), Encoding::Utf16 { big_endian }),
        _ => (
            String::from_utf16_lossy(&units).into(),
            Encoding::Invalid { line: 0 },
        ),
    }
}

impl Encoding {
    pub(super) fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 | Self::Invalid { .. } => text.into(),
            Self::Utf8WithMark => format!("\u{feff}{text}").into(),
            Self::Utf16 { big_endian } => {
                let pair = match big_endian {
                    true => u16::to_be_bytes,
                    false => u16::to_le_bytes,
                };
                let units = [0xfeff].into_iter().chain(text.encode_utf16());
                units.flat_map(pair).collect()
            }
        }
    }
}
