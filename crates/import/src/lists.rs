//! The lists of projects that Breadcrumbs and Progressor keep for a user, and the opt-outs.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Error, Format, ImportBatch, KnownProject, Result, Target, User, file};

pub const FORMAT: Format = Format {
    name: "project-list",
    title: "List of projects",
    names: &["projects.json", "project-state.json"],
    elsewhere,
    recognises: |probe| {
        let is_progressors = ["id", "name", "root"].iter().all(|key| probe.has_key(key));
        probe.has_key("projects") && (probe.has_key("schemaVersion") || is_progressors)
    },
    read,
};

fn elsewhere(user: &User) -> Vec<PathBuf> {
    const FOLDER: &str = ".awesome-progress-tracker";
    let chosen = user.path_in("AWESOME_PROGRESS_TRACKER_HOME");
    let index = chosen
        .as_ref()
        .map(|home| home.join(FOLDER))
        .or(user.below_home(FOLDER));
    let state = chosen
        .or(user.path_in("PLUGIN_DATA"))
        .or(user.below_home(FOLDER));
    let registry = user.path_in("PROGRESSOR_REGISTRY");
    let lists = [
        index.map(|folder| folder.join("projects.json")),
        state.map(|folder| folder.join("project-state.json")),
        registry.or(user.below_home(".progressor/projects.json")),
    ];
    lists.into_iter().flatten().collect()
}

fn read(path: &Path, _: &Target) -> Result<ImportBatch> {
    let list = file::json(path)?;
    let entries: Vec<(Option<&str>, &Value)> = match &list["projects"] {
        Value::Array(all) => all.iter().map(|entry| (None, entry)).collect(),
        Value::Object(all) => all
            .iter()
            .map(|(key, entry)| (Some(key.as_str()), entry))
            .collect(),
        _ => return Err(Error::new(path, "it has no list called `projects`")),
    };
    let mut batch = ImportBatch::default();
    for ((key, entry), number) in entries.into_iter().zip(1..) {
        // `path` is where the project was when it began, and the file's place is where it is.
        let holder = || {
            Path::new(entry["progressPath"].as_str()?)
                .parent()?
                .parent()
        };
        let named = || {
            entry["path"]
                .as_str()
                .or(entry["root"].as_str())
                .or(key)
                .map(Path::new)
        };
        match holder().filter(|folder| folder.has_root()).or_else(named) {
            Some(folder) => batch.projects.push(KnownProject {
                folder: folder.to_owned(),
                opted_out: entry["state"]
                    .as_str()
                    .is_some_and(|s| s.eq_ignore_ascii_case("opted-out")),
            }),
            None => batch
                .remarks
                .push(format!("project {number} names no folder")),
        }
    }
    Ok(batch)
}
