//! Who is acting: one conversation of one agent, or a person's terminal.

use crumbtrail_model::observed::Runtime;
use crumbtrail_model::text;

const TERMINAL: &str = "terminal";

/// One conversation of one agent, or a person's terminal.
#[derive(Clone, Debug)]
pub struct Session {
    /// Safe as a file name.
    pub id: String,
    pub host: Option<&'static str>,
    /// What the caller knows beyond the trail.
    pub runtime: Runtime,
}

impl Session {
    /// The session that a host calls `id`.
    pub fn new(id: &str, host: Option<&'static str>, runtime: Runtime) -> Self {
        let is_safe = |b: u8| b.is_ascii_alphanumeric() || b == b'-' || b == b'_';
        let id = if (1..=100).contains(&id.len()) && id.bytes().all(is_safe) {
            id.to_owned()
        } else {
            format!("session-{}", text::digest(id))
        };
        Self { id, host, runtime }
    }

    pub fn terminal(worktree: &str) -> Self {
        let id = match worktree {
            "" => TERMINAL.to_owned(),
            linked => format!("{TERMINAL}-{:.8}", text::digest(linked)),
        };
        Self::new(&id, None, Runtime::default())
    }

    pub fn is_terminal(&self) -> bool {
        let rest = self.id.strip_prefix(TERMINAL);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }

    /// What to call it in a message.
    pub fn name(&self) -> &str {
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
