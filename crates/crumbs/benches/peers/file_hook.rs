//! The hook after a file is read, with three notes to show.

use serde_json::json;

use crate::data::{self, HOOK, NOTE};
use crate::race::{Field, PEERS_UP_TO, Runner, Schedule, race};

const SCHEDULE: Schedule = Schedule {
    rounds: 10,
    turns: 40,
};
const TIMES_TRUE: f64 = 6.0;
const MEGABYTES: f64 = 15.0;

pub fn run(field: &Field) {
    for &count in &field.sizes {
        let scratch = &data::with_notes(field, count);
        let file = |n: usize| data::source_file(n % count.div_ceil(10));
        let read = |session: &str, file: &str| {
            let event = json!({
                "hook_event_name": "PostToolUse", "tool_name": "Read", "tool_use_id": file,
                "tool_input": {"file_path": file}, "tool_response": {},
            });
            data::payload(scratch, session, event)
        };
        let ours = field.ours("hook", |crumbs, n| {
            // A session is shown a note once, so each run has its own, which is already under way.
            let session = format!("session-{n}");
            scratch.run(crumbs, HOOK, &read(&session, "callback.py"));
            let (said, took) = scratch.run(crumbs, HOOK, &read(&session, &file(n)));
            assert_eq!(said.matches(NOTE).count(), 3, "{said}");
            took
        });
        let peer = (count <= PEERS_UP_TO).then(|| {
            let theirs = data::breadcrumbs(count);
            Runner::new("breadcrumb check", move |n| {
                let arguments = ["check", &file(n), "--concise"];
                let (said, took) = theirs.run(&field.peers.breadcrumb, &arguments, b"");
                assert_eq!(said.matches(NOTE).count(), 3, "{said}");
                took
            })
        });
        let title = format!("File hook, {count} notes");
        let times = race(&title, scratch, SCHEDULE, ours, Vec::from_iter(peer));
        for (nth, (name, ms)) in times.ours.iter().enumerate() {
            let payload = read(&format!("weighed-{nth}"), &file(0));
            let megabytes = scratch.peak_memory(&field.builds[nth], HOOK, &payload);
            field.at_most(
                &format!("{name}, times true"),
                ms / times.nothing,
                TIMES_TRUE,
            );
            field.at_most(&format!("{name}, MB"), megabytes, MEGABYTES);
        }
    }
}
