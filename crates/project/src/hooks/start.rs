//! The hooks that brief: a session's start, and a subagent's.

use crumbtrail_hosts::{Reply, Source};
use crumbtrail_model::activity::State;
use crumbtrail_model::brief::Brief;
use crumbtrail_model::text;
use crumbtrail_model::trail::{Event, Process};
use jiff::Timestamp;

use super::{Call, context};
use crate::resume::Survey;
use crate::store::Store;
use crate::{Result, calls};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Whose {
    /// The latest work here, and a line for all other.
    Latest,
    /// Only what the session itself was doing.
    Own,
    /// Its own if it has any: it was already running when the hooks were installed.
    OwnOrLatest,
}

impl Call<'_> {
    pub(super) fn session_start(&self, source: Source, process: Option<Process>) -> Result<Reply> {
        let project = self.project;
        let entries = project.own_trail().entries();
        if source == Source::Compact && State::of(&entries).rebriefed {
            return Ok(Reply::Nothing);
        }
        let mut events = entries.iter().flat_map(|entry| &entry.events);
        let whose = match source {
            Source::Startup | Source::Clear => Whose::Latest,
            _ if events.any(|event| matches!(event, Event::Briefed { .. })) => Whose::Own,
            _ => Whose::OwnOrLatest,
        };
        let recorded = self.record(true, |_| {
            let compacting = (source == Source::Compact).then_some(Event::Compacting);
            let resumed = source == Source::Resume;
            compacting
                .into_iter()
                .chain([Event::Started { resumed, process }])
                .collect()
        });
        let occasion = self.despite(recorded).map_or(project.now(), |r| r.at);
        let brief = self.brief(whose, occasion)?;
        project.refile_notes();
        project.prune_trails();
        calls::prune(&project.env);
        Ok(context(brief))
    }

    /// The framed brief for the `occasion` at that time, unless a twin of this hook has given it.
    pub(super) fn brief(&self, whose: Whose, occasion: Timestamp) -> Result<Option<String>> {
        let project = self.project;
        let store = Store::read(project)?;
        let survey = Survey::new(&store);
        let own = survey.own_work();
        let has_own = own.goal.is_some() || own.work().changed_at.is_some();
        let is_latest = whose == Whose::Latest || (whose == Whose::OwnOrLatest && !has_own);
        let choice = match (is_latest, store.own_goal()) {
            (true, Some(goal)) => survey.about(goal),
            (true, None) => survey.latest(),
            (false, _) => own,
        };
        let mut brief = survey.brief(&choice)?;
        if is_latest {
            brief.others = survey.others(&choice);
        }
        let text = brief.framed(project.brief_budget());
        let offered = choice
            .trails
            .iter()
            .map(|(seen, _)| seen)
            .filter(|seen| is_latest && seen.id != project.session.id);
        let mut events = vec![Event::Briefed {
            goal: choice
                .goal
                .filter(|_| is_latest)
                .map(|goal| goal.id().to_owned()),
            claimed: brief
                .focus
                .as_ref()
                .is_some_and(|focus| focus.claimed_by.is_some()),
            trails: offered.clone().map(|seen| seen.id.clone()).collect(),
            live: offered
                .filter(|seen| seen.is_live(project.now()))
                .map(|seen| seen.id.clone())
                .collect(),
        }];
        if let Some(status) = project
            .status()
            .filter(|status| is_latest && !status.deleted.is_empty())
        {
            let paths = status.deleted.iter().take(500).cloned().collect();
            events.push(Event::Missing { paths });
        }
        events.extend(crate::recall::shown_in(&brief, text.as_deref()));
        let key = text::digest(format!("{occasion}{}", text.as_deref().unwrap_or_default()));
        let is_first = self
            .first_showing(vec![key], events)
            .map_or(true, |keys| !keys.is_empty());
        Ok(text.filter(|_| is_first))
    }

    pub(super) fn subagent_start(&self) -> Result<Reply> {
        let project = self.project;
        let store = Store::read(project)?;
        let survey = Survey::new(&store);
        let focus =
            |goal: &crate::store::Record| store.focus(goal, &survey.checkpoints_here(goal.id()));
        let brief = Brief {
            focus: survey.goal_in_hand().map(focus).transpose()?,
            rules: store.rules(),
            ..Brief::default()
        };
        let Some(text) = brief.for_subagent(project.brief_budget()) else {
            return Ok(Reply::Nothing);
        };
        let is_first = !self
            .first_showing(vec![format!("subagent {}", self.key)], Vec::new())?
            .is_empty();
        Ok(context(is_first.then_some(text)))
    }
}
