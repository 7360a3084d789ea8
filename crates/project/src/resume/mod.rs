//! Gathers the brief.

mod drift;
mod observed;
mod others;
mod select;
mod settled;
mod talk;

use crumbtrail_model::brief::{Brief, Focus, Quoted, SKIPPED};
use crumbtrail_model::checkpoint::Checkpoint;
use crumbtrail_model::checks::{self, Check};
use crumbtrail_model::goal::Goal;
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;

pub use select::{Choice, Survey};

use self::talk::Stretch;
use crate::store::{Record, Store};
use crate::{Project, Result};

impl Project {
    /// The brief: about `goal` if one is named, else an agent's own goal, else the latest work here.
    pub fn resume(&self, goal: Option<&str>) -> Result<Brief> {
        self.ask_for_status();
        let store = Store::read(self)?;
        store.sweep_all();
        let named = goal
            .map(|typed| store.resolve(Kind::Goal, typed))
            .transpose()?;
        let named = named.and_then(|goal| store.find(Kind::Goal, goal.id()));
        let survey = Survey::new(&store);
        let own = store.own_goal().filter(|_| !self.session.is_terminal());
        let choice = match named.or(own) {
            Some(goal) => survey.about(goal),
            None => survey.latest(),
        };
        let mut brief = survey.brief(&choice)?;
        brief.others = survey.others(&choice);
        if named.is_none() {
            brief.last_session = survey.last_session(&choice);
        }
        Ok(brief)
    }
}

impl Store<'_> {
    /// The cards of a kind that are in force and that `keep` accepts, newest first.
    pub fn quoted(&self, kind: Kind, keep: impl Fn(&Record) -> bool) -> Vec<Quoted> {
        let all = self.records(kind);
        let superseded: std::collections::HashSet<_> = all
            .iter()
            .flat_map(|card| &card.summary.links)
            .map(String::as_str)
            .collect();
        let in_force = |card: &&Record| {
            !card.place.archived && !card.summary.line.is_empty() && !superseded.contains(card.id())
        };
        let mut cards: Vec<_> = all
            .iter()
            .filter(in_force)
            .filter(|card| keep(card))
            .collect();
        cards.sort_by_key(|card| std::cmp::Reverse(card.at()));
        // No brief has room for more than the first of them, so the rest need only be counted.
        let quote = |(nth, card): (usize, &Record)| Quoted {
            reference: card.reference(),
            text: card.summary.line.clone(),
            foreign: (nth >= 200 && kind != Kind::Rule) || self.is_foreign(card),
        };
        (self.journal).read(|| cards.into_iter().enumerate().map(quote).collect())
    }

    /// Oldest first.
    pub fn rules(&self) -> Vec<Quoted> {
        self.quoted(Kind::Rule, |_| true)
            .into_iter()
            .rev()
            .collect()
    }

    /// A goal with its `checkpoints`, newest first, read as one.
    pub fn focus(&self, record: &Record, checkpoints: &[&Record]) -> Result<Focus> {
        Ok(self.focus_on(self.goal(record)?, record, checkpoints))
    }

    /// As [`Store::focus`], for a goal that has been read already.
    pub fn focus_on(&self, goal: Goal, record: &Record, checkpoints: &[&Record]) -> Focus {
        let mut read = checkpoints
            .iter()
            .filter_map(|c| self.doc(&c.place).ok())
            .map(|doc| Checkpoint::read(&doc));
        let checkpoint = read.next().map(|mut newest| {
            read.for_each(|older| newest.absorb(&older));
            newest
        });
        let awaited = goal.after.iter().filter(|other| self.is_open(other));
        let awaited = awaited.filter_map(|other| self.find(Kind::Goal, &other.id));
        // A journal that cannot be written may not have seen these files, so there they count whole.
        let is_unseen = !self.journal.writable
            && checkpoints
                .iter()
                .chain([&record])
                .any(|r| self.is_foreign(r));
        let mut foreign = [
            goal.statements(),
            checkpoint.iter().flat_map(Checkpoint::statements).collect(),
        ]
        .concat();
        foreign.retain(|text| is_unseen || self.journal.is_foreign_text(text));
        Focus {
            next_task: goal.next_task(&|other| self.is_open(other)).cloned(),
            waits_on: awaited.map(|other| other.summary.title.clone()).collect(),
            claimed_by: self.rival(record.id()),
            foreign,
            checkpoint,
            goal,
        }
    }
}

impl Survey<'_> {
    /// The brief about `choice`, without other people's work.
    pub fn brief(&self, choice: &Choice) -> Result<Brief> {
        let (store, project) = (self.store, self.store.project);
        let focus = choice
            .goal
            .map(|goal| store.focus(goal, &choice.checkpoints))
            .transpose()?;
        let saved = focus.as_ref().and_then(|focus| focus.checkpoint.as_ref());
        let stretches = choice
            .goal
            .map(|goal| store.stretches(goal.id()))
            .unwrap_or_default();
        let mut talk = self.talk(choice, &stretches);
        if let ([only], Some(focus)) = (&talk.earlier[..], &focus)
            && text::same_words(&only.text, &focus.goal.title)
        {
            talk.earlier.clear();
        }
        let mut observed = self.observed(choice, talk.recent);
        let drift = saved
            .zip(choice.checkpoints.first())
            .map(|(saved, record)| {
                project.drift(saved, &project.display(&record.place), &choice.work())
            });
        let missed_commits = project.is_late()
            && saved.is_some_and(|saved| project.commit_left_behind(saved).is_some());
        let last = choice.trails.last().map(|(seen, _)| &seen.state.runtime);
        let runtime = last.or(saved.map(|saved| &saved.runtime));
        let goal = choice.goal.map(Record::id);
        let has_work = goal.is_some() || observed.is_some();
        let cards = |kind| {
            let mut cards = store.quoted(kind, |card| {
                goal.is_some() && card.summary.goal.as_deref() == goal
            });
            cards.extend(store.quoted(kind, |card| has_work && card.summary.goal.is_none()));
            cards
        };
        let mut warnings: Vec<_> = store
            .record_findings()
            .iter()
            .map(ToString::to_string)
            .collect();
        if has_work && project.worktree.is_some() && project.status().is_none() {
            let warning = match project.is_late() {
                true => format!(
                    "{SKIPPED}: checking drift and uncommitted files. `crumbs resume` does that"
                ),
                false => {
                    "git did not answer, so drift and uncommitted files were not checked".into()
                }
            };
            warnings.insert(0, warning);
        } else if missed_commits {
            let skipped = "checking new commits for drift. `crumbs resume` does that";
            warnings.insert(0, format!("{SKIPPED}: {skipped}"));
        }
        if let unswept @ 1.. = store.unswept() {
            let records = text::count(unswept, "new or changed record");
            let way_out = "`crumbs resume` gives the whole brief";
            warnings.insert(0, format!("{SKIPPED}: reading {records}. {way_out}"));
        }
        let work = choice.work();
        let files = saved
            .iter()
            .flat_map(|saved| &saved.files)
            .map(|file| &file.path);
        let is_open = |path: &&String| {
            project.status().is_some_and(|s| s.changed.contains(*path))
                && !work.edited.contains(path)
        };
        let mut failed_checks = self.failed_checks(choice, &stretches);
        failed_checks.retain(|check| work.checks.iter().all(|shown| shown.run != check.run));
        let uncommitted: Vec<_> = files.filter(is_open).cloned().collect();
        if let Some(observed) = &mut observed {
            observed.other_uncommitted =
                observed.other_uncommitted.saturating_sub(uncommitted.len());
        }
        Ok(Brief {
            uncommitted,
            failed_test: (failed_checks.iter().rfind(|check| check.run.test))
                .map(|it| it.run.clone()),
            failed_checks,
            earlier: talk.earlier,
            last_session: None,
            branch: project.branch.clone(),
            rules: store.rules(),
            drift: drift.unwrap_or_default(),
            dead_ends: cards(Kind::DeadEnd),
            decisions: cards(Kind::Decision),
            runtime: runtime.cloned().unwrap_or_default(),
            others: Vec::new(),
            from_team: false,
            now: project.now(),
            focus,
            observed,
            warnings,
        })
    }

    /// The checks whose latest result in all the goal's sessions here is a failure.
    fn failed_checks(&self, choice: &Choice, stretches: &[Stretch]) -> Vec<Check> {
        let here = stretches
            .iter()
            .filter(|stretch| self.was_here(&stretch.session));
        let saved = here.flat_map(|stretch| {
            (stretch.session.entries.iter()).filter(|entry| stretch.covers(entry.at))
        });
        let unsaved = (choice.trails.iter()).flat_map(|(seen, since)| seen.after(*since));
        let mut entries: Vec<_> = saved.chain(unsaved).collect();
        entries.sort_by_key(|entry| entry.at);
        let mut checks = checks::latest(&entries);
        checks.retain(|check| check.run.failed());
        checks
    }
}
