//! Each project's last overview. Working one out reads trails and may ask git, and of many projects
//! it is rare for more than one to have changed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crumbtrail_app::{NeedKind, ProjectStatus, Watched, change_stamp, overview};
use crumbtrail_core::Env;
use crumbtrail_sessions::{free_agent, limits};
use jiff::{SignedDuration, Timestamp};

/// An agent can fall silent or die without a trace on disk.
const FRESH_WHILE_BUSY: SignedDuration = SignedDuration::from_secs(10);
/// Otherwise only the passing of days and of branches can change an overview unnoticed.
const FRESH_WHILE_QUIET: SignedDuration = SignedDuration::from_mins(30);

pub type Overview = Arc<Result<ProjectStatus, String>>;

/// By the project's id.
#[derive(Default)]
pub struct Overviews(Mutex<HashMap<String, Kept>>);

struct Kept {
    stamp: u64,
    /// What the commands in it depend on: who is at a limit, and who would take over.
    agents: Agents,
    until: Timestamp,
    overview: Overview,
}

type Agents = Vec<(&'static str, Option<&'static str>)>;

impl Overviews {
    /// One for each of `all`.
    pub fn of(&self, all: &[Watched], env: &Env) -> Vec<Overview> {
        let limited = limits(env).into_iter();
        let agents = limited.map(|it| (it.agent, free_agent(env))).collect();
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let keep = |it: &Watched| (it.id.clone(), Kept::of(it, &agents, known.remove(&it.id)));
        *known = all.iter().map(keep).collect();
        let overviews = all.iter().map(|it| known[&it.id].overview.clone());
        overviews.collect()
    }
}

impl Kept {
    fn of(watched: &Watched, agents: &Agents, earlier: Option<Self>) -> Self {
        let (stamp, now) = (change_stamp(&watched.project), watched.project.now());
        let holds = |earlier: &Self| {
            earlier.stamp == stamp
                && now < earlier.until
                && (earlier.agents == *agents || !has(&earlier.overview, NeedKind::CutOff))
        };
        earlier.filter(holds).unwrap_or_else(|| {
            let overview = Arc::new(overview(&watched.project).map_err(|e| e.to_string()));
            let is_idle = |status: &ProjectStatus| status.latest.working.is_empty();
            let is_quiet =
                (*overview).as_ref().is_ok_and(is_idle) && !has(&overview, NeedKind::Question);
            let fresh = if is_quiet {
                FRESH_WHILE_QUIET
            } else {
                FRESH_WHILE_BUSY
            };
            Self {
                stamp,
                agents: agents.clone(),
                until: now + fresh,
                overview,
            }
        })
    }
}

fn has(overview: &Overview, kind: NeedKind) -> bool {
    let mut needs = overview.iter().flat_map(|status| &status.needs);
    needs.any(|need| need.kind == kind)
}
