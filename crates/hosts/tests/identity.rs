//! Who is behind an MCP call or a shell command.

use crumbtrail_hosts::{Caller, caller, shell_sessions};
use serde_json::{Value, json};

fn called(meta: Value, arguments: Value) -> Caller {
    let object = |value: Value| value.as_object().cloned().unwrap_or_default();
    caller(&object(meta), &object(arguments))
}

#[test]
fn claude_gives_the_call_and_gemini_the_session() {
    let claude = called(json!({"claudecode/toolUseId": "c1"}), json!({}));
    assert_eq!(
        (claude.host, claude.call.as_deref(), claude.session),
        (Some("claude"), Some("c1"), None)
    );
    assert_eq!(
        called(json!({}), json!({"session": "s1"}))
            .session
            .as_deref(),
        Some("s1")
    );
    let unknown = called(json!({"progressToken": 1}), json!({"session": 7}));
    assert_eq!(
        Caller {
            call: None,
            ..unknown
        },
        Caller::default()
    );
}

#[test]
fn without_any_id_the_arguments_stand_for_the_call() {
    let call = |arguments| called(json!({}), arguments).call.unwrap();
    assert_eq!(call(json!({"a": 1, "b": 2})), call(json!({"b": 2, "a": 1})));
    assert_ne!(call(json!({"a": 1})), call(json!({"a": 2})));
}

#[test]
fn codex_gives_everything_but_a_subagents_model() {
    for (thread, model) in [("s1", Some("gpt-5.5")), ("child", None)] {
        let turn = json!({"model": "gpt-5.5", "workspaces": {"/shop": {}}});
        let meta = json!({"sessionId": "s1", "threadId": thread, "callId": "c1", "x-codex-turn-metadata": turn});
        let codex = called(meta, json!({"session": "made up"}));
        assert_eq!(
            (codex.host, codex.session.as_deref()),
            (Some("codex"), Some("s1"))
        );
        assert_eq!(codex.folder, Some("/shop".into()));
        assert_eq!(codex.runtime.model.as_deref(), model);
    }
}

#[test]
fn a_shell_belongs_to_the_innermost_agent() {
    for (variables, expected) in [
        ("CLAUDE_PROJECT_DIR=/shop CODEX_SESSION_ID=", None),
        (
            "CLAUDECODE=1 CLAUDE_CODE_SESSION_ID=a",
            Some(("claude", Some("a"))),
        ),
        (
            "CLAUDE_CODE_SESSION_ID=a CODEX_SESSION_ID=b",
            Some(("codex", Some("b"))),
        ),
        (
            "CLAUDE_CODE_SESSION_ID=a GEMINI_CLI=1",
            Some(("gemini", None)),
        ),
    ] {
        let var = |name: &str| {
            let value = |pair: &'static str| pair.strip_prefix(name)?.strip_prefix('=');
            variables.split(' ').find_map(value).map(str::to_owned)
        };
        let found = shell_sessions(&var).next();
        assert_eq!(
            found
                .as_ref()
                .map(|(host, id)| (host.name(), id.as_deref())),
            expected
        );
    }
}
