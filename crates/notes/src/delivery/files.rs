//! Which of the project's files a tool call is about.

use std::path::{Path, PathBuf};

use crumbtrail_core::{Project, disk, is_work};
use crumbtrail_hosts::{ShellCall, Tool};
use crumbtrail_model::shell;
use crumbtrail_sessions::projects_holding;

/// A call that names more files than this is not about any one of them.
pub const MAX_FILES: usize = 64;

/// One call of a tool, as a hook reports it.
#[derive(Clone, Copy)]
pub struct ToolCall<'a> {
    /// The project that has the session's trail.
    pub home: &'a Project,
    /// The project whose notes are looked at.
    pub project: &'a Project,
    pub tool: &'a Tool,
    /// Of its command, if the tool is a shell.
    pub analysis: &'a shell::Analysis,
    /// Empty for the main agent. A subagent has its own context, so it is told the notes too.
    pub subagent: &'a str,
}

/// Absolute paths, without links.
#[derive(Default)]
pub struct Files {
    pub read: Vec<PathBuf>,
    /// For a command or an MCP tool, those that it names and so may edit.
    pub edited: Vec<PathBuf>,
    /// The files and folders that a command has deleted.
    pub removed: Vec<PathBuf>,
    /// A command may have renamed files, or replaced them through git.
    pub were_moved: bool,
}

impl Files {
    /// Reads are told of afterwards, so they are left out.
    pub fn before(hook: &ToolCall) -> Self {
        let edited = match hook.tool {
            Tool::Edit(paths) | Tool::Mcp(paths) => resolved(hook.home, paths),
            Tool::Shell(call) => named(hook.home, call, hook.analysis),
            _ => Vec::new(),
        };
        Self {
            edited,
            ..Self::default()
        }
    }

    pub fn after(hook: &ToolCall) -> Self {
        let (project, analysis) = (hook.home, hook.analysis);
        let read = match hook.tool {
            Tool::Read(paths) | Tool::Mcp(paths) => resolved(project, paths),
            Tool::Shell(call) => read_by(project, call, analysis),
            _ => Vec::new(),
        };
        let were_moved = !analysis.read_only && (analysis.moves_head || analysis.renames);
        Self {
            read,
            removed: match hook.tool {
                Tool::Shell(call) => removed_by(project, call, analysis),
                _ => Vec::new(),
            },
            were_moved,
            ..Self::before(hook)
        }
    }

    /// The projects other than `home` that hold some of them.
    pub fn other_projects(&self, home: &Project) -> Vec<Project> {
        projects_holding(
            home,
            &[&self.edited[..], &self.read, &self.removed].concat(),
        )
    }
}

fn read_by(project: &Project, call: &ShellCall, analysis: &shell::Analysis) -> Vec<PathBuf> {
    let start = call.dir.clone().unwrap_or_default();
    let mut read: Vec<_> = analysis.reads.iter().map(|path| start.join(path)).collect();
    let patterns = analysis.read_patterns.iter();
    read.extend(patterns.flat_map(|pattern| expanded(project, &start, pattern)));
    if analysis.searches {
        read.extend(found_by_search(call, analysis));
    }
    let mut read = resolved(project, read);
    read.retain(|path| path.exists());
    read
}

fn removed_by(project: &Project, call: &ShellCall, analysis: &shell::Analysis) -> Vec<PathBuf> {
    let start = call.dir.clone().unwrap_or_default();
    let mut removed = resolved(project, analysis.removes.iter().map(|it| start.join(it)));
    removed.retain(|path| !path.exists());
    removed
}

fn resolved(project: &Project, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    let mut all = Vec::new();
    for path in paths.into_iter().take(MAX_FILES) {
        let spelled = PathBuf::from(path.as_ref().to_string_lossy().replace('\\', "/"));
        let path = if cfg!(windows) {
            path.as_ref()
        } else {
            &spelled
        };
        let path = disk::resolve(&project.cwd.join(path));
        if !all.contains(&path) {
            all.push(path);
        }
    }
    all
}

/// Those of `paths` that are in `project`, as its notes name them.
pub fn within(project: &Project, paths: &[PathBuf]) -> Vec<String> {
    let own = paths
        .iter()
        .filter_map(|path| project.relative_resolved(path));
    own.filter(|path| is_work(path)).collect()
}

/// The folder that a command is in after its last `cd`.
fn last_folder(call: &ShellCall, analysis: &shell::Analysis) -> PathBuf {
    (call.dir.clone().unwrap_or_default()).join(&analysis.last_folder)
}

/// What looks like a file's name in a command that may write.
fn named(project: &Project, call: &ShellCall, analysis: &shell::Analysis) -> Vec<PathBuf> {
    if analysis.read_only || analysis.only_ours {
        return Vec::new();
    }
    let folder = last_folder(call, analysis);
    let paths = shell::mentioned_paths(&call.command);
    resolved(
        project,
        paths.flat_map(|word| {
            if word.contains('*') {
                expanded(project, &folder, word)
            } else {
                vec![folder.join(word)]
            }
        }),
    )
}

fn expanded(project: &Project, folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let paths = disk::expand(&project.cwd.join(folder), pattern);
    paths.iter().map(|path| folder.join(path)).collect()
}

/// The files that start lines of a search's output, as in `src/cart.rs:12:`.
fn found_by_search(call: &ShellCall, analysis: &shell::Analysis) -> Vec<PathBuf> {
    let starts = call
        .output
        .lines()
        .take(1000)
        .filter_map(|line| line.split_once(':'));
    let is_path = |start: &&str| start.contains(['.', '/']) && !start.contains(char::is_whitespace);
    let mut names: Vec<_> = starts.map(|(start, _)| start).filter(is_path).collect();
    names.dedup();
    let folder = last_folder(call, analysis);
    names.iter().map(|name| folder.join(name)).collect()
}
