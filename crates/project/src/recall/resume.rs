//! `resume CONTEXT`: the brief about the work that a few words describe.

use crumbtrail_model::brief::{Brief, Focus, Quoted};
use crumbtrail_model::checkpoint::Checkpoint;
use crumbtrail_model::goal::Goal;
use crumbtrail_model::record::Kind;
use jiff::Timestamp;

use super::Memory;
use super::library::Library;
use super::sources::{File, Scope, by_goal};
use crate::resume::{Choice, Survey};
use crate::store::Store;
use crate::store::despite_ruin;
use crate::{Project, Result};

/// How many of the best hits are considered.
const CANDIDATES: usize = 5;

#[derive(Clone, Debug, Default)]
pub struct Recollection {
    /// `None` if nothing is relevant.
    pub brief: Option<Brief>,
    /// The relevant goals, or else sessions, best first. The brief is about the first.
    pub memories: Vec<Memory>,
    pub notices: Vec<String>,
}

impl Project {
    /// The brief about the goal that fits `context` best, on any branch and even if it is finished;
    /// failing that, about a session's unsaved work.
    pub fn resume_from(&self, context: &str) -> Result<Recollection> {
        let mut found = despite_ruin(|| self.relevant_work(context))?;
        let Some(best) = found.memories.first() else {
            return Ok(found);
        };
        let store = Store::read(self)?;
        let (survey, id) = (Survey::new(&store), best.reference.id.as_str());
        let goal = match best.kind {
            Some(_) => Some(id),
            None => store.ledger.goal_of(id),
        };
        found.brief = match (goal.and_then(|id| store.find(Kind::Goal, id)), best.kind) {
            (Some(goal), _) => {
                if store.own_goal().is_none_or(|own| own.id() != goal.id()) {
                    let reference = goal.reference();
                    let notice = format!("To save to this goal, name it: {reference}");
                    found.notices.push(notice);
                }
                Some(survey.brief(&survey.about(goal))?)
            }
            (None, Some(_)) => store.brief_from_elsewhere(id)?,
            (None, None) => {
                let brief = |seen| {
                    survey.brief(&Choice {
                        trails: vec![(&seen, Timestamp::MIN)],
                        ..Choice::default()
                    })
                };
                self.seen(id).map(brief).transpose()?
            }
        };
        Ok(found)
    }

    fn relevant_work(&self, context: &str) -> Result<Recollection> {
        let (mut library, query, notices) = self.prepare(context, &[], || {
            let mut library = Library::of(vec![self.catalogue(Scope::Everything, None)?]);
            library.retain(|subject| matches!(subject.kind, Some(Kind::Goal) | None));
            Ok(library)
        })?;
        // What was observed never displaces what was stated, so sessions are only asked after goals.
        let mut memories = library.convincing(Some(Kind::Goal), &query, CANDIDATES)?;
        if memories.is_empty() {
            memories = library.convincing(None, &query, CANDIDATES)?;
        }
        Ok(Recollection {
            brief: None,
            memories,
            notices,
        })
    }
}

impl Store<'_> {
    /// The brief about a shared goal that this worktree lacks, from its files as last seen.
    fn brief_from_elsewhere(&self, id: &str) -> Result<Option<Brief>> {
        let away = self.work_elsewhere();
        let Some(goal) = away.iter().find(|away| away.record.id() == id) else {
            return Ok(None);
        };
        let members = |kind| {
            let files = away.iter().filter(|away| away.record.place.kind == kind);
            let files: Vec<_> = files.map(File::Away).collect();
            by_goal(&files).remove(id).unwrap_or_default()
        };
        let saved = members(Kind::Checkpoint).pop();
        let quoted = |file: File| Quoted {
            reference: file.record().reference(),
            text: file.record().summary.line.clone(),
            foreign: self.is_foreign(file.record()),
        };
        let plan = Goal::read(id, &File::Away(goal).doc(self)?);
        let checkpoint = saved.map(|file| file.doc(self)).transpose()?;
        let checkpoint = checkpoint.as_ref().map(Checkpoint::read);
        let mut foreign = plan.statements();
        foreign.extend(checkpoint.iter().flat_map(Checkpoint::statements));
        foreign.retain(|text| self.journal.is_foreign_text(text));
        let branch = goal.branch_name();
        Ok(Some(Brief {
            focus: Some(Focus {
                checkpoint,
                next_task: plan.next_task(&|other| self.is_open(other)).cloned(),
                waits_on: Vec::new(),
                claimed_by: self.rival(id),
                foreign,
                goal: plan,
            }),
            branch: self.project.branch.clone(),
            rules: self.rules(),
            dead_ends: members(Kind::DeadEnd)
                .into_iter()
                .rev()
                .map(quoted)
                .collect(),
            warnings: vec![format!(
                "this goal's files are not here; work on it on {branch}"
            )],
            now: self.project.now(),
            ..Brief::default()
        }))
    }
}
