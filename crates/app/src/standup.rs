//! `log --since`: each piece of work in a span of time, with what came of it.

use crumbtrail_core::registry::known_projects;
use crumbtrail_core::{Error, Project, Result, Store};
use crumbtrail_model::activity::{Turn, Work};
use crumbtrail_model::doc::Mark;
use crumbtrail_model::{Kind, Ref, Status, text};
use crumbtrail_sessions::{RecordedSession, catch_up_with};
use crumbtrail_work::focus_of;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde::Serialize;

use crate::log::{LogEntry, LogKind, history, name_of_work};

/// Of one project's log.
const MAX_ENTRIES: usize = 2000;

#[derive(Clone, Debug, Serialize)]
pub struct Standup {
    pub since: Timestamp,
    /// By project, and in each the latest first.
    pub work: Vec<WorkDone>,
    /// As `log` gives them, newest first.
    pub entries: Vec<LogEntry>,
    pub notices: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct WorkDone {
    pub project: String,
    /// A goal, or the latest session of work that has none.
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub title: String,
    pub status: Option<Status>,
    pub at: Timestamp,
    /// Finished tasks, and what checkpoints added to the done list.
    pub done: Vec<String>,
    /// Their subjects.
    pub commits: Vec<String>,
    pub files: Vec<String>,
    pub blockers: Vec<String>,
    pub next: Option<String>,
    /// How its latest session ended: what it said last, or that it was cut off.
    pub ending: Option<String>,
}

/// A date, a time, a span such as `3d`, `today` or `yesterday`. Days begin in the user's time zone.
pub fn time_named(typed: &str, now: Timestamp) -> Result<Timestamp> {
    let (now, word) = (
        now.to_zoned_datetime(TimeZone::system()),
        typed.trim().to_lowercase(),
    );
    let day = match word.as_str() {
        "today" => Ok(now.date()),
        "yesterday" => now.date().yesterday(),
        _ => word.parse::<Date>(),
    };
    let start = day.and_then(|day| day.to_zoned_datetime(now.time_zone().clone()));
    let start = start.or_else(|_| now.checked_sub(word.parse::<Span>()?.abs()));
    (typed.trim().parse().or(start.map(|it| it.timestamp()))).map_err(|_| {
        Error::Invalid(format!(
            "`{typed}` is not a date such as 2026-03-01, a span such as 3d, `today` or `yesterday`"
        ))
    })
}

/// With `typed`, only the work of that goal or session.
pub fn standup(
    here: &Project,
    since: Timestamp,
    typed: Option<&str>,
    all_projects: bool,
) -> Result<Standup> {
    let mut standup = Standup {
        since,
        work: Vec::new(),
        entries: Vec::new(),
        notices: Vec::new(),
    };
    if !(all_projects && here.is_off()) {
        add_project(&mut standup, here, typed)?;
    }
    let others = all_projects
        .then(|| known_projects(&here.env))
        .into_iter()
        .flatten();
    for other in others.filter(|it| it.data != here.data && !it.is_off()) {
        if let Err(error) = add_project(&mut standup, &other, None) {
            standup
                .notices
                .push(format!("{} was left out: {error}", other.name()));
        }
    }
    standup
        .entries
        .sort_by_key(|entry| std::cmp::Reverse(entry.at));
    Ok(standup)
}

fn add_project(standup: &mut Standup, project: &Project, typed: Option<&str>) -> Result {
    let since = standup.since;
    let entries = history(project, typed, since, MAX_ENTRIES)?;
    let store = Store::open(project)?;
    let mut rows = Rows {
        store: &store,
        since,
        all: Vec::new(),
    };
    for entry in entries.iter().filter(|entry| !entry.undone) {
        if entry.kind == LogKind::Session {
            rows.add_session(&entry.reference.id);
        } else if entry.kind != LogKind::Found
            && let Some(row) = rows.of_goal(&entry.reference.id, entry.at)
        {
            row.done.splice(..0, entry.done.iter().cloned());
        }
    }
    // A goal that was only planned or claimed is no work yet.
    rows.all.retain(|it| {
        let has_parts = [&it.done, &it.commits, &it.files, &it.blockers]
            .iter()
            .any(|it| !it.is_empty());
        has_parts
            || it.ending.is_some()
            || it.next.is_some()
            || it.status.is_some_and(|it| !it.is_open())
    });
    standup.work.extend(rows.all);
    standup.entries.extend(entries);
    Ok(())
}

/// They are added to from the newest entry to the oldest.
struct Rows<'s> {
    store: &'s Store<'s>,
    since: Timestamp,
    all: Vec<WorkDone>,
}

impl Rows<'_> {
    fn row(&mut self, reference: Ref, title: String, at: Timestamp) -> &mut WorkDone {
        let place = self
            .all
            .iter()
            .position(|it| it.reference == reference || it.title == title);
        let place = place.unwrap_or(self.all.len());
        if place == self.all.len() {
            self.all.push(WorkDone {
                project: self.store.project.name(),
                reference,
                title,
                at,
                status: None,
                done: Vec::new(),
                commits: Vec::new(),
                files: Vec::new(),
                blockers: Vec::new(),
                next: None,
                ending: None,
            });
        }
        &mut self.all[place]
    }

    fn of_goal(&mut self, id: &str, at: Timestamp) -> Option<&mut WorkDone> {
        let (store, since) = (self.store, self.since);
        let record = store.find(Kind::Goal, id)?;
        let row = self.row(record.reference(), record.summary.title.clone(), at);
        if row.status.is_none() {
            let saved = store
                .of_goal(Kind::Checkpoint, id)
                .into_iter()
                .max_by_key(|it| it.at());
            let focus = focus_of(store, record, saved.as_slice()).ok()?;
            let finished = focus
                .goal
                .tasks
                .iter()
                .filter(|task| task.status == Mark::Done && task.finished >= Some(since));
            row.done.extend(finished.map(|task| task.title.clone()));
            (row.reference, row.status) = (record.reference(), Some(focus.goal.status));
            if let Some(saved) = focus.checkpoint.filter(|_| record.is_open()) {
                (row.blockers, row.next) =
                    (saved.blockers, Some(saved.next).filter(|it| !it.is_empty()));
            }
            row.blockers.extend(
                focus
                    .goal
                    .reason
                    .filter(|_| focus.goal.status == Status::Blocked),
            );
        }
        Some(row)
    }

    fn add_session(&mut self, id: &str) -> Option<()> {
        let (store, session) = (self.store, catch_up_with(self.store.project, id)?);
        let work = Work::of(session.after(self.since));
        if work.is_empty() {
            return None;
        }
        let row = match store
            .sessions
            .goal_of(id)
            .filter(|goal| store.find(Kind::Goal, goal).is_some())
        {
            Some(goal) => self.of_goal(goal, session.heartbeat)?,
            None => self.row(
                Ref::to(id),
                text::gist(&name_of_work(store, &session, &work)?, 120),
                session.heartbeat,
            ),
        };
        row.commits
            .splice(..0, work.commits.into_iter().map(|commit| commit.subject));
        row.files.extend(work.edited);
        row.files.sort();
        row.files.dedup();
        row.ending
            .get_or_insert_with(|| ending_of(store.project, &session));
        Some(())
    }
}

fn ending_of(project: &Project, session: &RecordedSession) -> String {
    let is_answered = session.state.turn == Turn::Answered;
    let said = session.state.last_words.as_ref().filter(|_| is_answered);
    said.map_or_else(
        || session.standing(project).words().to_owned(),
        |it| text::gist(it, 200),
    )
}
