//! Whole transcripts, from before any hook was there to watch.
//!
//! [`find`] lists those of a project, and [`Transcript::read`] turns one into [`Deed`]s. A tool call
//! is put the way the host's hook would have put it, so that one parser knows each host's tools.

mod claude;
mod codex;
mod gemini;
mod records;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crumbtrail_model::observed::{Failure, Runtime};
use jiff::Timestamp;
use serde_json::Value;

use crate::payload::Fields;
use crate::{HookEvent, Host, Tool, Utterance};

static ARCHIVES: &[Archive] = &[claude::ARCHIVE, codex::ARCHIVE, gemini::ARCHIVE];

/// How one host keeps its transcripts.
struct Archive {
    /// Its [`Host::name`].
    host: &'static str,
    /// The files that may be about a project in these folders.
    files: fn(&User, &[PathBuf]) -> Vec<PathBuf>,
    /// What a record says of its file, if it is the kind that the host opens one with.
    header: fn(&Value, &Path, &[PathBuf]) -> Option<Header>,
    /// A line without any of these is not worth parsing.
    markers: &'static [&'static str],
    reader: fn(&'static dyn Host) -> Box<dyn Reader>,
}

struct Header {
    session: String,
    folder: Option<PathBuf>,
    is_subagent: bool,
}

/// Goes through the records of one file.
trait Reader {
    fn read(&mut self, record: &Value, story: &mut Story);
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
    archive: &'static Archive,
    pub host: &'static dyn Host,
    pub session: String,
    pub path: PathBuf,
    /// Where the session began, if that is known.
    pub folder: Option<PathBuf>,
    pub modified: Timestamp,
    pub bytes: u64,
    subagents: Vec<PathBuf>,
}

/// What a transcript tells. No text in it is masked or shortened yet.
#[derive(Debug, Default)]
struct Story {
    at: Option<Timestamp>,
    folder: Option<PathBuf>,
    branch: Option<String>,
    acts: Vec<Act>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Deed {
    pub at: Timestamp,
    /// What relative paths start from.
    pub folder: Option<PathBuf>,
    pub branch: Option<String>,
    pub act: Act,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Act {
    Asked(String),
    Said(String),
    /// The agent went on to call a tool, so what it said before was not its answer.
    Called,
    Used(Tool),
    Ran(Runtime),
    Failed(Failure),
}

impl Story {
    /// Moves on to the time of `record`, and never back.
    fn clock(&mut self, record: &Value) {
        self.at = self
            .at
            .max(record.text("timestamp").and_then(|at| at.parse().ok()));
    }

    fn hear(&mut self, utterance: Option<Utterance>) {
        self.acts.extend(match utterance {
            Some(Utterance::User(words)) if !words.is_empty() => Some(Act::Asked(words)),
            Some(Utterance::Agent(words)) => Some(Act::Said(words)),
            _ => None,
        });
    }

    /// Adds the tool call that `host` would have reported with this payload.
    fn hook(&mut self, host: &dyn Host, mut payload: Value) {
        payload["session_id"] = "earlier".into();
        if let Ok(Some(hook)) = host.parse(&payload)
            && let HookEvent::AfterTool(Some(tool)) = hook.event
        {
            self.acts.push(Act::Used(tool));
        }
    }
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
    fn open(&'static self, path: &Path, folders: &[PathBuf]) -> Option<(Transcript, bool)> {
        const OPENING_RECORDS: usize = 200;
        const OPENING_BYTES: u64 = 64 << 20;
        let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        let records = records::read(path, self.markers, OPENING_BYTES)
            .ok()?
            .map_while(Result::ok);
        let header = records
            .take(OPENING_RECORDS)
            .find_map(|record| (self.header)(&record, path, folders))?;
        let transcript = Transcript {
            archive: self,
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
    /// Tells each deed of the conversation, and then what its subagents edited and ran. Damaged
    /// lines are skipped, and JSON lines are read one at a time.
    pub fn read(&self, mut tell: impl FnMut(Deed)) -> io::Result<()> {
        self.read_file(&self.path, &mut tell)?;
        for path in &self.subagents {
            self.read_file(path, &mut |deed| {
                if matches!(deed.act, Act::Used(Tool::Edit(_) | Tool::Shell(_))) {
                    tell(deed);
                }
            })?;
        }
        Ok(())
    }

    fn read_file(&self, path: &Path, tell: &mut dyn FnMut(Deed)) -> io::Result<()> {
        let (mut reader, mut story) = ((self.archive.reader)(self.host), Story::default());
        for record in records::read(path, self.archive.markers, u64::MAX)? {
            let record = record?;
            story.clock(&record);
            reader.read(&record, &mut story);
            for act in std::mem::take(&mut story.acts) {
                tell(Deed {
                    at: story.at.unwrap_or(self.modified),
                    folder: story.folder.clone().or_else(|| self.folder.clone()),
                    branch: story.branch.clone(),
                    act,
                });
            }
        }
        Ok(())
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
