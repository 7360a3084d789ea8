//! Brings the index and the journal up to date with a shelf. It never writes to one.

use crumbtrail_model::doc::Problem;
use crumbtrail_model::summary::Summary;
use crumbtrail_model::{Doc, Kind, text};
use hashbrown::HashSet;

use super::Store;
use super::compare::{ChangedFile, Comparison, Difference};
use super::index::Cached;
use super::records::Record;
use crate::shelf::{self, Shelf, ShelfFolder};

/// Changed files are read and remembered this many at a time, so a hook can stop between two
/// batches and the next one go on from there.
const BATCH: usize = 500;
/// A larger file is a batch of its own, and comes after the others.
const LARGE_BYTES: u64 = 64 << 10;
/// A hook leaves a larger file to a command, since it cannot stop in the middle of one.
const MAX_BYTES_FOR_HOOK: u64 = 512 << 10;

impl Store<'_> {
    /// The records on the `shelves` that were compared. Only files that changed are opened.
    pub(super) fn refresh(
        &self,
        shelves: &[ShelfFolder],
        kind: Kind,
        comparison: Comparison,
    ) -> Vec<Record> {
        let mut records = comparison.records;
        for (shelf, difference) in shelves.iter().zip(comparison.differences) {
            self.settle(shelf, kind, difference, &mut records);
        }
        records
    }

    fn settle(
        &self,
        shelf: &ShelfFolder,
        kind: Kind,
        difference: Difference,
        records: &mut Vec<Record>,
    ) {
        let Difference {
            unchanged,
            changed,
            mut gone,
            errors,
            ..
        } = difference;
        for (archived, error) in errors {
            self.note_unreadable(shelf, &shelf::folder(kind, archived), &error);
        }
        let has_switched = self.journal.writable && !self.index.is_on_branch(shelf, kind);
        if has_switched {
            // The index may be new, and know nothing of the files that have gone.
            let unchanged = records[unchanged].iter().map(|record| &record.place);
            let listed: HashSet<_> = unchanged
                .chain(changed.iter().map(|file| &file.0))
                .collect();
            let remembered = self.journal.present(shelf, kind).unwrap_or_default();
            gone.extend(
                remembered
                    .into_iter()
                    .filter(|place| !listed.contains(place)),
            );
        }
        let mut is_any_new = false;
        let (large, small): (Vec<_>, Vec<_>) = changed
            .into_iter()
            .partition(|file| file.1.size > LARGE_BYTES);
        for (nth, batch) in small.chunks(BATCH).chain(large.chunks(1)).enumerate() {
            if (nth > 0 || small.is_empty()) && self.project.is_late() {
                self.skipped_files.update(|count| count + batch.len());
            } else {
                is_any_new |= self.reread(shelf, batch, records);
            }
        }
        let needs_branch = shelf.shelf == Shelf::Shared && (has_switched || is_any_new);
        if gone.is_empty() && !needs_branch && !has_switched {
            return;
        }
        let remembered = self.journal.write(|| {
            for place in &gone {
                self.journal.notice_absence(shelf, &place.path())?;
            }
            if needs_branch {
                self.journal.notice_branch(shelf, kind)
            } else {
                Ok(())
            }
        });
        // What the journal missed must look changed to the next refresh.
        if remembered.is_ok() {
            let removals = gone.into_iter().map(|place| (place, None));
            self.index.update(shelf, &removals.collect::<Vec<_>>());
            if has_switched {
                self.index.set_branch(shelf, kind);
            }
        }
    }

    /// Returns whether any of the files has new content.
    fn reread(
        &self,
        shelf: &ShelfFolder,
        batch: &[ChangedFile],
        records: &mut Vec<Record>,
    ) -> bool {
        let (mut updates, mut new) = (Vec::new(), Vec::new());
        let now = self.project.now();
        for (place, stamp, known) in batch {
            let read = if self.project.deadline().is_some() && stamp.size > MAX_BYTES_FOR_HOOK {
                Err(std::io::Error::other(
                    "too large for a hook; `crumbs check` reads it",
                ))
            } else {
                shelf.read(place)
            };
            let fresh = match read {
                Ok(None) => continue,
                Ok(Some(bytes)) => {
                    let (mut fresh, hash) = (known.clone(), text::digest(&bytes));
                    if hash != known.hash {
                        let summary = Summary::of(place.kind, place.id(), &Doc::from_bytes(&bytes));
                        (fresh.hash, fresh.summary) = (hash, summary);
                        new.push((place, bytes, stamp.modified()));
                    }
                    fresh.stamp = stamp.settled(now);
                    if fresh != *known {
                        updates.push((place.clone(), Some(fresh.clone())));
                    }
                    fresh
                }
                Err(error) => unreadable(place.id(), &error),
            };
            records.push(fresh.record(place.clone(), *stamp));
        }
        let remembered = self.journal.write(|| {
            for (place, bytes, modified) in &new {
                self.journal.notice(shelf, place, bytes, *modified)?;
            }
            Ok(())
        });
        if remembered.is_ok() {
            self.index.update(shelf, &updates);
        }
        !new.is_empty()
    }

    fn note_unreadable(&self, shelf: &ShelfFolder, folder: &str, error: &std::io::Error) {
        let folder = if shelf.root.is_symlink() {
            shelf.root.clone()
        } else {
            shelf.root.join(folder)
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
    }
}

fn unreadable(id: &str, error: &std::io::Error) -> Cached {
    let summary = Summary {
        title: text::one_line(id),
        problems: vec![Problem::at(0, format!("not read: {error}")).blocking()],
        ..Summary::default()
    };
    Cached {
        summary,
        ..Cached::default()
    }
}
