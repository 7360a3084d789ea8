//! `resume CONTEXT`: the brief about the work that a few words describe.

use crumbtrail_core::{Project, Result};
use crumbtrail_core::{Store, retry_if_corrupt};
use crumbtrail_model::brief::{Brief, Focus, Quoted};
use crumbtrail_model::{Checkpoint, Goal, Kind};
use crumbtrail_sessions::{catch_up_with, other_holder};
use crumbtrail_work::{Choice, Selector, brief_about, rules_in_force};
use jiff::Timestamp;

use crate::catalogue::open_catalogue;
use crate::library::Library;
use crate::memory::Memory;
use crate::search::prepare_search;
use crate::sources::{File, Scope, by_goal, work_elsewhere};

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

/// The brief about the goal that fits `context` best, on any branch and even if it is finished;
/// failing that, about a session's unsaved work.
pub fn resume_from(project: &Project, context: &str) -> Result<Recollection> {
    let mut found = retry_if_corrupt(|| relevant_work(project, context))?;
    let Some(best) = found.memories.first() else {
        return Ok(found);
    };
    let store = Store::open(project)?;
    let (selector, id) = (Selector::catch_up(&store), best.reference.id.as_str());
    let goal = match best.kind {
        Some(_) => Some(id),
        None => store.sessions.goal_of(id),
    };
    found.brief = match (goal.and_then(|id| store.find(Kind::Goal, id)), best.kind) {
        (Some(goal), _) => {
            if store.own_goal().is_none_or(|own| own.id() != goal.id()) {
                let reference = goal.reference();
                let notice = format!("To save to this goal, name it: {reference}");
                found.notices.push(notice);
            }
            Some(brief_about(&selector, &selector.about(goal))?)
        }
        (None, Some(_)) => brief_from_elsewhere(&store, id)?,
        (None, None) => {
            let brief = |session| {
                brief_about(
                    &selector,
                    &Choice {
                        trails: vec![(&session, Timestamp::MIN)],
                        ..Choice::default()
                    },
                )
            };
            catch_up_with(project, id).map(brief).transpose()?
        }
    };
    Ok(found)
}

fn relevant_work(project: &Project, context: &str) -> Result<Recollection> {
    let (mut library, query, notices) = prepare_search(project, context, &[], || {
        let mut library = Library::of(vec![open_catalogue(project, Scope::Everything, None)?]);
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

/// The brief about a shared goal that this worktree lacks, from its files as last seen.
fn brief_from_elsewhere(store: &Store, id: &str) -> Result<Option<Brief>> {
    let away = work_elsewhere(store);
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
        foreign: store.is_foreign(file.record()),
    };
    let plan = Goal::read(id, &File::Away(goal).doc(store)?);
    let checkpoint = saved.map(|file| file.doc(store)).transpose()?;
    let checkpoint = checkpoint.as_ref().map(Checkpoint::read);
    let mut foreign = plan.statements();
    foreign.extend(checkpoint.iter().flat_map(Checkpoint::statements));
    foreign.retain(|text| store.journal.is_foreign_text(text));
    let branch = goal.branch_name();
    Ok(Some(Brief {
        focus: Some(Focus {
            checkpoint,
            next_task: plan.next_task(&|other| store.is_open(other)).cloned(),
            waits_on: Vec::new(),
            claimed_by: other_holder(store, id),
            foreign,
            goal: plan,
        }),
        branch: store.project.branch.clone(),
        rules: rules_in_force(store),
        dead_ends: members(Kind::DeadEnd)
            .into_iter()
            .rev()
            .map(quoted)
            .collect(),
        warnings: vec![format!(
            "this goal's files are not here; work on it on {branch}"
        )],
        now: store.project.now(),
        ..Brief::default()
    }))
}
