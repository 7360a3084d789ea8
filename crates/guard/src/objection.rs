//! Which content must not be committed, and why.

use std::fs;

use crumbtrail_core::git::{Git, Pending};
use crumbtrail_core::{Error, Place, Project, Result, SHELF, Shelf, files};
use crumbtrail_core::{Finding, FindingKind};
use crumbtrail_model::doc::Problem;
use crumbtrail_model::record;
use crumbtrail_model::{Doc, Kind, sensitivity, summary};

/// Whoever switches from Awesome Progress Tracker removes its guard, and may keep its folder.
const OLD_FOLDER: &str = "project-progress";
pub const GUARDED: [&str; 2] = [SHELF, OLD_FOLDER];

/// What is staged and must not be committed.
pub fn check_staged(project: &Project) -> Result<Vec<Finding>> {
    // During `git commit -a`, git's hooks are to look at a temporary index.
    let index = (project.env.var)("GIT_INDEX_FILE");
    let Some(git) = project.git().map(|git| git.with_index(index.as_deref())) else {
        let root = project.root.display();
        return Err(Error::Refused(format!("{root} is not in a git repository")));
    };
    let pending = git.pending(&GUARDED, false);
    let pending = pending.map_err(|error| Error::Refused(error.to_string()))?;
    let objections = pending.iter().map(|file| {
        staged_objection(project, git, file, || {
            written_objection(project, &file.path)
        })
    });
    Ok(objections.flatten().collect())
}

/// `written` is the objection to the work tree's file, which stands if the index has the same.
pub fn staged_objection(
    project: &Project,
    git: Git,
    file: &Pending,
    written: impl FnOnce() -> Option<Finding>,
) -> Option<Finding> {
    match (file.is_staged, file.is_dirty) {
        (false, _) => None,
        (true, false) => written(),
        (true, true) => objection_to(project, &file.path, &git.content_at("", &file.path)?),
    }
}

/// The objection to a file as it is in the work tree.
pub fn written_objection(project: &Project, path: &str) -> Option<Finding> {
    objection_to(project, path, &written_content(project, path)?)
}

/// Empty for what is no regular file, or too large to be a record.
fn written_content(project: &Project, path: &str) -> Option<Vec<u8>> {
    let file = project.root.join(path);
    let metadata = fs::symlink_metadata(&file).ok()?;
    let is_readable = metadata.is_file() && metadata.len() <= record::MAX_BYTES;
    let bytes = is_readable.then(|| fs::read(file).ok()).flatten();
    Some(bytes.unwrap_or_default())
}

/// Why a file of the shared shelf must not be committed with this content.
fn objection_to(project: &Project, path: &str, bytes: &[u8]) -> Option<Finding> {
    if path.starts_with(OLD_FOLDER) {
        let main = written_content(project, &format!("{OLD_FOLDER}/Progress.md"))?;
        let mark = sensitivity::mark(&Doc::from_bytes(&main))?.message;
        let mark = Problem::at(0, format!("is in a folder whose Progress.md {mark}"));
        return Some(Finding::in_file(FindingKind::Sensitive, path, &mark));
    }
    let on_shelf = path.strip_prefix(SHELF)?.strip_prefix('/')?;
    let doc = Doc::from_bytes(bytes);
    if let Some(secret) = summary::secrets(&doc).first() {
        return Some(Finding::in_file(FindingKind::Secret, path, secret));
    }
    // These hold no record, and the first takes the project's mark to the team.
    let name = on_shelf.rsplit('/').next()?;
    if on_shelf == files::CONFIG || name.starts_with(".git") {
        return None;
    }
    let of_project = || {
        let message = format!("is in a project that {SHELF}/config.toml marks as sensitive");
        project.is_sensitive().then(|| Problem::at(0, message))
    };
    let mark = (sensitivity::mark(&doc))
        .or_else(|| mark_of_goal(project, on_shelf, &doc))
        .or_else(of_project)?;
    Some(Finding::in_file(FindingKind::Sensitive, path, &mark))
}

/// A checkpoint or dead end is as sensitive as its goal.
fn mark_of_goal(project: &Project, on_shelf: &str, doc: &Doc) -> Option<Problem> {
    let kind = Place::parse(Shelf::Shared, on_shelf)?.kind;
    let id = record::linked_id(doc, "goal")?;
    let is_of_goal = kind.follows_goal();
    if !is_of_goal || id.contains(['/', '\\']) {
        return None;
    }
    let goal = Place::new(Shelf::Shared, Kind::Goal, &id);
    let read = |archived| project.read_record(&goal.in_archive(archived)).ok()?;
    let mark = sensitivity::mark(&Doc::from_bytes(&read(false).or_else(|| read(true))?))?;
    let message = format!("belongs to a goal that {}", mark.message);
    Some(Problem::at(doc.key_line("goal"), message))
}
