//! The user's tokens, and which of them a project uses.
//!
//! A repository names its project on the server, and never the server. So a clone can choose among
//! the user's own logins, and cannot send a token or a record anywhere else.

use std::fs;

use crumbtrail_core::Store;
use crumbtrail_core::{Error, Project, Result, Shelf, disk, files};
use crumbtrail_model::Doc;
use crumbtrail_model::team::{Access, WhoAmI};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, value};

use crate::client::{Client, Timeouts};
use crate::file;
use crate::link::{Reach, load_link, update_link};

/// Together they stand in for a login, on a machine that keeps nothing.
const SERVER_VARIABLE: &str = "CRUMBS_TEAM_URL";
pub const TOKEN_VARIABLE: &str = "CRUMBS_TEAM_TOKEN";

#[derive(Default, Serialize, Deserialize)]
struct Logins {
    logins: Vec<Login>,
}

#[derive(Serialize, Deserialize)]
struct Login {
    server: String,
    project: String,
    token: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct LoggedIn {
    pub server: String,
    pub project: String,
    /// The token's.
    pub name: String,
    pub access: Access,
    pub background: bool,
    pub notices: Vec<String>,
}

/// Checks the token with the server, keeps it, and ties this project to the token's.
pub fn login(project: &Project, server: &str, token: &str) -> Result<LoggedIn> {
    let mut client = Client::new(&project.env, server, token, Timeouts::QUESTION)?;
    client.project.clone_from(&project.config().team_project);
    let mut found = identify(project, &client)?;
    let (server, team_project) = (&found.server, &found.project);
    file::update(
        &project.env.data.join(files::LOGINS),
        |Logins { logins }| {
            logins.retain(|old| (&old.server, &old.project) != (server, team_project));
            logins.push(Login {
                server: server.clone(),
                project: team_project.clone(),
                token: token.trim().to_owned(),
            });
        },
    )?;
    update_link(project, |link| link.lead_to(server, team_project))?;
    if found.access == Access::Write && name_team_project(project, team_project)? {
        let notice = "Named the project in .crumbs/config.toml. Commit that, and no clone can be pushed to another by mistake.";
        found.notices.push(notice.into());
    }
    Ok(found)
}

/// What the server makes of this project's login.
pub fn logged_in(project: &Project) -> Result<LoggedIn> {
    identify(project, &client_for(project, Timeouts::QUESTION)?)
}

/// Removes this project's token from the machine. Returns the server that it was for.
pub fn logout(project: &Project) -> Result<String> {
    let login = stored_login(project)?.ok_or(Error::NotLoggedIn)?;
    file::update(
        &project.env.data.join(files::LOGINS),
        |Logins { logins }| {
            logins.retain(|old| (&old.server, &old.project) != (&login.server, &login.project));
        },
    )?;
    update_link(project, |link| link.background = Reach::Nothing)?;
    Ok(login.server)
}

pub fn client_for(project: &Project, timeout: Timeouts) -> Result<Client> {
    let Some(server) = (project.env.var)(SERVER_VARIABLE) else {
        let login = stored_login(project)?.ok_or(Error::NotLoggedIn)?;
        let mut client = Client::new(&project.env, &login.server, &login.token, timeout)?;
        client.project = Some(login.project);
        return Ok(client);
    };
    let token = (project.env.var)(TOKEN_VARIABLE).ok_or_else(|| {
        Error::Invalid(format!(
            "{SERVER_VARIABLE} is set, and {TOKEN_VARIABLE} is not"
        ))
    })?;
    let mut client = Client::new(&project.env, &server, &token, timeout)?;
    client.project.clone_from(&project.config().team_project);
    Ok(client)
}

fn stored_login(project: &Project) -> Result<Option<Login>> {
    let (Logins { mut logins }, link) = (
        file::read(&project.env.data.join(files::LOGINS))?,
        load_link(project)?,
    );
    let wanted = project
        .config()
        .team_project
        .as_ref()
        .unwrap_or(&link.project);
    logins.retain(|login| login.project == *wanted);
    if link.project == *wanted {
        logins.retain(|login| login.server == link.server);
    }
    // Two servers may each have a project of this name, and then the user must say which.
    Ok(if logins.len() == 1 {
        logins.pop()
    } else {
        None
    })
}

fn identify(project: &Project, client: &Client) -> Result<LoggedIn> {
    let (identity, link) = (client.ask(&WhoAmI {})?, load_link(project)?);
    let exposed = "Over http, anyone on the way can read the token and the records. Prefer https.";
    Ok(LoggedIn {
        background: link.leads_to(&client.server, &identity.project_id)
            && link.background != Reach::Nothing,
        server: client.server.clone(),
        project: identity.project_id,
        name: identity.name,
        access: identity.access,
        notices: Vec::from_iter(client.is_exposed().then(|| exposed.into())),
    })
}

/// Returns whether that changed the repository's file.
fn name_team_project(project: &Project, team_project: &str) -> Result<bool> {
    let config = project.config();
    let is_sound = config.shared.exists && config.shared.problems.is_empty();
    if !is_sound || config.team_project.is_some() || project.is_off() {
        return Ok(false);
    }
    let (_lock, shelf) = (Store::open_to_write(project)?, project.shelf(Shelf::Shared));
    let path = shelf
        .unlinked(files::CONFIG)
        .map_err(Error::io("use", &shelf.root))?;
    let old = fs::read(&path).map_err(Error::io("read", &path))?;
    let Ok(mut toml) = Doc::from_bytes(&old).text().parse::<DocumentMut>() else {
        return Ok(false);
    };
    toml["team_project"] = value(team_project);
    disk::replace(&path, toml.to_string().as_bytes())?;
    Ok(true)
}
