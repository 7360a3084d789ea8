//! Removing something for good: from the shelves, the sessions, the journal, the index and the
//! team server.

mod titles;

use std::collections::BTreeSet;
use std::fs;

use crumbtrail_core::{Error, Place, Project, Result, SHELF, Shelf, disk, files, not_found};
use crumbtrail_core::{Index, Located, Record, Sensitive, Store, Target};
use crumbtrail_model::trail::Event;
use crumbtrail_model::{Kind, Ref, text};
use crumbtrail_recall::purge_recall;
use crumbtrail_sessions::{forget_session, mark_forgotten, session_named, trail_files, trail_of};
use crumbtrail_team::{TeamForgetting, plan_team_forgetting, tell_team_to_forget};
use crumbtrail_work::RequestTitles;
use serde::Serialize;

use crate::capture::forget_kept_notes;
use crate::lookup::remembered_record;

#[derive(Clone, Debug)]
pub enum Forget {
    /// A record or a session. A goal takes its checkpoints and dead ends with it.
    Named(String),
    /// What another of the user's machines has forgotten, by the digests of the ids. Nothing in the
    /// work tree is touched.
    Elsewhere(BTreeSet<String>),
    Everything,
}

#[derive(Clone, Debug, Serialize)]
pub struct Forgotten {
    /// False for a preview.
    pub forgotten: bool,
    pub records: Vec<Located>,
    pub sessions: Vec<Ref>,
    /// Goals that one of the sessions' requests had titled, with their new titles.
    pub retitled: Vec<Located>,
    /// How many remembered versions go with them.
    pub versions: usize,
    /// Whether a commit holds one of the files. Git's history is never rewritten.
    pub in_git_history: bool,
    /// Copies in other worktrees, which are not this one's to remove.
    pub other_copies: Vec<String>,
    /// Set if a team server may have any of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<TeamForgetting>,
}

/// The versions of one record: those with its id, at paths that match a pattern.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Past {
    id: String,
    paths: String,
}

/// Unless `confirmed`, only says what would go.
pub fn forget(project: &Project, what: &Forget, confirmed: bool) -> Result<Forgotten> {
    let mut store = Store::open_even_if_off(project, confirmed)?;
    let (records, sessions) = match what {
        Forget::Named(typed) => things_named(&store, typed)?,
        Forget::Elsewhere(digests) => {
            let is_named = |id: &str| digests.contains(&text::digest(id));
            let private = store
                .all_records()
                .filter(|it| it.place.shelf == Shelf::Private)
                .cloned();
            let records = private.chain(store.absent_records(&Default::default())?);
            let sessions = trail_files(project).into_iter().map(|(trail, _)| trail.id);
            (
                records.filter(|it| is_named(it.id())).collect(),
                sessions.filter(|id| is_named(id)).collect(),
            )
        }
        Forget::Everything => {
            let sessions = trail_files(project).into_iter().map(|(trail, _)| trail.id);
            (store.all_records().cloned().collect(), sessions.collect())
        }
    };
    let everything = matches!(what, Forget::Everything);
    let goal = records
        .first()
        .filter(|first| first.place.kind == Kind::Goal)
        .map(Record::id);
    let renamed = earlier_selves(&store, &records)?;
    let known: Vec<_> = records.iter().chain(&renamed).collect();
    let pasts = pasts_of(&store, &known, goal, everything)?;
    let mut versions = Vec::new();
    for Past { id, paths } in &pasts {
        let sql = "SELECT shelf = 'private', path FROM versions WHERE id = ? AND path GLOB ?";
        let place = |row: &rusqlite::Row| {
            let shelf = if row.get(0)? {
                Shelf::Private
            } else {
                Shelf::Shared
            };
            Ok(Place::parse(shelf, row.get_ref(1)?.as_str()?))
        };
        versions.extend(
            store
                .journal
                .rows(sql, [id, paths], place)?
                .into_iter()
                .flatten(),
        );
    }
    let places = known.iter().map(|record| &record.place).chain(&versions);
    let places: BTreeSet<Place> = places.cloned().collect();
    let shared: Vec<_> = places
        .iter()
        .filter(|place| place.shelf == Shelf::Shared)
        .collect();
    let paths: Vec<_> = shared.iter().map(|place| project.display(place)).collect();
    let paths: Vec<_> = if everything {
        vec![SHELF]
    } else {
        paths.iter().map(String::as_str).collect()
    };
    let siblings = store.siblings();
    let copies = siblings
        .iter()
        .flat_map(|shelf| shared.iter().map(|place| shelf.root.join(place.path())));
    let other_copies = copies
        .filter(|path| path.exists())
        .map(|path| path.display().to_string())
        .collect();
    let requests = (!everything && !sessions.is_empty())
        .then(|| RequestTitles::of(sessions.iter().map(|id| trail_of(project, id))));
    let retitled = match &requests {
        Some(requests) => titles::retitle_goals(&mut store, requests)?,
        None => Vec::new(),
    };
    let mut report = Forgotten {
        forgotten: confirmed,
        records: records.iter().map(|record| store.locate(record)).collect(),
        sessions: sessions.iter().map(|id| Ref::to(id)).collect(),
        retitled,
        versions: versions.len(),
        in_git_history: project
            .git()
            .and_then(|git| git.history_has(&paths))
            .unwrap_or(false),
        other_copies,
        team: plan_team_forgetting(
            project,
            &store,
            &places,
            everything,
            confirmed && store.journal.writable,
        )?,
    };
    if !confirmed {
        return Ok(report);
    }
    store.require_journal()?;
    // So that `sync` takes them off the other machines too.
    for id in BTreeSet::from_iter(places.iter().map(Place::id)) {
        mark_forgotten(project, &text::digest(id))?;
    }
    hand_on_marks(&mut store, &places)?;
    // Also where the record has a duplicate that it was hiding.
    for place in &places {
        for (shelf, archived) in [Shelf::Private, Shelf::Shared]
            .map(|s| [(s, false), (s, true)])
            .concat()
        {
            store.set(&place.on(shelf).in_archive(archived), None);
        }
    }
    for copy in store.conflict_copies() {
        if places.iter().any(|place| copy.is_of(place)) {
            store.set(&copy.place, None);
        }
    }
    store.commit_unremembered()?;
    if let Some(requests) = &requests {
        titles::retitle_history(&store, requests)?;
    }
    purge_journal(&store, &pasts, &sessions, everything)?;
    // Closed, since its file is about to go.
    store.index = Index::default();
    purge_data_folder(project, goal, &sessions)?;
    purge_recall(&store, everything)?;
    if everything {
        forget_kept_notes(project)?;
    }
    drop(store);
    report.team = report.team.map(|_| tell_team_to_forget(project));
    Ok(report)
}

/// Marks the records that only a mark on one of those that are `going` has kept on this machine.
fn hand_on_marks(store: &mut Store, going: &BTreeSet<Place>) -> Result {
    let staying = || store.all_records().filter(|it| !going.contains(&it.place));
    let (before, after) = (
        store.sensitive(),
        Sensitive::among(store.project, staying()),
    );
    let goes = |id: &str| going.iter().any(|place| place.id() == id);
    let uncovered = staying()
        .filter(|it| it.goal().is_some_and(goes) && before.covers(it) && !after.covers(it));
    for place in uncovered.map(|it| it.place.clone()).collect::<Vec<_>>() {
        let mut doc = store.doc_to_edit(&place)?;
        doc.set("sensitivity", "sensitive");
        store.put(&place, &doc);
    }
    Ok(())
}

fn purge_data_folder(project: &Project, goal: Option<&str>, sessions: &[String]) -> Result {
    for (trail, _) in trail_files(project) {
        if sessions.contains(&trail.id) {
            forget_session(project, &trail)?;
        } else if let Some(id) = goal {
            trail.scrub(id, |entry| {
                for event in &mut entry.events {
                    if let Event::Briefed { goal, .. } = event {
                        goal.take_if(|goal| goal == id);
                    }
                }
            })?;
        }
    }
    // The next sync fetches what it needs again, and a hand-over's text is only of use for a moment.
    let copies = fs::read_dir(project.data.join(files::SYNC))
        .into_iter()
        .flatten()
        .flatten();
    for folder in copies
        .map(|it| it.path())
        .filter(|it| it.is_dir())
        .chain([project.data.join(files::HANDOVERS)])
    {
        if folder.exists() {
            // Git's objects are read-only, and on some drives of Windows that stops `std`.
            remove_dir_all::remove_dir_all(&folder).map_err(Error::io("remove", &folder))?;
        }
    }
    // The index is rebuilt from what is left. A journal that was set aside cannot be searched,
    // and a killed writer may have left a copy under a temporary name.
    let folders = [
        project.data.clone(),
        project.data.join(files::TRAILS),
        project.shelf(Shelf::Private).root,
        project.shared_shelf(),
    ];
    let folders = folders.iter().filter(|folder| !folder.is_symlink());
    for file in folders
        .filter_map(|folder| fs::read_dir(folder).ok())
        .flatten()
        .flatten()
    {
        let name = file.file_name().to_string_lossy().into_owned();
        let path = file.path();
        if path == project.data.join(files::INDEX) {
            disk::discard(&path).map_err(Error::io("remove", &path))?;
        } else if disk::is_temporary(&name) || name.starts_with(files::INDEX) {
            disk::remove_if_present(&path).map_err(Error::io("remove", &path))?;
        } else if name.starts_with(files::CORRUPT_JOURNAL) {
            // Its name still tells of the loss.
            fs::write(&path, "").map_err(Error::io("empty", &path))?;
        }
    }
    Ok(())
}

fn things_named(store: &Store, typed: &str) -> Result<(Vec<Record>, Vec<String>)> {
    match store.target(typed)? {
        Some(Target { record, item: None }) => Ok((with_its_own(store, &record), Vec::new())),
        Some(_) => Err(Error::Invalid(
            "a task or detour cannot be forgotten alone; drop it, or forget its goal".into(),
        )),
        None => match remembered_record(store, typed)? {
            Some(record) => Ok((with_its_own(store, &record), Vec::new())),
            None => {
                let session = session_named(store.project, typed)?;
                Ok((
                    Vec::new(),
                    vec![session.ok_or_else(|| not_found("record", typed))?],
                ))
            }
        },
    }
}

/// A record and, if it is a goal, its family and the archived notes that keep the files it was imported from.
fn with_its_own(store: &Store, record: &Record) -> Vec<Record> {
    let mut records = store.family(record);
    if record.place.kind == Kind::Goal {
        let notes = store.of_goal(Kind::Note, record.id()).into_iter();
        records.extend(notes.filter(|it| it.place.archived).cloned());
    }
    records
}

/// The `records` under the names that their files had before.
fn earlier_selves(store: &Store, records: &[Record]) -> Result<Vec<Record>> {
    // Forgetting must work where git does not.
    let absent = store.absent_records(&store.shelf_history().unwrap_or_default())?;
    let mut earlier = Vec::new();
    for record in records {
        earlier.extend(
            store
                .earlier_names(record, &absent)?
                .into_iter()
                .flat_map(|old| store.family(old)),
        );
    }
    Ok(earlier)
}

/// Those of `records`, and of what once belonged to `goal`.
fn pasts_of(
    store: &Store,
    records: &[&Record],
    goal: Option<&str>,
    everything: bool,
) -> Result<BTreeSet<Past>> {
    let paths_of = |kind: Kind| format!("*{}/*", kind.folder());
    let past = |kind: Kind, id: String| {
        // Under another kind the id is this record before a move by hand, unless it is there still.
        let is_namesake = |other: Kind| other != kind && store.find(other, &id).is_some();
        let paths = if !everything && Kind::ALL.into_iter().any(is_namesake) {
            paths_of(kind)
        } else {
            "*".to_owned()
        };
        Past { id, paths }
    };
    let present = (records.iter()).map(|record| past(record.place.kind, record.id().into()));
    let mut pasts: BTreeSet<_> = present.collect();
    for kind in Kind::all_that(Kind::follows_goal) {
        let sql = "SELECT DISTINCT id FROM versions WHERE ?3 OR (goal = ?1 AND path GLOB ?2)";
        let values = rusqlite::params![goal, paths_of(kind), everything];
        let members = store.journal.rows(sql, values, |row| row.get(0))?;
        pasts.extend(members.into_iter().map(|id| past(kind, id)));
    }
    Ok(pasts)
}

fn purge_journal(
    store: &Store,
    pasts: &BTreeSet<Past>,
    sessions: &[String],
    everything: bool,
) -> Result {
    let journal = &store.journal;
    journal.make_final()?;
    journal.write(|| {
        for Past { id, paths } in pasts {
            // An operation's summary quotes titles, and it can no longer be undone whole.
            for sql in [
                "UPDATE operations SET summary = 'changed something since forgotten', state = 'final'
                 WHERE id IN (SELECT operation FROM versions WHERE id = ?1 AND path GLOB ?2)",
                "DELETE FROM seen
                 WHERE version IN (SELECT number FROM versions WHERE id = ?1 AND path GLOB ?2)",
                "DELETE FROM versions WHERE id = ?1 AND path GLOB ?2",
                "DELETE FROM visits WHERE goal = ?1 AND 'goals/' GLOB ?2",
                "DELETE FROM sessions WHERE goal = ?1 AND 'goals/' GLOB ?2",
            ] {
                journal.execute(sql, [id, paths])?;
            }
            journal.execute("UPDATE sessions SET notice = NULL WHERE instr(notice, ?)", [id])?;
        }
        for session in sessions {
            journal.execute("DELETE FROM sessions WHERE id = ?", [session])?;
            journal.execute("UPDATE operations SET session = '' WHERE session = ?", [session])?;
        }
        if everything { for table in ["sessions", "visits", "trusted_rules", "foreign_texts"].iter() {
            journal.execute(&format!("DELETE FROM {table}"), [])?;
        } }
        let sql = "DELETE FROM operations WHERE id NOT IN (SELECT operation FROM versions WHERE operation NOT NULL)";
        journal.execute(sql, [])
    })?;
    Ok(journal.db.execute_batch("VACUUM")?)
}
