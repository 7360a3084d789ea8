//! Private keys in PEM armour: whole or cut short, on real lines or inside a string literal.

use super::{Found, Word, peek, run};

const BEGIN: &str = "-----BEGIN";
const DASHES: &str = "-----";
const HEADERS: [&str; 4] = ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"];

/// A run of base64 this long is taken for a line of the key rather than a word after it.
const KEY_LINE: usize = 16;

/// How many shorter runs may follow each other: a last line, a checksum, a line number.
const MAX_SHORT_RUNS: usize = 4;

pub(super) fn find(word: Word<'_>) -> Option<Found<'_>> {
    let key = &word.rest[word.name.strip_suffix(BEGIN)?.len()..];
    let (label, body) = label(word.after)?;
    if !label.contains("PRIVATE KEY") {
        return None;
    }
    let after = after_body(body)?;
    Some(Found {
        kind: "private key",
        secret: &key[..key.len() - after.len()],
    })
}

/// Splits ` RSA PRIVATE KEY-----…` around the dashes.
fn label(text: &str) -> Option<(&str, &str)> {
    let label = run(peek(text), |c| {
        c.is_ascii_uppercase() || c.is_ascii_digit() || c == ' '
    });
    Some((label, text[label.len()..].strip_prefix(DASHES)?))
}

/// The text after the key, or `None` if the armour holds nothing, as in a sentence about it.
fn after_body(mut rest: &str) -> Option<&str> {
    let mut after_last_line = None;
    let (mut short_runs, mut seen) = (0, 0);
    while short_runs <= MAX_SHORT_RUNS {
        let next = skip_filler(rest);
        if let Some((_, after)) = next.strip_prefix("-----END").and_then(label) {
            return (seen >= 4).then_some(after);
        }
        let filler = &rest[..rest.len() - next.len()];
        if after_last_line.is_some() && (filler.contains("\n\n") || filler.contains("\n\r\n")) {
            break;
        }
        let is_header = HEADERS.iter().any(|header| next.starts_with(header));
        let chunk = if is_header {
            run(peek(next), |c| !matches!(c, '\n' | '\\'))
        } else {
            run(next, |c| {
                c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
            })
        };
        if chunk.is_empty() {
            break;
        }
        rest = &next[chunk.len()..];
        seen += chunk.len();
        if !is_header && (chunk.len() >= KEY_LINE || chunk.starts_with("MII")) {
            (after_last_line, short_runs) = (Some(rest), 0);
        } else {
            short_runs += 1;
        }
    }
    after_last_line
}

/// Skips what comes between the lines of a key in a file, a quotation or source code.
fn skip_filler(mut text: &str) -> &str {
    loop {
        let rest = text.trim_start_matches(|c: char| c.is_whitespace() || "\"',>.…".contains(c));
        let unescaped = rest.trim_start_matches('\\');
        text = if unescaped.len() < rest.len() {
            unescaped.strip_prefix(['n', 'r']).unwrap_or(unescaped)
        } else {
            return rest;
        };
    }
}
