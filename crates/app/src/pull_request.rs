//! `show GOAL --pr`: what a reviewer wants to know of a goal.

use crumbtrail_core::{Project, Result, Store, Superseded};
use crumbtrail_model::activity::Work;
use crumbtrail_model::checks::Check;
use crumbtrail_model::conversation;
use crumbtrail_model::doc::Mark;
use crumbtrail_model::observed::Commit;
use crumbtrail_model::{Kind, Ref, excerpt};
use crumbtrail_sessions::{conversation_of, trail_of};
use crumbtrail_work::{focus_of, says_go_on};
use serde::Serialize;

use crate::turns::for_each_session_on;

const REQUEST_BYTES: usize = 2000;

#[derive(Clone, Debug, Serialize)]
pub struct PullRequest {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub title: String,
    pub outcome: String,
    /// The user's words that began the work.
    pub request: Option<String>,
    pub done: Vec<String>,
    /// The tasks that are still open.
    pub left: Vec<String>,
    pub decisions: Vec<String>,
    pub dead_ends: Vec<String>,
    /// Under the hashes that they have now.
    pub commits: Vec<Commit>,
    /// The latest result of each.
    pub checks: Vec<Check>,
    pub sensitive: bool,
}

pub fn pull_request(project: &Project, typed: &str) -> Result<PullRequest> {
    let store = Store::open(project)?;
    let record = store.resolve(Kind::Goal, typed)?;
    let mut saved = store.of_goal(Kind::Checkpoint, record.id());
    saved.sort_by_key(|it| std::cmp::Reverse(it.at()));
    let focus = focus_of(&store, &record, &saved)?;

    let (mut entries, mut said) = (Vec::new(), Vec::new());
    for_each_session_on(&store, &record, |session, covers| {
        said.extend(
            conversation_of(project, session)
                .into_iter()
                .filter(|it| covers(it.at)),
        );
        entries.extend(
            trail_of(project, &session.id)
                .all_entries()
                .into_iter()
                .filter(|it| covers(it.at)),
        );
    });
    entries.sort_by_key(|entry| entry.at);
    said.retain(|it| it.kind == conversation::Kind::Request && !says_go_on(&it.text));
    let mut work = Work::of(&entries);
    let since = entries
        .first()
        .map(|first| first.at - jiff::SignedDuration::from_secs(1));
    let logged = since
        .and_then(|since| project.git()?.commits_since(since))
        .unwrap_or_default();
    for commit in &mut work.commits {
        let now = logged
            .iter()
            .find(|it| it.sha.starts_with(&commit.sha))
            .or_else(|| logged.iter().find(|it| it.is(commit)));
        commit.sha = format!("{:.7}", now.map_or(&commit.sha, |it| &it.sha));
    }
    work.commits.dedup();

    let cards = |kind| {
        let superseded = Superseded::by_any_of(store.records(kind));
        let mut cards = store.of_goal(kind, record.id());
        cards.retain(|card| !superseded.contains(&card.place));
        cards.sort_by_key(|card| card.at());
        cards.iter().map(|card| card.summary.line.clone()).collect()
    };
    let tasks = |is_wanted: fn(Mark) -> bool| {
        focus
            .goal
            .tasks
            .iter()
            .filter(move |it| is_wanted(it.status))
            .map(|it| it.title.clone())
    };
    let mut done: Vec<_> = tasks(|mark| mark == Mark::Done).collect();
    for item in focus.checkpoint.iter().flat_map(|saved| &saved.done) {
        done.extend((!done.contains(item)).then(|| item.clone()));
    }
    Ok(PullRequest {
        reference: record.reference(),
        title: focus.goal.title.clone(),
        outcome: focus.goal.outcome.clone(),
        request: said
            .iter()
            .min_by_key(|it| it.at)
            .map(|it| excerpt::ends(&it.text, REQUEST_BYTES)),
        done,
        left: tasks(|mark| !matches!(mark, Mark::Done | Mark::Dropped)).collect(),
        decisions: cards(Kind::Decision),
        dead_ends: cards(Kind::DeadEnd),
        commits: work.commits,
        checks: work.checks,
        sensitive: store.sensitive().covers(&record),
    })
}
