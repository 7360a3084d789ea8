//! What a tool call did to annotated code.
//!
//! Staleness cannot say, since code may have been stale before. So the hook before a call writes
//! digests to the trail, and the hook after it compares.

use std::collections::BTreeMap;

use crumbtrail_model::note::{About, Severity};
use crumbtrail_model::text;
use crumbtrail_model::trail::Event;
use jiff::Timestamp;

use super::{Call, Memory};
use crate::Project;
use crate::notes::{Code, Near, Staleness, Whereabouts, digest_of_lines, stamp_of};
use crate::sessions::Tail;

/// Code that an edit removed is looked for again after this many of the next.
const EDITS_OF_A_MOVE: usize = 3;
const GONE: &str = "";

/// A warning whose code has changed.
pub struct Change {
    pub near: Near,
    pub now: Whereabouts,
    /// The agent is told once for each.
    pub occasion: String,
}

#[derive(Default)]
pub struct Effect {
    /// The cards on the files that have changed.
    pub near: Vec<Near>,
    pub changes: Vec<Change>,
    /// Annotated code is gone, and nowhere else yet.
    pub displaced: bool,
}

/// How things stood before a call. Empty if no hook ran then.
#[derive(Default)]
struct Before {
    at: Timestamp,
    states: BTreeMap<String, String>,
}

impl Before {
    fn state(&self, name: &str) -> Option<&str> {
        self.states.get(&text::digest(name)).map(String::as_str)
    }
}

/// Whether one of the last few edits removed annotated code.
pub fn follows_displacement(tail: &Tail) -> bool {
    let events = tail.events().map(|(_, event)| event);
    let is_step = |event: &&Event| {
        matches!(
            event,
            Event::Edited { .. } | Event::Ran(_) | Event::Displaced
        )
    };
    let mut recent = events.filter(is_step).take(EDITS_OF_A_MOVE);
    recent.any(|event| *event == Event::Displaced)
}

impl Call<'_> {
    /// Ties the two hooks of a call together, in hosts that give it no id too.
    fn call_on(&self, paths: &[String]) -> String {
        let agent = self.hook.subagent.as_deref().unwrap_or_default();
        text::digest(format!("{agent}\n{}", paths.join("\n")))
    }

    pub(super) fn watching(&self, paths: &[String], near: &[Near]) -> Event {
        let project = self.project;
        let stamp = |path: &String| (text::digest(path), text::digest(stamp_of(project, path)));
        let mut states: BTreeMap<_, _> = paths.iter().map(stamp).collect();
        project.follow_near(&by_file(near.to_vec()), |near, now| {
            if near.is_on_file() {
                let digest = now.digest.unwrap_or(GONE.to_owned());
                states.insert(text::digest(near.place.path()), digest);
            }
            true
        });
        let call = self.call_on(paths);
        Event::Watching { call, states }
    }

    fn before(&self, paths: &[String]) -> Option<Before> {
        let entry = Memory::of(self.project).last_entry_with(&self.call_on(paths))?;
        let at = entry.at;
        entry.events.into_iter().find_map(|event| match event {
            Event::Watching { states, .. } => Some(Before { at, states }),
            _ => None,
        })
    }

    /// What the call did to `paths`. Unless it `is_edit`, their stamps tell which it changed.
    pub(super) fn effect(&self, paths: &[String], is_edit: bool) -> Effect {
        let project = self.project;
        let mut near = project.notes_near(paths);
        if near.is_empty() {
            return Effect::default();
        }
        let before = self.before(paths).unwrap_or_default();
        let has_changed = |path: &&String| {
            let differs = |stamp| stamp != text::digest(stamp_of(project, path));
            is_edit || before.state(path).is_some_and(differs)
        };
        let mut changed: Vec<_> = paths.iter().filter(has_changed).cloned().collect();
        if changed.len() < paths.len() {
            near = project.notes_near(&changed);
        }
        let (effect, lost) = compare(project, near, &before);
        if lost.is_empty() {
            return effect;
        }
        let survey = (!project.is_late()).then(|| project.survey(false).ok());
        let placed = survey.flatten().map_or(Vec::new(), |(_, placed)| placed);
        let moved = placed
            .iter()
            .filter(|p| lost.iter().any(|lost| lost.place == p.record.place));
        changed.extend(moved.map(|placed| placed.now().site.path.clone()));
        // The survey has replaced what the table knew, which may have been the only earlier state.
        let mut before = before;
        for near in &lost {
            let (name, digest) = (
                text::digest(near.place.path()),
                near.surveyed().digest.clone(),
            );
            before
                .states
                .entry(name)
                .or_insert(digest.unwrap_or_default());
        }
        compare(project, project.notes_near(&changed), &before).0
    }
}

fn by_file(mut near: Vec<Near>) -> Vec<Near> {
    near.sort_by(|a, b| a.path.cmp(&b.path));
    near
}

/// Also returns the cards whose code has just left its file.
fn compare(project: &Project, near: Vec<Near>, before: &Before) -> (Effect, Vec<Near>) {
    let (near, mut changes, mut lost) = (by_file(near), Vec::new(), Vec::new());
    project.follow_near(&near, |near, now| {
        let surveyed = near.surveyed();
        let earlier = (before.state(&near.place.path()))
            .or(surveyed.digest.as_deref())
            .or(surveyed.is_missing().then_some(GONE));
        let digest = now.digest.as_deref().unwrap_or(GONE);
        let is_part = near.about().site.is_part();
        let has_changed = match (now.staleness, earlier) {
            (Staleness::Verified, _) => false,
            (Staleness::Unknown, _) if !is_part => true,
            (Staleness::Unknown, None) => false,
            (_, None) => true,
            (_, Some(earlier)) => earlier != digest && !has_only_shifted(project, near, earlier),
        };
        if has_changed && now.is_missing() {
            lost.push(near.clone());
        }
        if has_changed && near.about().severity == Severity::Warn {
            // Every edit changes a whole file, and saying so each time would be noise.
            let occasion = match is_part || now.is_missing() {
                true => format!("{digest} after {}", before.at),
                false => "changed".to_owned(),
            };
            let near = near.clone();
            changes.push(Change {
                near,
                now,
                occasion,
            });
        }
        true
    });
    let effect = Effect {
        displaced: !lost.is_empty(),
        near,
        changes,
    };
    (effect, lost)
}

/// Lines without a fingerprint cannot be followed, but their text can be looked for.
fn has_only_shifted(project: &Project, near: &Near, earlier: &str) -> bool {
    let About { site, pinned, .. } = near.about();
    let Some(range) = site.lines.filter(|_| !pinned && site.symbol.is_none()) else {
        return false;
    };
    let Code::Bytes(bytes) = project.code(&near.path) else {
        return false;
    };
    let lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
    let mut windows = lines.windows(range.end - range.start + 1);
    windows.any(|window| digest_of_lines(window) == earlier)
}
