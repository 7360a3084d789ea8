//! Memories as they are listed, and as they are handed out.

use crumbtrail_model::Ref;
use crumbtrail_model::team::{Key, Listed, Memory, States, Stored};

use super::check_limit;
use crate::db::Caller;
use crate::{Result, Server};

impl Server {
    pub(crate) async fn states(&self, caller: &Caller, mut states: States) -> Result<Listed> {
        check_limit(states.limit)?;
        states.record_id = states.record_id.map(|typed| Ref::typed(&typed).id);
        let mut memories = self.database.states(caller.project(), &states).await?;
        let keys: Vec<Key> = memories.iter().map(|stored| stored.memory.key()).collect();
        let families = self.database.families(caller.project(), &keys).await?;
        for stored in memories.iter_mut().filter(|stored| stored.current) {
            add_dead_ends(&mut stored.memory, &families);
        }
        Ok(Listed { memories })
    }
}

/// Gives a goal every dead end that anyone has pushed for it, as it is worded now. Whoever pushed
/// the goal last may not have known them all.
pub(super) fn add_dead_ends(goal: &mut Memory, families: &[(Key, Stored)]) {
    let all = families.iter().map(|(_, stored)| &stored.memory);
    let (rejected, ids) = (
        &mut goal.work_state.rejected_directions,
        &mut goal.details.dead_ends,
    );
    for dead_end in all.filter(|memory| memory.details.goal == goal.record_id) {
        let Some(line) = dead_end.work_state.rejected_directions.first().cloned() else {
            continue;
        };
        match ids.iter().position(|id| *id == dead_end.record_id) {
            Some(nth) => rejected[nth] = line,
            None => {
                if ids.len() == rejected.len() {
                    ids.push(dead_end.record_id.clone());
                }
                rejected.push(line);
            }
        }
    }
}
