use std::io::{Seek, SeekFrom, Write};
use std::process::Stdio;

use serde_json::json;

use crate::support::{CRUMBS, TestRepo, assert_says};

#[test]
fn a_hook_answers_while_its_input_stays_open_and_gives_up_if_none_comes() {
    let repo = TestRepo::new();
    repo.save("Login", "go on");
    let start = repo
        .agent("agent")
        .payload("SessionStart", json!({"source": "startup"}));
    for (input, answers) in [(&start[..], true), (&start[..20], false), (&[][..], false)] {
        let mut command = repo.command(CRUMBS);
        command
            .args(["hook", "--agent", "claude"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut open = child.stdin.take().unwrap();
        open.write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success());
        assert_eq!(
            String::from_utf8_lossy(&output.stdout).contains("go on"),
            answers
        );
    }
    assert_eq!(
        repo.read(repo.data().join("hook-failures.jsonl"))
            .matches("gave up waiting")
            .count(),
        2
    );
}

#[test]
fn whatever_goes_wrong_a_hook_exits_0_in_silence_and_logs_it() {
    let repo = TestRepo::new();
    let huge = repo.agent("agent").payload(
        "UserPromptSubmit",
        json!({"prompt": "x".repeat(50_000_000)}),
    );
    let inputs = [
        ("claude", &b""[..]),
        ("claude", b"{nonsense}"),
        ("claude", br#"{"hook_event_name":"Stop"}"#),
        ("nobody", b"{}"),
        ("claude", &huge),
    ];
    for (agent, input) in inputs {
        let output = repo.hook(agent, input);
        assert_eq!(output.stdout + &output.stderr, "");
    }
    assert_eq!(repo.crumbs(["hook", "--what"]).success().stderr, "");
    let log = repo.read(repo.data().join("hook-failures.jsonl"));
    assert_eq!(log.lines().count(), 6, "{log}");
    assert_says(&log, &["session_id", "nobody"], &[]);
}

#[test]
fn a_held_lock_delays_a_hook_but_costs_no_brief() {
    let repo = TestRepo::new();
    repo.save("Login", "go on");
    let lock = std::fs::File::open(repo.project_data().join("lock")).unwrap();
    lock.lock().unwrap();
    assert_says(&repo.agent("agent").start(), &["Next: go on"], &[]);
}

#[test]
fn reading_files_says_nothing_and_leaves_git_status_unchanged() {
    for repo in [TestRepo::new(), TestRepo::initialised()] {
        (0..50).for_each(|n| repo.write(format!("folder{n}/file.py"), "x"));
        repo.commit("Folders");
        let agent = repo.agent("agent");
        let mut said = agent.start() + &agent.prompt("look around");
        said.extend((0..50).map(|n| agent.read(&format!("folder{n}/file.py"))));
        assert_eq!(said + &agent.stop("Seen."), "");
        assert_eq!(repo.git(["status", "--porcelain", "--ignored"]), "");
    }
}

#[test]
fn a_hook_that_is_installed_twice_handles_each_event_once() {
    let repo = TestRepo::initialised();
    let agent = repo.agent("agent");
    agent.shell.save("Login", "go on");
    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": "cart.py"}, "tool_use_id": "a", "tool_response": {}});
    let events = [
        ("SessionStart", json!({"source": "startup"}), 1),
        ("UserPromptSubmit", json!({"prompt": "the request"}), 1),
        ("SubagentStart", json!({"agent_id": "sub"}), 1),
        ("PostToolUse", edit, 0),
        ("Stop", json!({}), 1),
        ("PreCompact", json!({}), 0),
        ("SessionStart", json!({"source": "compact"}), 1),
    ];
    for (event, fields, answers) in events {
        let payload = agent.payload(event, fields);
        let outputs = std::thread::scope(|scope| {
            [(); 2]
                .map(|()| scope.spawn(|| repo.hook("claude", &payload).stdout))
                .map(|twin| twin.join().unwrap())
        });
        assert_eq!(
            outputs.iter().filter(|output| !output.is_empty()).count(),
            answers,
            "{event}"
        );
    }
    let trail = repo.read(repo.project_data().join("trails/agent.jsonl"));
    assert_eq!(
        ["the request", "cart.py", "\"stopped\""].map(|event| trail.matches(event).count()),
        [1; 3]
    );
}

#[test]
fn a_second_start_hook_that_runs_after_the_first_prompt_gives_no_brief() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent");
    agent.shell.save("Login", "go on");
    let fire = |payload: &[u8]| repo.hook("copilot", payload).stdout;
    let fields = json!({"source": "startup", "timestamp": "2026-01-01T10:00:00Z"});
    let start = agent.payload("SessionStart", fields);
    assert!(!fire(&start).is_empty());
    fire(&agent.payload("UserPromptSubmit", json!({"prompt": "Carry on"})));
    assert!(fire(&start).is_empty());
}

#[test]
fn a_start_hook_that_the_first_prompt_has_overtaken_gives_no_brief() {
    let repo = TestRepo::new();
    repo.save("Login", "go on");
    let fire = |event: &str, mut payload: serde_json::Value| {
        payload["hook_event_name"] = event.into();
        (payload["session_id"], payload["cwd"]) = (json!("new"), json!(repo.root));
        repo.hook("copilot", payload.to_string().as_bytes()).stdout
    };
    let prompt = fire("UserPromptSubmit", json!({"prompt": "Carry on"}));
    assert_says(&prompt, &["Next: go on"], &[]);
    // Twice, as when the hook is installed twice.
    for _ in 0..2 {
        let start = json!({"source": "new", "timestamp": "2026-01-01T10:00:00Z"});
        assert_eq!(fire("SessionStart", start), "");
    }
}

#[test]
fn codex_gets_one_brief_when_a_resume_compacts_first() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent");
    agent.shell.save("Login", "go on");
    let fire = |event, fields| repo.hook("codex", &agent.payload(event, fields)).stdout;
    fire("PreCompact", json!({}));
    assert_says(
        &fire("SessionStart", json!({"source": "resume"})),
        &["go on"],
        &[],
    );
    assert_eq!(fire("SessionStart", json!({"source": "compact"})), "");
    fire("PreCompact", json!({}));
    assert_says(
        &fire("SessionStart", json!({"source": "compact"})),
        &["go on"],
        &[],
    );
}

#[test]
fn a_huge_transcript_is_read_from_where_the_last_stop_left_it() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("Compare the screenshots");
    agent.write("cart.py", "changed");
    let says = |text: &str| {
        format!(
            "{}\n",
            json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})
        )
    };
    let image = format!(
        "{}\n",
        json!({"type": "user", "message": {"content": [{"type": "image", "data": "A".repeat(1 << 20)}]}})
    );
    let mut transcript = std::fs::File::create(agent.transcript()).unwrap();
    let mut last_words_at = 0;
    for turn in 0..10 {
        (0..20).for_each(|_| transcript.write_all(image.as_bytes()).unwrap());
        transcript
            .write_all(b"{\"type\":\"assistant\",\"bad\":\"\xff\"}\n")
            .unwrap();
        last_words_at = transcript.stream_position().unwrap();
        transcript
            .write_all(says(&format!("turn {turn}")).as_bytes())
            .unwrap();
        // With the context full, the hook before a compaction must not block either.
        assert_eq!(
            agent.fire(if turn % 2 == 0 { "Stop" } else { "PreCompact" }, json!({})),
            ""
        );
        assert_says(
            &repo.brief(),
            &[&format!("last words: \"turn {turn}\"")],
            &[],
        );
    }
    // Bytes that have been read are never looked at again, so changing them changes nothing.
    transcript.seek(SeekFrom::Start(last_words_at)).unwrap();
    transcript.write_all(says("forged").as_bytes()).unwrap();
    transcript.write_all(image.as_bytes()).unwrap();
    agent.fire("Stop", json!({}));
    assert_says(&repo.brief(), &["last words: \"turn 9\""], &[]);
}

#[test]
fn a_trail_stays_under_its_cap_and_keeps_what_a_brief_needs() {
    let repo = TestRepo::new();
    let agent = repo.agent("agent").asked("The first request");
    agent.write("cart.py", "changed");
    agent.run("make all", |_| (2, "error: no rule".into()));
    let path = repo.project_data().join("trails/agent.jsonl");
    let trail = repo.read(&path);
    let last = trail
        .lines()
        .last()
        .unwrap()
        .replace("make all", "make more");
    repo.write(
        &path,
        format!("{trail}{}{{\"torn", format!("{last}\n").repeat(6000)),
    );
    agent.prompt("The last request");
    assert!(path.metadata().unwrap().len() < 1024 * 1024);
    assert_says(
        &repo.brief(),
        &[
            "The first request",
            "The last request",
            "cart.py",
            "make more",
        ],
        &[],
    );
}

#[test]
fn old_trails_are_removed_after_the_retention_period() {
    let repo = TestRepo::new();
    repo.agent("old").asked("something").end();
    let path = repo.project_data().join("trails/old.jsonl");
    let ten_days_ago =
        std::time::SystemTime::now() - std::time::Duration::from_secs(10 * 24 * 3600);
    std::fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_modified(ten_days_ago)
        .unwrap();
    repo.agent("new").start();
    assert!(path.exists());
    repo.write(repo.data().join("config.toml"), "trail_days = 9\n");
    repo.agent("newer").start();
    assert!(!path.exists());
}

#[test]
#[cfg(unix)] // on Windows a move leaves a file's times as they are
fn files_deleted_or_moved_through_the_shell_are_work_too() {
    let repo = TestRepo::new();
    for name in ["gone-before", "deleted", "moved"] {
        repo.write(name, name);
    }
    repo.commit("Files");
    repo.git(["rm", "-q", "gone-before"]);
    let agent = repo.agent("agent").asked("Clean up");
    agent.run("git rm deleted && git mv moved there", |repo| {
        (
            0,
            repo.git(["rm", "deleted"]) + &repo.git(["mv", "moved", "there"]),
        )
    });
    agent.stop("Clean.");
    repo.write("cart.py", "edited by the user afterwards");
    assert_says(
        &repo.brief(),
        &["edited, uncommitted: there, moved, deleted (3 files, +1 -2 lines)\n"],
        &[],
    );
}

#[test]
fn the_reminder_comes_once_and_only_where_checkpoints_are_wanted() {
    let works = |repo: &TestRepo, id| {
        let agent = repo.agent(id).asked("Raise the tax");
        agent.write("cart.py", id);
        agent
    };
    assert_eq!(works(&TestRepo::new(), "unasked").stop("Done."), "");
    let repo = TestRepo::initialised();
    let forgetful = works(&repo, "forgetful");
    assert_says(&forgetful.stop("Done."), &["not in a checkpoint"], &[]);
    forgetful.write("cart.py", "more");
    assert_eq!(forgetful.compact().matches("cart.py").count(), 1);
    assert_eq!(forgetful.stop("Done."), "");
    assert_says(
        &repo.crumbs(["check"]).exits(1).stdout,
        &["unsaved  Claude Code edited 1 file"],
        &[],
    );
    forgetful.end();
    let careful = works(&repo, "careful");
    careful
        .shell
        .crumbs(["checkpoint", "--next", "test it"])
        .success();
    careful.commit("Raise tax");
    assert_eq!(careful.stop("Done."), "");
    repo.crumbs(["check"]).success();
}

#[test]
#[cfg(target_os = "linux")]
fn the_binary_is_position_independent() {
    use std::io::Read;
    const ET_DYN: u16 = 3;
    let mut header = [0; 18];
    let mut binary = std::fs::File::open(env!("CARGO_BIN_EXE_crumbs")).unwrap();
    binary.read_exact(&mut header).unwrap();
    assert_eq!(u16::from_ne_bytes([header[16], header[17]]), ET_DYN);
}
