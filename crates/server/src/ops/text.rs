//! A memory as the recall crate knows it.

use crumbtrail_embed::{Rejection, WorkState};
use crumbtrail_model::team::{Memory, State};
use crumbtrail_model::{Doc, Goal, Kind};

/// The text that it is found by, made as for the same record on a shelf.
pub fn index_text(memory: &Memory) -> String {
    let details = &memory.details;
    let mut parts = match memory.kind {
        Kind::Goal => {
            let plan = Goal::read("", &Doc::parse(&details.plan)).statements();
            [vec![work_state(&memory.work_state).index_text()], plan].concat()
        }
        Kind::DeadEnd => {
            let (approach, reason) = (details.text.clone(), details.reason.clone());
            vec![Rejection { approach, reason }.index_text()]
        }
        _ => vec![
            details.text.clone(),
            details.reason.clone(),
            details.anchor.clone(),
        ],
    };
    parts.retain(|part| !part.trim().is_empty());
    if parts.is_empty() {
        memory.title.clone()
    } else {
        parts.join("\n")
    }
}

pub fn work_state(state: &State) -> WorkState {
    let rejection = |line: &String| {
        let split = line
            .strip_suffix(')')
            .and_then(|line| line.split_once(" ("));
        let (approach, reason) = split.unwrap_or((line, ""));
        Rejection {
            approach: approach.to_owned(),
            reason: reason.to_owned(),
        }
    };
    WorkState {
        intent: state.intent.clone(),
        done: state.done.clone(),
        explored: state.explored_directions.clone(),
        rejected: state.rejected_directions.iter().map(rejection).collect(),
        direction: state.current_direction.clone(),
        question: state.unresolved_question.clone(),
        next: state.next_experiment.clone(),
        blockers: state.blockers.clone(),
    }
}

pub fn state(captured: WorkState) -> State {
    let line = |Rejection { approach, reason }| {
        if reason.is_empty() {
            approach
        } else {
            format!("{approach} ({reason})")
        }
    };
    State {
        intent: captured.intent,
        explored_directions: captured.explored,
        rejected_directions: captured.rejected.into_iter().map(line).collect(),
        current_direction: captured.direction,
        unresolved_question: captured.question,
        next_experiment: captured.next,
        done: captured.done,
        blockers: captured.blockers,
    }
}
