//! Handing the work to another agent, or to a chat.
//!
//! [`Handover::prepare`] chooses the work. The agent gets it from its start hook, which finds a
//! `ticket`. One without hooks is told to read the same `text` that a chat gets.

mod changes;
mod text;
pub(crate) mod ticket;

pub use self::text::{MAX_TEXT_BYTES, text_for_chat};
pub use self::ticket::Ticket;

use std::path::PathBuf;

use crumbtrail_core::git::Worktree;
use crumbtrail_core::{Claim, Error, Project, Result, Session, Store, Undo, titled};
use crumbtrail_model::Kind;
use crumbtrail_model::observed::Runtime;
use crumbtrail_sessions::take_goal;
use crumbtrail_work::{Choice, Pinned, Selector, main_request};

/// Work, and the worktree that it is in.
pub struct Handover {
    pub project: Project,
    pub work: Pinned,
    /// For a sentence.
    pub title: String,
}

impl Handover {
    /// The goal named, else the work that `resume` shows, else the latest in another worktree.
    pub fn prepare(here: &Project, goal: Option<&str>) -> Result<Self> {
        if here.is_off() {
            return Err(Error::Off);
        }
        let others = here
            .worktree
            .iter()
            .flat_map(Worktree::all)
            .map(|it| it.root);
        let others: Vec<_> = others.filter(|root| *root != here.root).collect();
        let open = |root: &PathBuf| Project::open_at(&here.env, root).map(|it| here.beside(it));
        let found = Self::in_worktree(open(&here.root)?, goal);
        if let Ok(Some(found)) = found {
            return match found.last_worktree()? {
                Some(root) if root != here.root => {
                    let there = open(&root)?;
                    Ok(Self::in_worktree(there, found.work.goal.as_deref())?.unwrap_or(found))
                }
                _ => Ok(found),
            };
        }
        let elsewhere = others
            .iter()
            .filter_map(|root| Self::in_worktree(open(root).ok()?, goal).ok()?);
        let mut elsewhere: Vec<_> = elsewhere.collect();
        elsewhere.retain(|it| {
            it.last_worktree()
                .is_ok_and(|last| last.is_none_or(|root| root == it.project.root))
        });
        match (elsewhere.pop(), &elsewhere[..]) {
            (Some(only), []) => Ok(only),
            (Some(last), more) => Err(Error::Ambiguous {
                typed: "the work to hand over".to_owned(),
                candidates: (more.iter().chain([&last]))
                    .map(|it| format!("{} with -C {}", it.title, it.project.root.display()))
                    .collect(),
            }),
            (None, _) => Err(found
                .err()
                .unwrap_or_else(|| Error::Refused("there is no work to hand over".into()))),
        }
    }

    /// The work of a session that has just been cut off.
    pub fn after(here: &Project, session: &str) -> Result<Self> {
        let open = || Project::open_at(&here.env, &here.root);
        let project = open()?.acting_as(Session::new(session, None, Runtime::default()));
        let store = Store::open(&project)?;
        let selector = Selector::catch_up(&store);
        Ok(Self::of(open()?, &selector.own_work()))
    }

    fn in_worktree(project: Project, goal: Option<&str>) -> Result<Option<Self>> {
        let kept = Project::open_at(&project.env, &project.root)?;
        let store = Store::open(&project)?;
        let named = goal
            .map(|typed| store.resolve(Kind::Goal, typed))
            .transpose()?;
        let selector = Selector::catch_up(&store);
        let choice = match &named {
            Some(goal) => selector.about(goal),
            None if project.session.is_terminal() => selector.latest(),
            None => selector.own_work(),
        };
        Ok((choice.goal.is_some() || !choice.trails.is_empty()).then(|| Self::of(kept, &choice)))
    }

    fn of(project: Project, choice: &Choice) -> Self {
        let title = choice
            .goal
            .map(|goal| goal.summary.title.clone())
            .or_else(|| main_request(&choice.work()));
        Self {
            project,
            work: choice.pin(),
            title: title.map_or("the unsaved work".to_owned(), |title| titled(&title)),
        }
    }

    /// Where it was last worked on, if that worktree is still there.
    fn last_worktree(&self) -> Result<Option<PathBuf>> {
        let store = Store::open(&self.project)?;
        let visits = store
            .sessions
            .visits()
            .iter()
            .filter(|it| Some(&it.goal) == self.work.goal.as_ref());
        let selector = Selector::catch_up(&store);
        let choice = selector.pinned(&self.work);
        let worked = choice
            .last_worker()
            .map(|(it, _)| (it.heartbeat, &it.state.worktree));
        let last = visits.map(|it| (it.at, &it.worktree)).chain(worked).max();
        let mut all = self.project.worktree.iter().flat_map(Worktree::all);
        Ok(last
            .and_then(|(_, id)| all.find(|it| it.id() == *id))
            .map(|it| it.root))
    }

    /// Takes the goal's claim from whoever has it, so that the next agent can.
    pub fn release(&self) -> Result {
        let mut store = Store::open_to_write(&self.project)?;
        let goal = self
            .work
            .goal
            .as_ref()
            .and_then(|id| store.find(Kind::Goal, id));
        if let Some(goal) = goal.filter(|goal| goal.is_open()).cloned() {
            take_goal(&mut store, &goal, Claim::Yielding);
            store.commit("", Undo::Never)?;
        }
        Ok(())
    }
}
