//! The commands with which hosts start the binary: writing them, and knowing them again.

use std::path::{Path, PathBuf};

use super::machine::{Machine, Scope, same_file};

const NAME: &str = "crumbs";

/// How a settings file names the binary.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program(pub(super) String);

impl Program {
    /// An absolute path, since a host started from a desktop has a short `PATH`. In a project's
    /// files it is the bare name, if that finds this binary, so that they suit teammates too.
    pub(super) fn choose(machine: &Machine, scope: &Scope) -> Self {
        let on_path = machine
            .find_program(NAME)
            .filter(|found| same_file(found, Path::new(&machine.binary)));
        Self(match (scope, on_path.as_deref().and_then(Path::to_str)) {
            (Scope::Project(_), Some(_)) => NAME.to_owned(),
            // A package manager's link outlives the versioned folder that it points into.
            (Scope::User, Some(link)) => link.to_owned(),
            (_, None) => machine.binary.clone(),
        })
    }

    pub(super) fn bare() -> Self {
        Self(NAME.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The executable file that it stands for, if there is one.
    pub fn locate(&self, machine: &Machine) -> Option<PathBuf> {
        which::which_in(&self.0, machine.var("PATH"), &machine.home).ok()
    }

    /// Whether it fetches a package and runs that. On Windows, hosts start those through `cmd`.
    pub fn is_runner(&self) -> bool {
        let file = self.0.rsplit(['/', '\\']).next().unwrap_or_default();
        let runners = ["npx", "bunx", "pnpx", "pnpm", "yarn", "uvx", "pipx", "cmd"];
        runners.contains(&file.split('.').next().unwrap_or_default())
    }

    pub(super) fn is_bare(&self) -> bool {
        !self.0.contains(['/', '\\'])
    }

    /// The path as a command in both bash and PowerShell, unless it needs quotes, where they differ.
    pub(super) fn unquoted_on_windows(&self) -> Option<String> {
        let path = self.0.replace('\\', "/");
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ":/._-".contains(c);
        (path.get(1..3) == Some(":/") && path.chars().all(is_plain)).then_some(path)
    }

    /// Whether `other` is this program, or a Crumbtrail that was installed elsewhere.
    pub(super) fn is_kin(&self, other: &str) -> bool {
        let file = other.rsplit(['/', '\\']).next().unwrap_or(other);
        other == self.0 || file.strip_suffix(".exe").unwrap_or(file) == NAME
    }
}

/// A program and its arguments, ready to be started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    pub program: String,
    pub args: Vec<String>,
}

impl Invocation {
    pub(super) fn new(program: &str, args: &[&str]) -> Self {
        Self {
            program: program.to_owned(),
            args: args.iter().map(|&arg| arg.to_owned()).collect(),
        }
    }
}

/// The language of a hook's command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// What sh, bash, zsh and fish have in common: Codex uses the user's own shell.
    Posix,
    PowerShell,
    /// Valid in both of those, for a bare name. It complains when the binary is missing.
    Either,
}

impl Dialect {
    /// A line that runs the hook, and succeeds when the binary is gone: Gemini CLI would take the
    /// shell's "not found" for a refusal of the tool. The check is built into each shell, and
    /// `exec` reuses the shell's process.
    pub(super) fn hook_line(self, program: &Program, agent: &str) -> String {
        let hook = format!("hook --agent {agent}");
        let word = self.quote(program.as_str());
        match (self, program.is_bare()) {
            (Self::Posix, true) => {
                format!("command -v {word} >/dev/null || exit 0; exec {word} {hook}")
            }
            (Self::Posix, false) => format!("test -x {word} || exit 0; exec {word} {hook}"),
            (Self::PowerShell, true) => {
                format!("if (Get-Command {word} -ErrorAction Ignore) {{ & {word} {hook} }}; exit 0")
            }
            (Self::PowerShell, false) => {
                format!("if (Test-Path -LiteralPath {word}) {{ & {word} {hook} }}; exit 0")
            }
            (Self::Either, _) => format!("{word} {hook}; exit 0"),
        }
    }

    /// A line that fails when the binary is gone. A bare name suits every shell.
    pub(super) fn unguarded_line(self, program: &Program, agent: &str) -> String {
        let word = match self {
            Self::PowerShell if !program.is_bare() => format!("& {}", self.quote(program.as_str())),
            _ => quote_posix(program.as_str()),
        };
        format!("{word} hook --agent {agent}")
    }

    fn quote(self, word: &str) -> String {
        match self {
            Self::Posix | Self::Either => quote_posix(word),
            Self::PowerShell => quote_powershell(word),
        }
    }
}

/// The program in `line`, if the line is our hook and nothing more. A line that does anything
/// else as well is the user's own work, even if it calls us.
pub(super) fn program_in(line: &str, agent: &str, current: &Program) -> Option<Program> {
    let (before, after) = line.rsplit_once(&format!(" hook --agent {agent}"))?;
    let words = shlex::split(before).unwrap_or_default();
    let posix = words.last().cloned();
    let powershell = before
        .split_once("') { & '")
        .or_else(|| before.split_once("Ignore) { & '"))
        .or_else(|| before.split_once("& '"))
        .and_then(|(_, rest)| rest.strip_suffix('\''))
        .map(unquote_powershell);

    let written_as = |dialect: Dialect, word: Option<String>| {
        word.map(Program).filter(|program| {
            dialect.hook_line(program, agent) == line
                || (dialect.unguarded_line(program, agent) == line && current.is_kin(&program.0))
        })
    };
    // Without our guard around it, only its name tells our program from another tool's.
    let unguarded = || match words.as_slice() {
        [word] if matches!(after, "" | "; exit 0") && current.is_kin(word) => {
            Some(Program(word.clone()))
        }
        _ => None,
    };
    written_as(Dialect::Posix, posix)
        .or_else(|| written_as(Dialect::PowerShell, powershell))
        .or_else(unguarded)
}

/// Not `shlex`, whose double quotes would leave `$NAME` whole for Gemini CLI to expand while it
/// loads its settings.
fn quote_posix(word: &str) -> String {
    if word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "/._-+".contains(c))
    {
        return word.to_owned();
    }
    let mut quoted = String::from("'");
    for c in word.chars() {
        match c {
            // A backslash is special inside fish's single quotes, so it goes outside too.
            '\'' | '\\' | '$' => quoted.extend(['\'', '\\', c, '\'']),
            _ => quoted.push(c),
        }
    }
    quoted + "'"
}

/// PowerShell also ends a string at a typographic apostrophe.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

/// Never double quotes: they do not survive the Windows command line that carries the script.
fn quote_powershell(word: &str) -> String {
    let doubled = POWERSHELL_QUOTES.iter().fold(word.to_owned(), |text, &q| {
        text.replace(q, &format!("{q}{q}"))
    });
    format!("'{doubled}'")
}

fn unquote_powershell(inner: &str) -> String {
    POWERSHELL_QUOTES.iter().fold(inner.to_owned(), |text, q| {
        text.replace(&format!("{q}{q}"), &q.to_string())
    })
}
