//! Text on its way into a record.

use std::ops::Deref;
use std::str::FromStr;

use serde::Deserialize;

use crate::{frame, mask, text};

/// Text that may be stored: within the size limit, printable, trimmed, with secrets masked and
/// without Crumbtrail's own output. Operations take this type, so none can forget a step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Text(String);

#[derive(Debug, thiserror::Error)]
#[error("a text of {0} bytes is over the limit of {max} bytes", max = Text::MAX_BYTES)]
pub struct TooLong(usize);

impl Text {
    pub const MAX_BYTES: usize = 256 * 1024;

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Text {
    type Err = TooLong;

    fn from_str(raw: &str) -> Result<Self, TooLong> {
        if raw.len() > Self::MAX_BYTES {
            return Err(TooLong(raw.len()));
        }
        let plain = frame::strip(&text::printable(raw));
        Ok(Self(mask::mask(plain.trim()).into_owned()))
    }
}

impl TryFrom<String> for Text {
    type Error = TooLong;

    fn try_from(raw: String) -> Result<Self, TooLong> {
        raw.parse()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
