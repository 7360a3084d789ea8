use crumbtrail_model::Text;
use crumbtrail_model::card::Card;
use crumbtrail_model::checkpoint::{Checkpoint, Update};
use crumbtrail_model::doc::{Doc, Mark, Section};
use crumbtrail_model::record::{self, Kind};
use crumbtrail_model::summary::{self, Summary};
use insta::assert_snapshot;
use proptest::prelude::*;

const NEXT: Section = Section(&["Next"]);
const DONE: Section = Section(&["Done"]);

/// Lines that mean something to the parser, among arbitrary ones.
fn line() -> impl Strategy<Value = String> {
    let telling = [
        "",
        "",
        "---",
        "===",
        "# Title",
        "## Next",
        "## Done",
        "### More",
        "## Tasks",
        "- item",
        "* [X] task ^t1",
        "1. [ ] step",
        "  - key: value",
        "    deeper",
        "```",
        "~~~rust",
        "<!-- note -->",
        "<!--",
        "-->",
        "key: value",
        "key: [a, b",
        "status: done",
        "<<<<<<< ours",
        "||||||| base",
        "=======",
        ">>>>>>> theirs",
        "\\# escaped",
        "\ttabbed",
        "结账 🚀",
    ];
    prop_oneof![4 => proptest::sample::select(telling.to_vec()).prop_map(String::from), 1 => "\\PC{0,12}"]
}

fn markdown() -> impl Strategy<Value = String> {
    let end = proptest::sample::select(vec!["\n", "\n", "\r\n", "\r"]);
    (
        any::<bool>(),
        prop::collection::vec((line(), end), 0..30),
        line(),
    )
        .prop_map(|(mark, lines, last)| {
            let lines: String = lines.into_iter().map(|(line, end)| line + end).collect();
            format!("{}{lines}{last}", if mark { "\u{feff}" } else { "" })
        })
}

/// The lines that an edit removed and added, which must be one run in one place.
fn changed(before: &str, after: &Doc) -> (Vec<String>, Vec<String>) {
    let after = String::from_utf8(after.to_bytes()).unwrap();
    assert_eq!(
        before.starts_with('\u{feff}'),
        after.starts_with('\u{feff}')
    );
    let split = |text: &str| -> Vec<String> {
        let text = text
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\u{1}\n");
        text.split_inclusive(['\n', '\r'])
            .map(String::from)
            .collect()
    };
    let (mut old, mut new) = (split(before), split(&after));
    // A last line without an end gains one when something follows it.
    if let Some(last) = old.last().filter(|last| !last.ends_with(['\n', '\r']))
        && new.last() != Some(last)
        && let Some(same) = new.get_mut(old.len() - 1)
        && same.trim_end_matches(['\n', '\r', '\u{1}']) == last
    {
        same.clone_from(last);
    }
    let prefix = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    old.drain(..prefix);
    new.drain(..prefix);
    while !old.is_empty() && old.last() == new.last() {
        old.pop();
        new.pop();
    }
    (old, new)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn any_file_round_trips_byte_for_byte(text in prop_oneof![markdown(), any::<String>()]) {
        let doc = Doc::parse(&text);
        prop_assert_eq!(doc.to_bytes(), text.as_bytes());
        let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        prop_assert_eq!(Doc::from_bytes(&wide).to_bytes(), wide);
    }

    #[test]
    fn any_bytes_can_be_read_as_any_record(bytes in prop_oneof![markdown().prop_map(String::into_bytes), any::<Vec<u8>>()]) {
        let doc = Doc::from_bytes(&bytes);
        for kind in Kind::ALL {
            let problems = Summary::of(kind, "id", &doc).problems;
            prop_assert!(doc.is_valid_text() || problems.iter().any(|problem| problem.blocks_writes));
        }
    }

    #[test]
    fn a_new_key_only_adds_lines(text in markdown(), value in "\\PC{0,12}[a-z]") {
        let mut doc = Doc::parse(&text);

        doc.set("fresh", &value);
        let (removed, added) = changed(&text, &doc);
        prop_assert!(removed.is_empty() && added.len() <= 4, "{removed:?} {added:?}");
        let read = Doc::from_bytes(&doc.to_bytes());
        prop_assert_eq!(read.get("fresh"), Some(&*value));
    }

    #[test]
    fn a_changed_key_rewrites_one_line(before in markdown(), value in "\\PC{0,12}[a-z]") {
        let text = format!("---\r\nother: 1\nOwn:  old # why\r\n# comment\n---\n{before}");
        let mut doc = Doc::parse(&text);
        doc.set("own", &value);
        let (removed, added) = changed(&text, &doc);
        prop_assert_eq!(removed, ["Own:  old # why\u{1}\n"]);
        let keeps_comment = added.concat().ends_with(" # why\u{1}\n");
        prop_assert!(added.len() == 1 && keeps_comment);
    }

    #[test]
    fn an_appended_item_only_adds_lines(text in markdown()) {
        let mut doc = Doc::parse(&text);
        doc.push_entry(DONE, "fresh", &[DONE]);
        let (removed, added) = changed(&text, &doc);
        prop_assert!(removed.is_empty() && added.len() <= 5, "{removed:?} {added:?}");
    }

    #[test]
    fn a_tick_changes_three_bytes_of_one_line(text in markdown()) {
        let text = format!("## Done\n\n* [ ] mine  ^a1 \n{text}");
        let mut doc = Doc::parse(&text);
        let item = doc.items(DONE).remove(0);
        doc.set_mark(&item, Mark::Done);
        prop_assert_eq!(doc.text(), text.replacen("[ ]", "[x]", 1));
    }

    #[test]
    fn a_new_section_text_leaves_the_rest_alone(before in markdown(), after in markdown()) {
        let own = Section(&["Own"]);
        let text = format!("{before}\n\n## Own\n\nold words\n\n## Another\n{after}");
        let mut doc = Doc::parse(&text);
        prop_assume!(doc.section(own) == "old words");
        doc.set_section(own, "new", &[own]);
        let (removed, added) = changed(&text, &doc);
        prop_assert_eq!((removed.concat().trim().to_owned(), added.len()), ("old words".to_owned(), 1));
    }

    #[test]
    fn any_text_comes_back_as_it_was_saved(next in markdown(), done in markdown(), reason in markdown()) {
        let [next, done, reason] = [next, done, reason].map(|raw| format!("a {raw}").parse::<Text>().unwrap());
        let mut saved = Checkpoint { goal: Some("goal".into()), question: "why?".into(), ..Checkpoint::default() };
        saved.apply(&Update { next: Some(next.clone()), done: vec![done, "last".parse().unwrap()], ..Update::default() });
        let mut doc = record::blank();
        saved.write(&mut doc);
        let doc = Doc::from_bytes(&doc.to_bytes());
        prop_assert_eq!(summary::problems(Kind::Checkpoint, &doc), []);
        prop_assert_eq!(Checkpoint::read(&doc), saved);

        let card = Card { text: next.to_string(), reason: reason.to_string(), ..Card::default() };
        let mut doc = record::blank();
        card.write(&mut doc);
        prop_assert_eq!(Card::read(&Doc::from_bytes(&doc.to_bytes())), card);
    }
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    let clean =
        "---\ngoal: login\nbranch: main\n---\n\n## Next\n\nfix it\n\n## Done\n\n- one\n- two\n";
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        format!("\n\n{}\n\n", clean.replace('\n', "\n\n")).into_bytes(),
        clean.replace('\n', "  \n").into_bytes(),
        clean
            .replace("goal:", "Goal:")
            .replace("Next", "NEXT:")
            .replace("## Done", "### done ##")
            .into_bytes(),
        clean
            .replace("login", "'crumb://login' # ours")
            .replace("- ", "  * ")
            .into_bytes(),
        clean.replace("## Next", "Next\n----").into_bytes(),
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect(),
    ];
    for variant in variants {
        let doc = Doc::from_bytes(&variant);
        assert_eq!(
            Checkpoint::read(&doc),
            Checkpoint::read(&Doc::parse(clean)),
            "{:?}",
            doc.text()
        );
        assert_eq!(doc.problems(), []);
    }
}

#[test]
fn damage_is_named_with_its_line_and_the_rest_is_read() {
    let text = "---\ngoal: login\nbranch: [oops\nnonsense\n---\n## Next\n<<<<<<< ours\nA\n||||||| base\nold\n=======\nB\n>>>>>>> theirs\n";
    let doc = Doc::parse(text);
    let problems = summary::problems(Kind::Checkpoint, &doc);
    let problems: Vec<_> = problems
        .iter()
        .map(|p| format!("{}: {}", p.line, p.message))
        .collect();
    assert_snapshot!(problems.join("\n"), @r"
    3: bad YAML in the value of `branch`
    4: bad YAML: expected `key: value`
    7: unresolved merge conflict
    ");
    assert_eq!(
        (doc.get("goal"), &*doc.section(NEXT)),
        (Some("login"), "A\nB")
    );
}

#[test]
fn values_that_look_like_numbers_stay_as_typed() {
    let doc = Doc::parse(
        "---\na: 1.10\nb: 0123456 # c\nc: \"x: y\"\nd: >\n  folded\n  text\ne:\n  - p\n  - q\n---\n",
    );
    let values = ["a", "b", "c", "d"].map(|key| doc.get(key).unwrap().trim());
    assert_eq!(values, ["1.10", "0123456", "x: y", "folded text"]);
    assert_eq!(doc.list("e"), ["p", "q"]);
}

#[test]
fn a_saved_text_does_not_close_what_someone_left_open() {
    for (open, text) in [
        ("<!-- later", "a --> b -->"),
        ("```sh", "run\n```\nmake\n```"),
    ] {
        let mut doc = Doc::parse(&format!("## Done\n\nmine\n{open}\n"));
        let done = doc.section(DONE);
        doc.set_section(NEXT, text, &[DONE, NEXT]);
        assert_eq!((doc.section(DONE), &*doc.section(NEXT)), (done, text));
    }
}
