//! The text that stands where a secret would, and what it looks like.

use super::{PLACEHOLDER, is_any, peek, run};

#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    /// Without its quotes. Of a very long bare value, only the start.
    pub text: &'a str,
    pub quoted: bool,
    /// Everything from the start of `text` on.
    rest: &'a str,
}

impl<'a> Value<'a> {
    /// The value that `text` starts with, unless it plainly is no secret.
    pub(super) fn read(text: &'a str) -> Option<Self> {
        let value = Self::read_any(text)?;
        let is_call = !value.quoted
            && value.after().starts_with(['(', '[', '<', '{'])
            && !is_random(value.text);
        // A quote before one of these closes a string, as in `print("password:", name)`.
        let is_outside_string =
            value.quoted && value.text.starts_with([' ', ',', ')', ';', ']', '}']);
        // A private key goes on for lines, and has a rule of its own.
        let is_armour = value.text.starts_with("-----");
        (!(is_call || is_outside_string || is_armour || is_stand_in(value.text))).then_some(value)
    }

    pub(super) fn read_any(text: &'a str) -> Option<Self> {
        let quote = ["\\\"", "\"", "'"]
            .into_iter()
            .find(|quote| text.starts_with(quote));
        let rest = &text[quote.map_or(0, str::len)..];
        let value = match quote.and_then(|quote| until_closing(rest, quote)) {
            Some(text) => Self {
                text,
                quoted: true,
                rest,
            },
            None => Self {
                text: bare(peek(rest)),
                quoted: false,
                rest,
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
            bare(self.rest)
        }
    }

    pub(super) fn after(self) -> &'a str {
        &self.rest[self.text.len()..]
    }
}

/// Leaves the punctuation of code, Markdown and sentences outside.
fn bare(text: &str) -> &str {
    let belongs = |c: char| {
        c.is_alphanumeric() || (c.is_ascii_graphic() && !"\"'`,;&|<>(){}[]\\".contains(c))
    };
    run(text, belongs).trim_end_matches(['.', ':', '*'])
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
        .any(|start| text.starts_with(start))
        && !is_random(text);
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

/// Whether `text` looks generated rather than made of words.
pub(super) fn is_random(text: &str) -> bool {
    let is_uuid = text.len() >= 32 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    is_uuid
        || segments(text).any(|segment| {
            let digits = segment.bytes().filter(u8::is_ascii_digit).count();
            let humps = segment
                .as_bytes()
                .windows(2)
                .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
            (segment.len() >= 8
                && (2..segment.len()).contains(&digits)
                && !has_numeric_term(segment))
                || (segment.len() >= 16 && humps.count() * 5 >= segment.len())
        })
}

/// Whether the digits in a name such as `base64Value` are explained.
fn has_numeric_term(name: &str) -> bool {
    name.len() < 20
        && ["25519", "ase64", "b64", "ha256", "ha512", "int64", "int32"]
            .iter()
            .any(|term| name.contains(term))
}

pub(super) fn segments(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

pub(super) fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}
