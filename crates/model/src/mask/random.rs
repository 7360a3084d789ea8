//! Tells generated text from words, names and code.
//!
//! Entropy cannot do that at the length of a password: `refreshTokenUrl` has as many different
//! characters as a random string. What differs is which characters stand side by side.

/// For each letter from `a` to `z`, the letters that often follow it. These 320 pairs make up 98%
/// of those in English and in source code, and less than half of those in random letters.
#[rustfmt::skip]
const FOLLOWERS: [&[u8]; 26] = [
    b"bcdfgiklmnprstuvwxy", b"aceijlorsuy", b"acefhiklmorstuy", b"abdeilnorstuy",
    b"abcdefgiklmnopqrstvwxy", b"aefgilorstuy", b"aeghilmnorsu", b"aeiortuy",
    b"abcdefgklmnoprstvxz", b"eou", b"aeils", b"adefgilnopstuvy", b"abdeilmopstu",
    b"acdefgiklnopstuvy", b"abcdfgiklmnoprstuvwx", b"adehikloprstuy", b"u",
    b"abcdefgiklmnoprstuvy", b"acefghiklmnoprstuwy", b"acdefhilmnoprstuwy", b"abcdefgilmnoprst",
    b"aeio", b"aehinors", b"aceipt", b"eilmnopst", b"ei",
];

/// Whether `text` looks generated.
pub(super) fn is_random(text: &str) -> bool {
    // A name this long is made of several words, and scores far below zero.
    let is_long_run = text.len() >= 16 && text.bytes().all(|b| b.is_ascii_alphanumeric());
    let min_score = if is_long_run { 1 } else { 6 };
    text.len() >= 8
        && (is_hex(text) || score(text) >= min_score)
        && !text.contains(char::is_whitespace)
        && !is_slug(text)
        && !is_path(text)
        && !is_time(text)
        && !is_code(text)
}

/// Positive for generated text and negative for words, and further from zero the longer it is.
pub(super) fn score(text: &str) -> i64 {
    let pairs = text.bytes().zip(text.bytes().skip(1));
    let sum: i64 = pairs.map(|(first, second)| weight(first, second)).sum();
    // In camel case, capitals seldom come in twos.
    let is_uneven = |three: &&[u8]| {
        matches!(
            three,
            [b'a'..=b'z', b'A'..=b'Z', b'A'..=b'Z'] | [b'A'..=b'Z', b'A'..=b'Z', b'a'..=b'z']
        )
    };
    sum + (text.as_bytes().windows(3).filter(is_uneven).map(|_| 2)).sum::<i64>()
}

fn weight(first: u8, second: u8) -> i64 {
    // Names, paths and calls are held together by other punctuation than this.
    let is_symbol = |byte| b"!@#$%^&*+~?".contains(&byte);
    match (first, second) {
        (b'a'..=b'z', b'A'..=b'Z') => 1,
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z' | b'A'..=b'Z') => {
            let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
            if followers.contains(&second.to_ascii_lowercase()) {
                -1
            } else {
                2
            }
        }
        (b'0'..=b'9', other) | (other, b'0'..=b'9') if other.is_ascii_alphabetic() => 2,
        _ if is_symbol(first) && second.is_ascii_alphanumeric() => 1,
        _ if is_symbol(second) && first.is_ascii_alphanumeric() => 1,
        _ => 0,
    }
}

/// A hash, a UUID, or a key that looks just like one.
fn is_hex(text: &str) -> bool {
    text.len() >= 16
        && text.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
        && text.contains(char::is_alphabetic)
}

/// Short parts in lower case, as in `x86_64-w64-mingw32`, `ab12cd3..ef45ab6` or a record's id.
fn is_slug(text: &str) -> bool {
    let is_short = |part: &str| {
        part.len() < 12 && (part.bytes()).all(|b| b.is_ascii_lowercase() || b.is_ascii_digit())
    };
    let parts = || text.split(['-', '_', '.', ':', '/']);
    parts().count() > 1 && parts().all(is_short) && !is_hex(text)
}

/// Base64 has slashes too, but no words between them.
fn is_path(text: &str) -> bool {
    let is_word = |part: &str| {
        part.len() >= 3 && part.bytes().all(|b| b.is_ascii_lowercase()) && score(part) < 0
    };
    let has_extension = || {
        text.rsplit_once('.')
            .is_some_and(|(_, end)| is_word(end) || matches!(end, "md" | "js" | "rs" | "py" | "ts"))
    };
    let is_plain = |b: u8| b.is_ascii_alphanumeric() || b"/-_.~@:".contains(&b);
    text.contains("://")
        || (text.bytes().all(is_plain)
            && (has_extension() || (text.contains('/') && text.split('/').any(is_word))))
}

fn is_time(text: &str) -> bool {
    text.bytes()
        .all(|b| b.is_ascii_digit() || b"-:.+TZ".contains(&b))
}

/// A regular expression, a format string or a chain of calls.
fn is_code(text: &str) -> bool {
    const MARKS: [&str; 5] = ["a-z]", "A-Z]", "0-9]", ").", "::"];
    let plain = text.bytes().filter(u8::is_ascii_alphanumeric).count();
    // A long password has any two symbols side by side now and then, but no words.
    let has_words = || score(text) * 2 < text.len() as i64;
    plain * 5 < text.len() * 2
        || (MARKS.iter().any(|mark| text.contains(mark)) && has_words())
        || text.contains("(?=")
}
