//! What each hook records and says.
//!
//! No hook writes to the work tree. [`tool`] is the hot path, and as a rule opens no store.

mod failure;
mod guard;
mod notes;
mod start;
mod tool;
mod turn;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::time::Instant;

use crumbtrail_hosts::{Hook, HookEvent, Host, Reply, ShellCall};
use crumbtrail_model::activity::State;
use crumbtrail_model::conversation::{Item, Line, Message, Source};
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::trail::{Event, Process};
use crumbtrail_model::{excerpt, shell};
use jiff::{SignedDuration, Timestamp};

use crate::sessions::{Followed, Tail, masked};
use crate::{Project, Result, Session};

/// Two installations of a hook get the same payload within this time.
const TWIN_WINDOW: SignedDuration = SignedDuration::from_secs(5);

/// One call of the hook program.
struct Call<'a> {
    project: &'a Project,
    host: &'a dyn Host,
    hook: &'a Hook,
    /// A hash of the payload.
    key: u64,
    analysis: OnceCell<shell::Analysis>,
}

/// The entry that stands for a call.
struct Recorded {
    at: Timestamp,
    /// Another installation of the hook recorded it first.
    is_twin: bool,
    /// The transcript showed a compaction that the host did not announce.
    compacted: bool,
}

impl Project {
    /// Handles a hook call whose payload hashes to `key`. What is slow and can be done without is
    /// given up at `deadline`. `process` is asked for the host's process at a session's start.
    pub fn hook(
        self,
        (host, hook, key): (&'static dyn Host, &Hook, u64),
        deadline: Instant,
        process: impl FnOnce() -> Option<Process>,
    ) -> Result<Reply> {
        let session = Session::new(&hook.session, Some(host.name()), Runtime::default());
        let mut project = self.acting_as(session);
        project.deadline = Some(deadline);
        if project.is_off() {
            return Ok(Reply::Nothing);
        }
        let call = Call {
            project: &project,
            host,
            hook,
            key,
            analysis: OnceCell::new(),
        };
        call.despite(call.keep_talk());
        match &hook.event {
            HookEvent::Talk => Ok(Reply::Nothing),
            HookEvent::BeforeTool(tool) => call.before_tool(tool),
            HookEvent::AfterTool(tool) => {
                let reply = call.after_tool(tool.as_ref())?;
                call.with_earlier_fix(tool.as_ref(), reply)
            }
            HookEvent::SubagentStart => call.subagent_start(),
            _ if hook.subagent.is_some() => Ok(Reply::Nothing),
            HookEvent::SessionStart(source) => call.session_start(*source, process()),
            HookEvent::Prompt(text) => {
                project.refile_notes_if_behind();
                call.prompt(text)
            }
            HookEvent::Stop { last_words } => call.stop(last_words.as_deref()),
            HookEvent::BeforeCompaction => call.pause(Event::Compacting),
            HookEvent::Failed(why) => call.pause(Event::Failed { why: *why }),
            HookEvent::SessionEnd => call.pause(Event::Ended),
        }
    }
}

fn context(text: Option<String>) -> Reply {
    text.map_or(Reply::Nothing, Reply::Context)
}

impl Call<'_> {
    /// Of the one command that this call is about.
    fn analysis(&self, command: &ShellCall) -> &shell::Analysis {
        (self.analysis).get_or_init(|| shell::analyze(&command.command))
    }

    /// Appends this call's entry, unless its twin has. With `read_transcript`, the transcript's news
    /// come first, since they happened before the call.
    fn record(
        &self,
        read_transcript: bool,
        events: impl FnOnce(&Tail) -> Vec<Event>,
    ) -> Result<Recorded> {
        let (project, trail) = (self.project, self.project.own_trail());
        let news = if read_transcript {
            self.transcript_news()
        } else {
            Vec::new()
        };
        let tail = trail.tail()?;
        let now = project.now();
        // Without an id in the payload, the same payload after another one is a new event.
        let calls = tail
            .entries()
            .iter()
            .rev()
            .filter(|entry| entry.key.is_some());
        let mut recent = calls.take(if self.hook.unique { usize::MAX } else { 1 });
        if let Some(twin) =
            recent.find(|e| e.key == Some(self.key) && now.duration_since(e.at).abs() < TWIN_WINDOW)
        {
            return Ok(Recorded {
                at: twin.at,
                is_twin: true,
                compacted: false,
            });
        }
        let mut all = Vec::from_iter(self.transcript_event(&tail, read_transcript));
        all.extend(news);
        let compacted = all.contains(&Event::Compacting);
        all.extend(self.runtime_event(&tail));
        all.extend(events(&tail));
        let entry = project.entry(Some(self.key), all);
        let entries = (!entry.events.is_empty()).then_some(&entry);
        tail.append(entries.map_or(&[], std::slice::from_ref), entry.at)?;
        Ok(Recorded {
            at: entry.at,
            is_twin: false,
            compacted,
        })
    }

    fn transcript_path(&self) -> Option<&str> {
        self.hook.transcript.as_ref()?.to_str()
    }

    /// Brings the conversation up to date, and returns what the trail should know of it.
    fn transcript_news(&self) -> Vec<Event> {
        let trail = self.project.own_trail();
        let known = || State::of(&trail.entries_with(&["transcript"])).transcript;
        let path = self.transcript_path().map(str::to_owned).or_else(known);
        self.project.follow_transcript(&Followed {
            trail: &trail,
            host: Some(self.host),
            transcript: path.as_deref(),
            now: self.project.now(),
        })
    }

    /// Where the transcript is, unless the trail says so already. The hooks around a tool do not
    /// `look_back` for that.
    fn transcript_event(&self, tail: &Tail, look_back: bool) -> Option<Event> {
        let path = self.transcript_path()?;
        let known =
            || State::of(&self.project.own_trail().entries_with(&["transcript"])).transcript;
        let is_new = tail.is_empty() || (look_back && known().as_deref() != Some(path));
        is_new.then(|| Event::Transcript {
            path: path.to_owned(),
            cursor: 0,
        })
    }

    /// Adds to the conversation what this hook's payload says. `message` is masked already.
    fn keep(&self, message: Message, at: Timestamp) -> Result {
        let line = Line::new(at, Item::Message(message.via(Source::Hook)));
        self.project.own_trail().conversation().append(&[line])
    }

    fn keep_talk(&self) -> Result {
        let (project, hook) = (self.project, self.hook);
        let items = hook.talk.iter().cloned().filter_map(masked);
        let lines: Vec<_> = items.map(|item| Line::new(project.now(), item)).collect();
        if lines.is_empty() || hook.subagent.is_some() {
            return Ok(());
        }
        // What the trail has of earlier turns must go into a new conversation file first.
        let news = self.transcript_news();
        if !news.is_empty() {
            let entry = project.entry(None, news);
            (project.own_trail().tail()?).append(std::slice::from_ref(&entry), entry.at)?;
        }
        project.own_trail().conversation().append(&lines)
    }

    /// The runtime, if the payload adds to what the trail's end says of it.
    fn runtime_event(&self, tail: &Tail) -> Option<Event> {
        let mut known = Runtime::default();
        for event in tail.entries().iter().flat_map(|entry| &entry.events) {
            if let Event::Runtime(runtime) = event {
                known.update(runtime.clone());
            }
        }
        let short = |part: &Option<String>| part.as_deref().map(|part| excerpt::line(part, 80));
        let Runtime {
            provider,
            agent,
            model,
            effort,
        } = &self.hook.runtime;
        let new = Runtime {
            // A payload only implies the provider; a transcript may have named another.
            provider: short(provider).filter(|_| known.provider.is_none()),
            agent: short(agent),
            model: short(model),
            effort: short(effort),
        };
        let mut updated = known.clone();
        updated.update(new.clone());
        (updated != known).then_some(Event::Runtime(new))
    }

    fn first_showing(&self, keys: Vec<String>, also: Vec<Event>) -> Result<Vec<String>> {
        self.project.first_showing(keys, also)
    }
}

impl Project {
    /// Of `keys`, those that this session has not been shown since its last compaction. They count
    /// as shown from now on, and `also` is recorded with them.
    pub(crate) fn first_showing(
        &self,
        mut keys: Vec<String>,
        also: Vec<Event>,
    ) -> Result<Vec<String>> {
        let trail = self.own_trail();
        let tail = trail.tail()?;
        let entries = trail.entries_with(&["shown", "compacting"]);
        let mut shown = HashSet::new();
        for event in entries.iter().flat_map(|entry| &entry.events) {
            match event {
                Event::Shown { keys } => shown.extend(keys),
                Event::Compacting => shown.clear(),
                _ => {}
            }
        }
        keys.retain(|key| !shown.contains(key));
        if !keys.is_empty() {
            let events = [Event::Shown { keys: keys.clone() }]
                .into_iter()
                .chain(also);
            let entry = self.entry(None, events.collect());
            tail.append(std::slice::from_ref(&entry), entry.at)?;
        }
        Ok(keys)
    }
}
