//! Repositories to measure in, with records in our format and in each peer's.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use crate::race::Field;
use crate::support::Scratch;

/// In each note's text.
pub const NOTE: &str = "Rounds up on purpose";
/// The next action of the latest checkpoint.
pub const NEXT: &str = "make the callback accept the state cookie";

/// Words as unevenly used as in prose, and the same for the same seed.
pub fn prose(seed: usize, length: usize) -> String {
    const WORDS: &str = "the to a of in when request error cache test user file order retry token \
        checkout header session queue index page cart price payment form button limit timeout \
        database migration schema query lock thread worker build release branch merge login cookie \
        password email invoice tax discount shipping address search filter sort export import \
        upload image layout mobile browser server client proxy network memory disk backup restore \
        report chart metric alert audit policy role account team project comment draft preview \
        publish archive delete update create validate parse render format encode compress schedule \
        cancel refund simplify continue replace remove keep split slow fast empty missing stale";
    let words: Vec<_> = WORDS.split_whitespace().collect();
    let mut state = seed as u64;
    let mut word = |_| {
        // Knuth's linear congruential generator.
        state =
            (state.wrapping_mul(6_364_136_223_846_793_005)).wrapping_add(1_442_695_040_888_963_407);
        let uniform = (state >> 11) as f64 / (1u64 << 53) as f64;
        words[(uniform * uniform * words.len() as f64) as usize]
    };
    (0..length).map(&mut word).collect::<Vec<_>>().join(" ")
}

pub fn put(scratch: &Scratch, path: &str, content: &str) {
    let path = scratch.root.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Ten to a folder.
pub fn source_file(nth: usize) -> String {
    format!("app/part{}/cart{nth}.py", nth / 10)
}

pub fn add_source(scratch: &Scratch, nth: usize) {
    let function = |i| format!("def total_{nth}_{i}(cart):\n    return sum(cart) * {nth}{i}\n\n");
    let code: String = (0..50).map(function).collect();
    put(scratch, &source_file(nth), &code);
}

/// Ten for each source file, three of them on it; half are globs. Each is a path and its lines.
fn note_places(count: usize) -> impl Iterator<Item = (String, Option<(usize, usize)>)> {
    let of_file = |n| {
        let elsewhere = [
            format!("docs/part{n}/"),
            format!("db/part{n}/"),
            format!("app/part{}/stock{n}*.sql", n / 10),
            format!("**/generated{n}/**"),
            format!("*.format{n}"),
            format!("lib/**/module{n}_*.py"),
            format!("db/part{n}/**/*.{{sql,csv}}"),
        ];
        let on_it = [Some((22, 23)), Some((61, 62)), None].map(|lines| (source_file(n), lines));
        on_it.into_iter().chain(elsewhere.map(|path| (path, None)))
    };
    (0..).flat_map(of_file).take(count)
}

fn front_matter(nth: usize) -> String {
    let (day, hour, minute) = (1 + nth / 1440 % 28, nth / 60 % 24, nth % 60);
    format!("---\nformat: 1\ncreated: 2026-01-{day:02}T{hour:02}:{minute:02}:00Z\n")
}

fn add_notes(crumbs: &str, scratch: &Scratch, count: usize) {
    (0..count.div_ceil(10)).for_each(|nth| add_source(scratch, nth));
    for (n, (path, lines)) in note_places(count).enumerate() {
        let lines = lines.map_or(String::new(), |(from, to)| format!("lines: {from}-{to}\n"));
        let (front, text) = (front_matter(n), prose(n, 12));
        let note = format!("{front}path: \"{path}\"\n{lines}---\n{NOTE}: {text}\n");
        put(scratch, &format!(".crumbs/notes/rounds-up-{n}.md"), &note);
    }
    let (answer, _) = scratch.run(crumbs, &["note", "verify", "--update", "--json"], b"");
    let on_files =
        note_places(count).filter(|(path, _)| path.ends_with(".py") && !path.contains('*'));
    let answer: Value = serde_json::from_str(&answer).unwrap();
    assert_eq!(answer["updated"], on_files.count());
}

/// Commits everything, and saves the latest checkpoint with one file still changed.
pub fn leave_work(crumbs: &str, scratch: &Scratch) {
    scratch.commit_all();
    put(
        scratch,
        "callback.py",
        "def callback(request):\n    return 302\n",
    );
    let save = [
        "checkpoint",
        "--new",
        "--intent",
        "Ship the login",
        "--next",
        NEXT,
    ];
    scratch.run(crumbs, &save, b"");
    // Until a file is two seconds old its time proves nothing, and it is read anew each time.
    std::thread::sleep(Duration::from_millis(2100));
    scratch.run(crumbs, &["note", "status"], b"");
    scratch.run(crumbs, &["resume"], b"");
    scratch.run("git", &["status"], b"");
    scratch.run("sync", &[], b"");
}

/// As `crumbs setup` leaves a machine: with the model.
pub fn empty(field: &Field) -> Scratch {
    let mut scratch = Scratch::new();
    scratch.models.clone_from(&field.peers.models);
    scratch.run(&field.builds[0], &["init"], b"");
    scratch
}

/// A shelf of nothing but notes.
pub fn with_notes(field: &Field, count: usize) -> Scratch {
    let scratch = empty(field);
    add_notes(&field.builds[0], &scratch, count);
    leave_work(&field.builds[0], &scratch);
    scratch
}

/// Of ten records, one is a goal, one its checkpoint, two are dead ends, two decisions, one an idea
/// and three notes. One goal in ten is open.
pub fn with_records(field: &Field, count: usize) -> Scratch {
    let scratch = empty(field);
    for n in 0..count / 10 {
        let (front, text) = (front_matter(n), |nth, length| prose(n * 20 + nth, length));
        let record = |folder: &str, name: &str, rest: String| {
            let path = format!(".crumbs/{folder}/{name}-{n}.md");
            put(&scratch, &path, &format!("{front}{rest}\n"));
        };
        let (status, mark) = if n % 10 == 9 {
            ("active", ' ')
        } else {
            ("done", 'x')
        };
        let tasks = format!(
            "- [x] {} ^a{n}\n\n- [{mark}] {} ^b{n}",
            text(0, 6),
            text(1, 6)
        );
        record(
            "goals",
            "goal",
            format!(
                "status: {status}\n---\n# {}\n\n## Tasks\n\n{tasks}",
                text(2, 5)
            ),
        );
        let (intent, next, direction) = (text(3, 5), text(4, 10), text(5, 10));
        let saved = format!("## Intent\n{intent}\n\n## Next\n{next}\n\n## Direction\n{direction}");
        record(
            "checkpoints",
            "saved",
            format!("goal: goal-{n}\nbranch: main\n---\n{saved}"),
        );
        for (nth, name) in [(6, "first"), (8, "second")] {
            let card = |nth| format!("---\n{}\n\n## Why\n{}", text(nth, 6), text(nth + 1, 10));
            record("dead-ends", name, format!("goal: goal-{n}\n{}", card(nth)));
            record("decisions", name, card(nth + 4));
        }
        record("ideas", "idea", format!("---\n{}", text(14, 14)));
    }
    add_notes(&field.builds[0], &scratch, count * 3 / 10);
    leave_work(&field.builds[0], &scratch);
    scratch
}

/// Breadcrumb CLI's file, with the notes of [`with_notes`].
pub fn breadcrumbs(count: usize) -> Scratch {
    let scratch = Scratch::new();
    (0..count.div_ceil(10)).for_each(|nth| add_source(&scratch, nth));
    let note = |(n, (path, lines)): (usize, (String, Option<(usize, usize)>))| {
        let pattern = match (path.contains('*'), path.ends_with('/')) {
            (true, _) => "glob",
            (_, true) => "directory",
            _ => "exact",
        };
        let mut note = json!({
            "id": format!("b_{n:06}"), "path": path, "pattern_type": pattern, "severity": "info",
            "message": format!("{NOTE}: {}", prose(n, 12)),
            "added_by": {"agent_id": "agent"}, "added_at": "2026-01-01T00:00:00.000Z",
        });
        if let Some((start, end)) = lines {
            note["line"] = json!({"start": start, "end": end});
        }
        note
    };
    let notes: Vec<_> = note_places(count).enumerate().map(note).collect();
    let file = json!({"version": 2, "breadcrumbs": notes});
    put(&scratch, ".breadcrumbs.json", &format!("{file:#}"));
    scratch
}

/// The checkpoint server's database.
pub fn checkpoints(field: &Field, count: usize) -> Scratch {
    const CREATE: &str = "
from agent_checkpoint_mcp.project import db_path
from agent_checkpoint_mcp.storage import Storage
Storage().close()
print(db_path(), end='')";
    let scratch = Scratch::new();
    let (path, _) = scratch.run(&field.peers.python, &["-c", CREATE], b"");
    let mut db = rusqlite::Connection::open(path).unwrap();
    let rows = db.transaction().unwrap();
    for n in 0..count {
        let sql = "INSERT INTO checkpoints (project, session_id, created_at, kind, plan,
                       current_step, total_steps, step_status, what_was_done, what_remains)
                   VALUES (?, 'bench', '2026-01-01T00:00:00Z', 'manual', ?, 1, 2, 'in_progress', ?, ?)";
        let values = [
            scratch.root.to_str().unwrap(),
            &prose(n, 20),
            &prose(n, 10),
            NEXT,
        ];
        rows.execute(sql, values).unwrap();
    }
    rows.commit().unwrap();
    scratch
}

/// Backlog.md's tasks, with its look at other branches turned off.
pub fn backlog(field: &Field, count: usize) -> Scratch {
    let scratch = Scratch::new();
    let init = ["init", "shop", "--defaults", "--integration-mode", "none"];
    let offline = ["--check-branches", "false", "--include-remote", "false"];
    scratch.run(&field.peers.backlog, &[&init[..], &offline].concat(), b"");
    for n in 1..=count {
        let title = prose(n, 5);
        let task = format!(
            "---\nid: TASK-{n}\ntitle: {title}\nstatus: To Do\nassignee: []\n\
             created_date: '2026-01-01 00:00'\nlabels: []\ndependencies: []\n---\n"
        );
        let name = title.replace(' ', "-");
        put(
            &scratch,
            &format!("backlog/tasks/task-{n} - {name}.md"),
            &task,
        );
    }
    scratch
}

/// Claude Code's, for `crumbs hook --agent claude`.
pub fn payload(scratch: &Scratch, session: &str, mut event: Value) -> Vec<u8> {
    event["session_id"] = session.into();
    event["cwd"] = json!(scratch.root);
    serde_json::to_vec(&event).unwrap()
}

pub const HOOK: &[&str] = &["hook", "--agent", "claude"];
