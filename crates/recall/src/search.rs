//! `recall`: one ranking over all that a project, or every project, remembers.

use std::panic::resume_unwind;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use crumbtrail_core::registry::known_projects;
use crumbtrail_core::retry_if_corrupt;
use crumbtrail_core::{Error, Project, Result};
use crumbtrail_embed::{Embedder, Hit, Prior, Query, rank};
use crumbtrail_model::text;
use crumbtrail_model::{Kind, Ref};
use serde::Serialize;

use crate::backlog::Backlog;
use crate::catalogue::open_catalogue;
use crate::documents::{Document, Field};
use crate::index::RecallIndex;
use crate::library::{Cosines, Id, Library};
use crate::memory::Memory;
use crate::models::Models;
use crate::order::records_first;
use crate::sources::Scope;

/// How long a search embeds the backlog before it answers, and how long if that cannot be kept.
const TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT_UNKEPT: Duration = Duration::from_secs(2);
/// Words find sessions well, and an import brings thousands of turns.
const TIMEOUT_FOR_SESSIONS: Duration = Duration::from_millis(300);
/// Among thousands of passages, some have half of any query.
const PASSAGE_COVERAGE: f32 = 0.7;

#[derive(Clone, Debug)]
pub struct Recall {
    pub query: String,
    pub limit: usize,
    /// Also every other known project that is not switched off.
    pub all_projects: bool,
}

impl Recall {
    pub const DEFAULT_LIMIT: usize = 10;
}

#[derive(Clone, Debug, Serialize)]
pub struct Recalled {
    /// Best first, and one for each ref.
    pub hits: Vec<Memory>,
    pub notices: Vec<String>,
}

pub fn search(project: &Project, recall: &Recall) -> Result<Recalled> {
    let mut others = Vec::new();
    if recall.all_projects {
        others = known_projects(&project.env);
        others.retain(|other| other.data != project.data && !other.is_off());
    }
    retry_if_corrupt(|| {
        let (mut folders, mut unread) = (Vec::new(), Vec::new());
        let (mut library, query, notices) =
            prepare_search(project, &recall.query, &others, || {
                let mut catalogues = Vec::new();
                if !(recall.all_projects && project.is_off()) {
                    catalogues.push(open_catalogue(project, Scope::Everything, None)?);
                    folders.push(None);
                }
                for other in &others {
                    // One project that cannot be read must not hide the others.
                    match open_catalogue(other, Scope::Everything, None) {
                        Ok(catalogue) => {
                            catalogues.push(catalogue);
                            folders.push(Some(&other.root));
                        }
                        Err(error) => {
                            unread.push(format!("{} was left out: {error}", other.name()))
                        }
                    }
                }
                Ok(Library::of(catalogues))
            })?;
        let mut ranked = |is_session| {
            library.among(
                |subject| subject.kind.is_none() == is_session,
                |some| some.search(&query, recall.limit),
            )
        };
        let mut hits = records_first(ranked(false)?, ranked(true)?);
        hits.truncate(recall.limit);
        for hit in &mut hits {
            hit.project = folders[hit.catalogue].cloned();
        }
        let notices = [unread, notices].concat();
        Ok(Recalled { hits, notices })
    })
}

/// The library that `gather` makes of this project and `others`, and the query for `text`, both
/// with meaning if that can be had, and what the user should know if it cannot.
pub fn prepare_search(
    project: &Project,
    text: &str,
    others: &[Project],
    gather: impl FnOnce() -> Result<Library>,
) -> Result<(Library, Query, Vec<String>)> {
    if text.trim().is_empty() {
        return Err(Error::Invalid("say in a few words what to recall".into()));
    }
    let (mut query, models) = (Query::asked(text), Models::of(&project.env));
    let folders = [project].into_iter().chain(others);
    let folders: Vec<&Path> = folders.map(|project| project.data.as_path()).collect();
    // Vectors are filed by their text, so they can be compared before it is known which count.
    let meaning = || -> Result<_> {
        let Some(embedder) = models.embedder()? else {
            return Ok(None);
        };
        query.add_meaning(embedder.as_ref())?;
        let cosines = stored_cosines(&folders, embedder.model(), &query);
        Ok(Some((embedder, cosines)))
    };
    let (library, meaning) = thread::scope(|scope| {
        let meaning = scope.spawn(meaning);
        (gather(), meaning.join())
    });
    let meaning = meaning.unwrap_or_else(|panic| resume_unwind(panic));
    let mut library = library?;
    let left = meaning.and_then(|meaning| {
        let left =
            meaning.map(|(embedder, cosines)| library.catch_up(&query, embedder.as_ref(), cosines));
        left.transpose()
    });
    let notice = match left {
        _ if library.is_empty() => None,
        Ok(Some(0)) => None,
        Ok(Some(left)) => Some(format!(
            "{} could be searched by words alone so far. `crumbs reindex` embeds them all.",
            text::count(left, "text")
        )),
        Ok(None) => models.missing_notice(),
        Err(error) => Some(format!("Not all could be searched by meaning: {error}")),
    };
    Ok((library, query, notice.into_iter().collect()))
}

/// For the vectors in these data folders. What cannot be read is left out.
fn stored_cosines(folders: &[&Path], model: &str, query: &Query) -> Cosines {
    let mut cosines = Cosines::new();
    for index in folders.iter().filter_map(|data| RecallIndex::peek(data)) {
        let _ = index.vectors(model, |hash, embedding| {
            cosines.extend(query.cosine(embedding).map(|cosine| (hash, cosine)));
        });
    }
    cosines
}

impl Library {
    /// Takes `known` if it covers every document, and else embeds what there is time for of the
    /// backlog. Returns how much is left.
    fn catch_up(
        &mut self,
        query: &Query,
        embedder: &dyn Embedder,
        known: Cosines,
    ) -> Result<usize> {
        if self
            .documents()
            .all(|(_, row, _)| !row.is_to_be_embedded() || known.contains_key(&row.hash))
        {
            self.cosines = Some(known);
            return Ok(0);
        }
        let is_kept = self.catalogues.iter().any(|c| c.index.is_lasting());
        let (start, timeout) = (
            Instant::now(),
            if is_kept { TIMEOUT } else { TIMEOUT_UNKEPT },
        );
        // Before the model is named, so that the backlog is put in order by words alone.
        let worked = Backlog::new(self, embedder, Some(query)).and_then(|mut backlog| {
            backlog.work(|left| {
                start.elapsed()
                    < if left.has_only_sessions() {
                        TIMEOUT_FOR_SESSIONS
                    } else {
                        timeout
                    }
            })?;
            Ok(backlog.len())
        });
        embedder.model().clone_into(&mut self.model);
        worked
    }

    /// The best `limit` subjects, each shown by the document that speaks best for it.
    pub(super) fn search(&self, query: &Query, limit: usize) -> Result<Vec<Memory>> {
        // A goal with a long history can fill any number of places by itself.
        let mut depth = limit.saturating_mul(20);
        let mut best = loop {
            let mut hits = rank(self, query, depth)?;
            for hit in &mut hits {
                hit.weak |=
                    !self.get(hit.id).1.is_to_be_embedded() && hit.coverage < PASSAGE_COVERAGE;
            }
            let is_all = hits.len() < depth;
            let best = self.one_for_each_subject(hits);
            if is_all || best.len() >= limit {
                break best;
            }
            depth = depth.saturating_mul(8);
        };
        best.truncate(limit);
        let memories = best.into_iter().map(|hit| self.memory(hit).transpose());
        memories.flatten().collect()
    }

    /// Of the best `limit` of one kind, those that are not weak.
    pub(super) fn convincing(
        &mut self,
        kind: Option<Kind>,
        query: &Query,
        limit: usize,
    ) -> Result<Vec<Memory>> {
        let mut hits = self.among(
            |subject| subject.kind == kind,
            |some| some.search(query, limit),
        )?;
        hits.retain(|hit| !hit.weak);
        Ok(hits)
    }

    fn one_for_each_subject(&self, hits: Vec<Hit<Id>>) -> Vec<Hit<Id>> {
        let mut places = std::collections::HashMap::new();
        let mut best: Vec<Hit<Id>> = Vec::new();
        for hit in hits {
            let subject = self.subject(hit.id);
            let place = *places.entry((hit.id.0, &subject.id)).or_insert(best.len());
            let Some(kept) = best.get_mut(place) else {
                best.push(hit);
                continue;
            };
            let is_old = |hit: &Hit<Id>| self.subject(hit.id).prior == Prior::Superseded;
            // What holds now is shown before what once did, unless only that has the words.
            let is_newer = is_old(kept) && !is_old(&hit) && hit.matched.len() >= kept.matched.len();
            if !hit.weak && (kept.weak || is_newer) {
                let score = kept.score;
                *kept = Hit { score, ..hit };
            }
        }
        // Alone, a dead end's few words come close to a query by chance more often than its whole
        // goal does. So it is no better and no surer a hit than that goal.
        for nth in 0..best.len() {
            let id = best[nth].id;
            let goal = self.subject(id).part_of.as_ref();
            if let Some(&goal) = goal.and_then(|goal| places.get(&(id.0, goal))) {
                best[nth].score = best[nth].score.min(best[goal].score.next_down());
                best[nth].weak |= best[goal].weak;
            }
        }
        best.sort_by(|a, b| b.score.total_cmp(&a.score));
        best
    }

    fn memory(&self, hit: Hit<Id>) -> Result<Option<Memory>> {
        let (index, row, subject) = self.get(hit.id);
        let Some(Document {
            text, mut shown, ..
        }) = index.document(row.id)?
        else {
            return Ok(None);
        };
        if let Some(passage) = &mut shown.passage {
            passage.text = if shown.facts.is_empty() {
                text
            } else {
                shown.title.clone()
            };
        }
        if subject.prior == Prior::Finished && subject.kind == Some(Kind::Goal) {
            // Nothing comes next in work that is over.
            shown
                .facts
                .retain(|fact| !matches!(fact.field, Field::Next | Field::Blocker));
        }
        let mut labels = Vec::from_iter(subject.label.clone());
        // An earlier version goes by the title and standing that its goal has now.
        if subject.kind == Some(Kind::Goal) && subject.prior == Prior::Superseded {
            let catalogue = &self.catalogues[hit.id.0];
            let documents = catalogue.documents.iter();
            let mut documents = documents.map(|&(row, place)| (row, &catalogue.subjects[place]));
            let now =
                documents.find(|(_, it)| it.id == subject.id && it.prior != Prior::Superseded);
            if let Some((row, now)) = now
                && let Some(current) = index.document(row.id)?
            {
                (shown.title, shown.foreign) = (current.shown.title, current.shown.foreign);
                labels.splice(..0, now.label.clone());
            }
        }
        Ok(Some(Memory {
            reference: Ref::to(&subject.id),
            kind: subject.kind,
            title: shown.title,
            score: hit.score,
            weak: hit.weak,
            label: (!labels.is_empty()).then(|| labels.join(", ")),
            at: subject.at,
            foreign: shown.foreign,
            pushed_by: None,
            project: None,
            distance: hit.distance,
            matched: hit.matched,
            facts: shown.facts,
            passage: shown.passage,
            coverage: hit.coverage,
            catalogue: hit.id.0,
        }))
    }
}
