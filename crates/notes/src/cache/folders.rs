//! The folders of cards, and the stamps that tell whether files have come or gone since an update.

use std::fs;
use std::time::Duration;

use crumbtrail_core::stamp::Stamp;
use crumbtrail_core::{Project, Shelf};
use crumbtrail_model::Kind;

/// The longest that a folder's mtime is waited for. It covers a kernel's tick, and not the two
/// seconds of a file system such as FAT.
const MAX_WAIT: Duration = Duration::from_millis(50);

/// One of the folders that hold cards about code.
pub struct Folder {
    pub shelf: Shelf,
    pub kind: Kind,
    pub stamp: Stamp,
}

/// A folder's stamp, if any later change is sure to alter it.
#[derive(Clone, Copy)]
pub struct Stamped {
    pub shelf: Shelf,
    pub kind: Kind,
    pub stamp: Option<Stamp>,
}

impl Folder {
    /// A folder that changed within this tick of the file system could change again and keep its
    /// mtime, so this waits for the tick to pass. If that takes too long the stamp is left out, and
    /// hooks list the folder until the next update.
    pub fn stamped(self, project: &Project) -> Stamped {
        let wait = self.stamp.settles_in(project.now());
        let can_wait = wait <= MAX_WAIT;
        if can_wait {
            std::thread::sleep(wait);
        }
        Stamped {
            shelf: self.shelf,
            kind: self.kind,
            stamp: can_wait.then_some(self.stamp),
        }
    }
}

/// The folders of cards that exist, on both shelves.
pub fn card_folders(project: &Project) -> Vec<Folder> {
    let on_shelf = |shelf| {
        let root = project.shelf(shelf).root;
        Kind::all_that(Kind::can_be_about_code).filter_map(move |kind| {
            let stamp = Stamp::of(&fs::symlink_metadata(root.join(kind.folder())).ok()?);
            Some(Folder { shelf, kind, stamp })
        })
    };
    let shelves = [Shelf::Private, Shelf::Shared].into_iter();
    shelves.flat_map(on_shelf).collect()
}
