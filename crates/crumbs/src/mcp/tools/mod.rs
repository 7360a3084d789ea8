//! The tools, one file each, and what all calls share: finding the project and the session.

mod card;
mod checkpoint;
mod note;
mod plan;
mod projects;
mod recall;
mod resume;
mod show;

use crumbtrail_core::registry::find_project;
use crumbtrail_core::{Error, Project, Result, Session, Surface};
use crumbtrail_model::{frame, mask, text};
use crumbtrail_sessions::{calls, home_of};
use rmcp::model::ToolAnnotations;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::schema;
use crate::context::{self, Context};
use crate::view::{Page, View};

pub static ALL: &[Tool] = &[
    resume::TOOL,
    checkpoint::TOOL,
    plan::TOOL,
    card::TOOL,
    note::TOOL,
    recall::TOOL,
    show::TOOL,
    projects::TOOL,
];

/// More than this would crowd the model's context, and hosts cut it anyway.
const MAX_ANSWER: usize = 20_000;

pub struct Tool {
    pub name: &'static str,
    pub(super) description: &'static str,
    pub(super) read_only: bool,
    pub(super) schema: fn() -> Value,
    pub(super) run: fn(Call) -> Result<String>,
}

/// One call, with its arguments still unread.
pub(super) struct Call<'a> {
    pub(super) context: &'a Context,
    pub(super) project: Project,
    arguments: Map<String, Value>,
}

impl Call<'_> {
    pub(super) fn arguments<T: DeserializeOwned>(&mut self) -> Result<T> {
        // Models send `null` for what they mean to leave out.
        self.arguments.retain(|_, value| !value.is_null());
        let arguments = Value::Object(std::mem::take(&mut self.arguments));
        serde_json::from_value(arguments).map_err(|error| {
            let error = text::gist(&error.to_string(), 400);
            Error::Invalid(format!(
                "{error}. Nothing was changed; correct the arguments and call again"
            ))
        })
    }
}

pub(super) fn answer(view: &impl View) -> Result<String> {
    let mut page = Page::default();
    view.write(&mut page);
    let text = frame::defuse(&page.plain());
    Ok(if text.len() > MAX_ANSWER {
        format!(
            "{}\n(Cut short. The files and the `crumbs` command have the rest.)",
            text::clip(&text, MAX_ANSWER)
        )
    } else {
        text
    })
}

/// An edit leaves a record on its shelf. An agent that asked for another must not think otherwise.
fn edited(view: &impl View, private: bool) -> Result<String> {
    let remark = private.then_some("\n`private` counts only when adding, so it was not moved.");
    Ok(answer(view)? + remark.unwrap_or_default())
}

impl Tool {
    /// No tool is destructive, since `crumbs undo` takes back any change. Codex relies on this to
    /// run them without asking.
    pub fn describe(&self) -> rmcp::model::Tool {
        let mut schema = (self.schema)();
        schema["properties"]["project"] =
            schema::described(schema::text(), "Another's name or path");
        let schema = schema.as_object().cloned().unwrap_or_default();
        let hints = ToolAnnotations::new()
            .read_only(self.read_only)
            .destructive(false)
            .open_world(false);
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(hints)
    }

    pub fn call(
        &self,
        context: &Context,
        meta: &Map<String, Value>,
        mut arguments: Map<String, Value>,
    ) -> Result<String, String> {
        // A note belongs to the project that holds its file.
        let may_go_home = self.name != "note" && !arguments.contains_key("project");
        let project = project(context, meta, &mut arguments);
        let project = project.map(|here| if may_go_home { home_of(here) } else { here });
        let result = project.and_then(|project| {
            if project.is_off() && self.name != projects::TOOL.name {
                Err(Error::Off)
            } else {
                (self.run)(Call {
                    context,
                    project,
                    arguments,
                })
            }
        });
        result.map_err(|error| {
            let hint = error
                .hint(Surface::Mcp)
                .map(|hint| format!("\nhint: {hint}"));
            let report = format!("error: {error}{}", hint.unwrap_or_default());
            frame::defuse(&mask::printable(&report))
        })
    }
}

/// The project that a call is about, acting as the session that made it. A server can outlive a
/// session and serve several, so this is worked out for each call.
fn project(
    context: &Context,
    meta: &Map<String, Value>,
    arguments: &mut Map<String, Value>,
) -> Result<Project> {
    let caller = crumbtrail_hosts::caller(meta, arguments);
    arguments.remove("session");
    let ticket = caller
        .call
        .and_then(|call| calls::take(&context.env, &call));
    let folder = ticket
        .as_ref()
        .map(|ticket| &ticket.folder)
        .or(caller.folder.as_ref());
    let folder = folder.filter(|folder| folder.is_dir());
    // Cursor starts the servers of the user's own settings in the home folder.
    let is_lost = folder.is_none()
        && caller.session.is_none()
        && context.env.home.as_ref() == Some(&context.folder);
    let folder = folder.unwrap_or(&context.folder);
    let project = match arguments.remove("project") {
        Some(Value::String(named)) if !named.is_empty() => {
            find_project(&context.env, folder, named.as_ref())?
        }
        None | Some(Value::Null | Value::String(_)) if is_lost => {
            let workspace = crumbtrail_hosts::workspace_of_server(&context::var).ok_or_else(|| {
                Error::Invalid("this server runs in the home folder; give the project's folder as `project`".into())
            })?;
            Project::open(&context.env, &workspace)?
        }
        None | Some(Value::Null | Value::String(_)) => Project::open(&context.env, folder)?,
        Some(_) => {
            return Err(Error::Invalid(
                "`project` must be a project's name or a folder's path".into(),
            ));
        }
    };
    let host = ticket
        .as_ref()
        .and_then(|ticket| crumbtrail_hosts::find(&ticket.host))
        .map(|host| host.name());
    Ok(
        match caller.session.or(ticket.map(|ticket| ticket.session)) {
            Some(id) => project.acting_as(Session::new(&id, caller.host.or(host), caller.runtime)),
            None => context::in_session(project),
        },
    )
}
