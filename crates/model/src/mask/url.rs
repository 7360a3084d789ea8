//! Credentials in a URL's authority, and webhooks, whose path is the secret.

use super::random::is_random;
use super::{Found, PLACEHOLDER, Word, is_word, peek, run, value};

const WEBHOOKS: [(&str, &str); 5] = [
    ("Slack webhook", "hooks.slack.com/services/"),
    ("Slack webhook", "hooks.slack.com/triggers/"),
    ("Slack webhook", "hooks.slack.com/workflows/"),
    ("Discord webhook", "discord.com/api/webhooks/"),
    ("Discord webhook", "discordapp.com/api/webhooks/"),
];

pub(super) fn find(word: Word<'_>) -> Option<Found<'_>> {
    match word.after.strip_prefix("://") {
        Some(address) => credentials(address),
        None => unescaped_password(word).or_else(|| webhook(word.rest)),
    }
}

fn credentials(address: &str) -> Option<Found<'_>> {
    let authority = run(address, |c| !c.is_whitespace() && !"/\"'`<>\\".contains(c));
    // The last `@`, because people do not escape the ones in a password.
    let (login, _host) = authority.rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    // In `host:80?to=a@b` the `@` is part of the query.
    let after_port = password.trim_start_matches(|c: char| c.is_ascii_digit());
    if user.contains(['?', '#', '[', ','])
        || (after_port.len() < password.len() && after_port.starts_with('?'))
    {
        return None;
    }
    if user.len() >= 20 && is_random(user) && !user.contains(PLACEHOLDER) {
        return Some(Found {
            kind: "token",
            secret: login,
        });
    }
    (!value::is_stand_in(password) || is_random(password)).then_some(Found {
        kind: "password",
        secret: password,
    })
}

/// `user:password@host` without a scheme, or with a password that is not valid in a URL.
fn unescaped_password(word: Word<'_>) -> Option<Found<'_>> {
    let rest = peek(word.after.strip_prefix(':')?);
    // Most colons end here.
    memchr::memchr(b'@', rest.as_bytes())?;
    let rest = value::extent(rest, false);
    let (secret, host) = rest.rsplit_once('@')?;
    let is_host = host.starts_with(char::is_alphanumeric) && !host.starts_with("sha256:");
    // Without a scheme, only a port, a database or `tcp(…)` tells a host from the rest of a password.
    let is_address = word.before.ends_with("://") || host.contains([':', '/']) && !is_random(host);
    (is_host && is_address && is_random(secret) && !secret.contains(PLACEHOLDER)).then_some(Found {
        kind: "password",
        secret,
    })
}

fn webhook(text: &str) -> Option<Found<'_>> {
    let (kind, path) = WEBHOOKS
        .iter()
        .find_map(|&(kind, start)| Some((kind, text.strip_prefix(start)?)))?;
    let in_path = |c| is_word(c) || c == '/';
    (run(peek(path), in_path).len() >= 16).then(|| Found {
        kind,
        secret: run(path, in_path),
    })
}
