//! Small, exact operations on text that people and agents wrote.

use std::fmt::Write as _;

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use unicode_segmentation::UnicodeSegmentation;

/// Drops terminal escapes, control characters and direction overrides; keeps tabs and newlines.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' if chars.next_if_eq(&'[').is_some() => {
                while chars.next_if(|c| (' '..='?').contains(c)).is_some() {}
                chars.next_if(|c| ('@'..='~').contains(c));
            }
            '\x1b' if chars.next_if_eq(&']').is_some() => {
                while chars
                    .next_if(|c| !matches!(c, '\x07' | '\x1b' | '\n'))
                    .is_some()
                {}
            }
            '\x1b' => drop(chars.next_if_eq(&'\\')),
            '\r' if chars.peek() == Some(&'\n') => {}
            '\r' | '\u{2028}' | '\u{2029}' => out.push('\n'),
            '\n' | '\t' => out.push(c),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' => {}
            c if c.is_control() => {}
            c => out.push(c),
        }
    }
    out
}

/// Printable text with every run of white space as one space.
pub fn one_line(text: &str) -> String {
    let text = printable(text);
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `max` bytes, ending in `…` if cut: between words where that loses little, and never
/// inside what a reader sees as one character.
pub fn clip(text: &str, max: usize) -> String {
    if text.len() <= max {
        return text.to_owned();
    }
    let Some(room) = max.checked_sub('…'.len_utf8()) else {
        return String::new();
    };
    let starts = text.grapheme_indices(true).map(|(at, _)| at);
    let (mut end, mut word_end) = (0, 0);
    for at in starts.take_while(|&at| at <= room) {
        end = at;
        if text[at..].starts_with(char::is_whitespace) {
            word_end = at;
        }
    }
    // A long run without spaces is Chinese, Japanese, or a URL: there is no word to keep whole.
    if word_end > 0 && end - word_end <= 60 {
        end = word_end;
    }
    format!("{}…", text[..end].trim_end())
}

/// At most `max` bytes: both ends of `text`, cut between words, with `[…]` for its middle.
pub fn shorten(text: &str, max: usize) -> String {
    const GAP: &str = " […] ";
    /// A longer run without spaces is no word.
    const LONGEST_WORD: usize = 60;
    if text.len() <= max {
        return text.to_owned();
    }
    let Some(room) = max.checked_sub(GAP.len()) else {
        return String::new();
    };
    let head = clip(text, room / 2);
    let head = head.strip_suffix('…').unwrap_or(&head);
    let cut = text.len() - (room - head.len());
    let starts = text.grapheme_indices(true).rev().map(|(at, _)| at);
    let start = starts.take_while(|&at| at >= cut).last();
    let tail = &text[start.unwrap_or(text.len())..];
    let word = tail
        .find(char::is_whitespace)
        .filter(|&n| n <= LONGEST_WORD);
    format!("{head}{GAP}{}", tail[word.unwrap_or(0)..].trim_start())
}

/// [`one_line`], then [`clip`].
pub fn gist(text: &str, max: usize) -> String {
    clip(&one_line(text), max)
}

/// Whether two texts differ only in letter case and spacing.
pub fn same_words(a: &str, b: &str) -> bool {
    let words = |text| str::split_whitespace(text).map(str::to_lowercase);
    words(a).eq(words(b))
}

/// The first words of `text` as part of a file name that every file system accepts.
pub fn slug(text: &str) -> String {
    const MAX: usize = 32;
    let mut slug = String::new();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    for word in words.filter(|word| !word.is_empty()) {
        if !slug.is_empty() {
            if slug.len() + 1 + word.len() > MAX {
                break;
            }
            slug.push('-');
        }
        slug.push_str(&word[..word.len().min(MAX)]);
    }
    slug.to_ascii_lowercase()
}

/// Sixteen hex digits of SHA-256. Stored in records, so it can never change.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    let hash = Sha256::digest(bytes);
    hash[..8].iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// `1 commit`, `2 commits`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `just now`, `14 min ago`, `3 h ago`, `2 days ago`.
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    span(then, now).map_or("just now".to_owned(), |span| format!("{span} ago"))
}

/// `in 14 min`, `in 3 h`.
pub fn from_now(then: Timestamp, now: Timestamp) -> String {
    format!("in {}", span(now, then).as_deref().unwrap_or("1 min"))
}

fn span(from: Timestamp, to: Timestamp) -> Option<String> {
    match (to.as_second() - from.as_second()) / 60 {
        ..=0 => None,
        minutes @ 1..=89 => Some(format!("{minutes} min")),
        minutes @ 90..=2879 => Some(format!("{} h", (minutes + 30) / 60)),
        minutes => Some(format!("{} days", minutes / (24 * 60))),
    }
}

/// A time as records hold it: fine enough to tell what a hook saw before it from what came after.
pub fn stamp(at: Timestamp) -> String {
    format!("{at:.6}")
}

/// Reads a time as the tool or a person writes it. Without an offset it is UTC.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    text.parse().ok().or_else(|| {
        let civil: jiff::civil::DateTime = text.replace('/', "-").parse().ok()?;
        jiff::tz::Offset::UTC.to_timestamp(civil).ok()
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn clipping_respects_words_and_characters() {
        assert_eq!(clip("keep the old route", 14), "keep the…");
        assert_eq!(clip("结账页面的标题", 13), "结账页…");
        assert_eq!(clip("👨‍👩‍👧👨‍👩‍👧", 30), "👨‍👩‍👧…");
        assert_eq!(clip("short", 5), "short");
    }

    #[test]
    fn escapes_are_dropped_whole() {
        let text = "\x1b[1;31mred\x1b[0m \x1b]0;title\x07ok\x1b]8;;x\x1b\\\u{202e}!\r\n";
        assert_eq!(printable(text), "red ok!\n");
    }

    #[test]
    fn digests_are_pinned() {
        assert_eq!(digest("abc"), "ba7816bf8f01cfea");
    }

    #[test]
    fn times_are_read_in_common_spellings() {
        for text in [
            "2026-03-01",
            "2026/03/01 00:00",
            "2026-03-01T01:00:00+01:00",
        ] {
            let read = parse_time(text).map(stamp);
            assert_eq!(
                read.as_deref(),
                Some("2026-03-01T00:00:00.000000Z"),
                "{text}"
            );
        }
        assert_eq!(parse_time("01/02/2026"), None);
    }

    #[test]
    fn shortening_keeps_both_ends() {
        let text = "Fix this crash: line one, line two, line three. Leave the migrations alone.";
        assert_eq!(
            shorten(text, 50),
            "Fix this crash: […] Leave the migrations alone."
        );
    }

    proptest! {
        #[test]
        fn a_shortened_text_fits(text in "[a-c 结👩\u{200d}é\u{301}]{0,90}", max in 0..120usize) {
            prop_assert!(shorten(&text, max).len() <= max);
        }

        #[test]
        fn a_clip_fits_and_is_a_prefix(text in "[a-c 结👩\u{200d}é\u{301}]{0,60}", max in 0..90usize) {
            let clipped = clip(&text, max);
            prop_assert!(clipped.len() <= max);
            prop_assert!(text.starts_with(clipped.trim_end_matches('…')));
        }
    }
}
