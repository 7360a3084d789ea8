//! Losses that the user has to be told of, by the brief and by `doctor`.
//!
//! Each is known by a file, whose name says it all: a full disk still has room for an empty one.

use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_model::brief::LOST;
use crumbtrail_model::{Ref, text};
use jiff::Timestamp;

use crate::project::Project;
use crate::{disk, files};

pub struct Loss {
    pub at: Timestamp,
    pub what: String,
    pub way_back: String,
    /// The user's own rules count as other people's since.
    pub took_rules: bool,
    /// The loss is reported until this is deleted.
    pub file: PathBuf,
}

/// Notes that a hook of the acting session could not write what it had to record.
pub fn note_missed(project: &Project) {
    let name = format!("{}{}", missed_prefix(project), project.session.id);
    let file = disk::open_or_create(&project.env.data.join(name));
    let _ = file.and_then(|file| disk::set_modified(&file, project.now()));
}

/// For a session that is removed, or read anew from its transcript.
pub fn clear_missed(project: &Project, session: &str) {
    let _ = fs::remove_file(project.env.data.join(missed_prefix(project) + session));
}

/// Newest first.
pub fn losses(project: &Project) -> Vec<Loss> {
    let ago = |at| text::ago(at, project.now());
    let missed = named(&project.env.data, missed_prefix(project)).map(|(file, session, at)| {
        let has_trail = fs::metadata(
            project
                .data
                .join(files::TRAILS)
                .join(format!("{session}.jsonl")),
        );
        let command = if has_trail.is_ok_and(|trail| trail.len() > 0) {
            format!("show {} --turns", Ref::to(&session))
        } else {
            "import".to_owned()
        };
        Loss {
            what: format!("{LOST}: a request or edits {}, as on a full disk", ago(at)),
            way_back: format!("With space free, run `crumbs {command}` and `git status`"),
            took_rules: false,
            at,
            file,
        }
    });
    // One that this process has found to be corrupt is only set aside by the next.
    let journals =
        set_aside(project).chain(named(&project.data, files::JOURNAL_IS_CORRUPT.to_owned()));
    let journals = journals.map(|(file, second, modified)| {
        let at = second.parse().ok().and_then(|it| Timestamp::from_second(it).ok());
        let at = at.unwrap_or(modified);
        Loss {
            what: format!("{LOST}: the journal was corrupt and was started anew {}. Records are whole, but history, claims and which rules are yours are gone", ago(at)),
            way_back: "The user should read `crumbs rule ls`, then run `crumbs rule trust`".to_owned(),
            took_rules: true,
            at,
            file,
        }
    });
    let mut all: Vec<_> = missed.chain(journals).collect();
    all.sort_by_key(|loss| std::cmp::Reverse(loss.at));
    all
}

/// Once the user has their rules back. The files stay, for whoever can salvage them.
pub fn settle_journal(project: &Project) {
    for (file, second, _) in set_aside(project) {
        let _ = fs::rename(
            &file,
            file.with_file_name(format!("{}.{second}", files::CORRUPT_JOURNAL)),
        );
    }
}

fn set_aside(project: &Project) -> impl Iterator<Item = (PathBuf, String, Timestamp)> {
    named(&project.data, format!("{}-", files::CORRUPT_JOURNAL))
}

fn missed_prefix(project: &Project) -> String {
    format!("{}.{}.", files::MISSED, project.id())
}

/// The files whose names start with `prefix`, each with the rest of its name and its mtime.
fn named(folder: &Path, prefix: String) -> impl Iterator<Item = (PathBuf, String, Timestamp)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.filter_map(move |file| {
        let rest = file.file_name().to_str()?.strip_prefix(&prefix)?.to_owned();
        Some((file.path(), rest, disk::modified(&file.metadata().ok()?)))
    })
}
