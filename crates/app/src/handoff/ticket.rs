//! Tells an agent's start hook which work that agent was started for. A variable could not: Codex
//! runs its hooks in a shared daemon.

use std::fs;
use std::path::PathBuf;

use crumbtrail_core::{Error, Project, Result, disk, files};
use crumbtrail_hosts::HANDOVER_PROMPT;
use crumbtrail_model::text;
use crumbtrail_model::trail::Process;
use crumbtrail_sessions::process;
use crumbtrail_work::Pinned;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::text::text_of;

/// An agent may first ask the user to log in, or to trust the folder.
const VALID_FOR: SignedDuration = SignedDuration::from_hours(1);

/// It is removed when this value is dropped.
pub struct Ticket {
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    at: Timestamp,
    /// The `crumbs` that waits for the agent.
    issuer: Option<Process>,
    /// The session that has taken it.
    session: Option<String>,
    /// `None` for a new request.
    pub work: Option<Pinned>,
}

impl Ticket {
    /// For the next session of `host` in this worktree.
    pub fn issue(project: &Project, host: &str, work: Option<&Pinned>) -> Result<Self> {
        let folder = project.data.join(files::HANDOVERS);
        disk::create_private_dir(&folder).map_err(Error::io("create", &folder))?;
        let ticket = Self {
            path: path(project, host),
        };
        if let Some(work) = work {
            disk::replace(
                &ticket.text_path(),
                text_of(project, work, false)?.as_bytes(),
            )?;
        }
        let order = Order {
            at: project.now(),
            issuer: process::of_host(host, Some(std::process::id())),
            session: None,
            work: work.cloned(),
        };
        disk::replace(
            &ticket.path,
            serde_json::json!(order).to_string().as_bytes(),
        )?;
        Ok(ticket)
    }

    /// It holds no stored text, since other users can read a command line.
    pub fn prompt(&self) -> String {
        let file = self.text_path();
        format!(
            "{HANDOVER_PROMPT} If its brief is not in your context, first read {}",
            file.display()
        )
    }

    fn text_path(&self) -> PathBuf {
        self.path.with_extension("md")
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        for path in [&self.path, &self.text_path()] {
            let _ = fs::remove_file(path);
        }
    }
}

/// The order for the acting session, which is starting.
pub(crate) fn redeem(project: &Project, host: &str) -> Option<Order> {
    let path = path(project, host);
    let mut order: Order = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
    let own = &project.session.id;
    let is_void = project.now().duration_since(order.at).abs() > VALID_FOR
        || order.issuer.as_ref().is_some_and(process::is_gone);
    if is_void || order.session.get_or_insert_with(|| own.clone()) != own {
        return None;
    }
    disk::replace(&path, serde_json::json!(order).to_string().as_bytes()).ok()?;
    Some(order)
}

fn path(project: &Project, host: &str) -> PathBuf {
    let name = format!("{host}-{:.8}.json", text::digest(&project.worktree_id));
    project.data.join(files::HANDOVERS).join(name)
}
