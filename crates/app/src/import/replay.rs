//! From one transcript to the trail and the conversation that hooks would have left.

use std::io;
use std::path::{Path, PathBuf};

use crumbtrail_core::git::{BranchHistory, Worktree};
use crumbtrail_core::{Project, disk};
use crumbtrail_hosts::history::Transcript;
use crumbtrail_hosts::transcript::{Event as Told, Step};
use crumbtrail_hosts::{ShellCall, Tool};
use crumbtrail_model::conversation::{self, Item, Kind, Line};
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::trail::{Entry, Event};
use crumbtrail_model::{excerpt, shell};
use crumbtrail_sessions::{
    Cursor, asked_event, edit_events, masked, new_entry, off_periods, parent_forgotten_at, run_of,
    runtime_event, said_event, todo_event,
};
use jiff::{SignedDuration, Timestamp};

pub struct Replayed {
    pub entries: Vec<Entry>,
    pub lines: Vec<Line>,
    pub cursor: Cursor,
}

impl Replayed {
    pub fn is_empty(&self) -> bool {
        let is_done = |event: &Event| matches!(event, Event::Edited { .. } | Event::Ran(_));
        self.lines.is_empty() && !self.entries.iter().flat_map(|it| &it.events).any(is_done)
    }
}

struct Replay<'a> {
    project: &'a Project,
    /// Every folder that the project goes by, the deepest first.
    folders: Vec<&'a Path>,
    transcript: &'a Transcript,
    /// For hosts that do not say which branch a session was on.
    checkouts: Option<BranchHistory<'a>>,
    /// What each entry starts as.
    blank: Entry,
    entries: Vec<Entry>,
    lines: Vec<Line>,
    /// The branch at each of `lines`.
    branches: Vec<(Timestamp, Option<String>)>,
    runtime: Runtime,
    /// The time of the latest step, and what that step itself gave as its time.
    clock: Option<(Timestamp, Timestamp)>,
    /// When the agent answered, if it has called no tool and got no request since.
    answered: Option<Timestamp>,
}

pub fn replay_transcript(
    project: &Project,
    transcript: &Transcript,
    folders: &[PathBuf],
) -> io::Result<Replayed> {
    let mut blank = new_entry(project, None, Vec::new());
    transcript.host.name().clone_into(&mut blank.host);
    let began_in = transcript
        .folder
        .iter()
        .flat_map(|folder| folder.ancestors());
    let tree = began_in
        .filter(|above| folders.iter().any(|own| own == above))
        .find_map(Worktree::at);
    if let Some(tree) = &tree {
        (blank.worktree, blank.branch) = (tree.id(), tree.branch());
    }
    // A transcript that the user named may be from a folder that the project is not known by.
    let elsewhere = (transcript.folder.as_deref())
        .filter(|began| !folders.iter().any(|own| began.starts_with(own)));
    let mut folders: Vec<_> = folders
        .iter()
        .map(PathBuf::as_path)
        .chain(elsewhere)
        .collect();
    folders.sort_by_key(|folder| std::cmp::Reverse(folder.as_os_str().len()));
    let mut replay = Replay {
        project,
        folders,
        transcript,
        checkouts: tree.as_ref().map(Worktree::branch_history),
        blank,
        entries: Vec::new(),
        lines: Vec::new(),
        branches: Vec::new(),
        runtime: Runtime::default(),
        clock: None,
        answered: None,
    };
    let (off, mut since) = (off_periods(project), None);
    let offset = transcript.read(|step| {
        since = since.or_else(|| parent_forgotten_at(project, step));
        let at = step.at.unwrap_or(transcript.modified);
        if Some(at) > since
            && !off
                .iter()
                .any(|&[from, until]| (from..=until).contains(&at))
        {
            replay.take(step);
        }
    })?;
    Ok(replay.finish(Cursor {
        path: transcript.path.to_string_lossy().into_owned(),
        offset,
        at: project.now(),
    }))
}

impl Replay<'_> {
    fn take(&mut self, step: &mut Step) {
        let from = step.folder.as_ref().or(self.transcript.folder.as_ref());
        let from = from.cloned().unwrap_or_default();
        let stated = step.at.unwrap_or(self.transcript.modified);
        let left = || Some(self.checkouts.as_ref()?.left_after(stated)?.to_owned());
        let branch = (step.branch.clone().or_else(left)).or_else(|| self.blank.branch.clone());
        for told in step.events.drain(..) {
            let events = match told {
                Told::Talk(item) => {
                    self.hear(item, stated, branch.clone());
                    continue;
                }
                Told::Runtime(runtime) => {
                    self.runtime.update(runtime);
                    continue;
                }
                Told::Called => {
                    self.answered = None;
                    continue;
                }
                Told::Used(Tool::Edit(paths)) => {
                    let paths = paths.iter().map(|path| disk::normalise(&from.join(path)));
                    edit_events(self.project, paths, |path| self.locate(path))
                }
                Told::Used(Tool::Shell(call)) => self.ran(&call, &from, stated),
                Told::Used(Tool::Todos(change)) => vec![todo_event(change)],
                Told::Failed(why) => vec![Event::Failed { why }],
                Told::LimitResets(at) => vec![Event::LimitResets { at }],
                Told::Used(_) | Told::Compacted | Told::ForkOf(_) => continue,
            };
            let at = self.tick(stated);
            self.add(at, branch.clone(), events);
        }
    }

    /// Records can share a time, or have none. Their order must outlast sorting all the same.
    fn tick(&mut self, stated: Timestamp) -> Timestamp {
        let at = match self.clock {
            Some((last, same)) if same == stated => last + SignedDuration::from_nanos(1),
            _ => stated,
        };
        self.clock = Some((at, stated));
        at
    }

    fn hear(&mut self, item: Item, stated: Timestamp, branch: Option<String>) {
        let Some(item) = masked(item) else { return };
        let at = self.tick(stated.min(self.project.now()));
        match &item {
            Item::Message(message) if message.kind == Kind::Answer => self.answered = Some(at),
            Item::Message(message) if message.kind == Kind::Request => self.answered = None,
            _ => {}
        }
        self.lines.push(Line::new(at, item));
        self.branches.push((at, branch));
    }

    fn add(&mut self, at: Timestamp, branch: Option<String>, events: Vec<Event>) {
        if !events.is_empty() {
            let entry = Entry {
                at,
                branch,
                events,
                ..self.blank.clone()
            };
            self.entries.push(entry);
        }
    }

    /// The trail gets each request that was not rewound, and the last that the agent said to it.
    fn finish(mut self, cursor: Cursor) -> Replayed {
        let mut said = conversation::messages(self.lines.clone());
        said.retain(|said| matches!(said.kind, Kind::Request | Kind::Answer));
        for (index, message) in said.iter().enumerate() {
            let events = match (message.kind, said.get(index + 1).map(|next| next.kind)) {
                (Kind::Request, _) => vec![asked_event(&message.text)],
                (_, Some(Kind::Answer)) => continue,
                (_, None) if self.answered.is_none() => vec![said_event(&message.text)],
                _ => vec![said_event(&message.text), Event::Stopped],
            };
            let place = self.branches.partition_point(|(at, _)| *at < message.at);
            let branch = self
                .branches
                .get(place)
                .and_then(|(_, branch)| branch.clone());
            self.add(message.at, branch, events);
        }
        self.entries.sort_by_key(|entry| entry.at);
        let last = self.entries.last();
        let at = last.map_or(self.transcript.modified, |last| last.at);
        let branch = last.unwrap_or(&self.blank).branch.clone();
        let read = Event::Transcript {
            path: cursor.path.clone(),
            cursor: self.transcript.bytes,
        };
        // What its commands changed can no longer be told from the files' times.
        self.add(
            at,
            branch,
            vec![runtime_event(self.runtime.clone()), Event::Scanned, read],
        );
        Replayed {
            entries: self.entries,
            lines: self.lines,
            cursor,
        }
    }

    fn locate(&self, path: &Path) -> Option<String> {
        let within = (self.folders.iter()).find_map(|folder| path.strip_prefix(folder).ok());
        let within = within.or(path.is_relative().then_some(path))?;
        Some(
            within
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
        )
    }

    fn ran(&self, call: &ShellCall, from: &Path, at: Timestamp) -> Vec<Event> {
        let analysis = shell::analyze(&call.command);
        let locate = |folder: &Path| self.locate(&disk::normalise(&from.join(folder)));
        let Some(run) = run_of(call, &analysis, at, locate) else {
            return Vec::new();
        };
        let commits = analysis.commits.then(|| excerpt::commits(&call.output));
        let commits = commits.into_iter().flatten().map(Event::Committed);
        [Event::Ran(run)].into_iter().chain(commits).collect()
    }
}
