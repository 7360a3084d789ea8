//! Hook payloads: from the pipe, through every host's parser, to the trail and the reply.

use std::io::BufReader;

use crumbtrail_hosts::{HOSTS, HookEvent, Reply, Tool, read_payload};
use crumbtrail_model::trail::Run;
use crumbtrail_model::{excerpt, shell};
use serde_json::Value;

use crate::{SECRET, fixtures, in_crates};

const TOLD: &str = "a \"quoted\" \\ line\n🚀";

pub fn check(input: &[u8]) {
    let whole = read_payload(&mut &input[..]).ok();
    let trickled = read_payload(&mut BufReader::with_capacity(3, input)).ok();
    assert_eq!(whole, trickled);
    if let Ok(object @ Value::Object(_)) = serde_json::from_slice(input) {
        assert_eq!(whole.as_ref().map(|(value, _)| value), Some(&object));
    }
    let Some((mut payload, _)) = whole else {
        return;
    };
    // Some parsers open this file, which must not be one that the fuzzer chose.
    if let Some(path) = payload.get_mut("transcript_path") {
        *path = in_crates("hosts/tests/fixtures/codex-limit.jsonl")
            .to_string_lossy()
            .into();
    }
    for host in HOSTS {
        let Ok(Some(hook)) = host.parse(&payload) else {
            continue;
        };
        assert!(!hook.session.trim().is_empty());
        for reply in [Reply::Context, Reply::Hold, Reply::Refuse].map(|kind| kind(TOLD.into())) {
            if let Some(answer) = host.reply(&payload, &hook, &reply) {
                serde_json::from_str::<Value>(&answer).unwrap();
            }
        }
        match hook.event {
            HookEvent::Prompt(words) => kept(&words),
            HookEvent::Stop { last_words } => kept(&last_words.unwrap_or_default()),
            HookEvent::AfterTool(Some(Tool::Shell(call))) => {
                let analysis = shell::analyze(&call.command);
                let output = format!("{} {SECRET}", call.output);
                let run = Run::new(
                    call.command,
                    &analysis,
                    Default::default(),
                    call.exit,
                    &output,
                );
                assert!(!run.error.contains(SECRET));
                excerpt::commits(&output);
            }
            _ => {}
        }
    }
}

/// What a trail keeps of a text is one short line, with nothing in it for a terminal to obey.
fn kept(words: &str) {
    let line = excerpt::line(words, 100);
    assert!(line.len() <= 100 && !line.contains(char::is_control));
}

pub fn seeds() -> Vec<Vec<u8>> {
    let recordings = fixtures(&in_crates("hosts/tests/fixtures"), "-hooks.jsonl").concat();
    let lines = recordings.split_inclusive(|&byte| byte == b'\n');
    lines.map(Vec::from).collect()
}
