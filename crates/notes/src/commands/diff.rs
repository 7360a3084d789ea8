//! The notes that a change touches, for reviews and CI.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use crumbtrail_anchor::{Outcome, Text};
use crumbtrail_core::Store;
use crumbtrail_core::git::{Git, is_record};
use crumbtrail_core::{Error, Place, Project, Result, SHELF, Shelf};
use crumbtrail_model::Doc;
use crumbtrail_model::note::{Note, Reach};

use super::check::NotesChecked;
use super::list::absolute_path;
use super::listed::{ListedNote, is_in_force, listed_notes, note_in};
use crate::cache::{LocatedNote, open_with_notes};
use crate::code::{anchor_of, anchor_on, code_at, site_named};

/// The files that differ from a commit, and what they held there.
struct Change<'p> {
    git: Git<'p>,
    base: String,
    files: BTreeMap<String, OnceCell<Option<Vec<u8>>>>,
}

/// The notes whose code differs between the work tree and the commit at which it left `base`,
/// perhaps only those `below` a path. Code that merely moved or was reformatted does not count.
pub fn notes_touched_since(
    project: &Project,
    base: &str,
    below: Option<&str>,
) -> Result<NotesChecked> {
    let unknown = |cause: &dyn std::fmt::Display| {
        let message = format!(
            "git cannot compare with `{base}`; a shallow clone must fetch it first ({cause})"
        );
        Error::rejected("INVALID_BASE", message)
    };
    let git = project
        .git()
        .ok_or_else(|| unknown(&"this is no repository"))?;
    let base = git.fork_point(base).map_err(|error| unknown(&error))?;
    let top = site_named(project, below.unwrap_or(&project.root.to_string_lossy()))?;
    let mut files = git
        .files_changed_since(&base)
        .map_err(|error| unknown(&error))?;
    let on_shelf = |path: &String| {
        path.strip_prefix(SHELF)?
            .strip_prefix('/')
            .and_then(|path| Place::parse(Shelf::Shared, path))
    };
    let cards: Vec<_> = files.iter().filter_map(on_shelf).collect();
    files.retain(|path| top.covers(path) && !is_record(path));
    let files = files
        .into_iter()
        .map(|path| (path, OnceCell::new()))
        .collect();
    let change = Change { git, base, files };

    let (store, located) = open_with_notes(project, false)?;
    let mut notes = Vec::new();
    for located in located
        .iter()
        .filter(|located| is_in_force(&store, located))
    {
        let place = &located.record.place;
        let note = || Note::read(place.kind, &store.doc(place).ok()?);
        if change.touches(project, located, note) {
            notes.push(located);
        }
    }
    let mut notes = listed_notes(&store, notes);
    let is_gone = |place: &&Place| !place.archived && store.find(place.kind, place.id()).is_none();
    let removed = cards.iter().filter(is_gone);
    notes.extend(removed.filter_map(|place| change.removed_note(&store, place)));
    notes.sort_by_key(|note| note.severity);
    for note in &mut notes {
        let covered = change.files.keys().filter(|path| note.site.covers(path));
        note.changed_files = covered.cloned().collect();
    }
    Ok(NotesChecked {
        path: absolute_path(project, &top),
        notes,
        updated: None,
        hint: None,
    })
}

impl Change<'_> {
    fn old(&self, path: &str) -> Option<&[u8]> {
        let read = || self.git.content_at(&self.base, path);
        self.files.get(path)?.get_or_init(read).as_deref()
    }

    fn touches(
        &self,
        project: &Project,
        located: &LocatedNote,
        note: impl Fn() -> Option<Note>,
    ) -> bool {
        let (written, now) = (&located.about().site, located.now());
        let paths = [&now.site.path, &written.path];
        let is_in_change = paths.iter().any(|&path| self.files.contains_key(path));
        if written.reach != Reach::Exact || !(located.about().pinned || written.is_part()) {
            return is_in_change || self.files.keys().any(|path| written.covers(path));
        }
        if !is_in_change && !now.is_missing() {
            return false;
        }
        let Some(Ok(anchor)) = note().as_ref().and_then(anchor_of) else {
            return is_in_change && self.touches_unpinned(project, located);
        };
        let follow = |path: &String| match self.old(path) {
            Some(old) => anchor.follow(&Text::new(path, old)),
            None => Outcome::Missing,
        };
        let others = self.files.keys().filter(|path| !paths.contains(path));
        let others = others.filter_map(|path| Some((path, self.old(path)?)));
        let before = (follow(paths[0]).or_else(|| follow(paths[1])))
            .or_else(|| anchor.relocate(&written.path, others));
        before.found().map(|found| format!("{:016x}", found.digest)) != now.digest
    }

    /// A note that the change deletes, if it changes the note's code too.
    fn removed_note(&self, store: &Store, place: &Place) -> Option<ListedNote> {
        let project = store.project;
        let bytes = self.git.content_at(&self.base, &project.display(place))?;
        let doc = Doc::from_bytes(&bytes);
        let located = LocatedNote::of_file(project, place, &doc)?;
        let note = || Note::read(place.kind, &doc);
        if !is_in_force(store, &located) || !self.touches(project, &located, note) {
            return None;
        }
        let mut listed = note_in(store, &located, &doc)?;
        let remarks = ["this change deletes the note".to_owned()].into_iter();
        listed.remark = remarks
            .chain(listed.remark)
            .reduce(|a, b| format!("{a}; {b}"));
        Some(listed)
    }

    /// A site without a fingerprint is read as it stood at the base.
    fn touches_unpinned(&self, project: &Project, located: &LocatedNote) -> bool {
        let site = &located.about().site;
        let old = self.old(&site.path).map(|old| Text::new(&site.path, old));
        let anchor = old.and_then(|old| anchor_on(site, &old).ok());
        let code = code_at(project, &site.path);
        let outcome = anchor
            .zip(code.text(&site.path))
            .map(|(anchor, text)| anchor.follow(&text));
        !outcome.is_some_and(|outcome| outcome.found().is_some_and(|found| found.is_fresh()))
    }
}
