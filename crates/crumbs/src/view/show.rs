//! One record, item or session in full.

use crumbtrail_app::{Content, Shown};
use crumbtrail_model::activity::Work;
use crumbtrail_model::doc::Mark;
use crumbtrail_model::goal::{Detour, Task};
use crumbtrail_model::text::{self, ago};
use crumbtrail_model::{Checkpoint, Goal, Ref};
use crumbtrail_notes::ListedNote;
use crumbtrail_work::ListedCard;
use jiff::Timestamp;

use super::lists::{card_row, task_row};
use super::{Cell, FAINT, GOOD, NAME, PLAIN, Page, STRONG, View, on};

impl View for Shown {
    fn write(&self, page: &mut Page) {
        page.line(&[
            (STRONG, &text::gist(&self.title, 200)),
            (NAME, &format!("  {}", self.reference)),
        ]);
        let mut kind = vec![self.kind.to_owned()];
        kind.extend(self.shelf.map(|shelf| shelf.word().to_owned()));
        kind.extend(self.archived.then(|| "archived".to_owned()));
        kind.extend(self.foreign.then(|| "the repository's text".to_owned()));
        kind.extend(
            self.only_on
                .as_ref()
                .map(|branch| format!("only on {branch}")),
        );
        page.field("Kind", [kind.join(", ")]);
        page.field("File", [format!("{}:{}", self.file, self.line)]);
        match &self.content {
            Content::Goal {
                goal: plan,
                claimed_by,
                checkpoints,
                archived_done,
                dead_ends,
                decisions,
            } => {
                let holder = claimed_by
                    .iter()
                    .map(|h| format!("{}, active {}", h.name, ago(h.active, self.now)));
                page.field("Claimed by", holder);
                goal(page, plan);
                checkpoints
                    .iter()
                    .for_each(|saved| checkpoint(page, saved, self.now));
                rows(
                    page,
                    "Done earlier",
                    archived_done.iter().map(|done| vec![(PLAIN, done.clone())]),
                );
                rows(page, "Dead ends", dead_ends.iter().map(card_row));
                rows(page, "Decided", decisions.iter().map(card_row));
            }
            Content::Task { task: item } => task(page, item),
            Content::Detour { detour } => {
                page.field(
                    "Status",
                    [detour.ending.map_or("open", |ending| ending.word())],
                );
                page.field("Reason", &detour.reason);
                page.field("From task", &detour.from);
            }
            Content::Checkpoint { checkpoint: saved } => checkpoint(page, saved, self.now),
            Content::Card { card: listed, note } => {
                card(page, listed);
                note.iter().for_each(|note| anchor(page, note));
            }
            Content::Session {
                agent,
                standing,
                branch,
                active,
                runtime,
                work,
                last_words,
                ..
            } => {
                let (place, when) = (on(branch.as_ref()), ago(*active, self.now));
                page.field(
                    "Agent",
                    [format!(
                        "{agent}{place}, {}, active {when}",
                        standing.words()
                    )],
                );
                page.field("Runtime", [runtime.to_string()]);
                session(page, work);
                page.field("Last words", last_words);
            }
        }
        for problem in &self.problems {
            page.message(format!(
                "warning: {}:{}: {}",
                self.file, problem.line, problem.message
            ));
        }
    }
}

fn rows(page: &mut Page, heading: &str, rows: impl ExactSizeIterator<Item = Vec<Cell>>) {
    if rows.len() > 0 {
        page.heading(heading);
        page.table("  ", rows);
    }
}

fn goal(page: &mut Page, goal: &Goal) {
    let (done, all) = goal.progress();
    let progress = (all > 0).then(|| format!(", {done} of {} done", text::count(all, "task")));
    let gates = goal
        .gates
        .iter()
        .map(|(gate, state)| format!("{} {}", gate.word(), state.word()));
    page.field(
        "Status",
        [format!(
            "{}{}",
            goal.status.word(),
            progress.unwrap_or_default()
        )],
    );
    page.field("Reason", &goal.reason);
    page.field("Outcome", [&goal.outcome]);
    page.field("Done when", &goal.criteria);
    page.field("Waits on", goal.after.iter().map(Ref::to_string));
    page.field("Milestone", &goal.milestone);
    page.field("Deployment", &goal.deployment);
    page.field("Gates", [gates.collect::<Vec<_>>().join(", ")]);
    rows(page, "Tasks", goal.tasks.iter().map(task_row));
    rows(page, "Detours", goal.detours.iter().map(detour_row));
}

fn detour_row(detour: &Detour) -> Vec<Cell> {
    vec![
        (NAME, detour.id.clone()),
        detour.ending.map_or((GOOD, "open".to_owned()), |ending| {
            (FAINT, ending.word().to_owned())
        }),
        (PLAIN, text::gist(&detour.title, 100)),
        (
            FAINT,
            text::gist(detour.reason.as_deref().unwrap_or_default(), 100),
        ),
    ]
}

fn task(page: &mut Page, task: &Task) {
    let status = match task.status {
        Mark::Pending => "pending",
        Mark::InProgress => "in progress",
        Mark::Done => "done",
        Mark::Dropped => "dropped",
    };
    page.field("Status", [status]);
    page.field("Summary", &task.summary);
    page.field("Waits on", task.after.iter().map(Ref::to_string));
    page.field("Files", &task.files);
    page.field("Commits", [task.commits.join(", ")]);
    page.field("Tests", &task.tests);
    page.field("Reason", &task.reason);
    page.field("Added by", &task.added_by);
    page.field("Dropped by", &task.dropped_by);
}

fn checkpoint(page: &mut Page, saved: &Checkpoint, now: Timestamp) {
    let when = saved.saved.map(|at| format!(", saved {}", ago(at, now)));
    page.heading(&format!(
        "Checkpoint{}{}",
        on(saved.branch.as_ref()),
        when.unwrap_or_default()
    ));
    page.field("Intent", [&saved.intent]);
    page.field("Next", [&saved.next]);
    page.field("Blockers", &saved.blockers);
    page.field("Direction", [&saved.direction]);
    page.field("Question", [&saved.question]);
    page.field("Done", &saved.done);
    page.field("Explored", &saved.explored);
    page.field("Files", saved.files.iter().map(|file| &file.path));
    page.field(
        "Commit",
        saved.commit.iter().map(|commit| format!("{commit:.12}")),
    );
    page.field("Runtime", [saved.runtime.to_string()]);
}

fn card(page: &mut Page, listed: &ListedCard) {
    let card = &listed.card;
    page.field(
        "Text",
        Some(&card.text).filter(|text| **text != listed.located.title),
    );
    page.field("Why", [&card.reason]);
    page.field(
        "Goal",
        card.goal.iter().map(|goal| Ref::to(goal).to_string()),
    );
    page.field(
        "Supersedes",
        card.supersedes.iter().map(|old| Ref::to(old).to_string()),
    );
    page.field(
        "Replaced by",
        listed.superseded_by.iter().map(Ref::to_string),
    );
    page.field("Became", card.promoted_to.iter().map(Ref::to_string));
    page.field(
        "Accepted",
        listed.trusted.map(|is| {
            if is {
                "yes"
            } else {
                "no; see `crumbs rule trust`"
            }
        }),
    );
}

fn anchor(page: &mut Page, note: &ListedNote) {
    let expiry = note.expiration.map(|at| format!("{:.0}", at.0));
    let staleness = || super::notes::staleness(note).1;
    page.field("Code", [note.site.to_string()]);
    page.field("Severity", [note.severity.word()]);
    page.field(
        "Evidence",
        (!note.evidence.is_empty()).then(|| note.evidence.line()),
    );
    page.field(if note.expired { "Expired" } else { "Expires" }, expiry);
    page.field("Staleness", [note.remark.clone().unwrap_or_else(staleness)]);
    page.field("Change", [&note.diff]);
}

fn session(page: &mut Page, work: &Work) {
    page.field("Asked", &work.asked);
    page.field("Edited", &work.edited);
    page.field(
        "Commits",
        work.commits
            .iter()
            .map(|commit| format!("{:.7} {}", commit.sha, commit.subject)),
    );
    page.field("Last test", work.last_test.iter().map(ToString::to_string));
    page.field("Failed", work.last_failure.iter().map(ToString::to_string));
    page.field(
        "Todos",
        work.todos
            .iter()
            .map(|todo| format!("{} {}", Mark::from(todo.state).checkbox(), todo.text)),
    );
}
