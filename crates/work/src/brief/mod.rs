//! Gathers the brief.

mod drift;
mod neighbours;
mod observed;
mod others;
mod talk;

pub use others::{MERGED, other_work};
pub use talk::{sessions_near, sessions_of, stretches_of};

use crumbtrail_core::losses::{Loss, losses};
use crumbtrail_core::{Project, Result, SHELF};
use crumbtrail_core::{Record, Store};
use crumbtrail_model::Kind;
use crumbtrail_model::activity::Work;
use crumbtrail_model::brief::{Brief, LastSession, SKIPPED, SPARSE};
use crumbtrail_model::text;
use crumbtrail_sessions::limits;
use jiff::Timestamp;

use self::drift::{commit_left_behind, drift_since};
use self::observed::{mark_outdated, observed_work};
use self::talk::{Stretch, talk_about};
use crate::files::{last_written, size_of, stashes_of};
use crate::focus::{focus_of, quoted_cards, rules_in_force};
use crate::saves::taken_back;
use crate::select::{Choice, Latest, Pinned, Selector};
use crate::waiting::waiting_changes;
use crate::worktrees::take_other_worktrees;

/// The work that a brief should be about.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Goal(&'a Record),
    /// What `handoff` or `run` has chosen.
    HandedOver(&'a Pinned),
    /// An agent's own goal, else the latest work here.
    Latest,
    /// Only what the acting session itself was doing, as after a compaction.
    Own,
    /// Its own work if it has any, else the latest. For a session that is older than its hooks.
    OwnOrLatest,
    /// Its own work, with what others have done after this time. Nothing if they did nothing.
    NewsSince(Timestamp),
}

/// A brief, and the work that it is about.
pub struct Offer<'a> {
    pub brief: Brief,
    pub choice: Choice<'a>,
    /// The sessions that [`Brief::last_session`] tells of.
    pub mentioned: Vec<String>,
    /// It only reminds the acting session of its own work.
    pub is_own: bool,
    pub is_handed_over: bool,
}

/// The brief: about `goal` if one is named, else an agent's own goal, else the latest work here.
pub fn resume(project: &Project, goal: Option<&str>) -> Result<Brief> {
    project.ask_for_status();
    let store = Store::open(project)?;
    store.refresh_all();
    let named = goal.map(|typed| store.resolve(Kind::Goal, typed));
    let named = named.transpose()?;
    let wanted = named.as_ref().map_or(Wanted::Latest, Wanted::Goal);
    let selector = Selector::catch_up(&store);
    Ok(offer(&selector, wanted)?
        .map(|offer| offer.brief)
        .unwrap_or_default())
}

/// Chooses the work and gathers its brief, for hooks and `resume` alike.
pub fn offer<'a>(selector: &'a Selector<'a>, wanted: Wanted<'a>) -> Result<Option<Offer<'a>>> {
    let store = selector.store;
    let own_goal = if store.project.session.is_terminal() {
        None
    } else {
        selector.own_goal()
    };
    let latest = || own_goal.map_or_else(|| selector.latest(), |goal| selector.about(goal));
    let (choice, is_own) = match wanted {
        Wanted::Goal(goal) => (selector.about(goal), false),
        Wanted::HandedOver(pinned) => (selector.pinned(pinned), false),
        Wanted::Latest => (latest(), false),
        Wanted::Own => (selector.own_work(), true),
        Wanted::OwnOrLatest => match selector.own_work() {
            own if own.goal.is_some() || own.work().changed_at.is_some() => (own, true),
            _ => (latest(), false),
        },
        Wanted::NewsSince(since) => match selector.own_work_after(since) {
            Some(choice) => (choice, false),
            None => return Ok(None),
        },
    };
    let mut brief = brief_about(selector, &choice)?;
    let mut mentioned = Vec::new();
    if !is_own {
        brief.others = other_work(selector, &choice);
        if let (Some((last, sessions)), false) = (
            last_session(selector, &choice),
            matches!(wanted, Wanted::Goal(_) | Wanted::HandedOver(_)),
        ) {
            (brief.last_session, mentioned) = (Some(last), sessions);
        }
        neighbours::add_neighbours(store.project, &mut brief);
    }
    if let Wanted::NewsSince(since) = wanted {
        brief.others.retain(|other| other.at > since);
        brief.last_session.take_if(|last| last.active <= since);
    }
    Ok(Some(Offer {
        brief,
        choice,
        mentioned,
        is_own,
        is_handed_over: matches!(wanted, Wanted::HandedOver(_)),
    }))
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
    let (work, whole_work) = (choice.work(), whole_work(selector, choice, &stretches));
    let saved_files: Vec<_> = saved
        .iter()
        .flat_map(|saved| &saved.files)
        .map(|file| file.path.clone())
        .collect();
    let stashed = stashes_of(
        project,
        &[&saved_files[..], &work.edited].concat(),
        choice.began(),
    );
    let mut drift = saved
        .zip(choice.checkpoints.first())
        .map(|(saved, record)| drift_since(project, saved, &project.display(&record.place), &work))
        .unwrap_or_default();
    for files in [&mut drift.files, &mut drift.missing] {
        files.retain(|path| stashed.iter().all(|stash| !stash.files.contains(path)));
    }
    let missed_commits = project.is_late()
        && saved.is_some_and(|saved| commit_left_behind(project, saved).is_some());
    let last = choice
        .last_worker()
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
    let status = if has_work { project.status() } else { None };
    let mut uncommitted = status
        .map(|it| it.changed_among(&saved_files))
        .unwrap_or_default();
    uncommitted.retain(|path| !work.edited.contains(path));
    let in_git = if uncommitted.is_empty() {
        None
    } else {
        project.git().zip(status)
    };
    let mut checks = whole_work.checks.clone();
    checks.retain(|check| work.checks.iter().all(|shown| shown.run != check.run));
    mark_outdated(
        &mut checks,
        status.and_then(|it| last_written(&project.root, it)),
    );
    let (failed_checks, mut passed_checks): (Vec<_>, Vec<_>) =
        checks.into_iter().partition(|check| check.run.failed());
    passed_checks.retain(|check| check.run.exit.is_some());
    if let Some(observed) = &mut observed {
        observed.other_uncommitted = observed.other_uncommitted.saturating_sub(uncommitted.len());
    }
    let mut outside = whole_work.edited_outside.clone();
    outside.retain(|path| !work.edited_outside.contains(path));
    let mut uncommitted_elsewhere = take_other_worktrees(project, &mut outside);
    uncommitted_elsewhere.retain(|it| {
        it.uncommitted
            .as_ref()
            .is_none_or(|paths| !paths.is_empty())
    });
    Ok(Brief {
        uncommitted_elsewhere,
        uncommitted_size: in_git
            .and_then(|(git, status)| size_of(git, &project.root, status, &uncommitted)),
        uncommitted,
        stashed,
        passed_checks,
        whole_work,
        failed_test: (failed_checks.iter().rfind(|check| check.run.test)).map(|it| it.run.clone()),
        failed_checks,
        earlier: talk.earlier,
        last_session: None,
        branch: project.branch.clone(),
        rules: rules_in_force(store),
        drift,
        dead_ends: cards(Kind::DeadEnd),
        decisions: cards(Kind::Decision),
        runtime: runtime.cloned().unwrap_or_default(),
        others: Vec::new(),
        limits: limits(&project.env),
        is_for_chat: false,
        from_team: false,
        now: project.now(),
        focus,
        observed,
        warnings: warnings(store, has_work, missed_commits),
    })
}

/// `missed_commits` is set if there was no time to look at new commits.
fn warnings(store: &Store, has_work: bool, missed_commits: bool) -> Vec<String> {
    let project = store.project;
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
    // An hour's work later, whoever lost something has had a brief that said so.
    let last_save = store.records(Kind::Checkpoint).iter().map(Record::at).max();
    let lacks_rules = || {
        store
            .records(Kind::Rule)
            .iter()
            .any(|rule| store.is_foreign(rule))
    };
    let is_news = |loss: &Loss| {
        last_save.is_none_or(|at| at.duration_since(loss.at).as_hours() < 1)
            || (loss.took_rules && lacks_rules())
    };
    let all = losses(project);
    let lost = [true, false]
        .into_iter()
        .filter_map(|kind| all.iter().find(|it| it.took_rules == kind && is_news(it)));
    warnings.splice(
        0..0,
        lost.map(|loss| format!("{}. {}", loss.what, loss.way_back)),
    );
    warnings.splice(0..0, waiting_changes(project));
    if project.is_shelf_hidden() {
        let way_out = format!("Run `git sparse-checkout add {SHELF}`, then `crumbs resume`");
        warnings.insert(0, format!("{SPARSE}. {way_out}"));
    } else {
        warnings.splice(0..0, taken_back(store));
    }
    warnings
}

/// What all the goal's sessions have done here, before its checkpoint and after it.
fn whole_work(selector: &Selector, choice: &Choice, stretches: &[Stretch]) -> Work {
    let here = stretches
        .iter()
        .filter(|stretch| selector.was_here(&stretch.session));
    let saved = here.flat_map(|stretch| {
        let unsaved = choice
            .trails
            .iter()
            .find(|(it, _)| it.id == stretch.session.id);
        let is_saved =
            move |at| stretch.covers(at) && unsaved.is_none_or(|&(_, since)| at <= since);
        stretch
            .session
            .entries
            .iter()
            .filter(move |entry| is_saved(entry.at))
    });
    let unsaved = (choice.trails.iter()).flat_map(|(session, since)| session.after(*since));
    let mut entries: Vec<_> = saved.chain(unsaved).collect();
    entries.sort_by_key(|entry| entry.at);
    Work::of(entries)
}

/// The latest session, if `choice` is about older work or none, and the ids of all that it quotes.
fn last_session(selector: &Selector, choice: &Choice) -> Option<(LastSession, Vec<String>)> {
    let Latest {
        session,
        since,
        talking_since,
    } = selector.latest_answered()?;
    let saved = choice.checkpoints.first().map(|checkpoint| checkpoint.at());
    let worked = choice.trails.iter().map(|(other, _)| other.heartbeat);
    let is_aside = session.is_one_shot() && (choice.goal.is_some() || !choice.trails.is_empty());
    if is_aside || worked.chain(saved).any(|at| at >= session.heartbeat) {
        return None;
    }
    let own = Choice::of_sessions(vec![(session, since)]);
    let is_finished = own.work().changed_at.is_some() && selector.is_wrapped_up(&own);
    let quoted = selector.with_origin(session, talking_since.or(is_finished.then_some(since))?);
    let last = LastSession {
        session: session.id.clone(),
        agent: session.name().to_owned(),
        active: session.heartbeat,
        finished: talking_since.is_none(),
        conversation: talk_about(selector, &quoted, &[]).recent,
    };
    Some((
        last,
        quoted.trails.iter().map(|(it, _)| it.id.clone()).collect(),
    ))
}
