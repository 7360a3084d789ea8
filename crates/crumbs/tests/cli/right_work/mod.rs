//! Everyday moves after which the brief and the next save must still find the right work.

mod folders;
mod git;
mod sessions;

use crate::support::{Agent, TestRepo};

/// A session that has saved the goal "CSV export" over an edit to `writer.py`, and hit its limit.
fn exporting(repo: &TestRepo) -> Agent {
    let agent = repo
        .agent("exporter")
        .asked("Add a CSV export, with semicolons");
    agent.write("writer.py", "rows");
    agent.shell.save("CSV export", "quote the cells");
    agent.hit_limit();
    agent
}

/// The title of the goal that a save without an intent goes to.
fn saves_to(shell: &TestRepo, next: &str) -> String {
    let saved = shell.json(["checkpoint", "--next", next]);
    saved["title"].as_str().unwrap().to_owned()
}
