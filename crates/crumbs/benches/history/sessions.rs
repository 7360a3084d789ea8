//! Real sessions of Claude Code, from a repository that publishes them with Entire, and a question for each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex_lite::{NoExpand, Regex};
use serde_json::Value;

use crate::support::Scratch;

const BRANCH: &str = "entire/checkpoints/v1";
const QUESTION_WORDS: usize = 5;

/// Transcripts by their session's id.
pub struct Sessions(pub BTreeMap<String, String>);

type Sentence = BTreeSet<String>;

/// Matches a JSON key with its text.
fn field(key: &str) -> Regex {
    Regex::new(&format!(r#""{key}":"([^"]+)""#)).unwrap()
}

impl Sessions {
    /// The branch has a transcript for each commit. A session's longest one holds the others.
    pub fn of(repository: &Path) -> Self {
        let git = |arguments: &[&str]| {
            let mut git = std::process::Command::new("git");
            let output = git
                .arg("-C")
                .arg(repository)
                .args(arguments)
                .output()
                .unwrap();
            let text = String::from_utf8_lossy(&output.stdout).into_owned();
            output.status.success().then_some(text)
        };
        let paths = git(&["ls-tree", "-r", "--name-only", BRANCH])
            .expect("the repository has no such branch");
        let mut sessions = BTreeMap::<String, String>::new();
        for path in paths.lines().filter(|it| it.ends_with("full.jsonl")) {
            // A partial clone lacks the largest.
            let Some(text) = git(&["show", &format!("{BRANCH}:{path}")]) else {
                eprintln!("left out {path}, which git cannot show");
                continue;
            };
            let records = text
                .lines()
                .rev()
                .filter_map(|line| serde_json::from_str::<Value>(line).ok());
            let mut ids = records
                .filter(|it| it["cwd"].is_string())
                .filter_map(|it| Some(it["sessionId"].as_str()?.to_owned()));
            if let Some(id) = ids.next()
                && sessions
                    .get(&id)
                    .is_none_or(|known| known.len() < text.len())
            {
                sessions.insert(id, text);
            }
        }
        Self(sessions)
    }

    /// Writes `copies` of each where Claude Code would have, as if held two days ago. Returns their size.
    pub fn place(&self, scratch: &Scratch, copies: usize) -> usize {
        let root = scratch.root.to_str().unwrap();
        let name = root.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let folder = scratch.root.with_file_name(".claude/projects").join(name);
        std::fs::create_dir_all(&folder).unwrap();
        let day = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(48))
            .strftime(r#""timestamp":"%F"#)
            .to_string();
        let date = Regex::new(r#""timestamp":"\d{4}-\d\d-\d\d"#).unwrap();
        let mut bytes = 0;
        for (id, text) in &self.0 {
            let moved = text.replace(&field("cwd").captures(text).unwrap()[1], root);
            let dated = date.replace_all(&moved, NoExpand(&day));
            let own = format!(r#""sessionId":"{id}""#);
            let original = field("sessionId").replace_all(&dated, NoExpand(&own));
            for copy in 0..copies {
                let new_id = format!("{}{copy:04x}", &id[..id.len() - 4]);
                let text = original.replace(id, &new_id);
                bytes += text.len();
                std::fs::write(folder.join(new_id + ".jsonl"), text).unwrap();
            }
        }
        bytes
    }

    /// For each session, five words from one sentence of its agent's, in alphabetical order. None
    /// is used by over a third of the sessions, and no sentence of another session has all five.
    pub fn questions(&self) -> Vec<(&str, String)> {
        let said: Vec<_> = self
            .0
            .iter()
            .map(|(id, text)| (id.as_str(), sentences(text)))
            .collect();
        let mut users = BTreeMap::<&String, BTreeSet<&str>>::new();
        for (id, sentences) in &said {
            for word in sentences.iter().flatten() {
                users.entry(word).or_default().insert(id);
            }
        }
        let question = |id: &str, sentence: &Sentence| {
            let telling = sentence
                .iter()
                .filter(|word| users[word].len() * 3 <= said.len());
            let words: Sentence = telling.take(QUESTION_WORDS).cloned().collect();
            let mut others = said
                .iter()
                .filter(|(other, _)| *other != id)
                .flat_map(|(_, it)| it);
            let is_fair =
                words.len() == QUESTION_WORDS && !others.any(|other| words.is_subset(other));
            is_fair.then(|| Vec::from_iter(words).join(" "))
        };
        let mut questions = Vec::new();
        for (id, sentences) in &said {
            // From the middle on, since a session's first and last words also sum it up.
            let (early, late) = sentences.split_at(sentences.len() / 2);
            let words = late.iter().chain(early).find_map(|it| question(id, it));
            questions.extend(words.map(|words| (*id, words)));
        }
        questions
    }
}

/// Those that the agent wrote, each as its words of four letters or more.
fn sentences(transcript: &str) -> Vec<Sentence> {
    let records = transcript
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let mut sentences = Vec::new();
    for record in records.filter(|it| it["type"] == "assistant" && it["isSidechain"] != true) {
        let parts = record["message"]["content"]
            .as_array()
            .into_iter()
            .flatten();
        let lines = parts
            .filter_map(|part| part["text"].as_str())
            .flat_map(str::lines);
        sentences.extend(lines.flat_map(|line| line.split(". ")).map(|sentence| {
            let words = sentence.split(|c: char| !c.is_ascii_alphabetic());
            words
                .filter(|word| word.len() >= 4)
                .map(str::to_lowercase)
                .collect()
        }));
    }
    sentences
}
