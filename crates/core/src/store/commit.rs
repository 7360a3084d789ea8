//! Makes a store's changes last.
//!
//! Every new content is first written and synced under a temporary name, so a full disk stops the
//! operation before any record has changed. Then come the renames, then the journal: if that last
//! step is lost, the next refresh finds the files and remembers them.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::{fs, io};

use crumbtrail_model::Kind;
use crumbtrail_model::{doc, record};

use super::Store;
use super::index::Cached;
use super::journal::Actor;
use crate::error::{Error, Result};
use crate::shelf::{self, Place, Shelf};
use crate::{disk, files};

/// Whether `undo` may take an operation back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undo {
    Allowed,
    Never,
}

struct Change {
    place: Place,
    path: PathBuf,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
    /// A fixed name, which the lock makes safe: what a killed writer left is replaced by the next.
    temporary: PathBuf,
}

impl Store<'_> {
    /// Writes all pending changes, or none, and records them as one operation. Returns the places
    /// that changed.
    pub fn commit(&mut self, summary: &str, undo: Undo) -> Result<Vec<Place>> {
        let changes = self.changes()?;
        self.apply(&changes)?;
        let remembered = self.remember(&changes, summary, undo);
        self.list_in_index(&changes);
        match remembered {
            Err(error) if changes.is_empty() => return Err(error),
            // Once the files are written the operation has happened, and must not be reported as failed.
            Err(error) => log::warn!("the journal missed \"{summary}\": {error}"),
            Ok(()) => {}
        }
        Ok(changes.into_iter().map(|change| change.place).collect())
    }

    /// Writes all pending changes and leaves no memory of them.
    pub fn commit_unremembered(&mut self) -> Result {
        let changes = self.changes()?;
        self.apply(&changes)
    }

    /// Has the next refresh read these files, whatever they hold by then: git may have put the old
    /// content back, or taken a new file away with its branch.
    fn list_in_index(&self, changes: &[Change]) {
        let shared = (changes.iter()).filter(|change| change.place.shelf == Shelf::Shared);
        let unread = shared.map(|change| (change.place.clone(), Some(Cached::default())));
        (self.index).update(
            &self.project.shelf(Shelf::Shared),
            &unread.collect::<Vec<_>>(),
        );
    }

    fn changes(&mut self) -> Result<Vec<Change>> {
        let project = self.project;
        let mut changes = Vec::new();
        for (place, after) in std::mem::take(&mut self.pending) {
            let before = project.read_record(&place)?;
            if before == after {
                continue;
            }
            let path = project.path_of(&place);
            if after
                .as_ref()
                .is_some_and(|bytes| bytes.len() as u64 > record::MAX_BYTES)
            {
                return Err(Error::io("write", &path)(shelf::too_large()));
            }
            if let Some(cause) = after.as_deref().and_then(doc::over_limit)
                && before.as_deref().and_then(doc::over_limit).is_none()
            {
                return Err(Error::io("write", &path)(io::Error::other(cause)));
            }
            let shelf = project.shelf(place.shelf);
            let config = &project.config().shared;
            match place.shelf {
                Shelf::Private if !self.journal.writable => {
                    return Err(Error::DataReadOnly(project.env.data.clone()));
                }
                Shelf::Shared if config.problems.iter().any(|problem| problem.blocks_writes) => {
                    return Err(Error::Newer(shelf.root.join(files::CONFIG)));
                }
                _ => {}
            }
            let temporary = shelf.root.join(format!(".{}.tmp", changes.len()));
            changes.push(Change {
                place,
                path,
                before,
                after,
                temporary,
            });
        }
        Ok(changes)
    }

    fn apply(&self, changes: &[Change]) -> Result {
        let mut folders = BTreeSet::new();
        let mut landed = 0;
        let result = (|| {
            for change in changes {
                let staged = self.stage(change, &mut folders);
                staged.map_err(Error::io("write", &change.path))?;
            }
            for change in changes {
                let result = match change.after {
                    Some(_) => fs::rename(&change.temporary, &change.path),
                    None => fs::remove_file(&change.path),
                };
                result.map_err(Error::io("write", &change.path))?;
                landed += 1;
            }
            let sync = |folder: &PathBuf| disk::sync_dir(folder).map_err(Error::io("sync", folder));
            folders.iter().try_for_each(sync)
        })();
        if result.is_err() {
            for (nth, change) in changes.iter().enumerate().rev() {
                let _ = match (&change.before, nth < landed) {
                    (Some(before), true) => disk::write_synced(&change.temporary, before)
                        .and_then(|()| fs::rename(&change.temporary, &change.path)),
                    (None, true) => fs::remove_file(&change.path),
                    (_, false) => fs::remove_file(&change.temporary),
                };
            }
        }
        result
    }

    /// Writes the temporary file, and notes the folders that will need a sync.
    fn stage(&self, change: &Change, folders: &mut BTreeSet<PathBuf>) -> io::Result<()> {
        let folder = change.path.parent().unwrap_or(&change.path);
        folders.insert(folder.to_owned());
        let Some(bytes) = &change.after else {
            return Ok(());
        };
        let missing = folder.ancestors().take_while(|above| !above.exists());
        folders.extend(missing.filter_map(|new| Some(new.parent()?.to_owned())));
        fs::create_dir_all(folder)?;
        if change.place.shelf == Shelf::Shared {
            self.project.ignore_temporary_files()?;
            if change.place.archived {
                self.pin_folders(&change.place)?;
            }
        }
        disk::write_synced(&change.temporary, bytes)?;
        if let Ok(old) = fs::metadata(&change.path) {
            fs::set_permissions(&change.temporary, old.permissions())?;
        }
        Ok(())
    }

    /// Git takes a folder that archiving has emptied for renamed, and would then refuse to merge a
    /// record that another branch added to it. A file that stays behind rules that out.
    fn pin_folders(&self, place: &Place) -> io::Result<()> {
        let shared = self.project.shelf(Shelf::Shared);
        for archived in [false, true] {
            let folder = shelf::folder(place.kind, archived);
            let pin = shared.unlinked(&format!("{folder}/.gitkeep"))?;
            fs::create_dir_all(shared.root.join(folder))?;
            disk::open_or_create(&pin)?;
        }
        Ok(())
    }

    fn remember(&mut self, changes: &[Change], summary: &str, undo: Undo) -> Result {
        let (project, journal) = (self.project, &self.journal);
        let (now, sessions) = (project.now(), &mut self.sessions);
        // A claim or a trusted rule is nowhere else.
        if changes.is_empty() || changes.iter().any(|change| change.place.kind == Kind::Rule) {
            journal.make_final()?;
        }
        journal.write(|| {
            sessions.store(journal)?;
            if changes.is_empty() {
                return Ok(());
            }
            let state = match undo {
                Undo::Allowed => "undoable",
                Undo::Never => "final",
            };
            let session = &project.session;
            let who = sessions
                .get(&session.id)
                .map_or(session.name(), |row| &row.name);
            let actor = Actor {
                session: &session.id,
                who,
                worktree: &project.worktree_id,
            };
            let operation = journal.add_operation(now, actor, summary, state)?;
            for change in changes {
                let (shelf, place) = (&project.shelf(change.place.shelf), &change.place);
                let before = change.before.as_ref();
                let before = before
                    .map(|bytes| journal.notice(shelf, place, bytes, now))
                    .transpose()?;
                journal.add_version(
                    shelf,
                    place,
                    change.after.as_deref(),
                    now,
                    Some((operation, before)),
                )?;
            }
            Ok(())
        })
    }
}
