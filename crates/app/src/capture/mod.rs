//! What the language model is for: notes to a checkpoint, and a brief to a paragraph.

mod input;
mod session;

pub use input::CaptureInput;
pub use session::{KeptAsSession, keep_as_session};

use std::fs;
use std::path::PathBuf;

use crumbtrail_core::Store;
use crumbtrail_core::{Error, Project, Result, disk, files};
use crumbtrail_embed::{LanguageModel, WorkState};
use crumbtrail_model::Kind;
use crumbtrail_model::brief::{Brief, Quoted};
use crumbtrail_model::checkpoint::{Rejection, Update};
use crumbtrail_model::{Text, frame, text};
use crumbtrail_recall::{Models, work_state};
use crumbtrail_work::{Save, SaveTo, Saved};
use serde::Serialize;

use crate::save::checkpoint;

/// Each part is one request, so this bounds what a capture can cost.
const MAX_PARTS: usize = 8;
/// Leaves room for the line that tells a later part what the work is.
const PART_CHARS: usize = LanguageModel::MAX_INPUT_CHARS - 500;

#[derive(Clone, Debug)]
pub struct Capture {
    pub notes: CaptureInput,
    pub to: SaveTo,
    pub private: bool,
    /// The notes exist nowhere else, so they are put on disk until the checkpoint is.
    pub keep: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Captured {
    #[serde(flatten)]
    pub saved: Saved,
    /// What the model made of the notes.
    pub state: WorkState,
}

#[derive(Debug)]
pub struct CaptureFailed {
    pub error: Box<Error>,
    /// Where the notes are, if they were to be kept and could be.
    pub kept: Option<PathBuf>,
}

/// Has the user's language model turn notes into a checkpoint.
pub fn capture(project: &Project, capture: &Capture) -> Result<Captured, CaptureFailed> {
    // Before the request, which can take minutes and be interrupted.
    let keeps = capture.keep && !capture.notes.as_str().is_empty() && !project.is_off();
    let kept = keeps
        .then(|| keep_input(project, &capture.notes).ok())
        .flatten();
    match extract_and_save(project, capture) {
        Ok(captured) => {
            // Also those of an earlier attempt.
            let _ = fs::remove_file(kept_path(project, &capture.notes));
            Ok(captured)
        }
        Err(error) => Err(CaptureFailed {
            error: Box::new(error),
            kept,
        }),
    }
}

fn kept_path(project: &Project, notes: &CaptureInput) -> PathBuf {
    let name = format!("notes-{}.txt", text::digest(notes.as_str()));
    project.data.join(files::CAPTURES).join(name)
}

fn keep_input(project: &Project, notes: &CaptureInput) -> Result<PathBuf> {
    let folder = project.data.join(files::CAPTURES);
    disk::create_private_dir(&folder).map_err(Error::io("create", &folder))?;
    let path = kept_path(project, notes);
    disk::replace(&path, format!("{}\n", notes.as_str()).as_bytes())?;
    Ok(path)
}

pub fn forget_kept_notes(project: &Project) -> Result {
    let folder = project.data.join(files::CAPTURES);
    if folder.exists() {
        fs::remove_dir_all(&folder).map_err(Error::io("remove", &folder))
    } else {
        Ok(())
    }
}

fn extract_and_save(project: &Project, capture: &Capture) -> Result<Captured> {
    if project.is_off() {
        return Err(Error::Off);
    }
    let model = Models::of(&project.env).language_model()?;
    // A mistyped ref should not cost a request.
    if let SaveTo::Goal(typed) = &capture.to {
        Store::open(project)?.resolve(Kind::Goal, typed)?;
    }
    let mut parts = capture.notes.parts(PART_CHARS);
    // The opening says what the work is, and the end where it stands.
    let (all, skipped) = (parts.len(), parts.len().saturating_sub(MAX_PARTS));
    if skipped > 0 {
        parts.drain(1..=skipped);
    }
    let (first, later) = (parts.split_first())
        .ok_or_else(|| Error::Invalid("there is no text to capture".into()))?;
    let mut state = model.capture(first)?;
    for part in later {
        let intent = text::clip(&state.intent, 400);
        let later = model.capture(&format!("The work so far: {intent}\n{part}"))?;
        state.continue_with(later);
    }

    let to = match &capture.to {
        SaveTo::Current => goal_for(project, &state.intent)?,
        named => named.clone(),
    };
    let mut update = update(&state)?;
    // The model's wording must not replace the intent of a goal that has one.
    update.intent.take_if(|_| !matches!(to, SaveTo::New));
    let private = capture.private;
    let mut saved = checkpoint(
        project,
        &Save {
            to,
            private,
            update,
            ..Save::default()
        },
    )?;
    saved
        .notices
        .extend((skipped > 0).then(|| {
            format!("The text has {all} parts. {skipped} after the first were left out.")
        }));
    Ok(Captured { saved, state })
}

/// Notes can be about anything, so a person's go to a new goal unless one has their intent as
/// its title. An extra goal is harmless; another goal's next action, overwritten, is not.
fn goal_for(project: &Project, intent: &str) -> Result<SaveTo> {
    let store = Store::open(project)?;
    let mut open = store
        .records(Kind::Goal)
        .iter()
        .filter(|goal| goal.is_open());
    let same = open.find(|goal| text::same_words(&goal.summary.title, intent));
    let own = if project.session.is_terminal() {
        None
    } else {
        store.own_goal()
    };
    let goal = same.or(own).map(|goal| goal.reference().to_string());
    Ok(goal.map_or(SaveTo::New, SaveTo::Goal))
}

/// A paragraph for someone who returns, written by their language model from `brief` alone.
pub fn welcome_back(project: &Project, brief: &Brief) -> Result<Text> {
    let model = Models::of(&project.env).language_model()?;
    let store = Store::open(project)?;
    let sensitive = store.sensitive();
    let goal = brief.focus.as_ref().map(|it| it.goal.reference.id.as_str());
    let is_marked = |card: &Quoted| {
        (store.find(Kind::DeadEnd, &card.reference.id)).is_some_and(|it| sensitive.covers(it))
    };
    let is_sensitive = sensitive.inherited(goal).is_some() || brief.dead_ends.iter().any(is_marked);
    drop(store);
    if is_sensitive {
        let message = "this work is marked as sensitive, so no language model gets it";
        return Err(Error::Refused(message.into()));
    }
    let mut state = match (&brief.focus, &brief.observed) {
        (Some(focus), _) => {
            let saved = focus.checkpoint.clone().unwrap_or_default();
            let mut state = work_state(&focus.goal.title, &saved);
            let task = focus.goal.current_task().or(focus.next_task.as_ref());
            if let (true, Some(task)) = (state.next.is_empty(), task) {
                state.next.clone_from(&task.title);
            }
            state
        }
        (None, Some(observed)) => WorkState {
            intent: observed.work.asked.first().cloned().unwrap_or_default(),
            direction: observed.last_words.clone().unwrap_or_default(),
            ..WorkState::default()
        },
        (None, None) => return Err(Error::Refused("there is no work to come back to".into())),
    };
    // These grow without bound, and the latest say the most.
    for list in [&mut state.done, &mut state.explored] {
        list.drain(..list.len().saturating_sub(8));
    }
    let dead_ends = brief.dead_ends.iter().take(8);
    state
        .rejected
        .extend(dead_ends.map(|card| crumbtrail_embed::Rejection {
            approach: card.text.clone(),
            reason: String::new(),
        }));
    Ok(frame::quote(&model.welcome_back(&[state])?).parse()?)
}

/// What the model left empty is carried forward, since the notes only did not mention it.
fn update(state: &WorkState) -> Result<Update> {
    let one = |text: &String| (!text.is_empty()).then(|| text.parse()).transpose();
    let all = |texts: &[String]| {
        texts
            .iter()
            .map(|t| t.parse())
            .collect::<Result<Vec<Text>, _>>()
    };
    let rejection = |dead_end: &crumbtrail_embed::Rejection| {
        let reason = Some(dead_end.reason.as_str()).filter(|reason| !reason.is_empty());
        Ok(Rejection {
            approach: dead_end.approach.parse()?,
            reason: reason.unwrap_or("the notes give no reason").parse()?,
        })
    };
    Ok(Update {
        intent: one(&state.intent)?,
        next: one(&state.next)?,
        blockers: Some(all(&state.blockers)?).filter(|blockers| !blockers.is_empty()),
        direction: one(&state.direction)?,
        question: one(&state.question)?,
        done: all(&state.done)?,
        undone: Vec::new(),
        explored: all(&state.explored)?,
        rejected: state
            .rejected
            .iter()
            .map(rejection)
            .collect::<Result<_>>()?,
    })
}
