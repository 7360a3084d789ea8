//! Saving a checkpoint.

use crumbtrail_model::Text;
use crumbtrail_model::activity::Work;
use crumbtrail_model::checkpoint::{self, Checkpoint, SavedFile, Stated, Update};
use crumbtrail_model::goal::Status;
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::plan::{GoalFields, Plan};
use crumbtrail_model::record::{self, Kind, Ref};
use crumbtrail_model::{mask, text};
use jiff::Timestamp;
use serde::Serialize;

use super::{NewCard, titled};
use crate::resume::Survey;
use crate::sessions::{Claim, Seen};
use crate::store::{Place, Record, Shelf, Store, Undo};
use crate::{Error, Project, Result};

/// The most files whose hashes a checkpoint keeps.
const MAX_FILES: usize = 50;
/// How the summary of a save begins.
pub(super) const SAVED: &str = "saved a checkpoint of";

#[derive(Clone, Debug, Default)]
pub enum SaveTo {
    /// The session's own goal, else the one that the brief would offer, else a new one.
    #[default]
    Current,
    Goal(String),
    New,
}

impl SaveTo {
    pub fn of(goal: Option<String>, new: bool) -> Self {
        match goal {
            Some(goal) => Self::Goal(goal),
            None if new => Self::New,
            None => Self::Current,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Save {
    pub to: SaveTo,
    /// Keeps a goal that this save starts off the shared shelf.
    pub private: bool,
    pub update: Update,
}

/// What a save means in the tool whose interface it came through.
#[derive(Clone, Copy, Debug)]
pub enum Manner<'a> {
    Own,
    /// The goal keeps its status, even a finished one.
    KeepingStatus,
    /// Its done items replace the earlier ones, and its words are kept.
    Restating(&'a Stated),
}

#[derive(Clone, Debug, Serialize)]
pub struct Saved {
    /// The goal's.
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub title: String,
    pub new_goal: bool,
    pub shelf: Shelf,
    pub file: String,
    pub branch: Option<String>,
    pub next: String,
    pub dead_ends: Vec<Ref>,
    pub notices: Vec<String>,
}

/// What a save starts from.
struct Basis {
    goal: Option<Record>,
    /// Newest first.
    checkpoints: Vec<Record>,
    /// The sessions whose trails this save accounts for.
    adopted: Vec<String>,
    edited: Vec<String>,
    /// By live sessions that are at other work.
    edited_by_others: Vec<String>,
    first_request: Option<String>,
    runtime: Runtime,
    notices: Vec<String>,
}

impl Project {
    pub fn checkpoint(&self, save: &Save) -> Result<Saved> {
        self.checkpoint_in(Manner::Own, save)
    }

    pub fn checkpoint_in(&self, manner: Manner, save: &Save) -> Result<Saved> {
        self.ask_for_status();
        let mut store = Store::write(self)?;
        let basis = Survey::new(&store).basis(save)?;
        let mut notices: Vec<_> = store
            .take_notice()
            .into_iter()
            .chain(basis.notices.clone())
            .collect();
        let goal = match &basis.goal {
            Some(goal) if matches!(manner, Manner::KeepingStatus) => store.rejoin(goal)?,
            Some(goal) => store.activate(goal, false)?,
            None => store.start_goal(save, &basis)?,
        };
        if save.private && goal.place.shelf == Shelf::Shared {
            let (title, id) = (titled(&goal.summary.title), goal.id());
            return Err(Error::Refused(format!(
                "{title} is shared, so its checkpoints are too; `crumbs unshare {id}` makes it private"
            )));
        }
        let mut dead_ends = Vec::new();
        for rejection in &save.update.rejected {
            let card = NewCard {
                reason: rejection.reason.clone(),
                ..NewCard::new(Kind::DeadEnd, rejection.approach.clone())
            };
            dead_ends.push(store.add_card(&card, Some(&goal))?.reference());
        }
        let (place, saved) = store.write_checkpoint(&goal, &basis, &save.update, manner)?;
        // A save is never refused for a claim, or it would be lost; but it takes none away either.
        let claim = match store.rival(goal.id()) {
            Some(holder) => {
                let active = text::ago(holder.active, self.now());
                notices.push(format!(
                    "{} still claims this goal, active {active}.",
                    holder.name
                ));
                Claim::None
            }
            None if !goal.is_open() => Claim::None,
            None => store.implied_claim(goal.id()),
        };
        store.take(&goal, claim);
        for session in basis.adopted.iter().chain([&self.session.id]) {
            let row = store.ledger.row_mut(session);
            if row.goal.as_deref() != Some(goal.id()) {
                (row.goal, row.claim) = (Some(goal.id().to_owned()), Claim::None);
            }
            row.covered = self.now();
        }
        if basis.goal.is_none() && !store.journal.writable {
            notices.push(
                "This session cannot be tied to the goal from here, so name it in later saves."
                    .into(),
            );
        }
        store.commit(
            &format!("{SAVED} {}", titled(&goal.summary.title)),
            Undo::Allowed,
        )?;
        drop(store);
        notices.extend(self.attempts_near_save(&save.update, &dead_ends));
        Ok(Saved {
            reference: goal.reference(),
            new_goal: basis.goal.is_none(),
            shelf: goal.place.shelf,
            title: goal.summary.title,
            file: self.display(&place),
            branch: self.branch.clone(),
            next: saved.next,
            dead_ends,
            notices,
        })
    }
}

impl Survey<'_> {
    fn basis(&self, save: &Save) -> Result<Basis> {
        let (store, project) = (self.store, self.store.project);
        let mut notices = Vec::new();
        let intent = save
            .update
            .intent
            .as_deref()
            .filter(|intent| !intent.is_empty());
        let keeps_intent = |goal: &Record| {
            let saved = self.checkpoints_here(goal.id()).into_iter().take(1);
            let mut known = saved.chain([goal]).map(|record| &record.summary.title);
            intent.is_none_or(|intent| {
                known.any(|known| text::same_words(known, &text::gist(intent, 200)))
            })
        };
        let is_current = matches!(save.to, SaveTo::Current);
        let later = self
            .goal_in_hand()
            .filter(|_| is_current)
            .and_then(|in_hand| {
                self.latest().goal.filter(|latest| {
                    latest.id() != in_hand.id() && store.rival(latest.id()).is_none()
                })
            });
        if let Some(later) = later {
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
        let goal = match (&save.to, store.own_goal()) {
            (SaveTo::Goal(typed), _) => {
                store.find(Kind::Goal, store.resolve(Kind::Goal, typed)?.id())
            }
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
                let offered = self.goal_in_hand().or_else(|| self.latest().goal);
                offered.filter(|goal| keeps_intent(goal)).filter(|goal| {
                    let holder = store.rival(goal.id());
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
        let offered = match (goal, &save.to) {
            (Some(goal), _) => self.about(goal).trails,
            (None, SaveTo::New) => {
                match (self.own(), store.own_goal()) {
                    // Its first goal is for the work that it has gone on with.
                    (Some(own), None) => {
                        let mut earlier = self.continued_by(own);
                        earlier.retain(|(other, _)| own.goes_on_with(other, Timestamp::MIN));
                        earlier
                    }
                    _ => Vec::new(),
                }
            }
            (None, _) if self.own().is_some() => self.own_work().trails,
            (None, _) => {
                let unsaved = self.latest_unsaved().or_else(|| self.investigation());
                unsaved.unwrap_or_default().trails
            }
        };
        let others = offered.into_iter().map(|(seen, _)| seen).filter(|seen| {
            let is_handed_over = self.own().is_some_and(|own| own.inherits(seen));
            seen.id != project.session.id
                && (is_terminal || is_handed_over || !seen.is_live(project.now()))
        });
        let sessions: Vec<_> = others.chain(self.own()).collect();
        let work = Work::of(sessions.iter().flat_map(|seen| &seen.entries));
        let checkpoints = goal
            .map(|goal| self.checkpoints_here(goal.id()))
            .unwrap_or_default();
        let is_apart = |seen: &&Seen| {
            let is_on_goal =
                goal.is_some() && store.ledger.goal_of(&seen.id) == goal.map(Record::id);
            !is_on_goal
                && seen.is_live(project.now())
                && sessions.iter().all(|ours| ours.id != seen.id)
        };
        let apart = self
            .sessions
            .iter()
            .filter(is_apart)
            .flat_map(|seen| &seen.entries);
        let edited_by_others = Work::of(apart).edited;
        let first_request = work.main_request().cloned();
        Ok(Basis {
            goal: goal.cloned(),
            checkpoints: checkpoints.into_iter().cloned().collect(),
            adopted: sessions.iter().map(|seen| &seen.id).cloned().collect(),
            runtime: sessions
                .last()
                .map(|seen| seen.state.runtime.clone())
                .unwrap_or_default(),
            edited: work.edited,
            edited_by_others,
            first_request,
            notices,
        })
    }
}

impl Store<'_> {
    fn start_goal(&mut self, save: &Save, basis: &Basis) -> Result<Record> {
        let update = &save.update;
        let request = basis
            .first_request
            .as_deref()
            .filter(|_| !matches!(save.to, SaveTo::New));
        let stated = [&update.next, &update.direction, &update.question]
            .into_iter()
            .flatten();
        let stated = stated.chain(&update.done).chain(&update.explored);
        let stated = stated.chain(update.blockers.iter().flatten());
        let stated = stated.chain(update.rejected.iter().map(|rejection| &rejection.approach));
        let mut titles = update
            .intent
            .as_deref()
            .into_iter()
            .chain(request)
            .chain(stated.map(Text::as_str));
        let title = titles.find(|title| !title.is_empty()).ok_or_else(|| {
            Error::Invalid("there is no goal to save to yet; give an intent to start one".into())
        })?;
        let fields = GoalFields {
            title: Some(text::gist(title, 200).parse()?),
            ..GoalFields::default()
        };
        let project = self.project;
        let place = self.new_place(
            project.shelf_for(Kind::Goal, save.private),
            Kind::Goal,
            title,
        )?;
        let mut plan = Plan::create(place.id(), &fields, project.now())?;
        plan.set_status(Status::Active, None)?;
        Ok(self.put(&place, &plan.into_doc()))
    }

    fn write_checkpoint(
        &mut self,
        goal: &Record,
        basis: &Basis,
        update: &Update,
        manner: Manner,
    ) -> Result<(Place, Checkpoint)> {
        let project = self.project;
        // Activating the goal may have moved them.
        let found = basis
            .checkpoints
            .iter()
            .filter_map(|saved| self.find(Kind::Checkpoint, saved.id()));
        let earlier: Vec<Record> = found.cloned().collect();
        let own = earlier.iter().find(|c| c.summary.branch == project.branch);
        let (place, mut doc) = match own {
            Some(own) => (own.place.clone(), self.doc_to_edit(&own.place)?),
            None => {
                let branch = project.branch.as_deref().unwrap_or_default();
                let name = format!("{} {branch}", text::clip(&goal.summary.title, 22));
                (
                    self.new_place(goal.place.shelf, Kind::Checkpoint, &name)?,
                    record::blank(),
                )
            }
        };
        let earlier: Vec<_> = earlier.iter().collect();
        let mut saved = self.focus(goal, &earlier)?.checkpoint.unwrap_or_default();
        if let Manner::Restating(stated) = manner {
            saved.done.clear();
            checkpoint::clear_done(&mut doc);
            stated.write(&mut doc);
        } else {
            Stated::default().write(&mut doc);
        }
        let undone = update.undone.iter().filter(|typed| !typed.is_empty());
        let undone = undone
            .map(|typed| done_item(&saved, typed))
            .collect::<Result<Vec<_>>>()?;
        if !undone.is_empty() {
            saved.done.retain(|item| !undone.contains(item));
            checkpoint::remove_done(&mut doc, &undone);
            // The brief reads the checkpoints of merged branches as one with this.
            for other in earlier.iter().filter(|other| other.place != place) {
                let mut doc = self.doc_to_edit(&other.place)?;
                if checkpoint::remove_done(&mut doc, &undone) {
                    self.put(&other.place, &doc);
                }
            }
        }
        saved.apply(update);
        let mut runtime = basis.runtime.clone();
        runtime.update(project.session.runtime.clone());
        // A person's save leaves the memory of the last agent's runtime in place.
        if !runtime.is_empty() {
            saved.runtime = runtime;
        }
        // Never earlier than what it replaces, even if the clock has been set back.
        let latest = earlier.first().and_then(|newest| {
            newest
                .at()
                .checked_add(jiff::SignedDuration::from_millis(1))
                .ok()
        });
        saved.saved = latest.max(Some(project.now()));
        (saved.goal, saved.branch) = (Some(goal.id().to_owned()), project.branch.clone());
        saved.commit = project.status().and_then(|status| status.head.clone());
        saved.files = self.files_of_work(basis, &saved.files);
        saved.write(&mut doc);
        self.put(&place, &doc);
        Ok((place, saved))
    }

    /// What was edited, latest first; then what git shows as changed; then the earlier list.
    fn files_of_work(&self, basis: &Basis, earlier: &[SavedFile]) -> Vec<SavedFile> {
        let changed = self
            .project
            .status()
            .into_iter()
            .flat_map(|status| &status.changed);
        let changed = changed.filter(|path| !basis.edited_by_others.contains(path));
        let all = basis
            .edited
            .iter()
            .rev()
            .chain(changed)
            .chain(earlier.iter().map(|file| &file.path));
        let mut seen = std::collections::HashSet::new();
        let is_plain =
            |path: &&String| !path.contains(char::is_control) && mask::find(path).is_empty();
        let files = all
            .filter(|&path| seen.insert(path))
            .filter(is_plain)
            .filter_map(|path| {
                Some(SavedFile {
                    path: path.clone(),
                    hash: self.project.file_hash(path)?,
                })
            });
        let mut files: Vec<_> = files.take(MAX_FILES).collect();
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files
    }
}

/// The one done item that `typed` means.
fn done_item(saved: &Checkpoint, typed: &str) -> Result<String> {
    match &saved.done_matching(typed)[..] {
        [item] => Ok((*item).clone()),
        [] => Err(Error::Invalid(format!(
            "no done item matches `{typed}`, so nothing was saved; a finished task is reopened with `crumbs task edit --reopen`"
        ))),
        several => Err(Error::Ambiguous {
            typed: typed.to_owned(),
            candidates: several.iter().map(|item| text::gist(item, 120)).collect(),
        }),
    }
}
