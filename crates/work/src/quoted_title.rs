//! A private goal that was saved without an intent is titled by the user's request. Requests stay
//! private, so such a goal also keeps the title that it gets when it is shared.

use crumbtrail_model::{Doc, text};

const SHARED_TITLE: &str = "shared_title";
/// Tells whether the user has given the goal another title since.
const QUOTED_TITLE: &str = "shared_title_replaces";

/// Notes that the present title is a request, and that `stand_in` may be shared in its place.
pub fn mark(doc: &mut Doc, stand_in: &str) {
    doc.set(SHARED_TITLE, &text::gist(stand_in, 200));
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
