//! Setting a project up, and switching it on and off.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crumbtrail_model::Text;
use crumbtrail_model::doc::Doc;
use serde::Serialize;
use toml_edit::{DocumentMut, value};

use super::Instructions;
use crate::store::{Shelf, Store};
use crate::{Error, Project, Result, config, disk};

const CONFIG: &str = "# Crumbtrail's settings for this repository.\n";

#[derive(Clone, Debug, Default)]
pub struct Init {
    pub name: Option<Text>,
    pub private_plans: bool,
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

impl Project {
    /// Creates the shared shelf. Run again, it changes only what it is asked to.
    pub fn init(&self, init: &Init) -> Result<Initialised> {
        let (store, shelf) = (Store::write(self)?, self.shelf(Shelf::Shared));
        let path = shelf
            .unlinked(config::FILE)
            .map_err(Error::io("use", &shelf.root))?;
        let file = &self.config().shared;
        if let Some(problem) = file.problems.first() {
            return Err(match problem.blocks_writes {
                true => Error::Newer(path),
                false => Error::Damaged {
                    place: format!("{}:{}", path.display(), problem.line),
                    problem: problem.message.clone(),
                },
            });
        }
        let draft = init.instructions.then(|| self.draft_instructions(true));
        let draft = draft.transpose()?;
        fs::create_dir_all(&shelf.root).map_err(Error::io("create", &shelf.root))?;
        self.ignore_temporary_files()
            .map_err(Error::io("write", &shelf.root))?;
        ensure_line(&shelf.root.join(".gitattributes"), "*.md merge=crumbs")
            .map_err(Error::io("write", &shelf.root))?;
        let name = init.name.as_deref().filter(|name| !name.is_empty());
        let name = name.map_or_else(
            || self.name(),
            |name| crumbtrail_model::text::gist(name, 100),
        );
        let private_plans = init.private_plans || self.config().private_plans;
        if !file.exists || name != self.name() || private_plans != self.config().private_plans {
            let old = Doc::from_bytes(&fs::read(&path).unwrap_or_default()).text();
            let mut toml: DocumentMut = old.parse().unwrap_or_default();
            toml["format"] = value(config::FORMAT);
            toml["name"] = value(&name);
            toml["private_plans"] = value(private_plans);
            let heading = if file.exists { "" } else { CONFIG };
            disk::replace(&path, format!("{heading}{toml}").as_bytes())?;
        }
        let marks = self.settle_marks(&path)?;
        self.register_as(&name)?;
        Ok(Initialised {
            marks,
            path: shelf.root.clone(),
            created: !file.exists,
            merge_driver: self.register_merge_driver(),
            private_records: store
                .all_records()
                .filter(|r| r.place.shelf == Shelf::Private)
                .count(),
            unshareable_records: store.count_unshareable(),
            instructions: draft.map(|draft| draft.write(self)).transpose()?,
            name,
            private_plans,
        })
    }

    /// Keeps what a killed writer leaves behind out of `git status`.
    pub(crate) fn ignore_temporary_files(&self) -> io::Result<()> {
        ensure_line(&self.shared_shelf().join(".gitignore"), "*.tmp")
    }

    /// Switches hooks and tools on or off here, for this user alone. Returns whether that changed anything.
    pub fn switch(&self, on: bool) -> Result<bool> {
        let (path, was_on) = (self.off_switch(), !self.is_off());
        if on {
            if !was_on {
                self.mark_switched_on()?;
            }
            disk::remove_if_present(&path).map_err(Error::io("remove", &path))?;
        } else {
            // What was said until now can no longer be read once the project is on again.
            for (trail, _) in self.trail_files() {
                self.seen(&trail.id);
            }
            disk::create_private_dir(&self.data).map_err(Error::io("create", &self.data))?;
            disk::replace(&path, b"")?;
            self.register()?;
        }
        Ok(was_on != on)
    }
}

fn ensure_line(path: &Path, line: &str) -> io::Result<()> {
    if path.is_symlink() {
        return Err(io::Error::other("shelves do not follow symbolic links"));
    }
    let old = match disk::read_bounded(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        other => other.map_err(|e| io::Error::new(e.kind(), format!("{}: {e}", path.display())))?,
    };
    if Doc::from_bytes(&old)
        .text()
        .lines()
        .any(|old| old.trim() == line)
    {
        return Ok(());
    }
    let gap = if old.last().is_none_or(|&byte| byte == b'\n') {
        ""
    } else {
        "\n"
    };
    io::Write::write_all(
        &mut disk::open_or_create(path)?,
        format!("{gap}{line}\n").as_bytes(),
    )
}
