//! Everything that a project holds, as JSON values: one for each line of an export.

use crumbtrail_core::{Project, Result};
use crumbtrail_core::{Store, retry_if_corrupt};
use crumbtrail_import::{EXPORT_FORMAT, Visit};
use crumbtrail_model::conversation::{Item, Line, Message, Said};
use crumbtrail_model::mask;
use crumbtrail_model::{Doc, Kind, Ref};
use crumbtrail_sessions::{
    Cursor, TrailFile, catch_up_with, conversation_of, trail_files, without_rewound,
};
use serde_json::{Value, json};

fn masked(doc: &Doc) -> String {
    mask::mask(&doc.text()).into_owned()
}

/// A header, then the records, then the journal's versions, oldest first, then the sessions.
pub fn export(project: &Project) -> Result<Vec<Value>> {
    retry_if_corrupt(|| export_lines(project))
}

fn export_lines(project: &Project) -> Result<Vec<Value>> {
    let store = Store::open(project)?;
    let mut lines = vec![
        json!({"type": "export", "format": EXPORT_FORMAT, "project": project.name(), "at": project.now(),
               "sensitive": project.is_sensitive()}),
    ];
    for record in store.all_records() {
        let place = &record.place;
        let mut line = json!({
            "type": "record", "ref": record.reference(), "kind": place.kind,
            "title": record.summary.title, "shelf": place.shelf, "path": place.path(),
        });
        match place.kind {
            Kind::Rule | Kind::Note => line["trusted"] = (!store.is_foreign(record)).into(),
            Kind::Goal => line["visits"] = json!(visits_of(&store, record.id())),
            _ => {}
        }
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
    for (trail, heartbeat) in trail_files(project).into_iter().rev() {
        let goal = store.sessions.goal_of(&trail.id).map(Ref::to);
        let row = store.sessions.get(&trail.id);
        let conversation = exported_conversation(project, &trail);
        lines.push(json!({
            "type": "session", "ref": Ref::to(&trail.id), "goal": goal, "active": heartbeat,
            "saved": row.map(|row| row.active), "covered": row.map(|row| row.covered),
            "trail": without_rewound(&trail, trail.all_entries()), "conversation": conversation,
        }));
    }
    // So that an import can tell a file that was cut short.
    lines[0]["lines"] = lines.len().into();
    Ok(lines)
}

/// The messages as they stand, and where the transcript goes on.
fn exported_conversation(project: &Project, trail: &TrailFile) -> Vec<Line> {
    let said = catch_up_with(project, &trail.id)
        .into_iter()
        .flat_map(|session| conversation_of(project, &session));
    let line = |said: Said| {
        let message = Message::new(said.kind, mask::mask(&said.text));
        Line::new(said.at, Item::Message(message))
    };
    let mut lines: Vec<_> = said.map(line).collect();
    lines.extend(trail.conversation().cursor().map(Cursor::into_line));
    lines
}

fn visits_of(store: &Store, goal: &str) -> Vec<Visit> {
    let visits = store
        .sessions
        .visits()
        .iter()
        .filter(|visit| visit.goal == goal);
    visits
        .map(|visit| Visit {
            branch: visit.branch.clone(),
            at: visit.at,
        })
        .collect()
}
