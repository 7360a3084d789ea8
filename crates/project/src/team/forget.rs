//! Forgetting on the server. What is to go is noted first, so a server that is down is told later.

use std::collections::BTreeSet;

use crumbtrail_model::record::{Kind, Ref};
use crumbtrail_model::team::{Extent, Forget, Key, MAX_LISTED, States, WhoAmI};
use serde::Serialize;

use super::client::{Client, Patience};
use super::link::Forgetting;
use crate::store::{Place, Shelf, Store, not_found};
use crate::{Error, Project, Result};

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

impl Project {
    /// Which of the records at `places` the server is to forget, and if `confirmed`, notes them.
    ///
    /// Someone who clears out a whole project takes back what they sent, not what the team did.
    /// A checkpoint is on the server as part of its goal's versions, so those go with it.
    pub(crate) fn plan_team_forgetting(
        &self,
        store: &Store,
        places: &BTreeSet<Place>,
        everything: bool,
        confirmed: bool,
    ) -> Result<Option<TeamForgetting>> {
        let (link, client) = (self.link()?, self.team(Patience::ASIDE).ok());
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
        let keys: BTreeSet<_> = match everything {
            true => link.sent.iter().map(|&key| (key, Extent::Own)).collect(),
            false => places.iter().filter_map(named).collect(),
        };
        if keys.is_empty() {
            return Ok(None);
        }
        let logged_in_to = client.and_then(|client| client.project).unwrap_or_default();
        let forgettings = keys.iter().map(|&(key, extent)| Forgetting {
            project: match link.sent.contains(&key) {
                true => link.project.clone(),
                false => logged_in_to.clone(),
            },
            extent,
            key,
        });
        if confirmed {
            self.update_link(|link| link.to_forget.extend(forgettings))?;
        }
        Ok(Some(TeamForgetting::Planned {
            own_only: everything,
        }))
    }

    /// One short try, after the local work is done.
    pub(crate) fn tell_team_to_forget(&self) -> TeamForgetting {
        let told = self.team(Patience::ASIDE).and_then(|client| {
            let removed = self.send_forgettings(&client, &client.ask(&WhoAmI {})?.project_id)?;
            match self.link()?.to_forget.pop_first() {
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
                let _ = self
                    .update_link(|link| link.to_forget.retain(|it| link.sent.contains(&it.key)));
                TeamForgetting::Refused { cause }
            }
            Err(error) => TeamForgetting::Pending {
                cause: error.to_string(),
            },
        }
    }

    /// Sends those that are meant for `project`, which is the client's.
    pub(super) fn send_forgettings(&self, client: &Client, project: &str) -> Result<u64> {
        let mut due = Vec::from_iter(self.link()?.to_forget);
        due.retain(|it| it.is_for(project));
        let alike = due.chunk_by(|a, b| a.extent == b.extent);
        let batches = alike.flat_map(|alike| alike.chunks(MAX_LISTED));
        batches
            .map(|batch| self.send_forgetting(client, batch))
            .sum()
    }

    /// All of a batch have one extent.
    fn send_forgetting(&self, client: &Client, batch: &[Forgetting]) -> Result<u64> {
        let forgotten = client.ask(&Forget {
            keys: batch.iter().map(|it| it.key).collect(),
            extent: batch.first().map(|it| it.extent).unwrap_or_default(),
            record_ids: Vec::new(),
        })?;
        self.update_link(|link| {
            for done in batch {
                link.to_forget.remove(done);
                link.sent.remove(&done.key);
                link.records.remove(&done.key);
            }
        })?;
        Ok(forgotten.removed)
    }

    /// Unless `confirmed`, only says what would go. A record that is not here needs its full ref.
    pub fn forget_on_team(&self, typed: &str, confirmed: bool) -> Result<Withdrawn> {
        let client = self.team(Patience::QUESTION)?;
        let memory = self.team_record(&client, typed)?.memory;
        if confirmed {
            let (project, extent, key) = (String::new(), Extent::Record, memory.key());
            self.send_forgetting(
                &client,
                &[Forgetting {
                    project,
                    extent,
                    key,
                }],
            )?;
        }
        Ok(Withdrawn {
            forgotten: confirmed,
            server: client.server,
            reference: Ref::to(&memory.record_id),
            kind: memory.kind,
            title: memory.title,
        })
    }

    /// The current version of the record that `typed` names in full, or that it names here.
    pub(super) fn team_record(
        &self,
        client: &Client,
        typed: &str,
    ) -> Result<crumbtrail_model::team::Stored> {
        let current = |id: &str| -> Result<_> {
            let states = States {
                record_id: Some(id.to_owned()),
                limit: 1,
                ..States::default()
            };
            Ok(client.ask(&states)?.memories.pop())
        };
        if let Some(stored) = current(typed)? {
            return Ok(stored);
        }
        let here = Store::read(self)?.target(typed)?;
        let stored = here.map(|target| current(target.record.id())).transpose()?;
        stored
            .flatten()
            .ok_or_else(|| not_found("record on the team server", typed))
    }
}
