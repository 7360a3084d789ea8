//! A user with a copy of `crumbs` in an awkward folder, and no real agent on their `PATH`.

use std::env::{self, consts::EXE_SUFFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{CRUMBS, MODEL, Output, TestRepo};

pub struct Desk {
    pub repo: TestRepo,
    /// The same user, for reading and writing in their home folder.
    pub home: TestRepo,
    pub binary: PathBuf,
    /// The only folder on `PATH`, but for git's on Windows.
    pub bin: PathBuf,
}

impl Desk {
    pub fn new() -> Self {
        Self::of(TestRepo::new())
    }

    pub fn of(repo: TestRepo) -> Self {
        let home = repo.at(repo.home.to_str().unwrap());
        let (bin, binary) = (home.at("bin").root, crumbs_in(&home.at("Ana Gómez's").root));
        // Or each `setup` would download the model.
        let models = repo.home.join("models");
        #[cfg(unix)]
        {
            use std::os::unix::fs::symlink;
            for tool in ["git", "bash"] {
                symlink(folder_with(tool).join(tool), bin.join(tool)).unwrap();
            }
            symlink(MODEL.folder().parent().unwrap(), &models).unwrap();
            // By a child, like the script below: a file that this process has open for writing while
            // another test forks cannot be executed.
            repo.run(repo.command("cp").arg(CRUMBS).arg(&binary), b"")
                .success();
        }
        #[cfg(windows)]
        {
            let folder = models.join(MODEL.folder().file_name().unwrap());
            fs::create_dir_all(&folder).unwrap();
            let link_or_copy = |from: &Path, to: &Path| {
                fs::hard_link(from, to)
                    .or_else(|_| fs::copy(from, to).map(drop))
                    .unwrap()
            };
            for file in crate::support::files_below(MODEL.folder().to_owned()) {
                link_or_copy(&file, &folder.join(file.file_name().unwrap()));
            }
            link_or_copy(CRUMBS.as_ref(), &binary);
        }
        let repo = repo.with_models_in(&models);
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

    #[cfg(unix)]
    pub fn put_crumbs_on_path(&self) {
        std::os::unix::fs::symlink(&self.binary, self.bin.join("crumbs")).unwrap();
    }

    /// Moves the binary away, and puts a shell script in its place.
    #[cfg(unix)]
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
        let new = crumbs_in(&self.home.at("moved").root);
        fs::rename(&self.binary, &new).unwrap();
        std::mem::replace(&mut self.binary, new)
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.repo.command(&self.binary);
        let git = cfg!(windows).then(|| folder_with("git"));
        let path = env::join_paths([self.bin.clone()].into_iter().chain(git)).unwrap();
        command.args(arguments.split(' ')).env("PATH", path);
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

fn crumbs_in(folder: &Path) -> PathBuf {
    folder.join(format!("crumbs{EXE_SUFFIX}"))
}

/// The folder on this process's `PATH` that has `tool`.
fn folder_with(tool: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let has_it = |folder: &PathBuf| folder.join(format!("{tool}{EXE_SUFFIX}")).is_file();
    env::split_paths(&path).find(has_it).unwrap()
}
