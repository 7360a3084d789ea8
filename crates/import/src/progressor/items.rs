//! The line grammar that all of Progressor's files share.

use crumbtrail_model::doc::Mark;

use crate::markdown::{self, Block, Line};

#[derive(Clone, Debug, Default)]
pub struct Item {
    pub mark: Option<Mark>,
    pub text: String,
    pub id: Option<String>,
    /// With their keys in lower case.
    pub details: Vec<(String, String)>,
    /// The other lines below it.
    pub rest: Vec<String>,
}

/// A part of a section.
pub enum Piece<'a> {
    Item(Item),
    Other(Line<'a>),
}

impl Item {
    /// Removes the first detail called `key`.
    pub fn take(&mut self, key: &str) -> Option<String> {
        let at = self.details.iter().position(|(own, _)| own == key)?;
        Some(self.details.remove(at).1)
    }

    /// The lines below it that are not details.
    pub fn below(&self) -> Option<String> {
        let lines: Vec<_> = self.rest.iter().map(|line| line.trim()).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

/// The words of an item or heading, and the id at their end.
pub fn split_id(text: &str) -> (&str, Option<String>) {
    let is_id =
        |id: &str| id.starts_with(|c: char| c.is_ascii_alphanumeric()) && crate::is_safe_id(id);
    match text.trim_end().rsplit_once('^') {
        Some((words, id)) if words.ends_with([' ', '\t']) && is_id(id) => {
            (words.trim_end(), Some(id.to_owned()))
        }
        _ => (text.trim_end(), None),
    }
}

pub fn detail(line: &Line) -> Option<(String, String)> {
    let (None, text) = line.item()? else {
        return None;
    };
    let (key, value) = text.split_once(':')?;
    let is_key = key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ')
        && !value.starts_with("//");
    is_key.then(|| (key.trim().to_lowercase(), value.trim().to_owned()))
}

/// The items of `lines` that `is_wanted`, among the other lines.
pub fn pieces<'a>(lines: &[Line<'a>], is_wanted: impl Fn(&Item) -> bool) -> Vec<Piece<'a>> {
    let mut pieces = Vec::new();
    let mut lines = lines.iter().peekable();
    while let Some(line) = lines.next() {
        let head = if line.is_indented() {
            None
        } else {
            line.item()
        };
        let head = head.map(|(mark, text)| {
            let (text, id) = split_id(text);
            let text = text.to_owned();
            Item {
                mark,
                text,
                id,
                ..Item::default()
            }
        });
        let Some(mut item) = head.filter(&is_wanted) else {
            pieces.push(Piece::Other(*line));
            continue;
        };
        // The tool ends an item at a blank line, but an editor may have put one before a detail.
        let is_below = |line: &&Line| {
            line.text.starts_with([' ', '\t']) && (line.is_indented() || line.item().is_none())
        };
        while let Some(line) = lines.next_if(|line| line.is_blank() || is_below(line)) {
            match detail(line) {
                Some(detail) => item.details.push(detail),
                None if line.is_blank() => {}
                None => item.rest.push(line.text.trim_end().to_owned()),
            }
        }
        pieces.push(Piece::Item(item));
    }
    pieces
}

/// Gives each item without an id, or with another's, the next one after `prefix` and the highest.
pub fn number<'i>(items: impl IntoIterator<Item = &'i mut Item>, prefix: char) {
    let items: Vec<_> = items.into_iter().collect();
    let numbers = items
        .iter()
        .filter_map(|item| item.id.as_ref()?.strip_prefix(prefix)?.parse::<u32>().ok());
    let mut highest = u64::from(numbers.max().unwrap_or(0));
    let mut taken = std::collections::HashSet::new();
    for item in items {
        if !item.id.clone().is_some_and(|id| taken.insert(id)) {
            highest += 1;
            item.id = Some(format!("{prefix}{highest}"));
        }
    }
}

/// A file, from which what is understood is taken until only the rest is left.
pub struct Page<'a> {
    pub blocks: Vec<Block<'a>>,
}

impl<'a> Page<'a> {
    pub fn parse(text: &'a str) -> Self {
        let blocks = markdown::blocks(&markdown::lines(text), 2);
        Self { blocks }
    }

    pub fn take_items(&mut self, section: &str, is_wanted: impl Fn(&Item) -> bool) -> Vec<Item> {
        let mut items = Vec::new();
        for block in self.blocks.iter_mut().filter(|block| block.is(section)) {
            for piece in pieces(&std::mem::take(&mut block.lines), &is_wanted) {
                match piece {
                    Piece::Item(item) => items.push(item),
                    Piece::Other(line) => block.lines.push(line),
                }
            }
        }
        items
    }

    /// What has not been taken, under its headings.
    pub fn rest(&self) -> String {
        let parts = self.blocks.iter().filter(|block| !block.body().is_empty());
        let parts = parts.map(|block| match block.level {
            2 => format!("{}:\n\n{}", block.heading, block.body()),
            _ => block.body(),
        });
        parts.collect::<Vec<_>>().join("\n\n")
    }
}
