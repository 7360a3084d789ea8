//! A scratch home with repositories in it. Nothing here sees the real home or environment.

#![allow(dead_code)] // not every helper is used on every platform

mod agent;
mod dashboard;
mod mcp;
mod models;

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

pub use agent::Agent;
pub use dashboard::Dashboard;
pub use models::{MODEL, Reply, StandIn};

pub const CRUMBS: &str = env!("CARGO_BIN_EXE_crumbs");

/// A folder, and the user who works in it.
#[derive(Clone)]
pub struct TestRepo {
    scratch: Arc<TempDir>,
    pub home: PathBuf,
    pub root: PathBuf,
    session: Option<String>,
    models: Option<PathBuf>,
    variables: Vec<(String, String)>,
}

pub struct Output {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    scratch: PathBuf,
}

impl TestRepo {
    /// A folder called `shop`, without git.
    pub fn plain() -> Self {
        let scratch = Arc::new(TempDir::new().unwrap());
        let top = dunce::canonicalize(scratch.path()).unwrap();
        let repo = Self {
            scratch,
            home: top.join("home"),
            root: top.join("shop"),
            session: None,
            models: None,
            variables: Vec::new(),
        };
        fs::create_dir(&repo.root).unwrap();
        repo.with_home("home")
    }

    /// A repository on `main` with `cart.py` committed.
    pub fn new() -> Self {
        let repo = Self::plain();
        repo.git(["init", "-qb", "main"]);
        repo.write("cart.py", "TAX = 0.19\n");
        repo.commit("Start");
        repo
    }

    /// As [`TestRepo::new`], with a shared shelf committed.
    pub fn initialised() -> Self {
        let repo = Self::new();
        repo.crumbs(["init"]).success();
        repo.commit("Add Crumbtrail");
        repo
    }

    pub fn top(&self) -> PathBuf {
        dunce::canonicalize(self.scratch.path()).unwrap()
    }

    /// The same folder, used by someone with a home of their own.
    pub fn with_home(&self, name: &str) -> Self {
        let home = self.top().join(name);
        fs::create_dir_all(&home).unwrap();
        let config = "[user]\nname = Dev\nemail = dev@example.com\n[core]\nautocrlf = false\n[gc]\nauto = 0\n";
        fs::write(home.join(".gitconfig"), config).unwrap();
        Self {
            home,
            ..self.clone()
        }
    }

    /// The same user in another folder, which is created.
    pub fn at(&self, path: &str) -> Self {
        fs::create_dir_all(self.root.join(path)).unwrap();
        Self {
            root: dunce::canonicalize(self.root.join(path)).unwrap(),
            ..self.clone()
        }
    }

    /// The same place, with `CRUMBS_SESSION` set.
    pub fn session(&self, id: &str) -> Self {
        Self {
            session: Some(id.to_owned()),
            ..self.clone()
        }
    }

    /// The same place, with these variables for every program.
    pub fn with_variables<const N: usize>(&self, variables: [(&str, &str); N]) -> Self {
        let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned()));
        Self {
            variables: variables.into(),
            ..self.clone()
        }
    }

    /// A linked worktree on a new branch of that name.
    pub fn worktree(&self, name: &str) -> Self {
        self.git(["worktree", "add", "-qb", name, &format!("../{name}")]);
        self.at(&format!("../{name}"))
    }

    /// A teammate's clone, with a home of its own.
    pub fn teammate(&self, name: &str) -> Self {
        self.git(["clone", "-q", ".", &format!("../{name}")]);
        self.at(&format!("../{name}"))
            .with_home(&format!("{name}-home"))
    }

    pub fn data(&self) -> PathBuf {
        self.home.join("crumbs-data")
    }

    /// The data folder of the user's only project.
    pub fn project_data(&self) -> PathBuf {
        let mut projects = fs::read_dir(self.data().join("projects")).unwrap();
        let only = projects.next().unwrap().unwrap().path();
        assert!(projects.next().is_none());
        only
    }

    /// The index, and SQLite's journal beside it.
    pub fn index_files(&self) -> Vec<PathBuf> {
        let mut files = files_below(self.project_data());
        files.retain(|file| {
            file.file_name()
                .unwrap()
                .to_string_lossy()
                .starts_with("index.db")
        });
        assert!(!files.is_empty());
        files
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.root);
        for name in ["PATH", "SYSTEMROOT", "TEMP"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        command
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home);
        command
            .env("CRUMBS_HOME", self.data())
            .env("CRUMBS_DASHBOARD", "off")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .env("GIT_EDITOR", "true")
            .envs(self.session.iter().map(|id| ("CRUMBS_SESSION", id)));
        command.envs(self.models.iter().map(|cache| ("CRUMBS_MODELS", cache)));
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn run(&self, command: &mut Command, input: &[u8]) -> Output {
        let piped = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        // A program may exit without reading all of it.
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        Output {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            scratch: self.top(),
        }
    }

    pub fn crumbs<S: AsRef<OsStr>>(&self, arguments: impl IntoIterator<Item = S>) -> Output {
        self.run(self.command(CRUMBS).args(arguments), b"")
    }

    /// The JSON answer of a command that must succeed.
    #[track_caller]
    pub fn json<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Value {
        self.crumbs(["--json"].into_iter().chain(arguments))
            .success()
            .json()
    }

    /// The `ref` in the answer of a command that must succeed.
    #[track_caller]
    pub fn add<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> String {
        self.json(arguments)["ref"].as_str().unwrap().to_owned()
    }

    /// Starts a goal with a checkpoint, and returns its ref.
    #[track_caller]
    pub fn save(&self, intent: &str, next: &str) -> String {
        self.add(["checkpoint", "--new", "--intent", intent, "--next", next])
    }

    #[track_caller]
    pub fn brief(&self) -> String {
        self.crumbs(["resume"]).success().stdout
    }

    pub fn try_git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> Output {
        self.run(self.command("git").args(arguments), b"")
    }

    #[track_caller]
    pub fn git<'a>(&self, arguments: impl IntoIterator<Item = &'a str>) -> String {
        self.try_git(arguments).success().stdout
    }

    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(["add", "-A"]);
        self.git(["commit", "-q", "--allow-empty", "-m", message]);
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Changes a file as a person would in an editor.
    #[track_caller]
    pub fn edit(&self, path: impl AsRef<Path>, old: &str, new: &str) {
        let text = self.read(&path);
        assert!(text.contains(old), "{old:?} is not in {text}");
        self.write(path, text.replacen(old, new, 1));
    }

    /// The file of a record.
    #[track_caller]
    pub fn file_of(&self, reference: &str) -> PathBuf {
        self.root
            .join(self.json(["show", reference])["file"].as_str().unwrap())
    }

    /// The files of the data folder and the shared shelf that hold `needle`.
    pub fn files_holding(&self, needle: &str) -> Vec<PathBuf> {
        let all = [self.data(), self.root.join(".crumbs")]
            .into_iter()
            .flat_map(files_below);
        let holds = |file: &PathBuf| {
            let in_name = file.to_string_lossy().contains(needle);
            in_name || String::from_utf8_lossy(&fs::read(file).unwrap()).contains(needle)
        };
        all.filter(holds).collect()
    }
}

pub fn files_below(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries
            .flat_map(|entry| files_below(entry.unwrap().path()))
            .collect(),
        Err(_) => path.is_file().then_some(path).into_iter().collect(),
    }
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// What the user sees, with whatever differs between runs made [`stable`].
impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut text = self.stdout.clone();
        if !self.stderr.is_empty() {
            text += &format!("--- stderr\n{}", self.stderr);
        }
        if self.code != Some(0) {
            text += &format!("--- exit {}\n", self.code.unwrap_or(-1));
        }
        let text = text.replace(&*self.scratch.to_string_lossy(), "$TMP");
        f.write_str(&stable(&unix_paths(&text)))
    }
}

/// Spells the paths that begin with `~` or `$TMP` as Unix does, so that one snapshot suits all systems.
pub fn unix_paths(text: &str) -> String {
    if cfg!(unix) {
        return text.to_owned();
    }
    let path = regex_lite::Regex::new(r"(~|\$TMP)\\.*").unwrap();
    let respell = |found: &regex_lite::Captures| found[0].replace('\\', "/").replace(".exe", "");
    path.replace_all(text, respell).into_owned()
}

/// Replaces random ids, hashes and times by placeholders of the same width.
pub fn stable(text: &str) -> String {
    static RULES: std::sync::LazyLock<Vec<(regex_lite::Regex, &str)>> =
        std::sync::LazyLock::new(|| {
            let rules = [
                (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME"),
                (r"projects[/\\][\w-]+", "projects/ID"),
                (r"\b[0-9a-f]{40}\b", "COMMIT"),
                (r"\b[0-9a-f]{10,16}\b", "HASH"),
                (
                    r"(?m)([a-z0-9])-[0-9a-hjkmnp-tv-z]{6}([^\w-]|$)",
                    "$1-XXXXXX$2",
                ),
                (
                    r"(?m)([\[^/]|\] +|^  |from: |by:? |after:? )([td])[0-9a-hjkmnp-tv-z]{5}\b",
                    "$1${2}XXXXX",
                ),
                (
                    r"(?m)(committed: |commits: |Commits +)[0-9a-f]{7}\b",
                    "${1}SHA",
                ),
            ];
            rules
                .map(|(pattern, new)| (regex_lite::Regex::new(pattern).unwrap(), new))
                .into()
        });
    let apply = |text: String, (pattern, new): &(regex_lite::Regex, &str)| {
        pattern.replace_all(&text, *new).into_owned()
    };
    RULES.iter().fold(text.to_owned(), apply)
}

/// Asserts that a text holds some parts and lacks others.
#[track_caller]
pub fn assert_says(text: &str, present: &[&str], absent: &[&str]) {
    for part in present {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
    for part in absent {
        assert!(!text.contains(part), "{part:?} should not be in:\n{text}");
    }
}
