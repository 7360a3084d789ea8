//! Moving records between the private and the shared shelf.

use std::collections::HashSet;

use crumbtrail_core::{Changed, Record, Sensitive, Store, Undo, titled};
use crumbtrail_core::{Error, Project, Result, Shelf, not_found};
use crumbtrail_model::Kind;
use crumbtrail_model::doc::Problem;
use crumbtrail_model::text;

use crate::quoted_title;

/// The records to move.
#[derive(Clone, Copy, Debug)]
pub enum Chosen<'a> {
    Named(&'a [String]),
    /// All of a kind that are not in the archive, and that nothing keeps private.
    All(Kind),
}

/// A goal moves with its checkpoints and dead ends, and they only with it. All move, or none.
pub fn move_to(project: &Project, shelf: Shelf, chosen: Chosen) -> Result<Changed> {
    let mut store = Store::open_to_write(project)?;
    let sensitive = store.sensitive();
    let (mut named, mut held_back) = (Vec::<Record>::new(), 0);
    match chosen {
        Chosen::Named(refs) => {
            for typed in refs {
                let target = store
                    .target(typed)?
                    .ok_or_else(|| not_found("record", typed))?;
                if named.iter().all(|other| other.place != target.record.place) {
                    named.push(target.record);
                }
            }
        }
        Chosen::All(kind) => {
            let all = store.records(kind).iter();
            for record in all.filter(|record| !record.place.archived && record.place.shelf != shelf)
            {
                match refuse_obstacles(&store, &sensitive, record, shelf) {
                    Ok(()) => named.push(record.clone()),
                    Err(_) => held_back += 1,
                }
            }
        }
    }
    if shelf == Shelf::Shared && !project.is_initialised() {
        return Err(Error::NotInitialised);
    }
    // So that what follows a goal finds it moved.
    named.sort_by_key(|record| record.place.kind != Kind::Goal);
    let mut records = Vec::new();
    for record in &named {
        records.extend(move_family(&mut store, &sensitive, record, shelf)?);
    }
    let word = shelf.word();
    let mut summary = match (&named[..], records.len()) {
        ([one], 0) => format!("{} is already {word}", titled(&one.summary.title)),
        ([one], _) => {
            let now = records.iter().find(|it| it.id() == one.id()).unwrap_or(one);
            format!("made {} {word}", titled(&now.summary.title))
        }
        (_, 0) => format!("there is nothing to make {word}"),
        _ => format!("made {} {word}", text::count(records.len(), "record")),
    };
    crumbtrail_notes::commit(&mut store, &summary, Undo::Allowed)?;
    if held_back > 0 {
        let count = text::count(held_back, "record");
        summary += &format!("; a mark or a secret keeps {count} private");
    }
    let left_shared = if shelf == Shelf::Private {
        &records[..]
    } else {
        &[]
    }
    .iter();
    let left_shared: Vec<_> = left_shared
        .map(|moved| project.display(&moved.place.on(Shelf::Shared)))
        .collect();
    let paths: Vec<_> = left_shared.iter().map(String::as_str).collect();
    // A command line holds only so many.
    let has = |paths| project.git().and_then(|git| git.history_has(paths)) == Some(true);
    if paths.chunks(100).any(has) {
        summary += if named.len() == 1 {
            "; git's history still holds it"
        } else {
            "; git's history still holds what was committed"
        };
    }
    let records = records.iter().map(|moved| store.locate(moved)).collect();
    Ok(Changed { summary, records })
}

/// The secret or mark that keeps a record out of the repository.
fn obstacle(sensitive: &Sensitive, record: &Record) -> Option<Problem> {
    (record.summary.secrets.first().cloned()).or_else(|| sensitive.reason(record))
}

/// How many private records `share` would refuse, for their own sake or their family's.
pub fn count_unshareable(store: &Store) -> usize {
    fn head(record: &Record) -> &str {
        let goal = record.summary.goal.as_deref();
        match goal {
            Some(goal) if record.place.kind.follows_goal() => goal,
            _ => record.id(),
        }
    }
    let private = || (store.all_records()).filter(|record| record.place.shelf == Shelf::Private);
    let sensitive = store.sensitive();
    let held = private().filter(|record| obstacle(&sensitive, record).is_some());
    let held: HashSet<_> = held.map(head).collect();
    private()
        .filter(|record| held.contains(head(record)))
        .count()
}

fn refuse_obstacles(store: &Store, sensitive: &Sensitive, record: &Record, shelf: Shelf) -> Result {
    // The record that has the mark is named first, since that is the one to edit.
    let mut family = store.family(record);
    family.sort_by_key(|member| member.summary.mark.is_none());
    for member in family {
        if shelf == Shelf::Shared
            && let Some(obstacle) = obstacle(sensitive, &member)
        {
            let place = format!("{}:{}", store.project.display(&member.place), obstacle.line);
            return Err(Error::Refused(format!(
                "{place} {}; remove it before sharing",
                obstacle.message
            )));
        }
    }
    Ok(())
}

/// Returns those that moved, in their new places.
fn move_family(
    store: &mut Store,
    sensitive: &Sensitive,
    record: &Record,
    shelf: Shelf,
) -> Result<Vec<Record>> {
    let goal = (record.summary.goal.as_ref()).and_then(|id| store.find(Kind::Goal, id));
    if let Some(goal) =
        goal.filter(|goal| record.place.kind.follows_goal() && goal.place.shelf != shelf)
    {
        let noun = record.place.kind.noun();
        return Err(Error::Refused(format!(
            "a {noun} lives on its goal's shelf; move {} instead",
            goal.reference()
        )));
    }
    refuse_obstacles(store, sensitive, record, shelf)?;
    let mut moved = Vec::new();
    for member in store.family(record) {
        let (from, to) = (member.place.on(shelf.other()), member.place.on(shelf));
        if store.bytes(&from)?.is_some() {
            store.relocate(&from, &to)?;
            if to.kind == Kind::Goal
                && shelf == Shelf::Shared
                && quoted_title::is_marked(&store.doc(&to)?)
            {
                let mut doc = store.doc_to_edit(&to)?;
                quoted_title::remove(&mut doc);
                store.put(&to, &doc);
            }
            moved.extend(store.find(to.kind, to.id()).cloned());
        }
        for copy in store.conflict_copies().iter().filter(|it| it.is_of(&to)) {
            store.relocate(&copy.place, &copy.place.on(shelf))?;
        }
    }
    Ok(moved)
}
