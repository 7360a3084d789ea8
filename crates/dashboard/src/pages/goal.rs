//! A goal: its banner, and its plan as a map or a checklist.

use crumbtrail_app::{Content, current_checkout, show};
use crumbtrail_core::{Error, Result};
use crumbtrail_model::{Checkpoint, Goal, Ref, Status};
use crumbtrail_work::ListedGoal;
use maud::{Markup, html};

use super::{Body, Here, Icon, details, parts};
use crate::address::{Address, Detours, View};
use crate::map::{self, Direction, Route, Stop};
use crate::stored;

const VIEWS: [(View, Icon, &str); 3] = [
    (View::Across, Icon::Across, "Across"),
    (View::Down, Icon::Down, "Down"),
    (View::Checklist, Icon::Checklist, "Checklist"),
];

/// The goal to show of a project: one being worked on, else the one last touched, else the first
/// that is planned.
pub fn foremost(goals: &[ListedGoal]) -> Option<&Ref> {
    let open = || (goals.iter()).filter(|goal| goal.status.is_open() && !goal.located.archived);
    let begun = open().filter(|goal| goal.status != Status::Planned);
    let goal = begun.max_by_key(|goal| (goal.claimed_by.is_some(), goal.updated));
    Some(&goal.or_else(|| open().next())?.located.reference)
}

pub fn page(here: &Here, id: &str) -> Result<Body> {
    let gone = || Error::NotFound {
        what: "goal",
        typed: id.to_owned(),
    };
    let (listed, shown) = (here.listed(id).ok_or_else(gone)?, show(here.project, id)?);
    let Content::Goal {
        goal, checkpoints, ..
    } = &shown.content
    else {
        return Err(gone());
    };
    let branch = current_checkout(here.project).branch;
    let saved = checkpoints.iter().find(|saved| saved.branch == branch);
    let hide_detours = here.address.detours == Some(Detours::Hidden);
    let metro = |direction| {
        metro(
            here,
            goal,
            map::Options {
                direction,
                hide_detours,
                columns: here.address.columns,
            },
        )
    };
    let main = html! {
        div.goal {
            (heading(here, goal, listed))
            (parts::problems(&shown.problems))
            (banner(here, goal, listed, saved.or(checkpoints.first())))
            section.plan aria-label="Plan" {
                @let is_unplanned = goal.tasks.is_empty() && goal.detours.is_empty();
                @if is_unplanned && !checkpoints.is_empty() {
                    dl.facts #work-state tabindex="0" { (details::facts(here, &shown, None)) }
                } @else if is_unplanned {
                    (parts::empty(
                        "No tasks yet",
                        "Ask your agent to plan this goal, or add the first stop yourself.",
                        &format!("crumbs task add \"…\" --goal {}", stored::line(id)),
                    ))
                } @else {
                    (toolbar(&here.address, goal))
                    @match here.address.view.unwrap_or_default() {
                        View::Across => (metro(Direction::Across)),
                        View::Down => (metro(Direction::Down)),
                        View::Checklist => (checklist(here, &Route::of(goal, hide_detours))),
                    }
                }
            }
        }
    };
    let title = stored::line(&shown.title);
    Ok(Body { title, main })
}

fn heading(here: &Here, goal: &Goal, listed: &ListedGoal) -> Markup {
    let (done, tasks) = goal.progress();
    html! {
        header.heading {
            div {
                h1 { (here.item(&goal.reference, parts::rich(&goal.title))) }
                @if !goal.outcome.is_empty() { p.lead { (parts::rich(&goal.outcome)) } }
            }
            div.standing {
                span.meta {
                    (parts::branch(listed.only_on.as_ref()))
                    @if let Some(holder) = &listed.claimed_by {
                        (parts::badge("live", &stored::line(&holder.name)))
                    }
                    (parts::badge(goal.status.word(), goal.status.word()))
                }
                @if tasks > 0 {
                    span.meter { (parts::progress(done, tasks)) span { (done) " of " (tasks) " done" } }
                }
            }
        }
    }
}

/// Where the work is at this moment.
fn banner(here: &Here, goal: &Goal, listed: &ListedGoal, saved: Option<&Checkpoint>) -> Markup {
    let link = |reference, title| here.item(reference, parts::rich(title));
    let numbered = |task| format!("task {} of {}", goal.position(task), goal.progress().1);
    let next = goal.next_task(&|other| here.listed(&other.id).is_some_and(|g| g.status.is_open()));
    let (class, label, what, why) = match (goal.open_detour(), goal.current_task(), next) {
        _ if !goal.status.is_open() => {
            let words = format!("This goal is {}", goal.status.word());
            (
                "over",
                "End of the line".to_owned(),
                Some(html! { (words) }),
                None,
            )
        }
        (Some(detour), ..) => {
            let what = link(&detour.reference, &detour.title);
            (
                "open",
                "On a detour".to_owned(),
                Some(what),
                detour.reason.as_ref(),
            )
        }
        (_, Some(task), _) => {
            let what = link(&task.reference, &task.title);
            (
                "current",
                format!("Now · {}", numbered(task)),
                Some(what),
                None,
            )
        }
        (.., Some(task)) => {
            let what = link(&task.reference, &task.title);
            (
                "pending",
                format!("Up next · {}", numbered(task)),
                Some(what),
                None,
            )
        }
        _ if goal.tasks.is_empty() && saved.is_some() => {
            ("current", "Last checkpoint".to_owned(), None, None)
        }
        _ => ("pending", "No task in progress".to_owned(), None, None),
    };
    let saved = if goal.status.is_open() { saved } else { None };
    let awaited = listed
        .waits_on
        .iter()
        .filter_map(|other| here.listed(&other.id));
    html! {
        section class={ "banner " (class) } aria-label="Where the work stands" {
            div { p.label { (label) } @if let Some(what) = what { p.what { (what) } } }
            dl.facts {
                (parts::fact("Why", why.or(goal.reason.as_ref())))
                (parts::fact("Next", saved.map(|saved| &saved.next)))
                (parts::blockers(saved.map_or(&[], |saved| &saved.blockers)))
                (parts::fact("Waits on", awaited.map(|other| &other.located.title)))
            }
        }
    }
}

fn toolbar(address: &Address, goal: &Goal) -> Markup {
    let (shown, is_hidden) = (
        address.view.unwrap_or_default(),
        address.detours == Some(Detours::Hidden),
    );
    let detours = Some(if is_hidden {
        Detours::Shown
    } else {
        Detours::Hidden
    });
    html! {
        div.toolbar {
            div.segments role="group" aria-label="View" {
                @for ((view, icon, name), key) in VIEWS.into_iter().zip(1..) {
                    a href=(Address { view: Some(view), ..address.clone() }) data-key=(key) data-remember
                        aria-current=[(view == shown).then_some("true")] { (icon) (name) }
                }
            }
            @if !goal.detours.is_empty() {
                a.button.quiet href=(Address { detours, ..address.clone() }) data-key="d" data-remember {
                    (Icon::Branch) @if is_hidden { "Show detours" } @else { "Hide detours" }
                }
            }
            @if shown != View::Checklist {
                div.zoom role="group" aria-label="Zoom" {
                    button.plain data-action="zoom-out" data-key="-" aria-label="Zoom out" title="Zoom out" { (Icon::Minus) }
                    button.plain data-action="zoom-in" data-key="+" aria-label="Zoom in" title="Zoom in" { (Icon::Plus) }
                    button.plain data-action="fit" data-key="0" aria-label="Fit" title="Fit" { (Icon::Fit) }
                }
            }
        }
    }
}

fn metro(here: &Here, goal: &Goal, options: map::Options) -> Markup {
    let link = |item: &Ref| here.address.showing(Some(item)).to_string();
    html! {
        div #viewport tabindex="0" role="group" aria-label="Map; arrow keys pan it" {
            (map::embedded(goal, options, &link))
        }
    }
}

fn checklist(here: &Here, route: &Route) -> Markup {
    html! {
        ol #checklist {
            @for &stop in &route.stops {
                @let (note, files) = match stop {
                    Stop::Task(task, _) => (task.reason.as_ref().or(task.summary.as_ref()), &task.files[..]),
                    Stop::Detour(detour) => (detour.reason.as_ref(), &[][..]),
                };
                @let kind = if matches!(stop, Stop::Detour(_)) { "detour" } else { "task" };
                li id={ "row-" (stop.reference().bare()) } class={ (kind) " " (stop.state()) } {
                    (map::marker_alone(stop))
                    div {
                        p.name { (here.item(stop.reference(), parts::rich(stop.title()))) }
                        @if let Some(note) = note { p.faint { (parts::rich(note)) } }
                        @if let Some(files) = here.files(files) { (files) }
                    }
                    (parts::badge(stop.state(), stop.words()))
                }
            }
        }
    }
}
