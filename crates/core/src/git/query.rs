//! Questions for the `git` program. An answer is `None` if git is missing, fails or is too slow,
//! and `CRUMBS_LOG` tells which. Where the user is told too, the question returns a [`GitError`].

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crumbtrail_model::brief::Size;
use crumbtrail_model::excerpt;
use crumbtrail_model::observed::Commit;
use jiff::Timestamp;

use super::answer::{Answer, GitError};
use crate::shelf::SHELF;

#[derive(Clone, Copy, Debug)]
pub struct Git<'a> {
    pub(super) root: &'a Path,
    pub(super) deadline: Instant,
    /// An index file to use in place of the worktree's own.
    index: Option<&'a str>,
    variables: &'a [(String, String)],
}

#[derive(Debug, Default)]
pub struct Branches {
    pub local: HashSet<String>,
    /// Without the remote's name.
    pub remote: HashSet<String>,
    pub default: Option<String>,
}

/// A point in history. Git counts whole seconds, so HEAD's commit then makes it exact.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub at: Timestamp,
    pub commit: Option<&'a str>,
}

#[derive(Debug)]
pub struct LoggedCommit {
    pub sha: String,
    pub subject: String,
    pub files: Vec<String>,
}

impl LoggedCommit {
    /// Whether it is `seen`, or what a rebase or an amend has made of that.
    pub fn is(&self, seen: &Commit) -> bool {
        self.sha.starts_with(&seen.sha) || excerpt::line(&self.subject, 120) == seen.subject
    }
}

/// Whether a path from the top of the work tree is on the shared shelf.
pub fn is_record(path: &str) -> bool {
    path.split('/').next() == Some(SHELF)
}

impl<'a> Git<'a> {
    pub fn new(root: &'a Path) -> Self {
        let deadline = Instant::now() + Duration::from_secs(20);
        Self {
            root,
            deadline,
            index: None,
            variables: &[],
        }
    }

    pub fn root(self) -> &'a Path {
        self.root
    }

    pub fn with_index(self, index: Option<&'a str>) -> Self {
        Self { index, ..self }
    }

    pub fn with_variables(self, variables: &'a [(String, String)]) -> Self {
        Self { variables, ..self }
    }

    /// Any command, for a caller that keeps a repository of its own.
    pub fn call(self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, GitError> {
        self.ask(arguments, input)?.wait()
    }

    pub fn until(self, deadline: Option<Instant>) -> Self {
        let deadline = deadline.unwrap_or(self.deadline);
        Self { deadline, ..self }
    }

    pub(super) fn try_run(self, arguments: &[&str]) -> Result<String, GitError> {
        let output = self.ask(arguments, &[])?.wait()?;
        Ok(String::from_utf8_lossy(&output).into_owned())
    }

    pub(super) fn run(self, arguments: &[&str]) -> Option<String> {
        self.try_run(arguments).ok()
    }

    fn run_with(self, arguments: &[&str], input: &[u8]) -> Option<String> {
        Some(String::from_utf8_lossy(&self.output(arguments, input)?).into_owned())
    }

    pub(super) fn output(self, arguments: &[&str], input: &[u8]) -> Option<Vec<u8>> {
        self.ask(arguments, input).and_then(Answer::wait).ok()
    }

    pub(super) fn ask(self, arguments: &[&str], input: &[u8]) -> Result<Answer, GitError> {
        let mut git = Command::new("git");
        git
            // Never take the index's lock from under the user, start a daemon, or fetch.
            .args(["--no-optional-locks", "--literal-pathspecs"])
            .args([
                "-c",
                "core.fsmonitor=false",
                "-c",
                "log.showSignature=false",
            ])
            .env("GIT_NO_LAZY_FETCH", "1")
            .args(arguments)
            .current_dir(self.root)
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE")
            .envs(self.variables.iter().cloned())
            .envs(self.index.map(|index| ("GIT_INDEX_FILE", index)));
        let name = arguments.iter().find(|word| !word.starts_with('-'));
        Answer::start(git, name.unwrap_or(&""), input, self.deadline)
    }

    pub(super) fn head_ref(self) -> Option<String> {
        Some(self.run(&["symbolic-ref", "-q", "HEAD"])?.trim().to_owned())
    }

    pub fn branches(self) -> Option<Branches> {
        let format = "--format=%(refname) %(symref)";
        let output = self.run(&["for-each-ref", format, "refs/heads", "refs/remotes"])?;
        let without_remote = |name: &str| {
            let (_, branch) = name.strip_prefix("refs/remotes/")?.split_once('/')?;
            Some(branch.to_owned())
        };
        let mut branches = Branches::default();
        let mut remote_default = None;
        for (name, target) in output.lines().filter_map(|line| line.split_once(' ')) {
            let local = name.strip_prefix("refs/heads/");
            branches.local.extend(local.map(str::to_owned));
            branches.remote.extend(without_remote(name));
            if name == "refs/remotes/origin/HEAD" {
                remote_default = without_remote(target);
            }
        }
        let usual = ["main", "master", "trunk"].map(str::to_owned);
        let mut candidates = remote_default.into_iter().chain(usual);
        branches.default = candidates.find(|name| branches.local.contains(name));
        Some(branches)
    }

    /// How many commits only `commit` has, and how many only HEAD has.
    pub fn distance(self, commit: &str) -> Option<(usize, usize)> {
        let range = format!("{commit}...HEAD");
        let output = self.run(&["rev-list", "--left-right", "--count", &range, "--"])?;
        let (behind, ahead) = output.trim().split_once('\t')?;
        Some((behind.parse().ok()?, ahead.parse().ok()?))
    }

    /// The newest `limit` commits after `commit`, merges aside.
    pub fn commits_after(self, commit: &str, limit: usize) -> Option<Vec<LoggedCommit>> {
        self.log(&[
            "--no-merges",
            "--name-only",
            &format!("-{limit}"),
            &format!("{commit}..HEAD"),
        ])
    }

    /// Those of `paths` that HEAD's commits have changed since `start`.
    pub fn committed_since(self, start: Start, paths: &[String]) -> Option<Vec<String>> {
        const MAX_PATHS: usize = 200;
        let since = format!("--since=@{}", start.at.as_second());
        let known = start
            .commit
            .filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let known = known.map(|commit| format!("^{commit}"));
        let options = [
            "log",
            "--no-renames",
            "-z",
            "--name-only",
            "--format=",
            "--ignore-missing",
            &since,
        ];
        let options = options
            .into_iter()
            .chain(known.as_deref())
            .chain(["HEAD", "--"]);
        // More would not fit on a command line, and then git lists every file.
        let paths = if paths.len() > MAX_PATHS { &[] } else { paths };
        let arguments: Vec<_> = options.chain(paths.iter().map(String::as_str)).collect();
        let output = self.run(&arguments)?;
        Some(
            output
                .split('\0')
                .map(|file| file.trim_start_matches('\n').to_owned())
                .filter(|it| !it.is_empty())
                .collect(),
        )
    }

    /// HEAD's commits from after `since`, without their files.
    pub fn commits_since(self, since: Timestamp) -> Option<Vec<LoggedCommit>> {
        self.log(&["-5000", &format!("--since=@{}", since.as_second()), "HEAD"])
    }

    fn log(self, arguments: &[&str]) -> Option<Vec<LoggedCommit>> {
        let options = ["log", "--no-renames", "-z", "--format=%x01%H%x00%s"];
        let output = self.run(&[&options, arguments, &["--"]].concat())?;
        let commits = output.split('\x01').skip(1).filter_map(|commit| {
            let mut fields = commit.split('\0').map(|f| f.trim_start_matches('\n'));
            Some(LoggedCommit {
                sha: fields.next()?.to_owned(),
                subject: fields.next()?.to_owned(),
                files: fields
                    .filter(|f| !f.is_empty())
                    .map(str::to_owned)
                    .collect(),
            })
        });
        Some(commits.collect())
    }

    /// The files that `commits` changed, outside the shared shelf.
    pub fn files_of(self, commits: &[&str]) -> Option<Vec<String>> {
        if commits.is_empty() {
            return Some(Vec::new());
        }
        let options = [
            "show",
            "--no-renames",
            "--name-only",
            "-z",
            "--format=",
            "--end-of-options",
        ];
        let output = self.run(&[&options, commits].concat())?;
        let files = output.split('\0').map(|file| file.trim_start_matches('\n'));
        Some(
            files
                .filter(|file| !file.is_empty() && !is_record(file))
                .map(str::to_owned)
                .collect(),
        )
    }

    /// For each tracked file that differs from HEAD, by how many lines. A binary one has none.
    pub fn changed_lines(self) -> Option<HashMap<String, Size>> {
        // Unlike `git diff`, this never refreshes the index.
        let output = self.run(&[
            "diff-index",
            "--numstat",
            "-z",
            "--no-renames",
            "HEAD",
            "--",
        ])?;
        let files = output.split('\0').filter_map(|line| {
            let mut fields = line.splitn(3, '\t');
            let mut count = || Some(fields.next()?.parse().unwrap_or(0));
            let (added, removed) = (count()?, count()?);
            Some((fields.next()?.to_owned(), Size { added, removed }))
        });
        Some(files.collect())
    }

    /// When HEAD's history last changed `path`.
    pub fn last_commit_time(self, path: &str) -> Option<Timestamp> {
        let output = self.run(&["log", "-1", "--format=%ct", "--", path])?;
        Timestamp::from_second(output.trim().parse().ok()?).ok()
    }

    /// The files that the stash with this commit id holds.
    pub fn stashed_files(self, stash: &str) -> Option<Vec<String>> {
        let show = [
            "stash",
            "show",
            "--include-untracked",
            "--no-renames",
            "--name-only",
            "-z",
            stash,
        ];
        Some(
            self.run(&show)?
                .split_terminator('\0')
                .map(str::to_owned)
                .collect(),
        )
    }

    /// The files that the commits changed which `commit` has and HEAD lacks.
    pub fn files_only_in(self, commit: &str) -> Option<Vec<String>> {
        let log = self.log(&["--name-only", "-200", &format!("HEAD..{commit}")])?;
        Some(log.into_iter().flat_map(|commit| commit.files).collect())
    }

    /// The local branches whose tips HEAD has.
    pub fn merged_branches(self) -> Option<Vec<String>> {
        let output = self.run(&[
            "for-each-ref",
            "--merged=HEAD",
            "--format=%(refname:lstrip=2)",
            "refs/heads",
        ])?;
        Some(output.lines().map(str::to_owned).collect())
    }

    /// Whether any commit on any ref has one of `paths`.
    pub fn history_has(self, paths: &[&str]) -> Option<bool> {
        let arguments = [&["log", "--all", "-1", "--format=%H", "--"], paths].concat();
        Some(!paths.is_empty() && !self.run(&arguments)?.is_empty())
    }

    /// `paths` without those that git ignores. If it cannot say, none is left.
    pub fn without_ignored(self, mut paths: Vec<String>) -> Vec<String> {
        let options = [
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--",
        ];
        let mut ignored = String::new();
        // A command line holds only so many.
        for some in paths.chunks(100) {
            let arguments: Vec<_> = options
                .into_iter()
                .chain(some.iter().map(String::as_str))
                .collect();
            ignored += &self.run(&arguments).unwrap_or_else(|| some.join("\0"));
            ignored.push('\0');
        }
        paths.retain(|path| !ignored.split('\0').any(|it| it == path));
        paths
    }

    /// Whether git has ever stored `content` for `path`.
    pub fn has_content(self, path: &str, content: &[u8]) -> Option<bool> {
        let id = self.run_with(&["hash-object", "--stdin", "--path", path], content)?;
        let answer = self.run_with(&["cat-file", "--batch-check"], id.as_bytes())?;
        Some(!answer.trim_end().ends_with("missing"))
    }

    /// The id of a commit, if this repository has it.
    pub fn commit_named(self, name: &str) -> Option<String> {
        let name = format!("{name}^{{commit}}");
        Some(
            self.run(&["rev-parse", "-q", "--verify", "--end-of-options", &name])?
                .trim()
                .to_owned(),
        )
    }

    /// Adds a folder to a sparse checkout.
    pub fn check_out_sparse(self, folder: &str) -> Result<(), GitError> {
        self.try_run(&["sparse-checkout", "add", folder]).map(drop)
    }

    pub fn config(self, key: &str) -> Option<String> {
        Some(self.run(&["config", "--get", key])?.trim().to_owned())
    }

    /// What `git NAME` stands for; empty if it is no alias.
    pub fn alias(self, name: &str) -> Result<String, GitError> {
        let is_key = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if !is_key {
            return Ok(String::new());
        }
        let value = self.try_run(&["config", "--default=", "--get", &format!("alias.{name}")])?;
        Ok(value.trim().to_owned())
    }

    pub fn set_config(self, key: &str, value: &str) -> Option<()> {
        self.run(&["config", "--local", key, value]).map(drop)
    }
}

#[test]
fn a_refusal_and_a_timeout_each_name_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(".git"), "no link to a repository").unwrap();
    let git = Git::new(folder.path());
    let error = |git: Git| git.try_run(&["status"]).unwrap_err().to_string();
    assert!(error(git).starts_with("`git status` failed: "));
    assert!(error(git).contains(".git"), "{}", error(git));
    let late = git.until(Some(Instant::now()));
    assert_eq!(error(late), "`git status` was skipped for lack of time");
}
