//! What a second sync costs beside the first, with 300 sessions: `cargo bench --bench sync`.
//!
//! It exits with 1 if the target is missed.

#![allow(clippy::unwrap_used)]
#![allow(dead_code)] // each benchmark uses a part of what they share

mod support;

use std::process::ExitCode;

use serde_json::{Value, json};
use support::{CRUMBS, Scratch};

const SESSIONS: usize = 300;
const TURNS: usize = 40;
const MAX_SHARE: f64 = 0.1;

/// A session of about 80 kB, whose words compress as prose does.
fn add_session(scratch: &Scratch, number: usize) {
    let mut seed = number as u64;
    let mut words = |count| {
        let word = |_| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            format!("w{} ", (seed >> 40) % 3000)
        };
        (0..count).map(word).collect::<String>()
    };
    let turn = |_| {
        let asked = json!({"type": "user", "message": {"content": words(40)}});
        let said = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": words(300)}]}});
        format!("{asked}\n{said}\n")
    };
    let transcript = scratch.root.with_file_name(format!("{number}.jsonl"));
    std::fs::write(&transcript, (0..TURNS).map(turn).collect::<String>()).unwrap();
    for event in ["UserPromptSubmit", "SessionEnd"] {
        let payload = json!({
            "hook_event_name": event, "session_id": format!("s{number}"), "prompt": "go on",
            "cwd": scratch.root, "transcript_path": transcript,
        });
        scratch.run(
            CRUMBS,
            &["hook", "--agent", "claude"],
            payload.to_string().as_bytes(),
        );
    }
}

fn main() -> ExitCode {
    let scratch = Scratch::new();
    scratch.run("git", &["init", "-q", "--bare", "../remote.git"], b"");
    let sync = |sessions: usize| {
        let (answer, took) =
            scratch.run(CRUMBS, &["sync", "../remote.git", "--yes", "--json"], b"");
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!(answer["sent"]["sessions"], sessions);
        [
            took.as_secs_f64() * 1000.0,
            answer["sent_bytes"].as_f64().unwrap(),
        ]
    };
    (0..SESSIONS).for_each(|number| add_session(&scratch, number));
    let first = sync(SESSIONS);
    add_session(&scratch, SESSIONS);
    let second = sync(1);
    println!("{SESSIONS} sessions, then one more. Target: under {MAX_SHARE} of the first.\n");
    println!("{:<6} {:>10} {:>10} {:>6}", "", "first", "second", "ratio");
    let mut is_met = true;
    for (unit, (first, second)) in ["ms", "bytes"].iter().zip(first.into_iter().zip(second)) {
        println!(
            "{unit:<6} {first:>10.0} {second:>10.0} {:>6.3}",
            second / first
        );
        is_met &= second / first < MAX_SHARE;
    }
    ExitCode::from(u8::from(!is_met))
}
