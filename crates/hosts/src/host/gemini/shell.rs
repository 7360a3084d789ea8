//! Gemini CLI reports a command's outcome only in the text that it writes for the model:
//!
//! ```text
//! <untrusted_context>
//! Output: 1 test failed
//! Exit Code: 3
//! Process Group PGID: 59
//! </untrusted_context>
//! ```

use std::borrow::Cow;

use serde_json::Value;

use crate::markup;
use crate::payload::Fields;

const EXIT: &str = "Exit Code: ";
const SIGNAL: &str = "Signal: ";

/// The exit code and output in a tool's response, or `None` if no command ran.
pub(super) fn outcome(response: &Value) -> Option<(Option<i32>, &str)> {
    let text = markup::inside(
        response.text("llmContent").unwrap_or_default(),
        "untrusted_context",
    );
    let failed = !response["error"].is_null();
    let Some(mut output) = text.strip_prefix("Output: ") else {
        // Cancelled or left running, in which case any output follows a line that says so.
        let output = text.split_once('\n').map_or("", |(_, output)| output);
        return (!failed).then_some((None, output));
    };
    pop_line(&mut output, "Process Group PGID: ");
    pop_line(&mut output, "Background PIDs: ");

    // A program can print status lines too. Its own also end the text that the user is shown.
    let mut exit = (!failed).then_some(0);
    if status_lines(output) > status_lines(&displayed(&response["returnDisplay"])) {
        let signal = pop_line(&mut output, SIGNAL);
        let code = pop_line(&mut output, EXIT);
        exit = if signal.is_none() {
            code.and_then(|code| code.parse().ok())
        } else {
            None
        };
    }
    Some((exit, if output == "(empty)" { "" } else { output }))
}

/// Removes the last line if it has this label, and returns what follows the label.
fn pop_line<'a>(text: &mut &'a str, label: &str) -> Option<&'a str> {
    let (rest, line) = text.rsplit_once('\n')?;
    let value = line.strip_prefix(label)?;
    *text = rest;
    Some(value)
}

/// How many lines at the end of `text` look like a status.
fn status_lines(text: &str) -> usize {
    text.lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take_while(|line| line.starts_with(EXIT) || line.starts_with(SIGNAL))
        .count()
}

/// In a terminal, the display is not a string but lines of styled pieces.
fn displayed(display: &Value) -> Cow<'_, str> {
    let Value::Array(lines) = display else {
        return display.as_str().unwrap_or_default().into();
    };
    let pieces = lines.iter().filter_map(Value::as_array).flat_map(|line| {
        line.iter()
            .filter_map(|piece| piece["text"].as_str())
            .chain(["\n"])
    });
    pieces.collect::<String>().into()
}
