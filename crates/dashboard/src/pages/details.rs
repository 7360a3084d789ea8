//! The panel with everything about one item.

use std::path::Path;

use crumbtrail_app::{Content, Shown, as_argument, command_in, show, show_record, show_save};
use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::Focus;
use crumbtrail_model::goal::{Detour, Task};
use crumbtrail_model::{Checkpoint, Goal, Kind, Ref, Status};
use crumbtrail_notes::ListedNote;
use crumbtrail_work::ListedCard;
use jiff::Timestamp;
use maud::{Markup, html};

use super::parts::{self, Mark, fact, row};
use super::{Here, Icon, cards, notes, prompt};
use crate::map::Stop;
use crate::stored;

pub fn panel(here: &Here, typed: &str) -> Markup {
    let shown = match (here.address.version, here.address.kind) {
        (Some(number), _) => show_save(here.project, number),
        (None, Some(kind)) => show_record(here.project, kind, typed),
        (None, None) => show(here.project, typed),
    };
    html! {
        aside #details tabindex="-1" aria-label="Details" {
            a.plain.close href=(here.address.showing(None)) data-key="Escape" aria-label="Close the details" { (Icon::Close) }
            @match shown {
                Ok(shown) => (contents(here, &shown, goal_of(here, &shown))),
                Err(error) => p.problem { (parts::rich(&error.to_string())) },
            }
        }
    }
}

/// The goal that an item is part of or belongs to.
fn goal_of<'h>(here: &'h Here, shown: &Shown) -> Option<&'h Goal> {
    let id = match &shown.content {
        Content::Task { .. } | Content::Detour { .. } => &shown.reference.id,
        Content::Card { card, .. } => card.card.goal.as_ref()?,
        Content::Checkpoint { checkpoint } => checkpoint.goal.as_ref()?,
        _ => return None,
    };
    Some(&here.listed(id)?.focus.goal)
}

fn contents(here: &Here, shown: &Shown, goal: Option<&Goal>) -> Markup {
    let to_goal = goal.map(|goal| {
        html! { a href=(here.address.goal(&goal.reference)) { (parts::rich(&goal.title)) } }
    });
    let marks = marks(here, shown);
    let title = match (&shown.content, goal) {
        (Content::Checkpoint { .. }, Some(goal)) => &goal.title,
        _ => &shown.title,
    };
    let prompt = prompt::of(here, shown, goal, &marks);
    let is_session = matches!(shown.content, Content::Session { .. });
    html! {
        p.meta { span.label { (shown.kind) } (parts::badges(marks)) (parts::branch(shown.only_on.as_ref())) }
        h2 { (parts::title(title)) }
        div.actions {
            button.button.primary data-action="copy" data-key="c" data-copy=(prompt) { (Icon::Copy) "Copy as prompt" }
            @if is_session {
                a.button href=(here.address.session(&shown.reference)) { (Icon::Session) "Conversation" }
            // A record of another branch has no file here, and an earlier save is no longer in its file.
            } @else if shown.only_on.is_none() && here.address.version.is_none() {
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

/// An item's status, and whatever else a reader must know before relying on it.
fn marks(here: &Here, shown: &Shown) -> Vec<Mark> {
    let of_stop = |stop: Stop| Some((stop.state(), stop.words()));
    let status = match &shown.content {
        Content::Card { card, note } => {
            return cards::marks(card, note.as_deref(), &shown.problems);
        }
        Content::Goal { goal, .. } => Some((goal.status.word(), goal.status.word())),
        Content::Task { task } => of_stop(Stop::Task(task, None)),
        Content::Detour { detour } => of_stop(Stop::Detour(detour)),
        Content::Session { standing, .. } => Some(parts::standing(*standing)),
        Content::Checkpoint { checkpoint } => {
            let goal = checkpoint.goal.as_ref().and_then(|id| here.listed(id));
            let latest = goal.and_then(|goal| goal.focus.checkpoint.as_ref()?.saved);
            (checkpoint.saved < latest).then_some(("idle", "earlier save"))
        }
    };
    status
        .into_iter()
        .chain(parts::damage(&shown.problems))
        .collect()
}

/// Rows of a `dl.facts`. `step` is what comes next, unless the page says that already.
pub fn of_goal(here: &Here, shown: &Shown, step: Markup) -> Markup {
    let Content::Goal {
        goal,
        dead_ends,
        decisions,
        ..
    } = &shown.content
    else {
        return html! {};
    };
    let card = |card: &ListedCard| {
        let (located, marks) = (&card.located, cards::marks(card, None, &[]));
        html! { (here.record(located.kind, &located.reference, parts::rich(&card.card.line()))) " " (parts::badges(marks)) }
    };
    let saved = here
        .listed(goal.id())
        .and_then(|it| it.focus.checkpoint.as_ref());
    let gates = goal.gates.iter();
    html! {
        (fact("Outcome", [&goal.outcome]))
        (fact("Done when", &goal.criteria))
        (fact("Why", goal.reason.iter().filter(|_| goal.status != Status::Blocked)))
        (step)
        (fact("Milestone", &goal.milestone))
        (fact("Deployment", &goal.deployment))
        (fact("Gates", gates.map(|(gate, state)| format!("{}: {}", gate.word(), state.word()))))
        (row("Waits on", goal.after.iter().map(|other| named(here, None, other))))
        @if let Some(saved) = saved { (background(saved)) }
        (row("Dead ends", dead_ends.iter().map(card)))
        (row("Decided", decisions.iter().map(card)))
    }
}

fn of_card(here: &Here, shown: &Shown, listed: &ListedCard, note: Option<&ListedNote>) -> Markup {
    let (card, kind) = (&listed.card, listed.located.kind);
    let sibling =
        |other: &Ref| here.record(kind, other, parts::title(&title_of(here, kind, other)));
    let trust = (listed.trusted == Some(false)).then(|| {
        let command = command_in(
            here.project,
            &["rule", "trust", &as_argument(&shown.reference)],
        );
        parts::command(
            "Agents get it only as quoted text. To make it an order",
            &command,
        )
    });
    html! {
        (fact("Text", Some(&card.text).filter(|text| **text != shown.title)))
        (fact("Why", [&card.reason]))
        @if let Some(note) = note {
            (row("Code", [html! { span.chips { (notes::place(here, note)) (notes::severity(note)) } }]))
            (row("Since it was written", notes::change(here, note)))
            (fact("Evidence", (!note.evidence.is_empty()).then(|| note.evidence.line())))
        }
        (row("Superseded by", listed.superseded_by.iter().map(sibling)))
        (row("Supersedes", card.supersedes.iter().map(|id| sibling(&Ref::to(id)))))
        (row("Became", card.promoted_to.iter().map(|later| named(here, None, later))))
        (row("Not trusted yet", trust))
        (fact("Written by", &card.by))
        (time(here, "Created", card.created))
    }
}

/// A record's title, or its ref if it is gone.
pub fn title_of(here: &Here, kind: Kind, record: &Ref) -> String {
    show_record(here.project, kind, &record.id).map_or_else(|_| record.to_string(), |it| it.title)
}

fn facts(here: &Here, shown: &Shown, parent: Option<&Goal>) -> Markup {
    match &shown.content {
        Content::Goal { goal, .. } => {
            let step = here.listed(goal.id()).map(|it| next_step(&it.focus));
            of_goal(here, shown, step.unwrap_or_default())
        }
        Content::Task { task: one } => task(here, one, parent),
        Content::Detour { detour: one } => detour(here, one, parent),
        Content::Checkpoint { checkpoint: saved } => html! {
            (time(here, "Saved", saved.saved))
            (fact("Next", [&saved.next]))
            (fact("Blockers", &saved.blockers))
            (background(saved))
            (fact("Branch", &saved.branch))
            (row("At the commit", saved.commit.iter().map(|sha| here.commit(sha))))
        },
        Content::Card { card, note } => of_card(here, shown, card, note.as_deref()),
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
        (row("Commits", task.commits.iter().map(|it| commit(here, it))))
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

/// Rows of a `dl.facts`: the saved next action and what stands in its way, as the brief has them.
pub fn next_step(focus: &Focus) -> Markup {
    let outdated = focus.outdated_action();
    let outdated = outdated.map(
        |it| html! { span.faint { (parts::rich(it)) } " " (parts::badge("idle", "perhaps done")) },
    );
    html! {
        @if focus.goal.status.is_open() {
            (parts::blockers(focus.blockers(), focus.goal.status == Status::Blocked))
            (fact("Next", focus.saved_action()))
            (row("Earlier next action", outdated))
        }
    }
}

/// Rows of a `dl.facts`: all of a checkpoint but its [`next_step`].
pub fn background(saved: &Checkpoint) -> Markup {
    html! {
        (fact("Intent", [&saved.intent]))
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
        (row("Committed", commits.map(|it| commit(here, &format!("{} {}", it.sha, it.subject)))))
        (fact("Last test", work.last_test.as_ref().map(ToString::to_string)))
        (fact("Last failure", work.last_failure.as_ref().map(ToString::to_string)))
    }
}

/// `stored` starts with the commit's id.
fn commit(here: &Here, stored: &str) -> Markup {
    let (sha, subject) = stored.split_once(' ').unwrap_or((stored, ""));
    html! { (here.commit(sha)) " " (parts::rich(subject)) }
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
    let title = title.map(|(_, title)| title.clone());
    let title = title.or_else(|| Some(show(here.project, &reference.bare()).ok()?.title));
    let title = parts::title(&title.unwrap_or_else(|| reference.to_string()));
    match reference.item {
        Some(_) => here.item(reference, title),
        None => here.record(Kind::Goal, reference, title),
    }
}
