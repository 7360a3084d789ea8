//! The project switcher, the pages and the roadmap.

use crumbtrail_app::{Watched, all_checkouts, current_checkout};
use crumbtrail_model::Status;
use crumbtrail_work::ListedGoal;
use maud::{Markup, html};

use super::{Here, Icon, lists, parts};
use crate::address::{Address, Page};
use crate::stored;

const PAGES: [(Page, Icon, &str); 7] = [
    (Page::Resume, Icon::Resume, "Resume"),
    (Page::Sessions, Icon::Session, "Sessions"),
    (Page::Notes, Icon::Note, "Notes"),
    (Page::Rules, Icon::Rule, "Rules"),
    (Page::Decisions, Icon::Decision, "Decisions"),
    (Page::DeadEnds, Icon::DeadEnd, "Dead ends"),
    (Page::Ideas, Icon::Idea, "Ideas"),
];

pub fn of_home(all: &[Watched]) -> Markup {
    frame(html! {
        div.scroll {
            ul.links {
                li { a href="/" aria-current="page" { (Icon::Home) "All projects" } }
            }
            @if !all.is_empty() {
                h2 { "Projects" }
                ul.links { (projects(all, None)) }
            }
        }
    })
}

pub fn of_project(all: &[Watched], here: &Here) -> Markup {
    let address = &here.address;
    frame(html! {
        (switcher(all, here))
        form.search role="search" action="/" {
            (parts::form_fields(address, "recall"))
            (Icon::Search)
            input #recall type="search" name="q" value=[&address.q] placeholder="Recall…"
                aria-label="Recall" autocomplete="off";
            kbd aria-hidden="true" { "/" }
        }
        div.scroll {
            ul.links.pages {
                @for (page, icon, name) in PAGES {
                    li { a href=(address.page(page)) aria-current=[current(address.page == Some(page))] { (icon) (name) } }
                }
            }
            (roadmap(here))
        }
    })
}

fn frame(content: Markup) -> Markup {
    html! {
        a.brand href="/" { img src="/icon.svg" alt="" width="24" height="24"; "Crumbtrail" }
        (content)
        footer {
            span.connection { span.online { "Live" } span.offline { "Not live" } }
            button.plain data-action="settings" aria-label="Settings" title="Settings" { (Icon::Settings) }
        }
    }
}

fn current(is_current: bool) -> Option<&'static str> {
    is_current.then_some("page")
}

fn projects(all: &[Watched], chosen: Option<&String>) -> Markup {
    html! {
        @for watched in all {
            @let name = stored::line(&watched.name);
            li {
                a href=(Address::of(&watched.project)) aria-current=[current(chosen == Some(&watched.id))] {
                    (parts::initial(&name)) span.clip { (name) }
                }
            }
        }
    }
}

fn switcher(all: &[Watched], here: &Here) -> Markup {
    let checkouts = all_checkouts(here.project);
    html! {
        details #switcher {
            summary {
                (parts::initial(&here.name))
                span.names { strong.clip { (here.name) } (parts::branch(current_checkout(here.project).branch.as_ref())) }
                (Icon::Chevron)
            }
            div.menu {
                @if checkouts.len() > 1 {
                    h2 { "Worktrees" }
                    ul.links {
                        @for checkout in checkouts {
                            @let is_current = checkout.key == here.address.worktree;
                            @let address = Address { worktree: checkout.key, ..here.address.top() };
                            li {
                                a href=(address) aria-current=[current(is_current)] {
                                    (Icon::Branch)
                                    span.clip { (stored::line(checkout.branch.as_deref().unwrap_or("detached HEAD"))) }
                                }
                            }
                        }
                    }
                    h2 { "Projects" }
                }
                ul.links {
                    li { a href="/" { (Icon::Home) "All projects" } }
                    (projects(all, here.address.project.as_ref()))
                }
            }
        }
    }
}

/// Which goals this browser has opened or hidden is known only there, so the script sorts them
/// into the last two lists.
fn roadmap(here: &Here) -> Markup {
    html! {
        h2 { "Roadmap" }
        @if here.goals.is_empty() {
            p.faint { "No goals yet. Ask your agent to plan the work, and it shows up here." }
        }
        @if here.goals.len() >= lists::LONG {
            label.search.filter {
                (Icon::Filter)
                input #goal-filter type="search" placeholder="Filter…" aria-label="Filter the goals" autocomplete="off";
            }
        }
        ul #roadmap .goals { @for goal in &here.goals { (entry(here, goal)) } }
        @for (id, name) in [("done", "Done"), ("hidden", "Hidden")] {
            details id={ (id) "-goals" } .group hidden {
                summary { (Icon::Chevron) (name) span.count {} }
                ul.goals {}
            }
        }
    }
}

fn entry(here: &Here, goal: &ListedGoal) -> Markup {
    let reference = &goal.located.reference;
    let is_current =
        here.address.page.is_none() && here.address.goal.as_ref() == Some(&reference.id);
    let stage = match goal.status {
        _ if goal.located.archived => "closed",
        Status::Done | Status::Deployed => "finished",
        Status::Dropped | Status::Archived => "closed",
        _ => "open",
    };
    let title = stored::line(&goal.located.title);
    html! {
        li id={ "goal-" (reference.id) } class=(goal.status.word()) data-goal=(reference.id) data-stage=(stage) {
            a href=(here.address.goal(reference)) aria-current=[current(is_current)] {
                span.title { (title) }
                span.meter {
                    @if goal.tasks > 0 {
                        (parts::progress(goal.tasks_done, goal.tasks))
                        span { (goal.tasks_done) "/" (goal.tasks) }
                    } @else { span { "no tasks" } }
                    @if goal.claimed_by.is_some() && goal.status != Status::Blocked { (parts::badge("live", "live")) }
                    @else if stage == "finished" { (parts::badge("fresh", "finished")) }
                    @else if goal.status != Status::Active { span { (goal.status.word()) } }
                }
                (parts::branch(goal.only_on.as_ref()))
                @if !goal.problems.is_empty() { span { (parts::badges(parts::damage(&goal.problems))) } }
            }
            button.plain data-action="hide" aria-pressed="false" aria-label={ "Hide " (title) } title="Hide or show" { (Icon::Hide) }
        }
    }
}
