//! From the deeds of one transcript to the entries of a trail.

use std::io;
use std::path::{Path, PathBuf};

use crumbtrail_hosts::history::{Act, Deed, Transcript};
use crumbtrail_hosts::{ShellCall, Tool};
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::trail::{Entry, Event, Run};
use crumbtrail_model::{excerpt, mask};
use jiff::Timestamp;

use crate::git::{Worktree, is_record};
use crate::hooks::{REQUEST_BYTES, kept_command};
use crate::sessions::{LAST_WORDS_BYTES, todo_event};
use crate::{Project, disk};

struct Replay<'a> {
    /// Every folder that the project goes by, the deepest first.
    folders: Vec<&'a Path>,
    /// What each entry starts as.
    blank: Entry,
    entries: Vec<Entry>,
    runtime: Runtime,
    /// The entry of what the agent last said in this turn, and whether it did nothing after that.
    last_words: Option<(Entry, bool)>,
}

impl Project {
    pub(super) fn replay(
        &self,
        transcript: &Transcript,
        folders: &[PathBuf],
    ) -> io::Result<Vec<Entry>> {
        let mut blank = self.entry(None, Vec::new());
        transcript.host.name().clone_into(&mut blank.host);
        let began_in = transcript
            .folder
            .iter()
            .flat_map(|folder| folder.ancestors());
        if let Some(tree) = began_in
            .filter(|above| folders.iter().any(|own| own == above))
            .find_map(Worktree::at)
        {
            (blank.worktree, blank.branch) = (tree.id(), tree.branch());
        }
        let mut replay = Replay {
            folders: folders.iter().map(PathBuf::as_path).collect(),
            blank,
            entries: Vec::new(),
            runtime: Runtime::default(),
            last_words: None,
        };
        // A transcript that the user named may be from a folder that the project is not known by.
        let elsewhere = transcript
            .folder
            .as_deref()
            .filter(|began| !folders.iter().any(|own| began.starts_with(own)));
        replay.folders.extend(elsewhere);
        replay
            .folders
            .sort_by_key(|folder| std::cmp::Reverse(folder.as_os_str().len()));
        transcript.read(|deed| replay.take(deed))?;
        replay.end_turn();
        let mut entries = replay.entries;
        entries.sort_by_key(|entry| entry.at);
        let last = entries.last().unwrap_or(&replay.blank);
        // What its commands changed can no longer be told from the files' times.
        let mut events = vec![Event::Runtime(replay.runtime), Event::Scanned];
        events.push(Event::Transcript {
            path: transcript.path.to_string_lossy().into_owned(),
            cursor: transcript.bytes,
        });
        let at = entries.last().map_or(transcript.modified, |last| last.at);
        entries.push(Entry {
            at,
            events,
            ..last.clone()
        });
        Ok(entries)
    }
}

impl Replay<'_> {
    fn take(&mut self, deed: Deed) {
        let mut entry = Entry {
            at: deed.at,
            branch: deed.branch.or_else(|| self.blank.branch.clone()),
            ..self.blank.clone()
        };
        match deed.act {
            Act::Asked(words) => {
                let text = excerpt::line(&words, REQUEST_BYTES);
                if !text.is_empty() {
                    self.end_turn();
                    entry.events.push(Event::Asked { text });
                }
            }
            Act::Said(words) => {
                let text = excerpt::line(&words, LAST_WORDS_BYTES);
                entry
                    .events
                    .extend((!text.is_empty()).then_some(Event::Said { text }));
                return self.last_words = Some((entry, true));
            }
            Act::Called => self
                .last_words
                .iter_mut()
                .for_each(|(_, is_answer)| *is_answer = false),
            Act::Used(Tool::Edit(paths)) => entry
                .events
                .extend(self.edited(&paths, deed.folder.as_deref())),
            Act::Used(Tool::Shell(call)) => entry.events = ran(&call, deed.at),
            Act::Used(Tool::Todos(change)) => entry.events.push(todo_event(change)),
            Act::Used(_) => {}
            Act::Ran(mut runtime) => {
                let parts = [
                    &mut runtime.provider,
                    &mut runtime.agent,
                    &mut runtime.model,
                    &mut runtime.effort,
                ];
                parts
                    .into_iter()
                    .flatten()
                    .for_each(|part| *part = excerpt::line(part, 80));
                self.runtime.update(runtime);
            }
            Act::Failed(why) => {
                self.end_turn();
                entry.events.push(Event::Failed { why });
            }
        }
        self.entries
            .extend((!entry.events.is_empty()).then_some(entry));
    }

    /// Of all that the agent said in a turn, a trail keeps the last.
    fn end_turn(&mut self) {
        if let Some((mut entry, is_answer)) = self.last_words.take() {
            entry.events.extend(is_answer.then_some(Event::Stopped));
            self.entries.push(entry);
        }
    }

    fn edited(&self, paths: &[PathBuf], from: Option<&Path>) -> Option<Event> {
        let relative = |path: &PathBuf| {
            let path = disk::normalise(&from.unwrap_or(Path::new("")).join(path));
            let within = self
                .folders
                .iter()
                .find_map(|folder| path.strip_prefix(folder).ok());
            let within = within.or(path.is_relative().then_some(&path))?;
            let path = within
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            let is_work = !path.is_empty() && !is_record(&path) && !path.starts_with(".git/");
            is_work.then(|| mask::mask(&path).into_owned())
        };
        let paths: Vec<_> = paths.iter().filter_map(relative).take(200).collect();
        (!paths.is_empty()).then_some(Event::Edited { paths })
    }
}

fn ran(call: &ShellCall, at: Timestamp) -> Vec<Event> {
    let analysis = crumbtrail_model::shell::analyze(&call.command);
    let Some(command) = kept_command(call, &analysis) else {
        return Vec::new();
    };
    let commits = analysis.commits.then(|| excerpt::commits(&call.output));
    let run = Run::new((command, &analysis), at, call.exit, &call.output);
    [Event::Ran(run)]
        .into_iter()
        .chain(commits.into_iter().flatten().map(Event::Committed))
        .collect()
}
