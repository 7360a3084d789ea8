//! Runs each page's examples, in order, in a repository of that page's own.
//!
//! | Fence | Meaning |
//! | --- | --- |
//! | `console` | Each `$` line runs in a shell, and must succeed unless it says `# exits with 1`. Output that is shown must match |
//! | `text agent-reads=PATH` | What an agent is told when it reads that file |
//! | `sh`, `console not-run` | Cannot run here: it installs, serves or needs another machine |

use std::path::Path;

use regex_lite::Regex;

use super::{Block, pages, scenes};
use crate::support::{CRUMBS, TestRepo, stable};

fn comparable(repo: &TestRepo, text: &str) -> String {
    let text = text.replace(&*repo.top().to_string_lossy(), "/home/ana");
    let times = Regex::new(r"just now|\d+ \w+ ago").unwrap();
    stable(&times.replace_all(text.trim_end(), "WHEN"))
}

/// Each command, with the output shown below it.
fn steps(block: &Block) -> Vec<(String, String)> {
    let mut steps: Vec<(String, String)> = Vec::new();
    for line in block.lines() {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push((command.to_owned(), String::new())),
            None => steps.last_mut().unwrap().1 += &format!("{line}\n"),
        }
    }
    steps
}

/// What differs from the page, for each step that does.
fn play(repo: &TestRepo, block: &Block) -> Vec<String> {
    if let Some(path) = block.info.strip_prefix("text agent-reads=") {
        let told = repo.agent("reader").read(path);
        let inside = told
            .replace("<crumbtrail>\n", "")
            .replace("</crumbtrail>", "");
        let differs = comparable(repo, &inside) != comparable(repo, &block.text);
        return Vec::from_iter(differs.then_some(told));
    }
    let run = |(command, shown): (String, String)| {
        let script = format!("exec 2>&1; PATH=$0:$PATH; {command}");
        let (mut shell, bin) = (repo.command("sh"), Path::new(CRUMBS).parent().unwrap());
        let output = repo.run(shell.args(["-c", &script]).arg(bin), b"");
        let is_right = output.code == Some(command.contains("# exits with 1").into())
            && (shown.trim().is_empty()
                || comparable(repo, &output.stdout) == comparable(repo, &shown));
        (!is_right).then(|| format!("$ {command}\n{}exit {:?}", output.stdout, output.code))
    };
    steps(block).into_iter().filter_map(run).collect()
}

#[test]
fn every_example_does_what_its_page_shows() {
    let (mut played, mut differences) = (0, String::new());
    for page in pages() {
        let mut blocks = page.blocks();
        blocks.retain(|it| it.info == "console" || it.info.starts_with("text agent-reads="));
        if blocks.is_empty() {
            continue;
        }
        let repo = scenes::before(&page.name);
        for difference in blocks.iter().flat_map(|block| play(&repo, block)) {
            differences += &format!("\n{} should show:\n{difference}\n", page.name);
        }
        played += blocks.len();
    }
    assert!(played > 0 && differences.is_empty(), "{differences}");
}

#[test]
fn an_outdated_example_is_noticed() {
    let block = Block {
        info: "console".to_owned(),
        text: "$ crumbs log\nNo history so far.\n$ crumbs undo\n$ crumbs log\n".to_owned(),
    };
    assert_eq!(play(&TestRepo::new(), &block).len(), 2);
}
