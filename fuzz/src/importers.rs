//! Other tools' files.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use crumbtrail_import::{FORMATS, ImportBatch, Source, Target, identify};
use crumbtrail_model::doc::Doc;

use crate::{fixtures, in_crates, parts, seed, with_crlf};

/// A format, the name of its file or folder, and the files in that folder.
struct Layout(&'static str, &'static str, &'static [&'static str]);

const DATABASE: &str = "checkpoint-db";
const LAYOUTS: [Layout; 10] = [
    Layout(
        "progress-folder",
        "project-progress",
        &[
            "Progress.md",
            "Tasks.md",
            "Decisions.md",
            "Open Questions.md",
            "Session Log.md",
            "Archive.md",
        ],
    ),
    Layout(
        "progressor",
        ".progressor",
        &[
            "roadmap.md",
            "goals/sell-gift-cards.md",
            "goals/express-checkout.md",
            "talk/express-checkout.md",
            "context.md",
            "wishlist.md",
        ],
    ),
    Layout("breadcrumbs-json", ".breadcrumbs.json", &[]),
    Layout("project-list", "projects.json", &[]),
    Layout("export", "export.jsonl", &[]),
    Layout(DATABASE, "checkpoints.db", &[]),
    Layout("markdown", "HANDOFF.md", &[]),
    Layout("markdown", "task_plan.md", &[]),
    Layout("beads", ".beads/issues.jsonl", &[]),
    Layout(
        "backlog-md",
        "backlog",
        &["tasks/a.md", "tasks/b.md", "decisions/c.md"],
    ),
];

pub fn check(input: &[u8]) {
    let Some((&mode, bytes)) = input.split_first() else {
        return;
    };
    let layout = &LAYOUTS[usize::from(mode) % LAYOUTS.len()];
    let Some(batch) = import(layout, bytes) else {
        return;
    };
    let mut ids = HashSet::new();
    for draft in &batch.drafts {
        let is_safe = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
        let id = &draft.id;
        assert!(
            (1..200).contains(&id.len()) && id.chars().all(is_safe),
            "{id}"
        );
        assert!(ids.insert(id.to_lowercase()), "{id} is there twice");
        // The tool must be able to go on with what it has imported.
        let doc = Doc::from_bytes(&draft.doc.to_bytes());
        let is_stuck = doc.problems().iter().any(|p| p.blocks_writes);
        assert!(!is_stuck, "{}", doc.text());
    }
    // A second import finds the first, even from a checkout with other line ends.
    if let Some(text) = with_crlf(bytes).filter(|_| layout.0 != DATABASE) {
        let again = import(layout, text.as_bytes()).unwrap();
        assert_eq!(records(&again), records(&batch));
    }
}

fn records(batch: &ImportBatch) -> Vec<(&str, String)> {
    batch
        .drafts
        .iter()
        .map(|d| (&*d.id, d.doc.text()))
        .collect()
}

fn import(Layout(format, name, files): &Layout, bytes: &[u8]) -> Option<ImportBatch> {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().join("shop");
    let path = root.join(name);
    fs::create_dir(&root).unwrap();
    match files {
        [] if *format == DATABASE => write_database(&path, bytes),
        [] => write(&path, bytes),
        _ => (files.iter().zip(parts::<6>(bytes)))
            .filter(|(_, bytes)| !bytes.is_empty())
            .for_each(|(file, bytes)| write(&path.join(file), bytes)),
    }
    // Several formats are Markdown, and a file's name tells them apart.
    let by_name = identify(&path).pop().map(|source| source.format);
    let first = FORMATS.iter().find(|known| known.name == *format);
    let format = by_name.filter(|it| it.name == *format).or(first).unwrap();
    let folders = vec![root.clone(), "/srv/shop".into()];
    Source { format, path }.read(&Target { root, folders }).ok()
}

/// With a fixed time, which an importer may take for that of the last save.
fn write(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
}

/// The input is the rows' values, as reading the file itself is SQLite's work.
fn write_database(path: &Path, bytes: &[u8]) {
    let db = rusqlite::Connection::open(path).unwrap();
    let table = "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;
        CREATE TABLE checkpoints (id INTEGER PRIMARY KEY, project, session_id, created_at, kind, plan,
            current_step, total_steps, step_status, what_was_done, what_remains)";
    db.execute_batch(table).unwrap();
    for row in bytes.split(|&byte| byte == 1).take(8) {
        let insert =
            "INSERT INTO checkpoints VALUES (NULL, '/srv/shop', ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let values = parts::<9>(row).map(String::from_utf8_lossy);
        db.execute(insert, values).unwrap();
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let top = in_crates("crumbs/tests/fixtures/import");
    let mut seeds = Vec::new();
    for (mode, Layout(format, name, files)) in LAYOUTS[..2].iter().enumerate() {
        for project in fs::read_dir(top.join(format)).unwrap() {
            let folder = project.unwrap().path().join(name);
            let read = |file| fs::read(folder.join(file)).unwrap_or_default();
            let texts: Vec<_> = files.iter().map(read).collect();
            let texts: Vec<_> = texts.iter().map(Vec::as_slice).collect();
            seeds.extend(folder.is_dir().then(|| seed(mode, &texts)));
        }
    }
    for (mode, ending) in [(2, ".breadcrumbs.json"), (3, "projects.json")] {
        seeds.extend(fixtures(&top, ending).iter().map(|f| seed(mode, &[f])));
    }
    let export = [
        r#"{"type":"export","format":1}"#,
        r##"{"type":"record","shelf":"shared","path":"goals/a.md","text":"# A\n","trusted":true}"##,
        r#"{"type":"version","shelf":"private","path":"ideas/b.md","at":"2026-01-01T00:00:00Z","operation":{"id":1}}"#,
        r#"{"type":"session","ref":"crumb://session/s","active":"2026-01-01T00:00:00Z","trail":[]}"#,
    ];
    seeds.push(seed(4, &[export.join("\n").as_bytes()]));
    let rows = [
        "s|2026-01-01T08:00:00Z|manual|1. Add the table\n2. Redeem|1|2|done|- wrote it|- apply it",
        "t|2026-01-02 08:00|precompact|1. Add the table\n2. Redeem|2|2|in_progress|- Add the table|\
         Pending steps:\n- Redeem\n\nLast assistant messages before compaction (raw context):\nA\n---\nB",
    ];
    seeds.push(seed(5, &[rows.join("\x01").replace('|', "\0").as_bytes()]));
    let page = "# Plan: Cards\n\n**Next:** redeem\n\n## Phase 1\n- [x] T001 Schema\n  - [ ] Index\n\n\
        ## Decisions\n| What | Why |\n|-|-|\n| Cents | Drift |\n\n## Done when\n- It sells\n";
    seeds.extend([6, 7].map(|mode| seed(mode, &[page.as_bytes()])));
    let issue = r#"{"id":"b-1.2","title":"A","status":"in_progress","notes":"x","acceptance_criteria":"- [ ] y","dependencies":[{"depends_on_id":"b-1","type":"blocks"}]}"#;
    seeds.push(seed(8, &[issue.as_bytes()]));
    let task =
        "---\nid: task-1\ntitle: A\nstatus: To Do\n---\n\n## Acceptance Criteria\n- [ ] #1 y\n";
    seeds.push(seed(9, &[task.as_bytes(); 3]));
    seeds
}
