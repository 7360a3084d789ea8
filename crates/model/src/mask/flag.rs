//! Secrets on a command line.

use super::random::is_random;
use super::value::{self, Value};
use super::words::{self, Name};
use super::{Found, Word, is_any, named, peek_back, skip_spaces};

/// Words that follow a flag in a sentence or a help text about it.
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
    "options",
    "or",
    "parameter",
    "should",
    "string",
    "takes",
    "the",
    "to",
    "value",
    "was",
    "when",
    "will",
    "with",
];

/// How an option is given its password.
#[derive(Clone, Copy)]
enum Form {
    /// `-p PASSWORD` or `-pPASSWORD`
    Argument,
    /// `-pPASSWORD`. After a space comes something else, such as the database.
    Attached,
    /// `-u USER:PASSWORD`, with the given character between them.
    AfterUser(char),
}

/// Programs whose options for a password have no telling name.
#[rustfmt::skip]
const PROGRAMS: &[(&[&str], &[&str], Form)] = &[
    (&["curl"], &["-u", "-U", "-su", "-sSu", "-ku", "-Lu", "--user", "--proxy-user"], Form::AfterUser(':')),
    (&["http", "https", "xh"], &["-a", "--auth"], Form::AfterUser(':')),
    (&["smbclient", "rpcclient"], &["-U"], Form::AfterUser('%')),
    (&["sqlplus"], &["sqlplus"], Form::AfterUser('/')),
    (&["lftp"], &["-u"], Form::AfterUser(',')),
    (&["mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump", "7z", "7za", "rar", "unrar"], &["-p"], Form::Attached),
    (&["login", "sshpass", "mongo", "mongosh", "mongodump", "mongorestore", "cqlsh", "cypher-shell"], &["-p"], Form::Argument),
    (&["sqlcmd", "bcp", "mosquitto_pub", "mosquitto_sub", "ipmitool", "zip", "unzip"], &["-P"], Form::Argument),
    (&["redis-cli", "valkey-cli"], &["-a"], Form::Argument),
    (&["ldapsearch", "ldapadd", "ldapmodify", "ldapwhoami", "add-generic-password"], &["-w"], Form::Argument),
    (&["ssh-keygen"], &["-N", "-P"], Form::Argument),
    (&["openssl"], &["-k", "-K"], Form::Argument),
];

/// The options for a password of the program whose arguments are being scanned.
#[derive(Clone, Copy, Default)]
pub(super) struct Program(Option<(&'static [&'static str], Form)>);

impl Program {
    /// Takes note of the next word and of the `gap` before it.
    pub(super) fn follow(&mut self, gap: &str, word: &str) {
        let ends_line = gap.contains('\n') && !gap.contains('\\');
        if ends_line || gap.contains([';', '|', '`']) || gap.contains("&&") {
            self.0 = None;
        }
        // A word inside a path or URL is not a program, unless it comes first.
        if self.0.is_some() && !gap.ends_with(char::is_whitespace) {
            return;
        }
        // These are how `sshpass` goes on, and their `-p` is a port.
        if matches!(word, "ssh" | "scp" | "sftp" | "rsync") {
            self.0 = None;
        }
        // These are also ordinary arguments of the other programs.
        let is_argument = self.0.is_some() && matches!(word, "login" | "http" | "https" | "zip");
        let known = PROGRAMS.iter().find(|(names, ..)| names.contains(&word));
        if !is_argument && let Some(&(_, options, form)) = known {
            self.0 = Some((options, form));
        }
    }
}

pub(super) fn find(word: Word<'_>, program: Program) -> Option<Found<'_>> {
    let known = program.0.and_then(|(options, form)| {
        let is_given = |option: &&&str| {
            word.name == **option || (option.len() == 2 && word.name.starts_with(**option))
        };
        let rest = &word.rest[options.iter().find(is_given)?.len()..];
        match form {
            Form::Argument => password(skip_spaces(rest)),
            Form::Attached => password(rest),
            Form::AfterUser(separator) => after_user(skip_spaces(rest), separator),
        }
    });
    let kind = "password";
    known
        .or_else(|| netrc_password(word))
        .map(|secret| Found { kind, secret })
        .or_else(|| long(word))
}

/// `machine HOST login USER password PASSWORD`, on one line or several.
fn netrc_password(word: Word<'_>) -> Option<&str> {
    if word.name != "password" {
        return None;
    }
    let text = word.after.strip_prefix(' ')?;
    let mut earlier = peek_back(word.before).split_whitespace();
    let is_entry = earlier.nth_back(1) == Some("login") && earlier.nth_back(1) == Some("machine");
    if is_entry {
        argument(skip_spaces(text))
    } else {
        None
    }
}

fn long(word: Word<'_>) -> Option<Found<'_>> {
    if !word.name.starts_with("--") || word.name.starts_with("--no-") {
        return None;
    }
    let name = words::classify(word.name).filter(|name| *name != Name::Vague)?;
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
            || is_random(word)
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
fn after_user(text: &str, separator: char) -> Option<&str> {
    let login = Value::read_any(text, false)?;
    let (user, password) = login.text.split_once(separator)?;
    let is_secret = !value::is_stand_in(password) || is_random(password);
    is_secret.then(|| login.whole().get(user.len() + 1..))?
}
