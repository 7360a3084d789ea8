//! `.progressor/`, Progressor's roadmap and plans. Goals, tasks and detours keep their ids.

mod cards;
mod items;
mod plan;

use std::path::{Path, PathBuf};

use crumbtrail_model::doc::Mark;
use crumbtrail_model::record::Alias;
use crumbtrail_model::{Kind, Ref, Status, text};

use items::{Item, Page};

use crate::{Draft, Error, Format, GOAL_LAYOUT, ImportBatch, Marks, OUTCOME, Result, Target};
use crate::{file, is_safe_id, record_of, time};

const MAIN: &str = "roadmap.md";
/// What refs call the roadmap, in the place of a goal.
const ROADMAP: &str = "roadmap";

pub(crate) const FORMAT: Format = Format {
    name: "progressor",
    title: "Progressor",
    names: &[".progressor"],
    elsewhere: |user| {
        Vec::from_iter(
            user.path_in("PROGRESSOR_ROOT")
                .map(|root| root.join(".progressor")),
        )
    },
    recognises: |probe| {
        let is_named = FORMAT.names(probe.path);
        let main = file::child(probe.path, MAIN);
        main.is_some() && (is_named || file::child(probe.path, "goals").is_some())
    },
    read,
};

/// The parts of `progressor://goal` or `progressor://goal/item`.
fn old_ref(typed: &str) -> Option<Ref> {
    let (scheme, rest) = typed.split_once("://")?;
    Ref::typed(scheme)
        .id
        .eq_ignore_ascii_case("progressor")
        .then(|| Ref::typed(rest))
}

/// What a Progressor ref may name after an import, the likeliest first. Empty for any other text.
pub fn aliases(typed: &str) -> Vec<Alias> {
    let Some(Ref { id, item }) = old_ref(typed) else {
        return Vec::new();
    };
    let Some(item) = item else {
        return vec![Alias::Goal(id)];
    };
    let card = Alias::Card(card_id(&id, &item));
    if id == ROADMAP {
        vec![card, Alias::Goal(item)]
    } else {
        vec![card, Alias::Item { goal: id, item }]
    }
}

/// How the id of the card ends that an item other than a task or detour has become.
fn card_id(owner: &str, item: &str) -> String {
    format!("progressor-{owner}-{item}")
}

/// The folder being read.
struct Folder {
    scope: String,
    roadmap: PathBuf,
    /// The files that are yet to be read, with their names.
    unread: Vec<(String, PathBuf)>,
    batch: ImportBatch,
}

/// The roadmap or a goal, as what the items of one file belong to.
struct Owner {
    /// As refs name it.
    name: String,
    /// The id of its record, if it is a goal.
    goal: Option<String>,
    files: Vec<PathBuf>,
    /// Set for what the tool itself keeps out of git.
    marks: Marks,
}

const TALK: Marks = Marks {
    sensitive: false,
    uncommitted: true,
};

fn read(path: &Path, target: &Target) -> Result<ImportBatch> {
    let mut folder = Folder {
        scope: target.scope(path),
        roadmap: path.join(MAIN),
        unread: file::below(path)?,
        batch: ImportBatch::default(),
    };
    let main = folder.take(MAIN)?;
    let (roadmap, text) = main.ok_or_else(|| Error::new(path, format!("it has no {MAIN}")))?;
    folder.roadmap = roadmap;
    let mut page = Page::parse(&text);
    let mut goals = page.take_items("Goals", |item| item.mark.is_some());
    name_goals(&mut goals);
    for (goal, order) in goals.into_iter().zip(1..) {
        folder.goal(goal, order)?;
    }
    let owner = folder.owner(ROADMAP, None, &folder.roadmap);
    folder.cards(page, &owner, MAIN);
    folder.extras()?;
    let mut batch = folder.batch;
    // Since release 1.0 a new plan hides itself from git, also where there is no repository yet.
    let ignored = file::ignore_rules(path);
    if ignored.lines().any(|rule| rule.trim() == "*") {
        batch
            .drafts
            .iter_mut()
            .for_each(|draft| draft.private = true);
    }
    Ok(batch)
}

/// Leaves each goal's bare title as its text, and gives it the id that the tool would.
fn name_goals(goals: &mut [Item]) {
    for nth in 0..goals.len() {
        let link = goals[nth]
            .text
            .strip_prefix('[')
            .and_then(|rest| rest.rsplit_once("]("));
        if let Some((title, _)) = link.filter(|(_, file)| file.ends_with(')')) {
            goals[nth].text = title.replace("\\[", "[").replace("\\]", "]");
        }
        if goals[nth].id.as_deref().is_some_and(is_safe_id) {
            continue;
        }
        let title = goals[nth].text.to_lowercase();
        let words: Vec<_> = title
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|w| !w.is_empty())
            .collect();
        let slug = format!("{:.48}", words.join("-"));
        let slug = Some(slug.trim_end_matches('-'))
            .filter(|slug| !slug.is_empty())
            .unwrap_or("goal");
        let mut ids = [slug.to_owned()]
            .into_iter()
            .chain((2..).map(|n| format!("{slug}-{n}")));
        let id =
            ids.find(|id| id != ROADMAP && goals.iter().all(|other| other.id.as_ref() != Some(id)));
        goals[nth].id = id;
    }
}

impl Folder {
    fn take(&mut self, name: &str) -> Result<Option<(PathBuf, String)>> {
        let at = self
            .unread
            .iter()
            .position(|(own, _)| own.eq_ignore_ascii_case(name));
        let taken = at.map(|at| self.unread.remove(at));
        taken
            .map(|(_, path)| file::markdown(&path).map(|text| (path, text)))
            .transpose()
    }

    fn owner(&self, name: &str, goal: Option<String>, file: &Path) -> Owner {
        Owner {
            name: name.to_owned(),
            goal,
            files: vec![self.roadmap.clone(), file.to_owned()],
            marks: Marks::default(),
        }
    }

    fn add(&mut self, mut draft: Draft, owner: &Owner) -> String {
        draft.files.clone_from(&owner.files);
        draft.mark(owner.marks);
        self.batch.push(draft)
    }

    fn goal(&mut self, mut item: Item, order: usize) -> Result<()> {
        let name = item.id.clone().unwrap_or_default();
        let plan_name = format!("goals/{name}.md");
        let (path, text) = self
            .take(&plan_name)?
            .unwrap_or((self.roadmap.clone(), String::new()));
        let mut page = Page::parse(&text);
        let doc = record_of(&plan::body(&item.text, &mut page));
        let mut draft = Draft::new(Kind::Goal, format!("{}{name}", self.scope), doc, &path);
        draft.doubt = (text.trim().is_empty()).then(|| format!("{plan_name} is empty or missing"));
        // A process id means nothing here, so no claim is carried over.
        let is_claimed = item.details.iter().any(|(key, _)| key == "claimed by");
        let status = match item.mark {
            Some(Mark::Done) => Status::Done,
            Some(Mark::Dropped) => Status::Dropped,
            mark if is_claimed || mark == Some(Mark::InProgress) => Status::Paused,
            _ => Status::Planned,
        };
        draft.in_hand = is_claimed && status.is_open();
        draft.doc.set("status", status.word());
        draft
            .doc
            .set("reason", &item.take("reason").unwrap_or_default());
        draft.doc.set(
            "created",
            &item.added().map(text::stamp).unwrap_or_default(),
        );
        draft.doc.set("order", &order.to_string());
        let outcome: Vec<_> = item
            .take("outcome")
            .into_iter()
            .chain(item.below())
            .collect();
        draft
            .doc
            .set_section(OUTCOME, &outcome.join("\n\n"), GOAL_LAYOUT);
        item.details
            .iter()
            .for_each(|(key, value)| draft.keep(key, value));

        let mut owner = self.owner(&name, None, &path);
        owner.goal = Some(self.add(draft, &owner));
        self.cards(page, &owner, &plan_name);
        self.talk(&name, owner)
    }

    fn talk(&mut self, name: &str, mut owner: Owner) -> Result<()> {
        let name = format!("talk/{name}.md");
        if let Some((_, text)) = self.take(&name)? {
            owner.marks = TALK;
            self.cards(Page::parse(&text), &owner, &name);
        }
        Ok(())
    }

    /// Whatever is neither the roadmap nor belongs to one of its goals.
    fn extras(&mut self) -> Result<()> {
        self.context()?;
        if let Some((path, text)) = self.take("wishlist.md")? {
            let owner = self.owner("wishlist", None, &path);
            self.wishes(Page::parse(&text), &owner);
        }
        self.talk("_project", self.owner("project", None, &self.roadmap))?;
        for (name, path) in std::mem::take(&mut self.unread) {
            let mut owner = self.owner(&name, None, &path);
            if ["talk/", "pictures/"]
                .iter()
                .any(|top| name.to_lowercase().starts_with(top))
            {
                owner.marks = TALK;
            }
            if name.starts_with("goals/") {
                self.batch.remarks.push(format!(
                    "{name} has no goal on the roadmap, so it is in the archive"
                ));
            }
            let scope = format!("{}progressor", self.scope);
            if let Some(draft) = file::unknown(&mut self.batch, &scope, &name, &path) {
                self.add(draft, &owner);
            }
        }
        Ok(())
    }
}

impl Item {
    /// The time in a detail like `added: 2026-11-10T08:00:00Z by AI`.
    fn added(&self) -> Option<jiff::Timestamp> {
        let (_, added) = self
            .details
            .iter()
            .find(|(key, _)| key == "added" || key == "sent" || key == "asked")?;
        time::leading(added).map(|(at, _)| at)
    }
}
