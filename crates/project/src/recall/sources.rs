//! Everything that recall can find in a project at this moment, listed without opening a record.

use crumbtrail_model::doc::Doc;
use crumbtrail_model::goal::Status;
use crumbtrail_model::record::Kind;
use crumbtrail_recall::Prior;
use hashbrown::{HashMap, HashSet};
use jiff::Timestamp;

use crate::Result;
use crate::sessions::TrailFile;
use crate::store::{Elsewhere, Record, Store};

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

    fn subject(self) -> Subject {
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
            is_sensitive: false,
        }
    }
}

impl Store<'_> {
    /// The shared goals that only another branch or worktree has, and what belongs to them.
    pub(super) fn work_elsewhere(&self) -> Vec<Elsewhere> {
        if self.project.worktree.is_none() {
            return Vec::new();
        }
        let mut away = self.elsewhere(Kind::Goal);
        if !away.is_empty() {
            away.extend(self.elsewhere(Kind::Checkpoint));
            away.extend(self.elsewhere(Kind::DeadEnd));
        }
        away
    }

    pub(super) fn sources<'s>(
        &'s self,
        away: &'s [Elsewhere],
        scope: Scope,
    ) -> Result<Vec<Source<'s>>> {
        let files = |kind| {
            let away = away
                .iter()
                .filter(move |away| away.record.place.kind == kind);
            let here = self.records(kind).iter().map(File::Here);
            here.chain(away.map(File::Away)).collect::<Vec<_>>()
        };
        let dead_ends = files(Kind::DeadEnd);
        let mut sources = Vec::new();
        if scope != Scope::DeadEnds {
            sources = goals(&files(Kind::Goal), &files(Kind::Checkpoint), &dead_ends);
        }
        let mut ruled_out: Vec<_> = self.cards(&dead_ends).collect();
        // Only the widest scope is ever embedded by a server, so only there do marks count.
        let mut marked = HashSet::new();
        if scope == Scope::Everything {
            let history = {
                let goals: HashSet<&str> = sources.iter().map(|goal| &*goal.subject.id).collect();
                for (source, file) in ruled_out.iter_mut().zip(&dead_ends) {
                    let goal = file.record().summary.goal.clone();
                    source.subject.part_of = goal.filter(|goal| goals.contains(goal.as_str()));
                }
                self.history(&goals)?
            };
            sources.extend(history);
            sources.extend(self.trails());
            for kind in Kind::ALL {
                let files = files(kind);
                // A goal's text takes in its checkpoints and dead ends, so a mark on one covers all.
                let records = files.iter().map(|file| file.record());
                for record in records.filter(|record| record.summary.mark.is_some()) {
                    marked.extend([record.id()].into_iter().chain(goal_of(record)));
                }
                if !matches!(kind, Kind::Goal | Kind::Checkpoint | Kind::DeadEnd) {
                    sources.extend(self.cards(&files));
                }
            }
        }
        sources.extend(ruled_out);
        let is_all_sensitive = self.project.is_sensitive();
        if is_all_sensitive || !marked.is_empty() {
            for Source {
                subject, origin, ..
            } in &mut sources
            {
                let goal = match origin {
                    Origin::Card(card) => goal_of(card.record()),
                    _ => None,
                };
                let mut ids = [subject.id.as_str()].into_iter().chain(goal);
                subject.is_sensitive = is_all_sensitive || ids.any(|id| marked.contains(id));
            }
        }
        Ok(sources)
    }

    fn cards<'s>(&self, cards: &[File<'s>]) -> impl Iterator<Item = Source<'s>> {
        let links = cards.iter().flat_map(|card| &card.record().summary.links);
        let superseded: HashSet<&str> = links.map(String::as_str).collect();
        let source = move |&card: &File<'s>| {
            let (record, mut subject, mut stamp) = (card.record(), card.subject(), card.stamp());
            if superseded.contains(record.id()) {
                (subject.prior, subject.label) = (Prior::Superseded, Some("superseded".into()));
            }
            // `rule trust` changes whose text a rule is, and not its file.
            if record.place.kind == Kind::Rule && self.is_foreign(record) {
                stamp += "/foreign";
            }
            Source {
                stamp,
                subject,
                origin: Origin::Card(card),
            }
        };
        cards.iter().map(source)
    }

    /// Each step from one version of these goals, or of a checkpoint of theirs, to the next.
    fn history<'s>(&self, goals: &HashSet<&str>) -> Result<Vec<Source<'s>>> {
        // A record with one version has no history, and an index tells that without reading it.
        let sql = "SELECT number, id, iif(path GLOB '*goals/*', id, goal), at FROM versions
                   WHERE id IN (SELECT id FROM versions GROUP BY id HAVING count(*) > 1)
                       AND (path GLOB '*goals/*' OR path GLOB '*checkpoints/*') AND hash != ''
                   ORDER BY number";
        let versions = self.journal.rows(sql, [], |row| {
            let at = crate::store::time(row, 3)?;
            Ok((row.get(0)?, row.get(1)?, row.get(2)?, at))
        })?;
        let mut latest: HashMap<String, (i64, Timestamp)> = HashMap::new();
        let step = |(new, id, goal, at): (i64, String, Option<String>, Timestamp)| {
            let (old, at) = latest.insert(id, (new, at))?;
            let goal = goal.filter(|goal| goals.contains(goal.as_str()))?;
            Some(Source {
                // Numbers start over in a journal that replaces a ruined one.
                stamp: format!("versions/{old}/{new}/{}", at.as_microsecond()),
                subject: Subject {
                    id: goal,
                    kind: Some(Kind::Goal),
                    prior: Prior::Superseded,
                    label: Some("earlier version".into()),
                    at,
                    part_of: None,
                    is_sensitive: false,
                },
                origin: Origin::Change { old, new },
            })
        };
        Ok(versions.into_iter().filter_map(step).collect())
    }

    /// Every session but the one that asks, whose trail holds the very question.
    fn trails<'s>(&self) -> impl Iterator<Item = Source<'s>> {
        let trails = self.project.trail_files().into_iter();
        let others = trails.filter(|(trail, _)| trail.id != self.project.session.id);
        others.filter_map(|(trail, at)| {
            Some(Source {
                // A trail only grows or is condensed, while its time moves with every heartbeat.
                stamp: format!("trails/{}/{}", trail.id, trail.path.metadata().ok()?.len()),
                subject: Subject {
                    id: trail.id.clone(),
                    kind: None,
                    prior: Prior::Finished,
                    label: None,
                    at,
                    part_of: None,
                    is_sensitive: false,
                },
                origin: Origin::Trail(trail),
            })
        })
    }
}

/// The goal whose text includes this record's.
fn goal_of(record: &Record) -> Option<&str> {
    let is_part = matches!(record.place.kind, Kind::Checkpoint | Kind::DeadEnd);
    record.summary.goal.as_deref().filter(|_| is_part)
}

fn goals<'s>(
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
            let mut subject = goal.subject();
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
