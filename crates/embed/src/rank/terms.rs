//! From text to the terms that it is found by.

use std::borrow::Cow;

use hashbrown::HashMap;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer terms are cut, in documents and queries alike, so they still match.
const MAX_TERM_BYTES: usize = 64;
/// A hash is known by its start, as in git, so that abbreviations of any length find each other.
const SHORT_HASH: usize = 7;

/// A document's terms, to be stored for [`Corpus::postings`](crate::Corpus::postings).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Terms {
    /// How often each term occurs.
    pub counts: HashMap<String, u32>,
    /// The sum of the counts.
    pub length: u32,
}

impl Terms {
    pub fn of(text: &str) -> Self {
        let mut terms = Self::default();
        scan(text, Side::Document, &mut |term, _| {
            *terms.counts.entry(term).or_default() += 1;
            terms.length += 1;
        });
        terms
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Document,
    Query,
}

/// Takes a term, and the stretch of text that it came from.
type Emit<'e, 't> = &'e mut dyn FnMut(String, &'t str);

/// Finds the terms of `text`. No character is an operator, so anything can be searched for.
pub(super) fn scan<'t>(text: &'t str, side: Side, emit: Emit<'_, 't>) {
    let mut rest = text;
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        let unspaced = rest.starts_with(is_cjk);
        let belongs = |c: char| match c {
            _ if is_cjk(c) => unspaced,
            _ if unspaced => is_combining_mark(c),
            _ => c.is_alphanumeric() || is_combining_mark(c) || c == '_' || is_joiner(c),
        };
        let (run, after) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
        if unspaced {
            cjk(run, side, emit);
        } else {
            compound(run.trim_end_matches(is_joiner), emit);
        }
        rest = after;
    }
}

/// Without spaces, pairs of characters stand in for words. Documents also list each character,
/// which lets a query of one be found; longer queries would only get noise from that.
fn cjk<'t>(run: &'t str, side: Side, emit: Emit<'_, 't>) {
    let chars: Vec<char> = run.nfkc().collect();
    if side == Side::Document || chars.len() == 1 {
        chars.iter().for_each(|c| emit(c.to_string(), run));
    }
    let mut typed = run
        .char_indices()
        .map(|(at, _)| at)
        .chain([run.len()])
        .collect::<Vec<_>>();
    if typed.len() != chars.len() + 1 {
        // Normalising merged characters, so pairs cannot be traced back to the text.
        typed.clear();
    }
    for (n, pair) in chars.windows(2).enumerate() {
        let source = typed.get(n + 2).map_or(run, |&end| &run[typed[n]..end]);
        emit(pair.iter().collect(), source);
    }
}

/// A path, a version or a hyphenated word: whole, and by its names.
fn compound<'t>(run: &'t str, emit: Emit<'_, 't>) {
    if run.contains(is_joiner) {
        emit(cut(fold(run)), run);
    }
    run.split(is_joiner).for_each(|name| identifier(name, emit));
}

/// `parse_config`, `parseConfig` and `parseconfig` share their whole term.
fn identifier<'t>(name: &'t str, emit: Emit<'_, 't>) {
    // Most of any text.
    if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return emit(stem(name), name);
    }
    if is_hash(name) {
        return emit(fold(&name[..SHORT_HASH]), name);
    }
    let parts: Vec<&str> = name.split('_').flat_map(humps).collect();
    if parts.len() > 1 {
        emit(stem(&parts.concat()), name);
    }
    for part in parts {
        emit(stem(part), part);
    }
}

/// Splits `parseHTTPReply` into `parse`, `HTTP` and `Reply`, but keeps `URLs` whole.
fn humps(name: &str) -> Vec<&str> {
    let chars: Vec<(usize, char)> = name.char_indices().collect();
    let lower = |n: usize| chars.get(n).is_some_and(|(_, c)| c.is_lowercase());
    let mut parts = Vec::new();
    let mut start = 0;
    for (n, &(at, c)) in chars.iter().enumerate().skip(1) {
        if c.is_uppercase() && (lower(n - 1) || lower(n + 1) && lower(n + 2)) {
            parts.push(&name[start..at]);
            start = at;
        }
    }
    parts.extend((!name.is_empty()).then(|| &name[start..]));
    parts
}

fn stem(word: &str) -> String {
    let word = cut(fold(word));
    if word.bytes().all(|byte| byte.is_ascii_lowercase())
        && let Cow::Owned(stem) = Stemmer::create(Algorithm::English).stem(&word)
    {
        return stem;
    }
    word
}

/// Lower case, without the accents that people leave out when they search.
fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let accent = |c: &char| ('\u{300}'..='\u{36F}').contains(c);
    word.nfkd()
        .filter(|c| !accent(c))
        .collect::<String>()
        .to_lowercase()
}

fn cut(mut term: String) -> String {
    while term.len() > MAX_TERM_BYTES {
        term.pop();
    }
    term
}

fn is_hash(name: &str) -> bool {
    name.len() >= SHORT_HASH
        && name.bytes().all(|byte| byte.is_ascii_hexdigit())
        && name.bytes().any(|byte| byte.is_ascii_digit())
        && name.bytes().any(|byte| byte.is_ascii_alphabetic())
}

fn is_joiner(c: char) -> bool {
    matches!(c, '-' | '.' | '/' | '\\' | ':')
}

/// Han, kana and Hangul. Korean has spaces, but glues particles to its words.
fn is_cjk(c: char) -> bool {
    matches!(
        u32::from(c),
        0x1100..=0x11FF
            | 0x3005..=0x3007
            | 0x3040..=0x30FF
            | 0x3130..=0x318F
            | 0x3400..=0x9FFF
            | 0xAC00..=0xD7AF
            | 0xF900..=0xFAFF
            | 0xFF66..=0xFF9F
            | 0x20000..=0x323AF
    ) && c.is_alphanumeric()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str, side: Side) -> String {
        let mut terms = Vec::new();
        scan(text, side, &mut |term, _| terms.push(term));
        terms.join(" ")
    }

    #[test]
    fn documents_are_indexed_whole_and_in_parts() {
        for (text, expected) in [
            ("Retrying uploads.", "retri upload"),
            ("parseHTTPReply", "parsehttprepli pars http repli"),
            ("SQLITE_BUSY, URLs", "sqlitebusi sqlite busi url"),
            ("src/a_b.rs:", "src/a_b.rs src ab a b rs"),
            ("v1.2 --force __init__", "v1.2 v1 2 forc init"),
            ("Búsqueda Bu\u{301}squeda ＡＰＩ", "busqueda busqueda api"),
            ("9FCEB02D0AE5 20260301 defaced", "9fceb02 20260301 defac"),
            ("修复lru缓存", "修 复 修复 lru 缓 存 缓存"),
            ("ｶﾞｽ", "ガ ス ガス"),
            ("🚀 \"' --", ""),
        ] {
            assert_eq!(terms(text, Side::Document), expected, "{text}");
        }
    }

    #[test]
    fn a_cjk_query_uses_pairs_unless_it_has_one_character() {
        assert_eq!(terms("缓存锁", Side::Query), "缓存 存锁");
        assert_eq!(terms("锁", Side::Query), "锁");
    }
}
