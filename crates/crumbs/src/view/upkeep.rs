//! Which files were moved, brought back, forgotten or tidied.

use crumbtrail_app::Forgotten;
use crumbtrail_core::{Changed, Located, titled};
use crumbtrail_model::text;
use crumbtrail_work::Tidied;

use super::{BAD, Cell, FAINT, GOOD, NOTICE, PLAIN, Page, View};

fn record_row(record: &Located) -> Vec<Cell> {
    vec![
        (FAINT, record.kind.noun().to_owned()),
        (PLAIN, record.file.clone()),
    ]
}

impl View for Changed {
    fn write(&self, page: &mut Page) {
        page.sentence(&self.summary);
        page.table("  ", self.records.iter().map(record_row));
    }
}

impl View for Forgotten {
    fn write(&self, page: &mut Page) {
        let counts = [
            (self.records.len(), "record"),
            (self.sessions.len(), "session"),
            (self.versions, "remembered version"),
        ];
        let counts: Vec<_> = counts
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|&(n, noun)| text::count(n, noun))
            .collect();
        let verb = if self.forgotten {
            "Forgot"
        } else {
            "Would forget"
        };
        if counts.is_empty() {
            page.sentence("there is nothing to forget")
        } else {
            page.sentence(&format!("{verb} {}", counts.join(", ")))
        }
        let sessions = self
            .sessions
            .iter()
            .map(|session| vec![(FAINT, "session".to_owned()), (PLAIN, session.to_string())]);
        page.table("  ", self.records.iter().map(record_row).chain(sessions));
        for goal in &self.retitled {
            let line = format!(
                "A request gave {} its title, which becomes ",
                goal.reference
            );
            page.line(&[(PLAIN, &line), (PLAIN, &titled(&goal.title))]);
        }
        if self.in_git_history {
            page.line(&[(
                NOTICE,
                "Git history still holds it: Crumbtrail does not rewrite commits.",
            )]);
        }
        for copy in &self.other_copies {
            page.line(&[(NOTICE, "Another worktree has a copy: "), (PLAIN, copy)]);
        }
        if let Some(team) = &self.team {
            super::team::forgetting(page, team);
        }
    }
}

impl View for Tidied {
    fn write(&self, page: &mut Page) {
        let steps = self
            .steps
            .iter()
            .map(|step| vec![(PLAIN, step.file.clone()), (GOOD, step.action.clone())]);
        let refused = self.refused.iter().map(|step| {
            vec![
                (PLAIN, step.file.clone()),
                (BAD, format!("left alone: {}", step.action)),
            ]
        });
        page.table("", steps.chain(refused));
        match (self.steps.len(), self.written) {
            (0, _) => page.message("Nothing to tidy."),
            (_, true) => page.message("Done. `crumbs undo` takes it back."),
            (_, false) => page.message("This is a preview. `crumbs tidy --write` does it."),
        }
    }
}
