//! Everything that a project holds, as JSON values: one for each line of an export.

use crumbtrail_model::doc::Doc;
use crumbtrail_model::mask;
use crumbtrail_model::record::Ref;
use serde_json::{Value, json};

use crate::store::Store;
use crate::{Project, Result};

const FORMAT: u32 = 1;

fn masked(doc: &Doc) -> String {
    mask::mask(&doc.text()).into_owned()
}

impl Project {
    /// A header, then the records, then the journal's versions, oldest first, then the sessions.
    pub fn export(&self) -> Result<Vec<Value>> {
        let store = Store::read(self)?;
        let mut lines = vec![
            json!({"type": "export", "format": FORMAT, "project": self.name(), "at": self.now()}),
        ];
        for record in store.all_records() {
            let place = &record.place;
            let mut line = json!({
                "type": "record", "ref": record.reference(), "kind": place.kind,
                "title": record.summary.title, "shelf": place.shelf, "path": place.path(),
            });
            match store.doc(place) {
                Ok(doc) => line["text"] = masked(&doc).into(),
                Err(error) => line["error"] = error.to_string().into(),
            }
            lines.push(line);
        }
        for version in store.journal.versions("1", [], usize::MAX)?.iter().rev() {
            let operation = version
                .operation
                .map(|id| store.journal.operation("id = ?", [id]));
            let operation = operation.transpose()?.flatten();
            let place = &version.place;
            lines.push(json!({
                "type": "version", "version": version.number, "ref": Ref::to(place.id()), "kind": place.kind,
                "shelf": place.shelf, "path": place.path(), "at": version.at, "branch": version.branch,
                "operation": operation.map(|o| json!({"id": o.id, "session": o.session, "who": o.who, "summary": o.summary, "undone": o.undone})),
                "text": version.content.as_ref().map(|bytes| masked(&Doc::from_bytes(bytes))),
            }));
        }
        for (trail, heartbeat) in self.trail_files().into_iter().rev() {
            let goal = store.ledger.goal_of(&trail.id).map(Ref::to);
            lines.push(json!({
                "type": "session", "ref": Ref::to(&trail.id), "goal": goal, "active": heartbeat, "trail": trail.entries(),
            }));
        }
        Ok(lines)
    }
}
