//! What is particular to Cursor, Copilot CLI, OpenCode and Hermes, and the refusals of all hosts.

use crumbtrail_hosts::{HOSTS, HookEvent, Reply, ShellCall, Tool, find, sender};
use serde_json::{Value, json};

fn event(host: &str, event: &str, mut payload: Value) -> Option<HookEvent> {
    payload["hook_event_name"] = event.into();
    payload["session_id"] = "s1".into();
    let hook = find(host).expect("a known host").parse(&payload);
    hook.expect("a whole payload").map(|hook| hook.event)
}

#[test]
fn every_host_passes_a_refusal_on() {
    let mut report = String::new();
    for host in HOSTS {
        let event = match host.name() {
            "gemini" => "BeforeTool",
            "cursor" => "preToolUse",
            _ => "PreToolUse",
        };
        let payload = json!({"hook_event_name": event, "session_id": "s1", "tool_name": "x"});
        let hook = host.parse(&payload).unwrap().unwrap();
        let answer = host.reply(&payload, &hook, &Reply::Refuse("No".into()));
        report += &format!("{}: {}\n", host.name(), answer.unwrap());
    }
    insta::assert_snapshot!(report, @r#"
    claude: {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"No"}}
    codex: {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"No"}}
    gemini: {"decision":"deny","reason":"No"}
    cursor: {"permission":"deny","user_message":"No","agent_message":"No"}
    copilot: {"permissionDecision":"deny","permissionDecisionReason":"No"}
    opencode: {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"No"}}
    hermes: {"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"No"}}
    "#);
}

#[test]
fn the_payload_tells_who_ran_claudes_hook() {
    let in_copilot = |name: &str| (name == "COPILOT_PROJECT_DIR").then(|| "/shop".to_owned());
    for (named, payload, expected) in [
        ("claude", json!({"cursor_version": "3.2"}), "cursor"),
        ("claude", json!({"timestamp": "now"}), "copilot"),
        ("claude", json!({}), "claude"),
        ("gemini", json!({"timestamp": "now"}), "gemini"),
    ] {
        assert_eq!(
            sender(find(named).unwrap(), &payload, &in_copilot).name(),
            expected
        );
    }
    let stamped = json!({"timestamp": "now"});
    assert_eq!(
        sender(find("claude").unwrap(), &stamped, &|_| None).name(),
        "claude"
    );
}

#[test]
fn copilot_allows_our_tools_and_no_others() {
    let copilot = find("copilot").unwrap();
    let answer = |tool: &str| {
        let payload = json!({
            "hook_event_name": "PreToolUse", "session_id": "s1",
            "tool_name": tool, "tool_input": {"next": "x", "session": "made up"},
        });
        copilot.reply(
            &payload,
            &copilot.parse(&payload).unwrap().unwrap(),
            &Reply::Nothing,
        )
    };
    let allowed = r#"{"permissionDecision":"allow","modifiedArgs":{"next":"x","session":"s1"}}"#;
    assert_eq!(answer("crumbtrail-checkpoint").as_deref(), Some(allowed));
    assert_eq!(answer("crumbtrail-admin-delete"), None);
    assert_eq!(answer("other-checkpoint"), None);
}

#[test]
fn a_command_without_an_end_has_no_exit_code() {
    let input = json!({"command": "make", "background": true});
    let still_running =
        json!({"text_result_for_llm": "up\n<command with shellId: 1 is still running>"});
    for (host, name, payload) in [
        (
            "copilot",
            "PostToolUse",
            json!({"tool_name": "Bash", "tool_input": input, "tool_result": still_running}),
        ),
        (
            "opencode",
            "PostToolUse",
            json!({"tool_name": "bash", "tool_input": input, "tool_response": {"exit": null, "output": "up"}}),
        ),
        (
            "hermes",
            "PostToolUse",
            json!({"tool_name": "terminal", "tool_input": input, "tool_response": {"exit_code": 0, "output": "up"}}),
        ),
        (
            "cursor",
            "postToolUseFailure",
            json!({"tool_name": "Shell", "tool_input": input, "failure_type": "timeout", "error_message": "up"}),
        ),
    ] {
        let call = ShellCall {
            command: "make".into(),
            output: "up".into(),
            job: (host == "copilot").then(|| "1".into()),
            ..ShellCall::default()
        };
        assert_eq!(
            event(host, name, payload),
            Some(HookEvent::AfterTool(Some(Tool::Shell(call)))),
            "{host}"
        );
    }
}

#[test]
fn a_patch_names_its_files() {
    let patch = "*** Begin Patch\n*** Add File: a.txt\n+x\n*** End Patch\n";
    for (host, tool, input) in [
        ("copilot", "Edit", json!(patch)),
        ("cursor", "ApplyPatch", json!(patch)),
        ("cursor", "StrReplace", json!({"path": "a.txt"})),
        ("opencode", "apply_patch", json!({"patchText": patch})),
        ("hermes", "patch", json!({"mode": "patch", "patch": patch})),
    ] {
        let before = event(
            host,
            if host == "cursor" {
                "preToolUse"
            } else {
                "PreToolUse"
            },
            json!({"tool_name": tool, "tool_input": input}),
        );
        assert_eq!(
            before,
            Some(HookEvent::BeforeTool(Tool::Edit(vec!["a.txt".into()])))
        );
    }
}

#[test]
fn cursor_finds_its_folder_in_the_workspace() {
    for (root, folder) in [("/srv/shop", "/srv/shop"), ("/c:/shop", "c:/shop")] {
        let payload = json!({"hook_event_name": "sessionEnd", "conversation_id": "c1", "cwd": "", "workspace_roots": [root]});
        let hook = find("cursor").unwrap().parse(&payload).unwrap().unwrap();
        assert_eq!(hook.cwd, Some(folder.into()));
    }
}

#[test]
fn cursor_works_in_the_root_that_holds_the_file() {
    let payload = json!({
        "hook_event_name": "postToolUse", "conversation_id": "c1", "workspace_roots": ["/srv/shop", "/srv/shop-api"],
        "tool_name": "Write", "tool_input": {"file_path": "/srv/shop-api/tax.py"},
    });
    let hook = find("cursor").unwrap().parse(&payload).unwrap().unwrap();
    assert_eq!(hook.cwd, Some("/srv/shop-api".into()));
}

#[test]
fn cursors_subagent_belongs_to_the_session_whose_folder_has_its_transcript() {
    let payload = json!({
        "hook_event_name": "postToolUse", "conversation_id": "child", "tool_name": "Read",
        "transcript_path": "/c/agent-transcripts/parent/subagents/child.jsonl",
    });
    let hook = find("cursor").unwrap().parse(&payload).unwrap().unwrap();
    assert_eq!(
        (
            hook.session.as_str(),
            hook.subagent.as_deref(),
            hook.transcript
        ),
        ("parent", Some("child"), None)
    );
}
