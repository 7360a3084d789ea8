//! Cursor cannot be run against a scripted model. These payloads follow its documentation.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{TestRepo, assert_says, stable};

/// Fires the hook that was installed for `agent`, from outside the project as Cursor does.
fn fire(repo: &TestRepo, agent: &str, event: &str, mut payload: Value) -> Value {
    payload["hook_event_name"] = event.into();
    payload["conversation_id"] = "c1".into();
    payload["cursor_version"] = "3.2.0".into();
    payload["model"] = "composer-2".into();
    payload["workspace_roots"] = json!([repo.root]);
    let elsewhere = repo.at(repo.home.to_str().unwrap());
    elsewhere.hook(agent, payload.to_string().as_bytes()).json()
}

fn shell(command: &str, output: Value) -> Value {
    json!({"tool_name": "Shell", "tool_input": {"command": command}, "tool_use_id": command, "cwd": "", "tool_output": output.to_string()})
}

#[test]
fn a_session_is_briefed_once_and_its_work_is_handed_on() {
    let repo = TestRepo::new();
    repo.save("New tax rate", "find the rate");
    let started = fire(&repo, "cursor", "sessionStart", json!({}));
    assert_says(
        started["additional_context"].as_str().unwrap(),
        &["Next: find the rate"],
        &[],
    );
    // Cursor runs Claude Code's hooks as well.
    assert_eq!(fire(&repo, "claude", "sessionStart", json!({})), json!({}));

    fire(
        &repo,
        "cursor",
        "beforeSubmitPrompt",
        json!({"prompt": "Raise the tax"}),
    );
    repo.write("cart.py", "TAX = 0.21\n");
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": repo.root.join("cart.py")}, "tool_use_id": "a\nb"});
    assert_eq!(
        fire(&repo, "cursor", "preToolUse", write.clone()),
        json!({})
    );
    fire(&repo, "cursor", "postToolUse", write);
    let test = shell(
        "npm test",
        json!({"exitCode": 3, "stdout": "FAIL: expected 119"}),
    );
    fire(&repo, "cursor", "postToolUse", test);
    let stopped = fire(&repo, "cursor", "stop", json!({"status": "completed"}));
    let reminder = &stopped["followup_message"];
    assert_says(reminder.as_str().unwrap(), &["not in a checkpoint"], &[]);
    fire(
        &repo,
        "cursor",
        "beforeSubmitPrompt",
        json!({"prompt": reminder}),
    );
    fire(&repo, "cursor", "sessionEnd", json!({}));
    assert_snapshot!(stable(&repo.brief()), @r#"
    Resuming "New tax rate" (crumb://new-tax-rate-XXXXXX) on main, saved just now
    Next: find the rate
    Since that checkpoint (Cursor, stopped just now):
      asked: "Raise the tax"
      edited, uncommitted: cart.py (1 file, +1 -1 lines)
      check failed: `npm test` (exit 3): FAIL: expected 119
    Last runtime: cursor, composer-2
    "#);
}

#[test]
fn a_call_finds_its_session_and_project_from_a_server_that_runs_elsewhere() {
    let repo = TestRepo::new();
    let input = r#"{"next": "find the rate", "intent": "New tax rate"}"#;
    let call =
        json!({"mcp_server_name": "crumbtrail", "tool_name": "checkpoint", "tool_input": input});
    assert_eq!(fire(&repo, "cursor", "beforeMCPExecution", call), json!({}));
    let mut server = repo.at(repo.home.to_str().unwrap()).mcp();
    let arguments = json!({"intent": "New tax rate", "next": "find the rate"});
    server.call("checkpoint", arguments).unwrap();
    assert_eq!(repo.json(["log"])["entries"][0]["session"], "c1");
}

#[test]
fn the_brief_comes_back_with_the_prompt_after_a_compaction() {
    let repo = TestRepo::new();
    repo.session("c1").save("New tax rate", "find the rate");
    fire(&repo, "cursor", "preCompact", json!({"trigger": "auto"}));
    let answer = fire(
        &repo,
        "cursor",
        "beforeSubmitPrompt",
        json!({"prompt": "Go on"}),
    );
    assert_says(
        answer["additional_context"].as_str().unwrap(),
        &["Resuming", "find the rate"],
        &[],
    );
}

#[test]
fn the_guard_refuses_and_a_payload_of_no_use_still_gets_json() {
    let repo = TestRepo::initialised();
    repo.write(
        ".crumbs/decisions/x.md",
        "---\nsensitivity: sensitive\n---\nThe merger\n",
    );
    let commit = shell("git add -A && git commit -m x", json!(null));
    assert_eq!(
        fire(&repo, "cursor", "preToolUse", commit)["permission"],
        "deny"
    );
    for event in ["preToolUse", "afterAgentThought"] {
        assert_eq!(fire(&repo, "cursor", event, json!({})), json!({}));
    }
}
