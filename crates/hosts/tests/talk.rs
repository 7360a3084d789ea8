//! What hooks' payloads add to a conversation, where no transcript has it.

use crumbtrail_hosts::find;
use crumbtrail_model::conversation::{self, Item, Line};
use insta::assert_snapshot;
use serde_json::{Value, json};

/// The conversation that these events add up to, a message on each line.
fn conversation_of(host: &str, events: &[(&str, Value)]) -> String {
    let items = events.iter().cloned().flat_map(|(event, mut payload)| {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = "s1".into();
        let hook = find(host).expect("a known host").parse(&payload);
        hook.expect("a whole payload")
            .expect("an event of use")
            .talk
    });
    // The conversation file takes no empty message.
    let items = items.filter(|item| !matches!(item, Item::Message(it) if it.text.is_empty()));
    let said = conversation::messages(items.map(|item| Line::new(Default::default(), item)));
    let said = (said.iter()).map(|it| format!("{:?}: {}", it.kind, it.text.replace('\n', " / ")));
    said.collect::<Vec<_>>().join("\n")
}

fn message(role: &str, text: &str) -> (&'static str, Value) {
    ("Message", json!({"role": role, "text": text}))
}

fn before(tool: &str, input: &Value) -> (&'static str, Value) {
    (
        "PreToolUse",
        json!({"tool_name": tool, "tool_input": input}),
    )
}

fn after(tool: &str, input: &Value, result: Value) -> (&'static str, Value) {
    (
        "PostToolUse",
        json!({"tool_name": tool, "tool_input": input, "tool_response": result}),
    )
}

#[test]
fn opencode_reports_its_whole_conversation() {
    let prompt = |id, text| {
        (
            "UserPromptSubmit",
            json!({"message_id": id, "prompt": text}),
        )
    };
    let question = json!({"questions": [{"question": "How?", "options": [{"label": "Table", "description": "By date"}]}]});
    let plan = json!({"filePath": "/shop/.opencode/plans/tax.md", "content": "1. Add a table"});
    let events = [
        prompt("m1", "Raise the tax"),
        before("question", &question),
        after("question", &question, json!({"answers": [["Table"]]})),
        before("write", &plan),
        after("write", &plan, json!({})),
        after(
            "write",
            &json!({"filePath": "/shop/cart.py", "content": "TAX = 1"}),
            json!({}),
        ),
        after("plan_exit", &json!({}), json!({})),
        message("subagent", "It is in cart.py"),
        message("summary", "So far"),
        prompt("m2", "Wrong"),
        message("assistant", "Oops"),
        ("Rewind", json!({"message_id": "m2"})),
        prompt("m3", "Add a test"),
        message("assistant", "Adding one."),
    ];
    assert_snapshot!(conversation_of("opencode", &events), @"
    Request: Raise the tax
    Question: How? / - Table. By date
    Choice: Table. By date (Asked: How?)
    ApprovedPlan: (In /shop/.opencode/plans/tax.md) / 1. Add a table
    Report: It is in cart.py
    Summary: So far
    Request: Add a test
    Answer: Adding one.
    ");
}

#[test]
fn hermes_reports_its_whole_conversation() {
    let prompt = |history, text| {
        (
            "UserPromptSubmit",
            json!({"history_id": history, "prompt": text}),
        )
    };
    let question = json!({"question": "How?", "choices": ["At once", "By date"]});
    let plan = json!({"path": ".hermes/plans/tax.md", "content": "1. Add a table"});
    let events = [
        prompt("h1", "Raise the tax"),
        before("clarify", &question),
        after(
            "clarify",
            &question,
            json!({"user_response": "The user did not provide a response in time."}),
        ),
        after("clarify", &question, json!({"user_response": "By date"})),
        after("write_file", &plan, json!({"bytes_written": 14})),
        message("user", "Leave the prices"),
        prompt("h2", "[IMPORTANT: Background process p1 completed]"),
        prompt("h3", "Wrong"),
        message("assistant", "Oops"),
        prompt("h3", "Add a test"),
    ];
    assert_snapshot!(conversation_of("hermes", &events), @"
    Request: Raise the tax
    Question: How? / - At once / - By date
    Choice: By date (Asked: How?)
    Plan: (In .hermes/plans/tax.md) / 1. Add a table
    Request: Leave the prices
    Request: Add a test
    ");
}

#[test]
fn cursor_reports_what_a_subagent_found() {
    let stop = json!({"status": "completed", "summary": "It is in cart.py"});
    assert_eq!(
        conversation_of("cursor", &[("subagentStop", stop)]),
        "Report: It is in cart.py"
    );
}
