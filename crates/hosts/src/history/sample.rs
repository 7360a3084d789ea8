//! A short, made-up session of Claude Code, to show a hand-over where no agent is installed.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

const SESSION: &str = "5a3b1e00-0000-4000-8000-000000000001";
const FILES: [(&str, &str); 2] = [
    (
        "cart.py",
        "def total(cents, card=0):\n    \"\"\"What is left to pay after a gift card.\"\"\"\n    return cents - card\n",
    ),
    (
        "test_cart.py",
        "from cart import total\n\n\ndef test_large_card():\n    assert total(500, card=800) == 0\n",
    ),
];

/// Writes the files that the session leaves in the folder `project`, and its transcript beside
/// that folder. It ends at a usage limit, just before `now`. Returns the transcript's path.
pub fn write_sample(project: &Path, now: Timestamp) -> io::Result<PathBuf> {
    let user = |content: Value| json!({"type": "user", "message": {"content": content}});
    let agent = |block: Value| json!({"type": "assistant", "message": {"content": [block]}});
    let says = |text: &str| agent(json!({"type": "text", "text": text}));
    let uses = |id: &str, name: &str, input: Value, result: Result<&str, &str>| {
        let (Ok(content) | Err(content)) = result;
        [
            agent(json!({"type": "tool_use", "id": id, "name": name, "input": input})),
            user(
                json!([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": result.is_err()}]),
            ),
        ]
    };
    let mut records = vec![
        user("Let customers pay with a gift card".into()),
        says("Should a card that is worth more than the cart pay out the rest, or keep it?"),
        user("Keep it on the card. We never pay out cash".into()),
    ];
    for (name, content) in FILES {
        let path = project.join(name);
        let mut file = fs::File::create(&path)?;
        file.write_all(content.as_bytes())?;
        // Or the brief would say that it changed after the tests ran.
        file.set_modified(SystemTime::now() - Duration::from_secs(60))?;
        let input = json!({"file_path": path.to_string_lossy(), "content": content});
        records.extend(uses(name, "Write", input, Ok("Written")));
    }
    let failure = "Exit code 1\nE   assert -300 == 0\n1 failed in 0.02s";
    records.extend(uses(
        "tests",
        "Bash",
        json!({"command": "pytest -q"}),
        Err(failure),
    ));
    records.push(says(
        "The total goes below zero. Next I will cap the card's share at the cart's total.",
    ));
    let mut limit = says("You've hit your limit");
    (limit["isApiErrorMessage"], limit["error"]) = (true.into(), "rate_limit".into());
    records.push(limit);

    let (mut at, mut text) = (
        now - SignedDuration::from_secs(records.len() as i64),
        String::new(),
    );
    for mut record in records {
        record["sessionId"] = SESSION.into();
        record["cwd"] = project.to_string_lossy().into();
        record["timestamp"] = at.to_string().into();
        text += &format!("{record}\n");
        at += SignedDuration::from_secs(1);
    }
    let transcript = project.with_file_name(format!("{SESSION}.jsonl"));
    fs::write(&transcript, text)?;
    Ok(transcript)
}
