//! `recall --team` and `resume --team`: the server's memories, in the forms of the local ones.
//!
//! Others wrote them, so all of it is quoted and attributed, and none of it is stored here.

use crumbtrail_core::Store;
use crumbtrail_core::{Error, Project, Result};
use crumbtrail_model::brief::{Brief, Focus, Quoted};
use crumbtrail_model::team::{self, MAX_CONTEXT_CHARS, MAX_LIMIT, Retrieved, States, Stored};
use crumbtrail_model::{Checkpoint, Doc, Goal, Kind, Ref, Status, frame, text};
use crumbtrail_recall::{Field, Memory, Recalled, Recollection, fact};
use crumbtrail_work::rules_in_force;
use jiff::Timestamp;

use crate::client::Timeouts;
use crate::forget::team_record;
use crate::login::client_for;

/// How many of the best goals are considered.
const CANDIDATES: usize = 5;

pub fn recall_from_team(project: &Project, query: &str, limit: usize) -> Result<Recalled> {
    let hits = ask_team(project, query, limit, false)?;
    Ok(Recalled {
        hits: hits.iter().map(memory).collect(),
        notices: Vec::new(),
    })
}

/// The brief about the team's goal that fits `context` best.
pub fn resume_from_team(project: &Project, context: &str) -> Result<Recollection> {
    let mut hits = ask_team(project, context, CANDIDATES, true)?;
    hits.retain(|hit| !hit.weak);
    let best = hits.first().map(|best| &best.stored.memory.record_id);
    Ok(Recollection {
        brief: best
            .map(|goal| resume_team(project, Some(goal)))
            .transpose()?,
        memories: hits.iter().map(memory).collect(),
        notices: Vec::new(),
    })
}

/// The brief about one of the team's goals, else about its latest open one, on this branch first.
pub fn resume_team(project: &Project, goal: Option<&str>) -> Result<Brief> {
    let client = client_for(project, Timeouts::QUESTION)?;
    let stored = match goal {
        Some(typed) => Some(team_record(project, &client, typed)?),
        None => {
            let open = client.ask(&States {
                open_only: true,
                ..States::default()
            })?;
            let is_here =
                |stored: &&Stored| Some(&stored.memory.details.branch) == project.branch.as_ref();
            open.memories
                .iter()
                .find(is_here)
                .or(open.memories.first())
                .cloned()
        }
    };
    match stored {
        None => Ok(Brief::default()),
        Some(stored) if stored.memory.kind == Kind::Goal => team_brief(project, &stored),
        Some(Stored { memory, .. }) => Err(Error::Invalid(format!(
            "{} is no goal",
            Ref::to(&memory.record_id)
        ))),
    }
}

fn ask_team(
    project: &Project,
    query: &str,
    limit: usize,
    goals_only: bool,
) -> Result<Vec<Retrieved>> {
    if query.trim().is_empty() {
        return Err(Error::Invalid("say in a few words what to recall".into()));
    }
    let recall = team::Recall {
        // Ranking reads no further, and masking may add a little.
        context: text::clip(&frame::quote(query), MAX_CONTEXT_CHARS * 4 / 5),
        limit: limit.min(MAX_LIMIT),
        goals_only,
        welcome: false,
    };
    Ok(client_for(project, Timeouts::QUESTION)?
        .ask(&recall)?
        .retrieved_memories)
}

fn team_brief(project: &Project, stored: &Stored) -> Result<Brief> {
    let (memory, store) = (&stored.memory, Store::open(project)?);
    let (state, details) = (memory.work_state.clone(), &memory.details);
    let goal = plan(memory);
    let checkpoint = Checkpoint {
        branch: Some(details.branch.clone()).filter(|branch| !branch.is_empty()),
        saved: Some(time(stored)),
        intent: state.intent,
        next: state.next_experiment,
        blockers: state.blockers,
        direction: state.current_direction,
        question: state.unresolved_question,
        done: state.done,
        explored: state.explored_directions,
        ..Checkpoint::default()
    };
    let dead_ends = state.rejected_directions.into_iter().enumerate().rev();
    let dead_ends = dead_ends.map(|(nth, text)| Quoted {
        reference: Ref::to(details.dead_ends.get(nth).unwrap_or(&memory.record_id)),
        text,
        foreign: true,
    });
    let files = match store.find(Kind::Goal, &memory.record_id) {
        Some(_) => "the files here may say otherwise",
        None => "its files are not here, so a checkpoint starts a goal of your own",
    };
    let mut warnings = vec![format!(
        "this is from the team server, as {} pushed it; {files}",
        stored.pushed_by
    )];
    warnings.extend(stored.conflict.then(|| {
        "somebody else has changed this goal too; `crumbs recall --team` shows both versions".into()
    }));
    Ok(Brief {
        focus: Some(Focus {
            foreign: [goal.statements(), checkpoint.statements()].concat(),
            next_task: goal.next_task(&|_| false).cloned(),
            checkpoint: Some(checkpoint),
            waits_on: Vec::new(),
            claimed_by: None,
            goal,
        }),
        branch: project.branch.clone(),
        rules: rules_in_force(&store),
        dead_ends: dead_ends.collect(),
        warnings,
        from_team: true,
        now: project.now(),
        ..Brief::default()
    })
}

fn plan(memory: &team::Memory) -> Goal {
    let mut goal = Goal::read(&memory.record_id, &Doc::parse(&memory.details.plan));
    goal.title.clone_from(&memory.title);
    if memory.details.plan.is_empty() {
        goal.status = Status::Active;
    }
    goal
}

/// A record that was written by hand may state no time.
fn time(stored: &Stored) -> Timestamp {
    let stated = Some(stored.memory.at).filter(|&at| at != Timestamp::UNIX_EPOCH);
    stated.unwrap_or(stored.created_at)
}

fn memory(hit: &Retrieved) -> Memory {
    use std::slice::from_ref;
    let memory = &hit.stored.memory;
    let (state, details, goal) = (&memory.work_state, &memory.details, plan(memory));
    let tasks: Vec<String> = goal.tasks.into_iter().map(|task| task.title).collect();
    let rejected: Vec<String> = state.rejected_directions.iter().rev().cloned().collect();
    let fields: [(Field, &[String]); 13] = [
        (Field::Next, from_ref(&state.next_experiment)),
        (Field::Blocker, &state.blockers),
        (Field::Rejected, &rejected),
        (Field::Direction, from_ref(&state.current_direction)),
        (Field::Question, from_ref(&state.unresolved_question)),
        (Field::Intent, from_ref(&state.intent)),
        (Field::Outcome, from_ref(&goal.outcome)),
        (Field::Task, &tasks),
        (Field::Explored, &state.explored_directions),
        (Field::Done, &state.done),
        (Field::Text, from_ref(&details.text)),
        (Field::Reason, from_ref(&details.reason)),
        (Field::Anchor, from_ref(&details.anchor)),
    ];
    let is_told = |field, text: &str| match field {
        Field::Intent => text::same_words(text, &memory.title),
        Field::Text | Field::Reason => memory.kind == Kind::DeadEnd,
        _ => false,
    };
    let facts = fields.into_iter().flat_map(|(field, texts)| {
        let texts = texts
            .iter()
            .filter(move |text| !text.is_empty() && !is_told(field, text));
        texts.map(move |text| fact(field, text, true))
    });
    Memory {
        reference: Ref::to(&memory.record_id),
        kind: Some(memory.kind),
        title: text::clip(&frame::quote(&memory.title), 200),
        score: hit.score,
        weak: hit.weak,
        label: if hit.stored.conflict {
            Some("in conflict with another version".into())
        } else {
            Some(details.label.clone()).filter(|label| !label.is_empty())
        },
        at: time(&hit.stored),
        foreign: true,
        pushed_by: Some(hit.stored.pushed_by.clone()),
        project: None,
        distance: hit.distance,
        matched: hit.matched.clone(),
        facts: facts.collect(),
        passage: None,
        coverage: 0.0,
        catalogue: 0,
    }
}
