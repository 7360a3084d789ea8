//! `why`: from a line, a file or a commit to the request behind it.
//!
//! Git says which commit it is, `origin` which sessions made that, and their conversations why.

mod origin;

use crumbtrail_core::git::CommitDetails;
use crumbtrail_core::{Error, Project, Result, Store, not_found};
use crumbtrail_model::brief::Quoted;
use crumbtrail_model::conversation::{self, Said};
use crumbtrail_model::{Kind, Ref, excerpt};
use crumbtrail_notes::{NoteCheck, check_notes, site_named};
use crumbtrail_sessions::{catch_up_with, conversation_of};
use crumbtrail_work::says_go_on;
use jiff::Timestamp;
use serde::Serialize;

pub use self::origin::Link;
use self::origin::{Change, Edit, edits_behind};

const MAX_ORIGINS: usize = 3;
const MAX_FILES_WITH_NOTES: usize = 20;
const TEXT_BYTES: usize = 900;

#[derive(Clone, Debug, Serialize)]
pub struct Why {
    /// `None` for what is not committed.
    pub commit: Option<CommitLine>,
    pub files: Vec<String>,
    /// Newest first. Empty if no session that is kept here made it.
    pub origins: Vec<Origin>,
    /// The notes, decisions and dead ends on that code, and those of the goals that it was made for.
    pub records: Vec<RecordLine>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CommitLine {
    pub sha: String,
    pub subject: String,
    pub at: Timestamp,
}

/// A turn in which the code was edited.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub agent: String,
    pub at: Timestamp,
    pub link: Link,
    pub goal: Option<Ref>,
    pub request: Option<String>,
    /// What the agent said just before the edit, and at the end of that turn.
    pub reasons: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RecordLine {
    pub kind: Kind,
    #[serde(flatten)]
    pub quoted: Quoted,
}

/// `typed` is `FILE`, `FILE:LINE` or a commit. A file goes before a commit of that name.
pub fn why(project: &Project, typed: &str) -> Result<Why> {
    if project.is_off() {
        return Err(Error::Off);
    }
    let (change, places) = change_named(project, typed)?;
    let mut records = Vec::new();
    for path in places.into_iter().take(MAX_FILES_WITH_NOTES) {
        let checked = check_notes(
            project,
            &NoteCheck {
                path,
                recursive: false,
                verify: false,
            },
        );
        records.extend(
            checked
                .into_iter()
                .flat_map(|it| it.notes)
                .map(|note| RecordLine {
                    kind: note.kind,
                    quoted: Quoted {
                        reference: note.reference,
                        text: note.message,
                        foreign: note.foreign,
                    },
                }),
        );
    }
    let store = Store::open(project)?;
    let mut origins: Vec<Origin> = Vec::new();
    for edit in edits_behind(project, &change) {
        if origins.len() == MAX_ORIGINS {
            break;
        }
        // The edits come newest first, so those of one turn follow each other.
        if origins
            .iter()
            .all(|it| it.reference.id != edit.session || edit.at < it.at)
        {
            origins.extend(origin_of(&store, &edit));
        }
    }
    for goal in origins.iter().filter_map(|it| it.goal.as_ref()) {
        for kind in [Kind::Decision, Kind::DeadEnd] {
            records.extend(
                store
                    .of_goal(kind, &goal.id)
                    .into_iter()
                    .map(|record| RecordLine {
                        kind,
                        quoted: Quoted {
                            reference: record.reference(),
                            text: record.summary.line.clone(),
                            foreign: store.is_foreign(record),
                        },
                    }),
            );
        }
    }
    let mut seen = std::collections::HashSet::new();
    records.retain(|it| seen.insert(it.quoted.reference.clone()));
    let line = |CommitDetails {
                    sha,
                    subject,
                    authored,
                    ..
                }| CommitLine {
        sha,
        subject,
        at: authored,
    };
    Ok(Why {
        commit: change.commit.map(line),
        files: change.files,
        origins,
        records,
    })
}

/// With the places to look for notes on.
fn change_named(project: &Project, typed: &str) -> Result<(Change, Vec<String>)> {
    let git = project.git();
    let site = site_named(project, typed).ok();
    let Some(site) = site.filter(|site| project.root.join(&site.path).is_file()) else {
        let found =
            git.and_then(|git| Some((git, git.last_commit(&git.commit_named(typed)?, &[])?)));
        let (git, commit) = found.ok_or_else(|| not_found("file or commit", typed))?;
        let files = git.files_of(&[&commit.sha]).unwrap_or_default();
        let places = files
            .iter()
            .map(|it| project.root.join(it).display().to_string())
            .collect();
        return Ok((
            Change {
                commit: Some(commit),
                files,
                line: None,
            },
            places,
        ));
    };
    let mut change = Change {
        commit: None,
        files: vec![site.path.clone()],
        line: None,
    };
    let is_changed = project
        .status()
        .is_none_or(|it| it.changed.contains(&site.path));
    if let Some(lines) = site.lines {
        let text = std::fs::read(project.root.join(&site.path)).unwrap_or_default();
        let count = text.split_inclusive(|&byte| byte == b'\n').count();
        if lines.start > count {
            return Err(Error::Invalid(format!(
                "{} ends at line {count}",
                site.path
            )));
        }
        if let Some((git, blamed)) =
            git.and_then(|git| Some((git, git.blame(&site.path, lines.start)?)))
        {
            change.commit = blamed.sha.and_then(|sha| git.last_commit(&sha, &[]));
            (change.files, change.line) = (vec![blamed.path], Some(blamed.text.trim().to_owned()));
        }
    } else if !is_changed {
        change.commit = git.and_then(|git| git.last_commit("HEAD", &[&site.path]));
    }
    Ok((change, vec![typed.to_owned()]))
}

fn origin_of(store: &Store, edit: &Edit) -> Option<Origin> {
    let session = catch_up_with(store.project, &edit.session)?;
    let said = conversation_of(store.project, &session);
    let (before, after) = said.split_at(said.partition_point(|it| it.at <= edit.at));
    let is_request = |it: &&Said| it.kind == conversation::Kind::Request;
    let mut requests = before.iter().rev().filter(is_request);
    let latest = requests.clone().next();
    // "Yes, do it" says nothing, and the request before it does.
    let telling = requests.find(|it| !says_go_on(&it.text)).or(latest);
    let is_agents = |it: &&Said| {
        it.kind == conversation::Kind::Answer || it.kind == conversation::Kind::ApprovedPlan
    };
    let lead_in = before
        .iter()
        .rfind(is_agents)
        .filter(|it| Some(it.at) >= telling.map(|it| it.at));
    let last_words = after
        .iter()
        .take_while(|it| !is_request(it))
        .filter(is_agents)
        .last();
    let short = |it: &Said| excerpt::ends(&it.text, TEXT_BYTES);
    Some(Origin {
        reference: Ref::to(&session.id),
        agent: session.name().to_owned(),
        at: latest.map_or(edit.at, |it| it.at),
        link: edit.link,
        goal: store.sessions.goal_of(&session.id).map(Ref::to),
        request: telling.map(short),
        reasons: lead_in.into_iter().chain(last_words).map(short).collect(),
    })
}
