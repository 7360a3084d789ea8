//! Reading transcripts. The fixtures are trimmed recordings of the real programs.

use std::fs;
use std::path::Path;

use crumbtrail_hosts::{News, find, read_transcript};
use crumbtrail_model::observed::Failure;
use serde_json::{Value, json};

fn fixture(name: &str) -> String {
    fs::read_to_string(format!("tests/fixtures/{name}.jsonl")).expect("a fixture")
}

fn read(host: &str, content: impl AsRef<[u8]>, cursor: u64) -> News {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    fs::write(&file, content).expect("a writable file");
    read_transcript(find(host).expect("a known host"), file.path(), cursor)
        .expect("a readable file")
}

fn says(text: &str) -> Value {
    json!({"type": "assistant", "message": {"model": "opus", "content": [{"type": "text", "text": text}]}})
}

#[test]
fn recorded_transcripts_become_news() {
    let mut report = String::new();
    for name in [
        "claude-basic",
        "claude-limit",
        "codex-basic",
        "codex-limit",
        "gemini-basic",
        "gemini-compact",
    ] {
        let content = fixture(name);
        let News {
            cursor,
            last_words,
            todos,
            runtime,
            failure,
            compacted,
        } = read(name.split('-').next().unwrap(), &content, 0);
        assert_eq!(cursor, content.len() as u64);
        report += &format!(
            "{name}: said {last_words:?}, failure {failure:?}, compacted {compacted}\n  {runtime:?}\n  {todos:?}\n"
        );
    }
    insta::assert_snapshot!(report);
}

#[test]
fn a_failure_stands_until_a_prompt_or_an_answer() {
    let user = |text| json!({"type": "user", "message": {"content": text}});
    let item = |kind| json!({"payload": {"type": "item_completed", "item": {"type": kind}}});
    for (host, next, stands) in [
        ("claude", user("Go on"), false),
        ("claude", says("Back"), false),
        ("claude", user("<command-name>/exit</command-name>"), true),
        ("codex", item("UserMessage"), false),
        ("codex", item("ContextCompaction"), true),
    ] {
        let content = format!("{}{next}\n", fixture(&format!("{host}-limit")));
        assert_eq!(
            read(host, content, 0).failure,
            stands.then_some(Failure::UsageLimit),
            "{next}"
        );
    }
}

#[test]
fn a_subagent_does_not_speak_for_the_session() {
    let child = json!({"type": "assistant", "isSidechain": true, "message": {"model": "haiku", "content": "Hi"}});
    let news = read("claude", format!("{}\n{child}\n", says("Mine")), 0);
    assert_eq!(news.last_words.as_deref(), Some("Mine"));
    assert_eq!(news.runtime.model.as_deref(), Some("opus"));
}

#[test]
fn a_half_written_line_waits_for_the_next_read() {
    let content = format!("{}\n{}\n", says("One"), says("Two"));
    let first = read("claude", content.trim_end(), 0);
    assert_eq!(first.last_words.as_deref(), Some("One"));
    let second = read("claude", &content, first.cursor);
    assert_eq!(second.last_words.as_deref(), Some("Two"));
    let cursor = second.cursor;
    assert_eq!(
        read("claude", &content, cursor),
        News {
            cursor,
            ..News::default()
        }
    );
}

#[test]
fn a_file_that_shrank_is_read_from_the_start() {
    assert_eq!(
        read("claude", format!("{}\n", says("New")), 9999)
            .last_words
            .as_deref(),
        Some("New")
    );
}

#[test]
fn huge_lines_and_invalid_bytes_do_not_hide_what_follows() {
    let old = json!({"type": "system", "subtype": "compact_boundary"});
    let mut content = format!("{old}\n{}\n{}\n", "A".repeat(9 << 20), says("Done~")).into_bytes();
    *content.iter_mut().rfind(|byte| **byte == b'~').unwrap() = 0xff;
    let news = read("claude", &content, 0);
    assert_eq!(news.last_words.as_deref(), Some("Done\u{fffd}"));
    assert_eq!(news.cursor, content.len() as u64);
    assert!(!news.compacted, "only the end is read");
}

#[test]
fn mentioning_a_snapshot_is_no_compaction() {
    let file =
        json!({"type": "user", "content": [{"functionResponse": {"output": "<state_snapshot>"}}]});
    let rewind = json!({"$patch": {"removeIds": ["a"]}});
    let typed = json!({"type": "user", "content": [{"text": "<state_snapshot>"}]});
    assert!(!read("gemini", format!("{file}\n{rewind}\n{typed}\n"), 0).compacted);
}

#[test]
fn only_a_regular_file_is_read() {
    for path in ["tests", "tests/missing.jsonl"] {
        assert!(read_transcript(find("codex").unwrap(), Path::new(path), 0).is_err());
    }
}

#[test]
fn half_an_emoji_does_not_cost_the_record() {
    let line = format!("{}\n", says("Shipped HALF")).replace("HALF", r"\ud83d");
    let words = read("claude", line, 0).last_words;
    assert_eq!(words.as_deref(), Some("Shipped \u{fffd}"));
}
