//! What a session has already been shown, so that it is told nothing twice.
//!
//! Each note, dead end or brief has a key, which is a digest. The keys are events in the session's
//! trail. A compaction makes the agent forget, so only the keys after the last one count.

use std::fs;

use crumbtrail_core::{Mode, Project, files};
use crumbtrail_model::trail::Event;
use jiff::{SignedDuration, Timestamp};

use crate::trail_file::{Tail, last_compaction, new_entry, own_trail};

/// A terminal's session never ends, so what it was shown counts for a working day.
const WITHOUT_HOOKS: SignedDuration = SignedDuration::from_hours(12);

/// Holds the trails' lock, so that of two hooks that run at once only one shows a thing.
pub struct AlreadyShown<'p> {
    project: &'p Project,
    /// `None` if the trail cannot be written. Showing a thing twice is better than never.
    tail: Option<Tail>,
    heartbeat: Timestamp,
    /// The trail since the last compaction. It is searched as bytes, because parsing it would make
    /// each tool call slower than the one before.
    recent: Vec<u8>,
    new: Vec<String>,
}

impl<'p> AlreadyShown<'p> {
    pub fn lock(project: &'p Project) -> Self {
        let (mut trail, mut heartbeat) = (own_trail(project), project.now());
        // A session without hooks has no trail, and starting one would make up a session.
        if project.mode == Mode::Command && trail.heartbeat().is_none() {
            trail.path = trail.beside(files::SHOWN);
            match trail.modified() {
                Some(began) if heartbeat.duration_since(began).abs() < WITHOUT_HOOKS => {
                    heartbeat = began;
                }
                _ => _ = fs::remove_file(&trail.path),
            }
        }
        let tail = trail.tail().inspect_err(|error| log::warn!("{error}"));
        let mut recent = fs::read(&trail.path).unwrap_or_default();
        recent.drain(..last_compaction(&recent));
        Self {
            project,
            tail: tail.ok(),
            heartbeat,
            recent,
            new: Vec::new(),
        }
    }

    pub fn contains(&self, key: &str) -> bool {
        self.new.iter().any(|new| new == key)
            || memchr::memmem::find(&self.recent, key.as_bytes()).is_some()
    }

    /// Counts `key` as shown, and returns whether it is new.
    pub fn insert(&mut self, key: String) -> bool {
        let is_new = !self.contains(&key);
        if is_new {
            self.new.push(key);
        }
        is_new
    }

    /// Writes the new keys to the trail, in one entry with `events`.
    pub fn save(self, mut events: Vec<Event>) {
        if !self.new.is_empty() {
            events.push(Event::Shown { keys: self.new });
        }
        if let (Some(tail), false) = (self.tail, events.is_empty())
            && let Err(error) =
                tail.append(&[new_entry(self.project, None, events)], self.heartbeat)
        {
            log::warn!("{error}");
        }
    }
}

/// Keeps the `items` whose key the session has not been shown. They count as shown from now on.
pub fn retain_unshown<T>(project: &Project, items: &mut Vec<T>, key: impl Fn(&T) -> String) {
    if !items.is_empty() {
        let mut shown = AlreadyShown::lock(project);
        items.retain(|item| shown.insert(key(item)));
        shown.save(Vec::new());
    }
}

/// Whether the session has not been shown `key`. It counts as shown from now on.
pub fn is_first_showing(project: &Project, key: String) -> bool {
    let mut keys = vec![key];
    retain_unshown(project, &mut keys, String::clone);
    !keys.is_empty()
}

#[cfg(test)]
mod tests {
    use crumbtrail_core::Env;

    use super::*;
    use crate::trail_file::trail_files;

    fn open(folder: &tempfile::TempDir, mode: Mode) -> Project {
        let env = Env::in_folder(&folder.path().join("data"));
        Project::open(&env, folder.path()).unwrap().in_mode(mode)
    }

    #[test]
    fn a_thing_is_shown_again_only_after_a_compaction() {
        let (folder, deadline) = (tempfile::tempdir().unwrap(), std::time::Instant::now());
        let project = open(&folder, Mode::Hook { deadline });
        let is_new = || is_first_showing(&project, "0123456789abcdef".into());
        assert!(is_new() && !is_new());
        AlreadyShown::lock(&project).save(vec![Event::Compacting]);
        assert!(is_new() && !is_new());
    }

    #[test]
    fn a_terminal_remembers_without_becoming_a_session() {
        let folder = tempfile::tempdir().unwrap();
        let project = open(&folder, Mode::Command);
        let is_new = || is_first_showing(&project, "0123456789abcdef".into());
        assert!(is_new() && !is_new());
        assert!(trail_files(&project).is_empty());
    }
}
