//! A project, what can happen to it, and the model of what it must then hold.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::Value;

use super::{Random, clock};
use crate::support::{CRUMBS, Output, TestRepo, assert_says};

const BRANCHES: [&str; 3] = ["main", "left", "right"];
const SESSIONS: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Save,
    Task,
    Card,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    None,
    /// A system call, what strace makes of it, and at which of its calls.
    Injected(&'static str, &'static str, usize),
    ReadOnlyData,
    /// This database is damaged just before.
    Ruined(&'static str),
}

pub struct World {
    repo: TestRepo,
    branch: &'static str,
    /// The words that each branch must hold. Under "" are those of the private shelf.
    words: BTreeMap<&'static str, BTreeSet<String>>,
    /// The words that must be nowhere, since their write was undone or refused.
    gone: Vec<String>,
    /// A shared and a private one.
    goals: [String; 2],
    written: usize,
    seconds_back: u64,
    has_lost_journal: bool,
    pub random: Random,
}

impl World {
    pub fn new(seed: u64) -> Self {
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
            gone: Vec::new(),
            goals,
            written: 0,
            seconds_back: 0,
            has_lost_journal: false,
            random: Random(seed),
        }
    }

    fn new_word(&mut self) -> String {
        self.written += 1;
        format!("fact{:04}x", self.written)
    }

    fn acknowledge(&mut self, private: bool, word: &str) {
        let holder = if private { "" } else { self.branch };
        self.words.entry(holder).or_default().insert(word.into());
    }

    fn some_session(&mut self) -> TestRepo {
        let session = self.random.pick(&SESSIONS);
        self.repo.session(session)
    }

    /// Also tells whether the command got as far as the fault.
    fn run(&mut self, arguments: &[&str], fault: Fault) -> (Output, bool) {
        let repo = self.some_session();
        match fault {
            Fault::None => (repo.crumbs(arguments), false),
            Fault::Injected(step, fault, nth) => {
                let (mut strace, log) = (repo.command("strace"), repo.top().join("strace.log"));
                strace.arg(format!("--inject={step}:{fault}:when={nth}"));
                strace.arg(format!("--trace={step}")).arg("-o").arg(&log);
                let output = repo.run(strace.arg(CRUMBS).args(arguments), b"");
                let log = fs::read_to_string(log).unwrap();
                (output, log.contains("INJECTED") || log.contains("SIGKILL"))
            }
            Fault::Ruined(database) => {
                self.ruin(database);
                (repo.crumbs(arguments), true)
            }
            Fault::ReadOnlyData => {
                let chmod = |mode| {
                    let mut chmod = repo.command("chmod");
                    repo.run(chmod.args(["-R", mode]).arg(repo.data()), b"")
                        .success()
                };
                let mut setpriv = repo.command("setpriv");
                if fs::metadata(repo.data()).unwrap().uid() == 0 {
                    setpriv.args(["--bounding-set=-dac_override", "--inh-caps=-dac_override"]);
                }
                chmod("u-w");
                let output = repo.run(setpriv.arg(CRUMBS).args(arguments), b"");
                chmod("u+w");
                (output, true)
            }
        }
    }

    /// Returns whether the write got as far as the fault.
    pub fn write(&mut self, write: Write, private: bool, fault: Fault) -> bool {
        let (word, other) = (self.new_word(), self.new_word());
        let goal = self.goals[usize::from(private)].clone();
        let (arguments, words) = match write {
            Write::Save => {
                let save = ["checkpoint", "--goal", &goal, "--done", &word];
                let rest = ["--next", &word, "--rejected", &other, "it failed"];
                ([save, rest].concat(), vec![&word, &other])
            }
            Write::Task => (vec!["task", "add", &word, "--goal", &goal], vec![&word]),
            Write::Card if private => (vec!["idea", "add", &word, "--private"], vec![&word]),
            Write::Card => (vec!["note", "add", "cart.py", &word], vec![&word]),
        };
        let (output, was_hit) = self.run(&arguments, fault);
        let report = format!("{arguments:?}: {}", output.stderr);
        match (fault, output.code) {
            (Fault::ReadOnlyData, code) if private => {
                assert_eq!(code, Some(1), "{report}");
                assert_says(&output.stderr, &["cannot be written"], &[]);
                self.gone.extend(words.into_iter().cloned());
            }
            (_, Some(0)) => {
                words.iter().for_each(|w| self.acknowledge(private, w));
                if write == Write::Save {
                    self.assert_leads(&goal, &word, fault);
                }
            }
            (Fault::Injected(..), code) => assert!(was_hit && code != Some(101), "{report}"),
            _ => panic!("{report}"),
        }
        was_hit
    }

    /// The latest save is its goal's checkpoint. With the journal to tell, it is also what a new
    /// session is offered, and the log's first save.
    fn assert_leads(&self, goal: &str, next: &str, fault: Fault) {
        let newcomer = self.repo.session("newcomer");
        let named = newcomer.json(["resume", "--goal", goal]);
        assert_eq!(named["checkpoint"]["next"], next);
        if fault == Fault::None {
            // Only the journal knows which of two goals came last when their times are wrong.
            if self.seconds_back == 0 || !self.has_lost_journal {
                assert_eq!(newcomer.json(["resume"])["checkpoint"]["next"], next);
            }
            let log = newcomer.json(["log", "--limit", "1000"]);
            let mut entries = log["entries"].as_array().unwrap().iter();
            let last_save = entries.find(|entry| entry["kind"] == "checkpoint");
            assert_eq!(last_save.unwrap()["next"], next);
        }
    }

    /// Adds a card to one shelf, and moves it to the other with a fault.
    pub fn add_and_move(&mut self, private: bool, fault: Fault) -> bool {
        let word = self.new_word();
        let add = ["idea", "add", &word].into_iter();
        let idea = self.repo.add(add.chain(private.then_some("--private")));
        self.acknowledge(false, &word);
        let (output, was_hit) =
            self.run(&[if private { "share" } else { "unshare" }, &idea], fault);
        let code = output.code;
        assert!(
            code == Some(0) || (was_hit && code != Some(101)),
            "{output}"
        );
        was_hit
    }

    /// Every session saves to the same goal at the same time.
    pub fn write_at_once(&mut self, private: bool) {
        let words = SESSIONS.map(|_| self.new_word());
        let goal = &self.goals[usize::from(private)];
        std::thread::scope(|scope| {
            for (session, word) in SESSIONS.iter().zip(&words) {
                let repo = self.repo.session(session);
                scope.spawn(move || repo.add(["checkpoint", "--goal", goal, "--done", word]));
            }
        });
        words
            .iter()
            .for_each(|word| self.acknowledge(private, word));
    }

    pub fn write_and_undo(&mut self, private: bool) {
        let (word, repo) = (self.new_word(), self.some_session());
        let goal = &self.goals[usize::from(private)];
        repo.add(["checkpoint", "--goal", goal, "--done", &word]);
        repo.crumbs(["undo"]).success();
        self.gone.push(word);
    }

    pub fn edit_by_hand(&mut self) {
        let (word, file) = (self.new_word(), self.repo.file_of(&self.goals[0]));
        let old = fs::read_to_string(&file).unwrap();
        let new = if old.contains("## Tasks\n") {
            old.replacen("## Tasks\n", &format!("## Tasks\n\n* [ ] {word}\n"), 1)
        } else {
            format!("{old}\n## Tasks\n\n* [ ] {word}\n")
        };
        fs::write(file, new).unwrap();
        self.acknowledge(false, &word);
    }

    /// The worst that a clock can do to a cache: two versions of a file with the same time.
    pub fn edit_keeping_size_and_time(&mut self) {
        let [draft, word] = [(); 2].map(|()| self.new_word());
        let path = self.repo.root.join(format!(".crumbs/ideas/{word}.md"));
        for text in [&draft, &word] {
            self.repo.write(&path, format!("Say {text}"));
            let file = fs::File::options().write(true).open(&path).unwrap();
            file.set_modified(std::time::UNIX_EPOCH).unwrap();
            let ideas = self.repo.json(["idea", "ls"]).to_string();
            assert_says(&ideas, &[&format!("Say {text}")], &[]);
        }
        self.acknowledge(false, &word);
    }

    pub fn switch(&mut self) {
        let other = self.random.pick(&BRANCHES);
        self.switch_to(other);
    }

    fn switch_to(&mut self, branch: &'static str) {
        self.repo.commit("Work");
        self.repo.git(["checkout", "-q", branch]);
        self.branch = branch;
    }

    pub fn merge(&mut self) {
        let other = self.random.pick(&BRANCHES);
        self.repo.commit("Work");
        self.repo.git(["merge", "-q", "--no-edit", other]);
        let theirs = self.words.get(other).cloned().unwrap_or_default();
        self.words.entry(self.branch).or_default().extend(theirs);
    }

    fn ruin(&mut self, database: &str) {
        let path = self.repo.project_data().join(database);
        let mut bytes = fs::read(&path).unwrap_or_default();
        self.has_lost_journal |= database == "journal.db";
        let middle = bytes.len() / 2;
        match self.random.below(4) {
            0 => bytes = vec![7; 5000],
            1 => bytes[middle..].fill(0x55),
            2 => bytes.truncate(middle),
            _ => return drop(fs::remove_file(path)),
        }
        fs::write(path, bytes).unwrap();
    }

    pub fn set_clock_back(&mut self) {
        self.seconds_back += self.random.pick(&[30, 3600, 400 * 24 * 3600]);
        self.repo = clock::behind(&self.repo, self.seconds_back);
    }

    #[track_caller]
    pub fn assert_whole(&self, when: &str) {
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
        let back = self.gone.iter().find(|word| text.contains(*word));
        assert_eq!(back, None, "{when}");
        let findings = self.repo.crumbs(["check", "--json"]).stdout;
        assert!(!findings.contains("\"damaged\""), "{when}: {findings}");
    }

    pub fn assert_every_branch_is_whole(&mut self, when: &str) {
        for branch in BRANCHES {
            self.switch_to(branch);
            self.assert_whole(&format!("{when}, on {branch}"));
        }
    }

    #[track_caller]
    pub fn assert_the_index_adds_nothing(&self, when: &str) {
        let ask = || {
            let lists = ["goal", "dead-end", "note", "idea"].map(|k| self.repo.json([k, "ls"]));
            let saved = self.repo.json(["resume"])["checkpoint"].take();
            let word = format!("fact{:04}x", self.written / 2);
            let mut found = self.repo.json(["recall", &word]);
            let hits = found["hits"].as_array_mut().unwrap().iter_mut();
            let hits: Vec<_> = hits.map(|hit| hit["ref"].take()).collect();
            (lists, saved, hits)
        };
        let before = ask();
        for file in self.repo.index_files() {
            fs::remove_file(file).unwrap();
        }
        fs::remove_file(self.repo.project_data().join("recall.db")).unwrap();
        assert_eq!(before, ask(), "{when}");
    }
}
