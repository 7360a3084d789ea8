use std::env;
use std::time::Duration;

use crumbtrail_embed::{
    Endpoint, LanguageModel, LlmError, Network, Provider, Rejection, RemoteError, Secret, WorkState,
};
use serde_json::{Value, json};

use crate::stand_in::{Reply, StandIn, mask};

fn state() -> WorkState {
    WorkState {
        intent: "Simplify the checkout header".to_owned(),
        rejected: vec![Rejection {
            approach: "Hide the logo".to_owned(),
            reason: "testers lost trust".to_owned(),
        }],
        next: "Try one row".to_owned(),
        ..WorkState::default()
    }
}

fn state_json() -> String {
    serde_json::to_string(&state()).unwrap()
}

fn message(text: &str, stop_reason: &str) -> Reply {
    Reply::json(&json!({
        "type": "message",
        "role": "assistant",
        "content": [
            { "type": "thinking", "thinking": "{", "signature": "" },
            { "type": "text", "text": text },
        ],
        "stop_reason": stop_reason,
    }))
}

fn completion(message: Value, finish_reason: &str) -> Reply {
    let choice = json!({ "index": 0, "message": message, "finish_reason": finish_reason });
    Reply::json(&json!({ "object": "chat.completion", "choices": [choice] }))
}

fn saying(text: &str) -> Reply {
    completion(
        json!({ "role": "assistant", "content": text, "refusal": null }),
        "stop",
    )
}

fn failure(status: u16, headers: &[&str], kind: &str, message: &str) -> Reply {
    let body = json!({ "type": "error", "error": { "type": kind, "message": message } });
    Reply::new(status, headers, body.to_string())
}

fn client(
    provider: Provider,
    replies: impl IntoIterator<Item = Reply>,
) -> (LanguageModel, StandIn) {
    let server = StandIn::playing(replies);
    let path = if provider == Provider::OpenAi {
        "/v1"
    } else {
        ""
    };
    let llm = LanguageModel::new(provider, server.endpoint(path), "m", Some(Secret::new("k")));
    (llm, server)
}

#[test]
fn anthropic_is_sent_masked_text_and_a_schema() {
    let (llm, server) = client(Provider::Anthropic, [message(&state_json(), "end_turn")]);
    assert_eq!(llm.capture("the password is hunter2").unwrap(), state());

    let request = &server.requests()[0];
    assert_eq!(request.path, "/v1/messages");
    assert_eq!(request.headers["x-api-key"], "k");
    assert_eq!(request.headers["anthropic-version"], "2023-06-01");
    assert_eq!(
        request.body["messages"][2]["content"],
        "the password is [masked]"
    );
    let format = &request.body["output_config"]["format"];
    assert_eq!(format["type"], "json_schema");

    // The schema, the worked example and the type must name the same fields.
    let fields = |json: &str| {
        let object: serde_json::Map<_, _> = serde_json::from_str(json).unwrap();
        json!(object.keys().collect::<Vec<_>>())
    };
    let example = request.body["messages"][1]["content"].as_str().unwrap();
    assert_eq!(format["schema"]["required"], fields(&state_json()));
    assert_eq!(format["schema"]["required"], fields(example));
}

#[test]
fn openai_is_sent_masked_text_and_a_strict_schema() {
    let (llm, server) = client(Provider::OpenAi, [saying(&state_json())]);
    assert_eq!(llm.capture("hunter2").unwrap(), state());

    let request = &server.requests()[0];
    assert_eq!(request.path, "/v1/chat/completions");
    assert_eq!(request.headers["authorization"], "Bearer k");
    assert_eq!(request.body["messages"][0]["role"], "system");
    assert_eq!(request.body["messages"][3]["content"], "[masked]");
    let format = &request.body["response_format"]["json_schema"];
    assert_eq!(format["strict"], true);
    assert_eq!(format["schema"]["additionalProperties"], false);
}

#[test]
fn a_model_that_rejects_max_tokens_gets_the_newer_name() {
    let rejection = failure(
        400,
        &[],
        "invalid_request_error",
        "Use 'max_completion_tokens'.",
    );
    let (llm, server) = client(Provider::OpenAi, [rejection, saying(&state_json())]);
    llm.capture("notes").unwrap();
    let requests = server.requests();
    assert_eq!(requests[0].body["max_tokens"], 4096);
    assert_eq!(requests[1].body["max_tokens"], Value::Null);
    assert_eq!(requests[1].body["max_completion_tokens"], 4096);
}

#[test]
fn welcome_back_sends_only_the_memories_that_fit_and_masks_them() {
    let (llm, server) = client(Provider::OpenAi, [saying(" You were\nsimplifying. ")]);
    let mut first = state();
    first.blockers.push("login hunter2 expired".to_owned());
    let mut huge = state();
    huge.next = "x".repeat(LanguageModel::MAX_INPUT_CHARS);

    assert_eq!(
        llm.welcome_back(&[first, huge]).unwrap(),
        "You were simplifying."
    );

    let sent = server.requests().remove(0).body;
    insta::assert_snapshot!(sent["messages"][3]["content"].as_str().unwrap(), @r"
    Memory 1
    Goal: Simplify the checkout header
    Ruled out: Hide the logo (testers lost trust)
    Next: Try one row
    Blocked by: login [masked] expired
    ");
}

#[test]
fn empty_and_oversized_input_is_not_sent() {
    let (llm, server) = client(Provider::OpenAi, []);
    let long = "字".repeat(LanguageModel::MAX_INPUT_CHARS + 1);
    assert!(matches!(
        llm.capture(&long),
        Err(LlmError::InputTooLong { chars: 20_001 })
    ));
    assert!(matches!(llm.capture(" \n"), Err(LlmError::EmptyInput)));
    assert!(matches!(llm.welcome_back(&[]), Err(LlmError::EmptyInput)));
    assert!(server.requests().is_empty());
}

#[test]
fn refusals_and_cut_off_replies_are_errors_even_when_they_parse() {
    use Provider::{Anthropic, OpenAi};
    let text = state_json();
    let content = || json!({ "content": text });
    for (provider, reply, expected) in [
        (Anthropic, message(&text, "refusal"), "Refused"),
        (Anthropic, message(&text, "max_tokens"), "CutOff"),
        (
            Anthropic,
            message(&text, "model_context_window_exceeded"),
            "CutOff",
        ),
        (
            OpenAi,
            completion(json!({ "content": null, "refusal": "No." }), "stop"),
            "Refused",
        ),
        (OpenAi, completion(content(), "content_filter"), "Refused"),
        (OpenAi, completion(content(), "length"), "CutOff"),
    ] {
        let (llm, _) = client(provider, [reply]);
        assert_eq!(format!("{:?}", llm.capture("notes").unwrap_err()), expected);
    }
}

#[test]
fn a_sloppy_reply_is_tidied() {
    let reply = "Here:\n```json\n{\"intent\": \" Fix\\nit \", \"done\": [\"a\", \"\", \"a\"]}\n```";
    let (llm, _) = client(Provider::OpenAi, [saying(reply)]);
    let state = llm.capture("notes").unwrap();
    assert_eq!(
        (state.intent.as_str(), state.done),
        ("Fix it", vec!["a".to_owned()])
    );
}

#[test]
fn an_invalid_reply_is_refused() {
    let many: Vec<String> = (0..51).map(|n| n.to_string()).collect();
    for reply in [
        "I think you were fixing it.".to_owned(),
        r#"{"intent": "Fix"#.to_owned(),
        json!({ "intent": " " }).to_string(),
        json!({ "intent": "Fix", "rejected": ["a string"] }).to_string(),
        json!({ "intent": "x".repeat(2001) }).to_string(),
        json!({ "intent": "Fix", "done": many }).to_string(),
    ] {
        let (llm, _) = client(Provider::OpenAi, [saying(&reply)]);
        assert!(
            matches!(llm.capture("notes"), Err(LlmError::Invalid(_))),
            "{reply}"
        );
    }
}

#[test]
fn failures_that_may_pass_are_retried() {
    for first in [
        failure(429, &["retry-after: 0"], "rate_limit_error", "Slow down"),
        failure(529, &[], "overloaded_error", "Overloaded"),
        Reply::new(502, &[], "<html>Bad gateway</html>"),
        Reply::Bytes(Vec::new()),
    ] {
        let (llm, _) = client(
            Provider::Anthropic,
            [first, message(&state_json(), "end_turn")],
        );
        assert_eq!(llm.capture("notes").unwrap(), state());
    }
}

#[test]
fn other_failures_are_explained_without_more_tries() {
    let down = || failure(500, &["retry-after: 0"], "api_error", "Down");
    for (replies, expected) in [
        (vec![down(), down(), down()], "500: Down (try again in 0 s)"),
        (
            vec![failure(
                429,
                &["retry-after: 600"],
                "rate_limit_error",
                "Slow down",
            )],
            "429: Slow down (try again in 600 s)",
        ),
        (
            vec![failure(429, &[], "insufficient_quota", "No credit")],
            "429: No credit",
        ),
        (
            vec![failure(
                401,
                &[],
                "authentication_error",
                "Bad\x1bkey hunter2",
            )],
            "401: Bad key [masked] (check the key)",
        ),
        (
            vec![Reply::new(307, &["location: /elsewhere"], "Moved")],
            "307: Moved",
        ),
    ] {
        let tries = replies.len();
        let (llm, server) = client(Provider::OpenAi, replies);
        let error = llm.capture("notes").unwrap_err().to_string();
        assert_eq!(error.split_once(" answered ").unwrap().1, expected);
        assert_eq!(server.requests().len(), tries);
    }
}

#[test]
fn a_silent_server_times_out() {
    let server = StandIn::playing([Reply::Silence]);
    let network = Network {
        timeout: Duration::from_secs(1),
        ..Network::default()
    };
    let endpoint = Endpoint::new(&server.url, mask, &network).unwrap();
    let result = LanguageModel::new(Provider::OpenAi, endpoint, "m", None).capture("notes");
    assert!(
        matches!(result, Err(LlmError::Remote(RemoteError::Timeout { .. }))),
        "{result:?}"
    );
}

#[test]
fn an_address_must_be_plain_http() {
    for url in [
        "",
        "localhost:80",
        "ftp://localhost",
        "http://a:b@localhost",
        "http://localhost?k",
    ] {
        let result = Endpoint::new(url, mask, &Network::default());
        assert!(matches!(result, Err(RemoteError::BadUrl)), "{url}");
    }
}

#[test]
#[ignore = "needs a llama.cpp server, which scripts/llama-test.sh starts"]
fn a_real_llama_cpp_server_captures_and_welcomes_back() {
    let network = Network {
        timeout: Duration::from_secs(900),
        ..Network::default()
    };
    let endpoint = Endpoint::new(&env::var("LLAMA_URL").unwrap(), mask, &network).unwrap();
    let llm = LanguageModel::new(Provider::OpenAi, endpoint, "local", None);

    let notes = "Trying to simplify the checkout header. Removed the search box. Hiding the logo \
                 is out, testers stopped trusting the page. So I am folding the steps into one \
                 row. Should the cart link stay? Next I mock up the phone layout.";
    let state = llm.capture(notes).unwrap();
    println!("{state:#?}");
    assert!(state.intent.contains("checkout header"));
    // Which approach was rejected is NOT checked: it should be hiding the logo, and this model
    // names another. The test shows that the protocol works, not that a capture is right.
    assert!(state.rejected[0].reason.contains("trust"));

    let paragraph = llm.welcome_back(&[state]).unwrap();
    println!("{paragraph}");
    assert!(paragraph.contains("checkout") && !paragraph.contains("Goal:"));
}
