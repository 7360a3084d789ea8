//! Goals and their plans, as read from Markdown. [`crate::plan`] changes them.

use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::doc::{Doc, Item, Mark, Problem, Section};
use crate::record::Ref;
use crate::text;

pub const OUTCOME: Section = Section(&["Outcome"]);
pub(crate) const CRITERIA: Section = Section(&["Done when", "Completion criteria", "Criteria"]);
pub(crate) const TASKS: Section = Section(&["Tasks", "Task list", "To do", "Todo"]);
pub(crate) const DETOURS: Section = Section(&["Detours"]);
pub(crate) const LAYOUT: &[Section] = &[OUTCOME, CRITERIA, TASKS, DETOURS];

#[derive(Debug, thiserror::Error)]
#[error("`{typed}` is not one of: {}", known.join(", "))]
pub struct UnknownWord {
    typed: String,
    known: &'static [&'static str],
}

/// An enum that people type: read in any letter case, with `-`, `_` or a space between words.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $word:literal $(| $alias:literal)*,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "&str")]
        pub enum $name { $($variant,)+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)+];
            pub const WORDS: &[&str] = &[$($word,)+];

            pub fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl FromStr for $name {
            type Err = UnknownWord;

            fn from_str(typed: &str) -> Result<Self, UnknownWord> {
                match typed.trim().to_lowercase().replace(['_', ' '], "-").as_str() {
                    $($word $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err(UnknownWord { typed: typed.to_owned(), known: Self::WORDS }),
                }
            }
        }

        impl TryFrom<String> for $name {
            type Error = UnknownWord;

            fn try_from(typed: String) -> Result<Self, UnknownWord> {
                typed.parse()
            }
        }

        impl From<$name> for &str {
            fn from(value: $name) -> Self {
                value.word()
            }
        }
    };
}

words! {
    /// Ordered by how far along a goal is, which settles merges.
    Status {
        Planned = "planned" | "todo",
        Paused = "paused",
        Active = "active" | "in-progress",
        Blocked = "blocked",
        Dropped = "dropped" | "cancelled" | "canceled",
        Done = "done" | "finished" | "complete" | "completed",
        Deployed = "deployed",
        Archived = "archived",
    }
}

words! {
    Gate {
        Implementation = "implementation",
        Tests = "tests",
        Review = "review",
        Deploy = "deploy",
    }
}

words! {
    GateState {
        NotStarted = "not-started",
        InProgress = "in-progress",
        Done = "done",
        Failing = "failing",
        Blocked = "blocked",
    }
}

words! {
    /// How a detour ended.
    Ending {
        Merge = "merge" | "merge-back" | "merged-back",
        Return = "return" | "returned",
        Recalibrate = "recalibrate" | "recalibrated",
    }
}

impl Status {
    pub fn is_open(self) -> bool {
        self <= Self::Blocked
    }
}

impl Gate {
    pub(crate) fn key(self) -> String {
        format!("gate_{}", self.word())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Goal {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub title: String,
    pub status: Status,
    pub outcome: String,
    pub criteria: Vec<String>,
    pub milestone: Option<String>,
    pub deployment: Option<String>,
    /// Why it was dropped, paused or blocked.
    pub reason: Option<String>,
    pub gates: std::collections::BTreeMap<Gate, GateState>,
    /// The goals that it waits on.
    pub after: Vec<Ref>,
    pub created: Option<Timestamp>,
    pub tasks: Vec<Task>,
    pub detours: Vec<Detour>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Task {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub id: String,
    pub title: String,
    pub status: Mark,
    pub summary: Option<String>,
    pub files: Vec<String>,
    /// The tasks and goals that it waits on.
    pub after: Vec<Ref>,
    pub commits: Vec<String>,
    pub tests: Option<String>,
    pub reason: Option<String>,
    /// The detour that added it.
    pub added_by: Option<String>,
    /// The detour that dropped it.
    pub dropped_by: Option<String>,
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Detour {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub id: String,
    pub title: String,
    pub reason: Option<String>,
    /// The task that it left from.
    pub from: Option<String>,
    /// `None` while it is open.
    pub ending: Option<Ending>,
    pub line: usize,
}

impl Goal {
    pub fn read(id: &str, doc: &Doc) -> Self {
        let key = |name| doc.get(name).map(str::to_owned);
        let (task_items, detour_items) = (task_items(doc), detour_items(doc));
        let task_ids = item_ids(id, 't', &task_items);
        let tasks = task_items.iter().zip(&task_ids);
        let tasks: Vec<_> = tasks.map(|(i, own)| task(id, own, i, &task_ids)).collect();
        let detours = detour_items.iter().zip(item_ids(id, 'd', &detour_items));
        let implied = if tasks.iter().any(|task| task.status != Mark::Pending) {
            Status::Active
        } else {
            Status::Planned
        };
        let gate = |&gate: &Gate| Some((gate, doc.get(&gate.key())?.parse().ok()?));
        Self {
            reference: Ref::to(id),
            title: doc.title().or(doc.get("title")).unwrap_or(id).to_owned(),
            status: (doc.get("status").and_then(|s| s.parse().ok())).unwrap_or(implied),
            outcome: doc.section(OUTCOME),
            criteria: doc.entries(CRITERIA),
            milestone: key("milestone"),
            deployment: key("deployment"),
            reason: key("reason"),
            gates: Gate::ALL.iter().filter_map(gate).collect(),
            after: doc.list("after").iter().map(|r| Ref::typed(r)).collect(),
            created: doc.get("created").and_then(text::parse_time),
            tasks,
            detours: detours.map(|(item, own)| detour(id, own, item)).collect(),
        }
    }

    /// Its texts, apart from the title.
    pub fn statements(&self) -> Vec<String> {
        let tasks = self
            .tasks
            .iter()
            .flat_map(|task| [&task.title].into_iter().chain(&task.summary));
        let detours = self
            .detours
            .iter()
            .flat_map(|detour| [&detour.title].into_iter().chain(&detour.reason));
        let own = [&self.outcome]
            .into_iter()
            .chain(&self.criteria)
            .chain(&self.reason);
        own.chain(tasks)
            .chain(detours)
            .filter(|text| !text.is_empty())
            .cloned()
            .collect()
    }

    pub fn id(&self) -> &str {
        &self.reference.id
    }

    pub fn task(&self, id: &str) -> Option<&Task> {
        self.tasks.iter().find(|task| task.id == id)
    }

    /// A merge can leave two tasks in progress; the first counts.
    pub fn current_task(&self) -> Option<&Task> {
        self.tasks.iter().find(|t| t.status == Mark::InProgress)
    }

    /// The first pending task that waits on nothing. `is_open` judges refs to other goals.
    pub fn next_task(&self, is_open: &dyn Fn(&Ref) -> bool) -> Option<&Task> {
        let mut pending = self.tasks.iter().filter(|t| t.status == Mark::Pending);
        pending.find(|task| self.awaited(task, is_open).is_none())
    }

    /// The first unfinished thing that `task` waits on.
    pub fn awaited<'a>(&self, task: &'a Task, is_open: &dyn Fn(&Ref) -> bool) -> Option<&'a Ref> {
        task.after.iter().find(|other| match &other.item {
            Some(item) if other.id == self.id() => {
                self.task(item).is_some_and(|task| task.status.is_open())
            }
            _ => is_open(other),
        })
    }

    pub fn open_detour(&self) -> Option<&Detour> {
        self.detours.iter().find(|detour| detour.ending.is_none())
    }

    /// Tasks done, and tasks not dropped.
    pub fn progress(&self) -> (usize, usize) {
        let with = |mark| self.tasks.iter().filter(|t| t.status == mark).count();
        (with(Mark::Done), self.tasks.len() - with(Mark::Dropped))
    }

    /// The place of `task` among those not dropped, from 1.
    pub fn position(&self, task: &Task) -> usize {
        let before = self.tasks.iter().take_while(|other| other.id != task.id);
        before.filter(|other| other.status != Mark::Dropped).count() + 1
    }
}

/// The checkboxes under "Tasks", and under headings like "Phase 2" beside it. In a file without
/// "Tasks", those that are nothing else.
pub(crate) fn task_items(doc: &Doc) -> Vec<Item> {
    const PARTS: [&str; 8] = [
        "task",
        "phase",
        "step",
        "stage",
        "part",
        "milestone",
        "sprint",
        "later",
    ];
    let is_part = |name: &str| {
        let name = name.to_lowercase();
        let mut words = name.split(|c: char| !c.is_alphabetic());
        TASKS.0.iter().any(|known| text::same_words(known, &name))
            || words.any(|word| PARTS.contains(&word.trim_end_matches('s')))
    };
    let spans = doc.spans_named(is_part).into_iter();
    let mut items: Vec<_> = spans.flat_map(|span| doc.items_in(span)).collect();
    if doc.spans(TASKS).is_empty() {
        let loose = doc.outside(&[CRITERIA, DETOURS, OUTCOME]);
        items = doc.items_in(doc.body_start()..doc.len());
        items.retain(|item| loose.binary_search(&item.lines.start).is_ok());
    }
    items.retain(|item| item.mark.is_some());
    items
}

pub(crate) fn detour_items(doc: &Doc) -> Vec<Item> {
    let mut items = doc.items(DETOURS);
    items.retain(|item| item.mark.is_some());
    items
}

/// The id of each item. One typed without an id, or with a copy of another's, gets an id derived
/// from its title: it has a ref before the next write stores it, and two branches that both store
/// it agree.
pub(crate) fn item_ids(goal: &str, prefix: char, items: &[Item]) -> Vec<String> {
    let mut taken = std::collections::HashSet::new();
    let written: Vec<_> = items
        .iter()
        .map(|item| item.id.clone().filter(|id| taken.insert(id.clone())))
        .collect();
    let ids = written.into_iter().zip(items).map(|(written, item)| {
        written.unwrap_or_else(|| {
            let mut seed = text::digest(format!("{goal}/{}", item.title));
            // Five digits make a million ids, and a file can have more items than that.
            let digits = if taken.len() < 500_000 { 5 } else { 10 };
            while !taken.insert(format!("{prefix}{}", &seed[..digits])) {
                seed = text::digest(format!("{seed}{}", item.lines.start));
            }
            format!("{prefix}{}", &seed[..digits])
        })
    });
    ids.collect()
}

fn detail(item: &Item, key: &str) -> Option<String> {
    let value = item.detail(key).filter(|value| !value.is_empty());
    value.map(str::to_owned)
}

fn item_link(item: &Item, key: &str) -> Option<String> {
    detail(item, key).map(|typed| Ref::typed(&typed).id)
}

fn task(goal: &str, id: &str, item: &Item, siblings: &[String]) -> Task {
    let awaited = |typed: &String| match Ref::typed(typed) {
        Ref { id, item: None } if siblings.contains(&id) => Ref::to_item(goal, &id),
        other => other,
    };
    Task {
        reference: Ref::to_item(goal, id),
        id: id.to_owned(),
        title: item.title.clone(),
        status: item.mark.unwrap_or(Mark::Pending),
        summary: detail(item, "summary"),
        files: item.detail_list("files"),
        after: item.detail_list("after").iter().map(awaited).collect(),
        commits: item.detail_list("commits"),
        tests: detail(item, "tests"),
        reason: detail(item, "reason"),
        added_by: item_link(item, "added by"),
        dropped_by: item_link(item, "dropped by"),
        started: item.detail("started").and_then(text::parse_time),
        finished: item.detail("finished").and_then(text::parse_time),
        line: item.lines.start + 1,
    }
}

fn detour(goal: &str, id: String, item: &Item) -> Detour {
    let stated = item.detail("ending").and_then(|e| e.parse().ok());
    let ticked = item.mark.is_some_and(|mark| !mark.is_open());
    Detour {
        reference: Ref::to_item(goal, &id),
        id,
        title: item.title.clone(),
        reason: detail(item, "reason"),
        from: item_link(item, "from"),
        ending: ticked.then(|| stated.unwrap_or(Ending::Merge)),
        line: item.lines.start + 1,
    }
}

pub(crate) fn problems(doc: &Doc) -> Vec<Problem> {
    fn check<T: FromStr<Err = UnknownWord>>(doc: &Doc, key: &str) -> Option<Problem> {
        let error = doc.get(key)?.parse::<T>().err()?;
        Some(Problem::at(doc.key_line(key), format!("{key}: {error}")))
    }
    let gates = Gate::ALL.iter().map(|g| check::<GateState>(doc, &g.key()));
    let all = [check::<Status>(doc, "status")].into_iter().chain(gates);
    all.flatten().collect()
}

#[test]
fn ids_do_not_run_out_however_many_tasks_fit_in_a_file() {
    let item = task_items(&Doc::parse("- [ ]")).remove(0);
    let on_line = |line| {
        let mut item = item.clone();
        item.lines = line..line + 1;
        item
    };
    let items: Vec<_> = (0..=1 << 20).map(on_line).collect();
    assert_eq!(item_ids("goal", 't', &items).len(), items.len());
}
