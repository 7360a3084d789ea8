//! One consistent view of a project's records, and the changes waiting to be made to them.

mod commit;
mod compare;
pub mod db;
mod deltas;
mod elsewhere;
mod findings;
mod index;
mod journal;
mod lock;
mod records;
mod refresh;
mod renames;
mod resolve;
mod sensitive;
mod session_table;
mod status;

pub use commit::Undo;
pub use db::{Cache, retry_if_corrupt};
pub use elsewhere::Elsewhere;
pub use findings::{Finding, FindingKind, MAX_DONE};
pub use index::{INDEX_VERSION, Index};
pub use journal::{Actor, Journal, Version, time};
pub use records::{Changed, Located, Record, titled};
pub use resolve::{Target, choose};
pub use sensitive::Sensitive;
pub use session_table::{Claim, Row, Visit};
pub use status::Superseded;

use std::cell::{Cell, OnceCell, RefCell};
use std::fs::File;

use crumbtrail_model::doc::Problem;
use crumbtrail_model::record;
use crumbtrail_model::{Doc, Goal, Kind, text};

use self::compare::{Comparison, compare};
use self::session_table::SessionTable;
use crate::disk;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::registry::register;
use crate::shelf::{ConflictCopy, Place, SHELF, Shelf};

pub struct Store<'p> {
    pub project: &'p Project,
    pub journal: Journal,
    pub sessions: SessionTable,
    pub index: Index,
    /// For each kind, sorted by id, and refreshed when first asked for.
    records: [OnceCell<Vec<Record>>; Kind::ALL.len()],
    /// Folders that could not be read.
    unreadable: RefCell<Vec<(String, Problem)>>,
    copies: RefCell<Vec<ConflictCopy>>,
    /// How many changed files a hook had no time to read.
    skipped_files: Cell<usize>,
    /// New contents in the order they must reach the disk; `None` removes the file.
    pending: Vec<(Place, Option<Vec<u8>>)>,
    _locks: Vec<File>,
}

impl<'p> Store<'p> {
    /// Opens the store for an operation that changes no record.
    ///
    /// Where it may, it still takes the lock, brings the index and the journal up to date with the
    /// shelves, and rescues the records of a removed worktree. Only [`Mode::ReadOnly`] writes nothing.
    /// A folder with nothing to remember gets no data folder.
    pub fn open(project: &'p Project) -> Result<Self> {
        Self::open_even_if_off(project, false)
    }

    /// Opens the store for an operation that changes records.
    pub fn open_to_write(project: &'p Project) -> Result<Self> {
        if project.is_off() {
            return Err(Error::Off);
        }
        // Otherwise a save would miss its shared goal, and start a private one.
        if project.is_shelf_hidden()
            && let Some(git) = project.git()
        {
            git.check_out_sparse(SHELF).map_err(|error| {
                Error::Refused(format!(
                    "this sparse checkout leaves out {SHELF}, and {error}"
                ))
            })?;
        }
        Self::open_even_if_off(project, true)
    }

    pub fn open_even_if_off(project: &'p Project, to_write: bool) -> Result<Self> {
        if to_write || project.is_initialised() {
            let _ = disk::create_private_dir(&project.data);
        }
        let (locks, writable) = match lock::take(project, to_write) {
            // A reader would rather be a moment out of date than keep an agent waiting.
            Err(Error::Busy(_)) if !to_write => (Vec::new(), false),
            other => other?,
        };
        let journal = match Journal::open(&project.data, writable, project.now()) {
            Err(_) if !to_write => Journal::blank()?,
            other => other?,
        };
        let mut store = Self {
            project,
            index: Index::open(&project.data, journal.writable),
            sessions: SessionTable::load(&journal, &project.clock()),
            journal,
            records: Default::default(),
            unreadable: RefCell::default(),
            copies: RefCell::default(),
            skipped_files: Cell::new(0),
            pending: Vec::new(),
            _locks: locks,
        };
        if store.journal.writable {
            // Housekeeping: if it fails now, the next operation tries again.
            for error in [register(project), store.rescue()]
                .map(Result::err)
                .iter()
                .flatten()
            {
                log::warn!("{error}");
            }
        }
        Ok(store)
    }

    /// Fails where the data folder cannot be written, as in an agent's sandbox.
    pub fn require_journal(&self) -> Result {
        if self.journal.writable {
            Ok(())
        } else {
            Err(Error::DataReadOnly(self.project.env.data.clone()))
        }
    }

    /// Has the next call of [`Store::records`] list this kind's folders again.
    pub fn list_again(&mut self, kind: Kind) {
        self.records[kind as usize].take();
    }

    /// Every record of a kind on this worktree's two shelves, archived ones too.
    pub fn records(&self, kind: Kind) -> &[Record] {
        let refresh = || self.in_view(kind, compare(&self.index, &self.project.shelves(), kind));
        self.records[kind as usize].get_or_init(refresh)
    }

    /// The records of both shelves as one list, with the changes made so far.
    fn in_view(&self, kind: Kind, comparison: Comparison) -> Vec<Record> {
        let mut copies = self.copies.take();
        copies.retain(|copy| copy.place.kind != kind);
        copies.extend(
            comparison
                .differences
                .iter()
                .flat_map(|it| it.copies.clone()),
        );
        self.copies.replace(copies);
        let mut all = self.refresh(&self.project.shelves(), kind, comparison);
        let (clock, now) = (self.project.clock(), self.project.now());
        for at in all
            .iter_mut()
            .filter_map(|it| it.summary.at.as_mut())
            .filter(|at| **at > now)
        {
            *at = clock.in_past(*at);
        }
        self.sort_and_deduplicate(&mut all);
        for (place, bytes) in self.pending.iter().filter(|(place, _)| place.kind == kind) {
            let record =
                |bytes: &Vec<u8>| Record::from_bytes(place.clone(), bytes, self.project.now());
            show_change(&mut all, place, bytes.as_ref().map(record));
        }
        all
    }

    fn sort_and_deduplicate(&self, all: &mut Vec<Record>) {
        all.sort_by(|a, b| (a.id(), &a.place).cmp(&(b.id(), &b.place)));
        all.dedup_by(|hidden, shown| {
            let is_duplicate = hidden.id() == shown.id();
            if is_duplicate && hidden.hash != shown.hash {
                let duplicate = self.project.display(&hidden.place);
                let message = format!("hides {duplicate}; `crumbs share` joins the two");
                shown.summary.problems.push(Problem::at(0, message));
            }
            is_duplicate
        });
    }

    /// Has the journal see every hand edit, and readies [`Store::records`] for every kind.
    pub fn refresh_all(&self) {
        self.refresh_in_parallel(&Kind::ALL);
        Kind::ALL
            .into_iter()
            .for_each(|kind| _ = self.records(kind));
    }

    pub fn all_records(&self) -> impl Iterator<Item = &Record> {
        self.refresh_all();
        Kind::ALL.into_iter().flat_map(|kind| self.records(kind))
    }

    pub fn find(&self, kind: Kind, id: &str) -> Option<&Record> {
        let records = self.records(kind);
        let found = records.binary_search_by(|record| record.id().cmp(id));
        found.ok().map(|at| &records[at])
    }

    /// The records of a kind that belong to a goal, oldest first.
    pub fn of_goal(&self, kind: Kind, goal: &str) -> Vec<&Record> {
        let belongs = |record: &&Record| record.summary.goal.as_deref() == Some(goal);
        let mut records: Vec<_> = self.records(kind).iter().filter(belongs).collect();
        records.sort_by_key(|record| record.at());
        records
    }

    /// A record and, if it is a goal, what lives on its shelf with it.
    pub fn family(&self, record: &Record) -> Vec<Record> {
        if record.place.kind != Kind::Goal {
            return vec![record.clone()];
        }
        let members =
            Kind::all_that(Kind::follows_goal).flat_map(|kind| self.of_goal(kind, record.id()));
        [record].into_iter().chain(members).cloned().collect()
    }

    /// Folders that could not be read, among those looked at so far.
    pub fn unreadable(&self) -> Vec<(String, Problem)> {
        self.unreadable.borrow().clone()
    }

    pub fn conflict_copies(&self) -> Vec<ConflictCopy> {
        self.refresh_all();
        self.copies.borrow().clone()
    }

    /// How many files are missing from [`Store::records`] because a hook ran out of time.
    pub fn skipped_files(&self) -> usize {
        self.skipped_files.get()
    }

    /// A file's content, with the changes made so far.
    pub fn bytes(&self, place: &Place) -> Result<Option<Vec<u8>>> {
        match self.pending.iter().find(|(changed, _)| changed == place) {
            Some((_, bytes)) => Ok(bytes.clone()),
            None => self.project.read_record(place),
        }
    }

    pub fn doc(&self, place: &Place) -> Result<Doc> {
        Ok(Doc::from_bytes(&self.bytes(place)?.unwrap_or_default()))
    }

    pub fn goal(&self, record: &Record) -> Result<Goal> {
        Ok(Goal::read(record.id(), &self.doc(&record.place)?))
    }

    /// A record's document, provided that writing it back would destroy nothing.
    pub fn doc_to_edit(&self, place: &Place) -> Result<Doc> {
        let doc = self.doc(place)?;
        if record::format_problem(&doc).is_some() {
            return Err(Error::Newer(self.project.display(place).into()));
        }
        match doc.problems().iter().find(|problem| problem.blocks_writes) {
            Some(problem) => Err(Error::Damaged {
                place: format!("{}:{}", self.project.display(place), problem.line),
                problem: problem.message.clone(),
            }),
            None => Ok(doc),
        }
    }

    /// A damaged record may be removed, but not one that this release cannot understand.
    pub fn check_removable(&self, record: &Record) -> Result {
        match self.doc_to_edit(&record.place) {
            Err(error @ Error::Newer(_)) => Err(error),
            _ => Ok(()),
        }
    }

    pub fn locate(&self, record: &Record) -> Located {
        Located {
            reference: record.reference(),
            kind: record.place.kind,
            title: record.summary.title.clone(),
            shelf: record.place.shelf,
            archived: record.place.archived,
            file: self.project.display(&record.place),
        }
    }

    /// A place for a new record whose id starts with the first words of `name`.
    pub fn new_place(&self, shelf: Shelf, kind: Kind, name: &str) -> Result<Place> {
        let mut slug = text::slug(name);
        if slug.is_empty() {
            slug = text::slug(kind.noun());
        }
        loop {
            let place = Place::new(shelf, kind, &format!("{slug}-{}", disk::random_id(6)?));
            let shelves = [place.clone(), place.on(shelf.other())].into_iter();
            let mut duplicates = shelves.flat_map(|place| [place.in_archive(true), place]);
            if !duplicates.any(|duplicate| matches!(self.bytes(&duplicate), Ok(Some(_)))) {
                return Ok(place);
            }
        }
    }

    pub fn put(&mut self, place: &Place, doc: &Doc) -> Record {
        let bytes = doc.to_bytes();
        let record = Record::from_bytes(place.clone(), &bytes, self.project.now());
        self.queue(place, Some((bytes, record.clone())));
        record
    }

    /// Gives a file these exact bytes, or removes it.
    pub fn set(&mut self, place: &Place, bytes: Option<Vec<u8>>) {
        let now = self.project.now();
        let record = (bytes.as_ref()).map(|bytes| Record::from_bytes(place.clone(), bytes, now));
        self.queue(place, bytes.zip(record));
    }

    /// A queued change shows in [`Store::records`] at once, and on disk after [`Store::commit`].
    fn queue(&mut self, place: &Place, new: Option<(Vec<u8>, Record)>) {
        // A linked worktree may be removed next, and only hand edits that a refresh saw are rescued.
        if !self.project.worktree_id.is_empty() {
            self.records(place.kind);
        }
        let (bytes, record) = new.unzip();
        if let Some(records) = self.records[place.kind as usize].get_mut() {
            show_change(records, place, record);
        }
        match self
            .pending
            .iter_mut()
            .find(|(changed, _)| changed == place)
        {
            Some((_, earlier)) => *earlier = bytes,
            None => self.pending.push((place.clone(), bytes)),
        }
    }

    /// Moves a file byte for byte. A file that is already at `to` is merged with it.
    pub fn relocate(&mut self, from: &Place, to: &Place) -> Result {
        let (Some(mut bytes), true) = (self.bytes(from)?, from != to) else {
            return Ok(());
        };
        if self.bytes(to)?.is_some_and(|there| there != bytes) {
            let (ours, theirs) = (self.doc_to_edit(from)?, self.doc_to_edit(to)?);
            let merged =
                crumbtrail_model::merge::merge(&Doc::default(), &ours, &theirs, self.project.now());
            bytes = merged.map_or(bytes, |merged| merged.to_bytes());
        }
        self.set(to, Some(bytes));
        self.set(from, None);
        Ok(())
    }
}

/// Puts `record` in its place among the sorted `records`; `None` removes what is there.
fn show_change(records: &mut Vec<Record>, place: &Place, record: Option<Record>) {
    match (records.binary_search_by(|r| r.id().cmp(place.id())), record) {
        (Ok(at), Some(record)) => records[at] = record,
        (Err(at), Some(record)) => records.insert(at, record),
        (Ok(at), None) if records[at].place == *place => drop(records.remove(at)),
        (_, None) => {}
    }
}
