//! A goal: its banner, and its plan as a map or a checklist.

use crumbtrail_app::show_record;
use crumbtrail_core::{Result, not_found};
use crumbtrail_model::brief::Focus;
use crumbtrail_model::{Goal, Kind, Ref};
use crumbtrail_work::ListedGoal;
use maud::{Markup, html};

use super::{Body, Here, Icon, banner, details, lists, parts};
use crate::address::{Address, Detours, View};
use crate::map::{self, Direction, Route, Stop};
use crate::stored;

const VIEWS: [(View, Icon, &str); 3] = [
    (View::Across, Icon::Across, "Across"),
    (View::Down, Icon::Down, "Down"),
    (View::Checklist, Icon::Checklist, "Checklist"),
];

pub fn page(here: &Here, id: &str) -> Result<Body> {
    let listed = here.listed(id).ok_or_else(|| not_found("goal", id))?;
    let shown = show_record(here.project, Kind::Goal, id)?;
    let (focus, goal) = (&listed.focus, &listed.focus.goal);
    let hide_detours = here.address.detours == Some(Detours::Hidden);
    let metro = |direction| {
        metro(
            here,
            focus,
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
            @if let Some(news) = banner::news_from_elsewhere(here, focus) { (news) }
            (banner::banner(here, focus))
            section.plan aria-label="Plan" {
                @let is_unplanned = goal.tasks.is_empty() && goal.detours.is_empty();
                @if is_unplanned && focus.checkpoint.is_some() {
                    dl.facts #work-state tabindex="0" { (details::of_goal(here, &shown, html! {})) }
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
                        View::Checklist => (checklist(here, &Route::of_focus(focus, hide_detours))),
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
                h1 { (here.record(Kind::Goal, &goal.reference, parts::title(&goal.title))) }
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
            @if shown == View::Checklist { (lists::filter(address, "tasks", goal.tasks.len())) } @else {
                div.zoom role="group" aria-label="Zoom" {
                    button.plain data-action="zoom-out" data-key="-" aria-label="Zoom out" title="Zoom out" { (Icon::Minus) }
                    button.plain data-action="zoom-in" data-key="+" aria-label="Zoom in" title="Zoom in" { (Icon::Plus) }
                    button.plain data-action="fit" data-key="0" aria-label="Fit" title="Fit" { (Icon::Fit) }
                }
            }
        }
    }
}

fn metro(here: &Here, focus: &Focus, options: map::Options) -> Markup {
    let link = |item: &Ref| here.address.showing(Some(item)).to_string();
    html! {
        div #viewport data-scrolls tabindex="0" role="group" aria-label="Map; arrow keys pan it" {
            (map::embedded(focus, options, &link))
        }
    }
}

fn checklist(here: &Here, route: &Route) -> Markup {
    let current = route.here().map(|at| route.stops[at].reference());
    let stops = route.stops.iter().copied();
    let stops = stops.filter(|stop| here.address.matches([stop.title(), stop.words()]));
    let stops: Vec<_> = stops.collect();
    html! {
        @if stops.is_empty() { (lists::no_match()) }
        ol #checklist data-scrolls {
            @for stop in stops {
                @let (note, files) = match stop {
                    Stop::Task(task, _) => (task.reason.as_ref().or(task.summary.as_ref()), &task.files[..]),
                    Stop::Detour(detour) => (detour.reason.as_ref(), &[][..]),
                };
                @let kind = if matches!(stop, Stop::Detour(_)) { "detour" } else { "task" };
                @let is_here = current == Some(stop.reference());
                li id={ "row-" (stop.reference().bare()) } class={ (kind) " " (stop.state()) @if is_here { " here" } }
                    aria-current=[is_here.then_some("step")] {
                    (map::marker_alone(stop))
                    div {
                        p.name { (here.item(stop.reference(), parts::rich(stop.title()))) }
                        @if let Some(note) = note { p.faint { (parts::rich(note)) } }
                        @if let Some(files) = here.files(files) { (files) }
                    }
                    @if is_here && stop.state() == "pending" { (parts::badge("current", "up next")) }
                    @else { (parts::badge(stop.state(), stop.words())) }
                }
            }
        }
    }
}
