//! Claims. The store's lock covers all worktrees, so of many sessions that race, one wins.

use crumbtrail_model::brief::Holder;
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;

use super::ledger::{Claim, Row, Visit};
use super::seen::is_recent;
use crate::store::{Record, Store};
use crate::{Error, Result};

impl Store<'_> {
    /// The acting session's goal, while that is open and in this worktree.
    pub fn own_goal(&self) -> Option<&Record> {
        let goal = self.ledger.goal_of(&self.project.session.id)?;
        self.find(Kind::Goal, goal).filter(|goal| goal.is_open())
    }

    /// The live session that claims `goal` at least as firmly as `claim`.
    pub fn claimant(&self, goal: &str, claim: Claim) -> Option<Holder> {
        let mut rows = self.ledger.on(goal).filter(|(_, row)| row.claim >= claim);
        rows.find_map(|(session, row)| self.if_live(session, row))
    }

    /// The other live session that holds `goal`.
    pub fn rival(&self, goal: &str) -> Option<Holder> {
        let holder = self.claimant(goal, Claim::Held)?;
        (holder.session != self.project.session.id).then_some(holder)
    }

    fn if_live(&self, session: &str, row: &Row) -> Option<Holder> {
        let now = self.project.now();
        let heartbeat = self.project.trail(session).heartbeat();
        let signs = heartbeat.into_iter().chain([row.active]);
        let active = signs.filter(|&sign| is_recent(sign, now)).max()?;
        let is_live = self.project.seen(session).is_none_or(|seen| {
            let last_hook = seen.entries.iter().rfind(|entry| entry.key.is_some());
            let acted_after_end = seen.state.ended && last_hook.is_some_and(|e| e.at < row.active);
            seen.is_live(now) || acted_after_end
        });
        is_live.then(|| Holder {
            session: session.to_owned(),
            name: row.name.clone(),
            active,
        })
    }

    pub fn refuse_if_claimed(&self, goal: &Record) -> Result {
        match self.rival(goal.id()) {
            Some(holder) => Err(Error::Claimed {
                id: goal.id().to_owned(),
                title: goal.summary.title.clone(),
                holder: holder.name,
                active: text::ago(holder.active, self.project.now()),
            }),
            None => Ok(()),
        }
    }

    /// The claim that comes with working on a goal without asking for it.
    pub fn implied_claim(&self, goal: &str) -> Claim {
        let session = &self.project.session;
        let own = self
            .ledger
            .get(&session.id)
            .filter(|row| row.goal.as_deref() == Some(goal));
        match session.is_terminal() {
            true => own
                .map_or(Claim::None, |row| row.claim)
                .max(Claim::Yielding),
            false => Claim::Held,
        }
    }

    /// Makes `goal` the acting session's. With a claim, everyone else loses theirs, and a live
    /// holder will be told.
    pub fn take(&mut self, goal: &Record, claim: Claim) {
        let project = self.project;
        let (session, now) = (&project.session, project.now());
        let seen = super::Seen::read(&project.own_trail()).filter(|_| session.host.is_none());
        let name = seen
            .as_ref()
            .map_or(session.name(), |seen| seen.name())
            .to_owned();
        if claim != Claim::None {
            if let Some(loser) = self.rival(goal.id()) {
                let (title, reference) = (&goal.summary.title, goal.reference());
                self.ledger.row_mut(&loser.session).notice = Some(format!(
                    "{name} has taken over \"{title}\" ({reference}). Leave it to them unless the user says otherwise."
                ));
            }
            self.release_all(goal.id());
        }
        let row = self.ledger.row_mut(&session.id);
        if row
            .goal
            .as_ref()
            .is_some_and(|earlier| earlier != goal.id())
        {
            row.covered = row.covered.max(row.active);
        }
        (row.name, row.goal) = (name, Some(goal.id().to_owned()));
        (row.claim, row.active) = (claim, now);
        self.ledger.visit(Visit {
            goal: goal.id().to_owned(),
            branch: project.branch.clone(),
            worktree: project.worktree_id.clone(),
            at: self.journal.next_time(now),
        });
        project.own_trail().beat(now);
    }

    pub fn release_all(&mut self, goal: &str) {
        let claiming = self
            .ledger
            .on(goal)
            .filter(|(_, row)| row.claim != Claim::None);
        let sessions: Vec<String> = claiming.map(|(session, _)| session.clone()).collect();
        for session in sessions {
            self.ledger.row_mut(&session).claim = Claim::None;
        }
    }

    /// What the acting session has yet to be told. It is gone once the store commits.
    pub fn take_notice(&mut self) -> Option<String> {
        let session = &self.project.session.id;
        self.ledger.get(session)?.notice.as_ref()?;
        self.ledger.row_mut(session).notice.take()
    }
}
