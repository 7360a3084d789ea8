//! What a call of git does.

use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::options::{self, has, operands};
use super::split::Word;
use super::staging::{self, GitAction};

/// Agents stash their changes to see whether a check failed before them too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stash {
    Pushed,
    PoppedBeforeChecks,
    PoppedAfterChecks,
}

pub(super) struct Call<'a> {
    pub subcommand: &'a str,
    pub args: &'a [Word],
}

impl<'a> Call<'a> {
    /// Skips git's own options, moving `folder` as `-C` says.
    pub(super) fn new(args: &'a [Word], folder: &mut Folder) -> Self {
        let rest = options::skip(
            args,
            &["-C", "-c", "--git-dir", "--namespace", "--work-tree"],
        );
        for pair in args[..args.len() - rest.len()]
            .windows(2)
            .filter(|pair| pair[0].text == "-C")
        {
            folder.enter(pair.last());
        }
        match rest.split_first() {
            Some((subcommand, args)) => Self {
                subcommand: &subcommand.text,
                args,
            },
            None => Self {
                subcommand: "version",
                args: &[],
            },
        }
    }

    pub(super) fn reads(&self) -> Vec<Word> {
        let dashes = self.args.iter().position(|arg| arg.text == "--");
        match (self.subcommand, dashes) {
            ("show" | "diff" | "blame" | "log" | "grep", Some(dashes)) => {
                self.args[dashes + 1..].to_vec()
            }
            ("blame", None) => operands(self.args, &["-L"])
                .last()
                .cloned()
                .into_iter()
                .collect(),
            ("show", None) => operands(self.args, &[])
                .filter_map(|object| {
                    Some(Word {
                        text: object.text.split_once(':')?.1.to_owned(),
                        ..*object
                    })
                })
                .collect(),
            // Without `--`, a path cannot be told from a revision.
            _ => Vec::new(),
        }
    }

    pub(super) fn is_read_only(&self) -> bool {
        let action = operands(self.args, &[]).next().map(|arg| &*arg.text);
        match self.subcommand {
            "blame" | "cat-file" | "check-ignore" | "describe" | "diff" | "diff-tree"
            | "for-each-ref" | "grep" | "log" | "ls-files" | "ls-tree" | "merge-base"
            | "rev-list" | "rev-parse" | "shortlog" | "show" | "show-ref" | "status"
            | "version" => !has(self.args, &["--output"]),
            "branch" | "tag" => {
                has(
                    self.args,
                    &["-l", "--list", "--contains", "--merged", "--no-merged"],
                ) || self.args.iter().all(|arg| {
                    matches!(
                        &*arg.text,
                        "-a" | "-r" | "-v" | "-vv" | "-av" | "-avv" | "--all" | "--show-current"
                    )
                })
            }
            "config" => has(
                self.args,
                &["-l", "--list", "--get", "--get-all", "--get-regexp"],
            ),
            "remote" | "reflog" => matches!(action, None | Some("show" | "get-url")),
            "stash" | "worktree" => matches!(action, Some("list" | "show")),
            _ => false,
        }
    }

    pub(super) fn commits(&self) -> bool {
        matches!(
            self.subcommand,
            "am" | "cherry-pick" | "commit" | "merge" | "revert"
        ) && !has(
            self.args,
            &["--abort", "--dry-run", "--help", "--no-commit", "--quit"],
        )
    }

    pub(super) fn stash(&self, is_after_check: bool) -> Option<Stash> {
        if self.subcommand != "stash" {
            return None;
        }
        let action = operands(self.args, &["-m", "--message"]).next();
        match action.map(|arg| &*arg.text) {
            Some("pop" | "apply") if is_after_check => Some(Stash::PoppedAfterChecks),
            Some("pop" | "apply") => Some(Stash::PoppedBeforeChecks),
            Some("branch" | "clear" | "create" | "drop" | "list" | "show" | "store") => None,
            _ => Some(Stash::Pushed),
        }
    }

    pub(super) fn action(&self) -> Option<GitAction> {
        let is_known = self.is_read_only() || self.commits() || self.moves_head();
        staging::action(self.subcommand, self.args, is_known)
    }

    pub(super) fn moves_head(&self) -> bool {
        match self.subcommand {
            "bisect" | "checkout" | "merge" | "pull" | "rebase" | "reset" | "restore"
            | "switch" => true,
            "am" | "cherry-pick" | "revert" => has(self.args, &["--abort"]),
            "stash" => !self.is_read_only(),
            _ => false,
        }
    }
}
