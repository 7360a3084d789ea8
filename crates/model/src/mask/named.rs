//! Secrets given away by their name: assignments, fields, query parameters and HTTP headers.
//!
//! The same name introduces a secret in `.env` and a type or an expression in code. So the vaguer
//! the name and the looser the syntax, the more the value itself must look like a secret.

use super::random::is_random;
use super::value::{self, Value, has_digit};
use super::words::{self, Meaning, Name, classify};
use super::{Found, Word, is_any, is_word, peek, peek_back, run, skip_spaces};

/// Parameters that are secret in a query and nowhere else.
const IN_QUERIES: &[&str] = &[
    "code",
    "jwt",
    "key",
    "sessionid",
    "sig",
    "signature",
    "x-amz-signature",
    "x-goog-signature",
];

/// What follows `password:` in a schema or a form rather than in a configuration.
const DESCRIPTIONS: &[&str] = &[
    "boolean",
    "bytes",
    "empty",
    "hashed",
    "hidden",
    "incorrect",
    "invalid",
    "missing",
    "number",
    "object",
    "optional",
    "required",
    "string",
    "unchanged",
    "unknown",
    "varchar",
];

const SCHEMES: &[&str] = &[
    "apikey",
    "basic",
    "bearer",
    "bot",
    "key",
    "negotiate",
    "token",
];

const COOKIE_ATTRIBUTES: &[&str] = &[
    "domain", "expires", "max-age", "path", "priority", "samesite",
];

/// Whether a value is itself the name of a secret, as in `connect(password=db_password)`.
pub(super) fn is_name(text: &str) -> bool {
    // `hunter2secret` and `Password1` are passwords; a variable would be `oauth2_secret` or
    // `oauth2Secret`.
    let is_one_word = text
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    let is_value = is_random(text) || (is_one_word && has_digit(text));
    let ends_in_telling_word = words::last_word(text).is_some_and(|(start, word)| {
        text.ends_with(word) && matches!(words::meaning(start, word), Some(Meaning::Secret(_)))
    });
    !is_value && text.chars().all(|c| is_word(c) || c == '.') && ends_in_telling_word
}

pub(super) fn find(word: Word<'_>) -> Option<Found<'_>> {
    let header = |secret| Found {
        kind: "authorization header",
        secret,
    };
    if word.name.eq_ignore_ascii_case("bearer") {
        return credential(word.after.strip_prefix(' ')?).map(header);
    }
    let (separator, text) = tagged(word).or_else(|| separator(word.after))?;
    if is_any(
        word.name,
        &["authorization", "proxy-authorization", "http_authorization"],
    ) {
        return authorization(text).map(header);
    }
    if is_any(word.name, &["cookie", "set-cookie"]) {
        return cookies(text).map(|secret| Found {
            kind: "cookie",
            secret,
        });
    }
    let in_query = separator == "=" && word.before.ends_with(['?', '&']);
    let name = classify(word.name)
        .or_else(|| (word.name == "BY" && separator == " ").then_some(Name::Password))
        .or_else(|| (in_query && is_any(word.name, IN_QUERIES)).then_some(Name::Vague))?;
    let text = past_type(separator, text).unwrap_or(text);
    let value = Value::read_in(text.strip_prefix('`').unwrap_or(text), in_query)?;
    let secret = value.take_if(|value| match (value.quoted, separator) {
        _ if name == Name::Vague => name.is_generated(value.text) && !is_other_key(word),
        _ if is_random(value.text) => true,
        (false, ">") => value.after().starts_with("</") && is_secret_literal(name, value.text),
        (true, _) => is_secret_literal(name, value.text),
        (false, "=") => is_secret_setting(name, word, value, in_query),
        (false, _) => is_secret_field(name, word, separator, value),
    })?;
    Some(Found {
        kind: name.kind(),
        secret,
    })
}

/// As in "cache key: …".
fn is_other_key(word: Word<'_>) -> bool {
    let previous = peek_back(word.before).split(' ').nth_back(1);
    words::meaning(previous.unwrap_or_default(), word.name) == Some(Meaning::Harmless)
}

/// Like [`separator`], for a name that is not assigned to: an XML element, a password in SQL, and
/// the first half of a pair such as `name="password" value="…"`.
fn tagged(word: Word<'_>) -> Option<(&str, &str)> {
    if word.before.ends_with('<') {
        return Some((">", word.after.strip_prefix('>')?));
    }
    let text = skip_spaces(word.after);
    let is_sql =
        word.name == "PASSWORD" || word.name == "BY" && word.before.ends_with("IDENTIFIED ");
    if is_sql && word.after.starts_with(" '") {
        return Some((" ", text));
    }
    let is_filler = |c: char| c.is_whitespace() || "\"',\\".contains(c);
    let rest = &word.after[run(word.after, is_filler).len()..];
    separator(rest.strip_prefix("value").or(rest.strip_prefix("Value"))?)
}

/// Splits off what stands between a name and its value: `=`, `": `, `"] = `, `:** ` and so on.
fn separator(after: &str) -> Option<(&str, &str)> {
    let rest = skip_spaces(after.trim_start_matches(['"', '\'', '\\', ']', '*', '`']));
    if ["==", "::", "://"]
        .iter()
        .any(|other| rest.starts_with(other))
    {
        return None;
    }
    let rest = [":=", "=>", "=", ":**", ":"]
        .iter()
        .find_map(|sign| rest.strip_prefix(sign))?;
    // A shell's `NAME= command` has an empty value.
    let is_empty = after.starts_with("= ") && !skip_spaces(rest).starts_with(['"', '\'']);
    let text = if is_empty { rest } else { skip_spaces(rest) };
    Some((&after[..after.len() - text.len()], text))
}

/// The literal in `api_key: &str = "…"`.
fn past_type<'a>(separator: &str, text: &'a str) -> Option<&'a str> {
    let annotation = run(peek(text), |c| is_word(c) || "&'<>[]?| ".contains(c));
    let literal = text[annotation.len()..].strip_prefix("= ")?;
    (separator == ": " && annotation.ends_with(' ') && literal.starts_with(['"', '\'']))
        .then_some(literal)
}

/// `name = "text"`
fn is_secret_literal(name: Name, text: &str) -> bool {
    let is_sentence = text.contains(' ') && text.split(' ').any(is_name);
    let is_label = is_name(text) && text.len() <= 12;
    match name {
        _ if is_sentence || is_label || is_any(text, DESCRIPTIONS) => false,
        Name::Password => true,
        Name::Key => text.len() >= 6,
        Name::Token => {
            let is_one_word = text.chars().all(is_word);
            (is_one_word && text.len() >= 6 && has_digit(text))
                || value::segments(text).any(|part| part.len() >= 20)
        }
        Name::Vague => false,
    }
}

/// `NAME=text`: an environment variable, a query parameter or a keyword argument.
fn is_secret_setting(name: Name, word: Word<'_>, value: Value<'_>, in_query: bool) -> bool {
    let text = value.text;
    let is_variable = !word.name.contains(char::is_lowercase);
    let is_argument = !is_variable && !has_digit(text) && value.after().starts_with([',', ')']);
    let is_member =
        text.contains('.') && !has_digit(text) && text.chars().all(|c| is_word(c) || c == '.');
    match name {
        _ if is_argument || is_member || (!is_variable && is_name(text)) => false,
        Name::Password => true,
        Name::Key => text.len() >= 4,
        Name::Token => text.len() >= 6 && (is_variable || in_query || has_digit(text)),
        Name::Vague => false,
    }
}

/// `name: text` or `name = text`: YAML or INI, but more often code or prose.
fn is_secret_field(name: Name, word: Word<'_>, separator: &str, value: Value<'_>) -> bool {
    let text = value.text;
    let is_reference =
        is_name(text) || text.contains(['.', '/', ':']) || is_any(text, DESCRIPTIONS);
    if is_reference || text.len() < 6 || !matches!(name, Name::Password | Name::Key) {
        return false;
    }
    let has_symbol = text
        .trim_matches(['!', '?', '*'])
        .contains(['!', '@', '#', '$', '%', '^', '*', '+']);
    // One plain word counts only on a line of its own, as in YAML.
    let is_whole_line = || {
        let indent = word.before.trim_end_matches([' ', '\t']);
        (indent.is_empty() || indent.ends_with('\n'))
            && (value.after().is_empty() || value.after().starts_with(['\n', '\r']))
    };
    let is_plain_word = text.chars().all(|c| c.is_ascii_lowercase());
    has_digit(text) || has_symbol || (separator == ": " && is_plain_word && is_whole_line())
}

fn authorization(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(['\\', '"', '\'']);
    let scheme = run(peek(text), is_word);
    match text[scheme.len()..].strip_prefix(' ') {
        Some(rest) if is_any(scheme, SCHEMES) => credential(rest),
        _ => Value::read(text)?.take_if(|value| is_random(value.text)),
    }
}

/// What follows a scheme such as `Bearer`, unless it is an ordinary word.
fn credential(text: &str) -> Option<&str> {
    Value::read(text)?.take_if(|Value { text, .. }| {
        let is_word = text.chars().skip(1).all(|c| c.is_lowercase() || c == '-');
        text.len() >= 6
            && !is_name(text)
            && (!is_word || value::segments(text).any(|part| part.len() >= 16))
    })
}

/// From the first cookie's value to the end of the last one's.
fn cookies(text: &str) -> Option<&str> {
    let (first, mut rest) = cookie(text.trim_start_matches(['\\', '"', '\'']))?;
    while let Some((_, after)) = rest.strip_prefix(';').map(skip_spaces).and_then(cookie) {
        rest = after;
    }
    Some(&first[..first.len() - rest.len()])
}

/// Reads `name=value`, and returns the text from the value on and the text after it.
fn cookie(text: &str) -> Option<(&str, &str)> {
    let name = run(peek(text), |c| is_word(c) || c == '.');
    let rest = text[name.len()..].strip_prefix('=')?;
    if is_any(name, COOKIE_ATTRIBUTES) || rest.starts_with(['\\', '"', '\'']) {
        return None;
    }
    let value = Value::read_in(rest, true)?;
    Some((rest, &rest[value.whole().len()..]))
}
