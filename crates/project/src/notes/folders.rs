//! The folders of cards, and the stamps that tell whether files have come or gone since a survey.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::path::PathBuf;
use std::time::Duration;

use crumbtrail_model::note::KINDS;
use crumbtrail_model::record::Kind;

use super::filing::unsettled_for;
use super::table::{Filing, Filings, Rows, Slot, Table};
use crate::disk::Stamp;
use crate::store::Shelf;
use crate::{Project, disk};

/// The key that the folders' own stamps are filed under.
pub const KEY: &str = "";

/// One of the folders that hold cards about code.
pub struct Folder {
    pub shelf: Shelf,
    pub kind: Kind,
    path: PathBuf,
    metadata: Metadata,
}

/// A folder with a stamp that any later change will alter, if one can be had.
pub struct Stamped(Folder, Option<Stamp>);

impl Folder {
    /// Whether files may have come or gone since it was `filed`.
    pub fn is_behind(&self, filed: &Filings) -> bool {
        let known = filed.get(&self.slot());
        known.is_none_or(|known| known.stamp != Some(Stamp::of(&self.metadata)))
    }

    fn slot(&self) -> Slot<'static> {
        let (shelf, kind, name) = (self.shelf, self.kind, "");
        Slot { shelf, kind, name }
    }

    /// A folder that changed within this tick of the file system could change again and keep its
    /// time. Rather than leave every hook to list it, its time is set back a microsecond. A hook may not touch the
    /// work tree, and waits for a short tick to pass.
    pub fn stamped(self, project: &Project) -> Stamped {
        let Some(wait) = unsettled_for(disk::modified(&self.metadata), project.now()) else {
            let stamp = Stamp::of(&self.metadata);
            return Stamped(self, Some(stamp));
        };
        let waited = || {
            (wait <= Duration::from_millis(50)).then(|| std::thread::sleep(wait))?;
            Some(self.metadata.clone())
        };
        let set_back = project.deadline.is_none().then(|| self.set_back());
        let settled = set_back.flatten().or_else(waited);
        Stamped(self, settled.as_ref().map(Stamp::of))
    }

    /// Within its second, since git's own cache of folders may look no closer than that.
    fn set_back(&self) -> Option<Metadata> {
        const STEP: Duration = Duration::from_micros(1);
        let has_room = disk::modified(&self.metadata).subsec_microsecond() > 0;
        (has_room && self.metadata.is_dir()).then_some(())?;
        let folder = File::open(&self.path).ok()?;
        folder
            .set_modified(self.metadata.modified().ok()? - STEP)
            .ok()?;
        folder.metadata().ok()
    }
}

impl Stamped {
    /// Adds its row to `changes`, unless it is `filed` so already.
    pub fn file(&self, filed: &Filings, changes: &mut Rows) {
        let filing = Filing {
            keys: [Some(KEY), None],
            stamp: self.1,
            entry: &[],
        };
        if filed.get(&self.0.slot()) != Some(&filing) {
            changes.push(self.0.slot(), Some(filing));
        }
    }
}

impl Project {
    /// Those that exist.
    pub(crate) fn card_folders(&self) -> Vec<Folder> {
        let on_shelf = |shelf| {
            let root = self.shelf(shelf).root;
            KINDS.into_iter().filter_map(move |kind| {
                let path = root.join(kind.folder());
                Some(Folder {
                    shelf,
                    kind,
                    metadata: fs::symlink_metadata(&path).ok()?,
                    path,
                })
            })
        };
        let shelves = [Shelf::Private, Shelf::Shared].into_iter();
        shelves.flat_map(on_shelf).collect()
    }

    pub(super) fn is_any_behind(&self, folders: &[Folder]) -> bool {
        let keys = BTreeSet::from([KEY.to_owned()]);
        !folders.is_empty() && {
            let rows = Table::of(self).under(&keys);
            let filed = rows.filings_under(&keys);
            folders.iter().any(|folder| folder.is_behind(&filed))
        }
    }
}
