//! A private goal that was saved without an intent is titled by the user's request. Requests stay
//! private, so such a goal also keeps the title that it gets when it is shared, or when the
//! request is forgotten.

use std::collections::HashSet;

use crumbtrail_model::activity::Work;
use crumbtrail_model::conversation::{Item, Kind};
use crumbtrail_model::{Doc, text};
use crumbtrail_sessions::{TrailFile, request_excerpt};

use crate::go_on::without_placeholders;

const SHARED_TITLE: &str = "shared_title";
/// Tells whether the user has given the goal another title since.
const QUOTED_TITLE: &str = "shared_title_replaces";

/// The titles that some sessions' requests would give a goal, as their digests.
pub struct RequestTitles(HashSet<String>);

impl RequestTitles {
    pub fn of(sessions: impl IntoIterator<Item = TrailFile>) -> Self {
        let mut requests = Vec::new();
        for trail in sessions {
            requests.extend(Work::of(&trail.entries()).asked);
            // A long trail drops requests, and the conversation does not.
            for line in trail.conversation().lines() {
                if let Item::Message(message) = line.item
                    && message.kind == Kind::Request
                {
                    requests.push(request_excerpt(&message.text));
                }
            }
        }
        let digest = |request: &String| {
            let mut doc = Doc::default();
            doc.set_title(&title_from(&without_placeholders(request)));
            title_digest(&doc)
        };
        Self(requests.iter().map(digest).collect())
    }

    /// `None` unless one of them has titled this goal.
    pub fn taken_out_of(&self, goal: &Doc) -> Option<Doc> {
        self.0.get(goal.get(QUOTED_TITLE)?)?;
        let mut doc = goal.clone();
        remove(&mut doc);
        Some(doc)
    }
}

pub fn title_from(text: &str) -> String {
    text::gist(text, 200)
}

/// Notes that the present title is a request, and that `stand_in` may be shared in its place.
pub fn mark(doc: &mut Doc, stand_in: &str) {
    doc.set(SHARED_TITLE, &title_from(stand_in));
    doc.set(QUOTED_TITLE, &title_digest(doc));
}

/// `None` unless the title is still the request.
pub fn stand_in(doc: &Doc) -> Option<String> {
    let is_quoted = doc.get(QUOTED_TITLE)? == title_digest(doc);
    is_quoted.then(|| doc.get(SHARED_TITLE).map(str::to_owned))?
}

pub fn is_marked(doc: &Doc) -> bool {
    doc.get(QUOTED_TITLE).is_some()
}

/// Takes the request out of `doc`.
pub fn remove(doc: &mut Doc) {
    if let Some(title) = stand_in(doc) {
        doc.set_title(&title);
    }
    doc.set(SHARED_TITLE, "");
    doc.set(QUOTED_TITLE, "");
}

fn title_digest(doc: &Doc) -> String {
    text::digest(doc.title().unwrap_or_default())
}
