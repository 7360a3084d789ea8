//! Taking memories in, and forgetting them.

use crumbtrail_embed::{Embedding, Terms};
use crumbtrail_model::team::{
    Extent, Forget, Forgotten, Key, MAX_LISTED, MAX_PUSHED, Memory, Offer, Push, Pushed, Removal,
    Wanted,
};
use crumbtrail_model::{Kind, Ref};

use super::text::index_text;
use super::{check_count, ensure};
use crate::db::{Caller, Indexed, Prepared};
use crate::{Result, Server};

/// A record's id is a file's name.
const MAX_ID_BYTES: usize = 255;

impl Server {
    pub(crate) async fn offer(&self, caller: &Caller, offer: Offer) -> Result<Wanted> {
        check_count("ids", offer.memory_ids.len(), MAX_LISTED)?;
        check_count("keys", offer.keys.len(), MAX_LISTED)?;
        self.database.wanted(caller.project(), &offer).await
    }

    pub(crate) async fn push(&self, caller: &Caller, push: Push) -> Result<Pushed> {
        check_count("memories", push.memories.len(), MAX_PUSHED)?;
        let prepared = push.memories.into_iter().map(|version| Prepared {
            memory: version.memory,
            replaces: version.replaces,
            lineage: version.lineage,
            context: String::new(),
            pushed_by: caller.identity.name.clone(),
        });
        let indexed = self.index(prepared.collect()).await?;
        let outcomes = self.database.store(caller.project(), &indexed, push.revive);
        Ok(Pushed {
            outcomes: outcomes.await?,
        })
    }

    pub(crate) async fn forget(&self, caller: &Caller, forget: Forget) -> Result<Forgotten> {
        let named = forget.record_ids.iter();
        let mut keys = forget.keys;
        keys.extend(named.map(|typed| Key::of(&Ref::typed(typed).id)));
        let mut removals = forget.removals;
        check_count("removals", removals.len(), MAX_PUSHED)?;
        ensure(!keys.is_empty() || !removals.is_empty(), || {
            "`recordIds` or `keys` must name what to forget".into()
        })?;
        check_count("records", keys.len(), MAX_LISTED)?;
        match forget.extent {
            Extent::Record => {}
            Extent::Own => {
                let shared = self.database.touched_by_others(caller, &keys).await?;
                keys.retain(|key| !shared.contains(&key.0));
            }
            Extent::Versions => {
                let removed = self.database.drop_versions(caller.project(), &keys).await?;
                return Ok(Forgotten {
                    removed,
                    kept: Vec::new(),
                });
            }
        }

        let named: Vec<_> = removals.iter().map(|removal| removal.key).collect();
        let heads = self.database.heads(caller.project(), &named).await?;
        let was_changed = |removal: &mut Removal| {
            let mut own = heads
                .iter()
                .filter(|head| head.stored.memory.key() == removal.key);
            !removal.private && own.any(|head| !head.is_behind(&removal.text))
        };
        let kept = removals
            .extract_if(.., was_changed)
            .map(|it| it.key)
            .collect();
        keys.extend(removals.iter().map(|removal| removal.key));

        // A goal does not go with one of its dead ends: it lives on in a version without it.
        let mut quoting = self.database.quoting(caller.project(), &keys).await?;
        quoting.retain(|goal| !keys.contains(&goal.stored.memory.key()));
        let successors = quoting.into_iter().map(|goal| Prepared {
            memory: goal.stored.memory.without(|key| keys.contains(&key)),
            replaces: None,
            lineage: goal.lineage,
            context: String::new(),
            pushed_by: goal.stored.pushed_by,
        });
        let successors = self.index(successors.collect()).await?;
        let removed = self
            .database
            .forget(caller.project(), &keys, &removals, &successors);
        Ok(Forgotten {
            removed: removed.await?,
            kept,
        })
    }

    /// Masks and checks each memory, and works out its words and vectors.
    pub(super) async fn index(&self, mut all: Vec<Prepared>) -> Result<Vec<Indexed>> {
        let work = move |embedder: &dyn crumbtrail_embed::Embedder| {
            for (nth, Prepared { memory, .. }) in all.iter_mut().enumerate() {
                memory.clean();
                if let Some(fault) = fault(memory) {
                    return Err(crate::Error::Invalid(format!(
                        "memory {}: {fault}",
                        nth + 1
                    )));
                }
            }
            let texts: Vec<String> = all.iter().map(|new| index_text(&new.memory)).collect();
            let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
            let embeddings = Embedding::of(embedder, &texts)?;
            let parts = all.into_iter().zip(texts).zip(embeddings);
            let indexed = parts.map(|((prepared, text), embedding)| Indexed {
                prepared,
                terms: Terms::of(text),
                embedding,
            });
            Ok(indexed.collect())
        };
        self.models.embedding(work).await
    }
}

fn fault(memory: &Memory) -> Option<&'static str> {
    let (details, rejected) = (&memory.details, &memory.work_state.rejected_directions);
    Some(if !(1..=MAX_ID_BYTES).contains(&memory.record_id.len()) {
        "`recordId` must have 1 to 255 bytes"
    } else if memory.title.is_empty() {
        "`title` is empty"
    } else if memory.at < jiff::Timestamp::UNIX_EPOCH {
        "`at` is before 1970"
    } else if memory.kind == Kind::Checkpoint {
        "a checkpoint is pushed as the work state of its goal"
    } else if !details.goal.is_empty() && memory.kind != Kind::DeadEnd {
        "only a dead end has a `goal`"
    } else if !details.dead_ends.is_empty()
        && (memory.kind != Kind::Goal || details.dead_ends.len() != rejected.len())
    {
        "`deadEnds` must name one record for each of a goal's rejected directions"
    } else {
        return None;
    })
}
