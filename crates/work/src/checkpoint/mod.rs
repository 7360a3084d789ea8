//! Saving a checkpoint.

mod basis;
mod request;

pub use request::{Save, SaveTo, Saved};

use crumbtrail_core::{Claim, Record, Store, Undo, titled};
use crumbtrail_core::{Error, Place, Project, Result, Shelf};
use crumbtrail_model::checkpoint::{self, SavedFile};
use crumbtrail_model::plan::{GoalFields, Plan};
use crumbtrail_model::record;
use crumbtrail_model::{Checkpoint, Kind, Status, Text, mask, text};
use crumbtrail_sessions::{implied_claim, other_holder, take_goal, take_notice};

use self::basis::{Basis, basis_of};
use crate::cards::{NewCard, queue_card};
use crate::files::file_hash;
use crate::focus::focus_of;
use crate::plan::activate;
use crate::quoted_title;
use crate::select::Selector;

/// The most files whose hashes a checkpoint keeps.
const MAX_FILES: usize = 50;
const MAX_ITEMS: usize = 1000;
/// How the summary of a save begins.
pub const SAVED: &str = "saved a checkpoint of";

pub fn save_checkpoint(project: &Project, save: &Save) -> Result<Saved> {
    let update = &save.update;
    let lists = [&update.done, &update.undone, &update.explored]
        .into_iter()
        .chain(&update.blockers);
    if lists.map(Vec::len).sum::<usize>() + update.rejected.len() > MAX_ITEMS {
        return Err(Error::Invalid(format!(
            "the save is over the limit of {MAX_ITEMS} items"
        )));
    }
    project.ask_for_status();
    let mut store = Store::open_to_write(project)?;
    let stated = update.intent.iter().chain(&update.next).chain(&update.done);
    let basis = basis_of(
        &Selector::catch_up(&store).stating(stated.map(Text::as_str)),
        save,
    )?;
    let mut notices: Vec<_> = take_notice(&mut store)
        .into_iter()
        .chain(basis.notices.clone())
        .collect();
    let goal = match &basis.goal {
        Some(goal) if save.keep_status => store.rejoin(goal)?,
        Some(goal) => activate(&mut store, goal, false)?,
        None => start_goal(&mut store, save, &basis)?,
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
        dead_ends.push(queue_card(&mut store, &card, Some(&goal))?.reference());
    }
    let (place, saved) = write_checkpoint(&mut store, &goal, &basis, save)?;
    // A save is never refused for a claim, or it would be lost; but it takes none away either.
    let claim = match other_holder(&store, goal.id()) {
        Some(holder) => {
            let active = text::ago(holder.active, project.now());
            notices.push(format!(
                "{} still claims this goal, active {active}.",
                holder.name
            ));
            Claim::None
        }
        None if !goal.is_open() => Claim::None,
        None => implied_claim(&store, goal.id()),
    };
    take_goal(&mut store, &goal, claim);
    let saved_at = store.sessions.row_mut(&project.session.id).active;
    for session in basis.adopted.iter().chain([&project.session.id]) {
        let row = store.sessions.row_mut(session);
        if row.goal.as_deref() != Some(goal.id()) {
            (row.goal, row.claim) = (Some(goal.id().to_owned()), Claim::None);
        }
        row.covered = saved_at;
    }
    if basis.goal.is_none() && !store.journal.writable {
        notices.push(
            "This session cannot be tied to the goal from here, so name it in later saves.".into(),
        );
    }
    crumbtrail_notes::commit(
        &mut store,
        &format!("{SAVED} {}", titled(&goal.summary.title)),
        Undo::Allowed,
    )?;
    Ok(Saved {
        reference: goal.reference(),
        new_goal: basis.goal.is_none(),
        shelf: goal.place.shelf,
        title: goal.summary.title,
        file: project.display(&place),
        branch: project.branch.clone(),
        next: saved.next,
        dead_ends,
        notices,
    })
}

fn start_goal(store: &mut Store, save: &Save, basis: &Basis) -> Result<Record> {
    let update = &save.update;
    let shelf = store.project.shelf_for(Kind::Goal, save.private);
    // What the user typed is private, and a shared goal's title is also its file's name.
    let may_quote = shelf == Shelf::Private && !matches!(save.to, SaveTo::New);
    let has_intent = update.intent.as_deref().is_some_and(|it| !it.is_empty());
    let request = if may_quote && !has_intent {
        basis.first_request.as_deref().filter(|it| !it.is_empty())
    } else {
        None
    };
    let stated = [
        &update.intent,
        &update.next,
        &update.direction,
        &update.question,
    ]
    .into_iter()
    .flatten();
    let stated = stated.chain(&update.done).chain(&update.explored);
    let stated = stated.chain(update.blockers.iter().flatten());
    let mut stated = stated.chain(update.rejected.iter().map(|rejection| &rejection.approach));
    let stated = stated.find(|it| !it.is_empty()).map(Text::as_str);
    let title = request.or(stated).ok_or_else(|| {
        Error::Invalid(
            "there is no goal to save to yet; start one with `--intent`, or `intent` over MCP"
                .into(),
        )
    })?;
    let fields = GoalFields {
        title: Some(quoted_title::title_from(title).parse()?),
        ..GoalFields::default()
    };
    let stated = stated.unwrap_or("Work");
    let place = store.new_place(shelf, Kind::Goal, stated)?;
    let mut plan = Plan::create(place.id(), &fields, store.project.now())?;
    plan.set_status(Status::Active, None)?;
    let mut doc = plan.into_doc();
    if request.is_some() {
        quoted_title::mark(&mut doc, stated);
    }
    Ok(store.put(&place, &doc))
}

fn write_checkpoint(
    store: &mut Store,
    goal: &Record,
    basis: &Basis,
    save: &Save,
) -> Result<(Place, Checkpoint)> {
    let (project, update) = (store.project, &save.update);
    // Activating the goal may have moved them.
    let found = basis
        .checkpoints
        .iter()
        .filter_map(|saved| store.find(Kind::Checkpoint, saved.id()));
    let earlier: Vec<Record> = found.cloned().collect();
    let own = earlier.iter().find(|c| c.summary.branch == project.branch);
    let (place, mut doc) = match own {
        Some(own) => (own.place.clone(), store.doc_to_edit(&own.place)?),
        None => {
            let branch = project.branch.as_deref().unwrap_or_default();
            let title = quoted_title::stand_in(&store.doc(&goal.place)?);
            let title = title.unwrap_or_else(|| goal.summary.title.clone());
            let name = format!("{} {branch}", text::clip(&title, 22));
            (
                store.new_place(goal.place.shelf, Kind::Checkpoint, &name)?,
                record::blank(),
            )
        }
    };
    let earlier: Vec<_> = earlier.iter().collect();
    let mut saved = focus_of(store, goal, &earlier)?
        .checkpoint
        .unwrap_or_default();
    if save.replace_done {
        saved.done.clear();
        checkpoint::clear_done(&mut doc);
    }
    save.verbatim.write(&mut doc);
    let undone = update.undone.iter().filter(|typed| !typed.is_empty());
    let undone = undone
        .map(|typed| done_item(&saved, typed))
        .collect::<Result<Vec<_>>>()?;
    if !undone.is_empty() {
        saved.done.retain(|item| !undone.contains(item));
        checkpoint::remove_done(&mut doc, &undone);
        // The brief reads the checkpoints of merged branches as one with this.
        for other in earlier.iter().filter(|other| other.place != place) {
            let mut doc = store.doc_to_edit(&other.place)?;
            if checkpoint::remove_done(&mut doc, &undone) {
                store.put(&other.place, &doc);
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
    // A file states whole milliseconds, and this save must come after what it replaces.
    let latest = earlier.first().and_then(|newest| {
        newest
            .at()
            .checked_add(jiff::SignedDuration::from_millis(1))
            .ok()
    });
    saved.saved = latest.max(Some(project.now()));
    (saved.goal, saved.branch) = (Some(goal.id().to_owned()), project.branch.clone());
    saved.commit = project.status().and_then(|status| status.head.clone());
    saved.files = files_of_work(store, basis, &saved.files);
    saved.write(&mut doc);
    store.put(&place, &doc);
    Ok((place, saved))
}

/// What was edited, latest first; then what git shows as changed; then the earlier list.
fn files_of_work(store: &Store, basis: &Basis, earlier: &[SavedFile]) -> Vec<SavedFile> {
    let changed = store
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
    let is_plain = |path: &&String| !path.contains(char::is_control) && mask::find(path).is_empty();
    let files = all
        .filter(|&path| seen.insert(path))
        .filter(is_plain)
        .filter_map(|path| {
            Some(SavedFile {
                path: path.clone(),
                hash: file_hash(store.project, path)?,
            })
        });
    let mut files: Vec<_> = files.take(MAX_FILES).collect();
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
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
