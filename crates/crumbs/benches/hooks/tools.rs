//! The hooks around a tool, beside a program that does nothing.

use serde_json::{Value, json};

use crate::support::{CRUMBS, Scratch, median, nothing};

const ROUNDS: usize = 400;
const MAX_RATIO: f64 = 6.0;
const MAX_START_RATIO: f64 = 60.0;
const MAX_MEGABYTES: f64 = 15.0;

struct Case {
    name: &'static str,
    agent: &'static str,
    /// The payload of the nth call, less what all have.
    payload: fn(usize) -> Value,
    /// What the trail must hold after the last call.
    leaves: &'static str,
    /// How many notes each call must tell of.
    shows: usize,
}

const CASES: &[Case] = &[
    Case {
        name: "before a command",
        agent: "claude",
        payload: |n| json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": format!("cargo build -j {n}")}}),
        leaves: "cargo build -j 400",
        shows: 0,
    },
    Case {
        name: "after a read",
        agent: "claude",
        payload: |_| json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": "cart.py"}, "tool_response": {"file": {"content": "TAX = 0.19\n".repeat(500)}}}),
        leaves: "claude-code",
        shows: 0,
    },
    Case {
        name: "after an edit",
        agent: "claude",
        payload: |n| json!({"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": format!("src/{n}.py")}, "tool_response": {}}),
        leaves: "src/400.py",
        shows: 0,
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
        shows: 0,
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
        shows: 0,
    },
    Case {
        name: "after a command (Gemini CLI)",
        agent: "gemini",
        payload: |n| json!({"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_input": {"command": format!("make -j {n}")}, "tool_response": {"llmContent": "Output: built"}}),
        leaves: "make -j 400",
        shows: 0,
    },
];

/// Run once [`add_notes`] has. Each call is on another file, so nothing has been shown before.
const AMONG_NOTES: &[Case] = &[
    Case {
        name: "10,000 notes: read, none on it",
        agent: "claude",
        payload: |n| json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": format!("lib/part{n}/plain.py")}, "tool_response": {}}),
        leaves: "claude-code",
        shows: 0,
    },
    Case {
        name: "10,000 notes: read, shows three",
        agent: "claude",
        payload: |n| json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": {"file_path": format!("app/part{n}/cart.py")}, "tool_response": {}}),
        leaves: "claude-code",
        shows: 3,
    },
    Case {
        name: "10,000 notes: edit, shows three",
        agent: "claude",
        payload: |n| json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": format!("app/part{n}/cart.py")}}),
        leaves: "watching",
        shows: 3,
    },
    Case {
        name: "10,000 notes: edited, none on it",
        agent: "claude",
        payload: |n| json!({"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": format!("lib/part{n}/plain.py")}, "tool_response": {}}),
        leaves: "lib/part400/plain.py",
        shows: 0,
    },
];

/// Ten notes for each of 1,000 folders. Three concern its `cart.py`; half of all are globs.
fn add_notes(scratch: &Scratch) {
    let notes = scratch.root.join(".crumbs/notes");
    std::fs::create_dir_all(&notes).unwrap();
    for n in 0..1000 {
        let folder = format!("app/part{n}");
        let function = |i| format!("def total_{n}_{i}(cart):\n    return sum(cart) * {n}{i}\n\n");
        let code: String = (0..50).map(function).collect();
        std::fs::create_dir_all(scratch.root.join(&folder)).unwrap();
        std::fs::write(scratch.root.join(&folder).join("cart.py"), code).unwrap();
        let places = [
            format!("{folder}/cart.py#total_{n}_7"),
            format!("{folder}/cart.py:61-62"),
            format!("{folder}/"),
            format!("{folder}/stock.py"),
            format!("docs/part{n}/"),
            format!("{folder}/*.sql"),
            format!("**/generated{n}/**"),
            format!("*.format{n}"),
            format!("lib/**/module{n}_*.py"),
            format!("db/part{n}/**/*.{{sql,csv}}"),
        ];
        for (i, place) in places.iter().enumerate() {
            let note = format!("---\npath: \"{place}\"\n---\nRounds up on purpose ({n}, {i}).\n");
            std::fs::write(notes.join(format!("n{n}-{i}.md")), note).unwrap();
        }
    }
    let (anchored, _) = scratch.run(CRUMBS, &["note", "verify", "--update", "--json"], b"");
    assert_eq!(
        serde_json::from_str::<Value>(&anchored).unwrap()["updated"],
        2000
    );
}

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
    let megabytes = scratch.peak_memory(CRUMBS, &arguments, &payload(0));
    let round = |n| {
        let payload = payload(n);
        let (_, baseline) = scratch.run(nothing(), &[], &payload);
        let (said, hook) = scratch.run(CRUMBS, &arguments, &payload);
        assert_eq!(
            said.matches("Rounds up").count(),
            case.shows,
            "{}",
            case.name
        );
        (baseline, hook)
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

/// Returns whether all targets were met.
pub fn run() -> bool {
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
    let missed = |cases: &[Case], prefix: &str| {
        let numbered = cases.iter().enumerate();
        let results = numbered.map(|(n, case)| measure(&scratch, case, &format!("{prefix}{n}")));
        results.filter(|met| !met).count()
    };
    let without_notes = missed(CASES, "s");
    add_notes(&scratch);
    (without_notes + missed(AMONG_NOTES, "n") == 0) & measure_start(&scratch)
}

/// A session's start among the notes, once they are committed.
fn measure_start(scratch: &Scratch) -> bool {
    scratch.commit_all();
    let round = |n| {
        let payload = json!({"hook_event_name": "SessionStart", "source": "startup", "session_id": format!("start{n}"), "cwd": scratch.root});
        let (brief, hook) = scratch.run(
            CRUMBS,
            &["hook", "--agent", "claude"],
            payload.to_string().as_bytes(),
        );
        assert!(brief.contains("Raise the tax"), "no brief: {brief}");
        (scratch.run(nothing(), &[], b"").1, hook)
    };
    let (baseline, hook): (Vec<_>, Vec<_>) = (0..30).map(round).unzip();
    let ratio = median(hook) / median(baseline);
    println!(
        "\nA start with 10,000 notes takes {ratio:.0} times `true`. Target: {MAX_START_RATIO}."
    );
    ratio <= MAX_START_RATIO
}
