//! The panel with everything about one item.

use std::path::Path;

use crumbtrail_app::{Content, Shown, show};
use crumbtrail_model::activity::Work;
use crumbtrail_model::goal::{Detour, Task};
use crumbtrail_model::{Checkpoint, Goal, Ref};
use crumbtrail_work::ListedCard;
use jiff::Timestamp;
use maud::{Markup, html};

use super::parts::{self, fact, row};
use super::{Here, Icon, cards, notes, prompt};
use crate::map::Stop;
use crate::stored;

pub fn panel(here: &Here, typed: &str) -> Markup {
    let shown = show(here.project, typed);
    html! {
        aside #details tabindex="-1" aria-label="Details" {
            a.plain.close href=(here.address.showing(None)) data-key="Escape" aria-label="Close the details" { (Icon::Close) }
            @match shown {
                Ok(shown) => (contents(here, &shown, goal_of(here, &shown).as_deref())),
                Err(error) => p.problem { (parts::rich(&error.to_string())) },
            }
        }
    }
}

/// The goal that an item is part of or belongs to.
fn goal_of(here: &Here, shown: &Shown) -> Option<Box<Goal>> {
    let id = match &shown.content {
        Content::Task { .. } | Content::Detour { .. } => &shown.reference.id,
        Content::Card { card, .. } => card.card.goal.as_ref()?,
        Content::Checkpoint { checkpoint } => checkpoint.goal.as_ref()?,
        _ => return None,
    };
    match show(here.project, id).ok()?.content {
        Content::Goal { goal, .. } => Some(goal),
        _ => None,
    }
}

fn contents(here: &Here, shown: &Shown, goal: Option<&Goal>) -> Markup {
    let to_goal = goal.map(|goal| {
        html! { a href=(here.address.goal(&goal.reference)) { (parts::rich(&goal.title)) } }
    });
    html! {
        p.meta { span.label { (shown.kind) } (badges(&shown.content)) (parts::branch(shown.only_on.as_ref())) }
        h2 { (parts::rich(if shown.title.is_empty() { "Untitled" } else { &shown.title })) }
        div.actions {
            button.button.primary data-action="copy" data-key="c" data-copy=(prompt::of(shown, goal)) {
                (Icon::Copy) "Copy as prompt"
            }
            // A record of another branch has no file here.
            @if shown.only_on.is_none() {
                (here.editor_link("button", Path::new(&shown.file), shown.line, html! { (Icon::Editor) "Open in editor" }))
            }
        }
        (parts::problems(&shown.problems))
        dl.facts.stacked {
            (facts(here, shown, goal))
            (row("Goal", to_goal))
            (row("Ref", [html! { code { (stored::line(&shown.reference.to_string())) } }]))
            (fact("Shelf", shown.shelf.map(|shelf| shelf.word())))
        }
    }
}

fn badges(content: &Content) -> Markup {
    let of_stop = |stop: Stop| parts::badge(stop.state(), stop.words());
    match content {
        Content::Goal { goal, .. } => parts::badge(goal.status.word(), goal.status.word()),
        Content::Task { task } => of_stop(Stop::Task(task, None)),
        Content::Detour { detour } => of_stop(Stop::Detour(detour)),
        Content::Card { card, note } => html! {
            (cards::badges(card))
            @if let Some(note) = note { (notes::badges(note)) }
        },
        Content::Session { standing, .. } => parts::standing(*standing),
        Content::Checkpoint { .. } => html! {},
    }
}

pub fn facts(here: &Here, shown: &Shown, parent: Option<&Goal>) -> Markup {
    match &shown.content {
        Content::Goal {
            goal,
            checkpoints,
            dead_ends,
            decisions,
            ..
        } => {
            let card = |card: &ListedCard| {
                here.item(&card.located.reference, parts::rich(&card.card.line()))
            };
            let gates = goal.gates.iter();
            html! {
                (fact("Outcome", [&goal.outcome]))
                (fact("Done when", &goal.criteria))
                (fact("Why", &goal.reason))
                (fact("Milestone", &goal.milestone))
                (fact("Deployment", &goal.deployment))
                (fact("Gates", gates.map(|(gate, state)| format!("{}: {}", gate.word(), state.word()))))
                (row("Waits on", goal.after.iter().map(|other| named(here, None, other))))
                @if let Some(saved) = checkpoints.first() { (checkpoint(saved)) }
                (row("Dead ends", dead_ends.iter().map(card)))
                (row("Decided", decisions.iter().map(card)))
            }
        }
        Content::Task { task: one } => task(here, one, parent),
        Content::Detour { detour: one } => detour(here, one, parent),
        Content::Checkpoint { checkpoint: saved } => checkpoint(saved),
        Content::Card { card: listed, note } => html! {
            @let card = &listed.card;
            (fact("Text", Some(&card.text).filter(|text| **text != shown.title)))
            (fact("Why", [&card.reason]))
            @if let Some(note) = note {
                (row("Code", [notes::place(here, note)]))
                (row("Since it was written", notes::change(note)))
                (fact("Evidence", (!note.evidence.is_empty()).then(|| note.evidence.line())))
            }
            (row("Superseded by", listed.superseded_by.iter().map(|later| named(here, None, later))))
            (row("Became", card.promoted_to.iter().map(|later| named(here, None, later))))
            (fact("To make it an order", (listed.trusted == Some(false)).then(|| format!("`crumbs rule trust {}`", shown.reference.id))))
            (fact("Written by", &card.by))
            (time(here, "Created", card.created))
        },
        Content::Session {
            agent,
            branch,
            started,
            active,
            runtime,
            work: done,
            last_words,
            ..
        } => html! {
            (fact("Agent", [agent]))
            (fact("Runtime", [runtime.to_string()]))
            (fact("Branch", branch))
            (work(here, done))
            (fact("Last words", last_words))
            (time(here, "Started", Some(*started)))
            (time(here, "Last active", Some(*active)))
        },
    }
}

fn task(here: &Here, task: &Task, goal: Option<&Goal>) -> Markup {
    let sibling = |id: &String| named(here, goal, &Ref::to_item(&task.reference.id, id));
    html! {
        (fact("Summary", &task.summary))
        (fact("Why it was dropped", &task.reason))
        (row("Files", here.files(&task.files)))
        (fact("Commits", &task.commits))
        (fact("Tests", &task.tests))
        (row("Waits on", task.after.iter().map(|other| named(here, goal, other))))
        (row("Added by the detour", task.added_by.iter().map(sibling)))
        (row("Replaced by the detour", task.dropped_by.iter().map(sibling)))
        (time(here, "Started", task.started))
        (time(here, "Finished", task.finished))
    }
}

fn detour(here: &Here, detour: &Detour, goal: Option<&Goal>) -> Markup {
    let tasks = |link: fn(&Task) -> Option<&String>| {
        let all = goal.into_iter().flat_map(|goal| &goal.tasks);
        let own = all.filter(move |task| link(task) == Some(&detour.id));
        own.map(|task| named(here, goal, &task.reference))
    };
    let from = (detour.from.as_ref()).map(|id| Ref::to_item(&detour.reference.id, id));
    html! {
        (fact("Why", &detour.reason))
        (row("Left from", from.map(|task| named(here, goal, &task))))
        (row("Added", tasks(|task| task.added_by.as_ref())))
        (row("Replaced", tasks(|task| task.dropped_by.as_ref())))
    }
}

/// Rows of a `dl.facts`.
pub fn checkpoint(saved: &Checkpoint) -> Markup {
    html! {
        (fact("Intent", [&saved.intent]))
        (fact("Next", [&saved.next]))
        (parts::blockers(&saved.blockers))
        (fact("Direction", [&saved.direction]))
        (fact("Open question", [&saved.question]))
        (fact("Done", &saved.done))
        (fact("Explored", &saved.explored))
    }
}

/// Rows of a `dl.facts`.
pub fn work(here: &Here, work: &Work) -> Markup {
    let commits = work.commits.iter();
    html! {
        (fact("Asked", &work.asked))
        (row("Edited", here.files(&work.edited)))
        (fact("Committed", commits.map(|commit| format!("`{:.7}` {}", commit.sha, commit.subject))))
        (fact("Last test", work.last_test.as_ref().map(ToString::to_string)))
        (fact("Last failure", work.last_failure.as_ref().map(ToString::to_string)))
    }
}

fn time(here: &Here, name: &str, at: Option<Timestamp>) -> Markup {
    row(name, at.map(|at| parts::ago(at, here.project.now())))
}

/// A link by title, where that is at hand: a goal's, or that of an item of `goal`.
fn named(here: &Here, goal: Option<&Goal>, reference: &Ref) -> Markup {
    let tasks = goal.into_iter().flat_map(|goal| &goal.tasks);
    let detours = goal.into_iter().flat_map(|goal| &goal.detours);
    let mut titles = (tasks.map(|task| (&task.reference, &task.title)))
        .chain(detours.map(|detour| (&detour.reference, &detour.title)))
        .chain((here.goals.iter()).map(|goal| (&goal.located.reference, &goal.located.title)));
    let title = titles.find(|(own, _)| *own == reference);
    let title = title.map_or_else(|| reference.to_string(), |(_, title)| title.clone());
    here.item(reference, parts::rich(&title))
}
