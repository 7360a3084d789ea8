//! The user's tokens, and which of them a project uses.
//!
//! A repository names its project on the server, and never the server. So a clone can choose among
//! the user's own logins, and cannot send a token or a record anywhere else.

use std::fs;

use crumbtrail_model::doc::Doc;
use crumbtrail_model::team::{Access, WhoAmI};
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, value};

use super::client::{Client, Patience};
use super::file;
use super::link::Reach;
use crate::store::{Shelf, Store};
use crate::{Error, Project, Result, config, disk};

/// In the user's data folder.
const FILE: &str = "logins.json";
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

impl Project {
    /// Checks the token with the server, keeps it, and ties this project to the token's.
    pub fn login(&self, server: &str, token: &str) -> Result<LoggedIn> {
        let mut client = Client::new(&self.env, server, token, Patience::QUESTION)?;
        client.project.clone_from(&self.config().team_project);
        let mut found = self.identify(&client)?;
        let (server, project) = (&found.server, &found.project);
        file::update(&self.env.data.join(FILE), |Logins { logins }| {
            logins.retain(|old| (&old.server, &old.project) != (server, project));
            logins.push(Login {
                server: server.clone(),
                project: project.clone(),
                token: token.trim().to_owned(),
            });
        })?;
        self.update_link(|link| link.lead_to(server, project))?;
        if found.access == Access::Write && self.name_team_project(project)? {
            let notice = "Named the project in .crumbs/config.toml. Commit that, and no clone can be pushed to another by mistake.";
            found.notices.push(notice.into());
        }
        Ok(found)
    }

    /// What the server makes of this project's login.
    pub fn logged_in(&self) -> Result<LoggedIn> {
        self.identify(&self.team(Patience::QUESTION)?)
    }

    /// Removes this project's token from the machine. Returns the server that it was for.
    pub fn logout(&self) -> Result<String> {
        let login = self.stored_login()?.ok_or(Error::NotLoggedIn)?;
        file::update(&self.env.data.join(FILE), |Logins { logins }| {
            logins.retain(|old| (&old.server, &old.project) != (&login.server, &login.project));
        })?;
        self.update_link(|link| link.background = Reach::Nothing)?;
        Ok(login.server)
    }

    pub(super) fn team(&self, patience: Patience) -> Result<Client> {
        let Some(server) = (self.env.var)(SERVER_VARIABLE) else {
            let login = self.stored_login()?.ok_or(Error::NotLoggedIn)?;
            let mut client = Client::new(&self.env, &login.server, &login.token, patience)?;
            client.project = Some(login.project);
            return Ok(client);
        };
        let token = (self.env.var)(TOKEN_VARIABLE).ok_or_else(|| {
            Error::Invalid(format!(
                "{SERVER_VARIABLE} is set, and {TOKEN_VARIABLE} is not"
            ))
        })?;
        let mut client = Client::new(&self.env, &server, &token, patience)?;
        client.project.clone_from(&self.config().team_project);
        Ok(client)
    }

    fn stored_login(&self) -> Result<Option<Login>> {
        let (Logins { mut logins }, link) = (file::read(&self.env.data.join(FILE))?, self.link()?);
        let project = self.config().team_project.as_ref().unwrap_or(&link.project);
        logins.retain(|login| login.project == *project);
        if link.project == *project {
            logins.retain(|login| login.server == link.server);
        }
        // Two servers may each have a project of this name, and then the user must say which.
        Ok(logins.pop().filter(|_| logins.is_empty()))
    }

    fn identify(&self, client: &Client) -> Result<LoggedIn> {
        let (identity, link) = (client.ask(&WhoAmI {})?, self.link()?);
        let exposed =
            "Over http, anyone on the way can read the token and the records. Prefer https.";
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
    fn name_team_project(&self, project: &str) -> Result<bool> {
        let config = self.config();
        let is_sound = config.shared.exists && config.shared.problems.is_empty();
        if !is_sound || config.team_project.is_some() || self.is_off() {
            return Ok(false);
        }
        let (_lock, shelf) = (Store::write(self)?, self.shelf(Shelf::Shared));
        let path = shelf
            .unlinked(config::FILE)
            .map_err(Error::io("use", &shelf.root))?;
        let old = fs::read(&path).map_err(Error::io("read", &path))?;
        let Ok(mut toml) = Doc::from_bytes(&old).text().parse::<DocumentMut>() else {
            return Ok(false);
        };
        toml["team_project"] = value(project);
        disk::replace(&path, toml.to_string().as_bytes())?;
        Ok(true)
    }
}
