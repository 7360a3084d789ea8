//! A `crumbs` command that is not run, in a block or in a sentence, still has to suit the parser.

use std::collections::BTreeSet;

use pulldown_cmark::Event;

use super::{Page, events, pages};
use crate::support::TestRepo;

/// The arguments of each `crumbs` command in a shell's line or in a synopsis.
fn commands(line: &str) -> Vec<Vec<String>> {
    let line = line.trim_start_matches("$ ").replace(['[', ']', '…'], "");
    let words = shlex::split(&line).unwrap_or_default();
    let commands = words.split(|word| ["&&", "||", "|", ">", "<"].contains(&word.as_str()));
    let ours = commands.filter_map(|words| words.split_first().filter(|it| it.0 == "crumbs"));
    ours.map(|(_, arguments)| arguments.to_vec()).collect()
}

fn mentioned(page: &Page) -> BTreeSet<Vec<String>> {
    let spans = events(&page.text).filter_map(|event| match event {
        Event::Code(code) => Some(code.into_string()),
        _ => None,
    });
    let mut blocks = page.blocks();
    blocks.retain(|block| ["sh", "console not-run"].contains(&block.info.as_str()));
    let lines = blocks.iter().flat_map(|block| block.lines());
    (spans.chain(lines).flat_map(|line| commands(&line))).collect()
}

/// With `--help` last, the parser judges all that is there, asks for nothing more, and nothing runs.
fn objection(repo: &TestRepo, arguments: &[String]) -> Option<String> {
    let output = repo.crumbs(arguments.iter().map(String::as_str).chain(["--help"]));
    let error = output.stderr.lines().next()?;
    let mut placeholders = arguments
        .iter()
        .filter(|it| it.chars().all(char::is_uppercase));
    let is_placeholder = placeholders.any(|it| error.contains(&format!("invalid value '{it}'")));
    (!is_placeholder).then(|| error.to_owned())
}

#[test]
fn every_command_and_flag_that_a_page_mentions_exists() {
    let (repo, mut objections) = (TestRepo::plain(), Vec::new());
    for page in pages()
        .iter()
        .filter(|it| it.name != "docs/reference/commands.md")
    {
        for arguments in mentioned(page) {
            let command = format!("{}: crumbs {}", page.name, arguments.join(" "));
            objections.extend(objection(&repo, &arguments).map(|why| format!("{command}: {why}")));
        }
    }
    assert!(objections.is_empty(), "{objections:#?}");
}

#[test]
fn an_outdated_command_is_noticed() {
    let line = "make && crumbs goal plant x | crumbs log --limt 3 && crumbs log --limit many # why";
    let (repo, commands) = (TestRepo::plain(), commands(line));
    let refused = commands.iter().filter_map(|it| objection(&repo, it));
    assert_eq!(refused.count(), 3);
}
