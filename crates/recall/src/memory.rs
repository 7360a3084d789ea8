//! One hit, as recall answers with it.

use std::path::PathBuf;

use crumbtrail_model::{Kind, Ref};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use crate::documents::{Fact, Passage};

/// A goal, card or session that matches a query.
#[derive(Clone, Debug, Serialize)]
pub struct Memory {
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// `None` for a session.
    #[serde(serialize_with = "kind_or_session")]
    pub kind: Option<Kind>,
    pub title: String,
    /// Compares the hits of one query, and nothing else.
    pub score: f32,
    /// Something unrelated could match as well as this does.
    pub weak: bool,
    /// Why it ranks lower or is not open here, such as `done`, `superseded` or `earlier version`.
    pub label: Option<String>,
    pub at: Timestamp,
    /// The title is the repository's text, or the team's.
    pub foreign: bool,
    /// Set if it is from a team server: the name of the token that it came with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pushed_by: Option<String>,
    /// Its folder, if it is of another project than the one that was asked.
    pub project: Option<PathBuf>,
    /// 1 − cosine, if it has been embedded.
    pub distance: Option<f32>,
    /// The query's words that it has.
    pub matched: Vec<String>,
    pub facts: Vec<Fact>,
    /// For a session, where in its conversation the hit is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passage: Option<Passage>,
    /// The share of the query's words that it has, with rare ones counting for more.
    #[serde(skip)]
    pub coverage: f32,
    #[serde(skip)]
    pub catalogue: usize,
}

fn kind_or_session<S: Serializer>(kind: &Option<Kind>, serializer: S) -> Result<S::Ok, S::Error> {
    match kind {
        Some(kind) => kind.serialize(serializer),
        None => serializer.serialize_str("session"),
    }
}
