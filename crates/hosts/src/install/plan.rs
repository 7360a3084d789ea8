//! Edits to one host's files: drafted in memory, shown, then made together.

use std::path::{Path, PathBuf};

use crumbtrail_model::text::digest;
use serde::Serialize;

use super::disk::{self, Audience};
use super::receipt::{Drawer, Receipt};
use super::{Error, Problem};

/// Everything that would change for one host. Drawing it up writes nothing.
#[derive(Debug, Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    /// What the user should know or do afterwards.
    pub notes: Vec<String>,
}

/// What would happen to one file.
#[derive(Debug, Serialize)]
pub struct Change {
    /// The path by which the host knows it.
    pub path: PathBuf,
    /// The file that is really written, when `path` is a link.
    pub link_target: Option<PathBuf>,
    pub action: Action,
    /// A line for each entry that is added, updated or removed.
    pub edits: Vec<String>,
    /// Where the present contents will be kept.
    pub backup: Option<PathBuf>,
    #[serde(skip)]
    draft: Draft,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Edit,
    Delete,
}

impl Plan {
    /// Makes every change, or none if one of them fails.
    pub fn apply(&self) -> Result<(), Error> {
        let drafts: Vec<_> = self.changes.iter().map(|change| &change.draft).collect();
        for (done, draft) in drafts.iter().enumerate() {
            if let Err(error) = draft.write() {
                drafts[..done]
                    .iter()
                    .rev()
                    .for_each(|draft| draft.take_back());
                return Err(error);
            }
        }
        // Only now, since one folder may have held several of the files.
        for draft in drafts.iter().filter(|draft| draft.original.is_none()) {
            draft.close();
        }
        Ok(())
    }
}

/// The files that a plan under way has opened.
pub(super) struct Drafts {
    backups: PathBuf,
    audience: Audience,
    files: Vec<Draft>,
}

impl Drafts {
    pub fn new(backups: PathBuf, audience: Audience) -> Self {
        Self {
            backups,
            audience,
            files: Vec::new(),
        }
    }

    pub fn open(&mut self, path: &Path) -> Result<&mut Draft, Error> {
        let index = self.files.iter().position(|draft| draft.path == path);
        let index = index.unwrap_or(self.files.len());
        if index == self.files.len() {
            self.files
                .push(Draft::read(path, &self.backups, self.audience)?);
        }
        Ok(&mut self.files[index])
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Draft> {
        self.files.iter_mut()
    }

    pub fn into_changes(self) -> Result<Vec<Change>, Error> {
        let changed = self
            .files
            .into_iter()
            .filter(|draft| draft.before != draft.after);
        changed.map(Draft::into_change).collect()
    }
}

/// One file before and after. `None` stands for no file.
#[derive(Debug)]
pub(super) struct Draft {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    /// The receipt as it was found.
    pub receipt: Option<Receipt>,
    /// The file before our first edit, as far as that is known. A removal leaves all of that.
    pub users_own: String,
    /// What a later removal should restore. Set when entries of ours stay in the file.
    pub original: Option<Original>,
    real_path: PathBuf,
    new_folders: Vec<PathBuf>,
    audience: Audience,
    drawer: Drawer,
    edits: Vec<String>,
}

/// A file as it would be without us.
#[derive(Debug)]
pub(super) struct Original(pub Option<String>);

impl Draft {
    fn read(path: &Path, backups: &Path, audience: Audience) -> Result<Self, Error> {
        let before = disk::read(path)?;
        let real_path = disk::resolve(path);
        let drawer = Drawer::of(backups, &real_path);
        let receipt = drawer.receipt();
        Ok(Self {
            path: path.to_owned(),
            after: before.clone(),
            before,
            users_own: receipt
                .as_ref()
                .and_then(|it| it.original.clone())
                .unwrap_or_default(),
            receipt,
            original: None,
            new_folders: disk::missing_folders(&real_path),
            real_path,
            audience,
            drawer,
            edits: Vec::new(),
        })
    }

    /// The text as it will be.
    pub fn text(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    /// Makes an edit, and notes its `summary` if it changed anything.
    pub fn edit(
        &mut self,
        summary: String,
        edit: impl FnOnce(&str) -> Result<String, Problem>,
    ) -> Result<(), Error> {
        let edited = edit(self.text()).map_err(|problem| problem.at(&self.path))?;
        if edited != self.text() {
            self.after = Some(edited);
            self.edits.push(summary);
        }
        Ok(())
    }

    fn into_change(self) -> Result<Change, Error> {
        // A rename would succeed all the same, against the wish of whoever protected the file.
        if self
            .real_path
            .metadata()
            .is_ok_and(|file| file.permissions().readonly())
        {
            return Err(Problem::ReadOnly.at(&self.path));
        }
        Ok(Change {
            path: self.path.clone(),
            link_target: self.path.is_symlink().then(|| self.real_path.clone()),
            action: match (&self.before, &self.after) {
                (None, _) => Action::Create,
                (_, None) => Action::Delete,
                _ => Action::Edit,
            },
            edits: self.edits.clone(),
            backup: self
                .before
                .as_ref()
                .map(|text| self.drawer.backup_path(text)),
            draft: self,
        })
    }

    fn write(&self) -> Result<(), Error> {
        if let Some(before) = &self.before {
            self.drawer.keep_backup(before)?;
        }
        let written = self.keep_receipt().and_then(|()| self.replace());
        if written.is_err() {
            self.restore_surroundings();
        }
        written
    }

    fn keep_receipt(&self) -> Result<(), Error> {
        let Some(Original(original)) = &self.original else {
            return Ok(());
        };
        let folders = match &self.receipt {
            Some(receipt) if self.before.is_some() => &receipt.folders,
            _ => &self.new_folders,
        };
        self.drawer.keep_receipt(&Receipt {
            original: original.clone(),
            written: digest(self.text()),
            folders: folders.clone(),
        })
    }

    fn replace(&self) -> Result<(), Error> {
        // A running host rewrites its own settings, and takes no lock that we could share.
        if disk::read(&self.path)? != self.before {
            return Err(Problem::Changed.at(&self.path));
        }
        disk::store(&self.real_path, self.after.as_deref(), self.audience)
            .map_err(|error| Problem::Write(error).at(&self.path))
    }

    /// Undoes [`write`](Self::write) as far as it can. The caller has the first error to report,
    /// and the backup is there if this fails too.
    fn take_back(&self) {
        let _ = disk::store(&self.real_path, self.before.as_deref(), self.audience);
        self.restore_surroundings();
    }

    fn restore_surroundings(&self) {
        disk::remove_empty(&self.new_folders);
        match &self.receipt {
            Some(receipt) => drop(self.drawer.keep_receipt(receipt)),
            None => self.drawer.drop_receipt(),
        }
    }

    /// Tidies up after the last of our entries has left the file.
    fn close(&self) {
        if let Some(receipt) = &self.receipt {
            disk::remove_empty(&receipt.folders);
            self.drawer.drop_receipt();
        }
    }
}
