//! What all records share: a kind, a ref and a format version.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::doc::{Doc, Problem};

/// The version of the record format. A file without a `format` key is read as this version.
pub const FORMAT: u32 = 1;

/// Larger files are reported and not read.
pub const MAX_BYTES: u64 = 8 * 1024 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Goal,
    Checkpoint,
    DeadEnd,
    Decision,
    Rule,
    Idea,
    Note,
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::Goal,
        Self::Checkpoint,
        Self::DeadEnd,
        Self::Decision,
        Self::Rule,
        Self::Idea,
        Self::Note,
    ];

    /// The one table of what sets the kinds apart.
    pub const fn properties(self) -> Properties {
        const fn card(folder: &'static str, noun: &'static str) -> Properties {
            Properties {
                folder,
                noun,
                body: Body::Card,
                follows_goal: false,
                names_own_goal: false,
                about_code: false,
                trust: Trust::OwnFileAndWords,
            }
        }
        match self {
            Self::Goal => Properties {
                body: Body::Goal,
                trust: Trust::OwnFile,
                ..card("goals", "goal")
            },
            Self::Checkpoint => Properties {
                body: Body::Checkpoint,
                follows_goal: true,
                trust: Trust::OwnFile,
                ..card("checkpoints", "checkpoint")
            },
            Self::DeadEnd => Properties {
                follows_goal: true,
                names_own_goal: true,
                about_code: true,
                ..card("dead-ends", "dead end")
            },
            Self::Decision => Properties {
                names_own_goal: true,
                about_code: true,
                ..card("decisions", "decision")
            },
            Self::Rule => Properties {
                trust: Trust::Accepted,
                ..card("rules", "rule")
            },
            Self::Idea => card("ideas", "idea"),
            Self::Note => Properties {
                about_code: true,
                trust: Trust::OwnWords,
                ..card("notes", "note")
            },
        }
    }

    pub fn folder(self) -> &'static str {
        self.properties().folder
    }

    pub fn noun(self) -> &'static str {
        self.properties().noun
    }

    pub fn follows_goal(self) -> bool {
        self.properties().follows_goal
    }

    pub fn can_be_about_code(self) -> bool {
        self.properties().about_code
    }

    /// For example, `Kind::all_that(Kind::follows_goal)`.
    pub fn all_that(has: fn(Self) -> bool) -> impl Iterator<Item = Self> + Clone {
        Self::ALL.into_iter().filter(move |&kind| has(kind))
    }
}

pub struct Properties {
    /// Its folder on a shelf.
    pub folder: &'static str,
    /// What messages call it.
    pub noun: &'static str,
    pub body: Body,
    /// It lives on its goal's shelf, and is shared, restored and forgotten with that goal.
    pub follows_goal: bool,
    /// A new card belongs to the session's goal, unless another is named.
    pub names_own_goal: bool,
    /// It may be anchored on code, and then reaches an agent that reads that code.
    pub about_code: bool,
    pub trust: Trust,
}

/// The type that reads a record's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    Goal,
    Checkpoint,
    Card,
}

/// When a record counts as this user's. Any other is quoted to agents as the repository's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// It is private, or Crumbtrail wrote exactly this file for this user.
    OwnFile,
    /// As `OwnFile`, unless that write only edited somebody else's words.
    OwnFileAndWords,
    /// It is private, or this user wrote its words. The file may have been rewritten since.
    OwnWords,
    /// This user wrote or accepted its words, whichever shelf it is on.
    Accepted,
}

/// What another tool's ref, such as `progressor://shop/t4`, may name after an import. Each id may
/// have got a prefix there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Alias {
    Goal(String),
    Card(String),
    Item { goal: String, item: String },
}

/// The full name of a record, an item of a plan, or a session.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ref {
    pub id: String,
    pub item: Option<String>,
}

impl Ref {
    const SCHEME: &str = "crumb://";

    pub fn to(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            item: None,
        }
    }

    pub fn to_item(goal: &str, item: &str) -> Self {
        Self {
            id: goal.to_owned(),
            item: Some(item.to_owned()),
        }
    }

    /// Splits what someone typed or pasted. Either part may still be a short form.
    pub fn typed(text: &str) -> Self {
        let text = text.trim_matches(|c: char| c.is_whitespace() || "`<>\"".contains(c));
        let text = match text.split_at_checked(Self::SCHEME.len()) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case(Self::SCHEME) => rest,
            _ => text,
        };
        match text.trim_end_matches('/').split_once('/') {
            Some((goal, item)) => Self::to_item(goal, item.trim_start_matches('^')),
            None => Self::to(text.trim_end_matches('/').trim_start_matches('^')),
        }
    }

    /// The ref without its scheme, as records hold it.
    pub fn bare(&self) -> String {
        match &self.item {
            Some(item) => format!("{}/{item}", self.id),
            None => self.id.clone(),
        }
    }
}

impl fmt::Display for Ref {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Self::SCHEME, self.bare())
    }
}

impl Serialize for Ref {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An empty record of the current format.
pub fn blank() -> Doc {
    let mut doc = Doc::default();
    doc.set("format", &FORMAT.to_string());
    doc
}

/// The id that `key` refers to, however the ref was spelled.
pub fn linked_id(doc: &Doc, key: &str) -> Option<String> {
    doc.get(key).map(|typed| Ref::typed(typed).id)
}

/// Set for a record that this release must not write.
pub fn format_problem(doc: &Doc) -> Option<Problem> {
    let format = doc.get("format")?;
    let message = match format.parse::<f64>() {
        Ok(version) if version > f64::from(FORMAT) => {
            format!("format {format} needs a newer release of Crumbtrail")
        }
        _ => return None,
    };
    Some(Problem::at(doc.key_line("format"), message).blocking())
}
