//! What an import brings in.

use std::collections::BTreeMap;

use crumbtrail_app::{Effect, Imported, ImportedRecord, ImportedSource};
use crumbtrail_core::Shelf;
use crumbtrail_model::Kind;
use crumbtrail_model::text;

use super::{BAD, FAINT, GOOD, NAME, NOTICE, PLAIN, Page, STRONG, View};

/// Of goals, projects and remarks. `--json` has them all.
const MAX_LISTED: usize = 20;

#[derive(serde::Serialize)]
#[serde(untagged)]
pub enum Imports {
    One(Imported),
    All { projects: Vec<Imported> },
}

impl Imports {
    pub fn all(&self) -> &[Imported] {
        match self {
            Self::One(only) => std::slice::from_ref(only),
            Self::All { projects } => projects,
        }
    }
}

impl View for Imports {
    fn write(&self, page: &mut Page) {
        for imported in self.all() {
            if matches!(self, Self::All { .. }) {
                page.heading(&imported.project);
            }
            imported.write(page);
        }
        if self.all().is_empty() {
            page.message("No earlier sessions were found.");
        }
    }
}

impl View for Imported {
    fn write(&self, page: &mut Page) {
        for source in &self.sources {
            page.line(&[
                (STRONG, source.title),
                (FAINT, &format!("  {}", source.path)),
            ]);
            write_source(source, page);
        }
        let project = &self.project;
        page.message(match (self.has_changes(), self.applied) {
            _ if self.sources.is_empty() => format!("Found nothing to import into {project}."),
            (false, _) => "There is nothing new to import.".to_owned(),
            (true, false) => {
                format!("This would be imported into {project}. The sources stay as they are.")
            }
            (true, true) => {
                format!("Imported into {project}. `crumbs` shows what the next agent gets.")
            }
        });
        for notice in &self.notices {
            page.message(notice);
        }
    }
}

fn write_source(source: &ImportedSource, page: &mut Page) {
    let mut effects: BTreeMap<Effect, Vec<String>> = BTreeMap::new();
    let mut count = |all: Vec<(Effect, usize, &'static str)>| {
        let mut counts = BTreeMap::new();
        all.into_iter()
            .for_each(|key| *counts.entry(key).or_insert(0) += 1);
        for ((effect, _, noun), count) in counts {
            effects
                .entry(effect)
                .or_default()
                .push(text::count(count, noun));
        }
    };
    let kind_of = |record: &ImportedRecord| match (record.located.kind, record.located.archived) {
        (kind, false) | (kind @ Kind::Goal, _) => (record.effect, kind as usize, kind.noun()),
        _ => (record.effect, usize::MAX, "archived record"),
    };
    count(source.records.iter().map(kind_of).collect());
    count(vec![(Effect::New, 0, "earlier version"); source.versions]);
    count(
        source
            .sessions
            .iter()
            .map(|session| (session.effect, 0, "session"))
            .collect(),
    );
    count(
        source
            .projects
            .iter()
            .map(|project| (project.effect, 0, "project"))
            .collect(),
    );
    for (effect, counts) in effects {
        let (style, label) = match effect {
            Effect::New => (GOOD, "new"),
            Effect::Updated => (GOOD, "updated"),
            Effect::SwitchedOff => (NOTICE, "switched off"),
            Effect::Unchanged => (FAINT, "already here"),
            Effect::Skipped => (NOTICE, "left out"),
        };
        page.line(&[
            (style, &format!("  {label:<14}")),
            (PLAIN, &counts.join(", ")),
        ]);
    }
    let changed = || {
        source
            .records
            .iter()
            .filter(|record| record.effect.is_change())
            .map(|record| &record.located)
    };
    let on = |shelf: Shelf| match changed().filter(|located| located.shelf == shelf).count() {
        0 => None,
        count => Some(format!("{count} {}", shelf.word())),
    };
    let shelves: Vec<_> = [Shelf::Shared, Shelf::Private]
        .into_iter()
        .filter_map(on)
        .collect();
    if !shelves.is_empty() {
        page.line(&[
            (FAINT, &format!("  {:<14}", "kept as")),
            (PLAIN, &shelves.join(", ")),
        ]);
    }
    let goals = changed().filter(|located| located.kind == Kind::Goal);
    let goals = goals.map(|goal| {
        vec![
            (NAME, goal.reference.to_string()),
            (PLAIN, text::gist(&goal.title, 60)),
        ]
    });
    page.table("    ", goals.take(MAX_LISTED));
    let projects = source
        .projects
        .iter()
        .filter(|project| project.effect.is_change());
    page.table(
        "    ",
        projects.take(MAX_LISTED).map(|project| {
            let off = if project.effect == Effect::SwitchedOff {
                "off"
            } else {
                ""
            };
            vec![
                (NAME, project.path.display().to_string()),
                (NOTICE, off.to_owned()),
            ]
        }),
    );
    for remark in source.remarks.iter().take(MAX_LISTED) {
        page.line(&[(NOTICE, "  note: "), (PLAIN, &text::one_line(remark))]);
    }
    if let Some(more @ 1..) = source.remarks.len().checked_sub(MAX_LISTED) {
        page.line(&[(FAINT, &format!("  and {more} more; --json lists them"))]);
    }
    if let Some(error) = &source.error {
        page.line(&[(BAD, "  error: "), (PLAIN, error)]);
    }
}
