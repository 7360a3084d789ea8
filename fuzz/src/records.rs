//! Records: reading, editing, merging and masking.

use crumbtrail_model::card::Card;
use crumbtrail_model::checkpoint::{Checkpoint, Update};
use crumbtrail_model::doc::Doc;
use crumbtrail_model::goal::Goal;
use crumbtrail_model::merge::{merge, resolve_markers};
use crumbtrail_model::note::Glob;
use crumbtrail_model::plan::{Plan, TaskFields};
use crumbtrail_model::record::{self, Kind};
use crumbtrail_model::summary::{self, Summary};
use crumbtrail_model::{Text, frame, mask, repair, text};

use crate::{SECRET, fixtures, in_crates, parts, seed, with_crlf};

const MODES: [fn(&[u8]); 6] = [read, save, edit, plan, merges, masks];

pub fn check(input: &[u8]) {
    if let Some((&mode, rest)) = input.split_first() {
        MODES[usize::from(mode) % MODES.len()](rest);
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for file in fixtures(&in_crates("crumbs/tests/fixtures/released"), ".md") {
        let file = String::from_utf8(file).unwrap();
        let ours = file.replace("[ ]", "[x]").replace("format: 1", "a: [b]");
        let theirs = format!("{file}\n- [ ] One more ^z1\n  - summary: later\n");
        let conflict = format!("{file}<<<<<<< a\n- b\n||||||| c\n=======\n- d\n>>>>>>> e\n");
        let words = b"Try `x`\n```sh\nexport TOKEN=abc123\n```\n<!-- why -->";
        let file = file.as_bytes();
        seeds.extend([
            seed(0, &[file]),
            seed(0, &[conflict.as_bytes()]),
            seed(1, &[words]),
            seed(2, &[file, words]),
            seed(3, &[file, b"A task"]),
            seed(4, &[file, ours.as_bytes(), theirs.as_bytes()]),
        ]);
    }
    let examples = fixtures(&in_crates("model/tests/mask.rs"), "").concat();
    let lines = examples.split(|&byte| byte == b'\n');
    let quoted = lines.filter(|line| line.contains(&b'"'));
    seeds.extend(quoted.map(|line| seed(5, &[line.trim_ascii()])));
    seeds
}

fn as_text(bytes: &[u8]) -> Text {
    String::from_utf8_lossy(bytes).parse().unwrap()
}

fn reread(doc: &Doc) -> Doc {
    Doc::from_bytes(&doc.to_bytes())
}

/// Anything can be read as any record, comes back byte for byte, and reads the same from Windows.
fn read(bytes: &[u8]) {
    let mut doc = Doc::from_bytes(bytes);
    match doc.is_valid_text() {
        true => assert_eq!(doc.to_bytes(), bytes),
        false => assert!(doc.problems().iter().any(|p| p.blocks_writes)),
    }
    let windows = with_crlf(bytes).map(|text| Doc::parse(&format!("\u{feff}{text}")));
    for kind in [Kind::Goal, Kind::Checkpoint, Kind::Note] {
        let summary = Summary::of(kind, "id", &doc);
        if let Some(windows) = &windows {
            let other = Summary::of(kind, "id", windows);
            assert_eq!(
                (summary.title, summary.line, summary.problems),
                (other.title, other.line, other.problems)
            );
        }
    }
    if let Some(pattern) = doc.get("path") {
        Glob::new(pattern).matches(doc.title().unwrap_or("src/a.rs"));
    }
    resolve_markers(&doc, jiff::Timestamp::MAX);
    repair::repair(&mut doc);
}

/// Any text comes back from a new record as it went in, and the record is sound.
fn save(bytes: &[u8]) {
    let words = as_text(bytes);
    let mut saved = Checkpoint {
        goal: Some("goal".into()),
        question: "why?".into(),
        ..Checkpoint::default()
    };
    saved.apply(&Update {
        next: Some(words.clone()),
        done: vec![words.clone(), as_text(b"the last thing")],
        ..Update::default()
    });
    let mut doc = record::blank();
    saved.write(&mut doc);
    let doc = reread(&doc);
    assert_eq!(summary::problems(Kind::Checkpoint, &doc), []);
    assert_eq!(Checkpoint::read(&doc), saved);

    let card = Card {
        text: words.to_string(),
        reason: words.to_string(),
        by: Some(text::one_line(&words)).filter(|by| !by.is_empty()),
        supersedes: vec!["old".into()],
        ..Card::default()
    };
    let mut doc = record::blank();
    card.write(&mut doc);
    assert_eq!(Card::read(&reread(&doc)), card);
}

/// A save to a sound file that someone typed changes what it states, and nothing else.
fn edit(bytes: &[u8]) {
    let [file, words] = parts(bytes);
    let (mut doc, words) = (Doc::from_bytes(file), as_text(words));
    if !doc.problems().is_empty() || words.is_empty() {
        return;
    }
    let mut wanted = Checkpoint::read(&doc);
    wanted.branch = Some(text::one_line(&words));
    wanted.apply(&Update {
        next: Some(words.clone()),
        done: vec![words],
        ..Update::default()
    });
    wanted.write(&mut doc);
    assert_eq!(Checkpoint::read(&reread(&doc)), wanted, "{}", doc.text());
}

fn tasks(doc: &Doc) -> Vec<(String, String)> {
    let tasks = Goal::read("goal", doc).tasks.into_iter();
    tasks.map(|task| (task.id, task.title)).collect()
}

/// A task added to a sound plan is there, and so are the others, under the same ids.
fn plan(bytes: &[u8]) {
    let [file, title] = parts(bytes);
    let (doc, title) = (Doc::from_bytes(file), as_text(title));
    let mut wanted = tasks(&doc);
    if !doc.problems().is_empty() || title.is_empty() || doc.text().contains("^fresh") {
        return;
    }
    wanted.push(("fresh".into(), text::one_line(&title)));
    let fields = TaskFields {
        title: Some(title.clone()),
        summary: Some(title),
        files: None,
    };
    let mut plan = Plan::open("goal", doc);
    plan.add_task("fresh", &fields).unwrap();
    plan.drop_task("fresh", Some("not needed")).unwrap();
    let doc = reread(&plan.into_doc());
    assert_eq!(tasks(&doc), wanted, "{}", doc.text());
}

/// A merge is the same from either side, yields to the only side that changed, and keeps every task
/// that a side added.
fn merges(bytes: &[u8]) {
    let [base, ours, theirs] = parts(bytes).map(Doc::from_bytes);
    let Some(merged) = merge(&base, &ours, &theirs, jiff::Timestamp::MAX) else {
        return;
    };
    let mirrored = merge(&base, &theirs, &ours, jiff::Timestamp::MAX).unwrap();
    assert_eq!(merged.to_bytes(), mirrored.to_bytes());
    assert_eq!(
        merge(&base, &ours, &base, jiff::Timestamp::MAX)
            .unwrap()
            .text(),
        ours.text()
    );
    let (before, after) = (base.text(), merged.text());
    for (id, _) in [tasks(&ours), tasks(&theirs)].concat() {
        let id = format!(" ^{id}");
        let is_written = ours.text().contains(&id) || theirs.text().contains(&id);
        assert!(
            !is_written || before.contains(&id) || after.contains(&id),
            "{id} is not in {after}"
        );
    }
}

/// Masking finishes its job, no surroundings hide a token, and no text leaves its frame.
fn masks(bytes: &[u8]) {
    let [before, after] = parts(bytes).map(String::from_utf8_lossy);
    let mut end = 0;
    for secret in mask::find(&before) {
        assert!(end <= secret.range.start && !before[secret.range.clone()].is_empty());
        end = secret.range.end;
    }
    assert_eq!(mask::find(&mask::mask(&before)), []);
    let masked = mask::mask(&format!("{before} {SECRET} {after}")).into_owned();
    assert!(!masked.contains(SECRET), "{masked}");
    let framed = frame::wrap(&frame::quote(&before));
    assert_eq!(frame::strip(&framed), "");
}
