//! Where the work on a goal is at this moment. It only words the [`Focus`] that the brief has.

use crumbtrail_app::{all_checkouts, latest_state};
use crumbtrail_model::Status;
use crumbtrail_model::brief::Focus;
use maud::{Markup, html};

use super::{Here, details, parts};
use crate::address::Address;
use crate::stored;

pub fn banner(here: &Here, focus: &Focus) -> Markup {
    let goal = &focus.goal;
    let link = |reference, title| Some(here.item(reference, parts::rich(title)));
    let numbered = |when, task| {
        let (place, all) = (goal.position(task), goal.progress().1);
        format!("{when} · task {place} of {all}")
    };
    let detour = goal.open_detour().filter(|_| goal.status.is_open());
    let (class, label, what) = match (detour, goal.current_task(), &focus.next_task) {
        _ if !goal.status.is_open() => {
            let words = html! { "This goal is " (goal.status.word()) };
            ("over", "End of the line".to_owned(), Some(words))
        }
        (Some(it), ..) => (
            "open",
            "On a detour".to_owned(),
            link(&it.reference, &it.title),
        ),
        (_, Some(it), _) => (
            "current",
            numbered("Now", it),
            link(&it.reference, &it.title),
        ),
        (.., Some(it)) => (
            "pending",
            numbered("Up next", it),
            link(&it.reference, &it.title),
        ),
        _ if goal.tasks.is_empty() && focus.checkpoint.is_some() => {
            ("current", "Last checkpoint".to_owned(), None)
        }
        _ => ("pending", "No task in progress".to_owned(), None),
    };
    let is_blocked = goal.status == Status::Blocked;
    let why = detour.and_then(|detour| detour.reason.as_ref());
    html! {
        section class={ "banner " (if is_blocked { "blocked" } else { class }) } aria-label="Where the work stands" {
            div { p.label { (label) } @if let Some(what) = what { p.what { (what) } } }
            dl.facts {
                (parts::fact("Why", why.or(goal.reason.as_ref().filter(|_| !is_blocked))))
                (details::next_step(focus))
                (parts::fact("Waits on", &focus.waits_on))
            }
        }
    }
}

/// Says so if another branch has gone further with the goal, or has run into something.
pub fn news_from_elsewhere(here: &Here, own: &Focus) -> Option<Markup> {
    let latest = latest_state(here.project, own.goal.id()).ok()??;
    let (status, blockers): (_, Vec<_>) =
        (latest.focus.goal.status, latest.focus.blockers().collect());
    let is_same = latest.focus.goal == own.goal && own.blockers().eq(blockers.iter().copied());
    if is_same || latest.branch == here.project.branch {
        return None;
    }
    let mut checkouts = all_checkouts(here.project).into_iter();
    let there = checkouts
        .find(|it| it.branch == latest.branch)
        .map(|it| Address {
            worktree: it.key,
            ..here.address.showing(None)
        });
    Some(html! {
        section.banner.open aria-label="On another branch" {
            div {
                p.label { "Newer on another branch" }
                p {
                    "On " strong { (stored::line(latest.branch.as_deref().unwrap_or("a detached HEAD"))) }
                    " this goal is " (status.word()) "."
                }
            }
            dl.facts { (parts::blockers(blockers, status == Status::Blocked)) }
            @if let Some(there) = there { a.button href=(there) { "Open it there" } }
        }
    })
}
