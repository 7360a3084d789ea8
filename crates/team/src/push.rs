//! `push`: sends what the server lacks. The server is asked what that is, so a push that was cut
//! off goes on where it stopped, from any machine.

use std::collections::HashSet;

use crumbtrail_core::Store;
use crumbtrail_core::{Error, Project, Result, failures};
use crumbtrail_embed::Progress;
use crumbtrail_model::team::{
    self, Access, Key, MAX_LISTED, Memory, MemoryId, Offer, Outcome, Version, WhoAmI,
};
use crumbtrail_model::{Kind, Ref};
use serde::Serialize;

use crate::client::{Client, Timeouts};
use crate::forget::send_forgettings;
use crate::link::{Forgetting, Link, Reach, load_link, update_link};
use crate::login::client_for;
use crate::memories::{Gathered, HeldBack, Hold, digest_for_team, gather_memories};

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
    pub held_back: HeldBack,
    /// Held back now, but sent before.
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
    let (digest, mut gathered) = {
        let store = Store::open(project)?;
        (
            digest_for_team(&store, reach),
            gather_memories(&store, reach)?,
        )
    };
    let forgotten = if push.revive {
        Vec::new()
    } else {
        leave_out_forgotten(&client, &mut gathered.memories)?
    };
    let versions = wanted(&client, &gathered.memories, &link)?;
    let mut report = Pushed {
        pushed: goes,
        server: server.clone(),
        project: team_project.clone(),
        records: versions.iter().map(|new| outgoing(&new.memory)).collect(),
        unchanged: gathered.memories.len() - versions.len(),
        forgotten,
        behind: Vec::new(),
        held_back: gathered.held_back(),
        left_on_server: left_on_server(&gathered, &link),
        background: link.background != Reach::Nothing || (goes && push.background),
    };
    if !goes {
        return Ok(report);
    }
    update_link(project, |link| {
        link.lead_to(server, team_project);
        link.approved = link.approved.max(reach);
        link.sent
            .extend(versions.iter().map(|new| new.memory.key()));
        if push.background {
            link.background = reach;
        }
    })?;
    let outcomes = send(&client, &versions, push.revive, &mut progress)?;
    for (outcome, record) in outcomes
        .into_iter()
        .zip(std::mem::take(&mut report.records))
    {
        match outcome {
            Outcome::Stored => report.records.push(record),
            Outcome::Known => report.unchanged += 1,
            Outcome::Behind => report.behind.push(record.reference),
            Outcome::Forgotten => report.forgotten.push(record.reference),
        }
    }
    update_link(project, |link| {
        let now = gathered
            .memories
            .iter()
            .map(|memory| (memory.key(), memory.memory_id));
        link.records.extend(now);
        link.settled = digest;
    })?;
    Ok(report)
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
    } else if config.sensitive {
        let message =
            ".crumbs/config.toml marks this project as sensitive, so nothing of it is pushed";
        Err(Error::rejected("SENSITIVE", message))
    } else if let Some(problem) = config.shared.problems.first() {
        Err(Error::Damaged {
            place: format!(".crumbs/config.toml:{}", problem.line),
            problem: problem.message.clone(),
        })
    } else {
        Ok(())
    }
}

/// Drops what the server was told to forget, from the list and from the goals that quote it.
fn leave_out_forgotten(client: &Client, memories: &mut Vec<Memory>) -> Result<Vec<Ref>> {
    let keys = memories
        .iter()
        .flat_map(|memory| [Some(memory.key()), memory.goal_key()]);
    let keys: Vec<Key> = keys.flatten().collect::<HashSet<_>>().into_iter().collect();
    let mut gone = HashSet::new();
    for keys in keys.chunks(MAX_LISTED) {
        let (memory_ids, keys) = (Vec::new(), keys.to_vec());
        gone.extend(client.ask(&Offer { memory_ids, keys })?.forgotten);
    }
    let mut forgotten = Vec::new();
    for memory in std::mem::take(memories) {
        if gone.contains(&memory.key())
            || memory.goal_key().is_some_and(|goal| gone.contains(&goal))
        {
            forgotten.push(Ref::to(&memory.record_id));
        } else if memory.quotes().iter().any(|key| gone.contains(key)) {
            memories.push(memory.without(|key| gone.contains(&key)));
        } else {
            memories.push(memory);
        }
    }
    Ok(forgotten)
}

/// What the server lacks, and what has changed here, perhaps back to a version that it has.
fn wanted(client: &Client, memories: &[Memory], link: &Link) -> Result<Vec<Version>> {
    let mut missing: HashSet<MemoryId> = HashSet::new();
    for some in memories.chunks(MAX_LISTED) {
        let (memory_ids, keys) = (
            some.iter().map(|memory| memory.memory_id).collect(),
            Vec::new(),
        );
        missing.extend(client.ask(&Offer { memory_ids, keys })?.missing);
    }
    let version = |memory: &Memory| {
        let replaces = link.records.get(&memory.key()).copied();
        let replaces = replaces.filter(|&before| before != memory.memory_id);
        let is_wanted = replaces.is_some() || missing.contains(&memory.memory_id);
        is_wanted.then(|| Version {
            memory: memory.clone(),
            replaces,
        })
    };
    Ok(memories.iter().filter_map(version).collect())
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

fn left_on_server(gathered: &Gathered, link: &Link) -> Vec<Ref> {
    let is_unmeant =
        |hold| hold == Hold::Sensitive || (hold == Hold::Private && link.approved < Reach::Private);
    let was_pushed = |id: &str| link.records.contains_key(&Key::of(id));
    let left = gathered
        .held
        .iter()
        .filter(|(id, hold)| is_unmeant(*hold) && was_pushed(id));
    left.map(|(id, _)| Ref::to(id)).collect()
}
