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
    const MIN_LEN: usize = 8;
    const MIN_SCORE: i64 = 6;
    text.len() >= MIN_LEN
        && (is_hex(text) || score(text) >= MIN_SCORE)
        && !text.contains(char::is_whitespace)
        && !is_slug(text)
        && !is_path(text)
        && !is_pattern(text)
}

/// Positive for generated text and negative for words, and further from zero the longer it is.
pub(super) fn score(text: &str) -> i64 {
    let pairs = text.bytes().zip(text.bytes().skip(1));
    pairs.map(|(first, second)| weight(first, second)).sum()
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
pub(super) fn is_hex(text: &str) -> bool {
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

/// A regular expression or a format string.
fn is_pattern(text: &str) -> bool {
    let plain = text.bytes().filter(u8::is_ascii_alphanumeric).count();
    plain * 5 < text.len() * 2 || ["a-z", "A-Z", "0-9]"].iter().any(|set| text.contains(set))
}
