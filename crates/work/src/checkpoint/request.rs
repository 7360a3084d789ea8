//! What a save is asked to do, and what it answers.

use crumbtrail_core::Shelf;
use crumbtrail_model::Ref;
use crumbtrail_model::checkpoint::{Update, Verbatim};
use serde::Serialize;

#[derive(Clone, Debug, Default)]
pub enum SaveTo {
    /// The session's own goal, else the one that the brief would offer, else a new one.
    #[default]
    Current,
    Goal(String),
    New,
}

impl SaveTo {
    pub fn of(goal: Option<String>, new: bool) -> Self {
        match goal {
            Some(goal) => Self::Goal(goal),
            None if new => Self::New,
            None => Self::Current,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Save {
    pub to: SaveTo,
    /// Keeps a goal that this save starts off the shared shelf.
    pub private: bool,
    pub update: Update,
    /// The goal keeps its status. Otherwise a save makes it active.
    pub keep_status: bool,
    /// The done items replace the earlier ones. Otherwise they are added.
    pub replace_done: bool,
    pub verbatim: Verbatim,
}

#[derive(Clone, Debug, Serialize)]
pub struct Saved {
    /// The goal's.
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub title: String,
    pub new_goal: bool,
    pub shelf: Shelf,
    pub file: String,
    pub branch: Option<String>,
    pub next: String,
    pub dead_ends: Vec<Ref>,
    pub notices: Vec<String>,
}
