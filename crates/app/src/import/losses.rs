//! What an update takes out of a goal or a checkpoint.

use std::fmt;

use crumbtrail_model::text;
use crumbtrail_model::{Checkpoint, Doc, Goal, Kind};

const MAX_NAMED: usize = 3;

#[derive(Default)]
pub struct Losses {
    parts: Vec<String>,
    /// Nothing is left of a part, such as the tasks or the next action.
    pub empties_a_part: bool,
}

impl Losses {
    pub fn between(kind: Kind, before: &Doc, after: &Doc) -> Self {
        let mut losses = Self::default();
        match kind {
            Kind::Goal => {
                let [old, new] = [before, after].map(|doc| Goal::read("", doc));
                let is_kept = |id: &str, title: &str| {
                    new.task(id).is_some() || new.tasks.iter().any(|task| task.title == title)
                };
                let tasks = old
                    .tasks
                    .iter()
                    .filter(|task| !is_kept(&task.id, &task.title));
                losses.add("task", tasks.map(|task| &task.title), new.tasks.is_empty());
                let detours = old.detours.iter();
                let detours = detours.filter(|old| new.detours.iter().all(|new| new.id != old.id));
                losses.add(
                    "detour",
                    detours.map(|old| &old.title),
                    new.detours.is_empty(),
                );
                losses.of_list("completion condition", &old.criteria, &new.criteria);
            }
            Kind::Checkpoint => {
                let [old, new] = [before, after].map(Checkpoint::read);
                for (name, old, new) in [
                    ("next action", &old.next, &new.next),
                    ("direction", &old.direction, &new.direction),
                    ("open questions", &old.question, &new.question),
                ] {
                    if new.is_empty() && !old.is_empty() {
                        losses.parts.push(format!("its {name}"));
                        losses.empties_a_part = true;
                    }
                }
                losses.of_list("blocker", &old.blockers, &new.blockers);
                losses.of_list("done item", &old.done, &new.done);
            }
            _ => {}
        }
        losses
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    fn of_list(&mut self, noun: &str, old: &[String], new: &[String]) {
        let lost = old.iter().filter(|entry| !new.contains(entry));
        self.add(noun, lost, new.is_empty());
    }

    fn add<'a>(&mut self, noun: &str, lost: impl Iterator<Item = &'a String>, is_all: bool) {
        let mut names: Vec<_> = lost
            .map(|words| format!("\"{}\"", text::gist(words, 40)))
            .collect();
        if names.is_empty() {
            return;
        }
        let count = text::count(names.len(), noun);
        if names.len() > MAX_NAMED {
            names.splice(MAX_NAMED.., ["…".to_owned()]);
        }
        self.parts.push(format!("{count} ({})", names.join(", ")));
        self.empties_a_part |= is_all;
    }
}

impl fmt::Display for Losses {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.parts.join(", "))
    }
}
