//! The hook that briefs a new session.

use std::cell::Cell;
use std::time::Duration;

use serde_json::json;

use crate::data::{self, HOOK, NEXT};
use crate::race::{Field, PEERS_UP_TO, Runner, Schedule, expect, race};
use crate::support::Scratch;

const SCHEDULE: Schedule = Schedule {
    rounds: 8,
    turns: 3,
};
/// After this long a hook gives up what it can do without, and it must answer soon after.
const DEADLINE_MS: f64 = 3000.0;
const FILES: usize = 100_000;

fn start(crumbs: &str, scratch: &Scratch, n: usize) -> (String, Duration) {
    let event = json!({"hook_event_name": "SessionStart", "source": "startup"});
    let payload = data::payload(scratch, &format!("session-{n}"), event);
    let (brief, took) = scratch.run(crumbs, HOOK, &payload);
    expect(&brief, NEXT);
    (brief, took)
}

/// Someone else has changed a file since the checkpoint, and each brief must say so.
fn start_with_drift(crumbs: &str, scratch: &Scratch, n: usize) -> Duration {
    data::put(scratch, "callback.py", &format!("STATUS = {n}\n"));
    let (brief, took) = start(crumbs, scratch, n);
    expect(&brief, "Changed by others");
    took
}

pub fn among_records(field: &Field) {
    let mut before: Option<(usize, f64)> = None;
    for &count in &field.sizes {
        let scratch = &data::with_records(field, count);
        let ours = field.ours("hook", |crumbs, n| start_with_drift(crumbs, scratch, n));
        let peer = (count <= PEERS_UP_TO).then(|| {
            let theirs = data::checkpoints(field, count);
            Runner::new("agent-checkpoint-mcp show", move |_| {
                let (brief, took) = theirs.run(&field.peers.checkpoint, &["show"], b"");
                expect(&brief, NEXT);
                took
            })
        });
        let title = format!("Session start, {count} records");
        let times = race(&title, scratch, SCHEDULE, ours, Vec::from_iter(peer));
        field.faster(&times, if count <= 10 { 8.0 } else { 1.5 });
        let (name, ms) = &times.ours[0];
        if let Some((fewer, earlier)) = before.filter(|_| count > PEERS_UP_TO) {
            let what = format!("{name}, times that with {fewer}");
            field.at_most(&what, ms / earlier, count as f64 / fewer as f64);
        }
        before = Some((count, *ms));
    }
}

pub fn among_files(field: &Field) {
    let scratch = &data::with_records(field, 10);
    (1..FILES).for_each(|nth| data::add_source(scratch, nth));
    scratch.commit_all();
    scratch.run("sync", &[], b"");
    let schedule = Schedule {
        rounds: 5,
        turns: 1,
    };
    let mut ours = field.ours("hook", |crumbs, n| start_with_drift(crumbs, scratch, n));
    let title = format!("Session start, {FILES} files");
    let quiet = race(&title, scratch, schedule, ours, Vec::new());

    // The worst case: all of them must be searched for code that notes are on.
    std::fs::remove_file(scratch.root.join(data::source_file(0))).unwrap();
    let said_so = &Cell::new(false);
    ours = field.ours("hook", |crumbs, n| {
        data::put(scratch, "callback.py", &format!("STATUS = {n}\n"));
        let (brief, took) = start(crumbs, scratch, 1000 + n);
        said_so.update(|said| said || brief.contains("Skipped for lack of time"));
        took
    });
    let title = format!("{title}, annotated code deleted");
    let searching = race(&title, scratch, schedule, ours, Vec::new());
    if said_so.get() {
        println!("  The brief says that it skipped the search.");
    } else {
        println!("  The search was finished in time.");
    }
    for (name, ms) in quiet.ours.iter().chain(&searching.ours) {
        field.at_most(&format!("{name}, ms"), *ms, DEADLINE_MS);
    }
}
