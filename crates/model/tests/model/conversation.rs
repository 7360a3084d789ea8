use crumbtrail_model::conversation::{Item, Kind, Line, Message, Source, messages};

fn request(text: &str, source: Source) -> Item {
    Item::Message(Message::new(Kind::Request, text).via(source))
}

fn answer(text: &str, source: Source) -> Item {
    Item::Message(Message::new(Kind::Answer, text).via(source))
}

fn texts<const N: usize>(items: [Item; N]) -> Vec<String> {
    let lines = items.map(|item| Line::new(Default::default(), item));
    messages(lines).into_iter().map(|said| said.text).collect()
}

#[test]
fn a_message_that_a_hook_and_the_transcript_report_is_there_once_whichever_came_first() {
    use Source::{Hook, Transcript};
    let said = texts([
        request("[Image #1] Fix this", Hook),
        request("Fix this", Transcript),
        answer("Fixed.", Transcript),
        answer("Fixed.", Hook),
        request("Test it", Hook),
        // This host writes its transcript only after the next prompt.
        answer("It passes.", Hook),
        request("Ship it", Hook),
        request("Test it", Transcript),
        answer("Running.", Transcript),
        answer("It passes.", Transcript),
        request("Ship it", Transcript),
    ]);
    assert_eq!(
        said,
        [
            "Fix this",
            "Fixed.",
            "Test it",
            "Running.",
            "It passes.",
            "Ship it"
        ]
    );
}

#[test]
fn a_request_that_only_a_hook_saw_stays_and_one_that_is_repeated_counts_twice() {
    use Source::{Hook, Transcript};
    let said = texts([
        request("yes, but keep the old route", Hook),
        answer("Shall I?", Transcript),
        request("yes", Hook),
        request("yes", Transcript),
        answer("And the tests?", Transcript),
        request("yes", Hook),
        request("yes", Transcript),
    ]);
    assert_eq!(
        said,
        [
            "yes, but keep the old route",
            "Shall I?",
            "yes",
            "And the tests?",
            "yes"
        ]
    );
}

#[test]
fn the_prompt_after_a_rewind_is_kept_though_its_hook_came_first() {
    use Source::{Hook, Transcript};
    let said = texts([
        request("Wrong", Transcript),
        answer("Oops", Transcript),
        request("Right", Hook),
        Item::RewoundTurns { turns: 1 },
    ]);
    assert_eq!(said, ["Right"]);
}

#[test]
fn a_line_of_a_later_format_is_skipped_and_an_unknown_item_is_harmless() {
    let line = |format, item| {
        format!(r#"{{"format":{format},"at":"2026-01-01T00:00:00Z","item":"{item}"}}"#)
    };
    assert_eq!(Line::parse(line(2, "plan_approved").as_bytes()), None);
    assert_eq!(
        Line::parse(line(1, "drawing").as_bytes()).unwrap().item,
        Item::Unknown
    );
}
