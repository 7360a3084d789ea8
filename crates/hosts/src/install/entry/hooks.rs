//! Command hooks in a JSON file: under each event, handlers or groups of them.

use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Value, json};

use super::{Entry, Installed, InstalledHook, Part};
use crate::install::format::json::{self, Document};
use crate::install::launch::program_in;
use crate::install::{Invocation, Problem, Program};

pub struct Hooks {
    /// The value of `--agent`.
    pub agent: &'static str,
    pub program: Program,
    pub events: &'static [&'static str],
    pub handler: Handler,
    /// The fields of a new handler other than its command, such as the time-out.
    pub options: fn(event: &str) -> Value,
    /// The shell to which the host gives a command line.
    pub shell: Invocation,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Grouped,
    /// The same, where the host knows hooks by their position, so other groups must not move up.
    Positional,
    /// Handlers right under the event, in a file that has a `version`.
    Flat,
}

/// How a handler starts the program.
pub enum Handler {
    Line(String),
    /// One line for Windows and one for the rest. Codex only.
    LinePerPlatform {
        unix: String,
        windows: String,
    },
    /// The same under other names. Copilot CLI only.
    LinePerShell {
        bash: String,
        powershell: String,
    },
    /// A line that names its shell, which is PowerShell. Claude Code only.
    PowerShell(String),
}

/// One of our handlers in a file.
struct Found {
    groups: CstArray,
    /// `None` in the flat layout, where `handlers` is `groups`.
    group: Option<CstObject>,
    handlers: CstArray,
    handler: CstObject,
    hook: InstalledHook,
}

impl Hooks {
    fn args(&self) -> [&str; 3] {
        ["hook", "--agent", self.agent]
    }

    /// Sets the fields that name the program. The others are the user's to tune.
    fn point_at_program(&self, handler: &CstObject) {
        let (command, windows, shell) = match &self.handler {
            Handler::Line(line) => (json!(line), None, None),
            Handler::LinePerPlatform { unix, windows } => (json!(unix), Some(json!(windows)), None),
            Handler::LinePerShell { bash, powershell } => {
                json::set(handler, "bash", Some(&json!(bash)));
                return json::set(handler, "powershell", Some(&json!(powershell)));
            }
            Handler::PowerShell(line) => (json!(line), None, Some(json!("powershell"))),
        };
        json::set(handler, "command", Some(&command));
        json::set(handler, "commandWindows", windows.as_ref());
        json::set(handler, "shell", shell.as_ref());
        json::set(handler, "args", None);
    }

    fn recognise(&self, handler: &CstObject) -> Option<(Program, Invocation)> {
        let (key, windows_key) = match self.handler {
            Handler::LinePerShell { .. } => ("bash", "powershell"),
            _ => ("command", "commandWindows"),
        };
        let command = json::get_text(handler, key)?;
        // Earlier releases started the program without a shell on Windows.
        if let Some(args) = json::get_texts(handler, "args") {
            let ours = args == self.args() && self.program.is_kin(&command);
            return ours.then(|| {
                (
                    Program(command.clone()),
                    Invocation {
                        program: command,
                        args,
                    },
                )
            });
        }
        let program = program_in(&command, self.agent, &self.program)?;
        let for_windows = if cfg!(windows) {
            json::get_text(handler, windows_key)
        } else {
            None
        };
        let mut invocation = self.shell.clone();
        invocation.args.push(for_windows.unwrap_or(command));
        Some((program, invocation))
    }

    /// Our handlers under any event, in the order of the file.
    fn find(&self, document: &Document) -> Result<Vec<Found>, Problem> {
        let mut found = Vec::new();
        let Some(table) = document.object(&["hooks"])? else {
            return Ok(found);
        };
        for property in table.properties() {
            let (Some(event), Some(groups)) = (property.decoded_name(), property.array_value())
            else {
                continue;
            };
            let lists: Vec<_> = match self.layout {
                Layout::Flat => vec![(0, None, groups.clone())],
                _ => objects(&groups)
                    .filter_map(|(g, group)| {
                        Some((g, Some(group.clone()), group.array_value("hooks")?))
                    })
                    .collect(),
            };
            for (g, group, handlers) in lists {
                for (h, handler) in objects(&handlers) {
                    let Some((program, invocation)) = self.recognise(&handler) else {
                        continue;
                    };
                    let hook = InstalledHook {
                        event: event.clone(),
                        position: (g, h),
                        followers: handlers.elements().len() - h - 1,
                        program,
                        invocation,
                    };
                    let (groups, group, handlers) =
                        (groups.clone(), group.clone(), handlers.clone());
                    found.push(Found {
                        groups,
                        group,
                        handlers,
                        handler,
                        hook,
                    });
                }
            }
        }
        Ok(found)
    }

    /// The list for a new handler: in a group of its own, whose lack of a matcher selects every
    /// tool. That is the gap that an earlier removal left, or else comes last, so nothing moves.
    fn vacancy(&self, groups: &CstArray) -> Option<CstArray> {
        if self.layout == Layout::Flat {
            return Some(groups.clone());
        }
        let empty = json!({"hooks": []});
        let gap = groups.elements().into_iter().find(|group| {
            self.layout == Layout::Positional && group.to_serde_value().as_ref() == Some(&empty)
        });
        let group = gap.unwrap_or_else(|| groups.append(json::input(&empty)));
        group.as_object()?.array_value("hooks")
    }

    fn missing_events(&self, found: &[Found]) -> Vec<&'static str> {
        let missing = |event: &&str| found.iter().all(|ours| ours.hook.event != *event);
        self.events.iter().copied().filter(missing).collect()
    }
}

impl Entry for Hooks {
    fn part(&self) -> Part {
        Part::Hooks
    }

    fn title(&self) -> String {
        "hooks".to_owned()
    }

    fn detail(&self) -> String {
        let (program, args) = (self.program.as_str(), self.args().join(" "));
        format!("`{program} {args}` on {} events", self.events.len())
    }

    fn add(&self, text: &str) -> Result<String, Problem> {
        let document = Document::parse(text)?;
        if self.layout == Layout::Flat && document.top().get("version").is_none() {
            json::set(&document.top(), "version", Some(&json!(1)));
        }
        let table = document.section("hooks")?;
        for event in self.missing_events(&self.find(&document)?) {
            let handler = self
                .vacancy(&json::list_or_new(&table, event)?)
                .and_then(|list| {
                    list.append(json::input(&json!({"type": "command"})))
                        .as_object()
                })
                .expect("the group and the handler were made as objects");
            self.point_at_program(&handler);
            for (key, value) in (self.options)(event).as_object().into_iter().flatten() {
                json::set(&handler, key, Some(value));
            }
        }
        for ours in self.find(&document)? {
            self.point_at_program(&ours.handler);
        }
        Ok(document.render())
    }

    fn remove(&self, text: &str, before: &str) -> Result<String, Problem> {
        let before = json::value_of(before);
        let document = Document::parse(text)?;
        let found = self.find(&document)?;
        if found.is_empty() {
            return Ok(text.to_owned());
        }
        // Backwards, so that a group is last once ours behind it have gone.
        for Found {
            groups,
            group,
            handlers,
            handler,
            hook,
        } in found.into_iter().rev()
        {
            handler.remove();
            let Some(group) = group else {
                json::prune(groups, &before);
                continue;
            };
            let holds_a_place =
                self.layout == Layout::Positional && hook.position.0 + 1 < groups.elements().len();
            let annotated = json::holds_comment(&group.clone().into());
            if handlers.elements().is_empty() && !holds_a_place && !annotated {
                group.remove();
                json::prune(groups, &before);
            }
        }
        if let Some(table) = document.object(&["hooks"])? {
            json::prune(table, &before);
        }
        if self.layout == Layout::Flat
            && document.top().properties().len() == 1
            && before.get("version").is_none()
        {
            json::set(&document.top(), "version", None);
        }
        Ok(document.render())
    }

    fn inspect(&self, text: &str, installed: &mut Installed) -> Result<(), Problem> {
        let found = self.find(&Document::parse(text)?)?;
        installed.missing_events = self.missing_events(&found);
        installed.hooks = found.into_iter().map(|ours| ours.hook).collect();
        Ok(())
    }
}

fn objects(list: &CstArray) -> impl Iterator<Item = (usize, CstObject)> {
    let elements = list.elements().into_iter().enumerate();
    elements.filter_map(|(index, element)| Some((index, element.as_object()?)))
}
