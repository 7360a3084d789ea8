//! The tools with which agents ask the user to choose. Most hosts agree on the shape of a question:
//! `{"question": …, "options": [{"label": …, "description": …}]}`. Cursor calls its text `prompt`,
//! and Copilot CLI and Hermes have `choices`, which are plain strings.

use crumbtrail_model::conversation::{Kind, Message};
use serde_json::Value;

use crate::payload::Fields;

/// The questions, each with all its options.
pub(crate) fn asked(questions: &[Value]) -> Message {
    let lines = questions.iter().flat_map(|question| {
        let options = (question.list("options").iter())
            .chain(question.list("choices"))
            .map(|it| format!("- {}", describe(it)));
        let text = question.string("question").or(question.string("prompt"));
        text.into_iter().chain(options)
    });
    Message::new(Kind::Question, lines.collect::<Vec<_>>().join("\n"))
}

/// Each question with its answer, which `answer_to` finds by the question and its place. An answer
/// is a label, the user's own words, or a list of those.
pub(crate) fn chosen<'a>(
    questions: &[Value],
    answer_to: impl Fn(usize, &Value) -> &'a Value,
) -> Message {
    let lines = questions.iter().enumerate().filter_map(|(nth, question)| {
        let answer = answer_to(nth, question);
        let labels = answer
            .as_array()
            .map_or(std::slice::from_ref(answer), Vec::as_slice);
        let explain = |label: &str| {
            let option = question
                .list("options")
                .iter()
                .find(|it| it["label"] == label);
            option.map_or_else(|| label.to_owned(), describe)
        };
        let answers: Vec<_> = labels
            .iter()
            .filter_map(Value::as_str)
            .map(explain)
            .collect();
        let topic = question
            .text("header")
            .map_or_else(String::new, |it| format!("{it} → "));
        let asked = question.text("question").unwrap_or_default();
        // The answer comes first, since a brief may have room only for the start of each line.
        (!answers.is_empty()).then(|| format!("{topic}{} (Asked: {asked})", answers.join("; ")))
    });
    Message::new(Kind::Choice, lines.collect::<Vec<_>>().join("\n"))
}

fn describe(option: &Value) -> String {
    let label = option.text("label").or(option.as_str()).unwrap_or_default();
    match option.text("description") {
        Some(description) => format!("{label}. {description}"),
        None => label.to_owned(),
    }
}
