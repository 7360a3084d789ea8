//! Tells an agent of the notes on the files that it reads and edits, once each.
//!
//! Usually that takes one look at the cache. A call that moves annotated code also updates the
//! cache, so that the notes are there when the agent gets to the new place.

mod files;
mod message;
mod watch;

pub use files::ToolCall;
pub use watch::follows_displacement;

use std::collections::HashSet;
use std::path::PathBuf;

use crumbtrail_hosts::Tool;
use crumbtrail_model::note::About;
use crumbtrail_model::text;
use crumbtrail_model::trail::Event;
use crumbtrail_sessions::AlreadyShown;

use self::files::{Files, MAX_FILES, within};
use self::message::NoteMessage;
use self::watch::{Change, changed_since_stamping, effect_on, stamping, watching};
use crate::cache::{NoteMatch, annotated_below, locate_matches, notes_on, update_cache};

/// The notes on the files that a tool is about to edit. Unless the host `can_deliver` text at this
/// point, they wait for the hook after the tool.
pub fn notes_before(call: &ToolCall, can_deliver: bool) -> Option<String> {
    let files = Files::before(call);
    if matches!(call.tool, Tool::Mcp(_)) {
        AlreadyShown::lock(call.home).save(vec![stamping(call, &files.edited)]);
    }
    in_each_project(call, &files, "", |call, said| {
        let edited = within(call.project, &files.edited);
        let mut matched = notes_on(call.project, &edited);
        if matched.is_empty() {
            return None;
        }
        let watching = watching(call, &edited, &matched);
        // A command only may edit the files that it names, so their notes wait until it has.
        if !(can_deliver && matches!(call.tool, Tool::Edit(_))) {
            matched.clear();
        }
        deliver(call, NoteMessage::new(said), &[], matched, vec![watching])
    })
}

/// The warnings whose code a tool has changed, and the notes on the files that it read or edited.
/// They leave room for `brief`. `is_moving` is what [`follows_displacement`] said.
pub fn notes_after(call: &ToolCall, is_moving: bool, brief: &str) -> Option<String> {
    let files = Files::after(call);
    in_each_project(call, &files, brief, |call, said| {
        let (project, edited) = (call.project, within(call.project, &files.edited));
        let removed = annotated_below(project, &within(project, &files.removed));
        let removed = Vec::from_iter(removed.into_iter().take(MAX_FILES));
        if files.were_moved || (is_moving && !edited.is_empty()) {
            update_cache(project);
        }
        let mut effect = effect_on(call, &edited, &removed);
        effect
            .matched
            .extend(notes_on(project, &within(project, &files.read)));
        if effect.matched.is_empty() {
            return None;
        }
        let events = Vec::from_iter(effect.displaced.then_some(Event::Displaced));
        deliver(
            call,
            NoteMessage::new(said),
            &effect.changes,
            effect.matched,
            events,
        )
    })
}

/// The files that a call of another MCP server has changed, as absolute paths.
pub fn changed_by(call: &ToolCall) -> Vec<PathBuf> {
    changed_since_stamping(call, Files::before(call).edited)
}

/// A file's notes come from the project that holds it. `tell` also gets all that is said before.
fn in_each_project(
    call: &ToolCall,
    files: &Files,
    brief: &str,
    tell: impl Fn(&ToolCall, &str) -> Option<String>,
) -> Option<String> {
    let mut told = Vec::from_iter(tell(call, brief));
    for project in &files.other_projects(call.home) {
        told.extend(tell(
            &ToolCall { project, ..*call },
            &format!("{brief}{}", told.concat()),
        ));
    }
    (!told.is_empty()).then(|| told.join("\n"))
}

/// Adds to `message` what is new to this agent and fits. That counts as shown from now on, and
/// `events` are recorded with it.
fn deliver(
    call: &ToolCall,
    mut message: NoteMessage,
    changes: &[Change],
    mut matched: Vec<NoteMatch>,
    events: Vec<Event>,
) -> Option<String> {
    let project = call.project;
    let mut shown = AlreadyShown::lock(call.home);
    let key = |matched: &NoteMatch, occasion: &str| {
        let (id, severity) = (matched.place.id(), matched.about().severity.word());
        text::digest([call.subagent, id, matched.words(), severity, occasion].join("\n"))
    };
    for change in changes {
        let own = key(&change.matched, &change.occasion);
        if !shown.contains(&own) && message.add_change(project, &change.matched, &change.now) {
            shown.insert(own);
            shown.insert(key(&change.matched, ""));
        }
    }
    let mut distinct = HashSet::new();
    matched
        .retain(|matched| !shown.contains(&key(matched, "")) && distinct.insert(key(matched, "")));
    matched.sort_by_cached_key(|matched| {
        let About { site, severity, .. } = matched.about();
        let from_the_top = matched.cached().site.lines;
        let breadth = (
            !matched.is_on_file(),
            !site.is_part(),
            std::cmp::Reverse(site.path.len()),
        );
        (*severity, matched.path.clone(), breadth, from_the_top)
    });
    locate_matches(project, &matched, |one, now| {
        let fits = message.add_note(project, one, &now);
        if fits {
            shown.insert(key(one, ""));
        } else {
            let rest = matched.iter().skip_while(|other| other.place != one.place);
            message.count_rest(rest.count(), &one.path);
        }
        fits
    });
    shown.save(events);
    message.finish()
}
