//! The peers, from their own registries. Needs Python 3.11 or later with `venv`, and npm.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const NPM: &[&str] = &["breadcrumb-cli@3.6.0", "backlog.md@1.52.0"];
/// The checkpoint server does not start with version 2 of `mcp`.
const PYPI: &[&str] = &[
    "agent-checkpoint-mcp==0.1.1",
    "mcp<2",
    "onnxruntime",
    "tokenizers<1",
    "huggingface-hub",
];

pub struct Peers {
    pub folder: PathBuf,
    /// Ours.
    pub models: PathBuf,
    pub breadcrumb: String,
    pub backlog: String,
    pub checkpoint: String,
    pub python: String,
}

pub fn must(command: &mut Command) {
    let succeeded = command.status().is_ok_and(|status| status.success());
    assert!(succeeded, "{command:?} failed");
}

impl Peers {
    pub fn install(crumbs: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peers");
        let inside = |path: &str| folder.join(path).display().to_string();
        let (receipt, list) = (folder.join("installed"), [NPM, PYPI].concat().join("\n"));
        if !fs::read_to_string(&receipt).is_ok_and(|installed| installed == list) {
            fs::create_dir_all(&folder).unwrap();
            must(Command::new("python3").args(["-m", "venv", "--clear", &inside("venv")]));
            let quietly = ["install", "--quiet", "--disable-pip-version-check"];
            must(
                Command::new(inside("venv/bin/pip"))
                    .args(quietly)
                    .args(PYPI),
            );
            let here = [
                "install",
                "--no-audit",
                "--no-fund",
                "--prefix",
                &inside(""),
            ];
            must(Command::new("npm").args(here).args(NPM));
            fs::write(receipt, list).unwrap();
        }
        let (models, mut fetch) = (folder.join("models"), Command::new(crumbs));
        fetch
            .env("CRUMBS_HOME", &folder)
            .env("CRUMBS_MODELS", &models);
        must(fetch.args(["model", "fetch"]).stdout(Stdio::null()));
        Self {
            models,
            breadcrumb: inside("node_modules/.bin/breadcrumb"),
            backlog: inside("node_modules/.bin/backlog"),
            checkpoint: inside("venv/bin/agent-checkpoint-mcp"),
            python: inside("venv/bin/python"),
            folder,
        }
    }
}
