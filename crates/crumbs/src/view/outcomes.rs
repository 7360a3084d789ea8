//! What an operation did.

use crumbtrail_model::brief::Brief;
use crumbtrail_model::record::Ref;
use crumbtrail_model::text;
use crumbtrail_project::ops::{
    Changed, Forgotten, Initialised, ListedCard, Located, PlanChanged, Saved, Tidied,
};
use serde::Serialize;

use super::{BAD, Cell, FAINT, GOOD, NAME, NOTICE, PLAIN, Page, STRONG, View, capitalised, on};

#[derive(Serialize)]
pub struct Resumed {
    /// The goal's, if there is one.
    #[serde(rename = "ref")]
    reference: Option<Ref>,
    brief: String,
    #[serde(flatten)]
    parts: Brief,
}

impl Resumed {
    pub const NOTHING: &str = "Nothing to resume here: no open goal and no unsaved work.";

    pub fn new(parts: Brief, budget: usize) -> Self {
        let reference = parts
            .focus
            .as_ref()
            .map(|focus| focus.goal.reference.clone());
        Self {
            reference,
            brief: parts.text(budget),
            parts,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.brief.is_empty()
    }
}

impl View for Resumed {
    fn write(&self, page: &mut Page) {
        for (nth, line) in self.brief.lines().enumerate() {
            let (label, rest) = line.split_at(line.find(": ").map_or(line.len(), |at| at + 1));
            match label.trim_start() {
                _ if nth == 0 && self.reference.is_some() => page.line(&[(STRONG, line)]),
                "Next:" => page.line(&[(GOOD.bold(), label), (STRONG, rest)]),
                "Blocked:" | "last test run failed:" => page.line(&[(BAD, label), (PLAIN, rest)]),
                "Warning:" | "Changed by others:" => page.line(&[(NOTICE, label), (PLAIN, rest)]),
                _ => page.line(&[(NAME, label), (PLAIN, rest)]),
            }
        }
        if self.brief.is_empty() {
            page.message(Self::NOTHING);
        }
    }
}

impl View for Saved {
    fn write(&self, page: &mut Page) {
        let verb = if self.new_goal {
            "Started and saved "
        } else {
            "Saved "
        };
        let title = format!("\"{}\"", text::gist(&self.title, 100));
        let place = format!("{}, {}", on(self.branch.as_ref()), self.shelf.word());
        page.line(&[
            (PLAIN, verb),
            (STRONG, &title),
            (NAME, &format!(" ({})", self.reference)),
            (PLAIN, &place),
        ]);
        match self.next.as_str() {
            "" => page.message("It has no next action, which is what the next session needs most."),
            next => page.line(&[(GOOD, "Next: "), (PLAIN, &text::gist(next, 200))]),
        }
        for dead_end in &self.dead_ends {
            page.line(&[(PLAIN, "Ruled out: "), (NAME, &dead_end.to_string())]);
        }
        self.notices.iter().for_each(|notice| page.message(notice));
    }
}

impl View for PlanChanged {
    fn write(&self, page: &mut Page) {
        for step in &self.steps {
            page.line(&[
                (PLAIN, &capitalised(&step.summary)),
                (NAME, &format!(" ({})", step.reference)),
            ]);
        }
        let goal = &self.focus.goal;
        // New tasks are of no use to an agent without their ids.
        let is_new = |step: &crumbtrail_project::ops::Step| {
            step.reference == goal.reference && step.summary.starts_with("added")
        };
        let added_by = |task: &&crumbtrail_model::goal::Task| {
            self.steps.iter().any(|step| {
                is_new(step) || (task.added_by.is_some() && step.reference.item == task.added_by)
            })
        };
        page.table(
            "  ",
            goal.tasks
                .iter()
                .filter(added_by)
                .map(super::show::task_row),
        );
        let (done, all) = goal.progress();
        if goal.status.is_open() && all > 0 {
            page.line(&[(FAINT, &self.focus.status_line())]);
            if done == all && goal.open_detour().is_none() {
                page.message("All tasks are done. If the goal is met, finish it.");
            }
        }
        for title in &self.focus.waits_on {
            page.message(format!("It waits on \"{title}\"."));
        }
        self.notices.iter().for_each(|notice| page.message(notice));
    }
}

fn record_row(record: &Located) -> Vec<Cell> {
    vec![
        (FAINT, record.kind.noun().to_owned()),
        (PLAIN, record.file.clone()),
    ]
}

impl View for Changed {
    fn write(&self, page: &mut Page) {
        page.sentence(&self.summary);
        page.table("  ", self.records.iter().map(record_row));
    }
}

#[derive(Serialize)]
pub struct CardChanged {
    #[serde(skip)]
    pub verb: &'static str,
    #[serde(flatten)]
    pub card: ListedCard,
}

impl View for CardChanged {
    fn write(&self, page: &mut Page) {
        let card = &self.card.located;
        let what = format!(
            "{} the {} \"{}\"",
            self.verb,
            card.kind.noun(),
            text::gist(&card.title, 100)
        );
        let shelf = format!(", {}", card.shelf.word());
        page.line(&[
            (PLAIN, &what),
            (NAME, &format!(" ({})", card.reference)),
            (PLAIN, &shelf),
        ]);
        if self.card.trusted == Some(false) {
            page.message(
                "Agents get it as an order only after the user has run `crumbs rule trust`.",
            );
        }
    }
}

#[derive(Serialize)]
pub struct Trusted {
    pub trusted: Vec<ListedCard>,
}

impl View for Trusted {
    fn write(&self, page: &mut Page) {
        for rule in &self.trusted {
            page.line(&[
                (GOOD, "Accepted: "),
                (PLAIN, &text::one_line(&rule.card.line())),
            ]);
        }
        if self.trusted.is_empty() {
            page.message("No rule was waiting to be accepted.");
        }
    }
}

impl View for Forgotten {
    fn write(&self, page: &mut Page) {
        let counts = [
            (self.records.len(), "record"),
            (self.sessions.len(), "session"),
            (self.versions, "remembered version"),
        ];
        let counts: Vec<_> = counts
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|&(n, noun)| text::count(n, noun))
            .collect();
        let verb = if self.forgotten {
            "Forgot"
        } else {
            "Would forget"
        };
        match counts.is_empty() {
            true => page.sentence("there is nothing to forget"),
            false => page.sentence(&format!("{verb} {}", counts.join(", "))),
        }
        let sessions = self
            .sessions
            .iter()
            .map(|session| vec![(FAINT, "session".to_owned()), (PLAIN, session.to_string())]);
        page.table("  ", self.records.iter().map(record_row).chain(sessions));
        if self.in_git_history {
            page.line(&[(
                NOTICE,
                "Git history still holds it: Crumbtrail does not rewrite commits.",
            )]);
        }
        for copy in &self.other_copies {
            page.line(&[(NOTICE, "Another worktree has a copy: "), (PLAIN, copy)]);
        }
        if let Some(team) = &self.team {
            super::team::forgetting(page, team);
        }
    }
}

impl View for Initialised {
    fn write(&self, page: &mut Page) {
        let verb = if self.created { "Created" } else { "Kept" };
        page.sentence(&format!(
            "{verb} {} for \"{}\"",
            self.path.display(),
            self.name
        ));
        if let Some(instructions) = &self.instructions {
            instructions.write(page);
        }
        page.message(match self.private_plans {
            true => "New goals stay private; other new records go there.",
            false => "New records go there, unless you mark them --private.",
        });
        if self.merge_driver && self.marks.is_empty() {
            page.message("Commit it with your work. Git now merges records item by item.");
        }
        if !self.marks.is_empty() {
            page.message(format!(
                "Its settings have {} from the import, so no agent commits this project's records.",
                self.marks.join(" and ")
            ));
        }
        if self.private_records > 0 {
            let earlier = text::count(self.private_records, "record");
            page.message(format!(
                "Still private: {earlier}. `crumbs share REF...` or `crumbs share --all KIND` moves them."
            ));
        }
    }
}

#[derive(Serialize)]
pub struct Switched {
    pub project: String,
    pub on: bool,
    pub changed: bool,
}

impl View for Switched {
    fn write(&self, page: &mut Page) {
        let when = if self.changed { "now" } else { "already" };
        let state = if self.on { "on" } else { "off" };
        page.sentence(&format!(
            "Crumbtrail is {when} {state} for \"{}\"",
            self.project
        ));
        if !self.on {
            page.message("Nothing is recorded or told to agents here. What is stored stays; `crumbs forget --all` removes it.");
        }
    }
}

impl View for Tidied {
    fn write(&self, page: &mut Page) {
        let steps = self
            .steps
            .iter()
            .map(|step| vec![(PLAIN, step.file.clone()), (GOOD, step.action.clone())]);
        let refused = self.refused.iter().map(|step| {
            vec![
                (PLAIN, step.file.clone()),
                (BAD, format!("left alone: {}", step.action)),
            ]
        });
        page.table("", steps.chain(refused));
        match (self.steps.len(), self.written) {
            (0, _) => page.message("Nothing to tidy."),
            (_, true) => page.message("Done. `crumbs undo` takes it back."),
            (_, false) => page.message("This is a preview. `crumbs tidy --write` does it."),
        }
    }
}
