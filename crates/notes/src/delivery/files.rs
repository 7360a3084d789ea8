//! Which of the project's files a tool call is about.

use std::path::{Path, PathBuf};

use crumbtrail_core::{Project, disk, is_work};
use crumbtrail_hosts::{ShellCall, Tool};
use crumbtrail_model::shell;

/// A call that names more files than this is not about any one of them.
const MAX_FILES: usize = 64;

/// One call of a tool, as a hook reports it.
pub struct ToolCall<'a> {
    pub project: &'a Project,
    pub tool: &'a Tool,
    /// Of its command, if the tool is a shell.
    pub analysis: &'a shell::Analysis,
    /// Empty for the main agent. A subagent has its own context, so it is told the notes too.
    pub subagent: &'a str,
}

#[derive(Default)]
pub struct Files {
    pub read: Vec<String>,
    /// For a command, those that it names and so may edit.
    pub edited: Vec<String>,
    /// A command may have renamed files, or replaced them through git.
    pub were_moved: bool,
}

impl Files {
    /// Reads are told of afterwards, so they are left out.
    pub fn before(hook: &ToolCall) -> Self {
        let (project, tool) = (hook.project, hook.tool);
        let edited = match tool {
            Tool::Edit(paths) => own(project, paths),
            Tool::Shell(call) => named(project, call, hook.analysis),
            _ => Vec::new(),
        };
        Self {
            edited,
            ..Self::default()
        }
    }

    pub fn after(hook: &ToolCall) -> Self {
        let (project, tool) = (hook.project, hook.tool);
        let call = match tool {
            Tool::Shell(call) => call,
            Tool::Read(paths) => {
                return Self {
                    read: own(project, paths),
                    ..Self::default()
                };
            }
            _ => return Self::before(hook),
        };
        let analysis = hook.analysis;
        let start = call.dir.clone().unwrap_or_default();
        let mut read: Vec<_> = analysis.reads.iter().map(|path| start.join(path)).collect();
        read.extend(
            analysis
                .read_patterns
                .iter()
                .flat_map(|pattern| expanded(project, &start, pattern)),
        );
        if analysis.searches {
            read.extend(found_by_search(call, analysis));
        }
        let mut read = own(project, read);
        read.retain(|path| project.root.join(path).exists());
        Self {
            read,
            edited: named(project, call, analysis),
            were_moved: !analysis.read_only && (analysis.moves_head || analysis.renames),
        }
    }
}

/// The paths as notes name them, once each.
fn own(project: &Project, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<String> {
    let mut own = Vec::new();
    for path in paths.into_iter().take(MAX_FILES) {
        let spelled = PathBuf::from(path.as_ref().to_string_lossy().replace('\\', "/"));
        let path = if cfg!(windows) {
            path.as_ref()
        } else {
            &spelled
        };
        let path = project.relative(path).filter(|path| is_work(path));
        own.extend(path.filter(|path| !own.contains(path)));
    }
    own
}

/// The folder that a command is in after its last `cd`.
fn last_folder(call: &ShellCall, analysis: &shell::Analysis) -> PathBuf {
    (call.dir.clone().unwrap_or_default()).join(&analysis.last_folder)
}

/// What looks like a file's name in a command that may write.
fn named(project: &Project, call: &ShellCall, analysis: &shell::Analysis) -> Vec<String> {
    if analysis.read_only || analysis.only_ours {
        return Vec::new();
    }
    let folder = last_folder(call, analysis);
    let paths = shell::mentioned_paths(&call.command);
    own(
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
