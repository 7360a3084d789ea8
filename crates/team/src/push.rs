//! `push`: sends what the server lacks. The server is asked what that is, so a push that was cut
//! off goes on where it stopped, from any machine.

use crumbtrail_core::Store;
use crumbtrail_core::{Error, Project, Result, failures};
use crumbtrail_embed::Progress;
use crumbtrail_model::team::{self, Access, Forget, MAX_PUSHED, Memory, Outcome, Version, WhoAmI};
use crumbtrail_model::{Kind, Ref};
use serde::Serialize;

use crate::client::{Client, Timeouts};
use crate::forget::send_forgettings;
use crate::link::{Forgetting, Reach, load_link, update_link};
use crate::login::client_for;
use crate::memories::{HeldBack, digest_for_team, is_shortened};
use crate::outbox::{Outbox, place_of};

/// A batch is embedded and committed as one, so this is the most that an interruption can waste.
const BATCH_MEMORIES: usize = 16;
const BATCH_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, Default)]
pub struct Push {
    /// Also the private shelf.
    pub private: bool,
    /// The user has agreed. Without it, the first push of either shelf is only a preview.
    pub confirmed: bool,
    pub dry_run: bool,
    /// Also records that the server was told to forget.
    pub revive: bool,
    /// From now on, an idle MCP server pushes the same shelves.
    pub background: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Pushed {
    /// False for a preview.
    pub pushed: bool,
    pub server: String,
    pub project: String,
    /// What was sent, or would be.
    pub records: Vec<Outgoing>,
    /// How many the server has already.
    pub unchanged: usize,
    /// Still here, but forgotten on the server.
    pub forgotten: Vec<Ref>,
    /// Sent, but older than what the server has.
    pub behind: Vec<Ref>,
    /// The server now has two versions of each, since somebody else has changed it too.
    pub conflicts: Vec<Ref>,
    /// What was taken off the server, or would be.
    pub removed: Vec<Ref>,
    /// Sent with a text that is too long for the server to keep whole.
    pub shortened: Vec<Ref>,
    pub held_back: HeldBack,
    /// Removed here, but changed by somebody else since.
    pub left_on_server: Vec<Ref>,
    pub background: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Outgoing {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    pub title: String,
}

pub fn push_to_team(
    project: &Project,
    push: &Push,
    mut progress: impl FnMut(Progress),
) -> Result<Pushed> {
    check_may_push(project)?;
    let client = client_for(project, Timeouts::PUSH)?;
    let identity = client.ask(&WhoAmI {})?;
    let (server, team_project) = (&client.server, &identity.project_id);
    if identity.access < Access::Write {
        return Err(client.read_only());
    }
    let reach = if push.private {
        Reach::Private
    } else {
        Reach::Shared
    };
    let mut link = load_link(project)?;
    link.lead_to(server, team_project);
    let goes = !push.dry_run && (push.confirmed || link.approved >= reach);
    // The user agreed to these when they forgot them.
    if !push.dry_run {
        send_forgettings(project, &client, team_project)?;
    }
    let outbox = Outbox::gather(project, &client, &link, reach, push.revive)?;
    let mut report = Pushed {
        pushed: goes,
        server: server.clone(),
        project: team_project.clone(),
        records: outbox
            .all_versions()
            .map(|new| outgoing(&new.memory))
            .collect(),
        unchanged: outbox.current.len() - outbox.all_versions().count(),
        forgotten: outbox.forgotten.clone(),
        behind: Vec::new(),
        conflicts: Vec::new(),
        removed: outbox
            .removals
            .iter()
            .map(|(record, _)| record.clone())
            .collect(),
        shortened: outbox
            .all_versions()
            .filter(|new| is_shortened(&new.memory))
            .map(|new| Ref::to(&new.memory.record_id))
            .collect(),
        held_back: outbox.held_back,
        left_on_server: Vec::new(),
        background: link.background != Reach::Nothing || (goes && push.background),
    };
    if goes {
        update_link(project, |link| {
            link.lead_to(server, team_project);
            link.approved = link.approved.max(reach);
            link.sent
                .extend(outbox.all_versions().map(|new| new.memory.key()));
            let withheld = outbox
                .removals
                .iter()
                .filter(|(_, removal)| removal.private);
            link.withdrawn
                .extend(withheld.map(|(_, removal)| (removal.key, place_of(project))));
            if push.background {
                link.background = reach;
            }
        })?;
        deliver(&client, &outbox, &mut report, &mut progress)?;
        update_link(project, |link| {
            for version in &outbox.returning {
                link.withdrawn.remove(&version.memory.key());
            }
            if reach == Reach::Private {
                link.sent_private = outbox.private.into_iter().collect();
            }
            link.records.extend(outbox.current);
            link.removed_checkpoints = outbox.removed_checkpoints.into_iter().collect();
            link.settled = outbox.digest;
        })?;
    }
    // A goal is sent once for each of its branches.
    report.records.dedup_by(|a, b| a.reference == b.reference);
    report.shortened.dedup();
    report.behind.dedup();
    report.conflicts.dedup();
    if project.is_sensitive() && report.removed.is_empty() {
        return Err(sensitive_project());
    }
    Ok(report)
}

/// Removals go first, since a push that is cut off should have done what protects.
fn deliver(
    client: &Client,
    outbox: &Outbox,
    report: &mut Pushed,
    progress: &mut impl FnMut(Progress),
) -> Result {
    for some in outbox.removals.chunks(MAX_PUSHED) {
        let removals = some.iter().map(|(_, removal)| removal.clone()).collect();
        let kept = client
            .ask(&Forget {
                removals,
                ..Forget::default()
            })?
            .kept;
        let kept = some
            .iter()
            .filter(|(_, removal)| kept.contains(&removal.key));
        report
            .left_on_server
            .extend(kept.map(|(record, _)| record.clone()));
    }
    report
        .removed
        .retain(|record| !report.left_on_server.contains(record));
    let mut outcomes = send(client, &outbox.returning, true, progress)?;
    outcomes.extend(send(client, &outbox.versions, false, progress)?);
    for (outcome, record) in outcomes
        .into_iter()
        .zip(std::mem::take(&mut report.records))
    {
        match outcome {
            Outcome::Stored => report.records.push(record),
            Outcome::Known => report.unchanged += 1,
            Outcome::Behind => report.behind.push(record.reference),
            Outcome::Conflict => report.conflicts.push(record.reference),
            Outcome::Forgotten => report.forgotten.push(record.reference),
        }
    }
    Ok(())
}

/// Pushes if the user has turned that on and something has changed. Otherwise it uses no network.
pub fn push_in_background(project: Project) -> Result {
    // Read-only mode takes no lock, so no save ever waits for this.
    let project = project.read_only();
    let log = |error: &Error| failures::record(&project.env, "background push", &error.to_string());
    push_what_changed(&project).inspect_err(log)
}

fn push_what_changed(project: &Project) -> Result {
    let link = load_link(project)?;
    let is_settled = || -> Result<bool> {
        let digest = digest_for_team(&Store::open(project)?, link.background);
        let is_due = |it: &Forgetting| it.is_for(&link.project);
        Ok(!link.to_forget.iter().any(is_due) && link.settled == digest)
    };
    if link.background == Reach::Nothing || is_settled()? {
        return Ok(());
    }
    // Unconfirmed, so it goes nowhere but where the user has agreed to.
    let push = Push {
        private: link.background == Reach::Private,
        ..Push::default()
    };
    push_to_team(project, &push, |_| {}).map(drop)
}

/// Needs no server.
pub fn stop_pushing_in_background(project: &Project) -> Result {
    match load_link(project)?.background {
        Reach::Nothing => Ok(()),
        _ => update_link(project, |link| link.background = Reach::Nothing),
    }
}

fn check_may_push(project: &Project) -> Result {
    let config = project.config();
    if project.is_off() {
        Err(Error::Off)
    } else if config.sensitive && client_for(project, Timeouts::ASIDE).is_err() {
        // With a login, there may be records to take off the server.
        Err(sensitive_project())
    } else if let Some(problem) = config.shared.problems.first() {
        Err(Error::Damaged {
            place: format!(".crumbs/config.toml:{}", problem.line),
            problem: problem.message.clone(),
        })
    } else {
        Ok(())
    }
}

fn sensitive_project() -> Error {
    let message = ".crumbs/config.toml marks this project as sensitive, so nothing of it is pushed";
    Error::rejected("SENSITIVE", message)
}

fn send(
    client: &Client,
    versions: &[Version],
    revive: bool,
    progress: &mut impl FnMut(Progress),
) -> Result<Vec<Outcome>> {
    let (mut outcomes, total) = (Vec::new(), versions.len());
    while outcomes.len() < total {
        let (done, mut bytes) = (outcomes.len(), 0);
        progress(Progress {
            done: done as u64,
            total: total as u64,
        });
        let batch = versions[done..]
            .iter()
            .take(BATCH_MEMORIES)
            .take_while(|version| {
                let is_first = bytes == 0;
                bytes += serde_json::to_vec(version).map_or(0, |json| json.len());
                is_first || bytes <= BATCH_BYTES
            });
        let memories: Vec<Version> = batch.cloned().collect();
        let count = memories.len();
        let answer = client.ask(&team::Push { memories, revive }).map_err(|error| match error {
            Error::TeamFailed(cause) => Error::TeamFailed(format!(
                "{cause}; {done} of {total} records are known to be stored, and the next push goes on from there"
            )),
            other => other,
        })?;
        if answer.outcomes.len() != count {
            return Err(Error::TeamFailed(
                "the server did not answer for each record".into(),
            ));
        }
        outcomes.extend(answer.outcomes);
    }
    Ok(outcomes)
}

fn outgoing(memory: &Memory) -> Outgoing {
    Outgoing {
        reference: Ref::to(&memory.record_id),
        kind: memory.kind,
        title: memory.title.clone(),
    }
}
