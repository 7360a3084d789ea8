//! Gathers the brief.

mod drift;
mod observed;
mod others;
mod talk;

pub use drift::file_hash;
pub use others::other_work;
pub use talk::{sessions_of, stretches_of};

use crumbtrail_core::store::{Record, Store};
use crumbtrail_core::{Project, Result};
use crumbtrail_model::brief::{Brief, LastSession, SKIPPED};
use crumbtrail_model::checks::{self, Check};
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;

use self::drift::{commit_left_behind, drift_since};
use self::observed::observed_work;
use self::talk::{Stretch, talk_about};
use crate::focus::{focus_of, quoted_cards, rules_in_force};
use crate::select::{Choice, Latest, Selector};

/// The work that a brief should be about.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Goal(&'a Record),
    /// An agent's own goal, else the latest work here.
    Latest,
    /// Only what the acting session itself was doing, as after a compaction.
    Own,
    /// Its own work if it has any, else the latest. For a session that is older than its hooks.
    OwnOrLatest,
}

/// A brief, and the work that it is about.
pub struct Offer<'a> {
    pub brief: Brief,
    pub choice: Choice<'a>,
    /// It only reminds the acting session of its own work, and lists no other.
    pub is_own: bool,
}

/// The brief: about `goal` if one is named, else an agent's own goal, else the latest work here.
pub fn resume(project: &Project, goal: Option<&str>) -> Result<Brief> {
    project.ask_for_status();
    let store = Store::open(project)?;
    store.refresh_all();
    let named = goal.map(|typed| store.resolve(Kind::Goal, typed));
    let named = named.transpose()?;
    let wanted = named.as_ref().map_or(Wanted::Latest, Wanted::Goal);
    Ok(offer(&Selector::catch_up(&store), wanted)?.brief)
}

/// Chooses the work and gathers its brief, for hooks and `resume` alike.
pub fn offer<'a>(selector: &'a Selector<'a>, wanted: Wanted<'a>) -> Result<Offer<'a>> {
    let store = selector.store;
    let own = match wanted {
        Wanted::Own => Some(selector.own_work()),
        Wanted::OwnOrLatest => Some(selector.own_work())
            .filter(|own| own.goal.is_some() || own.work().changed_at.is_some()),
        Wanted::Goal(_) | Wanted::Latest => None,
    };
    let is_own = own.is_some();
    let choice = own.unwrap_or_else(|| match (wanted, store.own_goal()) {
        (Wanted::Goal(goal), _) => selector.about(goal),
        (_, Some(goal)) if !store.project.session.is_terminal() => selector.about(goal),
        _ => selector.latest(),
    });
    let mut brief = brief_about(selector, &choice)?;
    if !is_own {
        brief.others = other_work(selector, &choice);
        if !matches!(wanted, Wanted::Goal(_)) {
            brief.last_session = last_session(selector, &choice);
        }
    }
    Ok(Offer {
        brief,
        choice,
        is_own,
    })
}

/// The brief about `choice`, without other people's work.
pub fn brief_about(selector: &Selector, choice: &Choice) -> Result<Brief> {
    let (store, project) = (selector.store, selector.store.project);
    let focus = choice
        .goal
        .map(|goal| focus_of(store, goal, &choice.checkpoints))
        .transpose()?;
    let saved = focus.as_ref().and_then(|focus| focus.checkpoint.as_ref());
    let stretches = choice
        .goal
        .map(|goal| stretches_of(store, goal.id()))
        .unwrap_or_default();
    let mut talk = talk_about(selector, choice, &stretches);
    if let ([only], Some(focus)) = (&talk.earlier[..], &focus)
        && text::same_words(&only.text, &focus.goal.title)
    {
        talk.earlier.clear();
    }
    let mut observed = observed_work(selector, choice, talk.recent);
    let drift = saved
        .zip(choice.checkpoints.first())
        .map(|(saved, record)| {
            drift_since(
                project,
                saved,
                &project.display(&record.place),
                &choice.work(),
            )
        });
    let missed_commits = project.is_late()
        && saved.is_some_and(|saved| commit_left_behind(project, saved).is_some());
    let last = choice
        .trails
        .last()
        .map(|(session, _)| &session.state.runtime);
    let runtime = last.or(saved.map(|saved| &saved.runtime));
    let goal = choice.goal.map(Record::id);
    let has_work = goal.is_some() || observed.is_some();
    let cards = |kind| {
        let mut cards = quoted_cards(store, kind, |card| {
            goal.is_some() && card.summary.goal.as_deref() == goal
        });
        cards.extend(quoted_cards(store, kind, |card| {
            has_work && card.summary.goal.is_none()
        }));
        cards
    };
    let mut warnings: Vec<_> = store
        .record_findings()
        .iter()
        .map(ToString::to_string)
        .collect();
    if has_work && let Some(Err(error)) = project.try_status() {
        let warning = if project.is_late() {
            format!("{SKIPPED}: checking drift and uncommitted files. `crumbs resume` does that")
        } else {
            format!("drift and uncommitted files were not checked, since {error}")
        };
        warnings.insert(0, warning);
    } else if missed_commits {
        let skipped = "checking new commits for drift. `crumbs resume` does that";
        warnings.insert(0, format!("{SKIPPED}: {skipped}"));
    }
    if let skipped_files @ 1.. = store.skipped_files() {
        let records = text::count(skipped_files, "new or changed record");
        let way_out = "`crumbs resume` gives the whole brief";
        warnings.insert(0, format!("{SKIPPED}: reading {records}. {way_out}"));
    }
    let work = choice.work();
    let files = saved
        .iter()
        .flat_map(|saved| &saved.files)
        .map(|file| &file.path);
    let is_open = |path: &&String| {
        project.status().is_some_and(|s| s.changed.contains(*path)) && !work.edited.contains(path)
    };
    let mut failed_checks = checks_still_failing(selector, choice, &stretches);
    failed_checks.retain(|check| work.checks.iter().all(|shown| shown.run != check.run));
    let uncommitted: Vec<_> = files.filter(is_open).cloned().collect();
    if let Some(observed) = &mut observed {
        observed.other_uncommitted = observed.other_uncommitted.saturating_sub(uncommitted.len());
    }
    Ok(Brief {
        uncommitted,
        failed_test: (failed_checks.iter().rfind(|check| check.run.test)).map(|it| it.run.clone()),
        failed_checks,
        earlier: talk.earlier,
        last_session: None,
        branch: project.branch.clone(),
        rules: rules_in_force(store),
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
fn checks_still_failing(selector: &Selector, choice: &Choice, stretches: &[Stretch]) -> Vec<Check> {
    let here = stretches
        .iter()
        .filter(|stretch| selector.was_here(&stretch.session));
    let saved = here.flat_map(|stretch| {
        (stretch.session.entries.iter()).filter(|entry| stretch.covers(entry.at))
    });
    let unsaved = (choice.trails.iter()).flat_map(|(session, since)| session.after(*since));
    let mut entries: Vec<_> = saved.chain(unsaved).collect();
    entries.sort_by_key(|entry| entry.at);
    let mut checks = checks::latest(&entries);
    checks.retain(|check| check.run.failed());
    checks
}

/// The latest session, if `choice` is about older work or none.
fn last_session(selector: &Selector, choice: &Choice) -> Option<LastSession> {
    let Latest {
        session,
        since,
        talking_since,
    } = selector.latest_answered()?;
    let saved = choice.checkpoints.first().map(|checkpoint| checkpoint.at());
    let worked = choice.trails.iter().map(|(other, _)| other.heartbeat);
    if worked.chain(saved).any(|at| at >= session.heartbeat) {
        return None;
    }
    let own = Choice {
        trails: vec![(session, since)],
        ..Choice::default()
    };
    let is_finished = own.work().changed_at.is_some() && selector.is_wrapped_up(&own);
    let since = talking_since.or(is_finished.then_some(since))?;
    Some(LastSession {
        session: session.id.clone(),
        agent: session.name().to_owned(),
        active: session.heartbeat,
        finished: talking_since.is_none(),
        conversation: talk_about(selector, &selector.with_origin(session, since), &[]).recent,
    })
}
