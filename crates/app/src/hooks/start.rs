//! The hooks that brief: a session's start, and a subagent's.

use crumbtrail_core::{Claim, Record, Result, Store, Undo};
use crumbtrail_hosts::{Launch, Reply, Source};
use crumbtrail_model::activity::State;
use crumbtrail_model::brief::{Brief, SKIPPED};
use crumbtrail_model::trail::{Entry, Event, Process};
use crumbtrail_model::{Kind, text};
use crumbtrail_notes::CacheUpdate;
use crumbtrail_recall::keys_in;
use crumbtrail_sessions::{
    AlreadyShown, calls, fill_in_conversations, is_first_showing, own_trail, process,
    remove_expired_sessions, remove_old_homes, take_goal,
};
use crumbtrail_work::{Offer, Selector, Wanted, focus_of, offer, rules_in_force};
use jiff::Timestamp;

use super::call::{Call, context};
use crate::handoff::ticket::redeem;
use crate::upgrade::mask_stored_text;

/// Why a brief is due. There is one brief for each occasion, however many hooks report it.
#[derive(Clone, Copy)]
pub(super) enum Occasion {
    /// Copilot CLI runs the hooks for its start and its first prompt in either order.
    NewSession,
    /// The event that was recorded at this time.
    At(Timestamp),
}

impl Call<'_> {
    pub(super) fn session_start(&self, source: Source, process: Option<Process>) -> Result<Reply> {
        let project = self.project;
        let entries = own_trail(project).entries();
        if source == Source::Compact && State::of(&entries).rebriefed {
            return Ok(Reply::Nothing);
        }
        project.ask_for_status();
        let mut events = entries.iter().flat_map(|entry| &entry.events);
        let wanted = match source {
            Source::Startup | Source::Clear => Wanted::Latest,
            Source::Fork => Wanted::Own,
            _ if events.any(|event| matches!(event, Event::Briefed { .. })) => Wanted::Own,
            _ => Wanted::OwnOrLatest,
        };
        let order = (source != Source::Compact)
            .then(|| redeem(project, self.host.name()))
            .flatten();
        let work = order.as_ref().and_then(|order| order.work.as_ref());
        let last_heard = own_trail(project).heartbeat();
        let is_scripted = self.is_scripted(process.as_ref());
        let recorded = self.record(true, |_| {
            let resumed = source == Source::Resume;
            let events = [
                (source == Source::Compact).then_some(Event::Compacting),
                (source == Source::Fork).then_some(Event::Forked { parent: None }),
                Some(Event::Started { resumed, process }),
                is_scripted.then_some(Event::Scripted),
                order.as_ref().map(|_| Event::Launched {
                    with_work: work.is_some(),
                }),
            ];
            events.into_iter().flatten().collect()
        });
        let at = self.or_log(recorded).map_or(project.now(), |r| r.at);
        let is_start = |event: &Event| matches!(event, Event::Started { .. });
        let is_earlier_start = |entry: &Entry| entry.at != at && entry.events.iter().any(is_start);
        let occasion = if source == Source::Startup && !entries.iter().any(is_earlier_start) {
            Occasion::NewSession
        } else {
            Occasion::At(at)
        };
        let news = match source {
            Source::Resume => last_heard.map(Wanted::NewsSince),
            _ => None,
        };
        if let Some(goal) = work.and_then(|work| work.goal.as_ref()) {
            self.or_log(self.claim(goal));
        }
        let handed_over = work.map(Wanted::HandedOver).into_iter();
        let brief = self.brief(handed_over.chain(news).chain([wanted]), occasion)?;
        mask_stored_text(&project.env, project.mode);
        remove_expired_sessions(project);
        fill_in_conversations(project);
        calls::prune(&project.env);
        remove_old_homes(project);
        Ok(context(brief))
    }

    fn claim(&self, goal: &str) -> Result {
        let mut store = Store::open(self.project)?;
        if let Some(goal) = store
            .find(Kind::Goal, goal)
            .filter(|goal| goal.is_open())
            .cloned()
        {
            take_goal(&mut store, &goal, Claim::Held);
            store.commit("", Undo::Never)?;
        }
        Ok(())
    }

    fn is_scripted(&self, process: Option<&Process>) -> bool {
        let arguments = process.map(|it| process::arguments_of(it.pid));
        self.host.is_scripted(&Launch {
            var: &self.project.env.var,
            arguments: &arguments.unwrap_or_default(),
            transcript: self.hook.transcript.as_deref(),
        })
    }

    /// The framed brief about the first of `wanted` that there is, unless a duplicate of this hook
    /// has given one for the `occasion`.
    pub(super) fn brief<'w>(
        &self,
        wanted: impl IntoIterator<Item = Wanted<'w>>,
        occasion: Occasion,
    ) -> Result<Option<String>> {
        let project = self.project;
        let mut store = Store::open(project)?;
        let notes = CacheUpdate::begin(&mut store);
        store.refresh_all();
        let selector = Selector::catch_up(&store);
        let offer = wanted
            .into_iter()
            .find_map(|wanted| offer(&selector, wanted).transpose());
        let has_all_notes = notes.finish(&store);
        let Some(mut offer) = offer.transpose()? else {
            return Ok(None);
        };
        if !has_all_notes {
            let skipped = "finding the code that some notes are on. `crumbs note status` does that";
            (offer.brief.warnings).insert(0, format!("{SKIPPED}: {skipped}"));
        }
        let text = offer.brief.framed(project.brief_budget());
        let events = briefed_events(&store, &offer);
        let mut shown = AlreadyShown::lock(project);
        // Not by its text: a duplicate hook may run after the first prompt, or have less time.
        let key = match occasion {
            Occasion::NewSession => "first brief".to_owned(),
            Occasion::At(at) => format!("brief {at}"),
        };
        if !shown.insert(text::digest(key)) {
            return Ok(None);
        }
        for key in text.iter().flat_map(|text| keys_in(&offer.brief, text)) {
            shown.insert(key);
        }
        shown.save(events);
        Ok(text)
    }

    pub(super) fn subagent_start(&self) -> Result<Reply> {
        let project = self.project;
        let store = Store::open(project)?;
        let selector = Selector::catch_up(&store);
        let focus = |goal: &Record| focus_of(&store, goal, &selector.checkpoints_here(goal.id()));
        let focus = selector.goal_in_hand().map(focus).transpose()?;
        let brief = Brief {
            // A later checkpoint may be among the records that there was no time to read.
            focus: if store.skipped_files() == 0 {
                focus
            } else {
                None
            },
            rules: rules_in_force(&store),
            ..Brief::default()
        };
        let Some(text) = brief.for_subagent(project.brief_budget()) else {
            return Ok(Reply::Nothing);
        };
        let is_first = is_first_showing(project, text::digest(format!("subagent {}", self.key)));
        Ok(context(is_first.then_some(text)))
    }
}

/// What the trail keeps of a brief, so that a later save knows which work the session was offered.
fn briefed_events(store: &Store, offer: &Offer) -> Vec<Event> {
    let project = store.project;
    let claimed = (offer.brief.focus.as_ref()).is_some_and(|focus| focus.claimed_by.is_some());
    let (mut goal, mut offered, mut deleted) = (None, Vec::new(), Vec::new());
    if !offer.is_own {
        // A goal that was chosen among only some of the goals must not steer later saves.
        if store.skipped_files() == 0 {
            goal = offer.choice.goal.map(|goal| goal.id().to_owned());
        }
        offered.extend(offer.choice.trails.iter().map(|&(session, _)| session));
        offered.retain(|session| session.id != project.session.id);
        let paths = project.status().into_iter().flat_map(|it| &it.deleted);
        deleted.extend(paths.take(500).cloned());
    }
    // Whoever had the work may still be running, but the user has taken it from them.
    let is_handed_over = offer.is_handed_over;
    let live = offered
        .iter()
        .filter(|session| !is_handed_over && session.is_live(project.now()));
    let mut events = vec![Event::Briefed {
        goal,
        claimed,
        trails: offered.iter().map(|session| session.id.clone()).collect(),
        live: live.map(|session| session.id.clone()).collect(),
        mentioned: offer.mentioned.clone(),
    }];
    if !offer.is_own
        && let Some(commit) = project.status().and_then(|it| it.head.clone())
    {
        events.push(Event::Base { commit });
    }
    if !deleted.is_empty() {
        events.push(Event::Missing { paths: deleted });
    }
    events
}
