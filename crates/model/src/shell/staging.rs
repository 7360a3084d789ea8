//! What a call of git does to the next commit.

use super::options::{flags, operands};
use super::split::Word;

/// A part of a command that stages, unstages or commits, or takes files out of git's reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitStep {
    /// Absolute, or relative to where the command starts. `None` if only the shell can know.
    pub folder: Option<String>,
    pub action: GitAction,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitAction {
    Add {
        paths: Vec<Pathspec>,
        tracked_only: bool,
        /// Ignored files too.
        force: bool,
    },
    Unstage(Vec<Pathspec>),
    Commit {
        /// Tracked files that it takes from the work tree.
        paths: Vec<Pathspec>,
        /// Whether it takes what is staged, which a commit of named files does not.
        staged: bool,
    },
    /// Files leave the work tree.
    Delete(Vec<Pathspec>),
    /// `crumbs unshare`, with its ref.
    Unshare(String),
    /// The folder becomes a repository of its own.
    Init,
    /// No subcommand that we know, so perhaps an alias.
    Other {
        name: String,
        /// The arguments, as shell text.
        rest: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pathspec {
    /// As git will get it.
    Given(String),
    /// The shell expands it first, and hands it to git unchanged only if nothing matches.
    Glob(String),
    /// The whole work tree.
    Everything,
    /// From a variable, another command or a file.
    Unknown,
}

/// With the subcommands that only look or that move HEAD, those that cannot be aliases.
const BUILT_IN: &[&str] = &[
    "apply",
    "branch",
    "clean",
    "clone",
    "config",
    "fetch",
    "init",
    "mv",
    "push",
    "remote",
    "stash",
    "submodule",
    "tag",
    "worktree",
];

const COMMIT_VALUED: &[&str] = &[
    "-m",
    "-F",
    "-C",
    "-c",
    "-t",
    "--author",
    "--cleanup",
    "--date",
    "--file",
    "--fixup",
    "--message",
    "--reedit-message",
    "--reuse-message",
    "--squash",
    "--template",
    "--trailer",
];

/// `is_known` is set for a subcommand that git is known to have.
pub(super) fn action(subcommand: &str, args: &[Word], is_known: bool) -> Option<GitAction> {
    let valued = match subcommand {
        "commit" => COMMIT_VALUED,
        "restore" => &["-s", "--source"],
        _ => &[],
    };
    let given = flags(args, valued);
    let has = |names: &[&str]| given.iter().any(|flag| names.contains(&flag.as_str()));
    let mut paths: Vec<_> = operands(args, valued).map(pathspec).collect();
    paths.extend(has(&["--pathspec-from-file"]).then_some(Pathspec::Unknown));
    let or = |paths: Vec<_>, otherwise| {
        if paths.is_empty() {
            vec![otherwise]
        } else {
            paths
        }
    };
    match subcommand {
        _ if has(&["--dry-run", "--help", "-h"]) => None,
        "add" | "stage" if has(&["-n"]) => None,
        "add" | "stage" | "update-index" => {
            let tracked_only = has(&["-u", "--update", "-p", "--patch"]);
            // With neither paths nor such an option, they come from `xargs`.
            let otherwise = if tracked_only || has(&["-A", "--all"]) {
                Pathspec::Everything
            } else {
                Pathspec::Unknown
            };
            Some(GitAction::Add {
                paths: or(paths, otherwise),
                tracked_only,
                force: has(&["-f", "--force"]),
            })
        }
        "reset" if !has(&["--soft"]) => {
            let is_head = |name: &str| name.starts_with("HEAD") || name.starts_with('@');
            paths.retain(|path| !matches!(path, Pathspec::Given(name) if is_head(name)));
            Some(GitAction::Unstage(or(paths, Pathspec::Everything)))
        }
        "restore" if has(&["-S", "--staged"]) => Some(GitAction::Unstage(paths)),
        "rm" => Some(GitAction::Unstage(paths)),
        "init" if paths.is_empty() => Some(GitAction::Init),
        "commit" => {
            let staged = paths.is_empty() || has(&["-i", "--include"]);
            paths.extend(has(&["-a", "--all"]).then_some(Pathspec::Everything));
            Some(GitAction::Commit { paths, staged })
        }
        "am" | "cherry-pick" | "merge" | "rebase" | "revert" if has(&["--continue"]) => {
            let paths = Vec::new();
            Some(GitAction::Commit {
                paths,
                staged: true,
            })
        }
        _ if is_known || BUILT_IN.contains(&subcommand) => None,
        name => Some(GitAction::Other {
            name: name.to_owned(),
            rest: args.iter().map(shell_text).collect(),
        }),
    }
}

/// What a program other than git does to the next commit.
pub(super) fn action_of_program(program: &str, args: &[Word]) -> Option<GitAction> {
    let mut words = operands(args, &[]);
    match program {
        "rm" => Some(GitAction::Delete(words.map(pathspec).collect())),
        "crumbs" if words.next()?.text == "unshare" => {
            Some(GitAction::Unshare(words.next()?.text.clone()))
        }
        "cz" | "git-cz"
            if words
                .next()
                .is_none_or(|word| matches!(&*word.text, "c" | "commit")) =>
        {
            action("commit", &[], true)
        }
        _ => None,
    }
}

fn pathspec(word: &Word) -> Pathspec {
    match word.pattern() {
        Some(pattern) => Pathspec::Glob(pattern.text),
        None if word.expands => Pathspec::Unknown,
        None => Pathspec::Given(word.text.clone()),
    }
}

fn shell_text(word: &Word) -> String {
    if word.expands {
        " $unknown".to_owned()
    } else {
        format!(" '{}'", word.text.replace('\'', r"'\''"))
    }
}
