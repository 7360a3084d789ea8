//! The terminal: results on standard output, messages on standard error.

use std::io::{self, IsTerminal, Write};

use crumbtrail_model::mask;
use serde::Serialize;
use serde_json::json;

use crate::report::{Outcome, Report, Result};
use crate::view::{BAD, NOTICE, Page, View, styled};

pub struct Ui {
    pub json: bool,
}

impl Ui {
    /// Prints a result: as JSON if that was asked for, else as text, in colour on a terminal.
    pub fn show(&mut self, view: &impl View) -> Result {
        if self.json {
            return self.show_json(view, true);
        }
        let mut page = Page::default();
        view.write(&mut page);
        anstream::stdout().write_all(page.coloured().as_bytes())?;
        page.messages().iter().for_each(|message| self.say(message));
        Ok(Outcome::Success)
    }

    /// A secret that someone typed into a record is masked on its way out too.
    pub fn show_json(&mut self, value: &impl Serialize, pretty: bool) -> Result {
        let mut value = serde_json::to_value(value).map_err(io::Error::from)?;
        mask::change_strings(&mut value, &mask::mask);
        let text = if pretty {
            format!("{value:#}\n")
        } else {
            format!("{value}\n")
        };
        io::stdout().write_all(text.as_bytes())?;
        Ok(Outcome::Success)
    }

    /// Prints a result that is already in its final form, unmasked.
    pub fn show_verbatim(&mut self, text: &str) -> Result {
        io::stdout().write_all(text.as_bytes())?;
        Ok(Outcome::Success)
    }

    /// A message for the person, not part of the result.
    pub fn say(&self, message: &str) {
        let _ = writeln!(
            anstream::stderr(),
            "{}",
            styled(Default::default(), message)
        );
    }

    /// `None` if nobody is there to ask.
    pub fn confirm(&self, question: &str) -> Option<bool> {
        if !self.can_ask() {
            return None;
        }
        let _ = write!(io::stderr(), "{question} [y/N] ");
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).ok()?;
        Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    }

    /// The place of the option that the user picks. It is the first if there is no other, or nobody to ask.
    pub fn choose(&self, question: &str, options: &[&str]) -> Option<usize> {
        if options.len() == 1 || !self.can_ask() {
            return Some(0);
        }
        for (option, number) in options.iter().zip(1..) {
            self.say(&format!("  {number}  {option}"));
        }
        loop {
            let _ = write!(io::stderr(), "{question} [1] ");
            let mut answer = String::new();
            io::stdin()
                .read_line(&mut answer)
                .ok()
                .filter(|&read| read > 0)?;
            let answer = answer.trim().to_lowercase();
            let is_meant = |(at, option): (usize, &&str)| {
                (option.to_lowercase().starts_with(&answer) || answer == (at + 1).to_string())
                    .then_some(at)
            };
            if let Some(at) = options.iter().enumerate().find_map(is_meant) {
                return Some(at);
            }
        }
    }

    pub fn can_ask(&self) -> bool {
        !self.json && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    pub fn report(&self, report: &Report) {
        let text = if self.json {
            let message = mask::mask(&report.message);
            let mut error = json!({"error": true, "code": report.code, "message": message});
            if let Some(hint) = &report.hint {
                error["hint"] = hint.as_str().into();
            }
            error.to_string()
        } else {
            let line = |style, label, text| {
                format!(
                    "{} {}",
                    styled(style, label),
                    styled(Default::default(), text)
                )
            };
            let hint = report.hint.iter().map(|hint| line(NOTICE, "hint:", hint));
            let lines: Vec<_> = [line(BAD, "error:", &report.message)]
                .into_iter()
                .chain(hint)
                .collect();
            lines.join("\n")
        };
        let _ = writeln!(anstream::stderr(), "{text}");
    }
}
