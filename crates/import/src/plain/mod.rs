//! Plain Markdown: hand-over files, plans and agents' memories, in the places where people keep them.
//!
//! These files have no fixed format, so [`work`] takes what it recognises and may miss some. Each
//! file is therefore also kept whole, as a note. An id comes from a file's path and not from its
//! title, because these files are rewritten all the time.

mod checklist;
mod outline;
mod work;

use std::collections::HashMap;
use std::path::Path;

use crumbtrail_model::{Ref, text};

use crate::file::{self, Probe};
use crate::page::Page;
use crate::{Format, ImportBatch, Result, Target, id_for};
use work::{Purpose, Work};

/// Any file that the user names.
pub(crate) const ANY_FILE: Format = Format {
    name: "markdown",
    title: "Markdown",
    names: &[],
    elsewhere: |_| Vec::new(),
    recognises: |_| false,
    read: |path, target| read_file(path, target, Purpose::Unknown, &[]),
};

pub(crate) const HAND_OVER: Format = Format {
    title: "Hand-over file",
    names: &[
        "HANDOFF.md",
        "HANDOVER.md",
        "docs/HANDOFF.md",
        "docs/HANDOVER.md",
        ".claude/HANDOFF.md",
    ],
    read: |path, target| read_file(path, target, Purpose::HandOver, &[]),
    ..ANY_FILE
};

pub(crate) const TASK_PLAN: Format = Format {
    title: "Planning with Files",
    names: &["task_plan.md", ".planning/*/task_plan.md"],
    read: |path, target| read_file(path, target, Purpose::Plan, &["findings.md", "progress.md"]),
    ..ANY_FILE
};

pub(crate) const SPEC_KIT: Format = Format {
    title: "Spec Kit",
    names: &["specs/*/tasks.md"],
    read: |path, target| read_file(path, target, Purpose::Checklist, &[]),
    ..ANY_FILE
};

pub(crate) const MEMORY_BANK: Format = Format {
    title: "Memory Bank",
    names: &["memory-bank"],
    recognises: |probe| {
        let has = |name: &&str| file::child(probe.path, name).is_some();
        MEMORY_BANK.names(probe.path) && BANK_WORK.iter().chain(&[BANK_BRIEF]).any(has)
    },
    read: read_memory_bank,
    ..ANY_FILE
};

pub(crate) const MEMORY: Format = Format {
    title: "Agent memory",
    names: &[MEMORY_INDEX, ".claude/MEMORY.md", ".claude/memory"],
    recognises: is_memory_folder,
    read: read_memory,
    ..ANY_FILE
};

/// The files of a memory bank that say where the work stands, the most current first.
const BANK_WORK: [&str; 3] = ["activeContext.md", "tasks.md", "progress.md"];
const BANK_BRIEF: &str = "projectbrief.md";
const MEMORY_INDEX: &str = "MEMORY.md";

/// `siblings` are the files beside it that belong to it.
fn read_file(
    path: &Path,
    target: &Target,
    purpose: Purpose,
    siblings: &[&str],
) -> Result<ImportBatch> {
    let (mut batch, page) = (ImportBatch::default(), Page::read(path)?);
    if page.is_empty() {
        return Ok(batch);
    }
    let (id, name) = (id_of(path, target), target.name_of(path));
    let work = Work {
        id: &id,
        name: &name,
        purpose,
        pages: &[&page],
        original: &note_id(&id, path),
    };
    let mut notes = vec![page.archived(note_id(&id, path), &name)];
    let folder = path.parent().unwrap_or(path);
    for path in siblings.iter().filter_map(|name| file::child(folder, name)) {
        let name = target.name_of(&path);
        if let Some(sibling) = Page::read_optional(&path, &name, &mut batch) {
            let mut note = sibling.archived(note_id(&id, &path), &name);
            page.protect(&mut note);
            notes.push(note);
        }
    }
    work.add_to(&mut batch, notes);
    Ok(batch)
}

fn read_memory_bank(path: &Path, target: &Target) -> Result<ImportBatch> {
    let (mut batch, id) = (ImportBatch::default(), id_of(path, target));
    let (mut work, mut notes) = (Vec::new(), Vec::new());
    for (name, path) in file::markdown_below(path)? {
        let own_id = note_id(&id, Path::new(&name));
        let rank = BANK_WORK
            .iter()
            .position(|it| it.eq_ignore_ascii_case(&name));
        let page = match rank {
            Some(_) => Some(Page::read(&path)?).filter(|page| !page.is_empty()),
            None => Page::read_optional(&path, &name, &mut batch),
        };
        let Some(page) = page else { continue };
        notes.push(if name.eq_ignore_ascii_case(BANK_BRIEF) {
            page.project_note(own_id.clone())
        } else {
            page.archived(own_id.clone(), &target.name_of(&path))
        });
        work.extend(rank.map(|rank| (rank, own_id, page)));
    }
    work.sort_by_key(|&(rank, ..)| rank);
    if let Some((_, original, _)) = work.first() {
        let work = Work {
            id: &id,
            name: &target.name_of(path),
            purpose: Purpose::HandOver,
            pages: &work.iter().map(|(.., page)| page).collect::<Vec<_>>(),
            original,
        };
        work.add_to(&mut batch, std::mem::take(&mut notes));
    }
    for note in notes {
        batch.push(note);
    }
    Ok(batch)
}

fn is_memory_folder(probe: &Probe) -> bool {
    probe.path.ends_with("memory") && file::child(probe.path, MEMORY_INDEX).is_some()
}

/// Claude Code gives the index to every session, and lets it look up the topics beside the index.
/// So the index becomes a note that agents get, and its links lead to the topics' archived notes.
fn read_memory(path: &Path, target: &Target) -> Result<ImportBatch> {
    let mut batch = ImportBatch::default();
    let is_personal = !path.starts_with(&target.root);
    let id = if is_personal {
        "personal-memory".to_owned()
    } else {
        id_of(path, target)
    };
    let index = file::child(path, MEMORY_INDEX).unwrap_or(path.to_owned());
    let mut links = HashMap::new();
    if path.is_dir() {
        let topics = file::markdown_below(path)?.into_iter();
        for (name, path) in topics.filter(|(name, path)| *path != index && !name.contains('/')) {
            if let Some(page) = Page::read_optional(&path, &name, &mut batch) {
                let own_id = batch.push(page.archived(note_id(&id, &path), &name));
                links.insert(name, Ref::to(&own_id).to_string());
            }
        }
    }
    let mut index = Page::read(&index)?;
    if !index.is_empty() {
        index.text = with_links(&index.text, &links);
        batch.push(index.project_note(id));
    }
    for draft in &mut batch.drafts {
        draft.private |= is_personal;
    }
    Ok(batch)
}

/// Replaces the targets of Markdown links.
fn with_links(text: &str, links: &HashMap<String, String>) -> String {
    let relinked = |part: &str| {
        let (target, rest) = part.split_once(')')?;
        let new = links.get(target.trim_start_matches("./"))?;
        Some(format!("{new}){rest}"))
    };
    let parts = text.split("](");
    let parts = parts.map(|part| relinked(part).unwrap_or_else(|| part.to_owned()));
    parts.collect::<Vec<_>>().join("](")
}

/// `handoff` for `HANDOFF.md`, and `docs-handoff` for `docs/HANDOFF.md`.
fn id_of(path: &Path, target: &Target) -> String {
    let stem = file::clean(&path.file_stem().unwrap_or_default().to_string_lossy());
    let name = match text::slug(&stem) {
        slug if slug.len() == stem.len() => slug,
        _ => id_for(&stem, &stem),
    };
    format!("{}{name}", target.scope(path))
}

/// The id of the note that keeps one of a source's files.
fn note_id(source: &str, file: &Path) -> String {
    let name = file::clean(&file.file_name().unwrap_or_default().to_string_lossy());
    id_for(&name, &format!("{source} {name}"))
}
