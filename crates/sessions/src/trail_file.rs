//! A trail on disk: one JSON line for each hook call. Its modification time is the heartbeat.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use crumbtrail_core::choose;
use crumbtrail_core::clock::Clock;
use crumbtrail_core::{Error, Project, Result, disk, files};
use crumbtrail_model::Ref;
use crumbtrail_model::trail::{self, Entry, Event};
use jiff::Timestamp;

/// A trail that outgrows this has its older part thinned out. Hooks read it whole.
const MAX_BYTES: u64 = 1024 * 1024;
/// How much of its end the hot path reads.
const TAIL_BYTES: u64 = 8 * 1024;
const EXTENSION: &str = "jsonl";

#[derive(Clone, Debug)]
pub struct TrailFile {
    pub id: String,
    pub path: PathBuf,
    pub(super) clock: Clock,
}

/// The end of a trail, locked for appending.
pub struct Tail {
    trail: TrailFile,
    file: File,
    length: u64,
    /// A writer died in the middle of the last line.
    is_torn: bool,
    bytes: Vec<u8>,
    /// Many calls only append, and parsing is a tenth of a hook's time.
    entries: OnceCell<Vec<Entry>>,
    _lock: File,
}

pub fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.is_empty())
}

pub fn encode(line: &impl serde::Serialize, out: &mut Vec<u8>) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.push(b'\n');
    Ok(())
}

/// Where in a trail's bytes its last compaction is, or 0. The agent still knows what comes after.
pub fn last_compaction(trail: &[u8]) -> usize {
    memchr::memmem::rfind(trail, br#""event":"compacting""#).unwrap_or(0)
}

impl TrailFile {
    pub fn entries(&self) -> Vec<Entry> {
        let bytes = fs::read(&self.path).unwrap_or_default();
        lines(&bytes).filter_map(|line| self.entry(line)).collect()
    }

    fn entry(&self, line: &[u8]) -> Option<Entry> {
        let entry = Entry::parse(line)?;
        let at = self.clock.in_past(entry.at);
        Some(Entry { at, ..entry })
    }

    /// With the edits, commands and commits that condensing has moved out.
    pub fn all_entries(&self) -> Vec<Entry> {
        let older = fs::read(self.older_path()).unwrap_or_default();
        let mut entries: Vec<_> = lines(&older).filter_map(|line| self.entry(line)).collect();
        let is_split = !entries.is_empty();
        entries.extend(self.entries());
        if is_split {
            entries.sort_by_key(|entry| entry.at);
        }
        entries
    }

    pub fn older_path(&self) -> PathBuf {
        self.beside(files::OLDER_TRAILS)
    }

    /// This session's file in another folder of the project's data.
    pub(super) fn beside(&self, folder: &str) -> PathBuf {
        let data = self.path.ancestors().nth(2).unwrap_or(Path::new(""));
        data.join(folder).join(format!("{}.{EXTENSION}", self.id))
    }

    /// The entries with an event of one of these names, found without parsing the others.
    pub fn entries_with(&self, events: &[&str]) -> Vec<Entry> {
        let bytes = fs::read(&self.path).unwrap_or_default();
        let mut starts = Vec::new();
        for event in events {
            let needle = format!("\"event\":\"{event}\"");
            let hits = memchr::memmem::find_iter(&bytes, &needle);
            starts.extend(hits.map(|at| memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |n| n + 1)));
        }
        starts.sort_unstable();
        starts.dedup();
        let entry = |start: usize| self.entry(lines(&bytes[start..]).next()?);
        starts.into_iter().filter_map(entry).collect()
    }

    /// Reads only the trail's end.
    pub fn last_entry(&self) -> Option<Entry> {
        let end = disk::tail(&self.path, TAIL_BYTES).ok()?;
        lines(&end).rev().find_map(|line| self.entry(line))
    }

    /// The newest entry that holds `needle`.
    pub fn last_entry_with(&self, needle: &str) -> Option<Entry> {
        let bytes = fs::read(&self.path).ok()?;
        let at = memchr::memmem::rfind(&bytes, needle.as_bytes())?;
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |end| end + 1);
        Entry::parse(lines(&bytes[start..]).next()?)
    }

    pub fn heartbeat(&self) -> Option<Timestamp> {
        Some(self.clock.in_past(self.modified()?))
    }

    /// The heartbeat as it is stored.
    pub(super) fn modified(&self) -> Option<Timestamp> {
        fs::metadata(&self.path)
            .ok()
            .map(|metadata| disk::modified(&metadata))
    }

    /// Shows that the session is alive. A session without a trail stays without.
    pub fn beat(&self, now: Timestamp) {
        let file = File::options().write(true).open(&self.path);
        let _ = file.and_then(|file| disk::set_modified(&file, now));
    }

    /// One lock serves all of a project's trails, so a trail can be replaced under it. A hook holds
    /// it while it records its call or chooses notes, so that of two duplicate hooks only one answers.
    pub(super) fn lock(&self) -> io::Result<File> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        let path = folder.join(".lock");
        let lock = disk::open_or_create(&path).or_else(|_| {
            disk::create_private_dir(folder)?;
            disk::open_or_create(&path)
        })?;
        lock.lock()?;
        Ok(lock)
    }

    pub fn tail(&self) -> Result<Tail> {
        let open = || {
            let lock = self.lock()?;
            let mut options = File::options();
            let options = options.read(true).write(true).create(true).truncate(false);
            let mut file = options.open(&self.path)?;
            let length = file.seek(SeekFrom::End(0))?;
            let start = file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
            let mut bytes = vec![0; (length - start) as usize];
            file.read_exact(&mut bytes)?;
            Ok(Tail {
                trail: self.clone(),
                file,
                length,
                is_torn: bytes.last().is_some_and(|&byte| byte != b'\n'),
                bytes,
                entries: OnceCell::new(),
                _lock: lock,
            })
        };
        open().map_err(Error::io("open", &self.path))
    }

    /// Changes the entries that hold `needle`, without a heartbeat.
    pub fn scrub(&self, needle: &str, change: impl Fn(&mut Entry)) -> Result {
        let scrub = || {
            let _lock = self.lock()?;
            let (old, mut new) = (fs::read(&self.path)?, Vec::new());
            let holds = |bytes: &[u8]| memchr::memmem::find(bytes, needle.as_bytes()).is_some();
            if !holds(&old) {
                return Ok(());
            }
            for line in lines(&old) {
                match Entry::parse(line) {
                    Some(mut entry) if holds(line) => {
                        change(&mut entry);
                        encode(&entry, &mut new)?;
                    }
                    _ => new.extend([line, b"\n"].concat()),
                }
            }
            self.swap(&new)
        };
        scrub().map_err(Error::io("rewrite", &self.path))
    }

    /// Keeps the newest quarter word for word, and of the rest what a brief would miss.
    fn condense(&self) -> io::Result<()> {
        let old = fs::read(&self.path)?;
        let cut = old.len().saturating_sub(MAX_BYTES as usize / 4);
        let cut = memchr::memchr(b'\n', &old[cut..]).map_or(old.len(), |at| cut + at + 1);
        let mut new = Vec::new();
        if lines(&old).any(trail::is_newer) {
            return Ok(());
        }
        let (kept, older) = trail::condense(lines(&old[..cut]).filter_map(Entry::parse).collect());
        let mut moved = Vec::from("\n");
        older
            .iter()
            .try_for_each(|entry| encode(entry, &mut moved))?;
        disk::append_private(&self.older_path())?.write_all(&moved)?;
        kept.iter().try_for_each(|entry| encode(entry, &mut new))?;
        new.extend(&old[cut..]);
        self.swap(&new)
    }

    fn swap(&self, bytes: &[u8]) -> io::Result<()> {
        let keeping_heartbeat = disk::Replace {
            private: false,
            modified: self.modified(),
        };
        keeping_heartbeat.write(&self.path, bytes)
    }
}

impl Tail {
    pub fn entries(&self) -> &[Entry] {
        (self.entries).get_or_init(|| lines(&self.bytes).filter_map(Entry::parse).collect())
    }

    /// Its events, newest first.
    pub fn events(&self) -> impl Iterator<Item = (Timestamp, &Event)> {
        let entries = self.entries().iter().rev();
        entries.flat_map(|entry| entry.events.iter().rev().map(|event| (entry.at, event)))
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Appends with one write, unsynced: a trail is observed, not acknowledged.
    pub fn append(mut self, entries: &[Entry], heartbeat: Timestamp) -> Result {
        let trail = self.trail;
        let append = || {
            let mut bytes = Vec::from(if self.is_torn { "\n" } else { "" });
            entries
                .iter()
                .try_for_each(|entry| encode(entry, &mut bytes))?;
            self.file.write_all(&bytes)?;
            disk::set_modified(&self.file, heartbeat)?;
            drop(self.file);
            if self.length + bytes.len() as u64 > MAX_BYTES {
                trail.condense()
            } else {
                Ok(())
            }
        };
        append().map_err(Error::io("append to", &trail.path))
    }
}

pub fn trail_of(project: &Project, session: &str) -> TrailFile {
    TrailFile {
        id: session.to_owned(),
        clock: project.clock(),
        path: project
            .data
            .join(files::TRAILS)
            .join(format!("{session}.{EXTENSION}")),
    }
}

pub fn own_trail(project: &Project) -> TrailFile {
    trail_of(project, &project.session.id)
}

/// The files in `folder` of the project's data that are named after a session, with its id.
pub(super) fn session_files(
    project: &Project,
    folder: &str,
) -> impl Iterator<Item = (String, fs::DirEntry)> {
    let files = fs::read_dir(project.data.join(folder))
        .into_iter()
        .flatten()
        .flatten();
    files.filter_map(|file| {
        let mut id = file.file_name().into_string().ok()?;
        id.truncate(id.strip_suffix(EXTENSION)?.strip_suffix('.')?.len());
        Some((id, file))
    })
}

/// Every trail with its heartbeat, newest first.
pub fn trail_files(project: &Project) -> Vec<(TrailFile, Timestamp)> {
    let clock = project.clock();
    let trails = session_files(project, files::TRAILS).filter_map(|(id, file)| {
        let heartbeat = clock.in_past(disk::modified(&file.metadata().ok()?));
        let (path, clock) = (file.path(), clock.clone());
        Some((TrailFile { id, path, clock }, heartbeat))
    });
    let mut trails: Vec<_> = trails.collect();
    trails.sort_by_key(|&(_, heartbeat)| std::cmp::Reverse(heartbeat));
    trails
}

/// An entry for the acting session, here and now.
pub fn new_entry(project: &Project, key: Option<u64>, events: Vec<Event>) -> Entry {
    Entry {
        format: trail::FORMAT,
        at: project.now(),
        host: project.session.host.unwrap_or_default().to_owned(),
        worktree: project.worktree_id.clone(),
        branch: project.branch.clone(),
        key,
        events,
    }
}

/// The session with a trail whose id is, or starts with, `typed`.
pub fn session_named(project: &Project, typed: &str) -> Result<Option<String>> {
    let ids = trail_files(project)
        .into_iter()
        .map(|(trail, _)| trail.id)
        .collect();
    choose(&Ref::typed(typed).bare(), ids, |id: &String| (id, ""))
}
