//! Forgetting on the server. What is to go is noted first, so a server that is down is told later.

use std::collections::BTreeSet;

use crumbtrail_core::Store;
use crumbtrail_core::{Error, Place, Project, Result, Shelf, not_found};
use crumbtrail_model::team::{
    Extent, Forget, Key, MAX_LIMIT, MAX_LISTED, Memory, States, Stored, WhoAmI,
};
use crumbtrail_model::{Kind, Ref};
use serde::Serialize;

use crate::client::{Client, Timeouts};
use crate::link::{Forgetting, load_link, update_link};
use crate::login::client_for;

/// What a local `forget` means for the team server.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum TeamForgetting {
    /// In a preview.
    Planned {
        /// Only what nobody else has added to would go.
        own_only: bool,
    },
    Done {
        removed: u64,
    },
    /// The next push makes up for it.
    Pending {
        cause: String,
    },
    Refused {
        cause: String,
    },
}

/// A record that is forgotten on the server alone.
#[derive(Clone, Debug, Serialize)]
pub struct Withdrawn {
    /// False for a preview.
    pub forgotten: bool,
    pub server: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    pub title: String,
}

/// Which of the records at `places` the server is to forget, and if `confirmed`, notes them.
///
/// Someone who clears out a whole project takes back what they sent, not what the team did.
/// A checkpoint is on the server as part of its goal's versions, so those go with it.
pub fn plan_team_forgetting(
    project: &Project,
    store: &Store,
    places: &BTreeSet<Place>,
    everything: bool,
    confirmed: bool,
) -> Result<Option<TeamForgetting>> {
    let (link, client) = (
        load_link(project)?,
        client_for(project, Timeouts::ASIDE).ok(),
    );
    let has_team = !link.sent.is_empty() || client.is_some();
    let named = |place: &Place| {
        let (id, extent) = match place.kind {
            Kind::Checkpoint => {
                let checkpoint = store.find(place.kind, place.id())?;
                (checkpoint.summary.goal.as_deref()?, Extent::Versions)
            }
            _ => (place.id(), Extent::Record),
        };
        let may_be_there = place.shelf == Shelf::Shared || link.sent.contains(&Key::of(id));
        (has_team && may_be_there).then(|| (Key::of(id), extent))
    };
    let keys: BTreeSet<_> = if everything {
        link.sent.iter().map(|&key| (key, Extent::Own)).collect()
    } else {
        places.iter().filter_map(named).collect()
    };
    if keys.is_empty() {
        return Ok(None);
    }
    let logged_in_to = client.and_then(|client| client.project).unwrap_or_default();
    let forgettings = keys.iter().map(|&(key, extent)| Forgetting {
        project: if link.sent.contains(&key) {
            link.project.clone()
        } else {
            logged_in_to.clone()
        },
        extent,
        key,
    });
    if confirmed {
        update_link(project, |link| link.to_forget.extend(forgettings))?;
    }
    Ok(Some(TeamForgetting::Planned {
        own_only: everything,
    }))
}

/// One short try, after the local work is done.
pub fn tell_team_to_forget(project: &Project) -> TeamForgetting {
    let told = client_for(project, Timeouts::ASIDE).and_then(|client| {
        let removed = send_forgettings(project, &client, &client.ask(&WhoAmI {})?.project_id)?;
        match load_link(project)?.to_forget.pop_first() {
            None => Ok(removed),
            Some(Forgetting { project, .. }) => Err(Error::TeamRefused(format!(
                "it takes a token for {project}"
            ))),
        }
    });
    match told {
        Ok(removed) => TeamForgetting::Done { removed },
        Err(Error::TeamReadOnly(cause)) => {
            // A reader's wish must not come true by surprise, on the day that they may write.
            let _ = update_link(project, |link| {
                link.to_forget.retain(|it| link.sent.contains(&it.key))
            });
            TeamForgetting::Refused { cause }
        }
        Err(error) => TeamForgetting::Pending {
            cause: error.to_string(),
        },
    }
}

/// Sends those that are meant for `team_project`, which is the client's.
pub fn send_forgettings(project: &Project, client: &Client, team_project: &str) -> Result<u64> {
    let mut due = Vec::from_iter(load_link(project)?.to_forget);
    due.retain(|it| it.is_for(team_project));
    let alike = due.chunk_by(|a, b| a.extent == b.extent);
    let batches = alike.flat_map(|alike| alike.chunks(MAX_LISTED));
    batches
        .map(|batch| send_forgetting(project, client, batch))
        .sum()
}

/// All of a batch have one extent.
fn send_forgetting(project: &Project, client: &Client, batch: &[Forgetting]) -> Result<u64> {
    let forgotten = client.ask(&Forget {
        keys: batch.iter().map(|it| it.key).collect(),
        extent: batch.first().map(|it| it.extent).unwrap_or_default(),
        ..Forget::default()
    })?;
    update_link(project, |link| {
        for done in batch {
            link.to_forget.remove(done);
            link.sent.remove(&done.key);
            link.records.remove(&done.key);
        }
    })?;
    Ok(forgotten.removed)
}

/// Unless `confirmed`, only says what would go. A record that is not here needs its full ref.
pub fn forget_on_team(project: &Project, typed: &str, confirmed: bool) -> Result<Withdrawn> {
    let client = client_for(project, Timeouts::QUESTION)?;
    let memory = team_record(project, &client, typed)?.memory;
    if confirmed {
        let forgetting = |key| Forgetting {
            project: String::new(),
            extent: Extent::Record,
            key,
        };
        let keys = [memory.key()]
            .into_iter()
            .chain(earlier_keys(project, &memory)?);
        send_forgetting(project, &client, &keys.map(forgetting).collect::<Vec<_>>())?;
    }
    Ok(Withdrawn {
        forgotten: confirmed,
        server: client.server,
        reference: Ref::to(&memory.record_id),
        kind: memory.kind,
        title: memory.title,
    })
}

/// The keys of the names that a record's file had before.
fn earlier_keys(project: &Project, memory: &Memory) -> Result<Vec<Key>> {
    let store = Store::open(project)?;
    let Some(record) = store.find(memory.kind, &memory.record_id) else {
        return Ok(Vec::new());
    };
    let absent = store.absent_records(&store.shelf_history()?)?;
    Ok(store
        .earlier_names(record, &absent)?
        .iter()
        .map(|it| Key::of(it.id()))
        .collect())
}

/// The current version of the record that `typed` names in full, or that it names here. Of a goal,
/// that is the one on this branch, or else the latest.
pub fn team_record(project: &Project, client: &Client, typed: &str) -> Result<Stored> {
    let current = |id: &str| -> Result<_> {
        let states = States {
            record_id: Some(id.to_owned()),
            limit: MAX_LIMIT,
            ..States::default()
        };
        let heads = client
            .ask(&states)?
            .memories
            .into_iter()
            .filter(|it| it.current);
        Ok(heads.min_by_key(|it| Some(&it.memory.details.branch) != project.branch.as_ref()))
    };
    if let Some(stored) = current(typed)? {
        return Ok(stored);
    }
    let here = Store::open(project)?.target(typed)?;
    let stored = here.map(|target| current(target.record.id())).transpose()?;
    stored
        .flatten()
        .ok_or_else(|| not_found("record on the team server", typed))
}
