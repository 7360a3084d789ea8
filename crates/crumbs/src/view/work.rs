//! What a save, or a change to a plan or a card, did.

use crumbtrail_model::goal::Task;
use crumbtrail_model::text;
use crumbtrail_work::{ListedCard, PlanChanged, Saved, Step};
use serde::Serialize;

use super::{FAINT, GOOD, NAME, PLAIN, Page, STRONG, View, capitalised, on};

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
            page.line(&[(PLAIN, "Dead end: "), (NAME, &dead_end.to_string())]);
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
        let is_new =
            |step: &Step| step.reference == goal.reference && step.summary.starts_with("added");
        let added_by = |task: &&Task| {
            self.steps.iter().any(|step| {
                is_new(step) || (task.added_by.is_some() && step.reference.item == task.added_by)
            })
        };
        page.table(
            "  ",
            goal.tasks
                .iter()
                .filter(added_by)
                .map(super::lists::task_row),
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

impl View for crumbtrail_app::KeptAsSession {
    fn write(&self, page: &mut Page) {
        let with = self
            .goal
            .as_ref()
            .map(|goal| format!(", with {goal}"))
            .unwrap_or_default();
        page.sentence(&format!("kept as the session {}{with}", self.reference));
        page.message(
            "The next brief quotes it. For a checkpoint too, see `crumbs capture --help`.",
        );
    }
}
