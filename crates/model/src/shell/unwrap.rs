//! Finds the program that a command really runs, behind keywords, assignments and wrappers.

use super::options;
use super::split::Word;

pub(super) struct Invocation<'a> {
    /// Without its folder and `.exe`.
    pub program: &'a str,
    pub args: &'a [Word],
}

/// Options with a value of `uv run`, `pnpm exec` and their kin.
const RUNNER_OPTIONS: &[&str] = &[
    "-C",
    "-e",
    "-F",
    "-n",
    "-p",
    "--dir",
    "--directory",
    "--env-file",
    "--extra",
    "--filter",
    "--from",
    "--group",
    "--package",
    "--project",
    "--python",
    "--with",
];

/// `None` if the words run nothing, as in `A=1` or `done`.
pub(super) fn invocation(mut words: &[Word]) -> Option<Invocation<'_>> {
    loop {
        let (first, args) = words.split_first()?;
        if is_assignment(&first.text) {
            words = args;
            continue;
        }
        let program = program_name(&first.text);
        words = match program {
            "for" | "case" => return None,
            "!" | "{" | "}" | "if" | "then" | "elif" | "else" | "fi" | "while" | "until" | "do"
            | "done" | "esac" => args,
            _ => match wrapped(program, args) {
                Some(inner) if !inner.is_empty() => inner,
                _ => return Some(Invocation { program, args }),
            },
        };
    }
}

/// The text that a shell is given to run, as in `bash -lc 'make'`.
pub(super) fn script<'a>(program: &str, args: &'a [Word]) -> Option<&'a Word> {
    let is_script_option: fn(&str) -> bool = match program {
        "sh" | "bash" | "zsh" | "dash" | "ksh" => {
            |arg| arg.starts_with('-') && !arg.starts_with("--") && arg.ends_with('c')
        }
        "pwsh" | "powershell" | "cmd" => starts_windows_script,
        _ => return None,
    };
    let option = args.iter().position(|arg| is_script_option(&arg.text))?;
    args.get(option + 1)
}

fn starts_windows_script(arg: &str) -> bool {
    (["-c", "-command", "/c"].iter()).any(|option| arg.eq_ignore_ascii_case(option))
}

/// What `find` runs on the files that it finds.
pub(super) fn run_by_find<'a>(program: &str, args: &'a [Word]) -> Option<&'a [Word]> {
    let start = args
        .iter()
        .position(|arg| program == "find" && arg.text == "-exec")?;
    args[start + 1..]
        .split(|arg| matches!(&*arg.text, "+" | ";"))
        .next()
}

/// The command that `program` runs for its caller, if it is a wrapper.
fn wrapped<'a>(program: &str, args: &'a [Word]) -> Option<&'a [Word]> {
    let after = |subcommands: &[&str]| {
        let (first, rest) = options::skip(args, RUNNER_OPTIONS).split_first()?;
        subcommands
            .contains(&&*first.text)
            .then(|| options::skip(rest, RUNNER_OPTIONS))
    };
    match program {
        "command" if options::has(args.get(..1)?, &["-v", "-V"]) => None,
        "builtin" | "command" | "exec" | "nohup" | "stdbuf" | "time" | "xvfb-run" => {
            Some(options::skip(args, &[]))
        }
        "sudo" | "doas" => Some(options::skip(args, &["-u", "-g"])),
        "env" | "cross-env" => Some(options::skip(args, &["-u"])),
        "flock" => options::skip(args, &["-w", "-E"]).get(1..),
        "rtk" => Some(args),
        // These run the rest of the line, so it needs no quotes. With them it is a `script`.
        "pwsh" | "powershell" | "cmd" => {
            let option = args
                .iter()
                .position(|arg| starts_windows_script(&arg.text))?;
            let rest = &args[option + 1..];
            (rest.len() > 1 && !rest[0].text.contains(char::is_whitespace)).then_some(rest)
        }
        "direnv" => after(&["exec"])?.get(1..),
        "mise" | "nix" | "devbox" | "dotenv" | "doppler" | "op" | "aws-vault" => {
            let is_end = |arg: &Word| {
                matches!(&*arg.text, "--" | "--command") || (program == "nix" && arg.text == "-c")
            };
            args.get(args.iter().position(is_end)? + 1..)
        }
        "nice" => Some(options::skip(args, &["-n"])),
        "timeout" => options::skip(args, &["-k", "-s"]).get(1..),
        "xargs" => Some(options::skip(
            args,
            &["-a", "-d", "-I", "-L", "-n", "-P", "-s"],
        )),
        "npx" | "bunx" | "pnpx" | "uvx" => Some(options::skip(args, RUNNER_OPTIONS)),
        "uv" | "poetry" | "pipenv" | "pdm" | "hatch" | "rye" | "pixi" | "conda" | "pipx"
        | "coverage" => after(&["run"]),
        "bundle" | "npm" | "pnpm" | "yarn" => after(&["exec", "dlx"]),
        _ if is_python(program) => {
            let module = args.iter().take(4).position(|arg| arg.text == "-m")?;
            args.get(module + 1..)
        }
        _ => None,
    }
}

pub(super) fn is_python(program: &str) -> bool {
    matches!(
        program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'),
        "python" | "py" | "pypy"
    )
}

pub(super) fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    [".exe", ".cmd", ".bat"]
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name)
}

pub(super) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}
