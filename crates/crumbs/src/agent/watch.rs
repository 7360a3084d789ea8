//! Notices that an agent which was started from here has hit its usage limit.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crumbtrail_app::{Import, import};
use crumbtrail_core::Project;
use crumbtrail_core::stamp::CLOCK_LAG;
use crumbtrail_hosts::Host;
use crumbtrail_model::activity::Turn;
use crumbtrail_model::observed::Failure;
use crumbtrail_model::trail::Event;
use crumbtrail_sessions::{RecordedSession, catch_up_with, note_limit, trail_files};
use jiff::Timestamp;

use super::process::is_outside;

const EVERY: Duration = Duration::from_millis(500);

pub struct LimitWatch<'p> {
    project: &'p Project,
    host: &'static dyn Host,
    since: Timestamp,
    last_look: Instant,
    /// For each session, its heartbeat and the length of its transcript at the last look.
    signs: HashMap<String, Signs>,
}

#[derive(Default)]
struct Signs {
    last: (Timestamp, u64),
    transcript: Option<String>,
    is_examined: bool,
}

impl<'p> LimitWatch<'p> {
    /// Before the agent is started.
    pub fn new(project: &'p Project, host: &'static dyn Host) -> Self {
        Self {
            project,
            host,
            since: project.now() - CLOCK_LAG,
            last_look: Instant::now(),
            signs: HashMap::new(),
        }
    }

    /// While the agent runs as `pid`. A session is only read once it has fallen silent.
    pub fn is_at_limit(&mut self, pid: u32) -> bool {
        if self.last_look.elapsed() < EVERY {
            return false;
        }
        self.last_look = Instant::now();
        for (id, heartbeat) in self.recent() {
            let signs = self.signs.entry(id.clone()).or_default();
            let length = signs
                .transcript
                .as_ref()
                .and_then(|path| std::fs::metadata(path).ok());
            let now = (heartbeat, length.map_or(0, |file| file.len()));
            if std::mem::replace(&mut signs.last, now) != now {
                signs.is_examined = false;
            } else if !std::mem::replace(&mut signs.is_examined, true)
                && let Some(session) = self.read(&id)
            {
                // A host that says its process id may be another terminal's.
                let process = session
                    .state
                    .process
                    .as_ref()
                    .filter(|_| self.host.facts().pid_variable.is_some());
                if is_cut_off(&session)
                    && self.is_ours(&session)
                    && !process.is_some_and(|it| is_outside(it.pid, pid))
                {
                    return true;
                }
                self.signs.entry(id).or_default().transcript = session.state.transcript;
            }
        }
        false
    }

    /// Once the agent is gone: its last session, and whether it ended at a limit. `exit` is its exit code.
    pub fn outcome(&self, exit: Option<i32>) -> (Option<String>, bool) {
        let own = || {
            let sessions = self
                .recent()
                .into_iter()
                .filter_map(|(id, _)| self.read(&id));
            let ours = sessions.filter(|it| self.is_ours(it));
            ours.min_by_key(|it| (!it.state.was_launched, !is_cut_off(it)))
        };
        let session = own().or_else(|| {
            // An agent without hooks leaves only its transcript.
            let only_transcripts = Import {
                only_transcripts: true,
                since: Some(self.since),
                ..Import::default()
            };
            import(self.project, &only_transcripts, true, |_| {}).ok()?;
            own()
        });
        let is_at_limit = session.as_ref().is_some_and(is_cut_off)
            || (exit.is_some() && exit == self.host.facts().start.exit_at_limit);
        if is_at_limit {
            let resets = session
                .as_ref()
                .and_then(|it| it.state.limit_resets)
                .map(|at| Event::LimitResets { at });
            let events: Vec<_> = [Event::Failed {
                why: Failure::UsageLimit,
            }]
            .into_iter()
            .chain(resets)
            .collect();
            note_limit(
                &self.project.env,
                self.host.name(),
                self.project.now(),
                &events,
            );
        }
        (session.map(|it| it.id), is_at_limit)
    }

    fn recent(&self) -> Vec<(String, Timestamp)> {
        let trails = trail_files(self.project).into_iter();
        trails
            .take_while(|&(_, at)| at >= self.since)
            .map(|(trail, at)| (trail.id, at))
            .collect()
    }

    fn read(&self, session: &str) -> Option<RecordedSession> {
        // A project remembers what git said, so each look needs a new one.
        catch_up_with(
            &Project::open_at(&self.project.env, &self.project.root).ok()?,
            session,
        )
    }

    /// It has started or been resumed since, and was given a turn after that.
    fn is_ours(&self, session: &RecordedSession) -> bool {
        let has = |is_it: fn(&Event) -> bool| {
            session
                .after(self.since)
                .any(|it| it.events.iter().any(is_it))
        };
        let is_new = session.state.started >= self.since;
        let is_resumed = has(|it| matches!(it, Event::Started { .. }))
            && has(|it| matches!(it, Event::Asked { .. }));
        session.state.host == self.host.name()
            && session.state.worktree == self.project.worktree_id
            && (is_new || is_resumed)
    }
}

fn is_cut_off(session: &RecordedSession) -> bool {
    session.state.turn == Turn::Failed(Failure::UsageLimit)
}
