//! The hot path: the hooks before and after every tool call. They start no process and open no
//! database, but in the few cases that `ARCHITECTURE.md` names.

use std::path::{Path, PathBuf};

use crumbtrail_core::{Result, disk};
use crumbtrail_guard::refuse_commit;
use crumbtrail_hosts::{Reply, ShellCall, Tool};
use crumbtrail_model::excerpt;
use crumbtrail_model::shell::{self, Analysis};
use crumbtrail_model::trail::{Event, Run};
use crumbtrail_notes::{ToolCall, changed_by, follows_displacement, notes_after, notes_before};
use crumbtrail_recall::{attempts_near_proposal, attempts_near_todos, earlier_fix};
use crumbtrail_sessions::calls::{self, Ticket};
use crumbtrail_sessions::{
    Tail, edit_events, kept_command, leave_visit, own_trail, run_of, todo_event,
};
use crumbtrail_work::Wanted;

use super::call::{Call, context};
use super::start::Occasion;

impl Call<'_> {
    pub(super) fn before_tool(&self, tool: &Tool) -> Result<Reply> {
        let project = self.project;
        if let Tool::Ours { call: Some(call) } = tool {
            let ticket = Ticket {
                session: self.hook.session.clone(),
                host: self.host.name().to_owned(),
                folder: project.cwd.clone(),
            };
            calls::leave(&project.env, call, &ticket)?;
        }
        let analysis = analysis_of(Some(tool));
        if let Tool::Shell(call) = tool
            && let Some(command) = kept_command(call, &analysis)
        {
            if let Some(refusal) = refuse_commit(project, call, &analysis) {
                return Ok(Reply::Refuse(refusal));
            }
            self.or_log(self.record(false, |_| vec![Event::Running { command }]));
        } else {
            own_trail(project).beat(project.now());
        }
        if let Tool::Plan(plan) = tool {
            return Ok(context(attempts_near_proposal(project, plan)));
        }
        let can_deliver = self.host.delivers_context(&self.hook.event);
        let notes = notes_before(&self.tool_call(tool, &analysis), can_deliver);
        Ok(context(notes))
    }

    pub(super) fn after_tool(&self, tool: Option<&Tool>) -> Result<Reply> {
        let late = tool.and_then(|tool| self.with_its_command(tool));
        let tool = late.as_ref().or(tool);
        let analysis = analysis_of(tool);
        let watches_transcript = !self.host.facts().announces_compaction;
        let mut edited = match tool {
            Some(Tool::Edit(paths)) => self.absolute(paths),
            Some(tool @ Tool::Mcp(_)) => changed_by(&self.tool_call(tool, &analysis)),
            _ => Vec::new(),
        };
        edited.retain(|path| leave_visit(self.project, path));
        let (mut is_moving, mut was_compacted) = (false, false);
        let recorded = self.record(watches_transcript, |tail| {
            is_moving = follows_displacement(tail);
            was_compacted =
                watches_transcript && self.hook.subagent.is_none() && follows_compaction(tail);
            match tool {
                Some(Tool::Edit(_) | Tool::Mcp(_)) => {
                    edit_events(self.project, edited.into_iter(), |path| {
                        self.project.relative_resolved(path)
                    })
                }
                Some(Tool::Shell(call)) => self.ran(call, &analysis, tail),
                Some(Tool::Todos(change)) if self.hook.subagent.is_none() => {
                    vec![todo_event(change.clone())]
                }
                _ => Vec::new(),
            }
        });
        let brief = match self.or_log(recorded) {
            Some(recorded) if recorded.compacted || was_compacted => {
                self.brief([Wanted::Own], Occasion::At(recorded.at))?
            }
            _ => None,
        };
        let said = brief.as_deref().unwrap_or_default();
        let call = tool.map(|tool| self.tool_call(tool, &analysis));
        let notes = call.and_then(|call| notes_after(&call, is_moving, said));
        let recalled = match tool {
            Some(Tool::Todos(change)) => attempts_near_todos(self.project, change),
            // A search that finds nothing exits with 1, and is no failure.
            Some(Tool::Shell(call))
                if !analysis.read_only && call.exit.is_some_and(|code| code != 0) =>
            {
                earlier_fix(self.project, &excerpt::error(&call.output))
            }
            _ => None,
        };
        let parts = [brief, notes, recalled].into_iter().flatten();
        Ok(context(parts.reduce(|all, part| format!("{all}\n{part}"))))
    }

    fn tool_call<'c>(&'c self, tool: &'c Tool, analysis: &'c Analysis) -> ToolCall<'c> {
        ToolCall {
            home: self.project,
            project: self.project,
            tool,
            analysis,
            subagent: self.hook.subagent.as_deref().unwrap_or_default(),
        }
    }

    fn absolute(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        paths
            .iter()
            .map(|path| disk::resolve(&self.project.cwd.join(path)))
            .collect()
    }

    /// The result of a command that was left running, as if that command had just ended.
    fn with_its_command(&self, tool: &Tool) -> Option<Tool> {
        let Tool::Shell(
            call @ ShellCall {
                job: Some(id),
                exit: Some(_),
                ..
            },
        ) = tool
        else {
            return None;
        };
        let entries = own_trail(self.project).entries_with(&["left_running"]);
        let mut events = entries.into_iter().rev().flat_map(|entry| entry.events);
        events.find_map(|event| match event {
            Event::LeftRunning { job, command } if job == *id => Some(Tool::Shell(ShellCall {
                command,
                job: None,
                ..call.clone()
            })),
            _ => None,
        })
    }

    fn ran(&self, call: &ShellCall, analysis: &Analysis, tail: &Tail) -> Vec<Event> {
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
        let left = call.job.as_ref().map(|id| Event::LeftRunning {
            job: excerpt::line(id, 80),
            command,
        });
        run.into_iter()
            .chain(left)
            .chain(commits.into_iter().map(Event::Committed))
            .collect()
    }
}

/// Whether a hook has reported a compaction, and no brief has followed.
fn follows_compaction(tail: &Tail) -> bool {
    let mut events = tail.events().map(|(_, event)| event);
    events.find(|event| matches!(event, Event::Compacting | Event::Briefed { .. }))
        == Some(&Event::Compacting)
}

fn analysis_of(tool: Option<&Tool>) -> Analysis {
    match tool {
        Some(Tool::Shell(call)) => shell::analyze(&call.command),
        _ => Analysis::default(),
    }
}
