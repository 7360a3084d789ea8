//! What a shell command does, as far as its text shows.
//!
//! `split` cuts the text into simple commands, `unwrap` finds the program behind `sudo`, `npx` and
//! the like, and `files`, `git`, `staging`, `runners` and `checks` know the programs. Nothing is expanded or run, and
//! text that is not valid shell still gets an answer.

mod checks;
mod files;
mod folder;
mod git;
mod options;
mod runners;
mod split;
mod staging;
mod unwrap;

pub use checks::{CheckCall, covers};
use folder::Folder;
pub use git::Stash;
use split::{Command, Part, Word};
pub use staging::{GitAction, GitStep, Pathspec};
use unwrap::Invocation;

/// How many `sh -c` may be inside each other. Each one splits its text again.
const MAX_SHELLS: usize = 4;
/// What follows so many words is given up on. Each may come to hold its folder's path.
const MAX_WORDS: usize = 100_000;
/// Each word is held against each of them.
const MAX_VARIABLES: usize = 16;
/// With this bound on a variable's bytes, replacing variables takes linear time and space.
const MAX_VALUE: usize = 512;
const MAX_CHECKS: usize = 8;
/// A command with more bytes of arguments is not taken for a check.
const MAX_CHECK_BYTES: usize = 64 * 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Analysis {
    /// The paths that it prints or searches: absolute, or relative to the folder it starts in.
    pub reads: Vec<String>,
    /// As `reads`, for those that are patterns for the shell to expand.
    pub read_patterns: Vec<String>,
    /// It is certain that no part writes, builds or runs anything.
    pub read_only: bool,
    pub runs_tests: bool,
    pub checks: Vec<CheckCall>,
    /// What follows a check may leave out any of its lines, as `grep` does.
    pub drops_lines: bool,
    /// How many lines of a check's output `head` lets through.
    pub line_limit: Option<usize>,
    /// What it leaves `git stash` with. A check that it runs on stashed code is not in `checks`.
    pub stash: Option<Stash>,
    /// The exit code may be that of a later part, as in `pytest | tail` or `make || true`.
    pub hides_exit: bool,
    /// Some part may make a commit.
    pub commits: bool,
    /// The parts that decide what a commit holds, in order.
    pub git: Vec<GitStep>,
    /// It is past a limit, so some parts were not looked at.
    pub is_partial: bool,
    /// Some part may switch the branch or replace files in the work tree through git.
    pub moves_head: bool,
    /// Some part renames files, as `mv` does.
    pub renames: bool,
    /// The files and folders that it deletes, as `reads` names them.
    pub removes: Vec<String>,
    /// Some part searches files, as `grep` does, and may print their paths.
    pub searches: bool,
    /// The folder that the last `cd` led to, from the one it starts in. Empty if that is unknown.
    pub last_folder: String,
    /// Some part runs `crumbs`.
    pub ours: bool,
    /// Some part runs `crumbs`, and the rest only changes folder or filters its output.
    pub only_ours: bool,
    /// The variables that the text so far has set, each with all the words that it may stand for.
    variables: Vec<(String, Vec<Word>)>,
    /// The part before was `git diff`, which names only tracked files to the one after it.
    follows_diff: bool,
    /// A check was started with `&`.
    is_detached: bool,
    /// How many words have been looked at, with the variables replaced.
    words: usize,
}

pub fn analyze(command: &str) -> Analysis {
    let mut analysis = Analysis {
        read_only: true,
        only_ours: true,
        ..Analysis::default()
    };
    let here = Word {
        text: ".".to_owned(),
        expands: false,
    };
    analysis.set("PWD", vec![here]);
    analysis.add_script(command, Folder::default(), 0);
    (analysis.variables, analysis.words) = (Vec::new(), 0);
    analysis.only_ours &= analysis.ours;
    // After `&&` alone, a failure is passed on.
    analysis.hides_exit &= command.trim().contains(['|', ';', '\n']);
    analysis.hides_exit |= analysis.is_detached;
    let mut seen = std::collections::BTreeSet::new();
    analysis.reads.retain(|path| seen.insert(path.clone()));
    analysis
}

/// Everything in a command that looks like a path, also inside a script that it runs, as in
/// `python -c "open('cart.py', 'w')"`.
pub fn mentioned_paths(command: &str) -> impl Iterator<Item = &str> {
    let pieces = command.split(|c: char| c.is_whitespace() || "\"'`;&|<>(),=".contains(c));
    pieces.filter(|piece| {
        let looks_like_path = piece.contains(['.', '/']) || piece.starts_with(char::is_uppercase);
        looks_like_path && !piece.starts_with('-') && piece.len() < 256
    })
}

impl Analysis {
    fn add_script(&mut self, text: &str, mut folder: Folder, depth: usize) {
        let mut outer = Vec::new();
        for part in split::split(text) {
            match part {
                Part::Command(command) => self.add_command(&command, &mut folder, depth),
                Part::Enter => outer.push(folder.clone()),
                Part::Leave => folder = outer.pop().unwrap_or(folder),
                Part::Script(text) if depth < MAX_SHELLS => {
                    self.add_script(&text, folder.clone(), depth + 1)
                }
                Part::Background => self.is_detached |= !self.checks.is_empty(),
                Part::Script(_) | Part::TooMuch => self.give_up(),
                Part::Unknown => self.add_effect(),
            }
        }
    }

    fn add_command(&mut self, command: &Command, folder: &mut Folder, depth: usize) {
        let words = (command.words.iter()).flat_map(|word| word.with(&self.variables));
        let room = MAX_WORDS.saturating_sub(self.words);
        let words: Vec<_> = words.take(room + 1).collect();
        self.words += words.len() + command.inputs.len();
        if self.words > MAX_WORDS {
            return self.give_up();
        }
        self.hides_exit = !self.read_only;
        let ran_check = !self.checks.is_empty();
        self.add_reads(folder, &command.inputs);
        if command.writes {
            self.add_effect();
        }
        let Some(Invocation { program, args }) = unwrap::invocation(&words) else {
            return self.assign(&words);
        };
        let follows_diff = std::mem::take(&mut self.follows_diff);
        let other = staging::action_of_program(program, args);
        self.add_step(folder, other);
        if let Some(script) = unwrap::script(program, args) {
            if depth == MAX_SHELLS {
                return self.give_up();
            }
            return self.add_script(&script.text, folder.clone(), depth + 1);
        }
        if depth < MAX_SHELLS
            && let Some(inner) = unwrap::run_by_find(program, args)
        {
            self.add_effect();
            let words = inner.to_vec();
            return self.add_command(
                &Command {
                    words,
                    ..Command::default()
                },
                folder,
                depth + 1,
            );
        }
        match program {
            "cd" | "pushd" => {
                folder.enter(options::operands(args, &[]).next());
                self.last_folder = folder.clone().into_path().unwrap_or_default();
            }
            "eval" if depth < MAX_SHELLS => {
                let words: Vec<_> = args.iter().map(|word| &*word.text).collect();
                self.add_effect();
                self.add_script(&words.join(" "), folder.clone(), depth + 1);
            }
            "eval" => self.give_up(),
            "popd" => folder.enter(None),
            "crumbs" => (self.ours, self.read_only) = (true, false),
            "git" => self.add_git(args, folder.clone(), follows_diff),
            _ => {
                let reads = files::read_by(program, args);
                self.only_ours &= reads.is_empty();
                self.add_reads(folder, reads);
                self.renames |= matches!(program, "mv" | "Move-Item" | "Rename-Item");
                if matches!(program, "rm" | "Remove-Item") {
                    self.add_removals(folder, args);
                }
                self.searches |= matches!(program, "rg" | "grep" | "egrep" | "fgrep");
                self.drops_lines |= ran_check && matches!(program, "grep" | "rg" | "sed" | "awk");
                if ran_check && program == "head" {
                    self.line_limit = Some(checks::lines_kept_by_head(args));
                }
                self.add_check(&words, folder);
                if !files::is_read_only(program, args) {
                    self.add_effect();
                    self.hides_exit = ran_check || matches!(program, "true" | ":" | "tee");
                }
            }
        }
    }

    fn give_up(&mut self) {
        self.is_partial = true;
        self.add_effect();
    }

    fn add_check(&mut self, words: &[Word], folder: &Folder) {
        let bytes: usize = words.iter().map(|word| word.text.len()).sum();
        if bytes > MAX_CHECK_BYTES || self.stash == Some(Stash::Pushed) {
            return;
        }
        if let Some(check) = CheckCall::of(words, folder) {
            self.runs_tests |= check.is_test;
            if self.checks.len() < MAX_CHECKS {
                self.checks.push(check);
            }
        }
    }

    /// Takes in `NAME=word` and `for NAME in words`.
    fn assign(&mut self, words: &[Word]) {
        if let [keyword, name, _, values @ ..] = words
            && keyword.text == "for"
        {
            return self.set(&name.text, values.to_vec());
        }
        for word in words {
            if let Some((name, text)) = word.text.split_once('=') {
                let value = |text: &str| Word {
                    text: text.to_owned(),
                    ..*word
                };
                self.set(name, text.split_whitespace().map(value).collect());
            }
        }
    }

    fn set(&mut self, name: &str, values: Vec<Word>) {
        self.variables.retain(|(known, _)| known != name);
        let size: usize = values.iter().map(|value| value.text.len() + 16).sum();
        if self.variables.len() < MAX_VARIABLES && size <= MAX_VALUE {
            self.variables.push((name.to_owned(), values));
        }
    }

    fn add_step(&mut self, folder: &Folder, action: Option<GitAction>) {
        self.git.extend(action.map(|action| GitStep {
            folder: folder.clone().into_path(),
            action,
        }));
    }

    fn add_git(&mut self, args: &[Word], mut folder: Folder, follows_diff: bool) {
        let git = git::Call::new(args, &mut folder);
        self.add_reads(&folder, &git.reads());
        self.read_only &= git.is_read_only();
        self.commits |= git.commits();
        self.moves_head |= git.moves_head();
        self.stash = git.stash(!self.checks.is_empty()).or(self.stash);
        self.renames |= git.subcommand == "mv";
        if git.subcommand == "rm" {
            self.add_removals(&folder, git.args);
        }
        self.searches |= git.subcommand == "grep";
        let mut action = git.action();
        if let Some(GitAction::Add {
            paths,
            tracked_only,
            ..
        }) = &mut action
        {
            *tracked_only |= follows_diff && *paths == [Pathspec::Unknown];
        }
        self.add_step(&folder, action);
        self.follows_diff = git.subcommand == "diff";
        self.only_ours = false;
    }

    fn add_reads<'a>(&mut self, folder: &Folder, paths: impl IntoIterator<Item = &'a Word>) {
        for path in paths {
            self.reads.extend(folder.resolve(path));
            let pattern = path.pattern().and_then(|pattern| folder.resolve(&pattern));
            self.read_patterns.extend(pattern);
        }
    }

    fn add_removals(&mut self, folder: &Folder, args: &[Word]) {
        let paths = options::operands(args, &[]).filter_map(|path| folder.resolve(path));
        self.removes.extend(paths);
    }

    /// Notes a part that does, or might do, more than look.
    fn add_effect(&mut self) {
        (self.read_only, self.only_ours) = (false, false);
    }
}
