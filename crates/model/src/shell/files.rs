//! Programs that look at files: which files they read, and whether looking is all they do.

use super::options::{has, has_short, operands};
use super::split::Word;

#[rustfmt::skip]
const GREP_OPTIONS: &[&str] = &[
    "-A", "-B", "-C", "-d", "-e", "-f", "-m", "--after-context", "--before-context", "--context",
    "--exclude", "--exclude-dir", "--file", "--include", "--max-count", "--regexp",
];

#[rustfmt::skip]
const RG_OPTIONS: &[&str] = &[
    "-A", "-B", "-C", "-d", "-E", "-e", "-f", "-g", "-j", "-M", "-m", "-r", "-T", "-t",
    "--after-context", "--before-context", "--color", "--context", "--file", "--glob", "--iglob",
    "--max-columns", "--max-count", "--max-depth", "--max-filesize", "--regexp", "--replace",
    "--sort", "--type", "--type-not",
];

const SED_OPTIONS: &[&str] = &["-e", "-f", "--expression", "--file"];

/// Programs that write nothing but their output, whatever their arguments.
#[rustfmt::skip]
const ALWAYS_READ_ONLY: &[&str] = &[
    ":", "[", "[[", "basename", "bat", "cat", "cmp", "column", "comm", "command", "cut", "date",
    "df", "diff", "dir", "dirname", "du", "echo", "egrep", "env", "fgrep", "file", "fold", "grep",
    "head", "hexdump", "id", "jq", "less", "ls", "md5sum", "more", "nl", "od", "paste", "printenv",
    "printf", "ps", "pwd", "readlink", "realpath", "rev", "seq", "sha1sum", "sha256sum", "shasum",
    "stat", "strings", "tac", "tail", "test", "tr", "true", "type", "uname", "wc", "whereis",
    "which", "whoami", "Get-ChildItem", "Get-Content", "Get-Location", "Select-Object",
    "Select-String", "Test-Path",
];

pub(super) fn read_by<'a>(program: &str, args: &'a [Word]) -> Vec<&'a Word> {
    let files = |valued| operands(args, valued).collect();
    // The first operand is the pattern or script, unless an option gave that.
    let after_pattern = |valued| {
        let given = has(args, &["--expression", "--file", "--regexp"])
            || args.iter().any(|arg| {
                let letters = arg
                    .text
                    .strip_prefix('-')
                    .filter(|rest| rest.len() <= 3 && !rest.starts_with('-'));
                letters.is_some_and(|letters| letters.ends_with(['e', 'f']))
            });
        operands(args, valued).skip(usize::from(!given))
    };
    match program {
        "cat" | "tac" | "wc" => files(&[]),
        "head" | "tail" => operands(args, &["-c", "-n", "--bytes", "--lines"])
            .filter(|arg| !arg.text.starts_with('+'))
            .collect(),
        "less" | "more" => operands(args, &["-p"])
            .filter(|arg| !arg.text.starts_with('+'))
            .collect(),
        "nl" => files(&["-b", "-i", "-n", "-s", "-v", "-w"]),
        "bat" => files(&[
            "-H",
            "-l",
            "-r",
            "--language",
            "--line-range",
            "--paging",
            "--style",
            "--theme",
        ]),
        "grep" | "egrep" | "fgrep" => after_pattern(GREP_OPTIONS).collect(),
        "rg" if !has(args, &["--files"]) => after_pattern(RG_OPTIONS).collect(),
        "sed" if !edits_in_place(args) => after_pattern(SED_OPTIONS).collect(),
        "awk" | "gawk" => after_pattern(&["-F", "-f", "-v"])
            .filter(|arg| !arg.text.contains('='))
            .collect(),
        // On Windows `type` prints a file; elsewhere it describes a command.
        "type" => operands(args, &[])
            .filter(|arg| arg.text.contains(['.', '/', '\\']))
            .collect(),
        _ if program.eq_ignore_ascii_case("Get-Content") => files(&[
            "-Encoding",
            "-First",
            "-Head",
            "-Last",
            "-Tail",
            "-TotalCount",
        ]),
        _ => Vec::new(),
    }
}

pub(super) fn is_read_only(program: &str, args: &[Word]) -> bool {
    match program {
        "find" => !args.iter().any(|arg| {
            ["-delete", "-exec", "-ok", "-fprint", "-fls"]
                .iter()
                .any(|action| arg.text.starts_with(action))
        }),
        "fd" => {
            !(has_short(args, 'x')
                || has_short(args, 'X')
                || has(args, &["--exec", "--exec-batch"]))
        }
        "rg" => !has(args, &["--pre"]),
        "sort" | "tree" => !(has_short(args, 'o') || has(args, &["--output"])),
        "uniq" => operands(args, &["-f", "-s", "-w"]).count() <= 1,
        "sed" => {
            !edits_in_place(args) && !has_short(args, 'f') && sed_scripts(args).all(sed_only_prints)
        }
        "awk" | "gawk" => {
            let acts = |arg: &Word| {
                arg.text.contains("system")
                    || arg.text.contains("getline")
                    || arg
                        .text
                        .split_once("print")
                        .is_some_and(|(_, rest)| rest.contains(['>', '|']))
            };
            !(has(args, &["-f", "-i"]) || args.iter().any(acts))
        }
        _ => ALWAYS_READ_ONLY
            .iter()
            .any(|known| known.eq_ignore_ascii_case(program)),
    }
}

fn edits_in_place(args: &[Word]) -> bool {
    has_short(args, 'i') || has(args, &["--in-place"])
}

fn sed_scripts(args: &[Word]) -> impl Iterator<Item = &str> {
    let given = args.iter().filter(|arg| arg.text == "-e").count();
    operands(args, &[])
        .take(given.max(1))
        .map(|script| &*script.text)
}

/// Whether a script surely lacks the commands `w` and `e`, which write a file and run a program.
fn sed_only_prints(script: &str) -> bool {
    let acts = |commands: &str| commands.contains(['w', 'W', 'e']);
    match script.strip_prefix("s/") {
        // After the pattern and the replacement come the flags.
        Some(rest) => rest.splitn(3, '/').nth(2).is_some_and(|flags| !acts(flags)),
        // Every second piece is a pattern between slashes.
        None => !script.split('/').step_by(2).any(acts),
    }
}
