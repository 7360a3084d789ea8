//! Finds the tasks in free Markdown.

use crumbtrail_model::doc::{self, Mark};
use crumbtrail_model::text;

use super::outline::{Section, label};
use crate::markdown::{self, Line};

pub struct Task {
    pub mark: Mark,
    pub title: String,
    /// The items below it, indented as if it were not.
    details: Vec<String>,
}

impl Task {
    fn new(mark: Mark, title: &str) -> Self {
        Self {
            mark,
            title: text::one_line(title),
            details: Vec::new(),
        }
    }

    /// As it stands in a goal's file. Spec Kit's `T001` is its id, so it can be reworded.
    pub fn written(&self) -> String {
        let first = self.title.split(' ').next().unwrap_or_default();
        let first = first.trim_matches(['*', ':', '[', ']']);
        let number = first
            .strip_prefix('T')
            .filter(|it| it.parse::<u16>().is_ok());
        let id = number
            .map(|number| format!(" ^t{number}"))
            .unwrap_or_default();
        let head = format!("- {} {}{id}", self.mark.checkbox(), self.title);
        [&[head], &self.details[..]].concat().join("\n")
    }
}

/// `- [x] Title` or `- [completed] Title`, at any depth.
pub fn checkbox<'a>(line: &Line<'a>) -> Option<(Mark, &'a str)> {
    let (mark, rest) = line.item()?;
    let spelled = || {
        let (word, title) = rest.strip_prefix('[')?.split_once("] ")?;
        Some((status(word)?, title))
    };
    let marked = mark.map(|mark| (mark, rest));
    marked.or_else(|| doc::checkbox(rest)).or_else(spelled)
}

/// What a status such as `**in progress** (since Monday)` or `✅` means.
fn status(spelled: &str) -> Option<Mark> {
    const STATUSES: [(Mark, &str); 4] = [
        (Mark::Done, "done|complete|completed|finished|已完成|完成"),
        (Mark::InProgress, "in progress|doing|wip|进行中"),
        (
            Mark::Pending,
            "pending|todo|to do|not started|planned|blocked|待开始|未开始",
        ),
        (Mark::Dropped, "skipped|dropped|cancelled|canceled"),
    ];
    let words = spelled.to_lowercase();
    let words = text::one_line(&words.replace(|c: char| !c.is_alphanumeric(), " ")) + " ";
    let starts = |known: &str| {
        words
            .strip_prefix(known)
            .is_some_and(|it| it.starts_with(' '))
    };
    let found = STATUSES.iter().find(|(_, all)| all.split('|').any(starts));
    let ticked = spelled.trim().starts_with('✅').then_some(Mark::Done);
    found.map(|&(mark, _)| mark).or(ticked)
}

/// The checkboxes that are not inside another, and the lines that belong to none.
pub fn split<'a>(lines: &[Line<'a>]) -> (Vec<Task>, Vec<Line<'a>>) {
    let (mut tasks, mut prose) = (Vec::<Task>::new(), Vec::new());
    // Of the task that is being read.
    let mut margin: Option<usize> = None;
    let mut after_gap = false;
    for line in lines {
        let content = line.text.trim();
        let blanks = line.text.chars().take_while(|c| c.is_whitespace());
        let indent: usize = blanks.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let inside = margin.filter(|margin| indent >= margin + 2);
        match (tasks.last_mut(), inside, checkbox(line)) {
            _ if line.is_blank() => prose.push(*line),
            (Some(task), Some(margin), _) => {
                let is_text = !line.is_code && line.item().is_none();
                if is_text && !after_gap && task.details.is_empty() {
                    task.title.extend([" ", content]);
                } else if line.item().is_some() {
                    let indent = (indent - margin).min(16);
                    task.details.push(format!("{:indent$}{content}", ""));
                }
            }
            (.., Some((mark, title))) => {
                tasks.push(Task::new(mark, title));
                margin = Some(indent);
            }
            _ => {
                prose.push(*line);
                margin = None;
            }
        }
        after_gap = line.is_blank();
    }
    tasks.retain(|task| !task.title.is_empty());
    (tasks, prose)
}

/// For a plan without checkboxes: the rows of a table with a column "Status", or else the
/// section itself if a line gives its status.
pub fn by_status(section: &Section) -> Vec<Task> {
    let is_status = |name: &str| {
        let name = name.trim_matches('*');
        name.eq_ignore_ascii_case("status") || name == "状态"
    };
    let rows = markdown::table(&section.lines);
    if let Some((header, rows)) = rows.split_first()
        && let Some(column) = header.iter().position(|name| is_status(name))
    {
        let task = |row: &Vec<&str>| {
            let mut cells = row.clone();
            let mark = status(row.get(column)?)?;
            cells.remove(column);
            cells.retain(|cell| !cell.is_empty());
            Some(Task::new(mark, &cells.join(": ")))
        };
        return rows.iter().filter_map(task).collect();
    }
    let stated = section.lines.iter().find_map(|line| {
        let text = line.item().map_or(line.text, |(_, text)| text);
        label(&Line { text, ..*line }).filter(|(name, _)| is_status(name))
    });
    let mark = stated.and_then(|(_, word)| status(word));
    let task = mark
        .filter(|_| section.level > 1)
        .map(|mark| Task::new(mark, section.heading));
    task.into_iter().collect()
}
