//! What a shell command does, as far as its text shows.
//!
//! `split` cuts the text into simple commands, `unwrap` finds the program behind `sudo`, `npx` and
//! the like, and `files`, `git`, `staging` and `runners` know the programs. Nothing is expanded or run, and
//! text that is not valid shell still gets an answer.

mod files;
mod folder;
mod git;
mod options;
mod runners;
mod split;
mod staging;
mod unwrap;

use folder::Folder;
use split::{Command, Part, Word};
pub use staging::{GitAction, GitStep, Pathspec};
use unwrap::Invocation;

/// How many `sh -c` may be inside each other. Each one splits its text again.
const MAX_SHELLS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Analysis {
    /// The paths that it prints or searches: absolute, or relative to the folder it starts in.
    pub reads: Vec<String>,
    /// It is certain that no part writes, builds or runs anything.
    pub read_only: bool,
    pub runs_tests: bool,
    /// The exit code may be that of a later part, as in `pytest | tail` or `make || true`.
    pub hides_exit: bool,
    /// Some part may make a commit.
    pub commits: bool,
    /// The parts that decide what a commit holds, in order.
    pub git: Vec<GitStep>,
    /// Some part may switch the branch or replace files in the work tree through git.
    pub moves_head: bool,
    /// Some part runs `crumbs`.
    pub ours: bool,
    /// Some part runs `crumbs`, and the rest only changes folder or filters its output.
    pub only_ours: bool,
}

pub fn analyze(command: &str) -> Analysis {
    let mut analysis = Analysis {
        read_only: true,
        only_ours: true,
        ..Analysis::default()
    };
    analysis.add_script(command, Folder::default(), 0);
    analysis.only_ours &= analysis.ours;
    // After `&&` alone, a failure is passed on.
    analysis.hides_exit &= command.trim().contains(['|', ';', '\n']);
    let mut seen = std::collections::BTreeSet::new();
    analysis.reads.retain(|path| seen.insert(path.clone()));
    analysis
}

impl Analysis {
    fn add_script(&mut self, text: &str, mut folder: Folder, depth: usize) {
        let mut outer = Vec::new();
        for part in split::split(text) {
            match part {
                Part::Command(command) => self.add_command(&command, &mut folder, depth),
                Part::Enter => outer.push(folder.clone()),
                Part::Leave => folder = outer.pop().unwrap_or(folder),
                Part::Unknown => self.add_effect(),
            }
        }
    }

    fn add_command(&mut self, command: &Command, folder: &mut Folder, depth: usize) {
        self.hides_exit = !self.read_only;
        let ran_tests = self.runs_tests;
        self.add_reads(folder, &command.inputs);
        if command.writes {
            self.add_effect();
        }
        let Some(Invocation { program, args }) = unwrap::invocation(&command.words) else {
            return;
        };
        if let Some(script) = unwrap::script(program, args).filter(|_| depth < MAX_SHELLS) {
            return self.add_script(&script.text, folder.clone(), depth + 1);
        }
        match program {
            "cd" | "pushd" => folder.enter(options::operands(args, &[]).next()),
            "eval" if depth < MAX_SHELLS => {
                let words: Vec<_> = args.iter().map(|word| &*word.text).collect();
                self.add_effect();
                self.add_script(&words.join(" "), folder.clone(), depth + 1);
            }
            "popd" => folder.enter(None),
            "crumbs" => (self.ours, self.read_only) = (true, false),
            "git" => self.add_git(args, folder.clone()),
            _ => {
                let reads = files::read_by(program, args);
                self.only_ours &= reads.is_empty();
                self.add_reads(folder, reads);
                self.runs_tests |= runners::runs_tests(program, args);
                if !files::is_read_only(program, args) {
                    self.add_effect();
                    self.hides_exit = ran_tests || matches!(program, "true" | ":" | "tee");
                }
            }
        }
    }

    fn add_git(&mut self, args: &[Word], mut folder: Folder) {
        let git = git::Call::new(args, &mut folder);
        self.add_reads(&folder, &git.reads());
        self.read_only &= git.is_read_only();
        self.commits |= git.commits();
        self.moves_head |= git.moves_head();
        let folder = folder.into_path();
        self.git
            .extend(git.action().map(|action| GitStep { folder, action }));
        self.only_ours = false;
    }

    fn add_reads<'a>(&mut self, folder: &Folder, paths: impl IntoIterator<Item = &'a Word>) {
        self.reads
            .extend(paths.into_iter().filter_map(|path| folder.resolve(path)));
    }

    /// Notes a part that does, or might do, more than look.
    fn add_effect(&mut self) {
        (self.read_only, self.only_ours) = (false, false);
    }
}
