//! A plan in free text, and a place in it.

use std::cmp::Ordering;
use std::str::FromStr;

use crumbtrail_model::Status;
use crumbtrail_model::doc::Mark;
use crumbtrail_model::text;

use crate::markdown::{self, Entry, Line};

/// Nothing checks a stated total, so no more steps than this are made up to reach it.
const MAX_UNNAMED: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Steps {
    /// At least one.
    pub titles: Vec<String>,
    /// What the plan says besides.
    pub prose: String,
    /// The prose begins before the steps, and so can name them.
    is_introduced: bool,
}

impl Steps {
    /// A plan with fewer steps than `total` is filled up with numbered ones.
    pub fn parse(plan: &str, total: usize) -> Self {
        let listed: Vec<_> = plan.lines().flat_map(step_lines).collect();
        let entries = markdown::entries(&apart_from_remarks(&markdown::lines(&listed.join("\n"))));
        let is_introduced = entries.first().is_some_and(|entry| !entry.is_item);
        let (steps, prose): (Vec<_>, Vec<_>) = entries.into_iter().partition(|entry| entry.is_item);
        let mut titles: Vec<_> = steps
            .iter()
            .map(|step| text::one_line(&step.text))
            .collect();
        let prose: Vec<_> = prose.into_iter().map(|entry| entry.text).collect();
        let mut prose = prose.join("\n\n");
        if titles.is_empty() && prose.lines().count() == total {
            titles = std::mem::take(&mut prose)
                .lines()
                .map(text::one_line)
                .collect();
        }
        titles.retain(|title| !title.is_empty());
        let unnamed = titles.len() + 1..=total.clamp(1, MAX_UNNAMED);
        titles.extend(unnamed.map(|number| format!("Step {number}")));
        Self {
            titles,
            prose,
            is_introduced,
        }
    }

    /// A plan has no title of its own.
    pub fn title(&self) -> String {
        match self.prose.lines().next() {
            Some(first) if self.is_introduced => {
                text::gist(first.trim_matches(['#', ':', ' ']), 100)
            }
            _ => text::gist(&self.titles.join(", "), 100),
        }
    }

    /// Whether this plan, with `finished` steps done, goes on from an earlier one that had `titles`
    /// and `was_finished`. Plans for different work often share their routine steps, so one that
    /// leaves a step out and also falls back is a new one.
    pub fn continues(&self, finished: usize, titles: &[String], was_finished: usize) -> bool {
        let is_kept = |old: &String| self.titles.iter().any(|own| text::same_words(own, old));
        self.resembles(titles) && (finished >= was_finished || titles.iter().all(is_kept))
    }

    /// Half of the longer plan is in both.
    fn resembles(&self, titles: &[String]) -> bool {
        let is_shared = |own: &&String| titles.iter().any(|other| text::same_words(own, other));
        let named = |title: &&String| {
            title
                .strip_prefix("Step ")
                .is_none_or(|n| n.parse::<u32>().is_err())
        };
        let shared = self.titles.iter().filter(named).filter(is_shared).count();
        self.titles == titles || 2 * shared >= self.titles.len().max(titles.len())
    }
}

/// Puts a blank line between a step and a line that is not indented below it, which is a remark.
fn apart_from_remarks<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let (mut apart, mut in_step) = (Vec::new(), false);
    for &line in lines {
        if !line.is_indented() && !line.is_code {
            if in_step {
                apart.push(Line { text: "", ..line });
            }
            in_step = line.item().is_some();
        }
        apart.push(line);
    }
    apart
}

/// A line as list items, if it is `Step 2: …` or holds `1. … 2. …`.
fn step_lines(line: &str) -> Vec<String> {
    let labelled = line
        .strip_prefix("Step ")
        .and_then(|rest| rest.split_once([':', '.', ')']));
    if let Some((number, title)) = labelled.filter(|(number, _)| number.parse::<u32>().is_ok()) {
        return vec![format!("{number}. {title}")];
    }
    let (mut rest, mut lines) = (line, Vec::new());
    if line.starts_with("1. ") {
        while let Some(at) = rest.find(&format!(" {}. ", lines.len() + 2)) {
            lines.push(rest[..at].trim_end_matches([',', ';']).to_owned());
            rest = &rest[at + 1..];
        }
    }
    lines.push(rest.to_owned());
    lines
}

/// The items of `what_was_done`, which repeats those of the save before. Without bullets, each line
/// is one.
pub fn done_items(done: &str) -> Vec<String> {
    let items = |entry: Entry| {
        if entry.is_item {
            vec![entry.unwrapped()]
        } else {
            entry.text.lines().map(text::one_line).collect()
        }
    };
    let entries = markdown::entries(&markdown::lines(done)).into_iter();
    entries
        .flat_map(items)
        .filter(|item| !item.is_empty())
        .collect()
}

/// How the current step stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepStatus {
    InProgress,
    Done,
    Blocked,
}

impl StepStatus {
    pub const WORDS: [&str; 3] = ["in_progress", "done", "blocked"];

    pub fn word(self) -> &'static str {
        Self::WORDS[self as usize]
    }

    /// The checkbox of step `number` while the work is at step `current`.
    pub fn mark_of(self, number: usize, current: usize) -> Mark {
        match (number.cmp(&current), self) {
            (Ordering::Less, _) | (Ordering::Equal, Self::Done) => Mark::Done,
            (Ordering::Equal, _) => Mark::InProgress,
            (Ordering::Greater, _) => Mark::Pending,
        }
    }

    /// How many steps are done while the work is at step `current`.
    pub fn finished(self, current: usize) -> usize {
        current.saturating_sub(usize::from(self != Self::Done))
    }

    pub fn of_goal(self, current: usize, total: usize) -> Status {
        match self {
            Self::Blocked => Status::Blocked,
            Self::Done if current >= total => Status::Done,
            _ => Status::Active,
        }
    }
}

impl FromStr for StepStatus {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let all = [Self::InProgress, Self::Done, Self::Blocked];
        let known = all
            .into_iter()
            .find(|status| status.word().eq_ignore_ascii_case(word));
        known.ok_or_else(|| format!("`{word:.40}` is not one of: {}", Self::WORDS.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_is_read_however_its_steps_are_listed() {
        for plan in [
            "1. Schema\n2. Form",
            "1) Schema\n\n2) Form",
            "- [x] Schema\n- [ ] Form",
            "1. Schema, 2. Form",
            "Step 1: Schema\nStep 2: Form",
            "Schema\nForm",
        ] {
            assert_eq!(Steps::parse(plan, 2).titles, ["Schema", "Form"], "{plan}");
        }
    }

    #[test]
    fn finished_work_is_one_item_for_each_bullet_or_bare_line() {
        assert_eq!(
            done_items("schema\nform\n- a long\n  test"),
            ["schema", "form", "a long test"]
        );
    }

    #[test]
    fn a_line_after_a_step_is_a_remark_unless_it_is_indented() {
        let steps = Steps::parse("1. Schema\n   and seeds\n2. Form\nNote: use pnpm", 2);
        assert_eq!(steps.titles, ["Schema and seeds", "Form"]);
        assert_eq!(steps.prose, "Note: use pnpm");
        assert_eq!(steps.title(), "Schema and seeds, Form");
    }

    #[test]
    fn prose_is_kept_and_missing_steps_are_numbered() {
        let steps = Steps::parse("Gift cards:\n1. Schema", 3);
        assert_eq!(steps.titles, ["Schema", "Step 2", "Step 3"]);
        assert_eq!(steps.title(), "Gift cards");
        assert_eq!(Steps::parse("", usize::MAX).titles.len(), MAX_UNNAMED);
    }
}
