//! Tells an agent of the notes on the files that it reads and edits, once each.
//!
//! Usually that takes one look at the table of the last survey. The exception is a call that moves annotated
//! code: it is followed by a survey, so that the notes are there when the agent gets to the new place.

mod files;
mod memory;
mod telling;
mod watch;

use std::collections::HashSet;

use crumbtrail_hosts::Tool;
use crumbtrail_model::note::About;
use crumbtrail_model::text;
use crumbtrail_model::trail::Event;

use super::Call;
use crate::notes::Near;
use files::Files;
use memory::Memory;
use telling::Telling;
use watch::Change;
pub use watch::follows_displacement;

impl Call<'_> {
    /// The notes on the files that a tool is about to edit.
    pub(super) fn notes_before(&self, tool: &Tool) -> Option<String> {
        let Files { edited, .. } = Files::before(self, tool);
        let near = self.project.notes_near(&edited);
        if near.is_empty() {
            return None;
        }
        let watching = self.watching(&edited, &near);
        // A command only may edit the files that it names, so their notes wait until it has.
        let can_tell =
            matches!(tool, Tool::Edit(_)) && self.host.delivers_context(&self.hook.event);
        let to_tell = if can_tell { near } else { Vec::new() };
        self.tell(Telling::new(0), &[], to_tell, vec![watching])
    }

    /// The warnings whose code a tool has changed, and the notes on the files that it read or
    /// edited. They leave room for `brief`.
    pub(super) fn notes_after(&self, tool: &Tool, is_moving: bool, brief: &str) -> Option<String> {
        let project = self.project;
        let files = Files::after(self, tool);
        let is_edit = matches!(tool, Tool::Edit(_));
        if files.were_moved || (is_moving && !files.edited.is_empty()) {
            project.refile_notes();
        }
        let mut effect = self.effect(&files.edited, is_edit);
        effect.near.extend(project.notes_near(&files.read));
        if effect.near.is_empty() {
            return None;
        }
        let events = Vec::from_iter(effect.displaced.then_some(Event::Displaced));
        let telling = Telling::new(telling::cost(brief));
        self.tell(telling, &effect.changes, effect.near, events)
    }

    /// What is new to this agent and fits. It counts as shown from now on, and `events` are recorded
    /// with it. A trail that cannot be written is no reason to keep quiet.
    fn tell(
        &self,
        mut telling: Telling,
        changes: &[Change],
        mut near: Vec<Near>,
        mut events: Vec<Event>,
    ) -> Option<String> {
        let (project, trail) = (self.project, self.project.own_trail());
        let tail = trail.tail();
        let shown = Memory::of(project);
        let agent = self.hook.subagent.as_deref().unwrap_or_default();
        let key = |near: &Near, occasion: &str| {
            let (id, severity) = (near.place.id(), near.about().severity.word());
            text::digest([agent, id, near.words(), severity, occasion].join("\n"))
        };
        let mut keys = Vec::new();
        for Change {
            near,
            now,
            occasion,
        } in changes
        {
            let own = key(near, occasion);
            if !shown.has(&own) && telling.add_change(project, near, now) {
                keys.extend([own, key(near, "")]);
            }
        }
        let mut met: HashSet<_> = keys.iter().cloned().collect();
        near.retain(|near| !shown.has(&key(near, "")) && met.insert(key(near, "")));
        near.sort_by_cached_key(|near| {
            let About { site, severity, .. } = near.about();
            let from_the_top = near.surveyed().site.lines;
            let breadth = (
                !near.is_on_file(),
                !site.is_part(),
                std::cmp::Reverse(site.path.len()),
            );
            (*severity, near.path.clone(), breadth, from_the_top)
        });
        project.follow_near(&near, |one, now| {
            let fits = telling.add_note(project, one, &now);
            match fits {
                true => keys.push(key(one, "")),
                false => {
                    let rest = near.iter().skip_while(|other| other.place != one.place);
                    telling.count_rest(rest.count(), &one.path);
                }
            }
            fits
        });
        events.extend((!keys.is_empty()).then_some(Event::Shown { keys }));
        if let (Ok(tail), false) = (tail, events.is_empty()) {
            let entry = project.entry(None, events);
            let _ = tail.append(std::slice::from_ref(&entry), entry.at);
        }
        telling.finish()
    }
}
