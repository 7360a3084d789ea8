//! From what someone typed to the record or item that they mean.

use crumbtrail_model::record::Alias;
use crumbtrail_model::{Goal, Kind, Ref, text};

use super::Store;
use super::records::Record;
use crate::error::{Error, Result, not_found};

#[derive(Clone, Debug)]
pub struct Target {
    pub record: Record,
    /// The id of a task or detour, if `record` is its goal.
    pub item: Option<String>,
}

/// The one candidate that `typed` names. An id beats a title, which beats the start or random end
/// of an id, which beats words from a title.
pub fn choose<T>(
    typed: &str,
    candidates: Vec<T>,
    name: impl Fn(&T) -> (&str, &str),
) -> Result<Option<T>> {
    let lower = typed.to_lowercase();
    let closeness = |candidate: &T| {
        let (id, title) = name(candidate);
        let id_lower = id.to_lowercase();
        let tests = [
            id == typed,
            id_lower == lower || text::same_words(title, typed),
            id_lower.starts_with(&lower) || id_lower.ends_with(&format!("-{lower}")),
            lower.len() >= 3 && title.to_lowercase().contains(&lower),
        ];
        tests.iter().position(|&passed| passed && !typed.is_empty())
    };
    let ranked = candidates
        .into_iter()
        .filter_map(|c| Some((closeness(&c)?, c)));
    let mut ranked: Vec<_> = ranked.collect();
    let best = ranked.iter().map(|(rank, _)| *rank).min();
    ranked.retain(|(rank, _)| Some(*rank) == best);
    if ranked.len() > 1 {
        let describe = |(_, candidate): &(usize, T)| {
            let (id, title) = name(candidate);
            format!("{}  {}", text::one_line(id), text::gist(title, 80))
        };
        let mut candidates: Vec<_> = ranked.iter().take(10).map(describe).collect();
        candidates.extend((ranked.len() > 10).then(|| format!("and {} more", ranked.len() - 10)));
        let typed = text::gist(typed, 100);
        return Err(Error::Ambiguous { typed, candidates });
    }
    Ok(ranked.pop().map(|(_, candidate)| candidate))
}

fn record_name<'a>(record: &'a &Record) -> (&'a str, &'a str) {
    (record.id(), &record.summary.title)
}

impl Store<'_> {
    /// The record of one kind that `typed` names.
    pub fn resolve(&self, kind: Kind, typed: &str) -> Result<Record> {
        if let Some(record) = self.lookup(&[kind], typed)? {
            return Ok(record.clone());
        }
        let elsewhere = self.elsewhere(kind);
        match choose(&Ref::typed(typed).id, elsewhere, |e| {
            (e.record.id(), &e.record.summary.title)
        })? {
            Some(found) => Err(Error::Elsewhere {
                id: found.record.id().to_owned(),
                branch: found.branch_name().to_owned(),
                title: found.record.summary.title,
            }),
            None => Err(not_found(kind.noun(), typed)),
        }
    }

    fn lookup(&self, kinds: &[Kind], typed: &str) -> Result<Option<&Record>> {
        let aliases = (self.project.env.aliases)(typed);
        if !aliases.is_empty() {
            let mut found = aliases.iter().map(|alias| self.imported_as(kinds, alias));
            return found.find_map(Result::transpose).transpose();
        }
        let reference = Ref::typed(typed);
        // A path to the file does as well, and tells apart two kinds that share an id.
        let path = typed.replace('\\', "/");
        let mut parts = path.rsplit('/');
        if let (Some(file), Some(folder)) = (parts.next(), parts.next())
            && let Some(&kind) = kinds.iter().find(|kind| kind.folder() == folder)
        {
            return Ok(self.find(kind, file.strip_suffix(".md").unwrap_or(file)));
        }
        let name = reference.bare();
        let all = || kinds.iter().flat_map(|&kind| self.records(kind));
        let exact: Vec<_> = all().filter(|record| record.id() == name).collect();
        if !exact.is_empty() {
            return choose(&name, exact, record_name);
        }
        // A checkpoint's id starts like its goal's, and must not make that ambiguous; nor must a
        // finished goal stand in the way of an open one.
        let is_goal = |record: &&Record| record.place.kind == Kind::Goal;
        let is_minor = |record: &&Record| record.place.kind == Kind::Checkpoint;
        match choose(&name, all().filter(|r| !is_minor(r)).collect(), record_name) {
            Ok(None) => choose(&name, all().filter(is_minor).collect(), record_name),
            Err(ambiguous) => {
                let open = all().filter(|record| is_goal(record) && record.is_open());
                let open = choose(&name, open.collect(), record_name).ok().flatten();
                let same_title = |open: &&Record| text::same_words(&open.summary.title, &name);
                open.filter(same_title).map(Some).ok_or(ambiguous)
            }
            found => found,
        }
    }

    /// The record that an import has made of `alias`. Its id starts with the name of a subfolder if
    /// it came from one.
    fn imported_as(&self, kinds: &[Kind], alias: &Alias) -> Result<Option<&Record>> {
        let (id, is_goal) = match alias {
            Alias::Goal(id) => (id, true),
            Alias::Card(id) => (id, false),
            Alias::Item { .. } => return Ok(None),
        };
        let kinds = kinds
            .iter()
            .filter(|&&kind| (kind == Kind::Goal) == is_goal);
        let all = kinds.flat_map(|&kind| self.records(kind));
        let alike = all.filter(|r| r.id() == id || r.id().ends_with(&format!("-{id}")));
        choose(id, alike.collect(), |record| (record.id(), ""))
    }

    /// The record or plan item that `typed` names, if any.
    pub fn target(&self, typed: &str) -> Result<Option<Target>> {
        if let Some(record) = self.lookup(&Kind::ALL, typed)? {
            let record = record.clone();
            return Ok(Some(Target { record, item: None }));
        }
        self.item(typed, self.own_goal())
    }

    /// The task or detour that `typed` names. Without a goal in `typed`, it is looked for in `near`
    /// first, where a task's number does as well.
    pub fn item(&self, typed: &str, near: Option<&Record>) -> Result<Option<Target>> {
        if let Some(alias) = (self.project.env.aliases)(typed).pop() {
            let Alias::Item { goal, item } = alias else {
                return Ok(None);
            };
            let goal = self.imported_as(&[Kind::Goal], &Alias::Goal(goal))?;
            let found = self.item_among(goal.as_slice(), &item)?;
            return Ok(
                found.filter(|found| found.item.as_ref().is_some_and(|id| id.ends_with(&item)))
            );
        }
        let reference = Ref::typed(typed);
        if let Some(item) = &reference.item
            && let Some(record) = self.lookup(&[Kind::Goal], &reference.id)?
            && let Some(found) = self.item_among(&[record], item)?
        {
            return Ok(Some(found));
        }
        let name = reference.bare();
        if let Some(found) = self.item_among(near.as_slice(), &name)? {
            return Ok(Some(found));
        }
        if name.parse::<u16>().is_ok() {
            return Ok(None);
        }
        let goals = self.records(Kind::Goal).iter();
        let (open, closed): (Vec<_>, Vec<_>) = goals.partition(|goal| goal.is_open());
        match self.item_among(&open, &name)? {
            None => self.item_among(&closed, &name),
            found => Ok(found),
        }
    }

    fn item_among(&self, goals: &[&Record], typed: &str) -> Result<Option<Target>> {
        let read = goals
            .iter()
            .filter_map(|&record| Some((record, self.goal(record).ok()?)));
        let goals: Vec<(&Record, Goal)> = read.collect();
        let mut items = Vec::new();
        for (record, goal) in &goals {
            let tasks = goal.tasks.iter().map(|task| (&task.id, &task.title));
            let detours = goal
                .detours
                .iter()
                .map(|detour| (&detour.id, &detour.title));
            items.extend(tasks.chain(detours).map(|(id, title)| (*record, id, title)));
        }
        let numbered = match (&goals[..], typed.parse::<usize>()) {
            ([(record, goal)], Ok(number)) => {
                let kept = goal
                    .tasks
                    .iter()
                    .filter(|t| t.status != crumbtrail_model::doc::Mark::Dropped);
                kept.zip(1..)
                    .find(|&(_, n)| n == number)
                    .map(|(t, _)| (*record, &t.id, &t.title))
            }
            _ => None,
        };
        let found = match numbered {
            None => choose(typed, items, |&(_, id, title)| (id, title))?,
            numbered => numbered,
        };
        Ok(found.map(|(record, id, _)| Target {
            record: record.clone(),
            item: Some(id.clone()),
        }))
    }
}
