//! What the per-tool hooks cost, as whole processes: `cargo bench --bench hooks`.
//!
//! It exits with 1 if a target is missed, and panics if a hook did not do its work.

#![allow(clippy::unwrap_used)]

mod support;

use std::process::ExitCode;

use serde_json::{Value, json};
use support::{CRUMBS, Scratch, median, nothing};

const ROUNDS: usize = 400;
const MAX_RATIO: f64 = 3.0;
const MAX_MEGABYTES: f64 = 15.0;

struct Case {
    name: &'static str,
    agent: &'static str,
    /// The payload of the nth call, less what all have.
    payload: fn(usize) -> Value,
    /// What the trail must hold after the last call.
    leaves: &'static str,
}

const CASES: &[Case] = &[
    Case {
        name: "before a command",
        agent: "claude",
        payload: |n| json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": format!("cargo build -j {n}")}}),
        leaves: "cargo build -j 400",
    },
    Case {
        name: "after a read",
        agent: "claude",
        payload: |_| json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "cart.py"}, "tool_response": {"file": {"content": "TAX = 0.19\n".repeat(500)}}}),
        leaves: "claude-code",
    },
    Case {
        name: "after an edit",
        agent: "claude",
        payload: |n| json!({"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": format!("src/{n}.py")}, "tool_response": {}}),
        leaves: "src/400.py",
    },
    Case {
        name: "after a failed test",
        agent: "claude",
        payload: |n| {
            let output = format!(
                "Exit code 1\n{}error: expected {n}, got 500",
                "test cart ... ok\n".repeat(100)
            );
            json!({"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": "npm test"}, "error": output})
        },
        leaves: "expected 400, got 500",
    },
    Case {
        name: "after a patch (Codex)",
        agent: "codex",
        payload: |n| {
            let patch = format!(
                "*** Begin Patch\n*** Update File: src/{n}.py\n@@\n-a\n+b\n*** End Patch\n"
            );
            json!({"hook_event_name": "PostToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch}, "tool_response": "Exit code: 0\nOutput:\nSuccess."})
        },
        leaves: "src/400.py",
    },
    Case {
        name: "after a command (Gemini CLI)",
        agent: "gemini",
        payload: |n| json!({"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_input": {"command": format!("make -j {n}")}, "tool_response": {"llmContent": "Output: built"}}),
        leaves: "make -j 400",
    },
];

/// Prints the case's row, and returns whether it met the targets.
fn measure(scratch: &Scratch, case: &Case, session: &str) -> bool {
    let payload = |n: usize| {
        let mut payload = (case.payload)(n);
        payload["session_id"] = session.into();
        payload["cwd"] = json!(scratch.root);
        payload["tool_use_id"] = format!("call-{n}").into();
        serde_json::to_vec(&payload).unwrap()
    };
    let arguments = ["hook", "--agent", case.agent];
    let megabytes = scratch.peak_memory(&arguments, &payload(0));
    let round = |n| {
        let payload = payload(n);
        (
            scratch.run(nothing(), &[], &payload).1,
            scratch.run(CRUMBS, &arguments, &payload).1,
        )
    };
    let (baseline, hook): (Vec<_>, Vec<_>) = (1..=ROUNDS).map(round).unzip();
    let (export, _) = scratch.run(CRUMBS, &["export"], b"");
    let trail = export
        .lines()
        .find(|line| line.contains(&format!("crumb://{session}\"")));
    assert!(
        trail.is_some_and(|trail| trail.contains(case.leaves)),
        "{} recorded nothing",
        case.name
    );
    assert!(
        !scratch.data().join("hook-failures.jsonl").exists(),
        "{} failed",
        case.name
    );
    let (baseline, hook) = (median(baseline), median(hook));
    let met = hook / baseline <= MAX_RATIO && megabytes <= MAX_MEGABYTES;
    let verdict = if met { "" } else { "  MISSED" };
    println!(
        "{:<36} {hook:>7.2} {baseline:>7.2} {:>6.2} {megabytes:>6.1}{verdict}",
        case.name,
        hook / baseline
    );
    met
}

fn main() -> ExitCode {
    support::serve_peak_memory();
    let scratch = Scratch::new();
    std::fs::write(scratch.root.join("cart.py"), "TAX = 0.19\n").unwrap();
    scratch.run(CRUMBS, &["init"], b"");
    scratch.run(
        CRUMBS,
        &[
            "checkpoint",
            "--intent",
            "Raise the tax",
            "--next",
            "fix the test",
        ],
        b"",
    );
    println!(
        "Medians of {ROUNDS} interleaved runs. Targets: {MAX_RATIO} times `true`, {MAX_MEGABYTES} MB.\n"
    );
    println!(
        "{:<36} {:>7} {:>7} {:>6} {:>6}",
        "hook", "ms", "true", "ratio", "MB"
    );
    let results = CASES
        .iter()
        .enumerate()
        .map(|(n, case)| measure(&scratch, case, &format!("s{n}")));
    match results.filter(|met| !met).count() {
        0 => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
