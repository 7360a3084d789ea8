//! The steps of a sync. Each can be repeated, so one that was cut off goes on with the next.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crumbtrail_core::{Error, Project, Result, Store, Undo, disk, files};
use crumbtrail_model::{mask, text};
use crumbtrail_sessions::{all_forgotten, catch_up_with, mark_forgotten, trail_files};
use crumbtrail_work::{sessions_near, set_waiting};

use crate::index::FORMAT;
use crate::key::{KEY_VARIABLE, Key};
use crate::objects::Objects;
use crate::remote::{REFS, Remote, address};
use crate::report::Synced;
use crate::round::Round;
use crate::state::State;

/// Another machine may push in between.
const TRIES: usize = 3;
/// The ref's history is dropped this often, so that the remote does not grow without end.
const GENERATIONS_KEPT: u64 = 200;
const LOCK_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Default)]
pub struct Sync {
    /// By default the one that was last used, or else `origin`.
    pub remote: Option<String>,
    pub apply: bool,
    /// Without it, the first sync with a remote is a preview.
    pub confirmed: bool,
    /// What the remote holds under other keys is other people's.
    pub beside_others: bool,
}

/// Forgets the records and sessions whose ids have these digests, and returns how many those were.
type Forget<'f> = &'f dyn Fn(&BTreeSet<String>) -> Result<usize>;

pub fn exchange(project: &Project, sync: &Sync, forget: Forget) -> Result<Synced> {
    if project.is_off() {
        return Err(Error::Off);
    } else if project.is_sensitive() {
        return Err(Error::rejected(
            "SENSITIVE",
            "this project is marked as sensitive, so nothing of it is synced",
        ));
    }
    let folder = project.data.join(files::SYNC);
    let lock =
        disk::create_private_dir(&folder).and_then(|()| disk::open_or_create(&folder.join("lock")));
    let lock = lock
        .and_then(|file| disk::lock(file, LOCK_TIMEOUT))
        .map_err(Error::io("lock", &folder))?;
    let _held = lock.ok_or(Error::Busy(LOCK_TIMEOUT.as_secs()))?;

    let last_used = folder.join("remote");
    let typed = sync
        .remote
        .clone()
        .or_else(|| fs::read_to_string(&last_used).ok());
    let url = address(project, typed.as_deref().unwrap_or("origin"))?;
    let name = text::digest(&url);
    let own = Key::find(&project.env)?;
    let mut link = Link {
        remote: Remote::new(project, url, folder.join(format!("{name}.git"))),
        state_file: folder.join(format!("{name}.json")),
        is_key_new: own.is_none(),
        key: own.unwrap_or_else(Key::generate),
        project,
        sync,
    };
    let mut refs = link.remote.refs()?;
    let mut tries = 1;
    let synced = loop {
        match link.round(&refs, forget) {
            Err(error) => match link.remote.refs() {
                Ok(now) if now != refs && tries < TRIES => (refs, tries) = (now, tries + 1),
                _ => return Err(error),
            },
            Ok(synced) => break synced,
        }
    };
    if synced.synced && sync.remote.is_some() {
        disk::replace(&last_used, link.remote.url.as_bytes())?;
    }
    Ok(synced)
}

struct Link<'a> {
    project: &'a Project,
    sync: &'a Sync,
    remote: Remote,
    state_file: PathBuf,
    key: Key,
    is_key_new: bool,
}

impl Link<'_> {
    fn round(&mut self, refs: &HashMap<String, String>, forget: Forget) -> Result<Synced> {
        let (project, mut state) = (self.project, State::read(&self.state_file)?);
        let reference = self.reference(refs, &state)?;
        if state.reference != reference {
            state = State::default();
        }
        let is_preview = state.machine.is_empty() && !self.sync.confirmed;
        if state.machine.is_empty() {
            (state.machine, state.reference) = (disk::random_id(10)?, reference.clone());
            if !is_preview {
                self.key.keep_if_first(&project.env)?;
                state.write(&self.state_file)?;
            }
        }
        let (remote, tip) = (&self.remote, refs.get(&reference));
        let earlier = state
            .commit
            .as_deref()
            .and_then(|commit| remote.tree(commit));
        let tree =
            match (tip, &earlier) {
                (None, _) => None,
                (Some(_), Some(same)) if state.commit.as_ref() == tip => Some(same.clone()),
                (Some(tip), _) => {
                    remote.fetch(&reference)?;
                    Some(remote.tree(tip).ok_or_else(|| {
                        Error::Refused("the remote changed during the sync".into())
                    })?)
                }
            };
        let (objects, theirs) =
            Objects::open(&self.key, remote, tree, earlier.unwrap_or_default())?;
        let known = state.clone();
        // The ref was deleted or set back. What it lacks was not removed by anyone.
        if theirs.generation < state.generation
            || (theirs.generation == state.generation && state.commit.as_ref() != tip)
        {
            (state.records, state.sessions) = Default::default();
        }
        let mut round = Round {
            index: theirs.clone(),
            report: Synced {
                synced: !is_preview,
                remote: mask::mask(&remote.url).into_owned(),
                made_key: self.is_key_new && !is_preview,
                ..Synced::default()
            },
            must_erase: false,
            objects,
            state,
            is_preview,
        };
        let forgotten_here = all_forgotten(project);
        let news = &theirs.forgotten - &forgotten_here;
        if !is_preview && !news.is_empty() {
            round.report.forgotten = forget(&news)?;
            news.iter()
                .try_for_each(|digest| mark_forgotten(project, digest))?;
            // Forgetting has removed this machine's copy of the ref.
            let forgotten = round.report.forgotten;
            return self.round(refs, forget).map(|report| Synced {
                forgotten,
                ..report
            });
        }
        round.must_erase = !forgotten_here.is_subset(&theirs.forgotten);
        round.index.forgotten.extend(forgotten_here);
        merge(&mut round, project, self.sync.apply)?;
        if is_preview {
            return Ok(round.report);
        }
        let Round {
            objects,
            mut index,
            mut state,
            mut report,
            must_erase,
            ..
        } = round;
        set_waiting(project, &report.waiting)?;
        state.commit = tip.cloned();
        if index != theirs {
            // What was applied must be known even if the push fails.
            if state.versions != known.versions {
                let mut applied = State {
                    versions: state.versions.clone(),
                    applied: state.applied.clone(),
                    ..known.clone()
                };
                applied.write(&self.state_file)?;
            }
            (index.format, index.generation) =
                (FORMAT, theirs.generation.max(known.generation) + 1);
            let starts_anew = must_erase || index.generation.is_multiple_of(GENERATIONS_KEPT);
            let (commit, bytes) =
                objects.commit(&index, tip.filter(|_| !starts_anew).map(String::as_str))?;
            remote.push(&reference, &commit, tip.map(String::as_str))?;
            (state.commit, report.sent_bytes) = (Some(commit), bytes);
            report.erased = must_erase && tip.is_some();
            if starts_anew && tip.is_some() {
                remote.prune()?;
            }
        }
        state.generation = index.generation;
        if state != known {
            state.write(&self.state_file)?;
        }
        Ok(report)
    }

    /// One for each key and project, so that one remote can serve many of both.
    fn reference(&self, refs: &HashMap<String, String>, state: &State) -> Result<String> {
        let own = format!("{REFS}{:.12}-", self.key.name(b"ref"));
        if state.reference.starts_with(&own) {
            return Ok(state.reference.clone());
        }
        if !refs.is_empty()
            && !refs.keys().any(|name| name.starts_with(&own))
            && !self.sync.beside_others
        {
            let message = format!(
                "the remote holds work that was synced with another key. Run `crumbs sync key` on your other machine, and set \
                 {KEY_VARIABLE} to that here. If it is somebody else's, add --separate"
            );
            return Err(Error::rejected("WRONG_KEY", message));
        }
        Ok(format!(
            "{own}{:.12}",
            self.key.name(identity(self.project)?.as_bytes())
        ))
    }
}

/// What all clones of a project have in common: its first commit, or without one its name.
fn identity(project: &Project) -> Result<String> {
    let (Some(git), Some(worktree)) = (project.git(), &project.worktree) else {
        return Ok(project.name());
    };
    if worktree.common.join("shallow").exists() {
        let message = "a shallow clone cannot be told from another project; run `git fetch --unshallow` first";
        return Err(Error::Refused(message.into()));
    }
    let first = git.call(
        &["rev-list", "--first-parent", "--max-parents=0", "HEAD"],
        &[],
    );
    Ok(first.map_or_else(
        |_| project.name(),
        |it| String::from_utf8_lossy(&it).into_owned(),
    ))
}

fn merge(round: &mut Round, project: &Project, apply: bool) -> Result {
    // No hook has told of what a session that was cut off did last.
    for (trail, _) in trail_files(project) {
        let known = round.state.sessions.get(&text::digest(&trail.id));
        if known.is_none_or(|[stamp, _]| *stamp != trail.stamp()) || trail.has_unread_transcript() {
            catch_up_with(project, &trail.id);
        }
    }
    let mut store = Store::open_to_write(project)?;
    store.require_journal()?;
    let marked = round.merge_records(&mut store)?;
    let at_home = marked
        .iter()
        .flat_map(|goal| sessions_near(&store, goal))
        .collect();
    if !round.is_preview {
        let summary = format!(
            "synced {}",
            text::count(round.report.received.records, "record")
        );
        crumbtrail_notes::commit(&mut store, &summary, Undo::Never)?;
    }
    drop(store);
    round.merge_sessions(project, &at_home)?;
    round.look_at_snapshots(project, apply && !round.is_preview)?;
    round.take_snapshots(project)
}
