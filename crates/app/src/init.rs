//! Setting a project up, and switching it on and off.

use std::fs;
use std::path::PathBuf;

use crumbtrail_core::Env;
use crumbtrail_core::Store;
use crumbtrail_core::registry::{known_projects, register, register_as};
use crumbtrail_core::{Error, Project, Result, Shelf, config, disk, files};
use crumbtrail_model::{Doc, Text};
use crumbtrail_sessions::{catch_up_with, mark_switched_on, trail_files};
use crumbtrail_work::count_unshareable;
use serde::Serialize;
use toml_edit::{DocumentMut, value};

use crate::instructions::{Instructions, draft_instructions};
use crate::marks::settle_marks;
use crate::merge_driver::{MERGE_DRIVER_KEY, register_merge_driver};

const CONFIG: &str = "# Crumbtrail's settings for this repository.\n";

#[derive(Clone, Debug, Default)]
pub struct Init {
    pub name: Option<Text>,
    /// `None` leaves it as it is.
    pub private_plans: Option<bool>,
    /// Whether to add the block to `AGENTS.md` and `CLAUDE.md`.
    pub instructions: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Initialised {
    pub name: String,
    pub path: PathBuf,
    pub created: bool,
    pub private_plans: bool,
    pub merge_driver: bool,
    /// Records from before, which stay private until they are shared.
    pub private_records: usize,
    /// Those of them that a mark or a secret keeps from being shared.
    pub unshareable_records: usize,
    /// The lines that an earlier import has left for the settings, to mark the project as sensitive.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<Instructions>,
}

/// Creates the shared shelf. Run again, it changes only what it is asked to.
pub fn init(project: &Project, init: &Init) -> Result<Initialised> {
    let (store, shelf) = (Store::open_to_write(project)?, project.shelf(Shelf::Shared));
    let path = shelf
        .unlinked(files::CONFIG)
        .map_err(Error::io("use", &shelf.root))?;
    let file = &project.config().shared;
    if let Some(problem) = file.problems.first() {
        return Err(if problem.blocks_writes {
            Error::Newer(path)
        } else {
            Error::Damaged {
                place: format!("{}:{}", path.display(), problem.line),
                problem: problem.message.clone(),
            }
        });
    }
    let draft = init.instructions.then(|| draft_instructions(project, true));
    let draft = draft.transpose()?;
    fs::create_dir_all(&shelf.root).map_err(Error::io("create", &shelf.root))?;
    project
        .ignore_temporary_files()
        .map_err(Error::io("write", &shelf.root))?;
    disk::ensure_line(&shelf.root.join(".gitattributes"), "*.md merge=crumbs")
        .map_err(Error::io("write", &shelf.root))?;
    let name = init.name.as_deref().filter(|name| !name.is_empty());
    let name = name.map_or_else(
        || project.name(),
        |name| crumbtrail_model::text::gist(name, 100),
    );
    let private_plans = init.private_plans.unwrap_or(project.config().private_plans);
    if !file.exists || name != project.name() || private_plans != project.config().private_plans {
        let old = Doc::from_bytes(&fs::read(&path).unwrap_or_default()).text();
        let mut toml: DocumentMut = old.parse().unwrap_or_default();
        toml["format"] = value(config::FORMAT);
        toml["name"] = value(&name);
        toml["private_plans"] = value(private_plans);
        let heading = if file.exists { "" } else { CONFIG };
        disk::replace(&path, format!("{heading}{toml}").as_bytes())?;
    }
    let marks = settle_marks(project, &path)?;
    register_as(project, &name)?;
    Ok(Initialised {
        marks,
        path: shelf.root.clone(),
        created: !file.exists,
        merge_driver: register_merge_driver(project),
        private_records: store
            .all_records()
            .filter(|r| r.place.shelf == Shelf::Private)
            .count(),
        unshareable_records: count_unshareable(&store),
        instructions: draft.map(|draft| draft.write(project)).transpose()?,
        name,
        private_plans,
    })
}

/// Switches hooks and tools on or off here, for this user alone. Returns whether that changed anything.
pub fn switch(project: &Project, on: bool) -> Result<bool> {
    let (path, was_on) = (project.off_switch(), !project.is_off());
    if on {
        if !was_on {
            mark_switched_on(project)?;
        }
        disk::remove_if_present(&path).map_err(Error::io("remove", &path))?;
    } else {
        // What was said until now can no longer be read once the project is on again.
        for (trail, _) in trail_files(project) {
            catch_up_with(project, &trail.id);
        }
        disk::create_private_dir(&project.data).map_err(Error::io("create", &project.data))?;
        disk::replace(&path, b"")?;
        register(project)?;
    }
    Ok(was_on != on)
}

/// What `init` has put into `here` and the other known projects, and how to remove it.
pub fn left_by_init(env: &Env, here: &Project) -> Vec<String> {
    let others = known_projects(env);
    let others = others.iter().filter(|other| other.data != here.data);
    let line = |project: &Project| {
        let has_driver = project
            .git()
            .is_some_and(|git| git.config(MERGE_DRIVER_KEY).is_some());
        let has_block = draft_instructions(project, false).is_ok_and(|draft| draft.changes_any());
        let left = [
            has_driver.then_some(
                "git's merge driver (`git config --remove-section merge.crumbs` removes it)",
            ),
            has_block
                .then_some("the instructions for agents (`crumbs init --remove-instructions`)"),
            project.is_initialised().then_some("the records in .crumbs"),
        ];
        let left: Vec<_> = left.into_iter().flatten().collect();
        (!left.is_empty())
            .then(|| format!("{} keeps {}.", project.root.display(), left.join(", and ")))
    };
    [here].into_iter().chain(others).filter_map(line).collect()
}
