//! Transcripts: their ends, as hooks read them, and the whole, as `import` does.

use std::fs;
use std::path::Path;

use crumbtrail_hosts::history::{self, Act};
use crumbtrail_hosts::{HOSTS, News, read_transcript};

use crate::{fixtures, in_crates, seed, with_crlf};

const ENDINGS: [&str; 3] = ["jsonl", "json", "jsonl.zst"];

pub fn check(input: &[u8]) {
    let Some((&mode, bytes)) = input.split_first() else {
        return;
    };
    let ending = ENDINGS[usize::from(mode) % ENDINGS.len()];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("session").with_extension(ending);
    fs::write(&path, bytes).unwrap();
    let told = acts(&path);
    if ending != "jsonl" {
        return;
    }

    // A hook stops after the last whole line, and hears nothing twice.
    let last_end = bytes.iter().rposition(|&byte| byte == b'\n');
    let cursor = last_end.map_or(0, |at| at as u64 + 1);
    let nothing = News {
        cursor,
        ..News::default()
    };
    for host in HOSTS {
        assert_eq!(read_transcript(*host, &path, 0).unwrap().cursor, cursor);
        assert_eq!(read_transcript(*host, &path, cursor).unwrap(), nothing);
    }

    // Other line ends and a damaged line cost nothing.
    if let Some(text) = with_crlf(bytes) {
        fs::write(&path, format!("{{\"type\":\"user\",\"mess\n{text}")).unwrap();
        assert_eq!(acts(&path), told);
    }
}

fn acts(path: &Path) -> Option<Vec<Act>> {
    let mut acts = Vec::new();
    let transcript = history::open(path)?;
    transcript.read(|deed| acts.push(deed.act)).ok()?;
    Some(acts)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let imported = in_crates("crumbs/tests/fixtures/import/transcripts");
    let mut plain = fixtures(&imported, ".jsonl");
    plain.extend(fixtures(&in_crates("hosts/tests/fixtures"), ".jsonl"));
    let mut seeds = Vec::new();
    // Short inputs are tried much faster, so each is a file's first line and a few others.
    for file in &plain {
        let lines: Vec<_> = file.split_inclusive(|&byte| byte == b'\n').collect();
        let pieces = lines
            .chunks(3)
            .map(|few| [lines[0], &few.concat()].concat());
        seeds.extend(pieces.map(|piece| seed(0, &[&piece])));
    }
    let document =
        br#"{"sessionId":"s","projectHash":"p","messages":[{"type":"user","content":"Hi"}]}"#;
    seeds.push(seed(1, &[document]));
    seeds.extend(fixtures(&imported, ".zst").iter().map(|f| seed(2, &[f])));
    seeds
}
