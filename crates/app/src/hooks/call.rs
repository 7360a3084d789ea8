//! Records a hook call in its session's trail and conversation.

use crumbtrail_core::{Error, Project, Result, failures, losses};
use crumbtrail_hosts::{Hook, Host, Reply};
use crumbtrail_model::activity::State;
use crumbtrail_model::conversation::{Item, Line, Message, Source};
use crumbtrail_model::excerpt;
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::trail::Event;
use crumbtrail_sessions::{
    Followed, Tail, follow_transcript, masked, new_entry, note_limit, own_trail,
};
use jiff::{SignedDuration, Timestamp};

/// Two installations of a hook get the same payload within this time.
const DUPLICATE_WINDOW: SignedDuration = SignedDuration::from_secs(5);

/// A hook call, in the project that it is about.
pub struct Call<'a> {
    pub(crate) project: &'a Project,
    pub(crate) host: &'a dyn Host,
    pub(crate) hook: &'a Hook,
    /// A hash of the payload.
    pub(crate) key: u64,
}

/// The entry that stands for a call.
pub struct Recorded {
    pub(crate) at: Timestamp,
    /// Another installation of the hook recorded it first.
    pub(crate) is_duplicate: bool,
    /// The transcript showed a compaction that the host did not announce.
    pub(crate) compacted: bool,
}

pub fn context(text: Option<String>) -> Reply {
    text.map_or(Reply::Nothing, Reply::Context)
}

impl Call<'_> {
    /// Appends this call's entry, unless a duplicate hook has. The transcript's new events
    /// come first, since they happened before the call.
    pub(crate) fn record(
        &self,
        with_transcript: bool,
        events: impl FnOnce(&Tail) -> Vec<Event>,
    ) -> Result<Recorded> {
        let (project, trail) = (self.project, own_trail(self.project));
        let update = if with_transcript {
            self.read_transcript()
        } else {
            Vec::new()
        };
        let tail = trail.tail().inspect_err(|_| losses::note_missed(project))?;
        let now = project.now();
        // Without an id in the payload, the same payload after another one is a new event.
        let calls = tail
            .entries()
            .iter()
            .rev()
            .filter(|entry| entry.key.is_some());
        let mut recent = calls.take(if self.hook.unique { usize::MAX } else { 1 });
        if let Some(duplicate) = recent
            .find(|e| e.key == Some(self.key) && now.duration_since(e.at).abs() < DUPLICATE_WINDOW)
        {
            return Ok(Recorded {
                at: duplicate.at,
                is_duplicate: true,
                compacted: false,
            });
        }
        let mut all = Vec::from_iter(self.transcript_event(&tail, with_transcript));
        all.extend(update);
        let compacted = all.contains(&Event::Compacting);
        all.extend(self.runtime_event(&tail));
        all.extend(events(&tail));
        note_limit(&project.env, self.host.name(), now, &all);
        let entry = new_entry(project, Some(self.key), all);
        let entries = (!entry.events.is_empty()).then_some(&entry);
        let appended = tail.append(entries.map_or(&[], std::slice::from_ref), entry.at);
        appended.inspect_err(|_| losses::note_missed(project))?;
        Ok(Recorded {
            at: entry.at,
            is_duplicate: false,
            compacted,
        })
    }

    /// Logs a failure to record, since a full disk is no reason to withhold what the agent needs.
    pub(super) fn or_log<T>(&self, recorded: Result<T>) -> Option<T> {
        let (env, agent) = (&self.project.env, self.host.name());
        let log = |error: Error| failures::record(env, agent, &error.to_string());
        recorded.map_err(log).ok()
    }

    fn transcript_path(&self) -> Option<&str> {
        self.hook.transcript.as_ref()?.to_str()
    }

    /// Brings the conversation up to date, and returns what the trail should know of it.
    fn read_transcript(&self) -> Vec<Event> {
        let trail = own_trail(self.project);
        let known = || State::of(&trail.entries_with(&["transcript"])).transcript;
        let path = self.transcript_path().map(str::to_owned).or_else(known);
        follow_transcript(
            self.project,
            &Followed {
                trail: &trail,
                host: Some(self.host),
                transcript: path.as_deref(),
                now: self.project.now(),
            },
        )
    }

    /// Where the transcript is, unless the trail says so already. The hooks around a tool do not
    /// `look_back` for that.
    fn transcript_event(&self, tail: &Tail, look_back: bool) -> Option<Event> {
        let path = self.transcript_path()?;
        let known = || State::of(&own_trail(self.project).entries_with(&["transcript"])).transcript;
        let is_new = tail.is_empty() || (look_back && known().as_deref() != Some(path));
        is_new.then(|| Event::Transcript {
            path: path.to_owned(),
            cursor: 0,
        })
    }

    /// Adds to the conversation what this hook's payload says. `message` is masked already.
    pub(crate) fn keep(&self, message: Message, at: Timestamp) -> Result {
        let line = Line::new(at, Item::Message(message.via(Source::Hook)));
        let appended = own_trail(self.project).conversation().append(&[line]);
        appended.inspect_err(|_| losses::note_missed(self.project))
    }

    pub(crate) fn keep_talk(&self) -> Result {
        let (project, hook) = (self.project, self.hook);
        let items = hook.talk.iter().cloned().filter_map(masked);
        let lines: Vec<_> = items.map(|item| Line::new(project.now(), item)).collect();
        if lines.is_empty() || hook.subagent.is_some() {
            return Ok(());
        }
        // What the trail has of earlier turns must go into a new conversation file first.
        let update = self.read_transcript();
        if !update.is_empty() {
            let entry = new_entry(project, None, update);
            (own_trail(project).tail()?).append(std::slice::from_ref(&entry), entry.at)?;
        }
        own_trail(project).conversation().append(&lines)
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
            provider: if known.provider.is_none() {
                short(provider)
            } else {
                None
            },
            agent: short(agent),
            model: short(model),
            effort: short(effort),
        };
        let mut updated = known.clone();
        updated.update(new.clone());
        (updated != known).then_some(Event::Runtime(new))
    }
}
