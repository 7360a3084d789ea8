//! Finds secrets in text and masks them.
//!
//! One pass visits each word and asks whether a secret starts there. A secret is recognised by its
//! own shape (`token`, `pem`) or by where it stands (`url`, `named`, `flag`). In the second case
//! `value` decides whether the text is the secret itself or only code that refers to one. In the
//! text that is left, `near` looks for values that are `random` and close to one of the `words`.
//!
//! This runs in every hook, so it is written by hand: compiling regular expressions would take
//! longer than the rest of the process. A rule that finds nothing looks only a bounded way ahead,
//! which keeps the pass linear.

mod flag;
mod named;
mod near;
mod pem;
mod random;
mod token;
mod url;
mod value;
mod words;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

/// Raise it when the rules catch more. What was stored under a lower one is then masked again.
pub const RULES_VERSION: u32 = 2;

/// What stands in for a secret.
pub const PLACEHOLDER: &str = "[masked]";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// What it is, in words for a message: "GitHub token", "password".
    pub kind: &'static str,
    /// The line that it starts on, counted from 1.
    pub line: usize,
    /// Its bytes in the text.
    pub range: Range<usize>,
}

/// Changes every string in `value`, as by masking it.
pub fn change_strings(value: &mut Value, change: &impl Fn(&str) -> Cow<str>) {
    match value {
        Value::String(text) => *text = change(text).into_owned(),
        Value::Array(all) => all.iter_mut().for_each(|it| change_strings(it, change)),
        Value::Object(all) => all.values_mut().for_each(|it| change_strings(it, change)),
        _ => {}
    }
}

/// `text` with each secret replaced by [`PLACEHOLDER`].
pub fn mask(text: &str) -> Cow<'_, str> {
    // Replacing one secret can expose another that was glued to it, so look again.
    const MAX_PASSES: usize = 8;
    /// A run of them that outlasts this many passes loses its whole line.
    const EXACT_PASSES: usize = 6;
    let mut text = Cow::Borrowed(text);
    for pass in 0..MAX_PASSES {
        let secrets = find(&text);
        if secrets.is_empty() {
            break;
        }
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        for Secret { mut range, .. } in secrets {
            if range.start < copied {
                continue;
            }
            if pass >= EXACT_PASSES {
                range.start = text[copied..range.start]
                    .rfind('\n')
                    .map_or(copied, |at| copied + at + 1);
                range.end += run(&text[range.end..], |c| c != '\n').len();
            }
            masked.push_str(&text[copied..range.start]);
            masked.push_str(PLACEHOLDER);
            copied = range.end;
        }
        masked.push_str(&text[copied..]);
        text = Cow::Owned(masked);
    }
    text
}

/// Stored text as it may be shown or sent. Control characters go first, since one inside a secret
/// would hide it.
pub fn printable(stored: &str) -> String {
    mask(&crate::text::printable(stored)).into_owned()
}

/// The secrets in `text`, in order and without overlap.
pub fn find(text: &str) -> Vec<Secret> {
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let near = |range: Range<usize>| text[range].split(PLACEHOLDER).flat_map(near::find);
    let mut all = Vec::new();
    let mut end = 0;
    for found in by_shape_or_syntax(text) {
        let start = offset(found.secret);
        all.extend(near(end..start));
        end = start + found.secret.len();
        all.push(found);
    }
    all.extend(near(end..text.len()));

    let (mut line, mut counted) = (1, 0);
    let locate = |Found { kind, secret }| {
        let start = offset(secret);
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..start]).count();
        counted = start;
        Secret {
            kind: token::at_start(secret).map_or(kind, |token| token.kind),
            line,
            range: start..start + secret.len(),
        }
    };
    all.into_iter().map(locate).collect()
}

fn by_shape_or_syntax(text: &str) -> Vec<Found<'_>> {
    let mut secrets = Vec::new();
    let mut program = flag::Program::default();
    let mut at = 0;
    while let Some(gap) = text.as_bytes()[at..]
        .iter()
        .position(|&byte| is_word(byte.into()))
    {
        let (before, rest) = text.split_at(at + gap);
        let name = run(rest, is_word);
        let word = Word {
            before,
            name,
            rest,
            after: &rest[name.len()..],
        };
        program.follow(&before[at..], name);
        at = before.len() + name.len();

        let found = pem::find(word)
            .or_else(|| token::find(word))
            .or_else(|| url::find(word))
            .or_else(|| flag::find(word, program))
            .or_else(|| named::find(word));
        if let Some(found) = found {
            at = found.secret.as_ptr().addr() - text.as_ptr().addr() + found.secret.len();
            secrets.push(found);
        }
    }
    secrets
}

/// A run of ASCII letters, digits, `_` and `-`, with the text around it.
#[derive(Clone, Copy)]
struct Word<'a> {
    before: &'a str,
    name: &'a str,
    after: &'a str,
    /// `name` and `after` together.
    rest: &'a str,
}

struct Found<'a> {
    kind: &'static str,
    /// A slice of the scanned text that is not empty and does not start before the word.
    secret: &'a str,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// The longest start of `text` whose characters all `belong`.
fn run(text: &str, belong: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !belong(c)).unwrap_or(text.len())]
}

/// How many bytes a rule may read before it has made up its mind.
const LOOKAHEAD: usize = 256;

fn peek(text: &str) -> &str {
    (0..=LOOKAHEAD)
        .rev()
        .find_map(|end| text.get(..end.min(text.len())))
        .unwrap_or_default()
}

fn peek_back(text: &str) -> &str {
    (text.len().saturating_sub(LOOKAHEAD)..text.len())
        .find_map(|start| text.get(start..))
        .unwrap_or_default()
}

fn skip_spaces(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

fn is_any(word: &str, choices: &[&str]) -> bool {
    choices
        .iter()
        .any(|choice| word.eq_ignore_ascii_case(choice))
}
