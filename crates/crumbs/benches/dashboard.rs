//! What the dashboard costs with 50 projects: `cargo bench --bench dashboard`.
//!
//! It exits with 1 if a target is missed, and panics if a page lacks what it should show.

#![allow(clippy::unwrap_used)]
#![allow(dead_code)] // each benchmark uses a part of what they share

#[path = "../tests/cli/support/dashboard.rs"]
mod dashboard;
mod support;

use std::io::{BufRead, BufReader};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use dashboard::Dashboard;
use serde_json::json;
use support::{CRUMBS, Scratch, median};

const PROJECTS: usize = 50;
const GOALS: usize = 5;
const ROUNDS: usize = 40;
const IDLE: Duration = Duration::from_secs(20);
const MAX_CALLS: f64 = 5.0;
/// How much longer a long session's page may take than a short one's.
const MAX_FOR_LONG: f64 = 1.5;
const TURNS: usize = 5000;
const MAX_IDLE_PERCENT: f64 = 0.5;

/// Goals with tasks, checkpoints and dead ends, and a session that has ended.
fn fill(scratch: &Scratch, folder: &str) {
    scratch.run("git", &["init", "-qb", "main", folder], b"");
    let crumbs = |arguments: &[&str], input: &[u8]| {
        scratch.run(CRUMBS, &[&["-C", folder], arguments].concat(), input);
    };
    crumbs(&["init"], b"");
    for goal in (0..GOALS).map(|n| format!("Goal {n}")) {
        let tasks = ["--task", "Change one more thing"].repeat(10);
        crumbs(&[&["goal", "add", &goal], &tasks[..]].concat(), b"");
        let state = ["--next", "carry on", "--rejected", &goal, "too slow"];
        crumbs(
            &[&["checkpoint", "--goal", &goal], &state[..]].concat(),
            b"",
        );
    }
    for event in ["SessionStart", "UserPromptSubmit", "SessionEnd"] {
        let cwd = scratch.root.join(folder);
        let payload =
            json!({"hook_event_name": event, "session_id": "s", "cwd": cwd, "prompt": "go on"});
        crumbs(
            &["hook", "--agent", "claude"],
            payload.to_string().as_bytes(),
        );
    }
}

/// A session of Claude Code, whose transcript has `turns` requests and answers.
fn converse(scratch: &Scratch, session: &str, turns: usize) {
    let transcript = scratch.root.join(format!("../{session}.jsonl"));
    let fire = |event| {
        let payload = json!({
            "hook_event_name": event, "session_id": session, "cwd": scratch.root,
            "transcript_path": transcript, "prompt": "Move the tables",
        });
        let hook = ["hook", "--agent", "claude"];
        scratch.run(CRUMBS, &hook, payload.to_string().as_bytes());
    };
    fire("UserPromptSubmit");
    let answer = "The rows are copied and the index is built again. ".repeat(20);
    let records = (0..turns).flat_map(|turn| {
        let ask = format!("Move table {turn}");
        [("user", ask), ("assistant", format!("{turn}: {answer}"))].map(|(role, text)| {
            let at = jiff::Timestamp::now();
            json!({"type": role, "timestamp": at, "message": {"content": text}}).to_string() + "\n"
        })
    });
    std::fs::write(&transcript, records.collect::<String>()).unwrap();
    // A hook reads only as much as it has time for.
    fire("Stop");
    fire("SessionEnd");
    scratch.run(CRUMBS, &["show", session], b"");
}

/// The time that a process and its children have been on a processor. Only Linux tells.
fn processor_time(pid: u32) -> Option<Duration> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(4);
    let ticks: Option<u64> = times.map(|ticks| ticks.parse::<u64>().ok()).sum();
    Some(Duration::from_millis(10 * ticks?))
}

fn main() -> ExitCode {
    let scratch = Scratch::new();
    fill(&scratch, ".");
    scratch.run(CRUMBS, &["rule", "add", "Ask first"], b"");
    (1..PROJECTS).for_each(|n| fill(&scratch, &format!("../project-{n}")));
    let dashboard = Dashboard::start(scratch.command(CRUMBS), &[]);
    let fetch = |query: &str, shows: &str| {
        let start = Instant::now();
        assert!(
            dashboard.page(query).contains(shows),
            "{query} lacks {shows}"
        );
        start.elapsed()
    };
    let (project, all) = (dashboard.project(), format!("{PROJECTS} projects"));
    let first = median(vec![fetch("", &all)]);
    let listing = median(vec![scratch.run(CRUMBS, &["projects"], b"").1]);
    println!("Medians of {ROUNDS} interleaved runs. Target: {MAX_CALLS} times `crumbs resume`.\n");
    println!("{:<18} {:>7} {:>7} {:>6}", "page", "ms", "resume", "ratio");
    let mut met = true;
    for (name, query, shows) in [
        ("home", String::new(), all.as_str()),
        ("goal", project.to_owned(), "Change one more thing"),
        (
            "goal with details",
            format!("{project}&item=Goal+4/1"),
            "Copy as prompt",
        ),
        ("resume", format!("{project}&page=resume"), "carry on"),
        ("dead ends", format!("{project}&page=dead-ends"), "too slow"),
        ("rules", format!("{project}&page=rules"), "Ask first"),
        (
            "sessions",
            format!("{project}&page=sessions"),
            "Claude Code",
        ),
    ] {
        let round = |_| {
            (
                fetch(&query, shows),
                scratch.run(CRUMBS, &["resume"], b"").1,
            )
        };
        let (page, call): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
        let (page, call) = (median(page), median(call));
        met &= page / call <= MAX_CALLS;
        println!("{name:<18} {page:>7.2} {call:>7.2} {:>6.2}", page / call);
    }
    let git = |arguments: &[&str]| scratch.run("git", arguments, b"");
    git(&["add", "-A"]);
    git(&[
        "-c",
        "user.name=Dev",
        "-c",
        "user.email=dev@example.com",
        "commit",
        "-qm",
        "Plan",
    ]);
    for folder in ["../second", "../third", "../fourth"] {
        git(&["worktree", "add", "-q", folder]);
    }
    let round = |nth: usize| {
        scratch.run(CRUMBS, &["idea", "add", &format!("Idea {nth}")], b"");
        (fetch("", &all), scratch.run(CRUMBS, &["resume"], b"").1)
    };
    let (page, call): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    let changed = median(page) / median(call);
    met &= changed <= MAX_CALLS;
    println!("\nThe home page after a change in a project of four worktrees: {changed:.2} times.");
    let ratio = first / listing;
    println!("The very first home page: {first:.0} ms, {ratio:.2} times `crumbs projects`.");

    converse(&scratch, "short", 25);
    converse(&scratch, "long", TURNS);
    let open = |session, last: usize| {
        let query = format!("{project}&page=sessions&session={session}");
        fetch(&query, &format!("Move table {last}"))
    };
    let round = |_| (open("long", TURNS - 1), open("short", 24));
    let (long, short): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    let (long, short) = (median(long), median(short));
    met &= long / short <= MAX_FOR_LONG;
    println!(
        "A session of {TURNS} turns: {long:.1} ms, {:.2} times one of 25. Target: {MAX_FOR_LONG}.",
        long / short
    );

    fetch("", &all);
    let changes = format!("/changes?token={}", dashboard.token);
    let mut events = BufReader::new(dashboard.send("GET", &changes, &[&dashboard.host()])).lines();
    let mut next_change = || {
        events
            .find(|line| line.as_ref().unwrap().starts_with("data:"))
            .unwrap()
    };
    next_change().unwrap();
    let before = processor_time(dashboard.child.id());
    std::thread::sleep(IDLE);
    // An open page also asks again now and then, so that its "5 min ago" stays true.
    fetch("", &all);
    if let Some((before, after)) = before.zip(processor_time(dashboard.child.id())) {
        let percent = 100.0 * (after - before).div_duration_f64(IDLE);
        met &= percent <= MAX_IDLE_PERCENT;
        println!(
            "Idle with the home page open: {percent:.2}% of a core. Target: {MAX_IDLE_PERCENT}%."
        );
    }
    let start = Instant::now();
    std::fs::write(scratch.root.join(".crumbs/goals/typed.md"), "# Typed\n").unwrap();
    next_change().unwrap();
    println!(
        "A hand edit is announced after {} ms.",
        start.elapsed().as_millis()
    );
    if met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
