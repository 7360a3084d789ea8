//! `crumbs import` and `crumbs mcp --compat`, against each sample's `expected.json`.

mod breadcrumbs;
mod checkpoints;
mod export;
mod markdown;
mod progress;
mod progressor;
mod promises;
mod trackers;
mod transcripts;
mod variants;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{TestRepo, files_below};

fn sample(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/import")
        .join(path)
}

fn sample_text(path: &str) -> String {
    fs::read_to_string(sample(path)).unwrap()
}

fn sample_json(path: &str) -> Value {
    serde_json::from_str(&sample_text(path)).unwrap()
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The value of `key` in each of `values`.
#[track_caller]
fn column<'a>(values: impl IntoIterator<Item = &'a Value>, key: &str) -> Value {
    values.into_iter().map(|value| value[key].clone()).collect()
}

/// A path as it stands inside a JSON string.
fn in_json(path: &Path) -> String {
    Value::from(path.to_str().unwrap())
        .to_string()
        .trim_matches('"')
        .to_owned()
}

impl TestRepo {
    /// An initialised repository that holds the files of a sample's folder.
    fn holding(folder: &str) -> Self {
        Self::initialised().with_sample(folder)
    }

    pub fn with_sample(self, folder: &str) -> Self {
        for file in files_below(sample(folder)) {
            self.write(
                file.strip_prefix(sample(folder)).unwrap(),
                fs::read(&file).unwrap(),
            );
        }
        self
    }

    #[track_caller]
    fn import(&self) -> Value {
        self.json(["import", "--yes"])
    }

    #[track_caller]
    fn imported(self) -> Self {
        self.import();
        self
    }

    /// The `record` lines of an export.
    fn records(&self) -> Vec<Value> {
        let mut lines = self.exported();
        lines.retain(|line| line["type"] == "record");
        lines
    }

    fn exported(&self) -> Vec<Value> {
        let export = self.crumbs(["export"]).success().stdout;
        export
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// A key in the front matter of a record.
    #[track_caller]
    fn key(&self, reference: &str, key: &str) -> Value {
        let doc = crumbtrail_model::doc::Doc::parse(&self.read(self.file_of(reference)));
        doc.get(key).into()
    }
}

/// Each distinct effect that an import reports.
fn effects(imported: &Value) -> Vec<&str> {
    let lists = list(&imported["sources"])
        .iter()
        .flat_map(|source| ["records", "sessions", "projects"].map(|key| &source[key]));
    let mut effects: Vec<_> = lists
        .flat_map(list)
        .map(|part| text(&part["effect"]))
        .collect();
    effects.sort_unstable();
    effects.dedup();
    effects
}
