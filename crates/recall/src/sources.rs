//! Everything that recall can find in a project at this moment, listed without opening a record.

use crumbtrail_core::{Elsewhere, Record, Result, Sensitive, Store, Superseded, time};
use crumbtrail_embed::Prior;
use crumbtrail_model::{Doc, Kind, Status};
use crumbtrail_sessions::{TrailFile, trail_files};
use crumbtrail_work::sessions_near;
use hashbrown::{HashMap, HashSet};
use jiff::Timestamp;

use crate::models::Models;

/// The kinds that a goal's text is made of.
const WORK: [Kind; 3] = [Kind::Goal, Kind::Checkpoint, Kind::DeadEnd];

/// What a search is among.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Everything,
    /// Goals as they stand, and dead ends: what is worth an interruption.
    Work,
    DeadEnds,
}

/// What a hit on a source stands for. It can change while the source's text does not.
#[derive(Clone, Debug)]
pub struct Subject {
    /// A checkpoint's is its goal's.
    pub id: String,
    /// `None` for a session.
    pub kind: Option<Kind>,
    pub prior: Prior,
    /// Why it ranks lower, or is not open here.
    pub label: Option<String>,
    pub at: Timestamp,
    /// For a dead end, the goal that is ranked with it and whose text includes its own.
    pub part_of: Option<String>,
    /// Its text may not leave the machine.
    pub is_sensitive: bool,
}

pub struct Source<'s> {
    /// Changes whenever its text may have.
    pub stamp: String,
    pub subject: Subject,
    pub origin: Origin<'s>,
}

pub enum Origin<'s> {
    /// A goal with its newest checkpoint, or with that of one more branch.
    Goal {
        goal: File<'s>,
        checkpoint: Option<File<'s>>,
        dead_ends: Vec<File<'s>>,
        /// The plan is indexed once, however many checkpoints there are.
        with_plan: bool,
    },
    /// What the journal's version `old` of a goal or checkpoint said, and `new` no longer does.
    Change {
        old: i64,
        new: i64,
    },
    Card(File<'s>),
    Trail(TrailFile),
}

/// A record on one of this worktree's shelves, or as it was last seen on another branch.
#[derive(Clone, Copy)]
pub enum File<'s> {
    Here(&'s Record),
    Away(&'s Elsewhere),
}

impl<'s> File<'s> {
    pub fn record(self) -> &'s Record {
        match self {
            Self::Here(record) => record,
            Self::Away(away) => &away.record,
        }
    }

    pub fn doc(self, store: &Store) -> Result<Doc> {
        match self {
            Self::Here(record) => store.doc(&record.place),
            Self::Away(away) => Ok(Doc::from_bytes(&away.content)),
        }
    }

    /// The shelf is part of it, since that decides whose text it is.
    fn stamp(self) -> String {
        let Record { place, hash, .. } = self.record();
        [place.kind.folder(), place.id(), place.shelf.word(), hash].join("/")
    }

    fn subject(self, sensitive: &Sensitive) -> Subject {
        let record = self.record();
        let closed = record.summary.status.filter(|status| !status.is_open());
        let closed = closed.or(record.place.archived.then_some(Status::Archived));
        let away = match self {
            Self::Here(_) => None,
            Self::Away(away) => Some(away.branch.as_deref().unwrap_or("another worktree")),
        };
        Subject {
            id: record.id().to_owned(),
            kind: Some(record.place.kind),
            prior: closed.map_or(Prior::Current, |_| Prior::Finished),
            label: (closed.map(|status| status.word().to_owned()))
                .or(away.map(|branch| format!("on {branch}"))),
            at: record.at(),
            part_of: None,
            is_sensitive: sensitive.covers(record),
        }
    }
}

/// The shared goals that only another branch or worktree has, and what belongs to them.
pub fn work_elsewhere(store: &Store) -> Vec<Elsewhere> {
    if store.project.worktree.is_none() {
        return Vec::new();
    }
    let mut away = store.elsewhere(Kind::Goal);
    if !away.is_empty() {
        away.extend(store.elsewhere(Kind::Checkpoint));
        away.extend(store.elsewhere(Kind::DeadEnd));
    }
    away
}

pub fn list_sources<'s>(
    store: &'s Store,
    away: &'s [Elsewhere],
    scope: Scope,
) -> Result<Vec<Source<'s>>> {
    let files = |kind| {
        let away = away.iter().filter(|away| away.record.place.kind == kind);
        let here = store.records(kind).iter().map(File::Here);
        here.chain(away.map(File::Away)).collect::<Vec<_>>()
    };
    let all = WORK.into_iter().flat_map(files).map(|file| file.record());
    let sensitive = &Sensitive::among(store.project, all);
    let mut sources;
    match scope {
        Scope::DeadEnds => sources = card_sources(store, sensitive, &files(Kind::DeadEnd)),
        Scope::Work => {
            let [plans, checkpoints, dead_ends] = WORK.map(files);
            sources = goals(sensitive, &plans, &checkpoints, &dead_ends);
            sources.extend(card_sources(store, sensitive, &dead_ends));
        }
        Scope::Everything => {
            store.refresh_all();
            sources = work_sources(store, sensitive, WORK.map(files));
            let history = history_sources(store, &sources)?;
            let trails = trail_sources(store, &sources);
            sources.extend(history.into_iter().chain(trails));
            for kind in Kind::ALL.into_iter().filter(|kind| !WORK.contains(kind)) {
                sources.extend(card_sources(store, sensitive, &files(kind)));
            }
        }
    }
    Ok(sources)
}

/// Goals, and dead ends as parts of them.
fn work_sources<'s>(
    store: &Store,
    sensitive: &Sensitive,
    files: [Vec<File<'s>>; 3],
) -> Vec<Source<'s>> {
    let [plans, checkpoints, dead_ends] = &files;
    let mut sources = goals(sensitive, plans, checkpoints, dead_ends);
    let goals: HashSet<&str> = plans.iter().map(|goal| goal.record().id()).collect();
    for (mut source, file) in card_sources(store, sensitive, dead_ends)
        .into_iter()
        .zip(dead_ends)
    {
        let goal = goal_of(file.record());
        source.subject.part_of = goal.filter(|goal| goals.contains(goal)).map(str::to_owned);

        sources.push(source);
    }
    sources
}

fn card_sources<'s>(store: &Store, sensitive: &Sensitive, cards: &[File<'s>]) -> Vec<Source<'s>> {
    let superseded = Superseded::by_any_of(cards.iter().map(|card| card.record()));
    let source = |&card: &File<'s>| {
        let (record, mut subject, mut stamp) =
            (card.record(), card.subject(sensitive), card.stamp());
        if superseded.contains(&record.place) {
            (subject.prior, subject.label) = (Prior::Superseded, Some("superseded".into()));
        }
        // `rule trust` changes whose text a rule is, and not its file.
        if record.place.kind == Kind::Rule && store.is_foreign(record) {
            stamp += "/foreign";
        }
        Source {
            stamp,
            subject,
            origin: Origin::Card(card),
        }
    };
    cards.iter().map(source).collect()
}

/// Each step from one version of a goal in `work`, or of its checkpoint, to the next.
fn history_sources<'s>(store: &Store, work: &[Source]) -> Result<Vec<Source<'s>>> {
    let subjects = work.iter().map(|source| &source.subject);
    let goals = subjects.filter(|subject| subject.kind == Some(Kind::Goal));
    let goals: HashMap<&str, &Subject> = goals.map(|goal| (goal.id.as_str(), goal)).collect();
    // A record with one version has no history, and an index tells that without reading it.
    let sql = "SELECT number, id, iif(path GLOB '*goals/*', id, goal), at, hash FROM versions
               WHERE id IN (SELECT id FROM versions GROUP BY id HAVING count(*) > 1)
                   AND (path GLOB '*goals/*' OR path GLOB '*checkpoints/*') AND hash != ''
               ORDER BY number";
    let versions = store.journal.rows(sql, [], |row| {
        let at = time(row, 3)?;
        Ok((row.get(0)?, row.get(1)?, row.get(2)?, at, row.get(4)?))
    })?;
    let mut latest: HashMap<String, (i64, Timestamp, String)> = HashMap::new();
    let step = |(new, id, goal, at, hash): (i64, String, Option<String>, Timestamp, String)| {
        let (old, at, old_hash) = latest.insert(id, (new, at, hash.clone()))?;
        let goal = goals.get(goal?.as_str())?;
        Some(Source {
            // Numbers start over in a journal that replaces a corrupt one, and `forget` can change a version.
            stamp: format!("versions/{new}/{old_hash}/{hash}"),
            subject: Subject {
                id: goal.id.clone(),
                kind: Some(Kind::Goal),
                prior: Prior::Superseded,
                label: Some("earlier version".into()),
                at,
                part_of: None,
                is_sensitive: goal.is_sensitive,
            },
            origin: Origin::Change { old, new },
        })
    };
    Ok(versions.into_iter().filter_map(step).collect())
}

/// Every session but the one that asks, whose trail holds the very question.
///
/// Its text stays on the machine unless the user lets conversations go to the embedder, and it
/// has not worked on a goal in `work` that is marked as sensitive.
fn trail_sources<'s>(store: &Store, work: &[Source]) -> Vec<Source<'s>> {
    let may_leave =
        Models::of(&store.project.env).sends_conversations() && !store.project.is_sensitive();
    let subjects = work.iter().map(|source| &source.subject);
    let marked = subjects.filter(|it| may_leave && it.is_sensitive && it.kind == Some(Kind::Goal));
    let marked: HashSet<_> = marked
        .flat_map(|goal| sessions_near(store, &goal.id))
        .collect();
    let trails = trail_files(store.project).into_iter();
    let others = trails.filter(|(trail, _)| trail.id != store.project.session.id);
    let sources = others.filter_map(|(trail, at)| {
        Some(Source {
            // Its files only grow or are condensed, while its time moves with every heartbeat.
            stamp: format!(
                "trails/{}/{}/{}",
                trail.id,
                trail.path.metadata().ok()?.len(),
                trail
                    .conversation()
                    .path
                    .metadata()
                    .map_or(0, |file| file.len())
            ),
            subject: Subject {
                id: trail.id.clone(),
                kind: None,
                prior: Prior::Finished,
                label: None,
                at,
                part_of: None,
                is_sensitive: !may_leave || marked.contains(&trail.id),
            },
            origin: Origin::Trail(trail),
        })
    });
    sources.collect()
}

/// The goal whose text includes this record's.
fn goal_of(record: &Record) -> Option<&str> {
    if record.place.kind.follows_goal() {
        record.summary.goal.as_deref()
    } else {
        None
    }
}

fn goals<'s>(
    sensitive: &Sensitive,
    goals: &[File<'s>],
    checkpoints: &[File<'s>],
    dead_ends: &[File<'s>],
) -> Vec<Source<'s>> {
    let (mut checkpoints, mut dead_ends) = (by_goal(checkpoints), by_goal(dead_ends));
    let mut sources = Vec::new();
    for &goal in goals {
        let id = goal.record().id();
        let mut dead_ends = dead_ends.remove(id).unwrap_or_default();
        let mut saved = checkpoints.remove(id).unwrap_or_default();
        let newest = saved.pop();
        for (nth, checkpoint) in [newest]
            .into_iter()
            .chain(saved.into_iter().map(Some))
            .enumerate()
        {
            let mut subject = goal.subject(sensitive);
            if let Some(record) = checkpoint.map(File::record) {
                subject.at = record.at();
                if record.place.archived && subject.prior == Prior::Current {
                    (subject.prior, subject.label) =
                        (Prior::Finished, Some("archived part".into()));
                }
            }
            let (dead_ends, with_plan) = (std::mem::take(&mut dead_ends), nth == 0);
            let mut stamp = goal.stamp() + if with_plan { "/plan" } else { "" };
            for part in checkpoint.iter().chain(&dead_ends) {
                stamp.extend(["/", &part.record().hash]);
            }
            let origin = Origin::Goal {
                goal,
                checkpoint,
                dead_ends,
                with_plan,
            };
            sources.push(Source {
                stamp,
                subject,
                origin,
            });
        }
    }
    sources
}

/// Each goal's files: archived ones first, then from the oldest to the newest.
pub fn by_goal<'s>(files: &[File<'s>]) -> HashMap<&'s str, Vec<File<'s>>> {
    let mut files = files.to_vec();
    files.sort_by_key(|file| (!file.record().place.archived, file.record().summary.at));
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for file in files {
        if let Some(goal) = &file.record().summary.goal {
            groups.entry(goal.as_str()).or_default().push(file);
        }
    }
    groups
}
