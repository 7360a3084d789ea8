//! Projects as an onlooker sees them: someone who watches the work and must not disturb it.
//!
//! An onlooker's [`Project`] takes no lock and writes nothing, so it never holds up a hook and never
//! mistakes its own reading for a change. The price is that it may catch an operation half-way; the
//! rest of that operation changes the [`Project::stamp`], and it looks again.

use std::collections::BTreeSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crumbtrail_model::observed::Runtime;
use crumbtrail_model::text;
use toml_edit::Item;

use super::projects::Registration;
use super::{NoteFilter, ProjectStatus};
use crate::git::Worktree;
use crate::project::SHELF;
use crate::store::JOURNAL_FILE;
use crate::{Env, Project, Result, Session, Shelf, config, disk};

/// A shelf's deepest files are `archive/<kind>/<id>.md`.
const SHELF_DEPTH: usize = 3;

/// A known project, open for an onlooker.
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
            project: project.for_onlooker(),
        })
    };
    let mut all: Vec<_> = (Registration::all(env).into_iter().filter_map(open)).collect();
    all.sort_by_cached_key(|watched| (watched.name.to_lowercase(), watched.id.clone()));
    all
}

/// Whether the user's configuration lets MCP servers serve the dashboard. A repository has no say.
pub fn serves_dashboard(env: &Env) -> bool {
    let mut user = config::File::read(&env.config_file(), true);
    let chosen = user.value("dashboard", "true or false", Item::as_bool);
    // If the file may have said no and cannot be understood, no it is.
    chosen.unwrap_or(user.problems.is_empty())
}

impl Project {
    /// It acts as a session that has done nothing yet, so its brief is the next agent's.
    pub(crate) fn for_onlooker(mut self) -> Self {
        self.is_onlooker = true;
        self.acting_as(Session::new("onlooker", None, Runtime::default()))
    }

    pub fn id(&self) -> String {
        let folder = self.data.file_name().unwrap_or_default();
        folder.to_string_lossy().into_owned()
    }

    /// The worktree that it was opened in.
    pub fn checkout(&self) -> Checkout {
        Checkout {
            key: checkout_key(&self.worktree_id),
            branch: self.branch.clone(),
            root: self.root.clone(),
        }
    }

    /// Its worktrees, the main one first. A folder without git has none.
    pub fn checkouts(&self) -> Vec<Checkout> {
        let all = self.worktree.iter().flat_map(Worktree::all);
        let checkout = |worktree: Worktree| Checkout {
            key: checkout_key(&worktree.id()),
            branch: worktree.branch(),
            root: worktree.root,
        };
        all.map(checkout).collect()
    }

    /// The same project, for an onlooker in the worktree with this [`Checkout::key`].
    pub fn look_into(&self, key: &str) -> Option<Self> {
        let mut all = self.checkouts().into_iter();
        let checkout = all.find(|checkout| checkout.key.as_deref() == Some(key))?;
        let project = Self::open_at(&self.env, &checkout.root).ok()?;
        (project.data == self.data).then(|| project.for_onlooker())
    }

    /// Its line in [`super::list_projects`].
    pub fn overview(&self) -> Result<ProjectStatus> {
        let mut status = ProjectStatus {
            name: self.name(),
            path: self.root.clone(),
            ..ProjectStatus::default()
        };
        self.describe(&mut status)?;
        Ok(status)
    }

    /// Where the file that a record names is, if that is in the project and exists.
    pub fn existing_file(&self, named: &str) -> Option<PathBuf> {
        self.file(named).filter(|path| path.exists())
    }

    /// A number that changes with any record, claim, trail, switch or branch. It costs an `lstat`
    /// for each file and opens none of the records.
    pub fn stamp(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.stamp_of_records().hash(&mut hasher);
        stamp_tree(&self.data.join("trails"), 1, &mut hasher);
        hasher.finish()
    }

    /// As [`Project::stamp`], without the trails, which change with every tool call of an agent.
    pub fn stamp_of_records(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for shelf in self.shelf_folders() {
            stamp_tree(&shelf, SHELF_DEPTH, &mut hasher);
        }
        // The index is left out: it says nothing that the files do not.
        for file in [self.data.join(JOURNAL_FILE), self.off_switch()] {
            stamp_tree(&file, 0, &mut hasher);
        }
        for worktree in self.worktree.iter().flat_map(Worktree::all) {
            worktree.branch().hash(&mut hasher);
            stamp_tree(&worktree.git_folder().join("logs/HEAD"), 0, &mut hasher);
        }
        hasher.finish()
    }

    /// A stamp of the files that notes are on, and the folders that hold them.
    pub fn annotated_code(&self) -> (u64, BTreeSet<PathBuf>) {
        let notes = self.notes(&NoteFilter::default()).unwrap_or_default();
        let (mut hasher, mut folders) = (DefaultHasher::new(), BTreeSet::new());
        for file in notes.iter().filter_map(|note| self.file(&note.path)) {
            stamp_tree(&file, 0, &mut hasher);
            folders.extend(
                file.ancestors()
                    .find(|above| above.is_dir())
                    .map(Path::to_owned),
            );
        }
        (hasher.finish(), folders)
    }

    /// The folders outside the user's data in which something stirs when the [`Project::stamp`]
    /// changes, each with whether its subfolders count.
    pub fn folders_to_watch(&self) -> Vec<(PathBuf, bool)> {
        let shared = self.roots().into_iter().map(|root| match root.join(SHELF) {
            shelf if shelf.is_dir() && !shelf.is_symlink() => (shelf, true),
            // A checkout or a hand may yet make one.
            _ => (root, false),
        });
        let worktrees = self.worktree.iter().flat_map(Worktree::all);
        let git = worktrees.map(|worktree| (worktree.git_folder().to_owned(), false));
        shared.chain(git).collect()
    }

    fn roots(&self) -> Vec<PathBuf> {
        match self.checkouts() {
            all if all.is_empty() => vec![self.root.clone()],
            all => all.into_iter().map(|checkout| checkout.root).collect(),
        }
    }

    fn shelf_folders(&self) -> impl Iterator<Item = PathBuf> {
        let shared = self.roots().into_iter().map(|root| root.join(SHELF));
        shared.chain([self.shelf(Shelf::Private).root])
    }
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
        return (path, disk::stamp(&metadata)).hash(hasher);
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
