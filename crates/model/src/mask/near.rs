//! Random-looking values near a telling word, whatever the syntax between them.
//!
//! This is what covers prose, tables, function calls, positional arguments and formats that have no
//! rule of their own. It starts from the value, since few words look random, and reads outwards.

use super::random::{self, is_random};
use super::words::{self, Meaning, Name, last_word};
use super::{Found, is_any, is_word, named, peek, peek_back, run, value};

/// How many words may stand between a telling word and its value.
const REACH: usize = 8;
const VAGUE_REACH: usize = 6;

const LINK_SIGNS: [char; 6] = [':', '：', '=', '>', '"', '\''];

/// Words that lead up to a value, in English and the most common other languages.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "is", "was", "now", "to", "as", "by", "value", "val", "default", "data", "string", "cdata",
    "ist", "lautet", "es", "est", "é", "è", "это",
    // The start of a block of code.
    "bash", "sh", "text", "env",
];

/// The secrets in a stretch of text in which no other rule found any.
pub(super) fn find(text: &str) -> Vec<Found<'_>> {
    let mut found: Vec<Found<'_>> = Vec::new();
    // Words before an earlier secret were about that one.
    let (mut at, mut after_secret) = (0, 0);
    while let Some(gap) = text[at..].find(|c: char| c.is_ascii_graphic() && !"\"'`".contains(c)) {
        at += gap;
        let rest = &text[at..];
        if let Some(escaped) = rest.strip_prefix('\\') {
            at += 1 + usize::from(escaped.starts_with(['n', 'r', 't']));
            continue;
        }
        let piece = value::extent(rest, false);
        let unlabelled = without_labels(piece);
        let start = at + piece.len() - unlabelled.len();
        at += piece.len().max(1);

        let secret = value::trim(unlabelled);
        let end = start + secret.len();
        let before = peek_back(&text[after_secret..start]);
        let kind = judge(before, secret, peek(&text[end..])).or_else(|| {
            let previous = found.last()?;
            let is_listed = previous.secret.len() == secret.len()
                && before.len() == start - after_secret
                && !before.contains(char::is_alphabetic);
            (is_listed && is_random(secret)).then_some(previous.kind)
        });
        if let Some(kind) = kind {
            found.push(Found { kind, secret });
            after_secret = end;
        }
    }
    found
}

/// Drops what names a value and is glued to it: `name=`, `user:`, `<tag>`, `call(`.
fn without_labels(mut piece: &str) -> &str {
    piece = piece.strip_prefix("**").unwrap_or(piece);
    loop {
        let rest = piece.trim_start_matches(['<', '>', '!', '[', '(', '{', '$', '?', '|']);
        let is_tag = piece.starts_with('<');
        let label = run(rest, |c| is_word(c) || c == '.' || (is_tag && c == ':'));
        let is_label = || label.len() >= 3 && (random::score(label) < 0 || label == "CDATA");
        match rest[label.len()..].strip_prefix(['=', ':', '>', '(', '[', '|', ',']) {
            Some(rest)
                if is_label()
                    && !rest.is_empty()
                    && !rest.starts_with(':')
                    && !rest.starts_with("//") =>
            {
                piece = rest
            }
            _ => return piece,
        }
    }
}

fn judge(before: &str, text: &str, after: &str) -> Option<&'static str> {
    let is_random = is_random(text);
    if !is_random && !is_chosen_password(text) {
        return None;
    }
    let is_short_hash =
        (7..=12).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_hexdigit());
    if is_short_hash && !before.ends_with("password is ") {
        return None;
    }
    // Hashes and ids are everywhere, so being near is not enough for a value that could be one.
    let could_be_id = !is_random || could_be_id(text);
    let name = match said_before(&before.replace("\\n", "\n"), could_be_id) {
        Some(Meaning::Harmless) => return None,
        Some(Meaning::Secret(name)) => name,
        None => said_after(after)?,
    };
    (name == Name::Password || name.is_generated(text)).then(|| name.kind())
}

/// The nearest word that says anything, on the value's line or on the line that announces it.
fn said_before(before: &str, must_be_linked: bool) -> Option<Meaning> {
    let (mut rest, mut distance) = (before, 0);
    let (mut is_linked, mut is_wrapped) = (false, false);
    while distance <= REACH
        && let Some((start, word)) = last_word(rest)
    {
        let gap = &rest[start.len() + word.len()..];
        // A value on a line of its own must be announced, or come right after the telling word.
        is_wrapped |= gap.contains('\n');
        if (distance > 0 && (gap.contains('\n') || (is_wrapped && !is_linked)))
            || gap.contains(". ")
        {
            return None;
        }
        is_linked |= distance == 0 && (gap.contains(LINK_SIGNS) || is_any(word, LINKS));
        let previous = last_word(start).map_or("", |(_, previous)| previous);
        match words::meaning(previous, word) {
            Some(Meaning::Secret(name)) => {
                let is_adjacent = distance == 0 && !gap.contains('\n');
                let is_near = name != Name::Vague || distance <= VAGUE_REACH;
                return (is_near && (is_linked || is_adjacent || !must_be_linked))
                    .then_some(Meaning::Secret(name));
            }
            Some(Meaning::Harmless) if start.ends_with("</") => {}
            Some(Meaning::Harmless) if distance == 0 || must_be_linked => {
                return Some(Meaning::Harmless);
            }
            _ => distance += usize::from(!is_any(word, LINKS)),
        }
        rest = start;
    }
    None
}

/// "… is the password", "use … as the token", or `echo … | docker login`.
fn said_after(after: &str) -> Option<Name> {
    let line = run(after, |c| c != '\n').trim_start_matches(['"', '\'', '`', ' ']);
    let is_about_value = ["| ", "is ", "as ", "for the ", "ist ", "es ", "est "]
        .iter()
        .any(|link| line.starts_with(link));
    // A row of a table has bars too.
    if !is_about_value || line.trim_end().ends_with('|') {
        return None;
    }
    if line.starts_with("| sudo -S") {
        return Some(Name::Password);
    }
    let reach = if line.starts_with('|') { REACH } else { 5 };
    let mut previous = "";
    for word in line.split(|c: char| !c.is_alphabetic()).take(reach + 1) {
        if let Some(meaning) = words::meaning(previous, word) {
            return match meaning {
                Meaning::Secret(name) => Some(name),
                Meaning::Harmless => None,
            };
        }
        previous = word;
    }
    None
}

/// A git hash, a UUID, or an id with its type in front, as in `msg_…`. Keys with 32 hexadecimal
/// digits are more common than hashes of that length.
fn could_be_id(text: &str) -> bool {
    let prefix = run(text, |c| c.is_ascii_lowercase());
    (text.len() != 32 && text.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-'))
        || (prefix.len() >= 3 && text[prefix.len()..].starts_with('_'))
}

/// A word and a number, as people make them up: `hunter2`, `Summer2024!`.
fn is_chosen_password(text: &str) -> bool {
    #[rustfmt::skip]
    const TERMS: &[&str] = &[
        "argon", "auth", "base", "bcrypt", "float", "int", "latin", "oauth", "pbkdf", "python", "rfc",
        "sha", "uint", "utf",
    ];
    let is_symbol = |c| "!@#$%^&*+".contains(c);
    let has_symbol = text.contains(is_symbol);
    let belongs =
        |c: char| c.is_ascii_alphanumeric() || is_symbol(c) || (has_symbol && "(),;-_".contains(c));
    text.len() >= 6
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(belongs)
        && value::has_digit(text)
        && !is_any(run(text, |c| c.is_ascii_alphabetic()), TERMS)
        && !named::is_name(text)
}
