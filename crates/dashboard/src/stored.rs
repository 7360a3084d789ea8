//! Text from records and trails, made fit to show. A file edited by hand may hold anything.

use crumbtrail_model::{mask, text};

/// Without secrets, control characters or direction overrides.
pub fn prose(stored: &str) -> String {
    mask::printable(stored)
}

/// As [`prose`], on one line.
pub fn line(stored: &str) -> String {
    text::one_line(&prose(stored))
}
