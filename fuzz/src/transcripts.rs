//! Transcripts: piece by piece, as hooks read them, and whole, as `import` does.

use std::fs;
use std::path::Path;

use crumbtrail_hosts::transcript::{Event, Reading};
use crumbtrail_hosts::{HOSTS, Host, history};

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
    let told = events(&path);
    if ending != "jsonl" {
        return;
    }

    // A hook gets past every whole line, and hears nothing twice.
    let last_end = bytes.iter().rposition(|&byte| byte == b'\n');
    let whole_lines = last_end.map_or(0, |at| at as u64 + 1);
    for &host in HOSTS.iter().filter(|host| host.reader().is_some()) {
        let (_, offset) = read_on(host, &path, 0);
        assert!(offset == whole_lines || offset == bytes.len() as u64);
        assert_eq!(read_on(host, &path, offset), (0, offset));
    }

    // Other line ends and a damaged line cost nothing.
    if let Some(text) = with_crlf(bytes) {
        fs::write(&path, format!("{{\"type\":\"user\",\"mess\n{text}")).unwrap();
        assert_eq!(events(&path), told);
    }
}

/// How many records follow `offset`, and where they end.
fn read_on(host: &dyn Host, path: &Path, offset: u64) -> (usize, u64) {
    let (mut reading, mut records) = (Reading::open(host.reader(), path, offset).unwrap(), 0);
    while reading.next_step().unwrap().is_some() {
        records += 1;
    }
    (records, reading.offset().unwrap())
}

fn events(path: &Path) -> Option<Vec<Event>> {
    let mut events = Vec::new();
    let transcript = history::open(path)?;
    transcript
        .read(|step| events.append(&mut step.events))
        .ok()?;
    Some(events)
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
