//! A plan's tasks and detours, in our spelling.

use crumbtrail_model::doc::Mark;
use crumbtrail_model::goal::Ending;
use crumbtrail_model::text;

use super::items::{self, Item, Page, Piece};
use crate::{markdown, time};

/// States of a task that is begun, but is not the one being worked on.
const ASIDE: [&str; 4] = [
    "with a helper",
    "waiting on you",
    "waiting on someone",
    "checked",
];

/// The body of a goal's record. What it is made of is taken from `page`.
pub fn body(title: &str, page: &mut Page) -> String {
    let mut body = format!("# {}\n\n## Tasks\n", text::one_line(title));
    let mut lines = Vec::new();
    for block in page
        .blocks
        .iter_mut()
        .filter(|block| block.level == 2 && block.is("Tasks"))
    {
        lines.append(&mut block.lines);
    }
    let mut pieces = items::pieces(&lines, |item| item.mark.is_some());
    let tasks = pieces.iter_mut().filter_map(|piece| match piece {
        Piece::Item(task) => Some(task),
        Piece::Other(_) => None,
    });
    items::number(tasks, 't');
    let (mut aside, mut after_task) = (String::new(), true);
    for piece in pieces {
        match piece {
            Piece::Other(line) => {
                body.extend([if after_task { "\n" } else { "" }, line.text, "\n"]);
                after_task = false;
            }
            Piece::Item(mut task) => {
                let list = if set_aside(&mut task) {
                    &mut aside
                } else {
                    &mut body
                };
                list.push_str(&written(&respelled(task)));
                after_task = true;
            }
        }
    }
    body += &aside;
    let detours = detours(page);
    if !detours.is_empty() {
        body += "\n## Detours\n";
        body.extend(detours.iter().map(written));
    }
    markdown::join(&markdown::lines(&body))
}

/// Only one task can be in progress here, so one that waits is pending again, behind the others.
fn set_aside(task: &mut Item) -> bool {
    let state = task.details.iter().find(|(key, _)| key == "state");
    let state = state.map(|(_, state)| state.to_lowercase());
    let is_aside =
        |state: &String| task.mark == Some(Mark::InProgress) && ASIDE.contains(&state.as_str());
    let Some(state) = state.filter(is_aside) else {
        return false;
    };
    task.mark = Some(Mark::Pending);
    task.details.push(("reason".to_owned(), state));
    true
}

fn respelled(mut task: Item) -> Item {
    for (key, value) in &mut task.details {
        match key.as_str() {
            "code" => "files".clone_into(key),
            "commits" => *value = value.split_whitespace().collect::<Vec<_>>().join(", "),
            "added by" | "dropped by" => *value = own_id(value),
            "started" | "finished" => {
                if let Ok(at) = time::parse(value) {
                    *value = text::stamp(at);
                }
            }
            _ => {}
        }
    }
    task
}

/// Our ids start with a letter.
fn own_id(id: &str) -> String {
    let id = id.trim_start_matches('^');
    let is_number = id.starts_with(|c: char| c.is_ascii_digit());
    format!("{}{id}", if is_number { "n" } else { "" })
}

fn detours(page: &mut Page) -> Vec<Item> {
    let mut detours = Vec::new();
    for block in page.blocks.iter_mut().filter(|block| block.level == 2) {
        let heading = block.heading.split_once(':');
        let Some((_, title)) = heading.filter(|(word, _)| text::same_words(word, "Detour")) else {
            continue;
        };
        let (title, id) = items::split_id(title.trim());
        let mut detour = Item {
            mark: Some(Mark::InProgress),
            text: title.to_owned(),
            id,
            ..Item::default()
        };
        block.lines.retain(|line| {
            items::detail(line)
                .map(|detail| detour.details.push(detail))
                .is_none()
        });
        if let Some(task) = detour.take("branched from") {
            detour.details.push(("from".to_owned(), own_id(&task)));
        }
        match detour
            .take("status")
            .map(|status| (status.parse::<Ending>(), status))
        {
            Some((Ok(ending), _)) => {
                detour.mark = Some(Mark::Done);
                detour
                    .details
                    .push(("ending".to_owned(), ending.word().to_owned()));
            }
            Some((_, status)) if !text::same_words(&status, "open") => {
                detour.details.push(("status".to_owned(), status));
            }
            _ => {}
        }
        detours.push(detour);
    }
    items::number(&mut detours, 'd');
    detours
}

/// An item with a blank line before it.
fn written(item: &Item) -> String {
    let checkbox = item.mark.unwrap_or(Mark::Pending).checkbox();
    let id = own_id(item.id.as_deref().unwrap_or_default());
    let mut text = format!("\n- {checkbox} {} ^{id}\n", item.text);
    for (key, value) in &item.details {
        text += &format!("  - {key}: {value}\n");
    }
    let rest = item.rest.join("\n");
    for line in markdown::lines(&rest) {
        // Bare words would be read as more of the line above.
        text += &if line.is_code || line.item().is_some() {
            format!("{}\n", line.text)
        } else {
            format!("  - note: {}\n", line.text.trim())
        };
    }
    text
}
