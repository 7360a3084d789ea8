//! Recall and embedding, beside Python's onnxruntime with the same model in 32-bit floats.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::data;
use crate::install::must;
use crate::race::{Field, PEERS_UP_TO, Runner, Schedule, race};
use crate::support::Scratch;

const REFERENCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/onnx_peer.py");
const QUERY: &str = "continue simplifying the checkout header";
const TEXTS: usize = 400;
/// The target for a cold search, which holds up to this many records.
const MAX_MILLISECONDS: f64 = 60.0;
const TARGET_RECORDS: usize = 1000;

fn fetch_reference(field: &Field) {
    let (python, folder) = (&field.peers.python, field.peers.folder.join("onnx"));
    if !folder.join("tokenizer.json").exists() {
        must(Command::new(python).args([REFERENCE, "fetch"]).arg(folder));
    }
}

/// Returns how long the whole process took, and how long embedding alone did.
fn reference(field: &Field, scratch: &Scratch, texts: &[String]) -> (Duration, Duration) {
    let folder = field.peers.folder.join("onnx");
    let arguments = [REFERENCE, "embed", folder.to_str().unwrap()];
    let (said, took) = scratch.run(&field.peers.python, &arguments, texts.join("\n").as_bytes());
    let said: Value = serde_json::from_str(&said).unwrap();
    assert_eq!(said["vectors"], texts.len());
    (
        took,
        Duration::from_secs_f64(said["seconds"].as_f64().unwrap()),
    )
}

pub fn cold(field: &Field) {
    fetch_reference(field);
    // Embedding 100,000 records first would take a quarter of an hour.
    for &count in field.sizes.iter().filter(|&&count| count <= PEERS_UP_TO) {
        let scratch = &data::with_records(field, count);
        scratch.run(&field.builds[0], &["reindex"], b"");
        scratch.run("sync", &[], b"");
        let ours = field.ours("recall", |crumbs, _| {
            let (answer, took) = scratch.run(crumbs, &["recall", QUERY, "--json"], b"");
            let answer: Value = serde_json::from_str(&answer).unwrap();
            let is_by_meaning = answer["hits"][0]["distance"].is_number();
            assert!(is_by_meaning && answer["notices"][0].is_null(), "{answer}");
            took
        });
        let theirs = Runner::new("onnxruntime, one embedding", |_| {
            reference(field, scratch, &[QUERY.to_owned()]).0
        });
        let schedule = Schedule {
            rounds: 11,
            turns: 2,
        };
        let title = format!("Cold recall, {count} records");
        let times = race(&title, scratch, schedule, ours, vec![theirs]);
        if count <= TARGET_RECORDS {
            for (name, ms) in &times.ours {
                field.at_most(&format!("{name}, ms"), *ms, MAX_MILLISECONDS);
            }
        }
    }
}

/// Ours is the whole of `crumbs reindex`; theirs leaves out starting Python and loading the model.
pub fn throughput(field: &Field) {
    fetch_reference(field);
    let texts: &Vec<_> = &(0..TEXTS).map(|n| data::prose(n, 58)).collect();
    let ours = field.ours("reindex", |crumbs, _| {
        let scratch = data::empty(field);
        for (n, text) in texts.iter().enumerate() {
            data::put(&scratch, &format!(".crumbs/ideas/idea-{n}.md"), text);
        }
        let (answer, took) = scratch.run(crumbs, &["reindex", "--json"], b"");
        let answer: Value = serde_json::from_str(&answer).unwrap();
        assert_eq!(answer["embedded"], TEXTS, "{answer}");
        took
    });
    let scratch = &data::empty(field);
    let theirs = Runner::new("onnxruntime", |_| reference(field, scratch, texts).1);
    let schedule = Schedule {
        rounds: 3,
        turns: 1,
    };
    let title = format!("Embedding {TEXTS} texts of 60 tokens");
    field.faster(&race(&title, scratch, schedule, ours, vec![theirs]), 1.0);
}
