//! What needs the user, and then the work in every project.

use std::cmp::Reverse;

use crumbtrail_app::{Need, NeedKind, ProjectStatus, Watched, WorkStatus, handoff_command};
use crumbtrail_model::brief::Limit;
use crumbtrail_model::text;
use jiff::Timestamp;
use maud::{Markup, html};

use super::{Body, Site, lists, parts};
use crate::address::{Address, Page};
use crate::stored;

pub fn page(site: &Site, all: &[Watched], address: &Address) -> Body {
    let (now, limits) = (site.env.now(), crumbtrail_sessions::limits(&site.env));
    let overviews = site.overviews.of(all, &site.env);
    let projects: Vec<_> = all.iter().zip(&overviews).collect();
    let readable =
        (projects.iter()).filter_map(|(watched, it)| Some((*watched, Result::as_ref(it).ok()?)));
    let needs = readable.clone();
    let mut needs: Vec<_> = needs
        .flat_map(|(watched, status)| status.needs.iter().map(move |need| (watched, need)))
        .collect();
    needs.sort_by_key(|(_, need)| (need.kind, Reverse(need.at)));
    let mut rows: Vec<_> = readable
        .flat_map(|(watched, status)| rows_of(status).map(move |row| (watched, row)))
        .collect();
    // Those being worked in keep their order by name, or they would swap at every tool call.
    rows.sort_by_key(|(_, row)| match row.working[..] {
        [] => Reverse((row.work.is_some(), row.updated)),
        _ => Reverse((true, Some(Timestamp::MAX))),
    });
    let lead = match rows.iter().map(|(_, row)| row.working.len()).sum() {
        0 => "no agent is running".to_owned(),
        agents => format!("{} running", text::count(agents, "agent")),
    };
    let filter = lists::filter(address, "projects", rows.len());
    rows.retain(|(watched, row)| {
        let own = [&row.work, &row.branch, &row.next].into_iter().flatten();
        address.matches(
            own.chain([&watched.name])
                .map(String::as_str)
                .chain([row.status]),
        )
    });
    let waiting = needs.len() + limits.len();
    let content = html! {
        @if all.is_empty() {
            (parts::empty(
                "No projects yet",
                "Connect your agents once. A project appears here as soon as one of them works in it.",
                "crumbs setup",
            ))
        } @else {
            section #needs .card aria-labelledby="needs-title" {
                header {
                    h2 #needs-title { "Needs you" }
                    span.faint { @if waiting == 0 { "Nothing at the moment" } @else { (text::count(waiting, "thing")) } }
                }
                @if waiting > 0 {
                    ul.rows {
                        @for limit in &limits { (limit_entry(limit, &handoff_command(&site.env), now)) }
                        @for (watched, need) in &needs { (need_entry(watched, need, now)) }
                    }
                }
            }
            section #work .card aria-labelledby="work-title" {
                header { h2 #work-title { "Work" } (filter) }
                @if rows.is_empty() && address.filter.is_some() { (lists::no_match()) }
                ul.rows {
                    @for (watched, row) in &rows { (work_entry(site, watched, row, &needs)) }
                    @for (watched, overview) in &projects {
                        @if let Err(error) = overview.as_ref() {
                            li { p.name { (stored::line(&watched.name)) } p.problem { (parts::rich(error)) } }
                        }
                    }
                }
            }
        }
    };
    let lead = format!("{} · {lead}", text::count(all.len(), "project"));
    Body::sheet("All projects", &lead, content)
}

/// A project without work still gets a row, which leads to its records.
fn rows_of(status: &ProjectStatus) -> impl Iterator<Item = &WorkStatus> {
    let idle = status.worktrees.is_empty().then_some(&status.latest);
    status.worktrees.iter().chain(idle)
}

fn address_of(watched: &Watched, worktree: &Option<String>) -> Address {
    Address {
        worktree: worktree.clone(),
        ..Address::of(&watched.project)
    }
}

fn limit_entry(limit: &Limit, command: &str, now: Timestamp) -> Markup {
    html! {
        li.need.open id={ "limit-" (limit.agent) } {
            div {
                p.name { (parts::badge("open", "at its limit")) span { (limit.title) } }
                p {
                    @match limit.resets {
                        Some(at) => { "Until " (parts::clock(at)) ", " (text::from_now(at, now)) },
                        None => { "It did not say until when. It was reached " (parts::ago(limit.since, now)) "." },
                    }
                }
            }
            (parts::command("To go on with another agent, in the project's folder", command))
        }
    }
}

fn need_entry(watched: &Watched, need: &Need, now: Timestamp) -> Markup {
    let (top, subject) = (address_of(watched, &need.worktree), &need.reference);
    let (state, link, purpose) = match need.kind {
        NeedKind::Question => (
            "asking",
            top.session(subject),
            "Answer it in its terminal. To read it",
        ),
        NeedKind::CutOff => ("cut-off", top.session(subject), "To pick it up"),
        NeedKind::Blocked => ("blocked", top.goal(subject), "Once it can go on"),
        NeedKind::Blocker => ("open", top.goal(subject), "Once that is out of the way"),
    };
    html! {
        li class={ "need " (state) } {
            div {
                p.name {
                    (parts::badge(state, need.kind.words()))
                    a href=(link) data-item { (parts::title(&need.title)) }
                }
                @for reason in &need.reasons { p { (parts::rich(reason)) } }
                @if need.reasons.is_empty() { p.faint { "No reason was given." } }
                p.meta {
                    strong { (stored::line(&watched.name)) }
                    (parts::branch(need.branch.as_ref()))
                    @if let Some(agent) = &need.agent { span { (stored::line(agent)) } }
                    (parts::ago(need.at, now))
                }
            }
            (parts::command(purpose, &need.command))
        }
    }
}

fn work_entry(
    site: &Site,
    watched: &Watched,
    row: &WorkStatus,
    needs: &[(&Watched, &Need)],
) -> Markup {
    let (name, top) = (
        stored::line(&watched.name),
        address_of(watched, &row.worktree),
    );
    let link = match &row.reference {
        Some(goal) if row.is_goal => top.goal(goal),
        Some(_) => top.page(Page::Resume),
        None => top,
    };
    // A row whose own work goes well must not make its worktree look as if all did.
    let is_untold =
        |need: &&Need| need.path == row.path && row.reference.as_ref() != Some(&need.reference);
    let is_session = |need: &&Need| need.path == row.path && need.agent.is_some();
    let needs = needs.iter().map(|&(_, need)| need);
    let mut kinds: Vec<_> = needs
        .filter(|it| is_untold(it) || is_session(it))
        .map(|it| it.kind)
        .collect();
    kinds.dedup();
    let mut agents = row.working.clone();
    agents.sort();
    html! {
        li.project {
            header {
                (parts::initial(&name))
                div.names {
                    h3.clip { a href=(link) data-item { (name) } }
                    span.faint.clip { (stored::line(&parts::from_home(&row.path, &site.env).to_string_lossy())) }
                    (parts::branch(row.branch.as_ref()))
                }
            }
            div {
                @match &row.work {
                    Some(work) => p.work { (parts::rich(work)) },
                    None => p.faint { "No open work." },
                }
                dl.facts {
                    (parts::fact("Next", &row.next))
                    (parts::blockers(&row.blockers, row.status == "blocked"))
                }
            }
            footer {
                @for same in agents.chunk_by(|a, b| a == b) {
                    @let times = if same.len() > 1 { format!(" ×{}", same.len()) } else { String::new() };
                    (parts::badge("live", &(stored::line(&same[0]) + &times)))
                }
                (parts::badge(row.status, row.status))
                @for kind in kinds {
                    @match kind {
                        NeedKind::Blocked => (parts::badge("blocked", "another goal is blocked")),
                        NeedKind::Blocker => (parts::badge("open", "another goal has a blocker")),
                        NeedKind::Question => (parts::badge("asking", kind.words())),
                        NeedKind::CutOff => (parts::badge("cut-off", kind.words())),
                    }
                }
                @if let Some(updated) = row.updated { (parts::ago(updated, site.env.now())) }
            }
        }
    }
}
