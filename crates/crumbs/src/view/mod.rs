//! Results as text, for the command line and the MCP server alike.

mod answers;
mod brief;
mod import;
mod lists;
pub mod notes;
mod project;
mod recall;
mod show;
mod sync;
pub mod team;
mod turns;
mod upkeep;
mod work;

use anstyle::{AnsiColor, Style};
use crumbtrail_model::{mask, text};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

pub use brief::Resumed;
pub use import::Imports;
pub use lists::{Cards, Findings, Goals, Log, Projects, Tasks};
pub use project::Switched;
pub use recall::{Hits, Returned};
pub use work::{CardChanged, Trusted};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const NAME: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTICE: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// A result. Its JSON is what it serialises to.
pub trait View: Serialize {
    fn write(&self, page: &mut Page);
}

/// Text in a style. Whatever it held, it cannot steer the terminal or show a secret.
pub fn styled(style: Style, raw: &str) -> String {
    format!("{style}{}{style:#}", mask::printable(raw))
}

/// A table's cell.
pub type Cell = (Style, String);

#[derive(Debug, Default)]
pub struct Page {
    text: String,
    messages: Vec<String>,
}

impl Page {
    pub fn line(&mut self, parts: &[(Style, &str)]) {
        self.text
            .extend(parts.iter().map(|&(style, part)| styled(style, part)));
        self.text.push('\n');
    }

    /// A sentence that an operation wrote as a phrase.
    pub fn sentence(&mut self, phrase: &str) {
        self.line(&[(PLAIN, &capitalised(phrase))]);
    }

    /// Rows with their columns aligned. A column that is empty throughout takes no room.
    pub fn table(&mut self, indent: &str, rows: impl IntoIterator<Item = Vec<Cell>>) {
        let clean = |(style, cell): Cell| (style, text::one_line(&mask::mask(&cell)));
        let rows: Vec<Vec<Cell>> = rows
            .into_iter()
            .map(|row| row.into_iter().map(clean).collect())
            .collect();
        let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
        for row in &rows {
            for (width, (_, cell)) in widths.iter_mut().zip(row) {
                *width = cell.width().max(*width);
            }
        }
        for row in &rows {
            self.text.push_str(indent);
            let mut gap = 0;
            for ((style, cell), &width) in row.iter().zip(&widths).filter(|(_, width)| **width > 0)
            {
                if !cell.is_empty() {
                    self.text += &" ".repeat(std::mem::take(&mut gap));
                    self.text += &styled(*style, cell);
                }
                gap += width - cell.width() + 2;
            }
            self.text.push('\n');
        }
    }

    /// A label with its values beside it, each of which may have many lines.
    pub fn field<S: AsRef<str>>(&mut self, label: &str, values: impl IntoIterator<Item = S>) {
        let mut label = label;
        for value in values {
            for line in mask::printable(value.as_ref()).lines() {
                self.line(&[
                    (FAINT, &format!("  {:<13}", std::mem::take(&mut label))),
                    (PLAIN, line),
                ]);
            }
        }
    }

    pub fn heading(&mut self, heading: &str) {
        self.text.push('\n');
        self.line(&[(STRONG, heading)]);
    }

    /// Something to say that is not the result.
    pub fn message(&mut self, message: impl Into<String>) {
        self.messages.push(message.into());
    }

    pub fn messages(&self) -> &[String] {
        &self.messages
    }

    pub fn coloured(&self) -> &str {
        &self.text
    }

    /// The result and the messages, without colour.
    pub fn plain(&self) -> String {
        let messages = self
            .messages
            .iter()
            .map(|message| styled(PLAIN, message) + "\n");
        let all = self.text.clone() + &messages.collect::<String>();
        anstream::adapter::strip_str(all.trim_end()).to_string()
    }
}

fn capitalised(phrase: &str) -> String {
    let mut chars = phrase.chars();
    let first = chars.next().into_iter().flat_map(char::to_uppercase);
    first.chain(chars).collect()
}

/// ` on main`, or nothing.
fn on(branch: Option<&String>) -> String {
    branch
        .map(|branch| format!(" on {branch}"))
        .unwrap_or_default()
}
