//! Rules, ideas, decisions and dead ends.

use crumbtrail_model::Text;
use crumbtrail_model::card::Card;
use crumbtrail_model::doc::Doc;
use crumbtrail_model::note::{self, Note};
use crumbtrail_model::record::{self, Kind, Ref};
use serde::Serialize;

use super::{Changed, Located, titled};
use crate::store::{Record, Shelf, Store, Undo};
use crate::{Error, Project, Result};

#[derive(Clone, Debug)]
pub struct NewCard {
    pub kind: Kind,
    pub text: Text,
    pub reason: Text,
    /// For a dead end or decision, the default is the session's own goal.
    pub goal: Option<String>,
    /// The decisions that this one replaces.
    pub supersedes: Vec<String>,
    /// The code that a decision or dead end is about, spelled as for a note.
    pub at: Option<String>,
    pub private: bool,
}

impl NewCard {
    pub fn new(kind: Kind, text: Text) -> Self {
        Self {
            kind,
            text,
            reason: Text::default(),
            goal: None,
            supersedes: Vec::new(),
            at: None,
            private: false,
        }
    }
}

/// A part left out stays as it is.
#[derive(Clone, Debug, Default)]
pub struct CardEdit {
    pub text: Option<Text>,
    pub reason: Option<Text>,
    pub supersedes: Option<Vec<String>>,
    /// The code that it is about; empty for none.
    pub at: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ListedCard {
    #[serde(flatten)]
    pub located: Located,
    #[serde(flatten)]
    pub card: Card,
    /// For a rule: whether this user wrote it through the tool, or accepted it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    pub superseded_by: Option<Ref>,
    /// The code that it is about, as its file names that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
}

impl Project {
    pub fn add_card(&self, new: &NewCard) -> Result<ListedCard> {
        let mut store = Store::write(self)?;
        let belongs_to_work = matches!(new.kind, Kind::DeadEnd | Kind::Decision);
        let goal = match &new.goal {
            Some(typed) => Some(store.resolve(Kind::Goal, typed)?),
            None => store.own_goal().filter(|_| belongs_to_work).cloned(),
        };
        let record = store.add_card(new, goal.as_ref())?;
        store.commit(
            &format!("added the {} {}", new.kind.noun(), titled(&new.text)),
            Undo::Allowed,
        )?;
        store.listed_and_refiled(&record)
    }

    /// The cards of a kind, oldest first. Unless `all` are asked for, only those in force.
    pub fn cards(&self, kind: Kind, all: bool) -> Result<Vec<ListedCard>> {
        let store = Store::read(self)?;
        let mut records: Vec<_> = store.records(kind).iter().collect();
        records.sort_by_key(|record| record.at());
        let cards = records
            .into_iter()
            .filter_map(|record| store.listed(record).ok());
        let in_force = |c: &ListedCard| {
            !c.located.archived && c.superseded_by.is_none() && c.card.promoted_to.is_none()
        };
        Ok(cards.filter(|card| all || in_force(card)).collect())
    }

    pub fn edit_card(&self, kind: Kind, typed: &str, edit: &CardEdit) -> Result<ListedCard> {
        let mut store = Store::write(self)?;
        let record = store.resolve(kind, typed)?;
        let mut doc = store.doc_to_edit(&record.place)?;
        let mut card = Card::read(&doc);
        let is_own_text = edit.text.is_some() && (edit.reason.is_some() || card.reason.is_empty());
        let is_trusted = is_own_text || !store.is_foreign(&record);
        for (field, new) in [
            (&mut card.text, &edit.text),
            (&mut card.reason, &edit.reason),
        ] {
            if let Some(new) = new {
                new.as_str().clone_into(field);
            }
        }
        if let Some(typed) = &edit.supersedes {
            card.supersedes = store.superseded(kind, typed, Some(&record))?;
        }
        require_text(kind, &card)?;
        card.write(&mut doc);
        if let Some(at) = &edit.at {
            self.anchor_card(kind, at, &mut doc)?;
        }
        let record = store.put(&record.place, &doc);
        if kind == Kind::Rule && is_trusted {
            store.ledger.trust(record.summary.digest.clone());
        } else if kind != Kind::Rule && !is_trusted && store.journal.writable {
            store.journal.keep_foreign(&record.summary.digest)?;
        }
        store.commit(
            &format!("edited the {} {}", kind.noun(), titled(&card.text)),
            Undo::Allowed,
        )?;
        store.listed_and_refiled(&record)
    }

    /// Removes a card's file. The journal remembers it, so `undo` and `restore` bring it back.
    pub fn remove_card(&self, kind: Kind, typed: &str) -> Result<Changed> {
        let mut store = Store::write(self)?;
        let record = store.resolve(kind, typed)?;
        store.doc_to_remove(&record)?;
        let summary = format!(
            "removed the {} {}",
            kind.noun(),
            titled(&record.summary.title)
        );
        store.set(&record.place, None);
        store.commit(&summary, Undo::Allowed)?;
        let records = vec![store.locate(&record)];
        drop(store);
        self.refile_notes_if_behind();
        Ok(Changed { summary, records })
    }

    /// Accepts the named rules, or all, as they read now. Returns those that had not been accepted.
    pub fn trust_rules(&self, typed: &[String]) -> Result<Vec<ListedCard>> {
        let mut store = Store::write(self)?;
        if !store.journal.writable {
            return Err(Error::DataReadOnly(self.env.data.clone()));
        }
        let mut rules = match typed {
            [] => store.records(Kind::Rule).to_vec(),
            named => named
                .iter()
                .map(|t| store.resolve(Kind::Rule, t))
                .collect::<Result<_>>()?,
        };
        rules.retain(|rule| store.is_foreign(rule) && !rule.summary.line.is_empty());
        for rule in &rules {
            store.ledger.trust(rule.summary.digest.clone());
        }
        store.commit("", Undo::Never)?;
        rules.iter().map(|rule| store.listed(rule)).collect()
    }

    fn anchor_card(&self, kind: Kind, at: &str, doc: &mut Doc) -> Result {
        if at.is_empty() {
            Note::erase(doc);
            return Ok(());
        }
        if !note::KINDS.contains(&kind) {
            let message = "only a note, a decision or a dead end can be about code";
            return Err(Error::Invalid(message.into()));
        }
        let pinning = self.pinning(self.site(at)?)?;
        let mut note =
            Note::read(kind, doc).unwrap_or_else(|| Note::new(kind, pinning.site.clone()));
        self.pin([(&mut note, pinning)]);
        note.write(kind, doc);
        Ok(())
    }
}

fn require_text(kind: Kind, card: &Card) -> Result {
    let missing = match kind {
        _ if card.text.is_empty() => "a text",
        Kind::DeadEnd if card.reason.is_empty() && card.created.is_some() => {
            "the reason why it failed"
        }
        _ => return Ok(()),
    };
    Err(Error::Invalid(format!(
        "the {} needs {missing}",
        kind.noun()
    )))
}

impl Store<'_> {
    /// Adds a card, unless the same one is there already: agents repeat themselves.
    pub(super) fn add_card(&mut self, new: &NewCard, goal: Option<&Record>) -> Result<Record> {
        let project = self.project;
        let shelf = match goal {
            Some(goal) if new.kind == Kind::DeadEnd && !new.private => goal.place.shelf,
            _ => project.shelf_for(new.kind, new.private),
        };
        // A goal's id spells out its title, so a shared card must not name a private one.
        let goal = goal.filter(|goal| shelf == Shelf::Private || goal.place.shelf == Shelf::Shared);
        let card = Card {
            text: new.text.as_str().to_owned(),
            reason: new.reason.as_str().to_owned(),
            goal: goal.map(|goal| goal.id().to_owned()),
            created: Some(project.now()),
            by: project.session.host.map(str::to_owned),
            supersedes: self.superseded(new.kind, &new.supersedes, None)?,
            promoted_to: None,
        };
        require_text(new.kind, &card)?;
        let digest = card.digest();
        if new.kind == Kind::Rule {
            self.ledger.trust(digest.clone());
        }
        let mut doc = record::blank();
        card.write(&mut doc);
        if let Some(at) = &new.at {
            project.anchor_card(new.kind, at, &mut doc)?;
        }
        let site = Note::read(new.kind, &doc).map(|note| note.site);
        let same = self.records(new.kind).iter().find(|old| {
            let is_alike = old.summary.digest == digest && old.summary.goal == card.goal;
            is_alike
                && old.summary.links == card.supersedes
                && (site.is_none() || old.summary.about.as_ref().map(|a| &a.site) == site.as_ref())
                && old.place.shelf == shelf
                && !old.place.archived
                && self.superseder(old).is_none()
        });
        if let Some(same) = same {
            return Ok(same.clone());
        }
        let place = self.new_place(shelf, new.kind, &card.text)?;
        Ok(self.put(&place, &doc))
    }

    fn superseded(&self, kind: Kind, typed: &[String], by: Option<&Record>) -> Result<Vec<String>> {
        if kind != Kind::Decision && !typed.is_empty() {
            return Err(Error::Invalid(
                "only a decision can supersede another".into(),
            ));
        }
        let ids = typed.iter().filter(|typed| !typed.is_empty()).map(|typed| {
            let old = self.resolve(kind, typed)?;
            // Two decisions that replace each other would leave neither in force.
            let mut chain = vec![old.id()];
            for _ in 0..self.records(kind).len() {
                let Some(id) = chain.pop() else { break };
                if by.is_some_and(|by| by.id() == id) {
                    let title = titled(&old.summary.title);
                    return Err(Error::Invalid(format!(
                        "{title} is this decision, or supersedes it"
                    )));
                }
                chain.extend(
                    self.find(kind, id)
                        .into_iter()
                        .flat_map(|r| &r.summary.links)
                        .map(String::as_str),
                );
            }
            Ok(old.id().to_owned())
        });
        ids.collect()
    }

    fn superseder(&self, record: &Record) -> Option<&Record> {
        let kind = record.place.kind;
        let mut later = self.records(kind).iter().filter(|_| kind == Kind::Decision);
        later.find(|other| other.summary.links.iter().any(|id| id == record.id()))
    }

    /// A damaged record may be removed, but not one that this release cannot understand.
    pub(super) fn doc_to_remove(&self, record: &Record) -> Result {
        match self.doc_to_edit(&record.place) {
            Err(error @ Error::Newer(_)) => Err(error),
            _ => Ok(()),
        }
    }

    /// Closes the store, and lets the per-tool hooks know of the card.
    fn listed_and_refiled(self, record: &Record) -> Result<ListedCard> {
        let (project, listed) = (self.project, self.listed(record));
        drop(self);
        project.refile_notes_if_behind();
        listed
    }

    pub(super) fn listed(&self, record: &Record) -> Result<ListedCard> {
        Ok(self.listed_as(record, &self.doc(&record.place)?))
    }

    pub(super) fn listed_as(&self, record: &Record, doc: &Doc) -> ListedCard {
        let kind = record.place.kind;
        let mut card = Card::read(doc);
        for field in [&mut card.text, &mut card.reason] {
            *field = crumbtrail_model::mask::printable(field);
        }
        ListedCard {
            located: self.locate(record),
            trusted: (kind == Kind::Rule).then(|| !self.is_foreign(record)),
            at: (record.summary.about.as_ref()).map(|about| about.site.to_string()),
            superseded_by: self.superseder(record).map(Record::reference),
            card,
        }
    }
}
