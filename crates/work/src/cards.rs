//! Rules, ideas, decisions and dead ends.

use crumbtrail_core::{Changed, Located, Record, Store, Superseded, Undo, titled};
use crumbtrail_core::{Error, Project, Result, Shelf};
use crumbtrail_model::note::Note;
use crumbtrail_model::record;
use crumbtrail_model::{Card, Doc, Kind, Ref, Text};
use crumbtrail_notes::{pin_notes, prepare_pin, site_named};
use serde::Serialize;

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

pub fn add_card(project: &Project, new: &NewCard) -> Result<ListedCard> {
    let mut store = Store::open_to_write(project)?;
    let goal = match &new.goal {
        Some(typed) => Some(store.resolve(Kind::Goal, typed)?),
        None if new.kind.properties().names_own_goal => store.own_goal().cloned(),
        None => None,
    };
    let record = queue_card(&mut store, new, goal.as_ref())?;
    crumbtrail_notes::commit(
        &mut store,
        &format!("added the {} {}", new.kind.noun(), titled(&new.text)),
        Undo::Allowed,
    )?;
    listed_card(&store, &record)
}

/// The cards of a kind, oldest first. Unless `all` are asked for, only those in force.
pub fn list_cards(project: &Project, kind: Kind, all: bool) -> Result<Vec<ListedCard>> {
    let store = Store::open(project)?;
    let mut records: Vec<_> = store.records(kind).iter().collect();
    records.sort_by_key(|record| record.at());
    let cards = records
        .into_iter()
        .filter_map(|record| listed_card(&store, record).ok());
    let in_force = |c: &ListedCard| {
        !c.located.archived && c.superseded_by.is_none() && c.card.promoted_to.is_none()
    };
    Ok(cards.filter(|card| all || in_force(card)).collect())
}

pub fn edit_card(
    project: &Project,
    kind: Kind,
    typed: &str,
    edit: &CardEdit,
) -> Result<ListedCard> {
    let mut store = Store::open_to_write(project)?;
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
        card.supersedes = ids_to_supersede(&store, kind, typed, Some(&record))?;
    }
    require_text(kind, &card)?;
    card.write(&mut doc);
    if let Some(at) = &edit.at {
        anchor_card(project, kind, at, &mut doc)?;
    }
    let record = store.put(&record.place, &doc);
    if kind == Kind::Rule && is_trusted {
        store.sessions.trust(record.summary.digest.clone());
    } else if kind != Kind::Rule && !is_trusted && store.journal.writable {
        store.journal.keep_foreign(&record.summary.digest)?;
    }
    crumbtrail_notes::commit(
        &mut store,
        &format!("edited the {} {}", kind.noun(), titled(&card.text)),
        Undo::Allowed,
    )?;
    listed_card(&store, &record)
}

/// Removes a card's file. The journal remembers it, so `undo` and `restore` bring it back.
pub fn remove_card(project: &Project, kind: Kind, typed: &str) -> Result<Changed> {
    let mut store = Store::open_to_write(project)?;
    let record = store.resolve(kind, typed)?;
    store.check_removable(&record)?;
    let summary = format!(
        "removed the {} {}",
        kind.noun(),
        titled(&record.summary.title)
    );
    store.set(&record.place, None);
    crumbtrail_notes::commit(&mut store, &summary, Undo::Allowed)?;
    let records = vec![store.locate(&record)];
    Ok(Changed { summary, records })
}

/// Accepts the named rules, or all, as they read now. Returns those that had not been accepted.
pub fn trust_rules(project: &Project, typed: &[String]) -> Result<Vec<ListedCard>> {
    let mut store = Store::open_to_write(project)?;
    store.require_journal()?;
    let mut rules = match typed {
        [] => store.records(Kind::Rule).to_vec(),
        named => named
            .iter()
            .map(|t| store.resolve(Kind::Rule, t))
            .collect::<Result<_>>()?,
    };
    rules.retain(|rule| store.is_foreign(rule) && !rule.summary.line.is_empty());
    for rule in &rules {
        store.sessions.trust(rule.summary.digest.clone());
    }
    store.commit("", Undo::Never)?;
    crumbtrail_core::losses::settle_journal(project);
    rules.iter().map(|rule| listed_card(&store, rule)).collect()
}

fn anchor_card(project: &Project, kind: Kind, at: &str, doc: &mut Doc) -> Result {
    if at.is_empty() {
        Note::erase(doc);
        return Ok(());
    }
    if !kind.can_be_about_code() {
        let message = "only a note, a decision or a dead end can be about code";
        return Err(Error::Invalid(message.into()));
    }
    let pinning = prepare_pin(project, site_named(project, at)?)?;
    let mut note = Note::read(kind, doc).unwrap_or_else(|| Note::new(kind, pinning.site.clone()));
    pin_notes(project, [(&mut note, pinning)]);
    note.write(kind, doc);
    Ok(())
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

/// Adds a card, unless the same one is there already: agents repeat themselves.
pub fn queue_card(store: &mut Store, new: &NewCard, goal: Option<&Record>) -> Result<Record> {
    let project = store.project;
    let shelf = match goal {
        Some(goal) if new.kind.follows_goal() && !new.private => goal.place.shelf,
        // It is as sensitive as its goal, and would lose the link that says so on the shared shelf.
        Some(goal) if store.sensitive().covers(goal) => Shelf::Private,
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
        supersedes: ids_to_supersede(store, new.kind, &new.supersedes, None)?,
        promoted_to: None,
    };
    require_text(new.kind, &card)?;
    let digest = card.digest();
    if new.kind == Kind::Rule {
        store.sessions.trust(digest.clone());
    }
    let mut doc = record::blank();
    card.write(&mut doc);
    if let Some(at) = &new.at {
        anchor_card(project, new.kind, at, &mut doc)?;
    }
    let site = Note::read(new.kind, &doc).map(|note| note.site);
    let superseded = Superseded::by_any_of(store.records(new.kind));
    let same = store.records(new.kind).iter().find(|old| {
        let is_alike = old.summary.digest == digest && old.summary.goal == card.goal;
        is_alike
            && old.summary.links == card.supersedes
            && (site.is_none() || old.summary.about.as_ref().map(|a| &a.site) == site.as_ref())
            && old.place.shelf == shelf
            && !old.place.archived
            && !superseded.contains(&old.place)
    });
    if let Some(same) = same {
        return Ok(same.clone());
    }
    let place = store.new_place(shelf, new.kind, &card.text)?;
    Ok(store.put(&place, &doc))
}

fn ids_to_supersede(
    store: &Store,
    kind: Kind,
    typed: &[String],
    by: Option<&Record>,
) -> Result<Vec<String>> {
    if kind != Kind::Decision && !typed.is_empty() {
        return Err(Error::Invalid(
            "only a decision can supersede another".into(),
        ));
    }
    let ids = typed.iter().filter(|typed| !typed.is_empty()).map(|typed| {
        let old = store.resolve(kind, typed)?;
        // Two decisions that replace each other would leave neither in force.
        let mut chain = vec![old.id()];
        for _ in 0..store.records(kind).len() {
            let Some(id) = chain.pop() else { break };
            if by.is_some_and(|by| by.id() == id) {
                let title = titled(&old.summary.title);
                return Err(Error::Invalid(format!(
                    "{title} is this decision, or supersedes it"
                )));
            }
            chain.extend(
                store
                    .find(kind, id)
                    .into_iter()
                    .flat_map(|r| &r.summary.links)
                    .map(String::as_str),
            );
        }
        Ok(old.id().to_owned())
    });
    ids.collect()
}

pub fn listed_card(store: &Store, record: &Record) -> Result<ListedCard> {
    Ok(listed_as(store, record, &store.doc(&record.place)?))
}

pub fn listed_as(store: &Store, record: &Record, doc: &Doc) -> ListedCard {
    let kind = record.place.kind;
    let mut card = Card::read(doc);
    for field in [&mut card.text, &mut card.reason] {
        *field = crumbtrail_model::mask::printable(field);
    }
    ListedCard {
        located: store.locate(record),
        trusted: (kind == Kind::Rule).then(|| !store.is_foreign(record)),
        at: (record.summary.about.as_ref()).map(|about| about.site.to_string()),
        superseded_by: Superseded::by_any_of(store.records(kind))
            .successor_of(&record.place)
            .map(Record::reference),
        card,
    }
}
