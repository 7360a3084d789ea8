//! Logins, pushes and tokens.

use crumbtrail_model::text;
use crumbtrail_server::db::Token;
use crumbtrail_team::{LoggedIn, Pushed, TeamForgetting, Withdrawn};
use serde::Serialize;

use super::{BAD, FAINT, NAME, NOTICE, PLAIN, Page, View};

/// A preview lists everything. Afterwards, this many are enough.
const MAX_ROWS: usize = 20;

impl View for LoggedIn {
    fn write(&self, page: &mut Page) {
        let Self {
            server,
            project,
            name,
            ..
        } = self;
        let access = self.access.word();
        page.sentence(&format!(
            "logged in to {server} as {name}, who may {access} {project}"
        ));
        if self.background {
            page.sentence("a running MCP server pushes in the background");
        }
        self.notices.iter().for_each(|notice| page.message(notice));
    }
}

#[derive(Serialize)]
pub struct LoggedOut {
    pub server: String,
}

impl View for LoggedOut {
    fn write(&self, page: &mut Page) {
        page.sentence(&format!("removed the token for {}", self.server));
        page.message("It stays valid until it is revoked there.");
    }
}

#[derive(Serialize)]
pub struct BackgroundOff {
    pub background: bool,
}

impl View for BackgroundOff {
    fn write(&self, page: &mut Page) {
        page.sentence("nothing is pushed in the background");
    }
}

impl View for Pushed {
    fn write(&self, page: &mut Page) {
        let place = format!("{} at {}", self.project, self.server);
        let (verb, shown) = if self.pushed {
            ("pushed", MAX_ROWS)
        } else {
            ("would push", usize::MAX)
        };
        page.sentence(&match (
            self.records.len(),
            self.unchanged + self.behind.len() + self.removed.len(),
        ) {
            (0, _) if !self.conflicts.is_empty() => format!("{verb} to {place}"),
            (0, 0) => format!("there is nothing to push to {place}"),
            (0, _) => format!("nothing new for {place}"),
            (new, _) if self.unchanged == 0 => {
                format!("{verb} {} to {place}", text::count(new, "record"))
            }
            (new, _) => format!(
                "{verb} {} to {place}, which had {} more",
                text::count(new, "record"),
                self.unchanged
            ),
        });
        let rows = self.records.iter().take(shown);
        page.table(
            "  ",
            rows.map(|it| {
                vec![
                    (FAINT, it.kind.noun().to_owned()),
                    (PLAIN, it.title.clone()),
                ]
            }),
        );
        if let more @ 1.. = self.records.len().saturating_sub(shown) {
            page.line(&[(FAINT, &format!("  and {more} more"))]);
        }
        let held = self.held_back;
        for (count, noun, why) in [
            (
                held.private,
                "private record",
                "; --private sends those too",
            ),
            (held.sensitive, "sensitive record", ""),
            (
                held.damaged,
                "damaged record",
                "; `crumbs check` says what is wrong",
            ),
            (
                self.forgotten.len(),
                "record",
                " that the server was told to forget or remove; --revive sends those again",
            ),
        ] {
            if count > 0 {
                page.sentence(&format!("held back {}{why}", text::count(count, noun)));
            }
        }
        let removed = if self.pushed {
            "is now off the server"
        } else {
            "would be taken off the server"
        };
        for (references, what) in [
            (&self.removed, removed),
            (
                &self.behind,
                "has a later version on the server, which stays current; pull to get it",
            ),
            (
                &self.conflicts,
                "is in conflict: somebody else has changed it too. The server keeps both versions until you merge them and push",
            ),
            (
                &self.shortened,
                "is too long, so the server has it shortened; the file here stays whole",
            ),
            (
                &self.left_on_server,
                "stays on the server, since somebody else has changed it; `crumbs forget --team REF` removes it for everyone",
            ),
        ] {
            for reference in references {
                page.line(&[(NOTICE, &format!("{reference} {what}"))]);
            }
        }
        if self.background && self.pushed {
            page.message("A running MCP server pushes in the background.");
        }
    }
}

pub fn forgetting(page: &mut Page, team: &TeamForgetting) {
    let (style, line) = match team {
        TeamForgetting::Planned { own_only: true } => (
            NOTICE,
            "The team server would forget what was pushed from here, unless others have added to it.".into(),
        ),
        TeamForgetting::Planned { .. } => (
            NOTICE,
            "The team server would forget it too, for everyone.".into(),
        ),
        TeamForgetting::Done { removed: 0 } => (PLAIN, "The team server did not have it.".into()),
        TeamForgetting::Done { .. } => (PLAIN, "The team server has forgotten it too.".into()),
        TeamForgetting::Pending { cause } => (
            NOTICE,
            format!("The team server may still have it, until the next push: {cause}"),
        ),
        TeamForgetting::Refused { cause } => (NOTICE, format!("The team server keeps it: {cause}")),
    };
    page.line(&[(style, &line)]);
}

impl View for Withdrawn {
    fn write(&self, page: &mut Page) {
        let verb = if self.forgotten {
            "forgot"
        } else {
            "would forget"
        };
        let (noun, title) = (self.kind.noun(), text::gist(&self.title, 100));
        page.sentence(&format!(
            "{verb} the {noun} \"{title}\" on {}, for everyone",
            self.server
        ));
    }
}

#[derive(Serialize)]
pub struct Tokens {
    pub tokens: Vec<Token>,
}

impl View for Tokens {
    fn write(&self, page: &mut Page) {
        let row = |token: &Token| {
            let revoked = token.revoked.map(|at| format!("revoked {at:.0}"));
            vec![
                (NAME, token.id.clone()),
                (PLAIN, token.project.clone()),
                (PLAIN, token.name.clone()),
                (PLAIN, token.access.word().to_owned()),
                (FAINT, format!("{:.0}", token.created)),
                (BAD, revoked.unwrap_or_default()),
            ]
        };
        page.table("", self.tokens.iter().map(row));
        if self.tokens.is_empty() {
            page.message("There are no tokens. `crumbs serve token add PROJECT NAME` makes one.");
        }
    }
}
