//! From the hits of a recall to one state and one paragraph.

use crumbtrail_model::team::{Recalled, Retrieved, State};
use crumbtrail_model::{Kind, text};

use super::text::work_state;
use crate::Server;

impl Server {
    pub(super) async fn sum_up(&self, hits: Vec<Retrieved>, may_ask: bool) -> Recalled {
        let is_guess = hits.iter().all(|hit| hit.weak);
        let used = || hits.iter().filter(|hit| is_guess || !hit.weak);
        let state = reconstruct(used());
        let mut paragraph = state.as_ref().map(paragraph).unwrap_or_default();
        if may_ask && let Some(state) = state.as_ref() {
            let states = [work_state(state)];
            // Without its model the paragraph is plainer, and the answer is still whole.
            match self
                .models
                .asking(move |model| model.welcome_back(&states))
                .await
            {
                Ok(written) => paragraph = written.unwrap_or(paragraph),
                Err(error) => self
                    .log
                    .event("welcome_failed", [("cause", error.for_log().into())]),
            }
        }
        if is_guess && !paragraph.is_empty() {
            paragraph.insert_str(0, "Nothing matches well, so this is a guess. ");
        }
        Recalled {
            recall: paragraph,
            reconstructed_work_state: state,
            retrieved_memories: hits,
        }
    }
}

/// The best goal, or the best hit if there is no goal. To it come the rejections of other states
/// with the same intent, as captures of one piece of work are, and of dead ends that have no goal.
fn reconstruct<'h>(hits: impl Iterator<Item = &'h Retrieved>) -> Option<State> {
    let memories: Vec<_> = hits.map(|hit| &hit.stored.memory).collect();
    let goal = memories.iter().find(|memory| memory.kind == Kind::Goal);
    let best = goal.or(memories.first())?;
    let is_same_work = |intent: &str| text::same_words(intent, &best.work_state.intent);
    let same_work = (memories.iter())
        .filter(|memory| memory.kind == best.kind && is_same_work(&memory.work_state.intent));
    let mut state = same_work.max_by_key(|memory| memory.at)?.work_state.clone();
    for memory in &memories {
        let is_loose =
            memory.kind == Kind::DeadEnd && (goal.is_none() || memory.goal_key().is_none());
        if is_loose || is_same_work(&memory.work_state.intent) {
            let more = &memory.work_state;
            for (list, more) in [
                (&mut state.rejected_directions, &more.rejected_directions),
                (&mut state.explored_directions, &more.explored_directions),
            ] {
                let new: Vec<_> = more
                    .iter()
                    .filter(|line| !list.contains(line))
                    .cloned()
                    .collect();
                list.extend(new);
            }
        }
    }
    Some(state)
}

fn paragraph(state: &State) -> String {
    let sentences = [
        ("The work", &state.intent),
        ("Dead ends", &state.rejected_directions.join("; ")),
        ("Direction", &state.current_direction),
        ("Open question", &state.unresolved_question),
        ("Blocked", &state.blockers.join("; ")),
        ("Next", &state.next_experiment),
    ];
    let stated = sentences.into_iter().filter(|(_, said)| !said.is_empty());
    let sentences = stated.map(|(label, said)| {
        let stop = if said.ends_with(['.', '?', '!']) {
            ""
        } else {
            "."
        };
        format!("{label}: {}{stop}", text::one_line(said))
    });
    sentences.collect::<Vec<_>>().join(" ")
}
