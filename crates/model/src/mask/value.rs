//! The text that stands where a secret would, and what it looks like.

use super::random::{self, is_random};
use super::{PLACEHOLDER, is_any, is_word, peek, run};

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    /// Without its quotes. Of a very long bare value, only the start.
    pub text: &'a str,
    pub quoted: bool,
    /// Everything from the start of `text` on.
    rest: &'a str,
    /// In a query or a cookie header, where another `name=value` is likely to follow.
    in_list: bool,
}

impl<'a> Value<'a> {
    /// The value that `text` starts with, unless it plainly is no secret.
    pub(super) fn read(text: &'a str) -> Option<Self> {
        Self::read_in(text, false)
    }

    pub(super) fn read_in(text: &'a str, in_list: bool) -> Option<Self> {
        let value = Self::read_any(text, in_list)?;
        let path = value.text.trim_start_matches(['&', '*']);
        let after_path = path.trim_start_matches(|c| is_word(c) || ".:!?>".contains(c));
        let is_call = !value.quoted && after_path.starts_with(['(', '[', '<', '{']);
        // A quote before one of these closes a string, as in `print("password:", name)`.
        let is_outside_string = value.text.starts_with([' ', ',', ')', ';', ']', '}']);
        let is_code = is_call || is_outside_string || is_stand_in(value.text);
        // A private key goes on for lines, and has a rule of its own.
        let is_armour = value.text.starts_with("-----");
        (!is_armour && (!is_code || is_random(value.text))).then_some(value)
    }

    pub(super) fn read_any(text: &'a str, in_list: bool) -> Option<Self> {
        // As in `b"…"`.
        let text = text
            .strip_prefix(['b', 'f', 'r', 'u', 'L', 'N', '@'])
            .filter(|literal| literal.starts_with(['"', '\'']))
            .unwrap_or(text);
        let quote = ["\\\"", "\"", "'"]
            .into_iter()
            .find(|quote| text.starts_with(quote));
        let rest = &text[quote.map_or(0, str::len)..];
        let value = match quote.and_then(|quote| until_closing(rest, quote)) {
            Some(text) => Self {
                text,
                quoted: true,
                rest,
                in_list,
            },
            None => Self {
                text: bare(peek(rest), in_list),
                quoted: false,
                rest,
                in_list,
            },
        };
        (!value.text.is_empty()).then_some(value)
    }

    /// The whole value, if `is_secret` says so.
    pub(super) fn take_if(self, is_secret: impl FnOnce(Self) -> bool) -> Option<&'a str> {
        is_secret(self).then(|| self.whole())
    }

    pub(super) fn whole(self) -> &'a str {
        if self.quoted {
            self.text
        } else {
            bare(self.rest, self.in_list)
        }
    }

    pub(super) fn after(self) -> &'a str {
        &self.rest[self.text.len()..]
    }
}

fn bare(text: &str, in_list: bool) -> &str {
    trim(extent(text, in_list))
}

/// How far a value without quotes reaches. Any symbol can be part of a password, so a symbol ends it
/// only where the text goes on as syntax does.
pub(super) fn extent(text: &str, in_list: bool) -> &str {
    let ends = |&(at, c): &(usize, char)| {
        let after = &text[at + c.len_utf8()..];
        match c {
            _ if c.is_ascii_alphanumeric() => false,
            '"' | '\'' | '`' => {
                let is_opening =
                    at == 0 || text[..at].ends_with(['(', '[', '{', '=', ':', ',', '>']);
                is_opening || !after.starts_with(|c: char| c.is_ascii_alphanumeric())
            }
            '\\' => after.starts_with(['n', 'r', 't', '"', '\'', '\\']),
            '<' => after.starts_with('/'),
            ']' => after.starts_with("]>"),
            '&' | ';' | ',' => starts_with_setting(c, after, in_list),
            // Chinese and Japanese go on without a space.
            _ => !(c.is_ascii_graphic() || (c.is_alphabetic() && c < '\u{2000}')),
        }
    };
    let end = text.char_indices().find(ends);
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// The next `name=` in a connection string or a form.
fn starts_with_setting(separator: char, text: &str, in_list: bool) -> bool {
    let name = run(text, is_word);
    // Generated passwords are full of `&`, and a few letters can make a word by chance.
    let max_score = if separator == '&' { -6 } else { -3 };
    text[name.len()..].starts_with('=')
        && (random::score(name) <= max_score || (in_list && !name.is_empty()))
}

/// Leaves the punctuation of code, Markdown and sentences outside.
pub(super) fn trim(text: &str) -> &str {
    let unopened = [('(', ')'), ('[', ']'), ('{', '}'), ('<', '>')]
        .map(|(open, close)| (!text.contains(open)).then_some(close));
    let is_outside = |c| ".,;:|\\".contains(c) || unopened.contains(&Some(c));
    let text = text.trim_end_matches(is_outside);
    let text = text
        .strip_suffix("**")
        .or(text.strip_suffix("&&"))
        .unwrap_or(text);
    text.trim_end_matches(is_outside)
}

fn until_closing<'a>(text: &'a str, quote: &str) -> Option<&'a str> {
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match c {
            _ if text[at..].starts_with(quote) => return Some(&text[..at]),
            '\n' | '\r' => break,
            '\\' if !text[at + 1..].starts_with(['\n', '\r']) => _ = chars.next(),
            _ => {}
        }
    }
    None
}

/// Whether `text` refers to a secret or holds its place: a variable, a template, a path, `xxx`.
pub(super) fn is_stand_in(text: &str) -> bool {
    const KEYWORDS: &[&str] = &[
        "false",
        "nil",
        "none",
        "null",
        "redacted",
        "true",
        "undefined",
    ];
    let is_variable = text
        .strip_prefix(['$', '%'])
        .is_some_and(|name| !name.starts_with(|c: char| c.is_ascii_digit()) || name.len() == 1);
    let is_template = text.starts_with(['<', '{', '['])
        || ["${", "{{", "#{"].iter().any(|mark| text.contains(mark));
    let is_path = ["/", "./", "../", "~/"]
        .iter()
        .any(|start| text.starts_with(start));
    let is_blanked = text.chars().all(|c| "*.…•-_=".contains(c))
        || text.ends_with("...")
        || (text.len() >= 3 && text.chars().all(|c| matches!(c, 'x' | 'X')));
    let is_constant =
        text.contains('_') && text.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_example = text
        .get(..5)
        .is_some_and(|start| is_any(start, &["your-", "your_"]));
    let is_masked = text.contains(PLACEHOLDER);
    is_variable
        || is_template
        || is_path
        || is_blanked
        || is_constant
        || is_example
        || is_masked
        || is_any(text, KEYWORDS)
}

pub(super) fn segments(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}
