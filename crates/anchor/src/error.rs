//! Why an anchor cannot be made, or read back.

use crate::{Lines, Symbol};

/// Why an anchor cannot be put where it was asked for.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]

pub enum Error {
    #[error("the file is binary, so only the whole of it can be anchored")]
    Binary,
    #[error("lines {lines} are not within the file's {count} lines")]
    OutOfRange { lines: Lines, count: usize },
    #[error("there is no code on lines {0}")]
    Blank(Lines),
    #[error(
        "symbols are known only in Rust, Python, JavaScript, TypeScript, Go, Java, C and Ruby; \
         use a line range"
    )]
    UnsupportedLanguage,
    #[error("the file is over 2 MiB, or too intricate to look for symbols in; use a line range")]
    TooLarge,
    #[error("there is no symbol `{name}`{}", suggest(.nearest))]
    UnknownSymbol { name: String, nearest: Vec<String> },
    #[error("`{name}` could be {}", enumerate(.candidates))]
    AmbiguousSymbol {
        name: String,
        candidates: Vec<Symbol>,
    },
}

/// Why a stored fingerprint cannot be used. Anchoring the note anew repairs it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    /// The named field does not parse.
    #[error("the fingerprint's `{0}` is damaged")]
    Damaged(&'static str),
    /// It was written in this later format.
    #[error("the fingerprint has format {0}, which needs a newer release")]
    Newer(u32),
}

fn suggest(nearest: &[String]) -> String {
    match nearest {
        [] => String::new(),
        names => format!("; the nearest are `{}`", names.join("`, `")),
    }
}

/// Spells each candidate so that it can be given back as it is.
fn enumerate(candidates: &[Symbol]) -> String {
    const SHOWN: usize = 8;
    let mut choices: Vec<_> = candidates
        .iter()
        .take(SHOWN)
        .map(|Symbol { name, lines, .. }| format!("`{name}@{}` (lines {lines})", lines.start))
        .collect();
    if candidates.len() > SHOWN {
        choices.push(format!("{} more", candidates.len() - SHOWN));
    }
    choices.join(" or ")
}
