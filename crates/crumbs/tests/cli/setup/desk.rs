//! A user with a copy of `crumbs` in an awkward folder, and no real agent on their `PATH`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{CRUMBS, MODEL, Output, TestRepo};

pub struct Desk {
    pub repo: TestRepo,
    /// The same user, for reading and writing in their home folder.
    pub home: TestRepo,
    pub binary: PathBuf,
    /// The only folder on `PATH`.
    pub bin: PathBuf,
}

impl Desk {
    pub fn new() -> Self {
        Self::of(TestRepo::new())
    }

    pub fn of(repo: TestRepo) -> Self {
        let home = repo.at(repo.home.to_str().unwrap());
        let (bin, binary) = (
            home.at("bin").root,
            home.at("Ana Gómez's").root.join("crumbs"),
        );
        for tool in ["git", "bash"] {
            let found = repo.run(repo.command("sh").args(["-c", "command -v $0", tool]), b"");
            symlink(found.success().stdout.trim(), bin.join(tool)).unwrap();
        }
        // Or each `setup` would download the model.
        let models = repo.home.join("models");
        symlink(MODEL.folder().parent().unwrap(), &models).unwrap();
        let repo = repo.with_models_in(&models);
        // By a child, like the script below: a file that this process has open for writing while
        // another test forks cannot be executed.
        repo.run(repo.command("cp").arg(CRUMBS).arg(&binary), b"")
            .success();
        Self {
            repo,
            home,
            binary,
            bin,
        }
    }

    /// Where all three agents have been used before.
    pub fn with_agents() -> Self {
        let desk = Self::new();
        desk.home
            .write(".claude/settings.json", "{\n  \"model\": \"opus\"\n}\n");
        desk.home
            .write(".codex/config.toml", "model = \"gpt\" # for now\n");
        desk.home.write(".gemini/history", "");
        desk
    }

    pub fn put_crumbs_on_path(&self) {
        symlink(&self.binary, self.bin.join("crumbs")).unwrap();
    }

    /// Moves the binary away, and puts a shell script in its place.
    pub fn replace_binary(&mut self, body: &str) {
        let old = self.move_binary();
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        self.repo
            .run(
                self.repo
                    .command("sh")
                    .args(["-c", write])
                    .arg(old)
                    .arg(body),
                b"",
            )
            .success();
    }

    /// Returns where it was.
    pub fn move_binary(&mut self) -> PathBuf {
        let new = self.home.at("moved").root.join("crumbs");
        fs::rename(&self.binary, &new).unwrap();
        std::mem::replace(&mut self.binary, new)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.repo.command(&self.binary);
        command.args(arguments.split(' ')).env("PATH", &self.bin);
        command
    }

    pub fn crumbs(&self, arguments: &str) -> Output {
        self.repo.run(&mut self.command(arguments), b"")
    }

    /// Every settings file of the user's, with its text.
    pub fn settings(&self) -> Vec<(PathBuf, String)> {
        let places = [".claude", ".claude.json", ".codex", ".gemini"];
        let files = places.map(|place| crate::support::files_below(self.home.root.join(place)));
        let mut settings: Vec<_> = files
            .concat()
            .into_iter()
            .map(|file| (file.clone(), self.home.read(file)))
            .collect();
        settings.sort();
        settings
    }
}
