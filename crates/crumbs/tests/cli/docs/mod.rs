//! Holds the Markdown pages to the program, and to one another.

#[cfg(unix)]
mod examples;
mod links;
mod mentions;
pub mod reference;
#[cfg(unix)]
mod scenes;

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::support::files_below;

struct Page {
    /// From the repository's top.
    name: String,
    path: PathBuf,
    text: String,
}

/// Fenced code.
struct Block {
    /// What follows the opening fence.
    info: String,
    text: String,
}

fn pages() -> Vec<Page> {
    let top = dunce::canonicalize(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap();
    let beside = fs::read_dir(&top).unwrap().map(|it| it.unwrap().path());
    let below = ["docs", "skills", "e2e/README.md"].map(|name| files_below(top.join(name)));
    let paths = beside.chain(below.into_iter().flatten());
    let markdown = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let page = |path: PathBuf| Page {
        name: (path.strip_prefix(&top).unwrap().to_string_lossy()).replace('\\', "/"),
        text: fs::read_to_string(&path).unwrap().replace("\r\n", "\n"),
        path,
    };
    markdown.map(page).collect()
}

fn events(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES)
}

/// The words up to the end of the element that has just started.
fn text_until(events: &mut Parser, end: TagEnd) -> String {
    let inside = events.take_while(|event| *event != Event::End(end));
    let texts = inside.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(text.into_string()),
        _ => None,
    });
    texts.collect()
}

impl Page {
    fn blocks(&self) -> Vec<Block> {
        let (mut events, mut blocks) = (events(&self.text), Vec::new());
        while let Some(event) = events.next() {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event {
                blocks.push(Block {
                    info: info.into_string(),
                    text: text_until(&mut events, TagEnd::CodeBlock),
                });
            }
        }
        blocks
    }
}

impl Block {
    /// Its lines, with those that a backslash continues made one.
    fn lines(&self) -> Vec<String> {
        let joined = self.text.replace("\\\n", "");
        joined.lines().map(str::to_owned).collect()
    }
}
