//! Projects as the dashboard watches them: read-only, with a stamp that tells when to look again.
//!
//! A read-only [`Project`] may see an operation half done. The rest of that operation changes the
//! [`change_stamp`], so the dashboard reads it again.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crumbtrail_core::config::ConfigFile;
use crumbtrail_core::git::Worktree;
use crumbtrail_core::registry::Registration;
use crumbtrail_core::stamp::Stamp;
use crumbtrail_core::{Env, Project, Result, SHELF, Shelf, Store, files};
use crumbtrail_model::doc::Problem;
use crumbtrail_model::{Kind, text};
use crumbtrail_notes::{NoteVerify, verify_notes};
use toml_edit::Item;

/// A shelf's deepest files are `archive/<kind>/<id>.md`.
const SHELF_DEPTH: usize = 3;

/// A known project, open read-only.
#[derive(Debug)]
pub struct Watched {
    /// The same for all of its worktrees, and after a move.
    pub id: String,
    /// Where two share a name, with the folder that tells them apart: `api (work)`.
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
    all.sort_by_cached_key(|it| (it.name.to_lowercase(), it.project.root.clone()));
    for namesakes in all.chunk_by_mut(|a, b| text::same_words(&a.name, &b.name)) {
        let roots: Vec<_> = namesakes.iter().map(|it| it.project.root.clone()).collect();
        for watched in namesakes.iter_mut().filter(|_| roots.len() > 1) {
            let folder = telling_folder(&watched.project.root, &roots);
            watched.name = format!("{} ({})", watched.name, folder.display());
        }
    }
    all
}

/// The innermost folder's name that is in `root` and in none of the others, or else all of `root`.
fn telling_folder<'p>(root: &'p Path, all: &[PathBuf]) -> &'p Path {
    let others = || all.iter().filter(|other| *other != root);
    let mut names = root.iter().rev();
    let own = names.find(|name| !others().any(|other| other.iter().any(|it| it == *name)));
    own.map_or(root, Path::new)
}

/// Why a project is not among the [`watched_projects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    NothingRecorded,
    Off,
    FolderGone,
}

pub fn absence_of(env: &Env, id: &str) -> Absence {
    let mut all = Registration::all(env).into_iter();
    match all.find(|(data, _)| data.file_name().is_some_and(|name| name == id)) {
        Some((data, known)) if known.open(env, &data).is_some() => Absence::Off,
        Some(_) => Absence::FolderGone,
        None => Absence::NothingRecorded,
    }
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

/// What is wrong with the files of one kind of record, by id.
pub fn problems_of(project: &Project, kind: Kind) -> Result<HashMap<String, Vec<Problem>>> {
    let store = Store::open(project)?;
    let records = store.records(kind).iter();
    let damaged = records.filter(|record| !record.summary.problems.is_empty());
    let problems = damaged.map(|it| (it.id().to_owned(), it.summary.problems.clone()));
    Ok(problems.collect())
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

/// A stamp of the files that notes, decisions and dead ends are on, and the folders that hold them.
pub fn annotated_code(project: &Project) -> (u64, BTreeSet<PathBuf>) {
    let notes = verify_notes(project, &NoteVerify::default()).map_or(Vec::new(), |it| it.notes);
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
