//! Secrets on a command line.

use super::named::{self, Name};
use super::value::{self, Value};
use super::{Found, Word, is_any, skip_spaces};

/// Words that follow a flag in a sentence about it.
const PROSE: &[&str] = &[
    "and",
    "argument",
    "as",
    "but",
    "can",
    "does",
    "flag",
    "for",
    "from",
    "has",
    "if",
    "in",
    "instead",
    "is",
    "must",
    "on",
    "option",
    "or",
    "parameter",
    "should",
    "takes",
    "the",
    "to",
    "value",
    "was",
    "when",
    "will",
    "with",
];

/// The program whose arguments are being scanned, if it takes a secret in a short option.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Program {
    #[default]
    Other,
    Curl,
    Mysql,
    Redis,
    /// Takes `-p PASSWORD`.
    Login,
    /// The same, but only once: the options after that are another program's.
    Sshpass,
}

impl Program {
    /// Takes note of the next word and of the `gap` before it.
    pub(super) fn follow(&mut self, gap: &str, word: &str) {
        let ends_line = gap.contains('\n') && !gap.contains('\\');
        if ends_line || gap.contains([';', '|', '`']) || gap.contains("&&") {
            *self = Self::Other;
        }
        // A word inside a path or URL is not a program, unless it comes first.
        if *self != Self::Other && !gap.ends_with(char::is_whitespace) {
            return;
        }
        *self = match word {
            "curl" => Self::Curl,
            "mysql" | "mysqldump" | "mysqladmin" | "mariadb" | "mariadb-dump" => Self::Mysql,
            "redis-cli" => Self::Redis,
            "login" | "mongo" | "mongosh" if *self == Self::Other => Self::Login,
            "sshpass" => Self::Sshpass,
            "ssh" | "scp" | "sftp" | "rsync" if *self == Self::Sshpass => Self::Other,
            _ => *self,
        };
    }
}

pub(super) fn find(word: Word<'_>, program: Program) -> Option<Found<'_>> {
    if !word.name.starts_with('-') {
        return None;
    }
    let attached = |flag: &str| {
        word.rest
            .strip_prefix(flag)
            .filter(|_| !word.name.starts_with("--"))
    };
    let secret = match (program, word.name) {
        (Program::Curl, "--user" | "--proxy-user") => login_password(skip_spaces(word.after)),
        (Program::Curl, _) if word.name.starts_with("-u") => {
            login_password(skip_spaces(attached("-u")?))
        }
        (Program::Curl, "-su" | "-sSu" | "-ku" | "-Lu") => login_password(skip_spaces(word.after)),
        // With a space after `-p`, the next word is the database.
        (Program::Mysql, _) if word.name.starts_with("-p") => password(attached("-p")?),
        (Program::Login | Program::Sshpass, "-p") | (Program::Redis, "-a") => {
            password(skip_spaces(word.after))
        }
        _ => return long(word),
    };
    Some(Found {
        kind: "password",
        secret: secret?,
    })
}

fn long(word: Word<'_>) -> Option<Found<'_>> {
    let is_long = word.name.starts_with("--") && !word.name.starts_with("--no-");
    let name = named::classify(word.name).filter(|name| is_long && *name != Name::Vague)?;
    let secret = match word.after.strip_prefix('=') {
        Some(rest) => Value::read(rest)?.take_if(|value| !named::is_name(value.text)),
        None => argument(word.after.strip_prefix(' ')?),
    };
    Some(Found {
        kind: name.kind(),
        secret: secret?,
    })
}

fn argument(text: &str) -> Option<&str> {
    Value::read(text)?.take_if(|value| {
        let word = value.text.trim_end_matches(['.', ':']);
        value.quoted
            || !(word.is_empty()
                || word.starts_with('-')
                || is_any(word, PROSE)
                || named::is_name(word))
    })
}

fn password(text: &str) -> Option<&str> {
    // As in `docker run --name mysql -p3306:3306`.
    let is_port_pair =
        |text: &str| text.contains(':') && text.chars().all(|c| c.is_ascii_digit() || c == ':');
    argument(text).filter(|text| !is_port_pair(text))
}

/// The second half of `user:password`.
fn login_password(text: &str) -> Option<&str> {
    let login = Value::read_any(text)?;
    let (user, password) = login.text.split_once(':')?;
    (!value::is_stand_in(password)).then(|| &login.whole()[user.len() + 1..])
}
