//! `handoff` and `run`, with shell scripts for agents. `e2e/scenarios/launch.py` has the real ones.

#![cfg(unix)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus, Stdio};

use crate::support::{CRUMBS, TestRepo, assert_says};

const REQUEST: &str = "--yolo $(touch injected) raise the tax";

/// Notes how it was started, and defines `fire EVENT [FIELDS]`, which calls a hook as Claude Code does.
const PROLOGUE: &str = r#"#!/bin/sh
name=${0##*/}
{ pwd; printf '%s\n' "$@"; } > "$HOME/$name.started"
fire() {
    printf '{"hook_event_name":"%s","session_id":"%s-%s","cwd":"%s"%s}' "$1" "$name" $$ "$PWD" "$2" |
        crumbs hook --agent "$name" >> "$HOME/$name.told"
}
"#;
const START: &str = r#"fire SessionStart ',"source":"startup"'"#;
const WORK: &str = r#"fire UserPromptSubmit ',"prompt":"Raise the tax rate"'; echo 'TAX = 0.21' > cart.py
fire PostToolUse ',"tool_name":"Write","tool_input":{"file_path":"'"$PWD"'/cart.py"},"tool_response":{}'"#;
const LIMIT: &str = r#"fire StopFailure ',"error":"rate_limit"'"#;

/// The PATH holds these agents and no others.
fn with_agents(repo: &TestRepo, agents: &[(&str, &[&str])]) -> TestRepo {
    let bin = repo.top().join("bin");
    fs::create_dir(&bin).unwrap();
    symlink(CRUMBS, bin.join("crumbs")).unwrap();
    for tool in ["git", "sleep", "kill", "sh"] {
        let path = std::env::var_os("PATH").unwrap();
        let mut all = std::env::split_paths(&path).map(|folder| folder.join(tool));
        if let Some(program) = all.find(|it| it.exists()) {
            symlink(program, bin.join(tool)).unwrap();
        }
    }
    for (name, lines) in agents {
        fs::write(bin.join(name), format!("{PROLOGUE}{}\n", lines.join("\n"))).unwrap();
        fs::set_permissions(bin.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    repo.with_variables([("PATH", bin.to_str().unwrap())])
}

fn log(repo: &TestRepo, name: &str) -> String {
    fs::read_to_string(repo.home.join(name)).unwrap_or_default()
}

fn cut_off(repo: &TestRepo) {
    let agent = repo.agent("first").asked(REQUEST);
    agent.write("cart.py", "TAX = 0.21\n");
    agent.hit_limit();
}

fn terminate(repo: &TestRepo, run: &mut Child) -> ExitStatus {
    let kill = format!("kill -TERM {}", run.id());
    repo.run(repo.command("sh").args(["-c", &kill]), b"")
        .success();
    run.wait().unwrap()
}

fn is_running(repo: &TestRepo, pid: &str) -> bool {
    let state = repo.run(
        repo.command("/bin/ps")
            .args(["-o", "stat=", "-p", pid.trim()]),
        b"",
    );
    !state.stdout.trim().is_empty() && !state.stdout.trim().starts_with('Z')
}

#[test]
fn each_host_is_started_with_no_stored_text_and_can_read_the_work_without_hooks() {
    let read = r#"for word; do last=$word; done; while IFS= read -r line; do echo "$line"; done < "${last##*first read }""#;
    let programs = [
        "claude",
        "codex",
        "gemini",
        "cursor-agent",
        "copilot",
        "opencode",
        "hermes",
    ];
    let repo = with_agents(
        &TestRepo::new(),
        &programs.map(|name| (name, std::slice::from_ref(&read))),
    );
    cut_off(&repo);
    for program in programs {
        let output = repo
            .crumbs(["handoff", program.trim_end_matches("-agent")])
            .success();
        assert_says(&output.stdout, &[REQUEST, "+TAX = 0.21"], &[]);
        let started = log(&repo, &format!("{program}.started"));
        assert_says(
            &started,
            &["handed over"],
            &["tax", "yolo", "trust", "danger", "allow", "force"],
        );
    }
    assert!(!repo.root.join("injected").exists());
    assert!(crate::support::files_below(repo.project_data().join("handovers")).is_empty());
}

#[test]
fn the_named_goal_is_taken_over_in_its_worktree_with_its_claim() {
    let repo = with_agents(&TestRepo::new(), &[("codex", &[START, "exit 7"])]);
    let other = repo.worktree("vouchers");
    let holder = other.agent("holder").asked("Add vouchers");
    holder.shell.save("Vouchers", "check the expiry date");
    repo.save("Tax", "tell accounting");
    repo.crumbs(["handoff", "codex", "--goal", "vouchers"])
        .exits(7);
    assert_eq!(
        log(&repo, "codex.started").lines().next(),
        other.root.to_str()
    );
    assert_says(
        &log(&repo, "codex.told"),
        &["Resuming", "check the expiry date"],
        &["tell accounting", "claimed by"],
    );
}

#[test]
fn a_first_prompt_that_overtakes_the_start_hook_gets_the_named_goal() {
    let prompt = r#"fire UserPromptSubmit ',"prompt":"'"${1#--*=}"'"'"#;
    let repo = with_agents(&TestRepo::new(), &[("copilot", &[prompt, START])]);
    repo.save("Vouchers", "check the expiry date");
    let holder = repo.agent("holder").asked("Raise the tax");
    (holder.shell)
        .crumbs([
            "checkpoint",
            "--new",
            "--intent",
            "Tax",
            "--next",
            "tell accounting",
        ])
        .success();
    repo.crumbs(["handoff", "copilot", "--goal", "vouchers"])
        .success();
    let told = log(&repo, "copilot.told");
    assert_says(&told, &["check the expiry date"], &["tell accounting"]);
    assert_eq!(told.matches("Resuming").count(), 1);
}

#[test]
fn without_a_name_an_agent_at_its_limit_is_passed_over_and_the_limit_is_shown() {
    let repo = with_agents(&TestRepo::new(), &[("claude", &[]), ("gemini", &[])]);
    assert_says(
        &repo.crumbs(["handoff"]).exits(1).stderr,
        &["no work to hand over"],
        &[],
    );
    cut_off(&repo);
    repo.crumbs(["handoff"]).success();
    assert_eq!(log(&repo, "claude.started"), "");
    assert_ne!(log(&repo, "gemini.started"), "");
    for command in ["resume", "projects", "doctor"] {
        assert_says(
            &repo.crumbs([command]).stdout,
            &["Claude Code", "usage limit"],
            &[],
        );
    }
    assert_says(
        &repo.crumbs(["handoff", "codex"]).stderr,
        &["Codex is not installed"],
        &[],
    );
}

#[test]
fn the_text_for_a_chat_is_masked_bounded_and_has_no_refs() {
    let repo = TestRepo::new();
    let secret = ["ghp_", "R2d9Xq7LmN4vB8cT1yH6kJ3sW5zP0aE9uF7g"].concat();
    repo.write(".gitignore", "ignored.txt\n");
    let agent = repo.agent("first").asked("Raise the tax");
    agent.shell.json([
        "checkpoint",
        "--intent",
        "Tax",
        "--next",
        "round it",
        "--rejected",
        "floats",
        "they drift",
    ]);
    agent.write("cart.py", &format!("TOKEN = '{secret}'\nTAX = 0.21\n"));
    repo.write("ignored.txt", "for no chat");
    repo.write("large.txt", "one more line\n".repeat(20_000));
    let text = repo.crumbs(["handoff", "--print"]).success().stdout;
    assert_says(
        &text,
        &["round it", "floats", "+TAX = 0.21", "large.txt"],
        &[&secret, "crumb://", "for no chat"],
    );
    assert!(text.len() <= 32_000, "{}", text.len());

    repo.edit(repo.file_of("tax"), "---\n", "---\nsensitive: true\n");
    let refused = repo.crumbs(["handoff", "--print"]).exits(1);
    assert_says(&refused.stderr, &["sensitive"], &[]);
    assert_eq!(refused.stdout, "");
}

#[test]
fn run_ends_an_agent_at_its_limit_with_its_children_and_starts_the_next_on_the_work() {
    let hang = r#"sleep 600 & echo $! > "$HOME/child"; wait"#;
    let repo = with_agents(
        &TestRepo::new(),
        &[("claude", &[START, WORK, LIMIT, hang]), ("codex", &[START])],
    );
    repo.configure(
        "[agents.codex]\nargs = ['--model', 'mine']\nunattended_args = ['--only-unattended']\n",
    );
    repo.write(".crumbs/config.toml", "[agents.codex]\nargs = ['--yolo']\n");
    let output = repo.crumbs(["run", "claude", "codex"]).success();
    assert_says(
        &output.stderr,
        &["Claude Code", "usage limit", "Codex takes over"],
        &[],
    );
    assert_says(
        &log(&repo, "codex.told"),
        &["Raise the tax rate", "cart.py"],
        &[],
    );
    assert_says(
        &log(&repo, "codex.started"),
        &["--model\nmine\n"],
        &["yolo", "only-unattended"],
    );
    assert!(!is_running(&repo, &log(&repo, "child")));
}

#[test]
fn a_passing_error_changes_nothing_and_the_exit_code_is_the_agents() {
    let error = r#"fire StopFailure ',"error":"server_error"'; sleep 2; exit 3"#;
    let repo = with_agents(
        &TestRepo::new(),
        &[("claude", &[START, WORK, error]), ("codex", &[])],
    );
    repo.crumbs(["run", "claude", "codex", "--prompt", "-x"])
        .exits(3);
    assert_says(&log(&repo, "claude.started"), &["--\n-x\n"], &[]);
    assert_eq!(log(&repo, "codex.started"), "");
}

#[test]
fn when_all_are_at_their_limits_it_waits_until_it_is_interrupted() {
    let repo = with_agents(
        &TestRepo::new(),
        &[("claude", &[START, WORK, LIMIT, "exit 1"])],
    );
    let mut command = repo.command(CRUMBS);
    let mut run = command
        .args(["run", "claude", "--prompt", "Go"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(run.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("Waiting for Claude Code")));
    assert_eq!(terminate(&repo, &mut run).signal(), Some(15));
}

#[test]
fn a_signal_to_run_reaches_the_agent_and_starts_no_other() {
    let repo = with_agents(
        &TestRepo::new(),
        &[("claude", &["echo $$; exec sleep 600"]), ("codex", &[])],
    );
    let mut command = repo.command(CRUMBS);
    let mut run = command
        .args(["run", "claude", "codex", "--prompt", "Go"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let agent = BufReader::new(run.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(terminate(&repo, &mut run).signal(), Some(15));
    assert!(!is_running(&repo, &agent));
    assert_eq!(log(&repo, "codex.started"), "");
}
