//! The first snapshot of a long transcript, in the hook before a compaction.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::data::{self, HOOK};
use crate::race::{Field, Runner, Schedule, expect, race};

const BYTES: usize = 200_000_000;
const TODO: &str = "keep the old login route working";

/// Turns of an answer, a file read and its result. The todo list changes in every fiftieth.
fn write_transcript(path: &Path) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    let line = |role: &str, block: Value| {
        let message = json!({"role": role, "model": "claude-opus-5-6", "content": [block]});
        format!("{}\n", json!({"type": role, "message": message}))
    };
    let call = |name: &str, input: Value| {
        line(
            "assistant",
            json!({"type": "tool_use", "id": "call", "name": name, "input": input}),
        )
    };
    let (mut written, mut turn) = (0, 0);
    while written < BYTES {
        let result = json!({"type": "tool_result", "tool_use_id": "call", "content": data::prose(turn, 1000)});
        let mut lines = line(
            "assistant",
            json!({"type": "text", "text": data::prose(turn, 40)}),
        ) + &call("Read", json!({"file_path": data::source_file(turn)}))
            + &line("user", result);
        if turn % 50 == 0 {
            lines += &call(
                "TodoWrite",
                json!({"todos": [{"content": TODO, "status": "in_progress"}]}),
            );
        }
        file.write_all(lines.as_bytes()).unwrap();
        (written, turn) = (written + lines.len(), turn + 1);
    }
    file.into_inner().unwrap().sync_all().unwrap();
}

pub fn run(field: &Field) {
    let (scratch, peer) = (&data::empty(field), &field.peers.checkpoint);
    let path = &scratch.root.with_file_name("transcript.jsonl");
    write_transcript(path);
    let payload = |session: &str| {
        let event =
            json!({"hook_event_name": "PreCompact", "trigger": "auto", "transcript_path": path});
        data::payload(scratch, session, event)
    };
    let ours = field.ours("hook", |crumbs, n| {
        let session = format!("session-{n}");
        let (_, took) = scratch.run(crumbs, HOOK, &payload(&session));
        expect(
            &scratch.run(crumbs, &["show", &session, "--json"], b"").0,
            TODO,
        );
        took
    });
    let theirs = Runner::new("agent-checkpoint-mcp", |_| {
        scratch.run(peer, &["clear", "--yes"], b"");
        let (_, took) = scratch.run(peer, &["precompact-snapshot"], &payload("session"));
        expect(&scratch.run(peer, &["show"], b"").0, TODO);
        took
    });
    let schedule = Schedule {
        rounds: 7,
        turns: 3,
    };
    let times = race(
        "First snapshot of a 200 MB transcript",
        scratch,
        schedule,
        ours,
        vec![theirs],
    );
    field.faster(&times, 10.0);
    let limit = scratch.peak_memory(peer, &["precompact-snapshot"], &payload("session"));
    for (nth, (name, _)) in times.ours.iter().enumerate() {
        let payload = payload(&format!("weighed-{nth}"));
        let megabytes = scratch.peak_memory(&field.builds[nth], HOOK, &payload);
        field.at_most(&format!("{name}, MB against the peer's"), megabytes, limit);
    }
}
