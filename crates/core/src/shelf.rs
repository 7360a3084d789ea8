//! Shelves on disk: where a record's file is, and which files a folder holds.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crumbtrail_model::record;
use crumbtrail_model::summary::Summary;
use crumbtrail_model::{Doc, Kind};
use serde::{Deserialize, Serialize};

use crate::conflict_copy::original_of;
use crate::stamp::Stamp;

/// The shared shelf's folder, at the top of the work tree.
pub const SHELF: &str = ".crumbs";
const ARCHIVE: &str = "archive";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shelf {
    /// In the user's data folder.
    Private,
    /// `.crumbs/` in the work tree.
    Shared,
}

impl Shelf {
    pub fn other(self) -> Self {
        match self {
            Self::Private => Self::Shared,
            Self::Shared => Self::Private,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Private => "private",
            Self::Shared => "shared",
        }
    }
}

/// Where a record's file is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub shelf: Shelf,
    pub archived: bool,
    pub kind: Kind,
    file: String,
}

impl Place {
    pub fn new(shelf: Shelf, kind: Kind, id: &str) -> Self {
        Self {
            shelf,
            archived: false,
            kind,
            file: format!("{id}.md"),
        }
    }

    /// The reverse of [`Place::path`]. `None` for a file that is no record.
    pub fn parse(shelf: Shelf, path: &str) -> Option<Self> {
        let (folders, file) = path.rsplit_once('/')?;
        let (archived, folder) = match folders.split_once('/') {
            Some((ARCHIVE, folder)) => (true, folder),
            _ => (false, folders),
        };
        let kind = Kind::ALL.into_iter().find(|kind| kind.folder() == folder)?;
        let place = Self::of_file(shelf, kind, file.to_owned())?;
        Some(Self { archived, ..place })
    }

    /// `None` for a file that is no record.
    pub fn of_file(shelf: Shelf, kind: Kind, file: String) -> Option<Self> {
        let (id, extension) = file.rsplit_once('.')?;
        let is_markdown = ["md", "markdown"]
            .iter()
            .any(|e| e.eq_ignore_ascii_case(extension));
        (is_markdown && !id.is_empty() && !id.starts_with('.')).then_some(Self {
            shelf,
            archived: false,
            kind,
            file,
        })
    }

    pub fn id(&self) -> &str {
        let dot = self.file.bytes().rposition(|byte| byte == b'.');
        &self.file[..dot.unwrap_or(self.file.len())]
    }

    /// From the top of its shelf.
    pub fn path(&self) -> String {
        format!("{}/{}", folder(self.kind, self.archived), self.file)
    }

    pub fn on(&self, shelf: Shelf) -> Self {
        Self {
            shelf,
            ..self.clone()
        }
    }

    pub fn in_archive(&self, archived: bool) -> Self {
        Self {
            archived,
            ..self.clone()
        }
    }
}

pub fn folder(kind: Kind, archived: bool) -> String {
    if archived {
        format!("{ARCHIVE}/{}", kind.folder())
    } else {
        kind.folder().to_owned()
    }
}

/// The files in one folder of a shelf.
#[derive(Default)]
pub struct Listing {
    pub records: Vec<(Place, Stamp)>,
    pub copies: Vec<ConflictCopy>,
}

/// What a sync tool has left beside a record. It is reported, and not read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConflictCopy {
    pub place: Place,
    /// The id of that record.
    pub original: String,
}

impl ConflictCopy {
    pub fn is_of(&self, place: &Place) -> bool {
        self.place.kind == place.kind && self.original == place.id()
    }
}

/// One shelf's folder, and the name that the journal and index know it by.
#[derive(Clone, Debug)]
pub struct ShelfFolder {
    pub shelf: Shelf,
    pub root: PathBuf,
    pub key: String,
    /// The branch that is checked out around it.
    pub branch: Option<String>,
}

impl ShelfFolder {
    pub const PRIVATE: &str = "private";
    pub const SHARED: &str = "shared:";

    pub fn shared(worktree: &Path, id: &str, branch: Option<String>) -> Self {
        Self {
            shelf: Shelf::Shared,
            root: worktree.join(SHELF),
            key: format!("{}{id}", Self::SHARED),
            branch,
        }
    }

    /// A path on this shelf, provided that no folder on the way is a link.
    pub fn unlinked(&self, folder: &str) -> io::Result<PathBuf> {
        let mut path = self.root.clone();
        let mut is_link = path.is_symlink();
        for part in folder.split('/') {
            path.push(part);
            is_link |= path.is_symlink();
        }
        if is_link {
            Err(io::Error::other("shelves do not follow symbolic links"))
        } else {
            Ok(path)
        }
    }

    pub fn list(&self, kind: Kind, archived: bool) -> io::Result<Listing> {
        let folder = folder(kind, archived);
        let entries = match fs::read_dir(self.unlinked(&folder)?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Listing::default()),
            other => other?,
        };
        let files = entries.flatten().filter_map(|entry| {
            let place = Place::of_file(self.shelf, kind, entry.file_name().into_string().ok()?)?;
            Some((
                Place { archived, ..place },
                Stamp::of(&entry.metadata().ok()?),
            ))
        });
        let mut records: Vec<_> = files.collect();
        let ids: HashSet<_> = records
            .iter()
            .map(|(place, _)| place.id().to_owned())
            .collect();
        // The original may have been archived since, or brought back.
        let elsewhere = fs::read_dir(self.root.join(self::folder(kind, !archived)))
            .into_iter()
            .flatten()
            .flatten();
        let elsewhere = elsewhere
            .filter_map(|it| Place::of_file(self.shelf, kind, it.file_name().into_string().ok()?));
        let elsewhere: HashSet<_> = elsewhere.map(|place| place.id().to_owned()).collect();
        let exists = |id: &str| ids.contains(id) || elsewhere.contains(id);
        let title = |id: &str| {
            let place = Place::new(self.shelf, kind, id).in_archive(archived == ids.contains(id));
            let doc = Doc::from_bytes(&self.read(&place).ok()??);
            Some(Summary::of(kind, "", &doc).title).filter(|title| !title.is_empty())
        };
        let mut copies = Vec::new();
        records.retain(|(place, _)| {
            let is_alike = |id: &str| title(id).is_some_and(|it| Some(it) == title(place.id()));
            let original = original_of(place.id(), exists, is_alike).map(str::to_owned);
            let copy = original.map(|original| ConflictCopy {
                place: place.clone(),
                original,
            });
            copy.map(|copy| copies.push(copy)).is_none()
        });
        Ok(Listing { records, copies })
    }

    /// A record's bytes, or `None` if it has no file.
    pub fn read(&self, place: &Place) -> io::Result<Option<Vec<u8>>> {
        let path = self.unlinked(&place.path())?;
        match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Ok(file) if !file.is_file() => Err(io::Error::other("not a regular file")),
            Ok(file) if file.len() > record::MAX_BYTES => Err(too_large()),
            _ => fs::read(&path).map(Some),
        }
    }
}

pub fn too_large() -> io::Error {
    io::Error::other(format!(
        "over the limit of {} MiB for a record",
        record::MAX_BYTES >> 20
    ))
}

/// Whether a path from the top names something of the user's, and not git's or the shelf's.
pub fn is_work(path: &str) -> bool {
    !matches!(path.split('/').next(), Some(SHELF | ".git" | ""))
}
