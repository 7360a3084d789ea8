//! Sessions: who is acting, what they said and did, and which goals they claim.

mod catch_up;
mod claims;
mod conversation_file;
mod events;
mod ledger;
mod retention;
mod seen;
mod summaries;
mod trail_file;
mod transcript;

use crumbtrail_hosts::Host;
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::text;

pub use conversation_file::Cursor;
pub use events::{
    asked_event, kept_command, request_excerpt, requests_in, run_of, runtime_event, said_event,
    todo_event,
};
pub use ledger::{Claim, Ledger, Visit};
pub use seen::Seen;
pub use trail_file::{Tail, TrailFile};
pub use transcript::{Followed, masked};

use crate::Project;

const TERMINAL: &str = "terminal";

/// One conversation of one agent, or a person's terminal.
#[derive(Clone, Debug)]
pub struct Session {
    /// Safe as a file name.
    pub(crate) id: String,
    pub(crate) host: Option<&'static str>,
    /// What the caller knows beyond the trail.
    pub(crate) runtime: Runtime,
}

impl Session {
    /// The session that a host calls `id`.
    pub fn new(id: &str, host: Option<&'static str>, runtime: Runtime) -> Self {
        let is_safe = |b: u8| b.is_ascii_alphanumeric() || b == b'-' || b == b'_';
        let id = match (1..=100).contains(&id.len()) && id.bytes().all(is_safe) {
            true => id.to_owned(),
            false => format!("session-{}", text::digest(id)),
        };
        Self { id, host, runtime }
    }

    pub(crate) fn terminal(worktree: &str) -> Self {
        let id = match worktree {
            "" => TERMINAL.to_owned(),
            linked => format!("{TERMINAL}-{:.8}", text::digest(linked)),
        };
        Self::new(&id, None, Runtime::default())
    }

    pub(crate) fn is_terminal(&self) -> bool {
        let rest = self.id.strip_prefix(TERMINAL);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }

    /// What to call it in a message.
    pub(crate) fn name(&self) -> &str {
        match self.host {
            Some(host) => host_title(host),
            None if self.is_terminal() => TERMINAL,
            None => &self.id,
        }
    }
}

pub fn host_title(name: &str) -> &str {
    crumbtrail_hosts::find(name).map_or(name, |host| host.title())
}

impl Project {
    /// Acts as the session of the agent whose shell this is. Agents start one another and variables
    /// are inherited, so there can be several `candidates`, and Gemini CLI names no session at all.
    /// The hook before this very command has just made the right one the last to be heard from.
    pub fn acting_in_shell(self, candidates: &[(&'static dyn Host, Option<String>)]) -> Self {
        let session =
            |host: &dyn Host, id: &str| Session::new(id, Some(host.name()), Runtime::default());
        let heard_last = || {
            let trails = self.trail_files().into_iter().take(8);
            let mut live = trails
                .filter_map(|(trail, _)| Seen::read(&trail))
                .filter(|s| s.is_live(self.now()));
            live.find_map(|seen| {
                let (host, _) = candidates.iter().find(|(host, id)| match id {
                    Some(id) => *id == seen.id,
                    None => {
                        host.name() == seen.state.host && seen.state.worktree == self.worktree_id
                    }
                })?;
                Some(session(*host, &seen.id))
            })
        };
        let first_named = || {
            candidates
                .iter()
                .find_map(|(host, id)| Some(session(*host, id.as_ref()?)))
        };
        let session = match candidates {
            [] | [(_, Some(_))] => first_named(),
            _ => heard_last().or_else(first_named),
        };
        match session {
            Some(session) => self.acting_as(session),
            None => self,
        }
    }
}
