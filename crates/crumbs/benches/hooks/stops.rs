//! A stop, which reads what is new in the transcript. Its cost must not depend on what came before.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{CRUMBS, Scratch, median};

const HOOK: &[&str] = &["hook", "--agent", "claude"];
const KB: usize = 1000;
const MB: usize = 1000 * KB;
const MAX_MEGABYTES: f64 = 50.0;
/// What two equal costs may differ by.
const NOISE: f64 = 1.5;
/// A stop that runs out of time leaves the rest to the next one.
const MAX_STOPS: usize = 100;

/// A session of Claude Code's.
struct Session<'a> {
    scratch: &'a Scratch,
    id: &'static str,
    transcript: PathBuf,
    turns: usize,
}

impl<'a> Session<'a> {
    fn new(scratch: &'a Scratch, id: &'static str) -> Self {
        Self {
            scratch,
            id,
            transcript: scratch.root.with_file_name(format!("{id}.jsonl")),
            turns: 0,
        }
    }

    /// A request, four reads of a file with a remark on each, and an answer: about 20 kB.
    fn next_turn(&mut self) -> String {
        self.turns += 1;
        let turn = self.turns;
        let line = |role: &str, block: Value| {
            let message = json!({"role": role, "model": "claude-opus-5-6", "content": [block]});
            format!("{}\n", json!({"type": role, "message": message}))
        };
        let say = |role, text: String| line(role, json!({"type": "text", "text": text}));
        let reads = (0..4).map(|nth| {
            let (id, input) = (format!("{turn}-{nth}"), json!({"file_path": format!("src/{nth}.py")}));
            let call = json!({"type": "tool_use", "id": id, "name": "Read", "input": input});
            let result = json!({"type": "tool_result", "tool_use_id": id, "content": "TAX = 0.19\n".repeat(350)});
            let remark = format!("File {nth} rounds each line before it adds the tax. ");
            say("assistant", remark.repeat(3)) + &line("assistant", call) + &line("user", result)
        });
        say("user", format!("Check the totals of order {turn}"))
            + &reads.collect::<String>()
            + &say("assistant", self.last_answer())
    }

    fn last_answer(&self) -> String {
        format!("The totals of order {} are right.", self.turns)
    }

    fn grow(&mut self, bytes: usize) {
        let file = File::options()
            .create(true)
            .append(true)
            .open(&self.transcript);
        let (mut file, mut written) = (BufWriter::new(file.unwrap()), 0);
        while written < bytes {
            let turn = self.next_turn();
            file.write_all(turn.as_bytes()).unwrap();
            written += turn.len();
        }
        file.into_inner().unwrap().sync_all().unwrap();
    }

    /// It holds no answer, so that only the transcript can supply one.
    fn payload(&self, nth: usize) -> Vec<u8> {
        let payload = json!({
            "hook_event_name": "Stop", "session_id": self.id, "cwd": self.scratch.root,
            "transcript_path": self.transcript, "prompt_id": format!("{}-{nth}", self.turns),
        });
        serde_json::to_vec(&payload).unwrap()
    }

    /// The transcript is moved away meanwhile, or `show` would read the rest itself.
    fn is_kept_whole(&self) -> bool {
        let away = self.transcript.with_extension("away");
        fs::rename(&self.transcript, &away).unwrap();
        let page = |number: &str| {
            let arguments = ["show", self.id, "--turns", "--json", "--page", number];
            self.scratch.run(CRUMBS, &arguments, b"").0
        };
        let first: Value = serde_json::from_str(&page("1")).unwrap();
        let last = page(&first["pages"].to_string());
        fs::rename(&away, &self.transcript).unwrap();
        last.contains(&self.last_answer())
    }

    /// Adds `bytes`, and stops until they are read. Returns the number of stops and their peak memory.
    fn catch_up(&mut self, bytes: usize) -> (usize, f64) {
        self.grow(bytes);
        let mut peak = 0.0;
        for stops in 1..=MAX_STOPS {
            peak = (self.scratch.peak_memory(CRUMBS, HOOK, &self.payload(stops))).max(peak);
            if self.is_kept_whole() {
                return (stops, peak);
            }
        }
        panic!(
            "{MAX_STOPS} stops did not read the transcript of {}",
            self.id
        );
    }

    fn time_stop(&mut self, new_bytes: usize) -> Duration {
        self.grow(new_bytes);
        self.scratch.run(CRUMBS, HOOK, &self.payload(0)).1
    }
}

/// Prints a row, and returns whether it met its target.
fn at_most(name: &str, measured: f64, target: f64) -> bool {
    let verdict = if measured <= target { "" } else { "  MISSED" };
    println!("{name:<72} {measured:>7.2} {target:>7.1}{verdict}");
    measured <= target
}

/// Returns whether all targets were met.
pub fn run() -> bool {
    // A project for each, so that neither pays for the other.
    let (here, there) = (Scratch::new(), Scratch::new());
    let (mut short, mut long) = (Session::new(&here, "short"), Session::new(&there, "long"));
    short.catch_up(MB);
    let (stops, first_peak) = long.catch_up(200 * MB);
    let (_, later_peak) = long.catch_up(20 * KB);

    let round = |_| (short.time_stop(20 * KB), long.time_stop(20 * KB));
    let (after_little, after_much): (Vec<_>, Vec<_>) = (0..40).map(round).unzip();
    assert!(short.is_kept_whole() && long.is_kept_whole());
    let (after_little, after_much) = (median(after_little), median(after_much));

    let round = |_| (long.time_stop(400 * KB), long.time_stop(4 * MB));
    let (few, many): (Vec<_>, Vec<_>) = (0..7).map(round).unzip();
    assert!(long.is_kept_whole());
    let (few, many) = (median(few), median(many));
    for scratch in [&here, &there] {
        assert!(!scratch.data().join("hook-failures.jsonl").exists());
    }

    println!("\n{:<72} {:>7} {:>7}", "stop", "", "target");
    let rows = [
        (
            format!("MB, reading 200 MB in {stops} stop(s)"),
            first_peak,
            MAX_MEGABYTES,
        ),
        (
            "MB, 20 kB new after 200 MB".to_owned(),
            later_peak,
            MAX_MEGABYTES,
        ),
        (
            format!(
                "20 kB new: after 200 MB, {after_much:.1} ms, over after 1 MB, {after_little:.1} ms"
            ),
            after_much / after_little,
            NOISE,
        ),
        (
            format!("after 200 MB: 4 MB new, {many:.1} ms, over 400 kB new, {few:.1} ms"),
            many / few,
            10.0 * NOISE,
        ),
    ];
    let met = rows.map(|(name, measured, target)| at_most(&name, measured, target));
    !met.contains(&false)
}
