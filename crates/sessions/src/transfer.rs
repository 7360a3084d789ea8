//! A session as it travels to another of the user's machines.

use std::collections::HashSet;
use std::fs;

use crumbtrail_core::git::Worktree;
use crumbtrail_core::{Project, Result};
use crumbtrail_model::conversation::{Item, Line};
use crumbtrail_model::trail::{Entry, Event};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::trail_file::TrailFile;

#[derive(Serialize, Deserialize)]
pub struct SessionCopy {
    heartbeat: Timestamp,
    trail: Vec<Entry>,
    conversation: Vec<Line>,
}

impl SessionCopy {
    pub fn of(trail: &TrailFile) -> Self {
        let mut conversation = trail.conversation().lines();
        conversation.retain(|line| !matches!(line.item, Item::Cursor { .. }));
        let mut entries = trail.all_entries();
        // They mean nothing on another machine, or something else.
        for entry in &mut entries {
            entry.events.retain(|it| {
                !matches!(
                    it,
                    Event::Transcript { .. } | Event::Shown { .. } | Event::Watching { .. }
                )
            });
            for event in &mut entry.events {
                if let Event::Started { process, .. } = event {
                    *process = None;
                }
            }
        }
        entries.retain(|entry| !entry.events.is_empty());
        Self {
            heartbeat: trail.heartbeat().unwrap_or_default(),
            trail: entries,
            conversation,
        }
    }

    /// Adds to `trail` and its conversation what they lack.
    pub fn merge_into(mut self, project: &Project, trail: &TrailFile) -> Result {
        let worktrees: Vec<_> = project
            .worktree
            .iter()
            .flat_map(Worktree::all)
            .map(|it| (it.branch(), it.id()))
            .collect();
        let key = |entry: &Entry| {
            (
                entry.at,
                entry.key,
                entry.events.last().map(std::mem::discriminant),
            )
        };
        let mut known: Vec<_> = Self::of(trail).trail.iter().map(key).collect();
        known.sort_by_key(|&(at, ..)| at);
        let is_known = |entry: &Entry| {
            let same_time = known[known.partition_point(|it| it.0 < entry.at)..]
                .iter()
                .take_while(|it| it.0 == entry.at);
            same_time.into_iter().any(|it| *it == key(entry))
        };
        self.trail.retain(|entry| !is_known(entry));
        for entry in &mut self.trail {
            let here = worktrees.iter().find(|(branch, _)| *branch == entry.branch);
            entry
                .worktree
                .clone_from(here.map_or(&project.worktree_id, |(_, id)| id));
        }
        let file = trail.conversation();
        let text_of =
            |line: &Line| serde_json::to_string(&(line.at, &line.item)).unwrap_or_default();
        let known: HashSet<_> = file.lines().iter().map(text_of).collect();
        self.conversation
            .retain(|line| !known.contains(&text_of(line)));
        file.append(&self.conversation)?;
        let heartbeat = trail
            .modified()
            .max(Some(self.heartbeat))
            .unwrap_or_default();
        trail.tail()?.append(&self.trail, heartbeat)
    }
}

impl TrailFile {
    pub fn has_unread_transcript(&self) -> bool {
        let cursor = self.conversation().cursor();
        cursor.is_none_or(|it| fs::metadata(&it.path).is_ok_and(|file| file.len() > it.offset))
    }

    /// Changes whenever the session does.
    pub fn stamp(&self) -> String {
        let length = |path| fs::metadata(path).map_or(0, |file| file.len());
        let heartbeat = self.modified().unwrap_or_default().as_nanosecond();
        format!(
            "{heartbeat}/{}/{}",
            length(&self.path),
            length(&self.conversation().path)
        )
    }
}
