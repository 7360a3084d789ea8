//! Recall that nobody asked for: on a prompt, and on a plan or checkpoint.
//!
//! Similarity cannot tell a retry from a near miss, so all of it is put as something to judge. It
//! is brief, offline, and said once to a session. It never fails what it accompanies.

use std::time::{Duration, Instant};

use crumbtrail_core::{Project, Result};
use crumbtrail_embed::{Embedder, Prior, Query};
use crumbtrail_model::brief::Brief;
use crumbtrail_model::checkpoint::Update;
use crumbtrail_model::observed::TodoChange;
use crumbtrail_model::{Kind, Ref};
use crumbtrail_model::{Text, frame, text};
use crumbtrail_notes::card_folders;
use crumbtrail_sessions::{AlreadyShown, is_first_showing, own_trail, retain_unshown};
use crumbtrail_work::Change;

use crate::backlog::Backlog;
use crate::catalogue::open_catalogue;
use crate::documents::{Fact, Field, said};
use crate::library::Library;
use crate::memory::Memory;
use crate::models::Models;
use crate::sources::Scope;

/// A shorter prompt is a "yes" or a "go on", and about whatever came before it.
const MIN_PROMPT_BYTES: usize = 12;
/// How long the user's prompt may wait for new records to be indexed and embedded.
const PROMPT_TIMEOUT: Duration = Duration::from_millis(1200);
const SAVE_TIMEOUT: Duration = Duration::from_millis(300);
const MAX_ATTEMPTS: usize = 3;
/// Of the texts of one plan.
const MAX_QUERIES: usize = 24;
/// Of the goal that a prompt is about.
const MAX_DEAD_ENDS: usize = 4;
const FACT_BYTES: usize = 280;

const GOAL_HEADING: &str = "Earlier work that may be what this is about; judge for yourself. \
    If it is, `resume` has more, and a checkpoint should name its ref as the goal.";
const ATTEMPTS_HEADING: &str = "Related dead ends; judge whether their reasons apply to this one:";

/// Names a record among what a session has been shown. Not its id, which `forget` would miss.
fn key(id: &str) -> String {
    text::digest(format!("recalled {id}"))
}

/// The lines for a prompt: the goal that it seems to be about, unless that is the session's
/// `own`, and the dead ends that it comes near.
pub fn recall_for_prompt(
    project: &Project,
    prompt: &str,
    own: Option<&str>,
) -> Result<Vec<String>> {
    if prompt.len() < MIN_PROMPT_BYTES {
        return Ok(Vec::new());
    }
    let until = Instant::now() + PROMPT_TIMEOUT;
    let until = project
        .deadline()
        .map_or(until, |deadline| deadline.min(until));
    let (mut library, queries) = search_offline(project, Scope::Work, &[], &[prompt], until)?;
    let Some(query) = queries.first() else {
        return Ok(Vec::new());
    };
    // Each kind is ranked by itself: a dead end is part of its goal, and does not compete with it.
    let mut lines = Vec::new();
    if let Some(goal) = library.convincing(Some(Kind::Goal), query, 1)?.pop()
        && own != Some(&goal.reference.id)
        && is_first_showing(project, key(&goal.reference.id))
    {
        lines = goal_lines(project, &goal);
    }
    let attempts = library.convincing(Some(Kind::DeadEnd), query, MAX_ATTEMPTS - 1)?;
    lines.extend(attempt_lines(project, attempts));
    Ok(lines)
}

/// A notice of the dead ends that a save's direction or next action comes near. The session
/// knows those that it has `just_ruled_out`.
pub fn attempts_near_save(
    project: &Project,
    update: &Update,
    just_ruled_out: &[Ref],
) -> Option<String> {
    let texts = [&update.direction, &update.next].into_iter().flatten();
    attempts_near(project, texts, just_ruled_out).ok()?
}

/// A notice of the dead ends that the new goals, tasks and detours of a plan come near.
pub fn attempts_near_plan(project: &Project, changes: &[Change]) -> Option<String> {
    attempts_near(project, changes.iter().flat_map(proposals), &[]).ok()?
}

/// A notice of the dead ends that the new entries of the host's own todo list come near.
pub fn attempts_near_todos(project: &Project, change: &TodoChange) -> Option<String> {
    let texts = match change {
        TodoChange::Replace { todos } => todos.iter().map(|todo| todo.text.as_str()).collect(),
        TodoChange::Set { text, .. } => text.as_deref().into_iter().collect(),
    };
    attempts_near_steps(project, texts)
}

/// A notice of the dead ends that the lines of a plan come near, which an agent has put up for approval.
pub fn attempts_near_proposal(project: &Project, plan: &str) -> Option<String> {
    let prose = plan.split("```").step_by(2).flat_map(str::lines);
    let steps = prose.map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()));
    attempts_near_steps(
        project,
        steps
            .filter(|it| it.split_whitespace().count() > 3)
            .collect(),
    )
}

/// The model is only opened for a step that is new, and only where there are dead ends.
fn attempts_near_steps(project: &Project, mut texts: Vec<&str>) -> Option<String> {
    let folders = card_folders(project);
    folders.iter().find(|folder| folder.kind == Kind::DeadEnd)?;
    retain_unshown(project, &mut texts, |text| key(text));
    let texts: Vec<Text> = texts.iter().filter_map(|text| text.parse().ok()).collect();
    attempts_near(project, texts.iter(), &[]).ok()?
}

fn attempts_near<'t>(
    project: &Project,
    texts: impl Iterator<Item = &'t Text>,
    known: &[Ref],
) -> Result<Option<String>> {
    let texts = texts.map(Text::as_str).filter(|text| !text.is_empty());
    let texts: Vec<_> = texts.take(MAX_QUERIES).collect();
    if texts.is_empty() {
        return Ok(None);
    }
    let until = Instant::now() + SAVE_TIMEOUT;
    let (library, queries) = search_offline(project, Scope::DeadEnds, known, &texts, until)?;
    let mut hits = Vec::new();
    for query in &queries {
        hits.extend(library.search(query, MAX_ATTEMPTS)?);
    }
    hits.retain(|hit| !hit.weak);
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut seen = std::collections::HashSet::new();
    hits.retain(|hit| seen.insert(hit.reference.clone()));
    hits.truncate(MAX_ATTEMPTS);
    let lines = attempt_lines(project, hits).join("\n");
    Ok((!lines.is_empty()).then(|| {
        if project.session.is_terminal() {
            lines
        } else {
            frame::wrap(&lines)
        }
    }))
}

/// A library without the `known` records, and a query for each text unless it is empty.
fn search_offline(
    project: &Project,
    scope: Scope,
    known: &[Ref],
    texts: &[&str],
    until: Instant,
) -> Result<(Library, Vec<Query>)> {
    let mut library = Library::of(vec![open_catalogue(project, scope, Some(until))?]);
    library.retain(|subject| {
        let is_withdrawn =
            subject.kind == Some(Kind::DeadEnd) && subject.prior == Prior::Superseded;
        !is_withdrawn && known.iter().all(|known| known.id != subject.id)
    });
    if library.is_empty() {
        return Ok((library, Vec::new()));
    }
    let mut queries: Vec<_> = texts.iter().map(|text| Query::new(text)).collect();
    if let Some(embedder) = Models::of(&project.env).offline_embedder() {
        embedder.model().clone_into(&mut library.model);
        // Work that was saved a moment ago, with no server running, has no vectors yet.
        let backlog = Backlog::new(&library, &embedder, queries.first())?;
        let mut backlog = backlog.in_small_steps();
        // A hook that went on with the model on a slow machine would lose its whole answer.
        for query in queries.iter_mut().take_while(|_| !project.is_late()) {
            query.add_meaning(&embedder)?;
        }
        if !project.is_late() && library.catalogues.iter().all(|c| c.index.is_lasting()) {
            // The next search tries again, and this one still has the words.
            let _ = backlog.work(|_| Instant::now() < until);
        }
    }
    Ok((library, queries))
}

fn goal_lines(project: &Project, goal: &Memory) -> Vec<String> {
    let label = goal.label.as_deref().map(frame::quote);
    let source = goal.foreign.then(|| "the repository's text".to_owned());
    let details: Vec<_> = [label, source, Some(text::ago(goal.at, project.now()))]
        .into_iter()
        .flatten()
        .collect();
    let (title, reference) = (said(&goal.title), frame::quote(&goal.reference.to_string()));
    let headline = format!("{title} ({reference}), {}", details.join(", "));

    // However many dead ends and blockers there are, the other fields keep their room.
    let mut facts: Vec<&Fact> = Vec::new();
    for field in goal.facts.chunk_by(|a, b| a.field == b.field) {
        let room = match field[0].field {
            Field::Rejected => MAX_DEAD_ENDS,
            field => usize::from(field.is_essential()),
        };
        facts.extend(field.iter().take(room));
    }
    let mut shown = AlreadyShown::lock(project);
    facts.retain(|fact| fact.card.as_deref().is_none_or(|id| shown.insert(key(id))));
    shown.save(Vec::new());
    let heading = [GOAL_HEADING.to_owned(), headline].into_iter();
    heading.chain(facts.into_iter().map(line)).collect()
}

/// Those of the dead ends that the session has not been shown, under a heading.
fn attempt_lines(project: &Project, mut attempts: Vec<Memory>) -> Vec<String> {
    retain_unshown(project, &mut attempts, |attempt| key(&attempt.reference.id));
    let facts = attempts.iter().filter_map(|attempt| attempt.facts.first());
    let mut lines: Vec<_> = facts.map(line).collect();
    if !lines.is_empty() {
        lines.insert(0, ATTEMPTS_HEADING.to_owned());
    }
    lines
}

/// The brief for an agent that asked for it. Its session is not told the same again by a hook.
pub fn hand_over(project: &Project, brief: &Brief) -> Option<String> {
    let framed = brief.framed(project.brief_budget())?;
    if own_trail(project).heartbeat().is_some() {
        retain_unshown(project, &mut keys_in(brief, &framed), String::clone);
    }
    Some(framed)
}

/// The keys of the goal and the dead ends that the `text` of a brief had room for.
pub fn keys_in(brief: &Brief, text: &str) -> Vec<String> {
    let plain = |text: &str| text.replace('"', "'");
    let text = plain(text);
    let dead_ends = brief.dead_ends.iter().take(100);
    let dead_ends = dead_ends.filter(|card| text.contains(&plain(&card.text)));
    let goal = brief.focus.iter().map(|focus| &focus.goal.reference);
    let shown = goal.chain(dead_ends.map(|card| &card.reference));
    shown.map(|reference| key(&reference.id)).collect()
}

fn line(fact: &Fact) -> String {
    let short = Fact {
        text: text::clip(&frame::quote(&fact.text), FACT_BYTES),
        ..fact.clone()
    };
    format!("  {short}")
}

/// What a change proposes to do that the plan did not say before.
fn proposals(change: &Change) -> Vec<&Text> {
    let (title, tasks) = match change {
        Change::AddGoal { edit, tasks, .. } => (edit.fields.title.as_ref(), tasks.as_slice()),
        Change::AddTask { edit, .. } | Change::EditTask { edit, .. } => {
            (None, std::slice::from_ref(edit))
        }
        Change::StartDetour { title, .. } => (Some(title), [].as_slice()),
        Change::EndDetour { tasks, .. } => (None, tasks.as_slice()),
        _ => return Vec::new(),
    };
    let tasks = tasks.iter().filter_map(|task| task.fields.title.as_ref());
    title.into_iter().chain(tasks).collect()
}
