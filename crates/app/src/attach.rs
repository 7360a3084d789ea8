//! Gives a folder the records and sessions of a project whose own folder is gone.

use std::fs;
use std::path::Path;

use crumbtrail_core::Store;
use crumbtrail_core::registry::gone_project;
use crumbtrail_core::{Error, Project, Result, Shelf, disk, files};

/// Returns the name that the other project had. The sessions of both are kept.
pub fn attach(project: &Project, typed: &Path) -> Result<String> {
    let gone = gone_project(&project.env, &project.cwd, typed)?;
    let store = Store::open_even_if_off(project, true)?;
    store.require_journal()?;
    let has_history = store.journal.operation("1", [])?.is_some();
    if has_history
        || store
            .all_records()
            .any(|record| record.place.shelf == Shelf::Private)
    {
        return Err(Error::Refused(format!(
            "this folder has records of its own; to add the others to them, run `crumbs -C {} export` \
             into a file, and `crumbs import` that here",
            gone.id()
        )));
    }
    drop(store);
    let rename = |from: &Path, to: &Path| fs::rename(from, to).map_err(Error::io("move", from));
    for name in [
        files::TRAILS,
        files::OLDER_TRAILS,
        files::CONVERSATIONS,
        files::FORGOTTEN,
    ] {
        let to = gone.data.join(name);
        for file in fs::read_dir(project.data.join(name))
            .into_iter()
            .flatten()
            .flatten()
        {
            disk::create_private_dir(&to).map_err(Error::io("create", &to))?;
            rename(&file.path(), &to.join(file.file_name()))?;
        }
    }
    for name in [files::OFF, files::SWITCHED_ON, files::MARKS] {
        if project.data.join(name).exists() {
            rename(&project.data.join(name), &gone.data.join(name))?;
        }
    }
    // From here on it is this repository's.
    let registration = gone.data.join(files::REGISTRATION);
    rename(&project.data.join(files::REGISTRATION), &registration)?;
    fs::remove_dir_all(&project.data).map_err(Error::io("remove", &project.data))?;
    rename(&gone.data, &project.data)?;
    Ok(gone.name())
}
