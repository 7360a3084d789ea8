//! Secrets given away by their name: assignments, fields, query parameters and HTTP headers.
//!
//! The same name introduces a secret in `.env` and a type or an expression in code. So the vaguer
//! the name and the looser the syntax, the more the value itself must look like a secret.

use super::value::{self, Value, has_digit, is_random};
use super::{Found, Word, is_any, is_word, peek, run, skip_spaces};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Name {
    Password,
    Key,
    /// Lexers and language models have tokens too.
    Token,
    /// Often something else: `pass`, `auth`, `SORT_KEY`.
    Vague,
}

impl Name {
    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Token => "token",
            Self::Key | Self::Vague => "secret",
        }
    }
}

#[rustfmt::skip]
const ENDINGS: &[(Name, &[&str])] = &[
    (Name::Password, &["password", "passwd", "passphrase"]),
    (Name::Key, &[
        "secret", "apikey", "accesskey", "accountkey", "authkey", "encryptionkey", "licensekey",
        "masterkey", "privatekey", "secretkey", "secretkeybase", "signingkey", "subscriptionkey",
    ]),
    (Name::Token, &["token"]),
    (Name::Vague, &["credential", "credentials"]),
];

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

/// Judges a name by how it ends, in any case and with any separators.
pub(super) fn classify(name: &str) -> Option<Name> {
    let letters = || {
        name.bytes()
            .rev()
            .filter(u8::is_ascii_alphanumeric)
            .map(|byte| byte.to_ascii_lowercase())
    };
    let ends_with = |ending: &&str| letters().take(ending.len()).eq(ending.bytes().rev());
    if let Some((class, _)) = ENDINGS
        .iter()
        .find(|(_, endings)| endings.iter().any(ends_with))
    {
        return Some(*class);
    }
    match name.rsplit_once(['_', '-']) {
        Some((_, "PASS" | "PWD" | "PW")) => Some(Name::Password),
        Some((_, "KEY")) => Some(Name::Vague),
        _ if name == "Pwd" => Some(Name::Password),
        split => is_any(
            split.map_or(name, |(_, last)| last),
            &["auth", "pass", "pwd"],
        )
        .then_some(Name::Vague),
    }
}

/// Whether a value is itself the name of a secret, as in `connect(password=db_password)`.
pub(super) fn is_name(text: &str) -> bool {
    // `hunter2secret` is a password; a variable would be `oauth2_secret` or `oauth2Secret`.
    let is_one_word = text
        .chars()
        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    let is_value = is_random(text) || (is_one_word && has_digit(text));
    !is_value && text.chars().all(|c| is_word(c) || c == '.') && classify(text).is_some()
}

pub(super) fn find(word: Word<'_>) -> Option<Found<'_>> {
    let header = |secret| Found {
        kind: "authorization header",
        secret,
    };
    if word.name.eq_ignore_ascii_case("bearer") {
        return credential(word.after.strip_prefix(' ')?).map(header);
    }
    if let Some(text) = word.after.strip_prefix(" is ") {
        return told(classify(word.name)?, text);
    }
    let (separator, text) = separator(word.after)?;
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
        .or_else(|| (in_query && is_any(word.name, IN_QUERIES)).then_some(Name::Vague))?;
    let text = past_type(separator, text).unwrap_or(text);
    let value = Value::read(text.strip_prefix('`').unwrap_or(text))?;
    let secret = value.take_if(|value| match (value.quoted, separator) {
        (true, _) => is_secret_literal(name, value.text),
        (false, "=") => is_secret_setting(name, word, value, in_query),
        (false, _) => is_secret_field(name, word, separator, value),
    })?;
    Some(Found {
        kind: name.kind(),
        secret,
    })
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
            is_random(text)
                || (is_one_word && text.len() >= 6 && has_digit(text))
                || value::segments(text).any(|part| part.len() >= 20)
        }
        Name::Vague => is_random(text),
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
        _ if is_random(text) => true,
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
    if is_random(text) {
        return true;
    }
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

/// "The password is hunter2", as people tell an agent.
fn told(name: Name, text: &str) -> Option<Found<'_>> {
    const ENCODINGS: &[&str] = &["argon2", "argon2id", "base64", "pbkdf2", "sha256", "sha512"];
    let value = Value::read(text.strip_prefix('`').unwrap_or(text))?;
    let secret = value.take_if(|Value { text, .. }| {
        let is_word_with_digit = text.len() >= 6 && has_digit(text) && !text.contains([' ', '-']);
        is_random(text)
            || (name == Name::Password && is_word_with_digit && !is_any(text, ENCODINGS))
    })?;
    Some(Found {
        kind: name.kind(),
        secret,
    })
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
    let rest = text[name.len()..]
        .strip_prefix('=')
        .filter(|_| !is_any(name, COOKIE_ATTRIBUTES))?;
    let value = Value::read(rest).filter(|_| !rest.starts_with(['\\', '"', '\'']))?;
    Some((rest, &rest[value.whole().len()..]))
}
