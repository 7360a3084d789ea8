//! Forgetting on the server. What is to go is noted first, so a server that is down is told later.

use std::collections::BTreeSet;

use crumbtrail_model::record::{Kind, Ref};
use crumbtrail_model::team::{Forget, Key, MAX_LISTED, States};
use serde::Serialize;

use super::client::{Client, Patience};
use crate::store::{Place, Shelf, Store, not_found};
use crate::{Error, Project, Result};

/// What a local `forget` means for the team server.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum TeamForgetting {
    /// In a preview.
    Planned,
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
    pub(crate) fn plan_team_forgetting(
        &self,
        places: &BTreeSet<Place>,
        everything: bool,
        confirmed: bool,
    ) -> Result<Option<TeamForgetting>> {
        let link = self.link()?;
        let is_logged_in = || self.team(Patience::ASIDE).is_ok();
        let has_team = !link.sent.is_empty() || is_logged_in();
        let places = places
            .iter()
            .filter(|place| has_team && place.kind != Kind::Checkpoint);
        let keys = places.map(|place| (Key::of(place.id()), place.shelf));
        let keys = keys.filter(|(key, shelf)| *shelf == Shelf::Shared || link.sent.contains(key));
        let keys: BTreeSet<Key> = match everything {
            true => link.sent.clone(),
            false => keys.map(|(key, _)| key).collect(),
        };
        if keys.is_empty() {
            return Ok(None);
        }
        if confirmed {
            self.update_link(|link| link.to_forget.extend(&keys))?;
        }
        Ok(Some(TeamForgetting::Planned))
    }

    /// One short try, after the local work is done.
    pub(crate) fn tell_team_to_forget(&self) -> TeamForgetting {
        let told = self
            .team(Patience::ASIDE)
            .and_then(|client| self.send_forgettings(&client));
        match told {
            Ok(removed) => TeamForgetting::Done { removed },
            Err(Error::TeamReadOnly(cause)) => {
                // A reader's wish must not come true by surprise, on the day that they may write.
                let _ =
                    self.update_link(|link| link.to_forget.retain(|key| link.sent.contains(key)));
                TeamForgetting::Refused { cause }
            }
            Err(error) => TeamForgetting::Pending {
                cause: error.to_string(),
            },
        }
    }

    pub(super) fn send_forgettings(&self, client: &Client) -> Result<u64> {
        let keys = Vec::from_iter(self.link()?.to_forget);
        keys.chunks(MAX_LISTED)
            .map(|keys| self.send_forgetting(client, keys))
            .sum()
    }

    fn send_forgetting(&self, client: &Client, keys: &[Key]) -> Result<u64> {
        let forgotten = client.ask(&Forget {
            keys: keys.to_vec(),
            ..Forget::default()
        })?;
        self.update_link(|link| {
            for key in keys {
                link.to_forget.remove(key);
                link.sent.remove(key);
                link.records.remove(key);
            }
        })?;
        Ok(forgotten.removed)
    }

    /// Unless `confirmed`, only says what would go. A record that is not here needs its full ref.
    pub fn forget_on_team(&self, typed: &str, confirmed: bool) -> Result<Withdrawn> {
        let client = self.team(Patience::QUESTION)?;
        let memory = self.team_record(&client, typed)?.memory;
        if confirmed {
            self.send_forgetting(&client, &[memory.key()])?;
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
