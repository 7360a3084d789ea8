//! Makes what a hook or a transcript reports into a trail's events: masked, and short enough to keep.

use std::path::{Path, PathBuf};

use crumbtrail_core::git::Worktree;
use crumbtrail_core::{Project, Session, disk, is_work};
use crumbtrail_hosts::ShellCall;
use crumbtrail_model::conversation::{Kind, Said};
use crumbtrail_model::observed::{Runtime, Todo, TodoChange};
use crumbtrail_model::shell::Analysis;
use crumbtrail_model::trail::{Event, MAX_PATHS, Run};
use crumbtrail_model::{excerpt, mask};
use jiff::Timestamp;

use crate::home::other_holder_of;

const REQUEST_BYTES: usize = 1200;
const LAST_WORDS_BYTES: usize = 600;
const COMMAND_BYTES: usize = 400;

/// `request` has been through [`excerpt::message`], as has `answer` below.
pub fn asked_event(request: &str) -> Event {
    let text = request_excerpt(request);
    Event::Asked { text }
}

pub fn said_event(answer: &str) -> Event {
    let text = excerpt::ends(answer, LAST_WORDS_BYTES);
    Event::Said { text }
}

pub fn request_excerpt(request: &str) -> String {
    excerpt::ends(request, REQUEST_BYTES)
}

/// The requests as [`Work::asked`](crumbtrail_model::activity::Work::asked) lists them. Unlike a
/// trail, a conversation knows which of them were rewound.
pub fn requests_in(conversation: &[Said]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let requests = conversation
        .iter()
        .rev()
        .filter(|said| said.kind == Kind::Request);
    let requests = requests.filter(|said| seen.insert(&said.text));
    let mut requests: Vec<_> = requests.map(|said| request_excerpt(&said.text)).collect();
    requests.reverse();
    requests
}

pub fn forked_event(parent: &str) -> Event {
    let parent = Some(Session::new(parent, None, Runtime::default()).id);
    Event::Forked { parent }
}

pub fn runtime_event(runtime: Runtime) -> Event {
    let short = |part: Option<String>| part.map(|part| excerpt::line(&part, 80));
    Event::Runtime(Runtime {
        provider: short(runtime.provider),
        agent: short(runtime.agent),
        model: short(runtime.model),
        effort: short(runtime.effort),
    })
}

pub fn todo_event(change: TodoChange) -> Event {
    let short = |text: &str| excerpt::line(text, 160);
    Event::Todos(match change {
        TodoChange::Replace { todos } => {
            let short = |todo: &Todo| Todo {
                text: short(&todo.text),
                state: todo.state,
            };
            TodoChange::Replace {
                todos: todos.iter().take(40).map(short).collect(),
            }
        }
        TodoChange::Set { id, text, state } => TodoChange::Set {
            id: short(&id),
            text: text.as_deref().map(short),
            state,
        },
    })
}

/// The command as a trail keeps it; `None` for one that only looks, or only runs Crumbtrail.
pub fn kept_command(call: &ShellCall, analysis: &Analysis) -> Option<String> {
    if analysis.read_only || analysis.only_ours {
        return None;
    }
    // Our arguments are a record's text, which must have no second home for `forget` to miss.
    let command = match call.command.split_once("crumbs ") {
        Some((before, _)) if analysis.ours => &format!("{before}crumbs …"),
        _ => &call.command,
    };
    Some(excerpt::line(command, COMMAND_BYTES))
}

/// A finished command. `locate` gives a folder's path from the top of the project, if it has one.
pub fn run_of(
    call: &ShellCall,
    analysis: &Analysis,
    began: Timestamp,
    locate: impl Fn(&Path) -> Option<String>,
) -> Option<Run> {
    let command = kept_command(call, analysis)?;
    let checks = analysis.checks.iter().map(|check| {
        let folder = call.dir.clone().unwrap_or_default().join(&check.folder);
        match locate(&folder).unwrap_or_else(|| folder.display().to_string()) {
            top if top.is_empty() => excerpt::line(&check.name, COMMAND_BYTES),
            folder => excerpt::line(&format!("{folder}: {}", check.name), COMMAND_BYTES),
        }
    });
    Some(Run {
        checks: checks.collect(),
        ..Run::new(command, analysis, began, call.exit, &call.output)
    })
}

/// The events for edits to the absolute `paths`. `locate` is as for [`run_of`].
pub fn edit_events(
    project: &Project,
    paths: impl Iterator<Item = PathBuf>,
    locate: impl Fn(&Path) -> Option<String>,
) -> Vec<Event> {
    let masked = |path: &str| mask::mask(path).into_owned();
    let (mut own, mut events) = (Vec::new(), Vec::new());
    for path in paths.take(MAX_PATHS) {
        match locate(&path) {
            Some(path) => own.extend(is_work(&path).then(|| masked(&path))),
            None => events.push(Event::EditedOutside {
                worktree: other_holder_of(project, &path).map(|it| id_of(project, &it)),
                path: masked(&path.to_string_lossy()),
            }),
        }
    }
    events.extend((!own.is_empty()).then_some(Event::Edited { paths: own }));
    events
}

/// A worktree of another repository goes by its folder, which is no id of this one's.
fn id_of(project: &Project, found: &Worktree) -> String {
    let common = |worktree: &Worktree| disk::resolve(&worktree.common);
    if project
        .worktree
        .as_ref()
        .is_some_and(|ours| common(ours) == common(found))
    {
        found.id()
    } else {
        mask::mask(&found.root.to_string_lossy()).into_owned()
    }
}
