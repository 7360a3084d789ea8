//! Every project at a glance.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use crumbtrail_app::{ProjectStatus, Watched, change_stamp, overview};
use crumbtrail_model::text;
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use super::{Body, Site, parts};
use crate::address::Address;
use crate::stored;

/// An agent can fall silent or die without a trace on disk.
const FRESH_WHILE_BUSY: SignedDuration = SignedDuration::from_secs(10);
/// Otherwise only the passing of days and of branches can change an overview unnoticed.
const FRESH_WHILE_QUIET: SignedDuration = SignedDuration::from_mins(30);

/// Each project's last overview, by its id. Working one out reads trails and may ask git, and of
/// many projects it is rare for more than one to have changed.
#[derive(Default)]
pub struct Overviews(Mutex<HashMap<String, Overview>>);

struct Overview {
    stamp: u64,
    until: Timestamp,
    status: Result<ProjectStatus, String>,
}

impl Overview {
    fn of(watched: &Watched, earlier: Option<Self>) -> Self {
        let (stamp, now) = (change_stamp(&watched.project), watched.project.now());
        let holds = |earlier: &Self| earlier.stamp == stamp && now < earlier.until;
        earlier.filter(holds).unwrap_or_else(|| {
            let status = overview(&watched.project).map_err(|e| e.to_string());
            let is_quiet = status.as_ref().is_ok_and(|s| s.working.is_empty());
            let until = now
                + if is_quiet {
                    FRESH_WHILE_QUIET
                } else {
                    FRESH_WHILE_BUSY
                };
            Self {
                stamp,
                until,
                status,
            }
        })
    }
}

pub fn page(site: &Site, all: &[Watched]) -> Body {
    let mut known = (site.overviews.0.lock()).unwrap_or_else(PoisonError::into_inner);
    let overview = |w: &Watched| (w.id.clone(), Overview::of(w, known.remove(&w.id)));
    *known = all.iter().map(overview).collect();
    let mut cards: Vec<_> = all.iter().map(|w| (w, &known[&w.id].status)).collect();
    // Those being worked in keep their order by name, or they would swap at every tool call.
    cards.sort_by_key(|(_, status)| {
        Reverse(
            status
                .as_ref()
                .ok()
                .and_then(|status| match status.working[..] {
                    [] => status.updated,
                    _ => Some(Timestamp::MAX),
                }),
        )
    });
    let statuses = cards.iter().filter_map(|(_, status)| status.as_ref().ok());
    let lead = match statuses.map(|status| status.working.len()).sum() {
        0 => "no agent is working now".to_owned(),
        agents => format!("{} working now", text::count(agents, "agent")),
    };
    let content = html! {
        @if cards.is_empty() {
            (parts::empty(
                "No projects yet",
                "Connect your agents once. A project appears here as soon as one of them works in it.",
                "crumbs setup",
            ))
        }
        ul.projects { @for (watched, status) in cards { (card(site, watched, status)) } }
    };
    let lead = format!("{} · {lead}", text::count(all.len(), "project"));
    Body::sheet("All projects", &lead, content)
}

fn card(site: &Site, watched: &Watched, status: &Result<ProjectStatus, String>) -> Markup {
    let name = stored::line(&watched.name);
    html! {
        li.card.project id={ "project-" (watched.id) } {
            header {
                (parts::initial(&name))
                div.names {
                    h2.clip { a href=(Address::of(&watched.project)) data-item { (name) } }
                    span.faint.clip { (from_home(&watched.project.root, site.env.home.as_deref())) }
                }
                @if let Ok(status) = status { (parts::badge(status.status, status.status)) }
            }
            @match status {
                Ok(status) => (work(status, site.env.now())),
                Err(error) => p.problem { (parts::rich(error)) },
            }
        }
    }
}

fn work(status: &ProjectStatus, now: Timestamp) -> Markup {
    let mut working = BTreeMap::<_, usize>::new();
    for agent in &status.working {
        *working.entry(agent).or_default() += 1;
    }
    html! {
        @match &status.work {
            Some(work) => p.work { (parts::rich(work)) },
            None => p.faint { "No open work." },
        }
        dl.facts {
            (parts::fact("Next", &status.next))
            (parts::blockers(&status.blockers))
        }
        footer {
            @for (agent, sessions) in working {
                @let times = if sessions > 1 { format!(" ×{sessions}") } else { String::new() };
                (parts::badge("live", &(stored::line(agent) + &times)))
            }
            (parts::branch(status.branch.as_ref()))
            span.end {
                @if status.open_goals > 1 { (status.open_goals) " open goals · " }
                @if let Some(updated) = status.updated { (parts::ago(updated, now)) }
            }
        }
    }
}

fn from_home(path: &Path, home: Option<&Path>) -> String {
    let short = home.and_then(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)));
    stored::line(&short.as_deref().unwrap_or(path).to_string_lossy())
}
