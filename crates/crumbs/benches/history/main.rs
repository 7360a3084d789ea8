//! Import, search, start and stop among real sessions: `cargo bench --bench history -- REPOSITORY [PROGRAM]`.
//!
//! It exits with 1 if a target is missed.

#![allow(clippy::unwrap_used)]

mod sessions;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use serde_json::{Value, json};
use sessions::Sessions;
use support::{CRUMBS, Scratch, median, nothing, processor_seconds};

const ROUNDS: usize = 30;

struct Figures {
    right_first: f64,
    search_ms: f64,
    /// Scaled to 350 MB of transcripts.
    import_seconds: f64,
    import_megabytes: f64,
    stored_share: f64,
    start: f64,
    stop: f64,
}

fn measure(crumbs: &str, sessions: &Sessions, copies: usize) -> Figures {
    let mut scratch = Scratch::new();
    let models = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
    let mut fetch = std::process::Command::new(crumbs);
    let fetch = fetch
        .args(["model", "fetch"])
        .env("CRUMBS_MODELS", &models)
        .env("CRUMBS_HOME", scratch.data());
    assert!(fetch.output().unwrap().status.success());
    scratch.models = models;
    std::fs::write(scratch.root.join("README.md"), "# Shop\n").unwrap();
    scratch.commit_all();
    let (bytes, questions) = (
        sessions.place(&scratch, copies) as f64,
        sessions.questions(),
    );

    let before = processor_seconds();
    let import_megabytes = scratch.peak_memory(crumbs, &["import", "--yes"], b"");
    let import_seconds = (processor_seconds() - before) * 350e6 / bytes;
    scratch.run(crumbs, &["reindex"], b"");
    let stored_share = size_of_folder(&scratch.data()) as f64 / bytes;

    let before = processor_seconds();
    let is_first = |(id, words): &&(&str, String)| {
        let (found, _) = scratch.run(crumbs, &["recall", words, "--limit", "5", "--json"], b"");
        let found: Value = serde_json::from_str(&found).unwrap();
        // Any copy of the session is right.
        found["hits"][0]["ref"]
            .as_str()
            .is_some_and(|it| it.contains(&id[..8]))
    };
    let right_first = questions.iter().filter(is_first).count() as f64 / questions.len() as f64;
    let search_ms = (processor_seconds() - before) * 1000.0 / questions.len() as f64;

    let mut times: [Vec<Duration>; 3] = Default::default();
    for round in 0..ROUNDS {
        let fire = |event: &str| {
            let payload = json!({
                "hook_event_name": event, "session_id": format!("new{round}"), "cwd": scratch.root,
                "source": "startup", "prompt": "What time is it?", "last_assistant_message": "Noon.",
            });
            scratch.run(
                crumbs,
                &["hook", "--agent", "claude"],
                payload.to_string().as_bytes(),
            )
        };
        let (brief, start) = fire("SessionStart");
        assert!(brief.contains("asked"), "no brief: {brief}");
        fire("UserPromptSubmit");
        for (list, took) in
            times
                .iter_mut()
                .zip([start, fire("Stop").1, scratch.run(nothing(), &[], b"").1])
        {
            list.push(took);
        }
    }
    let [start, stop, floor] = times.map(median);
    Figures {
        right_first,
        search_ms,
        import_seconds,
        import_megabytes,
        stored_share,
        start: start / floor,
        stop: stop / floor,
    }
}

fn size_of_folder(folder: &Path) -> u64 {
    let size = |file: std::fs::DirEntry| match file.metadata().unwrap() {
        inner if inner.is_dir() => size_of_folder(&file.path()),
        inner => inner.len(),
    };
    std::fs::read_dir(folder).unwrap().flatten().map(size).sum()
}

fn main() -> ExitCode {
    support::serve_peak_memory();
    let mut arguments = std::env::args().skip(1).filter(|it| !it.starts_with('-'));
    let repository = arguments
        .next()
        .expect("name a repository that publishes its sessions");
    let crumbs = arguments.next().unwrap_or(CRUMBS.to_owned());
    let sessions = Sessions::of(repository.as_ref());
    let copies = [300_usize, 3000].map(|count| count.div_ceil(sessions.0.len()));
    let [few, many] = copies.map(|copies| measure(&crumbs, &sessions, copies));

    let [few_sessions, many_sessions] = copies.map(|copies| copies * sessions.0.len());
    println!(
        "{:<42} {few_sessions:>9} {many_sessions:>9}   Limits",
        "Sessions"
    );
    let mut is_met = true;
    let mut row = |name: &str, figure: fn(&Figures) -> f64, limits: [f64; 2]| {
        let figures = [figure(&few), figure(&many)];
        let verdict = if figures[0] <= limits[0] && figures[1] <= limits[1] {
            ""
        } else {
            "MISSED"
        };
        println!(
            "{name:<42} {:>9.2} {:>9.2}   {limits:.1?} {verdict}",
            figures[0], figures[1]
        );
        is_met &= verdict.is_empty();
    };
    row(
        "Another session came first, %",
        |it| 100.0 - 100.0 * it.right_first,
        [5.0; 2],
    );
    row(
        "A search, ms of processor time",
        |it| it.search_ms,
        [50.0, 3.0 * few.search_ms],
    );
    row(
        "An import, s of processor time per 350 MB",
        |it| it.import_seconds,
        [6.0; 2],
    );
    row("Its peak memory, MB", |it| it.import_megabytes, [200.0; 2]);
    row(
        "Stored, of the transcripts' size",
        |it| it.stored_share,
        [0.2; 2],
    );
    row("A start, times `true`", |it| it.start, [20.0; 2]);
    row("A stop, times `true`", |it| it.stop, [20.0; 2]);
    ExitCode::from(u8::from(!is_met))
}
