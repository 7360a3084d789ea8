//! What a brief says, in order of priority.

mod files;
mod lines;
mod observed;
mod stated;
mod talk;

use self::lines::{cards, line, of_goal, on, part, said, short};
use self::observed::{before_checkpoint, drift, since, state};
pub(super) use self::stated::status_line;
use self::stated::{done_tasks, headline, next_step, plan};
use self::talk::{Talk, block, way_to_whole};
use super::layout::{self, Part};
use super::{
    Brief, LOST, LastSession, Limit, OtherWork, SKIPPED, SPARSE, Standing, TAKEN_BACK, WAITING,
};
use crate::checkpoint::Checkpoint;
use crate::conversation::ends_with_question;
use crate::frame::quote;
use crate::labels::{FOREIGN, FROM_TEAM, LAST_SESSION, UNACCEPTED};
use crate::record::Ref;
use crate::text::ago;

/// Finished work gets one part in so many of the room.
const FINISHED_SHARE: usize = 12;
const RULE: &str = "Rule";

/// The conversation takes the room that the other parts leave, and at least two fifths of it.
pub(super) fn parts(brief: &Brief, room: usize) -> Vec<Part> {
    let recent = (brief.observed.as_ref()).map_or(&[][..], |observed| &observed.conversation);
    let placeholder = Talk {
        earlier: brief
            .earlier
            .iter()
            .take(1)
            .map(|_| String::new())
            .collect(),
        recent: Vec::new(),
        is_partial: true,
    };
    let left = room.saturating_sub(layout::size(&parts_around(brief, placeholder, room)));
    let share = if brief.is_settled() {
        room / FINISHED_SHARE
    } else {
        left.max(room * 2 / 5)
    };
    let talk = Talk::within(
        &brief.earlier,
        recent,
        brief.whole_work.first_commit_at,
        share,
    );
    parts_around(brief, talk, room)
}

fn parts_around(brief: &Brief, talk: Talk, room: usize) -> Vec<Part> {
    let none = Checkpoint::default();
    let focus = brief.focus.as_ref();
    let saved = focus.and_then(|f| f.checkpoint.as_ref()).unwrap_or(&none);
    let foreign = focus.map_or(&[][..], |focus| &focus.foreign);
    // These bear on all the rest, so they must not be crowded out by it.
    let is_urgent = |text: &String| {
        [LOST, SKIPPED, SPARSE, TAKEN_BACK, WAITING]
            .iter()
            .any(|start| text.starts_with(start))
    };
    let warnings = brief.warnings.iter().map(|warning| short(warning, 320));
    let (skipped, warnings): (Vec<_>, _) = warnings.partition(is_urgent);
    let mut skipped = Some(part("Warning: ", skipped, 400).of("warning"));
    let mut parts = Vec::new();
    if let Some(focus) = focus {
        parts.push(line("", headline(brief, focus), 360));
        parts.extend(next_step(brief, focus));
        parts.extend(skipped.take());
        parts.extend(rules(brief, room));
        parts.extend(plan(focus, saved));
    }
    if !talk.earlier.is_empty() {
        parts.extend([
            line("", "Earlier in this work:".into(), 40),
            block(talk.earlier),
        ]);
    }
    if let Some(observed) = &brief.observed {
        let lines: Vec<_> = [block(talk.recent)]
            .into_iter()
            .chain(state(observed, &brief.stashed))
            .collect();
        let colon = if lines.iter().all(|part| part.entries.is_empty()) {
            ": nothing more"
        } else {
            ":"
        };
        parts.push(line("", since(brief, observed) + colon, 460));
        parts.extend(lines);
    }
    parts.extend(skipped);
    parts.push(files::stashed(&brief.stashed));
    parts.extend(before_checkpoint(brief));
    if talk.is_partial && !brief.is_for_chat {
        let sessions = brief
            .observed
            .iter()
            .flat_map(|observed| observed.sessions.clone());
        let references = match focus {
            Some(focus) if !brief.earlier.is_empty() => vec![focus.goal.reference.id.clone()],
            _ => sessions.collect(),
        };
        parts.push(line("Whole conversation: ", way_to_whole(&references), 300));
    }
    parts.extend((brief.last_session.iter()).flat_map(|last| last_session(brief, last, room)));
    if focus.is_none() {
        parts.extend(rules(brief, room));
    }
    let missing = files::list(&brief.drift.missing, 160);
    parts.push(line(
        "Missing here, neither changed nor committed: ",
        missing,
        240,
    ));
    parts.push(drift(&brief.drift));
    parts.extend(cards("Dead end", &brief.dead_ends, "dead end", 800));
    let done = saved.done.iter().rev();
    let explored = saved.explored.iter().rev();
    parts.extend([
        of_goal("Direction", [&saved.direction], foreign, 300),
        of_goal("Open question", [&saved.question], foreign, 300),
    ]);
    parts.extend(cards("Decided", &brief.decisions, "decision", 300));
    let others = brief.others.iter().map(|other| other_work(brief, other));
    let is_idle = focus.is_none() && brief.observed.is_none() && !brief.others.is_empty();
    let pointer = is_idle.then(|| "To take up other work, see `crumbs show REF`.".to_owned());
    parts.push((of_goal("Done, do not redo", done, foreign, 500).joined("; ")).of("done item"));
    parts.extend(focus.map(done_tasks));
    parts.extend([
        (of_goal("Explored", explored, foreign, 240).joined("; ")).of("explored item"),
        line(
            "Nothing is under way here. ",
            pointer.unwrap_or_default(),
            160,
        ),
        line("", limits(brief), 300),
        line("Last runtime: ", quote(&brief.runtime.to_string()), 160),
        (part("Other open work: ", others.collect(), 500).at_most(1000)).of("other open item"),
        (part("Warning: ", warnings, 400).at_most(900)).of("warning"),
    ]);
    // Another project's limit is no reason to speak up.
    if parts
        .iter()
        .flat_map(|it| &it.entries)
        .all(|it| it.is_empty() || *it == short(&limits(brief), 300))
    {
        parts.clear();
    }
    if brief.from_team {
        for part in parts
            .iter_mut()
            .filter(|it| !it.label.starts_with(UNACCEPTED))
        {
            part.label = part.label.replace(FOREIGN, FROM_TEAM);
        }
    }
    parts
}

/// Without the one that the unsaved work already tells of.
fn limits(brief: &Brief) -> String {
    let is_told = |limit: &&Limit| {
        (brief.observed.as_ref())
            .is_some_and(|it| it.agent == limit.title && it.standing == Standing::UsageLimit)
    };
    let untold = brief.limits.iter().filter(|limit| !is_told(limit));
    untold
        .map(|limit| limit.in_words(brief.now))
        .collect::<Vec<_>>()
        .join("; ")
}

pub(super) fn subagent_parts(brief: &Brief, room: usize) -> Vec<Part> {
    let status = brief.focus.as_ref().map(status_line);
    let mut parts = vec![line("", status.unwrap_or_default(), 700)];
    parts.extend(rules(brief, room * 2));
    parts
}

pub(super) fn way_to_more(brief: &Brief) -> String {
    match &brief.focus {
        _ if brief.is_for_chat => "ask the user".to_owned(),
        Some(_) if brief.from_team => "add --json to `crumbs resume --team`".to_owned(),
        Some(focus) => {
            let goal = quote(&focus.goal.reference.to_string());
            format!("see `crumbs show {goal}`, `goal ls`, `rule ls` and `check`")
        }
        None => "see `crumbs log`, `goal ls`, `rule ls` and `check`".to_owned(),
    }
}

/// Together they take a quarter of the room at most, accepted ones first.
fn rules(brief: &Brief, room: usize) -> [Part; 2] {
    let [own, _] = cards(RULE, &brief.rules, "rule", room / 4);
    let taken: usize = own
        .entries
        .iter()
        .map(|e| e.len() + own.label.len() + 1)
        .sum();
    let left = (room / 4).saturating_sub(taken);
    let [_, foreign] = cards(UNACCEPTED, &brief.rules, "rule", left);
    [
        Part {
            whole: true,
            ..own.at_most(room / 4)
        },
        foreign.at_most(left),
    ]
}

/// The accepted rules that are in a brief's `text`. Each is there whole, on a line of its own, or not at all.
pub(super) fn rules_in<'b>(brief: &'b Brief, text: &str) -> Vec<&'b Ref> {
    let stated = |line| str::strip_prefix(line, RULE)?.strip_prefix(": ");
    let stated: Vec<_> = text.lines().filter_map(stated).collect();
    let accepted = brief.rules.iter().filter(|rule| !rule.foreign);
    let shown = accepted.filter(|rule| stated.contains(&quote(&rule.text).as_str()));
    shown.map(|rule| &rule.reference).collect()
}

/// Finished work gets its first request and the end of its last answer. An investigation gets more,
/// since no commit holds what it found.
fn last_session(brief: &Brief, last: &LastSession, room: usize) -> Vec<Part> {
    let (agent, when) = (quote(&last.agent), ago(last.active, brief.now));
    let last_words = last.conversation.last().map(|said| said.text.as_str());
    let (state, room) = match (last.finished, last_words.is_some_and(ends_with_question)) {
        (true, false) => ("finished and committed its work", room / FINISHED_SHARE),
        (true, true) => ("committed its work, and asked a question", room / 6),
        (false, _) => ("ended with talk, and left no edits", room / 5),
    };
    let whole = way_to_whole(std::slice::from_ref(&last.session));
    let headline = format!("{LAST_SESSION}{agent}, {when}) {state}; see {whole}:");
    let talk = Talk::within(&[], &last.conversation, None, room);
    vec![line("", headline, 300), block(talk.recent)]
}

fn other_work(brief: &Brief, other: &OtherWork) -> String {
    let (title, place) = (said(&other.title, 90), on(other.branch.as_ref()));
    let reference = short(&other.reference.to_string(), 100);
    let (state, when) = (quote(&other.state), ago(other.at, brief.now));
    let folder = other.worktree.iter();
    let folder: String = folder
        .map(|it| format!(", in the worktree {}", short(it, 200)))
        .collect();
    format!("{title} ({reference}){place}, {state}, {when}{folder}")
}
