//! What a tool call did to annotated code.
//!
//! Staleness cannot say, since code may have been stale before. So the hook before a call writes
//! digests to the trail, and the hook after it compares.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crumbtrail_core::Project;
use crumbtrail_hosts::Tool;
use crumbtrail_model::note::{About, Severity};
use crumbtrail_model::text;
use crumbtrail_model::trail::Event;
use crumbtrail_sessions::{Tail, own_trail};
use jiff::Timestamp;

use super::files::ToolCall;
use crate::cache::{NoteMatch, locate_matches, notes_on, open_with_notes, stamp_of};
use crate::code::{Code, Location, Staleness, code_at, digest_of_lines};

/// Code that an edit removed is looked for again after this many of the next.
const EDITS_OF_A_MOVE: usize = 3;
const GONE: &str = "";

/// A warning whose code has changed.
pub struct Change {
    pub matched: NoteMatch,
    pub now: Location,
    /// The agent is told once for each.
    pub occasion: String,
}

#[derive(Default)]
pub struct Effect {
    /// The cards on the files that have changed.
    pub matched: Vec<NoteMatch>,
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

/// Ties the two hooks of a call together, in hosts that give it no id too.
fn call_on(call: &ToolCall, paths: &[String]) -> String {
    text::digest(format!("{}\n{}", call.subagent, paths.join("\n")))
}

pub fn watching(call: &ToolCall, paths: &[String], matched: &[NoteMatch]) -> Event {
    let project = call.project;
    let stamp = |path: &String| (text::digest(path), stamp_of(project, path).digest());
    let mut states: BTreeMap<_, _> = paths.iter().map(stamp).collect();
    locate_matches(project, &by_file(matched.to_vec()), |matched, now| {
        if matched.is_on_file() {
            let digest = now.digest.unwrap_or(GONE.to_owned());
            states.insert(text::digest(matched.place.path()), digest);
        }
        true
    });
    let call = call_on(call, paths);
    Event::Watching { call, states }
}

fn spelled(paths: &[PathBuf]) -> Vec<String> {
    paths
        .iter()
        .map(|path| path.to_string_lossy().into_owned())
        .collect()
}

/// As [`watching`], for files that may have no notes. Only their stamps can tell afterwards whether
/// an unknown tool has read or edited them.
pub fn stamping(call: &ToolCall, paths: &[PathBuf]) -> Event {
    watching(call, &spelled(paths), &[])
}

pub fn changed_since_stamping(call: &ToolCall, mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let before = state_before(call, &spelled(&paths)).unwrap_or_default();
    paths.retain(|path| {
        let name = path.to_string_lossy();
        !path.is_dir()
            && before
                .state(&name)
                .is_some_and(|it| it != stamp_of(call.project, &name).digest())
    });
    paths
}

fn state_before(call: &ToolCall, paths: &[String]) -> Option<Before> {
    let entry = own_trail(call.home).last_entry_with(&call_on(call, paths))?;
    let at = entry.at;
    entry.events.into_iter().find_map(|event| match event {
        Event::Watching { states, .. } => Some(Before { at, states }),
        _ => None,
    })
}

/// What the call did to the files that it `named`, and to those that it is known to have `removed`.
/// For a command, the stamps of the named ones tell which it changed.
pub fn effect_on(call: &ToolCall, named: &[String], removed: &[String]) -> Effect {
    let paths = &[named, removed].concat();
    let (project, is_edit) = (call.project, matches!(call.tool, Tool::Edit(_)));
    let mut matched = notes_on(project, paths);
    if matched.is_empty() {
        return Effect::default();
    }
    let before = state_before(call, named).unwrap_or_default();
    let has_changed = |path: &&String| {
        let differs = |stamp| stamp != stamp_of(project, path).digest();
        is_edit || removed.contains(path) || before.state(path).is_some_and(differs)
    };
    let mut changed: Vec<_> = paths.iter().filter(has_changed).cloned().collect();
    if changed.len() < paths.len() {
        matched = notes_on(project, &changed);
    }
    let (effect, lost) = compare(project, matched, &before);
    if lost.is_empty() {
        return effect;
    }
    let updated = (!project.is_late()).then(|| open_with_notes(project, false).ok());
    let located = updated.flatten().map_or(Vec::new(), |(_, located)| located);
    let moved = located
        .iter()
        .filter(|p| lost.iter().any(|lost| lost.place == p.record.place));
    changed.extend(moved.map(|located| located.now().site.path.clone()));
    // The update has replaced what the table knew, which may have been the only earlier state.
    let mut before = before;
    for matched in &lost {
        let (name, digest) = (
            text::digest(matched.place.path()),
            matched.cached().digest.clone(),
        );
        before
            .states
            .entry(name)
            .or_insert(digest.unwrap_or_default());
    }
    compare(project, notes_on(project, &changed), &before).0
}

fn by_file(mut matched: Vec<NoteMatch>) -> Vec<NoteMatch> {
    matched.sort_by(|a, b| a.path.cmp(&b.path));
    matched
}

/// Also returns the cards whose code has just left its file.
fn compare(
    project: &Project,
    matched: Vec<NoteMatch>,
    before: &Before,
) -> (Effect, Vec<NoteMatch>) {
    let (matched, mut changes, mut lost) = (by_file(matched), Vec::new(), Vec::new());
    locate_matches(project, &matched, |matched, now| {
        let cached = matched.cached();
        let earlier = (before.state(&matched.place.path()))
            .or(cached.digest.as_deref())
            .or(cached.is_missing().then_some(GONE));
        let digest = now.digest.as_deref().unwrap_or(GONE);
        let is_part = matched.about().site.is_part();
        let has_changed = match (now.staleness, earlier) {
            (Staleness::Verified, _) => false,
            (Staleness::Unknown, _) if !is_part => true,
            (Staleness::Unknown, None) => false,
            (_, None) => true,
            (_, Some(earlier)) => earlier != digest && !has_only_shifted(project, matched, earlier),
        };
        if has_changed && now.is_missing() {
            lost.push(matched.clone());
        }
        if has_changed && matched.about().severity == Severity::Warn {
            // Every edit changes a whole file, and saying so each time would be noise.
            let occasion = if is_part || now.is_missing() {
                format!("{digest} after {}", before.at)
            } else {
                "changed".to_owned()
            };
            let matched = matched.clone();
            changes.push(Change {
                matched,
                now,
                occasion,
            });
        }
        true
    });
    let effect = Effect {
        displaced: !lost.is_empty(),
        matched,
        changes,
    };
    (effect, lost)
}

/// Lines without a fingerprint cannot be followed, but their text can be looked for.
fn has_only_shifted(project: &Project, matched: &NoteMatch, earlier: &str) -> bool {
    let About { site, pinned, .. } = matched.about();
    let (Some(range), None, false) = (site.lines, &site.symbol, pinned) else {
        return false;
    };
    let Code::Bytes(bytes) = code_at(project, &matched.path) else {
        return false;
    };
    let lines: Vec<_> = bytes.split_inclusive(|&byte| byte == b'\n').collect();
    let mut windows = lines.windows(range.end - range.start + 1);
    windows.any(|window| digest_of_lines(window) == earlier)
}
