//! Checkpoints: where a goal stands on one branch.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::doc::{Doc, Section};
use crate::observed::Runtime;
use crate::{Text, record, text};

const INTENT: Section = Section(&["Intent"]);
const NEXT: Section = Section(&["Next", "Next action", "Next step", "Next steps"]);
const BLOCKERS: Section = Section(&["Blockers", "Blocker", "Blocked by"]);
const DIRECTION: Section = Section(&["Direction", "Current direction"]);
const QUESTION: Section = Section(&["Open question", "Open questions", "Question"]);
const DONE: Section = Section(&["Done"]);
const EXPLORED: Section = Section(&["Explored"]);
pub(crate) const FILES: Section = Section(&["Files"]);
const STATED_PLAN: Section = Section(&["Plan as stated"]);
const STATED_DONE: Section = Section(&["Done as stated"]);
const STATED_PLACE: &str = "stated_step";
const LAYOUT: &[Section] = &[
    INTENT,
    NEXT,
    BLOCKERS,
    DIRECTION,
    QUESTION,
    DONE,
    EXPLORED,
    FILES,
    STATED_PLAN,
    STATED_DONE,
];

/// The keys that describe one save, and so must all come from the same one.
pub(crate) const STAMP_KEYS: [&str; 6] =
    ["saved", "commit", "provider", "agent", "model", "effort"];

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Checkpoint {
    pub goal: Option<String>,
    /// `None` outside git and on a detached HEAD.
    pub branch: Option<String>,
    pub saved: Option<Timestamp>,
    pub commit: Option<String>,
    pub runtime: Runtime,
    pub intent: String,
    pub next: String,
    pub blockers: Vec<String>,
    pub direction: String,
    pub question: String,
    pub done: Vec<String>,
    pub explored: Vec<String>,
    pub files: Vec<SavedFile>,
}

/// A file that the work had changed when it was saved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SavedFile {
    pub path: String,
    /// A digest of the content, or [`SavedFile::DELETED`].
    pub hash: String,
}

impl SavedFile {
    pub const DELETED: &str = "deleted";

    fn parse(entry: &str) -> Option<Self> {
        let (path, hash) = entry.strip_prefix('`')?.rsplit_once('`')?;
        Some(Self {
            path: path.to_owned(),
            hash: hash.trim().to_owned(),
        })
    }
}

/// What a save says. A field left out is carried forward; an empty one is cleared.
#[derive(Clone, Debug, Default)]
pub struct Update {
    pub intent: Option<Text>,
    pub next: Option<Text>,
    pub blockers: Option<Vec<Text>>,
    pub direction: Option<Text>,
    pub question: Option<Text>,
    /// Appended.
    pub done: Vec<Text>,
    /// Done items to take back, each by its text or by a part that only it has.
    pub undone: Vec<Text>,
    /// Appended.
    pub explored: Vec<Text>,
    /// Each becomes a dead end.
    pub rejected: Vec<Rejection>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rejection {
    pub approach: Text,
    pub reason: Text,
}

/// The caller's own wording of a save, for a caller that must get it back unchanged. The
/// checkpoint's file holds it until the next save.
#[derive(Clone, Debug, Default)]
pub struct Verbatim {
    pub plan: Text,
    pub done: Text,
    /// Like `2/3 (done)`.
    pub place: Text,
}

impl Verbatim {
    pub fn read(doc: &Doc) -> Option<Self> {
        Some(Self {
            place: doc.get(STATED_PLACE)?.parse().ok()?,
            plan: doc.section(STATED_PLAN).parse().ok()?,
            done: doc.section(STATED_DONE).parse().ok()?,
        })
    }

    /// The default removes what was stated before.
    pub fn write(&self, doc: &mut Doc) {
        doc.set(STATED_PLACE, &self.place);
        doc.set_section(STATED_PLAN, &self.plan, LAYOUT);
        doc.set_section(STATED_DONE, &self.done, LAYOUT);
    }
}

impl Checkpoint {
    pub fn read(doc: &Doc) -> Self {
        let key = |name| doc.get(name).map(str::to_owned);
        let files = doc.entries(FILES);
        let mut blockers = doc.entries(BLOCKERS);
        blockers.retain(|blocker| !says_there_is_none(blocker));
        Self {
            goal: record::linked_id(doc, "goal"),
            branch: key("branch"),
            saved: doc.get("saved").and_then(text::parse_time),
            // It goes to git as an argument, so nothing but a hash will do.
            commit: key("commit").filter(|sha| sha.bytes().all(|b| b.is_ascii_hexdigit())),
            runtime: Runtime {
                provider: key("provider"),
                agent: key("agent"),
                model: key("model"),
                effort: key("effort"),
            },
            intent: doc.section(INTENT),
            next: doc.section(NEXT),
            blockers,
            direction: doc.section(DIRECTION),
            question: doc.section(QUESTION),
            done: doc.entries(DONE),
            explored: doc.entries(EXPLORED),
            files: files.iter().filter_map(|f| SavedFile::parse(f)).collect(),
        }
    }

    /// Its texts.
    pub fn statements(&self) -> Vec<String> {
        let fields = [&self.intent, &self.next, &self.direction, &self.question].into_iter();
        let all = fields
            .chain(&self.blockers)
            .chain(&self.done)
            .chain(&self.explored);
        all.filter(|text| !text.is_empty()).cloned().collect()
    }

    /// The done item that is `typed`, or else all those that hold it.
    pub fn done_matching(&self, typed: &str) -> Vec<&String> {
        let part = text::one_line(typed).to_lowercase();
        let holds = |item: &&String| text::one_line(item).to_lowercase().contains(&part);
        match self.done.iter().find(|item| text::same_words(item, typed)) {
            Some(same) => vec![same],
            None => self.done.iter().filter(holds).collect(),
        }
    }

    /// Takes over what `update` states, apart from its rejections and what it takes back.
    pub fn apply(&mut self, update: &Update) {
        for (field, new) in [
            (&mut self.intent, &update.intent),
            (&mut self.next, &update.next),
            (&mut self.direction, &update.direction),
            (&mut self.question, &update.question),
        ] {
            if let Some(new) = new {
                new.as_str().clone_into(field);
            }
        }
        if let Some(blockers) = &update.blockers {
            self.blockers.clear();
            append(&mut self.blockers, blockers.iter().map(Text::as_str));
        }
        append(&mut self.done, update.done.iter().map(Text::as_str));
        append(&mut self.explored, update.explored.iter().map(Text::as_str));
    }

    /// Adds what another checkpoint of the same goal has done and explored, as earlier work.
    pub fn absorb(&mut self, older: &Self) {
        for (ours, theirs) in [
            (&mut self.done, &older.done),
            (&mut self.explored, &older.explored),
        ] {
            let missing: Vec<_> = theirs.iter().filter(|e| !ours.contains(e)).collect();
            ours.splice(0..0, missing.into_iter().cloned());
        }
    }

    /// Changes the lines of `doc` that differ from this checkpoint. It removes nothing from the
    /// lists that only grow.
    pub fn write(&self, doc: &mut Doc) {
        let old = Self::read(doc);
        let saved = self.saved.map(text::stamp);
        if self.goal != old.goal {
            doc.set("goal", self.goal.as_deref().unwrap_or_default());
        }
        for (key, value) in [
            ("branch", &self.branch),
            ("saved", &saved),
            ("commit", &self.commit),
            ("provider", &self.runtime.provider),
            ("agent", &self.runtime.agent),
            ("model", &self.runtime.model),
            ("effort", &self.runtime.effort),
        ] {
            doc.set(key, value.as_deref().unwrap_or_default());
        }
        for (section, text) in [
            (INTENT, &self.intent),
            (NEXT, &self.next),
            (DIRECTION, &self.direction),
            (QUESTION, &self.question),
        ] {
            doc.set_section(section, text, LAYOUT);
        }
        if self.blockers != old.blockers {
            doc.set_entries(BLOCKERS, &self.blockers, LAYOUT);
        }
        for (section, new, old) in [
            (DONE, &self.done, &old.done),
            (EXPLORED, &self.explored, &old.explored),
        ] {
            for entry in new.iter().filter(|entry| !old.contains(entry)) {
                doc.push_entry(section, entry, LAYOUT);
            }
        }
        if self.files != old.files {
            let entry = |file: &SavedFile| format!("`{}` {}", file.path, file.hash);
            let entries: Vec<_> = self.files.iter().map(entry).collect();
            doc.set_entries(FILES, &entries, LAYOUT);
        }
    }
}

/// Whether an entry under "Blockers" opens by saying that there are none, as "No known blockers.
/// Two tests are skipped." does. "None of the tests pass" and "None, except the key" do not.
fn says_there_is_none(entry: &str) -> bool {
    const QUALIFIERS: [&str; 13] = [
        "known",
        "current",
        "currently",
        "active",
        "open",
        "major",
        "hard",
        "critical",
        "at",
        "for",
        "so",
        "right",
        "yet",
    ];
    let entry = entry.to_lowercase().replace("n/a", "none");
    let clause = entry
        .split(['.', ';', '(', '—', '\n'])
        .find(|it| it.contains(char::is_alphabetic));
    let words = clause
        .unwrap_or_default()
        .split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let is_qualifier = |word: &&str| QUALIFIERS.contains(word);
    let start = words.iter().take_while(|word| is_qualifier(word)).count();
    let says_none = match &words[start..] {
        ["none" | "nothing"] | ["nothing", "blocking" | "blocks", ..] => true,
        ["none", next, ..] => is_qualifier(next) || matches!(*next, "identified" | "blocking"),
        ["no", rest @ ..] => {
            let noun = rest.iter().find(|word| !is_qualifier(word));
            matches!(noun, Some(&("blocker" | "blockers" | "blocking")))
        }
        _ => false,
    };
    says_none
        && !words
            .iter()
            .any(|word| matches!(*word, "but" | "except" | "besides" | "apart" | "other"))
}

/// Agents repeat themselves: an entry that is there already is not added again.
fn append<'a>(list: &mut Vec<String>, new: impl Iterator<Item = &'a str>) {
    for entry in new {
        if !entry.is_empty() && !list.iter().any(|old| old == entry) {
            list.push(entry.to_owned());
        }
    }
}

pub fn clear_blockers(doc: &mut Doc) {
    doc.set_entries(BLOCKERS, &[], LAYOUT);
}

pub fn clear_done(doc: &mut Doc) {
    doc.set_entries(DONE, &[], LAYOUT);
}

/// Removes these done items from `doc`, and returns whether it had any of them.
pub fn remove_done(doc: &mut Doc, items: &[String]) -> bool {
    let mut done = doc.entries(DONE);
    let before = done.len();
    done.retain(|item| !items.contains(item));
    if done.len() < before {
        doc.set_entries(DONE, &done, LAYOUT);
    }
    done.len() < before
}

/// Moves all but the last `keep` done items of `doc` to the end of `archive`, word for word.
pub fn fold_done(doc: &mut Doc, keep: usize, archive: &mut Doc) -> usize {
    let items = doc.items(DONE);
    let old = &items[..items.len().saturating_sub(keep)];
    let lines = old.iter().flat_map(|item| doc.lines(item.lines.clone()));
    archive.put_section(DONE, lines.map(str::to_owned).collect(), LAYOUT);
    for item in old.iter().rev() {
        doc.remove_item(item);
    }
    old.len()
}

#[test]
fn saying_that_there_is_no_blocker_is_no_blocker() {
    let blockers =
        |entry| Checkpoint::read(&Doc::parse(&format!("## Blockers\n\n- {entry}"))).blockers;
    for entry in [
        "None.",
        "**None** at the moment",
        "N/A",
        "Currently none",
        "None for this release. The port is put off on purpose.",
        "No known blockers. Two tests are skipped.",
    ] {
        assert_eq!(blockers(entry), [""; 0]);
    }
    for entry in [
        "None of the tests pass",
        "None for now, except the missing key",
        "No access to staging",
        "Nothing builds on Windows",
    ] {
        assert_eq!(blockers(entry), [entry]);
    }
}
