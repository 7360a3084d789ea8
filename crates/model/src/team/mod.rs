//! What a team server and its clients say to each other. `crates/server/openapi.yaml` describes
//! the same for programs in other languages.

mod lineage;
mod memory;

use serde::{Deserialize, Serialize};

pub use self::lineage::{Lineage, MAX_WORDINGS, REMOVED, descent};
pub use self::memory::{Details, Key, Memory, MemoryId, Standing, State, Stored};

/// The most memories in one [`Push`].
pub const MAX_PUSHED: usize = 50;
/// The most entries in one [`Offer`] or [`Forget`].
pub const MAX_LISTED: usize = 1000;
/// The most memories in one answer.
pub const MAX_LIMIT: usize = 50;
pub const MAX_CONTEXT_CHARS: usize = 20_000;

/// A request's body: its route, and what it is answered with.
pub trait Request: Serialize {
    const ROUTE: &str;
    type Answer: serde::de::DeserializeOwned;
}

macro_rules! routes {
    ($($route:literal: $request:ty => $answer:ty,)+) => {$(
        impl Request for $request {
            const ROUTE: &str = $route;
            type Answer = $answer;
        }
    )+};
}

routes! {
    "/api/capture": Capture => Captured,
    "/api/recall": Recall => Recalled,
    "/api/states": States => Listed,
    "/api/whoami": WhoAmI => Identity,
    "/api/offer": Offer => Wanted,
    "/api/push": Push => Pushed,
    "/api/forget": Forget => Forgotten,
}

/// A request to a project. One that names none is to its token's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Addressed<R> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_id: Option<String>,
    #[serde(flatten)]
    pub request: R,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Capture {
    pub context: String,
    /// With this, no language model is asked.
    pub work_state: Option<State>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Captured {
    pub saved: bool,
    pub memory_id: MemoryId,
    pub record_id: String,
    pub work_state: State,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Recall {
    pub context: String,
    pub limit: usize,
    pub goals_only: bool,
    /// Whether a language model, if there is one, writes the paragraph.
    pub welcome: bool,
}

impl Default for Recall {
    fn default() -> Self {
        Self {
            context: String::new(),
            limit: 5,
            goals_only: false,
            welcome: true,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recalled {
    /// A paragraph for whoever returns to the work.
    pub recall: String,
    /// Best first.
    pub retrieved_memories: Vec<Retrieved>,
    pub reconstructed_work_state: Option<State>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Retrieved {
    #[serde(flatten)]
    pub stored: Stored,
    /// 1 − cosine.
    pub distance: Option<f32>,
    pub score: f32,
    pub weak: bool,
    pub matched: Vec<String>,
}

/// Asks for goals as they stand, or for the versions of one record; newest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct States {
    pub record_id: Option<String>,
    pub open_only: bool,
    pub with_question: bool,
    pub limit: usize,
    pub offset: u32,
}

impl Default for States {
    fn default() -> Self {
        Self {
            record_id: None,
            open_only: false,
            with_question: false,
            limit: 20,
            offset: 0,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    pub memories: Vec<Stored>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WhoAmI {}

/// What a token stands for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub project_id: String,
    pub name: String,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Read,
    /// Includes reading.
    Write,
}

impl Access {
    pub fn word(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
        }
    }
}

/// Names what a client could push, without any of its text.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub memory_ids: Vec<MemoryId>,
    #[serde(default)]
    pub keys: Vec<Key>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Wanted {
    pub missing: Vec<MemoryId>,
    /// Stored, but not current or in conflict. Their lineage may change that.
    pub unsettled: Vec<MemoryId>,
    /// The keys of the records that it has.
    pub stored: Vec<Key>,
    pub forgotten: Vec<Key>,
    /// Those of the forgotten that may come back.
    pub removed: Vec<Removal>,
}

/// A record that was removed in a clone, or may no longer be shared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Removal {
    pub key: Key,
    /// Its wordings, which end with [`REMOVED`].
    pub text: Vec<Key>,
    /// It goes even if someone has changed it since.
    #[serde(default)]
    pub private: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Push {
    pub memories: Vec<Version>,
    /// Takes records back in that were forgotten.
    #[serde(default)]
    pub revive: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    #[serde(flatten)]
    pub memory: Memory,
    /// What the record was before, to this client. It tells a return to an earlier wording from a
    /// client that is merely behind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<MemoryId>,
    /// Without it, the version that states the later time is current.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lineage: Option<Lineage>,
}

/// What became of each memory, in order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pushed {
    pub outcomes: Vec<Outcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Stored,
    /// It was there already.
    Known,
    /// It is stored, but a later version stays current.
    Behind,
    /// It is current, and so is another version that it does not descend from.
    Conflict,
    /// It was not stored, since it is, belongs to or quotes a record that was forgotten.
    Forgotten,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Forget {
    pub record_ids: Vec<String>,
    pub keys: Vec<Key>,
    pub extent: Extent,
    /// These go as by [`Extent::Record`], unless a current version has a change that they lack.
    pub removals: Vec<Removal>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    /// The records go with their dead ends, and are refused from now on.
    #[default]
    Record,
    /// The same, but a record is spared if anyone else has pushed a version of it, a dead end for
    /// it, or a goal that quotes it.
    Own,
    /// Only the records' own versions go, and new ones are welcome.
    Versions,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Forgotten {
    /// How many memories went, counting each version.
    pub removed: u64,
    /// The removals that were not made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<Key>,
}
