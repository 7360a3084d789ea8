//! Private records, and what the journal knows of whose they are and when they were worked on.

use std::collections::{BTreeSet, HashSet};

use crumbtrail_core::{Error, Place, Record, Result, Shelf, Store, Visit};
use crumbtrail_model::{Doc, Kind, merge, text};

use crate::index::GoalOfSession;
use crate::round::Round;

impl Round<'_> {
    /// Queues in `store` what comes in. Returns the goals that stay at home.
    pub(crate) fn merge_records(&mut self, store: &mut Store) -> Result<HashSet<String>> {
        self.take_over_marks(store)?;
        let sensitive = store.sensitive();
        let marked = store
            .records(Kind::Goal)
            .iter()
            .filter(|goal| sensitive.covers(goal));
        let marked: HashSet<_> = marked.map(|goal| goal.id().to_owned()).collect();
        let at_home: HashSet<_> = store
            .all_records()
            .filter(|it| sensitive.covers(it))
            .map(|it| it.id().to_owned())
            .collect();
        let private = store
            .all_records()
            .filter(|it| it.place.shelf == Shelf::Private);
        let mut places: BTreeSet<_> = private.map(|it| it.place.clone()).collect();
        // What cannot be listed would look removed.
        if let Some((folder, problem)) = store.unreadable().pop() {
            return Err(Error::Refused(format!(
                "{folder} cannot be read: {}",
                problem.message
            )));
        }
        let is_plain = |path: &&String| !path.contains(|c: char| c.is_control() || c == '\\');
        places.extend(
            self.index
                .records
                .keys()
                .filter(is_plain)
                .filter_map(|it| Place::parse(Shelf::Private, it)),
        );
        let mut now = std::collections::BTreeMap::new();
        for place in places {
            let (path, id) = (place.path(), place.id());
            if at_home.contains(id) || self.index.forgotten.contains(&text::digest(id)) {
                self.report.kept_at_home += usize::from(at_home.contains(id));
                if self.index.records.remove(&path).is_some() {
                    self.must_erase = true;
                    self.index
                        .marked
                        .extend(at_home.contains(id).then(|| text::digest(id)));
                }
                continue;
            }
            if store.bytes(&place)?.is_some() {
                self.index.marked.remove(&text::digest(id));
            }
            match self.merge_record(store, &place)? {
                Some(name) => {
                    now.insert(text::digest(&path), name.clone());
                    self.index.records.insert(path, name);
                }
                None => drop(self.index.records.remove(&path)),
            }
        }
        self.state.records = now;
        self.merge_trust(store);
        self.merge_goals(store, &marked);
        Ok(marked)
    }

    /// What another machine has marked is gone from the remote. It was not removed, so it stays here with a mark too.
    fn take_over_marks(&self, store: &mut Store) -> Result {
        let was_marked = |id: &str| self.index.marked.contains(&text::digest(id));
        let sensitive = store.sensitive();
        let lacks_mark = |it: &&Record| {
            let is_covered = sensitive.covers(it)
                || it
                    .goal()
                    .is_some_and(|goal| goal != it.id() && was_marked(goal));
            was_marked(it.id())
                && !is_covered
                && self
                    .state
                    .records
                    .contains_key(&text::digest(it.place.path()))
        };
        let places: Vec<_> = store
            .all_records()
            .filter(lacks_mark)
            .map(|it| it.place.clone())
            .collect();
        for place in places {
            let mut doc = store.doc_to_edit(&place)?;
            doc.set("sensitivity", "sensitive");
            store.put(&place, &doc);
        }
        Ok(())
    }

    /// Returns the name of the content that both sides now have, if any.
    fn merge_record(&mut self, store: &mut Store, place: &Place) -> Result<Option<String>> {
        let ours = store.bytes(place)?;
        let our_name = ours.as_ref().map(|bytes| self.objects.key.name(bytes));
        let theirs = self.index.records.get(&place.path()).cloned();
        let base = self.state.records.get(&text::digest(place.path())).cloned();
        let mut merged = match (&ours, &theirs) {
            _ if our_name == theirs => return Ok(theirs),
            _ if theirs == base => ours.clone(),
            (_, None) if our_name == base => None,
            // A change outlasts a removal.
            (_, None) => ours.clone(),
            (None, Some(name)) => Some(self.objects.require(name)?),
            (_, Some(name)) if our_name == base => Some(self.objects.require(name)?),
            (Some(ours), Some(name)) => {
                let base = base
                    .map(|it| self.objects.get(&it))
                    .transpose()?
                    .flatten()
                    .unwrap_or_default();
                let theirs = self.objects.require(name)?;
                let [base, a, b] = [&base, ours, &theirs].map(|bytes| Doc::from_bytes(bytes));
                let merged =
                    merge::merge(&base, &a, &b, store.project.now()).map(|doc| doc.to_bytes());
                if merged.is_none() {
                    // The brief and `check` report it.
                    let copy = Place::new(
                        Shelf::Private,
                        place.kind,
                        &format!("{} (conflicted copy {name:.6})", place.id()),
                    );
                    store.set(&copy, Some(theirs));
                }
                merged.or(Some(ours.clone()))
            }
        };
        let name = merged
            .as_deref()
            .map(|bytes| self.objects.add(bytes))
            .transpose()?;
        self.report.sent.records += usize::from(name != theirs);
        if merged != ours {
            self.report.received.records += 1;
            store.set(place, merged.take());
        }
        Ok(name)
    }

    fn merge_trust(&mut self, store: &mut Store) {
        for record in store.all_records().filter(|it| !store.is_foreign(it)) {
            let digest = match (record.place.kind, record.place.shelf) {
                (Kind::Rule, _) | (Kind::Note, Shelf::Shared) => &record.summary.digest,
                (_, Shelf::Shared) => &record.hash,
                (_, Shelf::Private) => continue,
            };
            self.index.trusted.insert(digest.clone());
        }
        for digest in &self.index.trusted {
            if !store.sessions.trusts(&store.journal, digest) {
                store.sessions.trust(digest.clone());
            }
        }
    }

    /// Which goal each session is on, and where each goal was worked on.
    fn merge_goals(&mut self, store: &mut Store, at_home: &HashSet<String>) {
        let index = &mut self.index;
        let may_leave =
            |id: &str| !at_home.contains(id) && !index.forgotten.contains(&text::digest(id));
        let is_agent = |id: &str| !id.starts_with("terminal");
        for (id, row) in store.sessions.rows().filter(|(id, _)| is_agent(id)) {
            let Some(goal) = row.goal.clone() else {
                continue;
            };
            let ours = GoalOfSession {
                covered: row.covered,
                active: row.active,
                goal,
                name: row.name.clone(),
            };
            let known = index
                .goals_of_sessions
                .entry(id.clone())
                .or_insert(ours.clone());
            *known = ours.max(known.clone());
        }
        for visit in store.sessions.visits() {
            let branches = index.visits.entry(visit.goal.clone()).or_default();
            let known = branches
                .entry(visit.branch.clone().unwrap_or_default())
                .or_default();
            *known = visit.at.max(*known);
        }
        index
            .goals_of_sessions
            .retain(|id, it| may_leave(id) && may_leave(&it.goal));
        index.visits.retain(|goal, _| may_leave(goal));
        for (id, theirs) in &index.goals_of_sessions {
            if store
                .sessions
                .get(id)
                .is_none_or(|row| (row.covered, row.active) < (theirs.covered, theirs.active))
            {
                let row = store.sessions.row_mut(id);
                (row.goal, row.name) = (Some(theirs.goal.clone()), theirs.name.clone());
                (row.covered, row.active) = (theirs.covered, theirs.active);
            }
        }
        let known: HashSet<_> = (store.sessions.visits().iter())
            .map(|it| {
                (
                    it.goal.clone(),
                    it.branch.clone().unwrap_or_default(),
                    it.at,
                )
            })
            .collect();
        for (goal, branches) in &index.visits {
            for (branch, &at) in branches
                .iter()
                .filter(|&(branch, &at)| !known.contains(&(goal.clone(), branch.clone(), at)))
            {
                let (branch, worktree) = (
                    Some(branch.clone()).filter(|it| !it.is_empty()),
                    store.project.worktree_id.clone(),
                );
                store.sessions.visit(Visit {
                    goal: goal.clone(),
                    branch,
                    worktree,
                    at,
                });
            }
        }
    }
}
