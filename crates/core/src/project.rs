//! Finding the project that a folder belongs to.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{fs, io};

use crumbtrail_model::observed::Runtime;
use crumbtrail_model::record::Kind;
use crumbtrail_model::text;
use jiff::Timestamp;

use crate::config::{Config, ConfigFile};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{AskedStatus, Branches, Git, GitError, Status, Worktree};
use crate::session::Session;
use crate::shelf::{Place, SHELF, Shelf, ShelfFolder};
use crate::{disk, files};

/// In git's common folder. It holds the project's id.
pub const MARKER: &str = "crumbtrail-id";

/// Who is waiting for the answer, which decides how long to wait and whether to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// A command or an MCP call. It waits for locks, and does all of its work.
    Command,
    /// A hook, inside an agent's tool call. It skips optional work once `deadline` has passed.
    Hook { deadline: Instant },
    /// The dashboard, or work in the background. It takes no lock and updates no cache, so it never
    /// holds up a hook. It may see another process's operation half done.
    ReadOnly,
}

/// A worktree or plain folder, as one session sees it at one moment. It remembers what git and the
/// configuration said, so open it anew for each request.
#[derive(Debug)]
pub struct Project {
    pub env: Env,
    pub root: PathBuf,
    /// The folder that it was opened from.
    pub cwd: PathBuf,
    pub worktree: Option<Worktree>,
    pub worktree_id: String,
    pub branch: Option<String>,
    /// Its folder in the user's data. It may not exist yet.
    pub data: PathBuf,
    pub session: Session,
    pub mode: Mode,
    config: OnceCell<Config>,
    asked_status: RefCell<Option<AskedStatus>>,
    status: OnceCell<Option<Result<Status, GitError>>>,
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
            mode: Mode::Command,
            config: OnceCell::new(),
            asked_status: RefCell::new(None),
            status: OnceCell::new(),
            branches: OnceCell::new(),
        })
    }

    pub fn acting_as(self, session: Session) -> Self {
        Self { session, ..self }
    }

    pub fn in_mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    /// It acts as a session that has done nothing yet, so its brief is the next agent's.
    pub fn read_only(self) -> Self {
        let session = Session::new("read-only", None, Runtime::default());
        self.in_mode(Mode::ReadOnly).acting_as(session)
    }

    /// The same for all of its worktrees, and after a move.
    pub fn id(&self) -> String {
        let folder = self.data.file_name().unwrap_or_default();
        folder.to_string_lossy().into_owned()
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

    /// Whether the settings mark all of this project's records as sensitive.
    pub fn is_sensitive(&self) -> bool {
        self.config().sensitive
    }

    /// The most bytes that a brief may have here.
    pub fn brief_budget(&self) -> usize {
        self.config().brief_bytes
    }

    pub fn off_switch(&self) -> PathBuf {
        self.data.join(files::OFF)
    }

    pub fn main_root(&self) -> PathBuf {
        let main = self.worktree.as_ref().and_then(Worktree::main);
        main.map_or_else(|| self.root.clone(), |main| main.root)
    }

    pub fn shared_shelf(&self) -> PathBuf {
        self.root.join(SHELF)
    }

    pub fn config(&self) -> &Config {
        let read = || {
            let mut config = Config::read(&self.shared_shelf(), &self.env.data);
            if !config.shared.exists {
                config.sensitive =
                    ConfigFile::read(&self.data.join(files::MARKS), false).has_mark();
            }
            config
        };
        self.config.get_or_init(read)
    }

    pub fn git(&self) -> Option<Git<'_>> {
        let worktree = self.worktree.as_ref()?;
        Some(Git::new(&worktree.root).until(self.deadline()))
    }

    pub fn deadline(&self) -> Option<Instant> {
        match self.mode {
            Mode::Hook { deadline } => Some(deadline),
            Mode::Command | Mode::ReadOnly => None,
        }
    }

    /// Whether this is a hook whose deadline has passed.
    pub fn is_late(&self) -> bool {
        self.deadline().is_some_and(|end| Instant::now() >= end)
    }

    /// Lets git work out the [status](Self::status) while this process does something else.
    pub fn ask_for_status(&self) {
        let mut asked = self.asked_status.borrow_mut();
        if self.status.get().is_none() && asked.is_none() {
            let in_git = self.git().zip(self.worktree.as_ref());
            *asked = in_git.map(|(git, worktree)| AskedStatus::of(git, worktree));
        }
    }

    /// `None` outside git.
    pub fn try_status(&self) -> Option<&Result<Status, GitError>> {
        self.ask_for_status();
        let answer = || self.asked_status.take().map(AskedStatus::wait);
        self.status.get_or_init(answer).as_ref()
    }

    /// `None` outside git, or if git failed.
    pub fn status(&self) -> Option<&Status> {
        self.try_status()?.as_ref().ok()
    }

    pub fn branches(&self) -> Option<&Branches> {
        self.branches
            .get_or_init(|| self.git()?.branches())
            .as_ref()
    }

    /// `path`, absolute or from the folder it was opened in, as records name it: from the top, with
    /// forward slashes. `None` if it leads out of the project.
    pub fn relative(&self, path: &Path) -> Option<String> {
        self.relative_resolved(&disk::resolve(&self.cwd.join(path)))
    }

    /// As [`Project::relative`], for an absolute path without links.
    pub fn relative_resolved(&self, resolved: &Path) -> Option<String> {
        let parts = resolved.strip_prefix(&self.root).ok()?.iter();
        let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
        Some(parts.join("/"))
    }

    /// `path` as messages give it: from the top, if it is in the project.
    pub fn shorten(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.root).unwrap_or(path);
        short.display().to_string()
    }

    /// Keeps what a killed writer leaves behind out of `git status`.
    pub fn ignore_temporary_files(&self) -> io::Result<()> {
        disk::ensure_line(&self.shared_shelf().join(".gitignore"), "*.tmp")
    }

    /// The file that a record names, unless that is outside the project, by `..` or by a link.
    pub fn file(&self, relative: &str) -> Option<PathBuf> {
        let path = disk::resolve(&self.root.join(relative));
        path.starts_with(&self.root).then_some(path)
    }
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
        above.join(SHELF).join(files::CONFIG).exists()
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

impl Project {
    pub fn shelf(&self, shelf: Shelf) -> ShelfFolder {
        match shelf {
            Shelf::Shared => {
                ShelfFolder::shared(&self.root, &self.worktree_id, self.branch.clone())
            }
            Shelf::Private => ShelfFolder {
                shelf,
                root: self.data.join(files::PRIVATE_SHELF),
                key: ShelfFolder::PRIVATE.to_owned(),
                branch: self.branch.clone(),
            },
        }
    }

    /// This worktree's two.
    pub fn shelves(&self) -> [ShelfFolder; 2] {
        [Shelf::Private, Shelf::Shared].map(|shelf| self.shelf(shelf))
    }

    /// The shelf that a new record goes on. In a container that mounts the repository read-only,
    /// that is the private one.
    pub fn shelf_for(&self, kind: Kind, private: bool) -> Shelf {
        let private = private || (kind == Kind::Goal && self.config().private_plans);
        if self.is_initialised() && !private && !disk::is_read_only_mount(&self.root) {
            Shelf::Shared
        } else {
            Shelf::Private
        }
    }

    /// A record's file as people are told it: from the project's top if it is shared.
    pub fn display(&self, place: &Place) -> String {
        match place.shelf {
            Shelf::Shared => format!("{SHELF}/{}", place.path()),
            Shelf::Private => self.path_of(place).display().to_string(),
        }
    }

    pub fn path_of(&self, place: &Place) -> PathBuf {
        self.shelf(place.shelf).root.join(place.path())
    }

    pub fn read_record(&self, place: &Place) -> Result<Option<Vec<u8>>> {
        let read = self.shelf(place.shelf).read(place);
        read.map_err(Error::io("read", &self.path_of(place)))
    }
}
