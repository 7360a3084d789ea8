//! Marking the whole project as a source was marked, so that later records are guarded too.
//!
//! The marks belong in `config.toml`. Until `init` makes one, they wait in the data folder.

use std::fs;
use std::path::Path;

use crumbtrail_core::config::{ConfigFile, is_key};
use crumbtrail_core::{Error, Project, Result, disk, files};
use crumbtrail_import::Marks;
use crumbtrail_model::Doc;
use toml_edit::{DocumentMut, Item, value};

/// Returns what to tell the user.
pub fn carry_marks(project: &Project, marks: Marks, write: bool) -> Result<Option<String>> {
    let wanted = [
        ("sensitivity", marks.sensitive.then(|| value("sensitive"))),
        ("commit_progress", marks.uncommitted.then(|| value(false))),
    ];
    let wanted = wanted
        .iter()
        .filter_map(|(key, item)| Some((*key, item.as_ref()?)));
    let config = project.shared_shelf().join(files::CONFIG);
    let (path, when) = if project.is_initialised() {
        (config.clone(), "")
    } else {
        (project.data.join(files::MARKS), " at `crumbs init`")
    };
    if write && marks != Marks::default() {
        disk::create_private_dir(&project.data).map_err(Error::io("create", &project.data))?;
    }
    let said = add_unset(&path, wanted, write)?;
    Ok((!said.is_empty()).then(|| {
        format!(
            "{} gets {}{when}, so that no agent commits this project's records",
            project.shorten(&config),
            said.join(" and ")
        )
    }))
}

/// Moves the waiting marks into `config`. Returns those that it did not have.
pub fn settle_marks(project: &Project, config: &Path) -> Result<Vec<String>> {
    let path = project.data.join(files::MARKS);
    let waiting = ConfigFile::read(&path, false);
    let Some(marks) = waiting.toml() else {
        return Ok(Vec::new());
    };
    let said = add_unset(config, marks.iter(), true)?;
    disk::remove_if_present(&path).map_err(Error::io("remove", &path))?;
    Ok(said)
}

/// Adds to a TOML file the keys that it lacks, and returns them as they are written. What it says
/// already is the user's later word, and a damaged file is left alone.
fn add_unset<'a>(
    path: &Path,
    wanted: impl Iterator<Item = (&'a str, &'a Item)>,
    write: bool,
) -> Result<Vec<String>> {
    let file = ConfigFile::read(path, false);
    let is_set = |key: &str| {
        let mut old = file.toml().into_iter().flat_map(|toml| toml.iter());
        old.any(|(name, _)| is_key(name, key))
    };
    let new: Vec<_> = wanted
        .filter(|(key, _)| file.problems.is_empty() && !is_set(key))
        .filter_map(|(key, item)| Some((key, item.as_value()?.clone().decorated("", ""))))
        .collect();
    let said = new.iter().map(|(key, new)| format!("`{key} = {new}`"));
    let said: Vec<_> = said.collect();
    if write && !new.is_empty() {
        let old = if file.exists {
            fs::read(path).map_err(Error::io("read", path))?
        } else {
            Vec::new()
        };
        let mut toml: DocumentMut = (Doc::from_bytes(&old).text().parse())
            .map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))?;
        toml.extend(
            new.into_iter()
                .map(|(key, new)| (key, new.decorated(" ", ""))),
        );
        disk::replace(path, toml.to_string().as_bytes())?;
    }
    Ok(said)
}
