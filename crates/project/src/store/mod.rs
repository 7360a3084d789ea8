//! One consistent view of a project's records, and the changes waiting to be made to them.

mod commit;
mod compare;
pub mod db;
mod elsewhere;
mod index;
mod journal;
mod resolve;
mod shelf;
mod standing;
mod sweep;

use std::cell::{Cell, OnceCell, RefCell};
use std::fs::File;
use std::time::{Duration, Instant};

use crumbtrail_model::doc::{Doc, Problem};
use crumbtrail_model::goal::{Goal, Status};
use crumbtrail_model::record::{self, Kind, Ref, Summary};
use crumbtrail_model::text;
use jiff::Timestamp;

pub use commit::Undo;
use compare::{Comparison, compare};
pub use db::despite_ruin;
pub use elsewhere::Elsewhere;
#[cfg(test)]
pub use index::VERSION as INDEX_VERSION;
pub use index::{FILE as INDEX_FILE, Index};
pub use journal::{FILE as JOURNAL_FILE, Journal, Version, time};
pub use resolve::{Target, choose, not_found};
pub use shelf::{Place, Shelf};

use crate::sessions::Ledger;
use crate::{Error, Project, Result, disk};

const PATIENCE: Duration = Duration::from_secs(60);

/// A record as the index knows it.
#[derive(Clone, Debug)]
pub struct Record {
    pub place: Place,
    pub hash: String,
    pub size: u64,
    pub modified: Timestamp,
    pub summary: Summary,
}

impl Record {
    pub fn id(&self) -> &str {
        self.place.id()
    }

    pub fn reference(&self) -> Ref {
        Ref::to(self.id())
    }

    /// When it was saved or created; failing that, when its file changed.
    pub fn at(&self) -> Timestamp {
        self.summary.at.unwrap_or(self.modified)
    }

    /// Whether it is a goal that still wants work. A merge can leave such a goal in the archive.
    pub fn is_open(&self) -> bool {
        self.summary.status.is_some_and(Status::is_open)
    }

    /// A goal's place on the roadmap. Until it is moved, that is its age: no counter is shared.
    pub fn order(&self) -> f64 {
        let age = || self.at().as_millisecond() as f64;
        self.summary.order.unwrap_or_else(age)
    }

    pub fn from_bytes(place: Place, bytes: &[u8], modified: Timestamp) -> Self {
        Self {
            summary: Summary::of(place.kind, place.id(), &Doc::from_bytes(bytes)),
            hash: text::digest(bytes),
            size: bytes.len() as u64,
            place,
            modified,
        }
    }
}

pub struct Store<'p> {
    pub project: &'p Project,
    pub journal: Journal,
    pub ledger: Ledger,
    pub index: Index,
    /// For each kind, sorted by id, and swept when first asked for.
    records: [OnceCell<Vec<Record>>; Kind::ALL.len()],
    /// Folders that could not be read.
    unreadable: RefCell<Vec<(String, Problem)>>,
    /// How many changed files a hook had no time to read.
    unswept: Cell<usize>,
    /// The places that [`Store::new_place`] has made up. No other record can refer to one.
    minted: RefCell<Vec<Place>>,
    /// New contents in the order they must reach the disk; `None` removes the file.
    pending: Vec<(Place, Option<Vec<u8>>)>,
    _locks: Vec<File>,
}

impl<'p> Store<'p> {
    /// Opens the store for an operation that changes records.
    pub fn write(project: &'p Project) -> Result<Self> {
        match project.is_off() {
            true => Err(Error::Off),
            false => Self::open(project, true),
        }
    }

    /// Opens the store to read. A folder with nothing to remember stays unknown to the data folder.
    pub fn read(project: &'p Project) -> Result<Self> {
        Self::open(project, false)
    }

    pub fn open(project: &'p Project, to_write: bool) -> Result<Self> {
        if to_write || project.is_initialised() {
            let _ = disk::create_private_dir(&project.data);
        }
        let (locks, writable) = match lock(project, to_write) {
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
            ledger: Ledger::load(&journal),
            journal,
            records: Default::default(),
            unreadable: RefCell::default(),
            unswept: Cell::new(0),
            minted: RefCell::default(),
            pending: Vec::new(),
            _locks: locks,
        };
        if store.journal.writable {
            // Housekeeping: if it fails now, the next operation tries again.
            let _ = project.register();
            let _ = store.rescue();
        }
        Ok(store)
    }

    /// Every record of a kind on this worktree's two shelves, archived ones too.
    pub fn records(&self, kind: Kind) -> &[Record] {
        let sweep = || self.in_view(kind, compare(&self.index, &self.project.shelves(), kind));
        self.records[kind as usize].get_or_init(sweep)
    }

    /// The records of both shelves as one list, with the changes made so far.
    fn in_view(&self, kind: Kind, comparison: Comparison) -> Vec<Record> {
        let is_tidy = comparison.is_tidy;
        let mut all = self.sweep(&self.project.shelves(), kind, comparison);
        if !is_tidy {
            self.sort_without_twins(&mut all);
        }
        for (place, bytes) in self.pending.iter().filter(|(place, _)| place.kind == kind) {
            let record =
                |bytes: &Vec<u8>| Record::from_bytes(place.clone(), bytes, self.project.now());
            show_change(&mut all, place, bytes.as_ref().map(record));
        }
        all
    }

    fn sort_without_twins(&self, all: &mut Vec<Record>) {
        all.sort_by(|a, b| (a.id(), &a.place).cmp(&(b.id(), &b.place)));
        all.dedup_by(|hidden, shown| {
            let is_twin = hidden.id() == shown.id();
            if is_twin && hidden.hash != shown.hash {
                let twin = self.project.display(&hidden.place);
                let message = format!("hides {twin}; `crumbs share` joins the two");
                shown.summary.problems.push(Problem::at(0, message));
            }
            is_twin
        });
    }

    /// Has the journal see every hand edit, and readies [`Store::records`] for every kind.
    pub fn sweep_all(&self) {
        self.sweep_ahead(&Kind::ALL);
        Kind::ALL
            .into_iter()
            .for_each(|kind| _ = self.records(kind));
    }

    pub fn all_records(&self) -> impl Iterator<Item = &Record> {
        self.sweep_all();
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
        let kinds = [Kind::Checkpoint, Kind::DeadEnd].into_iter();
        let kinds = kinds.filter(|_| record.place.kind == Kind::Goal);
        let members = kinds.flat_map(|kind| self.of_goal(kind, record.id()));
        [record].into_iter().chain(members).cloned().collect()
    }

    /// Folders that could not be read, among those looked at so far.
    pub fn unreadable(&self) -> Vec<(String, Problem)> {
        self.unreadable.borrow().clone()
    }

    /// How many files are missing from [`Store::records`] because a hook ran out of time.
    pub fn unswept(&self) -> usize {
        self.unswept.get()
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

    /// A place for a new record whose id starts with the first words of `name`.
    pub fn new_place(&self, shelf: Shelf, kind: Kind, name: &str) -> Result<Place> {
        let mut slug = text::slug(name);
        if slug.is_empty() {
            slug = text::slug(kind.noun());
        }
        loop {
            let place = Place::new(shelf, kind, &format!("{slug}-{}", disk::random_id(6)?));
            let shelves = [place.clone(), place.on(shelf.other())].into_iter();
            let mut twins = shelves.flat_map(|place| [place.in_archive(true), place]);
            if !twins.any(|twin| matches!(self.bytes(&twin), Ok(Some(_)))) {
                self.minted.borrow_mut().push(place.clone());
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
        // A linked worktree may be removed next, and only hand edits that a sweep saw are rescued.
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
            let merged = crumbtrail_model::merge::merge(&Doc::default(), &ours, &theirs);
            bytes = merged.map_or(bytes, |merged| merged.to_bytes());
        }
        self.set(to, Some(bytes));
        self.set(from, None);
        Ok(())
    }
}

impl Drop for Store<'_> {
    /// A hook is about to exit, and freeing 10,000 records would be a tenth of its time.
    fn drop(&mut self) {
        if self.project.deadline.is_some() {
            std::mem::forget(std::mem::take(&mut self.records));
        }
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

/// Takes the project's locks, and tells whether its data folder can be written.
///
/// A sandbox that may not write there can still lock the file. Where it does not exist yet, the
/// shared shelf's own folder keeps writers apart.
fn lock(project: &Project, to_write: bool) -> Result<(Vec<File>, bool)> {
    if project.is_onlooker && !to_write {
        return Ok((Vec::new(), false));
    }
    let patience = match project.deadline {
        Some(deadline) => deadline.saturating_duration_since(Instant::now()) / 3,
        None if to_write => PATIENCE,
        None => PATIENCE / 12,
    };
    let busy = || Error::Busy(patience.as_secs());
    let path = project.data.join("lock");
    let file = disk::open_or_create(&path);
    let writable = file.is_ok();
    let mut locks = Vec::new();
    if let Ok(file) = file.or_else(|_| File::open(&path)) {
        let lock = disk::lock(file, patience).map_err(Error::io("lock", &path))?;
        locks.push(lock.ok_or_else(busy)?);
    }
    // Windows and NFS cannot lock a folder; there the first lock does it all.
    if to_write
        && project.shared_shelf().is_dir()
        && let Ok(lock) = File::open(project.shared_shelf()).and_then(|f| disk::lock(f, patience))
    {
        locks.push(lock.ok_or_else(busy)?);
    }
    Ok((locks, writable))
}
