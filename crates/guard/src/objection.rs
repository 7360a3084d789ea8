//! Which content must not be committed, and why.

use std::cell::OnceCell;
use std::fs;

use crumbtrail_core::git::{Git, GitError, Pending};
use crumbtrail_core::{Error, Place, Project, Result, SHELF, Shelf, files};
use crumbtrail_core::{Finding, FindingKind, Record, Sensitive, Store};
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
    let (judge, mut findings) = (Judge::new(project), Vec::new());

    for file in git.pending(&GUARDED, false)? {
        let written = || judge.written(&file.path);
        findings.extend(judge.staged(git, &file, written)?);
    }
    Ok(findings)
}

/// Judges the files of one worktree. It reads the other records only once a file needs that.
pub struct Judge<'p> {
    project: &'p Project,
    sensitive: OnceCell<Sensitive>,
}

impl<'p> Judge<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self {
            project,
            sensitive: OnceCell::new(),
        }
    }

    /// `written` is the objection to the work tree's file, which stands if the index has the same.
    pub fn staged(
        &self,
        git: Git,
        file: &Pending,
        written: impl FnOnce() -> Option<Finding>,
    ) -> Result<Option<Finding>, GitError> {
        Ok(match (file.is_staged, file.is_dirty) {
            (false, _) => None,
            (true, false) => written(),
            (true, true) => self.objection(&file.path, &git.try_content_at("", &file.path)?),
        })
    }

    /// The objection to a file as it is in the work tree.
    pub fn written(&self, path: &str) -> Option<Finding> {
        self.objection(path, &self.content(path)?)
    }

    /// The objections to all that the work tree holds, committed or not. It needs no git.
    pub fn all_written(&self) -> Vec<Finding> {
        let mut findings = Vec::from_iter(self.written(&format!("{OLD_FOLDER}/Progress.md")));
        if let Ok(store) = Store::open(self.project) {
            let sensitive = self.sensitive.get_or_init(|| store.sensitive());
            let is_suspect = |it: &&Record| sensitive.covers(it) || !it.summary.secrets.is_empty();
            let shared = store
                .all_records()
                .filter(|it| it.place.shelf == Shelf::Shared);
            let paths = shared
                .filter(is_suspect)
                .map(|it| self.project.display(&it.place));
            findings.extend(paths.filter_map(|path| self.written(&path)));
            // One that has just been made private may still be staged.
            for record in store
                .all_records()
                .filter(|it| it.place.shelf == Shelf::Private)
            {
                let path = self.project.display(&record.place.on(Shelf::Shared));
                let mark = sensitive.reason(record);
                findings.extend(
                    mark.map(|mark| Finding::in_file(FindingKind::Sensitive, &path, &mark)),
                );
            }
        }
        findings
    }

    /// Empty for what is no regular file, or too large to be a record.
    fn content(&self, path: &str) -> Option<Vec<u8>> {
        let file = self.project.root.join(path);
        let metadata = fs::symlink_metadata(&file).ok()?;
        let is_readable = metadata.is_file() && metadata.len() <= record::MAX_BYTES;
        let bytes = is_readable.then(|| fs::read(file).ok()).flatten();
        Some(bytes.unwrap_or_default())
    }

    /// Why a file of the shared shelf must not be committed with this content.
    fn objection(&self, path: &str, bytes: &[u8]) -> Option<Finding> {
        if path.starts_with(OLD_FOLDER) {
            let main = self.content(&format!("{OLD_FOLDER}/Progress.md"))?;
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
        let goal = match Place::parse(Shelf::Shared, on_shelf) {
            Some(place) if place.kind == Kind::Goal => Some(place.id().to_owned()),
            _ => record::linked_id(&doc, "goal"),
        };
        let inherited = || {
            let read = || match Store::open(self.project) {
                Ok(store) => store.sensitive(),
                Err(_) => Sensitive::among(self.project, []),
            };
            let mut mark = self
                .sensitive
                .get_or_init(read)
                .inherited(goal.as_deref())?;
            mark.line = doc.key_line("goal") + 1;
            Some(mark)
        };
        let mark = sensitivity::mark(&doc).or_else(inherited)?;
        Some(Finding::in_file(FindingKind::Sensitive, path, &mark))
    }
}
