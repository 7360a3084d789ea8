//! Finding the project that a folder belongs to.

use std::cell::{OnceCell, RefCell};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crumbtrail_model::text;
use jiff::Timestamp;

use crate::config::{self, Config};
use crate::git::{AskedStatus, Branches, Git, Status, Worktree};
use crate::{Env, Error, Result, Session, disk};

pub(crate) const SHELF: &str = ".crumbs";
/// In git's common folder. It holds the project's id.
pub(crate) const MARKER: &str = "crumbtrail-id";

/// A worktree or plain folder, as one session sees it at one moment. It remembers what git and the
/// configuration said, so open it anew for each request.
#[derive(Debug)]
pub struct Project {
    pub(crate) env: Env,
    pub(crate) root: PathBuf,
    /// The folder that it was opened from.
    pub(crate) cwd: PathBuf,
    pub(crate) worktree: Option<Worktree>,
    pub(crate) worktree_id: String,
    pub(crate) branch: Option<String>,
    /// Its folder in the user's data. It may not exist yet.
    pub(crate) data: PathBuf,
    pub(crate) session: Session,
    /// Set in a hook: whatever can be done without is given up at this moment.
    pub(crate) deadline: Option<Instant>,
    /// Set for a view that nobody waits on: it takes no lock and writes nothing.
    pub(crate) is_onlooker: bool,
    config: OnceCell<Config>,
    asked_status: RefCell<Option<AskedStatus>>,
    status: OnceCell<Option<Status>>,
    branches: OnceCell<Option<Branches>>,
}

impl Project {
    /// Opens the project that `folder` is in, acting as that worktree's terminal.
    pub fn open(env: &Env, folder: &Path) -> Result<Self> {
        Self::find(env, folder, |folder| plain_root(env, folder))
    }

    /// As [`Project::open`], but outside git `folder` itself is the top.
    pub fn open_at(env: &Env, folder: &Path) -> Result<Self> {
        Self::find(env, folder, Path::to_owned)
    }

    fn find(env: &Env, folder: &Path, plain_root: impl Fn(&Path) -> PathBuf) -> Result<Self> {
        let cwd = dunce::canonicalize(folder).map_err(Error::io("open", folder))?;
        if !cwd.is_dir() {
            return Err(Error::Invalid(format!(
                "{} is not a folder",
                folder.display()
            )));
        }
        let worktree = cwd.ancestors().find_map(Worktree::at);
        let (root, data) = match &worktree {
            Some(worktree) => (worktree.root.clone(), data_of_repository(env, worktree)),
            None => {
                let root = plain_root(&cwd);
                let data = data_by_path(env, &root);
                (root, data)
            }
        };
        let worktree_id = worktree.as_ref().map(Worktree::id).unwrap_or_default();
        Ok(Self {
            env: env.clone(),
            branch: worktree.as_ref().and_then(Worktree::branch),
            session: Session::terminal(&worktree_id),
            root,
            cwd,
            worktree,
            worktree_id,
            data,
            deadline: None,
            is_onlooker: false,
            config: OnceCell::new(),
            asked_status: RefCell::new(None),
            status: OnceCell::new(),
            branches: OnceCell::new(),
        })
    }

    pub fn acting_as(self, session: Session) -> Self {
        Self { session, ..self }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where its private shelf, trails, journal and index are.
    pub fn data_folder(&self) -> &Path {
        &self.data
    }

    pub fn now(&self) -> Timestamp {
        self.env.now()
    }

    pub fn name(&self) -> String {
        let folder = self.main_root();
        let folder = folder.file_name().unwrap_or(folder.as_os_str());
        let name = self
            .config()
            .name
            .clone()
            .filter(|name| !name.trim().is_empty());
        text::gist(
            &name.unwrap_or_else(|| folder.to_string_lossy().into()),
            100,
        )
    }

    pub fn is_initialised(&self) -> bool {
        self.config().shared.exists
    }

    pub fn is_off(&self) -> bool {
        self.off_switch().exists()
    }

    /// The most bytes that a brief may have here.
    pub fn brief_budget(&self) -> usize {
        self.config().brief_bytes
    }

    pub(crate) fn off_switch(&self) -> PathBuf {
        self.data.join("off")
    }

    pub(crate) fn main_root(&self) -> PathBuf {
        let main = self.worktree.as_ref().and_then(Worktree::main);
        main.map_or_else(|| self.root.clone(), |main| main.root)
    }

    pub(crate) fn shared_shelf(&self) -> PathBuf {
        self.root.join(SHELF)
    }

    pub(crate) fn config(&self) -> &Config {
        let read = || {
            let mut config = Config::read(&self.shared_shelf(), &self.env.data);
            if !config.shared.exists {
                config.sensitive =
                    crate::config::File::read(&self.waiting_marks(), false).has_mark();
            }
            config
        };
        self.config.get_or_init(read)
    }

    pub(crate) fn git(&self) -> Option<Git<'_>> {
        let worktree = self.worktree.as_ref()?;
        Some(Git::new(&worktree.root).until(self.deadline))
    }

    /// Whether this is a hook, and its time for what can be done without is up.
    pub(crate) fn is_late(&self) -> bool {
        self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// Lets git work out the [status](Self::status) while this process does something else.
    pub(crate) fn ask_for_status(&self) {
        if self.status.get().is_none() {
            let mut asked = self.asked_status.borrow_mut();
            *asked = asked
                .take()
                .or_else(|| AskedStatus::of(self.git()?, self.worktree.as_ref()?));
        }
    }

    pub(crate) fn status(&self) -> Option<&Status> {
        self.ask_for_status();
        let answer = || self.asked_status.take()?.wait();
        self.status.get_or_init(answer).as_ref()
    }

    pub(crate) fn branches(&self) -> Option<&Branches> {
        self.branches
            .get_or_init(|| self.git()?.branches())
            .as_ref()
    }

    /// `path`, absolute or from the folder it was opened in, as records name it: from the top, with
    /// forward slashes. `None` if it leads out of the project.
    pub(crate) fn relative(&self, path: &Path) -> Option<String> {
        self.relative_resolved(&disk::resolve(&self.cwd.join(path)))
    }

    /// As [`Project::relative`], for an absolute path without links.
    pub(crate) fn relative_resolved(&self, resolved: &Path) -> Option<String> {
        let parts = resolved.strip_prefix(&self.root).ok()?.iter();
        let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    }

    /// The file that a record names, unless that is outside the project, by `..` or by a link.
    pub(crate) fn file(&self, relative: &str) -> Option<PathBuf> {
        let path = disk::resolve(&self.root.join(relative));
        path.starts_with(&self.root).then_some(path)
    }
}

/// Whether a path from the top names something of the user's, and not git's or the shelf's.
pub(crate) fn is_work(path: &str) -> bool {
    !matches!(path.split('/').next(), Some(SHELF | ".git" | ""))
}

fn data_by_path(env: &Env, root: &Path) -> PathBuf {
    let digest = text::digest(root.as_os_str().as_encoded_bytes());
    env.projects().join(format!("path-{digest}"))
}

/// The nearest folder that is already a project, else `folder`.
fn plain_root(env: &Env, folder: &Path) -> PathBuf {
    let home = env.home.as_deref().map(disk::resolve);
    let holds_home = |above: &Path| home.as_ref().is_some_and(|home| home.starts_with(above));
    let is_project = |above: &&Path| {
        let may_own_subfolders = above.parent().is_some() && !holds_home(above);
        above.join(SHELF).join(config::FILE).exists()
            || (may_own_subfolders && data_by_path(env, above).exists())
    };
    folder.ancestors().find(is_project).unwrap_or(folder).into()
}

fn data_of_repository(env: &Env, worktree: &Worktree) -> PathBuf {
    let by_path = || {
        let main = worktree.main().map(|main| main.root);
        data_by_path(
            env,
            &disk::resolve(main.as_ref().unwrap_or(&worktree.common)),
        )
    };
    let marker = worktree.common.join(MARKER);
    let Some(id) = read_marker(&marker).or_else(|| create_marker(&marker)) else {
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

fn read_marker(path: &Path) -> Option<String> {
    let id = fs::read_to_string(path).ok()?.trim().to_owned();
    let is_id = (8..=64).contains(&id.len()) && id.bytes().all(|b| b.is_ascii_alphanumeric());
    is_id.then_some(id)
}

/// Of many processes that get here at once, all end up with the id of the first.
fn create_marker(path: &Path) -> Option<String> {
    let queue = path.with_extension("queue");
    let turn = disk::open_or_create(&queue).ok()?;
    turn.lock().ok()?;
    let id = read_marker(path).or_else(|| {
        let id = disk::random_id(16).ok()?;
        disk::replace(path, format!("{id}\n").as_bytes()).ok()?;
        Some(id)
    })?;
    // Whoever comes later finds the marker, whichever file they queue on.
    let _ = fs::remove_file(queue);
    Some(id)
}
