//! Hook payloads and replies. The fixtures are trimmed recordings of the real programs.

use std::fs;

use crumbtrail_hosts::{HOSTS, Hook, HookEvent, Host, Reply, ShellCall, Tool, find};
use crumbtrail_model::observed::Failure;
use serde_json::{Value, json};

fn host(name: &str) -> &'static dyn Host {
    find(name).expect("a known host")
}

fn payload(event: &str, mut fields: Value) -> Value {
    fields["hook_event_name"] = event.into();
    fields["session_id"] = "s1".into();
    fields
}

fn hook(name: &str, payload: &Value) -> Hook {
    host(name)
        .parse(payload)
        .expect("a whole payload")
        .expect("an event of use")
}

fn event(name: &str, event: &str, fields: Value) -> HookEvent {
    hook(name, &payload(event, fields)).event
}

fn ran(exit: Option<i32>, output: &str) -> HookEvent {
    let call = ShellCall {
        job: None,
        command: "make".into(),
        dir: None,
        exit,
        output: output.into(),
    };
    HookEvent::AfterTool(Some(Tool::Shell(call)))
}

fn edited(paths: &[&str]) -> HookEvent {
    HookEvent::AfterTool(Some(Tool::Edit(paths.iter().map(Into::into).collect())))
}

fn recorded(name: &str) -> String {
    let payloads =
        fs::read_to_string(format!("tests/fixtures/{name}-hooks.jsonl")).expect("a fixture");
    payloads
        .lines()
        .map(|line| serde_json::from_str(line).expect("JSON"))
        .filter_map(|payload| host(name).parse(&payload).expect("a whole payload"))
        .map(|hook| format!("{:?}\n", hook.event))
        .collect()
}

#[test]
fn recorded_sessions_become_events() {
    // Cursor could not be recorded.
    for host in HOSTS.iter().filter(|host| host.name() != "cursor") {
        insta::assert_snapshot!(host.name(), recorded(host.name()));
    }
}

#[test]
fn a_missing_field_is_named_and_an_unknown_event_ignored() {
    for host in HOSTS {
        let error = |payload| host.parse(&payload).unwrap_err().to_string();
        assert_eq!(
            error(json!([1])),
            "the hook's payload has no `hook_event_name`"
        );
        let end = if host.name() == "cursor" {
            "sessionEnd"
        } else {
            "SessionEnd"
        };
        assert!(error(json!({"hook_event_name": end})).contains("`session_id`"));
        assert_eq!(
            host.parse(&json!({"hook_event_name": "PreCompress"})),
            Ok(None)
        );
    }
}

#[test]
fn prompts_lose_what_the_host_wrote() {
    for (name, kind, prompt, asked) in [
        (
            "claude",
            "UserPromptSubmit",
            "<task-notification>\ndone\n</task-notification>",
            "",
        ),
        (
            "claude",
            "UserPromptSubmit",
            "<system-reminder>x</system-reminder>\nFix it",
            "Fix it",
        ),
        (
            "claude",
            "UserPromptSubmit",
            "<system-reminder> is what?",
            "<system-reminder> is what?",
        ),
        (
            "gemini",
            "BeforeAgent",
            "<hook_context>a\nb</hook_context>\n\nFix it",
            "Fix it",
        ),
        ("codex", "UserPromptSubmit", "", ""),
    ] {
        assert_eq!(
            event(name, kind, json!({"prompt": prompt})),
            HookEvent::Prompt(asked.into())
        );
    }
}

#[test]
fn claude_reports_an_exit_code_only_for_a_command_that_finished() {
    for (kind, mut fields, expected) in [
        (
            "PostToolUse",
            json!({"tool_response": {"stdout": "a", "stderr": "b"}}),
            ran(Some(0), "a\nb"),
        ),
        (
            "PostToolUse",
            json!({"tool_response": {"backgroundTaskId": "b1"}}),
            ran(None, ""),
        ),
        (
            "PostToolUseFailure",
            json!({"error": "Exit code 2"}),
            ran(Some(2), ""),
        ),
        (
            "PostToolUseFailure",
            json!({"error": "Exit code 137\nx", "is_interrupt": true}),
            ran(None, "x"),
        ),
        (
            "PostToolUseFailure",
            json!({"error": "Timed out"}),
            ran(None, "Timed out"),
        ),
    ] {
        fields["tool_name"] = "Bash".into();
        fields["tool_input"] = json!({"command": "make"});
        assert_eq!(event("claude", kind, fields), expected);
    }
}

#[test]
fn claude_names_why_it_stopped() {
    for (error, failure) in [
        ("rate_limit", Failure::UsageLimit),
        ("server_error", Failure::ApiError),
    ] {
        assert_eq!(
            event("claude", "StopFailure", json!({"error": error})),
            HookEvent::Failed(failure)
        );
    }
}

#[test]
fn a_failed_edit_is_no_edit() {
    for (name, kind, tool, response) in [
        ("claude", "PostToolUseFailure", "Edit", json!(null)),
        (
            "codex",
            "PostToolUse",
            "apply_patch",
            json!("apply_patch verification failed"),
        ),
        (
            "gemini",
            "AfterTool",
            "replace",
            json!({"error": {"type": "edit_no_occurrence_found"}}),
        ),
    ] {
        let input = json!({"file_path": "a", "command": "*** Begin Patch\n*** Add File: a"});
        let fields = json!({"tool_name": tool, "tool_input": input, "tool_response": response});
        assert_eq!(event(name, kind, fields), HookEvent::AfterTool(None));
    }
}

#[test]
fn codex_edits_are_read_from_the_patch() {
    let patch = "*** Begin Patch\n*** Add File: a b\n+*** Add File: no\n*** Update File: c\n\
                 *** Move to: d\n*** Delete File: e\n*** End Patch";
    let apply = |tool, command: &str| {
        let response = "Success. Updated the following files:";
        let fields = json!({"tool_name": tool, "tool_input": {"command": command}, "tool_response": response});
        event("codex", "PostToolUse", fields)
    };
    assert_eq!(apply("apply_patch", patch), edited(&["a b", "c", "d", "e"]));
    assert_eq!(
        apply(
            "Bash",
            &format!("cd w && apply_patch <<'EOF'\n{patch}\nEOF")
        ),
        edited(&["w/a b", "w/c", "w/d", "w/e"])
    );
    let quoted = apply("Bash", &format!("cat <<'EOF'\n{patch}\nEOF"));
    assert!(matches!(quoted, HookEvent::AfterTool(Some(Tool::Shell(_)))));
}

#[test]
fn a_codex_subagent_has_its_exit_code_but_not_the_sessions_model_or_transcript() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let item = json!({
        "type": "CommandExecution", "id": "c1", "cwd": "file:///my%20shop",
        "aggregated_output": "x".repeat(100_000), "exit_code": 2,
    });
    fs::write(
        &file,
        format!(
            "{}\n",
            json!({"payload": {"type": "item_completed", "item": item}})
        ),
    )
    .unwrap();
    let after = |id| {
        let fields = json!({
            "agent_id": "child", "model": "small", "transcript_path": file.path(),
            "tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": id,
        });
        hook("codex", &payload("PostToolUse", fields))
    };
    let hook = after("c1");
    let call = ShellCall {
        job: None,
        command: "make".into(),
        dir: Some("/my shop".into()),
        exit: Some(2),
        output: String::new(),
    };
    assert_eq!(hook.event, HookEvent::AfterTool(Some(Tool::Shell(call))));
    assert_eq!((hook.transcript, hook.runtime.model), (None, None));
    assert_eq!(after("c").event, ran(None, ""));
}

#[test]
fn gemini_exit_codes_come_from_the_hosts_own_lines() {
    for (text, display, expected) in [
        (
            "Output: (empty)\nExit Code: 1",
            json!("Command exited with code: 1"),
            ran(Some(1), ""),
        ),
        (
            "Output: a\nExit Code: 5",
            json!("a\nExit Code: 5"),
            ran(Some(0), "a\nExit Code: 5"),
        ),
        (
            "Output: a\nExit Code: 5",
            json!([[{"text": "a"}], [{"text": "Exit Code: 5 "}], []]),
            ran(Some(0), "a\nExit Code: 5"),
        ),
        (
            "Output: Exit Code: 5\nExit Code: 2",
            json!("Exit Code: 5"),
            ran(Some(2), "Exit Code: 5"),
        ),
        (
            "Output: a\nSignal: 9\nBackground PIDs: 7",
            json!("a"),
            ran(None, "a"),
        ),
    ] {
        let text =
            format!("<untrusted_context>\n{text}\nProcess Group PGID: 9\n</untrusted_context>");
        assert_eq!(
            gemini_shell(json!({"llmContent": text, "returnDisplay": display})),
            expected
        );
    }
    let background = json!({"llmContent": "Command moved to background (PID: 3). Output hidden."});
    assert_eq!(gemini_shell(background), ran(None, ""));
    assert_eq!(
        gemini_shell(json!({"llmContent": "Blocked", "error": {}})),
        HookEvent::AfterTool(None)
    );
}

fn gemini_shell(response: Value) -> HookEvent {
    let fields = json!({"tool_name": "run_shell_command", "tool_input": {"command": "make"}, "tool_response": response});
    event("gemini", "AfterTool", fields)
}

#[test]
fn geminis_transcript_is_not_trusted_on_resume() {
    for (source, trusted) in [("startup", true), ("resume", false)] {
        let start = payload(
            "SessionStart",
            json!({"source": source, "transcript_path": "t"}),
        );
        assert_eq!(hook("gemini", &start).transcript.is_some(), trusted);
    }
}

#[test]
fn our_own_tools_are_recognised() {
    let ours = Tool::Ours {
        call: Some("c1".into()),
    };
    for (tool, expected) in [
        ("mcp__crumbtrail__resume", &ours),
        ("mcp__plugin_crumbtrail_crumbtrail__resume", &ours),
        ("mcp__crumbtrail_fork__resume", &Tool::Other),
    ] {
        let fields = json!({"tool_name": tool, "tool_use_id": "c1"});
        assert_eq!(
            event("claude", "PreToolUse", fields),
            HookEvent::BeforeTool(expected.clone())
        );
    }
}

fn answer(name: &str, kind: &str, reply: Reply) -> Option<Value> {
    let payload = payload(kind, json!({"tool_name": "other"}));
    let text = host(name).reply(&payload, &hook(name, &payload), &reply)?;
    Some(serde_json::from_str(&text).expect("JSON"))
}

#[test]
fn context_is_sent_only_where_it_reaches_the_model() {
    let text = "say \"hi\" \\ \n";
    for (name, kind, delivered) in [
        ("claude", "PostToolUseFailure", true),
        ("claude", "Stop", false),
        ("codex", "PreToolUse", true),
        ("codex", "PreCompact", false),
        ("gemini", "AfterTool", true),
        ("gemini", "BeforeTool", false),
    ] {
        let expected =
            json!({"hookSpecificOutput": {"hookEventName": kind, "additionalContext": text}});
        assert_eq!(
            answer(name, kind, Reply::Context(text.into())),
            delivered.then_some(expected)
        );
    }
}

#[test]
fn only_a_stop_is_held_and_the_reason_is_never_taken_for_a_prompt() {
    let hold = || Reply::Hold("Save".into());
    assert_eq!(
        answer("codex", "Stop", hold()),
        Some(json!({"decision": "block", "reason": "Save"}))
    );
    assert_eq!(
        answer("claude", "Stop", hold()),
        Some(json!({"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "Save"}}))
    );
    assert_eq!(answer("claude", "PreToolUse", hold()), None);
    let held = answer("gemini", "AfterAgent", hold()).unwrap();
    let echo = event("gemini", "BeforeAgent", json!({"prompt": held["reason"]}));
    assert_eq!(echo, HookEvent::Prompt(String::new()));
}

#[test]
fn gemini_passes_the_session_to_our_server() {
    let call = payload(
        "BeforeTool",
        json!({"tool_name": "mcp_crumbtrail_embed", "tool_input": {"query": "tax"}}),
    );
    let text = host("gemini")
        .reply(&call, &hook("gemini", &call), &Reply::Nothing)
        .unwrap();
    let answer: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        answer["hookSpecificOutput"]["tool_input"],
        json!({"query": "tax", "session": "s1"})
    );
}

#[test]
fn a_busy_server_is_no_usage_limit() {
    for (message, why) in [
        ("You've hit your 5-hour limit", Failure::UsageLimit),
        (
            "API Error: Server is temporarily limiting requests (not your usage limit)",
            Failure::ApiError,
        ),
    ] {
        let fields = json!({"error": "rate_limit", "last_assistant_message": message});
        assert_eq!(
            event("claude", "StopFailure", fields),
            HookEvent::Failed(why)
        );
    }
}

#[test]
fn geminis_plan_is_no_file_of_the_project() {
    let plan = "/home/ana/.gemini/tmp/shop/s1/plans/tax.md";
    let fields = json!({
        "tool_name": "write_file", "tool_input": {"file_path": "tax.md"},
        "tool_response": {"returnDisplay": {"filePath": plan}},
    });
    assert_eq!(event("gemini", "AfterTool", fields), edited(&[plan]));
}
