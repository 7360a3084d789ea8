//! A scratch machine.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_hosts::install::{Error, Installer, Machine, Part, Plan, Platform, Scope, Site};
use serde_json::Value;
use tempfile::TempDir;

pub const HOSTS: [&str; 3] = ["claude", "codex", "gemini"];
pub const CLAUDE: &str = ".claude/settings.json";
pub const CODEX_HOOKS: &str = ".codex/hooks.json";
pub const CODEX_CONFIG: &str = ".codex/config.toml";
pub const GEMINI: &str = ".gemini/settings.json";

pub struct Home {
    pub machine: Machine,
    pub scope: Scope,
    _scratch: TempDir,
}

impl Home {
    pub fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap();
        fs::create_dir(root.join("home")).unwrap();
        let machine = Machine {
            platform: Platform::Unix,
            home: root.join("home"),
            data: root.join("data"),
            binary: "/opt/bin/crumbs".to_owned(),
            env: HashMap::new(),
        };
        Self {
            machine,
            scope: Scope::User,
            _scratch: scratch,
        }
    }

    pub fn with(file: &str, text: &str) -> Self {
        let home = Self::new();
        home.write(file, text);
        home
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.machine.home.join(file)
    }

    pub fn set_var(&mut self, name: &str, value: impl AsRef<Path>) {
        self.machine.env.insert(name.into(), value.as_ref().into());
    }

    pub fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.read(file)).unwrap()
    }

    /// Edits a file as its user would, at the first place that holds `old`.
    pub fn replace(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "no {old:?} in {text}");
        self.write(file, text.replacen(old, new, 1));
    }

    /// Edits a file as its host would, writing all of it anew.
    pub fn rewrite(&self, file: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = self.json(file);
        edit(&mut value);
        self.write(file, format!("{value:#}"));
    }

    /// Every file and folder. A folder has no bytes.
    pub fn tree(&self) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
        let mut tree = BTreeMap::new();
        let mut folders = vec![self.machine.home.clone()];
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
            {
                tree.insert(path.clone(), fs::read(&path).ok());
                folders.extend(path.is_dir().then_some(path));
            }
        }
        tree
    }

    pub fn site(&self, host: &str) -> Site<'_> {
        Site::new(
            Installer::named(host).unwrap(),
            &self.machine,
            self.scope.clone(),
        )
    }

    pub fn plan(&self, host: &str) -> Result<Plan, Error> {
        self.site(host).plan_install(Part::ALL)
    }

    pub fn install(&self, host: &str) {
        self.plan(host).unwrap().apply().unwrap();
    }

    pub fn uninstall(&self, host: &str) {
        self.remove(host, Part::ALL);
    }

    pub fn remove(&self, host: &str, parts: &[Part]) {
        self.site(host)
            .plan_uninstall(parts)
            .unwrap()
            .apply()
            .unwrap();
    }

    /// An executable shell script.
    #[cfg(unix)]
    pub fn script(&self, file: &str, body: &str) -> PathBuf {
        // Written by a child: a file that this process holds open for writing while another test
        // forks cannot be executed ("text file busy").
        let path = self.path(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        let mut shell = std::process::Command::new("sh");
        assert!(
            shell
                .args(["-c", write])
                .arg(&path)
                .arg(body)
                .status()
                .unwrap()
                .success()
        );
        path
    }
}
