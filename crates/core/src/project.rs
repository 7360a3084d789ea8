//! Finding the project that a folder belongs to.

use std::cell::{OnceCell, RefCell};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crumbtrail_model::Kind;
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::text;
use jiff::Timestamp;

use crate::clock::Clock;
use crate::config::{Config, ConfigFile};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::git::{AskedStatus, Branches, Git, GitError, Status, Worktree};
use crate::identity::{Registration, data_by_path, data_of_repository, jujutsu_main, plain_root};
use crate::session::Session;
use crate::shelf::{Place, SHELF, Shelf, ShelfFolder};
use crate::{disk, files};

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
    /// The folders that the session's editor has open.
    pub other_roots: Vec<PathBuf>,
    pub worktree: Option<Worktree>,
    pub worktree_id: String,
    pub branch: Option<String>,
    /// Its folder in the user's data. It may not exist yet.
    pub data: PathBuf,
    pub session: Session,
    pub mode: Mode,
    /// Set for a further Jujutsu workspace: the top of the one with the repository.
    main_workspace: Option<PathBuf>,
    /// Set if its folder is gone, and only its data is left.
    gone: Option<Registration>,
    opened: Timestamp,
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
        for folder in cwd.ancestors() {
            if let Some(worktree) = Worktree::at(folder) {
                let data = data_of_repository(env, &worktree);
                return Ok(Self::new(env, folder, &cwd, data, Some(worktree)));
            }
            if let Some(main) = jujutsu_main(folder) {
                return Ok(Self::of_workspace(env, folder, &cwd, main));
            }
        }
        let root = plain_root(&cwd);
        Ok(Self::new(env, &root, &cwd, data_by_path(env, &root), None))
    }

    fn new(env: &Env, root: &Path, cwd: &Path, data: PathBuf, worktree: Option<Worktree>) -> Self {
        let worktree_id = worktree.as_ref().map(Worktree::id).unwrap_or_default();
        Self {
            env: env.clone(),
            branch: worktree.as_ref().and_then(Worktree::branch),
            session: Session::terminal(&worktree_id),
            root: root.to_owned(),
            cwd: cwd.to_owned(),
            other_roots: Vec::new(),
            worktree,
            worktree_id,
            data,
            mode: Mode::Command,
            main_workspace: None,
            gone: None,
            opened: env.now(),
            config: OnceCell::new(),
            asked_status: RefCell::new(None),
            status: OnceCell::new(),
            branches: OnceCell::new(),
        }
    }

    /// A Jujutsu workspace without a `.git` shares its data as a linked worktree does.
    fn of_workspace(env: &Env, root: &Path, cwd: &Path, main: PathBuf) -> Self {
        let data = match Worktree::at(&main) {
            Some(worktree) => data_of_repository(env, &worktree),
            None => data_by_path(env, &main),
        };
        let mut project = Self::new(env, root, cwd, data, None);
        if main != root {
            project.worktree_id =
                format!("jj-{}", text::digest(root.as_os_str().as_encoded_bytes()));
            project.session = Session::terminal(&project.worktree_id);
            project.main_workspace = Some(main);
        }
        project
    }

    /// A project whose folder is gone, or now holds another. It has its private shelf alone.
    pub(crate) fn gone(env: &Env, data: &Path, known: Registration) -> Self {
        let nowhere = data.join(files::NO_FOLDER);
        Self {
            gone: Some(known),
            ..Self::new(env, &nowhere, &nowhere, data.to_owned(), None)
        }
    }

    pub fn is_gone(&self) -> bool {
        self.gone.is_some()
    }

    /// Another project, as this session sees it from the same folder.
    pub fn beside(&self, other: Self) -> Self {
        Self {
            cwd: self.cwd.clone(),
            session: self.session.clone(),
            mode: self.mode,
            ..other
        }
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

    pub fn clock(&self) -> Clock {
        Clock {
            now: self.env.clock,
            opened: self.opened,
            data: self.data.clone(),
            may_write: self.mode != Mode::ReadOnly,
        }
    }

    pub fn name(&self) -> String {
        if let Some(known) = &self.gone {
            return known.name.clone();
        }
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

    /// Whether the repository has a shared shelf that a sparse checkout leaves out.
    pub fn is_shelf_hidden(&self) -> bool {
        let is_sparse = |it: &Worktree| it.git_folder().join("info/sparse-checkout").exists();
        let is_committed = |git: Git| {
            git.content_at("HEAD", &format!("{SHELF}/{}", files::CONFIG))
                .is_some()
        };
        self.worktree.as_ref().is_some_and(is_sparse)
            && !self.shared_shelf().join(files::CONFIG).exists()
            && self.git().is_some_and(is_committed)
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

    /// Those of `paths` that a record may name: an ignored file's name and hash are as private as it is.
    pub fn not_ignored(&self, paths: Vec<String>) -> Vec<String> {
        let is_known = |path: &String| self.status().is_some_and(|it| it.changed.contains(path));
        match self.git() {
            Some(git) if !paths.iter().all(is_known) => git.without_ignored(paths),
            _ => paths,
        }
    }

    pub fn off_switch(&self) -> PathBuf {
        self.data.join(files::OFF)
    }

    pub fn main_root(&self) -> PathBuf {
        let main = self.worktree.as_ref().and_then(Worktree::main);
        let main = main.map(|main| main.root).or(self.main_workspace.clone());
        main.unwrap_or_else(|| self.root.clone())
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
            *asked = self.git().map(AskedStatus::of);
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
        self.relative_resolved(path)
            .unwrap_or_else(|| path.display().to_string())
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
