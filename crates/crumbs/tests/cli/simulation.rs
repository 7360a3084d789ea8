//! Random work by several sessions, with faults, against a model that only knows which words were
//! acknowledged on which branch. strace injects the faults into the real binary's system calls.

#![cfg(target_os = "linux")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::Value;

use crate::support::{CRUMBS, TestRepo};

/// Every call by which a write reaches the disk.
const STEPS: [&str; 7] = [
    "mkdir",
    "write",
    "pwrite64",
    "fsync",
    "ftruncate",
    "rename",
    "flock",
];
const KILL: &str = "signal=KILL";
const FULL_DISK: &str = "error=ENOSPC";
const BRANCHES: [&str; 3] = ["main", "left", "right"];

struct World {
    repo: TestRepo,
    branch: &'static str,
    /// The words that each branch must hold. Under "" are those of the private shelf.
    words: BTreeMap<&'static str, BTreeSet<String>>,
    /// A shared and a private one.
    goals: [String; 2],
    written: usize,
    seed: u64,
}

impl World {
    fn new(seed: u64) -> Self {
        let repo = TestRepo::initialised();
        let goals = [
            repo.add(["goal", "add", "Shared work"]),
            repo.add(["goal", "add", "Own work", "--private"]),
        ];
        repo.commit("Plan");
        BRANCHES[1..]
            .iter()
            .for_each(|name| drop(repo.git(["branch", name])));
        Self {
            repo,
            branch: "main",
            words: BTreeMap::new(),
            goals,
            written: 0,
            seed,
        }
    }

    /// Knuth's linear congruential generator, so that a seed means the same in every release.
    fn below(&mut self, bound: usize) -> usize {
        self.seed = (self.seed.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % bound
    }

    fn new_word(&mut self) -> String {
        self.written += 1;
        format!("fact{}x", self.written)
    }

    fn acknowledge(&mut self, private: bool, word: String) {
        let holder = if private { "" } else { self.branch };
        self.words.entry(holder).or_default().insert(word);
    }

    /// Makes a write of this `kind`, perhaps with a fault at the nth call of a step. Returns whether
    /// the write got as far as the fault.
    fn write(&mut self, kind: usize, private: bool, fault: Option<(&str, &str, usize)>) -> bool {
        let (word, other) = (self.new_word(), self.new_word());
        let goal = self.goals[usize::from(private)].clone();
        let (arguments, words) = match kind {
            0 => {
                let save = ["checkpoint", "--goal", &goal, "--done", &word];
                (
                    [&save[..], &["--rejected", &other, "it failed"]].concat(),
                    vec![&word, &other],
                )
            }
            1 => (vec!["task", "add", &word, "--goal", &goal], vec![&word]),
            _ if private => (vec!["idea", "add", &word, "--private"], vec![&word]),
            _ => (vec!["note", "add", "cart.py", &word], vec![&word]),
        };
        let session = ["a", "b", "c"][self.below(3)];
        let (repo, log) = (
            self.repo.session(session),
            self.repo.top().join("strace.log"),
        );
        let mut command = repo.command(if fault.is_some() { "strace" } else { CRUMBS });
        if let Some((step, fault, nth)) = fault {
            command.arg(format!("--inject={step}:{fault}:when={nth}"));
            command
                .arg(format!("--trace={step}"))
                .arg("-o")
                .arg(&log)
                .arg(CRUMBS);
        }
        let output = repo.run(command.args(&arguments), b"");
        let log = fault.map(|_| fs::read_to_string(log).unwrap());
        let was_hit = log.is_some_and(|log| log.contains("INJECTED") || log.contains("SIGKILL"));
        let stderr = output.stderr.clone();
        match output.code {
            Some(0) => words
                .into_iter()
                .for_each(|word| self.acknowledge(private, word.clone())),
            code => assert!(was_hit && code != Some(101), "{arguments:?}: {stderr}"),
        }
        was_hit
    }

    fn edit_by_hand(&mut self) {
        let (word, file) = (self.new_word(), self.repo.file_of(&self.goals[0]));
        let old = fs::read_to_string(&file).unwrap();
        let new = match old.contains("## Tasks\n") {
            true => old.replacen("## Tasks\n", &format!("## Tasks\n\n* [ ] {word}\n"), 1),
            false => format!("{old}\n## Tasks\n\n* [ ] {word}\n"),
        };
        fs::write(file, new).unwrap();
        self.acknowledge(false, word);
    }

    fn switch_or_merge(&mut self, merge: bool) {
        let other = BRANCHES[self.below(3)];
        self.repo.commit("Work");
        if merge {
            self.repo.git(["merge", "-q", "--no-edit", other]);
            let theirs = self.words.get(other).cloned().unwrap_or_default();
            self.words.entry(self.branch).or_default().extend(theirs);
        } else {
            self.repo.git(["checkout", "-q", other]);
            self.branch = other;
        }
    }

    #[track_caller]
    fn assert_whole(&self, when: &str) {
        let export = self.repo.crumbs(["export"]).success().stdout;
        let lines = export
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        let records = lines.filter(|line| line["type"] == "record");
        let text: String = records.map(|record| record["text"].to_string()).collect();
        let expected = ["", self.branch]
            .into_iter()
            .filter_map(|holder| self.words.get(holder));
        let lost: Vec<_> = expected
            .flatten()
            .filter(|word| !text.contains(*word))
            .collect();
        assert!(lost.is_empty(), "{when}: lost {lost:?}");
        let findings = self.repo.crumbs(["check", "--json"]).stdout;
        assert!(!findings.contains("\"damaged\""), "{when}: {findings}");
    }

    #[track_caller]
    fn assert_the_index_adds_nothing(&self, when: &str) {
        let questions: [&[&str]; 3] = [&["goal", "ls"], &["dead-end", "ls"], &["note", "ls"]];
        let ask = || questions.map(|question| self.repo.json(question.iter().copied()));
        let before = ask();
        self.repo
            .index_files()
            .iter()
            .for_each(|file| fs::remove_file(file).unwrap());
        assert_eq!(before, ask(), "{when}");
    }
}

#[test]
#[ignore = "needs strace"]
fn a_crash_or_a_full_disk_at_each_step_of_a_save_loses_nothing() {
    for fault in [KILL, FULL_DISK] {
        let mut world = World::new(0);
        for step in STEPS {
            let mut nth = 1;
            while world.write(0, nth % 2 == 0, Some((step, fault, nth))) {
                world.assert_whole(&format!("{fault} at {step} {nth}"));
                nth += 1;
            }
            assert!(nth > 1, "a save makes no call of {step}");
        }
        world.assert_whole(fault);
        world.assert_the_index_adds_nothing(fault);
    }
}

/// `CRUMBS_SEEDS=100` runs more.
#[test]
#[ignore = "needs strace"]
fn random_work_with_faults_loses_nothing_acknowledged() {
    let seeds = std::env::var("CRUMBS_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        let mut world = World::new(seed);
        for turn in 0..60 {
            let (kind, private) = (world.below(3), world.below(3) == 0);
            let when = format!("seed {seed}, turn {turn}");
            match world.below(20) {
                0..7 => drop(world.write(kind, private, None)),
                7..11 => {
                    let (step, fault) = (STEPS[world.below(7)], [KILL, FULL_DISK][world.below(2)]);
                    let nth = 1 + world.below(if step == "pwrite64" { 30 } else { 4 });
                    world.write(kind, private, Some((step, fault, nth)));
                }
                11..13 => world.edit_by_hand(),
                13..16 => world.switch_or_merge(false),
                16..18 => world.switch_or_merge(true),
                18 => fs::write(world.repo.project_data().join("journal.db"), [7; 5000]).unwrap(),
                _ => world.assert_the_index_adds_nothing(&when),
            }
            world.assert_whole(&when);
        }
    }
}
