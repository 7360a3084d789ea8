//! `capture` and the welcome-back paragraph, against stand-ins for the providers.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{CRUMBS, Output, Reply, StandIn, TestRepo, assert_says};

const NOTES: &str = "Trying to simplify the checkout header. Hiding the logo is out.";

fn state() -> Value {
    json!({
        "intent": "Simplify the checkout header",
        "rejected": [{"approach": "Hiding the logo", "reason": "testers lost trust"}],
        "direction": "One slim row",
        "question": null,
        "next": "Mock up the phone layout",
    })
}

fn answer(content: impl ToString, finish: &str) -> Reply {
    let choice = json!({"message": {"content": content.to_string()}, "finish_reason": finish});
    Reply::json(&json!({ "choices": [choice] }))
}

fn settings(server: &StandIn) -> String {
    format!(
        "[language_model]\nprovider = 'openai'\nurl = '{}/v1'\nmodel = 'm'\n",
        server.url
    )
}

fn served(replies: impl IntoIterator<Item = Reply>) -> (TestRepo, StandIn) {
    let (repo, server) = (TestRepo::plain(), StandIn::playing(replies));
    repo.configure(&settings(&server));
    (repo, server)
}

fn capture(repo: &TestRepo, input: impl AsRef<[u8]>) -> Output {
    repo.run(repo.command(CRUMBS).arg("capture"), input.as_ref())
}

/// The user's text in each request so far.
fn sent(server: &StandIn) -> Vec<String> {
    let text = |body: Value| {
        let last = body["messages"].as_array().unwrap().last().unwrap();
        last["content"].as_str().unwrap().to_owned()
    };
    server
        .requests()
        .into_iter()
        .map(|request| text(request.body))
        .collect()
}

#[test]
fn notes_become_a_checkpoint_without_their_secrets_and_leave_other_goals_alone() {
    let (repo, server) = served([answer(state(), "stop"), answer(state(), "stop")]);
    let other = repo.save("Raise the tax rate", "tell accounting");
    let secret = ["ghp_", "R2d9Xq7LmN4vB8cT1yH6kJ3sW5zP0aE9uF7g"].concat();
    assert_snapshot!(capture(&repo, format!("{NOTES} Token: {secret}")), @r#"
    Started and saved "Simplify the checkout header" (crumb://simplify-the-checkout-header-XXXXXX), private
    Next: Mock up the phone layout
    Dead end: crumb://hiding-the-logo-XXXXXX

    The model also read
      Dead end     Hiding the logo (testers lost trust)
      Direction    One slim row
    --- stderr
    A model can misread. `crumbs undo` takes this back.
    "#);
    assert_says(&sent(&server)[0], &[NOTES], &[&secret]);
    assert_says(
        &repo.brief(),
        &["Hiding the logo (testers lost trust)", "One slim row"],
        &[],
    );
    assert_eq!(
        repo.json(["resume", "--goal", &other])["checkpoint"]["next"],
        "tell accounting"
    );
    assert_eq!(repo.files_holding("is out"), [] as [std::path::PathBuf; 0]);

    assert_says(
        &capture(&repo, NOTES).stdout,
        &["Saved \"Simplify"],
        &["Started"],
    );
}

#[test]
fn without_a_model_of_the_users_the_text_is_kept_as_a_session_of_the_current_work() {
    let (repo, server) = (TestRepo::initialised(), StandIn::playing([]));
    repo.write(".crumbs/config.toml", settings(&server));
    repo.write("notes.txt", NOTES);
    repo.save("Checkout header", "ask a chat");
    repo.crumbs(["capture", "notes.txt"]).success();
    assert_eq!(sent(&server).len(), 0);
    assert_says(
        &repo.agent("next").start(),
        &["Checkout header", NOTES],
        &["cut off"],
    );
    assert!(
        !repo
            .files_holding("is out")
            .iter()
            .any(|file| file.starts_with(&repo.root))
    );
}

#[test]
fn when_it_fails_the_text_is_kept_and_the_message_says_where() {
    let busy = || Reply::new(429, &["retry-after: 0"], "slow down");
    for (replies, cause) in [
        (vec![answer("Sure!", "stop")], "it is not JSON"),
        (vec![answer(state(), "length")], "cut off"),
        (vec![answer("", "content_filter")], "declined"),
        (vec![busy(), busy(), busy()], "429"),
    ] {
        let (repo, _server) = served(replies);
        let failed = capture(&repo, NOTES).exits(1);
        let [kept] = repo.files_holding(NOTES).try_into().unwrap();
        assert_says(&failed.stderr, &[cause, kept.to_str().unwrap()], &[]);
        assert_eq!(repo.brief(), "");
        repo.crumbs(["forget", "--all", "--yes"]).success();
        assert!(!kept.exists());
    }
}

#[test]
fn notes_that_were_kept_go_once_they_are_captured() {
    let (repo, _server) = served([answer(state(), "length"), answer(state(), "stop")]);
    capture(&repo, NOTES).exits(1);
    let [kept] = repo.files_holding(NOTES).try_into().unwrap();
    repo.crumbs(["capture", kept.to_str().unwrap()]).success();
    assert!(!kept.exists());
}

#[test]
fn anthropic_gets_the_key_from_the_variable_that_is_named() {
    let content = [json!({"type": "text", "text": state().to_string()})];
    let message = json!({"content": content, "stop_reason": "end_turn"});
    let (repo, server) = served([Reply::json(&message)]);
    let url = &server.url;
    repo.configure(&format!(
        "[language_model]\nprovider = 'anthropic'\nurl = '{url}'\nmodel = 'm'\nkey_env = 'MY_KEY'"
    ));
    assert_says(
        &capture(&repo, NOTES).exits(1).stderr,
        &["MY_KEY is not set"],
        &[],
    );

    let mut command = repo.command(CRUMBS);
    repo.run(
        command.arg("capture").env("MY_KEY", "dummy"),
        NOTES.as_bytes(),
    )
    .success();
    let request = &server.requests()[0];
    assert_eq!(
        (&*request.path, &*request.headers["x-api-key"]),
        ("/v1/messages", "dummy")
    );
}

#[test]
fn notes_are_read_as_windows_saves_them() {
    let (repo, server) = served([answer(state(), "stop"), answer(state(), "stop")]);
    let text = "\u{feff}Café menu\r\nNext: 价格\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    capture(&repo, text).success();
    capture(&repo, utf16).success();
    assert_eq!(sent(&server), ["Café menu\nNext: 价格"; 2]);
    assert_snapshot!(capture(&repo, b"Caf\xe9"), @r"
    --- stderr
    error: cannot read standard input: it is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8
    --- exit 1
    ");
    assert_snapshot!(capture(&repo, " \n"), @r"
    --- stderr
    error: there is no text to capture
    --- exit 1
    ");
}

#[test]
fn of_a_transcript_only_the_conversation_is_sent() {
    let (repo, server) = served([(); 3].map(|()| answer(state(), "stop")));
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../hosts/tests/fixtures");
    for host in ["claude", "codex", "gemini"] {
        repo.crumbs(["capture", &format!("{fixtures}/{host}-basic.jsonl")])
            .success();
    }
    // Gemini CLI's recording was cut in its `session_context`, and its toy hook speaks as the user.
    assert_snapshot!(sent(&server).join("\n---\n"), @"
    User: Raise the tax rate
    Agent: Tax raised.
    Agent: Notes saved.
    User: Go on
    Agent: Done.
    ---
    User: Raise the tax rate
    Agent: Tax raised.
    Agent: Notes saved.
    User: Go on
    Agent: Done.
    ---
    User: Raise the tax rate
    Agent: Tax raised.
    User: WHY_stop
    Agent: Notes saved.
    User: WHY_stop
    Agent: Done.
    User: Go on
    Agent: Done.
    ");
}

#[test]
fn a_huge_transcript_is_read_in_parts_without_our_own_briefs() {
    let later = json!({"intent": "Other words", "next": "Ship it", "done": ["The last thing"]});
    let replies = [state()].into_iter().chain(std::iter::repeat_n(later, 7));
    let (repo, server) = served(replies.map(|state| answer(state, "stop")));
    let said =
        |who: &str, text: &str| json!({"type": who, "message": {"content": text}}).to_string();
    let mut lines = vec![said(
        "user",
        "<crumbtrail>\nOur brief\n</crumbtrail>The opening",
    )];
    lines.extend((0..300).map(|n| said("assistant", &format!("Step {n}. ").repeat(100))));
    lines.extend(vec![
        json!({"type": "tool", "output": "x".repeat(1 << 20)})
            .to_string();
        17
    ]);
    lines.push(said("assistant", "The end"));
    repo.write("session.jsonl", lines.join("\n"));

    assert_snapshot!(repo.crumbs(["capture", "session.jsonl"]), @r#"
    Started and saved "Simplify the checkout header" (crumb://simplify-the-checkout-header-XXXXXX), private
    Next: Ship it
    Dead end: crumb://hiding-the-logo-XXXXXX

    The model also read
      Dead end     Hiding the logo (testers lost trust)
      Direction    One slim row
      Done         The last thing
    --- stderr
    The text has 16 parts. 8 after the first were left out.
    A model can misread. `crumbs undo` takes this back.
    "#);
    let sent = sent(&server);
    assert_says(&sent[0], &["User: The opening"], &["Our brief"]);
    assert_says(
        &sent[7],
        &["so far: Simplify the checkout header", "Agent: The end"],
        &[],
    );
}

#[test]
fn a_welcome_is_written_from_the_recalled_goal_alone_and_only_on_request() {
    let (repo, server) = served([answer("You were on the header.", "stop")]);
    repo.save("Simplify the checkout header", "mock it up");
    repo.add([
        "checkpoint",
        "--rejected",
        "Hiding the logo",
        "testers lost trust",
    ]);
    repo.save("Raise the tax rate", "tell accounting");
    repo.crumbs(["resume", "header"]).success();
    repo.crumbs(["resume", "parrots", "--welcome"]).success();
    assert_eq!(sent(&server).len(), 0);

    let welcomed = repo.crumbs(["resume", "header", "--welcome"]).success();
    assert!(
        welcomed
            .stdout
            .starts_with("You were on the header.\n\nResuming \"Simplify")
    );
    assert_snapshot!(sent(&server)[0], @r"
    Memory 1
    Goal: Simplify the checkout header
    Ruled out: Hiding the logo (testers lost trust)
    Next: mock it up
    ");
    // The server has no more answers, and the brief does not depend on it.
    let failed = repo.crumbs(["resume", "header", "--welcome"]).exits(1);
    assert_says(&failed.stdout, &["Next: mock it up"], &[]);
}

#[test]
#[ignore = "needs a llama.cpp server, which crates/embed/scripts/llama-test.sh starts"]
fn a_real_llama_cpp_server_turns_notes_into_a_brief() {
    let (repo, url) = (TestRepo::plain(), std::env::var("LLAMA_URL").unwrap());
    repo.configure(&format!(
        "[language_model]\nprovider = 'openai'\nurl = '{url}'\nmodel = 'local'\ntimeout = 900"
    ));
    let notes = "Trying to simplify the checkout header. Removed the search box. Hiding the logo \
                 is out, testers stopped trusting the page. So I am folding the steps into one \
                 row. Should the cart link stay? Next I mock up the phone layout.";
    println!("{}", capture(&repo, notes).success());
    let brief = repo.brief();
    // Which approach was rejected is not checked: a model this small names the wrong one.
    assert_says(
        &brief,
        &[
            "checkout header",
            "Next: Mock up the phone layout",
            "stopped trusting",
        ],
        &[],
    );
}
