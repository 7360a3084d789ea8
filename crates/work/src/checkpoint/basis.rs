//! Decides which goal a save is for, and whose work it covers.

use crumbtrail_core::{Error, Result};
use crumbtrail_core::{Record, titled};
use crumbtrail_model::activity::Work;
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::text;
use crumbtrail_model::{Kind, Status};
use crumbtrail_sessions::{RecordedSession, other_holder};

use super::request::{Save, SaveTo};
use crate::select::Selector;
use crate::topic::telling_request;

/// What a save starts from.
pub struct Basis {
    pub(crate) goal: Option<Record>,
    /// Newest first.
    pub(crate) checkpoints: Vec<Record>,
    /// The sessions whose trails this save accounts for.
    pub(crate) adopted: Vec<String>,
    pub(crate) edited: Vec<String>,
    /// By live sessions that are at other work.
    pub(crate) edited_by_others: Vec<String>,
    pub(crate) first_request: Option<String>,
    pub(crate) runtime: Runtime,
    pub(crate) notices: Vec<String>,
}

pub fn basis_of(selector: &Selector, save: &Save) -> Result<Basis> {
    let (store, project) = (selector.store, selector.store.project);
    let mut notices = Vec::new();
    let intent = save
        .update
        .intent
        .as_deref()
        .filter(|intent| !intent.is_empty());
    let keeps_intent = |goal: &Record| {
        let saved = selector.checkpoints_here(goal.id()).into_iter().take(1);
        let mut known = saved.chain([goal]).map(|record| &record.summary.title);
        intent.is_none_or(|intent| {
            known.any(|known| text::same_words(known, &text::gist(intent, 200)))
                || selector.is_rewording(intent, goal)
        })
    };
    let is_current = matches!(save.to, SaveTo::Current);
    if is_current
        && let Some(in_hand) = selector.goal_in_hand()
        && let Some(later) = selector.latest().goal
        && later.id() != in_hand.id()
        && other_holder(store, later.id()).is_none()
    {
        let later = format!("{} ({})", titled(&later.summary.title), later.reference());
        // Without a journal to write to, the session may have moved on to it unnoticed.
        if !store.journal.writable {
            return Err(Error::Refused(format!(
                "the latest work here is {later}, which is not this session's goal; name the goal to save to"
            )));
        }
        notices.push(format!(
            "The latest work here is {later}. If you meant that, `crumbs undo` and name it."
        ));
    }
    let goal = match (&save.to, selector.own_goal()) {
        (SaveTo::Goal(typed), _) => store.find(Kind::Goal, store.resolve(Kind::Goal, typed)?.id()),
        (SaveTo::New, _) => None,
        (SaveTo::Current, Some(own)) => {
            if !keeps_intent(own) {
                notices.push(
                    "This changed the goal's intent. For separate work, start a new goal."
                        .to_owned(),
                );
            }
            Some(own)
        }
        (SaveTo::Current, None) => {
            // A fork's parent may still hold the claim.
            let is_fork = selector.own().is_some_and(|own| own.state.is_fork);
            selector
                .goal_meant()
                .filter(|goal| keeps_intent(goal))
                .filter(|goal| {
                    let holder = if is_fork {
                        None
                    } else {
                        other_holder(store, goal.id())
                    };
                    notices.extend(holder.as_ref().map(|holder| {
                        let (title, reference) = (titled(&goal.summary.title), goal.reference());
                        format!(
                            "{} claims {title} ({reference}); to save to that goal, name it.",
                            holder.name
                        )
                    }));
                    holder.is_none()
                })
        }
    };
    if let Some(paused) =
        goal.filter(|goal| is_current && goal.summary.status == Some(Status::Paused))
    {
        let title = titled(&paused.summary.title);
        notices.push(format!(
            "{title} was paused. If this is other work, `crumbs undo` and start a new goal."
        ));
    }
    // A person saves for whatever agent worked here. An agent saves for those that have stopped.
    let is_terminal = project.session.is_terminal();
    let brought_along = if store.own_goal().is_none() {
        selector.brought_along()
    } else {
        Vec::new()
    };
    let offered = match (goal, &save.to) {
        (Some(goal), _) => {
            let choice = selector.about(goal);
            let mut earlier = brought_along;
            earlier.retain(|(session, _)| !choice.has(session));
            [earlier, choice.trails].concat()
        }
        (None, SaveTo::New) => brought_along,
        (None, _) if selector.own().is_some() => selector.own_work().trails,
        (None, _) => {
            let unsaved = selector
                .latest_unsaved()
                .or_else(|| selector.investigation());
            unsaved.unwrap_or_default().trails
        }
    };
    let others = offered
        .into_iter()
        .map(|(session, _)| session)
        .filter(|session| {
            // One that has a goal can still save for itself.
            let is_handed_over = store.sessions.goal_of(&session.id).is_none()
                && selector
                    .own()
                    .is_some_and(|own| selector.inherits(own, session));
            session.id != project.session.id
                && (is_terminal || is_handed_over || !session.is_live(project.now()))
        });
    let sessions: Vec<_> = others.chain(selector.own()).collect();
    let work = Work::of(sessions.iter().flat_map(|session| &session.entries));
    let checkpoints = goal
        .map(|goal| selector.checkpoints_here(goal.id()))
        .unwrap_or_default();
    let is_apart = |session: &&RecordedSession| {
        let is_on_goal =
            goal.is_some() && store.sessions.goal_of(&session.id) == goal.map(Record::id);
        !is_on_goal
            && session.is_live(project.now())
            && sessions.iter().all(|ours| ours.id != session.id)
    };
    let apart = selector
        .sessions
        .iter()
        .filter(is_apart)
        .flat_map(|session| &session.entries);
    let edited_by_others = Work::of(apart).edited;
    let first_request = telling_request(&work);
    Ok(Basis {
        goal: goal.cloned(),
        checkpoints: checkpoints.into_iter().cloned().collect(),
        adopted: sessions
            .iter()
            .map(|session| &session.id)
            .cloned()
            .collect(),
        runtime: sessions
            .last()
            .map(|session| session.state.runtime.clone())
            .unwrap_or_default(),
        edited: project.not_ignored(work.edited),
        edited_by_others,
        first_request,
        notices,
    })
}
