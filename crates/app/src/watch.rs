//! Projects as the dashboard watches them: read-only, with a stamp that tells when to look again.
//!
//! A read-only [`Project`] may see an operation half done. The rest of that operation changes the
//! [`change_stamp`], so the dashboard reads it again.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crumbtrail_core::config::ConfigFile;
use crumbtrail_core::git::Worktree;
use crumbtrail_core::registry::Registration;
use crumbtrail_core::stamp::Stamp;
use crumbtrail_core::{Env, Project, Result, SHELF, Shelf, files};
use crumbtrail_model::text;
use crumbtrail_notes::{NoteFilter, list_notes};
use toml_edit::Item;

use crate::projects::{ProjectStatus, describe_project};

/// A shelf's deepest files are `archive/<kind>/<id>.md`.
const SHELF_DEPTH: usize = 3;

/// A known project, open read-only.
#[derive(Debug)]
pub struct Watched {
    /// The same for all of its worktrees, and after a move.
    pub id: String,
    pub name: String,
    pub project: Project,
}

/// One worktree of a project.
#[derive(Clone, Debug)]
pub struct Checkout {
    /// `None` for the main worktree.
    pub key: Option<String>,
    pub branch: Option<String>,
    pub root: PathBuf,
}

/// Every known project that is in its place and switched on, by name.
pub fn watched_projects(env: &Env) -> Vec<Watched> {
    let open = |(data, known): (PathBuf, Registration)| {
        let project = known.open(env, &data).filter(|p| !p.is_off())?;
        Some(Watched {
            id: project.id(),
            name: known.name,
            project: project.read_only(),
        })
    };
    let mut all: Vec<_> = (Registration::all(env).into_iter().filter_map(open)).collect();
    all.sort_by_cached_key(|watched| (watched.name.to_lowercase(), watched.id.clone()));
    all
}

/// Whether the user's configuration lets MCP servers serve the dashboard. A repository has no say.
pub fn serves_dashboard(env: &Env) -> bool {
    let mut user = ConfigFile::read(&env.config_file(), true);
    let chosen = user.value("dashboard", "true or false", Item::as_bool);
    // If the file may have said no and cannot be understood, no it is.
    chosen.unwrap_or(user.problems.is_empty())
}

/// The worktree that it was opened in.
pub fn current_checkout(project: &Project) -> Checkout {
    Checkout {
        key: checkout_key(&project.worktree_id),
        branch: project.branch.clone(),
        root: project.root.clone(),
    }
}

/// Its worktrees, the main one first. A folder without git has none.
pub fn all_checkouts(project: &Project) -> Vec<Checkout> {
    let all = project.worktree.iter().flat_map(Worktree::all);
    let checkout = |worktree: Worktree| Checkout {
        key: checkout_key(&worktree.id()),
        branch: worktree.branch(),
        root: worktree.root,
    };
    all.map(checkout).collect()
}

/// The same project, read-only, in the worktree with this [`Checkout::key`].
pub fn look_into(project: &Project, key: &str) -> Option<Project> {
    let mut all = all_checkouts(project).into_iter();
    let checkout = all.find(|checkout| checkout.key.as_deref() == Some(key))?;
    let there = Project::open_at(&project.env, &checkout.root).ok()?;
    (there.data == project.data).then(|| there.read_only())
}

/// Its line in [`list_projects`].
pub fn overview(project: &Project) -> Result<ProjectStatus> {
    let mut status = ProjectStatus {
        name: project.name(),
        path: project.root.clone(),
        ..ProjectStatus::default()
    };
    describe_project(project, &mut status)?;
    Ok(status)
}

/// Where the file that a record names is, if that is in the project and exists.
pub fn existing_file(project: &Project, named: &str) -> Option<PathBuf> {
    project.file(named).filter(|path| path.exists())
}

/// A number that changes with any record, claim, trail, switch or branch. It costs an `lstat`
/// for each file and opens none of the records.
pub fn change_stamp(project: &Project) -> u64 {
    let mut hasher = DefaultHasher::new();
    stamp_of_records(project).hash(&mut hasher);
    stamp_tree(&project.data.join(files::TRAILS), 1, &mut hasher);
    hasher.finish()
}

/// As [`change_stamp`], without the trails, which change with every tool call of an agent.
pub fn stamp_of_records(project: &Project) -> u64 {
    let mut hasher = DefaultHasher::new();
    for shelf in shelf_folders(project) {
        stamp_tree(&shelf, SHELF_DEPTH, &mut hasher);
    }
    // The index is left out: it says nothing that the files do not.
    for file in [project.data.join(files::JOURNAL), project.off_switch()] {
        stamp_tree(&file, 0, &mut hasher);
    }
    for worktree in project.worktree.iter().flat_map(Worktree::all) {
        worktree.branch().hash(&mut hasher);
        stamp_tree(&worktree.git_folder().join("logs/HEAD"), 0, &mut hasher);
    }
    hasher.finish()
}

/// A stamp of the files that notes are on, and the folders that hold them.
pub fn annotated_code(project: &Project) -> (u64, BTreeSet<PathBuf>) {
    let notes = list_notes(project, &NoteFilter::default()).unwrap_or_default();
    let (mut hasher, mut folders) = (DefaultHasher::new(), BTreeSet::new());
    for file in notes.iter().filter_map(|note| project.file(&note.path)) {
        stamp_tree(&file, 0, &mut hasher);
        folders.extend(
            file.ancestors()
                .find(|above| above.is_dir())
                .map(Path::to_owned),
        );
    }
    (hasher.finish(), folders)
}

/// The folders outside the user's data in which something stirs when the [`change_stamp`]
/// changes, each with whether its subfolders count.
pub fn folders_to_watch(project: &Project) -> Vec<(PathBuf, bool)> {
    let shared = worktree_roots(project)
        .into_iter()
        .map(|root| match root.join(SHELF) {
            shelf if shelf.is_dir() && !shelf.is_symlink() => (shelf, true),
            // A checkout or a hand may yet make one.
            _ => (root, false),
        });
    let worktrees = project.worktree.iter().flat_map(Worktree::all);
    let git = worktrees.map(|worktree| (worktree.git_folder().to_owned(), false));
    shared.chain(git).collect()
}

fn worktree_roots(project: &Project) -> Vec<PathBuf> {
    match all_checkouts(project) {
        all if all.is_empty() => vec![project.root.clone()],
        all => all.into_iter().map(|checkout| checkout.root).collect(),
    }
}

fn shelf_folders(project: &Project) -> impl Iterator<Item = PathBuf> {
    let shared = worktree_roots(project)
        .into_iter()
        .map(|root| root.join(SHELF));
    shared.chain([project.shelf(Shelf::Private).root])
}

fn checkout_key(worktree_id: &str) -> Option<String> {
    (!worktree_id.is_empty()).then(|| format!("{:.8}", text::digest(worktree_id)))
}

/// Links are not followed, and hidden files (locks, an editor's swap files) do not count.
fn stamp_tree(path: &Path, depth: usize, hasher: &mut DefaultHasher) {
    let Ok(metadata) = fs::symlink_metadata(path) else {
        return;
    };
    if !metadata.is_dir() {
        return (path, Stamp::of(&metadata)).hash(hasher);
    }
    let Some(depth) = depth.checked_sub(1) else {
        return;
    };
    for entry in fs::read_dir(path).into_iter().flatten().flatten() {
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            stamp_tree(&entry.path(), depth, hasher);
        }
    }
}
