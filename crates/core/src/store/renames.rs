//! Records that are gone, and which of them live on under another name.

use std::collections::HashSet;

use crumbtrail_model::Kind;

use super::Store;
use super::records::Record;
use crate::error::{Error, Result};
use crate::git::ShelfHistory;
use crate::shelf::{Place, Shelf};

impl Store<'_> {
    /// Empty outside git.
    pub fn shelf_history(&self) -> Result<ShelfHistory> {
        let history = self
            .project
            .git()
            .map(|git| git.shelf_history())
            .transpose();
        Ok(history
            .map_err(|error| Error::Refused(error.to_string()))?
            .unwrap_or_default())
    }

    /// Each record that the journal or `history` knows and that is not here, as it last was.
    pub fn absent_records(&self, history: &ShelfHistory) -> Result<Vec<Record>> {
        let is_absent = |place: &Place| self.find(place.kind, place.id()).is_none();
        let sql = "SELECT path, max(number) FROM versions WHERE content NOT NULL GROUP BY id, path";
        let mut absent = Vec::new();
        for (path, number) in self
            .journal
            .rows(sql, [], |row| <(String, i64)>::try_from(row))?
        {
            if Place::parse(Shelf::Shared, &path).is_some_and(|place| is_absent(&place)) {
                absent.extend(
                    self.journal
                        .version(number)?
                        .and_then(|version| version.record()),
                );
            }
        }
        let removed: Vec<_> = history
            .removed()
            .filter(|last| is_absent(&last.place))
            .collect();
        let contents = self
            .project
            .git()
            .map(|git| git.contents(removed.iter().copied()));
        let contents = contents.and_then(|it| it.ok()).unwrap_or_default();
        absent.extend(removed.iter().filter_map(|last| {
            let content = contents.get(last.blob.as_ref()?)?;
            Some(Record::from_bytes(
                last.place.clone(),
                content,
                self.project.now(),
            ))
        }));
        Ok(absent)
    }

    /// Those of the `absent` records that are `record` before its file was renamed.
    pub fn earlier_names<'r>(
        &self,
        record: &Record,
        absent: &'r [Record],
    ) -> Result<Vec<&'r Record>> {
        let is_as_old = |it: &&Record| it.summary.at == record.summary.at && it.id() != record.id();
        let mut candidates: Vec<_> = absent.iter().filter(is_as_old).collect();
        if candidates.is_empty() {
            return Ok(candidates);
        }
        let first = "number = (SELECT min(number) FROM versions WHERE id = ?)";
        let first = self.journal.versions(first, [record.id()], 1)?.pop();
        // What Crumbtrail created under this name had no other.
        if first.as_ref().is_some_and(|it| it.operation.is_some()) {
            return Ok(Vec::new());
        }
        let first = first.and_then(|it| it.record());
        let (mut forms, mut found) = (Vec::from_iter(first.iter().chain([record])), Vec::new());
        while let Some(at) = candidates
            .iter()
            .position(|old| forms.iter().any(|new| is_same(old, new)))
        {
            forms.push(candidates[at]);
            found.push(candidates.swap_remove(at));
        }
        Ok(found)
    }
}

/// For two records that state the same time of creation, or none. A rename may come with an edit.
fn is_same(old: &Record, new: &Record) -> bool {
    let words = |record: &Record| -> HashSet<String> {
        let text = format!("{} {}", record.summary.title, record.summary.line).to_lowercase();
        text.split_whitespace().map(str::to_owned).collect()
    };
    let (a, b) = (&old.summary, &new.summary);
    let (old_words, new_words) = (words(old), words(new));
    let shared = old_words.intersection(&new_words).count();
    let is_alike = old_words == new_words
        || (a.at.is_some() && 2 * shared >= old_words.len().max(new_words.len()));
    let site = |record: &Record| {
        record
            .summary
            .about
            .as_ref()
            .map(|about| about.site.path.clone())
    };
    old.place.kind != Kind::Checkpoint && is_alike && a.goal == b.goal && site(old) == site(new)
}
