//! Which data folder belongs to a project's folder.
//!
//! A repository carries its id in git's folder, so it keeps its data when it is moved. A plain
//! folder is known by its path.

use std::fs;
use std::path::{Path, PathBuf};

use crumbtrail_model::text;
use serde::{Deserialize, Serialize};

use crate::env::Env;
use crate::error::Result;
use crate::git::{Git, Worktree};
use crate::shelf::SHELF;
use crate::{disk, files};

/// In git's common folder. It holds the project's id.
pub const MARKER: &str = "crumbtrail-id";
const FORMAT: u32 = 1;

/// Where a project's data folder says that the project is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Registration {
    format: u32,
    pub name: String,
    pub path: PathBuf,
    /// Any commit of the repository, by which a new clone is known again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    /// Digests of its `origin`, whose address may hold a token, and of that address's last part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<[String; 2]>,
}

impl Registration {
    pub(crate) fn read(data: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(data.join(files::REGISTRATION)).ok()?).ok()
    }

    pub fn all(env: &Env) -> Vec<(PathBuf, Self)> {
        let folders = fs::read_dir(env.projects()).into_iter().flatten().flatten();
        folders
            .filter_map(|data| Some((data.path(), Self::read(&data.path())?)))
            .collect()
    }

    /// Asks git only until the repository has a commit.
    pub(crate) fn write(data: &Path, name: &str, path: PathBuf, git: Option<Git>) -> Result {
        let old = Self::read(data);
        let (commit, origin) = match (&old, git) {
            (Some(old), _) if old.format > FORMAT => return Ok(()),
            (Some(old), _) if old.commit.is_some() => (old.commit.clone(), old.origin.clone()),
            (_, Some(git)) => (git.commit_named("HEAD"), origin_of(git)),
            (_, None) => (None, None),
        };
        let new = Self {
            format: FORMAT,
            name: name.to_owned(),
            path,
            commit,
            origin,
        };
        if old.is_some_and(|old| old == new) {
            return Ok(());
        }
        let json =
            serde_json::to_vec(&new).map_err(|error| crate::Error::Invalid(error.to_string()))?;
        disk::replace(&data.join(files::REGISTRATION), &json)
    }

    /// The same repository may be cloned from a fork, or by another protocol. Two that were made from
    /// one template share a commit, but not their name.
    fn is_of(&self, git: Git) -> bool {
        match self.origin.as_ref().zip(origin_of(git)) {
            Some(([old, _], [new, _])) if *old == new => true,
            Some(([_, old], [_, new])) if *old != new => false,
            _ => self.shares_history(git),
        }
    }

    fn shares_history(&self, git: Git) -> bool {
        (self.commit.as_ref()).is_some_and(|commit| git.commit_named(commit).is_some())
    }
}

fn origin_of(git: Git) -> Option<[String; 2]> {
    let address = git.config("remote.origin.url")?;
    let name = address
        .trim_end_matches('/')
        .rsplit(['/', ':', '\\'])
        .next()?;
    Some([&address, name.trim_end_matches(".git")].map(text::digest))
}

/// The top of the Jujutsu workspace that holds the repository, if `folder` is the top of any.
pub fn jujutsu_main(folder: &Path) -> Option<PathBuf> {
    let link = folder.join(".jj/repo");
    if fs::metadata(&link).ok()?.is_dir() {
        return Some(folder.to_owned());
    }
    let repository = folder
        .join(".jj")
        .join(fs::read_to_string(link).ok()?.trim());
    Some(
        dunce::canonicalize(repository)
            .ok()?
            .ancestors()
            .nth(2)?
            .to_owned(),
    )
}

pub fn data_by_path(env: &Env, root: &Path) -> PathBuf {
    let digest = text::digest(root.as_os_str().as_encoded_bytes());
    env.projects().join(format!("path-{digest}"))
}

/// The nearest folder that is already a project, else `folder`.
pub fn plain_root(env: &Env, folder: &Path) -> PathBuf {
    let home = env.home.as_deref().map(disk::resolve);
    let holds_home = |above: &Path| home.as_ref().is_some_and(|home| home.starts_with(above));
    let is_project = |above: &&Path| {
        let may_own_subfolders = above.parent().is_some() && !holds_home(above);
        above.join(SHELF).join(files::CONFIG).exists()
            || (may_own_subfolders && data_by_path(env, above).exists())
    };
    folder.ancestors().find(is_project).unwrap_or(folder).into()
}

pub fn data_of_repository(env: &Env, worktree: &Worktree) -> PathBuf {
    let path = || {
        disk::resolve(
            &worktree
                .main()
                .map_or(worktree.common.clone(), |main| main.root),
        )
    };
    let by_path = || data_by_path(env, &path());
    let marker = worktree.common.join(MARKER);
    let new_id = || id_for_clone(env, &path(), Git::new(&worktree.root));
    let Some(id) = read_marker(&marker).or_else(|| create_marker(&marker, new_id)) else {
        return by_path();
    };
    let data = env.projects().join(id);
    if !data.exists() {
        // What was kept under the path, before git or before the marker, moves in.
        let earlier = by_path();
        if fs::rename(&earlier, &data).is_err() && earlier.exists() {
            return earlier;
        }
    }
    data
}

/// The id of the repository that was at this path before it was deleted and cloned again, or a new one.
fn id_for_clone(env: &Env, path: &Path, git: Git) -> Option<String> {
    let mut earlier = Registration::all(env);
    earlier.retain(|(_, known)| known.path == path);
    let id_of = |data: &Path| Some(data.file_name()?.to_str()?.to_owned()).filter(|id| is_id(id));
    let mut same = earlier.iter().filter(|(_, known)| known.is_of(git));
    if let Some(id) = same.find_map(|(data, _)| id_of(data)) {
        return Some(id);
    }
    let id = disk::random_id(16).ok()?;
    // Where it may be the same repository after all, staying off is the safe guess.
    let was_off = |(data, known): &(PathBuf, Registration)| {
        (known.commit.is_none() || known.shares_history(git))
            && id_of(data).is_some()
            && data.join(files::OFF).exists()
    };
    if earlier.iter().any(was_off) {
        let data = env.projects().join(&id);
        disk::create_private_dir(&data).ok()?;
        disk::replace(&data.join(files::OFF), b"").ok()?;
    }
    Some(id)
}

fn is_id(id: &str) -> bool {
    (8..=64).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_alphanumeric())
}

fn read_marker(path: &Path) -> Option<String> {
    let id = fs::read_to_string(path).ok()?.trim().to_owned();
    is_id(&id).then_some(id)
}

/// Of many processes that get here at once, all end up with the id of the first.
fn create_marker(path: &Path, new_id: impl FnOnce() -> Option<String>) -> Option<String> {
    let queue = path.with_extension("queue");
    let turn = disk::open_or_create(&queue).ok()?;
    turn.lock().ok()?;
    let id = read_marker(path).or_else(|| {
        let id = new_id()?;
        disk::replace(path, format!("{id}\n").as_bytes()).ok()?;
        Some(id)
    })?;
    // Whoever comes later finds the marker, whichever file they queue on.
    let _ = fs::remove_file(queue);
    Some(id)
}
