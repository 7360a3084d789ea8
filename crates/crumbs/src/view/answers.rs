//! `why`, the stand-up and a pull request's description. The last two are Markdown, to be pasted.

use crumbtrail_app::{Link, PullRequest, Standup, Why, WorkDone};
use crumbtrail_model::checks::Check;
use crumbtrail_model::frame::quote;
use crumbtrail_model::text::{count, gist};

use super::{FAINT, NAME, PLAIN, Page, STRONG, View};

impl View for Why {
    fn write(&self, page: &mut Page) {
        match &self.commit {
            Some(it) => page.line(&[
                (NAME, &format!("{:.7} ", it.sha)),
                (STRONG, &quote(&it.subject)),
                (FAINT, &it.at.strftime(", %F").to_string()),
            ]),
            None => page.line(&[(STRONG, "Not committed yet")]),
        }
        for origin in &self.origins {
            let how = match origin.link {
                Link::Commit => "committed it",
                Link::Rewritten => "committed it, before a rebase or squash",
                Link::Edited => "edited the file, so this is a guess",
            };
            page.heading(&format!("{} {how}", origin.agent));
            page.field("Asked", &origin.request);
            page.field("Said", &origin.reasons);
            page.field("Goal", origin.goal.iter().map(ToString::to_string));
            page.field(
                "More",
                [format!(
                    "crumbs show {} --turns --at {:.0}",
                    origin.reference, origin.at
                )],
            );
        }
        if self.origins.is_empty() {
            page.sentence(
                "no session that is kept here made this change, so its request is not known",
            );
        }
        if !self.records.is_empty() {
            page.heading("On this code");
        }
        for record in &self.records {
            let source = if record.quoted.foreign {
                ", the repository's text"
            } else {
                ""
            };
            page.field(
                record.kind.noun(),
                [format!(
                    "{} ({}{source})",
                    quote(&record.quoted.text),
                    record.quoted.reference
                )],
            );
        }
    }
}

impl View for Standup {
    fn write(&self, page: &mut Page) {
        for (nth, project) in self
            .work
            .chunk_by(|a, b| a.project == b.project)
            .enumerate()
        {
            page.line(&[
                (PLAIN, if nth > 0 { "\n" } else { "" }),
                (STRONG, &gist(&project[0].project, 100)),
            ]);
            project.iter().for_each(|work| work_done(page, work));
        }
        if self.work.is_empty() {
            page.message(format!(
                "No work since {}.",
                self.since.strftime("%F %R UTC")
            ));
        }
        self.notices.iter().for_each(|notice| page.message(notice));
    }
}

fn work_done(page: &mut Page, work: &WorkDone) {
    const MAX_ITEMS: usize = 5;
    let status = work
        .status
        .filter(|it| *it != crumbtrail_model::Status::Active)
        .map(|it| format!(" ({})", it.word()));
    page.line(&[(
        PLAIN,
        &format!("- {}{}", gist(&work.title, 120), status.unwrap_or_default()),
    )]);
    let mut part = |label: &str, items: &[String]| {
        let mut shown: Vec<_> = items
            .iter()
            .take(MAX_ITEMS)
            .map(|it| gist(it, 200))
            .collect();
        shown.extend(
            (items.len() > MAX_ITEMS).then(|| format!("and {} more", items.len() - MAX_ITEMS)),
        );
        if !shown.is_empty() {
            page.line(&[(PLAIN, &format!("  - {label}: {}", shown.join("; ")))]);
        }
    };
    part("Done", &work.done);
    part("Committed", &work.commits);
    if work.done.is_empty() && work.commits.is_empty() {
        part(
            "Edited",
            (!work.files.is_empty())
                .then(|| count(work.files.len(), "file"))
                .as_slice(),
        );
        part("Outcome", work.ending.as_slice());
    }
    part("Blocked", &work.blockers);
    part("Next", work.next.as_slice());
}

impl View for PullRequest {
    fn write(&self, page: &mut Page) {
        page.line(&[(STRONG, &format!("# {}", self.title))]);
        if !self.outcome.is_empty() {
            page.line(&[(PLAIN, &format!("\n{}", self.outcome))]);
        }
        let mut section = |heading: &str, mark: &str, lines: Vec<String>| {
            if !lines.is_empty() {
                page.heading(&format!("## {heading}\n"));
                lines
                    .iter()
                    .for_each(|line| page.line(&[(PLAIN, format!("{mark} {line}").trim_end())]));
            }
        };
        let result = |check: &Check| {
            let later = if check.edited_since {
                ", before the last edits"
            } else {
                ""
            };
            format!(
                "`{}` {}{later}",
                check.run.checks.join("`, `"),
                check.run.result()
            )
        };
        section(
            "Request",
            ">",
            self.request
                .iter()
                .flat_map(|it| it.lines())
                .map(str::to_owned)
                .collect(),
        );
        section("What was done", "-", self.done.clone());
        section("Still to do", "-", self.left.clone());
        section("Decisions", "-", self.decisions.clone());
        section("Dead ends", "-", self.dead_ends.clone());
        section(
            "Commits",
            "-",
            self.commits
                .iter()
                .map(|it| format!("{} {}", it.sha, it.subject))
                .collect(),
        );
        section("Checks", "-", self.checks.iter().map(result).collect());
        if self.sensitive {
            page.message("This goal is marked as sensitive.");
        }
        if self.request.is_some() {
            page.message("It quotes your request, so read it before you post it.");
        }
    }
}
