//! What reading a source gives.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crumbtrail_model::doc::Section;
pub(crate) use crumbtrail_model::goal::OUTCOME;
use crumbtrail_model::note::{Note, Severity, Site};
use crumbtrail_model::record;
use crumbtrail_model::trail::Entry;
use crumbtrail_model::{Card, Checkpoint, Doc, Goal, Kind, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) const CRITERIA: Section = Section(&["Done when"]);
pub(crate) const GOAL_LAYOUT: &[Section] = &[OUTCOME, CRITERIA, Section(&["Tasks"])];

#[derive(Debug, Default)]
pub struct ImportBatch {
    pub drafts: Vec<Draft>,
    /// Records that are Crumbtrail's own already.
    pub copies: Vec<Copied>,
    /// How the records came to be, oldest first.
    pub past: Vec<Step>,
    pub sessions: Vec<Session>,
    /// The projects that the tool knew of.
    pub projects: Vec<KnownProject>,
    /// What says that the project's progress must not be committed.
    pub marks: Marks,
    /// What the user should know of how it was read.
    pub remarks: Vec<String>,
    /// The last number given to each id that came more than once.
    numbers: HashMap<String, usize>,
    /// Those of the drafts, in lower case.
    pub(crate) ids: HashSet<String>,
}

/// A record as another tool's data gives it.
#[derive(Clone, Debug)]
pub struct Draft {
    pub kind: Kind,
    pub id: String,
    pub doc: Doc,
    pub private: bool,
    pub archived: bool,
    /// What it was read from. If git ignores one of these, it is private too.
    pub files: Vec<PathBuf>,
    /// For a note: its file as the other tool last saw it.
    pub seen: Option<SeenCode>,
    /// For a goal: it is what the other tool would offer here, whatever the branch.
    pub in_hand: bool,
    /// For a goal: its source lists all its decisions and dead ends, so one that has left is over.
    pub owns_cards: bool,
    /// Why its file may have been cut off. Such a file must not empty a part of the record.
    pub doubt: Option<String>,
}

#[derive(Clone, Debug)]
pub struct SeenCode {
    hash: String,
    pub at: Option<Timestamp>,
}

impl SeenCode {
    pub(crate) fn new(hash: &str, at: Option<Timestamp>) -> Option<Self> {
        let hash = hash.trim().to_lowercase();
        let is_hash = hash.len() == 16 && hash.bytes().all(|b| b.is_ascii_hexdigit());
        is_hash.then_some(Self { hash, at })
    }

    /// Sixteen hex digits.
    pub fn hash(&self) -> &str {
        &self.hash
    }

    /// The other tool hashed what it had decoded, so invalid bytes count as U+FFFD.
    pub fn matches(&self, file: &[u8]) -> bool {
        text::digest(String::from_utf8_lossy(file).as_bytes()) == self.hash
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    /// `sensitivity: sensitive`
    pub sensitive: bool,
    /// `commit_progress: false`
    pub uncommitted: bool,
}

impl Marks {
    pub fn write(self, doc: &mut Doc) {
        if self.sensitive {
            doc.set("sensitivity", "sensitive");
        }
        if self.uncommitted {
            doc.set("commit_progress", "false");
        }
    }
}

/// One file of a shelf, at one time.
#[derive(Clone, Debug)]
pub struct ShelfFile {
    /// From the top of the shelf. It has not been checked.
    pub path: String,
    pub private: bool,
    /// `None` where the file was removed.
    pub text: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Copied {
    pub file: ShelfFile,
    /// The user wrote or accepted its words.
    pub trusted: bool,
    pub visits: Vec<Visit>,
}

/// Where a goal was worked on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Visit {
    pub branch: Option<String>,
    pub at: Timestamp,
}

/// What one operation did to the records.
#[derive(Clone, Debug)]
pub struct Step {
    pub at: Timestamp,
    pub branch: Option<String>,
    /// `None` for versions that came from an editor or from git.
    pub operation: Option<Operation>,
    pub files: Vec<ShelfFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Operation {
    pub session: String,
    pub who: String,
    /// `None` for the save of a checkpoint.
    pub summary: Option<String>,
    pub undone: bool,
}

#[derive(Clone, Debug)]
pub struct Session {
    pub id: String,
    pub active: Timestamp,
    pub trail: Vec<Entry>,
    pub conversation: Vec<crumbtrail_model::conversation::Line>,
    pub goal: Option<String>,
    /// When it last saved or changed a plan.
    pub saved: Option<Timestamp>,
    /// Until when checkpoints account for its work.
    pub covered: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownProject {
    pub folder: PathBuf,
    pub opted_out: bool,
}

impl Draft {
    pub fn new(kind: Kind, id: String, doc: Doc, file: &Path) -> Self {
        Self {
            kind,
            id,
            doc,
            private: false,
            archived: false,
            files: vec![file.to_owned()],
            seen: None,
            in_hand: false,
            owns_cards: false,
            doubt: None,
        }
    }

    pub(crate) fn card(kind: Kind, id: String, card: &Card, file: &Path) -> Self {
        let mut doc = record::blank();
        if kind == Kind::Note {
            let mut note = Note::new(kind, Site::folder(""));
            note.severity = Severity::Info;
            note.write(kind, &mut doc);
        }
        card.write(&mut doc);
        Self::new(kind, id, doc, file)
    }

    /// Text that has no other place. `recall` and `show` find it, and no hook gives it to an agent.
    pub(crate) fn kept(id: String, title: &str, text: &str, file: &Path) -> Self {
        let card = Card {
            text: format!("{}\n\n{}", text::one_line(title), text.trim())
                .trim()
                .to_owned(),
            ..Card::default()
        };
        Self {
            archived: true,
            ..Self::card(Kind::Note, id, &card, file)
        }
    }

    /// Keeps a value that has no key of ours. A repeated name adds to the first.
    pub(crate) fn keep(&mut self, name: &str, value: &str) {
        let words = name.split(|c: char| !c.is_alphanumeric());
        let words: Vec<_> = ["old"]
            .into_iter()
            .chain(words)
            .filter(|w| !w.is_empty())
            .collect();
        let key = words.join("_").to_lowercase();
        let value = match self.doc.get(&key) {
            Some(first) => format!("{first}; {value}"),
            None => value.trim().to_owned(),
        };
        self.doc.set(&key, &value);
    }

    pub(crate) fn mark(&mut self, marks: Marks) {
        marks.write(&mut self.doc);
        self.private |= marks != Marks::default();
    }

    pub(crate) fn as_file(&self) -> ShelfFile {
        ShelfFile {
            path: format!("{}/{}.md", self.kind.folder(), self.id),
            private: self.private,
            text: Some(self.doc.text()),
        }
    }
}

impl ImportBatch {
    /// Remarks on a finished goal that still has work in it, which its source went on offering.
    pub(crate) fn remark_if_unbriefed(&mut self, goal: &Goal, saved: &Checkpoint) {
        let open = goal.tasks.iter().filter(|it| it.status.is_open()).count();
        let tasks = (open > 0).then(|| text::count(open, "open task"));
        let next = (!saved.next.is_empty()).then(|| "a next action".to_owned());
        let work: Vec<_> = tasks.into_iter().chain(next).collect();
        if !goal.status.is_open() && !work.is_empty() {
            self.remarks.push(format!(
                "its status is `{}`, so agents get no brief of it, though it has {}; `crumbs goal edit {} --status active` reopens it",
                goal.status.word(),
                work.join(" and "),
                goal.id()
            ));
        }
    }

    /// Adds a draft, numbering its id if that is taken, and returns the id.
    pub(crate) fn push(&mut self, mut draft: Draft) -> String {
        let wanted = draft.id.clone();
        // Some file systems cannot tell letter case apart.
        while !self.ids.insert(draft.id.to_ascii_lowercase()) {
            let number = self.numbers.entry(wanted.to_ascii_lowercase()).or_insert(1);
            *number += 1;
            draft.id = format!("{wanted}-{number}");
        }
        let id = draft.id.clone();
        self.drafts.push(draft);
        id
    }
}

/// An id like the tool's own, whose end comes from `identity` and not from chance.
pub(crate) fn id_for(title: &str, identity: &str) -> String {
    let slug = Some(text::slug(title)).filter(|slug| !slug.is_empty());
    let digest = text::digest(text::one_line(identity).to_lowercase());
    format!("{}-{digest:.6}", slug.as_deref().unwrap_or("imported"))
}

/// Whether another tool's id will do as a file's name.
pub(crate) fn is_safe_id(id: &str) -> bool {
    let is_safe = |b: u8| b.is_ascii_alphanumeric() || b == b'-' || b == b'_';
    (1..=100).contains(&id.len()) && id.bytes().all(is_safe)
}

/// A record with this body. A long list is better written out whole than added item by item, each
/// of which has the document read anew.
pub(crate) fn record_of(body: &str) -> Doc {
    Doc::parse(&format!("{}\n{}\n", record::blank().text(), body.trim()))
}
