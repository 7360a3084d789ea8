//! The items that are neither goals, tasks nor detours. Each becomes a card, and so keeps a ref.

use crumbtrail_model::doc::Mark;
use crumbtrail_model::{Card, Kind};

use super::items::{self, Item, Page};
use super::{Folder, Owner, card_id, old_ref};
use crate::{Draft, Result};

/// A section whose items become cards.
struct List {
    section: &'static str,
    /// The letter that its ids start with.
    prefix: char,
    kind: Kind,
    /// Put before an item's words, where the kind of card does not say what it is.
    label: &'static str,
    /// What `[ ]`, `[/]`, `[-]` and `[x]` mean. The last two send a card to the archive.
    states: [&'static str; 4],
}

impl List {
    const fn of(section: &'static str, prefix: char, kind: Kind) -> Self {
        Self {
            section,
            prefix,
            kind,
            label: "",
            states: ["", "", "dropped", "done"],
        }
    }

    const fn to_attend(
        section: &'static str,
        prefix: char,
        label: &'static str,
        states: [&'static str; 4],
    ) -> Self {
        Self {
            label,
            states,
            ..Self::of(section, prefix, Kind::Idea)
        }
    }
}

const HAND_TESTS: &str = "Hand tests";

const LISTS: [List; 7] = [
    List::of("Ideas", 'i', Kind::Idea),
    List::of("Standing Instructions", 's', Kind::Rule),
    List::of("Decisions", 'c', Kind::Decision),
    List::to_attend("Notes", 'n', "", ["open", "open", "dropped", "resolved"]),
    List::to_attend(
        HAND_TESTS,
        'h',
        "Hand test: ",
        ["untried", "failed", "skipped", "works"],
    ),
    List::to_attend(
        "Messages",
        'm',
        "Message: ",
        ["unread", "read", "dropped", "answered"],
    ),
    List::to_attend(
        "Questions",
        'q',
        "Question: ",
        ["open", "open", "withdrawn", "answered"],
    ),
];

impl Folder {
    /// Takes the cards from the file called `name`, and keeps what is left of it.
    pub(super) fn cards(&mut self, mut page: Page, owner: &Owner, name: &str) {
        for list in &LISTS {
            self.list(&mut page, list, owner);
        }
        let rest = page.rest();
        if !rest.is_empty() {
            let file = name
                .split('/')
                .next()
                .unwrap_or_default()
                .trim_end_matches(".md");
            let id = format!(
                "{}{}",
                self.scope,
                card_id(&owner.name, &format!("rest-of-{file}"))
            );
            let draft = Draft::kept(id, &format!("More from {name}"), &rest, &self.roadmap);
            self.add(draft, owner);
        }
    }

    pub(super) fn wishes(&mut self, mut page: Page, owner: &Owner) {
        self.list(&mut page, &List::of("Wishlist", 'w', Kind::Idea), owner);
        self.cards(page, owner, "wishlist.md");
    }

    /// The project's background, as a note that an agent gets with the first file that it reads.
    pub(super) fn context(&mut self) -> Result<()> {
        let Some((path, text)) = self.take("context.md")? else {
            return Ok(());
        };
        let card = Card {
            text: Page::parse(&text).rest(),
            ..Card::default()
        };
        if !card.text.is_empty() {
            let id = format!("{}progressor-context", self.scope);
            let owner = self.owner("context", None, &path);
            self.add(Draft::card(Kind::Note, id, &card, &path), &owner);
        }
        Ok(())
    }

    fn list(&mut self, page: &mut Page, list: &List, owner: &Owner) {
        let mut items = page.take_items(list.section, |item| !item.text.is_empty());
        items::number(&mut items, list.prefix);
        // Rules are given in the order of their age, and the unbreakable ones come first.
        let is_hard = |(key, value): &(String, String)| {
            key == "hard" && matches!(&*value.to_lowercase(), "yes" | "true")
        };
        items.sort_by_key(|item| !item.details.iter().any(is_hard));
        for item in items {
            let draft = self.card(item, list, owner);
            self.add(draft, owner);
        }
    }

    fn card(&self, mut item: Item, list: &List, owner: &Owner) -> Draft {
        let promoted = item
            .details
            .iter()
            .position(|(key, to)| key == "promoted to" && old_ref(to).is_some());
        let mut promoted_to = promoted.and_then(|at| old_ref(&item.details.remove(at).1));
        if let Some(target) = &mut promoted_to {
            target.id.insert_str(0, &self.scope);
        }
        let mark = item.mark.unwrap_or(Mark::Pending);
        let state = list.states[mark as usize];
        let mut lines = vec![format!("{}{}", list.label, item.text)];
        // Only a hand test's state is a result, which its words do not give.
        lines.extend((list.section == HAND_TESTS).then(|| format!("- result: {state}")));
        lines.extend(item.below());
        item.details.retain(|(key, value)| {
            match key.as_str() {
                "note" => lines.push(value.clone()),
                "choice" | "answer" | "reply" => lines.push(format!("- {key}: {value}")),
                _ => return true,
            }
            false
        });
        let card = Card {
            text: lines.join("\n"),
            goal: owner.goal.clone(),
            created: if list.kind != Kind::Rule {
                item.added()
            } else {
                None
            },
            promoted_to,
            ..Card::default()
        };
        let id = card_id(&owner.name, item.id.as_deref().unwrap_or_default());
        let mut draft = Draft::card(
            list.kind,
            format!("{}{id}", self.scope),
            &card,
            &self.roadmap,
        );
        // A ticked rule or decision is still in force.
        draft.archived = mark == Mark::Dropped || (mark == Mark::Done && list.kind == Kind::Idea);
        draft.keep("state", state);
        item.details
            .iter()
            .for_each(|(key, value)| draft.keep(key, value));
        draft
    }
}
