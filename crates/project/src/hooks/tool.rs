//! The hot path: the hooks before and after every tool call. They start no process and open no
//! database, but in the few cases that `ARCHITECTURE.md` names.

use std::path::{Path, PathBuf};

use crumbtrail_hosts::{Reply, ShellCall, Tool};
use crumbtrail_model::excerpt;
use crumbtrail_model::trail::{Event, Run};

use super::notes::follows_displacement;
use super::start::Whose;
use super::{Call, context};
use crate::calls::{self, Slip};
use crate::sessions::{Tail, kept_command, run_of, todo_event};
use crate::{Result, disk};

impl Call<'_> {
    pub(super) fn before_tool(&self, tool: &Tool) -> Result<Reply> {
        let project = self.project;
        if let Tool::Ours { call: Some(call) } = tool {
            let slip = Slip {
                session: self.hook.session.clone(),
                host: self.host.name().to_owned(),
                folder: project.cwd.clone(),
            };
            calls::leave(&project.env, call, &slip)?;
        }
        let mut running = None;
        if let Tool::Shell(call) = tool
            && let Some(command) = kept_command(call, self.analysis(call))
        {
            if let Some(refusal) = self.refusal(call, self.analysis(call)) {
                return Ok(refusal);
            }
            running = Some(Event::Running { command });
        }
        match running {
            Some(running) => drop(self.despite(self.record(false, |_| vec![running]))),
            None => project.own_trail().beat(project.now()),
        }
        Ok(context(self.notes_before(tool)))
    }

    pub(super) fn after_tool(&self, tool: Option<&Tool>) -> Result<Reply> {
        let watches_transcript = !self.host.announces_compaction();
        let mut is_moving = false;
        let recorded = self.record(watches_transcript, |tail| {
            is_moving = follows_displacement(tail);
            match tool {
                Some(Tool::Edit(paths)) => self.edited(paths),
                Some(Tool::Shell(call)) => self.ran(call, tail),
                Some(Tool::Todos(change)) if self.hook.subagent.is_none() => {
                    vec![todo_event(change.clone())]
                }
                _ => Vec::new(),
            }
        });
        let brief = match self.despite(recorded).filter(|recorded| recorded.compacted) {
            Some(recorded) => self.brief(Whose::Own, recorded.at)?,
            None => None,
        };
        let said = brief.as_deref().unwrap_or_default();
        let notes = tool.and_then(|tool| self.notes_after(tool, is_moving, said));
        let attempts = match tool {
            Some(Tool::Todos(change)) => self.project.attempts_near_todos(change),
            _ => None,
        };
        let parts = [brief, notes, attempts].into_iter().flatten();
        Ok(context(
            parts.reduce(|brief, notes| format!("{brief}\n{notes}")),
        ))
    }

    /// Logs a failure to record, since a full disk is no reason to withhold what the agent needs.
    pub(super) fn despite<T>(&self, recorded: Result<T>) -> Option<T> {
        let (env, agent) = (&self.project.env, self.host.name());
        let log = |error: crate::Error| crate::failures::record(env, agent, &error.to_string());
        recorded.map_err(log).ok()
    }

    fn edited(&self, paths: &[PathBuf]) -> Vec<Event> {
        let project = self.project;
        let paths = paths
            .iter()
            .map(|path| disk::resolve(&project.cwd.join(path)));
        project.edit_events(paths, |path| project.relative_resolved(path))
    }

    fn ran(&self, call: &ShellCall, tail: &Tail) -> Vec<Event> {
        let analysis = self.analysis(call);
        let Some(command) = kept_command(call, analysis) else {
            return Vec::new();
        };
        let is_this = |(_, event): &(_, &Event)| match event {
            Event::Running { command: other } | Event::Ran(Run { command: other, .. }) => {
                *other == command
            }
            _ => false,
        };
        let began = match tail.events().find(is_this) {
            Some((at, Event::Running { .. })) => Some(at),
            _ => tail.entries().last().map(|previous| previous.at),
        };
        let began = began.unwrap_or_else(|| self.project.now());
        let mut commits = Vec::new();
        if analysis.commits {
            commits = excerpt::commits(&call.output);
        }
        // A quiet commit, or one made by a script, shows only in git's own log. That counts in whole
        // seconds, so a command that is not git's is not credited with the second it began in.
        if let (true, Some(worktree)) = (commits.is_empty(), &self.project.worktree) {
            let lead = jiff::SignedDuration::from_secs(i64::from(!analysis.commits));
            commits = worktree.commits_since(began + lead);
            if analysis.commits {
                let wanted = if call.exit.is_some_and(|code| code != 0) {
                    0
                } else {
                    call.command.matches(" commit").count().max(1)
                };
                commits.drain(..commits.len().saturating_sub(wanted));
            }
        }
        // Claude Code's shell stays where a `cd` took it, so the hook may be in that folder already.
        let locate = |folder: &Path| {
            let is_there = self.project.cwd.join(folder).is_dir();
            self.project
                .relative(if is_there { folder } else { Path::new("") })
        };
        let run = run_of(call, analysis, began, locate).map(Event::Ran);
        run.into_iter()
            .chain(commits.into_iter().map(Event::Committed))
            .collect()
    }
}
