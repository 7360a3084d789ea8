//! Free Markdown about some work, as a goal with its checkpoint, decisions and dead ends.

use std::collections::HashSet;
use std::path::Path;

use crumbtrail_model::plan::Plan;
use crumbtrail_model::{Card, Checkpoint, Goal, Kind, Ref, Status, record, text};

use super::checklist::{self, Task};
use super::outline::{self, Section, Topic};
use crate::markdown;
use crate::page::Page;
use crate::{CRITERIA, Draft, GOAL_LAYOUT, ImportBatch, OUTCOME, id_for, record_of};

/// Of each list but the tasks. `crumbs check` objects to a checkpoint with more done items.
const MAX_ENTRIES: usize = 40;
/// Of each text. The rest is in the note that keeps the file.
const MAX_BYTES: usize = 8000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// It says where unfinished work stands, even if all its boxes are ticked.
    HandOver,
    /// It is finished once all its tasks are.
    Plan,
    /// A plan whose prose was written beforehand, and says nothing of where the work stands.
    Checklist,
    /// A plan if it has tasks or a next step, and otherwise no work at all.
    Unknown,
}

pub struct Work<'a> {
    /// Of the goal.
    pub id: &'a str,
    /// The source's path, as users know it.
    pub name: &'a str,
    pub purpose: Purpose,
    /// Not empty. The first gives the title.
    pub pages: &'a [&'a Page],
    /// The id of the note that keeps the first page.
    pub original: &'a str,
}

impl Work<'_> {
    /// Adds the goal, if the pages make one, and the `notes` that keep their text.
    pub fn add_to(&self, batch: &mut ImportBatch, notes: Vec<Draft>) {
        let has_goal = self.add_goal(batch);
        for mut note in notes {
            // So that `forget` takes them with the goal.
            if has_goal && note.archived {
                note.doc.set("goal", self.id);
            }
            batch.push(note);
        }
    }

    fn add_goal(&self, batch: &mut ImportBatch) -> bool {
        let texts = self
            .pages
            .iter()
            .map(|page| outline::simplified(&page.body));
        let texts: Vec<_> = texts.collect();
        let sections = Sections(texts.iter().flat_map(|it| outline::sections(it)).collect());
        let (plan, next) = (sections.plan(self.purpose), sections.next());
        let is_work = match self.purpose {
            Purpose::HandOver | Purpose::Plan => true,
            Purpose::Checklist => !plan.is_empty(),
            Purpose::Unknown => !plan.is_empty() || !next.is_empty(),
        };
        let outcome = sections.first_text(Topic::Outcome);
        let title = title(&sections, &outcome).unwrap_or_else(|| self.name.to_owned());
        // A title like "[Brief Description]" shows that nobody has filled the template in.
        if !is_work || !says_something(&title) {
            return false;
        }
        let path = &self.pages[0].path;
        let doc = record_of(&format!("# {title}\n\n## Tasks\n{plan}"));
        let mut doc = Plan::open(self.id, doc).into_doc();
        doc.set_section(OUTCOME, &outcome, GOAL_LAYOUT);
        doc.set_entries(CRITERIA, &sections.criteria(), GOAL_LAYOUT);
        let read = Goal::read(self.id, &doc);
        let is_finished =
            !read.tasks.is_empty() && read.tasks.iter().all(|it| !it.status.is_open());
        let status = match self.purpose {
            Purpose::HandOver => Status::Active,
            _ if is_finished => Status::Done,
            Purpose::Checklist => read.status,
            Purpose::Plan | Purpose::Unknown => Status::Active,
        };
        doc.set("status", status.word());
        doc.set("source", self.name);
        let mut goal = Draft::new(Kind::Goal, self.id.to_owned(), doc, path);
        goal.owns_cards = true;
        let mut drafts = Vec::new();
        if self.purpose != Purpose::Checklist {
            let saved = self.checkpoint(&sections, next);
            batch.remark_if_unbriefed(&Goal { status, ..read }, &saved);
            goal.in_hand = status.is_open();
            let mut doc = record::blank();
            saved.write(&mut doc);
            let id = format!("{}-checkpoint", self.id);
            drafts.push(Draft::new(Kind::Checkpoint, id, doc, path));
            drafts.extend(self.cards(&sections, path));
        }
        for mut draft in [goal].into_iter().chain(drafts) {
            self.pages.iter().for_each(|page| page.protect(&mut draft));
            batch.push(draft);
        }
        true
    }

    fn checkpoint(&self, sections: &Sections, next: String) -> Checkpoint {
        let mut state = prose(&sections.latest(Topic::State));
        // With headings that are not known here, the opening is the best guess.
        if state.is_empty() && next.is_empty() {
            let unknown = sections.0.iter().filter(|it| it.topic.is_none());
            state = prose(&unknown.take_while(|it| !has_tasks(it)).collect::<Vec<_>>());
        }
        let source = format!("(From {}: {})", self.name, Ref::to(self.original));
        Checkpoint {
            goal: Some(self.id.to_owned()),
            next,
            direction: format!("{state}\n\n{source}").trim().to_owned(),
            blockers: entries(&sections.latest(Topic::Blockers)),
            question: prose(&sections.latest(Topic::Questions)),
            done: entries(&sections.about(Topic::Done).collect::<Vec<_>>()),
            ..Checkpoint::default()
        }
    }

    fn cards(&self, sections: &Sections, path: &Path) -> Vec<Draft> {
        let mut drafts = Vec::new();
        for (topic, kind) in [
            (Topic::Decisions, Kind::Decision),
            (Topic::DeadEnds, Kind::DeadEnd),
        ] {
            let mut seen = HashSet::new();
            let stated = sections.about(topic).flat_map(statements);
            let stated =
                stated.filter(|(text, _)| says_something(text) && seen.insert(text.clone()));
            for (text, reason) in stated.take(MAX_ENTRIES) {
                let id = id_for(&text, &format!("{} {} {text}", self.id, kind.noun()));
                let card = Card {
                    text: text::clip(&text, MAX_BYTES),
                    reason: text::clip(&reason, MAX_BYTES),
                    goal: Some(self.id.to_owned()),
                    ..Card::default()
                };
                drafts.push(Draft::card(kind, id, &card, path));
            }
        }
        // The brief has room for the newest few, and a list starts with what matters most.
        drafts.reverse();
        drafts
    }
}

struct Sections<'a>(Vec<Section<'a>>);

impl<'a> Sections<'a> {
    fn about(&self, topic: Topic) -> impl Iterator<Item = &Section<'a>> {
        self.0.iter().filter(move |it| it.topic == Some(topic))
    }

    /// In a log of sessions, those of the last session. One without a date counts as current.
    fn latest(&self, topic: Topic) -> Vec<&Section<'a>> {
        let age = |section: &Section| (section.date.is_none(), section.date);
        let heads = self.about(topic).filter(|it| !it.is_subsection);
        let latest = heads.map(age).max();
        let mut is_latest = false;
        let sections = self.about(topic).filter(|section| {
            if !section.is_subsection {
                is_latest = Some(age(section)) == latest;
            }
            is_latest
        });
        sections.collect()
    }

    /// Of the first current section that has any, with its subsections.
    fn first_text(&self, topic: Topic) -> String {
        let latest = self.latest(topic);
        let mut texts = latest.chunk_by(|_, next| next.is_subsection).map(prose);
        texts.find(|text| !text.is_empty()).unwrap_or_default()
    }

    fn next(&self) -> String {
        let latest = self.latest(Topic::Next);
        let mut tasks = latest.iter().flat_map(|it| checklist::split(&it.lines).0);
        match tasks.find(|task| task.mark.is_open()) {
            Some(task) => text::clip(&task.title, MAX_BYTES),
            None if latest.is_empty() => self.first_text(Topic::Remaining),
            None => self.first_text(Topic::Next),
        }
    }

    fn criteria(&self) -> Vec<String> {
        let lines = self
            .about(Topic::Criteria)
            .flat_map(|it| markdown::entries(&it.lines));
        let items = lines.filter(|entry| entry.is_item).take(MAX_ENTRIES);
        items.map(|it| text::gist(&it.text, MAX_BYTES)).collect()
    }

    /// The tasks as they stand in a goal's file, each list under its own heading.
    fn plan(&self, purpose: Purpose) -> String {
        let sections = || self.0.iter().filter(|it| it.topic != Some(Topic::Criteria));
        let by_checkbox = sections().any(has_tasks) || purpose == Purpose::HandOver;
        let mut plan = String::new();
        for section in sections() {
            let tasks: Vec<Task> = if by_checkbox {
                checklist::split(&section.lines).0
            } else {
                checklist::by_status(section)
            };
            let is_named_by_task = matches!(&tasks[..], [only] if only.title == section.heading);
            if !tasks.is_empty() && section.level > 1 && !is_named_by_task {
                plan += &format!("\n### {}\n", section.heading);
            }
            plan.extend(tasks.iter().map(|task| format!("\n{}\n", task.written())));
        }
        plan
    }
}

fn has_tasks(section: &Section) -> bool {
    let mut lines = section.lines.iter();
    lines.any(|line| checklist::checkbox(line).is_some())
}

/// The first heading, less words like "Task Plan:". If it has no others, the outcome.
fn title(sections: &Sections, outcome: &str) -> Option<String> {
    const GENERIC: &str = "task|tasks|plan|implementation|session|handoff|handover|hand|off|over|\
        md|notes|document|active|context|project|任务计划";
    let heading = sections.0.get(1).filter(|it| it.level == 1);
    let heading = heading.map_or("", |it| it.heading);
    let is_telling = |part: &&str| {
        let part = part.to_lowercase();
        let mut words = part.split(|c: char| !c.is_alphabetic());
        words.any(|word| !word.is_empty() && !GENERIC.split('|').any(|known| known == word))
    };
    let parted = heading.replace(" - ", "—");
    let parts: Vec<_> = parted.split([':', '：', '—', '–']).map(str::trim).collect();
    let telling: Vec<_> = parts.iter().copied().filter(is_telling).collect();
    let title = match (telling.len(), outcome.lines().next()) {
        (0, Some(line)) => line.trim_start_matches(['-', '*', ' ']).to_owned(),
        (count, _) if count == 0 || count == parts.len() => heading.to_owned(),
        _ => telling.join(": "),
    };
    Some(text::gist(&title, 120)).filter(|title| !title.is_empty())
}

/// Their text without its tasks. A subsection's heading is a line of it.
fn prose(sections: &[&Section]) -> String {
    let texts = sections.iter().filter_map(|section| {
        let text = markdown::join(&checklist::split(&section.lines).1);
        let is_headed = section.is_subsection || (section.topic.is_none() && section.level > 1);
        match text.trim() {
            text if !says_something(text) => None,
            text if is_headed => Some(format!(
                "{}:\n{text}",
                section.heading.trim_end_matches(':')
            )),
            text => Some(text.to_owned()),
        }
    });
    text::clip(&texts.collect::<Vec<_>>().join("\n\n"), MAX_BYTES)
}

/// Their items, table rows and paragraphs, without the tasks.
fn entries(sections: &[&Section]) -> Vec<String> {
    let stated = sections.iter().flat_map(|section| statements(section));
    let stated = stated.filter(|(text, _)| says_something(text));
    let line = |(text, more): (String, String)| {
        let joint = if more.is_empty() { "" } else { ": " };
        text::gist(&format!("{text}{joint}{more}"), MAX_BYTES)
    };
    stated.take(MAX_ENTRIES).map(line).collect()
}

/// What a section lists, each with what it says about that. A subsection is one such thing.
fn statements(section: &Section) -> Vec<(String, String)> {
    let lines = checklist::split(&section.lines).1;
    if section.is_subsection && !section.is_label() {
        let body = Some(markdown::join(&lines)).filter(|body| !body.is_empty());
        return Vec::from_iter(body.map(|body| (section.heading.to_owned(), body)));
    }
    let rows = markdown::table(&lines);
    let rows = rows.iter().skip(1).filter_map(|row| {
        // The first columns may only number or date the rows.
        let first = row
            .iter()
            .position(|cell| cell.contains(char::is_alphabetic))?;
        Some((row[first].to_owned(), row[first + 1..].join("; ")))
    });
    let mut entries = markdown::entries(&lines);
    // Beside a list, a paragraph only introduces it.
    let has_items = entries.iter().any(|entry| entry.is_item);
    entries.retain(|entry| {
        entry.is_item || !(has_items || entry.text.starts_with('|') || entry.text.ends_with(':'))
    });
    let entries = entries.iter().map(|it| (it.unwrapped(), String::new()));
    rows.chain(entries).collect()
}

/// Not "None yet", nor what a template has in brackets.
fn says_something(text: &str) -> bool {
    let words = text
        .trim_matches(|c: char| !c.is_alphanumeric())
        .to_lowercase();
    let is_placeholder = text.starts_with('[') && text.find(']') == Some(text.len() - 1);
    !is_placeholder
        && !matches!(
            words.as_str(),
            "" | "none" | "none yet" | "n/a" | "tbd" | "无"
        )
}
