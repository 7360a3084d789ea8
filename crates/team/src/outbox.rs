//! Compares this clone with the server, and works out all that a push has to tell it.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use crumbtrail_core::{Project, Record, Result, Shelf, Store};
use crumbtrail_model::team::{
    Key, MAX_LISTED, Memory, MemoryId, Offer, REMOVED, Removal, Version, Wanted, descent,
};
use crumbtrail_model::{Kind, Ref};

use crate::client::Client;
use crate::lineage::Ancestry;
use crate::link::{Link, Reach};
use crate::memories::{HeldBack, Outbound, digest_for_team, gather_memories};
use crate::removals::{no_longer_shared, removed_records};

#[derive(Default)]
pub struct Outbox {
    /// Records that were removed on the server, and have come back here since.
    pub returning: Vec<Version>,
    pub versions: Vec<Version>,
    pub removals: Vec<(Ref, Removal)>,
    /// Still here, but forgotten or removed on the server.
    pub forgotten: Vec<Ref>,
    /// All that the server is to have afterwards, by [`slot_of`].
    pub current: HashMap<Key, MemoryId>,
    /// Those of them that are on the private shelf, by their keys.
    pub private: HashSet<Key>,
    pub removed_checkpoints: Vec<Key>,
    pub held_back: HeldBack,
    pub digest: String,
}

/// What [`Link::records`] knows a memory by. A goal has one for each branch.
pub fn slot_of(memory: &Memory) -> Key {
    Key::of(&format!("{} {}", memory.record_id, memory.details.branch))
}

/// Where a record was withdrawn. If it may be shared again there, somebody has taken the mark off.
pub fn place_of(project: &Project) -> String {
    format!(
        "{} {}",
        project.worktree_id,
        project.branch.as_deref().unwrap_or_default()
    )
}

impl Outbox {
    /// With `revive`, what the server was told to forget goes too.
    pub fn gather(
        project: &Project,
        client: &Client,
        link: &Link,
        reach: Reach,
        revive: bool,
    ) -> Result<Self> {
        let store = Store::open(project)?;
        let (gathered, history) = (gather_memories(&store, reach)?, store.shelf_history()?);
        let (removed_checkpoints, removed): (Vec<_>, Vec<_>) = removed_records(&store, &history)?
            .into_iter()
            .partition(|it| it.place.kind == Kind::Checkpoint);
        let withheld = no_longer_shared(&store, &gathered.held, link)?;
        let private = store
            .all_records()
            .filter(|it| it.place.shelf == Shelf::Private && reach == Reach::Private);
        let mut outbox = Self {
            held_back: gathered.held_back(),
            digest: digest_for_team(&store, reach),
            private: private.map(|it| Key::of(it.id())).collect(),
            ..Self::default()
        };
        // No lock is held while the server is waited for.
        drop(store);
        let quiet = project
            .beside(Project::open_at(&project.env, &project.root)?)
            .read_only();
        let store = &Store::open(&quiet)?;

        let mut memories = gathered.memories;
        let leaving = removed
            .iter()
            .map(|it| (it, false))
            .chain(withheld.iter().map(|it| (it, true)));
        let keys = memories
            .iter()
            .flat_map(|it| [Some(it.memory.key()), it.memory.goal_key()])
            .flatten();
        let known = ask(
            client,
            keys.chain(leaving.clone().map(|(it, _)| Key::of(it.id()))),
            [],
        )?;
        let stored: HashSet<_> = known.stored.iter().collect();
        let leaving: Vec<_> = leaving
            .filter(|(it, _)| stored.contains(&Key::of(it.id())))
            .collect();
        let removals: HashMap<_, _> = known.removed.iter().map(|it| (it.key, &it.text)).collect();
        let may_return: Vec<_> = memories
            .iter()
            .map(|it| &it.memory)
            .filter(|it| removals.contains_key(&it.key()))
            .collect();

        let leaving_names = leaving.iter().map(|(it, _)| (it.place.kind, it.id()));
        let names: Vec<_> = leaving_names
            .chain(may_return.iter().map(|it| (it.kind, &*it.record_id)))
            .collect();
        let ancestry = Ancestry::load(store, &history, &names)?;
        for (record, private) in leaving {
            let (key, text) = (
                Key::of(record.id()),
                ancestry.wordings(record.place.kind, record.id(), REMOVED)?,
            );
            outbox
                .removals
                .push((record.reference(), Removal { key, text, private }));
        }
        let mut returning: HashSet<Key> = if revive {
            known.forgotten.iter().copied().collect()
        } else {
            HashSet::new()
        };
        for memory in may_return {
            let wordings =
                ancestry.wordings(memory.kind, &memory.record_id, memory.details.wording())?;
            if link.withdrawn.get(&memory.key()) == Some(&place_of(project))
                || descent(&wordings, removals[&memory.key()]) == Some(Ordering::Greater)
            {
                returning.insert(memory.key());
            }
        }
        let gone = known
            .forgotten
            .iter()
            .copied()
            .filter(|key| !returning.contains(key));
        outbox.forgotten = leave_out(&gone.collect(), &mut memories);

        let offered = ask(client, [], memories.iter().map(|it| it.memory.memory_id))?;
        let wanted: HashSet<_> = offered.missing.iter().chain(&offered.unsettled).collect();
        let untold = removed_checkpoints
            .iter()
            .filter(|it| !link.removed_checkpoints.contains(&Key::of(it.id())));
        let untold: HashSet<_> = untold.filter_map(Record::goal).collect();
        outbox.removed_checkpoints = removed_checkpoints
            .iter()
            .map(|it| Key::of(it.id()))
            .collect();
        outbox.current = memories
            .iter()
            .map(|it| (slot_of(&it.memory), it.memory.memory_id))
            .collect();
        let replaced = |memory: &Memory| {
            link.records
                .get(&slot_of(memory))
                .copied()
                .filter(|&id| id != memory.memory_id)
        };
        memories.retain(|Outbound { memory, .. }| {
            wanted.contains(&memory.memory_id)
                || replaced(memory).is_some()
                || untold.contains(&*memory.record_id)
        });

        let removed_of = |goal: &str| {
            removed_checkpoints
                .iter()
                .filter(|it| it.goal() == Some(goal))
                .collect::<Vec<_>>()
        };
        let names = memories.iter().flat_map(
            |Outbound {
                 memory,
                 checkpoints,
             }| {
                let saved = checkpoints.iter().chain(removed_of(&memory.record_id));
                saved
                    .map(|it| (Kind::Checkpoint, it.id()))
                    .chain([(memory.kind, &*memory.record_id)])
            },
        );
        let ancestry = Ancestry::load(store, &history, &names.collect::<Vec<_>>())?;
        for outbound in &memories {
            let memory = outbound.memory.clone();
            let mut lineage = ancestry.lineage(outbound, &removed_of(&memory.record_id))?;
            let is_returning = returning.contains(&memory.key());
            // So that a clone which has only seen the removal does not make it again.
            if is_returning && !lineage.text.contains(&REMOVED) {
                lineage.text.extend([REMOVED, memory.details.wording()]);
            }
            let list = if is_returning {
                &mut outbox.returning
            } else {
                &mut outbox.versions
            };
            list.push(Version {
                replaces: replaced(&memory),
                lineage: Some(lineage),
                memory,
            });
        }
        Ok(outbox)
    }

    pub fn all_versions(&self) -> impl Iterator<Item = &Version> {
        self.returning.iter().chain(&self.versions)
    }
}

/// What the server knows of these records and memories. It is told none of their text.
fn ask(
    client: &Client,
    keys: impl IntoIterator<Item = Key>,
    ids: impl IntoIterator<Item = MemoryId>,
) -> Result<Wanted> {
    let (keys, ids) = (
        Vec::from_iter(HashSet::<Key>::from_iter(keys)),
        Vec::from_iter(ids),
    );
    let by_key = keys.chunks(MAX_LISTED).map(|keys| Offer {
        memory_ids: Vec::new(),
        keys: keys.to_vec(),
    });
    let by_id = ids.chunks(MAX_LISTED).map(|ids| Offer {
        memory_ids: ids.to_vec(),
        keys: Vec::new(),
    });
    let mut all = Wanted::default();
    for offer in by_key.chain(by_id) {
        let some = client.ask(&offer)?;
        all.missing.extend(some.missing);
        all.unsettled.extend(some.unsettled);
        all.stored.extend(some.stored);
        all.forgotten.extend(some.forgotten);
        all.removed.extend(some.removed);
    }
    Ok(all)
}

/// Drops what is `gone` on the server, from the list and from the goals that quote it.
fn leave_out(gone: &HashSet<Key>, memories: &mut Vec<Outbound>) -> Vec<Ref> {
    let is_gone = |it: &mut Outbound| {
        [Some(it.memory.key()), it.memory.goal_key()]
            .iter()
            .flatten()
            .any(|key| gone.contains(key))
    };
    let mut left_out: Vec<_> = memories
        .extract_if(.., is_gone)
        .map(|it| Ref::to(&it.memory.record_id))
        .collect();
    left_out.dedup();
    for Outbound { memory, .. } in memories {
        if memory.quotes().iter().any(|key| gone.contains(key)) {
            *memory = memory.clone().without(|key| gone.contains(&key));
        }
    }
    left_out
}
