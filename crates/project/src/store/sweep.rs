//! Brings the index and the journal up to date with a shelf. It never writes to one.

use crumbtrail_model::doc::Problem;
use crumbtrail_model::record::{Kind, Summary};
use crumbtrail_model::text;
use jiff::SignedDuration;

use super::index::Cached;
use super::shelf::{self, Shelf, ShelfFolder};
use super::{Record, Store};
use crate::disk;

/// The coarsest clock among common file systems.
const TICK: SignedDuration = SignedDuration::from_secs(2);

impl Store<'_> {
    /// The records of one kind on one shelf. Only files that changed are opened.
    pub(super) fn sweep(&self, shelf: &ShelfFolder, kind: Kind) -> Vec<Record> {
        let mut cached = self.index.cached(&shelf.key, kind);
        let (mut records, mut updates, mut changed) = (Vec::new(), Vec::new(), Vec::new());
        let now = self.project.now();
        for (place, metadata) in [false, true]
            .into_iter()
            .flat_map(|a| self.list(shelf, kind, a))
        {
            let (path, stamp) = (place.path(), disk::stamp(&metadata));
            let (size, modified) = (metadata.len(), disk::modified(&metadata));
            let Cached { hash, summary, .. } = match cached.remove(&path) {
                Some(known) if known.stamp == stamp => known,
                known => match shelf.read(&place) {
                    Ok(None) => continue,
                    Ok(Some(bytes)) => {
                        let hash = text::digest(&bytes);
                        let same = known.as_ref().filter(|known| known.hash == hash);
                        let summary = match same {
                            Some(same) => same.summary.clone(),
                            None => Record::from_bytes(place.clone(), &bytes, modified).summary,
                        };
                        if same.is_none() {
                            changed.push((place.clone(), bytes, modified));
                        }
                        let is_settled = now.duration_since(disk::changed(&metadata)).abs() > TICK;
                        let stamp = if is_settled { stamp } else { String::new() };
                        let fresh = Cached {
                            stamp,
                            hash,
                            summary,
                        };
                        if known.as_ref() != Some(&fresh) {
                            updates.push((path, Some(fresh.clone())));
                        }
                        fresh
                    }
                    Err(error) => unreadable(place.id(), &error),
                },
            };
            records.push(Record {
                place,
                hash,
                size,
                modified,
                summary,
            });
        }
        let remembered = self.journal.write(|| {
            for (place, bytes, modified) in &changed {
                self.journal.notice((shelf, place), bytes, *modified)?;
            }
            for path in cached.keys() {
                self.journal.notice_absence(shelf, path)?;
            }
            match shelf.shelf == Shelf::Shared && !records.is_empty() {
                true => self.journal.notice_branch(shelf, kind),
                false => Ok(()),
            }
        });
        // What the journal missed must look changed to the next sweep.
        if remembered.is_ok() {
            updates.extend(cached.into_keys().map(|path| (path, None)));
            self.index.update(&shelf.key, kind, &updates);
        }
        records
    }

    fn list(
        &self,
        shelf: &ShelfFolder,
        kind: Kind,
        archived: bool,
    ) -> Vec<(super::Place, std::fs::Metadata)> {
        shelf.list(kind, archived).unwrap_or_else(|error| {
            let folder = match shelf.root.is_symlink() {
                true => shelf.root.clone(),
                false => shelf.root.join(shelf::folder(kind, archived)),
            };
            let folder = folder.strip_prefix(&self.project.root).unwrap_or(&folder);
            let finding = (
                folder.display().to_string(),
                Problem::at(0, error.to_string()),
            );
            let mut unreadable = self.unreadable.borrow_mut();
            if !unreadable.contains(&finding) {
                unreadable.push(finding);
            }
            Vec::new()
        })
    }
}

fn unreadable(id: &str, error: &std::io::Error) -> Cached {
    let summary = Summary {
        title: text::one_line(id),
        problems: vec![Problem::at(0, format!("not read: {error}")).blocking()],
        ..Summary::default()
    };
    Cached {
        stamp: String::new(),
        hash: String::new(),
        summary,
    }
}
