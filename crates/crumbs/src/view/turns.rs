//! A page of a conversation.

use crumbtrail_app::{Turn, TurnKind, Turns};
use crumbtrail_model::conversation::Kind;

use super::{FAINT, GOOD, NAME, PLAIN, Page, STRONG, View};

impl View for Turns {
    fn write(&self, page: &mut Page) {
        let mut session = None;
        for turn in &self.turns {
            if session.replace(&turn.session) != Some(&turn.session) {
                page.line(&[
                    (STRONG, &turn.agent),
                    (NAME, &format!("  crumb://{}", turn.session)),
                ]);
            }
            match turn.kind {
                TurnKind::Said(kind) => message(page, turn, kind),
                TurnKind::Edited => page.line(&[(FAINT, &format!("  [edited {}]", turn.text))]),
                TurnKind::Ran => page.line(&[(FAINT, &format!("  [ran {}]", turn.text))]),
                TurnKind::Committed => {
                    page.line(&[(FAINT, &format!("  [committed {}]", turn.text))])
                }
            }
        }
        if self.turns.is_empty() {
            page.message("Nothing was said.");
        } else if self.page < self.pages {
            let (this, last, next) = (self.page, self.pages, self.page + 1);
            page.message(format!(
                "Page {this} of {last}. For the next, ask for page {next}: `--page {next}`."
            ));
        }
    }
}

/// Its text is indented, so that no line of it can pass for another speaker's.
fn message(page: &mut Page, turn: &Turn, kind: Kind) {
    let speaker = match kind {
        Kind::Request => "User",
        Kind::Choice => "User's choice",
        Kind::Answer => "Agent",
        Kind::Question => "Agent's question",
        Kind::Plan => "Proposed plan",
        Kind::ApprovedPlan => "Approved plan",
        Kind::RejectedPlan => "Rejected plan",
        Kind::Summary => "Summary at a compaction",
        Kind::Report => "Subagent's report",
    };
    let style = if kind.is_from_user() {
        GOOD.bold()
    } else {
        STRONG
    };
    page.line(&[]);
    page.line(&[
        (style, speaker),
        (FAINT, &turn.at.strftime("  %F %R UTC").to_string()),
    ]);
    for line in turn.text.lines() {
        page.line(&[(PLAIN, format!("  {line}").trim_end())]);
    }
}
