//! Finds the transcripts of a project's sessions, also those from before any hook was there.

mod claude;
mod codex;
mod gemini;
mod sample;

pub use claude::memory_folder as claude_memory;
pub use sample::write_sample;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;

use crate::transcript::records::Records;
use crate::transcript::{Event, Reading, Step};
use crate::{Host, Tool};

static ARCHIVES: &[Archive] = &[claude::ARCHIVE, codex::ARCHIVE, gemini::ARCHIVE];

/// How one host keeps its transcripts.
struct Archive {
    /// Its [`Host::name`].
    host: &'static str,
    /// The files that may be about a project in these folders.
    files: fn(&User, &[PathBuf]) -> Vec<PathBuf>,
    /// What a record says of its file, if it is the kind that the host opens one with.
    header: fn(&Value, &Path, &[PathBuf]) -> Option<Header>,
}

struct Header {
    session: String,
    folder: Option<PathBuf>,
    is_subagent: bool,
}

/// Whose transcripts are looked for.
pub struct User<'a> {
    pub home: &'a Path,
    /// Looks up a variable that is set and not empty.
    pub var: fn(&str) -> Option<String>,
}

impl User<'_> {
    fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        (self.var)(variable).map(PathBuf::from)
    }
}

/// One session's conversation.
#[derive(Clone)]
pub struct Transcript {
    pub host: &'static dyn Host,
    pub session: String,
    pub path: PathBuf,
    /// Where the session began, if that is known.
    pub folder: Option<PathBuf>,
    pub modified: Timestamp,
    pub bytes: u64,
    subagents: Vec<PathBuf>,
}

/// The transcripts of sessions that began in or below one of `folders`, at a place that `is_ours`.
/// Oldest first.
pub fn find(user: &User, folders: &[PathBuf], is_ours: impl Fn(&Path) -> bool) -> Vec<Transcript> {
    let mut found = Vec::new();
    for archive in ARCHIVES {
        let files = (archive.files)(user, folders);
        let opened = files.iter().filter_map(|path| archive.open(path, folders));
        let (subagents, mut main): (Vec<_>, Vec<_>) =
            opened.partition(|(_, is_subagent)| *is_subagent);
        main.retain(|(transcript, _)| {
            let folder = transcript.folder.as_ref();
            folder.is_some_and(|folder| {
                folders.iter().any(|own| folder.starts_with(own)) && is_ours(folder)
            })
        });
        // Where a session has two files, one is a copy or a false start.
        main.sort_by(|(a, _), (b, _)| (&a.session, b.bytes).cmp(&(&b.session, a.bytes)));
        main.dedup_by(|(a, _), (b, _)| a.session == b.session);
        for (mut transcript, _) in main {
            let own = subagents
                .iter()
                .filter(|(other, _)| other.session == transcript.session);
            transcript.subagents = own.map(|(other, _)| other.path.clone()).collect();
            found.push(transcript);
        }
    }
    found.sort_by_key(|transcript| transcript.modified);
    found
}

/// The transcript in this file, whichever host's and project's it is.
pub fn open(path: &Path) -> Option<Transcript> {
    let opened = ARCHIVES.iter().find_map(|archive| archive.open(path, &[]));
    opened.map(|(transcript, _)| transcript)
}

impl Archive {
    /// With whether it is a subagent's.
    fn open(&self, path: &Path, folders: &[PathBuf]) -> Option<(Transcript, bool)> {
        const OPENING_RECORDS: usize = 1000;
        const OPENING_BYTES: u64 = 64 << 20;
        let metadata = fs::metadata(path).ok()?;
        let mut records = Records::open(path, 0).ok()?;
        let opening = std::iter::from_fn(|| {
            (records.bytes_read() < OPENING_BYTES).then(|| records.next()?.ok())?
        });
        let header = opening
            .take(OPENING_RECORDS)
            .find_map(|record| (self.header)(&record, path, folders))?;
        let transcript = Transcript {
            host: crate::find(self.host)?,
            session: header.session,
            path: path.to_owned(),
            folder: header.folder,
            modified: metadata.modified().ok()?.try_into().ok()?,
            bytes: metadata.len(),
            subagents: Vec::new(),
        };
        Some((transcript, header.is_subagent))
    }
}

impl Transcript {
    /// Visits each step of the session, and then what its subagents edited and ran. Returns how
    /// many bytes of the session's own file were read.
    pub fn read(&self, mut visit: impl FnMut(&mut Step)) -> io::Result<u64> {
        let mut own = Reading::open(self.host.reader(), &self.path, 0)?;
        while let Some(step) = own.next_step()? {
            visit(step);
        }
        for path in &self.subagents {
            let mut reading = Reading::open(self.host.reader(), path, 0)?;
            while let Some(step) = reading.next_step()? {
                (step.events)
                    .retain(|it| matches!(it, Event::Used(Tool::Edit(_) | Tool::Shell(_))));
                visit(step);
            }
        }
        Ok(own.offset().unwrap_or(self.bytes))
    }
}

/// The entries of a folder that is there.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

/// The transcripts at most `depth` folders below `folder`.
fn files_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let below = |path: PathBuf| match path.extension().and_then(|end| end.to_str()) {
        Some("jsonl" | "json" | "zst") => vec![path],
        _ if depth > 0 => files_below(&path, depth - 1),
        _ => Vec::new(),
    };
    entries(folder).flat_map(below).collect()
}
