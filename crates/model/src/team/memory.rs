//! A memory: one version of a record, as a team server keeps it.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::record::Kind;
use crate::{mask, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    pub memory_id: MemoryId,
    /// The same for all versions of a record.
    pub record_id: String,
    /// A checkpoint is part of its goal's memory.
    pub kind: Kind,
    pub title: String,
    /// The latest time that the record itself states.
    pub at: Timestamp,
    #[serde(default)]
    pub standing: Standing,
    pub work_state: State,
    #[serde(flatten)]
    pub details: Details,
}

/// A memory, with what the server knows about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stored {
    #[serde(flatten)]
    pub memory: Memory,
    pub project_id: String,
    /// The name of the token that it came with.
    pub pushed_by: String,
    pub created_at: Timestamp,
    /// False once its record has a later version.
    pub current: bool,
    /// Another version is current too, and neither descends from the other.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub conflict: bool,
}

/// Where a piece of work stands. A card has its title as the intent.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub intent: String,
    pub explored_directions: Vec<String>,
    /// Each with its reason.
    pub rejected_directions: Vec<String>,
    pub current_direction: String,
    pub unresolved_question: String,
    pub next_experiment: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub done: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blockers: Vec<String>,
}

/// What only some kinds have. Whatever is empty is left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Details {
    /// Why it is not simply open, such as `done` or `superseded`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub label: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub branch: String,
    /// A goal's Markdown.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub plan: String,
    /// The record behind each of a goal's rejected directions, or none at all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dead_ends: Vec<String>,
    /// The record id of a dead end's goal.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub goal: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub anchor: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    #[default]
    Open,
    Finished,
    Superseded,
}

impl Details {
    /// A digest of a card's words or a goal's plan, as a [`Lineage`](super::Lineage) lists it.
    pub fn wording(&self) -> Key {
        let parts = [&self.text, &self.reason, &self.anchor, &self.plan];
        Key::of(&parts.map(|part| part.trim()).join("\n\n"))
    }
}

impl Memory {
    pub fn key(&self) -> Key {
        Key::of(&self.record_id)
    }

    pub fn goal_key(&self) -> Option<Key> {
        (!self.details.goal.is_empty()).then(|| Key::of(&self.details.goal))
    }

    /// The dead ends whose words it repeats.
    pub fn quotes(&self) -> Vec<Key> {
        let dead_ends = self.details.dead_ends.iter();
        dead_ends.map(|id| Key::of(id)).collect()
    }

    /// The same, with the id that follows from all the rest.
    pub fn sealed(mut self) -> Self {
        self.memory_id = MemoryId::default();
        self.memory_id = MemoryId::of(serde_json::to_vec(&self).unwrap_or_default());
        self
    }

    /// Another version, which does not quote these dead ends.
    pub fn without(mut self, is_gone: impl Fn(Key) -> bool) -> Self {
        let gone: Vec<bool> = self.quotes().into_iter().map(is_gone).collect();
        let rejected = &mut self.work_state.rejected_directions;
        for list in [rejected, &mut self.details.dead_ends] {
            let mut gone = gone.iter();
            list.retain(|_| gone.next() != Some(&true));
        }
        self.sealed()
    }

    /// Makes every text printable and masks its secrets.
    pub fn clean(&mut self) {
        let (state, details) = (&mut self.work_state, &mut self.details);
        let texts = [
            &mut self.record_id,
            &mut self.title,
            &mut state.intent,
            &mut state.current_direction,
            &mut state.unresolved_question,
            &mut state.next_experiment,
            &mut details.label,
            &mut details.branch,
            &mut details.plan,
            &mut details.goal,
            &mut details.text,
            &mut details.reason,
            &mut details.anchor,
        ];
        let lists = [
            &mut state.explored_directions,
            &mut state.rejected_directions,
            &mut state.done,
            &mut state.blockers,
            &mut details.dead_ends,
        ];
        for text in texts.into_iter().chain(lists.into_iter().flatten()) {
            *text = cleaned(text);
        }
    }
}

fn cleaned(raw: &str) -> String {
    mask::mask(text::printable(raw).trim()).into_owned()
}

/// Stands for a record without its id, which holds the first words of its text. So it can be kept
/// after the record is forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Key(pub i64);

impl Key {
    pub fn of(record_id: &str) -> Self {
        let hash = Sha256::digest(cleaned(record_id));
        Self(i64::from_be_bytes(std::array::from_fn(|n| hash[n])))
    }
}

impl TryFrom<String> for Key {
    type Error = &'static str;

    fn try_from(hex: String) -> Result<Self, Self::Error> {
        match u64::from_str_radix(&hex, 16) {
            Ok(number) if hex.len() == 16 => Ok(Self(number.cast_signed())),
            _ => Err("a key is 16 hexadecimal digits"),
        }
    }
}

impl From<Key> for String {
    fn from(key: Key) -> Self {
        format!("{:016x}", key.0)
    }
}

/// A UUID. Whoever pushes chooses it, which is what makes a push repeatable.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(try_from = "String", into = "String")]
pub struct MemoryId(u128);

impl MemoryId {
    /// A UUID of version 8, from the SHA-256 of `content`.
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        let hash = Sha256::digest(content);
        let mut bytes: [u8; 16] = std::array::from_fn(|n| hash[n]);
        bytes[6] = bytes[6] & 0x0f | 0x80;
        bytes[8] = bytes[8] & 0x3f | 0x80;
        Self(u128::from_be_bytes(bytes))
    }
}

impl fmt::Display for MemoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hex = format!("{:032x}", self.0);
        let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
        f.write_str(&groups.join("-"))
    }
}

impl TryFrom<String> for MemoryId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let id = u128::from_str_radix(&text.replace('-', ""), 16).map(Self);
        let id = id
            .ok()
            .filter(|id| id.to_string().eq_ignore_ascii_case(&text));
        id.ok_or("a memory's id is a UUID")
    }
}

impl From<MemoryId> for String {
    fn from(id: MemoryId) -> Self {
        id.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_keys_are_pinned_and_read_back() {
        let (id, key) = (MemoryId::of("abc"), Key::of("abc"));
        assert_eq!(id.to_string(), "ba7816bf-8f01-8fea-8141-40de5dae2223");
        assert_eq!(String::from(key), "ba7816bf8f01cfea");
        assert_eq!(MemoryId::try_from(id.to_string().to_uppercase()), Ok(id));
        assert_eq!(Key::try_from(String::from(key)), Ok(key));
        assert!(MemoryId::try_from("ba78-16bf".to_owned()).is_err());
        assert!(Key::try_from("ba78".to_owned()).is_err());
    }
}
