//! A session's documents: one that sums up each turn, and one for each passage of what was said.
//!
//! Only the first kind is embedded. All that agents write would take minutes for a month's sessions,
//! and every search would have to read its vectors.

use crumbtrail_model::activity::Work;
use crumbtrail_model::conversation::{self, Kind};
use crumbtrail_model::text;
use crumbtrail_model::trail::{Entry, Event};
use crumbtrail_sessions::{RecordedSession, TrailFile, without_rewound};
use crumbtrail_work::main_request;

use crate::documents::{Document, Field, Passage, Shown, Statements, each, lines};

/// A few sentences: enough to be understood alone, and too few to hold a query's words by chance.
const PASSAGE_BYTES: usize = 600;
/// Of a longer session, only the latest turns are embedded.
const EMBEDDED_TURNS: usize = 200;

pub fn session_documents(trail: &TrailFile) -> Vec<Document> {
    let Some(session) = RecordedSession::read(trail) else {
        return Vec::new();
    };
    let entries = without_rewound(trail, trail.all_entries());
    let place = |kind, at| {
        let before = entries.partition_point(|entry| entry.at <= at);
        Some(Passage {
            kind,
            agent: session.name().to_owned(),
            branch: entries.get(before.saturating_sub(1))?.branch.clone(),
            at,
            text: String::new(),
        })
    };
    let asks = |entry: &Entry| (entry.events.iter()).any(|e| matches!(e, Event::Asked { .. }));
    let mut documents = Vec::new();
    for turn in entries.chunk_by(|_, next| !asks(next)).rev() {
        if let Some(mut document) = turn_document(turn) {
            document.shown.passage = place(Kind::Request, turn[0].at);
            document.is_words_only = documents.len() >= EMBEDDED_TURNS;
            documents.push(document);
        }
    }
    let title = main_request(&Work::of(&entries)).unwrap_or_default();
    let title = Document::new("", &text::gist(&title, 120), false)
        .shown
        .title;
    for said in conversation::messages(trail.conversation().lines()) {
        for passage in passages(&said.text) {
            documents.push(Document {
                // A conversation is masked before it is written.
                text: passage.to_owned(),
                shown: Shown {
                    title: title.clone(),
                    passage: place(said.kind, said.at),
                    ..Shown::default()
                },
                is_words_only: true,
            });
        }
    }
    documents
}

/// Cut after a sentence or a line, or failing that after a word.
fn passages(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim();
    std::iter::from_fn(move || {
        let limit = (0..=PASSAGE_BYTES.min(rest.len())).rfind(|&at| rest.is_char_boundary(at))?;
        let start = &rest[..limit];
        let sentence = || {
            ["\n", ". ", "。"]
                .iter()
                .filter_map(|end| Some(start.rfind(end)? + end.len()))
                .max()
        };
        let end = if limit < rest.len() {
            sentence().or_else(|| start.rfind(' '))
        } else {
            None
        };
        let (passage, after) = rest.split_at(end.unwrap_or(limit));
        rest = after.trim_start();
        (!passage.is_empty()).then(|| passage.trim_end())
    })
}

fn turn_document(turn: &[Entry]) -> Option<Document> {
    let events = || turn.iter().flat_map(|entry| &entry.events);
    let mut failures: Vec<_> = events()
        .filter_map(|event| match event {
            Event::Ran(run) if run.failed() => Some(run.to_string()),
            _ => None,
        })
        .collect();
    failures.dedup();
    let last_words = events().rev().find_map(|event| match event {
        Event::Said { text } => Some(text.clone()),
        _ => None,
    });
    let work = Work::of(turn);
    let subjects = work.commits.into_iter().map(|commit| commit.subject);
    let mut stated: Statements = each(Field::Asked, work.asked)
        .chain(each(Field::Said, last_words))
        .chain(each(Field::Committed, subjects))
        .chain(each(Field::Edited, [work.edited.join(", ")]))
        .chain(each(Field::Failed, failures.into_iter().rev().take(10)))
        .collect();
    stated.retain(|(_, text)| !text.is_empty());
    let (_, title) = stated.first()?;
    Some(Document::new(&lines(&stated), title, false).stating(stated, |_| false))
}

#[test]
fn passages_keep_sentences_whole_and_lose_nothing() {
    let sentence = "The export failed on the second page of results. ";
    let text = sentence.repeat(40);
    assert!(
        passages(&text)
            .all(|it| it.len() <= PASSAGE_BYTES && it.starts_with("The") && it.ends_with('.'))
    );
    for text in [text, "缓".repeat(500), "word ".repeat(500)] {
        assert_eq!(
            passages(&text).collect::<String>().replace(' ', ""),
            text.replace(' ', "")
        );
    }
}
